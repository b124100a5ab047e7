//! Keys and rules, as the targets that check data need them.

use contract::{Check, Contract, Field, LogicalType, Metric, Object, QualityRule, Value};

use super::shape::stored_name;
use crate::import::json::{Json, from_value};

/// The table's name, with its schema if the contract gives one.
pub(super) fn table_path(object: &Object) -> Vec<&str> {
    let parts = object
        .physical_name
        .iter()
        .flat_map(|name| name.split('.'))
        .filter(|part| !part.trim().is_empty());
    super::non_empty(parts.collect()).unwrap_or_else(|| vec![&object.name])
}

pub(super) fn table_name(object: &Object) -> &str {
    table_path(object).pop().unwrap_or(&object.name)
}

pub(super) fn primary_key(object: &Object) -> Vec<&Field> {
    let mut key: Vec<&Field> = object
        .fields
        .iter()
        .filter(|field| field.primary_key)
        .collect();
    key.sort_by_key(|field| field.primary_key_position.unwrap_or(u32::MAX));
    key
}

pub(super) fn find_field<'a>(object: &'a Object, name: &str) -> Option<&'a Field> {
    object
        .fields
        .iter()
        .find(|field| field.name == name || stored_name(field) == name)
}

pub(super) fn argument<'a>(rule: &'a QualityRule, name: &str) -> Option<&'a Value> {
    let Check::Metric { arguments, .. } = &rule.check else {
        return None;
    };
    arguments
        .iter()
        .find(|(key, _)| key == name)
        .map(|(_, value)| value)
}

/// The fields that a rule about duplicates in a whole object looks at.
pub(super) fn compared_fields<'a>(
    rule: &QualityRule,
    object: &'a Object,
) -> Option<Vec<&'a Field>> {
    match (&rule.check, argument(rule, "properties")?) {
        (
            Check::Metric {
                metric: Metric::DuplicateValues,
                ..
            },
            Value::List(names),
        ) if !names.is_empty() => names
            .iter()
            .map(|name| find_field(object, name.as_str()?))
            .collect(),
        _ => None,
    }
}

pub(super) struct ForeignKey<'a> {
    pub from: Vec<&'a Field>,
    /// As the contract names them.
    pub table: &'a str,
    pub columns: Vec<&'a str>,
}

impl<'a> ForeignKey<'a> {
    /// `None` if it leads out of the contract.
    pub fn target(&self, contract: &'a Contract) -> Option<(&'a Object, Vec<&'a Field>)> {
        let object = contract
            .objects
            .iter()
            .find(|object| object.name == self.table)?;
        Some((
            object,
            self.columns
                .iter()
                .map(|column| find_field(object, column))
                .collect::<Option<_>>()?,
        ))
    }

    /// The table and the columns as the database names them.
    pub fn stored_target(&self, contract: &'a Contract) -> (&'a str, Vec<&'a str>) {
        match self.target(contract) {
            Some((object, fields)) => (
                table_name(object),
                fields.into_iter().map(stored_name).collect(),
            ),
            None => (self.table, self.columns.clone()),
        }
    }
}

/// `None` for one that is not written as `object.field` at both ends.
pub(super) fn foreign_keys(object: &Object) -> Vec<Option<ForeignKey<'_>>> {
    fn key<'a>(from: Option<Vec<&'a Field>>, to: &'a [String]) -> Option<ForeignKey<'a>> {
        let ends = to
            .iter()
            .map(|end| end.split_once('.').filter(|_| !end.contains(['/', '#'])));
        let (tables, columns): (Vec<_>, Vec<_>) = ends.collect::<Option<_>>()?;
        let from = from.filter(|from| {
            from.len() == columns.len() && tables.iter().all(|table| *table == tables[0])
        })?;
        Some(ForeignKey {
            from,
            table: tables.first()?,
            columns,
        })
    }
    let of_fields = object.fields.iter().flat_map(|field| {
        field
            .relationships
            .iter()
            .map(move |relationship| key(Some(vec![field]), &relationship.to))
    });
    let of_object = object.relationships.iter().map(|relationship| {
        let from = relationship
            .from
            .iter()
            .map(|end| find_field(object, end.split_once('.').map_or(end, |(_, field)| field)));
        key(from.collect(), &relationship.to)
    });
    of_fields.chain(of_object).collect()
}

/// Puts the table and the column where a rule's query has `{object}`, `${column}` and the like.
pub(super) fn fill_query(query: &str, table: &str, column: Option<&str>) -> String {
    let mut pieces = query.split('{');
    let mut filled = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let known = piece.split_once('}').and_then(|(name, rest)| match name {
            "object" | "table" | "model" => Some((table, rest)),
            "property" | "column" | "field" => Some((column?, rest)),
            _ => None,
        });
        filled.truncate(filled.len() - usize::from(known.is_some() && filled.ends_with('$')));
        filled.extend(<[&str; 2]>::from(known.unwrap_or(("{", piece))));
    }
    filled
}

/// A value as the field's data has it: `1` listed for a text field is `"1"`.
pub(super) fn typed_value(value: &Value, field: &Field) -> Json {
    match (field.logical_type, value) {
        (Some(LogicalType::String), Value::Number(_) | Value::Bool(_)) => value.to_string().into(),
        (Some(LogicalType::Integer | LogicalType::Number), Value::Text(text)) => {
            from_value(&Value::Number(text.clone()))
        }
        _ => from_value(value),
    }
}

/// A date, with or without a time, as ISO 8601 writes it.
pub(super) fn is_date(text: &str) -> bool {
    text.get(4..5) == Some("-")
        && (text.parse::<jiff::civil::Date>().is_ok() || text.parse::<jiff::Timestamp>().is_ok())
}
