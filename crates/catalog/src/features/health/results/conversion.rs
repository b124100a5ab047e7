//! The tables that a tool checked, as the reports of one contract.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use api::{CheckOutcome, NewRun};
use contract::address::{Found, Place, Whereabouts};
use formats::results::{Measured, Reading, Table, ToolRun, part};
use jiff::Timestamp;

use crate::base::clock::{self, HOUR};
use crate::base::words::one_line;
use crate::base::{Error, Result};
use crate::features::health::filing::origin_of;
use crate::features::health::layout::Layout;
use crate::features::health::reports::{Part, Report, Scope};
use crate::features::health::runs::{self, CLOCK_SKEW};

/// No time zone is further ahead of UTC.
const GREATEST_OFFSET: Duration = HOUR.saturating_mul(14);

pub(super) struct Converter<'a> {
    pub(super) layout: Layout<'a>,
    now: Timestamp,
    /// For each object that has had a check on a column, the paths by the columns' names in lower case.
    paths: HashMap<usize, HashMap<String, String>>,
}

/// A named server is one place however it is reached, and a file may stand for it.
fn origin(table: &Table, found: &Found, has_named_server: bool) -> String {
    let mut places = [&found.address.place, &table.place].into_iter();
    let Some(place) = places.find(|place| !place.is_empty()) else {
        return String::new();
    };
    match place.platform.as_deref() {
        _ if !has_named_server => origin_of(place),
        None | Some("file") => String::new(),
        Some(platform) => origin_of(&Place::on(platform)),
    }
}

/// In the sender's words: a tool's results have no `checked_at`.
fn from_the_future(run: &ToolRun, at: Timestamp) -> Error {
    let (field, what) = match run.tool.as_str() {
        "openlineage" => ("eventTime", "`eventTime`"),
        _ => ("checked_at", "The time of the results"),
    };
    let message = format!("{what} is in the future: {at}. Check the sender's clock and time zone.");
    Error::invalid(field, message)
}

impl<'a> Converter<'a> {
    pub(super) fn new(layout: Layout<'a>, now: Timestamp) -> Self {
        Self {
            layout,
            now,
            paths: HashMap::new(),
        }
    }

    /// One for each server, with a note where it does less than its sender may think.
    pub(super) fn reports(
        &mut self,
        run: &ToolRun,
        tables: &[(&Table, Found)],
        has_named_server: bool,
    ) -> Result<Vec<(Report, Option<String>)>> {
        let stated_at = run.checked_at.unwrap_or(self.now);
        let is_local_time = run.zoneless && stated_at <= clock::after(self.now, GREATEST_OFFSET);
        let checked_at = if is_local_time {
            stated_at.min(self.now)
        } else {
            stated_at
        };
        if checked_at > clock::after(self.now, CLOCK_SKEW) {
            return Err(from_the_future(run, checked_at));
        }
        let mut reports = BTreeMap::new();
        for (table, found) in tables {
            let server = match &found.whereabouts {
                Whereabouts::Server(server) => {
                    Some(server.name.clone()).filter(|name| !name.is_empty())
                }
                Whereabouts::Named(name) => Some(one_line(name, 200)),
                Whereabouts::Alias(alias) => Some(alias.clone()),
                Whereabouts::Elsewhere(_) => Some(one_line(&found.address.place.to_string(), 200)),
                Whereabouts::Unstated | Whereabouts::Several(_) => None,
            };
            let is_production = found.whereabouts.is_production() && !table.is_unpublished;
            let (report, note) = reports
                .entry((!is_production, server.clone()))
                .or_insert_with(|| {
                    let report = Report {
                        source: one_line(&run.tool, 200),
                        server,
                        is_production,
                        stated_at,
                        checked_at,
                        parts: Vec::new(),
                    };
                    (report, None)
                });
            let mut part = self.part(table, found, has_named_server, checked_at)?;
            let producer = table.producer.as_ref();
            part.source =
                producer.map(|producer| one_line(&format!("{} ({producer})", run.tool), 200));
            *note = note.take().or_else(|| self.note(table, found, part.scope));
            report.parts.push(part);
        }
        Ok(reports.into_values().collect())
    }

    fn note(&self, table: &Table, found: &Found, scope: Scope) -> Option<String> {
        let note = match &found.whereabouts {
            _ if table.is_unpublished => {
                "The file promises something else than the published version. Publish it, or check the contract by its id.".to_owned()
            }
            Whereabouts::Elsewhere(part) => format!(
                "{} has another {} than each production server of the contract. If it is one of them, name the contract and the server.",
                found.address.place,
                part.as_str()
            ),
            Whereabouts::Server(contract::Server { name, .. }) | Whereabouts::Named(name)
                if !found.whereabouts.is_production() =>
            {
                format!("`{name}` is not a production server.")
            }
            _ if scope == Scope::Unknown => {
                "The results are not known to be about any one object, so their passes show none to be well. Say which object they are for.".to_owned()
            }
            Whereabouts::Unstated if self.layout.production.len() > 1 => {
                "The results name none of the contract's servers, so their passes count for none. Say which server it is.".to_owned()
            }
            _ => return None,
        };
        Some(one_line(&note, 500))
    }

