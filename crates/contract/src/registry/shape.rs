//! What a schema gives to the contract that is bound to it: objects, with names and types.

use std::collections::{HashMap, HashSet};

use super::Schema;
use crate::{Contract, Extra, Field, Object, Problem, odcs, yaml};

/// The first object is the one that messages are taken to hold.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Shape(pub(super) Vec<Object>);

impl Shape {
    /// `previous` is the shape that it replaces. A field that an alias or a number shows to be
    /// renamed remembers all its names, so that the author's words about it still find it.
    pub fn of(schema: &Schema, previous: &Self) -> Result<Self, Problem> {
        let mut objects = match schema.import("message") {
            Ok(imported) => imported.into_contract().objects,
            Err(problem) if problem.message.contains("no fields to import") => Vec::new(),
            Err(problem) => return Err(problem),
        };
        for object in &mut objects {
            object.fields.iter_mut().for_each(keep_structure);
        }
        Ok(Self(succeed(&previous.0, objects)))
    }

    /// As an ODCS document, which [`Shape::read`] reads back.
    pub fn to_text(&self) -> String {
        yaml::to_yaml(&odcs::to_value(&Contract {
            id: "schema".to_owned(),
            objects: self.0.clone(),
            ..Contract::default()
        }))
    }

    pub fn read(text: &str) -> Result<Self, Problem> {
        Ok(Self(crate::read(text.as_bytes())?.contract.objects))
    }
}

fn keep_structure(field: &mut Field) {
    field.examples.clear();
    field.extra = Extra::default();
    let elements = [&mut field.items, &mut field.keys].into_iter().flatten();
    let children = field
        .fields
        .iter_mut()
        .chain(elements.map(|one| &mut **one));
    children.for_each(keep_structure);
}

/// Objects keep their places and their first names. One that is gone stays, without fields.
fn succeed(old: &[Object], new: Vec<Object>) -> Vec<Object> {
    let known: HashSet<&String> = old.iter().map(|object| &object.name).collect();
    let is_known = |object: &Object| known.contains(&object.name);
    let starts_anew = new.first().is_some_and(|first| !is_known(first));
    let (kept, mut arrivals): (Vec<Object>, Vec<Object>) = new.into_iter().partition(is_known);
    let mut kept: HashMap<String, Object> = kept
        .into_iter()
        .map(|object| (object.name.clone(), object))
        .collect();
    let mut objects = Vec::new();
    for (place, before) in old.iter().enumerate() {
        let mut after = match kept.remove(&before.name) {
            Some(same) => same,
            None if place == 0 && starts_anew => arrivals.remove(0),
            None => Object::default(),
        };
        after.name.clone_from(&before.name);
        remember_names(&before.fields, &mut after.fields);
        objects.push(after);
    }
    objects.extend(arrivals);
    objects
}

fn remember_names(old: &[Field], new: &mut [Field]) {
    let by_name: HashMap<&String, &Field> = old.iter().map(|one| (&one.name, one)).collect();
    let numbered = old.iter().filter_map(|one| Some((one.id.as_ref()?, one)));
    let by_number: HashMap<&String, &Field> = numbered.collect();
    for field in new {
        let mut names = std::iter::once(&field.name).chain(&field.former_names);
        let named = names.find_map(|name| by_name.get(name).copied());
        let Some(before) = named.or_else(|| by_number.get(field.id.as_ref()?).copied()) else {
            continue;
        };
        for name in std::iter::once(&before.name).chain(&before.former_names) {
            if *name != field.name && !field.former_names.contains(name) {
                field.former_names.push(name.clone());
            }
        }
        let (mut before, mut after) = (before, field);
        loop {
            remember_names(&before.fields, &mut after.fields);
            match (before.items.as_deref(), after.items.as_deref_mut()) {
                (Some(old), Some(new)) => (before, after) = (old, new),
                _ => break,
            }
        }
    }
}
