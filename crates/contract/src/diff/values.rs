//! Promises about a field's values, whether written as constraints or as quality rules.

use std::cmp::Ordering;

use super::implication::Guarantees;
use super::rules::*;
use super::{Differ, Paths, canonical};
use crate::number::Decimal;
use crate::{Bound, Field, LogicalType, Metric, QualityRule, Value};

/// A field's promises, with each rule that only restates a constraint folded in.
struct Promises<'a> {
    required: bool,
    unique: bool,
    patterns: Vec<String>,
    allowed: Option<Vec<String>>,
    rules: Vec<&'a QualityRule>,
}

impl<'a> Promises<'a> {
    fn of(field: &'a Field, kind: Option<LogicalType>) -> Self {
        let limits = &field.constraints;
        let listed = limits.allowed_values.as_ref().filter(|all| !all.is_empty());
        // The field's type, not the quoting, says whether `1.10` is `1.1`.
        let datum = |value: &Value| match (value.as_str(), kind) {
            (Some(written), Some(LogicalType::String)) => written.to_owned(),
            (Some(written), Some(LogicalType::Integer | LogicalType::Number)) => {
                canonical::number(written)
            }
            _ => canonical::datum(value),
        };
        let mut promises = Self {
            required: field.required,
            unique: field.unique,
            patterns: limits.pattern.iter().cloned().collect(),
            allowed: listed.map(|all| canonical::set(all.iter().map(|one| datum(&one.value)))),
            rules: Vec::new(),
        };
        for rule in &field.quality {
            match (rule.forbids(), rule.allowed_values()) {
                (_, Some(values)) => {
                    let values = canonical::set(values.iter().map(datum));
                    let allowed = promises.allowed.get_or_insert_with(|| values.clone());
                    allowed.retain(|value| values.binary_search(value).is_ok());
                }
                (Some((Metric::NullValues, [])), _) => promises.required = true,
                (Some((Metric::DuplicateValues, [])), _) => promises.unique = true,
                (Some((Metric::InvalidValues, [(key, Value::Text(pattern))])), _)
                    if key == "pattern" =>
                {
                    promises.patterns.push(pattern.clone());
                }
                _ => promises.rules.push(rule),
            }
        }
        promises.patterns = canonical::set(std::mem::take(&mut promises.patterns));
        promises
    }
}

/// Marks a source's field whose limit a statement dropped.
pub fn dropped_tag(limit: &str) -> String {
    format!("dropped {limit}")
}

impl Differ {
    pub(super) fn values(&mut self, old: &Field, new: &Field, paths: Paths, same_type: bool) {
        let path = paths.old;
        let kind = old.effective_type();
        let (mut before, after) = (Promises::of(old, kind), Promises::of(new, kind));
        if self.partial.is_some() {
            // A quality rule is kept by checking the data, and needs no constraint in the source.
            before.required = old.required || (before.required && after.required);
            before.unique = old.unique || (before.unique && after.unique);
        }
        // A key is never null, and a change of the key has its own rule.
        let is_element = old.name.is_empty();
        match (before.required, after.required) {
            (true, false) if !(new.primary_key || (is_element && self.partial.is_some())) => {
                self.report(
                    &REQUIRED_REMOVED,
                    path,
                    format!("Field `{path}` was required and is now optional"),
                )
                .values(Some("required"), Some("optional"));
            }
            (false, true) if !old.primary_key => {
                self.report(
                    &REQUIRED_ADDED,
                    path,
                    format!("Field `{path}` was optional and is now required"),
                )
                .values(Some("optional"), Some("required"));
            }
            _ => {}
        }
        let was_key = self.sole_keys[0].as_deref() == Some(paths.old);
        let is_key = self.sole_keys[1].as_deref() == Some(paths.new)
            || self.indexed_fields.contains(paths.new);
        if before.unique != after.unique && (before.unique || was_key) != (after.unique || is_key) {
            self.uniqueness(after.unique, path, "values");
        }
        if after.allowed.is_some()
            || self.means_absence(new, "allowed values")
            || (self.partial == Some(super::Expressible::database()) && leaves_enum(old, new))
        {
            self.allowed_values(before.allowed, after.allowed.clone(), path);
        }
        if same_type {
            if self.partial.is_none() {
                self.patterns(&before.patterns, &after.patterns, path);
            }
            self.bounds(old, new, path);
        }
        if self.partial.is_none() {
            let guarantees = Guarantees {
                required: after.required || new.primary_key,
                unique: after.unique || is_key,
                allowed: after.allowed.as_deref(),
                ..Guarantees::default()
            };
            self.quality(before.rules, after.rules, &guarantees, paths);
        }
    }

