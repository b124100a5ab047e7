//! The values that dbt's templates have beside minijinja's own.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use contract::address::{Address, Place};
use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr};

use super::holes::{self, UNKNOWN_PLACE};

/// A table, as `ref` and `source` give it. A part that is `None` is not known.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Relation {
    pub(crate) database: Option<String>,
    pub(crate) schema: Option<String>,
    pub(crate) name: String,
}

impl Relation {
    pub(crate) fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }

    /// A part of its name is not known.
    pub(crate) fn is_pattern(&self) -> bool {
        holes::has_hole(&self.name)
    }

    /// `place` gives the platform and the host.
    pub(crate) fn address(&self, place: Option<&Place>) -> Address {
        let mut place = place.cloned().unwrap_or_default();
        place.database = self.database.clone().or(place.database);
        place.schema.clone_from(&self.schema);
        let name = self.name.replace(holes::is_hole, "*");
        Address { place, name }
    }
}

impl fmt::Display for Relation {
    /// Always with a schema, so that no CTE of the same name hides it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
        if let Some(database) = &self.database {
            write!(f, "{}.", quoted(database))?;
        }
        let schema = self.schema.as_deref().unwrap_or("*");
        write!(f, "{}.{}", quoted(schema), quoted(&self.name))
    }
}

impl Object for Relation {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let part = |part: &Option<String>| match part {
            Some(part) => Value::from(part),
            None => Value::from(UNKNOWN_PLACE),
        };
        Some(match key.as_str()? {
            "database" | "project" => part(&self.database),
            "schema" | "dataset" => part(&self.schema),
            "identifier" | "name" | "table" => {
                part(&Some(self.name.clone()).filter(|name| !name.contains('*')))
            }
            "is_cte" | "is_view" => Value::from(false),
            "is_table" => Value::from(true),
            "type" => Value::from("table"),
            "metadata" => Value::from_pairs([("type", "Relation")]),
            _ => return None,
        })
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Str(&["database", "schema", "identifier"])
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

/// The `loop` of a loop whose length is not known. It notes what it is asked.
#[derive(Debug)]
pub(super) struct Position {
    pub(super) values: Value,
    pub(super) asked: Arc<AtomicU8>,
}

impl Position {
    const FIRST: u8 = 1;
    const LAST: u8 = 2;

    /// How many items it takes to give each answer to what was asked.
    pub(super) fn items_needed(asked: &AtomicU8) -> usize {
        1 + asked.load(Ordering::Relaxed).count_ones() as usize
    }
}

impl Object for Position {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let asked = match key.as_str()? {
            "first" => Self::FIRST,
            "last" => Self::LAST,
            _ => Self::FIRST | Self::LAST,
        };
        self.asked.fetch_or(asked, Ordering::Relaxed);
        self.values.get_item(key).ok()
    }
}

/// A list that can be changed in place, as Python's can.
#[derive(Debug, Default)]
pub(super) struct List(Mutex<Vec<Value>>);

impl List {
    pub(super) fn items(&self) -> MutexGuard<'_, Vec<Value>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.items().get(key.as_usize()?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.items().len())
    }
}

/// A dictionary or namespace that can be changed in place. Keys keep their order.
#[derive(Debug, Default)]
pub(super) struct Dict(Mutex<Entries>);

#[derive(Debug, Default)]
struct Entries {
    /// Each value with the number of its key.
    values: BTreeMap<Value, (usize, Value)>,
    added: usize,
}

impl Dict {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A key that could change, or hold this dictionary, is stored as its text.
    fn key(key: &Value) -> Value {
        match key.as_object() {
            Some(_) if key.downcast_object_ref::<Relation>().is_none() => key.to_string().into(),
            _ => key.clone(),
        }
    }

    pub(super) fn insert(&self, key: &Value, value: Value) {
        let key = Self::key(key);
        let mut entries = self.entries();
        entries.added += 1;
        let number = entries.values.get(&key).map_or(entries.added, |old| old.0);
        entries.values.insert(key, (number, value));
    }

    pub(super) fn remove(&self, key: &Value) -> Option<Value> {
        let key = Self::key(key);
        self.entries().values.remove(&key).map(|entry| entry.1)
    }

    pub(super) fn clear(&self) {
        self.entries().values.clear();
    }
}

impl Object for Dict {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let key = Self::key(key);
        self.entries().values.get(&key).map(|entry| entry.1.clone())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let entries = self.entries();
        let mut keys = Vec::from_iter(&entries.values);
        keys.sort_by_key(|(_, entry)| entry.0);
        Enumerator::Values(keys.into_iter().map(|(key, _)| key.clone()).collect())
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.entries().values.len())
    }
}

#[derive(Debug)]
pub(super) enum Callable {
    /// A macro of the template itself, or the body of a `call` block, by its number.
    Local(usize),
    /// By its dotted name.
    Global(String),
}

impl Object for Callable {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }
}

#[derive(Debug, Default)]
pub(super) struct Arguments {
    pub(super) positional: Vec<Value>,
    pub(super) named: Vec<(String, Value)>,
}

impl Arguments {
    pub(super) fn get(&self, position: usize, name: &str) -> Option<&Value> {
        let named = self.named.iter().find(|(key, _)| key == name);
        self.positional.get(position).or(named.map(|pair| &pair.1))
    }

    pub(super) fn text(&self, position: usize, name: &str) -> Option<&str> {
        self.get(position, name)?.as_str()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Value> {
        (self.positional.iter()).chain(self.named.iter().map(|pair| &pair.1))
    }

    /// As minijinja's filters and methods take them.
    pub(super) fn after(self, first: Option<Value>) -> Vec<Value> {
        let named = (!self.named.is_empty())
            .then(|| minijinja::value::Kwargs::from_iter(self.named).into());
        first
            .into_iter()
            .chain(self.positional)
            .chain(named)
            .collect()
    }
}
