//! A view in the place of a table. Tags carry what only the SQL knows of it to the comparison.

use std::collections::HashMap;

use crate::problem::failure;
use crate::{Object, Problem};

/// Before the table that a view passes on whole, or before nothing if it has any other query.
const SHOWS: &str = "countersign:shows:";
const SUCCESSOR: &str = "countersign:replaces-a-table";

pub fn view_tags(base: Option<&str>, is_successor: bool) -> Vec<String> {
    let mut tags = vec![format!("{SHOWS}{}", base.unwrap_or(""))];
    tags.extend(is_successor.then(|| SUCCESSOR.to_owned()));
    tags
}

/// Where `found` is a view and `promised` a table, holds it to that table's promises. Returns
/// the table that it shows.
pub(super) fn stand_in(promised: &Object, found: &mut Object) -> Result<Option<String>, Problem> {
    let expects_table = match &promised.physical_type {
        Some(kind) => kind.eq_ignore_ascii_case("table"),
        None => found.tags.iter().any(|tag| tag == SUCCESSOR),
    };
    let shown = found.tags.iter().find_map(|tag| tag.strip_prefix(SHOWS));
    match shown.filter(|_| expects_table).map(str::to_owned) {
        Some(base) if base.is_empty() => Err(failure(
            "could-not-tell",
            format!(
                "could not tell whether the view `{}` has the rows and columns of the table that the contract promises",
                promised.name
            ),
        )
        .hint("let the view select plain columns and every row of one table, or state `physicalType: view` in the contract")),
        Some(base) => {
            found.physical_type = Some("table".into());
            Ok(Some(base))
        }
        None => Ok(None),
    }
}

/// `views` has, by a table's name, the view that stands for it.
pub fn lead_keys_to_views(objects: &mut [Object], views: &HashMap<String, String>) {
    for object in objects {
        let of_fields = object
            .fields
            .iter_mut()
            .flat_map(|field| &mut field.relationships);
        for to in of_fields
            .chain(&mut object.relationships)
            .flat_map(|key| &mut key.to)
        {
            if let Some((table, column)) = to.split_once('.')
                && let Some(view) = views.get(table)
            {
                *to = format!("{view}.{column}");
            }
        }
    }
}
