//! `CREATE` of tables, views, unique indexes and types.

use super::Database;
use super::columns::{Definitions, is_constraint};
use super::cursor::Cursor;
use super::table::{Constraint, Rule, Table, split_name};
use super::token::Kind;
use super::types::{description, enumeration, members};
use crate::diff::is_default_schema;
use crate::import::notes::Notes;
use crate::problem::{failure, placed};
use crate::{Field, LogicalType, Problem};

const MODIFIERS: &str = "or replace alter refresh global local private temporary temp volatile transient unlogged external foreign virtual dynamic iceberg hybrid streaming live materialized secure recursive force noforce editionable noneditionable unique clustered nonclustered bitmap fulltext spatial sql security invoker";

/// Moves past `OR REPLACE`, `MATERIALIZED` and the like, to the word that says what is created.
pub(super) fn skip_modifiers<'a>(cursor: &mut Cursor<'a>) -> Cursor<'a> {
    let mut start = *cursor;
    while cursor.eat_any(MODIFIERS)
        || (cursor.eat_any("algorithm definer") && (!cursor.eat("=") || cursor.advance().is_some()))
        || (cursor.eat("@") && cursor.advance().is_some())
    {}
    start.take(start.rest.len() - cursor.rest.len())
}

impl Database {
    pub(super) fn create(&mut self, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        let modifiers = skip_modifiers(&mut cursor);
        let has = |words| modifiers.rest.iter().any(|token| token.is_any(words));
        let Some(kind) = cursor.advance() else {
            return Ok(());
        };
        let keeps_existing = cursor.eat("if not exists");
        if kind.is_any("table view") && (has("temporary temp volatile") || cursor.at("#")) {
            while cursor.eat("#") {}
            self.notes
                .add("temporary tables are left out", cursor.name("a table")?);
        } else if kind.is_any("table view") {
            let path = cursor.qualified_name("the table")?;
            let (schema, name) = split_name(&path);
            let mut table = Table::default();
            (table.schema, table.name, table.is_view) = (schema, name, kind.is("view"));
            table.default_schema = path
                .iter()
                .rev()
                .nth(1)
                .filter(|schema| is_default_schema(schema))
                .cloned();
            if has("virtual") || cursor.at("partition of") {
                self.notes
                    .add("partitions and virtual tables are left out", table.name);
            } else if !(keeps_existing && self.find_exact(&path).is_some()) {
                self.fill(&mut table, cursor)?;
                self.insert(table);
            }
        } else if kind.is("index") {
            self.create_index(cursor, has("unique"))?;
        } else if kind.is_any("type domain") {
            self.create_type(cursor)?;
        } else if strsim::damerau_levenshtein(&kind.text.to_lowercase(), "table") < 2 {
            let problem = failure("invalid-sql", format!("SQL has no `CREATE {}`", kind.text));
            return Err(placed(problem, cursor.source, kind.start).hint("did you mean `TABLE`?"));
        } else if !kind.is_any("schema database sequence extension") {
            if kind.is_any("function procedure proc") {
                self.define_routine(cursor);
            }
            self.notes.add(
                "these statements are left out",
                format!("CREATE {}", kind.text.to_uppercase()),
            );
        }
        Ok(())
    }

    fn fill(&mut self, table: &mut Table, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        // Snowflake prints the clustering key before the columns.
        if cursor.eat("cluster by") {
            cursor.eat("linear");
            cursor.skip()?;
        }
        let list = cursor.group()?;
        let mut query = cursor;
        let has_query = query.skip_past("as")? && query.at_any("select with (");
        let clauses = if has_query {
            cursor.take(cursor.rest.len() - query.rest.len())
        } else {
            cursor
        };
        table.description = description(clauses)?;
        let mut parents = clauses;
        if parents.eat_any("like clone") {
            self.copy_columns(table, parents)?;
        } else if parents.eat("inherits") {
            for parent in parents
                .group()?
                .map(Cursor::split_commas)
                .unwrap_or_default()
            {
                self.copy_columns(table, parent)?;
            }
        }
        let mut partitions = clauses;
        let partitions = if partitions.skip_past("partitioned by")? {
            partitions.group()?
        } else {
            None
        };
        match list {
            Some(list) => self.elements(table, list)?,
            None if has_query => selected(query)?.into_iter().flatten().for_each(|name| {
                if table.place(&name).is_none() {
                    table.add(Field {
                        name,
                        ..Field::default()
                    });
                }
            }),
            None => {}
        }
        // Hive declares a partition's columns only there.
        for part in partitions.map(Cursor::split_commas).unwrap_or_default() {
            if part.rest.get(1).is_some_and(|next| next.kind == Kind::Word)
                && table.place(&part.rest[0].text).is_none()
            {
                self.definitions(table).add_column(part)?;
            }
        }
        if table.columns.is_empty() {
            self.notes.add("these do not list their columns and are left out; import the live database to get them", table.name.clone());
        } else if table
            .columns
            .iter()
            .flatten()
            .all(|column| column.physical_type.is_none())
        {
            self.notes.add(
                "these do not state their columns' types; import the live database to get them",
                table.name.clone(),
            );
        }
        Ok(())
    }

    pub(super) fn definitions<'t>(&'t mut self, table: &'t mut Table) -> Definitions<'t> {
        Definitions {
            table,
            types: &self.types,
            notes: &mut self.notes,
        }
    }

