//! Statements that change what was declared earlier, as dumps and migrations have them.

use contract::sql::cursor::Cursor;
use contract::sql::token::Kind;
use contract::sql::types::description;
use contract::types::logical_type_of;
use contract::{LogicalType, Problem};

use super::columns::is_constraint;
use super::constraints::{Constraint, Origin, Rule, Sort, looks_generated};
use super::dependents::{Cause, Dependence};
use super::table::{Table, split_name};
use super::{Database, nested};

/// Actions on storage, access, triggers and partitions.
const HARMLESS: &str = "algorithm lock engine auto_increment default enable disable owner force no replica cluster reset attach detach character charset collate row_format key_block_size order partition coalesce reorganize exchange analyze optimize rebuild repair truncate remove discard import tablespace options unset recluster suspend resume refresh move shrink logging nologging parallel noparallel compress nocompress switch pack_keys checksum max_rows min_rows avg_row_length stats_persistent stats_auto_recalc";
/// What `ALTER COLUMN` may set or drop without a change to the column's values.
const COLUMN_SETTINGS: &str = "default statistics storage compression generated identity expression increment start restart cache cycle no minvalue maxvalue masking mask tag tags projection rowguidcol persisted sparse masked (";

impl Database {
    pub(super) fn alter_table(
        &mut self,
        mut cursor: Cursor<'_>,
        whole: Cursor<'_>,
    ) -> Result<(), Problem> {
        let is_optional = cursor.eat("if exists");
        let is_only = cursor.eat("only");
        let path = Self::table_name(&mut cursor)?;
        cursor.eat_any("* nowait");
        let _ = cursor.eat("with check") || cursor.eat("with nocheck");
        self.note_calls(cursor);
        let mut actions = cursor.split_commas();
        if cursor.at("attach partition") || cursor.at("detach partition") {
            return self.move_partition(&path, cursor);
        }
        // pg_dump sets the owner of sequences with `ALTER TABLE` too.
        if actions.iter().all(|action| is_harmless(*action)) {
            return Ok(());
        }
        let found = self.find(&path);
        let is_opaque = found
            .and_then(|at| self.tables[at].as_ref())
            .is_some_and(Table::is_opaque);
        if (found.is_none() && !is_optional) || (is_opaque && !cursor.at("rename to")) {
            self.doubt_undeclared(&path, whole);
            actions.clear();
        } else if found.is_none() && is_placeholder(&path) {
            self.doubt(whole);
        }
        // What `ONLY` drops stays in the heirs, as their own.
        let has_heirs =
            found.is_some_and(|at| !self.dependents_of(at, &[Dependence::Heir]).is_empty());
        if is_only && has_heirs && actions.iter().any(|action| action.at("drop")) {
            self.doubt(whole);
        }
        let cause = Cause {
            statement: whole,
            reaches_heirs: !is_only,
        };
        self.change(&path, cause, |database, table| {
            // SQL Server and Snowflake write `ADD a int, b int` and `DROP COLUMN a, b`.
            let mut verb = String::new();
            for mut action in actions {
                let is_column = action
                    .peek()
                    .is_some_and(|first| table.place(&first.text).is_some());
                if verb == "add" && is_column_definition(action) {
                    // A column may be called `comment` or `owner`.
                } else if let Some(word) = action.advance_if(|token| {
                    token.is_any("add drop rename alter modify change set comment")
                }) {
                    verb = word.text.to_lowercase();
                } else if is_harmless(action)
                    && !(is_column && verb == "drop" && action.rest.len() == 1)
                {
                    continue;
                } else if !matches!(verb.as_str(), "add" | "drop" | "alter" | "modify")
                    || switches_constraint(action)
                {
                    verb = "switch".into();
                }
                if !database.act(table, &verb, action)? {
                    database.doubt(whole);
                    break;
                }
            }
            Ok(())
        })
    }

