//! What `soda contract verify` prints. Without Soda Cloud, Soda 4 gives its results in no other form.

use std::collections::{BTreeMap, HashMap, HashSet};

use contract::Problem;

use super::{Measured, Outcome, Reading, Table, ToolRun, invalid, log};
use crate::export::soda4::{COLUMNS_CHECK, COMPLETENESS_CHECK, VOLUME_CHECK};

const BANNER: &str = r"_\\ CLI v4.";
const START: &str = "Verifying contract ";
const HEADING: &str = "### Contract results for ";
/// What Python writes in place of a line, as on Windows when the output goes to a file.
const NOT_PRINTED: &str = "--- Logging error ---";
const UNENCODABLE: &str = "UnicodeEncodeError: ";
const NO_COLUMN: &str = "[dataset-level]";
/// A check that counts something else also tells how many values are missing, so that comes last.
const FAULT_COUNTS: [&str; 4] = [
    "invalid_count",
    "duplicate_count",
    "failed_rows_count",
    "missing_count",
];
const AGES: [(&str, f64); 3] = [
    ("freshness_in_minutes", 60.0),
    ("freshness_in_hours", 3600.0),
    ("freshness_in_days", 86_400.0),
];

/// A line, after its number.
type Line<'a> = (usize, &'a str);

/// Another tool's JSON may quote the heading too, but not with a table on the next line.
pub(super) fn recognises(text: &str) -> bool {
    let mut is_below_heading = false;
    log::lines(text).any(|line| {
        let line = line.trim_end();
        let was_heading = std::mem::replace(&mut is_below_heading, line.contains(HEADING));
        (was_heading && line.ends_with("-+"))
            || (line.contains(BANNER) && line.ends_with(char::is_numeric))
    })
}

/// A log may hold several runs. It has no times, unless a CI has put them before its lines.
pub(super) fn read(text: &str) -> Result<Vec<ToolRun>, Problem> {
    let plain = Vec::from_iter(log::lines(text));
    let lines = Vec::from_iter((1..).zip(plain.iter().map(|line| &**line)));
    let count = |mark: &str| plain.iter().filter(|line| line.contains(mark)).count();
    if count(NOT_PRINTED) > 0 && count(UNENCODABLE) > 0 {
        return Err(invalid(
            "Soda could not print its results, since the encoding of its output has no emoji",
        )
        .hint("set PYTHONUTF8=1, and run Soda again"));
    }
    let (mut found, mut file, mut checked_at) = (Vec::new(), None, None);
    for section in lines.chunk_by(|_, (_, line)| !line.contains(HEADING)) {
        if let Some((prefix, dataset)) = section[0].1.split_once(HEADING) {
            found.push((file, table(dataset.trim(), section)?));
            checked_at = log::time_in(prefix);
        }
        let mut starts = section
            .iter()
            .filter_map(|(_, line)| line.split_once(START));
        file = starts.next_back().map(|(_, file)| file.trim());
    }
    let has_lost_run = count(BANNER).max(count(START)) > found.len();
    // All get one time, so an earlier run of the same checks would count beside the last.
    // Another file may have checks of the same names, with another filter or threshold.
    let mut seen = HashSet::new();
    found.reverse();
    found.retain(|(file, table)| {
        let checks = table.checks.iter();
        let checks = Vec::from_iter(checks.map(|own| (own.column.clone(), own.name.clone())));
        seen.insert((*file, table.target.clone(), table.names.clone(), checks))
    });
    let mut tables = Vec::from_iter(found.into_iter().rev().map(|(_, table)| table));
    tables.extend(has_lost_run.then(|| Table {
        error: Some("Soda stopped before it had results. Its log says why.".to_owned()),
        ..Table::default()
    }));
    Ok(vec![ToolRun {
        tool: "soda 4".to_owned(),
        checked_at,
        tables,
        ..ToolRun::default()
    }])
}

/// One row of the table of results.
struct Row {
    column: Option<String>,
    name: String,
    outcome: String,
    numbers: HashMap<String, f64>,
    /// Soda has no count of the rows that it read.
    is_unmeasured: bool,
}

impl Row {
    fn count(&self, name: &str) -> Option<i64> {
        let number = self.numbers.get(name).filter(|number| **number >= 0.0);
        number.map(|number| *number as i64)
    }

