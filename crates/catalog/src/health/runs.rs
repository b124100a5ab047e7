//! Results that a checking tool sends in.

use std::time::Duration;

use contract::Contract;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::measures::{self, Measures};
use super::{HealthState, Percent, Severity, checks, roll_up, state};
use crate::access::Action;
use crate::audit::Entry;
use crate::contracts::{self, Current};
use crate::store::{Json, Tx};
use crate::{Actor, Catalog, Error, Page, Paging, Result, clock, input, secrets, words};

/// The sender's clock may be ahead of ours by this much.
pub(super) const CLOCK_SKEW: Duration = Duration::from_secs(5 * 60);
const MOST_CHECKS: usize = 10_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize, utoipa::ToSchema)]
pub struct NewRun {
    #[schema(value_type = String, format = DateTime)]
    pub checked_at: Timestamp,
    /// The tool. One tool's passing run never hides another's failing check.
    pub source: Option<String>,
    /// One of the contract's servers. Only production counts for health.
    pub server: Option<String>,
    /// The time of the newest data.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub data_updated_at: Option<Timestamp>,
    /// How many rows the data has. With none, it is not fresh.
    #[schema(minimum = 0)]
    pub rows: Option<i64>,
    /// How many rows arrived in the last period of a promise such as `1000 rows per day`.
    #[schema(minimum = 0)]
    pub rows_in_period: Option<i64>,
    /// The share of values that are there, from 0 to 100.
    #[schema(minimum = 0, maximum = 100)]
    pub completeness: Option<f64>,
    /// Why the data could not be reached. The contract is then not green.
    pub error: Option<String>,
    pub checks: Vec<CheckOutcome>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, utoipa::ToSchema)]
pub struct CheckOutcome {
    pub name: String,
    /// Null if it could not run.
    #[serde(deserialize_with = "Option::deserialize")]
    pub passed: Option<bool>,
    pub path: Option<String>,
    /// `error` unless it is `warning`.
    pub severity: Option<String>,
    #[schema(minimum = 0)]
    pub failed_rows: Option<i64>,
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Run {
        pub id: i64,
        pub source: String,
        pub server: Option<String>,
        pub production: bool,
        /// The health that this run alone would give.
        pub outcome: HealthState,
        pub passed: usize,
        pub failed: usize,
        #[schema(value_type = String, format = DateTime)]
        pub checked_at: Timestamp,
        #[schema(value_type = Option<String>, format = DateTime)]
        pub data_updated_at: Option<Timestamp>,
        pub rows: Option<i64>,
        pub completeness: Option<Percent>,
        /// Why the data could not be reached.
        pub error: Option<String>,
    }
}

impl CheckOutcome {
    pub(super) fn level(&self) -> Severity {
        match self.severity.as_deref() {
            Some(word) if word.eq_ignore_ascii_case("warning") => Severity::Warning,
            _ => Severity::Error,
        }
    }
}

impl NewRun {
    fn checked(&self, now: Timestamp) -> Result<Self> {
        let times = [
            ("checked_at", Some(self.checked_at)),
            ("data_updated_at", self.data_updated_at),
        ];
        for (field, time) in times {
            if let Some(time) = time.filter(|time| *time > clock::after(now, CLOCK_SKEW)) {
                return Err(Error::invalid(
                    field,
                    format!("`{field}` is in the future: {time}."),
                ));
            }
        }
        if self.checks.len() > MOST_CHECKS {
            return Err(Error::invalid(
                "checks",
                format!("A run has {MOST_CHECKS} checks at most."),
            ));
        }
        let counts = [("rows", self.rows), ("rows_in_period", self.rows_in_period)];
        let failed_rows = self.checks.iter().map(|c| ("failed_rows", c.failed_rows));
        for (field, count) in counts.into_iter().chain(failed_rows) {
            if let Some(count) = count.filter(|count| *count < 0) {
                let message = format!("`{field}` is {count}, but a count is 0 or more.");
                return Err(Error::invalid(field, message));
            }
        }
        if let Some(share) = self.completeness.filter(|c| !(0.0..=100.0).contains(c)) {
            let message = format!("`completeness` is {share}, not a percentage from 0 to 100.");
            return Err(Error::invalid("completeness", message));
        }
        let check = |check: &CheckOutcome| {
            Ok(CheckOutcome {
                name: input::line("name", &check.name, 1000)?,
                path: input::optional_line("path", check.path.as_deref(), 1000)?,
                ..check.clone()
            })
        };
        Ok(Self {
            source: input::optional_line("source", self.source.as_deref(), 200)?,
            server: input::optional_line("server", self.server.as_deref(), 200)?,
            // A driver's message can be long, and refusing it would leave the contract green.
            error: (self.error.as_deref())
                .map(|error| words::one_line(error, 1000))
                .filter(|error| !error.is_empty()),
            checks: self.checks.iter().map(check).collect::<Result<_>>()?,
            ..*self
        })
    }
}

