//! Views, routines, triggers, rules, policies, and `pg_stat_statements`.

use std::collections::{HashMap, HashSet};

use contract::address::{Address, Place};

use super::connection::PostgresDriver;
use crate::driver::inspection::{Inspection, number, time};
use crate::{Error, Extent, History, PastQuery, Relation, Routine, Row, Usage, is_own_query};

const RELATIONS: &str = "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
    AND NOT EXISTS (SELECT FROM pg_depend d
        WHERE d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e')";
const ROUTINES: &str = "SELECT
    CASE p.prokind WHEN 'p' THEN 'procedure ' ELSE 'function ' END || p.oid::regprocedure::text,
    pg_get_functiondef(p.oid), pg_get_userbyid(p.proowner)
    FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
    JOIN pg_language l ON l.oid = p.prolang AND l.lanname NOT IN ('c', 'internal')
    WHERE p.prokind IN ('f', 'p') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
    AND NOT EXISTS (SELECT FROM pg_depend d
        WHERE d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e')";
const EXTENSION: &str = "SELECT quote_ident(n.nspname) FROM pg_extension e
    JOIN pg_namespace n ON n.oid = e.extnamespace WHERE e.extname = 'pg_stat_statements'";
/// The server's `search_path`, unless a setting of this session hides it. Where the path comes from
/// shows only once it is reset, which lasts for this query.
const SERVERS_PATH: &str = "SELECT (SELECT setting FROM pg_settings
    WHERE name = 'search_path' AND r.done IS NOT NULL
        AND source IN ('default', 'environment variable', 'configuration file', 'command line'))
    FROM (SELECT set_config('search_path', NULL, true) AS done OFFSET 0) r";
/// Each role's own `search_path` here, by the most specific setting.
const SEARCH_PATHS: &str = "SELECT r.rolname,
    (SELECT substr(setting, length('search_path=') + 1)
        FROM pg_db_role_setting s, unnest(s.setconfig) setting
        WHERE starts_with(setting, 'search_path=') AND s.setrole IN (r.oid, 0)
            AND s.setdatabase IN ((SELECT oid FROM pg_database WHERE datname = current_database()), 0)
        ORDER BY s.setrole = 0, s.setdatabase = 0 LIMIT 1)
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

    fn routines(&mut self) -> Result<Vec<Routine>, Error> {
        let policies = format!(
            "SELECT format('policy %s on %s.%s', p.polname, n.nspname, c.relname),
            format('CREATE POLICY p ON %I.%I USING (%s) WITH CHECK (%s)', n.nspname, c.relname,
                coalesce(pg_get_expr(p.polqual, c.oid), 'true'),
                coalesce(pg_get_expr(p.polwithcheck, c.oid), 'true')),
            pg_get_userbyid(c.relowner) FROM {RELATIONS} JOIN pg_policy p ON p.polrelid = c.oid"
        );
        // A partition has a copy of each of its parent's triggers. A built-in function is nobody's.
        let triggers = format!(
            "SELECT format('trigger %s on %s.%s', t.tgname, n.nspname, c.relname), pg_get_triggerdef(t.oid),
            pg_get_userbyid(CASE WHEN l.lanname IN ('c', 'internal') THEN c.relowner ELSE p.proowner END)
            FROM {RELATIONS} JOIN pg_trigger t ON t.tgrelid = c.oid AND NOT t.tgisinternal
            JOIN pg_proc p ON p.oid = t.tgfoid JOIN pg_language l ON l.oid = p.prolang
            WHERE NOT EXISTS (SELECT FROM pg_depend d
                WHERE d.classid = 'pg_trigger'::regclass AND d.objid = t.oid AND d.deptype = 'P')"
        );
        // A view's own query is the rule `_RETURN`.
        let rules = format!(
            "SELECT format('rule %s on %s.%s', r.rulename, n.nspname, c.relname), pg_get_ruledef(r.oid),
            pg_get_userbyid(c.relowner)
            FROM {RELATIONS} JOIN pg_rewrite r ON r.ev_class = c.oid AND r.rulename <> '_RETURN'"
        );
        self.routines_of(&[ROUTINES, &policies, &triggers, &rules])
    }

    fn parents(&mut self) -> Result<Vec<[Address; 2]>, Error> {
        let rows = self.rows(&format!(
            "SELECT n.nspname, c.relname, pn.nspname, p.relname FROM {RELATIONS}
            JOIN pg_inherits i ON i.inhrelid = c.oid JOIN pg_class p ON p.oid = i.inhparent
            JOIN pg_namespace pn ON pn.oid = p.relnamespace WHERE c.relkind IN ('r', 'p', 'f')"
        ))?;
        let address = |row: &Row, at: usize| Address {
            place: Place {
                schema: row[at].clone(),
                ..self.place.clone()
            },
            name: row[at + 1].clone().unwrap_or_default(),
        };
        Ok(Vec::from_iter(
            rows.iter().map(|row| [0, 2].map(|at| address(row, at))),
        ))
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
        let usual = self.rows(SERVERS_PATH)?.concat().pop().flatten();
        let paths = search_paths(self.rows(SEARCH_PATHS)?, usual.as_deref(), &statements);
        let is_dumping = |row: &&Row| {
            (row[1].as_deref()).is_some_and(|sql| sql.starts_with("SET synchronize_seqscans"))
        };
        let dumpers =
            HashSet::<_>::from_iter(statements.iter().filter(is_dumping).map(|row| &row[0]));
        let (mut hidden, mut lost) = (0, 0);
        for row in &statements {
            match row[1].as_deref() {
                Some("<insufficient privilege>") => hidden += 1,
                None | Some("") => lost += 1,
                Some(sql) if dumpers.contains(&row[0]) && is_dump(sql) => {}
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

/// As `pg_dump` writes it. It reads whichever columns there are, so no change breaks it.
fn is_dump(sql: &str) -> bool {
    sql.starts_with("COPY ")
        && !sql.starts_with("COPY (")
        && sql.trim_end_matches(';').ends_with(") TO stdout")
}

/// A role that sets its own path in its sessions has none here, so its tables may be in any schema.
fn search_paths(
    settings: Vec<Row>,
    usual: Option<&str>,
    statements: &[Row],
) -> HashMap<Option<String>, Vec<String>> {
    let path = |row: &Row| {
        let written = row[1].as_deref().or(usual)?.split(',');
        let schemas = written.map(|schema| match schema.trim().trim_matches('"') {
            "$user" => row[0].clone().unwrap_or_default(),
            schema => schema.to_owned(),
        });
        Some((row[0].clone(), schemas.collect()))
    };
    let mut paths = HashMap::from_iter(settings.iter().filter_map(path));
    for row in statements {
        let sql = row[1].as_deref().unwrap_or_default();
        let lower = sql.to_lowercase();
        // This program's own `SET LOCAL` is among them.
        let is_own = lower.ends_with("local search_path = pg_catalog") || is_own_query(sql);
        let is_set = lower.trim_start().starts_with("set")
            && (lower.contains("search_path") || lower.contains(" schema "));
        // Which setting `set_config` sets is not kept.
        if (is_set || lower.contains("set_config(")) && !is_own {
            paths.remove(&row[0]);
        }
    }
    paths
}
