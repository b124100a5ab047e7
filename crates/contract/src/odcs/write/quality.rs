//! Quality rules.

use super::builder::{Builder, number, text};
use crate::odcs::shapes::QUALITY;
use crate::odcs::vocabulary::{OPERATORS, WRAPPED_RULE_ENGINE, metric_name};
use crate::{Check, Extra, Metric, QualityRule, Threshold, Value};

/// ODCS allows one operator in a rule, so each threshold gets its own.
pub(super) fn rule(rule: &QualityRule) -> Vec<Value> {
    if rule.thresholds.len() < 2 {
        return vec![with_threshold(rule, rule.thresholds.first(), &rule.extra)];
    }
    let mut without_id = rule.extra.clone();
    without_id.keys.retain(|(key, _)| key != "id");
    let extras = std::iter::once(&rule.extra).chain(std::iter::repeat(&without_id));
    rule.thresholds
        .iter()
        .zip(extras)
        .map(|(one, extra)| with_threshold(rule, Some(one), extra))
        .collect()
}

fn with_threshold(rule: &QualityRule, threshold: Option<&Threshold>, extra: &Extra) -> Value {
    let mut definition = Builder::default();
    let has_operator = threshold.is_some()
        || extra
            .keys
            .iter()
            .any(|(key, _)| OPERATORS.contains(&key.as_str()));
    let is_standard = match &rule.check {
        Check::Text => {
            definition.put("type", text("text"));
            threshold.is_none()
        }
        Check::Metric { metric, arguments } => {
            definition.put("metric", text(metric_name(metric)));
            definition.map("arguments", Value::Map(arguments.clone()));
            has_operator && !matches!(metric, Metric::Other(_))
        }
        Check::Sql { query } => {
            definition.put("type", text("sql"));
            definition.put("query", text(query));
            has_operator
        }
        Check::Custom {
            engine,
            implementation,
        } => {
            definition.put("type", text("custom"));
            definition.put("engine", text(engine));
            definition.put("implementation", implementation.clone());
            threshold.is_none() && matches!(implementation, Value::Text(_) | Value::Map(_))
        }
    };
    threshold
        .into_iter()
        .map(operator)
        .for_each(|(key, value)| definition.put(key, value));
    let mut map = Builder::default();
    map.text("name", &rule.name);
    map.text("description", &rule.description);
    match definition.finish(&Extra::default()) {
        Value::Map(entries) if is_standard => entries
            .into_iter()
            .for_each(|(key, value)| map.put(&key, value)),
        definition => {
            map.put("type", text("custom"));
            map.put("engine", text(WRAPPED_RULE_ENGINE));
            map.put("implementation", definition);
        }
    }
    map.text("unit", &rule.percent.then(|| "percent".to_owned()));
    map.text("severity", &rule.severity);
    map.finish_within(extra, |key| QUALITY.expects(key).is_some())
}

fn operator(threshold: &Threshold) -> (&'static str, Value) {
    let range = |low: f64, high: f64| Value::List(vec![number(low), number(high)]);
    match *threshold {
        Threshold::Equal(n) => ("mustBe", number(n)),
        Threshold::NotEqual(n) => ("mustNotBe", number(n)),
        Threshold::Above(n) => ("mustBeGreaterThan", number(n)),
        Threshold::AtLeast(n) => ("mustBeGreaterOrEqualTo", number(n)),
        Threshold::Below(n) => ("mustBeLessThan", number(n)),
        Threshold::AtMost(n) => ("mustBeLessOrEqualTo", number(n)),
        Threshold::Between(low, high) => ("mustBeBetween", range(low, high)),
        Threshold::NotBetween(low, high) => ("mustNotBeBetween", range(low, high)),
    }
}
