//! A contract that is bound to a subject. The schema gives the fields their names and types, and
//! the author's document gives everything else.

use std::collections::{BTreeSet, HashMap, HashSet};

pub use super::shape::Shape;
use contract::{Constraints, Contract, Extra, Field, Object, Problem, Severity, path};

/// The subjects that a document names, on itself or on its objects.
pub fn subjects(contract: &Contract) -> BTreeSet<&str> {
    let of_objects = contract.objects.iter().map(|one| &one.registry_subject);
    let named = of_objects.chain([&contract.registry_subject]);
    named.filter_map(Option::as_deref).collect()
}

/// Lays each subject's schema over the objects that are bound to it. A further record or message
/// that no object is named after becomes an object of its own, so that nothing in it goes unseen.
pub fn lay(contract: &mut Contract, shapes: &[(&str, Shape)]) {
    let mut further = Vec::new();
    for (subject, shape) in shapes {
        let laid = lay_written(contract, subject, shape);
        if !laid.is_empty() {
            let rest = shape
                .0
                .iter()
                .enumerate()
                .filter(|(place, _)| !laid.contains(place));
            further.extend(
                rest.filter(|(_, given)| given.is_further_record())
                    .map(|(_, given)| (subject, given)),
            );
        }
    }
    let mut names: HashSet<String> = contract
        .objects
        .iter()
        .map(|one| one.name.to_lowercase())
        .collect();
    for (subject, given) in further {
        let mut object = Object {
            name: given.name.clone(),
            physical_type: given.physical_type.clone(),
            former_names: given.former_names.clone(),
            ..Object::default()
        };
        while !names.insert(object.name.to_lowercase()) {
            object.name = format!(
                "{}_{}",
                object.name,
                subject.replace(|c: char| !c.is_alphanumeric(), "_")
            );
        }
        lay_object(&mut object, given);
        object.extra.parts_mut().stands_alone = true;
        contract.objects.push(object);
    }
}

/// Returns the places of the shape's objects that it has laid.
fn lay_written(contract: &mut Contract, subject: &str, shape: &Shape) -> HashSet<usize> {
    let (nothing, mut laid) = (Object::default(), HashSet::new());
    let mut lay = |object: &mut Object, place: usize| {
        lay_object(object, shape.0.get(place).unwrap_or(&nothing));
        laid.insert(place);
    };
    let places = shape.0.iter().enumerate().rev();
    let places: HashMap<String, usize> = places
        .map(|(place, own)| (own.name.to_ascii_lowercase(), place))
        .collect();
    let namesake = |object: &Object| {
        let names = [Some(&object.name), object.physical_name.as_ref()]
            .into_iter()
            .flatten();
        names
            .filter_map(|name| places.get(&name.to_ascii_lowercase()).copied())
            .min()
    };
    let mut unbound = Vec::new();
    for object in &mut contract.objects {
        match object.registry_subject.as_deref() {
            Some(own) if own == subject => {
                let place = namesake(object).unwrap_or(0);
                lay(object, place);
            }
            Some(_) => {}
            None => unbound.push(object),
        }
    }
    if contract.registry_subject.as_deref() != Some(subject) {
        return laid;
    }
    // The contract's own subject is about the objects named like its messages, else the first.
    let is_main_due = !unbound.iter().any(|object| namesake(object).is_some());
    if let (true, Some(main)) = (unbound.is_empty(), shape.0.first()) {
        // The short form names its one object so too, once it describes a field.
        let is_plain = !contract.id.contains(['.', ':', '/', '[']);
        let mut object = Object {
            name: if is_plain { &contract.id } else { &main.name }.clone(),
            ..Object::default()
        };
        lay(&mut object, 0);
        contract.objects.push(object);
        return laid;
    }
    for (index, object) in unbound.into_iter().enumerate() {
        if let Some(place) = namesake(object).or((index == 0 && is_main_due).then_some(0)) {
            lay(object, place);
        }
    }
    laid
}

fn lay_object(object: &mut Object, given: &Object) {
    object.fields = lay_fields(std::mem::take(&mut object.fields), &given.fields);
    if object.description.is_none() {
        object.description.clone_from(&given.description);
    }
    object
        .extra
        .schema_parts
        .clone_from(&given.extra.schema_parts);
    if let Some(parts) = &mut object.extra.schema_parts {
        parts.stands_alone = false;
    }
}

/// The ways in which a document's field and a schema's can be the same one, surest first.
type Names = for<'a> fn(&'a Field) -> &'a [String];
const BY_ALIAS: (Names, Names) = (name, |field| &field.former_names);
const SAME: [(Names, Names); 5] = [
    (name, name),
    (|field| field.physical_name.as_slice(), name),
    BY_ALIAS,
    (|field| field.id.as_slice(), |field| field.id.as_slice()),
    (|field| &field.former_names, name),
];

fn name(field: &Field) -> &[String] {
    std::slice::from_ref(&field.name)
}

/// For each of the schema's fields, the place of the document's field that speaks of it.
fn partners(
    written: &[Field],
    given: &[Field],
    ways: impl Iterator<Item = (Names, Names)>,
) -> Vec<Option<usize>> {
    let (mut partners, mut taken) = (vec![None; given.len()], HashSet::new());
    for (in_document, in_schema) in ways {
        let mut places = HashMap::new();
        for (place, field) in written
            .iter()
            .enumerate()
            .filter(|(place, _)| !taken.contains(place))
        {
            places.extend(in_document(field).iter().map(|name| (name, place)));
        }
        for (partner, field) in partners.iter_mut().zip(given) {
            if partner.is_none() {
                let mut found = in_schema(field).iter().filter_map(|name| places.get(name));
                *partner = found.find(|place| taken.insert(**place)).copied();
            }
        }
    }
    partners
}

fn lay_fields(written: Vec<Field>, given: &[Field]) -> Vec<Field> {
    let mut found = partners(&written, given, SAME.into_iter());
    // Where a rename has passed a name on, the document may be from before it or from after it.
    // It is from before if more of its fields are found that way.
    if given.iter().any(|field| !field.former_names.is_empty()) {
        let before = partners(&written, given, std::iter::once(BY_ALIAS).chain(SAME));
        if before.iter().flatten().count() > found.iter().flatten().count() {
            found = before;
        }
    }
    let mut written: Vec<Option<Field>> = written.into_iter().map(Some).collect();
    let own = found
        .into_iter()
        .map(|place| place.and_then(|place| written[place].take()));
    own.zip(given)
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
        extra: Extra {
            schema_parts: given.extra.schema_parts.clone(),
            ..written.extra
        },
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
