//! An empty database for one test.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use catalog::{Catalog, Clock, Options};
use sqlx::{AssertSqlSafe, Connection, PgConnection};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    Postgres,
}

/// Goes away with its last clone.
#[derive(Clone)]
pub struct TestDatabase(Arc<Inner>);

struct Inner {
    folder: tempfile::TempDir,
    /// The server's URL and the name of the schema that stands in for a database.
    postgres: Option<(String, String)>,
}

/// Runs a test on a fresh database of one kind.
pub fn run_on(engine: Engine, test: impl AsyncFnOnce(TestDatabase)) {
    let Some(database) = TestDatabase::new(engine) else {
        return crate::skip("COUNTERSIGN_TEST_POSTGRES_URL is not set; scripts/test sets it");
    };
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime
        .worker_threads(2)
        .enable_all()
        .build()
        .expect("a runtime");
    runtime.block_on(Box::pin(test(database.clone())));
}

/// On a thread of its own, so that it can be called from anywhere.
pub(crate) fn execute(url: &str, statement: String) -> Result<(), sqlx::Error> {
    let run = async {
        let mut connection = PgConnection::connect(url).await?;
        sqlx::raw_sql(AssertSqlSafe(statement))
            .execute(&mut connection)
            .await?;
        connection.close().await
    };
    let runtime = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
    };
    std::thread::scope(|scope| {
        scope
            .spawn(|| runtime()?.block_on(run))
            .join()
            .expect("no panic")
    })
}

impl TestDatabase {
    /// `None` if there is no PostgreSQL to test on.
    pub fn new(engine: Engine) -> Option<Self> {
        static CREATED: AtomicUsize = AtomicUsize::new(0);
        // For tests that look into the database themselves, whichever of them runs first.
        sqlx::any::install_default_drivers();
        let mut postgres = None;
        if engine == Engine::Postgres {
            let url = std::env::var("COUNTERSIGN_TEST_POSTGRES_URL").ok()?;
            let schema = format!(
                "test_{}_{}",
                std::process::id(),
                CREATED.fetch_add(1, Ordering::SeqCst)
            );
            execute(
                &url,
                format!("DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema}"),
            )
            .expect("PostgreSQL answers");
            postgres = Some((url, schema));
        }
        let folder = tempfile::tempdir().expect("a temporary folder");
        Some(Self(Arc::new(Inner { folder, postgres })))
    }

    pub fn engine(&self) -> Engine {
        if self.0.postgres.is_some() {
            Engine::Postgres
        } else {
            Engine::Sqlite
        }
    }

    pub fn folder(&self) -> &Path {
        self.0.folder.path()
    }

    pub fn url(&self) -> String {
        match &self.0.postgres {
            Some((url, schema)) => {
                let joint = if url.contains('?') { '&' } else { '?' };
                format!("{url}{joint}options=-csearch_path%3D{schema}")
            }
            None => format!("sqlite:{}", self.folder().join("countersign.db").display()),
        }
    }

    /// Each replica has a data folder of its own, for its search index.
    pub fn data_dir(&self, replica: usize) -> PathBuf {
        self.folder().join(format!("replica-{replica}"))
    }

    pub async fn open(&self, replica: usize, clock: &Clock) -> Catalog {
        let options = Options {
            data_dir: self.data_dir(replica),
            database_url: Some(self.url()),
            clock: clock.clone(),
        };
        Catalog::open(options).await.expect("the catalog opens")
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        if let Some((url, schema)) = &self.postgres {
            execute(
                url,
                format!("SET lock_timeout = '2s'; DROP SCHEMA {schema} CASCADE"),
            )
            .ok();
        }
    }
}
