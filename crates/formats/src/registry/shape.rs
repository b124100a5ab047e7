//! What a schema gives to the contract that is bound to it: objects, with names and types.

use std::collections::{HashMap, HashSet};

use contract::{Contract, Field, Object, Problem, odcs, yaml};

use super::annotations::Annotations;
use super::{Schema, stored_parts};

/// The first object is the one that messages are taken to hold.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Shape(pub(super) Vec<Object>);

impl Shape {
    /// `previous` is the shape that it replaces. A field that an alias or a number shows to be
    /// renamed remembers all its names, so that the author's words about it still find it.
    pub fn of(schema: &Schema, previous: &Self) -> Result<Self, Problem> {
        let objects = schema.import_whole("message")?.into_contract().objects;
        Ok(Self(objects).after(previous))
    }

    /// The objects of a whole import, such as [`Schema::import_whole`] gives.
    pub fn of_objects(objects: Vec<Object>) -> Self {
        Self(objects)
    }

    /// As it is stored once it replaces `previous`.
    pub fn after(self, previous: &Self) -> Self {
        let mut objects = self.0;
        for field in objects.iter_mut().flat_map(|object| &mut object.fields) {
            field.visit_mut(&mut |field| {
                field.examples.clear();
                field.extra.keys.clear();
                field.extra.custom_properties.clear();
            });
        }
        Self(succeed(&previous.0, objects))
    }

    /// With the rules that clients apply to its messages.
    pub fn ruled_by(mut self, annotations: &Annotations) -> Self {
        annotations.add_parts(&mut self.0);
        self
    }

    /// What [`Shape::to_text`] cannot hold, as JSON.
    pub fn parts_to_text(&self) -> String {
        stored_parts::write(&self.0)
    }

    /// As an ODCS document, which [`Shape::read`] reads back.
    pub fn to_text(&self) -> String {
        yaml::to_yaml(&odcs::to_value(&Contract {
            id: "schema".to_owned(),
            objects: self.0.clone(),
            ..Contract::default()
        }))
    }

    /// Without `parts`, those of this shape are compared with no other's.
    pub fn read(text: &str, parts: Option<&str>) -> Result<Self, Problem> {
        let mut objects = contract::read_redacted(text.as_bytes())?.0.contract.objects;
        match parts {
            Some(parts) => stored_parts::read_into(parts, &mut objects)?,
            None => stored_parts::do_without(&mut objects),
        }
        Ok(Self(objects))
    }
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
        // Or it would leave the contract once another message holds it.
        if let Some(parts) = &mut after.extra.schema_parts {
            parts.stands_alone |= before.is_further_record();
        }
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
    let named = |name: &String| by_name.get(name).copied();
    let earlier = |field: &Field| {
        let namesake = named(&field.name);
        // An alias that the last version had too tells of a rename that is over.
        let known: HashSet<_> = namesake.iter().flat_map(|own| &own.former_names).collect();
        let mut fresh = field
            .former_names
            .iter()
            .filter(|name| !known.contains(name));
        (fresh.find_map(named))
            .or_else(|| by_number.get(field.id.as_ref()?).copied())
            .or(namesake)
    };
    let earlier: Vec<Option<&Field>> = new.iter().map(earlier).collect();
    let in_use: HashSet<String> = new.iter().map(|field| field.name.clone()).collect();
    let remembered = earlier.iter().flatten().flat_map(|one| &one.former_names);
    let mut passed_on: HashSet<&String> = remembered.collect();
    let renamed = earlier
        .iter()
        .zip(&*new)
        .filter_map(|(before, after)| before.filter(|one| one.name != after.name));
    passed_on.extend(renamed.map(|before| &before.name));
    for (field, before) in new.iter_mut().zip(earlier) {
        let Some(before) = before else {
            continue;
        };
        // Names that were swapped are forgotten with their aliases, so that a second swap shows.
        let is_swapped = passed_on.contains(&field.name);
        let mut seen: HashSet<String> = field
            .former_names
            .iter()
            .chain([&field.name])
            .cloned()
            .collect();
        for name in std::iter::once(&before.name).chain(&before.former_names) {
            if !(is_swapped && in_use.contains(name)) && seen.insert(name.clone()) {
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
