//! Objects and fields that come, go, move or change their names.

use super::implication::Guarantees;
use super::matching::{Ground, Identity, Matching};
use super::rules::*;
use super::{Differ, Level, Paths, dropped_tag};
use crate::{Field, Object};

impl Differ {
    pub(super) fn objects(&mut self, old: &[Object], new: &[Object]) {
        let matching = Matching::of(old, new, self.partial.is_some(), |table| {
            self.was_dropped(None, table)
        });
        self.reused_names(&matching, "");
        self.reused_ids(&matching, "");
        for (index, before) in old.iter().enumerate() {
            let Some(after) = matching.partners[index].map(|partner| &new[partner]) else {
                self.report(
                    &OBJECT_REMOVED,
                    &before.name,
                    format!("Object `{}` was removed", before.name),
                );
                self.removed.insert(before.name.clone());
                continue;
            };
            let paths = Paths {
                old: &before.name,
                new: &after.name,
            };
            if before.name != after.name {
                self.rename(
                    &OBJECT_RENAMED,
                    "Object",
                    paths,
                    &after.name,
                    matching.grounds[index],
                );
            }
            if before != after {
                self.object(before, after, paths);
            }
        }
        // A database holds many tables that are no business of this contract.
        if self.partial.is_some() {
            return;
        }
        let added = new.iter().zip(matching.taken).filter(|(_, taken)| !taken);
        for (object, _) in added {
            self.report(
                &OBJECT_ADDED,
                &object.name,
                format!("Object `{}` was added", object.name),
            );
            self.added_personal_data(&object.fields, &object.name);
            // Those who subscribe to a contract without a schema read its first object already.
            if old.is_empty() {
                self.first_rules(&object.extra, &object.name);
            }
        }
    }

    fn object(&mut self, old: &Object, new: &Object, paths: Paths) {
        self.in_view = new.is_view() && self.partial == Some(super::Expressible::database());
        self.in_message = self.stays_a_message(old, new);
        self.table = Some(Identity::from(new).folded_name());
        let keys = [old, new].map(super::keys::primary_key_of);
        self.sole_keys = keys
            .each_ref()
            .map(|key| key.first().filter(|_| key.len() == 1).cloned());
        self.indexed_fields = super::indexes::unique_paths(new);
        self.fields(&old.fields, &new.fields, paths);
        self.primary_key(&keys[0], &keys[1], paths);
        if self.partial.is_some() {
            return;
        }
        self.physical_name(
            (&old.name, &old.physical_name),
            (&new.name, &new.physical_name),
            paths.old,
        );
        self.id(&old.id, &new.id, paths.old);
        let mut guarantees = Guarantees::of_object(new, self.between_schemas);
        guarantees.indexes = self.indexes(old, new);
        self.quality(
            old.quality.iter().collect(),
            new.quality.iter().collect(),
            &guarantees,
            paths,
        );
        self.registry_subject(&old.registry_subject, &new.registry_subject, paths.old);
        let kinds = [old, new].map(|object| object.physical_type.as_deref().map(str::to_lowercase));
        if let [Some(before), after] = &kinds
            && Some(before) != after.as_ref()
        {
            self.transition(
                &PHYSICAL_TYPE_CHANGED,
                paths.old,
                "physical type",
                Some(before),
                after.as_deref(),
            );
        }
        if old.deprecated != new.deprecated {
            let (rule, state) = match new.deprecated {
                true => (&OBJECT_DEPRECATED, "now"),
                false => (&DEPRECATION_EASED, "no longer"),
            };
            self.report(
                rule,
                paths.old,
                format!("Object `{}` is {state} deprecated", paths.old),
            );
        }
        self.schema_parts(&old.extra, &new.extra, paths.old);
        self.object_documentation(old, new);
    }

