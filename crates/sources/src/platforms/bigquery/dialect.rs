use contract::LogicalType;
use sqlparser::dialect::BigQueryDialect;

use crate::Storage;
use crate::dialect::flavours::Re2;
use crate::dialect::pattern::respell;
use crate::dialect::standard::{self, Casts};
use crate::dialect::{Dialect, Features, Shape};

pub struct GoogleSql;

impl Dialect for GoogleSql {
    fn features(&self) -> Features {
        Features {
            lexer: &BigQueryDialect,
            has_unsafe_functions: true,
            has_standard_quotes: false,
            text_may_hold_json: true,
            json_may_be_string: true,
            max_repeats: 255,
        }
    }

    fn name(&self, name: &str) -> String {
        standard::escaped(name, '`')
    }

    fn string(&self, text: &str) -> String {
        standard::escaped(text, '\'')
    }

    fn moment(&self, micros: i64) -> String {
        standard::moment(micros)
    }

    fn text(&self, column: &str, storage: Storage) -> String {
        match storage {
            Storage::Text => column.to_owned(),
            Storage::Json => format!("NULLIF(TO_JSON_STRING({column}), 'null')"),
            // Structs, bytes and shapes have no cast to text.
            Storage::Nested | Storage::Other => {
                format!("IF({column} IS NULL, NULL, FORMAT('%t', {column}))")
            }
            _ => format!("CAST({column} AS STRING)"),
        }
    }

    fn exact(&self, text: &str) -> String {
        text.to_owned()
    }

    fn length(&self, text: &str) -> String {
        format!("length({text})")
    }

    fn matches(&self, text: &str, pattern: &str) -> String {
        format!("REGEXP_CONTAINS({text}, {})", self.string(pattern))
    }

    fn pattern(&self, pattern: &str) -> Result<String, String> {
        Ok(respell(pattern, &Re2))
    }

    fn float(&self, number: &str) -> String {
        format!("CAST({number} AS FLOAT64)")
    }

    fn epoch(&self, moment: &str) -> String {
        format!("UNIX_SECONDS({moment})")
    }

    /// A timestamp must have seconds, and at most six digits after them.
    fn parse(&self, text: &str, kind: LogicalType) -> String {
        let short = format!(r"REGEXP_REPLACE({text}, r'([.][0-9]{{6}})[0-9]+', r'\1')");
        let whole = format!(r"REGEXP_REPLACE({short}, r'^(.{{13}}:..)([^:]|$)', r'\1:00\2')");
        let casts = Casts {
            integer: format!("SAFE_CAST({text} AS NUMERIC)"),
            number: format!("SAFE_CAST({text} AS FLOAT64)"),
            moment: format!("SAFE_CAST({whole} AS TIMESTAMP)"),
        };
        standard::parse(self, text, kind, casts)
    }

    fn moment_of(&self, column: &str) -> String {
        format!("CAST({column} AS TIMESTAMP)")
    }

    fn convert(&self, _: &str, _: Storage, _: LogicalType) -> Option<String> {
        None
    }

    fn count_where(&self, condition: &str) -> String {
        standard::count_where(condition)
    }

    /// A struct cannot be counted as distinct.
    fn count_repeats(&self, values: &[String]) -> String {
        standard::count_repeats(values, |values| {
            let each = values
                .iter()
                .map(|value| format!("TO_JSON_STRING({value})"));
            Vec::from_iter(each).join(" || ',' || ")
        })
    }

    fn json(&self, column: &str, storage: Storage) -> String {
        match storage {
            Storage::Json => column.to_owned(),
            Storage::Text => format!("SAFE.PARSE_JSON({column}, wide_number_mode => 'round')"),
            _ => format!("TO_JSON({column})"),
        }
    }

    fn json_child(&self, json: &str, key: &str) -> String {
        format!("({json})[{}]", self.string(key))
    }

    fn json_is(&self, json: &str, shape: Shape) -> String {
        format!("(JSON_TYPE({json}) = '{}')", shape.as_str())
    }

    fn json_text(&self, json: &str) -> String {
        format!("COALESCE(JSON_VALUE({json}), NULLIF(TO_JSON_STRING({json}), 'null'))")
    }

    fn json_length(&self, array: &str) -> String {
        format!("ARRAY_LENGTH(JSON_QUERY_ARRAY({array}))")
    }

    /// `JSON_KEYS` puts quotes around a key with a dot or the like.
    fn json_items(&self, table: &str, json: &str, shape: Shape) -> String {
        let (item, each) = match shape == Shape::Array {
            true => ("e".to_owned(), format!("JSON_QUERY_ARRAY({json})")),
            false => (
                format!("({json})[TRIM(e, '\"')]"),
                format!("JSON_KEYS({json}, 1)"),
            ),
        };
        format!("(SELECT {item} AS item FROM {table} AS t, UNNEST({each}) AS e)")
    }

    fn json_repeats_an_item(&self, json: &str) -> String {
        format!(
            "(SELECT COUNT(*) > COUNT(DISTINCT TO_JSON_STRING(e)) FROM UNNEST(JSON_QUERY_ARRAY({json})) AS e)"
        )
    }

    fn attribute_calls_query(&self, _: &[&str]) -> Option<String> {
        None
    }
}
