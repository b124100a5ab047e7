//! `logicalTypeOptions` and allowed values.

use std::cmp::Ordering;
use std::collections::HashSet;

use regex_syntax::ast::ErrorKind;

use super::{Reader, rest};
use crate::diff::canonical::compare_bounds;
use crate::lint::bounds;
use crate::lint::rules::{EMPTY_RANGE, INVALID_PATTERN};
use crate::number::is_number;
use crate::yaml::{Kind, Node};
use crate::{AllowedValue, Bound, Extra, Field, QualityRule, Value};

pub(super) fn allowed_values(list: &Node) -> Option<Vec<AllowedValue>> {
    let allowed = |node: &Node| AllowedValue {
        value: match node.is_map() {
            true => node.get("value").map(Node::to_value).unwrap_or_default(),
            false => node.to_value(),
        },
        extra: rest(node, &["value"]),
    };
    Some(list.items().iter().map(allowed).collect()).filter(|all: &Vec<_>| !all.is_empty())
}

impl Reader<'_> {
    pub(super) fn options(&mut self, node: &Node, field: &mut Field) {
        let limits = &mut field.constraints;
        for entry in node.stated() {
            let value = &entry.value;
            let count = |slot: &mut Option<u64>| value.integer().map(|n| *slot = Some(n));
            let digits = |slot: &mut Option<u32>| value.integer().map(|n| *slot = Some(n));
            let text = |slot: &mut Option<String>| value.text().map(|_| *slot = value.string());
            let read = match &*entry.key {
                "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
                    value.text().map(|_| ())
                }
                "minLength" => count(&mut limits.min_length),
                "maxLength" => count(&mut limits.max_length),
                "minItems" => count(&mut limits.min_items),
                "maxItems" => count(&mut limits.max_items),
                "dimensions" => count(&mut limits.dimensions),
                "precision" => digits(&mut limits.precision),
                "scale" => digits(&mut limits.scale),
                "uniqueItems" => value.flag().map(|flag| limits.unique_items = flag),
                "multipleOf" => text(&mut limits.multiple_of),
                "format" => text(&mut limits.format),
                "defaultTimezone" => text(&mut field.timezone),
                "timezone" if value.flag().is_none() => text(&mut field.timezone),
                "pattern" => {
                    self.check_pattern(value);
                    value
                        .text()
                        .map(|pattern| limits.pattern = Some(pattern.to_owned()))
                }
                "enum" if value.is_list() => {
                    allowed_values(value).map(|all| limits.allowed_values = Some(all))
                }
                _ => None,
            };
            if read.is_none() {
                limits.other.push(entry.to_pair());
            }
        }
        let minimum = bound(node, "minimum", "exclusiveMinimum", Ordering::Greater);
        let maximum = bound(node, "maximum", "exclusiveMaximum", Ordering::Less);
        limits.minimum = minimum.or(limits.minimum.take());
        limits.maximum = maximum.or(limits.maximum.take());
    }

    pub(super) fn finish_constraints(&mut self, node: &Node, field: &mut Field, path: &str) {
        if field.constraints.allowed_values.is_none() {
            take_allowed_values_from_rule(field);
        }
        self.problems.extend(bounds::unusable(node, field, path));
        let limits = &field.constraints;
        if let Some((_, Value::List(names))) =
            limits.other.iter().find(|(key, _)| key == "required")
        {
            let names: HashSet<&str> = names.iter().filter_map(Value::as_str).collect();
            for child in &mut field.fields {
                child.required |= names.contains(child.name.as_str());
            }
        }
        let mut report = |key: &str, message: String| {
            let options = node.get("logicalTypeOptions").unwrap_or(node);
            let problem = EMPTY_RANGE.at(options.get(key).unwrap_or(options).span, message);
            self.problems
                .push(problem.hint("no value can pass; the two may be swapped"));
        };
        if let (Some(low), Some(high)) = (&limits.minimum, &limits.maximum) {
            let order = compare_bounds(&low.value, &high.value);
            let touching = order == Some(Ordering::Equal) && (low.exclusive || high.exclusive);
            if order == Some(Ordering::Greater) || touching {
                let relation = if touching {
                    "leaves no room below"
                } else {
                    "is above"
                };
                let (low, high) = (&low.value, &high.value);
                report(
                    "minimum",
                    format!("the minimum of `{path}`, {low}, {relation} its maximum, {high}"),
                );
            }
        }
        for (least, low, most, high) in [
            (
                "minLength",
                limits.min_length,
                "maxLength",
                limits.max_length,
            ),
            ("minItems", limits.min_items, "maxItems", limits.max_items),
        ] {
            if let Some((low, high)) = low.zip(high).filter(|(low, high)| low > high) {
                report(
                    least,
                    format!("`{least}` of `{path}`, {low}, is above its `{most}`, {high}"),
                );
            }
        }
    }

    /// Engines differ, so only what none of them would take counts as invalid.
    pub(super) fn check_pattern(&mut self, node: &Node) {
        let Some(pattern) = node.text() else { return };
        let Err(error) = regex_syntax::ast::parse::Parser::new().parse(pattern) else {
            return;
        };
        let invalid = matches!(
            error.kind(),
            ErrorKind::ClassRangeInvalid
                | ErrorKind::ClassUnclosed
                | ErrorKind::EscapeUnexpectedEof
                | ErrorKind::FlagUnexpectedEof
                | ErrorKind::GroupNameEmpty
                | ErrorKind::GroupNameUnexpectedEof
                | ErrorKind::GroupUnclosed
                | ErrorKind::GroupUnopened
                | ErrorKind::RepetitionCountInvalid
        ) || (*error.kind() == ErrorKind::RepetitionMissing
            && !pattern[error.span().start.offset..].starts_with('{'));
        // `[^[]` is a whole class elsewhere, but opens a nested one here.
        let nested_class =
            *error.kind() == ErrorKind::ClassUnclosed && pattern.rfind(']') > pattern.rfind('[');
        if invalid && !nested_class {
            let message = format!("the pattern {} is invalid: {}", node.shown(), error.kind());
            self.problems.push(INVALID_PATTERN.at(node.span, message));
        }
    }
}

