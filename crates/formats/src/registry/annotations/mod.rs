//! The `metadata` and `ruleSet` that come with a schema. Clients carry the rules out; a registry
//! checks, merges and serves them.

mod concealing;
mod effects;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use contract::words::excerpt;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value as Json;

/// A property that the registry keeps at the number of the version, once it is there.
const VERSION: &str = "confluent:version";
const MAX_RULE_NAME_LENGTH: usize = 64;
const MAX_BYTES: usize = 1 << 20;

/// A part that is `None` was left out, and an empty one takes the place of what would be inherited.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Annotations {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Metadata>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule_set: Option<RuleSet>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metadata {
    /// By the path of a field.
    #[serde(
        deserialize_with = "or_empty",
        skip_serializing_if = "BTreeMap::is_empty"
    )]
    tags: BTreeMap<String, BTreeSet<String>>,
    #[serde(deserialize_with = "texts", skip_serializing_if = "BTreeMap::is_empty")]
    properties: BTreeMap<String, String>,
    #[serde(
        deserialize_with = "or_empty",
        skip_serializing_if = "BTreeSet::is_empty"
    )]
    sensitive: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RuleSet {
    #[serde(deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    migration_rules: Vec<Rule>,
    #[serde(deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    domain_rules: Vec<Rule>,
    #[serde(deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    encoding_rules: Vec<Rule>,
    /// Such as `enableAt`. What a later client knows must not get lost on the way.
    #[serde(flatten, deserialize_with = "stated")]
    other: BTreeMap<String, Json>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Rule {
    #[serde(deserialize_with = "or_empty")]
    name: String,
    #[serde(deserialize_with = "or_empty")]
    kind: Kind,
    #[serde(deserialize_with = "or_empty")]
    mode: Mode,
    #[serde(rename = "type", deserialize_with = "or_empty")]
    executor: String,
    #[serde(
        deserialize_with = "or_empty",
        skip_serializing_if = "BTreeSet::is_empty"
    )]
    tags: BTreeSet<String>,
    #[serde(deserialize_with = "texts", skip_serializing_if = "BTreeMap::is_empty")]
    params: BTreeMap<String, String>,
    #[serde(deserialize_with = "or_empty")]
    disabled: bool,
    /// `doc`, `expr`, `onSuccess` and `onFailure` among them.
    #[serde(flatten, deserialize_with = "stated")]
    other: BTreeMap<String, Json>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Kind {
    #[default]
    Transform,
    Condition,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Upgrade,
    Downgrade,
    UpDown,
    Write,
    Read,
    #[default]
    WriteRead,
}

/// What a subject's or the registry's settings put under and over each new version's annotations.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Presets {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_metadata: Option<Metadata>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub override_metadata: Option<Metadata>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_rule_set: Option<RuleSet>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub override_rule_set: Option<RuleSet>,
}

fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

fn stated<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<String, Json>, D::Error> {
    let mut all = BTreeMap::<String, Json>::deserialize(from)?;
    all.retain(|_, value| !value.is_null() && value != "");
    Ok(all)
}

/// Confluent takes a number or a boolean for its text.
fn texts<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<String, String>, D::Error> {
    let all: BTreeMap<String, Json> = or_empty(from)?;
    let text = |(key, value): (String, Json)| match value {
        Json::Null => None,
        Json::String(text) => Some(Ok((key, text))),
        Json::Bool(_) | Json::Number(_) => Some(Ok((key, value.to_string()))),
        _ => Some(Err(serde::de::Error::custom(format!(
            "`{key}` must be text"
        )))),
    };
    all.into_iter().filter_map(text).collect()
}

trait Part: Clone + Default + PartialEq {
    fn add(&mut self, over: Self);
}

impl Part for Metadata {
    fn add(&mut self, over: Self) {
        self.tags.extend(over.tags);
        self.properties.extend(over.properties);
        self.sensitive.extend(over.sensitive);
    }
}

impl Part for RuleSet {
    fn add(&mut self, over: Self) {
        for (rules, over) in [
            (&mut self.migration_rules, over.migration_rules),
            (&mut self.domain_rules, over.domain_rules),
            (&mut self.encoding_rules, over.encoding_rules),
        ] {
            let replaced: HashSet<&String> = over.iter().map(|rule| &rule.name).collect();
            rules.retain(|rule| !replaced.contains(&rule.name));
            rules.extend(over);
        }
        self.other.extend(over.other);
    }
}

fn merged<T: Part>(layers: [Option<&T>; 3]) -> Option<T> {
    layers
        .into_iter()
        .flatten()
        .cloned()
        .reduce(|mut all, over| {
            all.add(over);
            all
        })
}

fn unless_empty<T: Part>(part: Option<&T>) -> Option<T> {
    part.filter(|part| **part != T::default()).cloned()
}

/// An empty part counts only where it takes the place of one.
fn replacing<T: Part>(part: Option<&T>, previous: Option<&T>) -> Option<T> {
    previous.map_or_else(|| unless_empty(part), |_| part.cloned())
}

fn check_size(value: &impl Serialize) -> Result<(), String> {
    match serde_json::to_vec(value).map_or(0, |bytes| bytes.len()) {
        0..=MAX_BYTES => Ok(()),
        bytes => Err(format!(
            "the rules and metadata have {bytes} bytes, and the limit is 1 MiB"
        )),
    }
}

