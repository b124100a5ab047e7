//! Finding a table and the types of its columns.

use super::{Driver, Session};
use crate::connection::position_of;
use crate::{Column, Connection, Found, Members, QueryError, Table, Wanted, stored_path};

pub fn find<D: Driver>(session: &mut Session<D>, wanted: &Wanted) -> Result<Found, QueryError> {
    let dialect = D::DIALECT;
    let path = stored_path(wanted.object);
    let (whole, usual) = (path.join("."), session.schema.clone());
    let mut places = Vec::new();
    if let [.., schema, name] = path[..] {
        // A name with a dot may be the table's own, or have a schema that is gone here.
        places.extend([(Some(schema), name), (usual.as_deref(), whole.as_str())]);
        places.extend((!D::HAS_SCHEMAS).then_some((None, name)));
    } else {
        places.push((usual.as_deref(), path[0]));
    }
    for (schema, name) in &places {
        let schema = schema.map(|schema| dialect.string(schema));
        let rows = session.query(&D::columns_query(schema.as_deref(), &dialect.string(name)))?;
        let cell = |row: usize, index: usize| rows[row][index].as_deref().unwrap_or("");
        let Some(first) = position_of((0..rows.len()).map(|row| cell(row, 1)), name) else {
            continue;
        };
        let same_table = |row: &usize| rows[*row][..2] == rows[first][..2];
        let column = |row: usize| Column {
            name: cell(row, 2).to_owned(),
            label: cell(row, 3).to_owned(),
            storage: D::storage(&cell(row, 4).to_lowercase()),
            members: match rows[row].get(5) {
                Some(Some(paths)) => Members::of_paths(paths),
                _ => Members::default(),
            },
        };
        let sql = format!(
            "{}.{}",
            dialect.name(cell(first, 0)),
            dialect.name(cell(first, 1))
        );
        return Ok(Found::Table(Table {
            public_sql: sql.clone(),
            sql,
            schema: D::HAS_SCHEMAS.then(|| cell(first, 0).to_owned()),
            columns: (0..rows.len()).filter(same_table).map(column).collect(),
        }));
    }
    D::check_address(session)?;
    let place = match places[0] {
        (Some(schema), name) => format!("{schema}.{name}"),
        (None, name) => name.to_owned(),
    };
    Ok(Found::Missing(format!(
        "there is no table `{place}` that this user can see"
    )))
}
