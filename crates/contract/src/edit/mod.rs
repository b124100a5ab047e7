//! Edits of a YAML text that leave the rest of it, comments included, as the author wrote it.
//!
//! An edit replaces a few bytes. The result is read again, and is kept only if it says exactly
//! what was asked for.

mod extent;
mod splice;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use self::splice::{Splice, Splicer};
use crate::yaml::{self, Entry, Kind, Node};
use crate::{Problem, Value};

/// A new key goes after the last one that stands before it here.
const KEY_ORDER: &str = "apiVersion kind id name property value unit channel url version status \
    domain dataProduct physicalName logicalType physicalType primaryKey required unique purpose \
    tags description team support servers schema classification items properties quality \
    slaProperties customProperties";

/// One step of a path into a document.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Step {
    Index(usize),
    Key(String),
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("The document has something else in that place. Make this change in the YAML.")]
    NoSuchPlace,
    #[error(
        "That part is shared by an anchor or written in an unusual way, so the edit would change more than it. Make this change in the YAML."
    )]
    Entangled,
}

/// A document that is being edited. An edit that fails leaves it as it was.
#[derive(Debug, Clone)]
pub struct Yaml {
    text: String,
    root: Node<'static>,
    value: Value,
}

impl Yaml {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        crate::limits::check_size(text.len())?;
        let root = owned(yaml::parse(text)?);
        Ok(Self {
            text: text.to_owned(),
            value: root.to_value(),
            root,
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Whether the whole document stands in brackets, as JSON does.
    pub fn is_json(&self) -> bool {
        extent::is_flow(&self.text, &self.root)
    }

    pub fn get(&self, path: &[Step]) -> Option<&Value> {
        path.iter()
            .try_fold(&self.value, |value, step| match (value, step) {
                (Value::List(items), Step::Index(index)) => items.get(*index),
                (_, Step::Key(key)) => value.get(key),
                _ => None,
            })
    }

    /// The first and the last line of a value, from 1. That of a key starts at the key.
    pub fn lines(&self, path: &[Step]) -> Option<(usize, usize)> {
        let (last, parents) = path.split_last()?;
        let parent = self.node(parents)?;
        let index = position(parent, last)?;
        let start = match &parent.kind {
            Kind::Map(entries) => entries[index].key_span,
            _ => child(parent, index).span,
        };
        let end = extent::end_of_member(&self.text, parent, index);
        let written = self.text.get(start.start as usize..end).unwrap_or("");
        let first = start.line as usize;
        Some((first, first + written.matches('\n').count()))
    }

    /// Also makes the parents that are missing. The index after a list's last appends to it.
    pub fn set(&mut self, path: &[Step], value: Value) -> Result<(), EditError> {
        if self.get(path) == Some(&value) {
            return Ok(());
        }
        let (last, parents) = path.split_last().ok_or(EditError::NoSuchPlace)?;
        let Some(parent) = self.node(parents).filter(|node| !is_vacant(node)) else {
            return match last {
                Step::Key(key) => self.set(parents, Value::Map(vec![(key.clone(), value)])),
                Step::Index(0) => self.set(parents, Value::List(vec![value])),
                Step::Index(_) => Err(EditError::NoSuchPlace),
            };
        };
        let splicer = Splicer::new(self, parent);
        let mut expected = self.value.clone();
        let members = value_at(&mut expected, parents);
        let splices = match (position(parent, last), members, last) {
            (Some(index), Some(members), _) => {
                let splices = splicer.replace(index, &value);
                *value_at(members, std::slice::from_ref(last)).ok_or(EditError::NoSuchPlace)? =
                    value;
                splices
            }
            (None, Some(Value::Map(entries)), Step::Key(key)) => {
                let after = predecessor(parent, key);
                let splices = splicer.add(after, Some(key), &value);
                entries.insert(after + 1, (key.clone(), value));
                splices
            }
            (None, Some(Value::List(items)), Step::Index(index)) if *index == items.len() => {
                let splices = splicer.add(index - 1, None, &value);
                items.push(value);
                splices
            }
            _ => return Err(EditError::NoSuchPlace),
        };
        self.take_first_right(splices, &expected)
    }

    /// A key that is left with nothing under it goes too.
    pub fn remove(&mut self, path: &[Step]) -> Result<(), EditError> {
        let (last, parents) = path.split_last().ok_or(EditError::NoSuchPlace)?;
        let Some(parent) = self.node(parents) else {
            return Ok(());
        };
        let Some(index) = position(parent, last) else {
            return Ok(());
        };
        if extent::member_count(parent) == 1 {
            return match (parents.last(), parent.is_map()) {
                (Some(Step::Key(_)), _) => self.remove(parents),
                (_, true) => self.set(parents, Value::Map(Vec::new())),
                (_, false) => self.set(parents, Value::List(Vec::new())),
            };
        }
        let splices = Splicer::new(self, parent).remove(index);
        let mut expected = self.value.clone();
        match value_at(&mut expected, parents) {
            Some(Value::Map(entries)) => drop(entries.remove(index)),
            Some(Value::List(items)) => drop(items.remove(index)),
            _ => return Err(EditError::NoSuchPlace),
        }
        self.take_first_right(splices, &expected)
    }

    fn node(&self, path: &[Step]) -> Option<&Node<'static>> {
        path.iter().try_fold(&self.root, |node, step| {
            Some(child(node, position(node, step)?))
        })
    }

    fn take_first_right(
        &mut self,
        splices: Vec<Splice>,
        expected: &Value,
    ) -> Result<(), EditError> {
        let right = splices
            .iter()
            .filter_map(|splice| Self::parse(&splice.applied_to(&self.text)?).ok())
            .find(|edited| edited.value == *expected);
        *self = right.ok_or(EditError::Entangled)?;
        Ok(())
    }
}

/// `null`, `[]` or `{}`: a place that can be given members only by writing it anew.
fn is_vacant(node: &Node) -> bool {
    node.text().is_none() && extent::member_count(node) == 0
}

fn position(parent: &Node, step: &Step) -> Option<usize> {
    match (&parent.kind, step) {
        (Kind::List(items), Step::Index(index)) => (*index < items.len()).then_some(*index),
        (Kind::Map(entries), Step::Key(key)) => entries.iter().position(|e| e.key == **key),
        _ => None,
    }
}

fn child<'n, 'a>(parent: &'n Node<'a>, index: usize) -> &'n Node<'a> {
    match &parent.kind {
        Kind::Map(entries) => &entries[index].value,
        _ => &parent.items()[index],
    }
}

fn value_at<'v>(root: &'v mut Value, path: &[Step]) -> Option<&'v mut Value> {
    path.iter()
        .try_fold(root, |value, step| match (value, step) {
            (Value::List(items), Step::Index(index)) => items.get_mut(*index),
            (Value::Map(entries), Step::Key(key)) => entries
                .iter_mut()
                .find(|(own, _)| own == key)
                .map(|(_, value)| value),
            _ => None,
        })
}

