//! Taking in other tools' results. One that matches no contract is reported, not dropped.

mod conversion;
mod flows;
mod matching;
mod plan;
mod unmatched;

use std::collections::BTreeSet;

use api::{Receipt, RecordedRun, ResultOptions};
use formats::results::Results;
use matching::Matcher;
pub(crate) use matching::{add_tables, replace_tables, with_tables};
use plan::{Entry, Plan};
use tokio::sync::Semaphore;

use super::{HealthArea, recording};
use crate::base::access::{Action, Identity};
use crate::base::contracts::{self, Current};
use crate::base::db::Tx;
use crate::base::{Actor, Error, Result, input};

/// Other writes get their turn after each so many contracts.
const CONTRACTS_IN_A_WRITE: usize = 25;
const ATTEMPTS: usize = 5;

/// How many reports look for their contracts at once. A burst would else take all the connections
/// that pages and answers read with.
struct Searches(Semaphore);

impl Default for Searches {
    fn default() -> Self {
        Self(Semaphore::new(3))
    }
}

/// Refuses an actor who could report on no contract at all.
pub fn require_reporter(actor: &Actor) -> Result<()> {
    if actor.identity == Identity::Webhook {
        return Ok(());
    }
    actor.require(Action::Publish(&actor.acting_team(None)?))
}

impl HealthArea<'_> {
    /// Records the runs of each contract that the results are about. Results that are refused
    /// record nothing, and sending them again after an outage records the rest.
    pub async fn report_results(
        self,
        actor: &Actor,
        results: &Results,
        options: &ResultOptions,
    ) -> Result<Receipt> {
        require_reporter(actor)?;
        let options = ResultOptions {
            contract: options.contract.clone(),
            object: input::optional_line("object", options.object.as_deref(), 1000)?,
            server: input::optional_line("server", options.server.as_deref(), 200)?,
        };
        if options.object.is_some() && options.contract.is_none() {
            return Err(Error::invalid(
                "object",
                "`object` needs `contract` beside it.",
            ));
        }
        let now = self.db.now();
        for _ in 0..ATTEMPTS {
            if let Some(receipt) = Box::pin(self.try_results(actor, results, &options, now)).await?
            {
                return Ok(receipt);
            }
        }
        let message =
            "The contracts kept changing while the results were matched. Send them again.";
        Err(Error::Conflict(message.to_owned()))
    }

    /// None if a contract changed between the matching and the write.
    async fn try_results(
        self,
        actor: &Actor,
        results: &Results,
        options: &ResultOptions,
        now: jiff::Timestamp,
    ) -> Result<Option<Receipt>> {
        let flowing = flows::tables(&results.flows);
        let tables = results.runs.iter().flat_map(|run| &run.tables);
        let tables = Vec::from_iter(tables.chain(flowing.values()));
        let searches = self.db.cache::<Searches>();
        let turn = searches.0.acquire().await.map_err(Error::internal)?;
        let mut store = self.db.read().await?;
        let candidates =
            matching::candidates(&mut store, tables, options.contract.as_ref()).await?;
        drop((store, turn));
        let server = options.server.as_deref();
        let matcher = Matcher::new(actor, &candidates, server, &results.flows);
        let chosen = options.contract.as_ref().map(|id| {
            let position = matcher
                .position(id)
                .ok_or_else(|| contracts::not_found(id))?;
            actor.require(Action::Publish(&candidates[position].owner))?;
            Ok::<_, Error>(position)
        });
        let plan = Plan::of(actor, results, options, &matcher, chosen.transpose()?, now)?;
        let linked = flows::match_tables(&results.flows, &flowing, &matcher);

        let mut recorded = Vec::new();
        let mut writes = plan.entries.chunks(CONTRACTS_IN_A_WRITE);
        let last = writes.next_back().unwrap_or_default();
        for entries in writes {
            let mut tx = self.db.write_evidence(actor, ids(entries)).await?;
            if !record(&mut tx, entries, &mut recorded).await? {
                return Ok(None);
            }
            tx.commit().await?;
        }
        // Lineage is noted on the rows of the contracts that are built.
        let outputs = results.flows.iter().flat_map(|flow| &flow.outputs);
        let built = outputs.filter_map(|name| Some(linked.get(name.as_str())?.id.clone()));
        let claimed = Vec::from_iter(BTreeSet::from_iter(built.chain(ids(last))));
        let mut tx = self.db.write_evidence(actor, claimed).await?;
        let has_news = unmatched::is_outdated(&mut tx, &plan.matched, &plan.unmatched).await?;
        if !record(&mut tx, last, &mut recorded).await? {
            return Ok(None);
        }
        tx.lock().await?;
        let lineage = flows::record(&mut tx, &results.flows, &linked, server).await?;
        if has_news {
            unmatched::update(&mut tx, &plan.matched, &plan.unmatched).await?;
        }
        tx.commit().await?;
        Ok(Some(Receipt {
            recorded,
            unmatched: plan.unmatched,
            lineage,
            ..Receipt::default()
        }))
    }
}

fn ids(entries: &[Entry<'_>]) -> Vec<String> {
    Vec::from_iter(entries.iter().map(|entry| entry.current.id.clone()))
}

/// Writes nothing, and returns false, if one of the contracts has another version or owner by now.
async fn record(
    tx: &mut Tx,
    entries: &[Entry<'_>],
    recorded: &mut Vec<RecordedRun>,
) -> Result<bool> {
    let standing = matching::versions(tx, &ids(entries)).await?;
    let is_as_matched = |then: &Current| {
        let mut all = standing.iter();
        all.any(|now| (&now.id, &now.owner, &now.digest) == (&then.id, &then.owner, &then.digest))
    };
    if !entries.iter().all(|entry| is_as_matched(entry.current)) {
        return Ok(false);
    }
    let mut recordings = Vec::new();
    for entry in entries {
        recordings.push(recording::start(tx, entry.current, &entry.reports).await?);
    }
    for (entry, recording) in entries.iter().zip(recordings) {
        let (runs, health) = recording.finish(tx).await?;
        recorded.extend(
            runs.into_iter()
                .zip(&entry.notes)
                .map(|(run, note)| RecordedRun {
                    contract: entry.current.id.clone(),
                    health: health.state.into(),
                    reason: health.reason.clone(),
                    run,
                    note: note.clone(),
                }),
        );
    }
    Ok(true)
}
