//! Rewrites what databases and drivers write, and the parser refuses or misreads.

use std::collections::HashSet;

use sqlparser::keywords::Keyword::{self, *};
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::Dialect;
use super::variables::column_variables;

pub(super) fn keyword(token: &Token) -> Keyword {
    match token {
        Token::Word(word) => word.keyword,
        _ => NoKeyword,
    }
}

fn is_space(token: &TokenWithSpan) -> bool {
    matches!(token.token, Token::Whitespace(_))
}

pub(super) fn repair(mut tokens: Vec<TokenWithSpan>, dialect: Dialect) -> Vec<TokenWithSpan> {
    // The parser steps over each space at every look ahead. It heeds one only in the name of a
    // stage, in a name with hyphens, and after a mark.
    let is_stage = |token: &TokenWithSpan| match &token.token {
        Token::Word(word) => word.value.starts_with('@'),
        other => *other == Token::AtSign,
    };
    let has_stage = tokens.iter().any(is_stage);
    tokens.dedup_by(|space, before| {
        let is_spare = match &before.token {
            Token::Whitespace(_) => true,
            Token::Comma | Token::LParen | Token::RParen => !has_stage,
            token => matches!(keyword(token), AND | AS | THEN | WHEN) && !has_stage,
        };
        is_spare && is_space(space)
    });
    let places = Vec::from_iter((0..tokens.len()).filter(|at| !is_space(&tokens[*at])));
    let first_branches = first_branches(places.iter().map(|at| &tokens[*at].token));
    let may_be_psql = (dialect.is_like_postgres() || dialect == Dialect::Unknown)
        && (tokens.iter()).any(|token| matches!(token.token, Token::Colon));
    let variables = match may_be_psql {
        true => column_variables(&Vec::from_iter(places.iter().map(|at| &tokens[*at].token))),
        false => HashSet::new(),
    };
    let mut edits = Vec::new();
    let mut at = 0;
    while at < places.len() {
        let token = |offset: isize| {
            let place = at.checked_add_signed(offset).and_then(|at| places.get(at));
            place.map_or(&Token::EOF, |place| &tokens[*place].token)
        };
        let wrapped = || (1, all_of().into_iter().chain([Token::LParen]).collect());
        match first_branches
            .contains(&at)
            .then(wrapped)
            .or_else(|| variables.contains(&at).then(|| (2, any_column())))
            .or_else(|| replacement(token))
        {
            Some((count, with)) => {
                edits.push((places[at]..=places[at + count - 1], with));
                at += count;
            }
            None => at += 1,
        }
    }
    if edits.is_empty() {
        return tokens;
    }
    let mut edits = edits.into_iter().peekable();
    let mut repaired = Vec::with_capacity(tokens.len());
    for (at, token) in tokens.into_iter().enumerate() {
        if let Some((_, with)) = edits.next_if(|(range, _)| *range.end() == at) {
            repaired.extend(
                with.into_iter()
                    .map(|new| TokenWithSpan::new(new, token.span)),
            );
        } else if !edits.peek().is_some_and(|(range, _)| range.contains(&at)) {
            repaired.push(token);
        }
    }
    repaired
}

fn all_of() -> Vec<Token> {
    vec![
        Token::make_keyword("SELECT"),
        Token::Mul,
        Token::make_keyword("FROM"),
    ]
}

fn any_column() -> Vec<Token> {
    vec![
        Token::make_word("identifier", None),
        Token::LParen,
        Token::Placeholder("?".to_owned()),
        Token::RParen,
    ]
}

/// The name in PostgreSQL's `U&"tot\0061l"`.
fn unescaped(name: &str, escape: char) -> Option<String> {
    let (mut plain, mut letters) = (String::new(), name.chars().peekable());
    while let Some(letter) = letters.next() {
        if letter != escape || letters.next_if_eq(&escape).is_some() {
            plain.push(letter);
            continue;
        }
        let length = letters.next_if_eq(&'+').map_or(4, |_| 6);
        let digits = String::from_iter(letters.by_ref().take(length));
        plain.push(char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?);
    }
    Some(plain)
}

/// The place of the second `(` in each `((SELECT …) UNION …)`, which the parser does not take for
/// a value.
fn first_branches<'a>(tokens: impl Iterator<Item = &'a Token>) -> HashSet<usize> {
    let (mut found, mut open) = (HashSet::new(), Vec::new());
    let (mut previous, mut closed) = (&Token::EOF, None);
    for (at, token) in tokens.enumerate() {
        let just_closed = closed.take();
        match token {
            Token::LParen => open.push(Some(at).filter(|_| *previous == Token::LParen)),
            Token::RParen => closed = open.pop().flatten(),
            _ if matches!(keyword(token), UNION | EXCEPT | INTERSECT) => found.extend(just_closed),
            _ => {}
        }
        previous = token;
    }
    found
}

