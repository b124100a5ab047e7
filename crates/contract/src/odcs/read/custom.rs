//! The `customProperties` that mean something to Countersign.

use std::time::Duration;

use super::Reader;
use crate::lint::rules::{INVALID_POLICY, INVALID_VALUE, UNKNOWN_KEY};
use crate::quantity::parse_duration;
use crate::yaml::Node;
use crate::{Contract, Extra, Field, Object, OnSilence, Pii, Value, words};

const ON_CONTRACT: [&str; 8] = [
    "noticePeriod",
    "onSilence",
    "migrationWindow",
    "upstream",
    "registrySubject",
    "rateLimits",
    "compliance",
    "owner",
];
const ON_FIELD: [&str; 7] = [
    "pii",
    "renamedFrom",
    "sunset",
    "unit",
    "timezone",
    "deprecated",
    "precision",
];

/// Whether the model holds this custom property's value, so that only its wording is extra.
pub(crate) fn is_modelled_property(entry: &Value) -> bool {
    let name = words::squash(entry.get("property").and_then(Value::as_str).unwrap_or(""));
    let is_annotated = matches!(entry, Value::Map(keys) if keys.len() > 2);
    is_annotated
        && ON_CONTRACT
            .iter()
            .chain(&ON_FIELD)
            .any(|known| known.eq_ignore_ascii_case(&name))
}

/// Offers each property to `take`, by its name as written, and keeps those that it leaves.
/// A taken one is kept too if it has a description or an id.
pub(super) fn sort_out(
    list: Option<&Node>,
    extra: &mut Extra,
    mut take: impl FnMut(&Node, &Node) -> bool,
) {
    let Some(list) = list else { return };
    if list.is_map() && list.get("property").is_none() {
        for entry in list.entries() {
            let name = Node {
                span: entry.key_span,
                kind: crate::yaml::Kind::Text(entry.key.clone()),
            };
            if !take(&name, &entry.value) {
                extra.custom_properties.push(Value::Map(vec![
                    ("property".into(), name.to_value()),
                    ("value".into(), entry.value.to_value()),
                ]));
            }
        }
        return;
    }
    for item in list.items() {
        let nothing = Node {
            span: item.span,
            kind: crate::yaml::Kind::Null,
        };
        let value = item.get("value").unwrap_or(&nothing);
        let taken = item.get("property").is_some_and(|name| take(name, value));
        if !taken || item.entries().len() > 2 {
            extra.custom_properties.push(item.to_value());
        }
    }
}

fn squashed(name: &Node) -> String {
    words::squash(name.text().unwrap_or(""))
}

