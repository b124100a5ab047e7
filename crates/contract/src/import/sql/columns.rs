//! The columns and constraints of a table.

use std::collections::HashMap;

use super::checks;
use super::cursor::Cursor;
use super::table::{Constraint, Rule, Table};
use super::token::Kind;
use super::types::{description, read_type};
use crate::import::notes::Notes;
use crate::types::logical_type_of;
use crate::{Field, Problem};

/// Words that start a clause of a column, and so are not its type.
const CLAUSES: &str = "not null primary unique references check default constraint comment collate generated as options foreign with without on masking tag identity for using charset";

/// Enums, domains and composite types, by their names in lower case.
pub(super) type CustomTypes = HashMap<String, Field>;

pub(super) struct Definitions<'a> {
    pub table: &'a mut Table,
    pub types: &'a CustomTypes,
    pub notes: &'a mut Notes,
}

/// A column may be called `key` or `index`, so the words after it decide.
pub(super) fn is_constraint(mut cursor: Cursor<'_>) -> bool {
    let phrases = [
        "primary key",
        "foreign key",
        "check (",
        "period for",
        "exclude using",
        "exclude (",
        "supplemental log",
    ];
    if cursor.at_any("constraint unique") || phrases.iter().any(|phrase| cursor.at(phrase)) {
        return true;
    }
    if !cursor.eat_any("key index fulltext spatial") {
        return false;
    }
    cursor.eat_any("key index");
    cursor.advance_if(|token| token.is_name() && !token.is("using"));
    let lists_columns = cursor.at("(")
        && cursor
            .rest
            .get(1)
            .is_some_and(|first| first.is("(") || (first.is_name() && !first.is("max")));
    lists_columns || cursor.at_any("using clustered nonclustered")
}

