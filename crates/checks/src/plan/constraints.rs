//! What a field demands of each of its values.

use contract::{Bound, Field, LogicalType, Value};
use formats::patterns::format_pattern;
use sources::Precision;
use sources::text;

use super::{Fault, Test};

#[derive(Clone)]
pub enum Constraint {
    Minimum(Limit),
    Maximum(Limit),
    MultipleOf(f64, Precision),
    MinLength(u64),
    MaxLength(u64),
    MinItems(u64),
    MaxItems(u64),
    UniqueItems,
    Pattern(String),
    /// The name, and its pattern.
    Format(String, String),
    OneOf(Vec<Literal>),
}

#[derive(Clone)]
pub struct Limit {
    pub value: Literal,
    pub exclusive: bool,
    written: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Literal {
    Integer(i64),
    Number(f64),
    Boolean(bool),
    /// Microseconds since 1970.
    Moment(i64),
    Text(String),
}

impl Literal {
    /// A contract's value as the field's data has it: `1` listed for a text field is `"1"`.
    pub fn read(value: &Value, kind: Option<LogicalType>) -> Option<Self> {
        let written = value.to_string();
        match kind {
            Some(LogicalType::Integer | LogicalType::Number) => (written.parse().ok())
                .map(Self::Integer)
                .or_else(|| text::number(&written).map(Self::Number)),
            Some(LogicalType::Boolean) => text::boolean(&written).map(Self::Boolean),
            Some(LogicalType::Date | LogicalType::Timestamp) => {
                text::moment(&written).map(Self::Moment)
            }
            Some(LogicalType::Time) => text::time(&written).map(Self::Text),
            _ => Some(Self::Text(written)),
        }
    }
}

impl Constraint {
    pub(super) fn one_of<'a>(
        values: impl Iterator<Item = &'a Value>,
        kind: Option<LogicalType>,
    ) -> Self {
        let values = values.filter(|value| **value != Value::Null);
        Self::OneOf(
            values
                .filter_map(|value| Literal::read(value, kind))
                .collect(),
        )
    }

    pub(super) fn describe_breach(&self) -> String {
        match self {
            Self::Minimum(limit) if limit.exclusive => format!("not above {}", limit.written),
            Self::Minimum(limit) => format!("below {}", limit.written),
            Self::Maximum(limit) if limit.exclusive => format!("not below {}", limit.written),
            Self::Maximum(limit) => format!("above {}", limit.written),
            Self::MultipleOf(step, _) => format!("not a multiple of {step}"),
            Self::MinLength(n) => format!("shorter than {}", text::counted(*n, "character")),
            Self::MaxLength(n) => format!("longer than {}", text::counted(*n, "character")),
            Self::MinItems(n) => format!("shorter than {}", text::counted(*n, "item")),
            Self::MaxItems(n) => format!("longer than {}", text::counted(*n, "item")),
            Self::UniqueItems => "holding an item twice".into(),
            Self::Pattern(pattern) => format!("not matching `{pattern}`"),
            Self::Format(name, _) => format!("not in the format {name}"),
            Self::OneOf(_) => "not among the allowed values".into(),
        }
    }
}

/// Each promise of a field's constraints, with its label.
pub fn tests(node: usize, field: &Field, kind: Option<LogicalType>) -> Vec<(&'static str, Test)> {
    use Constraint::*;
    let given = &field.constraints;
    let breaks = |all: Vec<Constraint>| Test::Values(node, Fault::Breaks(all));
    let one = |constraint| breaks(vec![constraint]);
    let multiple_of = |step| one(MultipleOf(step, Precision::Double));
    let numeric = matches!(kind, Some(LogicalType::Integer | LogicalType::Number));
    let bounded = |bound: &Bound, make: fn(Limit) -> Constraint| {
        let written = bound.value.to_string();
        // A bound on a field of no type can only mean a number.
        match Literal::read(&bound.value, kind.or(Some(LogicalType::Number))) {
            Some(value) => one(make(Limit {
                value,
                exclusive: bound.exclusive,
                written,
            })),
            None => Test::Faulty(format!("the limit `{written}` is not of the field's type")),
        }
    };
    let multiple = |step: &String| match text::number(step).filter(|step| *step > 0.0) {
        Some(step) => multiple_of(step),
        None => Test::Faulty(format!("`{step}` is not a number above zero")),
    };
    let digits = |precision: u32| {
        let power =
            10_f64.powi(precision.min(300) as i32 - given.scale.unwrap_or(0).min(300) as i32);
        let limit = |value: f64| Limit {
            value: Literal::Number(value),
            exclusive: true,
            written: value.to_string(),
        };
        breaks(vec![Minimum(limit(-power)), Maximum(limit(power))])
    };
    let decimals = |scale: u32| multiple_of(1.0 / 10_f64.powi(scale.min(300) as i32));
    let format = |name: &String| match format_pattern(name) {
        Some(pattern) => one(Format(name.clone(), pattern)),
        None => Test::Skipped(format!("there is no test for the format `{name}`")),
    };
    let is_text = matches!(kind, None | Some(LogicalType::String));
    let allowed = given.allowed_values.as_ref();
    let allowed = allowed.map(|all| Constraint::one_of(all.iter().map(|one| &one.value), kind));
    let has_rules = |keys: &&Field| keys.constraints != contract::Constraints::default();
    let all = [
        (
            "minimum",
            given.minimum.as_ref().map(|bound| bounded(bound, Minimum)),
        ),
        (
            "maximum",
            given.maximum.as_ref().map(|bound| bounded(bound, Maximum)),
        ),
        ("multiple of", given.multiple_of.as_ref().map(multiple)),
        ("precision", given.precision.filter(|_| numeric).map(digits)),
        ("scale", given.scale.filter(|_| numeric).map(decimals)),
        ("minimum length", given.min_length.map(MinLength).map(one)),
        ("maximum length", given.max_length.map(MaxLength).map(one)),
        ("minimum items", given.min_items.map(MinItems).map(one)),
        ("maximum items", given.max_items.map(MaxItems).map(one)),
        (
            "dimensions",
            given
                .dimensions
                .map(|n| breaks(vec![MinItems(n), MaxItems(n)])),
        ),
        ("unique items", given.unique_items.then(|| one(UniqueItems))),
        ("pattern", given.pattern.clone().map(Pattern).map(one)),
        (
            "format",
            given.format.as_ref().filter(|_| is_text).map(format),
        ),
        ("allowed values", allowed.map(one)),
        (
            "keys",
            (field.keys.as_deref().filter(has_rules))
                .map(|_| Test::Skipped("the keys of a map are not tested".into())),
        ),
    ];
    all.into_iter()
        .filter_map(|(label, test)| Some((label, test?)))
        .collect()
}
