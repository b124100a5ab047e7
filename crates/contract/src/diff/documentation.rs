//! Descriptions, tags, examples, links, contacts and whatever the model does not interpret.

use super::rules::*;
use super::types::VECTOR_OPTIONS;
use super::{Differ, canonical, owner};
use crate::odcs::read::is_modelled_property;
use crate::redact::comparing::blanked;
use crate::{Contract, Extra, Field, Link, Object, Value};

/// Unmodelled content in one spelling, without the `ignored` keys and the standard's defaults.
pub(super) fn extra(extra: &Extra, ignored: &[&str]) -> String {
    let is_default = |key: &str, value: &Value| match (key, value) {
        ("partitioned" | "criticalDataElement", Value::Bool(false)) => true,
        _ => matches!(
            (key, value.as_str()),
            ("partitionKeyPosition", Some("-1"))
                | ("logicalType", Some("object"))
                | ("semanticType", Some("column"))
        ),
    };
    let keys = extra
        .keys
        .iter()
        .filter(|(key, value)| !ignored.contains(&key.as_str()) && !is_default(key, value));
    let keys = keys.map(|entry| canonical::entries(std::iter::once(entry)));
    // A key and a custom property of that name say the same.
    let custom = extra
        .custom_properties
        .iter()
        .filter(|entry| !is_modelled_property(entry))
        .map(
            |entry| match (entry, entry.get("property"), entry.get("value")) {
                (Value::Map(all), Some(name), Some(value)) if all.len() == 2 => {
                    canonical::entries([(name.to_string(), value.clone())].iter())
                }
                _ => canonical::value(entry),
            },
        );
    joined(keys.chain(custom).filter(|part| !part.is_empty()))
}

fn joined(items: impl IntoIterator<Item = String>) -> String {
    canonical::set(items).join(", ")
}

fn links(links: &[Link]) -> String {
    joined(links.iter().map(|link| {
        let kind = link
            .kind
            .as_deref()
            .filter(|kind| *kind != crate::odcs::vocabulary::DEFAULT_LINK_TYPE);
        noted(&link.url, [kind.unwrap_or(""), &extra(&link.extra, &[])])
    }))
}

/// `name (note, note)`, without the notes that are empty.
fn noted<const N: usize>(name: &str, notes: [&str; N]) -> String {
    let notes = notes.into_iter().filter(|note| !note.is_empty());
    let (name, notes) = (blanked(name), Vec::from_iter(notes.map(blanked)));
    if notes.is_empty() {
        name.into_owned()
    } else {
        format!("{name} ({})", notes.join(", "))
    }
}

fn text(text: &Option<String>) -> &str {
    text.as_deref().unwrap_or("")
}

