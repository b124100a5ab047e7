//! Results that speak for less than all of an object. Each part has results of its own, so that
//! its pass never undoes a failure elsewhere. A newer result for the whole replaces them all.

use std::collections::{HashMap, HashSet};

use formats::results::part;

use super::CheckResult;
use super::checks;
use super::filing::place_of;
use super::layout::Layout;
use super::observations::{self, Kind, Observation};
use super::reports::Prepared;
use crate::base::Result;
use crate::base::db::Tx;

/// The newest time in some rows shows only that the data is no older.
pub(super) async fn counted<'a>(
    tx: &mut Tx,
    id: &str,
    reports: &[&'a Prepared],
) -> Result<Vec<&'a Observation>> {
    let mut all = Vec::from_iter(reports.iter().flat_map(|report| &report.observations));
    let bounds = HashSet::<&String>::from_iter(reports.iter().flat_map(|own| &own.lower_bounds));
    if !bounds.is_empty() {
        let stored = observations::load(tx, id).await?;
        let times = stored.iter().filter(|o| o.kind == Kind::DataTime);
        let times = HashMap::<_, _>::from_iter(times.map(|o| (&o.identity, o.value)));
        all.retain(|o| {
            !bounds.contains(&o.identity) || times.get(&o.identity).is_none_or(|at| *at <= o.value)
        });
    }
    Ok(all)
}

/// Call it once the report's own results are stored.
pub(super) async fn follow(tx: &mut Tx, layout: &Layout<'_>, report: &Prepared) -> Result<()> {
    let filtered = Vec::from_iter(report.checks.iter().filter(|own| own.is_filtered()));
    if filtered.is_empty() && report.compared.is_empty() {
        return Ok(());
    }
    let (id, run) = (&layout.model.id, &report.run);
    let server = |name: &Option<String>| layout.server(name.as_deref().unwrap_or("")).to_owned();
    let mut older = checks::load(tx, id).await?;
    older.retain(|check| {
        (&check.source, server(&check.server)) == (&run.source, server(&run.server))
            && check.checked_at < run.checked_at
    });

    // A filter may be another in each run, and its passes would pile up.
    let key = |own: &CheckResult| (own.name.clone(), own.path.clone(), own.origin.clone());
    let renewed = HashSet::<_>::from_iter(filtered.into_iter().map(key));
    let passes = older.iter().filter(|check| {
        check.is_filtered() && check.passed == Some(true) && renewed.contains(&key(check))
    });
    checks::delete(tx, id, &Vec::from_iter(passes.map(|check| &check.id))).await?;

    let is_compared = |check: &CheckResult| {
        let object = layout.object_of_path(check.path.as_deref());
        report.compared.iter().any(|(at, origin)| {
            object == Some(*at)
                && (place_of(origin).contradiction(&place_of(&check.origin))).is_none()
        })
    };
    let undone = older
        .iter()
        .filter(|check| check.is_drift() && check.passed == Some(false) && is_compared(check));
    let undone = Vec::from_iter(undone.map(|check| CheckResult {
        passed: Some(true),
        checked_at: run.checked_at,
        ..check.clone()
    }));
    checks::keep_newest(tx, id, &undone).await
}

impl CheckResult {
    /// It stands for a change of the table that no version has announced.
    pub fn is_drift(&self) -> bool {
        self.part.as_deref() == Some(part::DRIFT)
    }

    /// A change that was taken back is no check that passes, and nor is an alert that was resolved.
    pub(super) fn is_listed(&self) -> bool {
        !matches!(self.part.as_deref(), Some(part::DRIFT | part::ALERT))
            || self.passed == Some(false)
    }

    fn is_filtered(&self) -> bool {
        self.part.as_deref().is_some_and(part::is_filter)
    }

    /// Whether it is about all the rows that the contract wants checked.
    pub(super) fn has_read_rows(&self) -> bool {
        matches!(self.part.as_deref(), None | Some(part::WINDOW))
    }
}
