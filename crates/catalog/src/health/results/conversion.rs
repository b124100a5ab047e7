//! The tables that a tool checked, as one run of a contract.

use std::time::Duration;

use contract::results::{Table, ToolRun};
use contract::{Contract, Object, Promise};
use jiff::Timestamp;

use super::matching;
use crate::clock::{self, HOUR};
use crate::health::runs::CLOCK_SKEW;
use crate::health::{CheckOutcome, NewRun};
use crate::words::one_line;

/// No time zone is further ahead of UTC.
const GREATEST_OFFSET: Duration = HOUR.saturating_mul(14);

pub(super) fn to_run(
    model: &Contract,
    run: &ToolRun,
    tables: &[&Table],
    server: Option<&str>,
    now: Timestamp,
) -> NewRun {
    let stated = run.checked_at.unwrap_or(now);
    let is_local_time = run.zoneless && stated <= clock::after(now, GREATEST_OFFSET);
    let checked_at = if is_local_time {
        stated.min(now)
    } else {
        stated
    };
    let times = measured(
        model,
        tables,
        |promise| matches!(promise, Promise::Freshness(_)),
        |t| t.data_updated_at,
    );
    let rows = measured(
        model,
        tables,
        |promise| matches!(promise, Promise::Volume { .. }),
        |t| t.rows,
    );
    let is_whole =
        rows.len() >= promised_objects(model, |p| matches!(p, Promise::Volume { .. })).len();
    NewRun {
        checked_at,
        source: Some(one_line(&run.tool, 200)),
        server: server.map(str::to_owned),
        // One row that is dated next week proves nothing, and must not cost the run its failures.
        data_updated_at: times
            .into_iter()
            .filter(|at| *at <= clock::after(now, CLOCK_SKEW))
            .min(),
        rows: rows
            .into_iter()
            .reduce(i64::saturating_add)
            .filter(|_| is_whole),
        error: tables.iter().find_map(|table| table.error.clone()),
        checks: tables
            .iter()
            .flat_map(|table| checks(model, table))
            .collect(),
        ..NewRun::default()
    }
}

/// The objects that promises of a kind name, or all if they name none.
fn promised_objects(model: &Contract, is_kind: impl Fn(&Promise) -> bool) -> Vec<&Object> {
    let levels = model
        .service_levels
        .iter()
        .filter(|level| is_kind(&level.promise));
    let elements: Vec<&String> = levels.flat_map(|level| &level.elements).collect();
    let is_named = |object: &&Object| {
        elements
            .iter()
            .any(|e| contract::path::is_within(e, &object.name))
    };
    let named: Vec<&Object> = model.objects.iter().filter(is_named).collect();
    if named.is_empty() {
        model.objects.iter().collect()
    } else {
        named
    }
}

/// The values of those tables that the promises of a kind are about.
fn measured<T>(
    model: &Contract,
    tables: &[&Table],
    is_kind: impl Fn(&Promise) -> bool,
    value: impl Fn(&Table) -> Option<T>,
) -> Vec<T> {
    let promised = promised_objects(model, is_kind);
    let counts = |table: &Table| {
        matching::object(model, table)
            .is_none_or(|object| promised.iter().any(|own| own.name == object.name))
    };
    tables
        .iter()
        .filter(|table| counts(table))
        .filter_map(|table| value(table))
        .collect()
}

fn checks(model: &Contract, table: &Table) -> Vec<CheckOutcome> {
    let object = matching::object(model, table);
    let fields = object.map(Object::all_fields).unwrap_or_default();
    let prefix = object.map(|object| &object.name).or(table.names.first());
    let path_of = |column: &String| {
        let column = column.trim_matches(['"', '`']);
        let written = prefix.map_or(column.to_owned(), |prefix| format!("{prefix}.{column}"));
        let known = fields.iter().find(|at| {
            let physical = at.field.physical_name.as_deref().filter(|_| at.depth == 0);
            at.path.eq_ignore_ascii_case(&written)
                || physical.is_some_and(|own| own.eq_ignore_ascii_case(column))
        });
        known.map_or(written, |at| at.path.clone())
    };
    let outcomes = table.checks.iter().map(|check| CheckOutcome {
        name: one_line(&check.name, 1000),
        passed: check.passed,
        path: (check.column.as_ref().map(path_of).or(prefix.cloned()))
            .map(|path| one_line(&path, 1000)),
        severity: check.is_warning.then(|| "warning".to_owned()),
        failed_rows: check.failed_rows,
    });
    outcomes.collect()
}
