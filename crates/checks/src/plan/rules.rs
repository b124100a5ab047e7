//! Quality rules.

use contract::{Check, Metric, QualityRule, Threshold, Value};
use sources::text;

use super::{Constraint, Fault, TablePlan, Test};

pub fn add(table: &mut TablePlan, node: Option<usize>, rule: &QualityRule) {
    let skipped = |why: &str| Test::Skipped(why.to_owned());
    let truth = wanted_truth(rule);
    let (label, test) = match &rule.check {
        Check::Text => ("rule in words".to_owned(), skipped("it is a rule in words")),
        Check::Custom { engine, .. } => (
            format!("{engine} rule"),
            Test::Skipped(format!("it is a rule for {engine}")),
        ),
        Check::Sql { .. } if rule.thresholds.is_empty() && truth.is_none() => (
            "SQL rule".to_owned(),
            skipped("it does not say what the result must be"),
        ),
        Check::Sql { query } => ("SQL rule".to_owned(), Test::Sql(query.clone(), node)),
        Check::Metric { metric, arguments } => {
            let (label, test) = metric_test(table, node, metric, arguments);
            match test {
                Test::RowCount if rule.thresholds.is_empty() => {
                    (label, skipped("it does not say what the count must be"))
                }
                test => (label, test),
            }
        }
    };
    let is_metric = matches!(rule.check, Check::Metric { .. });
    let described = rule.description.as_deref().filter(|_| !is_metric);
    let name = rule.name.as_deref().or(described).map(first_words);
    let planned = table.add(
        node,
        &name.filter(|name| !name.is_empty()).unwrap_or(label),
        test,
    );
    planned.warning = rule.is_warning();
    planned.thresholds.clone_from(&rule.thresholds);
    planned.percent = rule.percent;
    if let Some(truth) = truth {
        planned.thresholds.push(Threshold::Equal(truth.into()));
        planned.is_boolean = true;
    }
}

/// `mustBe: true` on a SQL rule. The model's thresholds are numbers, so it keeps this as written.
fn wanted_truth(rule: &QualityRule) -> Option<bool> {
    let wanted = |(key, value): &(String, Value)| match key.as_str() {
        "mustBe" => text::boolean(&value.to_string()),
        "mustNotBe" => text::boolean(&value.to_string()).map(|truth| !truth),
        _ => None,
    };
    let is_sql = matches!(rule.check, Check::Sql { .. });
    rule.extra.keys.iter().find_map(wanted).filter(|_| is_sql)
}

fn first_words(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    line.chars().take(80).collect()
}

fn metric_test(
    table: &TablePlan,
    node: Option<usize>,
    metric: &Metric,
    arguments: &[(String, Value)],
) -> (String, Test) {
    let argument = |name: &str| Some(&arguments.iter().find(|(key, _)| key == name)?.1);
    let list = |name: &str| match argument(name) {
        Some(Value::List(values)) => Some(values.as_slice()),
        _ => None,
    };
    let on_field = |fault: Fault| match node {
        Some(node) => Test::Values(node, fault),
        None => Test::Skipped("it needs a field, and stands on the object".into()),
    };
    let (label, test) = match metric {
        Metric::RowCount => ("row count", Test::RowCount),
        Metric::NullValues => ("null values", on_field(Fault::Null)),
        Metric::MissingValues => {
            let empty = [Value::Text(String::new())];
            let values = list("missingValues").unwrap_or(&empty).iter();
            let texts = values
                .filter(|value| **value != Value::Null)
                .map(Value::to_string);
            ("missing values", on_field(Fault::Missing(texts.collect())))
        }
        Metric::InvalidValues => {
            let kind = node.and_then(|node| table.nodes[node].kind);
            let valid = list("validValues").map(|values| Constraint::one_of(values.iter(), kind));
            let pattern =
                argument("pattern").map(|pattern| Constraint::Pattern(pattern.to_string()));
            let all: Vec<_> = valid.into_iter().chain(pattern).collect();
            let test = if all.is_empty() {
                Test::Skipped("it has neither `validValues` nor `pattern`".into())
            } else {
                on_field(Fault::Breaks(all))
            };
            ("invalid values", test)
        }
        Metric::DuplicateValues => match (list("properties"), node) {
            (Some(names @ [_, ..]), _) => {
                let names: Vec<_> = names.iter().map(Value::to_string).collect();
                let find = |name: &String| table.find(name).ok_or_else(|| name.clone());
                let test = match names.iter().map(find).collect() {
                    Ok(nodes) => Test::Duplicates(nodes),
                    Err(name) => Test::Faulty(format!("the contract has no field `{name}`")),
                };
                return (format!("duplicate values of {}", names.join(", ")), test);
            }
            (_, Some(node)) => ("duplicate values", Test::Duplicates(vec![node])),
            (_, None) => {
                let columns =
                    (0..table.nodes.len()).filter(|node| table.nodes[*node].parent.is_none());
                ("duplicate rows", Test::Duplicates(columns.collect()))
            }
        },
        Metric::Other(name) => (
            name.as_str(),
            Test::Skipped(format!("`{name}` is not a metric of the standard")),
        ),
    };
    (label.to_owned(), test)
}
