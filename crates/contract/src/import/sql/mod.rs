//! SQL DDL. The statements are applied in order, and the tables that remain become objects.

mod alter;
mod checks;
mod columns;
mod containers;
mod create;
mod cursor;
mod lexer;
mod procedural;
mod remarks;
mod table;
mod token;
mod types;

use std::collections::{HashMap, HashSet};

use self::columns::CustomTypes;
use self::cursor::Cursor;
use self::lexer::tokenize;
pub(super) use self::remarks::Remarks;
use self::table::{Table, split_name};
use self::token::{Kind, Token};
pub(crate) use self::types::parse_type;
use super::Draft;
use super::notes::Notes;
use crate::problem::failure;
use crate::{Field, Problem};

/// Statements that need no note when they are left out.
const HARMLESS: &str = "set use begin commit start end rollback insert update delete merge select with copy lock unlock grant revoke pragma analyze vacuum truncate if else print declare show alter drop comment refresh flush replace spool exit quit whenever savepoint reset";
/// Copies of tables and types cost memory that the text does not show.
const MAX_FIELDS_AND_VALUES: usize = 500_000;

pub(super) fn read(source: &str, skip_comments: bool) -> Result<Draft, Problem> {
    let tokens = tokenize(source)?;
    let mut database = Database {
        skip_comments,
        looks_like_oracle: has_oracle_types(&tokens),
        constraint_names: tokens
            .windows(3)
            .filter(|three| !three[0].is("drop") && three[1].is("constraint"))
            .map(|three| three[2].text.to_lowercase())
            .collect(),
        ..Database::default()
    };
    let quoted = tokens.iter().filter(|token| token.kind == Kind::Quoted);
    database.remarks.quoted = quoted.map(|token| token.text.to_string()).collect();
    let last_batch = tokens
        .iter()
        .rfind(|token| token.kind == Kind::Batch)
        .map_or(0, |token| token.start);
    let mut rest = Cursor::new(source, &tokens);
    while rest.peek().is_some() {
        if rest.advance_if(ends_statement).is_none() {
            let length = statement_length(rest, last_batch);
            database.apply(rest.take(length))?;
        }
    }
    database.doubt_includes(source);
    database.finish()
}

