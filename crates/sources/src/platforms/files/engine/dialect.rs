use contract::LogicalType;
use sqlparser::dialect::GenericDialect;

use crate::Storage;
use crate::dialect::{Dialect, Features, Shape, standard};

/// With the functions of `functions`, `json_functions`, `count_true` and `repeats`.
pub struct DataFusionSql;

impl Dialect for DataFusionSql {
    fn features(&self) -> Features {
        Features {
            lexer: &GenericDialect,
            // It has only the functions that are built in here, and none leaves the data.
            has_unsafe_functions: false,
            has_standard_quotes: true,
            text_may_hold_json: true,
            json_may_be_string: false,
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
        format!("arrow_cast({micros}, 'Timestamp(Microsecond, None)')")
    }

    fn text(&self, column: &str, storage: Storage) -> String {
        match matches!(storage, Storage::Text | Storage::Untyped) {
            true => column.to_owned(),
            false => format!("as_text({column})"),
        }
    }

    fn exact(&self, text: &str) -> String {
        text.to_owned()
    }

    fn length(&self, text: &str) -> String {
        format!("character_length({text})")
    }

    fn matches(&self, text: &str, pattern: &str) -> String {
        format!("has_match({text}, {})", self.string(pattern))
    }

    fn pattern(&self, pattern: &str) -> Result<String, String> {
        crate::text::pattern(pattern).map(|_| pattern.to_owned())
    }

    fn float(&self, number: &str) -> String {
        format!("CAST({number} AS DOUBLE)")
    }

    fn epoch(&self, moment: &str) -> String {
        format!("epoch_seconds({moment})")
    }

    fn parse(&self, text: &str, kind: LogicalType) -> String {
        match kind {
            LogicalType::Integer => format!("as_integer({text})"),
            LogicalType::Number => format!("as_number({text})"),
            LogicalType::Boolean => format!("as_boolean({text})"),
            LogicalType::Date | LogicalType::Timestamp => format!("as_moment({text})"),
            LogicalType::Time => format!("as_time({text})"),
            LogicalType::String
            | LogicalType::Object
            | LogicalType::Map
            | LogicalType::Array
            | LogicalType::Vector => text.to_owned(),
        }
    }

    fn moment_of(&self, column: &str) -> String {
        format!("as_moment({column})")
    }

    fn convert(&self, _: &str, _: Storage, _: LogicalType) -> Option<String> {
        None
    }

    fn count_where(&self, condition: &str) -> String {
        format!("count_true({condition})")
    }

    fn count_repeats(&self, values: &[String]) -> String {
        format!("count_repeats({})", values.join(", "))
    }

    fn json(&self, column: &str, storage: Storage) -> String {
        match storage == Storage::Json {
            true => column.to_owned(),
            false => format!("as_json({column})"),
        }
    }

    fn json_child(&self, json: &str, key: &str) -> String {
        format!("json_child({json}, {})", self.string(key))
    }

    fn json_is(&self, json: &str, shape: Shape) -> String {
        format!("(json_type({json}) = '{}')", shape.as_str())
    }

    fn json_text(&self, json: &str) -> String {
        format!("json_text({json})")
    }

    fn json_length(&self, array: &str) -> String {
        format!("json_length({array})")
    }

    fn json_items(&self, table: &str, json: &str, _: Shape) -> String {
        format!("(SELECT unnest(json_items({json})) AS item FROM {table} AS t)")
    }

    fn json_repeats_an_item(&self, json: &str) -> String {
        format!("json_repeats({json})")
    }

    fn attribute_calls_query(&self, _: &[&str]) -> Option<String> {
        None
    }
}
