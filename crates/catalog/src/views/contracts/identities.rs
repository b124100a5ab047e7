//! Tells the diff of two distant versions which field became which. By itself it would guess, and
//! could take a field that was removed for the former name of one that came later.

use std::collections::HashMap;

use contract::path::ancestors;
use contract::{Change, Contract, Field};

use crate::base::contracts::is_removal;

/// What one publish did to paths: the new one of each that it renamed, `None` for each it removed.
struct Step<'a>(HashMap<&'a str, Option<&'a str>>);

impl<'a> Step<'a> {
    fn of(changes: &'a [Change]) -> Self {
        let moves = changes
            .iter()
            .filter(|change| is_removal(change) || change.renamed_to.is_some());
        Self(
            moves
                .map(|change| (change.path.as_str(), change.renamed_to.as_deref()))
                .collect(),
        )
    }

    fn follow(&self, path: String) -> Option<String> {
        let innermost = ancestors(&path).find_map(|head| Some((head.len(), *self.0.get(head)?)));
        match innermost {
            Some((length, new)) => Some(format!("{}{}", new?, &path[length..])),
            None => Some(path),
        }
    }
}

fn number_fields(fields: &mut [Field], parent: &str, number: &mut impl FnMut(&str) -> usize) {
    for field in fields {
        let mut path = format!("{parent}.{}", field.name);
        field.id = Some(number(&path).to_string());
        // A declaration speaks of one publish, and would come before the id.
        field.former_names.clear();
        number_fields(&mut field.fields, &path, number);
        let mut element = field.items.as_deref_mut();
        while let Some(inner) = element {
            path.push_str("[]");
            number_fields(&mut inner.fields, &path, number);
            element = inner.items.as_deref_mut();
        }
    }
}

fn number_all(model: &mut Contract, mut number: impl FnMut(&str) -> usize) {
    for object in &mut model.objects {
        number_fields(&mut object.fields, &object.name, &mut number);
    }
}

/// Gives a field the same id in both, by the changes of the publishes `between`, oldest first.
/// Contracts that bring ids of their own are left as they are.
pub(super) fn assign(earlier: &mut Contract, later: &mut Contract, between: &[Vec<Change>]) {
    let has_ids = |model: &Contract| model.fields().iter().any(|at| at.field.id.is_some());
    if has_ids(earlier) || has_ids(later) {
        return;
    }
    let steps: Vec<Step<'_>> = between.iter().map(|changes| Step::of(changes)).collect();
    let (mut kept, mut removed, mut count) = (HashMap::new(), HashMap::new(), 0);
    number_all(earlier, |path| {
        count += 1;
        match steps
            .iter()
            .try_fold(path.to_owned(), |path, step| step.follow(path))
        {
            Some(now) => kept.insert(now, count),
            None => removed.insert(path.to_owned(), count),
        };
        count
    });
    // To its readers, a field that was removed and came back is the same.
    number_all(later, |path| {
        count += 1;
        kept.get(path)
            .or(removed.get(path))
            .copied()
            .unwrap_or(count)
    });
}
