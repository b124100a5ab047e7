use contract::LogicalType;
use sqlparser::dialect::SnowflakeDialect;

use crate::Storage;
use crate::dialect::flavours::posix;
use crate::dialect::standard::{self, Casts};
use crate::dialect::{Dialect, Features, Shape};

pub struct SnowflakeSql;

impl Dialect for SnowflakeSql {
    fn features(&self) -> Features {
        Features {
            lexer: &SnowflakeDialect,
            has_unsafe_functions: true,
            has_standard_quotes: false,
            text_may_hold_json: true,
            json_may_be_string: true,
            max_repeats: 255,
        }
    }

    fn name(&self, name: &str) -> String {
        standard::name(name)
    }

    fn string(&self, text: &str) -> String {
        standard::escaped(text, '\'')
    }

    fn moment(&self, micros: i64) -> String {
        format!("CAST({} AS TIMESTAMP_TZ)", standard::moment(micros))
    }

    fn text(&self, column: &str, storage: Storage) -> String {
        match storage {
            Storage::Text => column.to_owned(),
            Storage::Nested => format!("TO_JSON({})", self.json(column, storage)),
            _ => format!("TO_VARCHAR({column})"),
        }
    }

    fn exact(&self, text: &str) -> String {
        text.to_owned()
    }

    fn length(&self, text: &str) -> String {
        format!("length({text})")
    }

    /// Its patterns must match the whole text.
    fn matches(&self, text: &str, pattern: &str) -> String {
        let anywhere = format!("(.|\n)*({pattern})(.|\n)*");
        format!("REGEXP_LIKE({text}, {})", self.string(&anywhere))
    }

    fn pattern(&self, pattern: &str) -> Result<String, String> {
        posix(pattern)
    }

    fn float(&self, number: &str) -> String {
        format!("CAST({number} AS DOUBLE)")
    }

    fn epoch(&self, moment: &str) -> String {
        format!("DATE_PART(epoch_second, {moment})")
    }

    /// It writes a time inside a variant with a space before the offset, and no colon in that.
    fn parse(&self, text: &str, kind: LogicalType) -> String {
        let text = &match kind {
            LogicalType::Date | LogicalType::Timestamp => format!(
                r"REGEXP_REPLACE(REPLACE({text}, ' Z', 'Z'), ' ([+-][0-9][0-9])([0-9][0-9])$', '\\1:\\2')"
            ),
            _ => text.to_owned(),
        };
        let casts = Casts {
            integer: format!("TRY_CAST({text} AS NUMBER(38, 0))"),
            number: format!("TRY_CAST({text} AS DOUBLE)"),
            moment: format!("TRY_CAST({text} AS TIMESTAMP_TZ)"),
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
        standard::count_repeats_of_list(values)
    }

    fn json(&self, column: &str, storage: Storage) -> String {
        match storage {
            Storage::Json => column.to_owned(),
            Storage::Text => format!("TRY_PARSE_JSON({column})"),
            _ => format!("CAST({column} AS VARIANT)"),
        }
    }

    fn json_child(&self, json: &str, key: &str) -> String {
        format!("GET({json}, {})", self.string(key))
    }

    fn json_is(&self, json: &str, shape: Shape) -> String {
        match shape {
            Shape::Object => format!("IS_OBJECT({json})"),
            Shape::Array => format!("IS_ARRAY({json})"),
            _ => standard::written_as(&format!("TO_JSON({json})"), shape),
        }
    }

    fn json_text(&self, json: &str) -> String {
        format!("TO_VARCHAR({json})")
    }

    fn json_length(&self, array: &str) -> String {
        format!("ARRAY_SIZE({array})")
    }

    fn json_items(&self, table: &str, json: &str, _: Shape) -> String {
        format!("(SELECT e.value AS item FROM {table} AS t, LATERAL FLATTEN(input => {json}) AS e)")
    }

    fn json_repeats_an_item(&self, json: &str) -> String {
        format!("(ARRAY_SIZE(ARRAY_DISTINCT(AS_ARRAY({json}))) < ARRAY_SIZE({json}))")
    }

    fn attribute_calls_query(&self, _: &[&str]) -> Option<String> {
        None
    }
}
