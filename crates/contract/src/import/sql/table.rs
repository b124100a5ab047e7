//! A table as the statements so far have left it.

use std::collections::HashMap;

use super::checks::{self, Fact};
use super::cursor::Cursor;
use crate::diff::is_default_schema;
use crate::import::notes::Notes;
use crate::import::{relate, row_condition, unique_together};
use crate::{Field, Object, Problem};

#[derive(Clone, Default)]
pub(super) struct Table {
    pub name: String,
    pub schema: Option<String>,
    /// The default schema, where the SQL spells it out.
    pub default_schema: Option<String>,
    pub former_names: Vec<String>,
    pub is_view: bool,
    pub description: Option<String>,
    /// A dropped column leaves a gap, so that constraints can go on naming columns by place.
    pub columns: Vec<Option<Field>>,
    pub constraints: Vec<Constraint>,
    dropped: Vec<Constraint>,
    /// By name as written, and in lower case.
    places: HashMap<String, usize>,
}

#[derive(Clone)]
pub(super) struct Constraint {
    pub name: Option<String>,
    pub columns: Vec<usize>,
    pub rule: Rule,
}

#[derive(Clone)]
pub(super) enum Rule {
    PrimaryKey,
    Unique,
    ForeignKey {
        table: Vec<String>,
        columns: Vec<String>,
    },
    /// A part of a `CHECK` that a field's constraints can say.
    Fact(Fact),
    /// Any other part, as SQL.
    Condition(String),
}

/// The schema, unless it is the default one or a placeholder, and the name.
pub(super) fn split_name(path: &[String]) -> (Option<String>, String) {
    let mut parts = path.iter().rev().cloned();
    let name = parts.next().unwrap_or_default();
    let is_named = |schema: &String| !is_default_schema(schema) && !schema.contains(['{', '(']);
    (parts.next().filter(is_named), name)
}

impl Table {
    pub fn place(&self, column: &str) -> Option<usize> {
        let found = |name: &str| {
            self.places
                .get(name)
                .copied()
                .filter(|&place| self.columns[place].is_some())
        };
        found(column).or_else(|| found(&column.to_lowercase()))
    }

    /// The column that the cursor names.
    pub fn read_column(&self, cursor: &mut Cursor<'_>) -> Result<usize, Problem> {
        let start = *cursor;
        let name = cursor.name("a column")?;
        self.place(&name)
            .ok_or_else(|| start.error(format!("`{}` has no column `{name}`", self.name)))
    }

    pub fn column(&mut self, place: usize) -> &mut Field {
        self.columns[place].get_or_insert_default()
    }

    pub fn add(&mut self, field: Field) -> usize {
        let place = self.columns.len();
        self.remember(&field.name, place);
        self.columns.push(Some(field));
        place
    }

    fn remember(&mut self, name: &str, place: usize) {
        self.places.entry(name.to_lowercase()).or_insert(place);
        self.places.insert(name.to_owned(), place);
    }

    fn forget(&mut self, place: usize) -> String {
        let name = self.column(place).name.clone();
        for key in [&name, &name.to_lowercase()] {
            if self.places.get(key) == Some(&place) {
                self.places.remove(key);
            }
        }
        name
    }

    pub fn rename_column(&mut self, place: usize, name: String) {
        let former = self.forget(place);
        self.remember(&name, place);
        let column = self.column(place);
        column.former_names.push(former);
        column.former_names.retain(|former| *former != name);
        column.name = name;
    }

    pub fn drop_column(&mut self, place: usize) {
        self.forget(place);
        self.columns[place] = None;
    }

    pub fn rename(&mut self, path: &[String]) {
        if let [.., schema, _] = path {
            self.move_to(schema);
        }
        let former = std::mem::replace(&mut self.name, split_name(path).1);
        self.former_names.push(former);
    }

    /// `None` stands for the default schema.
    pub fn is_in(&self, schema: Option<&str>) -> bool {
        self.schema.as_deref().map(str::to_lowercase) == schema.map(str::to_lowercase)
    }

    pub fn move_to(&mut self, schema: &str) {
        let named = split_name(&[schema.to_owned(), String::new()]).0;
        if !self.is_in(named.as_deref()) {
            let former = self.schema.as_deref().or(self.default_schema.as_deref());
            self.former_names
                .push(format!("{}.{}", former.unwrap_or("public"), self.name));
            self.default_schema = is_default_schema(schema).then(|| schema.to_owned());
            self.schema = named;
        }
    }

    /// One without a name has the name that PostgreSQL gives it.
    fn is_called(&self, constraint: &Constraint, name: &str) -> bool {
        match &constraint.name {
            Some(own) => own.eq_ignore_ascii_case(name),
            None => self.default_name(constraint).eq_ignore_ascii_case(name),
        }
    }

