//! Statements about schemas, types and indexes, which reach the tables that use them.

use super::Database;
use super::cursor::Cursor;
use super::table::split_name;
use crate::{AllowedValue, Problem, Value};

impl Database {
    /// Returns whether it was applied: a database may hold the tables that name no schema.
    pub(super) fn drop_schemas(
        &mut self,
        mut cursor: Cursor<'_>,
        is_database: bool,
    ) -> Result<bool, Problem> {
        cursor.eat("if exists");
        for mut name in cursor.split_commas() {
            let schema = named_schema(&mut name)?;
            for slot in &mut self.tables {
                slot.take_if(|table| table.is_in(schema.as_deref()));
            }
        }
        Ok(!is_database
            || self
                .tables
                .iter()
                .flatten()
                .all(|table| table.schema.is_some()))
    }

    /// Returns whether it was applied, or changes no table.
    pub(super) fn alter_schema(&mut self, mut cursor: Cursor<'_>) -> Result<bool, Problem> {
        cursor.eat("if exists");
        let old = named_schema(&mut cursor)?;
        if cursor.eat("rename to") {
            let new = split_name(&cursor.qualified_name("a schema")?).1;
            let tables = self.tables.iter_mut().flatten();
            for table in tables.filter(|table| table.is_in(old.as_deref())) {
                table.move_to(&new);
            }
        }
        Ok(!cursor.at_any("transfer swap"))
    }

    pub(super) fn alter_index(&mut self, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        cursor.eat("if exists");
        let old = split_name(&cursor.qualified_name("an index")?).1;
        if cursor.eat("rename to") {
            self.rename_constraints(&old, &cursor.name("an index")?);
        }
        Ok(())
    }

    pub(super) fn rename_constraints(&mut self, old: &str, new: &str) {
        for table in self.tables.iter_mut().flatten() {
            table.rename_constraint(old, new);
        }
    }

    pub(super) fn drop_indexes(&mut self, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        cursor.eat("concurrently");
        cursor.eat("if exists");
        for mut index in cursor.split_commas() {
            let name = split_name(&index.qualified_name("an index")?).1;
            if index.eat("on") {
                self.change(&index.qualified_name("a table")?, |_, table| {
                    table.drop_index(&name);
                    Ok(())
                })?;
            } else {
                for table in self.tables.iter_mut().flatten() {
                    table.drop_constraint(&name);
                }
            }
        }
        Ok(())
    }

    /// A change of an enum's labels reaches the columns that already have that type. Returns
    /// whether it was applied, or changes no table.
    pub(super) fn alter_type(&mut self, mut cursor: Cursor<'_>) -> Result<bool, Problem> {
        let name = split_name(&cursor.qualified_name("the type")?).1;
        let key = name.to_lowercase();
        if cursor.at_any("owner") || cursor.at("set schema") {
            return Ok(true);
        }
        if cursor.eat("rename to") {
            let new = cursor.name("the type")?.to_lowercase();
            let known = self.types.remove(&key);
            self.types.extend(known.map(|known| (new, known)));
            return Ok(true);
        }
        let former = match cursor.eat("rename value") {
            true => cursor.text().map(Value::Text),
            false => None,
        };
        let sets_label = cursor.eat("add value") || (former.is_some() && cursor.eat("to"));
        cursor.eat("if not exists");
        let (true, Some(label), Some(known)) = (sets_label, cursor.text(), self.types.get(&key))
        else {
            self.notes.add("changes to these types are left out", name);
            return Ok(false);
        };
        let (enum_type, label) = (known.physical_type.clone(), Value::Text(label));
        let columns = self
            .tables
            .iter_mut()
            .flatten()
            .flat_map(|table| table.columns.iter_mut().flatten());
        for field in columns.chain(self.types.get_mut(&key)) {
            let (physical_type, constraints) = match field.items.as_deref_mut() {
                Some(items) => (&items.physical_type, &mut items.constraints),
                None => (&field.physical_type, &mut field.constraints),
            };
            if *physical_type == enum_type
                && let Some(values) = constraints.allowed_values.as_mut()
            {
                let replaced = former.as_ref().unwrap_or(&label);
                match values.iter_mut().find(|known| known.value == *replaced) {
                    Some(known) => known.value = label.clone(),
                    None => values.push(AllowedValue {
                        value: label.clone(),
                        ..AllowedValue::default()
                    }),
                }
            }
        }
        Ok(true)
    }
}

/// `None` for the default schema.
fn named_schema(cursor: &mut Cursor<'_>) -> Result<Option<String>, Problem> {
    let mut path = cursor.qualified_name("a schema")?;
    path.push(String::new());
    Ok(split_name(&path).0)
}
