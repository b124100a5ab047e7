//! Statements about schemas, types and indexes, which reach the tables that use them.

use contract::sql::cursor::Cursor;
use contract::{AllowedValue, Field, Problem, Value};

use super::Database;
use super::constraints::Sort;
use super::dependents::Cause;
use super::table::split_name;
use super::touches::Touch;

impl Database {
    fn tables_in(&self, schema: Option<&str>) -> Vec<usize> {
        let is_in = |at: &usize| {
            self.tables[*at]
                .as_ref()
                .is_some_and(|table| table.is_in(schema))
        };
        (0..self.tables.len()).filter(is_in).collect()
    }

    /// Returns whether it was applied: a database may hold the tables that name no schema.
    pub(super) fn drop_schemas(
        &mut self,
        mut cursor: Cursor<'_>,
        whole: Cursor<'_>,
    ) -> Result<bool, Problem> {
        cursor.eat("if exists");
        let mut is_applied = true;
        for mut name in cursor.split_commas() {
            let mut schema = named_schema(&mut name)?.map(|schema| schema.to_lowercase());
            schema.take_if(|name| Some(&*name) == self.home.as_ref());
            self.remove(self.tables_in(schema.as_deref()), true, whole);
            // Its types take the columns of other schemas' tables with them.
            let has_types = self.types.values().flatten().any(|(own, _)| *own == schema);
            is_applied &= !has_types || self.tables.iter().all(Option::is_none);
        }
        let is_unsure = whole.at("drop database") && self.home.is_none();
        Ok(is_applied && (!is_unsure || self.tables_in(None).is_empty()))
    }

    /// Returns whether it was applied, or changes no table.
    pub(super) fn alter_schema(
        &mut self,
        mut cursor: Cursor<'_>,
        whole: Cursor<'_>,
    ) -> Result<bool, Problem> {
        cursor.eat("if exists");
        let old = named_schema(&mut cursor)?;
        if cursor.eat("rename to") {
            let new = split_name(&cursor.qualified_name("a schema")?).1;
            for at in self.tables_in(old.as_deref()) {
                self.change_at(at, Cause::of(whole), |_, table| {
                    table.move_to(&new);
                    Ok(())
                })?;
            }
        }
        Ok(!cursor.at_any("transfer swap"))
    }

    /// Returns whether it was applied, or changes no table.
    pub(super) fn alter_index(
        &mut self,
        mut cursor: Cursor<'_>,
        whole: Cursor<'_>,
    ) -> Result<bool, Problem> {
        cursor.eat("if exists");
        let path = cursor.qualified_name("an index")?;
        if cursor.eat("rename to") {
            let (old, new) = (split_name(&path).1, cursor.name("an index")?);
            for at in self.index_owners(&path) {
                self.change_at(at, Cause::of(whole), |_, table| {
                    table.rename_constraint(&old, &new, Sort::Index);
                    Ok(())
                })?;
            }
        }
        Ok(!cursor
            .rest
            .iter()
            .any(|token| token.is_any("disable unusable")))
    }

    pub(super) fn rename_constraints(&mut self, old: &str, new: &str) {
        let key = super::constraints::name_key(old);
        for at in self.owners.get(&key).cloned().unwrap_or_default() {
            if let Some(mut table) = self.tables[at].take() {
                table.rename_constraint(old, new, Sort::Any);
                self.put(at, table);
            }
        }
    }

    /// Returns whether it was applied.
    pub(super) fn drop_indexes(
        &mut self,
        mut cursor: Cursor<'_>,
        whole: Cursor<'_>,
        cascades: bool,
    ) -> Result<bool, Problem> {
        cursor.eat("concurrently");
        cursor.eat("if exists");
        let mut is_applied = true;
        for mut index in cursor.split_commas() {
            let path = index.qualified_name("an index")?;
            let name = split_name(&path).1;
            let mut owners = match index.eat("on") {
                true => Vec::from_iter(self.find(&index.qualified_name("a table")?)),
                false => self.index_owners(&path),
            };
            // SQL Server also writes `table.index`.
            if owners.is_empty() && path.len() > 1 {
                owners.extend(self.find(&path[..path.len() - 1]));
            }
            for at in owners {
                self.change_at(at, Cause::of(whole), |database, table| {
                    is_applied &= table.drop_constraint(&name, Sort::Index, cascades)
                        || !database.may_be_unnamed(table, &name, Sort::Index);
                    Ok(())
                })?;
            }
        }
        Ok(is_applied)
    }

    /// Each column and domain of the type, and the type itself.
    fn with_type(&mut self, name: &str, change: impl Fn(&mut Field)) {
        let tables = self.tables.iter_mut().enumerate();
        let columns = tables.flat_map(|(at, table)| {
            let columns = table.iter_mut().flat_map(|table| &mut table.columns);
            columns.flatten().map(move |column| (Some(at), column))
        });
        let types = self.types.values_mut().flatten();
        for (table, field) in columns.chain(types.map(|(_, field)| (None, field))) {
            let is_it = |field: &Field| {
                field
                    .physical_type
                    .as_deref()
                    .is_some_and(|own| own.eq_ignore_ascii_case(name))
            };
            if let Some(items) = field.items.as_deref_mut().filter(|items| is_it(items)) {
                change(items);
                field.physical_type = items.physical_type.as_ref().map(|name| format!("{name}[]"));
            } else if is_it(field) {
                change(field);
            } else {
                continue;
            }
            (self.touches).extend(table.map(|at| Touch::Column(at, field.name.clone(), true)));
        }
    }

    /// A change of an enum's labels reaches the columns that already have that type. Returns
    /// whether it was applied, or changes no table.
    pub(super) fn alter_type(&mut self, mut cursor: Cursor<'_>) -> Result<bool, Problem> {
        let name = split_name(&cursor.qualified_name("the type")?).1;
        let key = name.to_lowercase();
        if cursor.at_any("owner") || cursor.at("set schema") {
            return Ok(true);
        }
        // A column does not remember the schema of its type.
        if self.types.get(&key).is_some_and(|known| known.len() > 1) {
            return Ok(false);
        }
        if cursor.eat("rename to") {
            let new = cursor.name("the type")?;
            self.with_type(&name, |field| field.physical_type = Some(new.clone()));
            let known = self.types.remove(&key);
            self.types
                .extend(known.map(|known| (new.to_lowercase(), known)));
            return Ok(true);
        }
        let former = match cursor.eat("rename value") {
            true => cursor.text().map(Value::Text),
            false => None,
        };
        let sets_label = cursor.eat("add value") || (former.is_some() && cursor.eat("to"));
        cursor.eat("if not exists");
        let (true, Some(label), Some(_)) = (sets_label, cursor.text(), self.types.get(&key)) else {
            self.notes.add("changes to these types are left out", name);
            return Ok(false);
        };
        let label = Value::Text(label);
        self.with_type(&name, |field| {
            let values = field.constraints.allowed_values.get_or_insert_default();
            let replaced = former.as_ref().unwrap_or(&label);
            match values.iter_mut().find(|known| known.value == *replaced) {
                Some(known) => known.value = label.clone(),
                None => values.push(AllowedValue {
                    value: label.clone(),
                    ..AllowedValue::default()
                }),
            }
        });
        Ok(true)
    }
}

/// `None` for the default schema.
fn named_schema(cursor: &mut Cursor<'_>) -> Result<Option<String>, Problem> {
    let mut path = cursor.qualified_name("a schema")?;
    path.push(String::new());
    Ok(split_name(&path).0)
}
