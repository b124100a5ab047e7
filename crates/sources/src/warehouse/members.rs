//! Trino and Spark show a struct's type without quotes around its members' names, as in
//! `row(unit price double)`. A name ends where a whole type follows.

use std::sync::LazyLock;

use regex::Regex;

use crate::dialect::standard;

const MAX_DEPTH: usize = 64;
const OPENINGS: [&str; 6] = ["row(", "array(", "map(", "struct<", "array<", "map<"];

static SCALAR: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"^(?:interval \w+(?: to \w+)?|\w+(?:\([0-9, ]+\))?(?: with time zone| collate \w+)?)";
    Regex::new(pattern).expect("the pattern is fixed")
});

/// The type with those names in standard quotes. One that cannot be read stays as it is.
pub fn quoted(kind: &str) -> String {
    match read_type(kind, 0) {
        Some((spelled, "")) => spelled,
        _ => kind.to_owned(),
    }
}

/// With the rest of the text.
fn read_type(text: &str, depth: usize) -> Option<(String, &str)> {
    let Some(opening) = OPENINGS.into_iter().find(|own| text.starts_with(own)) else {
        let (scalar, rest) = text.split_at(SCALAR.find(text)?.end());
        return Some((scalar.split(" collate ").next()?.to_owned(), rest));
    };
    let closing = if opening.ends_with('(') { ')' } else { '>' };
    let (mut rest, mut parts) = (&text[opening.len()..], Vec::new());
    (depth < MAX_DEPTH).then_some(())?;
    loop {
        let part;
        (part, rest) = match opening {
            "row(" => read_member(rest, ' ', parts.len(), depth + 1)?,
            "struct<" => read_member(rest, ':', parts.len(), depth + 1)?,
            _ => read_type(rest, depth + 1)?,
        };
        parts.push(part);
        if let Some(rest) = rest.strip_prefix(closing) {
            return Some((format!("{opening}{}{closing}", parts.join(", ")), rest));
        }
        rest = rest.strip_prefix(',')?.trim_start();
    }
}

fn read_member(text: &str, separator: char, place: usize, depth: usize) -> Option<(String, &str)> {
    let after_names = text
        .match_indices(separator)
        .map(|(at, _)| (&text[..at], &text[at + 1..]));
    let unnamed = (separator == ' ').then_some(("", text));
    for (name, rest) in unnamed.into_iter().chain(after_names) {
        let rest = rest.trim_start();
        let found = read_type(rest, depth).filter(|(_, rest)| rest.starts_with([',', ')', '>']));
        let Some((kind, rest)) = found else {
            // To try later places within a struct that cannot be read would take very long.
            match OPENINGS.iter().any(|own| rest.starts_with(own)) {
                true => return None,
                false => continue,
            }
        };
        let is_quoted = |quote| name.len() > 1 && name.starts_with(quote) && name.ends_with(quote);
        let name = match name {
            "" => format!("field{place}"),
            _ if is_quoted('`') => name[1..name.len() - 1].replace("``", "`"),
            _ if is_quoted('"') => name[1..name.len() - 1].replace("\"\"", "\""),
            _ => name.to_owned(),
        };
        return Some((format!("{} {kind}", standard::name(&name)), rest));
    }
    None
}
