//! The comments of a YAML document that may hold examples.

use std::ops::Range;

use crate::yaml::{Kind, Node};

/// An entry with examples, from its key to the end of its last value.
pub(super) struct Examples {
    pub range: Range<usize>,
    /// How many characters stand before its key on the line.
    pub indent: usize,
}

/// What follows the `#` of each comment within `lists`, and of each list that is commented out.
pub(super) fn with_examples(
    text: &str,
    root: &Node,
    mut lists: Vec<Examples>,
) -> Vec<Range<usize>> {
    if !text.contains('#') {
        return Vec::new();
    }
    let mut written = Vec::new();
    scalars(root, &mut written);
    written.sort_by_key(|range| range.start);
    written.push(text.len()..text.len());
    lists.sort_by_key(|list| list.range.start);
    let mut lists = lists.into_iter().peekable();
    let (mut found, mut start, mut open) = (Vec::new(), 0, None::<Examples>);
    for next in written {
        while let Some(list) = lists.next_if(|list| list.range.start < start) {
            open = open
                .filter(|own| own.range.end > list.range.end)
                .or(Some(list));
        }
        open = open.filter(|list| start <= list.range.end);
        if start < next.start {
            in_gap(text, start..next.start, open.as_ref(), &mut found);
        }
        start = start.max(next.end);
    }
    found
}

/// Between two scalars, every `#` begins a comment.
fn in_gap(text: &str, gap: Range<usize>, list: Option<&Examples>, found: &mut Vec<Range<usize>>) {
    let is_within = list.is_some_and(|list| gap.end < list.range.end);
    let mut indent = list.map(|list| list.indent);
    let mut start = gap.start;
    for line in text
        .get(gap.clone())
        .unwrap_or_default()
        .split_inclusive('\n')
    {
        let at = start;
        start += line.len();
        let Some((before, comment)) = line.trim_end().split_once('#') else {
            continue;
        };
        let words = comment.trim_start_matches([' ', '#']);
        let column = before.len() + 1 + comment.len() - words.len();
        let end = at + column + words.len();
        let is_beside = at == gap.start && at > 0 && !text[..at].ends_with('\n');
        // Further left, `- name: x` is the next field.
        let is_part = |indent: usize| match words.starts_with(['-', '"', '\'']) {
            true => column >= indent || !words.contains(": "),
            false => is_beside || before.len() > indent || column > indent + "# ".len(),
        };
        let own = if is_within || indent.is_some_and(is_part) {
            words
        } else if let Some(values) = after_examples_key(words) {
            indent = Some(before.len().max(column.saturating_sub("# ".len())));
            values
        } else {
            ""
        };
        if !own.is_empty() {
            found.push(end - own.len()..end);
        }
    }
}

fn after_examples_key(comment: &str) -> Option<&str> {
    let keys = ["example:", "examples:", "sampleValues:"].into_iter();
    let rests = keys.filter_map(|key| Some(comment.split_once(key)?.1));
    rests.max_by_key(|rest| rest.len()).map(str::trim_start)
}

/// Where the keys and values within `node` are written.
pub(super) fn scalars(node: &Node, found: &mut Vec<Range<usize>>) {
    match &node.kind {
        Kind::Null => {}
        Kind::List(items) => items.iter().for_each(|item| scalars(item, found)),
        Kind::Map(entries) => {
            for entry in entries {
                found.push(entry.key_span.bytes());
                scalars(&entry.value, found);
            }
        }
        Kind::Bool(_) | Kind::Number(_) | Kind::Text(_) => found.push(node.span.bytes()),
    }
}