impl Reader<'_> {
    pub(super) fn contract_properties(&mut self, root: &Node, contract: &mut Contract) {
        let mut extra = std::mem::take(&mut contract.extra);
        let mut policy_seen = Vec::new();
        let mut take = |name: &Node, value: &Node| {
            let key = squashed(name);
            if matches!(
                key.as_str(),
                "noticeperiod" | "migrationwindow" | "onsilence"
            ) {
                if policy_seen.contains(&key) {
                    let message = format!("{} is set twice", name.shown());
                    self.problems.push(INVALID_POLICY.at(name.span, message));
                } else {
                    policy_seen.push(key.clone());
                }
            }
            let policy = &mut contract.policy;
            match key.as_str() {
                "noticeperiod" => self.policy_period(name, value, &mut policy.notice_period),
                "migrationwindow" => self.policy_period(name, value, &mut policy.migration_window),
                "onsilence" => self.on_silence(value, &mut policy.on_silence),
                "upstream" if super::is_list_of_scalars(value) => contract.upstream = names(value),
                "compliance" if super::is_list_of_scalars(value) => {
                    contract.terms.compliance = names(value);
                }
                _ if value.text().is_none() => {
                    return self.suggest_property(name, &ON_CONTRACT[..5]);
                }
                "registrysubject" => contract.registry_subject = value.string(),
                "ratelimits" | "ratelimit" => contract.terms.rate_limits = value.string(),
                "owner" if contract.owner.is_none() => contract.owner = value.string(),
                _ => return self.suggest_property(name, &ON_CONTRACT[..5]),
            }
            true
        };
        sort_out(root.get("customProperties"), &mut extra, &mut take);
        // A policy written at the top level is not ODCS, but ignoring it would be worse.
        for entry in root
            .stated()
            .filter(|entry| ON_CONTRACT[..5].contains(&&*entry.key))
        {
            let name = Node {
                span: entry.key_span,
                kind: crate::yaml::Kind::Text(entry.key.clone()),
            };
            if take(&name, &entry.value) {
                extra.keys.retain(|(key, _)| *key != entry.key);
            }
        }
        contract.extra = extra;
    }

    fn policy_period(&mut self, name: &Node, value: &Node, period: &mut Duration) {
        match value.text().and_then(parse_duration) {
            Some(duration) => *period = duration,
            None => {
                let message = format!(
                    "{} must be a duration, but it is {}",
                    name.shown(),
                    value.shown()
                );
                let problem = INVALID_POLICY.at(value.span, message);
                self.problems
                    .push(problem.hint("write it with a unit: `14 days`, `2w` or `P14D`"));
            }
        }
    }

    fn on_silence(&mut self, value: &Node, on_silence: &mut OnSilence) {
        match squashed(value).as_str() {
            "block" => *on_silence = OnSilence::Block,
            "proceed" => *on_silence = OnSilence::Proceed,
            other => {
                let message = format!(
                    "`onSilence` must be `block` or `proceed`, but it is {}",
                    value.shown()
                );
                let suggestion = words::closest(other, ["block", "proceed"]);
                self.problems.push(
                    INVALID_POLICY
                        .at(value.span, message)
                        .did_you_mean(suggestion),
                );
            }
        }
    }

    /// A misspelt `renamedFrom` is a valid custom property, and would silently do nothing.
    fn suggest_property(&mut self, name: &Node, known: &[&str]) -> bool {
        let written = name.text().unwrap_or("");
        let near = words::closest(
            written,
            known.iter().copied().filter(|known| known.len() > 4),
        )
        .or_else(|| (known.contains(&"pii") && is_like_pii(written)).then_some("pii"));
        if near.is_some_and(|near| words::squash(near) != words::squash(written)) {
            let message = format!("the custom property {} has no effect", name.shown());
            self.problems
                .push(UNKNOWN_KEY.at(name.span, message).did_you_mean(near));
        }
        false
    }

    pub(super) fn object_properties(&mut self, node: &Node, object: &mut Object) {
        sort_out(
            node.get("customProperties"),
            &mut object.extra,
            |name, value| {
                match (squashed(name).as_str(), value.flag()) {
                    ("registrysubject", _) if value.text().is_some() => {
                        object.registry_subject = value.string()
                    }
                    ("relationships", _) if are_relationships(value) => {
                        object.relationships.extend(self.relationships(value))
                    }
                    ("renamedfrom", _) => object.former_names = value.strings(),
                    ("deprecated", Some(flag)) => object.deprecated = flag,
                    _ => return self.suggest_property(name, &["registrySubject", "renamedFrom"]),
                }
                true
            },
        );
    }

    pub(super) fn field_properties(&mut self, node: &Node, field: &mut Field) {
        let mut declared = node.get("pii").and_then(pii);
        let mut extra = std::mem::take(&mut field.extra);
        sort_out(node.get("customProperties"), &mut extra, |name, value| {
            match squashed(name).as_str() {
                "pii" if pii(value).is_some() => declared = pii(value),
                "relationships" if are_relationships(value) => {
                    field.relationships.extend(self.relationships(value))
                }
                "renamedfrom" => field.former_names = value.strings(),
                "logicaltypeoptions" if value.is_map() => self.options(value, field),
                "sunset" => return self.sunset(value, field),
                _ if value.text().is_none() => return self.suggest_property(name, &ON_FIELD[..5]),
                "unit" => field.unit = value.string(),
                "timezone" if value.flag().is_none() => field.timezone = value.string(),
                "deprecated" if value.flag().is_some() => {
                    field.deprecated = value.flag() == Some(true)
                }
                "precision" if value.integer::<u32>().is_some() => {
                    field.constraints.precision = value.integer()
                }
                "scale" if value.integer::<u32>().is_some() => {
                    field.constraints.scale = value.integer()
                }
                "logicaltype" if value.text() == Some("map") => {
                    field.logical_type = Some(crate::LogicalType::Map)
                }
                _ => return self.suggest_property(name, &ON_FIELD[..5]),
            }
            true
        });
        field.extra = extra;
        field.pii = declared
            .unwrap_or_else(|| Pii::implied_by(field.classification.as_deref(), &field.tags));
    }

    pub(super) fn sunset(&mut self, value: &Node, field: &mut Field) -> bool {
        let text = value.text().unwrap_or("").trim();
        field.sunset = text.get(..10).unwrap_or(text).parse().ok();
        if field.sunset.is_none() {
            let message = format!("`sunset` must be a date, but it is {}", value.shown());
            self.problems.push(
                INVALID_VALUE
                    .at(value.span, message)
                    .hint("write it as `2027-03-31`"),
            );
        }
        field.sunset.is_some()
    }
}

/// One wrong letter in so short a name is no sign: `pci` and `phi` are flags of their own.
fn is_like_pii(name: &str) -> bool {
    let near = [
        "pi",
        "ppi",
        "ipi",
        "piii",
        "ppii",
        "pll",
        "ispii",
        "haspii",
        "containspii",
    ];
    near.contains(&words::squash(name).as_str())
}

fn are_relationships(value: &Node) -> bool {
    value.items().iter().all(|item| item.get("to").is_some())
}

/// `Some(None)` is an explicit "not personal data".
fn pii(value: &Node) -> Option<Option<Pii>> {
    Some(match value.flag() {
        Some(flag) => flag.then(Pii::default),
        None if squashed(value) == "none" => None,
        None if value.is_list() && value.items().len() == 1 => return pii(&value.items()[0]),
        None if value.is_map() => Some(Pii {
            category: value
                .get("category")
                .and_then(pii)
                .flatten()
                .and_then(|pii| pii.category),
        }),
        None => {
            let categories = Some(value.strings()).filter(|all| !all.is_empty())?;
            Some(Pii {
                category: Some(categories.join(", ")),
            })
        }
    })
}

/// A list, or one text with commas.
fn names(value: &Node) -> Vec<String> {
    match value.text() {
        Some(text) => text
            .split(',')
            .map(str::trim)
            .filter(|n| !n.is_empty())
            .map(str::to_owned)
            .collect(),
        None => value.strings(),
    }
}
