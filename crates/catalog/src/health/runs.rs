//! Results that a checking tool sends in.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::reports::{Part, Report, Scope};
use super::{CheckResult, HealthState, Percent, Severity, recording};
use crate::access::Action;
use crate::contracts::{self, Current};
use crate::{Actor, Catalog, Error, Page, Paging, Result, clock, input, words};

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
    /// The one object that the run is about. Without it, the run is about each of them.
    pub object: Option<String>,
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
        /// The object, if the run is about one of several.
        pub object: Option<String>,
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
    pub(super) fn checked(&self, now: Timestamp) -> Result<Self> {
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
            object: input::optional_line("object", self.object.as_deref(), 1000)?,
            // A driver's message can be long, and refusing it would leave the contract green.
            error: (self.error.as_deref())
                .map(|error| words::one_line(&contract::without_secrets(error), 1000))
                .filter(|error| !error.is_empty()),
            checks: self.checks.iter().map(check).collect::<Result<_>>()?,
            ..*self
        })
    }

    fn into_report(mut self, layout: &Layout) -> Result<Report> {
        let scope = match self.object.take() {
            Some(name) => {
                let at = object_called(layout, &name)?;
                for check in &mut self.checks {
                    check.path = Some(path_in(layout, at, check.path.as_deref())?);
                }
                Scope::Object(at)
            }
            None => Scope::All,
        };
        let server = self.server.take();
        Ok(Report {
            source: self.source.take().unwrap_or_else(|| "api".to_owned()),
            is_production: layout.is_production(server.as_deref().unwrap_or_default()),
            server,
            stated_at: self.checked_at,
            checked_at: self.checked_at,
            parts: vec![Part {
                scope,
                origin: String::new(),
                source: None,
                found: self,
                readings: Vec::new(),
                is_complete: false,
            }],
        })
    }
}

/// By its name or its `physicalName`.
pub(super) fn object_called(layout: &Layout, name: &str) -> Result<usize> {
    let objects = layout.model.stored_objects();
    let by_other_name = || {
        objects.iter().position(|object| {
            let mut names = object.physical_name.iter().chain([&object.name]);
            names.any(|own| own.eq_ignore_ascii_case(name))
        })
    };
    layout.position(name).or_else(by_other_name).ok_or_else(|| {
        let names = words::list(objects.iter().map(|object| format!("`{}`", object.name)));
        let others = if objects.is_empty() {
            "none".to_owned()
        } else {
            names
        };
        let message = format!(
            "`{}` has no object `{name}`. It has {others}.",
            layout.model.id
        );
        Error::invalid("object", message)
    })
}

/// In a run about one object, a check's path may leave that object out.
fn path_in(layout: &Layout, object: usize, path: Option<&str>) -> Result<String> {
    let name = layout.objects[object].name;
    let Some(path) = path else {
        return Ok(name.to_owned());
    };
    if contract::path::is_within(path, name) {
        return Ok(path.to_owned());
    }
    let fields = &layout.model.objects[object].fields;
    let is_own = fields
        .iter()
        .any(|field| contract::path::is_within(path, &field.name));
    if !is_own
        && layout
            .object_of_path(Some(path))
            .is_some_and(|other| other != object)
    {
        let message = format!("The run is about `{name}`, but a check has the path `{path}`.");
        return Err(Error::invalid("path", message));
    }
    Ok(format!("{name}.{path}"))
}

impl Catalog {
    /// A report that is sent twice counts once.
    pub async fn report_run(&self, actor: &Actor, id: &str, new: &NewRun) -> Result<Run> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.write(actor).await?;
        let current = Current::get(&mut tx, id).await?;
        actor.require(Action::Publish(&current.owner))?;
        if new.checks.len() > MOST_CHECKS {
            let message =
                format!("A run has {MOST_CHECKS} checks at most. Send one for each `object`.");
            return Err(Error::invalid("checks", message));
        }
        let layout = Layout::of(&current.model);
        let report = new.checked(tx.now)?.into_report(&layout)?;
        let prepared = report.prepare(&layout, tx.now)?;
        let (mut runs, _) = recording::record(&mut tx, &current, &[prepared]).await?;
        tx.commit().await?;
        Ok(runs.remove(0))
    }

    /// The results that count for the contract's health, failed ones first.
    pub async fn check_results(&self, actor: &Actor, id: &str) -> Result<Vec<CheckResult>> {
        let mut store = self.browse(actor).await?;
        let current = Current::get(&mut store, id).await?;
        let evidence = super::evidence::Evidence::load(&mut store, id).await?;
        Ok(evidence
            .assess(&Layout::of(&current.model), store.now)
            .checks())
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