    fn fields(&mut self, old: &[Field], new: &[Field], parent: Paths) {
        let table = self.table.take();
        if self.partial.is_some() && new.is_empty() {
            return;
        }
        let matching = Matching::of(old, new, self.partial.is_some(), |column| {
            table.is_some() && self.was_dropped(table.as_deref(), column)
        });
        let prefix = format!("{}.", parent.old);
        self.reused_names(&matching, &prefix);
        self.reused_ids(&matching, &prefix);
        for (index, before) in old.iter().enumerate() {
            let after = matching.partners[index].map(|partner| &new[partner]);
            if after == Some(before) {
                continue;
            }
            let path = format!("{}.{}", parent.old, before.name);
            let Some(after) = after else {
                self.report(&FIELD_REMOVED, &path, format!("Field `{path}` was removed"));
                self.removed.insert(path);
                continue;
            };
            let paths = Paths {
                old: &path,
                new: &format!("{}.{}", parent.new, after.name),
            };
            if before.name != after.name {
                self.rename(
                    &FIELD_RENAMED,
                    "Field",
                    paths,
                    &after.name,
                    matching.grounds[index],
                );
            }
            self.field(before, after, paths);
        }
        for (field, _) in new
            .iter()
            .zip(&matching.taken)
            .filter(|(_, taken)| !**taken)
        {
            let path = format!("{}.{}", parent.new, field.name);
            if field.declared_pii().is_none() {
                self.report(&FIELD_ADDED, &path, format!("Field `{path}` was added"));
            }
            self.added_personal_data(std::slice::from_ref(field), parent.new);
        }
        if self.partial.is_none() && !matching.partners.iter().flatten().is_sorted() {
            self.report(
                &FIELDS_REORDERED,
                parent.old,
                format!("The fields of `{}` were reordered", parent.old),
            );
        }
    }

    /// Whether a statement dropped this column of `table`, or without one this table.
    fn was_dropped(&self, table: Option<&str>, member: &Identity) -> bool {
        let tag = || match table {
            Some(table) => dropped_tag(&format!("{table}.{}", member.folded_name())),
            None => dropped_tag(&member.folded_name()),
        };
        !self.source_tags.is_empty() && self.source_tags.contains(&tag())
    }

    fn reused_names(&mut self, matching: &Matching, prefix: &str) {
        for (name, heir) in matching.reused_names() {
            let path = format!("{prefix}{name}");
            let message =
                format!("`{path}` is no longer deprecated, though `{heir}` was renamed from it");
            self.report(&NAME_REUSED, &path, message);
        }
    }

    fn rename(&mut self, rule: &Rule, what: &str, paths: Paths, name: &str, ground: Ground) {
        self.renamed
            .insert(paths.old.to_owned(), paths.new.to_owned());
        let verb = match ground {
            Ground::StoredName => return,
            Ground::Stated => "was renamed",
            Ground::Guess => "is gone, and may have been renamed",
        };
        let message = format!("{what} `{}` {verb} to `{name}`", paths.old);
        let change = self.report(rule, paths.old, message);
        change.renamed_to = Some(paths.new.to_owned());
        change.inferred = ground == Ground::Guess;
    }

