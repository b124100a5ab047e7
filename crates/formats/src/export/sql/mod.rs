//! PostgreSQL DDL. Every name is quoted, so it keeps its letter case and may be a keyword.

mod columns;

use std::collections::{BTreeSet, HashMap};

use contract::problem_id;

pub(super) use self::columns::column_type;
use self::columns::{comparable_type, conditions};
use super::left_out::{KEYS, LIMITS, RULES, UNTYPED};
use super::names::{RENAMED, Scope};
use super::rules::{compared_fields, foreign_keys, primary_key, table_path};
use super::shape::stored_name;
use crate::import::notes::Notes;
use contract::problem::failure;
use contract::{Contract, Field, Object, Problem};

const MAX_NAME_BYTES: usize = 63;
const MAX_COLUMNS: usize = 1600;
const SYSTEM_COLUMNS: [&str; 6] = ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"];

pub(super) fn write(contract: &Contract, notes: &mut Notes) -> Result<String, Problem> {
    if let Some(wide) = contract
        .objects
        .iter()
        .find(|object| object.fields.len() > MAX_COLUMNS)
    {
        return Err(failure(
            problem_id::TOO_LARGE,
            format!(
                "`{}` has {} fields, and a PostgreSQL table holds at most 1,600",
                wide.name,
                wide.fields.len()
            ),
        ));
    }
    let mut scopes = HashMap::new();
    let tables: HashMap<&str, Table<'_>> = contract
        .objects
        .iter()
        .map(|object| (object.name.as_str(), Table::of(object, &mut scopes, notes)))
        .collect();
    let in_order = || {
        contract
            .objects
            .iter()
            .map(|object| &tables[object.name.as_str()])
    };
    let schemas: BTreeSet<&str> = scopes.into_keys().flatten().collect();
    let mut sections: Vec<String> = schemas
        .into_iter()
        .map(|schema| format!("CREATE SCHEMA IF NOT EXISTS {};\n", quoted(schema)))
        .collect();
    sections.extend(in_order().map(|table| table.create(notes)));
    // Foreign keys come last, since tables may refer to each other.
    for table in in_order() {
        for key in foreign_keys(table.object) {
            let statement = key.and_then(|key| {
                let (object, fields) = key.target(contract)?;
                let target = &tables[object.name.as_str()];
                let types_agree = key
                    .from
                    .iter()
                    .zip(&fields)
                    .all(|(a, b)| comparable_type(a) == comparable_type(b));
                (types_agree && target.is_key(&fields)).then(|| {
                    format!(
                        "ALTER TABLE {} ADD FOREIGN KEY ({}) REFERENCES {} ({});\n",
                        table.name,
                        table.list(&key.from),
                        target.name,
                        target.list(&fields)
                    )
                })
            });
            match statement {
                Some(statement) => sections.push(statement),
                None => notes.add("foreign keys that lead to no key of the same type in this contract are left out", &table.object.name),
            }
        }
    }
    Ok(sections.join("\n"))
}

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// The `E` form reads the same whatever `standard_conforming_strings` is.
fn literal(text: &str) -> String {
    let prefix = if text.contains(['\\', '\r']) { "E" } else { "" };
    format!(
        "{prefix}'{}'",
        text.replace('\\', "\\\\")
            .replace('\r', "\\r")
            .replace('\'', "''")
    )
}

/// PostgreSQL would cut a longer name itself, and two could end up the same.
fn claim(scope: &mut Scope, given: &str, notes: &mut Notes) -> String {
    let room = if given.len() > MAX_NAME_BYTES || scope.is_taken(given) {
        MAX_NAME_BYTES - 6
    } else {
        MAX_NAME_BYTES
    };
    let name = scope.claim(&given[..given.floor_char_boundary(room)]);
    if name != given {
        notes.add(RENAMED, format!("{given} → {name}"));
    }
    quoted(&name)
}

struct Table<'a> {
    object: &'a Object,
    name: String,
    columns: HashMap<&'a str, String>,
}

