//! Snowflake's `TAG (name = 'value')`, on a table or a column.

use contract::Problem;
use contract::sql::cursor::Cursor;

/// Each as `name:value`, or as its name alone. They may stand anywhere among the clauses.
pub(super) fn read(mut clauses: Cursor<'_>) -> Result<Vec<String>, Problem> {
    let list = match clauses.skip_past("tag")? {
        true => clauses.group()?,
        false => None,
    };
    let tag = |mut part: Cursor<'_>| {
        let name = part.qualified_name("a tag").ok()?.pop()?;
        // Without a value it is a table of that name, as in `REFERENCES tag (id)`.
        part.eat("=").then_some(())?;
        Some(
            part.text()
                .map_or(name.clone(), |value| format!("{name}:{value}")),
        )
    };
    let parts = list.map(Cursor::split_commas).unwrap_or_default();
    Ok(parts.into_iter().filter_map(tag).collect())
}
