//! An ODCS map in the making.

use std::borrow::Cow;

use crate::limits::MAX_PROBLEMS;
use crate::lint::rules::UNKNOWN_KEY;
use crate::yaml::{Entry, Kind, Node, Span};
use crate::{Problem, words};

pub(super) fn text<'a>(text: impl Into<Cow<'a, str>>, span: Span) -> Node<'a> {
    Node {
        span,
        kind: Kind::Text(text.into()),
    }
}

pub(super) fn number<'a>(number: impl ToString, span: Span) -> Node<'a> {
    Node {
        span,
        kind: Kind::Number(number.to_string().into()),
    }
}

pub(super) fn flag<'a>(flag: bool, span: Span) -> Node<'a> {
    Node {
        span,
        kind: Kind::Bool(if flag { "true" } else { "false" }.into()),
    }
}

pub(super) fn list<'a>(items: impl IntoIterator<Item = Node<'a>>, span: Span) -> Node<'a> {
    Node {
        span,
        kind: Kind::List(items.into_iter().collect()),
    }
}

/// The key of an entry, as a value.
pub(super) fn key<'a>(entry: &Entry<'a>) -> Node<'a> {
    text(entry.key.clone(), entry.key_span)
}

pub(super) struct Draft<'a> {
    span: Span,
    entries: Vec<Entry<'a>>,
}

impl<'a> Draft<'a> {
    pub(super) fn at(span: Span) -> Self {
        Self {
            span,
            entries: Vec::new(),
        }
    }

    /// Goes on with a finished map.
    pub(super) fn reopen(node: &mut Node<'a>) -> Self {
        let entries = match std::mem::replace(&mut node.kind, Kind::Null) {
            Kind::Map(entries) => entries,
            _ => Vec::new(),
        };
        Self {
            span: node.span,
            entries,
        }
    }

    pub(super) fn with(mut self, key: &'static str, value: Node<'a>) -> Self {
        self.put(key, value);
        self
    }

    pub(super) fn put(&mut self, key: &'static str, value: Node<'a>) {
        let span = value.span;
        *self.slot(key, Kind::Null, span) = value;
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.entries.iter().any(|entry| entry.key == key)
    }

    /// Adds to the list under `key`.
    pub(super) fn push(&mut self, key: &'static str, item: Node<'a>) {
        if let Kind::List(items) = &mut self.slot(key, Kind::List(Vec::new()), item.span).kind {
            items.push(item);
        }
    }

    /// Sets a key of the map under `parent`.
    pub(super) fn put_in(&mut self, parent: &'static str, key: &'static str, value: Node<'a>) {
        let map = self.slot(parent, Kind::Null, value.span);
        *map = Self::reopen(map).with(key, value).finish();
    }

    pub(super) fn option(&mut self, key: &'static str, value: Node<'a>) {
        self.put_in("logicalTypeOptions", key, value);
    }

    pub(super) fn custom(&mut self, name: impl Into<Cow<'a, str>>, value: Node<'a>) {
        self.property(text(name, value.span), value);
    }

    fn property(&mut self, name: Node<'a>, value: Node<'a>) {
        self.push(
            "customProperties",
            Self::at(value.span)
                .with("property", name)
                .with("value", value)
                .finish(),
        );
    }

    /// Keeps an entry that ODCS has no key for as a custom property.
    pub(super) fn keep(&mut self, entry: &Entry<'a>) {
        if entry.key == "customProperties" && entry.value.is_list() {
            return entry
                .value
                .items()
                .iter()
                .for_each(|item| self.push("customProperties", item.clone()));
        }
        self.property(key(entry), entry.value.clone());
    }

    /// Copies an entry under its ODCS name, if `names` has one for it.
    pub(super) fn rename(&mut self, entry: &Entry<'a>, names: &[(&str, &'static str)]) -> bool {
        let name = names.iter().find(|(own, _)| *own == entry.key);
        name.map(|(_, odcs)| self.put(odcs, entry.value.clone()))
            .is_some()
    }

    /// Copies an entry if it is one of `names`, which ODCS shares.
    pub(super) fn copy(
        &mut self,
        entry: &Entry<'a>,
        names: impl IntoIterator<Item = &'static str>,
    ) -> bool {
        let name = names
            .into_iter()
            .find(|name| *name == entry.key && *name != "customProperties");
        name.map(|name| self.put(name, entry.value.clone()))
            .is_some()
    }

    pub(super) fn finish(self) -> Node<'a> {
        Node {
            span: self.span,
            kind: Kind::Map(self.entries),
        }
    }

    fn slot(&mut self, key: &'static str, empty: Kind<'a>, span: Span) -> &mut Node<'a> {
        let index = self
            .entries
            .iter()
            .position(|entry| entry.key == key)
            .unwrap_or_else(|| {
                self.entries.push(Entry {
                    key: key.into(),
                    key_span: span,
                    value: Node { span, kind: empty },
                });
                self.entries.len() - 1
            });
        &mut self.entries[index].value
    }
}

/// For a format that allows keys of one's own: warns only if this one looks misspelt.
pub(super) fn warn_if_misspelt<'k>(
    entry: &Entry,
    known: impl IntoIterator<Item = &'k str>,
    problems: &mut Vec<Problem>,
) {
    let near = (problems.len() < MAX_PROBLEMS)
        .then(|| words::closest(&entry.key, known))
        .flatten();
    if near.is_some_and(|near| near != entry.key) {
        problems.push(unknown_key(entry).did_you_mean(near));
    }
}

pub(super) fn unknown_key(entry: &Entry) -> Problem {
    let message = format!(
        "`{}` is not a known key, so it is kept but has no effect",
        words::excerpt(&entry.key, 60)
    );
    UNKNOWN_KEY.at(entry.key_span, message)
}

/// An ODCS server from a map of settings, whatever its platform.
pub(super) fn server<'a>(name: Node<'a>, settings: &Node<'a>) -> Node<'a> {
    let mut server = Draft::at(name.span).with("server", name);
    for entry in settings.stated() {
        match &*entry.key {
            "roles" => {
                for item in entry.value.items() {
                    let mut role = Draft::at(item.span)
                        .with("role", text(item.string().unwrap_or_default(), item.span));
                    for entry in item.stated() {
                        if !role.rename(
                            entry,
                            &[
                                ("name", "role"),
                                ("role", "role"),
                                ("description", "description"),
                            ],
                        ) {
                            role.keep(entry);
                        }
                    }
                    server.push("roles", role.finish());
                }
            }
            "server" => {}
            _ if server.copy(
                entry,
                [
                    "type",
                    "environment",
                    "description",
                    "warehouse",
                    "stagingDir",
                ],
            ) => {}
            _ => server.keep(entry),
        }
    }
    server.finish()
}