type Aspect<T> = (&'static str, fn(&T) -> String);

impl Differ {
    pub(super) fn contract_documentation(&mut self, old: &Contract, new: &Contract) {
        let aspects: [Aspect<Contract>; 8] = [
            ("name", |contract| {
                contract
                    .name
                    .clone()
                    .filter(|name| *name != contract.id)
                    .unwrap_or_default()
            }),
            ("domain", |contract| text(&contract.domain).to_owned()),
            ("data product", |contract| {
                text(&contract.data_product).to_owned()
            }),
            ("list of tags", |contract| joined(contract.tags.clone())),
            ("list of links", |contract| links(&contract.links)),
            ("list of contacts", |contract| {
                joined(contract.contacts.iter().map(|c| {
                    noted(
                        &c.channel,
                        [text(&c.url), text(&c.tool), &extra(&c.extra, &[])],
                    )
                }))
            }),
            ("team", |contract| {
                joined(contract.people.iter().map(|p| {
                    noted(
                        &p.username,
                        [text(&p.name), text(&p.role), &extra(&p.extra, &[])],
                    )
                }))
            }),
            ("other metadata", |contract| {
                let own = extra(
                    &contract.extra,
                    &["apiVersion", "price", "slaDefaultElement"],
                );
                noted(&own, [&extra(&contract.terms.extra, &[])])
            }),
        ];
        // With the same name on both sides, a difference could only come from the ids.
        self.aspects(old, new, &aspects[usize::from(old.name == new.name)..], "");
    }

    pub(super) fn object_documentation(&mut self, old: &Object, new: &Object) {
        self.description(
            &old.description,
            &new.description,
            &METADATA_CHANGED,
            &old.name,
        );
        let aspects: [Aspect<Object>; 3] = [
            ("list of tags", |object| joined(object.tags.clone())),
            ("list of links", |object| links(&object.links)),
            ("other metadata", |object| extra(&object.extra, &[])),
        ];
        self.aspects(old, new, &aspects, &old.name);
    }

    pub(super) fn field_documentation(&mut self, old: &Field, new: &Field, path: &str) {
        self.description(
            &old.description,
            &new.description,
            &DESCRIPTION_REWORDED,
            path,
        );
        let aspects: [Aspect<Field>; 5] = [
            ("list of tags", |field| {
                // A tag that declares personal data is judged as that declaration.
                let declares = |tag: &String| crate::Pii::implied_by(Some(tag), &[]).is_some();
                joined(field.tags.iter().filter(|tag| !declares(tag)).cloned())
            }),
            ("list of examples", |field| {
                joined(field.examples.iter().map(canonical::datum))
            }),
            ("list of links", |field| links(&field.links)),
            ("other metadata", |field| extra(&field.extra, &[])),
            ("list of other options", |field| {
                let is_judged = |key: &str| {
                    matches!(
                        key,
                        "timezone" | "required" | "minProperties" | "maxProperties"
                    ) || VECTOR_OPTIONS.iter().any(|(option, ..)| *option == key)
                };
                canonical::entries(
                    field
                        .constraints
                        .other
                        .iter()
                        .filter(|(key, _)| !is_judged(key)),
                )
            }),
        ];
        self.aspects(old, new, &aspects, path);
        self.value_labels(old, new, path);
    }

    /// The labels of the allowed values that both sides have.
    fn value_labels(&mut self, old: &Field, new: &Field, path: &str) {
        let [before, after] = [old, new].map(|field| {
            let all = field.constraints.allowed_values.iter().flatten();
            all.map(|one| (canonical::datum(&one.value), extra(&one.extra, &[])))
                .collect::<std::collections::HashMap<_, _>>()
        });
        if before
            .iter()
            .any(|(value, label)| after.get(value).is_some_and(|other| other != label))
        {
            self.report(
                &METADATA_CHANGED,
                path,
                format!("The labels of the allowed values of `{path}` changed"),
            )
            .about("labels");
        }
    }

    fn aspects<T>(&mut self, old: &T, new: &T, aspects: &[Aspect<T>], path: &str) {
        for (what, of) in aspects {
            let [before, after] =
                [old, new].map(|side| Some(of(side)).filter(|text| !text.is_empty()));
            if before == after {
                continue;
            }
            let change = self
                .transition(
                    &METADATA_CHANGED,
                    path,
                    what,
                    before.as_deref(),
                    after.as_deref(),
                )
                .about(what);
            // An example could be somebody's data, and a change is told to every subscriber.
            let has_examples = what.contains("examples")
                || (what.contains("metadata")
                    && before
                        .iter()
                        .chain(&after)
                        .any(|text| text.contains("example") || text.contains("sampleValues")));
            if has_examples {
                change.values(None, None);
            }
            // Two long values often differ only after the part that a message can show.
            if has_examples || before.iter().chain(&after).any(|text| text.len() > 120) {
                change.message = format!("The {what} of {} changed", owner(path));
            }
        }
    }

    fn description(
        &mut self,
        old: &Option<String>,
        new: &Option<String>,
        reworded: &Rule,
        path: &str,
    ) {
        let (before, after) = (canonical::prose(old), canonical::prose(new));
        let quoted = |text: &str| format!("“{}”", crate::words::excerpt(text, 120));
        let (rule, message) = match (&before, &after) {
            _ if before == after => return,
            (Some(old), Some(new)) => (
                reworded,
                format!(
                    "The description of `{path}` changed from {} to {}",
                    quoted(old),
                    quoted(new)
                ),
            ),
            (Some(old), None) => (
                reworded,
                format!(
                    "The description of `{path}` was removed; it read {}",
                    quoted(old)
                ),
            ),
            (None, _) => (
                &DESCRIPTION_ADDED,
                format!("`{path}` now has the description {}", quoted(text(&after))),
            ),
        };
        self.report(rule, path, message)
            .about("description")
            .values(before.as_deref(), after.as_deref());
    }
}
