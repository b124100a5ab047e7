use contract::LogicalType;
use sqlparser::dialect::DuckDbDialect;

use crate::Storage;
use crate::dialect::flavours::Re2;
use crate::dialect::pattern::respell;
use crate::dialect::standard::{self, Casts};
use crate::dialect::{Dialect, Features, Shape};

pub struct DuckDbSql;

impl Dialect for DuckDbSql {
    fn features(&self) -> Features {
        Features {
            lexer: &DuckDbDialect,
            has_unsafe_functions: true,
            has_standard_quotes: true,
            text_may_hold_json: true,
            json_may_be_string: true,
            max_repeats: 255,
        }
    }

    fn name(&self, name: &str) -> String {
        standard::name(name)
    }

    fn string(&self, text: &str) -> String {
        standard::string(text)
    }

    fn moment(&self, micros: i64) -> String {
        standard::moment(micros)
    }

    fn text(&self, column: &str, _: Storage) -> String {
        format!("(CAST({column} AS VARCHAR) COLLATE \"binary\")")
    }

    fn exact(&self, text: &str) -> String {
        text.to_owned()
    }

    fn length(&self, text: &str) -> String {
        format!("length({text})")
    }

    fn matches(&self, text: &str, pattern: &str) -> String {
        format!("regexp_matches({text}, {})", self.string(pattern))
    }

    fn pattern(&self, pattern: &str) -> Result<String, String> {
        Ok(respell(pattern, &Re2))
    }

    fn float(&self, number: &str) -> String {
        format!("CAST({number} AS DOUBLE)")
    }

    fn epoch(&self, moment: &str) -> String {
        format!("epoch({moment})")
    }

    /// It writes a time inside a struct with an offset of only hours.
    fn parse(&self, text: &str, kind: LogicalType) -> String {
        let text = &match kind {
            LogicalType::Date | LogicalType::Timestamp => {
                format!(r"regexp_replace({text}, '(:[0-9.]+[+-][0-9]{{2}})$', '\1:00')")
            }
            _ => text.to_owned(),
        };
        let casts = Casts {
            integer: format!("TRY_CAST({text} AS HUGEINT)"),
            number: format!("TRY_CAST({text} AS DOUBLE)"),
            moment: format!("TRY_CAST({text} AS TIMESTAMPTZ)"),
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

    fn json(&self, column: &str, storage: Storage) -> String {
        match storage {
            Storage::Json => column.to_owned(),
            Storage::Text => format!("TRY_CAST({column} AS JSON)"),
            _ => format!("to_json({column})"),
        }
    }

    /// A JSON pointer can name any key.
    fn json_child(&self, json: &str, key: &str) -> String {
        let pointer = format!("/{}", key.replace('~', "~0").replace('/', "~1"));
        format!("json_extract({json}, {})", self.string(&pointer))
    }

    fn json_is(&self, json: &str, shape: Shape) -> String {
        let types = match shape {
            Shape::Text => "'VARCHAR'",
            Shape::Number => "'BIGINT', 'UBIGINT', 'DOUBLE'",
            Shape::Boolean => "'BOOLEAN'",
            Shape::Object => "'OBJECT'",
            Shape::Array => "'ARRAY'",
        };
        format!("(json_type({json}) IN ({types}))")
    }

    fn json_text(&self, json: &str) -> String {
        format!("json_extract_string({json}, '$')")
    }

    fn json_length(&self, array: &str) -> String {
        format!("json_array_length({array})")
    }

    fn json_items(&self, table: &str, json: &str, shape: Shape) -> String {
        let path = if shape == Shape::Array { "$[*]" } else { "$.*" };
        format!("(SELECT unnest(json_extract({json}, '{path}')) AS item FROM {table} AS t)")
    }

    fn json_repeats_an_item(&self, json: &str) -> String {
        let items = format!("json_extract({json}, '$[*]')");
        format!("(list_unique({items}) < len({items}))")
    }

    fn attribute_calls_query(&self, _: &[&str]) -> Option<String> {
        None
    }
}
