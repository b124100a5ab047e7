//! A contract that is bound to a subject. The schema gives the fields their names and types, and
//! the author's document gives everything else.

use std::collections::{BTreeSet, HashMap, HashSet};

pub use super::shape::Shape;
use crate::{Constraints, Contract, Field, Object, Problem, Severity, path};

/// The subjects that a document names, on itself or on its objects.
pub fn subjects(contract: &Contract) -> BTreeSet<&str> {
    let of_objects = contract.objects.iter().map(|one| &one.registry_subject);
    let named = of_objects.chain([&contract.registry_subject]);
    named.filter_map(Option::as_deref).collect()
}

/// Lays a subject's schema over the objects that are bound to it.
pub fn lay(contract: &mut Contract, subject: &str, shape: &Shape) {
    let nothing = Object::default();
    let main = shape.0.first().unwrap_or(&nothing);
    let namesake = |object: &Object| {
        let names = [Some(&object.name), object.physical_name.as_ref()];
        let is_named = |own: &&Object| {
            let mut names = names.iter().flatten();
            names.any(|name| name.eq_ignore_ascii_case(&own.name))
        };
        shape.0.iter().find(is_named)
    };
    let mut unbound = Vec::new();
    for object in &mut contract.objects {
        match object.registry_subject.as_deref() {
            Some(own) if own == subject => {
                let given = namesake(object).unwrap_or(main);
                lay_object(object, given);
            }
            Some(_) => {}
            None => unbound.push(object),
        }
    }
    if contract.registry_subject.as_deref() != Some(subject) {
        return;
    }
    // The contract's own subject is about the objects named like its messages, else the first.
    if unbound.iter().any(|object| namesake(object).is_some()) {
        for object in unbound {
            if let Some(given) = namesake(object) {
                lay_object(object, given);
            }
        }
    } else if let Some(first) = unbound.into_iter().next() {
        lay_object(first, main);
    } else if !shape.0.is_empty() {
        // The short form names its one object so too, once it describes a field.
        let is_plain = !contract.id.contains(['.', ':', '/', '[']);
        let mut object = Object {
            name: if is_plain { &contract.id } else { &main.name }.clone(),
            ..Object::default()
        };
        lay_object(&mut object, main);
        contract.objects.push(object);
    }
}

fn lay_object(object: &mut Object, given: &Object) {
    object.fields = lay_fields(std::mem::take(&mut object.fields), &given.fields);
    if object.description.is_none() {
        object.description.clone_from(&given.description);
    }
}

/// The ways in which a document's field and a schema's can be the same one, surest first.
type Names = for<'a> fn(&'a Field) -> &'a [String];
const SAME: [(Names, Names); 5] = [
    (name, name),
    (|field| field.physical_name.as_slice(), name),
    (name, |field| &field.former_names),
    (|field| field.id.as_slice(), |field| field.id.as_slice()),
    (|field| &field.former_names, name),
];

fn name(field: &Field) -> &[String] {
    std::slice::from_ref(&field.name)
}

fn lay_fields(written: Vec<Field>, given: &[Field]) -> Vec<Field> {
    let mut written: Vec<Option<Field>> = written.into_iter().map(Some).collect();
    let mut partners: Vec<Option<Field>> = vec![None; given.len()];
    for (in_document, in_schema) in SAME {
        let mut places = HashMap::new();
        for (place, field) in written.iter().enumerate() {
            let names = field.iter().flat_map(in_document);
            places.extend(names.map(|name| (name.clone(), place)));
        }
        for (partner, field) in partners.iter_mut().zip(given) {
            if partner.is_none() {
                let mut found = in_schema(field).iter().filter_map(|name| places.get(name));
                *partner = found.find_map(|place| written[*place].take());
            }
        }
    }
    let pairs = partners.into_iter().zip(given);
    pairs
        .map(|(written, given)| lay_field(written.unwrap_or_default(), given))
        .collect()
}

fn lay_field(written: Field, given: &Field) -> Field {
    let is_stored_as = written.physical_name.as_ref() == Some(&given.name);
    let name = if is_stored_as {
        &written.name
    } else {
        &given.name
    }
    .clone();
    let mut seen = HashSet::from([&name]);
    let former = written.former_names.iter().chain(&given.former_names);
    let former_names = former.filter(|one| seen.insert(*one)).cloned().collect();
    // JSON Schema does not say how a value is stored.
    let is_same_kind =
        given.logical_type.is_some() && written.effective_type() == given.logical_type;
    let element = |written: Option<Box<Field>>, given: &Option<Box<Field>>| {
        let given = given.as_deref()?;
        Some(Box::new(lay_field(*written.unwrap_or_default(), given)))
    };
    Field {
        physical_name: written.physical_name.filter(|_| written.name == name),
        name,
        former_names,
        id: given.id.clone().or(written.id),
        logical_type: given.logical_type,
        physical_type: given
            .physical_type
            .clone()
            .or(written.physical_type.filter(|_| is_same_kind)),
        required: given.required,
        constraints: lay_constraints(written.constraints, given.constraints.clone()),
        description: written.description.or_else(|| given.description.clone()),
        deprecated: written.deprecated || given.deprecated,
        fields: lay_fields(written.fields, &given.fields),
        items: element(written.items, &given.items),
        keys: element(written.keys, &given.keys),
        ..written
    }
}

/// Digits and an enum's symbols are part of a type. Any other limit is the author's, if stated.
fn lay_constraints(written: Constraints, given: Constraints) -> Constraints {
    Constraints {
        precision: given.precision.or(written.precision),
        scale: given.scale.or(written.scale),
        allowed_values: given.allowed_values.or(written.allowed_values),
        minimum: written.minimum.or(given.minimum),
        maximum: written.maximum.or(given.maximum),
        multiple_of: written.multiple_of.or(given.multiple_of),
        min_length: written.min_length.or(given.min_length),
        max_length: written.max_length.or(given.max_length),
        min_items: written.min_items.or(given.min_items),
        max_items: written.max_items.or(given.max_items),
        unique_items: written.unique_items || given.unique_items,
        pattern: written.pattern.or(given.pattern),
        format: written.format.or(given.format),
        ..written
    }
}

/// A warning for each field of the document that is not in the contract, since no schema has it.
pub fn left_out(document: &Contract, laid: &Contract) -> Vec<Problem> {
    let mut present = HashSet::new();
    for at in laid.fields() {
        let parent = &at.path[..at.path.len() - at.field.name.len()];
        present.extend(
            at.field
                .former_names
                .iter()
                .map(|old| format!("{parent}{old}")),
        );
        present.insert(at.path);
    }
    let fields = document.fields();
    let absent: HashSet<&str> = fields
        .iter()
        .map(|at| at.path.as_str())
        .filter(|own| !present.contains(*own))
        .collect();
    let is_topmost = |own: &&str| {
        let mut around = path::ancestors(own).filter(|outer| absent.contains(outer));
        around.next() == Some(*own) && around.next().is_none()
    };
    let paths = fields.iter().map(|at| at.path.as_str());
    let warning = |own: &str| Problem {
        rule: "left-out",
        severity: Severity::Warning,
        message: format!(
            "the registered schema has no field `{own}`, so what the document says of it waits until one has"
        ),
        hint: None,
        position: None,
    };
    paths.filter(is_topmost).map(warning).collect()
}
