//! A history that the warehouse has grouped by query, user and day.

use super::cells;
use crate::driver::inspection::{number, time};
use crate::{PastQuery, Row};

/// Each row is a query, its user, database and schema, its last run in seconds since 1970, and its
/// runs. The warehouse keeps at most `longest` characters of a query.
pub fn give(rows: &[Row], longest: usize, each: &mut dyn FnMut(PastQuery)) {
    for row in rows {
        let [sql, user, database, schema, at, calls] =
            cells(row).map(|cell| Some(cell).filter(|cell| !cell.is_empty()));
        let Some(sql) = sql else { continue };
        each(PastQuery {
            search_path: &[],
            sql,
            user,
            database,
            schema,
            at: time(at),
            calls: number(calls),
            is_cut_off: sql.len() >= longest && sql.chars().count() >= longest,
        });
    }
}
