use contract::LogicalType;
use sqlparser::dialect::DatabricksDialect;

use crate::Storage;
use crate::dialect::flavours::Java;
use crate::dialect::standard::{self, Casts};
use crate::dialect::{Dialect, Features, Shape};

pub struct SparkSql;

impl Dialect for SparkSql {
    fn features(&self) -> Features {
        Features {
            lexer: &DatabricksDialect,
            has_unsafe_functions: true,
            has_standard_quotes: false,
            text_may_hold_json: true,
            json_may_be_string: true,
            max_repeats: 1000,
        }
    }

    fn name(&self, name: &str) -> String {
        format!("`{}`", name.replace('`', "``"))
    }

    /// Spark fills in `${name}` before it reads a query, even inside quotes.
    fn string(&self, text: &str) -> String {
        standard::escaped(text, '\'').replace("${", "$\\u007B")
    }

    fn moment(&self, micros: i64) -> String {
        format!("timestamp_micros({micros})")
    }

    fn text(&self, column: &str, storage: Storage) -> String {
        match storage {
            Storage::Nested => format!("to_json({column})"),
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
        format!("({text} RLIKE {})", self.string(&Java::spell(pattern)))
    }

    fn pattern(&self, pattern: &str) -> Result<String, String> {
        Ok(pattern.to_owned())
    }

    fn float(&self, number: &str) -> String {
        format!("CAST({number} AS DOUBLE)")
    }

    fn epoch(&self, moment: &str) -> String {
        format!("unix_seconds({moment})")
    }

    fn parse(&self, text: &str, kind: LogicalType) -> String {
        let has_offset = self.matches(text, ":.*(Z|[+-][0-9:]+)$");
        let moment = format!(
            "try_cast(regexp_replace({text}, '^(.{{13}}:..)([^:])', '$1:00$2') AS TIMESTAMP)"
        );
        let casts = Casts {
            integer: format!("try_cast({text} AS DECIMAL(38, 0))"),
            number: format!("try_cast({text} AS DOUBLE)"),
            moment: format!("IF({has_offset}, {moment}, {})", in_utc(&moment)),
        };
        standard::parse(self, text, kind, casts)
    }

    fn moment_of(&self, column: &str) -> String {
        let moment = format!("CAST({column} AS TIMESTAMP)");
        format!(
            "IF(typeof({column}) = 'timestamp', {moment}, {})",
            in_utc(&moment)
        )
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

    /// A variant.
    fn json(&self, column: &str, storage: Storage) -> String {
        match storage {
            Storage::Json => column.to_owned(),
            Storage::Nested => {
                format!("parse_json(to_json({column}, map('ignoreNullFields', 'false')))")
            }
            _ => format!("try_parse_json({})", self.text(column, storage)),
        }
    }

    /// A path has no escapes, so a key with a quote or a `?` is looked up in a map.
    fn json_child(&self, json: &str, key: &str) -> String {
        match key.contains(['"', '?']) {
            true => format!(
                "try_element_at(try_cast({json} AS MAP<STRING, VARIANT>), {})",
                self.string(key)
            ),
            false => format!(
                "try_variant_get({json}, {})",
                self.string(&format!("$[\"{key}\"]"))
            ),
        }
    }

    fn json_is(&self, json: &str, shape: Shape) -> String {
        standard::written_as(&format!("to_json({json})"), shape)
    }

    fn json_text(&self, json: &str) -> String {
        format!("try_cast({json} AS STRING)")
    }

    fn json_length(&self, array: &str) -> String {
        format!("array_size(try_cast({array} AS ARRAY<VARIANT>))")
    }

    fn json_items(&self, table: &str, json: &str, shape: Shape) -> String {
        let items = match shape == Shape::Array {
            true => format!("try_cast({json} AS ARRAY<VARIANT>)"),
            false => format!("map_values(try_cast({json} AS MAP<STRING, VARIANT>))"),
        };
        format!("(SELECT explode({items}) AS item FROM {table} AS t)")
    }

    fn json_repeats_an_item(&self, json: &str) -> String {
        let items = format!("transform(try_cast({json} AS ARRAY<VARIANT>), e -> to_json(e))");
        format!("(array_size(array_distinct({items})) < array_size({items}))")
    }

    fn attribute_calls_query(&self, _: &[&str]) -> Option<String> {
        None
    }
}

/// A time without an offset was read in the warehouse's zone, which a statement cannot set.
fn in_utc(moment: &str) -> String {
    format!("from_utc_timestamp({moment}, current_timezone())")
}
