//! Whether a list of fields reads a path, in a time that does not grow with the list.

use std::collections::{BTreeSet, HashSet};
use std::sync::OnceLock;

use contract::path::overlaps;

use crate::base::contracts::holders;

/// So few fields are quicker to go through than to index.
const SHORT: usize = 16;

/// Whether a subscription to these fields reads the path. For one question; see [`FieldIndex`].
pub(crate) fn reads(fields: &[String], path: &str) -> bool {
    fields.is_empty() || fields.iter().any(|own| overlaps(own, path))
}

/// What either list reads, in order. An empty list means all fields.
pub(crate) fn union(one: &[String], other: &[String]) -> Vec<String> {
    match one.is_empty() || other.is_empty() {
        true => Vec::new(),
        false => Vec::from_iter(BTreeSet::from_iter(one.iter().chain(other).cloned())),
    }
}

/// What `fields` reads beyond `by`, if anything. An empty list means all fields.
pub(crate) fn uncovered(fields: &[String], by: &[String]) -> Option<Vec<String>> {
    if by.is_empty() {
        return None;
    }
    let listed: HashSet<&str> = by.iter().map(String::as_str).collect();
    // Whoever reads a field of an object is asked about that object's rows too.
    let rows = |path: &str| {
        let object = path.strip_suffix("[]").filter(|name| !name.contains('.'));
        object.is_some_and(|object| reads(by, object))
    };
    let is_covered = |path: &str| holders(path).any(|own| listed.contains(own)) || rows(path);
    let rest = Vec::from_iter(fields.iter().filter(|path| !is_covered(path)).cloned());
    (fields.is_empty() || !rest.is_empty()).then_some(rest)
}

/// Kept beside one list of fields, and built at the first question: the fields, and all that holds one.
#[derive(Debug, Clone, Default)]
pub(crate) struct FieldIndex(OnceLock<[HashSet<String>; 2]>);

impl FieldIndex {
    pub(crate) fn reads(&self, fields: &[String], path: &str) -> bool {
        if fields.len() <= SHORT {
            return reads(fields, path);
        }
        let [own, above] = self.0.get_or_init(|| {
            let above = fields.iter().flat_map(|path| holders(path).skip(1));
            let above = HashSet::<&str>::from_iter(above).into_iter();
            [
                fields.iter().cloned().collect(),
                above.map(str::to_owned).collect(),
            ]
        });
        above.contains(path) || holders(path).any(|holder| own.contains(holder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_agrees_with_going_through_the_list() {
        let paths = [
            "t", "t.a", "t.ab", "t.a.b", "t.a[]", "t.a[].b", "t.a[0]", "u", "u.a", "",
        ];
        for own in paths.iter().filter(|path| !path.is_empty()) {
            let mut fields = Vec::from_iter((0..SHORT).map(|n| format!("other.f{n}")));
            fields.push((*own).to_owned());
            let index = FieldIndex::default();
            for path in paths {
                assert_eq!(
                    index.reads(&fields, path),
                    reads(&fields, path),
                    "{own} {path}"
                );
            }
        }
    }
}
