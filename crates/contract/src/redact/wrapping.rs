//! Lines that are read as one. YAML folds them, Markdown joins them, and so does a comment's reader.

use super::inline::Found;

/// What `search` finds once the lines of each paragraph are joined. With `is_syntax`, only comments
/// are paragraphs.
pub(super) fn credentials(
    text: &str,
    is_syntax: bool,
    search: impl Fn(&str) -> Vec<Found>,
) -> Vec<Found> {
    let mut found = Vec::new();
    let mut paragraph = Vec::new();
    for line in text.lines().chain([""]).map(str::trim) {
        let comment = line.find('#').map(|at| &line[at + 1..]);
        let words = if is_syntax { comment } else { Some(line) };
        let words = words.map(str::trim).filter(|own| !own.is_empty());
        if words.is_none() || (is_syntax && !line.starts_with('#')) {
            if paragraph.len() > 1 {
                found.extend(in_paragraph(text, &paragraph, &search));
            }
            paragraph.clear();
        }
        paragraph.extend(words);
    }
    found
}

/// `lines` are parts of `text`.
fn in_paragraph(text: &str, lines: &[&str], search: impl Fn(&str) -> Vec<Found>) -> Vec<Found> {
    let starts = lines.iter().scan(0, |next, line| {
        Some(std::mem::replace(next, *next + line.len() + 1))
    });
    let starts = Vec::from_iter(starts);
    let found = search(&lines.join(" ")).into_iter();
    let placed = found.filter_map(|(range, verdict)| {
        let index = starts.partition_point(|start| *start <= range.start) - 1;
        let value = lines[index].get(range.start - starts[index]..range.end - starts[index])?;
        let start = value.as_ptr().addr() - text.as_ptr().addr();
        // After an empty `password:` comes the next key.
        (!value.ends_with(':')).then_some((start..start + value.len(), verdict))
    });
    placed.collect()
}

/// Where each byte of a folded scalar stands in `written`, which differs from it only in blanks.
pub(super) fn places(folded: &str, written: &str) -> Vec<usize> {
    let is_blank = |c: char| c.is_ascii_whitespace();
    let (mut places, mut rest) = (Vec::with_capacity(folded.len() + 1), written);
    for c in folded.chars() {
        if !is_blank(c) {
            rest = rest.trim_start_matches(is_blank);
        }
        places.resize(places.len() + c.len_utf8(), written.len() - rest.len());
        rest = (rest.strip_prefix(|own: char| own == c || !is_blank(c))).unwrap_or(rest);
        // JSON escapes such a character in two halves.
        if c.len_utf16() == 2 {
            rest = rest.strip_prefix('\u{fffd}').unwrap_or(rest);
        }
    }
    places.push(written.len() - rest.len());
    places
}
