//! Quality rules.

use super::{Reader, keep};
use crate::lint::rules::{EMPTY_RANGE, RANGE_EXCLUDES_ZERO};
use crate::number::parse_f64;
use crate::odcs::vocabulary::{OPERATORS, WRAPPED_RULE_ENGINE, metric_named};
use crate::yaml::{Entry, Node};
use crate::{Check, QualityRule, Threshold};

impl Reader<'_> {
    pub(super) fn quality(&mut self, list: &Node, object: &str) -> Vec<QualityRule> {
        let rules = list.items().iter().filter(|node| !node.is_null());
        rules.map(|node| self.rule(node, object)).collect()
    }

    fn rule(&mut self, node: &Node, object: &str) -> QualityRule {
        let wrapped = node
            .get("implementation")
            .filter(|inner| inner.is_map() && node.text_of("engine") == Some(WRAPPED_RULE_ENGINE));
        let definition = wrapped.unwrap_or(node);
        let (check, consumed) = self.check(definition, object);
        let mut rule = QualityRule {
            description: node.string(),
            check,
            ..QualityRule::default()
        };
        let outer = node.stated().filter(|entry| {
            wrapped.is_none() || !matches!(&*entry.key, "engine" | "implementation")
        });
        for entry in outer.chain(wrapped.into_iter().flat_map(Node::stated)) {
            let value = &entry.value;
            let unit = || value.text().unwrap_or("").trim().to_lowercase();
            match &*entry.key {
                "type" => {}
                key if consumed.contains(&key) => {}
                "name" if value.text().is_some() => rule.name = value.string(),
                "description" if value.text().is_some() => rule.description = value.string(),
                "severity" if value.text().is_some() => rule.severity = value.string(),
                "unit" if matches!(unit().as_str(), "percent" | "percentage" | "%") => {
                    rule.percent = true
                }
                "unit" if unit() == "rows" => {}
                _ => match threshold(entry) {
                    Some(threshold) => {
                        rule.percent |= value
                            .items()
                            .iter()
                            .any(|n| n.text().is_some_and(|t| t.ends_with('%')));
                        self.check_range(threshold, &rule.check, value);
                        rule.thresholds.push(threshold);
                    }
                    None => keep(entry, &mut rule.extra),
                },
            }
        }
        let has_operator = rule
            .extra
            .keys
            .iter()
            .any(|(key, _)| OPERATORS.contains(&key.as_str()));
        if matches!(&rule.check, Check::Metric { metric, .. } if metric.counts_faults())
            && rule.thresholds.is_empty()
            && !has_operator
        {
            rule.thresholds.push(Threshold::Equal(0.0));
        }
        rule
    }

    /// What is measured, and the keys that said so.
    fn check(&mut self, node: &Node, object: &str) -> (Check, &'static [&'static str]) {
        let kind = node.text_of("type").unwrap_or("").to_lowercase();
        let may_be =
            |wanted: &str| kind == wanted || !matches!(kind.as_str(), "text" | "sql" | "custom");
        if let Some(query) = node.string_of("query").filter(|_| may_be("sql")) {
            return (Check::Sql { query }, &["query"]);
        }
        if let Some(engine) = node.string_of("engine").filter(|_| may_be("custom")) {
            let implementation = node
                .get("implementation")
                .map(Node::to_value)
                .unwrap_or_default();
            return (
                Check::Custom {
                    engine,
                    implementation,
                },
                &["engine", "implementation"],
            );
        }
        let listed = node.get("validValues");
        let name = node
            .text_of("metric")
            .or(node.text_of("rule"))
            .or(listed.map(|_| "validValues"));
        let Some(name) = name.filter(|_| may_be("library")) else {
            return (Check::Text, &[]);
        };
        let mut arguments = Vec::new();
        if let Some(given) = node.get("arguments") {
            arguments.extend(given.stated().map(Entry::to_pair));
            given
                .get("pattern")
                .into_iter()
                .for_each(|pattern| self.check_pattern(pattern));
            for field in given.get("properties").into_iter().flat_map(Node::items) {
                self.refer_from_rule(field, object);
            }
        }
        if let Some(values) =
            listed.filter(|_| arguments.iter().all(|(key, _)| key != "validValues"))
        {
            arguments.push(("validValues".to_owned(), values.to_value()));
        }
        let check = Check::Metric {
            metric: metric_named(name),
            arguments,
        };
        (check, &["metric", "rule", "arguments", "validValues"])
    }

    fn check_range(&mut self, threshold: Threshold, check: &Check, node: &Node) {
        let Threshold::Between(low, high) = threshold else {
            return;
        };
        let is_count = match check {
            Check::Metric { .. } => true,
            Check::Sql { query } => query.to_lowercase().contains("count("),
            _ => false,
        };
        if low >= high {
            let message = format!("no number is above {low} and below {high}");
            self.problems.push(
                EMPTY_RANGE
                    .at(node.span, message)
                    .hint("write the lower end first"),
            );
        } else if low == 0.0 && is_count {
            let message = "`mustBeBetween` leaves both ends out, so a count of 0 fails this rule";
            let hint = format!("to allow 0, write `mustBeLessThan: {high}`");
            self.problems
                .push(RANGE_EXCLUDES_ZERO.at(node.span, message).hint(hint));
        }
    }
}

fn threshold(entry: &Entry) -> Option<Threshold> {
    let number = |node: &Node| parse_f64(node.text()?.trim_end_matches('%'));
    let one = || number(&entry.value);
    let two = || match entry.value.items() {
        [low, high] => number(low).zip(number(high)),
        _ => None,
    };
    match &*entry.key {
        "mustBe" => one().map(Threshold::Equal),
        "mustNotBe" => one().map(Threshold::NotEqual),
        "mustBeGreaterThan" => one().map(Threshold::Above),
        "mustBeGreaterOrEqualTo" | "mustBeGreaterThanOrEqualTo" => one().map(Threshold::AtLeast),
        "mustBeLessThan" => one().map(Threshold::Below),
        "mustBeLessOrEqualTo" | "mustBeLessThanOrEqualTo" => one().map(Threshold::AtMost),
        "mustBeBetween" => two().map(|(low, high)| Threshold::Between(low, high)),
        "mustNotBeBetween" => two().map(|(low, high)| Threshold::NotBetween(low, high)),
        _ => None,
    }
}