    /// A limit may be kept by checking the data, so a source that lacks it says nothing, unless it dropped it.
    fn means_absence(&self, new: &Field, limit: &str) -> bool {
        self.partial.is_none() || new.tags.contains(&dropped_tag(limit))
    }

    pub(super) fn uniqueness(&mut self, is_unique: bool, path: &str, what: &str) {
        let (rule, message) = match is_unique {
            true => (
                &CONSTRAINT_TIGHTENED,
                format!("The {what} of `{path}` are now unique"),
            ),
            false => (
                &UNIQUE_REMOVED,
                format!("The {what} of `{path}` were unique and may now repeat"),
            ),
        };
        self.report(rule, path, message)
            .about(&format!("unique {what}"));
    }

    fn allowed_values(&mut self, old: Option<Vec<String>>, new: Option<Vec<String>>, path: &str) {
        let (Some(before), Some(after)) = (&old, &new) else {
            let [old, new] = [old, new].map(|values| values.map(|values| values.join(", ")));
            let what = "list of allowed values";
            if old.is_some() {
                self.transition(&ALLOWED_VALUES_DROPPED, path, what, old.as_deref(), None)
                    .about(what);
            } else {
                self.stated(&ALLOWED_VALUES_DROPPED, path, what, old, new);
            }
            return;
        };
        if let Some((shown, all)) = missing(before, after) {
            self.report(
                &ALLOWED_VALUE_REMOVED,
                path,
                format!("Field `{path}` no longer allows {shown}"),
            )
            .values(Some(&all), None);
        }
        if let Some((shown, all)) = missing(after, before) {
            self.report(
                &ALLOWED_VALUE_ADDED,
                path,
                format!("Field `{path}` now also allows {shown}"),
            )
            .values(None, Some(&all));
        }
    }

    fn patterns(&mut self, old: &[String], new: &[String], path: &str) {
        if old != new {
            let rule = if missing(old, new).is_some() {
                &PATTERN_CHANGED
            } else {
                &CONSTRAINT_TIGHTENED
            };
            let [old, new] =
                [old, new].map(|all| Some(all.join(" and ")).filter(|_| !all.is_empty()));
            self.transition(rule, path, "pattern", old.as_deref(), new.as_deref())
                .about("pattern");
        }
    }

    fn bounds(&mut self, old: &Field, new: &Field, path: &str) {
        if old.constraints == new.constraints {
            return;
        }
        // A database may keep whole numbers in a decimal.
        let kind = old.effective_type().or(new.effective_type());
        for ((what, tighter, before), (.., after)) in
            bounds_of(old, kind).into_iter().zip(bounds_of(new, kind))
        {
            let is_tighter = match (&before, &after) {
                (None, None) => continue,
                (None, _) if self.partial.is_some() => continue,
                (_, None) if !self.means_absence(new, what) => continue,
                (Some(before), Some(after)) => {
                    match canonical::compare_bounds(&after.value, &before.value) {
                        Some(Ordering::Equal) if before.exclusive == after.exclusive => continue,
                        Some(Ordering::Equal) => after.exclusive,
                        order => order == Some(tighter),
                    }
                }
                (before, _) => before.is_none(),
            };
            let [before, after] = [before, after].map(|bound| {
                bound.map(|b| {
                    canonical::bound(&b.value) + if b.exclusive { " (exclusive)" } else { "" }
                })
            });
            let rule = if is_tighter {
                &CONSTRAINT_TIGHTENED
            } else {
                &BOUND_LOOSENED
            };
            self.transition(rule, path, what, before.as_deref(), after.as_deref())
                .about(what);
        }
        let [before, after] = [old, new].map(|field| {
            field
                .constraints
                .multiple_of
                .as_deref()
                .map(canonical::number)
        });
        let is_tighter = before
            .as_deref()
            .zip(after.as_deref())
            .is_some_and(|(old, new)| divides(old, new));
        self.stated(
            if is_tighter {
                &CONSTRAINT_TIGHTENED
            } else {
                &BOUND_LOOSENED
            },
            path,
            "step",
            before,
            after,
        );
        if self.partial.is_none() && old.constraints.unique_items != new.constraints.unique_items {
            self.uniqueness(new.constraints.unique_items, path, "items");
        }
    }
}

