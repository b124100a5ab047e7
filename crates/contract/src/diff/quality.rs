//! Quality rules, matched by what they measure and judged by what they let pass.

use std::collections::HashMap;

use super::implication::{Guarantees, sole_field};
use super::indexes::{MAX_SHOWN_SQL, constraint};
use super::rules::*;
use super::thresholds::{Passing, Scale};
use super::{Differ, Paths, canonical, documentation, owner};
use crate::odcs::shapes::QUALITY;
use crate::odcs::vocabulary::{OPERATORS, metric_name};
use crate::redact::comparing::{rule_blanked, words_blanked};
use crate::sql::rules::is_in_sql;
use crate::{Check, Metric, QualityRule, Threshold, Value, words};

/// The rules that measure one thing.
struct Group<'a> {
    measure: String,
    rules: Vec<&'a QualityRule>,
}

impl Group<'_> {
    fn first(&self) -> &QualityRule {
        self.rules[0]
    }

    /// What passes without an error, and what passes without even a warning.
    fn passing(&self) -> (Option<Passing>, Passing) {
        let scale = match &self.first().check {
            Check::Metric {
                metric: Metric::Other(_),
                ..
            } => Scale::Any,
            Check::Metric { .. } if is_percentage(self.first()) => Scale::Percent,
            Check::Metric { .. } => Scale::Count,
            _ => Scale::Any,
        };
        let of = |rules: &[&QualityRule]| {
            Passing::of(
                rules.iter().flat_map(|r| r.thresholds.iter().copied()),
                scale,
            )
        };
        let errors: Vec<_> = self
            .rules
            .iter()
            .copied()
            .filter(|rule| !rule.is_warning())
            .collect();
        ((!errors.is_empty()).then(|| of(&errors)), of(&self.rules))
    }

    fn demands_all_of(&self, other: &Self) -> bool {
        let ((errors, all), (other_errors, other_all)) = (self.passing(), other.passing());
        all.is_within(&other_all)
            && other_errors.is_none_or(|other| errors.is_some_and(|own| own.is_within(&other)))
    }

    fn passes_zero(&self) -> bool {
        Passing::of([Threshold::Equal(0.0)].into_iter(), Scale::Any).is_within(&self.passing().1)
    }

    fn demand(&self) -> String {
        match self.passing() {
            (None, warned) => format!("{warned}, as a warning"),
            (Some(failed), warned) if failed == warned => failed.to_string(),
            (Some(failed), warned) => format!("{failed}, and {warned} as a warning"),
        }
    }

    fn definition(&self) -> String {
        format!("{}: {}", self.measure, self.demand())
    }

    fn shown(&self) -> String {
        let described: Vec<String> = self
            .rules
            .iter()
            .take(3)
            .map(|rule| rule.describe())
            .collect();
        format!("“{}”", words::excerpt(&described.join("; "), 120))
    }

    /// Wherever it stands, a rule on one field's duplicates concerns that field's readers.
    fn path(&self, owner: &str, guarantees: &Guarantees) -> String {
        let indexed = || guarantees.index(self.first())?.field.clone();
        sole_field(self.first())
            .or_else(indexed)
            .map_or(owner.to_owned(), |name| format!("{owner}.{name}"))
    }

    /// Rules of one family can stand in for each other.
    fn family(&self) -> &str {
        match &self.first().check {
            // Its words are SQL, so other words are another promise.
            Check::Text if is_in_sql(self.first()) => "constraint",
            Check::Text => "text",
            Check::Sql { .. } => "sql",
            Check::Custom { .. } => "custom",
            Check::Metric { metric, .. } => metric_name(metric),
        }
    }

    fn wording(&self) -> Vec<String> {
        canonical::set(self.rules.iter().map(|rule| {
            let description = rule.description.as_deref().map(words_blanked);
            let texts = [&rule.name, &description.map(String::from)].map(canonical::prose);
            // A rule with two limits is written as two rules, and only one can have the id.
            format!("{texts:?} {}", documentation::extra(&rule.extra, &["id"]))
        }))
    }
}

