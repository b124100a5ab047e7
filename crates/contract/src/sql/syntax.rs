//! Where a query's clauses, aliases and columns are, told from the tokens around them.

use super::cursor::Cursor;
use super::token::{Kind, Token};

/// Between the expressions that the arms of a query have for one column.
pub const UNION: &str = " UNION ";
/// Around a value from the side of an outer join that may have no row. It is null then.
pub const IF_MATCHED: &str = "if_matched";
/// After the `FROM` of a `SELECT` that computes a window. As a comment, it changes no rows.
pub const WINDOW_MARK: &str = "/* window */";
pub const MAX_DEPTH: usize = 16;
pub const SET_OPERATORS: &str = "union intersect except minus";
pub const JOINS: &str = "join straight_join inner left right full outer cross natural";
const CLAUSES: &str = "select from where having limit offset fetch qualify window on using";
/// A value follows these.
const OPERATORS: &str = "select distinct from where having on by and or not xor case when then else between like ilike in to escape zone for both leading trailing div mod regexp rlike";
/// Without quotes, these never name a column or an alias.
const RESERVED: &str = "null true false end is as all any some array interval exists asc desc unbounded current current_date current_time current_timestamp localtime localtimestamp current_user session_user current_schema sysdate partition order isnull notnull";

/// The keywords or the comma that start a clause, and what follows them.
pub struct Clause<'a> {
    pub head: Cursor<'a>,
    pub body: Cursor<'a>,
}

