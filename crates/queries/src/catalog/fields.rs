//! From the names in a query to the paths of a contract.

use api::{OutlineField, OutlineObject};

/// The fields that are stored under this name in lower case, or else those that are called so.
fn named<'c>(fields: &'c [OutlineField], key: &str) -> Vec<&'c OutlineField> {
    let is_ascii = key.is_ascii();
    let by = |name: fn(&OutlineField) -> &String| {
        Vec::from_iter(fields.iter().filter(|field| match is_ascii {
            true => !key.is_empty() && name(field).eq_ignore_ascii_case(key),
            false => name(field).to_lowercase() == key,
        }))
    };
    let stored = by(|field| field.physical_name.as_ref().unwrap_or(&field.name));
    match stored.is_empty() {
        true => by(|field| &field.name),
        false => stored,
    }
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
        |field: &OutlineField| follow(&format!("{holder}.{}", field.name), &field.fields, nested);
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
