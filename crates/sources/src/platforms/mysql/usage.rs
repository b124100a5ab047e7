//! Views, routines, triggers, and the digests of `performance_schema`, which name no user.

use contract::address::Place;

use super::connection::MySqlDriver;
use super::digest;
use crate::driver::inspection::{Inspection, number, time};
use crate::{Error, Extent, History, PastQuery, Relation, Routine, Usage};

const NOT_SYSTEM: &str =
    "table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')";
const CONSUMER: &str =
    "SELECT enabled FROM performance_schema.setup_consumers WHERE name = 'statements_digest'";
const SETTINGS: &str = "SELECT @@performance_schema + 0,
    LEAST(@@max_digest_length, @@performance_schema_max_digest_length)";
const ACCESS_DENIED: &str = "42000";

/// What belongs to the URL's database, or names it from another. With no database, everything.
fn concerns_database(schema: &str, text: &str) -> String {
    format!(
        "(DATABASE() IS NULL OR {schema} = DATABASE() OR INSTR({text}, CONCAT('`', DATABASE(), '`')) > 0)"
    )
}

impl Usage for Inspection<MySqlDriver> {
    fn place(&self) -> Place {
        self.place.clone()
    }

    fn relations(&mut self) -> Result<Vec<Relation>, Error> {
        let columns = format!(
            "SELECT table_schema, table_name, column_name FROM information_schema.columns
            WHERE {NOT_SYSTEM} ORDER BY ordinal_position"
        );
        let views = format!(
            "SELECT table_schema, table_name, view_definition, SUBSTRING_INDEX(definer, '@', 1)
            FROM information_schema.views WHERE {NOT_SYSTEM} AND {}",
            concerns_database("table_schema", "view_definition")
        );
        let mut relations = self.relations_of(&columns, &views)?;
        digest::hide_made_up_names(&mut relations);
        Ok(relations)
    }

    fn routines(&mut self) -> Result<Vec<Routine>, Error> {
        let quoted = |name: &str| format!("'`', REPLACE({name}, '`', '``'), '`'");
        let concerns = |schema: &str, body: &str| {
            format!(
                "{schema} NOT IN ('mysql', 'sys') AND (DATABASE() IS NULL OR {schema} = DATABASE() OR INSTR({body}, DATABASE()) > 0)"
            )
        };
        let routines = format!(
            "SELECT CONCAT(LOWER(routine_type), ' ', routine_schema, '.', routine_name),
            CONCAT('USE ', {}, '; CREATE PROCEDURE p() ', routine_definition), SUBSTRING_INDEX(definer, '@', 1)
            FROM information_schema.routines WHERE {}",
            quoted("routine_schema"),
            concerns("routine_schema", "routine_definition")
        );
        let triggers = format!(
            "SELECT CONCAT('trigger ', trigger_name, ' on ', trigger_schema, '.', event_object_table),
            CONCAT('USE ', {0}, '; CREATE TRIGGER t AFTER UPDATE ON ', {0}, '.', {1}, ' FOR EACH ROW ', action_statement),
            SUBSTRING_INDEX(definer, '@', 1) FROM information_schema.triggers WHERE {2}",
            quoted("trigger_schema"),
            quoted("event_object_table"),
            concerns("trigger_schema", "action_statement")
        );
        self.routines_of(&[&routines, &triggers])
    }

    fn history_kind(&self) -> Option<History> {
        Some(History::Counts)
    }

    fn history(&mut self, each: &mut dyn FnMut(PastQuery)) -> Result<Extent, Error> {
        let not_kept = |why: &str| Ok(Extent::none(why));
        let settings = self.rows(SETTINGS)?.concat();
        let [is_on, room] = [0, 1].map(|at| number(settings.get(at).and_then(Option::as_deref)));
        if is_on == 0 {
            return not_kept(
                "performance_schema is off; start the server with `performance_schema=ON`",
            );
        }
        let digests = format!(
            "SELECT schema_name, digest_text, count_star, UNIX_TIMESTAMP(first_seen), UNIX_TIMESTAMP(last_seen)
            FROM performance_schema.events_statements_summary_by_digest WHERE digest IS NULL OR {}",
            concerns_database("schema_name", "digest_text")
        );
        let Some(digests) = self.rows_unless(&digests, &[ACCESS_DENIED])? else {
            return not_kept(
                "this user may not read the history; run `GRANT SELECT ON performance_schema.* TO` this user",
            );
        };
        let mut extent = Extent::default();
        let mut cut_off = 0;
        for row in &digests {
            let calls = number(row[2].as_deref());
            // One row without a text counts all that came after the table was full.
            let Some(text) = &row[1] else {
                extent.gaps.push(format!(
                    "performance_schema was full, and lacks the text of {calls} calls; \
                     raise performance_schema_digests_size"
                ));
                continue;
            };
            let (sql, is_cut_off) = digest::as_sql(text, room as usize);
            cut_off += usize::from(is_cut_off && !crate::is_own_query(&sql));
            let first = time(row[3].as_deref());
            extent.since = extent.since.into_iter().chain(first).min();
            each(PastQuery {
                sql: &sql,
                schema: row[0].as_deref(),
                at: time(row[4].as_deref()),
                calls,
                is_cut_off,
                ..PastQuery::default()
            });
        }
        if cut_off > 0 {
            extent.gaps.push(format!(
                "performance_schema has cut off {cut_off} of its queries, perhaps before their tables; \
                 raise max_digest_length and performance_schema_max_digest_length"
            ));
        }
        if self.rows_unless(CONSUMER, &[ACCESS_DENIED])? == Some(vec![vec![Some("NO".into())]]) {
            let why = "the consumer `statements_digest` is off, so new queries are not counted";
            extent.gaps.push(why.into());
        }
        Ok(extent)
    }
}
