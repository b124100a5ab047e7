//! Snowflake's tables and history.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::dialect::SnowflakeSql;
use crate::driver::inspection::number;
use crate::warehouse::adbc::Adbc;
use crate::warehouse::catalog::{Attribute, Catalog, Described};
use crate::warehouse::{
    Client, Fault, Scope, TAG, cells, history, if_allowed, in_brackets, refusal,
};
use crate::{Dialect, Extent, PastQuery, Precision, Row, Storage};

const ALL: usize = usize::MAX;
const LONGEST_TEXT: usize = 16_777_216;
const LONGEST_QUERY: usize = 100_000;

pub struct Snowflake(pub Adbc);

/// As the user would write it: a plain name stands for its capitals, and one in quotes for itself.
pub fn name(written: &str) -> String {
    let is_plain = written.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && written
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_$".contains(c));
    match is_plain {
        true => written.to_uppercase(),
        false => SnowflakeSql.name(written.trim_matches('"')),
    }
}

fn database_of(scope: &Scope) -> String {
    let name = name(scope.database.as_deref().unwrap_or(""));
    if name.starts_with('"') {
        name
    } else {
        SnowflakeSql.name(&name)
    }
}

/// Only plain comparisons spare it reading the whole catalog.
fn among(columns: &[(&str, Option<&str>)]) -> String {
    let condition = |(column, name): &(&str, Option<&str>)| {
        let name = (*name)?.trim_matches('"');
        let spellings = BTreeSet::from([name.into(), name.to_uppercase(), name.to_lowercase()]);
        let spellings = Vec::from_iter(spellings.iter().map(|own| SnowflakeSql.string(own)));
        Some(format!(" AND {column} IN ({})", spellings.join(", ")))
    };
    columns.iter().filter_map(condition).collect()
}

/// Its catalog gives a type's sizes in columns of their own.
fn complete(column: &mut Attribute, row: &Row) {
    let [.., length, precision, scale, collation] = cells::<10>(row);
    let own = SnowflakeSql.name(&column.name);
    match column.kind.as_str() {
        "NUMBER" => {
            column.kind = format!("NUMBER({precision},{scale})");
            if scale == "0" {
                column.storage = Storage::Integer;
            }
        }
        "TEXT" => {
            column.kind = match length.parse::<usize>() {
                Ok(length) if length < LONGEST_TEXT => format!("VARCHAR({length})"),
                _ => "VARCHAR".into(),
            };
            column.read_as = (!collation.is_empty()).then(|| format!("COLLATE({own}, '')"));
        }
        "FLOAT" => column.storage = Storage::Float(Precision::Double),
        "GEOGRAPHY" | "GEOMETRY" => column.read_as = Some(format!("ST_ASWKT({own})")),
        "VECTOR" => column.read_as = Some(format!("CAST({own} AS ARRAY)")),
        _ => {}
    }
}

impl Snowflake {
    /// Only `SHOW` lists a key's columns. The rows are as [`Catalog::add_keys`] takes them.
    fn keys(&mut self, schema: &str, shown: &str, kind: &str) -> Result<Vec<Row>, Fault> {
        let answer = self
            .0
            .run(&format!("SHOW {shown} KEYS IN SCHEMA {schema}"), ALL)?;
        let (own, key) = match shown {
            "IMPORTED" => ("fk_", "fk_name"),
            _ => ("", "constraint_name"),
        };
        let row = |row: &Row| {
            let cell = |start: &str, name: &str| {
                let is_it = |own: &String| own.eq_ignore_ascii_case(&format!("{start}{name}"));
                row[answer.names.iter().position(is_it)?].clone()
            };
            vec![
                cell(own, "schema_name"),
                cell(own, "table_name"),
                cell("", key),
                Some(kind.to_owned()),
                cell(own, "column_name"),
                cell("pk_", "schema_name"),
                cell("pk_", "table_name"),
                cell("pk_", "column_name"),
                cell("", "key_sequence"),
            ]
        };
        let mut rows = Vec::from_iter(answer.rows.iter().map(row));
        rows.sort_by_key(|row| (row[..3].to_vec(), number(row[8].as_deref())));
        Ok(rows)
    }
}

impl Client for Snowflake {
    fn run(&mut self, sql: &str, max_rows: usize) -> Result<Vec<Row>, Fault> {
        Ok(self.0.run(sql, max_rows)?.rows)
    }

    fn vet(&mut self, sql: &str) -> Result<String, Fault> {
        let mut words = sql.split(|c: char| !c.is_alphanumeric() && c != '_');
        if sql.contains("->>") {
            Err(refusal("has `->>`, which chains statements"))
        } else if words.any(|word| word.eq_ignore_ascii_case("nextval")) {
            Err(refusal("advances a sequence"))
        } else {
            Ok(in_brackets(sql))
        }
    }

