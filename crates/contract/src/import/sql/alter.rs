//! Statements that change what was declared earlier, as dumps and migrations have them.

use super::Database;
use super::columns::is_constraint;
use super::cursor::Cursor;
use super::table::{Rule, Table};
use super::token::Kind;
use super::types::description;
use crate::Problem;

impl Database {
    pub(super) fn alter_table(&mut self, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        cursor.eat("if exists");
        cursor.eat("only");
        let path = cursor.qualified_name("the table")?;
        let _ = cursor.eat("with check") || cursor.eat("with nocheck");
        // pg_dump sets the owner of sequences with `ALTER TABLE` too.
        if cursor.at("owner to") {
            return Ok(());
        }
        self.change(&path, |database, table| {
            // SQL Server and Snowflake write `ADD a int, b int` and `DROP COLUMN a, b`.
            let mut verb = String::new();
            for mut action in cursor.split_commas() {
                if let Some(word) = action.advance_if(|token| {
                    token.is_any("add drop rename alter modify change set comment")
                }) {
                    verb = word.text.to_lowercase();
                } else if action.at_any(
                    "algorithm lock engine auto_increment default convert enable disable owner",
                ) {
                    continue;
                } else if action.at("swap with") || action.at("replace columns") || action.at("as")
                {
                    database.doubt(action);
                    break;
                }
                database.act(table, &verb, action)?;
            }
            Ok(())
        })
    }

    fn act(
        &mut self,
        table: &mut Table,
        verb: &str,
        mut action: Cursor<'_>,
    ) -> Result<(), Problem> {
        let names_column = action.eat_any("column columns");
        let is_optional = action.eat("if exists") || action.eat("if not exists");
        if matches!(verb, "add" | "drop" | "modify" | "alter")
            && let Some(list) = action.group()?
        {
            let mut parts = list.split_commas().into_iter().filter(|part| !part.at("("));
            return parts.try_for_each(|part| {
                if part.at_any("column columns if") {
                    Ok(())
                } else {
                    self.act(table, verb, part)
                }
            });
        }
        let is_known = action
            .peek()
            .is_some_and(|token| table.place(&token.text).is_some());
        match verb {
            "add" if !names_column && (is_constraint(action) || action.at("default")) => {
                self.definitions(table).add_constraint(action)?
            }
            "add"
                if (is_optional && is_known)
                    || (!names_column && action.at_any("partition row search")) => {}
            "add" => {
                let place = self.definitions(table).add_column(action)?;
                self.count(table.column(place), &action)?;
            }
            "drop" if action.eat("primary key") => table
                .constraints
                .retain(|constraint| !matches!(constraint.rule, Rule::PrimaryKey)),
            "drop" if !names_column && action.rest.len() > 1 && action.eat_any("index key") => {
                action.eat("if exists");
                table.drop_index(&action.name("an index")?);
            }
            "drop"
                if !names_column
                    && action.rest.len() > 1
                    && (action.eat("foreign key") || action.eat_any("constraint check")) =>
            {
                let is_optional = action.eat("if exists");
                let start = action;
                let name = action.name("a constraint")?;
                if !table.drop_constraint(&name) && !is_optional {
                    // It may be the name that the database gave to one of those without a name.
                    if !self.constraint_names.contains(&name.to_lowercase())
                        && table.constraints.iter().any(|known| known.name.is_none())
                    {
                        self.doubt(start);
                    }
                    self.notes.add(
                        "these are dropped, but no key or check here has that name",
                        name,
                    );
                }
            }
            "drop" if is_known || (!is_optional && !action.at_any("partition row")) => {
                table.drop_column(table.read_column(&mut action)?)
            }
            "rename" if !names_column && action.eat_any("constraint index key") => {
                let old = action.name("a constraint")?;
                action.eat("to");
                table.rename_constraint(&old, &action.name("a constraint")?);
            }
            "rename" if !names_column && (action.eat_any("to as") || !is_known) => {
                table.rename(&action.qualified_name("the table")?)
            }
            "rename" => {
                let place = table.read_column(&mut action)?;
                action.eat("to");
                table.rename_column(place, action.name("a column")?);
            }
            "change" | "modify" | "alter" if is_known || names_column => {
                let place = table.read_column(&mut action)?;
                if verb == "change" && !action.at_any("type comment") {
                    table.rename_column(place, action.name("a column")?);
                }
                self.alter_column(table, place, action)?;
            }
            "comment" => {
                action.eat("=");
                table.description = action.text();
            }
            "set" if action.eat("schema") => table.move_to(&action.name("a schema")?),
            "set" => table.description = description(action)?.or(table.description.take()),
            _ => {}
        }
        Ok(())
    }

