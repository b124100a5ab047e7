//! A few of the rows that failed. Personal data is masked in the query, so it is never fetched.

use std::collections::BTreeMap;

use contract::LogicalType;
use sources::dialect::slot::{Slot, shape_of};
use sources::dialect::standard::all_given;
use sources::{Row, Sample, Storage};

use super::judge::Scan;
use super::measures::Measure;
use super::{Finding, Run};
use crate::Verdict;
use crate::plan::{Step, Test};
use crate::sql::Compiler;

const SHOWN_CHARACTERS: usize = 60;
/// How many failing rows one query fetches for the checks that share it.
const SHARED_ROWS: usize = 200;
/// A text that holds an object, or is a list of texts.
const WRITTEN_AS_JSON: &str = r"[{][^:]*:|^ *\[[^A-Za-z0-9]";

/// A failed check of single values.
struct Wanted {
    check: usize,
    condition: String,
    shown: Vec<usize>,
}

impl Run<'_> {
    /// Samples only illustrate the counts, so a query that fails leaves them out.
    pub(super) fn add_samples(
        &mut self,
        compiler: &Compiler,
        asked: &[Result<Vec<Measure>, String>],
        scan: &Scan,
        checks: &mut [Finding],
    ) {
        let (plan, limit) = (compiler.plan, self.options.samples);
        let with_key = |nodes: &[usize]| {
            let mut shown = plan.primary_key();
            let in_rows = plan.scope(nodes[0]).is_none();
            shown.retain(|key| in_rows && !nodes.contains(key) && compiler.slot(*key).is_ok());
            [&shown, nodes].concat()
        };
        let mut by_scope: BTreeMap<_, Vec<Wanted>> = BTreeMap::new();
        for (index, (planned, checked)) in plan.checks.iter().zip(&mut *checks).enumerate() {
            if checked.verdict != Verdict::Failed || checked.failed_rows.unwrap_or(0) == 0 {
                continue;
            }
            match &planned.test {
                Test::Readable => {
                    let places = scan.malformed.examples.iter().take(limit);
                    checked.samples = places
                        .map(|place| vec![("at".into(), place.clone())])
                        .collect();
                }
                Test::Values(node, fault) => {
                    let wanted = compiler.count(*node, fault).map(|count| Wanted {
                        check: index,
                        condition: count.condition,
                        shown: with_key(&[*node]),
                    });
                    by_scope
                        .entry(plan.scope(*node))
                        .or_default()
                        .extend(wanted);
                }
                Test::Duplicates(nodes) => {
                    let measure = asked[index].iter().flatten().next();
                    let kept = measure.and_then(|own| self.connection.repeated_keys(&own.column()));
                    let rows = self.fetch(match kept {
                        Some(kept) => repeated_among(compiler, nodes, &kept),
                        None => repeated(compiler, nodes, limit),
                    });
                    let with_times = |row: &Row| {
                        let times = row.last().cloned().flatten().unwrap_or_default();
                        [sample(compiler, nodes, row), vec![("times".into(), times)]].concat()
                    };
                    checked.samples = rows.iter().map(with_times).collect();
                }
                Test::Reference { from, table, to } => {
                    let shown = with_key(from);
                    let query = self
                        .orphans(compiler, (from, *table, to))
                        .and_then(|orphans| {
                            let list = aliased(shown_values(compiler, &shown)?);
                            Ok(format!("SELECT {list} {orphans} LIMIT {limit}"))
                        });
                    let rows = self.fetch(query);
                    checked.samples = rows
                        .iter()
                        .map(|row| sample(compiler, &shown, row))
                        .collect();
                }
                _ => {}
            }
        }
        for (scope, wanted) in by_scope {
            self.share_scans(compiler, scope, wanted, checks);
        }
    }

    /// One scan serves all the checks, and is repeated only for those that others crowded out.
    fn share_scans(
        &mut self,
        compiler: &Compiler,
        scope: Option<usize>,
        mut wanted: Vec<Wanted>,
        checks: &mut [Finding],
    ) {
        while !wanted.is_empty() {
            let some = &wanted[..wanted.len().min(50)];
            let rows = self.fetch(any_failing(compiler, scope, some));
            let mut start = 0;
            for one in some {
                let failing = rows
                    .iter()
                    .map(|row| &row[start..])
                    .filter(|row| row[0].is_some());
                let samples = failing.map(|row| sample(compiler, &one.shown, &row[1..]));
                checks[one.check].samples = samples.take(self.options.samples).collect();
                start += 1 + one.shown.len();
            }
            if rows.len() < SHARED_ROWS {
                wanted.drain(..some.len());
            } else {
                wanted.retain(|one| checks[one.check].samples.is_empty());
            }
        }
    }

    fn fetch(&mut self, query: Result<String, String>) -> Vec<Row> {
        let rows = query
            .ok()
            .and_then(|query| self.connection.query(&query).ok());
        rows.unwrap_or_default()
    }
}

fn any_failing(
    compiler: &Compiler,
    scope: Option<usize>,
    wanted: &[Wanted],
) -> Result<String, String> {
    let mut list = Vec::new();
    for one in wanted {
        list.push(format!("CASE WHEN {} THEN 1 END", one.condition));
        list.extend(shown_values(compiler, &one.shown)?);
    }
    let conditions: Vec<_> = wanted.iter().map(|one| one.condition.as_str()).collect();
    Ok(format!(
        "SELECT {} FROM {} AS t WHERE {} LIMIT {SHARED_ROWS}",
        aliased(list),
        compiler.relation(scope)?,
        conditions.join(" OR ")
    ))
}

