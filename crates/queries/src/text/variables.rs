//! psql's variables, which it replaces with any text before the server sees it.

use std::collections::HashSet;

use sqlparser::keywords::Keyword::*;
use sqlparser::tokenizer::Token;

use super::repair::keyword;

/// How far before an `AND` its `BETWEEN` is looked for.
const MAX_BOUND_TOKENS: usize = 16;

/// The place of the colon in each `:"name"`, and in each `:name` that stands where a column
/// would. Drivers write their parameters like the latter, so one that is compared with is a value.
pub(super) fn column_variables(tokens: &[&Token]) -> HashSet<usize> {
    let (mut columns, mut bare, mut values) = (HashSet::new(), Vec::new(), HashSet::new());
    // Whether each open group is a list of values.
    let mut lists = Vec::new();
    for (at, triple) in (1..).zip(tokens.windows(3)) {
        let (before, word) = (triple[0], keyword(triple[0]));
        let name = match (triple[1], triple[2]) {
            (Token::Colon, Token::Word(name)) => name,
            (Token::LParen, next) => {
                lists.push(matches!(word, IN | VALUES) && !matches!(keyword(next), SELECT | WITH));
                continue;
            }
            (Token::RParen, _) => {
                lists.pop();
                continue;
            }
            _ => continue,
        };
        let is_bound = || {
            let earlier = tokens[..at - 1].iter().rev().take(MAX_BOUND_TOKENS);
            let mut earlier = earlier.map(|token| keyword(token));
            earlier.find(|word| matches!(word, BETWEEN | AND)) == Some(BETWEEN)
        };
        let wants_column = match before {
            Token::Comma | Token::LParen => lists.last() != Some(&true),
            Token::Period => true,
            _ if word == AND => !is_bound(),
            _ => matches!(
                word,
                SELECT | DISTINCT | WHERE | OR | NOT | ON | BY | CASE | WHEN | HAVING | RETURNING
            ),
        };
        // Snowflake's `customer:"email"`.
        let follows_operand = !wants_column
            && !matches!(word, AND | THEN | ELSE | BETWEEN | LIKE | ILIKE)
            && matches!(
                before,
                Token::Word(_)
                    | Token::RParen
                    | Token::RBracket
                    | Token::Placeholder(_)
                    | Token::SingleQuotedString(_)
            );
        match name.quote_style {
            _ if follows_operand || tokens.get(at + 2) == Some(&&Token::Period) => {}
            Some(_) => drop(columns.insert(at)),
            None if wants_column => bare.push((at, &name.value)),
            None => drop(values.insert(&name.value)),
        }
    }
    bare.retain(|(_, name)| !values.contains(name));
    columns.extend(bare.into_iter().map(|(at, _)| at));
    columns
}
