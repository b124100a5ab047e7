//! The default of a field such as `password`, in an Avro or JSON schema.

use std::collections::HashSet;

use super::evidence::is_stand_in;
use super::inline::Verdict;
use super::{Secret, is_password_key, labels, mark_of};
use crate::yaml::{Kind, Node};

pub(super) fn secrets(root: &Node) -> Vec<Secret> {
    let mut search = Search::default();
    search.schema(root, "");
    let mut found = Vec::new();
    for (name, default) in search.defaults {
        in_default(default, name, &search.rigid, &mut found);
    }
    found
}

#[derive(Default)]
struct Search<'a> {
    /// Each with the name of its field.
    defaults: Vec<(&'a str, &'a Node<'a>)>,
    /// The fields for which not every text is a value.
    rigid: HashSet<&'a str>,
}

impl<'a> Search<'a> {
    fn schema(&mut self, node: &'a Node<'a>, field: &'a str) {
        if let Kind::List(items) = &node.kind {
            return items.iter().for_each(|item| self.schema(item, field));
        }
        let field = node.text_of("name").unwrap_or(field);
        let is_free = takes_any_text(node) || node.get("name").is_none();
        if !is_free {
            self.rigid.insert(field);
        }
        for entry in node.stated() {
            let value = &entry.value;
            match &*entry.key {
                "default" | "connect.default" if is_free || value.text().is_none() => {
                    self.defaults.push((field, value));
                }
                "properties" | "$defs" | "definitions" => {
                    (value.stated()).for_each(|own| self.schema(&own.value, &own.key));
                }
                _ => self.schema(value, field),
            }
        }
    }
}

/// Not so Avro's `enum`, `fixed` and `uuid`, which a client would fail to read.
fn takes_any_text(kind: &Node) -> bool {
    match &kind.kind {
        Kind::List(branches) => branches.iter().any(takes_any_text),
        Kind::Map(_) => {
            kind.get("logicalType").is_none() && kind.get("type").is_none_or(takes_any_text)
        }
        _ => matches!(kind.text(), Some("string" | "bytes")),
    }
}

fn in_default(node: &Node, field: &str, rigid: &HashSet<&str>, found: &mut Vec<Secret>) {
    match &node.kind {
        Kind::List(items) => (items.iter()).for_each(|item| in_default(item, field, rigid, found)),
        Kind::Map(entries) => {
            for entry in entries {
                if entry.value.text().is_none() || !rigid.contains(&*entry.key) {
                    in_default(&entry.value, &entry.key, rigid, found);
                }
            }
        }
        Kind::Text(value) if !is_stand_in(value) => {
            let is_chosen = is_password_key(field) && labels::is_chosen(value, "");
            let verdict = labels::judge_setting(field, value);
            if is_chosen || verdict.is_some() {
                let mark = (verdict == Some(Verdict::Guess)).then(|| mark_of(value));
                found.push(Secret {
                    mark: mark.unwrap_or_default(),
                    needs_quotes: true,
                    ..Secret::at(node.span.bytes())
                });
            }
        }
        _ => {}
    }
}