fn repeated(compiler: &Compiler, nodes: &[usize], limit: usize) -> Result<String, String> {
    let keys = compiler.keys(nodes)?;
    let values = shown_values(compiler, nodes)?.into_iter();
    let list = values
        .map(|value| format!("MIN({value})"))
        .chain(["COUNT(*)".into()]);
    Ok(format!(
        "SELECT {} FROM {} AS t WHERE {} GROUP BY {} HAVING COUNT(*) > 1 LIMIT {limit}",
        aliased(list.collect()),
        compiler.relation(compiler.shared_scope(nodes)?)?,
        all_given(&keys),
        keys.join(", ")
    ))
}

/// The same from the keys that the scan has `kept`. The data is read again only for keys that do not
/// show how it has them, such as times, and then only the rows with these keys are grouped.
fn repeated_among(compiler: &Compiler, nodes: &[usize], kept: &str) -> Result<String, String> {
    let (dialect, keys) = (compiler.dialect, compiler.keys(nodes)?);
    let mut list = Vec::new();
    for (n, (node, key)) in nodes.iter().zip(&keys).enumerate() {
        let (slot, own) = (compiler.slot(*node)?, format!("r.k{n}"));
        let is_integer = compiler.plan.nodes[*node].kind == Some(LogicalType::Integer);
        if is_integer || *key == slot.raw || *key == dialect.exact(&slot.text) {
            let text = dialect.text(&own, Storage::Other);
            let slot = Slot {
                raw: own,
                text: text.clone(),
                ..slot
            };
            list.push(shown_value(compiler, *node, &slot, &text));
        }
    }
    if list.len() == nodes.len() {
        let list = aliased(list);
        return Ok(format!(
            "SELECT {list}, r.times FROM {kept} AS r ORDER BY r.place"
        ));
    }
    let values = shown_values(compiler, nodes)?.into_iter();
    let list = values.map(|value| format!("MIN({value})"));
    let equal = nodes.iter().zip(&keys).enumerate().map(|(n, (node, key))| {
        let sides = [format!("r.k{n}"), key.clone()];
        match compiler.plan.nodes[*node].kind {
            // A join would take -0.0 for 0.0, which the count did not.
            Some(LogicalType::Number) => sides.map(|side| dialect.text(&side, Storage::Other)),
            _ => sides,
        }
        .join(" = ")
    });
    Ok(format!(
        "SELECT {}, r.times FROM {kept} AS r JOIN {} AS t ON {} GROUP BY r.place, r.times ORDER BY r.place",
        aliased(list.collect()),
        compiler.relation(compiler.shared_scope(nodes)?)?,
        Vec::from_iter(equal).join(" AND ")
    ))
}

fn shown_values(compiler: &Compiler, nodes: &[usize]) -> Result<Vec<String>, String> {
    let shown = |node: &usize| {
        let slot = compiler.slot(*node)?;
        let json_text = compiler.dialect.json_text(&slot.json);
        Ok(shown_value(compiler, *node, &slot, &json_text))
    };
    nodes.iter().map(shown).collect()
}

fn shown_value(compiler: &Compiler, node: usize, slot: &Slot, json_text: &str) -> String {
    let start = format!("substring({}, 1, {})", slot.text, SHOWN_CHARACTERS + 1);
    match masked_where(compiler, node, slot, json_text) {
        Some(condition) => format!("CASE WHEN {condition} THEN '***' ELSE {start} END"),
        None => start,
    }
}

/// The condition under which a value is masked. Beside personal fields, that is each value that may
/// hold members which the contract does not declare: an object, a list without `items`, a map's text.
fn masked_where(compiler: &Compiler, node: usize, slot: &Slot, json_text: &str) -> Option<String> {
    let (dialect, at) = (compiler.dialect, &compiler.plan.nodes[node]);
    let is_nested = at.kind.and_then(shape_of).is_some();
    let is_text = matches!(at.kind, None | Some(LogicalType::String));
    let is_of_map = at.step == Step::Values;
    if at.masked || (is_of_map && is_text) || (is_nested && slot.storage == Storage::Other) {
        return Some(format!("{} IS NOT NULL", slot.raw));
    }
    let any = match at.field.items {
        Some(_) => "[{]",
        None => r"[{]|^ *\[",
    };
    Some(match slot.storage {
        Storage::Nested | Storage::Json => dialect.matches(json_text, any),
        Storage::Text | Storage::Untyped if is_nested => dialect.matches(&slot.text, any),
        Storage::Text | Storage::Untyped => dialect.matches(&slot.text, WRITTEN_AS_JSON),
        _ => return None,
    })
}

fn aliased(values: Vec<String>) -> String {
    let each = values
        .iter()
        .enumerate()
        .map(|(n, value)| format!("{value} AS sample_{n}"));
    each.collect::<Vec<_>>().join(", ")
}

fn sample(compiler: &Compiler, nodes: &[usize], row: &[Option<String>]) -> Sample {
    let shown = |value: &Option<String>| match value.as_deref() {
        None => "null".to_owned(),
        Some(text) if text.chars().count() > SHOWN_CHARACTERS => {
            text.chars().take(SHOWN_CHARACTERS).chain(['…']).collect()
        }
        Some(text) if text.is_empty() || text == "null" || text.trim() != text => {
            format!("\"{text}\"")
        }
        Some(text) => text.to_owned(),
    };
    let named = nodes.iter().zip(row);
    named
        .map(|(node, value)| (compiler.plan.label(*node).to_owned(), shown(value)))
        .collect()
}
