//! One map of an ODCS document, with its `customProperties`.

use crate::{Extra, Value, words};

pub(super) fn text(text: &str) -> Value {
    Value::Text(text.to_owned())
}

pub(super) fn texts(all: &[String]) -> impl Iterator<Item = Value> {
    all.iter().map(|one| text(one))
}

pub(super) fn number(number: impl ToString) -> Value {
    Value::Number(number.to_string())
}

fn property(name: &str, value: Value) -> Value {
    Value::Map(vec![
        ("property".into(), text(name)),
        ("value".into(), value),
    ])
}

#[derive(Default)]
pub(super) struct Builder {
    entries: Vec<(String, Value)>,
    /// Each with whether it is written even if the author had no such entry.
    custom: Vec<(String, Value, bool)>,
}

impl Builder {
    pub(super) fn put(&mut self, key: &str, value: Value) {
        self.entries.push((key.to_owned(), value));
    }

    pub(super) fn text(&mut self, key: &str, value: &Option<String>) {
        value.iter().for_each(|value| self.put(key, text(value)));
    }

    pub(super) fn flag(&mut self, key: &str, is_set: bool) {
        if is_set {
            self.put(key, Value::Bool(true));
        }
    }

    pub(super) fn list(&mut self, key: &str, items: impl IntoIterator<Item = Value>) {
        let items: Vec<Value> = items.into_iter().collect();
        if !items.is_empty() {
            self.put(key, Value::List(items));
        }
    }

    pub(super) fn map(&mut self, key: &str, map: Value) {
        if map != Value::Map(Vec::new()) {
            self.put(key, map);
        }
    }

    pub(super) fn custom(&mut self, name: &str, value: Value) {
        self.custom.push((name.to_owned(), value, true));
    }

    /// Only brings the author's own entry up to date.
    pub(super) fn custom_if_present(&mut self, name: &str, value: Value) {
        self.custom.push((name.to_owned(), value, false));
    }

    pub(super) fn custom_text(&mut self, name: &str, value: &Option<String>) {
        value
            .iter()
            .for_each(|value| self.custom(name, text(value)));
    }

    pub(super) fn custom_list(&mut self, name: &str, values: &[String]) {
        if !values.is_empty() {
            self.custom(name, Value::List(texts(values).collect()));
        }
    }

    /// For a map that could have any key in ODCS 3.0: a key that it cannot have now becomes a
    /// custom property.
    pub(super) fn finish_within(self, extra: &Extra, allows: impl Fn(&str) -> bool) -> Value {
        let (keys, foreign): (Vec<_>, Vec<_>) =
            extra.keys.iter().cloned().partition(|(key, _)| allows(key));
        let mut custom_properties = extra.custom_properties.clone();
        custom_properties.extend(
            foreign
                .into_iter()
                .map(|(key, value)| property(&key, value)),
        );
        self.finish(&Extra {
            keys,
            custom_properties,
            ..Extra::default()
        })
    }

    /// Adds what the model did not interpret. Where both have a key, the model's value wins.
    pub(super) fn finish(mut self, extra: &Extra) -> Value {
        let modelled = self.entries.len();
        for (key, value) in &extra.keys {
            if self.entries[..modelled]
                .iter()
                .all(|(known, _)| known != key)
            {
                self.put(key, value.clone());
            }
        }
        let mut kept = extra.custom_properties.clone();
        let mut properties = Vec::new();
        for (name, value, always) in std::mem::take(&mut self.custom) {
            let squashed = words::squash(&name);
            let is_same = |entry: &&mut Value| {
                entry
                    .get("property")
                    .and_then(Value::as_str)
                    .is_some_and(|own| words::squash(own) == squashed)
            };
            match kept.iter_mut().find(is_same) {
                Some(Value::Map(entry)) => {
                    entry
                        .iter_mut()
                        .filter(|(key, _)| key == "value")
                        .for_each(|(_, own)| *own = value.clone());
                }
                _ if always => properties.push(property(&name, value)),
                _ => {}
            }
        }
        self.list("customProperties", properties.into_iter().chain(kept));
        Value::Map(self.entries)
    }
}