    fn faults(&self) -> Option<i64> {
        FAULT_COUNTS.iter().find_map(|name| self.count(name))
    }

    fn age(&self) -> Option<u64> {
        let (age, unit) =
            (AGES.iter()).find_map(|(key, unit)| Some((self.numbers.get(*key)?, unit)))?;
        let is_of_all = self.count("check_rows_tested") == self.count("dataset_rows_tested");
        (is_of_all && *age >= 0.0).then_some((age * unit) as u64)
    }

    /// The key of the promise that an exported check measures.
    fn promise(&self, kind: &str) -> Option<&str> {
        match self.name.strip_prefix(kind)? {
            "" => Some(""),
            rest => rest.strip_prefix(" of "),
        }
    }
}

fn table(dataset: &str, section: &[Line]) -> Result<Table, Problem> {
    let at_fault = |what: String| {
        invalid(format!(
            "the results of `{dataset}` at line {} {what}",
            section[0].0
        ))
        .hint("send all that `soda contract verify` printed")
    };
    let mut rows = rows(&section[1..]).map_err(at_fault)?;
    let (Some(all), Some(errors)) = (total(section, "Checks"), total(section, "Runtime Errors"))
    else {
        return Err(at_fault("end before their summary".to_owned()));
    };
    if all != rows.len() {
        let listed = rows.len();
        return Err(at_fault(format!("list {listed} of their {all} checks")));
    }
    // Checks of one name count as one, so a pass must not speak for a twin that did not run.
    let key = |row: &Row| (row.column.clone(), row.name.clone());
    let excluded = rows.extract_if(.., |row| row.outcome == "EXCLUDED");
    let excluded: HashSet<_> = excluded.map(|row| key(&row)).collect();
    rows.retain(|row| row.outcome != "PASSED" || !excluded.contains(&key(row)));
    let tested = rows.iter().find_map(|row| row.count("dataset_rows_tested"));
    // The log does not tell whether a `filter` left rows out. An export has none.
    let is_export = rows.iter().any(|row| row.name == COLUMNS_CHECK);
    let outcome = |row: &Row| {
        let has_shown_nothing = match row.outcome.as_str() {
            // Soda fails a check of freshness whose query did not run.
            "FAILED" => row.is_unmeasured && row.faults().is_none(),
            "PASSED" => !is_export && row.count("dataset_rows_tested") == Some(0),
            outcome => outcome == "NOT_EVALUATED",
        };
        Outcome {
            name: row.name.clone(),
            column: row.column.clone(),
            passed: (!has_shown_nothing).then_some(row.outcome == "PASSED"),
            is_warning: row.outcome == "WARN",
            failed_rows: row.faults(),
            ..Outcome::default()
        }
    };
    let checks = Vec::from_iter(rows.iter().map(outcome));
    // One query that failed is one check that could not run.
    let is_unexplained = tested.is_none() || checks.iter().all(|check| check.passed.is_some());
    let (source, name) = dataset.split_once('/').unwrap_or(("", dataset));
    let parts = name.split('/').map(|part| match part.contains(['.', '[']) {
        true => format!("\"{part}\""),
        false => part.to_owned(),
    });
    Ok(Table {
        names: vec![Vec::from_iter(parts).join(".")],
        target: (!source.is_empty()).then(|| source.to_owned()),
        rows: tested.filter(|_| is_export),
        data_age_seconds: rows.iter().filter_map(Row::age).min(),
        readings: if is_export {
            readings(&rows)
        } else {
            Vec::new()
        },
        error: (errors > 0 && is_unexplained)
            .then(|| "Soda could not run every check. Its log says why.".to_owned()),
        is_complete: is_export && rows.len() == all,
        checks,
        ..Table::default()
    })
}

fn readings(rows: &[Row]) -> Vec<Reading> {
    let mut readings = Vec::new();
    let mut gaps = BTreeMap::<&str, (f64, f64)>::new();
    for row in rows {
        let Some(tested) = row.count("check_rows_tested") else {
            continue;
        };
        readings.extend(row.promise(VOLUME_CHECK).map(|promise| Reading {
            promise: promise.to_owned(),
            value: Measured::RowsInPeriod(tested),
        }));
        if let Some((promise, missing)) = row
            .promise(COMPLETENESS_CHECK)
            .zip(row.count("missing_count"))
        {
            let sums = gaps.entry(promise).or_default();
            *sums = (sums.0 + missing.min(tested) as f64, sums.1 + tested as f64);
        }
    }
    gaps.retain(|_, (_, all)| *all > 0.0);
    readings.extend(gaps.into_iter().map(|(promise, (missing, all))| Reading {
        promise: promise.to_owned(),
        value: Measured::Completeness(100.0 * (all - missing) / all),
    }));
    readings
}

