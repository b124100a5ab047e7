//! Notices when PostgreSQL is gone, so that requests fail at once.
//!
//! A pool retries a refused connection until its time is up, and a statement waits for ever on a
//! host that has fallen silent. Neither can be told from a busy database, so a connection of its
//! own keeps asking.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use sqlx::{Connection, PgConnection};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::postgres::{self, CANNOT_CONNECT_NOW};
use crate::{DatabaseError, Location, Result};

const PING_INTERVAL: Duration = Duration::from_millis(500);
const PING_TIMEOUT: Duration = Duration::from_secs(3);

/// Holds the cause while there is an outage. SQLite has none.
#[derive(Clone)]
pub(crate) struct Outage(Option<watch::Receiver<Option<Arc<sqlx::Error>>>>);

impl Outage {
    /// Watches until the last clone is dropped.
    pub(crate) fn watch(location: &Location) -> Self {
        let Location::Postgres(url) = location.clone() else {
            return Self(None);
        };
        let (sender, receiver) = watch::channel(None);
        tokio::spawn(async move {
            tokio::select! {
                () = sender.closed() => {}
                () = keep_pinging(&url, &sender) => {}
            }
        });
        Self(Some(receiver))
    }

    /// Gives the work up if there is an outage, or as soon as one begins.
    pub(crate) async fn interrupts<T>(
        &self,
        work: impl Future<Output = Result<T, DatabaseError>>,
    ) -> Result<T> {
        let Some(mut state) = self.0.clone() else {
            return Ok(work.await?);
        };
        let outage = async { state.wait_for(Option::is_some).await.ok()?.clone() };
        tokio::select! {
            biased;
            Some(cause) = outage => Err(DatabaseError::Outage(cause).into()),
            outcome = work => Ok(outcome?),
        }
    }
}

async fn keep_pinging(url: &str, outage: &watch::Sender<Option<Arc<sqlx::Error>>>) {
    let mut connection = None;
    loop {
        sleep(PING_INTERVAL).await;
        let cause = ping(url, &mut connection).await.err().map(Arc::new);
        if cause.is_some() != outage.borrow().is_some() {
            match &cause {
                Some(cause) => tracing::error!("PostgreSQL is gone: {cause}"),
                None => tracing::info!("PostgreSQL is back"),
            }
            outage.send_replace(cause);
        }
    }
}

/// One broken connection is no outage, if a new one can be made.
async fn ping(url: &str, kept: &mut Option<PgConnection>) -> sqlx::Result<()> {
    if let Some(mut connection) = kept.take()
        && let Ok(Ok(())) = timeout(PING_TIMEOUT, connection.ping()).await
    {
        *kept = Some(connection);
        return Ok(());
    }
    match timeout(PING_TIMEOUT, postgres::connect(url)).await {
        Ok(Ok(connection)) => *kept = Some(connection),
        // A refusal such as "too many connections" comes from a server that is there.
        Ok(Err(sqlx::Error::Database(refusal)))
            if refusal.code().as_deref() != Some(CANNOT_CONNECT_NOW) => {}
        Ok(Err(cause)) => return Err(cause),
        Err(_) => return Err(io::Error::new(ErrorKind::TimedOut, "it does not answer").into()),
    }
    Ok(())
}
