//! Nothing is prepared, since sqlx would then ask the catalog in SQL that Redshift lacks.

use std::pin::pin;
use std::time::Duration;

use futures::TryStreamExt;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{AssertSqlSafe, Connection, PgConnection, Row as _};
use tokio::runtime::Runtime;

use super::dialect::RedshiftSql;
use crate::driver::{CONNECT_TIMEOUT, is_server_state, millis, within};
use crate::running::Running;
use crate::warehouse::{Address, Connected, Fault, TAG, cells};
use crate::{Dialect, Row, cause};

/// How long a cancelled query may take to end.
const GRACE: Duration = Duration::from_secs(4);

pub struct Redshift {
    connection: PgConnection,
    options: PgConnectOptions,
    /// The server's process, by which a query is cancelled.
    process: u32,
    timeout: Duration,
    runtime: Runtime,
}

pub fn connect(address: &Address, timeout: Duration) -> Connected {
    let modes = "disable, prefer, require, verify-ca or verify-full";
    let mode = address.read("sslmode", modes, |mode| mode.parse().ok())?;
    // It starts with what PGUSER and PGPASSWORD say.
    let mut options = PgConnectOptions::new_without_pgpass()
        .host(&address.host)
        .port(address.port.unwrap_or(super::PORT))
        .database(address.database("database")?)
        .ssl_mode(mode.unwrap_or(PgSslMode::Require))
        .application_name(TAG);
    if let Some(user) = address.setting("user") {
        options = options.username(&user);
    }
    if let Some(password) = address.setting("password") {
        options = options.password(&password);
    }
    if let Some(path) = address.setting("sslrootcert") {
        options = options.ssl_root_cert(path);
    }
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime.map_err(|error| Fault::Unreachable(cause(&error)))?;
    let settings = format!(
        "SET statement_timeout TO {}; SET query_group TO '{TAG}'; SET timezone TO 'UTC'; \
         SET enable_case_sensitive_super_attribute TO true",
        millis(timeout)
    );
    let opened = runtime.block_on(within(CONNECT_TIMEOUT, async {
        let mut connection = PgConnection::connect_with(&options).await?;
        fetch(&mut connection, &settings, 0).await?;
        if let Some(schema) = &address.scope.schema {
            // A schema that is gone shows as its missing tables.
            let path = format!("SET search_path TO {}, public", RedshiftSql.name(schema));
            fetch(&mut connection, &path, 0).await.ok();
        }
        let process = fetch(&mut connection, "SELECT pg_backend_pid()", 1).await?;
        Ok((
            connection,
            process
                .first()
                .and_then(|row| cells::<1>(row)[0].parse().ok()),
        ))
    }));
    let (connection, process) = opened.map_err(|error| Fault::Unreachable(words(&error)))?;
    Ok(Box::new(Redshift {
        connection,
        options,
        process: process.unwrap_or(0),
        timeout,
        runtime,
    }))
}

async fn fetch(
    connection: &mut PgConnection,
    sql: &str,
    max_rows: usize,
) -> Result<Vec<Row>, sqlx::Error> {
    let mut stream = sqlx::raw_sql(AssertSqlSafe(sql)).fetch(connection);
    let mut rows = Vec::new();
    while let Some(row) = stream.try_next().await? {
        if rows.len() < max_rows {
            let cell = |at: usize| row.try_get_unchecked::<Option<String>, _>(at);
            rows.push((0..row.len()).map(cell).collect::<Result<_, _>>()?);
        }
    }
    Ok(rows)
}

impl Redshift {
    pub fn answer(&mut self, sql: &str, max_rows: usize) -> Result<Vec<Row>, Fault> {
        let running = Running::start(self.timeout)?;
        let Self {
            connection,
            options,
            process,
            ..
        } = self;
        self.runtime.block_on(async {
            let mut reading = pin!(async {
                fetch(connection, "BEGIN READ ONLY", 0).await?;
                let rows = fetch(connection, sql, max_rows).await;
                let ended = fetch(connection, "ROLLBACK", 0).await;
                rows.and_then(|rows| ended.map(|_| rows))
            });
            let fault = loop {
                if let Ok(rows) = tokio::time::timeout(running.pause(), &mut reading).await {
                    // The server's own limit ends a query as an administrator would.
                    return rows.map_err(|error| {
                        running
                            .may_go_on()
                            .err()
                            .unwrap_or_else(|| classify(&error))
                    });
                }
                if let Err(fault) = running.may_go_on() {
                    break fault;
                }
            };
            let cancelling = within(GRACE, async {
                let mut other = PgConnection::connect_with(options).await?;
                fetch(
                    &mut other,
                    &format!("SELECT pg_cancel_backend({process})"),
                    0,
                )
                .await?;
                reading.await.ok();
                other.close().await
            });
            Err(cancelling
                .await
                .map_or_else(|error| Fault::Unreachable(words(&error)), |()| fault))
        })
    }
}

fn words(error: &sqlx::Error) -> String {
    match error {
        sqlx::Error::Database(refusal) => refusal.message().to_owned(),
        sqlx::Error::Io(error) => cause(error),
        other => cause(other),
    }
}

fn classify(error: &sqlx::Error) -> Fault {
    let (message, Some(refusal)) = (words(error), error.as_database_error()) else {
        return Fault::Unreachable(words(error));
    };
    let code = refusal.code().unwrap_or_default();
    match code.get(..2).unwrap_or("") {
        _ if code == "42501" => Fault::Stopped(message),
        "42" | "0A" | "3F" | "25" => Fault::Query(message),
        _ if is_server_state(refusal) => Fault::Stopped(message),
        _ => Fault::Row {
            code: format!("code {code}"),
            message,
        },
    }
}
