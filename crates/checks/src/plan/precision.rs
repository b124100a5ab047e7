//! Numbers that are stored in few bits. In 32 of them 0.3 is 0.30000001192…, and keeps `maximum: 0.3`.

use contract::{Field, LogicalType};
use sources::Precision;

use super::constraints::Limit;
use super::{Constraint, Literal};

/// For data that does not say, such as JSON. `float` and `real` have 64 bits in some databases.
pub fn stated_by(field: &Field) -> Precision {
    let is_single = |name: &&String| {
        let names = ["f32", "float32", "float4"];
        names.iter().any(|single| single.eq_ignore_ascii_case(name))
    };
    let mut names = field.constraints.format.iter().chain(&field.physical_type);
    match (field.effective_type(), names.find(is_single)) {
        (Some(LogicalType::Number), Some(_)) => Precision::Single,
        _ => Precision::Double,
    }
}

/// What a number becomes when it is stored. One that does not fit stays as it is.
pub fn stored(precision: Precision, number: f64) -> f64 {
    let stored = match precision {
        Precision::Half => in_16_bits(number),
        Precision::Single => f64::from(number as f32),
        Precision::Double => number,
    };
    if stored.is_finite() { stored } else { number }
}

/// Written here, since the crate `half` would add three packages to the build without engines.
fn in_16_bits(number: f64) -> f64 {
    let exponent = (number.abs().log2().floor() as i32).max(-14);
    let step = 2_f64.powi(exponent - 10);
    match (number / step).round_ties_even() * step {
        rounded if rounded.abs() <= 65_504.0 => rounded,
        _ => f64::INFINITY,
    }
}

/// By what share of itprecision a number may be off after storing and one division.
pub fn error(precision: Precision) -> f64 {
    match precision {
        Precision::Half => 4.9e-4,
        Precision::Single => 6e-8,
        Precision::Double => 1e-14,
    }
}

/// The constraint under which a number counts the same, as it was written and as it is stored.
pub fn adapt(precision: Precision, constraint: &Constraint) -> Constraint {
    type Choice = fn(f64, f64) -> f64;
    let moved = |limit: &Limit, outer: Choice, inner: Choice| {
        let mut limit = limit.clone();
        if let Some((written, stored)) = both_forms(precision, &limit.value) {
            // A limit with more digits than are stored is no value's own spelling.
            let is_spelling =
                precision == Precision::Half || (stored as f32).to_string() == written.to_string();
            limit.value = Literal::Number(match limit.exclusive {
                false => outer(written, stored),
                true if is_spelling => inner(written, stored),
                true => written,
            });
        }
        limit
    };
    match constraint {
        Constraint::Minimum(limit) => Constraint::Minimum(moved(limit, f64::min, f64::max)),
        Constraint::Maximum(limit) => Constraint::Maximum(moved(limit, f64::max, f64::min)),
        Constraint::MultipleOf(step, _) => Constraint::MultipleOf(*step, precision),
        Constraint::OneOf(allowed) => {
            let stored = allowed.iter().filter_map(|one| both_forms(precision, one));
            let stored = stored.map(|(_, stored)| Literal::Number(stored));
            Constraint::OneOf(allowed.iter().cloned().chain(stored).collect())
        }
        other => other.clone(),
    }
}

/// `None` unless storing changes it.
fn both_forms(precision: Precision, literal: &Literal) -> Option<(f64, f64)> {
    let written = match literal {
        Literal::Integer(number) => *number as f64,
        Literal::Number(number) => *number,
        _ => return None,
    };
    Some((written, stored(precision, written))).filter(|(written, stored)| written != stored)
}
