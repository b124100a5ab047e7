//! Statements about tables. Only the query in them is parsed, since each platform has its own options.

use api::Flow;
use sqlparser::ast::Ident;

use super::script::QUERY_STARTS;
use super::{Analyser, Column, Lineage, Name, Relation, Rest, Writing, key, temporary_key};
use crate::text::{Dialect, Kind, Lexer, Token};

impl Analyser<'_, '_> {
    /// Returns whether the statement is one of these. The lexer is past its first word.
    pub(super) fn definition(
        &mut self,
        text: &str,
        at: usize,
        first: Token,
        mut lexer: Lexer,
    ) -> bool {
        match first.text.to_ascii_lowercase().as_str() {
            "alter" if lexer.eat("table") => self.rename_table(lexer),
            "create" | "alter" => self.create(text, at, lexer),
            "copy" => self.copy(text, at, lexer),
            "use" => self.use_place(lexer),
            "drop" | "discard" | "commit" | "end" | "rollback" => {
                self.end_temporaries(first, lexer);
                false
            }
            _ => false,
        }
    }

    /// From then on, their names are those of stored tables again.
    fn end_temporaries(&mut self, first: Token, mut lexer: Lexer) {
        if first.is("drop") {
            while lexer.eat("temp temporary table view if exists") {}
            loop {
                self.temporary.remove(&temporary_key(&lexer.name()));
                if !lexer.eat(",") {
                    break;
                }
            }
        } else if first.is("discard") {
            if lexer.sees("all temp temporary") {
                self.temporary.clear();
            }
        } else if self.embedding == 0 {
            for name in self.until_commit.drain(..) {
                self.temporary.remove(&name);
            }
        }
    }

    /// Snowflake's stream has the columns of its table.
    fn stream(&mut self, mut lexer: Lexer) -> bool {
        while lexer.eat("if not exists") {}
        let name = lexer.name();
        if !(lexer.any(|word| word.is("on")) && lexer.sees("table view dynamic external event")) {
            return false;
        }
        lexer.find(|word| word.is_any("table view"));
        let content = self.copy_of(&lexer.name());
        self.read_all(&content);
        self.write(&name, Writing::Replaces, content, false);
        true
    }

    /// A row-level policy is a condition on its table.
    fn policy(&mut self, text: &str, at: usize, mut lexer: Lexer) -> bool {
        lexer.name();
        if !lexer.eat("on") {
            return false;
        }
        let start = lexer.at;
        lexer.name();
        let table = &text[start..lexer.at];
        while lexer.any(|token| token.is("(")) {
            let start = lexer.at;
            let condition = &text[start..lexer.leave_group()];
            let query = format!("select 1 from {table} where {condition}");
            self.embedded(&query, at, |this| this.statement(&query, at));
        }
        true
    }

