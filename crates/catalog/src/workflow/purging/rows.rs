//! The columns whose texts may quote a document, or hold what somebody typed or a tool reported.

use serde_json::Value;
use store::{Column, FromRow, Parameter, Query, Row};

use super::BATCH;
use super::edit::Edit;
use crate::base::contracts::kept::Kept;
use crate::base::db::{Db, Tx};
use crate::base::{Actor, Result};

/// The keys of stored JSON whose values are words. The others are names and states.
const WORDS: [&str; 9] = [
    "message", "subject", "before", "after", "comment", "waiver", "summary", "error", "url",
];
const OWN: Option<&str> = Some("contract = ?");

struct Table {
    name: &'static str,
    /// An indexed column that narrows the rows down.
    key: &'static str,
    /// What makes a row a contract's. `None` if none is.
    of_contract: Option<&'static str>,
    texts: &'static [&'static str],
    json: &'static [&'static str],
}

const fn table(
    name: &'static str,
    key: &'static str,
    of_contract: Option<&'static str>,
    texts: &'static [&'static str],
    json: &'static [&'static str],
) -> Table {
    Table {
        name,
        key,
        of_contract,
        texts,
        json,
    }
}

#[rustfmt::skip]
const TABLES: [Table; 23] = [
    table("access_reviews", "id", OWN, &["purpose", "terms", "comment"], &[]),
    table("check_results", "contract", OWN, &["name"], &[]),
    table("contracts", "id", Some("id = ?"), &["title"], &[]),
    table("deliveries", "notification", Some("notification IN (SELECT COALESCE(part_of, id) FROM notifications WHERE contract = ?)"), &["error"], &["attempts"]),
    table("destination_tables", "contract", OWN, &["address", "problem"], &[]),
    table("events", "number", OWN, &["summary", "comment"], &[]),
    table("incident_causes", "incident", Some("incident IN (SELECT id FROM incidents WHERE contract = ?)"), &["message", "check_name"], &[]),
    table("incidents", "id", OWN, &["summary"], &[]),
    table("notifications", "id", Some("id IN (SELECT id FROM notifications WHERE contract = ? UNION ALL SELECT part_of FROM notifications WHERE contract = ?)"), &["title", "body"], &[]),
    table("objections", "contract", OWN, &["comment"], &["points"]),
    table("observations", "contract", Some("contract = ? AND kind <> 'carried'"), &["note"], &[]),
    table("pii_reviews", "id", OWN, &["meaning", "comment", "retention", "declared_as"], &[]),
    table("products", "id", None, &["purpose"], &[]),
    table("proposals", "number", OWN, &["reason", "notes", "git_ref", "pull_request"], &["changes", "final_consumers", "final_unasked"]),
    table("questions", "proposal", Some("proposal IN (SELECT number FROM proposals WHERE contract = ?)"), &["summary", "comment", "waiver"], &[]),
    table("readers", "id", OWN, &["url", "purpose", "reason", "claim_reason"], &[]),
    table("requests", "number", OWN, &["title"], &[]),
    table("runs", "id", OWN, &["error"], &[]),
    table("subscriptions", "id", OWN, &["purpose", "url"], &[]),
    table("suspects", "contract", OWN, &["context"], &[]),
    // Its words are in lower case, so the next table gives a suspect its context.
    table("terms", "slug", None, &["words"], &[]),
    table("term_revisions", "slug", None, &["definition", "formula", "reason"], &[]),
    table("versions", "contract", OWN, &["emergency_reason", "undo_reason", "notes"], &["changes"]),
];

/// A number or a text, in a result's first column.
struct Key(Parameter);

impl FromRow for Key {
    fn from_row(row: &Row) -> store::Result<Self> {
        Ok(Self(match i64::at(row, 0) {
            Ok(number) => Parameter::Integer(Some(number)),
            Err(_) => Parameter::Text(Some(String::at(row, 0)?)),
        }))
    }
}

/// A row's key, one of its texts, and the id of its contract.
struct Cell(Key, String, String);

impl FromRow for Cell {
    fn from_row(row: &Row) -> store::Result<Self> {
        Ok(Self(
            Key::from_row(row)?,
            String::at(row, 1)?,
            String::at(row, 2)?,
        ))
    }
}

/// Returns how many texts changed.
pub(super) async fn erase_of_contract(tx: &mut Tx, edit: &Edit, id: &str) -> Result<usize> {
    let mut count = 0;
    for table in &TABLES {
        let Some(condition) = table.of_contract else {
            continue;
        };
        for column in table.columns() {
            let Table { name, key, .. } = table;
            let select = format!("SELECT {key}, {column}, {} FROM {name}", table.contract());
            let query = format!("{select} WHERE {column} IS NOT NULL [filters]");
            let cells = sql!(query).filter(condition, Some(id)).all(tx).await?;
            count += table.updates(column, edit, cells).run(tx).await?;
        }
    }
    Ok(count)
}

/// The same for the rows that hold a stand-in. The id is empty for those of no contract.
pub(super) async fn restore(tx: &mut Tx, edit: &Edit, id: &str) -> Result<usize> {
    edit_matching(tx, edit, id, "%redacted%").await
}

/// The same for the rows of no contract that hold the value or a stand-in.
pub(super) async fn erase_outside_contracts(
    tx: &mut Tx,
    edit: &Edit,
    value: &str,
) -> Result<usize> {
    // The two databases escape signs and fold other letters differently, and so may the texts.
    let pattern = value.replace(|c: char| !c.is_ascii_alphanumeric(), "%");
    let pattern = format!("%{}%", pattern.to_ascii_lowercase());
    Ok(restore(tx, edit, "").await? + edit_matching(tx, edit, "", &pattern).await?)
}

