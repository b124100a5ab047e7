use contract::LogicalType;
use sqlparser::dialect::AnsiDialect;

use crate::Storage;
use crate::dialect::flavours::Java;
use crate::dialect::standard::{self, Casts};
use crate::dialect::{Dialect, Features, Shape};

pub struct TrinoSql;

impl Dialect for TrinoSql {
    fn features(&self) -> Features {
        Features {
            lexer: &AnsiDialect {},
            has_unsafe_functions: true,
            has_standard_quotes: true,
            text_may_hold_json: true,
            json_may_be_string: true,
            max_repeats: 1000,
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

    fn text(&self, column: &str, storage: Storage) -> String {
        match storage {
            Storage::Nested | Storage::Json => {
                format!("json_format({})", self.json(column, storage))
            }
            _ => format!("CAST({column} AS varchar)"),
        }
    }

    fn exact(&self, text: &str) -> String {
        text.to_owned()
    }

    fn length(&self, text: &str) -> String {
        format!("length({text})")
    }

    fn matches(&self, text: &str, pattern: &str) -> String {
        format!(
            "regexp_like({text}, {})",
            self.string(&Java::spell(pattern))
        )
    }

    fn pattern(&self, pattern: &str) -> Result<String, String> {
        Ok(pattern.to_owned())
    }

    fn float(&self, number: &str) -> String {
        format!("CAST({number} AS DOUBLE)")
    }

    fn epoch(&self, moment: &str) -> String {
        format!("to_unixtime({moment})")
    }

    fn parse(&self, text: &str, kind: LogicalType) -> String {
        let spaced = format!("replace(replace({text}, 'T', ' '), 'Z', '+00:00')");
        let casts = Casts {
            integer: format!("TRY_CAST({text} AS decimal(38, 0))"),
            number: format!("TRY_CAST({text} AS double)"),
            moment: format!("TRY_CAST({spaced} AS timestamp(6) with time zone)"),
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
        format!("count_if({condition})")
    }

    fn count_repeats(&self, values: &[String]) -> String {
        standard::count_repeats(values, |values| format!("ROW({})", values.join(", ")))
    }

    fn json(&self, column: &str, storage: Storage) -> String {
        match storage {
            Storage::Text => format!("TRY(json_parse({}))", self.text(column, storage)),
            _ => format!("CAST({column} AS json)"),
        }
    }

    fn json_child(&self, json: &str, key: &str) -> String {
        let key = key.replace('\\', "\\\\").replace('"', "\\\"");
        format!(
            "json_extract({json}, {})",
            self.string(&format!("$[\"{key}\"]"))
        )
    }

    fn json_is(&self, json: &str, shape: Shape) -> String {
        standard::written_as(&format!("json_format({json})"), shape)
    }

    fn json_text(&self, json: &str) -> String {
        format!("COALESCE(json_extract_scalar({json}, '$'), NULLIF(json_format({json}), 'null'))")
    }

    fn json_length(&self, array: &str) -> String {
        format!("json_array_length({array})")
    }

    fn json_items(&self, table: &str, json: &str, shape: Shape) -> String {
        let items = match shape == Shape::Array {
            true => format!("CAST({json} AS array(json))"),
            false => format!("map_values(CAST({json} AS map(varchar, json)))"),
        };
        format!("(SELECT e.item FROM {table} AS t CROSS JOIN UNNEST({items}) AS e(item))")
    }

    fn json_repeats_an_item(&self, json: &str) -> String {
        let array = standard::json_only(self, json, Shape::Array);
        let items = format!("CAST({array} AS array(json))");
        format!("(cardinality(array_distinct({items})) < cardinality({items}))")
    }

    fn attribute_calls_query(&self, _: &[&str]) -> Option<String> {
        None
    }
}
