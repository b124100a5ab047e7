//! Refuses what would take the parser too long, or give a tree too deep to drop.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

const MAX_NESTING: usize = 200;
/// Each operator of a chain such as `a + b + c` makes the tree one level deeper.
const MAX_CHAIN: usize = 8_000;
/// In tokens, each counted as often as the parser may come back to it.
const MAX_EFFORT: usize = 3_000_000;

#[derive(Clone, Copy)]
struct Group {
    repeats: usize,
    /// The operators since the last comma, and the deepest group among their operands.
    chain: usize,
    inner: usize,
    deepest: usize,
}

impl Group {
    fn new(repeats: usize) -> Self {
        Self {
            repeats,
            chain: 0,
            inner: 0,
            deepest: 0,
        }
    }

    fn depth(&self) -> usize {
        self.deepest.max(self.chain + self.inner)
    }
}

/// The parser tries such a call in its special form, and then again as a plain function.
fn is_parsed_twice(before: &Token) -> bool {
    use Keyword::*;
    matches!(before, Token::Word(word) if matches!(
        word.keyword,
        ARRAY | CAST | CEIL | CONVERT | CURRENT_DATE | CURRENT_TIME | CURRENT_TIMESTAMP | EXISTS
            | EXTRACT | FLOOR | IN | INTERVAL | LOCALTIME | LOCALTIMESTAMP | MATCH | OVERLAY
            | POSITION | SAFE_CAST | STRUCT | SUBSTR | SUBSTRING | TRIM | TRY_CAST | TRY_CONVERT
    ))
}

pub(super) fn is_within_limits(tokens: &[TokenWithSpan]) -> bool {
    let (mut group, mut outer) = (Group::new(1), Vec::new());
    let (mut effort, mut previous) = (0, &Token::EOF);
    let (mut cases, mut prefixes) = (0_usize, 0);
    for TokenWithSpan { token, .. } in tokens {
        let keyword = super::repair::keyword(token);
        match keyword {
            Keyword::CASE => cases += 1,
            Keyword::END => cases = cases.saturating_sub(1),
            _ => {}
        }
        match token {
            Token::Whitespace(_) => continue,
            Token::LParen | Token::LBracket | Token::LBrace => {
                group.chain += 1;
                outer.push(group);
                group = Group::new(match previous {
                    Token::LParen => group.repeats + 1,
                    word if is_parsed_twice(word) => group.repeats * 2,
                    _ => group.repeats,
                });
            }
            Token::RParen | Token::RBracket | Token::RBrace => {
                if let Some(around) = outer.pop() {
                    let inner = around.inner.max(group.depth());
                    group = Group { inner, ..around };
                }
            }
            Token::Word(word) if !ends_expression(word.keyword) => {
                group.chain += usize::from(word.keyword != Keyword::NoKeyword);
            }
            Token::Word(_) | Token::Comma => {
                (group.deepest, group.chain, group.inner) = (group.depth(), 0, 0);
            }
            Token::Number(..) | Token::SingleQuotedString(_) | Token::Period => {}
            _ => group.chain += 1,
        }
        effort += group.repeats;
        let is_prefix = matches!(keyword, Keyword::NOT | Keyword::INTERVAL | Keyword::PRIOR);
        prefixes = if is_prefix { prefixes + 1 } else { 0 };
        let nesting = outer.len() + cases + prefixes;
        if effort > MAX_EFFORT || nesting > MAX_NESTING || group.depth() > MAX_CHAIN {
            return false;
        }
        previous = token;
    }
    true
}

fn ends_expression(keyword: Keyword) -> bool {
    use Keyword::{EXCEPT, INTERSECT, JOIN, UNION, WHEN};
    matches!(keyword, EXCEPT | INTERSECT | JOIN | UNION | WHEN)
}