/// A server that the contract does not list is judged by its name, such as `staging`.
pub(super) fn is_production(model: &Contract, server: Option<&str>) -> bool {
    let Some(name) = server else {
        return true;
    };
    let unlisted = contract::Server {
        environment: Some(name.to_owned()),
        ..contract::Server::default()
    };
    let listed = model.servers.iter().find(|server| server.name == name);
    listed.unwrap_or(&unlisted).is_production()
}

impl Catalog {
    /// A report that is sent twice counts once.
    pub async fn report_run(&self, actor: &Actor, id: &str, new: &NewRun) -> Result<Run> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.write(actor).await?;
        let current = Current::get(&mut tx, id).await?;
        actor.require(Action::Publish(&current.owner))?;
        let run = record(&mut tx, &current, new, new.checked_at).await?;
        tx.commit().await?;
        Ok(run)
    }

    /// The last to arrive first.
    pub async fn runs(&self, actor: &Actor, id: &str, paging: &Paging) -> Result<Page<Run>> {
        let mut store = self.browse(actor).await?;
        contracts::owner(&mut store, id).await?;
        let runs = sql!(
            "SELECT * FROM runs WHERE contract = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
            id,
            paging.key(i64::MAX)?,
            paging.rows()
        )
        .all(&mut store)
        .await?;
        Ok(paging.page(runs, |run: &Run| run.id))
    }
}

/// `stated_at` is the time that the tool wrote, by which a repeat is known.
pub(super) async fn record(
    tx: &mut Tx,
    current: &Current,
    new: &NewRun,
    stated_at: Timestamp,
) -> Result<Run> {
    let id = &current.id;
    let new = new.checked(tx.now)?;
    let as_stated = NewRun {
        checked_at: stated_at,
        ..new.clone()
    };
    let digest = secrets::hash(serde_json::to_vec(&as_stated).map_err(Error::internal)?);
    let same = sql!(
        "SELECT * FROM runs WHERE contract = $1 AND digest = $2",
        id,
        digest
    );
    if let Some(run) = same.optional(tx).await? {
        return Ok(run);
    }

    let count = |passed| {
        let checks = new.checks.iter();
        checks.filter(|check| check.passed == Some(passed)).count() as i64
    };
    let run_id = tx.next_number("runs").await?;
    let run: Run = sql!(
        "INSERT INTO runs (id, contract, digest, source, server, production, outcome, passed,
             failed, checked_at, data_updated_at, rows, completeness, error)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) RETURNING *",
        run_id,
        id,
        digest,
        new.source.as_deref().unwrap_or("api"),
        new.server,
        is_production(&current.model, new.server.as_deref()),
        state::judge_run(&current.model, &new),
        count(true),
        count(false),
        new.checked_at,
        new.data_updated_at,
        new.rows,
        new.completeness.map(Percent),
        new.error
    )
    .one(tx)
    .await?;
    let checks = words::count(new.checks.len(), "check");
    let summary = match &run.error {
        Some(_) => format!("reported that {} could not reach the data", run.source),
        None => format!(
            "reported {checks} from {}, {} failed",
            run.source, run.failed
        ),
    };
    Entry::new("run.reported", summary)
        .team(&current.owner)
        .contract(id)
        .record(tx)
        .await?;
    if run.production {
        checks::keep_newest(tx, id, &run, &new.checks).await?;
        measures::keep_newest(tx, id, &new).await?;
        roll_up::add(tx, id, &run).await?;
        summarise(tx, id).await?;
        state::evaluate(tx, id).await?;
    }
    roll_up::schedule(tx, id).await?;
    Ok(run)
}

/// Copies what lists show to the contract's row.
async fn summarise(tx: &mut Tx, id: &str) -> Result<()> {
    let mut recent: Vec<HealthState> = sql!(
        "SELECT outcome FROM runs WHERE contract = $1 AND production = 1
         ORDER BY checked_at DESC, id DESC LIMIT 30",
        id
    )
    .all(tx)
    .await?;
    recent.reverse();
    let measures = Measures::load(tx, id).await?;
    sql!(
        "UPDATE contracts SET recent_runs = $2, checked_at = $3, data_updated_at = $4 WHERE id = $1",
        id,
        Json(recent),
        measures.checked_at(),
        measures.data_updated_at()
    )
    .run(tx)
    .await
    .map(drop)
}
