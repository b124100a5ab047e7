//! Columns that a name does not tell apart, since names in a view's logic have no letter case.

use std::collections::HashMap;

use super::lexer::tokenize;
use super::likeness::Column;

const PLACE: &str = " /* column ";

/// Follows the name of a function's column. It is a comment because a file may leave out the list
/// that gives the place, while PostgreSQL always prints one.
pub fn place_comment(place: usize) -> String {
    format!("{PLACE}{place} */")
}

/// Whether two pieces of logic that read alike still mean other columns. `has_twin` says whether a
/// table has two columns of that name, such as `email` and `"Email"`.
pub(crate) fn mean_other_columns(old: &str, new: &str, has_twin: &dyn Fn(Column) -> bool) -> bool {
    let [was, is] = [old, new].map(places);
    let has_moved = |(name, place)| is.get(name).is_some_and(|now| now != place);
    was.iter().any(has_moved) || twins(old, has_twin) != twins(new, has_twin)
}

/// The places that each name has, in any of the functions.
fn places(sql: &str) -> HashMap<&str, Vec<&str>> {
    let parts = Vec::from_iter(sql.split(PLACE));
    let mut places = HashMap::<_, Vec<_>>::new();
    for pair in parts.windows(2) {
        let name = pair[0].rsplit('.').next().unwrap_or_default();
        places
            .entry(name)
            .or_default()
            .extend(pair[1].split(' ').next());
    }
    places
}

fn twins(sql: &str, has_twin: &dyn Fn(Column) -> bool) -> Vec<String> {
    let tokens = tokenize(sql).unwrap_or_default();
    let columns = tokens.windows(3).filter(|path| {
        path[1].is(".") && has_twin((path[0].text.to_lowercase(), path[2].text.to_lowercase()))
    });
    columns.map(|path| path[2].text.to_string()).collect()
}
