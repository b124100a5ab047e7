//! Keys and checks that several formats have, in the contract's terms.

use contract::sql::rules::no_rows;
use contract::{Check, Metric, Object, QualityRule, Relationship, Value};

use super::notes::Notes;

pub(super) fn metric_rule(metric: Metric, arguments: Vec<(String, Value)>) -> QualityRule {
    no_rows(Check::Metric { metric, arguments })
}

pub(super) fn unique_together(fields: Vec<String>) -> QualityRule {
    let fields = Value::List(fields.into_iter().map(Value::Text).collect());
    metric_rule(Metric::DuplicateValues, vec![("properties".into(), fields)])
}

/// Adds a foreign key from the fields at `places` to `columns` of `table`, and returns it.
pub(super) fn relate<'a>(
    object: &'a mut Object,
    places: &[usize],
    table: &str,
    columns: &[String],
    notes: &mut Notes,
) -> Option<&'a mut Relationship> {
    let reference = |object: &str, field: &str| {
        (is_plain(object) && is_plain(field)).then(|| format!("{object}.{field}"))
    };
    let to: Option<Vec<_>> = columns
        .iter()
        .map(|column| reference(table, column))
        .collect();
    let from: Option<Vec<_>> = places
        .iter()
        .map(|&place| reference(&object.name, &object.fields[place].name))
        .collect();
    let (known, from, to) = match (places, from, to) {
        (&[place], _, Some(to)) if to.len() == 1 => {
            (&mut object.fields[place].relationships, Vec::new(), to)
        }
        ([_, ..], Some(from), Some(to)) if to.len() == from.len() => {
            (&mut object.relationships, from, to)
        }
        _ => {
            let reason = "foreign keys whose target is unknown, or has a name that ODCS cannot refer to, are left out";
            notes.add(reason, &object.name);
            return None;
        }
    };
    let is_new = known.iter().all(|key| key.from != from || key.to != to);
    is_new.then(|| {
        known.push_mut(Relationship {
            from,
            to,
            ..Relationship::default()
        })
    })
}

fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
