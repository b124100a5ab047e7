//! What a schema's rules do to its messages, as parts that a bound contract compares.

use std::collections::{BTreeMap, BTreeSet};

use contract::{Field, Object, SchemaParts};
use serde_json::json;

use super::{Annotations, Kind, Mode, Rule};

/// The parts in which Avro and JSON Schema, and Protobuf, keep a field's own tags.
const INLINE_TAGS: [&str; 2] = ["`confluent:tags`", "the option `confluent.field_meta`"];

impl Rule {
    /// A condition that only producers check leaves the readers with a part of what they had.
    fn reaches_readers(&self) -> bool {
        self.kind != Kind::Condition || self.mode != Mode::Write
    }

    /// Whether it runs on a write or an upgrade, and whether on the way back.
    fn directions(&self) -> [bool; 2] {
        match self.mode {
            Mode::Write | Mode::Upgrade => [true, false],
            Mode::Read | Mode::Downgrade => [false, true],
            Mode::WriteRead | Mode::UpDown => [true, true],
        }
    }
}

impl Annotations {
    fn enabled_rules(&self) -> impl Iterator<Item = &Rule> {
        let lists = (self.rule_set.iter())
            .flat_map(|own| [&own.migration_rules, &own.domain_rules, &own.encoding_rules]);
        lists.flatten().filter(|rule| !rule.disabled)
    }

    /// Each with a digest of its list and of the transforms that it follows there, since those
    /// decide which values it gets. Conditions change no value, so their own order is free.
    fn placed_rules(&self) -> Vec<(&Rule, String)> {
        let lists = (self.rule_set.iter())
            .flat_map(|own| [&own.migration_rules, &own.domain_rules, &own.encoding_rules]);
        let mut placed = Vec::new();
        for (number, list) in lists.enumerate() {
            let mut earlier = [number.to_string(), number.to_string()];
            for rule in list.iter().filter(|rule| !rule.disabled) {
                let mut place = String::new();
                let passes = earlier.iter_mut().zip(rule.directions());
                for (transforms, _) in passes.filter(|(_, runs)| *runs) {
                    place.push_str(transforms);
                    if rule.kind == Kind::Transform {
                        *transforms = SchemaParts::digest(&format!("{transforms} {}", rule.name));
                    }
                }
                placed.push((rule, place));
            }
        }
        placed
    }

    /// Neither a rule's `doc` nor its credentials count.
    fn rule_parts(&self) -> Vec<(String, String)> {
        let properties = self.metadata.iter().flat_map(|own| &own.properties);
        let keys = BTreeMap::from_iter(properties.filter(|(key, _)| key.starts_with("encrypt.")));
        let keys = SchemaParts::digest(&json!(keys).to_string());
        let shared = json!(self.rule_set.as_ref().map(|own| &own.other));
        let shared = SchemaParts::digest(&shared.to_string());
        let part = |(rule, place): (&Rule, String)| {
            let mut own = rule.without_credentials();
            own.other.remove("doc");
            let keys = rule.encrypts().then_some(&keys);
            let lead = match rule.reaches_readers() {
                true => SchemaParts::RULE,
                false => "the condition ",
            };
            let value = SchemaParts::digest(&json!([own, keys, shared, place]).to_string());
            (format!("{lead}`{}`", rule.name), value)
        };
        self.placed_rules().into_iter().map(part).collect()
    }

    /// The tags by which the rules that reach readers choose their fields.
    fn telling_tags(&self) -> BTreeSet<&String> {
        let rules = self.enabled_rules().filter(|rule| rule.reaches_readers());
        rules.flat_map(|rule| &rule.tags).collect()
    }

    /// Those that the metadata gives, by the last step of their path. `*` is for any field.
    fn tags_by_field(&self) -> BTreeMap<&str, String> {
        let telling = self.telling_tags();
        let mut found = BTreeMap::<&str, String>::new();
        for (path, tags) in self.metadata.iter().flat_map(|own| &own.tags) {
            let name = path.rsplit('.').next().unwrap_or(path);
            let name = if name.contains(['*', '?']) { "*" } else { name };
            for tag in tags.iter().filter(|tag| telling.contains(tag)) {
                let own = found.entry(name).or_default();
                own.extend([path, "\0", tag, "\0"]);
            }
        }
        for tags in found.values_mut() {
            *tags = SchemaParts::digest(tags);
        }
        found
    }

    /// The same for annotations that do the same to messages. `None` if they do nothing.
    pub fn effect(&self) -> Option<String> {
        let parts = self.rule_parts();
        let whole = || json!([parts, self.tags_by_field()]).to_string();
        (!parts.is_empty()).then(|| SchemaParts::digest(&whole()))
    }

    pub(in crate::registry) fn add_parts(&self, objects: &mut [Object]) {
        let (parts, tagged) = (self.rule_parts(), self.tags_by_field());
        let has_telling_tags = !self.telling_tags().is_empty();
        let mut add_tags = |field: &mut Field| {
            let own = field.extra.schema_parts.iter().flat_map(|own| &own.all);
            let inline = own.filter(|(name, _)| INLINE_TAGS.contains(&name.as_str()));
            let given = [field.name.as_str(), "*"].map(|name| tagged.get(name));
            let tags = inline
                .map(|(_, value)| value)
                .chain(given.into_iter().flatten());
            let tags = String::from_iter(tags.map(String::as_str));
            if has_telling_tags && !tags.is_empty() {
                let name = format!("{}for its tags", SchemaParts::RULE);
                field.extra.add_part(name, tags);
            }
        };
        // One without parts is gone from the schema, and only keeps its place.
        for object in objects
            .iter_mut()
            .filter(|own| own.extra.schema_parts.is_some())
        {
            for (name, value) in &parts {
                object.extra.add_part(name, value);
            }
            for field in &mut object.fields {
                field.visit_mut(&mut add_tags);
            }
        }
    }
}
