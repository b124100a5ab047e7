//! A model's columns and constraints.

use std::collections::HashMap;

use contract::limits::MAX_SCHEMA_DEPTH;
use contract::problem::failure;
use contract::sql::rules::row_condition;
use contract::sql::types::parse_type;
use contract::{Field, LogicalType, Object, Pii, Problem, problem_id};

use super::tests::target_of;
use super::{Model, setting, tags};
use crate::import::json::{Json, entries, list, text, texts};
use crate::import::notes::Notes;
use crate::import::{relate, unique_together};

/// The fields so far, flat. Warehouses change the letter case of names, so it is ignored.
pub(super) struct Columns<'a> {
    pub object: &'a mut Object,
    places: HashMap<String, usize>,
}

fn unquoted(name: &str) -> &str {
    name.trim_matches(['"', '`'])
}

impl Columns<'_> {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.places.get(&unquoted(name).to_lowercase()).copied()
    }

    fn place(&mut self, name: &str) -> usize {
        self.find(name).unwrap_or_else(|| {
            self.places
                .insert(unquoted(name).to_lowercase(), self.object.fields.len());
            self.object.fields.push(Field {
                name: unquoted(name).into(),
                ..Field::default()
            });
            self.object.fields.len() - 1
        })
    }
}

pub(super) fn fill(object: &mut Object, model: &Model, notes: &mut Notes) -> Result<(), Problem> {
    let mut columns = Columns {
        object,
        places: HashMap::new(),
    };
    let mut built: Vec<(&String, &Json)> = entries(&model.catalog).collect();
    built.sort_by_key(|(_, column)| column["index"].as_u64());
    for (name, column) in built {
        let place = columns.place(name);
        let field = &mut columns.object.fields[place];
        let typed = text(&column["type"])
            .map(|spelling| parse_type(&spelling))
            .unwrap_or_default();
        *field = Field {
            name: field.name.clone(),
            description: text(&column["comment"]),
            ..typed
        };
    }
    for column in &model.columns {
        let name = text(&column["name"]).unwrap_or_default();
        let path = format!("{}.{name}", model.id);
        if !model.catalog.is_null() && columns.find(&name).is_none() {
            notes.add(
                "these are documented, but catalog.json does not have them, so they are left out",
                path,
            );
            continue;
        }
        let place = columns.place(&name);
        let field = &mut columns.object.fields[place];
        if let Some(spelling) = model
            .text(&column["data_type"], &path, notes)
            .filter(|_| field.physical_type.is_none())
        {
            *field = parse_type(&spelling);
        }
        field.name = unquoted(&name).into();
        field.description = model
            .text(&column["description"], &path, notes)
            .or(field.description.take());
        describe(field, column);
        for constraint in list(&column["constraints"]) {
            constrain(&mut columns, &[place], constraint, notes);
        }
    }
    for constraint in list(&model.node["constraints"]) {
        match texts(&constraint["columns"])
            .iter()
            .map(|name| columns.find(name))
            .collect::<Option<Vec<_>>>()
        {
            Some(places) => constrain(&mut columns, &places, constraint, notes),
            None => notes.add(
                "constraints on columns that are not listed are left out",
                &model.id,
            ),
        }
    }
    for test in &model.tests {
        test.apply(&mut columns, notes);
    }
    object.fields.retain(|field| !field.name.trim().is_empty());
    if let Some(deep) = object
        .fields
        .iter()
        .find(|field| field.name.matches('.').count() > MAX_SCHEMA_DEPTH)
    {
        return Err(failure(
            problem_id::TOO_LARGE,
            format!(
                "`{}.{}` is nested more than {MAX_SCHEMA_DEPTH} levels deep",
                model.id, deep.name
            ),
        ));
    }
    object.fields = nest(std::mem::take(&mut object.fields));
    Ok(())
}

fn describe(field: &mut Field, column: &Json) {
    let meta = setting(column, "meta");
    field.tags = tags(column);
    field.classification = text(&meta["classification"]);
    field.unit = text(&meta["unit"]);
    let flag = ["pii", "contains_pii", "is_pii"]
        .into_iter()
        .find_map(|key| text(&meta[key]));
    field.pii = match flag.map(|flag| flag.to_lowercase()).as_deref() {
        None => Pii::implied_by(field.classification.as_deref(), &field.tags),
        Some("false" | "no" | "none") => None,
        Some("true" | "yes") => Some(Pii::default()),
        Some(category) => Some(Pii {
            category: Some(category.into()),
        }),
    };
}

fn constrain(columns: &mut Columns<'_>, places: &[usize], constraint: &Json, notes: &mut Notes) {
    let object = &mut *columns.object;
    match (constraint["type"].as_str().unwrap_or(""), places) {
        ("not_null", _) => places
            .iter()
            .for_each(|&place| object.fields[place].required = true),
        ("unique", &[place]) => object.fields[place].unique = true,
        ("unique", [_, ..]) => object
            .quality
            .push(unique_together(texts(&constraint["columns"]))),
        ("primary_key", _) => {
            for (position, &place) in (1..).zip(places) {
                let field = &mut object.fields[place];
                (field.primary_key, field.required) = (true, true);
                field.primary_key_position = (places.len() > 1).then_some(position);
            }
        }
        ("foreign_key", _) if constraint["to"].is_string() => {
            // A manifest has the relation's full name where the YAML had `ref()`.
            let to = constraint["to"].as_str().unwrap_or("");
            let table = target_of(to)
                .unwrap_or_else(|| unquoted(to.rsplit('.').next().unwrap_or(to)).into());
            relate(
                object,
                places,
                &table,
                &texts(&constraint["to_columns"]),
                notes,
            );
        }
        ("check", _) if constraint["expression"].is_string() => object
            .quality
            .extend(text(&constraint["expression"]).map(|condition| row_condition(&condition))),
        _ => notes.add(
            "constraints that only the warehouse can read are left out",
            &object.name,
        ),
    }
}

/// dbt lists the members of a struct as columns named `address.city`.
fn nest(flat: Vec<Field>) -> Vec<Field> {
    let mut groups: Vec<(Field, Vec<Field>)> = Vec::new();
    let mut places = HashMap::new();
    for mut field in flat {
        let split = field
            .name
            .split_once('.')
            .filter(|(parent, child)| !parent.is_empty() && !child.is_empty());
        let (name, child) = split.map_or((field.name.clone(), None), |(parent, child)| {
            (parent.to_owned(), Some(child.to_owned()))
        });
        let place = *places.entry(name.to_lowercase()).or_insert(groups.len());
        if place == groups.len() {
            groups.push((
                Field {
                    name,
                    ..Field::default()
                },
                Vec::new(),
            ));
        }
        match child {
            Some(child) => {
                field.name = child;
                groups[place].1.push(field);
            }
            None => groups[place].0 = field,
        }
    }
    groups
        .into_iter()
        .map(|(parent, children)| adopt(parent, children))
        .collect()
}

fn adopt(mut parent: Field, children: Vec<Field>) -> Field {
    if !children.is_empty() {
        let holder = if parent.logical_type == Some(LogicalType::Array) {
            parent.items.get_or_insert_default()
        } else {
            &mut parent
        };
        holder.logical_type = Some(LogicalType::Object);
        holder.fields = nest(
            std::mem::take(&mut holder.fields)
                .into_iter()
                .chain(children)
                .collect(),
        );
    }
    parent
}