    /// Returns whether it was applied, or changes nothing.
    fn act(
        &mut self,
        table: &mut Table,
        verb: &str,
        mut action: Cursor<'_>,
    ) -> Result<bool, Problem> {
        let names_column = action.eat_any("column columns");
        let is_optional = action.eat("if exists") || action.eat("if not exists");
        if matches!(verb, "add" | "drop" | "modify" | "alter")
            && let Some(list) = action.group()?
        {
            let mut is_applied = true;
            for part in list.split_commas() {
                is_applied &= !part.at_any("( column columns if") && self.act(table, verb, part)?;
            }
            return Ok(is_applied);
        }
        let is_known = action
            .peek()
            .is_some_and(|token| table.place(&token.text).is_some());
        if is_known && action.rest.get(1).is_some_and(|next| next.is(".")) {
            return nested::alter(table, verb, action);
        }
        let start = action;
        let is_keyword = |words| !names_column && start.rest.len() > 1 && start.at_any(words);
        match verb {
            "switch" => return switch_constraint(table, action),
            "add"
                if !names_column
                    && (is_constraint(action)
                        || action.at("default")
                        || action.at("index if")
                        || action.at("key if")) =>
            {
                return self.definitions(table).add_constraint(action);
            }
            // MariaDB adds the key even so.
            "add" if is_optional && is_known => {
                let has_key = action
                    .rest
                    .iter()
                    .any(|token| token.is_any("unique primary references"));
                return Ok(!has_key || self.looks_like_postgres);
            }
            "add" if is_keyword("partition row search") => {}
            "add" if is_keyword("system") && action.at("system versioning") => {}
            "add" => {
                let place = self.definitions(table).add_column(action)?;
                self.count(table.column(place), &action)?;
            }
            "drop"
                if is_keyword("primary foreign index key constraint check")
                    && !(is_known && action.rest[1].is_any("cascade restrict")) =>
            {
                return self.drop_constraint(table, action);
            }
            "drop"
                if is_known || !(is_optional || is_keyword("partition row search clustering")) =>
            {
                table.drop_column(table.read_column(&mut action)?)
            }
            "drop" => {}
            "rename" if is_keyword("constraint index key") && !action.rest[1].is("to") => {
                let sort = if action.at("constraint") {
                    Sort::Any
                } else {
                    Sort::Index
                };
                action.advance();
                let old = action.name("a constraint")?;
                action.eat("to");
                let new = action.name("a constraint")?;
                return Ok(table.rename_constraint(&old, &new, sort)
                    || !self.may_be_unnamed(table, &old, sort));
            }
            "rename"
                if !names_column
                    && (action.eat_any("to as") || action.rest.len() == 1 || !is_known) =>
            {
                table.rename(&Self::table_name(&mut action)?);
                return Ok(action.peek().is_none());
            }
            "rename" | "change" | "modify" | "alter" if is_optional && !is_known => {}
            "rename" => {
                let place = table.read_column(&mut action)?;
                action.eat("to");
                return Ok(rename_column(table, place, action.name("a column")?));
            }
            "alter" | "modify" if is_keyword("constraint check") => {
                return switch_constraint(table, action);
            }
            "change" | "modify" | "alter" if is_known || names_column => {
                let place = table.read_column(&mut action)?;
                // Databricks changes a column without naming it again.
                let keeps_name = (action.at_any("type comment")
                    && action.rest.len() == 2
                    && !action.rest[0]
                        .text
                        .eq_ignore_ascii_case(&table.column(place).name))
                    || action.at("set not null")
                    || action.at("drop not null");
                if verb == "change"
                    && !keeps_name
                    && !rename_column(table, place, action.name("a column")?)
                {
                    return Ok(false);
                }
                return self.alter_column(table, place, verb, action);
            }
            "alter" if is_keyword("index") => {}
            "comment" => {
                action.eat("=");
                table.description = action.text();
            }
            "set" if action.eat("schema") => table.move_to(&action.name("a schema")?),
            // Oracle hides the column for good.
            "set" if action.eat("unused") => return self.act(table, "drop", action),
            "set" => table.description = description(action)?.or(table.description.take()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn drop_constraint(
        &mut self,
        table: &mut Table,
        mut action: Cursor<'_>,
    ) -> Result<bool, Problem> {
        let cascades = { action }.skip_past("cascade")?;
        if action.eat("primary key") {
            table.drop_constraint("primary", Sort::Index, cascades);
            return Ok(true);
        }
        let sort = match action.advance() {
            Some(word) if word.is("foreign") && action.eat("key") => Sort::ForeignKey,
            Some(word) if word.is_any("index key") => Sort::Index,
            _ => Sort::Any,
        };
        let is_optional = action.eat("if exists");
        let name = action.name("a constraint")?;
        let is_repeated = |known: &Constraint| known.is_repeated && known.is_called(&name);
        if sort == Sort::Any && table.constraints.iter().any(is_repeated) {
            return Ok(false);
        }
        // To PostgreSQL an index is no constraint, and to MariaDB it is one.
        let mut named = table
            .constraints
            .iter()
            .filter(|known| known.is_called(&name));
        if is_optional
            && sort == Sort::Any
            && named
                .any(|known| known.origin == Origin::Index && !matches!(known.rule, Rule::Other))
        {
            return Ok(self.looks_like_postgres);
        }
        if table.drop_constraint(&name, sort, cascades) || (is_optional && !looks_generated(&name))
        {
            return Ok(true);
        }
        let is_harmless = !self.may_be_unnamed(table, &name, sort);
        self.notes.add(
            "these are dropped, but no key or check here has that name",
            name,
        );
        Ok(is_harmless)
    }

    /// Whether the name may be one that the database gave to a constraint without a name.
    pub(super) fn may_be_unnamed(&self, table: &Table, name: &str, sort: Sort) -> bool {
        let mut unnamed = table
            .constraints
            .iter()
            .filter(|known| known.name.is_none());
        !self.constraint_names.contains(&name.to_lowercase())
            && unnamed.any(|known| match sort {
                // MySQL names an index after its first column, whose name may have changed since.
                Sort::Index => known
                    .in_mysql
                    .as_ref()
                    .is_some_and(|own| known.is_key() && name.starts_with(own.as_str())),
                _ => known.is_of(sort),
            })
    }

    fn alter_column(
        &mut self,
        table: &mut Table,
        place: usize,
        verb: &str,
        mut action: Cursor<'_>,
    ) -> Result<bool, Problem> {
        if let [word] | [_, word] = action.rest
            && word.is_any("visible invisible")
            && (action.rest.len() == 1 || action.at("set"))
        {
            table.column(place).set_invisible(word.is("invisible"));
            return Ok(true);
        }
        // Oracle changes only what is named.
        let stays_invisible = self.looks_like_oracle
            && table.column(place).is_invisible()
            && !{ action }.skip_past("visible")?;
        if action.at("set not null") || action.at("drop not null") {
            table.require(place, action.at("set"));
        } else if action.eat("type") || action.eat("set data type") {
            let mut conversion = action;
            let length = if conversion.skip_past("using")? {
                action.rest.len() - conversion.rest.len()
            } else {
                action.rest.len()
            };
            let before = table.column(place).logical_type;
            self.definitions(table).define(place, action.take(length))?;
            // Where the kind of value changes, the new type tells of it.
            let is_number = |kind| matches!(kind, Some(LogicalType::Integer | LogicalType::Number));
            let after = table.column(place).logical_type;
            let is_alike = before == after || (is_number(before) && is_number(after));
            if is_alike && action.peek().is_some() && !only_casts(action, &table.column(place).name)
            {
                return Ok(false);
            }
        } else if action.at("set options") {
            table.column(place).description = description(action)?;
        } else if action.at_any("set drop add") && !(verb != "alter" && action.at("set (")) {
            action.advance();
            return Ok(action.at_any(COLUMN_SETTINGS));
        } else if !action.at_any("reset restart unset options") {
            // MySQL and SQL Server state the whole column again, so a `NOT NULL` that is not repeated is gone.
            if !action.at_any("comment default not null first after") && !self.looks_like_oracle {
                table.column(place).required = false;
                // MariaDB drops the column's own check here, and MySQL keeps it.
                let known = table.constraints.len();
                table.constraints.retain(|own| {
                    !(verb != "alter"
                        && own.is_check()
                        && own.origin == Origin::Column
                        && own.columns.contains(&place))
                });
                if table.constraints.len() < known && !{ action }.skip_past("check")? {
                    return Ok(false);
                }
            }
            self.definitions(table).define(place, action)?;
        }
        if stays_invisible {
            table.column(place).set_invisible(true);
        }
        self.count(table.column(place), &action).map(|()| true)
    }

    pub(super) fn rename_tables(
        &mut self,
        mut cursor: Cursor<'_>,
        whole: Cursor<'_>,
    ) -> Result<(), Problem> {
        let is_optional = cursor.eat("if exists");
        for mut pair in cursor.split_commas() {
            let old = Self::table_name(&mut pair)?;
            pair.skip_past("to")?;
            let new = Self::table_name(&mut pair)?;
            if self.find(&old).is_none() && !is_optional {
                self.doubt_undeclared(&old, whole);
            }
            self.change(&old, Cause::of(whole), |_, table| {
                table.rename(&new);
                Ok(())
            })?;
        }
        Ok(())
    }

    pub(super) fn drop_tables(
        &mut self,
        mut cursor: Cursor<'_>,
        whole: Cursor<'_>,
        cascades: bool,
    ) -> Result<(), Problem> {
        let is_optional = cursor.eat("if exists");
        let mut found = Vec::new();
        for mut name in cursor.split_commas() {
            if name.at("#") {
                continue;
            }
            let path = Self::table_name(&mut name)?;
            let is_home = |database: &String| Some(database.to_lowercase()) == self.home;
            let in_home = match &path[..] {
                [database, name] if is_home(database) => {
                    self.find_in_place(std::slice::from_ref(name))
                }
                _ => None,
            };
            match self.find_exact(&path).or(in_home) {
                Some(at) => found.push(at),
                // Whether that is the table depends on the search path.
                None if (!is_optional && self.find(&path).is_some()) || is_placeholder(&path) => {
                    self.doubt(whole)
                }
                None if !is_optional => self.doubt_undeclared(&path, whole),
                None => {}
            }
        }
        self.remove(found, cascades, whole);
        Ok(())
    }

    /// A placeholder may stand for any table, and a name in two schemas for either.
    fn doubt_undeclared(&mut self, path: &[String], statement: Cursor<'_>) {
        let name = split_name(path).1.to_lowercase();
        if self.find(path).is_none()
            && (is_placeholder(path) || (path.len() == 1 && self.namesakes(&name).len() > 1))
        {
            self.doubt(statement);
        } else if !self.left_out.contains(&name) {
            self.doubt_elsewhere(name, statement);
        }
    }
}

/// Whether a `USING` gives the column's own values.
fn only_casts(conversion: Cursor<'_>, column: &str) -> bool {
    let tokens = contract::sql::conditions::bare(conversion);
    let mut rest = tokens.iter().skip_while(|token| token.is("cast"));
    rest.next()
        .is_some_and(|first| first.text.eq_ignore_ascii_case(column))
        && rest.next().is_none_or(|next| {
            next.is("as") && rest.all(|token| token.kind != Kind::Symbol || token.is_any(", ."))
        })
}

fn is_placeholder(path: &[String]) -> bool {
    path.last().is_some_and(|name| name.contains(['{', '(']))
}

fn is_column_definition(action: Cursor<'_>) -> bool {
    let [name, kind, ..] = action.rest else {
        return false;
    };
    !name.is_any("add drop rename alter modify change")
        && !kind.is("set")
        && kind.kind == Kind::Word
        && logical_type_of(&kind.text).is_some()
}

fn switches_constraint(mut action: Cursor<'_>) -> bool {
    action.eat_any("enable disable validate check nocheck") && {
        action.eat_any("validate novalidate");
        action.at_any("constraint primary unique")
    }
}

fn is_harmless(action: Cursor<'_>) -> bool {
    (action.at_any(HARMLESS) || action.at("convert to") || action.at("check partition"))
        && !action.at("no inherit")
        && !switches_constraint(action)
}

/// `VALIDATE CONSTRAINT`, and each dialect's way to switch one on or off. Returns whether it was applied.
fn switch_constraint(table: &mut Table, mut action: Cursor<'_>) -> Result<bool, Problem> {
    let whole = action;
    let has = |words| whole.rest.iter().any(|token| token.is_any(words));
    action.eat_any("enable disable validate nocheck");
    if !(action.eat("check constraint") || action.eat_any("constraint check")) {
        return Ok(false);
    }
    let is_off = has("disable nocheck novalidate") || { action }.skip_past("not enforced")?;
    if !is_off && !has("enable validate check enforced") {
        return Ok(true);
    }
    if action.at("all") {
        let all = table.constraints.iter_mut();
        all.filter(|known| !known.is_key())
            .for_each(|known| known.is_active = !is_off);
        return Ok(true);
    }
    let name = action.name("a constraint")?;
    Ok(table.with_constraint(&name, Sort::Any, |known| known.is_active = !is_off))
}

/// Returns whether the name was free. MySQL swaps two names in one statement.
fn rename_column(table: &mut Table, place: usize, name: String) -> bool {
    let is_free = table.place(&name).is_none_or(|holder| holder == place);
    if is_free {
        table.rename_column(place, name);
    }
    is_free
}
