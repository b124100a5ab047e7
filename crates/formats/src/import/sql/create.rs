//! `CREATE` of tables, views, unique indexes and types.

use contract::diff::is_default_schema;
use contract::problem::{failure, placed};
use contract::sql::cursor::Cursor;
use contract::sql::token::Kind;
use contract::sql::types::{description, enumeration, members};
use contract::{Field, LogicalType, Problem};

use super::Database;
use super::columns::{Definitions, is_constraint};
use super::constraints::{Constraint, Origin, Rule, Sort};
use super::dependents::{Cause, Dependence};
use super::objects::Target;
use super::statements::NO_TABLES;
use super::table::{Table, split_name};
use crate::import::notes::Notes;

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
    /// Returns whether it was applied, or changes no table.
    pub(super) fn create(
        &mut self,
        mut cursor: Cursor<'_>,
        whole: Cursor<'_>,
    ) -> Result<bool, Problem> {
        let modifiers = skip_modifiers(&mut cursor);
        let has = |words| modifiers.rest.iter().any(|token| token.is_any(words));
        let Some(kind) = cursor.advance() else {
            return Ok(false);
        };
        let keeps_existing = cursor.eat("if not exists");
        if kind.is_any("table view domain index") {
            self.note_calls(cursor);
        }
        if kind.is_any("table view") && (has("temporary temp volatile") || cursor.at("#")) {
            let is_marked = cursor.at("#");
            while cursor.eat("#") {}
            let name = cursor.name("a table")?;
            self.left_out.insert(name.to_lowercase());
            // From here on it hides the table of its name.
            let hides = !is_marked && !self.namesakes(&name).is_empty();
            self.notes.add("temporary tables are left out", name);
            return Ok(!hides);
        } else if kind.is_any("table view") {
            let path = self.qualified(Self::table_name(&mut cursor)?);
            let (schema, name) = split_name(&path);
            let mut table = Table::default();
            (table.schema, table.name, table.is_view) = (schema, name, kind.is("view"));
            table.default_schema = path
                .iter()
                .rev()
                .nth(1)
                .filter(|schema| is_default_schema(schema))
                .cloned();
            // A script may drop each table just before it creates it.
            let key = table.name.to_lowercase();
            self.undeclared.retain(|(name, _)| *name != key);
            if has("virtual") || cursor.at("partition of") {
                self.left_out.insert(key);
                self.notes
                    .add("partitions and virtual tables are left out", table.name);
            } else if !(keeps_existing && self.find_in_place(&path).is_some()) {
                return self.fill(table, cursor, whole);
            }
        } else if kind.is("index") {
            self.create_index(cursor, whole, has("unique"), has("replace"))?;
        } else if kind.is_any("type domain") {
            self.create_type(cursor)?;
        } else if strsim::damerau_levenshtein(&kind.text.to_lowercase(), "table") < 2 {
            let problem = failure("invalid-sql", format!("SQL has no `CREATE {}`", kind.text));
            return Err(placed(problem, cursor.source, kind.start).hint("did you mean `TABLE`?"));
        } else if kind.is_any("schema database") {
            // `OR REPLACE` drops what it held, and `CLONE` brings tables.
            return Ok(!has("replace") && !cursor.skip_past("clone")?);
        } else if kind.is("sequence") {
            let name = split_name(&Self::table_name(&mut cursor)?).1;
            self.left_out.insert(name.to_lowercase());
        } else if !kind.is("extension") {
            if kind.is_any("function procedure proc") {
                self.define_routine(cursor);
            }
            self.notes.add(
                "these statements are left out",
                format!("CREATE {}", kind.text.to_uppercase()),
            );
            return Ok(kind.is_any(NO_TABLES) && !cursor.at_any("table view"));
        }
        Ok(true)
    }

    /// Remembers the functions that a definition calls.
    pub(super) fn note_calls(&mut self, definition: Cursor<'_>) {
        let pairs = definition.rest.windows(2);
        let calls = pairs.filter(|pair| pair[0].is_name() && pair[1].is("("));
        self.called
            .extend(calls.map(|pair| pair[0].text.to_lowercase()));
    }

    /// Returns whether every constraint was applied.
    fn fill(
        &mut self,
        mut made: Table,
        mut cursor: Cursor<'_>,
        whole: Cursor<'_>,
    ) -> Result<bool, Problem> {
        let table = &mut made;
        // Snowflake prints the clustering key before the columns.
        if cursor.eat("cluster by") {
            cursor.eat("linear");
            cursor.skip()?;
        }
        let list = cursor.group()?;
        let mut query = cursor;
        let has_query =
            query.at("select") || (query.skip_past("as")? && query.at_any("select with ("));
        let clauses = if has_query {
            cursor.take(cursor.rest.len() - query.rest.len())
        } else {
            cursor
        };
        table.description = description(clauses)?;
        table.tags = super::tags::read(clauses)?;
        let (mut parents, mut inherited) = (clauses, Vec::new());
        let mut is_whole = true;
        if parents.eat_any("like clone") {
            is_whole = self.copy_table(table, parents, true)?;
        } else if parents.eat("inherits") {
            for mut parent in parents
                .group()?
                .map(Cursor::split_commas)
                .unwrap_or_default()
            {
                match self.copy_columns(table, &mut parent)? {
                    Some((at, parent)) => {
                        table.inherit_checks(&parent, at);
                        inherited.push(at);
                    }
                    None => is_whole = false,
                }
            }
        }
        let mut partitions = clauses;
        let partitions = if partitions.skip_past("partitioned by")? {
            partitions.group()?
        } else {
            None
        };
        let mut is_applied = true;
        match list {
            Some(list) => {
                is_applied = self.elements(table, list, &mut is_whole)?;
                if table.is_view && has_query {
                    self.find_mirror(table, query)?;
                }
            }
            None if has_query => self.fill_from_query(table, query)?,
            None => {}
        }
        let is_untyped = |column: &Field| column.physical_type.is_none();
        if has_query && (list.is_none() || table.columns.iter().flatten().all(is_untyped)) {
            self.complete_from_query(table, query)?;
        }
        // Hive declares a partition's columns only there.
        for part in partitions.map(Cursor::split_commas).unwrap_or_default() {
            if part.rest.get(1).is_some_and(|next| next.kind == Kind::Word)
                && table.place(&part.rest[0].text).is_none()
            {
                self.definitions(table).add_column(part)?;
            }
        }
        if !is_whole {
            self.doubt_elsewhere(String::new(), whole);
        }
        if table.columns.is_empty() && list.is_none() {
            table.definition = Some(self.unapplied(whole));
            self.notes.add("these do not list their columns and are left out; import the live database to get them", table.name.clone());
        } else if table.columns.iter().flatten().all(is_untyped) {
            self.notes.add(
                "these do not state their columns' types; import the live database to get them",
                table.name.clone(),
            );
        }
        let is_view = table.is_view;
        if is_view {
            table.query = Some(self.unapplied(whole));
            let logic = match has_query {
                true => Some(self.logic_of(table, query)),
                false => self.encoded_logic(table, clauses),
            };
            table.logic = logic.map(Into::into);
            // It holds the rows of its last refresh.
            table.mirror.take_if(|_| {
                whole
                    .rest
                    .iter()
                    .take(4)
                    .any(|word| word.is("materialized"))
            });
        }
        let at = self.insert(made);
        for parent in inherited {
            self.dependents
                .entry(parent)
                .or_default()
                .push((at, Dependence::Heir));
        }
        if is_view && has_query {
            self.depend_on_sources(at, query);
        }
        Ok(is_applied)
    }

    pub(super) fn definitions<'t>(&'t mut self, table: &'t mut Table) -> Definitions<'t> {
        Definitions {
            table,
            types: &self.types,
            notes: &mut self.notes,
            others: (&self.tables, &self.owners),
            is_sql_server: self.looks_like_sql_server,
        }
    }

    fn elements(
        &mut self,
        table: &mut Table,
        list: Cursor<'_>,
        is_whole: &mut bool,
    ) -> Result<bool, Problem> {
        let (constraints, columns): (Vec<_>, Vec<_>) = list
            .split_commas()
            .into_iter()
            .partition(|part| is_constraint(*part));
        let inherited = table.columns.len();
        for mut column in columns {
            if column.eat("like") {
                *is_whole &= self.copy_table(table, column, false)?;
            } else if let Some(place) = table
                .place(&column.rest[0].text)
                .filter(|place| *place < inherited)
            {
                column.advance();
                *table.other_sources.entry(place).or_default() += 1;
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
        let mut is_applied = true;
        for constraint in constraints {
            is_applied &= self.definitions(table).add_constraint(constraint)?;
        }
        table.find_repeated_keys(self.looks_like_postgres);
        Ok(is_applied)
    }

    /// Returns the table that the cursor names, with its place.
    fn copy_columns(
        &mut self,
        table: &mut Table,
        cursor: &mut Cursor<'_>,
    ) -> Result<Option<(usize, Table)>, Problem> {
        let start = *cursor;
        let path = cursor.qualified_name("a table")?;
        let found = self
            .find(&path)
            .and_then(|at| Some((at, self.tables[at].clone()?)));
        let Some((at, original)) = found.filter(|(_, original)| !original.is_opaque()) else {
            self.notes.add(
                "these tables are not declared here, so the columns copied from them are left out",
                path.join("."),
            );
            return Ok(None);
        };
        for (place, column) in original.columns.iter().enumerate() {
            column
                .iter()
                .try_for_each(|column| self.count(column, &start))?;
            table.take_column(&original, place);
        }
        Ok(Some((at, original)))
    }

    /// `LIKE`. MySQL copies keys and checks, and PostgreSQL those that it is told to. Returns
    /// whether the original is known.
    fn copy_table(
        &mut self,
        table: &mut Table,
        mut cursor: Cursor<'_>,
        copies_all: bool,
    ) -> Result<bool, Problem> {
        let Some((_, original)) = self.copy_columns(table, &mut cursor)? else {
            return Ok(false);
        };
        let includes = |what: &str| {
            let pairs = cursor.rest.windows(2);
            let last = pairs
                .rev()
                .find(|pair| pair[1].is(what) || pair[1].is("all"));
            last.map_or(copies_all, |pair| pair[0].is("including"))
        };
        let (checks, keys) = (includes("constraints"), includes("indexes"));
        let is_wanted =
            |known: &Constraint| (checks && known.is_check()) || (keys && known.is_of(Sort::Index));
        for mut copy in table.copies_from(&original, is_wanted) {
            self.count(&Field::default(), &cursor)?;
            if let Origin::Parent(_) = copy.origin {
                copy.origin = Origin::Table;
            }
            if copy.is_check() || copies_all {
                table.keep(Constraint {
                    is_active: true,
                    ..copy
                });
            } else {
                // An index's name holds in the whole schema, so the copy gets another.
                let mut key = Constraint::new(None, copy.columns, copy.rule, copy.origin);
                key.counts_nulls = copy.counts_nulls;
                self.definitions(table).constrain(vec![key], cursor);
            }
        }
        Ok(true)
    }

    fn create_index(
        &mut self,
        mut cursor: Cursor<'_>,
        whole: Cursor<'_>,
        is_unique: bool,
        replaces: bool,
    ) -> Result<(), Problem> {
        cursor.eat("concurrently");
        cursor.eat("if not exists");
        let name = match cursor.at("on") {
            true => None,
            false => cursor.qualified_name("an index")?.pop(),
        };
        if !cursor.skip_past("on")? {
            return Ok(());
        }
        cursor.eat_any("only table");
        if cursor.at("#") {
            return Ok(());
        }
        let path = cursor.qualified_name("a table")?;
        let Some(at) = self.find(&path) else {
            let reason = "indexes are left out";
            self.notes.add(reason, split_name(&path).1);
            return Ok(());
        };
        let has = |word| whole.rest.iter().any(|token| token.is(word));
        while cursor.advance_if(|token| !token.is("(")).is_some() {}
        self.change_at(at, Cause::of(whole), |database, table| {
            if let Some(name) = name
                .as_ref()
                .filter(|name| table.has_constraint(name, Sort::Index))
            {
                if !replaces && !has("drop_existing") {
                    return Ok(());
                }
                table.drop_constraint(name, Sort::Index, false);
            }
            let rule = match is_unique && !table.is_opaque() {
                true => Rule::Unique,
                false => Rule::Other,
            };
            let mut definitions = database.definitions(table);
            let index = definitions.key(&mut cursor, name, rule, Origin::Index)?;
            definitions.constrain(vec![index], cursor);
            Ok(())
        })
    }

    fn create_type(&mut self, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        let (schema, name) = split_name(&self.qualified(cursor.qualified_name("the type")?));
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
                    holder.to_object(&name, |_, _| Target::default(), &mut Notes::default());
                if !object.quality.is_empty() {
                    self.notes
                        .add("checks of these domains are left out", name.clone());
                }
                object.fields.pop().unwrap_or_default()
            }
        };
        self.count(&field, &cursor)?;
        if field.items.is_some() && super::depth(&field) > contract::limits::MAX_SCHEMA_DEPTH {
            return Err(cursor.error("this type is nested too deeply"));
        }
        let schema = schema.map(|schema| schema.to_lowercase());
        let namesakes = self.types.entry(name.to_lowercase()).or_default();
        namesakes.retain(|(own, _)| *own != schema);
        namesakes.push((schema, field));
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
