//! Changes to a member of a struct, as in `RENAME COLUMN home.zip TO code`.

use contract::limits::MAX_SCHEMA_DEPTH;
use contract::sql::cursor::Cursor;
use contract::sql::types::{description, read_type};
use contract::{Field, Problem};

use super::table::Table;

/// Returns whether it was applied.
pub(super) fn alter(
    table: &mut Table,
    verb: &str,
    mut action: Cursor<'_>,
) -> Result<bool, Problem> {
    let place = table.read_column(&mut action)?;
    action.eat(".");
    let mut path = action.qualified_name("a field")?;
    let (name, depth) = (path.pop().unwrap_or_default(), path.len() + 1);
    let is_named = |field: &Field, name: &str| field.name.eq_ignore_ascii_case(name);
    let parent = path.iter().try_fold(table.column(place), |field, step| {
        match (&mut field.items, step.to_lowercase().as_str()) {
            (Some(items), "element" | "value") => Some(&mut **items),
            _ => field.fields.iter_mut().find(|own| is_named(own, step)),
        }
    });
    let Some(parent) =
        parent.filter(|parent| !parent.fields.is_empty() && depth < MAX_SCHEMA_DEPTH)
    else {
        return Ok(false);
    };
    let members = &mut parent.fields;
    match (verb, members.iter().position(|own| is_named(own, &name))) {
        ("add", None) => {
            let typed = read_type(&mut action, depth)?;
            members.push(Field {
                name,
                required: { action }.skip_past("not null")?,
                description: description(action)?,
                ..typed
            });
        }
        ("drop", Some(at)) => drop(members.remove(at)),
        ("rename", Some(at)) if action.eat("to") => {
            let new = action.name("a field")?;
            if members.iter().any(|own| is_named(own, &new)) {
                return Ok(false);
            }
            let former = std::mem::replace(&mut members[at].name, new);
            members[at].former_names.push(former);
        }
        ("alter" | "change", Some(at)) if action.at("comment") => {
            members[at].description = description(action)?;
        }
        ("alter" | "change", Some(at))
            if action.at("set not null") || action.at("drop not null") =>
        {
            members[at].required = action.at("set");
        }
        _ => return Ok(false),
    }
    Ok(true)
}
