//! A contract's pattern, spelled so that a database takes it.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use regex_syntax::ast::{self, AssertionKind, Ast, RepetitionKind, RepetitionRange};
use regex_syntax::hir::{Class, HirKind};

use super::Dialect;

/// The largest count that PostgreSQL takes in `{m,n}`.
const MOST_REPEATS: u32 = 255;

/// One piece of a pattern. No parser is used, since the databases have look-around and
/// back-references, and `regex_syntax` refuses those.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xs)
        (?<property> \\[pP] (?: \{[^}]*\} | [A-Z] ) )
      | \\x\{ (?<code> [0-9a-fA-F]{1,6} ) \}
      | (?: \\k< | \(\?P= ) (?<reference> \w+ ) [>)]
      | \(\?P?< (?<group> \w+ ) >
      | \{ (?<least> [0-9]{1,5} ) (?<comma> , )? (?<most> [0-9]{1,5} )? \} \??
      | \[: \^? [a-z]+ :\] | \[ \^? \]?
      | \\x[0-9a-fA-F]{2} | \\u[0-9a-fA-F]{4} | \\.
      | \(\?? | .";
    Regex::new(pattern).expect("the pattern is fixed")
});

impl Dialect {
    /// Whether a text holds a pattern that a contract's author wrote.
    pub fn has_pattern(self, text: &str, pattern: &str) -> Result<String, String> {
        if let Some((run, least, most)) = long_run(pattern, self) {
            let (length, each) = (self.length(text), self.has_pattern(text, &run)?);
            return Ok(format!("({length} BETWEEN {least} AND {most} AND {each})"));
        }
        let spelled = match self {
            Self::DataFusion => crate::text::pattern(pattern).map(|_| pattern.to_owned())?,
            // The driver compiles it, within the library's usual limit.
            Self::Sqlite => match Regex::new(pattern) {
                Ok(_) => pattern.to_owned(),
                Err(error) => return Err(crate::text::unusable_pattern(pattern, &error)),
            },
            Self::Postgres | Self::MySql => respelled(pattern, self),
        };
        Ok(self.matches(text, &spelled))
    }
}

/// `^\p{L}{1,500}$` as `^\p{L}*$` and the bounds of a length, which no engine finds too large.
fn long_run(pattern: &str, dialect: Dialect) -> Option<(String, u32, u32)> {
    let Ast::Concat(whole) = &ast::parse::Parser::new().parse(pattern).ok()? else {
        return None;
    };
    let [
        Ast::Assertion(start),
        Ast::Repetition(run),
        Ast::Assertion(end),
    ] = &whole.asts[..]
    else {
        return None;
    };
    let (least, most) = match run.op.kind {
        RepetitionKind::Range(RepetitionRange::Bounded(least, most)) => (least, most),
        RepetitionKind::Range(RepetitionRange::Exactly(count)) => (count, count),
        _ => return None,
    };
    let is_one_character = matches!(
        *run.ast,
        Ast::Dot(_) | Ast::ClassUnicode(_) | Ast::ClassPerl(_) | Ast::ClassBracketed(_)
    );
    let is_whole = start.kind == AssertionKind::StartLine && end.kind == AssertionKind::EndLine;
    // SQLite's limit is on the compiled size, which a class of all letters reaches sooner.
    let is_long = most > MOST_REPEATS || dialect == Dialect::Sqlite;
    let each = &pattern[..run.op.span.start.offset];
    (is_one_character && is_whole && is_long).then(|| (format!("{each}*$"), least, most))
}

/// Groups lose their names, which PostgreSQL lacks and MySQL restricts. The rest is for PostgreSQL.
fn respelled(pattern: &str, dialect: Dialect) -> String {
    let is_postgres = dialect == Dialect::Postgres;
    let mut spelled = String::new();
    // The name of each group that captures.
    let mut groups: Vec<Option<&str>> = Vec::new();
    // Places in `spelled`: where each open group begins, and what a count would repeat.
    let (mut open, mut atom) = (Vec::new(), 0);
    let (mut in_class, mut has_references) = (false, false);
    let mut has_copied_a_group = false;
    for token in TOKEN.captures_iter(pattern) {
        let part = |name| token.name(name).map(|found| found.as_str());
        let (written, here) = (&token[0], spelled.len());
        let ranges = part("property").filter(|_| is_postgres).and_then(ranges_of);
        let escape = match (written, part("code")) {
            _ if !is_postgres => None,
            (_, Some(code)) => Some(format!("\\U{code:0>8}")),
            // Its `\x` takes every digit that follows, and its `\b` is a backspace.
            _ if written.len() == 4 && written.starts_with("\\x") => {
                Some(format!("\\u00{}", &written[2..]))
            }
            ("\\b", _) if !in_class => Some("\\y".into()),
            ("\\B", _) => Some("\\Y".into()),
            ("\\z", _) => Some("\\Z".into()),
            _ => None,
        };
        if in_class {
            spelled += ranges.or(escape).as_deref().unwrap_or(written);
            in_class = !matches!(written, "]" | "[]" | "[^]");
            continue;
        }
        if let Some(least) = part("least").and_then(|least| least.parse().ok()) {
            let most = match part("comma") {
                Some(_) => part("most").and_then(|most| most.parse().ok()),
                None => Some(least),
            };
            if is_postgres
                && most.unwrap_or(least) > MOST_REPEATS
                && most.is_none_or(|most| least <= most)
            {
                let repeated = spelled.split_off(atom);
                has_copied_a_group |= repeated.starts_with('(');
                spelled += &in_short_runs(&repeated, least, most);
            } else {
                spelled += written;
            }
            continue;
        }
        atom = here;
        let number_of = |name| groups.iter().position(|group| *group == Some(name));
        if let Some(index) = part("reference").and_then(number_of) {
            has_references = true;
            spelled += &format!("(?:\\{})", index + 1);
        } else if written == "(" || part("group").is_some() {
            groups.push(part("group"));
            open.push(here);
            spelled.push('(');
        } else if let Some(ranges) = ranges {
            spelled += &format!("[{ranges}]");
        } else {
            match written.as_bytes() {
                b"(?" => open.push(here),
                b")" => atom = open.pop().unwrap_or(here),
                [b'\\', b'1'..=b'9'] => has_references = true,
                [b'[', ..] => in_class = !written.starts_with("[:"),
                _ => {}
            }
            spelled += escape.as_deref().unwrap_or(written);
        }
    }
    // Copies would renumber the groups. The database then refuses the pattern as it was written.
    if has_references && has_copied_a_group {
        return pattern.to_owned();
    }
    spelled
}

/// `a{m,n}` with no count above [`MOST_REPEATS`]. Each length matches in only one way, since
/// `(a{0,255}){8}` would take milliseconds for each row.
fn in_short_runs(atom: &str, least: u32, most: Option<u32>) -> String {
    let run = format!("(?:{atom}{{{MOST_REPEATS}}})");
    let split = |count: u32| (count / MOST_REPEATS, count % MOST_REPEATS);
    let optional = match most.map(|most| split(most - least)) {
        None => format!("{atom}*"),
        Some((0, rest)) => format!("{atom}{{0,{rest}}}"),
        Some((runs, rest)) => format!(
            "(?:{run}{{0,{}}}{atom}{{0,{}}}|{run}{{{runs}}}{atom}{{0,{rest}}})",
            runs - 1,
            MOST_REPEATS - 1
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
