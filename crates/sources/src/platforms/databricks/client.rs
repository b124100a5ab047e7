//! Unity Catalog's tables and history.

use jiff::{SignedDuration, Timestamp};

use super::api::Databricks;
use super::dialect::SparkSql;
use crate::driver::inspection::time;
use crate::warehouse::catalog::{Attribute, Catalog, Described};
use crate::warehouse::{
    Client, Fault, Scope, TAG, cells, history, if_allowed, in_brackets, members, named, refusal,
    refuse_escaped_quotes,
};
use crate::{Dialect, Extent, PastQuery, Row, Storage};

const ALL: usize = usize::MAX;
/// An answer may have 25 MiB, so the history is read in pages of this many queries at most.
const PAGE: usize = 2000;

fn catalog_of(scope: &Scope) -> String {
    SparkSql.name(scope.database.as_deref().unwrap_or(""))
}

fn complete(column: &mut Attribute, _: &Row) {
    if let Some((text, _)) = column
        .kind
        .split_once(" collate ")
        .filter(|_| column.storage == Storage::Text)
    {
        column.kind = text.to_owned();
        column.read_as = Some(format!(
            "{} COLLATE UTF8_BINARY",
            SparkSql.name(&column.name)
        ));
    }
    // The spaces that fill up a `char` are no part of its value, as on other platforms.
    if column.kind.to_lowercase().starts_with("char(") {
        let text = (column.read_as.take()).unwrap_or_else(|| SparkSql.name(&column.name));
        column.read_as = Some(format!("rtrim({text})"));
    }
    if column.storage == Storage::Nested {
        column.kind = members::quoted(&column.kind);
    }
    if column.kind.eq_ignore_ascii_case("timestamp") {
        column.storage = Storage::Timestamp { zoned: true };
    }
}

impl Client for Databricks {
    fn run(&mut self, sql: &str, max_rows: usize) -> Result<Vec<Row>, Fault> {
        self.answer(sql, max_rows)
    }

    fn vet(&mut self, sql: &str) -> Result<String, Fault> {
        refuse_escaped_quotes(sql)?;
        match sql.contains("${") {
            true => Err(refusal("has a `${`, which Spark would fill in")),
            false => Ok(in_brackets(sql)),
        }
    }

    fn tables(&mut self, scope: &Scope, name: Option<&str>) -> Result<Catalog, Fault> {
        let catalog = catalog_of(scope);
        let sql = format!(
            "SELECT table_schema, table_name, column_name, full_data_type, is_nullable, comment
            FROM {catalog}.information_schema.columns
            WHERE table_schema <> 'information_schema'{} ORDER BY ordinal_position",
            named(
                &SparkSql,
                &[
                    ("table_schema", scope.schema.as_deref()),
                    ("table_name", name)
                ]
            )
        );
        let quoted = |schema: &str, table: &str| {
            format!(
                "{catalog}.{}.{}",
                SparkSql.name(schema),
                SparkSql.name(table)
            )
        };
        Ok(Catalog::of_columns(&self.run(&sql, ALL)?, quoted, complete))
    }