    fn field(&mut self, old: &Field, new: &Field, paths: Paths) {
        let same_type = self.types(old, new, paths.old);
        if !self.in_view {
            self.values(old, new, paths, same_type);
        }
        self.field_id(old, new, paths.old);
        let stored = |own: &Field| {
            own.physical_name
                .as_ref()
                .unwrap_or(&own.name)
                .to_lowercase()
        };
        if let Some(migration) = new.replaced_in()
            && old.replaced_in() != Some(migration)
            && stored(old) == stored(new)
        {
            let message = format!(
                "Field `{}` is another column since `{migration}`, and has lost its values",
                paths.old
            );
            self.report(&FIELD_REPLACED, paths.old, message);
        }
        if new.is_invisible() && !old.is_invisible() {
            let message = format!("`SELECT *` no longer gives `{}`", paths.old);
            self.report(&FIELD_HIDDEN, paths.old, message);
        }
        if self.partial.is_none() {
            self.physical_name(
                (&old.name, &old.physical_name),
                (&new.name, &new.physical_name),
                paths.old,
            );
            self.privacy(old, new, paths.old);
            self.deprecation(old, new, paths.old);
            self.field_documentation(old, new, paths.old);
        }
        if same_type {
            let first = self.changes.len();
            self.fields(&old.fields, &new.fields, paths);
            self.elements(old, new, paths);
            self.schema_parts(&old.extra, &new.extra, paths.old);
            let mut inside = self.changes[first..].iter();
            if self.partial.is_none() && inside.all(|change| change.level < Level::Breaking) {
                self.members(old, new, paths.old);
            }
        } else {
            self.personal_data_of_another_type(old, new, paths);
        }
    }

    fn elements(&mut self, old: &Field, new: &Field, paths: Paths) {
        if old.items != new.items && (self.partial.is_none() || new.items.is_some()) {
            let (old_path, new_path) = (format!("{}[]", paths.old), format!("{}[]", paths.new));
            let (before, after) = (items_of(old), items_of(new));
            self.field(
                &before,
                &after,
                Paths {
                    old: &old_path,
                    new: &new_path,
                },
            );
        }
        if old.keys != new.keys && (self.partial.is_none() || new.keys.is_some()) {
            let text = Field {
                logical_type: Some(crate::LogicalType::String),
                ..Field::default()
            };
            let [before, after] = [old, new].map(|field| field.keys.as_deref().unwrap_or(&text));
            let first = self.changes.len();
            self.field(before, after, paths);
            for change in &mut self.changes[first..] {
                let keys = format!("the keys of `{}`", paths.old);
                change.message = change
                    .message
                    .replacen(&format!("`{}`", paths.old), &keys, 1);
                change
                    .about(format!("keys {}", change.subject.as_deref().unwrap_or("")).trim_end());
            }
        }
    }

    fn deprecation(&mut self, old: &Field, new: &Field, path: &str) {
        let [was, is] = [old, new].map(|field| field.deprecated || field.sunset.is_some());
        let [before, after] = [old, new].map(|field| field.sunset.map(|date| date.to_string()));
        let rule = match (old.sunset, new.sunset) {
            (Some(_), None) => &END_DATE_REMOVED,
            _ if was != is => {
                let (rule, state) = if is {
                    (&FIELD_DEPRECATED, "now")
                } else {
                    (&DEPRECATION_EASED, "no longer")
                };
                let until = after
                    .as_ref()
                    .map_or(String::new(), |date| format!(", and goes away on {date}"));
                self.report(
                    rule,
                    path,
                    format!("Field `{path}` is {state} deprecated{until}"),
                )
                .values(before.as_deref(), after.as_deref());
                return;
            }
            (old, new) if old == new => return,
            (None, _) => &FIELD_DEPRECATED,
            (Some(old), Some(new)) if new < old => &SUNSET_EARLIER,
            _ => &DEPRECATION_EASED,
        };
        self.transition(rule, path, "sunset", before.as_deref(), after.as_deref());
    }
}

/// The items as the field describes them, completed by its physical type.
fn items_of(field: &Field) -> std::borrow::Cow<'_, Field> {
    use crate::types::Physical;
    let physical_type = match field.physical_type.as_deref().map(Physical::parse) {
        Some(Physical::Array(Some(element))) => Some(element.to_string()),
        Some(Physical::Map(Some(pair))) => Some(pair.1.to_string()),
        _ => None,
    };
    match field.items.as_deref() {
        Some(items) if items.physical_type.is_some() || physical_type.is_none() => {
            std::borrow::Cow::Borrowed(items)
        }
        items => std::borrow::Cow::Owned(Field {
            physical_type,
            ..items.cloned().unwrap_or_default()
        }),
    }
}