impl RuleSet {
    fn check(&self) -> Result<(), String> {
        let mut names = HashSet::new();
        for (list, rules) in [
            ("migrationRules", &self.migration_rules),
            ("domainRules", &self.domain_rules),
            ("encodingRules", &self.encoding_rules),
        ] {
            for (place, rule) in rules.iter().enumerate() {
                let fault = match names.insert(&rule.name) {
                    true => rule.fault(list == "migrationRules"),
                    false => Some("has the name of an earlier rule"),
                };
                if let Some(fault) = fault {
                    let name = excerpt(&rule.name, MAX_RULE_NAME_LENGTH);
                    return Err(format!("`{list}[{place}]`, named `{name}`, {fault}"));
                }
            }
        }
        Ok(())
    }
}

impl Rule {
    fn fault(&self, is_migration: bool) -> Option<&'static str> {
        let is_name = self
            .name
            .starts_with(|c: char| c.is_alphabetic() || c == '_')
            && self
                .name
                .chars()
                .all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
            && self.name.chars().count() <= MAX_RULE_NAME_LENGTH;
        let migrates = matches!(self.mode, Mode::Upgrade | Mode::Downgrade | Mode::UpDown);
        let mut texts = ["doc", "expr", "onSuccess", "onFailure"]
            .into_iter()
            .filter_map(|key| self.other.get(key));
        let mut actions = ["onSuccess", "onFailure"]
            .into_iter()
            .filter_map(|key| self.other.get(key)?.as_str());
        Some(if !is_name {
            "needs a name of up to 64 letters, digits, `_` and `-` that starts with a letter or `_`"
        } else if self.executor.is_empty() {
            "has no `type`"
        } else if is_migration && !migrates {
            "needs the mode UPGRADE, DOWNGRADE or UPDOWN"
        } else if migrates && !is_migration {
            "needs the mode WRITE, READ or WRITEREAD"
        } else if !texts.all(Json::is_string) {
            "needs text as its `doc`, `expr`, `onSuccess` and `onFailure`"
        } else if !matches!(self.mode, Mode::UpDown | Mode::WriteRead)
            && actions.any(|all| all.contains(','))
        {
            "has two actions, which need the mode WRITEREAD or UPDOWN"
        } else {
            return None;
        })
    }
}

impl Annotations {
    pub fn is_empty(&self) -> bool {
        self.metadata.is_none() && self.rule_set.is_none()
    }

    /// The error names the rule and its fault.
    pub fn check(&self) -> Result<(), String> {
        check_size(self)?;
        self.rule_set.as_ref().map_or(Ok(()), RuleSet::check)
    }

    pub fn without_empty_parts(&self) -> Self {
        self.after(&Self::default())
    }

    /// As they are meant, when sent to a subject whose latest version has `previous`.
    pub fn after(&self, previous: &Self) -> Self {
        Self {
            metadata: replacing(self.metadata.as_ref(), previous.metadata.as_ref()),
            rule_set: replacing(self.rule_set.as_ref(), previous.rule_set.as_ref()),
        }
    }

    /// With what they leave out taken from `previous`, and the presets under and over them.
    pub fn completed(&self, previous: &Self, presets: &Presets) -> Self {
        Self {
            metadata: merged([
                presets.default_metadata.as_ref(),
                self.metadata.as_ref().or(previous.metadata.as_ref()),
                presets.override_metadata.as_ref(),
            ]),
            rule_set: merged([
                presets.default_rule_set.as_ref(),
                self.rule_set.as_ref().or(previous.rule_set.as_ref()),
                presets.override_rule_set.as_ref(),
            ]),
        }
    }

    pub fn property(&self, key: &str) -> Option<&str> {
        self.metadata
            .as_ref()?
            .properties
            .get(key)
            .map(String::as_str)
    }

    /// As the version with this number stores them.
    pub fn numbered(mut self, version: i64) -> Self {
        if let Some(number) = self
            .metadata
            .as_mut()
            .and_then(|own| own.properties.get_mut(VERSION))
        {
            *number = version.to_string();
        }
        self
    }

    /// Whether they ask for a version that is stored with `stored`. Its number counts where it is stated.
    pub fn asks_for(&self, stored: &Self, version: i64) -> bool {
        let unnumbered = |own: &Self| {
            let mut metadata = own.metadata.clone().unwrap_or_default();
            metadata.properties.remove(VERSION);
            metadata
        };
        match (self.property(VERSION), stored.property(VERSION)) {
            (Some(asked), None) if asked != version.to_string() => false,
            (Some(_), None) | (None, Some(_)) => {
                self.rule_set == stored.rule_set && unnumbered(self) == unnumbered(stored)
            }
            _ => self == stored,
        }
    }
}

impl Presets {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn check(&self) -> Result<(), String> {
        check_size(self)?;
        let rule_sets = [&self.default_rule_set, &self.override_rule_set];
        rule_sets.into_iter().flatten().try_for_each(RuleSet::check)
    }

    /// What `change` leaves out stays, and what it gives as empty goes.
    pub fn changed_by(&self, change: &Self) -> Self {
        fn part<T: Part>(old: &Option<T>, new: &Option<T>) -> Option<T> {
            unless_empty(new.as_ref().or(old.as_ref()))
        }
        Self {
            default_metadata: part(&self.default_metadata, &change.default_metadata),
            override_metadata: part(&self.override_metadata, &change.override_metadata),
            default_rule_set: part(&self.default_rule_set, &change.default_rule_set),
            override_rule_set: part(&self.override_rule_set, &change.override_rule_set),
        }
    }
}
