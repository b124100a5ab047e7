use std::time::Duration;

use jiff::Timestamp;

use super::dialect::DuckDbSql;
use super::in_python::InPython;
use crate::warehouse::adbc::{Adbc, Package};
use crate::warehouse::catalog::{Catalog, Described};
use crate::warehouse::python::Python;
use crate::warehouse::{
    Address, Client, Connected, Fault, Scope, TAG, cells, in_brackets, named, refusal,
};
use crate::{Dialect, Extent, PastQuery, Row, cause};

const DRIVER: Package = Package {
    name: "duckdb",
    library: "duckdb",
    python: None,
    entrypoint: "duckdb_adbc_init",
    wheel: "duckdb",
    install: "dbc install duckdb",
};
const OWN: &str = "database_name = current_database()";

enum Driver {
    Library(Adbc),
    Python(InPython),
}

impl Driver {
    fn connect(
        address: &Address,
        options: Vec<(String, String)>,
        timeout: Duration,
    ) -> Result<Self, Fault> {
        if DRIVER.is_missing(address)
            && let Some((python, _)) = Python::having("duckdb").next()
        {
            return InPython::connect(&python, &options, timeout, classify).map(Self::Python);
        }
        Adbc::connect(&DRIVER, address, options, timeout, |error| {
            classify(error.message)
        })
        .map(Self::Library)
    }

    fn run(&mut self, sql: &str, max_rows: usize) -> Result<Vec<Row>, Fault> {
        match self {
            Self::Library(driver) => Ok(driver.run(sql, max_rows)?.rows),
            Self::Python(driver) => driver.run(sql, max_rows),
        }
    }
}

struct DuckDb {
    driver: Driver,
    reads_files: bool,
}

pub fn connect(address: &Address, timeout: Duration) -> Connected {
    // A whole path is never taken for a URL or an extension's name.
    let path = std::fs::canonicalize(&address.shown);
    let path = path.map_err(|error| Fault::Unreachable(cause(&error)))?;
    let reads_files = address.switch("external_access")?.unwrap_or(false);
    let options = [
        ("path", &*path.to_string_lossy()),
        ("access_mode", "READ_ONLY"),
        ("autoinstall_known_extensions", "false"),
        ("custom_user_agent", TAG),
    ]
    .map(|(key, value)| (key.to_owned(), value.to_owned()));
    let mut driver = Driver::connect(address, options.into(), timeout)?;
    driver.run("SET TimeZone = 'UTC'", 0)?;
    if let Some(schema) = &address.scope.schema {
        // A schema that is gone shows as its missing tables.
        let schema = DuckDbSql.string(&DuckDbSql.name(schema));
        driver.run(&format!("SET search_path = {schema}"), 0).ok();
    }
    if !reads_files {
        driver.run("SET enable_external_access = false", 0)?;
    }
    Ok(Box::new(DuckDb {
        driver,
        reads_files,
    }))
}

fn classify(message: String) -> Fault {
    let kind = message.split_once(" Error: ").map(|(kind, _)| kind);
    // Arrow puts its own words before an error that comes with a later batch.
    let kind = kind
        .and_then(|kind| kind.rsplit(": ").next())
        .unwrap_or("Unknown");
    match kind {
        "Permission" => Fault::Query(format!(
            "{}; to read other files, end the URL with ?external_access=true",
            cause(&message)
        )),
        "Parser" | "Binder" | "Catalog" | "Not implemented" => Fault::Query(message),
        "Out of Memory" | "IO" | "INTERRUPT" => Fault::Stopped(message),
        _ => Fault::Row {
            code: format!("{kind} Error"),
            message,
        },
    }
}

impl Client for DuckDb {
    fn run(&mut self, sql: &str, max_rows: usize) -> Result<Vec<Row>, Fault> {
        self.driver.run(sql, max_rows)
    }

    /// The driver runs several statements, and a read-only database does not stop `COPY` to a file.
    fn vet(&mut self, sql: &str) -> Result<String, Fault> {
        match self.reads_files && sql.contains(';') {
            true => Err(refusal(
                "has a `;`, which is refused with external_access; write chr(59)",
            )),
            false => Ok(in_brackets(sql)),
        }
    }

    fn tables(&mut self, scope: &Scope, name: Option<&str>) -> Result<Catalog, Fault> {
        let sql = format!(
            "SELECT schema_name, table_name, column_name, data_type,
                CASE WHEN NOT is_nullable THEN 'NO' END, comment, database_name
            FROM duckdb_columns() WHERE {OWN} AND NOT internal{} ORDER BY column_index",
            named(
                &DuckDbSql,
                &[
                    ("schema_name", scope.schema.as_deref()),
                    ("table_name", name)
                ]
            )
        );
        let rows = self.run(&sql, usize::MAX)?;
        // With two parts, a schema that is named like the file would be ambiguous.
        let database = rows.first().map_or("", |row| cells::<7>(row)[6]);
        let sql = |schema: &str, table: &str| {
            [database, schema, table]
                .map(|part| DuckDbSql.name(part))
                .join(".")
        };
        // Elsewhere a `BIT` is a boolean, so it goes by its other name.
        Ok(Catalog::of_columns(&rows, sql, |column, _| {
            if column.kind.trim_end_matches(['[', ']']) == "BIT" {
                column.kind = column.kind.replacen("BIT", "BITSTRING", 1);
            }
        }))
    }

    fn describe(&mut self, _: &Scope, catalog: &mut Catalog) -> Result<(), Fault> {
        let mut all = |sql: String| self.run(&sql, usize::MAX);
        catalog.add_comments(&all(format!(
            "SELECT schema_name, table_name, comment FROM duckdb_tables() WHERE {OWN}
            UNION ALL SELECT schema_name, view_name, comment FROM duckdb_views() WHERE {OWN}"
        ))?);
        catalog.add_views(&all(format!(
            "SELECT schema_name, view_name, sql FROM duckdb_views() WHERE {OWN}"
        ))?);
        // A foreign key cannot lead out of its schema.
        catalog.add_keys(&all(format!(
            "SELECT schema_name, table_name, constraint_index, constraint_type,
                constraint_column_names[i], schema_name, referenced_table, referenced_column_names[i]
            FROM duckdb_constraints(), generate_series(1, len(constraint_column_names)) AS s(i)
            WHERE {OWN} AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY')
            ORDER BY 1, 2, 3, i"
        ))?);
        let checks = all(format!(
            "SELECT schema_name, table_name, constraint_text FROM duckdb_constraints()
            WHERE {OWN} AND constraint_type = 'CHECK' ORDER BY constraint_index"
        ))?;
        catalog.add(&checks, |table, row| {
            table.constraints.push(cells::<3>(row)[2].into())
        });
        Ok(())
    }

    fn history(&mut self, _: Timestamp, _: &mut dyn FnMut(PastQuery)) -> Result<Extent, Fault> {
        Ok(Extent::default())
    }

    fn last_change(&mut self, _: &Described) -> Result<Option<Timestamp>, Fault> {
        Ok(None)
    }

    fn has_row_policy(&mut self, _: [&str; 3], _: &str) -> Result<bool, Fault> {
        Ok(false)
    }
}
