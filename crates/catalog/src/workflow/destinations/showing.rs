//! Brings the other catalog's tables up to date with the contracts that they have.

use std::time::Duration;

use delivery::catalogs::{Card, Fault, Skip};
use jiff::Timestamp;

use super::cards::{Cards, Wanted};
use super::lease::retry_delay;
use super::matching::{NOT_FOUND, SEARCH_AGAIN};
use super::sender::{Round, Stop};
use crate::base::clock::{self, DAY, HOUR};
use crate::base::db::Tx;
use crate::base::{Result, secrets};

const ASSETS_AT_ONCE: i64 = 100;
/// So that news is looked at while many tables are due.
pub(super) const BATCHES_PER_MATCH: usize = 5;
/// An ingestion may drop our entries, so a table is compared again after this long.
const COMPARE_AGAIN: Duration = DAY;
/// Refusals in a row that are taken to be about the destination, and not about its tables.
const MAX_REFUSALS: usize = 5;

record! {
    struct Queued {
        asset: String,
        sent: Option<String>,
        sent_at: Option<Timestamp>,
        sent_from: Option<String>,
        failures: usize,
    }
}

struct Job {
    queued: Queued,
    wanted: Wanted,
    hash: String,
    /// If the last write may not be read back yet: after how long to compare once more.
    lag: Option<Duration>,
}

#[derive(Clone, PartialEq)]
enum Outcome {
    Unchanged,
    /// By the server at this address, which is this one.
    Shown(String),
    Skipped(Skip),
    Refused(String),
}

impl Round<'_> {
    /// Takes the tables that have been due longest. False if none is.
    pub(super) async fn show_next(&mut self) -> Result<bool, Stop> {
        let mut store = self.db.read().await?;
        let now = store.now;
        let due: Vec<Queued> = sql!(
            "SELECT * FROM destination_assets WHERE destination = $1 AND due_at <= $2
             ORDER BY due_at LIMIT $3",
            self.lease.id,
            now,
            ASSETS_AT_ONCE
        )
        .all(&mut store)
        .await?;
        if due.is_empty() {
            return Ok(false);
        }
        let mut cards = Cards::new(&self.settings, self.public_url);
        let (mut unchanged, mut jobs) = (Vec::new(), Vec::new());
        for queued in due {
            let mut wanted = cards.of(&mut store, &queued.asset).await?;
            let hash = secrets::hash(format!("{:?}", wanted.card));
            wanted.card.origins.push(self.public_url.to_owned());
            wanted.card.origins.extend(queued.sent_from.clone());
            let is_recent =
                (queued.sent_at).is_some_and(|at| now < clock::after(at, COMPARE_AGAIN));
            let is_shown = is_recent && queued.sent.as_ref() == Some(&hash);
            let list = if is_shown { &mut unchanged } else { &mut jobs };
            let lag = self.remote.lag();
            let is_hasty = (queued.sent_at).is_some_and(|at| now < clock::after(at, lag));
            let lag = (is_hasty && !lag.is_zero()).then_some(lag);
            list.push(Job {
                queued,
                wanted,
                hash,
                lag,
            });
        }
        drop((store, cards));

        // Before the calls, since one whose answer is lost may have arrived.
        let mut tx = self.lease.write(self.db).await?.ok_or(Stop::Overtaken)?;
        for job in &unchanged {
            note(&mut tx, self.lease.id, job, &Outcome::Unchanged).await?;
        }
        if !jobs.is_empty() {
            let doubt = "UPDATE destination_assets SET sent = NULL WHERE destination = $1 AND asset IN [list]";
            let assets = Vec::from_iter(jobs.iter().map(|job| &job.queued.asset));
            sql!(doubt, self.lease.id).list(assets).run(&mut tx).await?;
        }
        tx.commit().await?;

        let mut refusals = 0;
        for some in jobs.chunks(self.remote.tables_at_once()) {
            if some.len() > 1 && self.send(some).await?.is_none() {
                refusals = 0;
                continue;
            }
            // A refusal may be about one table, so each is tried alone.
            for job in some {
                match self.send(std::slice::from_ref(job)).await? {
                    None => refusals = 0,
                    // One that was refused before says nothing new about the others.
                    Some(_) if job.queued.failures > 0 => {}
                    Some(fault) if refusals + 1 == MAX_REFUSALS => {
                        return Err(Stop::Remote(fault.into_failure()));
                    }
                    Some(_) => refusals += 1,
                }
            }
        }
        Ok(true)
    }

    /// Stores the outcome, unless several were refused together. Returns the refusal.
    async fn send(&mut self, jobs: &[Job]) -> Result<Option<Fault>, Stop> {
        let cards: Vec<(&str, &Card)> = Vec::from_iter(
            jobs.iter()
                .map(|job| (job.queued.asset.as_str(), &job.wanted.card)),
        );
        let answer = match self.remote.show(&cards, self.db.now()).await {
            Ok(skipped) => Ok(skipped),
            Err(Fault::Down(failure)) => return Err(Stop::Remote(failure)),
            Err(fault) if jobs.len() > 1 => return Ok(Some(fault)),
            Err(Fault::Refused(failure)) => Err(failure),
        };
        let mut tx = self.lease.write(self.db).await?.ok_or(Stop::Overtaken)?;
        match &answer {
            Ok(_) => self.lease.note_success(&mut tx).await?,
            Err(failure) => self.lease.note_error(&mut tx, &failure.message).await?,
        }
        for job in jobs {
            let outcome = match &answer {
                Ok(skipped) => match skipped.get(&job.queued.asset) {
                    Some(skip) => Outcome::Skipped(skip.clone()),
                    None => Outcome::Shown(self.public_url.to_owned()),
                },
                Err(failure) => Outcome::Refused(failure.message.clone()),
            };
            note(&mut tx, self.lease.id, job, &outcome).await?;
        }
        tx.commit().await?;
        Ok(answer.err().map(Fault::Refused))
    }
}

