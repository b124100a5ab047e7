use contract::LogicalType;
use sqlparser::dialect::MySqlDialect;

use crate::Storage;
use crate::dialect::flavours::Java;
use crate::dialect::standard::{self, Casts, JsonEach};
use crate::dialect::{Dialect, Features, Shape};
use crate::text::OFFSET;

pub struct MySqlSql;

impl Dialect for MySqlSql {
    fn features(&self) -> Features {
        Features {
            lexer: &MySqlDialect {},
            has_unsafe_functions: true,
            has_standard_quotes: false,
            text_may_hold_json: true,
            json_may_be_string: true,
            max_repeats: 255,
        }
    }

    fn name(&self, name: &str) -> String {
        format!("`{}`", name.replace('`', "``"))
    }

    /// What a backslash means depends on the server's settings, but not in hex.
    fn string(&self, text: &str) -> String {
        if !text.contains('\\') {
            return standard::string(text);
        }
        let text = standard::without_nul(text);
        let hex: String = text.bytes().map(|byte| format!("{byte:02x}")).collect();
        format!("_utf8mb4 X'{hex}'")
    }

    fn moment(&self, micros: i64) -> String {
        standard::moment(micros)
    }

    fn text(&self, column: &str, _: Storage) -> String {
        format!("(CONVERT({column} USING utf8mb4) COLLATE utf8mb4_bin)")
    }

    fn exact(&self, text: &str) -> String {
        format!("CAST({text} AS BINARY)")
    }

    fn length(&self, text: &str) -> String {
        format!("character_length({text})")
    }

    fn matches(&self, text: &str, pattern: &str) -> String {
        format!("({text} REGEXP {})", self.string(&Java::spell(pattern)))
    }

    fn pattern(&self, pattern: &str) -> Result<String, String> {
        Ok(pattern.to_owned())
    }

    fn float(&self, number: &str) -> String {
        format!("CAST({number} AS DOUBLE)")
    }

    fn epoch(&self, moment: &str) -> String {
        format!("TIMESTAMPDIFF(SECOND, '1970-01-01', {moment})")
    }

    fn parse(&self, text: &str, kind: LogicalType) -> String {
        let local = format!("REGEXP_REPLACE(REPLACE({text}, 'T', ' '), '(Z|{OFFSET})$', '')");
        let offset = format!("NULLIF(REGEXP_SUBSTR({text}, '{OFFSET}$'), '')");
        let east = format!("TRIM(LEADING '+' FROM COALESCE({offset}, '00:00'))");
        let casts = Casts {
            integer: format!("CAST({text} AS DECIMAL(20))"),
            number: self.float(text),
            moment: format!("CAST({local} AS DATETIME(6)) - INTERVAL TIME_TO_SEC({east}) SECOND"),
        };
        standard::parse(self, text, kind, casts)
    }

    fn moment_of(&self, column: &str) -> String {
        column.to_owned()
    }

    /// Its booleans are small integers.
    fn convert(&self, column: &str, storage: Storage, kind: LogicalType) -> Option<String> {
        ((storage, kind) == (Storage::Integer, LogicalType::Boolean))
            .then(|| format!("CASE WHEN {column} IN (0, 1) THEN {column} + 0 END"))
    }

    fn count_where(&self, condition: &str) -> String {
        standard::count_where(condition)
    }

    fn count_repeats(&self, values: &[String]) -> String {
        let complete = match values {
            [only] => format!("COUNT({only})"),
            _ => self.count_where(&standard::all_given(values)),
        };
        format!("{complete} - COUNT(DISTINCT {})", values.join(", "))
    }

    fn json(&self, column: &str, _: Storage) -> String {
        format!("CASE WHEN json_valid({column}) THEN {column} END")
    }

    fn json_child(&self, json: &str, key: &str) -> String {
        let path = self.string(&standard::json_path(key));
        format!("JSON_EXTRACT({json}, {path})")
    }

    fn json_is(&self, json: &str, shape: Shape) -> String {
        let types = match shape {
            Shape::Text => "'STRING'",
            Shape::Number => "'INTEGER', 'UNSIGNED INTEGER', 'DOUBLE', 'DECIMAL'",
            Shape::Boolean => "'BOOLEAN'",
            Shape::Object => "'OBJECT'",
            Shape::Array => "'ARRAY'",
        };
        format!("(JSON_TYPE({json}) IN ({types}))")
    }

    fn json_text(&self, json: &str) -> String {
        let value = format!("CASE WHEN JSON_TYPE({json}) <> 'NULL' THEN JSON_UNQUOTE({json}) END");
        self.text(&value, Storage::Text)
    }

    fn json_length(&self, array: &str) -> String {
        format!("JSON_LENGTH({array})")
    }

    fn json_items(&self, table: &str, json: &str, shape: Shape) -> String {
        json_each(json, shape).items(table)
    }

    fn json_repeats_an_item(&self, json: &str) -> String {
        let array = standard::json_only(self, json, Shape::Array);
        json_each(&array, Shape::Array).repeats_an_item(self)
    }

    fn attribute_calls_query(&self, _: &[&str]) -> Option<String> {
        None
    }
}

fn json_each(json: &str, shape: Shape) -> JsonEach {
    let path = if shape == Shape::Array { "$[*]" } else { "$.*" };
    JsonEach {
        function: format!("JSON_TABLE({json}, '{path}' COLUMNS (v JSON PATH '$'))"),
        item: "e.v".into(),
    }
}
