use contract::LogicalType;
use sqlparser::dialect::PostgreSqlDialect;

use super::pattern::{MAX_REPEATS, PostgresPatterns};
use crate::Storage;
use crate::dialect::pattern::respell;
use crate::dialect::standard::{self, Casts, JsonEach};
use crate::dialect::{Dialect, Features, Shape};

pub struct PostgresSql;

impl Dialect for PostgresSql {
    fn features(&self) -> Features {
        Features {
            lexer: &PostgreSqlDialect {},
            has_unsafe_functions: true,
            has_standard_quotes: true,
            text_may_hold_json: false,
            json_may_be_string: true,
            max_repeats: MAX_REPEATS,
        }
    }

    fn name(&self, name: &str) -> String {
        standard::name(name)
    }

    /// What a backslash means depends on the server's settings, but not in `E''`.
    fn string(&self, text: &str) -> String {
        match text.contains('\\') {
            true => format!("E{}", standard::string(&text.replace('\\', "\\\\"))),
            false => standard::string(text),
        }
    }

    fn moment(&self, micros: i64) -> String {
        standard::moment(micros)
    }

    fn text(&self, column: &str, _: Storage) -> String {
        format!("(CAST({column} AS text) COLLATE \"default\")")
    }

    fn exact(&self, text: &str) -> String {
        text.to_owned()
    }

    fn length(&self, text: &str) -> String {
        format!("character_length({text})")
    }

    fn matches(&self, text: &str, pattern: &str) -> String {
        format!("({text} ~ {})", self.string(pattern))
    }

    fn pattern(&self, pattern: &str) -> Result<String, String> {
        Ok(respell(pattern, &PostgresPatterns))
    }

    fn float(&self, number: &str) -> String {
        format!("CAST({number} AS double precision)")
    }

    fn epoch(&self, moment: &str) -> String {
        format!("EXTRACT(EPOCH FROM {moment})")
    }

    fn parse(&self, text: &str, kind: LogicalType) -> String {
        let casts = Casts {
            integer: format!("CAST({text} AS numeric)"),
            number: format!("CAST({text} AS numeric)"),
            moment: format!("CAST({text} AS timestamptz)"),
        };
        standard::parse(self, text, kind, casts)
    }

    fn moment_of(&self, column: &str) -> String {
        column.to_owned()
    }

    fn convert(&self, _: &str, _: Storage, _: LogicalType) -> Option<String> {
        None
    }

    fn count_where(&self, condition: &str) -> String {
        standard::count_where(condition)
    }

    fn count_repeats(&self, values: &[String]) -> String {
        standard::count_repeats(values, |values| format!("ROW({})", values.join(", ")))
    }

    fn json(&self, column: &str, _: Storage) -> String {
        format!("to_jsonb({column})")
    }

    fn json_child(&self, json: &str, key: &str) -> String {
        format!("({json} -> {})", self.string(key))
    }

    fn json_is(&self, json: &str, shape: Shape) -> String {
        format!("(jsonb_typeof({json}) = '{}')", shape.as_str())
    }

    fn json_text(&self, json: &str) -> String {
        format!("({json} #>> '{{}}')")
    }

    fn json_length(&self, array: &str) -> String {
        format!("jsonb_array_length({array})")
    }

    fn json_items(&self, table: &str, json: &str, shape: Shape) -> String {
        json_each(json, shape).items(table)
    }

    fn json_repeats_an_item(&self, json: &str) -> String {
        let array = standard::json_only(self, json, Shape::Array);
        json_each(&array, Shape::Array).repeats_an_item(self)
    }

    /// PostgreSQL reads `x.f` as `f(x)` where `x` has no field `f`. Its own functions that depend
    /// on nothing but their argument are harmless, and have names that columns have too.
    fn attribute_calls_query(&self, names: &[&str]) -> Option<String> {
        Some(format!(
            "SELECT proname FROM pg_catalog.pg_proc WHERE proname = ANY (ARRAY[{}]::name[]) \
             AND pronargs >= 1 AND pronargs - pronargdefaults <= 1 \
             AND NOT (provolatile = 'i' AND pronamespace = 'pg_catalog'::regnamespace) LIMIT 1",
            Vec::from_iter(names.iter().map(|name| self.string(name))).join(", ")
        ))
    }
}

fn json_each(json: &str, shape: Shape) -> JsonEach {
    JsonEach {
        function: match shape == Shape::Array {
            true => format!("jsonb_array_elements({json})"),
            false => format!("jsonb_each({json})"),
        },
        item: "e.value".into(),
    }
}
