//! Where PostgreSQL's regular expressions differ from the usual ones.

use std::fmt::Write;

use regex_syntax::hir::{Class, HirKind};

use crate::dialect::pattern::Flavour;

/// The largest count that it takes in `{m,n}`.
pub const MAX_REPEATS: u32 = 255;

pub struct PostgresPatterns;

impl Flavour for PostgresPatterns {
    fn escape(&self, written: &str, in_class: bool) -> Option<String> {
        let code = written
            .strip_prefix("\\x{")
            .and_then(|rest| rest.strip_suffix('}'));
        match (written, code) {
            (_, Some(code)) => Some(format!("\\U{code:0>8}")),
            // Its `\x` takes every digit that follows, and its `\b` is a backspace.
            _ if written.len() == 4 && written.starts_with("\\x") => {
                Some(format!("\\u00{}", &written[2..]))
            }
            ("\\b", _) if !in_class => Some("\\y".into()),
            ("\\B", _) => Some("\\Y".into()),
            ("\\z", _) => Some("\\Z".into()),
            _ => None,
        }
    }

    fn property(&self, written: &str) -> Option<String> {
        ranges_of(written)
    }

    fn repetition(&self, atom: &str, least: u32, most: Option<u32>) -> Option<String> {
        let is_too_long = most.unwrap_or(least) > MAX_REPEATS;
        let is_ordered = most.is_none_or(|most| least <= most);
        (is_too_long && is_ordered).then(|| in_short_runs(atom, least, most))
    }
}

/// `a{m,n}` with no count above [`MAX_REPEATS`]. Each length matches in only one way, since
/// `(a{0,255}){8}` would take milliseconds for each row.
fn in_short_runs(atom: &str, least: u32, most: Option<u32>) -> String {
    let run = format!("(?:{atom}{{{MAX_REPEATS}}})");
    let split = |count: u32| (count / MAX_REPEATS, count % MAX_REPEATS);
    let optional = match most.map(|most| split(most - least)) {
        None => format!("{atom}*"),
        Some((0, rest)) => format!("{atom}{{0,{rest}}}"),
        Some((runs, rest)) => format!(
            "(?:{run}{{0,{}}}{atom}{{0,{}}}|{run}{{{runs}}}{atom}{{0,{rest}}})",
            runs - 1,
            MAX_REPEATS - 1
        ),
    };
    let (runs, rest) = split(least);
    format!("(?:{run}{{{runs}}}{atom}{{{rest}}}{optional})")
}

/// The characters of `\p{L}`, as they stand between brackets.
fn ranges_of(property: &str) -> Option<String> {
    let HirKind::Class(Class::Unicode(class)) = regex_syntax::parse(property).ok()?.into_kind()
    else {
        return None;
    };
    let mut ranges = String::new();
    for range in class.ranges() {
        let (first, last) = (u32::from(range.start()), u32::from(range.end()));
        write!(ranges, "\\U{first:08X}-\\U{last:08X}").ok()?;
    }
    Some(ranges)
}