impl Definitions<'_> {
    pub fn add_column(&mut self, mut cursor: Cursor<'_>) -> Result<usize, Problem> {
        let start = cursor;
        let name = cursor.name("a column")?;
        let is_quoted = start.peek().is_some_and(|token| token.kind == Kind::Quoted);
        if self
            .table
            .place(&name)
            .is_some_and(|place| !is_quoted || self.table.column(place).name == name)
        {
            return Err(start.error(format!(
                "`{}` has two columns named `{name}`",
                self.table.name
            )));
        }
        let place = self.table.add(Field {
            name,
            ..Field::default()
        });
        self.define(place, cursor)?;
        Ok(place)
    }

    /// Reads what follows a column's name. A type replaces the one that it had.
    pub fn define(&mut self, place: usize, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        if cursor.peek().is_some() && !cursor.at_any(CLAUSES) {
            let is_serial = cursor.at_any("serial bigserial smallserial serial2 serial4 serial8");
            let mut typed = read_type(&mut cursor, 0)?;
            self.resolve(&mut typed);
            let old = std::mem::take(self.table.column(place));
            *self.table.column(place) = Field {
                name: old.name,
                former_names: old.former_names,
                description: old.description,
                required: old.required || typed.required || is_serial,
                ..typed
            };
        }
        if let Some(description) = description(cursor)? {
            self.table.column(place).description = Some(description);
        }
        self.clauses(place, cursor)
    }

    pub fn resolve(&self, field: &mut Field) {
        match (
            &mut field.items,
            field
                .physical_type
                .as_ref()
                .and_then(|name| self.types.get(&name.to_lowercase())),
        ) {
            (Some(items), _) => self.resolve(items),
            (None, Some(custom)) => *field = custom.clone(),
            (None, None) => {}
        }
    }

    fn clauses(&mut self, place: usize, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        let mut name = None;
        let first = cursor.offset();
        while let Some(token) = cursor.peek() {
            let rule = if cursor.eat("primary key") {
                Rule::PrimaryKey
            } else if cursor.eat("unique") {
                Rule::Unique
            } else if cursor.eat("references") {
                references(&mut cursor)?
            } else {
                if cursor.eat("constraint") {
                    name = Some(cursor.name("a constraint")?);
                } else if cursor.eat("check") {
                    self.check(&mut cursor, name.take())?;
                } else if cursor.eat("not null")
                    || cursor.eat("as identity")
                    || cursor.eat_any("identity auto_increment")
                {
                    self.table.column(place).required = true;
                } else if cursor.eat("null") {
                    self.table.column(place).required = false;
                } else if cursor.eat("default null")
                    || cursor.eat("set null")
                    || cursor.eat("set default")
                    || cursor.eat("by default")
                    || cursor.eat("on null")
                {
                    // These say nothing about whether the column may be null.
                } else if let Some(meant) = misspelt_clause(cursor) {
                    return Err(cursor
                        .error("this clause is incomplete or misspelt")
                        .hint(format!("did you mean `{meant}`?")));
                } else if cursor.eat("default") {
                    let column = self.table.column(place).name.clone();
                    self.notes.add(
                        "default values are left out",
                        format!("{}.{column}", self.table.name),
                    );
                } else if (token.starts_line || token.start == first) && starts_column(cursor) {
                    let problem = cursor.error(format!(
                        "`{}` looks like a new column, but no comma comes before it",
                        token.text
                    ));
                    return Err(problem.hint("add a comma before it"));
                } else {
                    cursor.skip()?;
                }
                continue;
            };
            self.table.constraints.push(Constraint {
                name: name.take(),
                columns: vec![place],
                rule,
            });
        }
        Ok(())
    }

    fn check(&mut self, cursor: &mut Cursor<'_>, name: Option<String>) -> Result<(), Problem> {
        cursor.eat("not for replication");
        if let Some(condition) = cursor
            .group()?
            .filter(|condition| condition.peek().is_some())
        {
            if let Some(place) = checks::json_column(condition, self.table) {
                let column = self.table.column(place);
                column.physical_type = Some("json".into());
                column.logical_type = logical_type_of("json");
                return Ok(());
            }
            let found = checks::read(condition, name.as_deref(), self.table)?;
            self.table.constraints.extend(found);
        }
        Ok(())
    }

    pub fn add_constraint(&mut self, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        let is_named = cursor.eat("constraint") && !cursor.at_any("primary unique foreign check");
        let mut name = is_named.then(|| cursor.name("a constraint")).transpose()?;
        if cursor.eat("check") {
            return self.check(&mut cursor, name);
        }
        let Some(keyword) = cursor.advance_if(|token| token.is_any("primary unique foreign"))
        else {
            let reason = if cursor.at("default") {
                "default values are left out"
            } else {
                "indexes and exclusion constraints are left out"
            };
            self.notes.add(reason, self.table.name.clone());
            return Ok(());
        };
        cursor.eat_any("key index");
        if name.is_none() {
            name = cursor
                .peek()
                .filter(|token| token.is_name())
                .map(|token| token.text.to_string());
        }
        while cursor.advance_if(|token| !token.is("(")).is_some() {}
        let Some(columns) = self.key_columns(&mut cursor)? else {
            return Ok(());
        };
        let rule = if keyword.is("primary") {
            Rule::PrimaryKey
        } else if keyword.is("unique") {
            Rule::Unique
        } else if cursor.eat("references") {
            references(&mut cursor)?
        } else {
            return Err(cursor.error("a foreign key needs `REFERENCES` here"));
        };
        self.table.constraints.push(Constraint {
            name,
            columns,
            rule,
        });
        Ok(())
    }

    /// `None` for a key on an expression such as `lower(email)`. MySQL's `email(20)` is a column.
    pub fn key_columns(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<Vec<usize>>, Problem> {
        let parts = cursor
            .group()?
            .map(Cursor::split_commas)
            .unwrap_or_default();
        let is_expression = |part: &Cursor<'_>| match part.rest {
            [_, open, size, ..] if open.is("(") => size.kind != Kind::Number,
            tokens => tokens.iter().any(|token| token.kind == Kind::Symbol),
        };
        if parts.is_empty() || parts.iter().any(is_expression) {
            self.notes.add(
                "keys that are not a list of columns are left out",
                self.table.name.clone(),
            );
            return Ok(None);
        }
        parts
            .into_iter()
            .map(|mut part| self.table.read_column(&mut part))
            .collect::<Result<_, _>>()
            .map(Some)
    }
}

fn references(cursor: &mut Cursor<'_>) -> Result<Rule, Problem> {
    let table = cursor.qualified_name("a table")?;
    let columns = cursor
        .group()?
        .map(Cursor::split_commas)
        .unwrap_or_default();
    let columns = columns
        .into_iter()
        .map(|mut part| part.name("a column"))
        .collect::<Result<_, _>>()?;
    Ok(Rule::ForeignKey { table, columns })
}

/// A name and a type, where a clause of the column before was expected.
fn starts_column(cursor: Cursor<'_>) -> bool {
    let [name, kind, ..] = cursor.rest else {
        return false;
    };
    name.is_name()
        && !name.is_any(CLAUSES)
        && !name.is_any("encode format")
        && kind.kind == Kind::Word
        && !kind.is("set")
        && logical_type_of(&kind.text).is_some()
}

/// Unknown clauses are skipped, and these would take a promise with them.
fn misspelt_clause(cursor: Cursor<'_>) -> Option<&'static str> {
    let is_near = |at: usize, word: &str| {
        cursor.rest.get(at).is_some_and(|token| {
            token.kind == Kind::Word
                && strsim::damerau_levenshtein(&token.text.to_lowercase(), word) <= 1
        })
    };
    if is_near(0, "primary") && (cursor.rest.len() == 1 || is_near(1, "key")) {
        return Some("PRIMARY KEY");
    }
    (cursor.at("not") && is_near(1, "null")).then_some("NOT NULL")
}
