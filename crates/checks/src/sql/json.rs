//! Nested values. Whatever holds them, each engine sees them as JSON.

use super::Dialect::{self, *};
use crate::engine::Storage;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Text,
    Number,
    Boolean,
    Object,
    Array,
}

impl Dialect {
    /// A column as JSON, null where it is not.
    pub fn json(self, column: &str, storage: Storage) -> String {
        match self {
            DataFusion if storage == Storage::Json => column.to_owned(),
            DataFusion => format!("as_json({column})"),
            Postgres => format!("to_jsonb({column})"),
            MySql | Sqlite => format!("CASE WHEN json_valid({column}) THEN {column} END"),
        }
    }

    pub fn json_child(self, json: &str, key: &str) -> String {
        let path = self.string(&format!("$.{}", serde_json::Value::from(key)));
        match self {
            DataFusion => format!("json_child({json}, {})", self.string(key)),
            Postgres => format!("({json} -> {})", self.string(key)),
            MySql => format!("JSON_EXTRACT({json}, {path})"),
            Sqlite => format!("({json} -> {path})"),
        }
    }

    pub fn json_is(self, json: &str, shape: Shape) -> String {
        let (standard, mysql, sqlite) = match shape {
            Shape::Text => ("string", "'STRING'", "'text'"),
            Shape::Number => (
                "number",
                "'INTEGER', 'UNSIGNED INTEGER', 'DOUBLE', 'DECIMAL'",
                "'integer', 'real'",
            ),
            Shape::Boolean => ("boolean", "'BOOLEAN'", "'true', 'false'"),
            Shape::Object => ("object", "'OBJECT'", "'object'"),
            Shape::Array => ("array", "'ARRAY'", "'array'"),
        };
        match self {
            DataFusion => format!("(json_type({json}) = '{standard}')"),
            Postgres => format!("(jsonb_typeof({json}) = '{standard}')"),
            MySql => format!("(JSON_TYPE({json}) IN ({mysql}))"),
            Sqlite => format!("(json_type({json}) IN ({sqlite}))"),
        }
    }

    /// A string without its quotes, anything else as written, and null for JSON's null.
    pub fn json_text(self, json: &str) -> String {
        match self {
            DataFusion => format!("json_text({json})"),
            Postgres => format!("({json} #>> '{{}}')"),
            MySql => self.text(&format!(
                "CASE WHEN JSON_TYPE({json}) <> 'NULL' THEN JSON_UNQUOTE({json}) END"
            )),
            Sqlite => format!(
                "CASE json_type({json}) WHEN 'null' THEN NULL WHEN 'text' THEN {json} ->> '$' ELSE json({json}) END"
            ),
        }
    }

    /// Null unless it is an array.
    pub fn json_length(self, json: &str) -> String {
        let function = match self {
            DataFusion => "json_length",
            Postgres => "jsonb_array_length",
            MySql => "JSON_LENGTH",
            Sqlite => "json_array_length",
        };
        format!("{function}({})", self.json_only(json, Shape::Array))
    }

    pub fn json_only(self, json: &str, shape: Shape) -> String {
        format!("CASE WHEN {} THEN {json} END", self.json_is(json, shape))
    }

    /// A table of the items of an array, or the values of an object, in one column `item`.
    pub fn json_items(self, table: &str, json: &str, shape: Shape) -> String {
        let (source, item) = self.json_each(json, shape);
        format!("(SELECT {item} AS item FROM {table} AS t{source})")
    }

    pub fn json_repeats_an_item(self, json: &str) -> String {
        if self == DataFusion {
            return format!("json_repeats({json})");
        }
        let (source, item) = self.json_each(json, Shape::Array);
        let (source, item) = (source.trim_start_matches(','), self.exact(&item));
        format!("(SELECT COUNT({item}) > COUNT(DISTINCT {item}) FROM {source})")
    }

    /// What to add to `FROM`, and the item.
    fn json_each(self, json: &str, shape: Shape) -> (String, String) {
        let json = self.json_only(json, shape);
        let (source, item) = match (self, shape) {
            (DataFusion, _) => return (String::new(), format!("unnest(json_items({json}))")),
            (Postgres, Shape::Array) => (format!("jsonb_array_elements({json})"), "e.value".into()),
            (Postgres, _) => (format!("jsonb_each({json})"), "e.value".into()),
            (MySql, _) => {
                let path = if shape == Shape::Array { "$[*]" } else { "$.*" };
                let table = format!("JSON_TABLE({json}, '{path}' COLUMNS (v JSON PATH '$'))");
                (table, "e.v".into())
            }
            (Sqlite, _) => (
                format!("json_each({json})"),
                format!("({json} -> e.fullkey)"),
            ),
        };
        (format!(", {source} AS e"), item)
    }
}