/// No bad row is the same in rows and in percent.
fn is_percentage(rule: &QualityRule) -> bool {
    use crate::Threshold::{AtMost, Equal};
    rule.percent
        && !rule
            .thresholds
            .iter()
            .all(|t| *t == Equal(0.0) || *t == AtMost(0.0))
}

fn measure(rule: &QualityRule, rename: &dyn Fn(&str) -> String) -> String {
    // An outside tool takes its parameters from whatever the standard does not define.
    let parameters = || documentation::extra(&rule.extra, &QUALITY.key_names().collect::<Vec<_>>());
    let mut parts = match &rule.check {
        Check::Text => vec![
            "text".into(),
            [&rule.description, &rule.name]
                .into_iter()
                .flatten()
                .map(|text| crate::words::one_line(&words_blanked(text)))
                .find(|text| !text.is_empty())
                .unwrap_or_default(),
        ],
        Check::Sql { query } => vec!["sql".into(), canonical::sql(&rule_blanked(query))],
        Check::Custom {
            engine,
            implementation,
        } => {
            // The same definition may be a map or YAML text. Anchors would give each rule its own budget.
            let parsed = implementation
                .as_str()
                .filter(|text| !text.contains('&'))
                .and_then(|text| crate::yaml::parse_value(text).ok());
            let parsed = parsed.filter(|value| matches!(value, Value::Map(_) | Value::List(_)));
            vec![
                engine.to_lowercase(),
                canonical::rule(parsed.as_ref().unwrap_or(implementation)),
                parameters(),
            ]
        }
        Check::Metric { metric, arguments } => {
            let argument = |(key, value): &(String, Value)| match value {
                Value::List(items) => {
                    let items = items.iter().map(canonical::datum);
                    let items = canonical::set(items.map(|item| {
                        if key == "properties" {
                            rename(&item)
                        } else {
                            item
                        }
                    }));
                    format!("{key}=[{}]", items.join(", "))
                }
                _ => format!("{key}={}", canonical::datum(value)),
            };
            let own = matches!(metric, Metric::Other(_))
                .then(parameters)
                .unwrap_or_default();
            vec![
                metric_name(metric).to_owned(),
                canonical::set(arguments.iter().map(argument)).join(" "),
                own,
            ]
        }
    };
    // Operators on something other than a number.
    parts.push(canonical::entries(
        rule.extra
            .keys
            .iter()
            .filter(|(key, _)| OPERATORS.contains(&key.as_str())),
    ));
    parts.extend(is_percentage(rule).then(|| "in percent".to_owned()));
    parts.retain(|part| !part.is_empty());
    parts.join(" ")
}

fn groups<'a>(rules: Vec<&'a QualityRule>, rename: &dyn Fn(&str) -> String) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    let mut places = HashMap::new();
    for rule in rules {
        let measure = measure(rule, rename);
        let place = *places.entry(measure.clone()).or_insert(groups.len());
        match groups.get_mut(place) {
            Some(group) => group.rules.push(rule),
            None => groups.push(Group {
                measure,
                rules: vec![rule],
            }),
        }
    }
    groups
}

