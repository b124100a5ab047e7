//! What a trigger takes from the rows that it fires for. Only the trigger names their table, and
//! its function may be in another script.

use std::rc::Rc;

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
        let function = lexer.name().pop().map(|name| key(&name.value));
        // Built-in functions take columns as their arguments.
        self.read_listed(&table, lexer);
        self.read_rows(text, false);
        let bodies = function.and_then(|name| self.tables.trigger_functions.get(&name).cloned());
        for body in bodies.into_iter().flatten() {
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

    fn end_trigger(&mut self) {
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
    fn read_rows(&mut self, text: &str, is_function: bool) {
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
            let member = tokens.get(at + 2).filter(|_| is(at + 1, "."));
            if let Some(column) = member.filter(|own| !own.is("*")) {
                self.read(&table.column(&key(&column.content())));
            } else if member.is_some() || is_function {
                // Returning or comparing a whole row depends on none of its columns.
                let before = tokens[..at].iter().rev().take(5);
                let is_returned =
                    (before.take_while(|own| !own.is(";"))).any(|own| own.is("return"));
                let is_compared = (at.saturating_sub(4)..at + 7)
                    .any(|near| is(near, "distinct") && is(near + 1, "from"));
                is_whole |= !(is_returned || is_compared || is(at + 1, "is :"));
            }
        }
        if is_whole {
            self.read_all(&table);
        }
    }
}
