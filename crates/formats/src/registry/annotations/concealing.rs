//! Rules and metadata as other teams get them: without credentials, and otherwise able to run.

use contract::redact::{
    REPLACEMENT, code_without_secrets, is_secret_setting, may_be_secret, without_secrets,
};
use serde_json::Value as Json;

use super::{Annotations, Metadata, Presets, Rule, RuleSet, VERSION};

/// All that Confluent's clients read from a rule that encrypts. Their KMS drivers take credentials
/// from the client's own settings.
const ENCRYPTION_PARAMS: [&str; 7] = [
    "encrypt.alternate.kms.key.ids",
    "encrypt.dek.algorithm",
    "encrypt.dek.expiry.days",
    "encrypt.kek.name",
    "encrypt.kms.key.id",
    "encrypt.kms.type",
    "preserve.source.fields",
];
/// How the drivers' credentials end whose names do not give them away.
const KMS_CREDENTIALS: [&str; 6] = [
    "access.key.id",
    "app.role.id",
    "private.key",
    "private.key.id",
    "secret.id",
    "token.id",
];

fn is_credential(key: &str, value: &str) -> bool {
    is_secret_setting(key, value)
        || (KMS_CREDENTIALS.iter().any(|own| key.ends_with(own)) && may_be_secret(value))
}

impl Metadata {
    fn concealed(&self) -> Self {
        let mut own = self.clone();
        for (key, value) in &mut own.properties {
            // An `ENCRYPT` rule finds the name of its key here.
            let is_needed = key == VERSION || key.starts_with("encrypt.");
            *value = match self.sensitive.contains(key) && !is_needed {
                false if !is_credential(key, value) => without_secrets(value),
                _ => REPLACEMENT.to_owned(),
            };
        }
        own
    }
}

impl Rule {
    pub(super) fn encrypts(&self) -> bool {
        self.executor.to_ascii_uppercase().starts_with("ENCRYPT")
    }

    fn concealed(&self) -> Self {
        let mut own = self.without_credentials();
        for (key, value) in &mut own.params {
            let is_harmless = ENCRYPTION_PARAMS.contains(&key.as_str())
                || matches!(value.as_str(), "true" | "false");
            if self.encrypts() && !is_harmless {
                REPLACEMENT.clone_into(value);
            }
        }
        own
    }

    /// It keeps a parameter that is not known, since that may change what the rule does.
    pub(super) fn without_credentials(&self) -> Self {
        let mut own = self.clone();
        for (key, value) in &mut own.params {
            *value = match is_credential(key, value) {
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
