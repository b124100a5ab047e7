//! Results that a checking tool sends in.

use std::time::Duration;

use api::{CheckOutcome, NewRun, Page, Run};
use jiff::Timestamp;

use super::layout::Layout;
use super::reports::{Part, Report, Scope};
use super::{CheckResult, HealthArea, recording};
use crate::base::access::Action;
use crate::base::contracts::{self, Current};
use crate::base::{Actor, Error, Paging, Result, clock, input, words};

/// The sender's clock may be ahead of ours by this much.
pub(super) const CLOCK_SKEW: Duration = Duration::from_secs(5 * 60);
const MAX_CHECKS: usize = 10_000;

pub(super) fn checked(run: &NewRun, now: Timestamp) -> Result<NewRun> {
    let times = [
        ("checked_at", Some(run.checked_at)),
        ("data_updated_at", run.data_updated_at),
    ];
    for (field, time) in times {
        if let Some(time) = time.filter(|time| *time > clock::after(now, CLOCK_SKEW)) {
            return Err(Error::invalid(
                field,
                format!("`{field}` is in the future: {time}."),
            ));
        }
    }
    let counts = [("rows", run.rows), ("rows_in_period", run.rows_in_period)];
    let failed_rows = run.checks.iter().map(|c| ("failed_rows", c.failed_rows));
    for (field, count) in counts.into_iter().chain(failed_rows) {
        if let Some(count) = count.filter(|count| *count < 0) {
            let message = format!("`{field}` is {count}, but a count is 0 or more.");
            return Err(Error::invalid(field, message));
        }
    }
    if let Some(share) = run.completeness.filter(|c| !(0.0..=100.0).contains(c)) {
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
    Ok(NewRun {
        source: input::optional_line("source", run.source.as_deref(), 200)?,
        server: input::optional_line("server", run.server.as_deref(), 200)?,
        object: input::optional_line("object", run.object.as_deref(), 1000)?,
        // A driver's message can be long, and refusing it would leave the contract green.
        error: (run.error.as_deref())
            .map(|error| words::one_line(&contract::without_secrets(error), 1000))
            .filter(|error| !error.is_empty()),
        checks: run.checks.iter().map(check).collect::<Result<_>>()?,
        ..*run
    })
}

fn into_report(mut run: NewRun, layout: &Layout) -> Result<Report> {
    let scope = match run.object.take() {
        Some(name) => {
            let at = object_called(layout, &name)?;
            for check in &mut run.checks {
                check.path = Some(path_in(layout, at, check.path.as_deref())?);
            }
            Scope::Object(at)
        }
        None => Scope::All,
    };
    let server = run.server.take();
    Ok(Report {
        source: run.source.take().unwrap_or_else(|| "api".to_owned()),
        is_production: layout.is_production(server.as_deref().unwrap_or_default()),
        server,
        stated_at: run.checked_at,
        checked_at: run.checked_at,
        parts: vec![Part {
            scope,
            origin: String::new(),
            source: None,
            found: run,
            readings: Vec::new(),
            is_complete: false,
            extent: None,
            drift: None,
        }],
    })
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

impl HealthArea<'_> {
    /// A report that is sent twice counts once.
    pub async fn report_run(self, actor: &Actor, id: &str, new: &NewRun) -> Result<Run> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write_evidence(actor, vec![id.to_owned()]).await?;
        let current = Current::get(&mut tx, id).await?;
        actor.require(Action::Publish(&current.owner))?;
        if new.checks.len() > MAX_CHECKS {
            let message =
                format!("A run has {MAX_CHECKS} checks at most. Send one for each `object`.");
            return Err(Error::invalid("checks", message));
        }
        let layout = Layout::of(&current.model);
        let report = into_report(checked(new, tx.now)?, &layout)?;
        let prepared = [report.prepare(&layout, tx.now)?];
        let recording = recording::start(&mut tx, &current, &prepared).await?;
        let (mut runs, _) = recording.finish(&mut tx).await?;
        tx.commit().await?;
        Ok(runs.remove(0))
    }

    /// The results that count for the contract's health, failed ones first.
    pub async fn check_results(self, actor: &Actor, id: &str) -> Result<Vec<CheckResult>> {
        let mut store = self.db.browse(actor).await?;
        let current = Current::get(&mut store, id).await?;
        let evidence = super::evidence::Evidence::load(&mut store, id).await?;
        Ok(evidence
            .assess(&Layout::of(&current.model), store.now)
            .checks())
    }

    /// The last to arrive first.
    pub async fn runs(self, actor: &Actor, id: &str, paging: &Paging) -> Result<Page<Run>> {
        let mut store = self.db.browse(actor).await?;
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
