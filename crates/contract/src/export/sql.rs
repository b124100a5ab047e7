//! PostgreSQL DDL. Every name is quoted, so it keeps its letter case and may be a keyword.

use std::collections::{BTreeSet, HashMap};

use super::left_out::{KEYS, LIMITS, RULES, UNTYPED};
use super::names::{RENAMED, Scope};
use super::rules::{compared_fields, foreign_keys, is_date, primary_key, table_path, typed_value};
use super::shape::{Shape, allowed, shape, stored_name};
use crate::import::notes::{Notes, failure};
use crate::types::Physical;
use crate::{Contract, Field, Object, Problem, Value};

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
            "too-large",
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

/// `None` for a limit that does not suit the column's type.
fn conditions(field: &Field, column: &str) -> Vec<Option<String>> {
    let constraints = &field.constraints;
    let kind = comparable_type(field);
    let value = |value: &Value| {
        let text = value.to_string();
        match kind.as_str() {
            "integer" | "numeric" | "real" | "double precision" => Some(typed_value(value, field))
                .filter(|number| number.is_number())
                .map(|number| number.to_string()),
            "date" | "timestamp" | "timestamptz" => is_date(&text).then(|| literal(&text)),
            "text" => Some(literal(&text)),
            _ => None,
        }
    };
    let mut found = Vec::new();
    found.extend(allowed(field).map(|values| {
        Some(format!(
            "{column} IN ({})",
            values
                .into_iter()
                .map(value)
                .collect::<Option<Vec<_>>>()?
                .join(", ")
        ))
    }));
    for (bound, signs) in [
        (&constraints.minimum, [">=", ">"]),
        (&constraints.maximum, ["<=", "<"]),
    ] {
        found.extend(bound.iter().map(|bound| {
            Some(format!(
                "{column} {} {}",
                signs[usize::from(bound.exclusive)],
                value(&bound.value)?
            ))
        }));
    }
    let (is_text, is_array) = (kind == "text", kind.ends_with("[]"));
    let counts = [
        (
            "char_length",
            is_text,
            constraints.min_length,
            constraints.max_length,
        ),
        (
            "cardinality",
            is_array,
            constraints.min_items,
            constraints.max_items,
        ),
    ];
    for (function, applies, least, most) in counts {
        for (sign, limit) in [(">=", least), ("<=", most)] {
            found.extend(
                limit.map(|limit| applies.then(|| format!("{function}({column}) {sign} {limit}"))),
            );
        }
    }
    // PostgreSQL reads these parts of a pattern differently or not at all.
    let is_portable = |pattern: &str| {
        !["\\p", "\\P", "\\b", "\\B", "\\z", "(?<", "(?P"]
            .iter()
            .any(|part| pattern.contains(part))
    };
    found.extend(constraints.pattern.iter().map(|pattern| {
        (is_text && is_portable(pattern)).then(|| format!("{column} ~ {}", literal(pattern)))
    }));
    let is_exact = kind == "integer" || kind == "numeric";
    found.extend(constraints.multiple_of.iter().map(|step| {
        Some(format!(
            "{column} % {} = 0",
            value(&Value::Number(step.clone())).filter(|_| is_exact)?
        ))
    }));
    found
}

/// Without sizes, which do not matter when two columns are compared.
fn comparable_type(field: &Field) -> String {
    let full = column_type(field);
    match full.split('(').next().unwrap_or("") {
        _ if full.ends_with("[]") => full,
        "varchar" | "char" => "text".into(),
        "smallint" | "bigint" => "integer".into(),
        other => other.into(),
    }
}

pub(super) fn column_type(field: &Field) -> String {
    let physical = match shape(field) {
        Shape::Array(items) => {
            return Some(column_type(items))
                .filter(|items| items != "jsonb")
                .map_or("jsonb".into(), |items| items + "[]");
        }
        Shape::Scalar(physical) => physical,
        _ => Physical::Json,
    };
    let clock = |name: &str, zoned: bool, digits: u64| {
        format!(
            "{name}{}{}",
            if zoned { "tz" } else { "" },
            if digits < 6 {
                format!("({digits})")
            } else {
                String::new()
            }
        )
    };
    match physical {
        Physical::Text {
            length: Some(length @ 1..=10_485_760),
            padded,
        } => format!("{}({length})", if padded { "char" } else { "varchar" }),
        Physical::Binary { .. } => "bytea".into(),
        Physical::Integer { bits, unsigned } => match bits + u32::from(unsigned) {
            ..=16 => "smallint",
            17..=32 => "integer",
            33..=64 => "bigint",
            65 => "numeric(20,0)",
            _ => "numeric(39,0)",
        }
        .into(),
        Physical::Decimal {
            precision: Some(precision @ 1..=1000),
            scale,
        } => format!("numeric({precision},{})", scale.unwrap_or(0).min(precision)),
        Physical::Decimal { .. } => "numeric".into(),
        // A bare `float` is a double in PostgreSQL.
        Physical::Float { bits: ..=32 } if field.physical_type.as_deref() != Some("float") => {
            "real".into()
        }
        Physical::Float { .. } => "double precision".into(),
        Physical::Boolean => "boolean".into(),
        Physical::Date => "date".into(),
        Physical::Timestamp { zoned, digits } => clock("timestamp", zoned, digits),
        Physical::Time { zoned, digits } => clock("time", zoned, digits),
        Physical::Special(name)
            if matches!(
                name.as_str(),
                "uuid" | "inet" | "cidr" | "macaddr" | "interval"
            ) =>
        {
            name
        }
        Physical::Json => "jsonb".into(),
        _ => "text".into(),
    }
}
