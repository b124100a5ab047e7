//! A name that is changed in the form is a rename, and the form declares it with `renamedFrom`.

use std::collections::{HashMap, HashSet};

use contract::edit::{EditError, Step, Yaml};
use contract::{Contract, Field, Value};

use crate::edits::{property_path, set_property};
use crate::shapes::{items, property, written};
use crate::{below, text};

const PROPERTY: &str = "renamedFrom";

/// A field or an object of the current version.
#[derive(Clone, Copy)]
struct Published<'a> {
    name: &'a str,
    id: Option<&'a str>,
    former_names: &'a [String],
    fields: &'a [Field],
}

impl<'a> From<&'a Field> for Published<'a> {
    fn from(field: &'a Field) -> Self {
        let mut holder = field;
        while let Some(inner) = &holder.items {
            holder = inner;
        }
        Self {
            name: &field.name,
            id: field.id.as_deref(),
            former_names: &field.former_names,
            fields: &holder.fields,
        }
    }
}

fn former_names(member: &Value) -> Vec<String> {
    let declared = property(member.get("customProperties"), &["renamedfrom"]);
    match (declared.and_then(|entry| entry.get("value"))).or(member.get(PROPERTY)) {
        Some(Value::List(names)) => names.iter().map(|name| written(Some(name))).collect(),
        Some(name) => vec![written(Some(name))],
        None => Vec::new(),
    }
}

/// For each of these siblings, which of the published ones it is. What is declared comes before
/// equal names, as in the diff.
fn origins<'a>(siblings: &[Value], published: &[Published<'a>]) -> Vec<Option<Published<'a>>> {
    let by_name: HashMap<&str, _> = published.iter().map(|old| (old.name, *old)).collect();
    let with_ids = published.iter().filter_map(|old| Some((old.id?, *old)));
    let by_id: HashMap<&str, _> = with_ids.collect();
    let namesake = |member: &Value| by_name.get(&*written(member.get("name"))).copied();
    let by_its_id = |member: &Value| by_id.get(&*written(member.get("id"))).copied();
    let declared = |member: &Value| {
        // A declaration that was published has done its work.
        let spent = namesake(member).map_or(&[][..], |old| old.former_names);
        let names = former_names(member);
        let mut fresh = names.iter().rev().filter(|name| !spent.contains(name));
        fresh.find_map(|name| {
            let last = name.rsplit('.').next().unwrap_or(name);
            by_name.get(name.as_str()).or(by_name.get(last)).copied()
        })
    };
    let ways: [&dyn Fn(&Value) -> _; 3] = [&declared, &by_its_id, &namesake];
    let (mut found, mut taken) = (vec![None; siblings.len()], HashSet::new());
    for way in ways {
        for (origin, member) in found.iter_mut().zip(siblings) {
            if origin.is_none() {
                *origin = way(member).filter(|old| taken.insert(old.name));
            }
        }
    }
    found
}

/// What the member at this path is in the current version, unless it is new.
fn origin<'a>(document: &Yaml, at: &[Step], base: &'a Contract) -> Option<Published<'a>> {
    let objects = base.objects.iter().map(|object| Published {
        name: &object.name,
        id: object.id.as_deref(),
        former_names: &object.former_names,
        fields: &object.fields,
    });
    let (mut published, mut found) = (Vec::from_iter(objects), None);
    for (depth, step) in at.iter().enumerate() {
        if let Step::Index(index) = step {
            let siblings = items(document.get(&at[..depth]));
            let own = (*origins(siblings, &published).get(*index)?)?;
            published = own.fields.iter().map(Published::from).collect();
            found = Some(own);
        }
    }
    found
}

fn declare(document: &mut Yaml, at: &[Step], names: &[String]) -> Result<(), EditError> {
    if document
        .get(at)
        .is_some_and(|member| former_names(member) == names)
    {
        return Ok(());
    }
    document.remove(&below(at, [PROPERTY]))?;
    let value = match (names, property_path(document, at, PROPERTY)) {
        ([], Some(entry)) => return document.remove(&entry),
        ([], None) => return Ok(()),
        ([only], _) => text(only),
        (several, _) => Value::List(several.iter().map(|name| text(name)).collect()),
    };
    set_property(document, at, PROPERTY, value)
}

/// The row whose name is being typed. On its way a name may pass through another row's, and the
/// text alone then no longer says which row is which.
pub(crate) struct Typing {
    at: Vec<Step>,
    /// The document after the last keystroke.
    text: String,
    /// Its published name, and the former names that it was published with.
    origin: Option<(String, Vec<String>)>,
}

/// Names the field or object at this path.
pub(crate) fn rename(
    document: &mut Yaml,
    at: &[Step],
    name: &str,
    base: &Contract,
    typing: &mut Option<Typing>,
) -> Result<(), EditError> {
    let origin = match typing.take() {
        Some(last) if last.at == at && last.text == document.text() => last.origin,
        _ => origin(document, at, base).map(|old| (old.name.to_owned(), old.former_names.to_vec())),
    };
    document.set(&below(at, ["name"]), text(name))?;
    if let Some((published, history)) = &origin {
        let mut names = history.clone();
        if published != name {
            names.retain(|former| former != name && former != published);
            names.push(published.clone());
        }
        declare(document, at, &names)?;
    }
    *typing = Some(Typing {
        at: at.to_vec(),
        text: document.text().to_owned(),
        origin,
    });
    Ok(())
}