/// The exclusive key is a flag in ODCS 3.0 and the bound itself from 3.1. Of two, the tighter wins.
fn bound(options: &Node, inclusive: &str, exclusive: &str, tighter: Ordering) -> Option<Bound> {
    let scalar = |key| options.get(key).filter(|node| node.text().is_some());
    let at = |node: &Node, exclusive| Bound {
        value: match node.text() {
            Some(quoted) if is_number(quoted) => Value::Number(quoted.to_owned()),
            _ => node.to_value(),
        },
        exclusive,
    };
    let Some(strict) = scalar(exclusive) else {
        return scalar(inclusive).map(|node| at(node, false));
    };
    if matches!(strict.kind, Kind::Bool(_)) {
        return scalar(inclusive).map(|node| at(node, strict.flag() == Some(true)));
    }
    let strict = at(strict, true);
    let loose = scalar(inclusive).map(|node| at(node, false));
    loose
        .filter(|loose| compare_bounds(&loose.value, &strict.value) == Some(tighter))
        .or(Some(strict))
}

/// A rule that says nothing but its list is replaced by that list.
fn take_allowed_values_from_rule(field: &mut Field) {
    let Some(index) = field
        .quality
        .iter()
        .position(|rule| rule.allowed_values().is_some())
    else {
        return;
    };
    let rule = &field.quality[index];
    let allowed = |value: &Value| AllowedValue {
        value: value.clone(),
        extra: Extra::default(),
    };
    field.constraints.allowed_values = rule
        .allowed_values()
        .map(|all| all.iter().map(allowed).collect());
    let QualityRule {
        name,
        description,
        severity,
        extra,
        ..
    } = rule;
    if [name, description, severity]
        .iter()
        .all(|text| text.is_none())
        && *extra == Extra::default()
    {
        field.quality.remove(index);
    }
}
