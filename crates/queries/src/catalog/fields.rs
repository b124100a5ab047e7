//! From the names in a query to the paths of a contract.

use api::{OutlineField, OutlineObject};

fn is_called(field: &OutlineField, key: &str) -> [bool; 2] {
    let is_it = |name: &String| {
        name.eq_ignore_ascii_case(key) || (!name.is_ascii() && name.to_lowercase() == key)
    };
    [
        is_it(field.physical_name.as_ref().unwrap_or(&field.name)),
        is_it(&field.name),
    ]
}

/// The fields that are stored under this name in lower case, or else those that are called so.
fn named<'c>(fields: &'c [OutlineField], key: &str) -> Vec<&'c OutlineField> {
    let by = |how: usize| {
        Vec::from_iter(
            fields
                .iter()
                .filter(|field| !field.name.is_empty() && is_called(field, key)[how]),
        )
    };
    Some(by(0))
        .filter(|stored| !stored.is_empty())
        .unwrap_or_else(|| by(1))
}

fn items(fields: &[OutlineField]) -> Option<&OutlineField> {
    fields.iter().find(|field| field.name.is_empty())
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
