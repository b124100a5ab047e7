//! Results on their way to the server: names and counts, and never a value from the data.

use std::collections::{HashMap, HashSet};

use api::{CheckOutcome, NewRun, Receipt, ResultOptions, Run, UnmatchedResult};
use checks::filter::{Filter, Tally};
use checks::{Checked, Extent, ObjectOutcome, Outcome, Verdict};
use formats::results::{self, Drift, Results, Table, ToolRun, part};
use jiff::Timestamp;
use reqwest::Method;
use sources::Origin;

use super::{Call, Server};
use crate::checking::short_hash;
use crate::failure::Failure;

pub struct Runs {
    server: Server,
    contract: String,
    /// The objects that are checked against other promises than the published ones.
    unpublished: HashSet<String>,
}

impl Runs {
    pub fn of(contract: &str) -> Result<Self, Failure> {
        Ok(Self {
            server: Server::configured()?,
            contract: contract.to_owned(),
            unpublished: HashSet::new(),
        })
    }

    pub fn with_unpublished(self, unpublished: HashSet<String>) -> Self {
        Self {
            unpublished,
            ..self
        }
    }

    /// Gives what to tell the user.
    pub fn send_outcome(
        &self,
        outcome: &Outcome,
        mut drift: HashMap<String, Vec<Drift>>,
        origin: &Origin,
        at: Timestamp,
    ) -> Result<String, Failure> {
        let tables = outcome.objects.iter().map(|object| Table {
            drift: drift.remove(&object.name),
            ..table(object, &outcome.checks, origin)
        });
        self.send_tables(tables.collect(), origin, at)
    }

    /// For a failure before any of the objects was read. Gives what to tell the user.
    pub fn send_error(
        &self,
        objects: &[String],
        why: &str,
        origin: &Origin,
        at: Timestamp,
    ) -> Result<String, Failure> {
        let table = |object: Option<&String>| Table {
            object: object.cloned(),
            names: Vec::from_iter(object.cloned()),
            place: origin.place.clone(),
            error: Some(why.to_owned()),
            ..Table::default()
        };
        let tables = match objects {
            [] => vec![table(None)],
            _ => objects.iter().map(Some).map(table).collect(),
        };
        self.send_tables(tables, origin, at)
    }

    fn send_tables(
        &self,
        mut tables: Vec<Table>,
        origin: &Origin,
        at: Timestamp,
    ) -> Result<String, Failure> {
        for table in &mut tables {
            table.is_unpublished =
                (table.object.as_ref()).is_some_and(|name| self.unpublished.contains(name));
        }
        let results = Results {
            runs: vec![ToolRun {
                tool: "countersign".into(),
                checked_at: Some(at),
                tables,
                ..ToolRun::default()
            }],
            ..Results::default()
        };
        let body = serde_json::to_vec(&results).map_err(|cause| Failure::new(cause.to_string()))?;
        let call = Call::new(Method::POST, &["results"])
            .query(&ResultOptions {
                contract: Some(self.contract.clone()),
                object: None,
                server: origin.server.clone(),
            })
            .text(&body);
        describe(&self.server.ask(call)??, &self.contract)
    }

    /// What `filter` has seen between two tallies. Its own source keeps it apart from `check`'s results.
    pub fn send_records(
        &self,
        filter: &Filter,
        data_server: Option<&str>,
        before: &Tally,
        now: &Tally,
    ) -> Result<(), Failure> {
        let checks = filter.checks().iter().zip(&now.failures).enumerate();
        let checks = checks.map(|(index, (check, failures))| {
            let failures = failures - before.failures.get(index).unwrap_or(&0);
            CheckOutcome {
                name: check.name.clone(),
                passed: Some(failures == 0),
                path: Some(check.path.clone()),
                severity: None,
                failed_rows: Some(failures.cast_signed()),
            }
        });
        let run = NewRun {
            source: Some("countersign-filter".to_owned()),
            server: data_server.map(str::to_owned),
            object: Some(filter.object().to_owned()),
            checked_at: Timestamp::now(),
            checks: checks.collect(),
            ..NewRun::default()
        };
        let call = Call::new(Method::POST, &["contracts", &self.contract, "runs"]);
        self.server.ask::<Run>(call.json(&run))??;
        Ok(())
    }
}

/// A check that can never run here would keep the contract from being green, so it is left out.
/// So is freshness: from the data's time the server tells `stale` from `failing`, and goes on telling.
fn table(object: &ObjectOutcome, checks: &[Checked], origin: &Origin) -> Table {
    let mut table = Table {
        object: Some(object.name.clone()),
        names: vec![object.name.clone()],
        place: origin.place.clone(),
        part: object.extent.as_ref().map(|extent| match extent {
            Extent::Schema => part::SCHEMA.to_owned(),
            Extent::Filter(condition) => part::filter(short_hash(condition.trim())),
            Extent::Window(_) => part::WINDOW.to_owned(),
        }),
        ..Table::default()
    };
    table.place.schema = object.schema.clone().or(table.place.schema);
    if let Some(unread) = &object.unread {
        table.error = Some(unread.reason.clone());
        return table;
    }
    let is_sent = |check: &&Checked| {
        // No later run need have this part, so what is left open in it would stay so.
        let is_moot = check.verdict == Verdict::Blocked
            && matches!(object.extent, Some(Extent::Schema | Extent::Filter(_)));
        let is_answered = check.verdict != Verdict::Skipped && !is_moot;
        check.object == object.name && is_answered && !check.is_freshness
    };
    let outcome = |check: &Checked| results::Outcome {
        name: check.name.clone(),
        path: Some(check.path.clone()),
        passed: check.passed(),
        is_warning: check.warning,
        failed_rows: check.failed_rows.map(u64::cast_signed),
        ..results::Outcome::default()
    };
    Table {
        rows: object.rows.map(u64::cast_signed),
        data_updated_at: object.arrived_at,
        readings: object.readings.clone(),
        is_complete: !object.is_partial,
        checks: checks.iter().filter(is_sent).map(outcome).collect(),
        ..table
    }
}

fn describe(receipt: &Receipt, contract: &str) -> Result<String, Failure> {
    if let Some(UnmatchedResult { name, reason, .. }) = receipt.unmatched.first() {
        let message =
            format!("the server did not take the results of {name}, so its health did not move");
        return Err(Failure::new(message).hint(reason));
    }
    if receipt.recorded.is_empty() {
        return Err(Failure::new(
            "the server recorded nothing, so the health did not move",
        ));
    }
    let reported = format!("Reported the results of {contract}");
    let idle = receipt.recorded.iter().find(|one| !one.run.production);
    Ok(match idle.map(|idle| idle.note.as_deref()) {
        Some(note) => format!(
            "{reported}, but its health did not move. {}",
            note.unwrap_or("This is not production.")
        ),
        None => match receipt.recorded.iter().find_map(|one| one.note.as_deref()) {
            Some(note) => format!("{reported}. {note}"),
            None => reported,
        },
    })
}