impl<'a> Table<'a> {
    fn of(
        object: &'a Object,
        scopes: &mut HashMap<Option<&'a str>, Scope>,
        notes: &mut Notes,
    ) -> Self {
        let mut path = table_path(object);
        let (name, schema) = (path.pop().unwrap_or(&object.name), path.pop());
        let name = claim(
            scopes
                .entry(schema)
                .or_insert_with(|| Scope::new(str::to_owned)),
            name,
            notes,
        );
        let mut scope = Scope::new(str::to_owned);
        SYSTEM_COLUMNS.iter().for_each(|name| scope.reserve(name));
        Self {
            object,
            name: schema.map_or(name.clone(), |schema| format!("{}.{name}", quoted(schema))),
            columns: object
                .fields
                .iter()
                .map(|field| {
                    (
                        field.name.as_str(),
                        claim(&mut scope, stored_name(field), notes),
                    )
                })
                .collect(),
        }
    }

    fn column(&self, field: &Field) -> &str {
        &self.columns[field.name.as_str()]
    }

    fn list(&self, fields: &[&Field]) -> String {
        fields
            .iter()
            .map(|field| self.column(field))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn unique_sets(&self) -> impl Iterator<Item = Vec<&'a Field>> {
        self.object
            .quality
            .iter()
            .filter(|rule| rule.forbids().is_some())
            .filter_map(|rule| compared_fields(rule, self.object))
    }

    fn is_key(&self, fields: &[&Field]) -> bool {
        let names = |fields: &[&'_ Field]| {
            fields
                .iter()
                .map(|field| field.name.clone())
                .collect::<BTreeSet<_>>()
        };
        matches!(fields, [only] if only.unique)
            || self
                .unique_sets()
                .chain([primary_key(self.object)])
                .any(|key| names(&key) == names(fields))
    }

    fn create(&self, notes: &mut Notes) -> String {
        let object = self.object;
        let key = primary_key(object);
        let mut lines: Vec<String> = object
            .fields
            .iter()
            .map(|field| self.define(field, key.len() == 1 && field.primary_key, notes))
            .collect();
        lines.extend((!key.is_empty()).then(|| format!("PRIMARY KEY ({})", self.list(&key))));
        for rule in &object.quality {
            match compared_fields(rule, object).filter(|_| rule.forbids().is_some()) {
                Some(fields) if fields.len() <= 32 => {
                    lines.push(format!("UNIQUE ({})", self.list(&fields)))
                }
                Some(_) => notes.add(KEYS, &object.name),
                None => notes.add(RULES, rule.describe()),
            }
        }
        let mut sql = format!(
            "CREATE TABLE {} (\n  {}\n);\n",
            self.name,
            lines.join(",\n  ")
        );
        sql.extend(object.description.iter().map(|text| {
            format!(
                "COMMENT ON TABLE {} IS {};\n",
                self.name,
                literal(text.trim())
            )
        }));
        for field in &object.fields {
            sql.extend(field.description.iter().map(|text| {
                format!(
                    "COMMENT ON COLUMN {}.{} IS {};\n",
                    self.name,
                    self.column(field),
                    literal(text.trim())
                )
            }));
        }
        sql
    }

    fn define(&self, field: &Field, is_whole_key: bool, notes: &mut Notes) -> String {
        let path = format!("{}.{}", self.object.name, field.name);
        if field.logical_type.is_none() {
            notes.add(UNTYPED, &path);
        }
        field
            .quality
            .iter()
            .for_each(|rule| notes.add(RULES, format!("{} ({path})", rule.describe())));
        let mut words = vec![self.column(field).to_owned(), column_type(field)];
        words.extend(field.required.then(|| "NOT NULL".to_owned()));
        words.extend((field.unique && !is_whole_key).then(|| "UNIQUE".to_owned()));
        for condition in conditions(field, self.column(field)) {
            match condition {
                Some(condition) => words.push(format!("CHECK ({condition})")),
                None => notes.add(LIMITS, &path),
            }
        }
        words.join(" ")
    }
}
