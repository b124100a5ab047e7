//! The text of a `CHECK`. A database prints it otherwise than it was written.

use std::ops::ControlFlow;

use sqlparser::ast::{BinaryOperator, Expr, Ident, InTarget, UnaryOperator, visit_expressions_mut};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::parser::Parser;

use super::lexer::tokenize;
use super::token::{Kind, Token};

/// A longer condition is compared as text, since its tree is walked by recursion.
const MOST_OPERATORS: usize = 48;

/// The names that may be columns: not those of functions or types.
pub(super) fn column_names<'a>(tokens: &'a [Token<'a>]) -> impl Iterator<Item = &'a Token<'a>> {
    let is_column = |(at, token): &(usize, &Token<'_>)| {
        token.is_name()
            && !tokens.get(at + 1).is_some_and(|next| next.is_any("( ."))
            && !tokens[..*at].last().is_some_and(|before| before.is(":"))
    };
    let found = tokens.iter().enumerate().filter(is_column);
    found.map(|(_, token)| token)
}

pub(super) fn mentions(sql: &str, column: &str) -> bool {
    let tokens = tokenize(sql).unwrap_or_default();
    column_names(&tokens).any(|token| token.text.eq_ignore_ascii_case(column))
}

/// `rename` gives the new name of a column that has one.
pub(crate) fn renamed(sql: &str, rename: &dyn Fn(&str) -> Option<String>) -> String {
    let tokens = tokenize(sql).unwrap_or_default();
    let (mut text, mut copied) = (String::new(), 0);
    for token in column_names(&tokens) {
        let Some(name) = rename(&token.text) else {
            continue;
        };
        text.push_str(&sql[copied..token.start]);
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        match token.kind == Kind::Word && name.chars().all(is_plain) {
            true => text.push_str(&name),
            false => text.push_str(&format!("\"{}\"", name.replace('"', "\"\""))),
        }
        copied = token.end;
    }
    text + &sql[copied..]
}

/// What the condition demands, each part in one spelling: without casts, quotes or spare parentheses.
pub(crate) fn demands(sql: &str) -> Vec<String> {
    let tokens = tokenize(sql).unwrap_or_default();
    let is_operator = |token: &&Token<'_>| {
        (token.kind == Kind::Symbol && !token.is_any(", : ( ) [ ]"))
            || token.is_any("and or not is in like between at collate")
    };
    let casts_of_casts = tokens
        .windows(4)
        .filter(|four| four[0].is(":") && four[3].is(":"));
    let size = tokens.iter().filter(is_operator).count() + casts_of_casts.count();
    let Some(whole) = (size <= MOST_OPERATORS).then(|| parse(sql)).flatten() else {
        let word = |token: &Token<'_>| match token.kind {
            Kind::Text => format!("'{}'", token.text),
            _ => token.text.to_lowercase(),
        };
        return vec![Vec::from_iter(tokens.iter().map(word)).join(" ")];
    };
    let (mut waiting, mut found) = (vec![whole], Vec::new());
    while let Some(part) = waiting.pop() {
        match part {
            Expr::Nested(inner) => waiting.push(*inner),
            Expr::BinaryOp {
                left,
                op: BinaryOperator::And,
                right,
            } => waiting.extend([*left, *right]),
            Expr::Between {
                expr,
                negated: false,
                low,
                high,
            } => {
                let [value, low, high] = [*expr, *low, *high].map(spell);
                found.extend([
                    format!("({value} >= {low})"),
                    format!("({value} <= {high})"),
                ]);
            }
            other => found.push(spell(other)),
        }
    }
    found
}

fn parse(sql: &str) -> Option<Expr> {
    let mut parser = Parser::new(&PostgreSqlDialect {}).try_with_sql(sql).ok()?;
    let parsed = parser.parse_expr().ok()?;
    (parser.peek_token().token == sqlparser::tokenizer::Token::EOF).then_some(parsed)
}

/// From the leaves up, each part is replaced by a name that is its spelling.
fn spell(mut whole: Expr) -> String {
    let _ = visit_expressions_mut(&mut whole, |part| {
        *part = Expr::Identifier(Ident::new(spell_part(part)));
        ControlFlow::<()>::Continue(())
    });
    whole.to_string()
}

fn spell_part(part: &Expr) -> String {
    let list = |items: &[Expr]| {
        let mut items: Vec<String> = items.iter().map(Expr::to_string).collect();
        items.sort();
        format!("[{}]", items.join(", "))
    };
    match part {
        Expr::Identifier(name) => name.value.to_lowercase(),
        Expr::Nested(inner) | Expr::Cast { expr: inner, .. } => inner.to_string(),
        // PostgreSQL prints a negative number as text with a cast.
        Expr::Value(value) => {
            let text = value.to_string();
            match text.trim_matches('\'').parse::<serde_json::Number>() {
                Ok(_) => text.trim_matches('\'').to_owned(),
                Err(_) => text,
            }
        }
        Expr::UnaryOp {
            op: UnaryOperator::Minus,
            expr,
        } => format!("-{expr}"),
        Expr::Array(array) => list(&array.elem),
        Expr::In {
            expr,
            target: InTarget::List(items),
            negated,
            ..
        } => match (&items[..], *negated) {
            ([only], false) => format!("({expr} = {only})"),
            ([only], true) => format!("({expr} <> {only})"),
            (_, false) => format!("({expr} = any {})", list(items)),
            (_, true) => format!("({expr} <> all {})", list(items)),
        },
        Expr::AnyOp {
            left,
            compare_op,
            right,
            ..
        } => format!("({left} {compare_op} any {right})"),
        Expr::AllOp {
            left,
            compare_op,
            right,
        } => format!("({left} {compare_op} all {right})"),
        Expr::Between {
            expr,
            negated,
            low,
            high,
        } => match *negated {
            true => format!("(({expr} < {low}) OR ({expr} > {high}))"),
            false => format!("(({expr} >= {low}) AND ({expr} <= {high}))"),
        },
        Expr::Trim {
            expr,
            trim_what: None,
            ..
        } if !["LEADING", "TRAILING", ", "]
            .iter()
            .any(|word| part.to_string().contains(word)) =>
        {
            format!("btrim({expr})")
        }
        Expr::Function(function) => {
            let name = function.name.to_string().to_lowercase();
            let name = match name.rsplit('.').next().unwrap_or("").trim_matches('"') {
                "lcase" => "lower",
                "ucase" => "upper",
                "character_length" => "char_length",
                other => other,
            };
            format!("{name}{}", function.args)
        }
        Expr::Like { .. } | Expr::ILike { .. } => {
            let signs = [
                (" NOT LIKE ", " !~~ "),
                (" LIKE ", " ~~ "),
                (" NOT ILIKE ", " !~~* "),
                (" ILIKE ", " ~~* "),
            ];
            let text = part.to_string();
            let sign = signs.iter().find(|(word, _)| text.contains(word));
            let text = sign.map_or(text.clone(), |(word, sign)| text.replacen(word, sign, 1));
            format!("({text})")
        }
        other => format!("({other})"),
    }
}