    fn create(&mut self, text: &str, at: usize, mut lexer: Lexer) -> bool {
        let (mut is_temporary, mut previous) = (false, "");
        loop {
            // The name of something else may be `stream` too.
            let is_kind = ["", "replace"]
                .iter()
                .any(|word| word.eq_ignore_ascii_case(previous));
            match lexer.next() {
                Some(word) if is_kind && word.is("stream") => return self.stream(lexer),
                Some(word) if is_kind && word.is("policy") => return self.policy(text, at, lexer),
                Some(word) if word.is_any("table view") && !lexer.sees("function") => break,
                Some(word) if !word.is_any("( as on for function procedure proc trigger type") => {
                    is_temporary |= word.is_any("temp temporary volatile");
                    previous = word.text;
                }
                _ => return false,
            }
        }
        while lexer.eat("if not exists") {}
        let mut name = lexer.name();
        if lexer.sees("(") && name.len() == 1 && name[0].value.eq_ignore_ascii_case("identifier") {
            lexer.next();
            let string = lexer.next().filter(|token| token.kind == Kind::String);
            name = Lexer::new(
                &string.map(|string| string.content()).unwrap_or_default(),
                Dialect::Unknown,
            )
            .name();
            lexer.leave_group();
        }
        let mut columns = Vec::new();
        if lexer.sees("(") && !starts_query(&lexer) {
            lexer.next();
            columns = column_list(&mut lexer);
        }
        let mut content = loop {
            if lexer.eat("as") && lexer.sees(QUERY_STARTS) || starts_query(&lexer) {
                let query = &text[lexer.at..query_end(lexer.clone(), text)];
                let parsed = self.parsed(query);
                break parsed.unwrap_or_else(|fault| self.give_up(query, at + lexer.at, fault));
            }
            match lexer.next() {
                Some(word) if word.is("(") => drop(lexer.leave_group()),
                Some(word) if word.is_any("clone copy") && !lexer.sees("grants") => {
                    break self.copy_of(&lexer.name());
                }
                Some(word) if word.is("commit") && lexer.sees("drop") => {
                    self.until_commit.push(temporary_key(&name));
                }
                Some(word)
                    if word.is("partition") && lexer.eat("of")
                        || word.is("inherits") && lexer.eat("(") =>
                {
                    self.inherit(&name, &mut lexer);
                }
                // ClickHouse's view that fills another table.
                Some(word) if word.is("to") && self.setting.dialect == Dialect::ClickHouse => {
                    name = lexer.name()
                }
                Some(word) if word.is_any("from join") && !lexer.sees("(") => return false,
                Some(_) => {}
                None => {
                    let columns = columns
                        .into_iter()
                        .map(|name| Column::new(Some(name), Lineage::default()));
                    let mut declared = Relation::of(columns.collect());
                    if declared.columns().is_empty() {
                        declared.rest.push(Rest::Any(Lineage::default()));
                    }
                    self.write(&name, Writing::Declares, declared, is_temporary);
                    return true;
                }
            }
        };
        if let Err(fault) = self.rename(&mut content, &columns) {
            content = self.give_up(text, at, fault);
        }
        self.write(&name, Writing::Replaces, content, is_temporary);
        true
    }

    /// The lexer is at the list of its parents.
    fn inherit(&mut self, child: &[Ident], lexer: &mut Lexer) {
        let mut parent = lexer.name();
        while !parent.is_empty() && !child.is_empty() {
            let [child, own] = [child, &parent].map(|name| self.tables.target(name, &self.setting));
            self.tables.inherit(child, own);
            parent = if lexer.eat(",") {
                lexer.name()
            } else {
                Vec::new()
            };
        }
    }

    /// `RENAME COLUMN a TO b`. What reads the old name is no concern here.
    fn rename_column(&mut self, table: &[Ident], mut lexer: Lexer) -> bool {
        lexer.eat("column");
        let (old, _, new) = (lexer.name(), lexer.eat("to"), lexer.name());
        let ([old], [new], Some(relation)) = (&old[..], &new[..], self.table(table)) else {
            return false;
        };
        if self.temporary.contains_key(&temporary_key(table))
            || !self.tables.has_contract(&relation)
        {
            let column = Column::new(
                Some(Name::new(&new.value)),
                relation.column(&key(&old.value)),
            );
            self.write(table, Writing::Changes, Relation::of(vec![column]), false);
        }
        true
    }

    fn copy_of(&mut self, table: &[Ident]) -> Relation {
        let table = self.scan(table);
        table.map_or_else(
            || Relation::opaque(Lineage::default()),
            |table| (*table).clone(),
        )
    }

    /// Tools build a table under another name, and then rename it.
    fn rename_table(&mut self, mut lexer: Lexer) -> bool {
        while lexer.eat("if exists only") {}
        let old = lexer.name();
        if old.is_empty() || !lexer.eat("rename swap") {
            return false;
        }
        if !lexer.eat("to with") {
            return self.rename_column(&old, lexer);
        }
        let mut new = lexer.name();
        if new.len() == 1 {
            new.splice(..0, old[..old.len() - 1].iter().cloned());
        }
        let table = self
            .table(&old)
            .filter(|table| !self.tables.has_contract(table));
        self.write(
            &new,
            Writing::Changes,
            table.as_deref().cloned().unwrap_or_default(),
            false,
        );
        self.temporary.remove(&temporary_key(&old));
        true
    }

