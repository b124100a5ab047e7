//! Redshift's tables and history.

use jiff::Timestamp;

use super::connection::Redshift;
use super::dialect::RedshiftSql;
use crate::driver::inspection::time;
use crate::warehouse::catalog::{Attribute, Catalog, Described};
use crate::warehouse::{
    Client, Fault, Scope, TAG, cells, history, in_brackets, named, refusal, refuse_escaped_quotes,
};
use crate::{Dialect, Extent, PastQuery, Row, Storage};

const ALL: usize = usize::MAX;
const LONGEST_QUERY: usize = 4000;
const RELATIONS: &str =
    "pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace";

/// Its catalog gives a type's sizes in columns of their own.
fn complete(column: &mut Attribute, row: &Row) {
    let [.., length, precision, scale, collation] = cells::<10>(row);
    match column.storage {
        _ if column.kind.contains('(') => {}
        Storage::Text if !length.is_empty() => column.kind += &format!("({length})"),
        Storage::Decimal if !scale.is_empty() => column.kind += &format!("({precision},{scale})"),
        _ => {}
    }
    let own = RedshiftSql.name(&column.name);
    if collation == "case_insensitive" {
        column.read_as = Some(format!("COLLATE({own}, 'case_sensitive')"));
    }
}

impl Client for Redshift {
    fn run(&mut self, sql: &str, max_rows: usize) -> Result<Vec<Row>, Fault> {
        self.answer(sql, max_rows)
    }

    /// A second statement could end the read-only transaction.
    fn vet(&mut self, sql: &str) -> Result<String, Fault> {
        refuse_escaped_quotes(sql)?;
        match sql.contains(';') {
            true => Err(refusal("has a `;`; in a text, write chr(59)")),
            false => Ok(in_brackets(sql)),
        }
    }

    /// The view has external tables and late-binding views too, which `pg_attribute` lacks.
    fn tables(&mut self, scope: &Scope, name: Option<&str>) -> Result<Catalog, Fault> {
        let sql = format!(
            "SELECT table_schema, table_name, column_name, data_type, is_nullable, remarks,
                character_maximum_length, numeric_precision, numeric_scale, collation_name
            FROM svv_columns WHERE table_schema <> 'information_schema' AND table_schema !~ '^pg_'{}
            ORDER BY ordinal_position",
            named(
                &RedshiftSql,
                &[
                    ("table_schema", scope.schema.as_deref()),
                    ("table_name", name)
                ]
            )
        );
        let quoted = |schema: &str, table: &str| {
            format!("{}.{}", RedshiftSql.name(schema), RedshiftSql.name(table))
        };
        Ok(Catalog::of_columns(&self.run(&sql, ALL)?, quoted, complete))
    }

    fn describe(&mut self, scope: &Scope, catalog: &mut Catalog) -> Result<(), Fault> {
        let own = named(&RedshiftSql, &[("n.nspname", scope.schema.as_deref())]);
        let mut all = |list: &str, rest: &str| {
            let sql = format!(
                "SELECT n.nspname, c.relname, {list} FROM {RELATIONS} {rest}{own} ORDER BY 3"
            );
            self.run(&sql, ALL)
        };
        catalog.add_comments(&all(
            "d.description",
            "JOIN pg_catalog.pg_description d ON d.objoid = c.oid WHERE d.objsubid = 0",
        )?);
        catalog.add_views(&all(
            "pg_get_viewdef(c.oid), pg_get_userbyid(c.relowner)",
            "WHERE c.relkind = 'v' AND n.nspname !~ '^(pg_|information_schema)'",
        )?);
        let keys = all(
            "pg_get_constraintdef(k.oid)",
            "JOIN pg_catalog.pg_constraint k ON k.conrelid = c.oid WHERE k.contype IN ('p', 'u', 'f')",
        )?;
        catalog.add(&keys, |table, row| {
            table.constraints.push(cells::<3>(row)[2].into())
        });
        Ok(())
    }

    fn history(
        &mut self,
        since: Timestamp,
        each: &mut dyn FnMut(PastQuery),
    ) -> Result<Extent, Fault> {
        let sql = format!(
            "SELECT h.query_text, TRIM(u.usename), TRIM(h.database_name), NULL,
                CAST(EXTRACT(EPOCH FROM MAX(h.start_time)) AS bigint), COUNT(*)
            FROM sys_query_history h JOIN pg_catalog.pg_user u ON u.usesysid = h.user_id
            WHERE h.start_time >= {} AND TRIM(h.status) = 'success' AND h.user_id > 1
                AND COALESCE(TRIM(h.query_label), '') <> '{TAG}' AND TRIM(h.query_type) NOT IN ('UTILITY', 'OTHER')
            GROUP BY h.query_text, u.usename, h.database_name, CAST(h.start_time AS date)",
            RedshiftSql.moment(since.as_microsecond())
        );
        let mut rows = self.run(&sql, ALL)?;
        // It writes a line break as `\n`, so the length is judged before that is undone.
        for row in &mut rows {
            let is_cut_off = cells::<1>(row)[0].chars().count() >= LONGEST_QUERY;
            row[0] = row[0]
                .take()
                .map(|sql| sql.replace("\\n", "\n").replace("\\r", "\r"));
            history::give(
                std::slice::from_ref(row),
                if is_cut_off { 0 } else { usize::MAX },
                each,
            );
        }
        let others = "SELECT 1 FROM sys_query_history WHERE user_id <>
            (SELECT usesysid FROM pg_catalog.pg_user WHERE usename = current_user) LIMIT 1";
        let gap =
            "it shows no other user's queries; run `ALTER USER` with `SYSLOG ACCESS UNRESTRICTED`";
        let gaps = Vec::from_iter(self.run(others, 1)?.is_empty().then(|| gap.into()));
        let first = rows.iter().filter_map(|row| time(row[4].as_deref())).min();
        Ok(Extent { since: first, gaps })
    }

    fn last_change(&mut self, _: &Described) -> Result<Option<Timestamp>, Fault> {
        Ok(None)
    }

    /// `svv_rls_relation` is only for those whom no policy binds.
    fn has_row_policy(&mut self, _: [&str; 3], sql: &str) -> Result<bool, Fault> {
        crate::warehouse::plan_shows(self, sql, "RLS SecureScan")
    }
}
