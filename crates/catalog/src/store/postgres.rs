//! PostgreSQL, through sqlx's pools.

use std::time::Duration;

use futures_util::TryStreamExt;
use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, Either, Executor, PgConnection, PgPool, Postgres, Transaction};

use super::{KEPT_STATEMENTS, Outcome, Parameter, Statement};

const TRUSTED_FOR: Duration = Duration::from_millis(50);

pub(super) enum Link {
    Pooled(PoolConnection<Postgres>),
    Transaction(Transaction<'static, Postgres>),
}

pub(super) fn pool(url: &str, size: u32, patience: Duration) -> sqlx::Result<PgPool> {
    let options = url.parse::<PgConnectOptions>()?;
    Ok(PgPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(patience)
        .test_before_acquire(false)
        // A connection was tested when it came back. Under load that was a moment ago.
        .before_acquire(|connection, age| {
            Box::pin(async move {
                if age.idle_for > TRUSTED_FOR {
                    sqlx::Connection::ping(connection).await?;
                }
                Ok(true)
            })
        })
        .connect_lazy_with(options.statement_cache_capacity(KEPT_STATEMENTS)))
}

impl Link {
    /// A plain `BEGIN` would lose concurrent updates.
    pub(super) async fn exclusive(pool: &PgPool) -> sqlx::Result<Self> {
        let mut transaction = pool
            .begin_with("BEGIN ISOLATION LEVEL READ COMMITTED")
            .await?;
        sqlx::query("SELECT value FROM counters WHERE name = 'events' FOR UPDATE")
            .execute(&mut *transaction)
            .await?;
        Ok(Self::Transaction(transaction))
    }

    pub(super) async fn commit(self) -> sqlx::Result<()> {
        match self {
            Self::Transaction(transaction) => transaction.commit().await,
            Self::Pooled(_) => Err(sqlx::Error::Protocol("no transaction has begun".to_owned())),
        }
    }

    pub(super) async fn run(&mut self, statement: Statement) -> sqlx::Result<Outcome> {
        let connection: &mut PgConnection = match self {
            Self::Pooled(connection) => connection,
            Self::Transaction(transaction) => transaction,
        };
        let mut query = sqlx::query(AssertSqlSafe(statement.text));
        for parameter in statement.parameters {
            query = match parameter {
                Parameter::Text(value) => query.bind(value),
                Parameter::Integer(value) => query.bind(value),
                Parameter::Bytes(value) => query.bind(value),
            };
        }
        let mut outcome = Outcome::default();
        let mut results = connection.fetch_many(query);
        while let Some(result) = results.try_next().await? {
            match result {
                Either::Left(done) => outcome.changed += done.rows_affected(),
                Either::Right(row) => outcome.rows.push(row.into()),
            }
        }
        Ok(outcome)
    }
}
