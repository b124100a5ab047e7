//! Follows what a session does to its `search_path`.

use super::{Dialect, Kind, Lexer, statements};

const UNKNOWN: &str = "*";

/// An empty list of schemas is the path that the session started with.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SearchPath {
    session: Vec<String>,
    /// Until the transaction ends.
    local: Option<Vec<String>>,
    /// What a rollback goes back to. It is there while a transaction is open.
    before: Option<Vec<String>>,
}

impl SearchPath {
    /// As [`Sql::search_path`](crate::Sql::search_path). Empty unless the session has set one.
    pub fn schemas(&self) -> &[String] {
        self.local.as_ref().unwrap_or(&self.session)
    }

    /// Follows what a client sent to PostgreSQL at once. Without a `BEGIN`, that is a transaction.
    pub fn follow_message(&mut self, text: &str) {
        if text.trim_end().trim_end_matches(';').contains(';') {
            for range in statements(text, Dialect::Postgres) {
                self.follow(&text[range], Dialect::Postgres, false);
            }
        } else {
            self.follow(text, Dialect::Postgres, false);
        }
        self.local.take_if(|_| self.before.is_none());
    }

    /// Returns whether the statement may have changed it. In a routine, `BEGIN` and `END` are
    /// those of a block.
    pub(crate) fn follow(&mut self, statement: &str, dialect: Dialect, is_nested: bool) -> bool {
        let mut lexer = Lexer::new(statement, dialect);
        let Some(first) = lexer.next() else {
            return false;
        };
        if first.is("set") {
            let is_local = lexer.sees("local");
            lexer.eat("local session");
            let is_set = lexer.eat("search_path schema");
            lexer.eat("to =");
            return is_set && self.set(listed_schemas(&mut lexer), is_local);
        }
        if first.is("reset") || first.is("discard") {
            return lexer.sees("search_path all") && self.set(Vec::new(), false);
        }
        if !is_nested && (first.is("begin") || first.is("start")) {
            self.before.get_or_insert_with(|| self.session.clone());
        } else if !is_nested && first.is_any("commit end rollback abort") {
            let old = self.schemas().to_vec();
            if lexer.any(|word| word.is("to")) {
                // It is not known what was set before the savepoint.
                if self.before.as_ref().is_some_and(|before| *before != old) {
                    self.set(vec![UNKNOWN.to_owned()], self.local.is_some());
                }
            } else {
                let before = self.before.take();
                self.local = None;
                if let Some(before) = before.filter(|_| first.is_any("rollback abort")) {
                    self.session = before;
                }
            }
            return old != self.schemas();
        }
        let may_call = dialect.is_like_postgres() || dialect == Dialect::Unknown;
        may_call
            && (statement.contains("set_config") || statement.contains("SET_CONFIG"))
            && self.follow_calls(lexer)
    }

    fn follow_calls(&mut self, mut lexer: Lexer) -> bool {
        let mut is_set = false;
        while lexer.any(|word| word.is("set_config")) {
            let Some(setting) = lexer.eat("(").then(|| lexer.next()).flatten() else {
                continue;
            };
            let is_literal = setting.kind == Kind::String;
            if is_literal && !setting.is("'search_path'") {
                continue;
            }
            let value = lexer.nth(1).filter(|value| value.kind == Kind::String);
            let schemas = match value.filter(|_| is_literal && lexer.sees(",")) {
                Some(value) => listed_schemas(&mut Lexer::new(&value.content(), Dialect::Postgres)),
                None => vec![UNKNOWN.to_owned()],
            };
            let is_local = lexer.eat(",") && lexer.sees("true");
            is_set = self.set(schemas, is_local);
        }
        is_set
    }

    fn set(&mut self, schemas: Vec<String>, is_local: bool) -> bool {
        match is_local {
            true => self.local = Some(schemas),
            false => (self.session, self.local) = (schemas, None),
        }
        true
    }
}

/// Takes `a, "B", 'c'`. It ends in a `*` at a parameter or a variable, and is empty for `DEFAULT`.
pub(crate) fn listed_schemas(lexer: &mut Lexer) -> Vec<String> {
    let mut schemas = Vec::new();
    if lexer.eat("default") {
        return schemas;
    }
    while let Some(token) = lexer.next() {
        let name = match token.kind {
            Kind::Word if !token.text.contains('$') && !lexer.sees("{ %") => {
                token.text.to_lowercase()
            }
            Kind::Quoted | Kind::String => token.content(),
            _ => break,
        };
        // The user is not known.
        let names = name.split(',').map(str::trim);
        let names = names.filter(|name| !["", "$user"].contains(name));
        schemas.extend(names.map(str::to_owned));
        if !lexer.eat(",") {
            if schemas.is_empty() {
                break;
            }
            return schemas;
        }
    }
    schemas.push(UNKNOWN.to_owned());
    schemas
}
