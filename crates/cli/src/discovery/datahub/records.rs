//! The records of DataHub's file, one at a time: proposals of one aspect, and snapshots of several.

use std::fmt;
use std::io::BufRead;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::discovery::bi::{items, text};

pub enum Change<'a> {
    /// The whole aspect.
    Set(&'a Value),
    /// Steps of a JSON patch.
    Patch(&'a [Value]),
    /// Of the aspect or, if that has no name, of the entity.
    Delete,
}

/// `take` is given each record: those of a list, or those that follow one another.
pub fn each(from: impl BufRead, take: &mut dyn FnMut(&Value)) -> serde_json::Result<()> {
    let mut json = serde_json::Deserializer::from_reader(from);
    loop {
        json.deserialize_any(Records(take))?;
        match json.end() {
            Err(error) if error.is_syntax() => {}
            end => return end,
        }
    }
}

struct Records<'a>(&'a mut dyn FnMut(&Value));

impl<'de> Visitor<'de> for Records<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(record) = list.next_element()? {
            (self.0)(&record);
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, record: A) -> Result<(), A::Error> {
        (self.0)(&Value::deserialize(de::value::MapAccessDeserializer::new(
            record,
        ))?);
        Ok(())
    }
}

/// `apply` is given an entity's URN, an aspect's name in lower case, and what becomes of it. The
/// error is part of a sentence.
pub fn changes(
    record: &Value,
    apply: &mut dyn FnMut(&str, &str, Change),
) -> Result<(), &'static str> {
    if let Some((_, snapshot)) = member(&record["proposedSnapshot"]) {
        let urn = text(&snapshot["urn"]).ok_or("its snapshot has no `urn`")?;
        for (class, aspect) in items(&snapshot["aspects"]).iter().filter_map(member) {
            let name = class.rsplit('.').next().unwrap_or(class);
            apply(urn, &name.to_lowercase(), Change::Set(aspect));
        }
        return Ok(());
    }
    let Some(urn) = text(&record["entityUrn"]) else {
        // Older files hold counts of usage too.
        let is_usage = record["bucket"].is_number();
        return is_usage.then_some(()).ok_or("it names no entity");
    };
    let name = text(&record["aspectName"]).unwrap_or_default();
    if record["changeType"] == "DELETE" {
        apply(urn, &name.to_lowercase(), Change::Delete);
        return Ok(());
    }
    let embedded: Value;
    let aspect = match record["aspect"]["value"].as_str() {
        Some(json) => {
            embedded = serde_json::from_str(json).map_err(|_| "its aspect is not JSON")?;
            &embedded
        }
        None => &record["aspect"]["json"],
    };
    let change = match (record["changeType"] == "PATCH", aspect) {
        (_, Value::Null) if name.is_empty() => return Ok(()),
        _ if name.is_empty() => return Err("its aspect has no name"),
        (true, _) => Change::Patch(items(aspect.get("patch").unwrap_or(aspect))),
        (false, Value::Object(_)) => Change::Set(aspect),
        _ => return Err("it has no aspect"),
    };
    apply(urn, &name.to_lowercase(), change);
    Ok(())
}

/// Avro writes a union as an object whose one key is the type.
fn member(union: &Value) -> Option<(&String, &Value)> {
    union.as_object()?.iter().next()
}
