//! Finding a table and the types of its columns.

use super::Database;
use crate::Error;
use crate::engine::{Column, Engine, Found, QueryError, Storage, Table, position_of};
use crate::plan::{Precision, TablePlan};
use crate::sql::Dialect;

pub fn find(database: &mut Database, plan: &TablePlan) -> Result<Found, QueryError> {
    let dialect = database.dialect();
    let path = plan.stored_path();
    let (name, schema) = match path[..] {
        [.., schema, name] => (name, Some(schema)),
        _ => (path[0], None),
    };
    // A name with a dot may be the table's own, and only PostgreSQL has schemas within a database.
    let whole = path.join(".");
    let mut places = vec![(schema.map(str::to_owned), name)];
    match (dialect, schema) {
        (Dialect::Postgres, None) => places[0].0.clone_from(&database.schema),
        (Dialect::Postgres, Some(_)) => places.push((database.schema.clone(), &whole)),
        (_, Some(_)) => places.extend([(None, whole.as_str()), (None, name)]),
        _ => {}
    }
    for (schema, name) in &places {
        let rows = database.query(&columns_query(dialect, schema.as_deref(), name))?;
        let cell = |row: usize, index: usize| rows[row][index].as_deref().unwrap_or("");
        let Some(first) = position_of((0..rows.len()).map(|row| cell(row, 1)), name) else {
            continue;
        };
        let same_table = |row: &usize| rows[*row][..2] == rows[first][..2];
        let column = |row: usize| Column {
            name: cell(row, 2).to_owned(),
            label: cell(row, 3).to_owned(),
            storage: storage(dialect, &cell(row, 4).to_lowercase()),
        };
        let sql = format!(
            "{}.{}",
            dialect.name(cell(first, 0)),
            dialect.name(cell(first, 1))
        );
        return Ok(Found::Table(Table {
            public_sql: sql.clone(),
            sql,
            schema: (dialect == Dialect::Postgres).then(|| cell(first, 0).to_owned()),
            columns: (0..rows.len()).filter(same_table).map(column).collect(),
        }));
    }
    if dialect == Dialect::MySql && database.query("SELECT DATABASE()")? == [[None]] {
        return Err(QueryError::Fatal(Error::unclear(
            format!("`{}` names no database", database.name),
            "end it with one, as in mysql://reader@localhost/shop",
        )));
    }
    let place = match &places[0] {
        (Some(schema), name) => format!("{schema}.{name}"),
        (None, name) => (*name).to_owned(),
    };
    Ok(Found::Missing(format!(
        "there is no table `{place}` that this user can see"
    )))
}

/// Gives the schema, the table, the column, its type as written and its base type.
fn columns_query(dialect: Dialect, schema: Option<&str>, name: &str) -> String {
    let name = dialect.string(name);
    let schema = schema.map(|schema| dialect.string(schema));
    match dialect {
        Dialect::Postgres => format!(
            "SELECT n.nspname, c.relname, a.attname, format_type(a.atttypid, a.atttypmod),
                CASE WHEN b.typcategory IN ('A', 'C') THEN 'nested' ELSE b.typname END
            FROM pg_catalog.pg_class c
            JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
            JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
            JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
            JOIN pg_catalog.pg_type b ON b.oid = COALESCE(NULLIF(t.typbasetype, 0), t.oid)
            WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND lower(c.relname) = lower({name}) AND {}
            ORDER BY n.nspname, c.relname, a.attnum",
            schema.map_or("pg_table_is_visible(c.oid)".into(), |schema| {
                format!("lower(n.nspname) = lower({schema})")
            })
        ),
        Dialect::MySql => format!(
            "SELECT table_schema, table_name, column_name, column_type, data_type
            FROM information_schema.columns WHERE table_schema = {} AND lower(table_name) = lower({name})
            ORDER BY table_name, ordinal_position",
            schema.as_deref().unwrap_or("DATABASE()")
        ),
        _ => format!(
            "SELECT 'main', s.name, c.name, c.type, '' FROM sqlite_schema s, pragma_table_xinfo(s.name) c
            WHERE s.type IN ('table', 'view') AND lower(s.name) = lower({name})"
        ),
    }
}

fn storage(dialect: Dialect, base_type: &str) -> Storage {
    match base_type {
        _ if dialect == Dialect::Sqlite => Storage::Untyped,
        "int2" | "int4" | "int8" | "tinyint" | "smallint" | "mediumint" | "int" | "bigint"
        | "year" => Storage::Integer,
        "bit" if dialect == Dialect::MySql => Storage::Integer,
        "numeric" | "decimal" => Storage::Decimal,
        "float4" | "float" => Storage::Float(Precision::Single),
        "float8" | "double" => Storage::Float(Precision::Double),
        "bool" => Storage::Boolean,
        "text" | "varchar" | "bpchar" | "char" | "tinytext" | "mediumtext" | "longtext" => {
            Storage::Text
        }
        "date" => Storage::Date,
        "timestamptz" => Storage::Timestamp { zoned: true },
        "timestamp" | "datetime" => Storage::Timestamp {
            zoned: dialect == Dialect::MySql && base_type == "timestamp",
        },
        "time" | "timetz" => Storage::Time,
        "json" | "jsonb" => Storage::Json,
        "nested" => Storage::Nested,
        _ => Storage::Other,
    }
}
