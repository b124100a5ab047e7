//! Results that a checking tool sends in.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{HealthState, Severity, state};
use crate::access::Action;
use crate::audit::Entry;
use crate::contracts::{self, Current};
use crate::store::{Json, Tx};
use crate::{Actor, Catalog, Error, Page, Paging, Result, clock, input, secrets, words};

/// The sender's clock may be ahead of ours by this much.
const CLOCK_SKEW: Duration = Duration::from_secs(5 * 60);
const MOST_CHECKS: usize = 10_000;

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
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
    pub checks: Vec<CheckOutcome>,
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct CheckOutcome {
    pub name: String,
    /// Null if it could not run.
    #[serde(deserialize_with = "Option::deserialize")]
    pub passed: Option<bool>,
    pub path: Option<String>,
    /// `error` unless it is `warning`.
    pub severity: Option<String>,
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
    }
}

impl CheckOutcome {
    fn level(&self) -> Severity {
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
            checks: self.checks.iter().map(check).collect::<Result<_>>()?,
            ..*self
        })
    }

    /// A server that the contract does not list is judged by its name, such as `staging`.
    fn is_production(&self, current: &Current) -> bool {
        let Some(name) = &self.server else {
            return true;
        };
        let unlisted = contract::Server {
            environment: Some(name.clone()),
            ..contract::Server::default()
        };
        let listed = current
            .model
            .servers
            .iter()
            .find(|server| server.name == *name);
        listed.unwrap_or(&unlisted).is_production()
    }
}

impl Catalog {
    /// A report that is sent twice counts once.
    pub async fn report_run(&self, actor: &Actor, id: &str, new: &NewRun) -> Result<Run> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.write(actor).await?;
        let current = Current::get(&mut tx, id).await?;
        actor.require(Action::Publish(&current.owner))?;
        let new = new.checked(tx.now)?;
        let digest = secrets::hash(serde_json::to_vec(&new).map_err(Error::internal)?);
        let same = sql!(
            "SELECT * FROM runs WHERE contract = $1 AND digest = $2",
            id,
            digest
        );
        if let Some(run) = same.optional(&mut tx).await? {
            return Ok(run);
        }

        let outcomes: Vec<_> = new
            .checks
            .iter()
            .map(|check| (check.level(), check.passed))
            .collect();
        let age = new
            .data_updated_at
            .map(|at| clock::between(at, new.checked_at));
        let count = |passed| {
            new.checks
                .iter()
                .filter(|check| check.passed == Some(passed))
                .count() as i64
        };
        let run_id = tx.next_number("runs").await?;
        let run: Run =
            sql!(
            "INSERT INTO runs (id, contract, digest, source, server, production, outcome, passed,
                 failed, checked_at, data_updated_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING *",
            run_id,
            id,
            digest,
            new.source.as_deref().unwrap_or("api"),
            new.server,
            new.is_production(&current),
            state::judge(&outcomes, current.model.freshness().filter(|_| age.is_some()), age),
            count(true),
            count(false),
            new.checked_at,
            new.data_updated_at
        )
            .one(&mut tx)
            .await?;
        let checks = words::count(new.checks.len(), "check");
        Entry::new(
            "run.reported",
            format!(
                "reported {checks} from {}, {} failed",
                run.source, run.failed
            ),
        )
        .team(&current.owner)
        .contract(id)
        .record(&mut tx)
        .await?;
        if run.production {
            keep_newest_results(&mut tx, id, &run, &new.checks).await?;
            summarise(&mut tx, id).await?;
            state::evaluate(&mut tx, id).await?;
        }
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

/// A late, older result never overwrites a newer one. Of two in one run, the worse stays.
async fn keep_newest_results(
    tx: &mut Tx,
    id: &str,
    run: &Run,
    checks: &[CheckOutcome],
) -> Result<()> {
    let mut ordered: Vec<&CheckOutcome> = checks.iter().collect();
    ordered.sort_by_key(|check| {
        (
            check.passed != Some(true),
            check.passed.is_some(),
            check.level() == Severity::Error,
        )
    });
    let server = run.server.as_deref().unwrap_or_default();
    let identity = |check: &CheckOutcome| {
        secrets::hash_parts([
            &run.source,
            server,
            &check.name,
            check.path.as_deref().unwrap_or_default(),
        ])
    };
    let worst: HashMap<String, &CheckOutcome> =
        ordered.into_iter().map(|c| (identity(c), c)).collect();
    for (identity, check) in worst {
        sql!(
            "INSERT INTO check_results (contract, identity, source, server, name, path, severity, passed, checked_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
             ON CONFLICT (contract, identity) DO UPDATE
             SET severity = excluded.severity, passed = excluded.passed, checked_at = excluded.checked_at
             WHERE excluded.checked_at >= check_results.checked_at",
            id,
            identity,
            run.source,
            run.server,
            check.name,
            check.path,
            check.level(),
            check.passed,
            run.checked_at
        )
        .run(tx)
        .await?;
    }
    Ok(())
}

/// Copies what lists show to the contract's row.
async fn summarise(tx: &mut Tx, id: &str) -> Result<()> {
    const NEWEST: &str = "FROM runs WHERE contract = $1 AND production = 1";
    const FIRST: &str = "ORDER BY checked_at DESC, id DESC LIMIT";
    let mut recent: Vec<HealthState> = sql!(format!("SELECT outcome {NEWEST} {FIRST} 30"), id)
        .all(tx)
        .await?;
    recent.reverse();
    let text = format!(
        "UPDATE contracts SET recent_runs = $2, checked_at = (SELECT checked_at {NEWEST} {FIRST} 1),
             data_updated_at = (SELECT data_updated_at {NEWEST} AND data_updated_at IS NOT NULL {FIRST} 1)
         WHERE id = $1"
    );
    sql!(text, id, Json(recent)).run(tx).await.map(drop)
}
