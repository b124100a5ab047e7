//! Notices when PostgreSQL is gone, so that requests fail at once.
//!
//! A pool retries a refused connection until its time is up, and a statement waits for ever on a
//! host that has fallen silent. Neither can be told from a busy database, so a connection of its
//! own keeps asking.

use std::io::ErrorKind;
use std::time::Duration;

use sqlx::{Connection, PgConnection};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::Location;
use super::postgres::CANNOT_CONNECT_NOW;
use crate::Result;

const ASK_EVERY: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(3);

/// Holds the cause while there is an outage. SQLite has none.
#[derive(Clone)]
pub(crate) struct Outage(Option<watch::Receiver<Option<String>>>);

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
                () = keep_asking(&url, &sender) => {}
            }
        });
        Self(Some(receiver))
    }

    /// Gives the work up if there is an outage, or as soon as one begins.
    pub(crate) async fn interrupts<T, E>(
        self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T>
    where
        crate::Error: From<E>,
    {
        let Some(mut state) = self.0 else {
            return Ok(work.await?);
        };
        let outage = async { state.wait_for(Option::is_some).await.ok()?.clone() };
        tokio::select! {
            biased;
            Some(cause) = outage => {
                let cause = std::io::Error::new(ErrorKind::NotConnected, cause);
                Err(crate::Error::Storage(cause.into()))
            }
            outcome = work => Ok(outcome?),
        }
    }
}

async fn keep_asking(url: &str, outage: &watch::Sender<Option<String>>) {
    let mut connection = None;
    loop {
        sleep(ASK_EVERY).await;
        let cause = ask(url, &mut connection).await.err();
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
async fn ask(url: &str, kept: &mut Option<PgConnection>) -> Result<(), String> {
    if let Some(mut connection) = kept.take()
        && let Ok(Ok(())) = timeout(PATIENCE, connection.ping()).await
    {
        *kept = Some(connection);
        return Ok(());
    }
    match timeout(PATIENCE, PgConnection::connect(url)).await {
        Ok(Ok(connection)) => *kept = Some(connection),
        // A refusal such as "too many connections" comes from a server that is there.
        Ok(Err(sqlx::Error::Database(refusal)))
            if refusal.code().as_deref() != Some(CANNOT_CONNECT_NOW) => {}
        Ok(Err(cause)) => return Err(cause.to_string()),
        Err(_) => return Err("it does not answer".to_owned()),
    }
    Ok(())
}
