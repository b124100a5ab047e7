//! The meanings that other contracts give to a field's name.

use std::collections::{BTreeSet, HashMap};

use store::{Column, FromRow, Query, Row, ToParameter};

use super::meaning::Meaning;
use crate::base::Result;
use crate::base::db::Store;

/// So many meanings of a name are compared. A name with more is common, and then only terms and
/// units count.
pub(super) const MAX_MEANINGS: usize = 16;
const NAMES_AT_ONCE: usize = 32;

/// A meaning, and one place that has it.
pub(super) struct Sample {
    pub(super) meaning: Meaning,
    pub(super) contract: String,
    pub(super) path: String,
    pub(super) key: i64,
}

impl FromRow for Sample {
    fn from_row(row: &Row) -> store::Result<Self> {
        Ok(Self {
            meaning: Meaning::from_row(row)?,
            contract: Column::named(row, "contract")?,
            path: Column::named(row, "path")?,
            key: Column::named(row, "meaning")?,
        })
    }
}

/// For each name, the first few rows whose meaning comes after the given one.
fn next_rows(own_contract: &str, names: &[(&String, i64)]) -> Query {
    let (mut parts, mut parameters) = (Vec::new(), vec![own_contract.to_parameter()]);
    // A few lengths of statement serve all. The parts that fill them up find nothing.
    for place in 0..names.len().next_multiple_of(8) {
        let (name, after) = (parameters.len() + 1, parameters.len() + 2);
        parts.push(format!(
            "SELECT * FROM (SELECT * FROM field_meanings
                 WHERE name = ${name} AND meaning > ${after} AND contract <> $1
                 ORDER BY meaning, contract LIMIT {MAX_MEANINGS}) AS part"
        ));
        parameters.push(names.get(place).map(|(name, _)| name).to_parameter());
        parameters.push(names.get(place).map(|(_, after)| after).to_parameter());
    }
    Query::new(parts.join(" UNION ALL "), parameters)
}

/// By name. Each round steps over the rest of the last meaning, so a name that 100,000 contracts
/// share costs no more than a rare one.
pub(super) async fn of_names(
    store: &mut Store,
    own_contract: &str,
    names: BTreeSet<&String>,
) -> Result<HashMap<String, Vec<Sample>>> {
    let mut found: HashMap<String, Vec<Sample>> = HashMap::new();
    let mut open = Vec::from_iter(names.into_iter().map(|name| (name, -1)));
    while !open.is_empty() {
        let asked = open.split_off(open.len().saturating_sub(NAMES_AT_ONCE));
        let mut rows: Vec<Sample> = next_rows(own_contract, &asked).all(store).await?;
        rows.sort_by(|a, b| {
            (&a.meaning.name, a.key, &a.contract).cmp(&(&b.meaning.name, b.key, &b.contract))
        });
        for (name, _) in asked.into_iter().rev() {
            let start = rows.partition_point(|row| row.meaning.name < *name);
            let end = rows.partition_point(|row| row.meaning.name <= *name);
            let mut own = Vec::from_iter(rows.drain(start..end));
            let may_have_more = own.len() == MAX_MEANINGS;
            own.dedup_by_key(|row| row.key);
            let samples = found.entry(name.clone()).or_default();
            samples.append(&mut own);
            samples.truncate(MAX_MEANINGS);
            if may_have_more && samples.len() < MAX_MEANINGS {
                open.extend(samples.last().map(|last| (name, last.key)));
            }
        }
    }
    Ok(found)
}
