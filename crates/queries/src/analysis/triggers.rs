//! What a trigger or a rule takes from the rows that it fires for. Only the trigger names their
//! table, and its function may be in another script.

use std::ops::Range;
use std::rc::Rc;

use sqlparser::ast::Ident;

use super::bodies::{is_foreign, unquoted};
use super::{Analyser, Key, Relation, Why, key};
use crate::text::{Kind, Lexer, Token};

/// The trigger that the statement in hand belongs to.
pub(super) struct Trigger {
    table: Rc<Relation>,
    /// What it calls a row before and after the change.
    rows: Vec<Key>,
    /// What it calls all changed rows.
    transitions: Vec<String>,
}

impl Analyser<'_, '_> {
    /// Semicolons cut a body into statements, so a trigger lasts until something else is defined.
    pub(super) fn follow_triggers(&mut self, text: &str, at: usize, first: Token, is_query: bool) {
        if self.embedding == 0 && first.is_any("alter create delimiter drop") {
            self.end_trigger();
        }
        if !is_query && ["ule", "ULE"].iter().any(|end| text.contains(end)) && self.rule(text) {
            return;
        }
        if self.trigger.is_none()
            && !is_query
            && ["rigger", "RIGGER"].iter().any(|end| text.contains(end))
        {
            let mut lexer = Lexer::new(text, self.setting.dialect);
            let is_created = lexer.any(|word| word.is("create"));
            match lexer.find(|word| is_created && word.is_any("trigger function table view")) {
                Some(word) if word.is("trigger") => self.start_trigger(text, at, lexer),
                Some(word) if word.is("function") => self.keep_function(text, lexer),
                _ => {}
            }
        }
        self.read_rows(text, false);
    }

    /// PostgreSQL's `CREATE RULE name AS ON UPDATE TO orders`.
    fn rule(&mut self, text: &str) -> bool {
        let mut lexer = Lexer::new(text, self.setting.dialect);
        lexer.find(|word| word.is("create"));
        while lexer.eat("or replace") {}
        if !(lexer.eat("rule") && lexer.any(|word| word.is("to"))) {
            return false;
        }
        self.end_trigger();
        self.trigger = self.table(&lexer.name()).map(|table| Trigger {
            table,
            rows: vec![key("new"), key("old")],
            transitions: Vec::new(),
        });
        self.read_rows(text, true);
        // Its further statements follow only in a bracket that is still open.
        let count = |mark| lexer.clone().filter(|token| token.is(mark)).count();
        if count("(") <= count(")") {
            self.end_trigger();
        }
        true
    }

    fn keep_function(&mut self, text: &str, mut lexer: Lexer) {
        if let Some(name) = lexer.name().pop()
            && lexer.any(|word| word.is("returns"))
            && lexer.sees("trigger")
        {
            let known = self.tables.trigger_functions.entry(key(&name.value));
            known.or_default().insert(text.into());
        }
    }

    fn start_trigger(&mut self, text: &str, at: usize, mut lexer: Lexer) {
        lexer.name();
        // Only SQL Server names the table before the events.
        let transitions = match lexer.sees("on") {
            true => vec!["inserted".to_owned(), "deleted".to_owned()],
            false => Vec::new(),
        };
        let events = Vec::from_iter(lexer.by_ref().take_while(|word| !word.is("on")));
        let Some(table) = self.table(&lexer.name()) else {
            return;
        };
        let mut trigger = Trigger {
            table: table.clone(),
            rows: vec![key("new"), key("old")],
            transitions,
        };
        if lexer.eat("referencing") {
            while lexer.eat("new old") {
                let is_table = lexer.eat("table");
                while lexer.eat("row as") {}
                let name = lexer.next().map(|own| own.content()).unwrap_or_default();
                match is_table {
                    true => trigger.transitions.push(name.to_lowercase()),
                    false => trigger.rows.push(key(&name)),
                }
            }
        }
        for name in &trigger.transitions {
            self.temporary.insert(name.clone(), table.clone());
        }
        let has_transitions = !trigger.transitions.is_empty();
        self.trigger = Some(trigger);

        let watched = events.iter().skip_while(|word| !word.is("update"));
        let watched = watched.skip_while(|word| !word.is("of")).skip(1);
        self.read_listed(&table, watched.copied());
        if !(lexer.any(|word| word.is("execute")) && lexer.eat("function procedure")) {
            return;
        }
        let function = lexer.name();
        // Built-in functions take columns as their arguments.
        self.read_listed(&table, lexer);
        self.read_rows(text, false);
        for body in self.definitions_of(&function) {
            let lexer = Lexer::new(&body, self.setting.dialect);
            if is_foreign(lexer.clone()) {
                self.doubt(&table, Why::Dynamic);
            }
            self.read_rows(&unquoted(lexer), true);
            // Its other queries count for the function itself.
            if has_transitions {
                let had_fault = self.fault.is_some();
                self.embedded(&body, at, |this| this.routine(&body, at));
                if let Some(fault) = self.fault.as_mut().filter(|_| !had_fault) {
                    fault.at = at;
                }
            }
        }
        self.end_trigger();
    }

