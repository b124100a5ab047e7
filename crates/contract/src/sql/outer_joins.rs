//! A value that is computed before an outer join is null where the join finds no row. The same
//! expression after the join need not be, so a view's logic marks the first with `if_matched`.

use super::cursor::Cursor;
use super::lexer::tokenize;
use super::syntax::{IF_MATCHED, MAX_DEPTH, UNION, arms, column_length};
use super::token::Kind;

/// These give null for null.
const STRICT_FUNCTIONS: &str = "lower upper abs round floor ceil length";

/// With each mark on one arm of a `UNION`, and without those that change nothing.
pub(crate) fn with_needed_marks(sql: &str) -> String {
    rewritten(sql, true)
}

pub(crate) fn without_marks(sql: &str) -> String {
    rewritten(sql, false)
}

/// The words `left`, `right` and `full` of the joins.
pub(crate) fn kinds(rows: &str) -> Vec<String> {
    let tokens = tokenize(rows).unwrap_or_default();
    let pairs = tokens.windows(2);
    let joins = pairs.filter(|pair| pair[0].is_any("left right full") && pair[1].is("join"));
    joins.map(|pair| pair[0].text.to_lowercase()).collect()
}

fn rewritten(sql: &str, keeps_needed: bool) -> String {
    match sql.contains(IF_MATCHED).then(|| tokenize(sql)) {
        Some(Ok(tokens)) => rewrite(Cursor::new(sql, &tokens), keeps_needed, 0),
        _ => sql.to_owned(),
    }
}

/// Takes the mark that comes next, and returns what is in it.
fn marked<'a>(rest: &mut Cursor<'a>) -> Option<Cursor<'a>> {
    let mut ahead = *rest;
    ahead.eat(IF_MATCHED).then_some(())?;
    let inside = ahead.group().ok()??;
    *rest = ahead;
    Some(inside)
}

fn rewrite(mut rest: Cursor<'_>, keeps_needed: bool, depth: usize) -> String {
    let (source, mut copied, mut sql) = (rest.source, rest.offset(), String::new());
    let end = rest.rest.last().map_or(copied, |last| last.end);
    while let Some(token) = rest.peek().filter(|_| depth < MAX_DEPTH) {
        let tokens = rest.rest;
        let Some(inside) = marked(&mut rest) else {
            rest.advance();
            continue;
        };
        let arm = |arm: Cursor<'_>| {
            let is_needed = keeps_needed && !is_null_with_its_columns(arm);
            let mark = if is_needed { IF_MATCHED } else { "" };
            format!("{mark}({})", rewrite(arm, keeps_needed, depth + 1))
        };
        let all = Vec::from_iter(arms(inside).into_iter().map(arm)).join(UNION);
        sql.extend([&source[copied..token.start], "(", &all, ")"]);
        copied = tokens[tokens.len() - rest.rest.len() - 1].end;
    }
    sql + &source[copied..end]
}

/// Whether it is only arithmetic and casts, on at least one column or marked value.
fn is_null_with_its_columns(value: Cursor<'_>) -> bool {
    let (mut rest, mut has_column) = (value, false);
    while let Some(token) = rest.peek() {
        let at = value.rest.len() - rest.rest.len();
        if marked(&mut rest).is_some() {
            has_column = true;
        } else if column_length(value.rest, at) == Some(3) {
            has_column = true;
            rest.take(3);
        } else if rest.eat(": :") {
            rest.advance();
            while rest.eat_any("precision varying with without time zone") {}
        } else if matches!(token.kind, Kind::Number | Kind::Text)
            || token.is_any("( ) + - * / %")
            || token.is_any(STRICT_FUNCTIONS)
        {
            rest.advance();
        } else {
            return false;
        }
    }
    has_column
}
