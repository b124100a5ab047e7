//! Trino's tables and its recent queries. It knows no keys and no tags.

use jiff::Timestamp;

use super::client::Trino;
use super::dialect::TrinoSql;
use super::nested;
use crate::driver::inspection::time;
use crate::warehouse::catalog::{Catalog, Described};
use crate::warehouse::{Client, Fault, Scope, TAG, cells, history, if_allowed, members};
use crate::{Dialect, Extent, PastQuery, Row};

const ALL: usize = usize::MAX;

/// Its names are in lower case, and only a plain comparison spares it reading the whole catalog.
fn equal(columns: &[(&str, Option<&str>)]) -> String {
    let condition = |(column, name): &(&str, Option<&str>)| {
        Some(format!(
            " AND {column} = {}",
            TrinoSql.string(&(*name)?.to_lowercase())
        ))
    };
    columns.iter().filter_map(condition).collect()
}

fn catalog_of(scope: &Scope) -> String {
    TrinoSql.name(scope.database.as_deref().unwrap_or(""))
}

impl Client for Trino {
    fn run(&mut self, sql: &str, max_rows: usize) -> Result<Vec<Row>, Fault> {
        self.answer(sql, max_rows)
    }

    /// A request holds one statement, and only a query begins like one.
    fn vet(&mut self, sql: &str) -> Result<String, Fault> {
        Ok(sql.to_owned())
    }

    fn tables(&mut self, scope: &Scope, name: Option<&str>) -> Result<Catalog, Fault> {
        let catalog = catalog_of(scope);
        let sql = format!(
            "SELECT table_schema, table_name, column_name, data_type, is_nullable, comment
            FROM {catalog}.information_schema.columns
            WHERE table_schema <> 'information_schema'{} ORDER BY ordinal_position",
            equal(&[
                ("table_schema", scope.schema.as_deref()),
                ("table_name", name)
            ])
        );
        Ok(Catalog::of_columns(
            &self.run(&sql, ALL)?,
            |schema, table| {
                format!(
                    "{catalog}.{}.{}",
                    TrinoSql.name(schema),
                    TrinoSql.name(table)
                )
            },
            |column, _| {
                column.kind = members::quoted(&column.kind);
                column.read_as = nested::readable(column);
            },
        ))
    }

    fn describe(&mut self, scope: &Scope, catalog: &mut Catalog) -> Result<(), Fault> {
        let (database, schema) = (scope.database.as_deref(), scope.schema.as_deref());
        let own = equal(&[("catalog_name", database), ("schema_name", schema)]);
        let views = format!(
            "SELECT table_schema, table_name, view_definition FROM {}.information_schema.views WHERE true{}",
            catalog_of(scope),
            equal(&[("table_schema", schema)])
        );
        catalog.add_views(&self.run(&views, ALL)?);
        let mut metadata = |list: &str, table: &str| {
            let sql =
                format!("SELECT schema_name, {list} FROM system.metadata.{table} WHERE true{own}");
            if_allowed(self.run(&sql, ALL))
        };
        catalog.add_views(&metadata("name, definition", "materialized_views")?);
        catalog.add_comments(&metadata("table_name, comment", "table_comments")?);
        Ok(())
    }

    fn history(
        &mut self,
        since: Timestamp,
        each: &mut dyn FnMut(PastQuery),
    ) -> Result<Extent, Fault> {
        let sql = format!(
            "SELECT query, \"user\", NULL, NULL, CAST(to_unixtime(max(created)) AS bigint), count(*),
                CAST(to_unixtime(min(created)) AS bigint)
            FROM system.runtime.queries WHERE state = 'FINISHED' AND source IS DISTINCT FROM '{TAG}'
                AND created >= from_unixtime({})
            GROUP BY query, \"user\", CAST(created AS date)",
            since.as_second()
        );
        let rows = self.run(&sql, ALL)?;
        history::give(&rows, usize::MAX, each);
        Ok(Extent {
            since: rows.iter().filter_map(|row| time(Some(cells::<7>(row)[6]))).min(),
            gaps: vec![
                "Trino remembers only its last queries (query.max-history), and may hide those of other \
                 users; for more, give `discover` the log of an event listener"
                    .into(),
            ],
        })
    }

    /// Iceberg's connector lists the commits. A `replace` only compacts files.
    fn last_change(&mut self, table: &Described) -> Result<Option<Timestamp>, Fault> {
        let sql = format!(
            "SELECT CAST(to_unixtime(max(s.committed_at)) AS bigint) FROM {0}$snapshots\" AS s
            JOIN {0}$history\" AS h ON h.snapshot_id = s.snapshot_id
            WHERE h.is_current_ancestor AND s.operation <> 'replace'",
            table.sql.strip_suffix('"').unwrap_or_default()
        );
        let rows = match self.run(&sql, 1) {
            // Other connectors each refuse the name in a way of their own.
            Err(Fault::Query(_) | Fault::Row { .. }) => return Ok(None),
            rows => rows?,
        };
        Ok(rows.first().and_then(|row| time(Some(cells::<1>(row)[0]))))
    }

    /// Its access control tells a client of no filter.
    fn has_row_policy(&mut self, _: [&str; 3], _: &str) -> Result<bool, Fault> {
        Ok(false)
    }
}