/// The index of the entry that a new key follows. What `<<` brought in is written elsewhere.
fn predecessor(map: &Node, key: &str) -> usize {
    let rank = |key: &str| KEY_ORDER.split_whitespace().position(|known| known == key);
    let own = || {
        let entries = map.entries().iter().enumerate();
        entries.filter(|(_, entry)| entry.key_span.start >= map.span.start)
    };
    let precedes = |entry: &Entry| match (rank(&entry.key), rank(key)) {
        (Some(old), Some(new)) => old < new,
        (_, new) => new.is_none(),
    };
    let found = own().rfind(|(_, entry)| precedes(entry));
    found.or_else(|| own().next()).map_or(0, |(index, _)| index)
}

fn owned(node: Node<'_>) -> Node<'static> {
    let text = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
    let entry = |entry: Entry<'_>| Entry {
        key: text(entry.key),
        key_span: entry.key_span,
        value: owned(entry.value),
    };
    let kind = match node.kind {
        Kind::Null => Kind::Null,
        Kind::Bool(written) => Kind::Bool(text(written)),
        Kind::Number(written) => Kind::Number(text(written)),
        Kind::Text(written) => Kind::Text(text(written)),
        Kind::List(items) => Kind::List(items.into_iter().map(owned).collect()),
        Kind::Map(entries) => Kind::Map(entries.into_iter().map(entry).collect()),
    };
    Node {
        span: node.span,
        kind,
    }
}