    fn tables(&mut self, scope: &Scope, name: Option<&str>) -> Result<Catalog, Fault> {
        let database = database_of(scope);
        let columns = |conditions: String| {
            format!(
                "SELECT table_schema, table_name, column_name, data_type, is_nullable, comment,
                    character_maximum_length, numeric_precision, numeric_scale, collation_name
                FROM {database}.information_schema.columns
                WHERE table_schema <> 'INFORMATION_SCHEMA'{conditions} ORDER BY ordinal_position"
            )
        };
        let names = [
            ("table_schema", scope.schema.as_deref()),
            ("table_name", name),
        ];
        let mut rows = self.run(&columns(among(&names)), ALL)?;
        if rows.is_empty() {
            rows = self.run(
                &columns(crate::warehouse::named(&SnowflakeSql, &names)),
                ALL,
            )?;
        }
        let sql = |schema: &str, table: &str| {
            format!(
                "{database}.{}.{}",
                SnowflakeSql.name(schema),
                SnowflakeSql.name(table)
            )
        };
        Ok(Catalog::of_columns(&rows, sql, complete))
    }

    fn describe(&mut self, scope: &Scope, catalog: &mut Catalog) -> Result<(), Fault> {
        let database = database_of(scope);
        let schemas = BTreeSet::from_iter(catalog.0.keys().map(|(schema, _)| schema.clone()));
        let list = Vec::from_iter(schemas.iter().map(|own| SnowflakeSql.string(own))).join(", ");
        let mut select = |columns: &str, view: &str| {
            let sql = format!(
                "SELECT table_schema, table_name, {columns} FROM {database}.information_schema.{view}
                WHERE table_schema IN ({list})"
            );
            self.run(&sql, ALL)
        };
        catalog.add_comments(&select("comment", "tables")?);
        catalog.add_views(&select("view_definition, table_owner", "views")?);
        for schema in &schemas {
            let schema = format!("{database}.{}", SnowflakeSql.name(schema));
            for (shown, kind) in [
                ("PRIMARY", "PRIMARY KEY"),
                ("UNIQUE", "UNIQUE"),
                ("IMPORTED", "FOREIGN KEY"),
            ] {
                catalog.add_keys(&self.keys(&schema, shown, kind)?);
            }
        }
        let tags = format!(
            "SELECT object_schema, object_name, column_name, tag_name, tag_value
            FROM snowflake.account_usage.tag_references
            WHERE object_deleted IS NULL AND domain IN ('TABLE', 'COLUMN'){} ORDER BY tag_name",
            among(&[("object_database", scope.database.as_deref())])
        );
        catalog.add_tags(&if_allowed(self.run(&tags, ALL))?);
        Ok(())
    }

    fn history(
        &mut self,
        since: Timestamp,
        each: &mut dyn FnMut(PastQuery),
    ) -> Result<Extent, Fault> {
        let sql = format!(
            "SELECT ANY_VALUE(query_text), user_name, database_name, schema_name,
                DATE_PART(epoch_second, MAX(start_time)), COUNT(*)
            FROM snowflake.account_usage.query_history
            WHERE start_time >= {} AND execution_status = 'SUCCESS' AND COALESCE(query_tag, '') <> '{TAG}'
                AND query_type IN ('SELECT', 'INSERT', 'MULTI_TABLE_INSERT', 'UPDATE', 'DELETE', 'MERGE',
                    'COPY', 'UNLOAD', 'CREATE_TABLE_AS_SELECT')
            GROUP BY COALESCE(query_parameterized_hash, query_text), user_name, database_name,
                schema_name, CAST(start_time AS DATE)",
            SnowflakeSql.moment(since.as_microsecond())
        );
        let rows = match self.run(&sql, ALL) {
            Err(Fault::Query(why)) if why.contains("not authorized") => {
                return Ok(Extent::none(
                    "this role may not see the account's history; run \
                     `GRANT DATABASE ROLE SNOWFLAKE.GOVERNANCE_VIEWER TO ROLE` this role",
                ));
            }
            rows => rows?,
        };
        history::give(&rows, LONGEST_QUERY, each);
        Ok(Extent {
            since: Some(since),
            gaps: Vec::new(),
        })
    }

    /// `LAST_ALTERED` also moves with DDL and with Snowflake's own maintenance.
    fn last_change(&mut self, _: &Described) -> Result<Option<Timestamp>, Fault> {
        Ok(None)
    }

    /// `POLICY_REFERENCES` shows nothing to a role that may only read.
    fn has_row_policy(&mut self, _: [&str; 3], sql: &str) -> Result<bool, Fault> {
        crate::warehouse::plan_shows(self, sql, "(+ RowAccessPolicy)")
    }
}