    /// Returns whether there was such a constraint.
    pub fn drop_constraint(&mut self, name: &str) -> bool {
        let (dropped, kept): (Vec<_>, Vec<_>) = std::mem::take(&mut self.constraints)
            .into_iter()
            .partition(|constraint| self.is_called(constraint, name));
        let was_there = !dropped.is_empty();
        self.constraints = kept;
        self.dropped.extend(dropped);
        was_there
    }

    /// MySQL calls a key without a name after its first column, and the primary key `PRIMARY`.
    pub fn drop_index(&mut self, name: &str) {
        if self.drop_constraint(name) {
            return;
        }
        let first = self.place(name);
        let found = self.constraints.iter().position(|key| match key.rule {
            Rule::PrimaryKey => name.eq_ignore_ascii_case("primary"),
            Rule::Unique => key.name.is_none() && key.columns.first().copied() == first,
            _ => false,
        });
        if let Some(at) = found {
            self.constraints.remove(at);
        }
    }

    pub fn rename_constraint(&mut self, old: &str, new: &str) {
        let mut constraints = std::mem::take(&mut self.constraints);
        for constraint in constraints
            .iter_mut()
            .filter(|known| self.is_called(known, old))
        {
            constraint.name = Some(new.to_owned());
        }
        self.constraints = constraints;
    }

    /// The columns whose `CHECK` was dropped, each with the limit that it set.
    pub fn dropped_limits(&self) -> Vec<(String, &'static str)> {
        let limit = |constraint: &Constraint| {
            let limit = match constraint.rule {
                Rule::Fact(Fact::OneOf(_)) => "allowed values",
                Rule::Fact(Fact::Minimum(_)) => "minimum",
                Rule::Fact(Fact::Maximum(_)) => "maximum",
                Rule::Fact(Fact::MinLength(_)) => "minimum length",
                _ => return None,
            };
            Some((self.names(&constraint.columns)?.pop()?, limit))
        };
        self.dropped.iter().filter_map(limit).collect()
    }

    fn default_name(&self, constraint: &Constraint) -> String {
        let columns = self
            .names(&constraint.columns)
            .unwrap_or_default()
            .join("_");
        match constraint.rule {
            Rule::PrimaryKey => format!("{}_pkey", self.name),
            Rule::Unique => format!("{}_{columns}_key", self.name),
            Rule::ForeignKey { .. } => format!("{}_{columns}_fkey", self.name),
            Rule::Fact(_) | Rule::Condition(_) => format!("{}_{columns}_check", self.name),
        }
    }

    /// `None` if one of them was dropped, which takes its constraints with it.
    pub fn names(&self, places: &[usize]) -> Option<Vec<String>> {
        places
            .iter()
            .map(|&place| Some(self.columns[place].as_ref()?.name.clone()))
            .collect()
    }

    pub fn primary_key(&self) -> Vec<String> {
        let keys = self
            .constraints
            .iter()
            .filter(|constraint| matches!(constraint.rule, Rule::PrimaryKey));
        keys.filter_map(|key| self.names(&key.columns))
            .next_back()
            .unwrap_or_default()
    }

    /// `target` gives the object and the fields that a foreign key leads to.
    pub fn to_object(
        &self,
        name: &str,
        target: impl Fn(&[String], &[String]) -> (String, Vec<String>),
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
            former_names: self.former_names.clone(),
            fields: self
                .columns
                .iter()
                .map(|column| column.clone().unwrap_or_default())
                .collect(),
            ..Object::default()
        };
        for constraint in &self.constraints {
            let Some(names) = self.names(&constraint.columns) else {
                continue;
            };
            match (&constraint.rule, &constraint.columns[..]) {
                (Rule::PrimaryKey, places) => {
                    for (position, &place) in (1..).zip(places) {
                        let field = &mut object.fields[place];
                        (field.primary_key, field.required) = (true, true);
                        field.primary_key_position = (places.len() > 1).then_some(position);
                    }
                }
                (Rule::Unique, &[place]) => object.fields[place].unique = true,
                (Rule::Unique, _) => object.quality.push(unique_together(names)),
                (Rule::ForeignKey { table, columns }, places) => {
                    let (table, columns) = target(table, columns);
                    relate(&mut object, places, &table, &columns, notes);
                }
                (Rule::Fact(fact), places) => places
                    .iter()
                    .for_each(|&place| checks::apply(fact, &mut object.fields[place])),
                (Rule::Condition(condition), _) => object.quality.push(row_condition(condition)),
            }
        }
        object.fields.retain(|field| !field.name.is_empty());
        object
    }
}
