use contract::LogicalType;
use regex::Regex;
use sqlparser::dialect::SQLiteDialect;

use crate::Storage;
use crate::dialect::standard::{self, Casts, JsonEach};
use crate::dialect::{Dialect, Features, Shape};
use crate::text::unusable_pattern;

/// Its moments are seconds since 1970.
pub struct SqliteSql;

impl Dialect for SqliteSql {
    fn features(&self) -> Features {
        Features {
            lexer: &SQLiteDialect {},
            has_unsafe_functions: true,
            has_standard_quotes: true,
            text_may_hold_json: true,
            json_may_be_string: true,
            // Its limit is on the compiled size, which a class of all letters soon reaches.
            max_repeats: 0,
        }
    }

    fn name(&self, name: &str) -> String {
        standard::name(name)
    }

    fn string(&self, text: &str) -> String {
        standard::string(text)
    }

    fn moment(&self, micros: i64) -> String {
        format!("{:?}", micros as f64 / 1e6)
    }

    fn text(&self, column: &str, _: Storage) -> String {
        format!("(CAST({column} AS TEXT) COLLATE BINARY)")
    }

    fn exact(&self, text: &str) -> String {
        text.to_owned()
    }

    fn length(&self, text: &str) -> String {
        format!("length({text})")
    }

    fn matches(&self, text: &str, pattern: &str) -> String {
        format!("({text} REGEXP {})", self.string(pattern))
    }

    /// The driver compiles it, within the library's usual limit.
    fn pattern(&self, pattern: &str) -> Result<String, String> {
        Regex::new(pattern).map_err(|error| unusable_pattern(pattern, &error))?;
        Ok(pattern.to_owned())
    }

    fn float(&self, number: &str) -> String {
        format!("CAST({number} AS DOUBLE)")
    }

    fn epoch(&self, moment: &str) -> String {
        moment.to_owned()
    }

    fn parse(&self, text: &str, kind: LogicalType) -> String {
        let casts = Casts {
            integer: format!("CAST({text} AS INTEGER)"),
            number: self.float(text),
            moment: format!("unixepoch({text}, 'subsec')"),
        };
        standard::parse(self, text, kind, casts)
    }

    fn moment_of(&self, column: &str) -> String {
        column.to_owned()
    }

    /// A value that is stored as a number needs no parsing.
    fn convert(&self, column: &str, storage: Storage, kind: LogicalType) -> Option<String> {
        let native = match kind {
            LogicalType::Number => "'integer', 'real'",
            LogicalType::Integer | LogicalType::Date | LogicalType::Timestamp => "'integer'",
            _ => return None,
        };
        let parsed = self.parse(&self.text(column, storage), kind);
        Some(format!(
            "CASE WHEN typeof({column}) IN ({native}) THEN {column} ELSE {parsed} END"
        ))
    }

    fn count_where(&self, condition: &str) -> String {
        standard::count_where(condition)
    }

    fn count_repeats(&self, values: &[String]) -> String {
        standard::count_repeats(values, |values| {
            let quoted = values.iter().map(|value| format!("quote({value})"));
            Vec::from_iter(quoted).join(" || ',' || ")
        })
    }

    fn json(&self, column: &str, _: Storage) -> String {
        format!("CASE WHEN json_valid({column}) THEN {column} END")
    }

    fn json_child(&self, json: &str, key: &str) -> String {
        format!("({json} -> {})", self.string(&standard::json_path(key)))
    }

    fn json_is(&self, json: &str, shape: Shape) -> String {
        let types = match shape {
            Shape::Text => "'text'",
            Shape::Number => "'integer', 'real'",
            Shape::Boolean => "'true', 'false'",
            Shape::Object => "'object'",
            Shape::Array => "'array'",
        };
        format!("(json_type({json}) IN ({types}))")
    }

    fn json_text(&self, json: &str) -> String {
        format!(
            "CASE json_type({json}) WHEN 'null' THEN NULL WHEN 'text' THEN {json} ->> '$' ELSE json({json}) END"
        )
    }

    fn json_length(&self, array: &str) -> String {
        format!("json_array_length({array})")
    }

    fn json_items(&self, table: &str, json: &str, _: Shape) -> String {
        json_each(json).items(table)
    }

    fn json_repeats_an_item(&self, json: &str) -> String {
        json_each(&standard::json_only(self, json, Shape::Array)).repeats_an_item(self)
    }

    fn attribute_calls_query(&self, _: &[&str]) -> Option<String> {
        None
    }
}

fn json_each(json: &str) -> JsonEach {
    JsonEach {
        function: format!("json_each({json})"),
        item: format!("({json} -> e.fullkey)"),
    }
}