/// How many tokens from `token(0)` on give way to which.
fn replacement<'a>(token: impl Fn(isize) -> &'a Token) -> Option<(usize, Vec<Token>)> {
    let word = |offset| keyword(token(offset));
    let is_name = |offset| matches!(token(offset), Token::Word(_));
    let parameter = || vec![Token::Placeholder("?".to_owned())];
    let is_size =
        *token(-1) == Token::LParen && matches!(word(-2), BINARY | CHAR | DATETIME | DECIMAL);
    let size = || vec![Token::Number("1".to_owned(), false)];
    let is_s = |offset| matches!(token(offset), Token::Word(word) if word.value == "s");
    match token(0) {
        // pg_stat_statements has a parameter wherever there was a literal.
        Token::Placeholder(_) if word(-2) == EXTRACT && word(1) == FROM => {
            Some((1, vec![Token::make_keyword("YEAR")]))
        }
        Token::Placeholder(_) if is_size => Some((1, size())),
        Token::Placeholder(_) => {
            let is_typed = matches!(
                word(-1),
                DATE | TIME
                    | TIMESTAMP
                    | TIMESTAMPTZ
                    | INTERVAL
                    | ZONE
                    | ESCAPE
                    | SEPARATOR
                    | UUID
                    | JSON
                    | JSONB
            );
            is_typed.then(|| (1, vec![Token::SingleQuotedString("1".to_owned())]))
        }
        // MySQL's digests have `(...)` for a list, and `?, ...` for more of the same.
        Token::Period if *token(1) == Token::Period && *token(2) == Token::Period => {
            Some((3, if is_size { size() } else { parameter() }))
        }
        // psql's `:'name'` is a string.
        Token::Colon if matches!(token(1), Token::SingleQuotedString(_)) => {
            use Token::{Comma, Eq, Gt, GtEq, LParen, Lt, LtEq, Neq, StringConcat};
            let is_operand = matches!(
                token(-1),
                Comma | Eq | Gt | GtEq | LParen | Lt | LtEq | Neq | StringConcat
            ) || matches!(
                word(-1),
                AND | BETWEEN | ELSE | ILIKE | LIKE | SELECT | THEN
            );
            is_operand.then(|| (1, Vec::new()))
        }
        // Python's `%s` and `%(name)s`.
        Token::Mod if *token(1) == Token::LParen && *token(3) == Token::RParen && is_s(4) => {
            Some((5, parameter()))
        }
        Token::Mod if is_s(1) => {
            let follows_operand = matches!(token(-1), Token::RParen | Token::Number(..))
                || (is_name(-1)
                    && !matches!(word(-1), AND | BETWEEN | ILIKE | IN | LIKE | LIMIT | OFFSET));
            (!follows_operand).then(|| (2, parameter()))
        }
        Token::Word(this) if matches!(&*this.value, "U" | "u") && *token(1) == Token::Ampersand => {
            let Token::Word(name) = token(2) else {
                return None;
            };
            let (count, escape) = match token(4) {
                Token::SingleQuotedString(escape) if word(3) == UESCAPE => {
                    (5, escape.chars().next()?)
                }
                _ => (3, '\\'),
            };
            // Otherwise it may be the column `u` and an operator.
            let is_sure = name.value.contains(escape) || matches!(word(-1), FROM | JOIN);
            let plain = unescaped(&name.value, escape).filter(|_| is_sure)?;
            Some((count, vec![Token::make_word(&plain, name.quote_style)]))
        }
        Token::Word(this) => match this.keyword {
            // It would be taken for the table, and the table for its alias.
            ONLY if is_name(1)
                && (matches!(word(-1), FROM | JOIN | UPDATE | USING | INTO)
                    || *token(-1) == Token::Comma) =>
            {
                (!matches!(word(1), FROM | AS)).then(|| (1, Vec::new()))
            }
            TABLE if is_name(1) => {
                let starts_query = matches!(token(-1), Token::EOF | Token::LParen)
                    || matches!(word(-1), UNION | ALL | EXCEPT | INTERSECT);
                starts_query.then(|| (1, all_of()))
            }
            // Locks, and hints that name no column.
            NO if word(-1) == FOR && word(1) == KEY => Some((2, Vec::new())),
            KEY if word(-1) == FOR && word(1) == SHARE => Some((1, Vec::new())),
            LOCK if word(1) == IN && word(2) == SHARE && word(3) == MODE => Some((4, Vec::new())),
            OPTION if *token(1) == Token::LParen => {
                let ends = (1..64).find(|offset| *token(*offset) == Token::EOF)?;
                let has_table = (1..ends).any(|offset| word(offset) == FROM);
                (!has_table).then(|| (ends.unsigned_abs(), Vec::new()))
            }
            MOD if matches!(token(1), Token::Number(..) | Token::Placeholder(_)) => {
                Some((1, vec![Token::Mod]))
            }
            SYMMETRIC if word(-1) == BETWEEN => Some((1, Vec::new())),
            _ => None,
        },
        _ => None,
    }
}