async fn note(tx: &mut Tx, id: i64, job: &Job, outcome: &Outcome) -> Result<()> {
    let Job {
        queued,
        wanted,
        hash,
        ..
    } = job;
    let (asset, now) = (&queued.asset, tx.now);
    if *outcome == Outcome::Skipped(Skip::Gone) && wanted.is_matched {
        return unmatch(tx, id, asset).await;
    }
    let problem = match outcome {
        Outcome::Refused(message) => Some(message.clone()),
        Outcome::Skipped(Skip::Taken(origin)) => Some(format!(
            "It shows a contract of another Countersign server, {origin}. \
             Remove the destination there, or delete the link to that contract from the table."
        )),
        _ => wanted.problem.map(str::to_owned),
    };
    sql!(
        "UPDATE destination_tables SET problem = $3
         WHERE destination = $1 AND asset = $2 AND COALESCE(problem, '') <> $4",
        id,
        asset,
        problem,
        problem.as_deref().unwrap_or_default()
    )
    .run(tx)
    .await?;

    let (sent, sent_at, due_at) = match outcome {
        Outcome::Refused(_) => {
            // A table that is refused for good costs one call an hour.
            let delay = if queued.failures > 5 {
                HOUR
            } else {
                retry_delay(queued.failures)
            };
            (None, queued.sent_at, clock::after(now, delay))
        }
        Outcome::Shown(_) if job.lag.is_some() => (
            None,
            Some(now),
            clock::after(now, job.lag.unwrap_or_default()),
        ),
        _ if !wanted.is_matched => {
            let delete = "DELETE FROM destination_assets WHERE destination = $1 AND asset = $2";
            return sql!(delete, id, asset).run(tx).await.map(drop);
        }
        Outcome::Skipped(_) => (None, queued.sent_at, clock::after(now, SEARCH_AGAIN)),
        _ => {
            let sent_at = queued
                .sent_at
                .filter(|_| *outcome == Outcome::Unchanged)
                .unwrap_or(now);
            let compare_at = clock::after(sent_at, COMPARE_AGAIN);
            let due_at = wanted
                .changes_at
                .map_or(compare_at, |at| at.min(compare_at));
            (Some(hash), Some(sent_at), due_at)
        }
    };
    let sent_from = match outcome {
        Outcome::Shown(origin) => Some(origin.as_str()),
        _ => queued.sent_from.as_deref(),
    };
    let is_refused = matches!(outcome, Outcome::Refused(_));
    sql!(
        "UPDATE destination_assets SET sent = $3, sent_at = $4, due_at = $5, failures = $6, sent_from = $7
         WHERE destination = $1 AND asset = $2",
        id,
        asset,
        sent,
        sent_at,
        due_at,
        if is_refused {
            queued.failures as i64 + 1
        } else {
            0
        },
        sent_from
    )
    .run(tx)
    .await
    .map(drop)
}

/// The asset stays due, so that what is left on it is taken back.
async fn unmatch(tx: &mut Tx, id: i64, asset: &str) -> Result<()> {
    let search_at = clock::after(tx.now, SEARCH_AGAIN);
    sql!(
        "UPDATE destination_contracts SET due_at = $3 WHERE destination = $1 AND due_at > $3
             AND contract IN (SELECT contract FROM destination_tables WHERE destination = $1 AND asset = $2)",
        id,
        asset,
        search_at
    )
    .run(tx)
    .await?;
    sql!(
        "UPDATE destination_tables SET asset = NULL, problem = $3, search_at = $4
         WHERE destination = $1 AND asset = $2",
        id,
        asset,
        NOT_FOUND,
        search_at
    )
    .run(tx)
    .await
    .map(drop)
}
