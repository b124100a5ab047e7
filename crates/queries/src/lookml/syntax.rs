//! LookML's pairs of a key and a value.

const MAX_DEPTH: usize = 32;

/// `key: value`, `key: value { pairs }` or `key: [items]`.
#[derive(Debug, Default)]
pub(super) struct Pair<'a> {
    pub(super) key: &'a str,
    pub(super) value: &'a str,
    /// A list's plain items have no key.
    pub(super) inner: Vec<Pair<'a>>,
}

impl<'a> Pair<'a> {
    pub(super) fn all(&self, key: &str) -> impl Iterator<Item = &Self> {
        self.inner.iter().filter(move |pair| pair.key == key)
    }

    pub(super) fn get(&self, key: &str) -> Option<&'a str> {
        self.all(key).last().map(|pair| pair.value)
    }
}

/// The error is the line and the cause.
pub(super) fn parse(text: &str) -> Result<Vec<Pair<'_>>, (usize, &'static str)> {
    let mut parser = Parser {
        rest: text.trim_start_matches('\u{feff}'),
    };
    parser.pairs(None, 0).map_err(|cause| {
        let read = &text[..text.len() - parser.rest.len()];
        (read.matches('\n').count() + 1, cause)
    })
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self
                .rest
                .split_once('\n')
                .map_or("", |line| line.1)
                .trim_start();
        }
    }

    fn takes(&mut self, sign: char) -> bool {
        self.skip_space();
        let rest = self.rest.strip_prefix(sign);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn word(&mut self) -> Result<&'a str, &'static str> {
        let (word, length) = if self.takes('"') {
            let mut is_escaped = false;
            let end = self.rest.find(|c| {
                let is_end = c == '"' && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                is_end
            });
            let end = end.ok_or("a quote is not closed")?;
            (&self.rest[..end], end + 1)
        } else {
            let end = self
                .rest
                .find(|c: char| c.is_whitespace() || ":,{}[]\"#".contains(c));
            let end = end.unwrap_or(self.rest.len());
            (&self.rest[..end], end)
        };
        self.rest = &self.rest[length..];
        Ok(word)
    }

    fn pairs(
        &mut self,
        closing: Option<char>,
        depth: usize,
    ) -> Result<Vec<Pair<'a>>, &'static str> {
        if depth > MAX_DEPTH {
            return Err("it is nested too deeply");
        }
        let mut pairs = Vec::new();
        loop {
            while self.takes(',') {}
            match closing {
                Some(closing) if self.takes(closing) => return Ok(pairs),
                Some(_) if self.rest.is_empty() => return Err("a bracket is not closed"),
                None if self.rest.is_empty() => return Ok(pairs),
                _ => pairs.push(self.pair(closing == Some(']'), depth)?),
            }
        }
    }

    fn pair(&mut self, is_in_list: bool, depth: usize) -> Result<Pair<'a>, &'static str> {
        let (before, mut pair) = (self.rest.len(), Pair::default());
        if is_in_list && self.takes('{') {
            pair.inner = self.pairs(Some('}'), depth + 1)?;
            return Ok(pair);
        }
        pair.key = self.word()?;
        if before == self.rest.len() {
            return Err("expected a key");
        } else if !self.takes(':') {
            if !is_in_list {
                return Err("expected a key and `:`");
            }
            pair.value = std::mem::take(&mut pair.key);
        } else if !is_in_list && holds_code(pair.key) {
            let (code, rest) = self.rest.split_once(";;").ok_or("expected `;;`")?;
            (pair.value, self.rest) = (code.trim(), rest.trim_start_matches(';'));
        } else if self.takes('[') {
            pair.inner = self.pairs(Some(']'), depth + 1)?;
        } else {
            pair.value = self.word()?;
            if self.takes('{') {
                pair.inner = self.pairs(Some('}'), depth + 1)?;
            }
        }
        Ok(pair)
    }
}

pub(super) fn holds_sql(key: &str) -> bool {
    key == "sql" || key.starts_with("sql_")
}

fn holds_code(key: &str) -> bool {
    holds_sql(key) || key == "html" || key.starts_with("expression")
}
