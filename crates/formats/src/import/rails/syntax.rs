//! Calls with literal arguments, which is all that a dumped schema holds.

use contract::{Position, Problem};

use super::lexer::{Kind, Token, tokenize};
use super::not_understood;

const MAX_DEPTH: usize = 16;

pub(super) struct Definition<'a> {
    /// The version of Rails in `Schema[7.1]`.
    pub rails: Option<(u32, u32)>,
    /// That of the last migration, as written.
    pub version: Option<String>,
    pub calls: Vec<Call<'a>>,
}

pub(super) struct Call<'a> {
    pub name: &'a str,
    pub at: Position,
    pub arguments: Vec<Value>,
    pub options: Options,
    /// The calls on the variable of its block.
    pub block: Vec<Call<'a>>,
}

pub(super) type Options = Vec<(String, Value)>;

#[derive(Clone, PartialEq)]
pub(super) enum Value {
    Text(String, Position),
    Symbol(String),
    Number(String),
    Boolean(bool),
    Nil,
    List(Vec<Value>),
    Hash(Options),
    /// A column's default, which may be any expression.
    Skipped,
}

pub(super) fn parse(source: &str) -> Result<Definition<'_>, Problem> {
    let tokens = tokenize(source)?;
    let mut parser = Parser {
        rest: &tokens,
        end: Position::after(source.trim_end()),
    };
    parser.skip_lines();
    let start = [
        Kind::Word("ActiveRecord"),
        Kind::Sign("::"),
        Kind::Word("Schema"),
    ];
    if !start.iter().all(|kind| parser.eat(kind)) {
        return Err(parser
            .expected("`ActiveRecord::Schema.define`")
            .hint("name the db/schema.rb that Rails writes, and not a migration or a model"));
    }
    let rails = match parser.eat(&Kind::Sign("[")) {
        true => Some(parser.rails_version()?),
        false => None,
    };
    parser.require(&Kind::Sign("."), "`.define`")?;
    let define = parser.call(0)?;
    parser.skip_lines();
    if define.name != "define" {
        return Err(not_understood(define.at, "expected `define` here"));
    } else if !parser.rest.is_empty() {
        return Err(parser.expected("the end of the file"));
    }
    let version = define.options.into_iter().find_map(|option| match option {
        (key, Value::Number(version)) if key == "version" => Some(version),
        _ => None,
    });
    Ok(Definition {
        rails,
        version,
        calls: define.block,
    })
}

struct Parser<'t, 'a> {
    rest: &'t [Token<'a>],
    end: Position,
}

impl<'t, 'a> Parser<'t, 'a> {
    fn peek(&self) -> Option<&'t Kind<'a>> {
        self.rest.first().map(|token| &token.kind)
    }

    fn at(&self) -> Position {
        self.rest.first().map_or(self.end, |token| token.at)
    }

    fn advance(&mut self) {
        self.rest.split_off_first();
    }

    fn eat(&mut self, kind: &Kind<'_>) -> bool {
        let found = self.peek() == Some(kind);
        if found {
            self.advance();
        }
        found
    }

    fn skip_lines(&mut self) {
        while self.eat(&Kind::LineEnd) {}
    }

    fn expected(&self, what: &str) -> Problem {
        not_understood(self.at(), format!("expected {what} here"))
    }

    fn require(&mut self, kind: &Kind<'_>, what: &str) -> Result<(), Problem> {
        self.eat(kind)
            .then_some(())
            .ok_or_else(|| self.expected(what))
    }

