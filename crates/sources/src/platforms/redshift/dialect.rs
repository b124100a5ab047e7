use contract::LogicalType;
use sqlparser::dialect::PostgreSqlDialect;

use crate::Storage;
use crate::dialect::flavours::posix;
use crate::dialect::standard::{self, Casts};
use crate::dialect::{Dialect, Features, Shape};

pub struct RedshiftSql;

impl Dialect for RedshiftSql {
    fn features(&self) -> Features {
        Features {
            lexer: &PostgreSqlDialect {},
            has_unsafe_functions: true,
            has_standard_quotes: false,
            text_may_hold_json: false,
            json_may_be_string: true,
            max_repeats: 255,
        }
    }

    fn name(&self, name: &str) -> String {
        standard::name(name)
    }

    /// A backslash escapes, as in old versions of PostgreSQL.
    fn string(&self, text: &str) -> String {
        standard::string(&text.replace('\\', "\\\\"))
    }

    fn moment(&self, micros: i64) -> String {
        standard::moment(micros)
    }

    fn text(&self, column: &str, storage: Storage) -> String {
        match storage {
            Storage::Boolean => {
                format!("CASE WHEN {column} THEN 'true' WHEN NOT {column} THEN 'false' END")
            }
            Storage::Json => self.json_text(column),
            _ => format!("CAST({column} AS varchar(65535))"),
        }
    }

    /// Texts compare without their trailing spaces, and bytes with them.
    fn exact(&self, text: &str) -> String {
        format!("CAST({text} AS varbyte)")
    }

    fn length(&self, text: &str) -> String {
        format!("length({text})")
    }

    fn matches(&self, text: &str, pattern: &str) -> String {
        format!("({text} ~ {})", self.string(pattern))
    }

    fn pattern(&self, pattern: &str) -> Result<String, String> {
        posix(pattern)
    }

    fn float(&self, number: &str) -> String {
        format!("CAST({number} AS double precision)")
    }

    fn epoch(&self, moment: &str) -> String {
        format!("EXTRACT(EPOCH FROM {moment})")
    }

    fn parse(&self, text: &str, kind: LogicalType) -> String {
        let casts = Casts {
            integer: format!("CAST({text} AS numeric(38, 0))"),
            number: self.float(text),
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

    /// It has no row values, so each value is written after its length.
    fn count_repeats(&self, values: &[String]) -> String {
        standard::count_repeats(values, |values| {
            let each = values.iter().map(|value| {
                let text = format!("CAST({value} AS varchar(65535))");
                format!("CAST(length({text}) AS varchar) || ':' || {text} || '.'")
            });
            Vec::from_iter(each).join(" || ")
        })
    }

    /// Only a `SUPER` holds it.
    fn json(&self, column: &str, _: Storage) -> String {
        column.to_owned()
    }

    fn json_child(&self, json: &str, key: &str) -> String {
        format!("{json}.{}", self.name(key))
    }

    fn json_is(&self, json: &str, shape: Shape) -> String {
        format!("(json_typeof({json}) = '{}')", shape.as_str())
    }

    fn json_text(&self, json: &str) -> String {
        format!(
            "CASE json_typeof({json}) WHEN 'null' THEN NULL WHEN 'string' THEN CAST({json} AS varchar(65535)) ELSE json_serialize({json}) END"
        )
    }

    fn json_length(&self, array: &str) -> String {
        format!("get_array_length({array})")
    }

    fn json_items(&self, table: &str, json: &str, shape: Shape) -> String {
        let each = match shape == Shape::Array {
            true => "s.j AS e",
            false => "UNPIVOT s.j AS e AT k",
        };
        format!("(SELECT e AS item FROM (SELECT {json} AS j FROM {table} AS t) AS s, {each})")
    }

    fn json_repeats_an_item(&self, json: &str) -> String {
        format!("(SELECT COUNT(*) > COUNT(DISTINCT json_serialize(e)) FROM {json} AS e)")
    }

    fn attribute_calls_query(&self, _: &[&str]) -> Option<String> {
        None
    }
}