    fn elements(&mut self, table: &mut Table, list: Cursor<'_>) -> Result<(), Problem> {
        let (constraints, columns): (Vec<_>, Vec<_>) = list
            .split_commas()
            .into_iter()
            .partition(|part| is_constraint(*part));
        let inherited = table.columns.len();
        for mut column in columns {
            if column.eat("like") {
                self.copy_columns(table, column)?;
            } else if let Some(place) = table
                .place(&column.rest[0].text)
                .filter(|place| *place < inherited)
            {
                column.advance();
                self.definitions(table).define(place, column)?;
            } else {
                let place = self.definitions(table).add_column(column)?;
                let field = table.column(place);
                if field.description.is_none() && !self.skip_comments {
                    field.description = remark(list, column).map(str::to_owned);
                }
                self.count(table.column(place), &column)?;
            }
        }
        constraints
            .into_iter()
            .try_for_each(|constraint| self.definitions(table).add_constraint(constraint))
    }

    fn copy_columns(&mut self, table: &mut Table, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        let start = cursor;
        let path = cursor.qualified_name("a table")?;
        let Some(original) = self.find(&path).and_then(|at| self.tables[at].clone()) else {
            self.notes.add(
                "these tables are not declared here, so the columns copied from them are left out",
                path.join("."),
            );
            return Ok(());
        };
        for column in original.columns.into_iter().flatten() {
            self.count(&column, &start)?;
            if table.place(&column.name).is_none() {
                table.add(column);
            }
        }
        Ok(())
    }

    fn create_index(&mut self, mut cursor: Cursor<'_>, is_unique: bool) -> Result<(), Problem> {
        cursor.eat("concurrently");
        cursor.eat("if not exists");
        let name = cursor
            .peek()
            .filter(|token| !token.is("on"))
            .map(|token| token.text.to_string());
        if !cursor.skip_past("on")? {
            return Ok(());
        }
        cursor.eat_any("only table");
        let path = cursor.qualified_name("a table")?;
        if !is_unique || { cursor }.skip_past("where")? {
            self.notes.add(
                "indexes and exclusion constraints are left out",
                split_name(&path).1,
            );
            return Ok(());
        }
        while cursor.advance_if(|token| !token.is("(")).is_some() {}
        self.change(&path, |database, table| {
            if let Some(columns) = database.definitions(table).key_columns(&mut cursor)? {
                table.constraints.push(Constraint {
                    name,
                    columns,
                    rule: Rule::Unique,
                });
            }
            Ok(())
        })
    }

    fn create_type(&mut self, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        let name = split_name(&cursor.qualified_name("the type")?).1;
        cursor.eat_any("as from");
        let is_enum = cursor.eat("enum");
        cursor.eat("object");
        // A domain reads like a column called `value`, checks included.
        let mut holder = Table::default();
        let field = match cursor.group()? {
            Some(labels) if is_enum => Field {
                physical_type: Some(name.clone()),
                ..enumeration(labels)
            },
            Some(list) => Field {
                logical_type: Some(LogicalType::Object),
                physical_type: Some(name.clone()),
                fields: members(list, 1).unwrap_or_default(),
                ..Field::default()
            },
            None if cursor.peek().is_none() || cursor.at_any("table range varray") => return Ok(()),
            None => {
                let place = holder.add(Field {
                    name: "value".into(),
                    ..Field::default()
                });
                self.definitions(&mut holder).define(place, cursor)?;
                let mut object =
                    holder.to_object(&name, |_, _| Default::default(), &mut Notes::default());
                if !object.quality.is_empty() {
                    self.notes
                        .add("checks of these domains are left out", name.clone());
                }
                object.fields.pop().unwrap_or_default()
            }
        };
        self.count(&field, &cursor)?;
        if field.items.is_some() && super::depth(&field) > crate::import::expansion::MAX_DEPTH {
            return Err(cursor.error("this type is nested too deeply"));
        }
        self.types.insert(name.to_lowercase(), field);
        Ok(())
    }
}

/// The `--` comment at the end of a column's line, unless other columns share that line.
fn remark<'a>(list: Cursor<'a>, column: Cursor<'a>) -> Option<&'a str> {
    let at = list
        .rest
        .partition_point(|token| token.start < column.offset());
    let leads_line = list.rest[at].starts_line
        || (at > 0 && list.rest[at - 1].starts_line && list.rest[at - 1].is(","));
    let with_comma = list.rest[at..].iter().take(column.rest.len() + 1);
    with_comma
        .filter(|_| leads_line)
        .find_map(|token| token.remark)
}

/// The names of the columns that a query gives, if each can be told without a database.
fn selected(mut query: Cursor<'_>) -> Result<Option<Vec<String>>, Problem> {
    let mut query = query.group()?.unwrap_or(query);
    if !query.skip_past("select")? {
        return Ok(None);
    }
    query.eat("distinct");
    let mut tables = query;
    let length = if tables.skip_past("from")? {
        query.rest.len() - tables.rest.len() - 1
    } else {
        query.rest.len()
    };
    let name = |item: Cursor<'_>| match item.rest {
        [alias, equals, ..] if alias.is_name() && equals.is("=") => Some(alias.text.to_string()),
        [.., before, _] if before.kind == Kind::Symbol && !before.is_any(". ) ] >") => None,
        [.., last] if last.is_name() && !last.is_any("end null") => {
            Some(last.text.to_string()).filter(|name| !name.trim().is_empty())
        }
        _ => None,
    };
    Ok(query
        .take(length)
        .split_commas()
        .into_iter()
        .map(name)
        .collect())
}
