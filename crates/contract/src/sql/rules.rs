//! Quality rules that say in SQL what a constraint demands.

use crate::{Check, QualityRule, Threshold};

/// A rule that holds when its check counts nothing.
pub fn no_rows(check: Check) -> QualityRule {
    QualityRule {
        check,
        thresholds: vec![Threshold::Equal(0.0)],
        ..QualityRule::default()
    }
}

const COUNT_BREACHES: &str = "SELECT COUNT(*) FROM {object} WHERE NOT (";

/// The condition of a rule that [`row_condition`] made.
pub fn condition_of(rule: &QualityRule) -> Option<&str> {
    let Check::Sql { query } = &rule.check else {
        return None;
    };
    query.trim().strip_prefix(COUNT_BREACHES)?.strip_suffix(')')
}

pub fn row_condition(condition: &str) -> QualityRule {
    QualityRule {
        description: Some(format!("Every row satisfies `{condition}`.")),
        ..no_rows(Check::Sql {
            query: format!("{COUNT_BREACHES}{condition})"),
        })
    }
}

const ENFORCES: &str = "The database enforces `";

/// A constraint that no query of the contract checks, such as `EXCLUDE`.
pub fn enforcement(constraint: &str) -> QualityRule {
    QualityRule {
        description: Some(format!("{ENFORCES}{constraint}`.")),
        ..QualityRule::default()
    }
}

/// The constraint of a rule that [`enforcement`] made.
pub fn enforcement_of(rule: &QualityRule) -> Option<&str> {
    rule.description
        .as_deref()?
        .strip_prefix(ENFORCES)?
        .strip_suffix("`.")
}

/// Whether the rule says in SQL what a constraint demands.
pub fn is_in_sql(rule: &QualityRule) -> bool {
    condition_of(rule).or(enforcement_of(rule)).is_some()
}