/// Whether the list of values came with a type that the column no longer has.
fn leaves_enum(old: &Field, new: &Field) -> bool {
    use crate::types::Physical;
    // PostgreSQL's enums go by names of their own.
    let may_be_enum = |field: &Field| {
        Some(match Physical::parse(field.physical_type.as_deref()?) {
            Physical::Special(name) => name == "enum",
            other => matches!(other, Physical::Unknown(_)),
        })
    };
    (may_be_enum(old), may_be_enum(new)) == (Some(true), Some(false))
}

/// Each bound, with the direction in which it gets tighter.
fn bounds_of(
    field: &Field,
    kind: Option<LogicalType>,
) -> [(&'static str, Ordering, Option<Bound>); 7] {
    let limits = &field.constraints;
    let inclusive = |value: Value| Bound {
        value,
        exclusive: false,
    };
    let most = |count: Option<u64>| count.map(|count| inclusive(Value::Number(count.to_string())));
    let least = |count: Option<u64>| most(count.filter(|count| *count > 0));
    let option = |name| {
        limits
            .other
            .iter()
            .find(|(key, _)| key == name)
            .and_then(|(_, value)| value.as_str()?.parse().ok())
    };
    // For whole numbers, above 0 is at least 1.
    let closed = |bound: &Option<Bound>, step: i128| {
        let bound = bound.clone()?;
        let is_open_integer = bound.exclusive && kind == Some(LogicalType::Integer);
        let next = || {
            Decimal::parse(bound.value.as_str()?)?
                .to_integer()?
                .checked_add(step)
        };
        let next = is_open_integer.then(next).flatten();
        Some(next.map_or(bound, |next| inclusive(Value::Number(next.to_string()))))
    };
    [
        ("minimum", Ordering::Greater, closed(&limits.minimum, 1)),
        ("maximum", Ordering::Less, closed(&limits.maximum, -1)),
        (
            "minimum length",
            Ordering::Greater,
            least(limits.min_length),
        ),
        (
            "minimum number of items",
            Ordering::Greater,
            least(limits.min_items),
        ),
        (
            "maximum number of items",
            Ordering::Less,
            most(limits.max_items),
        ),
        (
            "minimum number of properties",
            Ordering::Greater,
            least(option("minProperties")),
        ),
        (
            "maximum number of properties",
            Ordering::Less,
            most(option("maxProperties")),
        ),
    ]
}

fn divides(step: &str, multiple: &str) -> bool {
    let ratio =
        multiple.parse::<f64>().unwrap_or(f64::NAN) / step.parse::<f64>().unwrap_or(f64::NAN);
    ratio >= 1.0 && (ratio - ratio.round()).abs() < 1e-9
}

/// The values that the sorted `other` lacks: the first few for a message, and all of them.
fn missing(values: &[String], other: &[String]) -> Option<(String, String)> {
    const SHOWN: usize = 8;
    let absent = values
        .iter()
        .filter(|value| other.binary_search(value).is_err());
    let absent: Vec<&str> = absent.map(String::as_str).collect();
    let quoted: Vec<String> = absent
        .iter()
        .take(SHOWN)
        .map(|value| format!("`{}`", crate::words::excerpt(value, 60)))
        .collect();
    let shown = match absent.len() {
        0 => return None,
        1..=SHOWN => quoted.join(", "),
        count => format!("{} and {} more", quoted.join(", "), count - SHOWN),
    };
    Some((shown, absent.join(", ")))
}
