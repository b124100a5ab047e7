//! Rules and metadata as other teams get them: without credentials, and otherwise able to run.

use serde_json::Value as Json;

use super::{Annotations, Metadata, Presets, Rule, RuleSet, VERSION};
use crate::redact::{REPLACEMENT, code_without_secrets, is_secret_setting, without_secrets};

impl Metadata {
    fn concealed(&self) -> Self {
        let mut own = self.clone();
        for (key, value) in &mut own.properties {
            // An `ENCRYPT` rule finds the name of its key here.
            let is_needed = key == VERSION || key.starts_with("encrypt.");
            *value = match self.sensitive.contains(key) && !is_needed {
                false if !is_secret_setting(key, value) => without_secrets(value),
                _ => REPLACEMENT.to_owned(),
            };
        }
        own
    }
}

impl Rule {
    pub(super) fn concealed(&self) -> Self {
        let mut own = self.clone();
        for (key, value) in &mut own.params {
            *value = match is_secret_setting(key, value) {
                true => REPLACEMENT.to_owned(),
                false => code_without_secrets(value),
            };
        }
        for (key, value) in &mut own.other {
            if let Json::String(text) = value {
                *text = match key.as_str() {
                    "doc" => without_secrets(text),
                    _ => code_without_secrets(text),
                };
            }
        }
        own
    }
}

impl RuleSet {
    fn concealed(&self) -> Self {
        let each = |rules: &[Rule]| rules.iter().map(Rule::concealed).collect();
        Self {
            migration_rules: each(&self.migration_rules),
            domain_rules: each(&self.domain_rules),
            encoding_rules: each(&self.encoding_rules),
            other: self.other.clone(),
        }
    }
}

impl Annotations {
    /// Without credentials, and without the values of the properties that are listed as `sensitive`.
    pub fn concealed(&self) -> Self {
        Self {
            metadata: self.metadata.as_ref().map(Metadata::concealed),
            rule_set: self.rule_set.as_ref().map(RuleSet::concealed),
        }
    }
}

impl Presets {
    /// As [`Annotations::concealed`]. A property may be listed in one layer and set in the other.
    pub fn concealed(&self) -> Self {
        let layers = [&self.default_metadata, &self.override_metadata];
        let [default_metadata, override_metadata] = layers.map(|layer| {
            let mut own = layer.clone()?;
            let listed = own.sensitive.clone();
            let all = layers.into_iter().flatten().flat_map(|one| &one.sensitive);
            own.sensitive.extend(all.cloned());
            Some(Metadata {
                sensitive: listed,
                ..own.concealed()
            })
        });
        Self {
            default_metadata,
            override_metadata,
            default_rule_set: self.default_rule_set.as_ref().map(RuleSet::concealed),
            override_rule_set: self.override_rule_set.as_ref().map(RuleSet::concealed),
        }
    }
}