/// A figure of the summary, as in `| Checks | 11 |`.
fn total(section: &[Line], label: &str) -> Option<usize> {
    let summary = section
        .iter()
        .skip_while(|(_, line)| !line.trim_end().ends_with("# Summary:"));
    summary.take(12).find_map(|(_, line)| {
        let mut cells = line.split('|').map(str::trim);
        cells.find(|cell| *cell == label)?;
        cells.next()?.parse().ok()
    })
}

/// The error completes a sentence about the results.
fn rows(lines: &[Line]) -> Result<Vec<Row>, String> {
    // A scheduler may put the time before each line.
    let Some((indent, border)) = lines.first().and_then(|(_, line)| {
        let at = line.find("+-")?;
        Some((line[..at].matches('|').count(), line[at..].trim_end()))
    }) else {
        return Ok(Vec::new());
    };
    let widths = Vec::from_iter(border.split('+').map(str::len).filter(|width| *width > 0));
    let mut blocks = Vec::new();
    let mut block = vec![String::new(); widths.len()];
    for (number, line) in &lines[1..] {
        let line = line.trim_end();
        if line.ends_with("-+") || line.ends_with("=+") {
            blocks.push(std::mem::replace(
                &mut block,
                vec![String::new(); widths.len()],
            ));
        } else if line.ends_with('|') {
            let inside = line.splitn(indent + 2, '|').last().unwrap_or_default();
            let cells =
                cells(inside, &widths).ok_or(format!("have a broken row at line {number}"))?;
            for (text, cell) in block.iter_mut().zip(cells) {
                text.extend([cell.trim(), "\n"]);
            }
        } else {
            break;
        }
    }
    let Some((header, blocks)) = blocks.split_first() else {
        return Ok(Vec::new());
    };
    let position = |name: &str| {
        let found = header.iter().position(|own| own.trim() == name);
        found.ok_or(format!("have no column `{name}`"))
    };
    let [column, name, outcome, diagnostics] =
        ["Column", "Check", "Outcome", "Diagnostics"].map(position);
    let (column, name, outcome, diagnostics) = (column?, name?, outcome?, diagnostics?);
    // Only the first row of each column names it.
    let mut current = NO_COLUMN;
    let mut rows = Vec::new();
    for block in blocks {
        current = Some(block[column].trim())
            .filter(|own| !own.is_empty())
            .unwrap_or(current);
        let outcome = block[outcome].split_whitespace().last().unwrap_or_default();
        if !["PASSED", "FAILED", "WARN", "NOT_EVALUATED", "EXCLUDED"].contains(&outcome) {
            return Err(format!("have the unknown outcome `{outcome}`"));
        }
        let numbers = block[diagnostics].lines().filter_map(|line| {
            let (name, value) = line.split_once(": ")?;
            Some((name.to_owned(), value.parse().ok()?))
        });
        rows.push(Row {
            column: (current != NO_COLUMN).then(|| current.to_owned()),
            name: block[name].trim().replace('\n', " "),
            outcome: outcome.to_owned(),
            numbers: numbers.collect(),
            is_unmeasured: block[diagnostics].contains("check_rows_tested: None"),
        });
    }
    Ok(rows)
}

/// A name may hold a `|` itself. Then each cell ends at the one that is nearest to its border.
fn cells<'a>(mut line: &'a str, widths: &[usize]) -> Option<Vec<&'a str>> {
    if line.matches('|').count() == widths.len() {
        return Some(line.split('|').collect());
    }
    let cell = |width: &usize| {
        let mut shown = 0_usize;
        let bars = line.char_indices().filter_map(|(at, c)| {
            let before = shown;
            shown += if c >= '\u{2e80}' { 2 } else { 1 };
            (c == '|').then_some((before.abs_diff(*width), at))
        });
        let (_, end) = bars.min()?;
        let cell = &line[..end];
        line = &line[end + 1..];
        Some(cell)
    };
    widths.iter().map(cell).collect()
}