    fn alter_column(
        &mut self,
        table: &mut Table,
        place: usize,
        mut action: Cursor<'_>,
    ) -> Result<(), Problem> {
        if action.eat("set not null") {
            table.column(place).required = true;
        } else if action.eat("drop not null") {
            table.column(place).required = false;
        } else if action.eat("type") || action.eat("set data type") {
            let mut conversion = action;
            let length = if conversion.skip_past("using")? {
                action.rest.len() - conversion.rest.len()
            } else {
                action.rest.len()
            };
            self.definitions(table).define(place, action.take(length))?;
        } else if action.at("set options") {
            table.column(place).description = description(action)?;
        } else if !action.at_any("set drop add reset restart unset options") {
            // MySQL and SQL Server state the whole column again, so a `NOT NULL` that is not repeated is gone.
            if !action.at_any("comment default not null") && !self.looks_like_oracle {
                table.column(place).required = false;
            }
            self.definitions(table).define(place, action)?;
        }
        self.count(table.column(place), &action)
    }

    pub(super) fn rename_tables(&mut self, cursor: Cursor<'_>) -> Result<(), Problem> {
        for mut pair in cursor.split_commas() {
            let old = pair.qualified_name("a table")?;
            pair.eat("to");
            let new = pair.qualified_name("a table")?;
            self.change(&old, |_, table| {
                table.rename(&new);
                Ok(())
            })?;
        }
        Ok(())
    }

    pub(super) fn drop_tables(&mut self, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        let is_optional = cursor.eat("if exists");
        for mut name in cursor
            .split_commas()
            .into_iter()
            .filter(|name| !name.at("#"))
        {
            let start = name;
            let path = name.qualified_name("a table")?;
            if let Some(at) = self.find_exact(&path) {
                self.tables[at] = None;
            } else if !is_optional && self.find(&path).is_some() {
                // Whether that is the table depends on the search path.
                self.doubt(start);
            }
        }
        Ok(())
    }

    pub(super) fn comment_on(&mut self, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        let is_column = cursor.eat("column");
        cursor.eat_any("materialized foreign");
        if !is_column && !cursor.eat_any("table view") {
            return Ok(());
        }
        let start = cursor;
        let mut path = cursor.qualified_name("what is described")?;
        let column = if is_column { path.pop() } else { None };
        cursor.eat("is");
        self.describe(&path, column, cursor.text(), start)
    }

    /// SQL Server's `sp_addextendedproperty`, with its arguments by name or by place.
    pub(super) fn extended_property(&mut self, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        const PARAMETERS: [&str; 8] = [
            "name",
            "value",
            "level0type",
            "level0name",
            "level1type",
            "level1name",
            "level2type",
            "level2name",
        ];
        let start = cursor;
        if !(cursor.skip_past("sp_addextendedproperty")?
            || cursor.skip_past("sp_updateextendedproperty")?)
        {
            self.notes.add("these statements are left out", "EXEC");
            if self.call_reshapes(start.rest) {
                self.doubt(start);
            }
            return Ok(());
        }
        let mut values: [String; 8] = Default::default();
        for (place, argument) in cursor.split_commas().into_iter().enumerate() {
            let by_name = PARAMETERS
                .iter()
                .position(|name| argument.at(&format!("@ {name} =")));
            if let (Some(slot), Some(value)) = (
                values.get_mut(by_name.unwrap_or(place)),
                argument
                    .rest
                    .last()
                    .filter(|value| !value.is("null") && value.kind != Kind::Symbol),
            ) {
                *slot = value.text.trim().to_owned();
            }
        }
        let [property, text, _, schema, kind, table, part, column] = values
            .map(Some)
            .map(|value| value.filter(|text| !text.is_empty()));
        let is = |value: &Option<String>, word: &str| {
            value
                .as_ref()
                .is_some_and(|value| value.eq_ignore_ascii_case(word))
        };
        if is(&property, "MS_Description")
            && (is(&kind, "table") || is(&kind, "view"))
            && (part.is_none() || is(&part, "column"))
        {
            return self.describe(
                &[schema, table].into_iter().flatten().collect::<Vec<_>>(),
                column,
                text,
                start,
            );
        }
        Ok(())
    }

    fn describe(
        &mut self,
        path: &[String],
        column: Option<String>,
        text: Option<String>,
        at: Cursor<'_>,
    ) -> Result<(), Problem> {
        self.change(path, |_, table| {
            match column {
                Some(name) => {
                    let place = table.place(&name).ok_or_else(|| {
                        at.error(format!("`{}` has no column `{name}`", table.name))
                    })?;
                    table.column(place).description = text;
                }
                None => table.description = text,
            }
            Ok(())
        })
    }
}
