//! Brings the destinations up to date, each in a task of its own.

use std::collections::HashMap;
use std::time::Duration;

use delivery::Failure;
use delivery::catalogs::DataCatalog;
use tokio::task::JoinSet;

use super::lease::{self, Lease};
use super::settings::Settings;
use super::{DestinationState, DestinationsArea, queue};
use crate::base::db::Db;
use crate::base::{Error, Result};
use crate::features::notifications::Courier;

/// How often to look at the others while one is slow.
const LOOK_AGAIN: Duration = Duration::from_millis(500);

/// One stretch of work on a destination, under its lease.
pub(super) struct Round<'a> {
    pub(super) db: &'a Db,
    pub(super) lease: &'a Lease,
    pub(super) settings: Settings,
    pub(super) remote: DataCatalog<'a>,
    pub(super) public_url: &'a str,
}

/// Why a round ended early.
pub(super) enum Stop {
    Remote(Failure),
    Catalog(Error),
    /// The lease is lost, or an admin has changed the destination.
    Overtaken,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Catalog(error)
    }
}

impl DestinationsArea<'_> {
    /// Returns when nothing is due and nothing is under way. Links start with `public_url`.
    pub async fn send_due(self, courier: &Courier, public_url: &str) -> Result<()> {
        let (mut tasks, mut under_way) = (JoinSet::new(), HashMap::new());
        // After a database error nothing new starts, but calls are not cut off halfway.
        let mut outcome = Ok(());
        loop {
            let mut wanted = Vec::new();
            if outcome.is_ok() {
                outcome = lease::wanted(self.db).await.map(|ids| wanted = ids);
            }
            wanted.retain(|id| !under_way.values().any(|own| own == id));
            for id in wanted {
                let (db, courier, url) = (self.db.clone(), courier.clone(), public_url.to_owned());
                let task = tasks.spawn(async move { serve(&db, id, &courier, &url).await });
                under_way.insert(task.id(), id);
            }
            if tasks.is_empty() {
                return outcome;
            }
            if let Ok(Some(ended)) =
                tokio::time::timeout(LOOK_AGAIN, tasks.join_next_with_id()).await
            {
                let (task, own) = ended.unwrap_or_else(|cause| (cause.id(), Err(cause.into())));
                under_way.remove(&task);
                outcome = outcome.and(own);
                // On a busy catalog there is always a new event, so a round waits for several.
                tokio::time::sleep(LOOK_AGAIN).await;
            }
        }
    }
}

async fn serve(db: &Db, id: i64, courier: &Courier, public_url: &str) -> Result<()> {
    let Some(lease) = Lease::take(db, id).await? else {
        return Ok(());
    };
    let work = async {
        let settings = Settings::get(&mut db.read().await?, id).await?;
        let remote = settings.visit(courier);
        let mut round = Round {
            db,
            lease: &lease,
            settings,
            remote,
            public_url,
        };
        round.run().await
    };
    let ended = tokio::select! {
        ended = Box::pin(work) => ended,
        lost = lease.keep(db) => Err(lost.map_or_else(Stop::Catalog, |()| Stop::Overtaken)),
    };
    let failure = match ended {
        Ok(()) | Err(Stop::Overtaken) => None,
        Err(Stop::Remote(failure)) => {
            tracing::warn!("destination {id} was not brought up to date: {failure}");
            Some(failure)
        }
        Err(Stop::Catalog(cause)) => {
            tracing::error!("destination {id}: {cause}");
            Some(Failure::new(
                "The server could not work out what to send. Its log says why.",
            ))
        }
    };
    lease.end(db, failure.as_ref()).await
}

impl Round<'_> {
    async fn run(&mut self) -> Result<(), Stop> {
        loop {
            if !self.lease.renew(self.db).await? {
                return Err(Stop::Overtaken);
            }
            let has_followed = queue::follow(self.db, self.lease).await?;
            let has_matched = self.match_next().await?;
            let mut has_shown = false;
            for _ in 0..super::showing::BATCHES_PER_MATCH {
                if !self.show_next().await? {
                    break;
                }
                has_shown = true;
            }
            if has_followed && !has_matched && !has_shown && !self.sweep_next().await? {
                break;
            }
        }
        let id = self.lease.id;
        if self.settings.state == DestinationState::Removing
            && queue::next_work(&mut self.db.read().await?, id)
                .await?
                .is_none()
        {
            let mut tx = self.lease.write(self.db).await?.ok_or(Stop::Overtaken)?;
            queue::forget(&mut tx, id).await?;
            tx.commit().await?;
        }
        Ok(())
    }
}
