//! What a function or procedure reads beside its statements: the tables that are its types, and
//! SQL in another language.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::{Analyser, Key, Relation, Why, key};
use crate::text::{Dialect, Fault, Kind, Lexer, Token, listed_schemas, named_tables};

impl Analyser<'_, '_> {
    /// Any statement that is no query, and defines no table.
    pub(super) fn routine(&mut self, text: &str, at: usize) {
        let lexer = Lexer::new(text, self.setting.dialect);
        let is_defined = lexer.sees("create")
            && (lexer.clone().take(8)).any(|word| word.is_any("function procedure proc"));
        if !is_defined && !lexer.sees("do") {
            return self.search(text, at);
        }
        // A body in quotes is whole, and what it does to the session is not done by defining it.
        let is_whole = is_defined && lexer.clone().any(|token| token.kind == Kind::String);
        let session = is_whole.then(|| {
            let paths = (self.setting.clone(), self.path.clone());
            (paths, self.temporary.clone())
        });
        let mut clause = lexer.clone();
        if is_whole && clause.any(|word| word.is("search_path")) && clause.eat("to =") {
            self.first_setting
                .get_or_insert_with(|| self.setting.clone());
            self.setting.search_path = listed_schemas(&mut clause);
        }
        if is_foreign(lexer.clone()) {
            let bodies = lexer.filter(|token| token.kind == Kind::String);
            bodies.for_each(|body| self.foreign_body(&body.content(), at));
        } else {
            self.row_types(&unquoted(lexer), is_defined);
            self.variable_scopes += 1;
            self.search(text, at);
            self.variable_scopes -= 1;
        }
        if let Some(session) = session {
            ((self.setting, self.path), self.temporary) = session;
        }
    }

    /// JavaScript or Python, whose strings may be put together in any way.
    fn foreign_body(&mut self, body: &str, at: usize) {
        let bare = ["\\n", "\\t", "--", "/*", "$$"]
            .iter()
            .fold(body.to_owned(), |bare, mark| bare.replace(mark, " "))
            .replace(['\'', '"', '`', '+', '\\'], " ");
        let mut has_sql = Lexer::new(&bare, Dialect::Postgres).any(|word| word.is("select"));
        for (name, _) in named_tables(&bare, Dialect::Postgres) {
            has_sql |= self.read_in_doubt(&name, Why::Dynamic).is_some();
        }
        if has_sql {
            self.note_fault(at, Fault::new("it holds SQL in another language"));
        }
    }

    /// `orders.total%TYPE`, and the fields of a variable that is a table's row.
    fn row_types(&mut self, text: &str, has_parameters: bool) {
        let tokens = Vec::from_iter(Lexer::new(text, self.setting.dialect));
        let is = |at: usize, words: &str| tokens.get(at).is_some_and(|own| own.is_any(words));
        let is_name = |at: usize| {
            (tokens.get(at)).is_some_and(|own| matches!(own.kind, Kind::Word | Kind::Quoted))
        };
        let mut header = Lexer::new(text, self.setting.dialect);
        let parameters = match header.find(|token| has_parameters && token.is("(")) {
            Some(open) => open.at..header.leave_group(),
            None => 0..0,
        };
        // Each variable's table, and the place of its declaration. A parameter may have no name.
        let mut rows = HashMap::<Key, Vec<(Rc<Relation>, usize)>>::new();
        let mut end = 0;
        while end < tokens.len() {
            let (start, before) = (end, end.wrapping_sub(1));
            end += 1;
            if !is_name(start) {
                continue;
            }
            while is(end, ".") && is_name(end + 1) {
                end += 2;
            }
            let name = || Vec::from_iter(tokens[start..end].iter().step_by(2).map(Token::ident));
            let is_parameter = parameters.contains(&tokens[start].at) && is(end, ", ) = [ default");
            let is_declared = is_name(before)
                && is(before.wrapping_sub(1), "; declare")
                && !is(before, "analyze close end lock return truncate vacuum")
                && is(end, "; : = [ default");
            if is(end, "%") && is(end + 1, "type") {
                if let [table @ .., column] = &name()[..]
                    && let Some(table) = self.scan(table)
                {
                    self.read(&table.column(&key(&column.value)));
                }
            } else if (is_parameter || is_declared || is(end, "%") && is(end + 1, "rowtype"))
                && let Some(table) = self.scan(&name())
            {
                let own = is_name(before).then(|| key(&tokens[before].content()));
                for variable in own.into_iter().chain(is_parameter.then(|| key("$"))) {
                    let known = rows.entry(variable).or_default();
                    if !known.iter().any(|(other, _)| Rc::ptr_eq(other, &table)) {
                        known.push((table.clone(), before));
                    }
                }
            }
        }
        let mut whole = BTreeSet::new();
        for (at, token) in tokens.iter().enumerate().filter(|_| !rows.is_empty()) {
            let variable = match token.kind {
                Kind::Parameter => key("$"),
                _ => key(&token.content()),
            };
            let member = [
                (is(at + 1, "."), 2),
                (is(at + 1, ")") && is(at + 2, "."), 3),
            ];
            let member = member.into_iter().find(|(is_there, _)| *is_there);
            let member = member
                .map(|(_, after)| at + after)
                .filter(|at| is_name(*at));
            let is_filled =
                is(at.wrapping_sub(1), ". into strict for return next") || is(at + 1, ":");
            for (table, declared) in rows.get(&variable).into_iter().flatten() {
                match member {
                    Some(member) => self.read(&table.column(&key(&tokens[member].content()))),
                    None if !is_filled && at != *declared && whole.insert(*declared) => {
                        self.doubt(table, Why::Dynamic);
                    }
                    None => {}
                }
            }
        }
    }
}

pub(super) fn is_foreign(mut lexer: Lexer) -> bool {
    const LANGUAGES: [&str; 11] = [
        "java", "js", "python", "scala", "plpy", "plv8", "plperl", "pltcl", "pljava", "pllua",
        "plr",
    ];
    while lexer.any(|word| word.is("language")) {
        let name = lexer.peek().map(|name| name.content().to_lowercase());
        if name.is_some_and(|name| LANGUAGES.iter().any(|start| name.starts_with(start))) {
            return true;
        }
    }
    false
}

/// The routine, with its body out of its quotes.
pub(super) fn unquoted(lexer: Lexer) -> String {
    let (mut text, mut is_body_next) = (String::new(), false);
    for token in lexer {
        match token.kind == Kind::String && (is_body_next || token.text.starts_with('$')) {
            true => text.push_str(&token.content()),
            false => text.push_str(token.text),
        }
        text.push('\n');
        is_body_next = token.is_any("as do");
    }
    text
}