    fn describe(&mut self, scope: &Scope, catalog: &mut Catalog) -> Result<(), Fault> {
        let info = format!("{}.information_schema", catalog_of(scope));
        let own = |column: &str| named(&SparkSql, &[(column, scope.schema.as_deref())]);
        let mut all = |sql: String| self.run(&sql, ALL);
        catalog.add_comments(&all(format!(
            "SELECT table_schema, table_name, comment FROM {info}.tables WHERE true{}",
            own("table_schema")
        ))?);
        catalog.add_views(&all(format!(
            "SELECT table_schema, table_name, view_definition, table_owner
            FROM {info}.views JOIN {info}.tables USING (table_schema, table_name) WHERE true{}",
            own("table_schema")
        ))?);
        catalog.add_keys(&all(format!(
            "SELECT k.table_schema, k.table_name, k.constraint_name, c.constraint_type, k.column_name,
                p.table_schema, p.table_name, p.column_name
            FROM {info}.key_column_usage k
            JOIN {info}.table_constraints c
                ON c.constraint_schema = k.constraint_schema AND c.constraint_name = k.constraint_name
            LEFT JOIN {info}.referential_constraints r
                ON r.constraint_schema = k.constraint_schema AND r.constraint_name = k.constraint_name
            LEFT JOIN {info}.key_column_usage p
                ON p.constraint_catalog = r.unique_constraint_catalog
                AND p.constraint_schema = r.unique_constraint_schema AND p.constraint_name = r.unique_constraint_name
                AND p.ordinal_position = k.position_in_unique_constraint
            WHERE true{} ORDER BY 1, 2, 3, k.ordinal_position",
            own("k.table_schema")
        ))?);
        catalog.add_tags(&if_allowed(all(format!(
            "SELECT * FROM (
                SELECT schema_name, table_name, column_name, tag_name, tag_value FROM {info}.column_tags
                UNION ALL SELECT schema_name, table_name, NULL, tag_name, tag_value FROM {info}.table_tags
            ) WHERE true{} ORDER BY tag_name",
            own("schema_name")
        )))?);
        Ok(())
    }

    fn history(
        &mut self,
        since: Timestamp,
        each: &mut dyn FnMut(PastQuery),
    ) -> Result<Extent, Fault> {
        // Later queries, and those that are still being filed, would shift the pages.
        let until = Timestamp::now() - SignedDuration::from_hours(1);
        let mut hidden = false;
        for page in 0.. {
            let sql = format!(
                "SELECT statement_text, executed_by, NULL, NULL, unix_seconds(max(start_time)), count(*)
                FROM system.query.history
                WHERE start_time BETWEEN {} AND {} AND execution_status = 'FINISHED'
                    AND NOT startswith(coalesce(statement_text, ''), '/* {TAG} */')
                GROUP BY statement_text, executed_by, CAST(start_time AS DATE)
                ORDER BY max(start_time), 2, 1 LIMIT {PAGE} OFFSET {}",
                SparkSql.moment(since.as_microsecond()),
                SparkSql.moment(until.as_microsecond()),
                page * PAGE
            );
            let mut rows = self.run(&sql, ALL)?;
            let count = rows.len();
            rows.retain(|row| !matches!(cells(row), ["" | "<Redacted>" | "<REDACTED>"]));
            hidden |= rows.len() < count;
            history::give(&rows, usize::MAX, each);
            if count < PAGE {
                break;
            }
        }
        let gap = "system.query.history hides the text of some queries from this user";
        Ok(Extent {
            since: Some(since),
            gaps: Vec::from_iter(hidden.then(|| gap.into())),
        })
    }

    /// Delta's log tells a change of rows from upkeep such as `OPTIMIZE`. A view has none.
    fn last_change(&mut self, table: &Described) -> Result<Option<Timestamp>, Fault> {
        let sql = format!(
            "SELECT unix_seconds(max(timestamp)) FROM (DESCRIBE HISTORY {})
            WHERE operation IN ('WRITE', 'MERGE', 'UPDATE', 'DELETE', 'TRUNCATE', 'STREAMING UPDATE',
                'COPY INTO', 'RESTORE', 'CLONE') OR operation LIKE '% AS SELECT'",
            table.sql
        );
        let rows = if_allowed(self.run(&sql, 1))?;
        Ok(rows.first().and_then(|row| time(Some(cells::<1>(row)[0]))))
    }

    fn has_row_policy(&mut self, place: [&str; 3], _: &str) -> Result<bool, Fault> {
        let [catalog, schema, name] = place;
        let sql = format!(
            "SELECT 1 FROM {}.information_schema.row_filters WHERE true{}",
            SparkSql.name(catalog),
            named(
                &SparkSql,
                &[("table_schema", Some(schema)), ("table_name", Some(name))]
            )
        );
        Ok(!self.run(&sql, 1)?.is_empty())
    }
}