/// A type follows its column's name. Anywhere else, `number` is a name itself.
fn has_oracle_types(tokens: &[Token<'_>]) -> bool {
    const BEFORE_A_NAME: &str = "add alter change column drop modify rename to key index exists";
    tokens.windows(2).any(|pair| {
        pair[1].is_any("varchar2 nvarchar2 number")
            && pair[0].is_name()
            && !pair[0].is_any(BEFORE_A_NAME)
    })
}

fn ends_statement(token: &Token<'_>) -> bool {
    token.kind == Kind::Batch || token.is(";")
}

/// SQL Server needs no semicolons, so a statement also ends where the next one plainly starts.
fn statement_length(statement: Cursor<'_>, last_batch: usize) -> usize {
    let tokens = statement.rest;
    let until =
        |end: &dyn Fn(&Token<'_>) -> bool| tokens.iter().position(end).unwrap_or(tokens.len());
    let mut created = statement;
    if created.eat_any("create alter") {
        create::skip_modifiers(&mut created);
        if created.at_any("procedure proc function trigger package event") {
            let ends_with_batch = statement.offset() < last_batch;
            return until(&|token| {
                token.kind == Kind::Batch || (!ends_with_batch && token.is(";"))
            });
        }
    }
    if statement.at_any("grant revoke deny show") {
        return until(&ends_statement);
    }
    let alters = statement.at("alter table");
    let mut depth = 0;
    let next = tokens.iter().enumerate().position(|(at, token)| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        let here = Cursor::new(statement.source, &tokens[at..]);
        let is_query = || {
            alters
                && token.starts_line
                && token.is_any("insert update delete select print declare")
                && !tokens[at - 1].is("on")
        };
        let starts = || {
            token.is_any("create exec execute")
                || is_query()
                || ["alter table", "drop table", "drop view", "comment on"]
                    .iter()
                    .any(|phrase| here.at(phrase))
        };
        ends_statement(token) || (at > 0 && depth <= 0 && token.kind == Kind::Word && starts())
    });
    next.unwrap_or(tokens.len())
}

#[derive(Default)]
struct Database {
    /// A dropped table leaves a gap.
    tables: Vec<Option<Table>>,
    /// By every name, in lower case, that a table has had.
    places: HashMap<String, Vec<usize>>,
    types: CustomTypes,
    /// By name in lower case, whether a call could change a table.
    routines: HashMap<String, bool>,
    /// Every name that the file gives to a constraint, in lower case.
    constraint_names: HashSet<String>,
    remarks: Remarks,
    notes: Notes,
    size: usize,
    skip_comments: bool,
    looks_like_oracle: bool,
}

impl Database {
    fn apply(&mut self, whole: Cursor<'_>) -> Result<(), Problem> {
        let mut statement = whole;
        let is_understood = if statement.eat("alter type") {
            self.alter_type(statement)?
        } else if statement.eat("alter schema") {
            self.alter_schema(statement)?
        } else if statement.eat("drop schema") || statement.eat("drop database") {
            self.drop_schemas(statement, whole.at("drop database"))?
        } else if statement.eat("alter domain") {
            statement.qualified_name("the domain")?;
            statement.at_any("owner add validate")
                || statement.at("set default")
                || statement.at("drop default")
        } else if ["drop type", "drop domain", "drop extension"]
            .iter()
            .any(|phrase| whole.at(phrase))
        {
            !statement.skip_past("cascade")?
        } else if whole.at_any("exec execute sp_rename") && statement.skip_past("sp_rename")? {
            self.rename_by_procedure(statement)?
        } else {
            return self.apply_to_tables(whole);
        };
        if !is_understood {
            self.doubt(whole);
        }
        Ok(())
    }

    fn apply_to_tables(&mut self, mut statement: Cursor<'_>) -> Result<(), Problem> {
        if statement.eat("create") {
            self.create(statement)
        } else if ["table", "foreign table", "view", "materialized view"]
            .iter()
            .any(|kind| statement.eat(&format!("alter {kind}")))
        {
            self.alter_table(statement)
        } else if statement.eat("alter index") {
            self.alter_index(statement)
        } else if statement.at("do") {
            self.run_block(statement);
            Ok(())
        } else if statement.eat("rename table") {
            self.rename_tables(statement)
        } else if statement.eat("drop table")
            || statement.eat("drop foreign table")
            || statement.eat("drop view")
            || statement.eat("drop materialized view")
        {
            self.drop_tables(statement)
        } else if statement.eat("drop index") {
            self.drop_indexes(statement)
        } else if statement.eat("comment on") {
            self.comment_on(statement)
        } else if statement.eat_any("exec execute") {
            self.extended_property(statement)
        } else {
            // These only name what they are about: `GRANT DROP TABLE`, `ALTER FUNCTION f() OWNER TO`.
            let only_names = statement.at_any("grant revoke deny show alter drop")
                && !statement.at("drop owned");
            if statement.at_any("source @ undrop flashback rename")
                || (!only_names && self.reshapes(statement.rest))
            {
                self.doubt(statement);
            }
            match statement.rest {
                [first, ..] if first.is_any(HARMLESS) => {}
                [first, second, ..]
                    if second.is("table")
                        && strsim::damerau_levenshtein(&first.text.to_lowercase(), "create")
                            < 3 =>
                {
                    return Err(statement
                        .error(format!("`{}` starts no SQL statement", first.text))
                        .hint("did you mean `CREATE`?"));
                }
                [first, ..] => self.notes.add(
                    "these statements are left out",
                    first
                        .text
                        .chars()
                        .take(40)
                        .collect::<String>()
                        .to_uppercase(),
                ),
                [] => {}
            }
            Ok(())
        }
    }

    fn candidates(&self, name: &str) -> impl Iterator<Item = (usize, &Table)> {
        let places = self.places.get(&name.to_lowercase()).into_iter().flatten();
        places.filter_map(|&at| Some((at, self.tables[at].as_ref()?)))
    }

    fn find_exact(&self, path: &[String]) -> Option<usize> {
        let (schema, name) = split_name(path);
        let lower = |text: &Option<String>| text.as_deref().map(str::to_lowercase);
        let mut found = self.candidates(&name).filter(|(_, table)| {
            lower(&table.schema) == lower(&schema)
                && table.name.to_lowercase() == name.to_lowercase()
        });
        found.next().map(|(at, _)| at)
    }

    /// A file may name the schema in one statement and not in the next.
    fn find(&self, path: &[String]) -> Option<usize> {
        let (schema, name) = split_name(path);
        let loosely = || {
            self.candidates(&name)
                .find(|(_, table)| schema.is_none() || table.schema.is_none())
                .map(|(at, _)| at)
        };
        self.find_exact(path).or_else(loosely)
    }

    fn insert(&mut self, table: Table) {
        let path: Vec<String> = table.schema.iter().chain([&table.name]).cloned().collect();
        let replaced = self.find_exact(&path).and_then(|at| self.tables[at].take());
        if replaced.is_some_and(|earlier| !earlier.is_view) {
            self.notes.add(
                "these are declared twice, and the later one counts",
                table.name.clone(),
            );
        }
        if !table.columns.is_empty() {
            self.tables.push(None);
            self.put(self.tables.len() - 1, table);
        }
    }

    fn put(&mut self, at: usize, table: Table) {
        let places = self.places.entry(table.name.to_lowercase()).or_default();
        places.retain(|&other| self.tables[other].is_some());
        places.push(at);
        self.tables[at] = Some(table);
    }

    fn change(
        &mut self,
        path: &[String],
        change: impl FnOnce(&mut Self, &mut Table) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        match self
            .find(path)
            .and_then(|at| Some((at, self.tables[at].take()?)))
        {
            Some((at, mut table)) => {
                change(self, &mut table)?;
                self.put(at, table);
            }
            None => self.notes.add(
                "these tables are not declared here, so changes to them are left out",
                path.join("."),
            ),
        }
        Ok(())
    }

    fn count(&mut self, field: &Field, at: &Cursor<'_>) -> Result<(), Problem> {
        self.size += 1 + field
            .constraints
            .allowed_values
            .as_ref()
            .map_or(0, Vec::len);
        if self.size > MAX_FIELDS_AND_VALUES {
            return Err(at.error(
                "by here the file declares more columns and values than can be imported at once",
            ));
        }
        field
            .fields
            .iter()
            .chain(field.items.as_deref())
            .try_for_each(|inner| self.count(inner, at))
    }

    /// Tables of the same name in several schemas are told apart by a prefix.
    fn object_name(&self, table: &Table) -> String {
        match &table.schema {
            Some(schema) if self.candidates(&table.name).nth(1).is_some() => {
                format!("{schema}_{}", table.name)
            }
            _ => table.name.clone(),
        }
    }

    fn target(&self, path: &[String], columns: &[String]) -> (String, Vec<String>) {
        let Some(table) = self.find(path).and_then(|at| self.tables[at].as_ref()) else {
            return (split_name(path).1, columns.to_vec());
        };
        let current = |name: &String| {
            let renamed = || {
                table
                    .columns
                    .iter()
                    .flatten()
                    .find(|column| column.former_names.contains(name))
            };
            table
                .place(name)
                .and_then(|place| table.columns[place].as_ref())
                .or_else(renamed)
                .map_or(name, |column| &column.name)
                .clone()
        };
        (
            self.object_name(table),
            if columns.is_empty() {
                table.primary_key()
            } else {
                columns.iter().map(current).collect()
            },
        )
    }

    fn finish(mut self) -> Result<Draft, Problem> {
        let mut notes = std::mem::take(&mut self.notes);
        let to_object = |table: &Table| {
            table.to_object(
                &self.object_name(table),
                |path, columns| self.target(path, columns),
                &mut notes,
            )
        };
        let objects: Vec<_> = self.tables.iter().flatten().map(to_object).collect();
        if objects.is_empty() {
            let problem = failure(
                "invalid-sql",
                "the SQL has no `CREATE TABLE` with columns, so there is nothing to import",
            );
            return Err(notes
                .into_lines()
                .into_iter()
                .next()
                .into_iter()
                .fold(problem, Problem::hint));
        }
        let mut remarks = std::mem::take(&mut self.remarks);
        for table in self.tables.iter().flatten() {
            let name = self.object_name(table);
            if let (None, Some(schema)) = (&table.schema, &table.default_schema) {
                remarks
                    .qualified
                    .insert(name.clone(), format!("{schema}.{}", table.name));
            }
            remarks.dropped_limits.insert(name, table.dropped_limits());
        }
        for unapplied in &remarks.unapplied {
            notes.add(
                "statements that could change a table are left out",
                format!("line {}", unapplied.position.line),
            );
        }
        Ok(Draft {
            remarks,
            ..Draft::of_objects(objects, notes)
        })
    }
}

fn depth(field: &Field) -> usize {
    1 + field
        .fields
        .iter()
        .chain(field.items.as_deref())
        .map(depth)
        .max()
        .unwrap_or(0)
}
