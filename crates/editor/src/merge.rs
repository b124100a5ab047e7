//! Joins two edits of one text, line by line.

use std::ops::Range;

use contract::edit::Yaml;
use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::edits::version_path;

#[derive(Serialize)]
pub(crate) struct Merged {
    pub(crate) text: String,
    /// The places that both changed. Each has both wordings, between git's marks.
    pub(crate) conflicts: usize,
}

/// These lines of the base became those lines of one side.
struct Hunk<'a> {
    old: Range<usize>,
    new: &'a [&'a str],
    is_mine: bool,
}

fn hunks<'a>(base: &[&'a str], side: &'a [&'a str], is_mine: bool) -> Vec<Hunk<'a>> {
    let operations = capture_diff_slices(Algorithm::Patience, base, side);
    let mut hunks = Vec::new();
    let mut at = 0;
    for operation in operations {
        let old = at..at + operation.old_range().len();
        at = old.end;
        if operation.tag() != DiffTag::Equal {
            let new = &side[operation.new_range()];
            hunks.push(Hunk { old, new, is_mine });
        }
    }
    hunks
}

/// Both sides usually raise the version, which is no disagreement: theirs is the one to go on from.
fn with_version_of(theirs: &str, text: &str) -> Option<String> {
    let (theirs, mut document) = (Yaml::parse(theirs).ok()?, Yaml::parse(text).ok()?);
    let version = theirs.get(&version_path(&theirs))?.clone();
    document.set(&version_path(&document), version).ok()?;
    Some(document.text().to_owned())
}

/// What one side made of these lines of the base.
fn wording<'a>(base: &[&'a str], span: &Range<usize>, side: &[&Hunk<'a>]) -> Vec<&'a str> {
    let (mut lines, mut at) = (Vec::new(), span.start);
    for hunk in side {
        lines.extend(&base[at..hunk.old.start]);
        lines.extend(hunk.new);
        at = hunk.old.end;
    }
    lines.extend(&base[at..span.end]);
    lines
}

pub(crate) fn merge(base: &str, mine: &str, theirs: &str) -> Merged {
    let [base, mine] =
        [base, mine].map(|text| with_version_of(theirs, text).unwrap_or_else(|| text.to_owned()));
    let [base, mine, theirs] = [&*base, &*mine, theirs].map(|text| Vec::from_iter(text.lines()));
    let mut all = hunks(&base, &theirs, false);
    all.extend(hunks(&base, &mine, true));
    all.sort_by_key(|hunk| (hunk.old.start, hunk.old.end));

    let (mut lines, mut at, mut conflicts) = (Vec::<&str>::new(), 0, 0);
    let mut waiting = all.iter().peekable();
    while let Some(first) = waiting.next() {
        let (mut span, mut group) = (first.old.clone(), vec![first]);
        while let Some(hunk) = waiting.next_if(|h| h.old.start < span.end || h.old == span) {
            span.end = span.end.max(hunk.old.end);
            group.push(hunk);
        }
        lines.extend(&base[at..span.start]);
        at = span.end;
        let (my_hunks, their_hunks): (Vec<_>, Vec<_>) = group.into_iter().partition(|h| h.is_mine);
        let [my, their] = [&my_hunks, &their_hunks].map(|side| wording(&base, &span, side));
        if their_hunks.is_empty() || my == their {
            lines.extend(my);
        } else if my_hunks.is_empty() {
            lines.extend(their);
        } else if span.is_empty() {
            lines.extend(their.into_iter().chain(my));
        } else {
            conflicts += 1;
            let marks = ["<<<<<<< yours", "=======", ">>>>>>> published meanwhile"];
            lines.extend([&marks[..1], &my, &marks[1..2], &their, &marks[2..]].concat());
        }
    }
    lines.extend(&base[at..]);
    Merged {
        text: lines.iter().flat_map(|line| [*line, "\n"]).collect(),
        conflicts,
    }
}
