//! From the names in a query to the paths of a contract.

use api::{OutlineField, OutlineObject};

/// The fields that are stored under this name in lower case, or else those that are called so.
fn named<'c>(fields: &'c [OutlineField], key: &str) -> Vec<&'c OutlineField> {
    let is_ascii = key.is_ascii();
    let is_it = |name: &str| match is_ascii {
        true => !key.is_empty() && name.eq_ignore_ascii_case(key),
        false => name.to_lowercase() == key,
    };
    let (mut stored, mut called) = (Vec::new(), Vec::new());
    for field in fields {
        match &field.physical_name {
            // Tables are wide, and this settles nearly every field.
            None if field.name.len() != key.len() && is_ascii => {}
            Some(name) if is_it(name) => stored.push(field),
            Some(_) if is_it(&field.name) => called.push(field),
            None if is_it(&field.name) => stored.push(field),
            _ => {}
        }
    }
    if stored.is_empty() { called } else { stored }
}

fn items(fields: &[OutlineField]) -> Option<&OutlineField> {
    fields.last().filter(|field| field.name.is_empty())
}

/// The paths that these names lead to from the field or object at `path`, as far as the contract
/// goes. Each comes with whether that is all the way.
pub(crate) fn follow(
    path: &str,
    mut fields: &[OutlineField],
    names: &[&str],
) -> Vec<(String, bool)> {
    let Some((name, nested)) = names.split_first() else {
        return vec![(path.to_owned(), true)];
    };
    let mut holder = path.to_owned();
    while let Some(items) = items(fields) {
        fields = &items.fields;
        holder.push_str("[]");
    }
    let next = named(fields, name);
    if next.is_empty() {
        return vec![(path.to_owned(), false)];
    }
    let follow =
        |field: &OutlineField| follow(&[&holder, ".", &field.name].concat(), &field.fields, nested);
    next.into_iter().flat_map(follow).collect()
}

/// What is nested in the field at this path.
pub(crate) fn nested_in<'c>(object: &'c OutlineObject, path: &str) -> Option<&'c [OutlineField]> {
    fn within<'c>(fields: &'c [OutlineField], rest: &str) -> Option<&'c [OutlineField]> {
        if rest.is_empty() {
            return Some(fields);
        }
        fields.iter().find_map(|field| match field.name.as_str() {
            "" => within(&field.fields, rest.strip_prefix("[]")?),
            name => within(&field.fields, rest.strip_prefix('.')?.strip_prefix(name)?),
        })
    }
    within(&object.fields, path.strip_prefix(&object.name)?)
}
