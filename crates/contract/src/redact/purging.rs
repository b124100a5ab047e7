//! Taking purged values out of a document.

use std::ops::Range;

use super::sought::{Quoting, Sought};
use super::{Redacted, Secret, encoded_like, in_order, problems, replace};
use crate::yaml::{self, Kind, Node};
use crate::{Position, decode};

/// The document without the values, or `None` if it has none. They go one after the other, as they
/// were purged, so that an author's file becomes what the purges have made of it.
pub fn without_purged(bytes: &[u8], values: &[Sought]) -> Option<Redacted> {
    let message = "a purged value was redacted here; to have it back, allow it under Suspected \
        secrets on the server, and publish again";
    let (mut text, mut warnings) = (decode(bytes).ok()?.into_owned(), Vec::new());
    let mut values = values.iter();
    loop {
        let root = yaml::parse(&text).ok();
        let mut each = (values.by_ref()).map(|value| secrets(&text, root.as_ref(), value));
        let Some(found) = each.find(|found| !found.is_empty()).map(in_order) else {
            break;
        };
        drop(root);
        warnings.extend(problems(&text, &found, message, message));
        text = replace(&text, &found);
    }
    (!warnings.is_empty()).then(|| Redacted {
        bytes: encoded_like(bytes, &text),
        warnings,
    })
}

/// Where a reader of the document still gets one of the values.
pub fn place_of_purged(bytes: &[u8], values: &[Sought]) -> Option<Position> {
    let text = decode(bytes).ok()?;
    let root = yaml::parse(&text).ok()?;
    let holds = |text: &str| values.iter().any(|value| value.is_in(text));
    nodes(&root).into_iter().find_map(|node| {
        let key = node.entries().iter().find(|entry| holds(&entry.key));
        let own = node.text().is_some_and(holds).then_some(node.span);
        own.or(key.map(|entry| entry.key_span)).map(Position::from)
    })
}

/// In the order of the text.
fn nodes<'a>(root: &'a Node<'a>) -> Vec<&'a Node<'a>> {
    let (mut all, mut waiting) = (Vec::new(), vec![root]);
    while let Some(node) = waiting.pop() {
        match &node.kind {
            Kind::List(items) => waiting.extend(items),
            Kind::Map(entries) => waiting.extend(entries.iter().map(|entry| &entry.value)),
            _ => {}
        }
        all.push(node);
    }
    all.sort_by_key(|node| node.span.start);
    all
}

/// They may overlap. Each value of the document is searched by itself, so that none joins the next.
pub(super) fn secrets(text: &str, root: Option<&Node>, value: &Sought) -> Vec<Secret> {
    let (mut found, mut searched) = (Vec::new(), 0);
    for node in root.map(nodes).unwrap_or_default() {
        let range = node.span.bytes();
        let (Some(meant), Some(written)) = (node.text(), text.get(range.clone())) else {
            continue;
        };
        // An alias repeats its anchor's values.
        if range.start < searched {
            continue;
        }
        found.extend(within(text, searched..range.start, Quoting::Comment, value));
        searched = range.end;
        let written = written.trim();
        let is_in = |quote| {
            written.starts_with(quote) && written.ends_with(quote) && written != meant.trim()
        };
        let quoting = match () {
            () if is_in('"') => Quoting::Double,
            () if is_in('\'') => Quoting::Single,
            () => Quoting::Plain,
        };
        let mut own = within(text, range.clone(), quoting, value);
        if quoting == Quoting::Plain && written.contains('\\') {
            // It may quote JSON.
            own.extend(within(text, range.clone(), Quoting::Double, value));
        }
        match node.kind {
            Kind::Number(_) if !own.is_empty() => found.push(Secret {
                needs_quotes: true,
                ..Secret::at(range)
            }),
            _ => found.extend(own),
        }
    }
    found.extend(within(text, searched..text.len(), Quoting::Comment, value));
    found
}

fn within(text: &str, range: Range<usize>, quoting: Quoting, value: &Sought) -> Vec<Secret> {
    let part = &text[range.clone()];
    let mut places = value.places(part, quoting);
    if quoting == Quoting::Comment {
        // Keys stand there too, and may be in quotes.
        for (sign, quoting) in [("\\", Quoting::Double), ("''", Quoting::Single)] {
            if part.contains(sign) {
                places.extend(value.places(part, quoting));
            }
        }
    }
    let secret = |own: Range<usize>| {
        let lead = &part[part.floor_char_boundary(own.start.saturating_sub(8))..own.start];
        let mut words = lead.rsplit(|c: char| c.is_whitespace() || matches!(c, '"' | '\''));
        let lead = words.next().unwrap_or_default();
        Secret {
            quoted_as: Some((lead.to_owned(), part[own.clone()].to_owned())),
            ..Secret::at(range.start + own.start..range.start + own.end)
        }
    };
    places.into_iter().map(secret).collect()
}
