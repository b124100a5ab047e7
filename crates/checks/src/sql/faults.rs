//! The conditions under which a value is at fault.

use contract::LogicalType;
use sources::dialect::slot::Slot;
use sources::dialect::standard::json_only;
use sources::dialect::{Dialect, Shape};
use sources::{Precision, Storage};

use super::Compiler;
use super::pattern::has_pattern;
use crate::plan::{Constraint, Fault, Literal, Step, precision};

pub struct Count {
    /// An aggregate that counts the rows at fault.
    pub rows: String,
    pub condition: String,
}

impl Compiler<'_> {
    /// The error says why no value can be tested.
    pub fn count(&self, node: usize, fault: &Fault) -> Result<Count, String> {
        let (dialect, slot) = (self.dialect, self.slot(node)?);
        let at = &self.plan.nodes[node];
        let raw = &slot.raw;
        let absent = match (at.parent, at.step) {
            // A field of an object that is not there is not missing.
            (Some(parent), Step::Key(_)) => {
                let exists = dialect.json_is(&self.slot(parent)?.json, Shape::Object);
                format!("({exists} AND {raw} IS NULL)")
            }
            _ => format!("{raw} IS NULL"),
        };
        let condition = match fault {
            Fault::Null => absent,
            Fault::WrongType => {
                let value = slot.value.as_ref().unwrap_or(raw);
                return Ok(Count {
                    rows: format!("COUNT({raw}) - COUNT({value})"),
                    condition: format!("({value} IS NULL AND {raw} IS NOT NULL)"),
                });
            }
            Fault::Missing(texts) => {
                let listed = among(
                    &dialect.exact(&slot.text),
                    texts.iter().map(|text| dialect.string(text)),
                );
                format!("({absent} OR {listed})")
            }
            Fault::Breaks(all) => {
                let precision = match slot.storage {
                    Storage::Float(own) if own != Precision::Double => own,
                    _ => precision::stated_by(at.field),
                };
                let each = all.iter().map(|constraint| {
                    self.breach(node, &slot, &precision::adapt(precision, constraint))
                });
                format!("({})", each.collect::<Result<Vec<_>, _>>()?.join(" OR "))
            }
        };
        Ok(Count {
            rows: dialect.count_where(&condition),
            condition,
        })
    }

    fn breach(&self, node: usize, slot: &Slot, constraint: &Constraint) -> Result<String, String> {
        let dialect = self.dialect;
        let kind = self.plan.nodes[node].kind;
        let wrong_type = || format!("`{}` has the wrong type", self.plan.label(node));
        let value = slot.value.as_deref().ok_or_else(wrong_type)?;
        let number = || match kind {
            Some(_) => Ok(value.to_owned()),
            None => (self.slot_as(node, Some(LogicalType::Number))?.value).ok_or_else(wrong_type),
        };
        // A value of the wrong type has failed once already.
        let text = match kind {
            None | Some(LogicalType::String) => value.to_owned(),
            _ => format!("CASE WHEN {value} IS NOT NULL THEN {} END", slot.text),
        };
        let items = || dialect.json_length(&json_only(dialect, &slot.json, Shape::Array));
        let compared = |operator: &str, limit: &Literal| {
            Ok::<_, String>(format!(
                "{} {operator} {}",
                number()?,
                literal(dialect, limit)
            ))
        };
        Ok(match constraint {
            Constraint::Minimum(limit) => {
                compared(if limit.exclusive { "<=" } else { "<" }, &limit.value)?
            }
            // NaN is above every number on most platforms, and on the others it compares as false.
            Constraint::Maximum(limit) if matches!(slot.storage, Storage::Float(_)) => {
                let within = compared(if limit.exclusive { "<" } else { "<=" }, &limit.value)?;
                format!("NOT ({within})")
            }
            Constraint::Maximum(limit) => {
                compared(if limit.exclusive { ">=" } else { ">" }, &limit.value)?
            }
            Constraint::MultipleOf(step, precision) => {
                // The margin is for what binary fractions cannot hold, such as 0.1.
                let steps = format!("({} / {step:e})", dialect.float(&number()?));
                let error = precision::error(*precision);
                format!("abs({steps} - round({steps})) > 1e-9 + abs({steps}) * {error:e}")
            }
            Constraint::MinLength(least) => format!("{} < {least}", dialect.length(&text)),
            Constraint::MaxLength(most) => format!("{} > {most}", dialect.length(&text)),
            Constraint::MinItems(least) => format!("{} < {least}", items()),
            Constraint::MaxItems(most) => format!("{} > {most}", items()),
            Constraint::UniqueItems => dialect.json_repeats_an_item(&slot.json),
            Constraint::Pattern(pattern) => {
                format!("NOT {}", has_pattern(dialect, &text, pattern)?)
            }
            Constraint::Format(_, pattern) => format!("NOT {}", dialect.matches(&text, pattern)),
            Constraint::OneOf(allowed) if allowed.is_empty() => format!("{value} IS NOT NULL"),
            Constraint::OneOf(allowed) => {
                let is_text = matches!(allowed[0], Literal::Text(_));
                let value = if is_text {
                    dialect.exact(value)
                } else {
                    value.to_owned()
                };
                format!(
                    "NOT {}",
                    among(&value, allowed.iter().map(|one| literal(dialect, one)))
                )
            }
        })
    }
}

fn literal(dialect: &dyn Dialect, literal: &Literal) -> String {
    match literal {
        Literal::Integer(number) => number.to_string(),
        Literal::Number(number) => format!("{number:?}"),
        Literal::Boolean(value) => value.to_string(),
        Literal::Text(text) => dialect.string(text),
        Literal::Moment(micros) => dialect.moment(*micros),
    }
}

fn among(value: &str, literals: impl Iterator<Item = String>) -> String {
    match literals.collect::<Vec<_>>().join(", ") {
        list if list.is_empty() => "false".into(),
        list => format!("({value} IN ({list}))"),
    }
}
