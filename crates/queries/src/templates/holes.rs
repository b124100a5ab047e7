//! What a template writes for an unknown, and what that means where it lands in the SQL.
//!
//! A hole is one character from Unicode's private use area, so it outlives whatever a template
//! does to the text around it.

use std::collections::{BTreeSet, HashMap, HashSet};

use minijinja::Value;

use super::Filled;
use super::scan::{Kind, tokens};

/// A database or schema that is not known. The other holes follow it.
pub(super) const UNKNOWN_PLACE: char = '\u{F0000}';
const LAST_HOLE: char = '\u{FFFFD}';
const MAX_WORDS: usize = 64;

const BEFORE_TABLE: [&str; 7] = ["from", "join", "into", "update", "table", "view", "exists"];
#[rustfmt::skip]
const BEFORE_VALUE: [&str; 14] = [
    "=", "<", ">", "+", "-", "/", "limit", "offset", "top", "like", "ilike", "between", "then", "else",
];
#[rustfmt::skip]
const BEFORE_OPERAND: [&str; 13] = [
    "select", "distinct", "where", "and", "or", "not", "on", "by", "when", "having", "qualify", "case", "is",
];
#[rustfmt::skip]
const AFTER_OPERAND: [&str; 19] = [
    "as", "from", "and", "or", "is", "in", "not", "like", "between", "then", "end", "else", "when",
    "group", "order", "limit", "union", "asc", "desc",
];

pub(super) fn is_hole(c: char) -> bool {
    (UNKNOWN_PLACE..=LAST_HOLE).contains(&c)
}

pub(super) fn has_hole(text: &str) -> bool {
    !text.is_ascii() && text.contains(is_hole)
}

/// Whether nothing is known of a value, not even that it is text.
pub(super) fn is_unknown(value: &Value) -> bool {
    (value.as_str()).is_some_and(|text| text.len() == 4 && text.starts_with(is_hole))
}

#[derive(Default)]
struct Hole {
    /// The words of its operands, any of which may be a column's name.
    words: BTreeSet<String>,
    /// It comes from a macro, so it may be any SQL and not only a value or a name.
    is_code: bool,
}

#[derive(Default)]
pub(super) struct Holes {
    by_origin: HashMap<(String, Vec<String>), char>,
    all: HashMap<char, Hole>,
}

impl Holes {
    pub(super) fn add(
        &mut self,
        operation: &str,
        operands: &[String],
        is_code: bool,
    ) -> Option<char> {
        let origin = (operation.to_owned(), operands.to_vec());
        if let Some(known) = self.by_origin.get(&origin) {
            return Some(*known);
        }
        let mut hole = Hole {
            is_code,
            ..Hole::default()
        };
        for operand in operands {
            let words = operand.split(|c: char| !c.is_alphanumeric() && c != '_');
            let words = words.filter(|word| word.starts_with(|c: char| !c.is_numeric()));
            hole.words.extend(words.map(str::to_lowercase));
            for inner in self.within(operand) {
                hole.is_code |= inner.is_code;
                hole.words
                    .extend(inner.words.iter().take(MAX_WORDS).cloned());
            }
        }
        let next = UNKNOWN_PLACE as u32 + 1 + self.all.len() as u32;
        let next = char::from_u32(next).filter(|next| is_hole(*next))?;
        self.by_origin.insert(origin, next);
        self.all.insert(next, hole);
        Some(next)
    }

    fn within(&self, text: &str) -> impl Iterator<Item = &Hole> {
        let holes = BTreeSet::from_iter(text.matches(is_hole).flat_map(str::chars));
        holes.into_iter().filter_map(|hole| self.all.get(&hole))
    }

    /// Leaves out texts that are empty or differ only in white space and comments.
    pub(super) fn close_all(&self, texts: Vec<String>, filled: &mut Filled) -> Vec<String> {
        let mut seen = HashSet::from([String::new()]);
        let mut texts = Vec::from_iter(texts.into_iter().map(|text| self.close(text, filled)));
        if texts.len() > 1 {
            texts = texts.iter().map(|text| without_empty_items(text)).collect();
        }
        texts.retain(|text| {
            let code = tokens(text)
                .0
                .into_iter()
                .filter(|token| token.0 != Kind::Space);
            seen.insert(Vec::from_iter(code.map(|token| token.1)).join(" "))
        });
        texts
    }

    /// Puts something that can be parsed in each hole, and notes what the hole may hide.
    fn close(&self, sql: String, filled: &mut Filled) -> String {
        if !has_hole(&sql) {
            return sql;
        }
        let (tokens, is_closed) = tokens(&sql);
        filled.hides_columns |= !is_closed;
        let code = tokens.iter().filter(|token| token.0 != Kind::Space);
        let code = Vec::from_iter(code.map(|(kind, text)| (*kind, text.to_lowercase())));
        let (mut closed, mut at, mut brackets) = (String::new(), 0usize, Vec::new());
        let (mut previous_start, mut seen) = (0, HashSet::new());
        for (kind, text) in tokens {
            let word = |at: usize| code.get(at).map_or("", |token| token.1.as_str());
            let start = closed.len();
            if kind == Kind::Name && has_hole(text) {
                let unseen =
                    String::from_iter(text.chars().filter(|c| is_hole(*c) && seen.insert(*c)));
                for hole in self.within(&unseen) {
                    filled.words.extend(hole.words.iter().cloned());
                }
                let spot = Spot {
                    before: [1, 2, 3].map(|back| word(at.wrapping_sub(back))),
                    before_kind: code.get(at.wrapping_sub(1)).map(|token| token.0),
                    after: code.get(at + 1).map(|token| (token.0, token.1.as_str())),
                    function: brackets.last().copied().unwrap_or_default(),
                    is_code: self.within(text).any(|hole| hole.is_code),
                };
                match spot.close(text, filled) {
                    Some(text) => closed.push_str(&text),
                    // Its name is not known, so it becomes an expression without one.
                    None => {
                        closed.replace_range(previous_start.., " || '' ");
                        // An outer query may use it by that name.
                        filled.hides_columns |= !brackets.is_empty();
                    }
                }
            } else {
                closed.push_str(&text.replace(is_hole, "_"));
            }
            match text {
                "(" => brackets.push(word(at.wrapping_sub(1))),
                ")" => drop(brackets.pop()),
                _ => {}
            }
            if kind != Kind::Space {
                (at, previous_start) = (at + 1, start.min(closed.len()));
            }
        }
        closed
    }
}