async fn edit_matching(tx: &mut Tx, edit: &Edit, id: &str, pattern: &str) -> Result<usize> {
    let mut count = 0;
    for table in &TABLES {
        let (Table { name, key, .. }, contract) = (table, table.contract());
        // Only so that an index is used.
        let own = match table.name {
            "observations" => OWN,
            _ => table.of_contract,
        };
        for column in table.columns() {
            let text = format!(
                "SELECT {key}, {column}, {contract} FROM {name}
                 WHERE {contract} = $1 AND LOWER({column}) LIKE $2 [filters]"
            );
            let query = match own {
                Some(own) => sql!(text, id, pattern).filter(own, (!id.is_empty()).then_some(id)),
                None => sql!(text, id, pattern),
            };
            let cells = query.all(tx).await?;
            let changed = table.updates(column, edit, cells).run(tx).await?;
            count += if *name == "suspects" { 0 } else { changed };
        }
    }
    Ok(count)
}

/// The same for every row that may hold a connection string, in short writes.
pub(super) async fn erase_all(db: &Db, edit: &Edit) -> Result<usize> {
    let mut count = 0;
    for table in TABLES.iter().filter(|table| table.name != "suspects") {
        for column in table.columns() {
            let Table { name, key, .. } = table;
            let signs = contract::SECRET_SIGNS.iter().chain(&["…"]);
            let signs =
                Vec::from_iter(signs.map(|sign| format!("LOWER({column}) LIKE '%{sign}%'")));
            let rows = format!("FROM {name} WHERE ({})", signs.join(" OR "));
            let keys = sql!(format!("SELECT DISTINCT {key} {rows}"));
            let keys: Vec<Key> = keys.all(&mut db.read().await?).await?;
            for some in keys.chunks(BATCH) {
                let marks = Vec::from_iter((1..=some.len()).map(|number| format!("${number}")));
                let query = format!(
                    "SELECT {key}, {column}, {} {rows} AND {key} IN ({})",
                    table.contract(),
                    marks.join(", ")
                );
                let query = Query::new(query, some.iter().map(|key| key.0.clone()).collect());
                let cells = query.all(&mut db.read().await?).await?;
                let updates = table.updates(column, edit, cells);
                if !updates.queries.is_empty() {
                    let mut tx = db.write(&Actor::system()).await?;
                    count += updates.run(&mut tx).await?;
                    tx.commit().await?;
                }
            }
        }
    }
    Ok(count)
}

struct Updates {
    queries: Vec<Query>,
    /// The suspected values that they hide.
    kept: Vec<Kept>,
}

impl Updates {
    /// Returns how many texts changed.
    async fn run(self, tx: &mut Tx) -> Result<usize> {
        for own in &self.kept {
            own.store(tx).await?;
        }
        let mut count = 0;
        for query in self.queries {
            count += query.run(tx).await? as usize;
        }
        Ok(count)
    }
}

impl Table {
    /// SQL for the id of a row's contract, which is empty if it has none.
    fn contract(&self) -> &'static str {
        match self.name {
            "contracts" => "id",
            "deliveries" => {
                "COALESCE((SELECT n.contract FROM notifications n WHERE n.id = deliveries.notification), '')"
            }
            "incident_causes" => {
                "(SELECT i.contract FROM incidents i WHERE i.id = incident_causes.incident)"
            }
            "questions" => {
                "(SELECT p.contract FROM proposals p WHERE p.number = questions.proposal)"
            }
            _ if self.of_contract.is_some() => "COALESCE(contract, '')",
            _ => "''",
        }
    }

    fn columns(&self) -> Vec<&'static str> {
        [self.texts, self.json].concat()
    }

    fn updates(&self, column: &str, edit: &Edit, cells: Vec<Cell>) -> Updates {
        let Self { name, key, .. } = self;
        let mut kept = Vec::new();
        let update = |Cell(own, old, contract): Cell| {
            let mut eraser = |text: &str| edit.text(&contract, text, &mut kept);
            let new = match self.json.contains(&column) {
                true => {
                    let mut json = serde_json::from_str(&old).ok()?;
                    erase_json(&mut eraser, &mut json, false).then(|| json.to_string())?
                }
                false => eraser(&old)?,
            };
            let text =
                format!("UPDATE {name} SET {column} = $3 WHERE {key} = $1 AND {column} = $2");
            let [old, new] = [old, new].map(|text| Parameter::Text(Some(text)));
            Some(Query::new(text, vec![own.0, old, new]))
        };
        let queries = cells.into_iter().filter_map(update).collect();
        Updates { queries, kept }
    }
}

/// Whether anything changed.
fn erase_json(
    eraser: &mut dyn FnMut(&str) -> Option<String>,
    json: &mut Value,
    is_words: bool,
) -> bool {
    let mut has_changed = false;
    match json {
        Value::String(text) if is_words => {
            if let Some(clean) = eraser(text) {
                (*text, has_changed) = (clean, true);
            }
        }
        Value::Array(items) => {
            for item in items {
                has_changed |= erase_json(eraser, item, is_words);
            }
        }
        Value::Object(entries) => {
            for (key, value) in entries {
                has_changed |= erase_json(eraser, value, WORDS.contains(&key.as_str()));
            }
        }
        _ => {}
    }
    has_changed
}