    fn copy(&mut self, text: &str, at: usize, mut lexer: Lexer) -> bool {
        let is_into = lexer.eat("into");
        // To a stage or a URL.
        let is_export = is_into
            && lexer
                .peek()
                .is_some_and(|to| to.kind == Kind::String || to.text.starts_with('@'));
        if is_export {
            lexer.find(|word| word.is("from"));
        }
        if lexer.eat("(") {
            let start = lexer.at;
            let query = &text[start..lexer.leave_group()];
            self.embedded(query, at + start, |this| this.statement(query, at + start));
            return true;
        }
        let name = lexer.name();
        let columns = if lexer.eat("(") {
            column_list(&mut lexer)
        } else {
            Vec::new()
        };
        if !is_export && !lexer.sees("to") {
            self.write(&name, Writing::Changes, Relation::default(), false);
        } else if let Some(table) = self.scan(&name) {
            let mut read = Lineage::default();
            columns
                .iter()
                .for_each(|column| read.add(&table.column(&column.key), Flow::Copied));
            self.read(&read);
            if columns.is_empty() {
                self.read_all(&table);
            }
        }
        true
    }

    fn use_place(&mut self, mut lexer: Lexer) -> bool {
        let setting = &mut self.setting;
        let is_schema = match lexer
            .clone()
            .nth(1)
            .filter(|next| !next.is("."))
            .and(lexer.peek())
        {
            Some(kind) if kind.is("schema") => lexer.next().is_some(),
            Some(kind) if kind.is("catalog") => lexer.next().is_none(),
            Some(kind) if kind.is("database") => {
                lexer.next().is_some() && setting.dialect == Dialect::Spark
            }
            Some(_) => return false,
            // It could be either.
            None if matches!(setting.dialect, Dialect::Unknown | Dialect::DuckDb) => return true,
            None => !matches!(setting.dialect, Dialect::Snowflake | Dialect::SqlServer),
        };
        let mut name = lexer.name().into_iter().map(|part| part.value);
        if is_schema || name.len() > 1 {
            setting.place.schema = name.next_back();
            setting.search_path.clear();
        }
        setting.place.database = name.next().or(setting.place.database.take());
        true
    }
}

fn starts_query(lexer: &Lexer) -> bool {
    let mut lexer = lexer.clone();
    match lexer.by_ref().take(64).find(|token| !token.is("(")) {
        Some(word) if word.is("with") => names_cte(lexer),
        word => word.is_some_and(|word| word.is("select")),
    }
}

/// Whether what follows a `WITH` is a CTE.
pub(super) fn names_cte(mut lexer: Lexer) -> bool {
    if lexer.eat("recursive") {
        return true;
    }
    lexer.next();
    if lexer.eat("(") {
        lexer.by_ref().take(1000).find(|token| token.is_any("( )"));
    }
    lexer.eat("as")
        && lexer.sees("( materialized not")
        && !lexer.clone().nth(1).is_some_and(|next| next.is(")"))
}

/// Before `WITH NO DATA` and the like.
fn query_end(mut lexer: Lexer, text: &str) -> usize {
    while let Some(token) = lexer.next() {
        let is_last = || lexer.clone().nth(3).is_none();
        if token.is("with") && lexer.sees("no data check cascaded local read") && is_last() {
            return token.at;
        }
    }
    text.len()
}

/// The names in `(id int, total numeric(8, 2), PRIMARY KEY (id))`. The lexer is past the `(`.
fn column_list(lexer: &mut Lexer) -> Vec<Name> {
    let (mut names, mut is_first, mut angles) = (Vec::new(), true, 0_usize);
    while let Some(token) = lexer.next() {
        match token.kind {
            Kind::Mark(b')') => break,
            Kind::Mark(b'(') => drop(lexer.leave_group()),
            Kind::Mark(b'<') => angles += 1,
            Kind::Mark(b'>') => angles = angles.saturating_sub(1),
            Kind::Word | Kind::Quoted if is_first => {
                let is_constraint = token
                    .is_any("constraint primary foreign unique check like exclude")
                    || (token.is_any("key index")
                        && lexer.clone().take(2).any(|next| next.is("(")));
                names.extend((!is_constraint).then(|| Name::new(&token.content())));
            }
            _ => {}
        }
        is_first = token.is(",") && angles == 0;
    }
    names
}
