//! The ways to write one edit, the neatest first.

use std::ops::Range;

use super::extent::{
    after_colon, end_of_member, is_flow, is_written_after, line_end, line_start, member_count,
    next_line, start_of_member,
};
use super::{Yaml, child};
use crate::Value;
use crate::yaml::{Node, to_json, to_yaml};

pub(super) struct Splice(Range<usize>, String);

impl Splice {
    pub(super) fn applied_to(&self, text: &str) -> Option<String> {
        let Self(range, new) = self;
        text.get(range.clone())?;
        let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let new = new.replace('\n', line_break);
        Some([&text[..range.start], &new, &text[range.end..]].concat())
    }
}

/// Edits the members of one list or map.
pub(super) struct Splicer<'a> {
    text: &'a str,
    parent: &'a Node<'static>,
    is_flow: bool,
    is_json: bool,
}

impl<'a> Splicer<'a> {
    pub(super) fn new(document: &'a Yaml, parent: &'a Node<'static>) -> Self {
        Self {
            text: &document.text,
            parent,
            is_flow: is_flow(&document.text, parent),
            is_json: document.is_json(),
        }
    }

    pub(super) fn replace(&self, index: usize, value: &Value) -> Vec<Splice> {
        let (text, old) = (self.text, child(self.parent, index));
        let (start, end) = (old.span.start as usize, self.end(index));
        let inline = self.inline(value);
        let Some(entry) = self.parent.entries().get(index) else {
            return vec![Splice(start..end, inline)];
        };
        let colon = after_colon(text, entry);
        if self.is_flow {
            return vec![Splice(colon..end, format!(" {inline}"))];
        }
        let block = indented(&entry_text("k", value)[2..], self.column(index));
        let is_own = is_written_after(text, old, colon);
        let (key_line_end, last_line_end) = (line_end(text, colon), line_end(text, end));
        let key_line = &text[colon..key_line_end];
        let starts_below = is_own && start > key_line_end;
        let header = key_line.find(" #").filter(|_| starts_below);
        let comments = [
            header.map_or("", |at| &key_line[at..]),
            text[end..last_line_end].trim_end(),
        ]
        .concat();
        let with_comments = |written: &str| {
            let (first, rest) = written.split_at(written.find('\n').unwrap_or(written.len()));
            Splice(colon..last_line_end, [first, &comments, rest].concat())
        };
        let in_place = (is_own && old.text().is_some() && !block.contains('\n'))
            .then(|| Splice(start..end, block.trim_start().to_owned()));
        let anew = [with_comments(&block), with_comments(&format!(" {inline}"))];
        in_place.into_iter().chain(anew).collect()
    }

    /// A list's new item has no key.
    pub(super) fn add(&self, after: usize, key: Option<&str>, value: &Value) -> Vec<Splice> {
        let (text, end) = (self.text, self.end(after));
        let inline = match key {
            Some(key) => self.inline_entry(key, value),
            None => self.inline(value),
        };
        if self.is_flow {
            return vec![Splice(end..end, format!(", {inline}"))];
        }
        let column = self.column(after);
        let follows_flow = is_flow(text, child(self.parent, after));
        let ways = match key {
            Some(key) => [entry_text(key, value), inline],
            None if follows_flow => [format!("- {inline}"), item_text(value)],
            None => [item_text(value), format!("- {inline}")],
        };
        // Comments that are indented further belong to the member before.
        let mut at = line_end(text, end);
        loop {
            let next = next_line(text, at);
            let line = &text[next..line_end(text, next)];
            let comment = line.trim_start_matches(' ');
            if !comment.starts_with('#') || line.len() - comment.len() <= column {
                break;
            }
            at = next + line.len();
        }
        let splice = |way: String| Splice(at..at, indented(&format!("\n{way}"), column));
        ways.map(splice).into()
    }

    /// The parent keeps at least one member.
    pub(super) fn remove(&self, index: usize) -> Vec<Splice> {
        let (text, start, end) = (self.text, self.start(index), self.end(index));
        let next = (index + 1 < member_count(self.parent)).then(|| self.start(index + 1));
        let cut = |range| Splice(range, String::new());
        if self.is_flow {
            let separator = text[end..].find(',').map_or(end, |at| end + at + 1);
            return vec![cut(match next {
                Some(next) if !text[end..next.max(end)].contains('#') => start..next,
                Some(_) => start..separator,
                None => self.end(index - 1)..end,
            })];
        }
        let rest = &text[end..line_end(text, end)];
        let is_setting = self.parent.is_map() && child(self.parent, index).text().is_some();
        if is_setting && rest.contains('#') {
            // A value is often cleared only to be typed again, so its comment stays.
            return vec![cut(start..end + rest.len() - rest.trim_start().len())];
        }
        let line = line_start(text, start);
        if text[line..start].trim().is_empty() {
            return vec![cut(line..next_line(text, end))];
        }
        // It shares its line with the dash of its parent.
        let is_blank = |next: &usize| text.get(end..*next).is_some_and(|t| t.trim().is_empty());
        vec![cut(start..next.filter(is_blank).unwrap_or(end))]
    }

    fn start(&self, index: usize) -> usize {
        start_of_member(self.text, self.parent, index)
    }

    fn end(&self, index: usize) -> usize {
        end_of_member(self.text, self.parent, index)
    }

    fn column(&self, index: usize) -> usize {
        let start = self.start(index);
        start - line_start(self.text, start)
    }

    fn inline_entry(&self, key: &str, value: &Value) -> String {
        let key = self.inline(&Value::Text(key.to_owned()));
        format!("{key}: {}", self.inline(value))
    }

    /// On one line, and safe inside brackets.
    fn inline(&self, value: &Value) -> String {
        match value {
            Value::List(items) => {
                let items: Vec<String> = items.iter().map(|item| self.inline(item)).collect();
                format!("[{}]", items.join(", "))
            }
            Value::Map(entries) => {
                let entries = entries.iter().map(|(k, v)| self.inline_entry(k, v));
                format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
            }
            Value::Text(text) if !self.is_json && !text.contains([',', '[', ']', '{', '}']) => {
                without_break(to_yaml(value))
            }
            _ => without_break(to_json(value)),
        }
    }
}

fn without_break(mut written: String) -> String {
    written.pop();
    written
}

fn entry_text(key: &str, value: &Value) -> String {
    without_break(to_yaml(&Value::Map(vec![(key.to_owned(), value.clone())])))
}

fn item_text(value: &Value) -> String {
    without_break(to_yaml(&Value::List(vec![value.clone()])))
}

/// Every line but the first.
fn indented(text: &str, column: usize) -> String {
    let mut lines = text.split('\n');
    let mut out = lines.next().unwrap_or("").to_owned();
    for line in lines {
        out.push('\n');
        out.extend(std::iter::repeat_n(
            ' ',
            column * usize::from(!line.is_empty()),
        ));
        out.push_str(line);
    }
    out
}
