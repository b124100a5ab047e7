//! Joins two edits of one text, line by line.

use std::cmp::Reverse;
use std::ops::Range;

use contract::Bump;
use contract::edit::Yaml;
use contract::version::{self, Numbering};
use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::edits::version_path;
use crate::shapes::written;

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

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

impl Hunk<'_> {
    /// Whether the other side made this edit too, as part of a larger one at the same place. Two
    /// people who both rename a field would else declare it twice.
    fn is_within(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.old, &other.old);
        let Some(first) = self.new.first() else {
            return false;
        };
        let extra = other.new.len().checked_sub(self.new.len());
        let is_larger = extra.is_some_and(|extra| extra > 0 || own != theirs);
        // Lines that were deleted here and reworded there are a disagreement.
        let is_covered = own.is_empty() || (own == theirs && own.len() <= self.new.len());
        if self.is_mine == other.is_mine || !is_larger || !is_covered {
            return false;
        }
        // A line that is indented less starts another field.
        let before = &other.new[..extra.unwrap_or_default()];
        let is_same_item = (before.iter()).all(|line| indentation(line) >= indentation(first));
        (own.start == theirs.start && other.new.starts_with(self.new))
            || (own.end == theirs.end && other.new.ends_with(self.new) && is_same_item)
    }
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

fn version_of(text: &str) -> Option<String> {
    let document = Yaml::parse(text).ok()?;
    Some(written(document.get(&version_path(&document))))
}

/// Both sides usually raise the version, which is no disagreement: the higher one counts.
fn has_the_version_to_keep(base: &str, mine: &str, theirs: &str) -> Option<bool> {
    let (mine, theirs) = (version_of(mine)?, version_of(theirs)?);
    let next = version::next(&theirs, Some(&mine), Bump::Patch, false, &[]);
    Some(!mine.is_empty() && mine != version_of(base)? && matches!(next, Ok(Numbering::New(_))))
}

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
    let numbered = match has_the_version_to_keep(base, mine, theirs) {
        Some(true) => mine,
        _ => theirs,
    };
    let texts = [base, mine, theirs]
        .map(|text| with_version_of(numbered, text).unwrap_or_else(|| text.to_owned()));
    let [base, mine, theirs] = texts.each_ref().map(|text| Vec::from_iter(text.lines()));
    let mut all = hunks(&base, &theirs, false);
    all.extend(hunks(&base, &mine, true));
    all.sort_by_key(|hunk| (hunk.old.start, hunk.old.end));
    let is_repeat = |index: &usize| {
        let near = &all[index.saturating_sub(2)..all.len().min(index + 3)];
        near.iter().any(|other| all[*index].is_within(other))
    };
    let kept = (0..all.len()).filter(|index| !is_repeat(index));
    let all = Vec::from_iter(kept.map(|index| &all[index]));

    let (mut lines, mut at, mut conflicts) = (Vec::<&str>::new(), 0, 0);
    let mut waiting = all.into_iter().peekable();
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
            // What goes on with the item above comes before a new item.
            let mut both = [their, my];
            both.sort_by_key(|side| Reverse(side.first().map(|line| indentation(line))));
            lines.extend(both.concat());
        } else {
            conflicts += 1;
            let marks = ["<<<<<<< yours", "=======", ">>>>>>> theirs"];
            lines.extend([&marks[..1], &my, &marks[1..2], &their, &marks[2..]].concat());
        }
    }
    lines.extend(&base[at..]);
    Merged {
        text: lines.iter().flat_map(|line| [*line, "\n"]).collect(),
        conflicts,
    }
}