impl Differ {
    pub(super) fn quality(
        &mut self,
        old: Vec<&QualityRule>,
        new: Vec<&QualityRule>,
        guarantees: &Guarantees,
        paths: Paths,
    ) {
        if old == new {
            return;
        }
        let path = paths.old;
        let rename = |name: &str| {
            let renamed = self.renamed.get(&format!("{path}.{name}"));
            renamed
                .and_then(|new| new.get(paths.new.len() + 1..))
                .unwrap_or(name)
                .to_owned()
        };
        let old = groups(old, &rename);
        let implied: Vec<bool> = old
            .iter()
            .map(|group| {
                group.passes_zero() && guarantees.leave_nothing_for(group.first(), &rename)
            })
            .collect();
        let new = groups(new, &str::to_owned);
        let mut arriving: HashMap<&str, &Group> =
            new.iter().map(|group| (&*group.measure, group)).collect();
        let mut leaving = Vec::new();
        for (before, is_implied) in old.iter().zip(implied) {
            let path = &before.path(path, guarantees);
            let after = arriving.remove(&*before.measure);
            let is_replaced =
                is_implied || (before.passes_zero() && guarantees.list_values_for(before.first()));
            // A looser rule takes nothing away while another promise keeps the old one.
            match after.filter(|after| !is_replaced || after.demands_all_of(before)) {
                Some(after) => self.same_measure(before, after, path),
                None if is_implied => {
                    let message = format!(
                        "The quality rule {} of {} gave way to a stricter promise",
                        before.shown(),
                        owner(path)
                    );
                    self.report(&QUALITY_RULE_TIGHTENED, path, message)
                        .about(&before.measure)
                        .values(Some(&before.demand()), None);
                }
                None if is_replaced => {
                    let message = format!(
                        "The quality rule {} of {} gave way to a list that also allows other values",
                        before.shown(),
                        owner(path)
                    );
                    self.report(&ALLOWED_VALUE_ADDED, path, message)
                        .about(&before.measure)
                        .values(Some(&before.demand()), None);
                }
                None => leaving.push(before),
            }
        }
        let mut successors: HashMap<&str, Vec<&Group>> = HashMap::new();
        for group in new
            .iter()
            .rev()
            .filter(|group| arriving.contains_key(&*group.measure))
        {
            successors.entry(group.family()).or_default().push(group);
        }
        for before in leaving {
            let after = successors.get_mut(before.family()).and_then(Vec::pop);
            if let Some(after) = after {
                arriving.remove(&*after.measure);
            }
            self.other_measure(before, after, &before.path(path, guarantees));
        }
        for after in new
            .iter()
            .filter(|group| arriving.contains_key(&*group.measure))
        {
            let message = format!(
                "The quality rule {} was added to {}",
                after.shown(),
                owner(paths.new)
            );
            self.report(&QUALITY_RULE_ADDED, paths.new, message)
                .about(&after.measure)
                .values(None, Some(&after.demand()));
        }
    }

    fn same_measure(&mut self, old: &Group, new: &Group, path: &str) {
        if old.passing() == new.passing() {
            if old.wording() != new.wording() {
                let message = format!(
                    "The notes on the quality rule {} of {} changed",
                    old.shown(),
                    owner(path)
                );
                self.report(&METADATA_CHANGED, path, message)
                    .about(&old.measure);
            }
            return;
        }
        let (rule, verb) = if new.demands_all_of(old) {
            (&QUALITY_RULE_TIGHTENED, "tightened")
        } else {
            (&QUALITY_RULE_LOOSENED, "loosened")
        };
        let (before, after) = (old.demand(), new.demand());
        let message = format!(
            "The quality rule {} of {} was {verb} from `{before}` to `{after}`",
            old.shown(),
            owner(path)
        );
        self.report(rule, path, message)
            .about(&old.measure)
            .values(Some(&before), Some(&after));
    }

    fn other_measure(&mut self, old: &Group, new: Option<&Group>, path: &str) {
        let which = format!("The quality rule {} of {}", old.shown(), owner(path));
        let (rule, message) = match new {
            None => (&QUALITY_RULE_REMOVED, format!("{which} was removed")),
            Some(new) if new.family() == "text" => (
                match new.demands_all_of(old) {
                    true => &QUALITY_RULE_REWORDED,
                    false => &QUALITY_RULE_LOOSENED,
                },
                format!("{which} now reads {}", new.shown()),
            ),
            Some(new) if new.family() == "constraint" => {
                let [before, after] = [old, new].map(|group| constraint(group.first()));
                let [before, after] = words::contrast([&before, &after], MAX_SHOWN_SQL);
                let message = format!(
                    "The constraint `{before}` of {} gave way to `{after}`, which may allow rows that it forbade",
                    owner(path)
                );
                (&QUALITY_RULE_REPLACED, message)
            }
            Some(new) => {
                let [before, after] = words::contrast([&old.measure, &new.measure], 120);
                (
                    &QUALITY_RULE_REPLACED,
                    format!("{which} measured `{before}` and now measures `{after}`"),
                )
            }
        };
        self.report(rule, path, message)
            .about(&old.measure)
            .values(Some(&old.demand()), new.map(Group::definition).as_deref());
    }
}
