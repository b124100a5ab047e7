//! Taking in other tools' results. One that matches no contract is reported, not dropped.

mod conversion;
mod flows;
mod matching;
mod unmatched;

use std::collections::BTreeMap;

use contract::results::{Results, Table, ToolRun};
use serde::{Deserialize, Serialize};

use matching::{Candidates, Match};
pub(crate) use matching::{add_tables, replace_tables};
pub use unmatched::UnmatchedResult;

use super::{HealthState, Run, runs};
use crate::access::Action;
use crate::contracts::Current;
use crate::store::{Store, Tx};
use crate::{Actor, Catalog, Result, input};

#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ResultOptions {
    /// The id of the contract that the results are for, where their tables do not tell.
    pub contract: Option<String>,
    /// The server that was checked, such as `staging`. Only production counts for health.
    pub server: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, utoipa::ToSchema)]
pub struct Receipt {
    pub recorded: Vec<RecordedRun>,
    pub unmatched: Vec<UnmatchedResult>,
    /// How many pairs of contracts dbt or OpenLineage showed to be built one from the other.
    pub lineage: usize,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct RecordedRun {
    pub contract: String,
    /// The contract's health after this run.
    pub health: HealthState,
    pub run: Run,
}

/// What a file's tables are matched with.
struct Matcher<'a> {
    actor: &'a Actor,
    candidates: Candidates,
    chosen: Option<Current>,
}

impl Matcher<'_> {
    async fn find(
        &self,
        store: &mut Store,
        run: &ToolRun,
        table: &Table,
        server: Option<&str>,
    ) -> Result<Match> {
        let found = match (&self.chosen, &table.contract) {
            (Some(chosen), stated) => {
                let is_its = run.tables.len() == 1
                    || table.names.is_empty()
                    || stated.as_ref() == Some(&chosen.id)
                    || matching::named_object(&chosen.model, table).is_some();
                is_its
                    .then(|| chosen.clone())
                    .ok_or_else(|| format!("`{}` has no table of this name.", chosen.id))
            }
            (None, Some(id)) => (Current::find(store, id).await?)
                .ok_or_else(|| format!("There is no contract with the id `{id}`.")),
            (None, None) => self.candidates.find(&table.names, server, self.actor),
        };
        Ok(found.and_then(
            |current| match self.actor.may(Action::Publish(&current.owner)) {
                true => Ok(current),
                false => Err(format!(
                    "Only {} or a platform team can report on `{}`.",
                    current.owner, current.id
                )),
            },
        ))
    }

    async fn record(
        &self,
        tx: &mut Tx,
        run: &ToolRun,
        server: Option<&str>,
        receipt: &mut Receipt,
    ) -> Result<()> {
        let mut by_contract: BTreeMap<String, (Current, Vec<&Table>)> = BTreeMap::new();
        let mut strays = Vec::new();
        for table in &run.tables {
            match self.find(tx, run, table, server).await? {
                Ok(current) => by_contract
                    .entry(current.id.clone())
                    .or_insert((current, Vec::new()))
                    .1
                    .push(table),
                Err(reason) => strays.push((table, reason)),
            }
        }
        for (id, (current, found)) in by_contract {
            let object =
                |table: &Table| matching::object(&current.model, table).map(|o| o.name.clone());
            let models = found.iter().filter(|table| !table.is_input);
            let modelled: Vec<Option<String>> = models.map(|table| object(table)).collect();
            let (shadowed, tables): (Vec<&Table>, Vec<&Table>) = found
                .into_iter()
                .partition(|table| table.is_input && modelled.contains(&object(table)));
            let reason = format!("`{id}` is taken to be the model of this name, not the source.");
            strays.extend(shadowed.into_iter().map(|table| (table, reason.clone())));

            let new = conversion::to_run(&current.model, run, &tables, server, tx.now);
            let recorded =
                runs::record(tx, &current, &new, run.checked_at.unwrap_or(tx.now)).await?;
            for table in tables {
                unmatched::forget(tx, &run.tool, table).await?;
            }
            receipt.recorded.push(RecordedRun {
                health: sql!("SELECT health FROM contracts WHERE id = $1", id)
                    .one(tx)
                    .await?,
                contract: id,
                run: recorded,
            });
        }
        for (table, reason) in strays {
            receipt
                .unmatched
                .push(unmatched::note(tx, &run.tool, table, &reason).await?);
        }
        Ok(())
    }
}

impl Catalog {
    /// Refuses an actor who could report on no contract at all.
    pub fn require_reporter(actor: &Actor) -> Result<()> {
        actor.require(Action::Publish(&actor.acting_team(None)?))
    }

    /// Records one run for each contract that the results are about: all of them, or none.
    pub async fn report_results(
        &self,
        actor: &Actor,
        results: &Results,
        options: &ResultOptions,
    ) -> Result<Receipt> {
        Self::require_reporter(actor)?;
        let server = input::optional_line("server", options.server.as_deref(), 200)?;
        let tables = results.runs.iter().flat_map(|run| &run.tables);
        let flows = flows::names(&results.flows);
        let names = tables.flat_map(|table| &table.names).chain(flows).collect();
        let mut tx = self.write(actor).await?;
        let mut matcher = Matcher {
            actor,
            candidates: Candidates::load(&mut tx, names).await?,
            chosen: None,
        };
        if let Some(id) = &options.contract {
            let current = Current::get(&mut tx, id).await?;
            actor.require(Action::Publish(&current.owner))?;
            matcher.chosen = Some(current);
        }
        let mut receipt = Receipt::default();
        for run in &results.runs {
            let server = server.as_deref().or(run.server.as_deref());
            matcher.record(&mut tx, run, server, &mut receipt).await?;
        }
        receipt.lineage = flows::record(
            &mut tx,
            &results.flows,
            &matcher.candidates,
            server.as_deref(),
        )
        .await?;
        unmatched::discard_old(&mut tx).await?;
        tx.commit().await?;
        Ok(receipt)
    }
}