/// In the branch in which the warehouse has no values, a loop over them leaves two commas.
fn without_empty_items(sql: &str) -> String {
    let (mut mended, mut last) = (String::new(), "");
    for (kind, text) in tokens(sql).0 {
        if text == "," && (last == "," || last.eq_ignore_ascii_case("select")) {
            mended.push_str(" null");
        }
        mended.push_str(text);
        last = if kind == Kind::Space { last } else { text };
    }
    mended
}

/// The surroundings of a name that has a hole.
struct Spot<'a> {
    /// The nearest first.
    before: [&'a str; 3],
    before_kind: Option<Kind>,
    after: Option<(Kind, &'a str)>,
    /// The word before the bracket that it is in.
    function: &'a str,
    is_code: bool,
}

impl Spot<'_> {
    /// None for the alias of a column.
    fn close(&self, name: &str, filled: &mut Filled) -> Option<String> {
        let quote = if name.contains('`') { '`' } else { '"' };
        let bare = name.replace(['"', '`'], "");
        let last = bare.rsplit('.').next().unwrap_or_default();
        let pattern = last.replace(is_hole, "*");
        let is_bare = !pattern.contains(char::is_alphanumeric);
        let before = self.before[0];
        let is_table = BEFORE_TABLE.contains(&before)
            && self.before[1] != "distinct"
            && !["extract", "substring", "trim"].contains(&self.function);
        if is_table || !has_hole(last) {
            if is_bare && has_hole(last) {
                filled.hides_tables = true;
                filled.hides_columns |= self.is_code;
                return Some("_unknown".to_owned());
            } else if !is_table {
                filled.words.insert(pattern.to_lowercase());
            }
            let is_quoted = name.ends_with(['"', '`']);
            let mut parts = Vec::from_iter(bare.split('.').map(|part| match has_hole(part) {
                true => format!("{quote}*{quote}"),
                false if is_quoted => format!("{quote}{part}{quote}"),
                false => part.to_owned(),
            }));
            if let Some(own) = parts.last_mut().filter(|_| has_hole(last)) {
                let fixed = pattern.split('*').next().unwrap_or_default();
                filled.hides_tables |= fixed.is_empty();
                *own = if fixed.is_empty() {
                    "_unknown".to_owned()
                } else {
                    format!("{quote}{fixed}*{quote}")
                };
            }
            return Some(parts.join("."));
        }
        if self.before[..2] == [":", ":"] || (before == "as" && self.function.ends_with("cast")) {
            return Some("text".to_owned());
        }
        let ends_item = self
            .after
            .is_some_and(|after| [",", "from"].contains(&after.1));
        if before == "as" && ends_item && !self.is_code {
            return None;
        }
        if !is_bare {
            filled.words.insert(pattern.to_lowercase());
            filled.hides_columns |= self.is_code;
            return Some(name.replace(is_hole, "_"));
        }
        let value = match self.before {
            _ if self.is_code || bare.contains('.') => None,
            ["in", ..] => Some("(0)"),
            ["interval", ..] => Some("'1'"),
            ["(", "in", _] | ["and", _, "between"] => Some("0"),
            _ if BEFORE_VALUE.contains(&before) => Some("0"),
            _ => None,
        };
        filled.hides_columns |= value.is_none();
        filled.hides_tables |= value.is_none() && self.is_whole_query();
        Some(value.unwrap_or_else(|| self.stand_in()).to_owned())
    }

    fn is_whole_query(&self) -> bool {
        let starts = matches!(
            self.before,
            ["" | ";" | "all" | "union", ..] | ["(", "as" | "from" | "join", _]
        );
        starts
            && self
                .after
                .is_none_or(|after| [")", ";", "union"].contains(&after.1))
    }

    /// An operand where one is missing. Elsewhere it is a clause, or ends in a comma of its own.
    fn stand_in(&self) -> &'static str {
        let before = self.before[0];
        let wants_operand = match self.before_kind {
            Some(Kind::Sign) => ![")", ";"].contains(&before),
            Some(Kind::Name) => {
                BEFORE_OPERAND.contains(&before) || BEFORE_VALUE.contains(&before) || before == "as"
            }
            _ => false,
        };
        match self.after {
            _ if self.before[..2] == ["(", "as"] => "select 1",
            _ if before == "in" => "(0)",
            Some((Kind::Name, after)) if !AFTER_OPERAND.contains(&after) => "",
            _ if wants_operand => "null",
            _ => "",
        }
    }
}