    fn part(
        &mut self,
        table: &Table,
        found: &Found,
        has_named_server: bool,
        checked_at: Timestamp,
    ) -> Result<Part> {
        let position = self
            .layout
            .object_named(found.object.map_or("", |object| &object.name));
        let checks = table.checks.iter().map(|check| CheckOutcome {
            name: one_line(&check.name, 1000),
            passed: check.passed,
            path: (check
                .path
                .clone()
                .or_else(|| self.path(position, table, check.column.as_deref())))
            .map(|path| one_line(&path, 1000)),
            severity: check.is_warning.then(|| "warning".to_owned()),
            failed_rows: check.failed_rows,
        });
        let checks = checks.collect();
        // One row that is dated next week proves nothing, and must not cost the run its failures.
        let is_past = |at: &Timestamp| *at <= clock::after(self.now, CLOCK_SKEW);
        let extent = table.part.as_deref().map(|name| one_line(name, 100));
        let changed = |drift: &formats::results::Drift| CheckOutcome {
            name: one_line(&contract::without_secrets(&drift.message), 1000),
            passed: Some(false),
            path: Some(one_line(&drift.path, 1000)),
            ..CheckOutcome::default()
        };
        let age = table.data_age_seconds.map(Duration::from_secs);
        let by_age = age.map(|age| clock::before(checked_at, age));
        let run = NewRun {
            checked_at,
            data_updated_at: table.data_updated_at.or(by_age).filter(is_past),
            // The count of a part is not the table's. Beside a window, the table is counted.
            rows: (table.rows).filter(|_| matches!(extent.as_deref(), None | Some(part::WINDOW))),
            error: table.error.clone(),
            checks,
            ..NewRun::default()
        };
        let reading = |reading: &Reading| match reading.value {
            Measured::RowsInPeriod(..0) => {
                Err(Error::invalid("readings", "A count of rows is below 0."))
            }
            Measured::Completeness(share) if !(0.0..=100.0).contains(&share) => {
                Err(Error::invalid(
                    "readings",
                    format!("{share} is not a percentage from 0 to 100."),
                ))
            }
            Measured::Time(at) if !is_past(&at) => Ok(Reading {
                value: Measured::TimeUnreadable,
                ..reading.clone()
            }),
            _ => Ok(reading.clone()),
        };
        Ok(Part {
            scope: position.map_or(Scope::Unknown, Scope::Object),
            origin: origin(table, found, has_named_server),
            source: None,
            // A repeat is known by the time that the tool wrote, and not by this one.
            found: NewRun {
                checked_at: Timestamp::UNIX_EPOCH,
                ..runs::checked(&run, self.now)?
            },
            readings: table.readings.iter().map(reading).collect::<Result<_>>()?,
            is_complete: table.is_complete,
            extent,
            drift: (table.drift.as_ref()).map(|all| all.iter().map(changed).collect()),
        })
    }

    fn path(
        &mut self,
        position: Option<usize>,
        table: &Table,
        column: Option<&str>,
    ) -> Option<String> {
        let column = column.map(|column| column.trim_matches(['"', '`']));
        let object = position.and_then(|at| Some((at, self.layout.objects[at].object?)));
        let Some((at, object)) = object else {
            // Its name must not pass for that of an object which it is not known to be.
            let name = table
                .names
                .first()
                .filter(|name| self.layout.position(name).is_none());
            let steps = Vec::from_iter(name.map(String::as_str).into_iter().chain(column));
            return (!steps.is_empty()).then(|| steps.join("."));
        };
        let Some(column) = column else {
            return Some(object.name.clone());
        };
        let paths = self.paths.entry(at).or_insert_with(|| {
            let mut paths = HashMap::new();
            for field in object.all_fields() {
                let own = field.path.get(object.name.len() + 1..).unwrap_or_default();
                let physical = field
                    .field
                    .physical_name
                    .as_deref()
                    .filter(|_| field.depth == 0);
                for name in physical.into_iter().chain([own]) {
                    paths
                        .entry(name.to_lowercase())
                        .or_insert(field.path.clone());
                }
            }
            paths
        });
        let known = paths.get(&column.to_lowercase()).cloned();
        known.or_else(|| Some(format!("{}.{column}", object.name)))
    }
}
