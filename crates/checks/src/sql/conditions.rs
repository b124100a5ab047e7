//! The conditions that keep a scan to some rows.

use contract::LogicalType as Kind;
use sources::Storage;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::Compiler;
use super::guard::Guard;

const DAY: i64 = 86_400;

impl Compiler<'_> {
    /// The rows from a time on, in seconds since 1970. A column of times is compared as it is, so
    /// that its partitions and indexes serve.
    pub fn since(&self, node: usize, start: i64, east: i64) -> Result<String, String> {
        let slot = self.slot_as(node, Some(Kind::Timestamp))?;
        let is_day =
            slot.storage == Storage::Date || self.plan.nodes[node].kind == Some(Kind::Date);
        // A date stands for all of its day.
        let start = match is_day {
            true => start - (start + east).rem_euclid(DAY),
            false => start,
        };
        let (value, seconds) = match (slot.value, slot.storage) {
            (Some(value), Storage::Timestamp { zoned: true }) => (value, start),
            (Some(value), Storage::Timestamp { .. } | Storage::Date) => (value, start + east),
            _ => return Ok(format!("{} >= {start}", self.epoch(node, east)?)),
        };
        let moment = self.dialect.moment(seconds.saturating_mul(1_000_000));
        Ok(format!("{value} >= {moment}"))
    }

    /// Whether the table holds text, and only the view for a contract's own SQL has its types.
    pub fn is_typed_by_view(&self) -> bool {
        let storages = || self.table.columns.iter().map(|column| column.storage);
        self.table.sql != self.table.public_sql
            && (storages().any(|own| own == Storage::Untyped)
                || storages().all(|own| own == Storage::Json))
    }

    /// The user's own condition. On a text file, `total > 9` compares numbers all the same.
    pub fn users_condition(&self, written: &str, functions: &[String]) -> Result<String, String> {
        let refused = |why: String| format!("--where cannot be used: {why}");
        let written = written.trim().trim_end_matches(';');
        Guard::pass(&format!("SELECT ({written}\n)"), self.dialect, functions)
            .map_err(|why| refused(why.replace("a rule's SQL", "it")))?;
        let tokens = Tokenizer::new(self.dialect.features().lexer, written)
            .with_unescape(false)
            .tokenize()
            .map_err(|error| refused(error.to_string()))?;
        let depth = tokens.iter().try_fold(0_u32, |depth, token| match token {
            Token::LParen => Some(depth + 1),
            Token::RParen => depth.checked_sub(1),
            _ => Some(depth),
        });
        if depth != Some(0) {
            return Err(refused("its parentheses do not pair".into()));
        }
        if !self.is_typed_by_view() {
            return Ok(format!("({written}\n)"));
        }
        let is_blank = |token: &&Token| matches!(token, Token::Whitespace(_));
        let spelled = tokens.iter().enumerate().map(|(at, token)| {
            let before = tokens[..at].iter().rfind(|own| !is_blank(own));
            let after = tokens[at + 1..].iter().find(|own| !is_blank(own));
            match (before, token, after) {
                // `t.day`, `date(…)` and `DATE '…'` name no column.
                (Some(Token::Period), ..)
                | (.., Some(Token::LParen | Token::SingleQuotedString(_))) => None,
                (_, Token::Word(word), _) => self.typed_column(&word.value),
                _ => None,
            }
            .unwrap_or_else(|| token.to_string())
        });
        Ok(format!("({}\n)", String::from_iter(spelled)))
    }

    fn typed_column(&self, name: &str) -> Option<String> {
        let column = self.table.column(name)?;
        let is_it = |node: &usize| {
            self.plan.nodes[*node].parent.is_none()
                && self.column(*node).is_ok_and(|own| own.name == column.name)
        };
        let slot = self.slot((0..self.plan.nodes.len()).find(is_it)?).ok()?;
        Some(format!("({})", slot.value?))
    }
}
