//! The tables that remain, as objects. Each promise that a constraint gave is marked as such.

use contract::problem::failure;
use contract::sql::rules::{enforcement, row_condition};
use contract::{Field, Object, Problem, QualityRule};

use super::constraints::Rule;
use super::query::Printer;
use super::table::{Table, split_name};
use super::{Database, checks};
use crate::import::notes::Notes;
use crate::import::{Draft, relate, unique_together};

/// What a foreign key leads to.
#[derive(Default)]
pub(super) struct Target {
    object: String,
    columns: Vec<String>,
    /// `schema.table`, unless it is the table of the object's name in the same schema.
    stored: Option<String>,
}

impl Database {
    fn target(&self, from: &Table, path: &[String], columns: &[String]) -> Target {
        let table = self.find(path).and_then(|at| self.tables[at].as_ref());
        let (schema, name) = split_name(&table.map_or(path.to_vec(), Table::path));
        let object = table.map_or(name.clone(), |table| self.object_name(table));
        let is_beside = from.is_in(schema.as_deref()) || (table.is_none() && path.len() == 1);
        let spelled = |name: &String| {
            let column = table.and_then(|table| table.columns[table.place(name)?].as_ref());
            column.map_or(name, |column| &column.name).clone()
        };
        Target {
            stored: match is_beside {
                true => Some(name).filter(|name| *name != object),
                false => Some(format!("{}.{name}", schema.as_deref().unwrap_or("public"))),
            },
            columns: match table {
                Some(table) if columns.is_empty() => table.primary_key(),
                _ => columns.iter().map(spelled).collect(),
            },
            object,
        }
    }

    fn object(&self, table: &Table, name: &str, notes: &mut Notes) -> Object {
        let target = |path: &[String], columns: &[String]| self.target(table, path, columns);
        let mut object = table.to_object(name, target, notes);
        object.fields.iter_mut().for_each(match table.is_view {
            true => Field::mark_uniqueness,
            false => Field::mark_limits,
        });
        for field in object.fields.iter_mut().filter(|_| !table.is_view) {
            if let Some(migration) = self.replacements.migration(table.path(), &field.name) {
                field.set_replaced_in(migration);
            }
        }
        // A view under a table's old name keeps that name alive for its readers.
        object.former_names.retain(|former| {
            let mut path = table.path();
            path.pop();
            path.push(former.clone());
            let holder = self
                .find_in_place(&path)
                .and_then(|at| self.tables[at].as_ref());
            !holder.is_some_and(|holder| holder.is_view)
        });
        object
    }

    pub(super) fn finish(mut self) -> Result<Draft, Problem> {
        self.search_path.clear();
        self.refresh_view_types();
        let mut notes = std::mem::take(&mut self.notes);
        let mut remarks = std::mem::take(&mut self.remarks);
        let mut objects = Vec::new();
        let mut printer = Printer::new(&self);
        let tables = self.tables.iter().enumerate();
        for (at, table) in tables.filter_map(|(at, table)| Some((at, table.as_ref()?))) {
            let name = self.object_name(table);
            if table.is_opaque() {
                remarks
                    .opaque
                    .extend(table.definition.clone().map(|sql| (name, sql)));
                continue;
            }
            if table.columns.is_empty() {
                continue;
            }
            printer.record(at, objects.push_mut(self.object(table, &name, &mut notes)));
            let predecessors = self.predecessors(table);
            if let Some(query) = &table.query {
                remarks.queries.insert(name.clone(), query.clone());
                if !predecessors.is_empty() {
                    remarks.successors.insert(name.clone());
                }
            }
            if let Some((shown, base)) = self.as_mirrored(table, &predecessors) {
                let mut object = self.object(&shown, &name, &mut Notes::default());
                printer.record(at, &mut object);
                remarks
                    .mirrors
                    .insert(name.clone(), (self.object_name(base), object));
            }
            if let (None, Some(schema)) = (&table.schema, &table.default_schema) {
                remarks
                    .qualified
                    .insert(name.clone(), format!("{schema}.{}", table.name));
            }
            let columns = table.dropped_columns.iter();
            remarks
                .dropped
                .extend(columns.map(|column| format!("{}.{column}", table.name).to_lowercase()));
            remarks.dropped_limits.insert(name, table.dropped_limits());
        }
        if objects.is_empty() {
            let problem = failure(
                "invalid-sql",
                "the SQL has no `CREATE TABLE` with columns, so there is nothing to import",
            );
            let first = notes.into_lines().into_iter().next();
            return Err(first.into_iter().fold(problem, Problem::hint));
        }
        for unapplied in self.accepted.iter().chain(&remarks.unapplied) {
            notes.add(
                "statements that could change a table are left out",
                unapplied.place(),
            );
        }
        remarks.elsewhere = self.undeclared.into_iter().map(|(_, sql)| sql).collect();
        Ok(Draft {
            remarks,
            places: self.lines,
            ..Draft::of_objects(objects, notes)
        })
    }
}

impl Table {
    pub fn to_object(
        &self,
        name: &str,
        target: impl Fn(&[String], &[String]) -> Target,
        notes: &mut Notes,
    ) -> Object {
        let mut object = Object {
            name: name.into(),
            physical_name: self
                .schema
                .as_ref()
                .map(|schema| format!("{schema}.{}", self.name)),
            physical_type: Some(if self.is_view { "view" } else { "table" }.into()),
            description: self.description.clone(),
            tags: self.tags.clone(),
            former_names: self.former_names.clone(),
            fields: self
                .columns
                .iter()
                .map(|column| column.clone().unwrap_or_default())
                .collect(),
            ..Object::default()
        };
        for &place in &self.required_by_type {
            object.fields[place].required = true;
        }
        let marked = |mut rule: QualityRule| {
            rule.extra.mark();
            rule
        };
        for constraint in self.constraints.iter().filter(|known| known.is_active) {
            let Some(names) = self.names(&constraint.columns) else {
                continue;
            };
            if constraint.counts_nulls {
                let mut quoted = Vec::from_iter(names.iter().map(|name| format!("\"{name}\"")));
                quoted.sort();
                let sql = format!("UNIQUE NULLS NOT DISTINCT ({})", quoted.join(", "));
                object.quality.push(marked(enforcement(&sql)));
            }
            match (&constraint.rule, &constraint.columns[..]) {
                (Rule::PrimaryKey, places) => {
                    for (position, &place) in (1..).zip(places) {
                        let field = &mut object.fields[place];
                        (field.primary_key, field.required) = (true, true);
                        field.primary_key_position = (places.len() > 1).then_some(position);
                    }
                }
                (Rule::Unique, &[place]) => object.fields[place].unique = true,
                (Rule::Unique, _) => object.quality.push(marked(unique_together(names))),
                (Rule::ForeignKey { table, columns }, places) => {
                    let to = target(table, columns);
                    if let Some(key) = relate(&mut object, places, &to.object, &to.columns, notes) {
                        key.mark(to.stored);
                    }
                }
                (Rule::Fact(fact), places) => places
                    .iter()
                    .for_each(|&place| checks::apply(fact, &mut object.fields[place])),
                (Rule::Condition(sql), _) => object.quality.push(marked(row_condition(sql))),
                (Rule::Spelled(sql), _) => object.quality.push(marked(enforcement(sql))),
                (Rule::Other, _) => {}
            }
        }
        object.fields.retain(|field| !field.name.is_empty());
        object
    }
}