    fn word(&mut self, what: &str) -> Result<&'a str, Problem> {
        let Some(Kind::Word(word)) = self.peek() else {
            return Err(self.expected(what));
        };
        self.advance();
        Ok(word)
    }

    fn rails_version(&mut self) -> Result<(u32, u32), Problem> {
        let version = match self.peek() {
            Some(Kind::Number(number)) => number.split_once('.'),
            _ => None,
        };
        let version = version.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
        let version = version.ok_or_else(|| self.expected("a version of Rails"))?;
        self.advance();
        self.require(&Kind::Sign("]"), "`]`").map(|()| version)
    }

    fn call(&mut self, depth: usize) -> Result<Call<'a>, Problem> {
        let at = self.at();
        let name = self.word("a call, such as `create_table`,")?;
        if matches!(
            name,
            "if" | "unless" | "case" | "begin" | "def" | "while" | "for"
        ) {
            return Err(not_understood(
                at,
                format!("Ruby's `{name}` is not understood"),
            ));
        }
        let (arguments, options) = match self.peek() {
            None | Some(Kind::LineEnd | Kind::Word("do")) => Default::default(),
            _ if self.eat(&Kind::Sign("(")) => self.list(Some(")"), 0)?,
            _ => self.list(None, 0)?,
        };
        if name == "create_trigger" && self.peek() == Some(&Kind::Sign(".")) {
            self.skip_chain(at)?;
        }
        let has_block =
            (depth == 0 || (depth == 1 && name == "create_table")) && self.eat(&Kind::Word("do"));
        let block = match has_block {
            true => self.block(at, depth)?,
            false => Vec::new(),
        };
        if self.peek().is_some() {
            self.require(&Kind::LineEnd, "the end of the line")?;
        }
        Ok(Call {
            name,
            at,
            arguments,
            options,
            block,
        })
    }

    /// HairTrigger's `.on("orders").after(:insert) do "SQL" end`, whose block holds only a text.
    fn skip_chain(&mut self, start: Position) -> Result<(), Problem> {
        while self.eat(&Kind::Sign(".")) {
            self.skip_lines();
            self.word("a call, such as `on`,")?;
            if self.eat(&Kind::Sign("(")) {
                self.list(Some(")"), 0)?;
            }
        }
        self.require(&Kind::Word("do"), "`do`")?;
        self.skip_lines();
        self.value(0)?;
        self.skip_lines();
        let is_closed = self.eat(&Kind::Word("end")).then_some(());
        is_closed.ok_or_else(|| not_understood(start, "this block has no `end`"))
    }

    fn block(&mut self, start: Position, depth: usize) -> Result<Vec<Call<'a>>, Problem> {
        let mut variable = None;
        if self.eat(&Kind::Sign("|")) {
            variable = Some(self.word("the block's variable")?);
            self.require(&Kind::Sign("|"), "`|`")?;
        }
        let mut calls = Vec::new();
        loop {
            self.skip_lines();
            if self.eat(&Kind::Word("end")) {
                return Ok(calls);
            } else if self.rest.is_empty() {
                return Err(not_understood(start, "this block has no `end`"));
            }
            if depth > 0 {
                let variable = variable.unwrap_or("t");
                let what = format!("`end`, or a column such as `{variable}.string`,");
                self.require(&Kind::Word(variable), &what)?;
                self.require(&Kind::Sign("."), &what)?;
            }
            calls.push(self.call(depth + 1)?);
        }
    }

    /// Values and `key: value` pairs. Without `close`, it ends where no comma follows.
    fn list(
        &mut self,
        close: Option<&str>,
        depth: usize,
    ) -> Result<(Vec<Value>, Options), Problem> {
        let (mut values, mut options) = (Vec::new(), Vec::new());
        loop {
            self.skip_lines();
            if close.is_some_and(|close| self.eat(&Kind::Sign(close))) {
                return Ok((values, options));
            }
            match self.key() {
                Some(key) if key == "default" => options.push((key, self.skip_expression())),
                Some(key) => options.push((key, self.value(depth)?)),
                None => values.push(self.value(depth)?),
            }
            if close.is_some() {
                self.skip_lines();
            }
            if !self.eat(&Kind::Sign(",")) {
                if let Some(close) = close {
                    self.require(&Kind::Sign(close), &format!("`,` or `{close}`"))?;
                }
                return Ok((values, options));
            }
        }
    }

    fn key(&mut self) -> Option<String> {
        let is_arrow = |next: &Token<'_>| next.kind == Kind::Sign("=>");
        let (key, length) = match self.peek()? {
            Kind::Label(key) => (key, 1),
            Kind::Symbol(key) | Kind::Text(key) if self.rest.get(1).is_some_and(is_arrow) => {
                (key, 2)
            }
            _ => return None,
        };
        self.rest = &self.rest[length..];
        self.skip_lines();
        Some(key.clone())
    }

    fn skip_expression(&mut self) -> Value {
        let mut depth = 0;
        while let Some(kind) = self.peek() {
            match kind {
                Kind::Sign("," | ")" | "]" | "}")
                | Kind::LineEnd
                | Kind::Label(_)
                | Kind::Word("do" | "end" | "if" | "unless" | "while" | "until" | "rescue")
                    if depth == 0 =>
                {
                    break;
                }
                Kind::Sign("(" | "[" | "{") => depth += 1,
                Kind::Sign(")" | "]" | "}") => depth -= 1,
                _ => {}
            }
            self.advance();
        }
        Value::Skipped
    }

    fn value(&mut self, depth: usize) -> Result<Value, Problem> {
        let at = self.at();
        let value = match self.peek() {
            _ if depth > MAX_DEPTH => return Err(not_understood(at, "this is nested too deeply")),
            Some(Kind::Sign(open @ ("[" | "{"))) => {
                self.advance();
                let close = if *open == "[" { "]" } else { "}" };
                return match self.list(Some(close), depth + 1)? {
                    (values, options) if close == "]" && options.is_empty() => {
                        Ok(Value::List(values))
                    }
                    (values, options) if close == "}" && values.is_empty() => {
                        Ok(Value::Hash(options))
                    }
                    _ => Err(not_understood(at, "this is neither a list nor a hash")),
                };
            }
            Some(Kind::Text(text)) => Value::Text(text.clone(), at),
            Some(Kind::Symbol(name)) => Value::Symbol(name.clone()),
            Some(Kind::Number(number)) => Value::Number((*number).to_owned()),
            Some(Kind::Words(all)) => Value::List(
                all.iter()
                    .map(|word| Value::Text(word.clone(), at))
                    .collect(),
            ),
            Some(Kind::Word(word @ ("true" | "false"))) => Value::Boolean(*word == "true"),
            Some(Kind::Word("nil")) => Value::Nil,
            _ => return Err(self.expected("a literal value")),
        };
        self.advance();
        Ok(value)
    }
}
