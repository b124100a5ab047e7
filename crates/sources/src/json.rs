//! Reading JSON, in the same way for files, for the filter and for Kafka's messages.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// Never quotes the data.
pub fn why_not_a_record(error: &serde_json::Error) -> String {
    if error.is_data() {
        return "not a JSON object".into();
    }
    let text = error.to_string();
    let what = text.split(" at line ").next().unwrap_or("");
    format!("not JSON: {what} at column {}", error.column())
}

/// Gives each key of an object with its value's JSON.
pub fn each_entry<'a>(json: &'a [u8], each: impl FnMut(&str, &'a str)) -> serde_json::Result<()> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    reader.deserialize_map(Entries(each))?;
    reader.end()
}

/// Borrowed unless it has an escape.
#[derive(Deserialize)]
pub struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

struct Entries<F>(F);

impl<'a, F: FnMut(&str, &'a str)> Visitor<'a> for Entries<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, value)) = map.next_entry::<Key, &RawValue>()? {
            self.0(&key.0, value.get());
        }
        Ok(())
    }
}

pub fn repeats_an_item(json: &str) -> bool {
    let mut all: Vec<serde_json::Value> = serde_json::from_str(json).unwrap_or_default();
    all.iter_mut().for_each(serde_json::Value::sort_all_objects);
    all.iter().collect::<HashSet<_>>().len() < all.len()
}
