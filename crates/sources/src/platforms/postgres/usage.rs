//! Views, and `pg_stat_statements`.

use std::collections::HashMap;

use contract::address::Place;

use super::connection::PostgresDriver;
use crate::driver::inspection::{Inspection, number, time};
use crate::{Error, Extent, History, PastQuery, Relation, Row, Usage};

const RELATIONS: &str = "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
    AND NOT EXISTS (SELECT FROM pg_depend d
        WHERE d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e')";
const EXTENSION: &str = "SELECT quote_ident(n.nspname) FROM pg_extension e
    JOIN pg_namespace n ON n.oid = e.extnamespace WHERE e.extname = 'pg_stat_statements'";
/// Each role's `search_path` here, by the most specific setting.
const SEARCH_PATHS: &str = "SELECT r.rolname, coalesce(
    (SELECT substr(setting, length('search_path=') + 1)
        FROM pg_db_role_setting s, unnest(s.setconfig) setting
        WHERE starts_with(setting, 'search_path=') AND s.setrole IN (r.oid, 0)
            AND s.setdatabase IN ((SELECT oid FROM pg_database WHERE datname = current_database()), 0)
        ORDER BY s.setrole = 0, s.setdatabase = 0 LIMIT 1),
    (SELECT boot_val
        FROM pg_settings WHERE name = 'search_path'))
    FROM pg_roles r";
const NOT_PRELOADED: &str = "55000";
const NO_SUCH_TABLE: &str = "42P01";

impl Usage for Inspection<PostgresDriver> {
    fn place(&self) -> Place {
        self.place.clone()
    }

    fn relations(&mut self) -> Result<Vec<Relation>, Error> {
        let columns = format!(
            "SELECT n.nspname, c.relname, a.attname FROM {RELATIONS}
            JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
            WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT c.relispartition ORDER BY a.attnum"
        );
        let views = format!(
            "SELECT n.nspname, c.relname, pg_get_viewdef(c.oid), pg_get_userbyid(c.relowner)
            FROM {RELATIONS} WHERE c.relkind IN ('v', 'm')"
        );
        self.relations_of(&columns, &views)
    }

    fn history_kind(&self) -> Option<History> {
        Some(History::Counts)
    }

    fn history(&mut self, each: &mut dyn FnMut(PastQuery)) -> Result<Extent, Error> {
        let not_kept = |why: &str| Ok(Extent::none(why));
        let Some(schema) = self.rows(EXTENSION)?.concat().pop().flatten() else {
            return not_kept(
                "this database lacks the extension pg_stat_statements; add it to \
                 shared_preload_libraries, and run `CREATE EXTENSION pg_stat_statements` here",
            );
        };
        // A role that was dropped reads nothing any more.
        let statements = format!(
            "SELECT r.rolname, s.query, s.calls FROM {schema}.pg_stat_statements s
            JOIN pg_roles r ON r.oid = s.userid
            JOIN pg_database d ON d.oid = s.dbid AND d.datname = current_database()"
        );
        let Some(statements) = self.rows_unless(&statements, &[NOT_PRELOADED])? else {
            return not_kept(
                "pg_stat_statements is not loaded; add it to shared_preload_libraries, and restart the server",
            );
        };
        let paths = search_paths(self.rows(SEARCH_PATHS)?, &statements);
        let (mut hidden, mut lost) = (0, 0);
        for row in &statements {
            match row[1].as_deref() {
                Some("<insufficient privilege>") => hidden += 1,
                None | Some("") => lost += 1,
                Some(sql) => each(PastQuery {
                    sql,
                    user: row[0].as_deref(),
                    search_path: paths.get(&row[0]).map_or(&[], Vec::as_slice),
                    calls: number(row[2].as_deref()),
                    ..PastQuery::default()
                }),
            }
        }

        let mut extent = Extent::default();
        if hidden > 0 {
            extent.gaps.push(format!(
                "pg_stat_statements hides the queries of other roles from this one ({hidden} of {}); \
                 run `GRANT pg_read_all_stats TO` this role",
                statements.len()
            ));
        }
        if lost > 0 {
            (extent.gaps).push(format!(
                "pg_stat_statements has lost the text of {lost} of its queries"
            ));
        }
        if self.rows("SELECT current_setting('pg_stat_statements.track')")?
            == [[Some("none".into())]]
        {
            (extent.gaps)
                .push("pg_stat_statements.track is `none`, so new queries are not counted".into());
        }
        // The view came with PostgreSQL 14.
        let info = format!(
            "SELECT dealloc, extract(epoch FROM stats_reset) FROM {schema}.pg_stat_statements_info"
        );
        let info = self.rows_unless(&info, &[NO_SUCH_TABLE])?;
        if let Some([evictions, reset]) = info
            .as_ref()
            .and_then(|rows| rows.first())
            .map(Vec::as_slice)
        {
            extent.since = time(reset.as_deref());
            if number(evictions.as_deref()) > 0 {
                extent.gaps.push(
                    "pg_stat_statements was full and has evicted its rarest queries; raise pg_stat_statements.max"
                        .into(),
                );
            }
        }
        Ok(extent)
    }
}

/// A role that sets its own path in its sessions has none here, so its tables may be in any schema.
fn search_paths(settings: Vec<Row>, statements: &[Row]) -> HashMap<Option<String>, Vec<String>> {
    let schemas = |row: &Row| {
        let written = row[1].as_deref().unwrap_or_default().split(',');
        Vec::from_iter(written.map(|schema| match schema.trim().trim_matches('"') {
            "$user" => row[0].clone().unwrap_or_default(),
            schema => schema.to_owned(),
        }))
    };
    let mut paths = HashMap::from_iter(settings.iter().map(|row| (row[0].clone(), schemas(row))));
    for row in statements {
        let sql = row[1].as_deref().unwrap_or_default().to_lowercase();
        // This program's own `SET LOCAL` is among them.
        let is_own = sql.ends_with("local search_path = pg_catalog");
        if sql.trim_start().starts_with("set") && sql.contains("search_path") && !is_own {
            paths.remove(&row[0]);
        }
    }
    paths
}