    /// Those of another schema count only if this one has none, since a function can be moved.
    fn definitions_of(&self, function: &[Ident]) -> Vec<Rc<str>> {
        let known = function
            .last()
            .and_then(|name| self.tables.trigger_functions.get(&key(&name.value)));
        let all = Vec::from_iter(known.into_iter().flatten().cloned());
        let schema = |name: &[Ident]| name.iter().rev().nth(1).map(|own| key(&own.value));
        let Some(called) = schema(function) else {
            return all;
        };
        let mut own = all.clone();
        own.retain(|body| {
            let mut lexer = Lexer::new(body, self.setting.dialect);
            lexer.find(|word| word.is("function"));
            schema(&lexer.name()).is_none_or(|defined| defined == called)
        });
        if own.is_empty() { all } else { own }
    }

    pub(super) fn end_trigger(&mut self) {
        for name in self
            .trigger
            .take()
            .into_iter()
            .flat_map(|own| own.transitions)
        {
            self.temporary.remove(&name);
        }
    }

    fn read_listed<'a>(&mut self, table: &Relation, words: impl Iterator<Item = Token<'a>>) {
        for word in words {
            self.read(&table.listed(&key(&word.content())).unwrap_or_default());
        }
    }

    /// `NEW.total` and `NEW.*`. In a function, a row can also be handed on as it is.
    pub(super) fn read_rows(&mut self, text: &str, is_function: bool) {
        let Some(Trigger { table, rows, .. }) = &self.trigger else {
            return;
        };
        let (table, rows) = (table.clone(), rows.clone());
        let tokens = Vec::from_iter(Lexer::new(text, self.setting.dialect));
        let is = |at: usize, words: &str| tokens.get(at).is_some_and(|own| own.is_any(words));
        let mut is_whole = false;
        for (at, token) in tokens.iter().enumerate() {
            let is_row = token.kind != Kind::String
                && !is(at.wrapping_sub(1), ".")
                && rows.contains(&key(token.content().trim_start_matches(':')));
            if !is_row {
                continue;
            }
            let is_bracketed = is(at.wrapping_sub(1), "(") && is(at + 1, ")");
            let dot = at + 1 + usize::from(is_bracketed);
            match tokens.get(dot + 1).filter(|_| is(dot, ".")) {
                Some(star) if star.is("*") => {
                    is_whole |= !is_passed_over(&tokens, at - usize::from(is_bracketed)..dot + 2);
                }
                Some(column) => self.read(&table.column(&key(&column.content()))),
                None => is_whole |= is_function && !is_passed_over(&tokens, at..at + 1),
            }
        }
        if is_whole {
            self.read_all(&table);
        }
    }
}

/// Returning, comparing or assigning a whole row depends on none of its columns. What a function
/// or a cast makes of it may depend on any.
fn is_passed_over(tokens: &[Token], Range { mut start, mut end }: Range<usize>) -> bool {
    let is = |at: usize, words: &str| tokens.get(at).is_some_and(|own| own.is_any(words));
    while is(start.wrapping_sub(1), "(") && is(end, ")") {
        let before = start.wrapping_sub(2);
        let is_call = tokens
            .get(before)
            .is_some_and(|own| matches!(own.kind, Kind::Word | Kind::Quoted));
        if is_call && !is(before, "row if elsif when where and or not from return") {
            break;
        }
        start -= 1 + usize::from(is(before, "row"));
        end += 1;
    }
    let mut before = tokens[..start].iter().rev().take(8);
    let is_returned = before
        .find(|own| !own.is_any("( coalesce , new old"))
        .is_some_and(|own| own.is("return"));
    let is_compared =
        is(end, "is") || is(start.wrapping_sub(2), "distinct") && is(start.wrapping_sub(1), "from");
    is_returned || is_compared || is(end, ":") && is(end + 1, "=")
}
