//! Where the statements of a script start and end.

use std::ops::Range;

use super::{Dialect, Kind, Lexer, MAX_STATEMENT_BYTES, Token};

/// Each starts at its first token.
pub(crate) fn statements(text: &str, dialect: Dialect) -> impl Iterator<Item = Range<usize>> {
    let mut lexer = Lexer::new(text, dialect);
    let line_end = |at: usize| {
        text[at..]
            .find('\n')
            .map_or(text.len(), |length| at + length)
    };
    let is_separator = move |token: &Token| {
        let is_batch_end = token.starts_line
            && matches!(dialect, Dialect::SqlServer | Dialect::Unknown)
            && token.is("go")
            && text[token.end()..line_end(token.at)].trim().is_empty();
        is_batch_end || token.kind == Kind::Mark(b';')
    };
    let mut is_one = text.len() <= MAX_STATEMENT_BYTES
        && !text.contains(';')
        && !matches!(
            dialect,
            Dialect::MySql | Dialect::SqlServer | Dialect::Unknown
        );
    std::iter::from_fn(move || {
        let first = lexer.find(|token| !is_separator(token))?;
        // A command of psql ends with its line.
        if first.kind == Kind::Mark(b'\\') {
            lexer.at = line_end(first.at);
            return Some(first.at..lexer.at);
        }
        // Most texts are one query, and then there is no need to look at its words.
        if std::mem::take(&mut is_one) {
            lexer.at = text.len();
            return Some(first.at..text.trim_end().len().max(first.end()));
        }
        let last = lexer
            .by_ref()
            .take_while(|token| !is_separator(token))
            .last();
        let last = last.unwrap_or(first);
        // In a dump, the rows follow.
        if first.is("copy") && last.is("stdin") && text[lexer.at..].starts_with(['\n', '\r']) {
            let length = text[lexer.at..].find("\n\\.");
            lexer.at += length.map_or(0, |length| length + 3);
        }
        Some(first.at..last.end())
    })
}

/// Where statements start in a text that has no semicolons between them, as in Transact-SQL or
/// before the body of a loop.
pub(crate) fn run_on_statements(text: &str, dialect: Dialect) -> Vec<Range<usize>> {
    const STARTS: &str = "alter begin commit create declare drop exec execute if print raiserror \
        return rollback truncate use while";
    let mut lexer = Lexer::new(text, dialect);
    let Some(mut previous) = lexer.next() else {
        return Vec::new();
    };
    let lacks_body = |first: &Token| first.is_any("with insert create alter declare (");
    let (mut pieces, mut start) = (Vec::new(), previous.at);
    let mut depth = usize::from(previous.is("("));
    let (mut cases, mut awaits_body) = (0_usize, lacks_body(&previous));
    while let Some(token) = lexer.next() {
        let is_new = match token.kind {
            Kind::Mark(b'(') => {
                depth += 1;
                false
            }
            Kind::Mark(b')') => {
                depth = depth.saturating_sub(1);
                false
            }
            _ if depth > 0 || token.kind != Kind::Word || previous.is_any(". ,") => false,
            _ if token.is("case") => {
                cases += 1;
                false
            }
            _ if cases > 0 => {
                cases -= usize::from(token.is("end"));
                false
            }
            _ if token.is_any("select insert update delete merge values") => {
                let goes_on = previous
                    .is_any("union all distinct except intersect then for do key")
                    || token.is("values");
                let is_body = std::mem::replace(&mut awaits_body, token.is("insert"));
                !goes_on && !is_body
            }
            _ if token.is("set") => lexer
                .peek()
                .is_some_and(|next| next.text.starts_with('@') || next.is("nocount")),
            _ if token.is_any("loop end else") => true,
            _ => token.starts_line && token.is_any(STARTS) && !previous.is("select"),
        };
        if is_new {
            pieces.push(start..previous.end());
            (start, awaits_body) = (token.at, lacks_body(&token));
        }
        previous = token;
    }
    pieces.push(start..previous.end());
    pieces
}