fn head_length(tokens: &[Token<'_>], at: usize) -> usize {
    let token = &tokens[at];
    let next = |words| tokens.get(at + 1).is_some_and(|next| next.is_any(words));
    let follows = |back: usize, words| at >= back && tokens[at - back].is_any(words);
    if follows(1, ". as") || (follows(1, "distinct") && follows(2, "is not")) {
        0
    } else if token.is_any("group order") {
        2 * usize::from(next("by"))
    } else if token.is_any(SET_OPERATORS) {
        1 + usize::from(next("all distinct"))
    } else if token.is_any(JOINS) {
        let words = tokens[at..].iter().take(4);
        let mut words = words.take_while(|word| word.is_any(JOINS));
        (words.position(|word| word.is_any("join straight_join"))).map_or(0, |last| last + 1)
    } else if token.is("select") && next("distinct all") {
        2
    } else {
        usize::from(token.is(",") || token.is_any(CLAUSES))
    }
}

/// Outside parentheses. The first may have no head.
pub fn clauses(mut whole: Cursor<'_>) -> Vec<Clause<'_>> {
    let tokens = whole.rest;
    let (mut starts, mut depth, mut at) = (Vec::new(), 0, 0);
    while let Some(token) = tokens.get(at) {
        let length = if depth == 0 {
            head_length(tokens, at)
        } else {
            0
        };
        starts.extend((length > 0 || at == 0).then_some((at, length)));
        depth += i32::from(token.is_any("( [")) - i32::from(token.is_any(") ]"));
        at += length.max(1);
    }
    let ends = starts.iter().skip(1).map(|(at, _)| *at);
    let clause = |((start, length), end): (&(usize, usize), usize)| Clause {
        head: whole.take(*length),
        body: whole.take(end - start - length),
    };
    let spans = starts.iter().zip(ends.chain([tokens.len()]));
    spans.map(clause).collect()
}

/// Without the parentheses around the whole.
pub fn unwrapped(mut whole: Cursor<'_>) -> Cursor<'_> {
    for _ in 0..MAX_DEPTH {
        let mut rest = whole;
        match rest.group() {
            Ok(Some(inside)) if rest.peek().is_none() => whole = inside,
            _ => break,
        }
    }
    whole
}

/// The expressions that the arms of a `UNION` have for one column.
pub(crate) fn arms(column: Cursor<'_>) -> Vec<Cursor<'_>> {
    arms_within(column, MAX_DEPTH)
}

fn arms_within(column: Cursor<'_>, depth: usize) -> Vec<Cursor<'_>> {
    let whole = unwrapped(column);
    let all = clauses(whole);
    let is_arm = |own: &Clause| own.head.peek().is_none() || own.head.at("union");
    match depth > 0 && all.len() > 1 && all.iter().all(is_arm) {
        true => (all.iter().flat_map(|arm| arms_within(arm.body, depth - 1))).collect(),
        false => vec![whole],
    }
}

fn is_free_name(token: &Token<'_>) -> bool {
    token.is_name() && !token.is_any(OPERATORS) && !token.is_any(RESERVED)
}

fn precedes_a_value(token: &Token<'_>) -> bool {
    (token.kind == Kind::Symbol && !token.is_any(") ] : .")) || token.is_any(OPERATORS)
}

/// The number of tokens of the name that starts a value here, if one does.
fn name_length(tokens: &[Token<'_>], at: usize) -> Option<usize> {
    let is_value = tokens[..at].last().is_none_or(precedes_a_value)
        && !(at > 1 && tokens[at - 2].is("extract"));
    (is_value && is_free_name(&tokens[at])).then_some(())?;
    let mut end = at + 1;
    while let [dot, name, ..] = &tokens[end..]
        && dot.is(".")
        && name.is_name()
    {
        end += 2;
    }
    Some(end - at)
}

/// The number of tokens of the column that starts here, such as 3 for `t.a`, if one does.
pub fn column_length(tokens: &[Token<'_>], at: usize) -> Option<usize> {
    let is_call_or_type = |next: &Token<'_>| next.is_any("( .") || next.kind == Kind::Text;
    name_length(tokens, at).filter(|length| !tokens.get(at + length).is_some_and(is_call_or_type))
}

/// The number of tokens in the name of the function that is called here, if one is.
pub fn call_length(tokens: &[Token<'_>], at: usize) -> Option<usize> {
    name_length(tokens, at).filter(|length| tokens.get(at + length).is_some_and(|own| own.is("(")))
}

/// An item of a select list: its value, and its alias.
pub fn split_alias(mut item: Cursor<'_>) -> (Cursor<'_>, Option<String>) {
    const ENDS_A_TYPE: &str = "precision varying zone year month day hour minute second";
    let length = match item.rest {
        [_, .., word, _] if word.is("as") => 2,
        [.., before, last] if is_free_name(last) && !last.is_any(ENDS_A_TYPE) => {
            let is_operand = precedes_a_value(before) || before.is_any(". : collate over is");
            usize::from(!is_operand)
        }
        _ => 0,
    };
    let value = item.take(item.rest.len() - length);
    (value, item.rest.last().map(|name| name.text.to_string()))
}

/// As `* EXCLUDE a` and `t.* REPLACE (…)` do, whose columns are not known here.
pub fn starts_with_star(item: Cursor<'_>) -> bool {
    item.at("*") || matches!(item.rest, [_, dot, star, ..] if dot.is(".") && star.is("*"))
}

pub fn is_column(value: Cursor<'_>) -> bool {
    value.peek().is_some() && column_length(value.rest, 0) == Some(value.rest.len())
}

/// What a column without an alias is called. Only PostgreSQL names more than a plain column.
pub fn default_name(value: Cursor<'_>, is_postgres: bool) -> Option<String> {
    let mut value = unwrapped(value);
    for _ in 0..MAX_DEPTH {
        if is_column(value) {
            return Some(value.rest.last()?.text.to_string());
        }
        is_postgres.then_some(())?;
        let mut after_name = value;
        let name = after_name.advance()?;
        if value.at("select") {
            let (item, alias) = split_alias(clauses(value).first()?.body);
            if alias.is_some() {
                return alias;
            }
            value = unwrapped(item);
        } else if is_free_name(name)
            && !name.is_any("cast trim")
            && after_name.group().ok()?.is_some()
            && after_name.peek().is_none()
        {
            return Some(name.text.to_lowercase());
        } else if matches!(value.rest, [_, .., first, second, _] if first.is(":") && second.is(":"))
        {
            value = unwrapped(value.take(value.rest.len() - 3));
        } else {
            break;
        }
    }
    None
}

/// A name as it must be written.
pub fn written(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let keywords = [OPERATORS, RESERVED, CLAUSES, JOINS, SET_OPERATORS];
    let mut keywords = keywords.iter().flat_map(|words| words.split(' '));
    match is_plain && !keywords.any(|word| word.eq_ignore_ascii_case(name)) {
        true => name.to_owned(),
        false => format!("\"{}\"", name.replace('"', "\"\"")),
    }
}
