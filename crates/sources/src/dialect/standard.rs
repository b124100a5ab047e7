//! Spellings that several platforms share. A dialect takes one by calling it.

use contract::LogicalType;

use super::{Dialect, Shape};
use crate::text::{CLOCK, DATE, FALSE, OFFSET, TRUE};

const INTEGER: &str = "^[+-]?[0-9]{1,19}([.]0*)?$";
const NUMBER: &str = "^[+-]?([0-9]{1,200}[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,2})?$";

pub fn name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn string(text: &str) -> String {
    format!("'{}'", without_nul(text).replace('\'', "''"))
}

/// A NUL would end the query.
pub fn without_nul(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

pub fn moment(micros: i64) -> String {
    let moment = jiff::Timestamp::from_microsecond(micros).unwrap_or(jiff::Timestamp::MAX);
    format!("TIMESTAMP '{}'", moment.strftime("%Y-%m-%d %H:%M:%S%.6f"))
}

pub fn count_where(condition: &str) -> String {
    format!("COUNT(CASE WHEN {condition} THEN 1 END)")
}

/// `key` makes one value of several.
pub fn count_repeats(values: &[String], key: impl FnOnce(&[String]) -> String) -> String {
    let value = match values {
        [only] => only.clone(),
        _ => format!("CASE WHEN {} THEN {} END", all_given(values), key(values)),
    };
    format!("COUNT({value}) - COUNT(DISTINCT {value})")
}

pub fn all_given(values: &[String]) -> String {
    let each = values.iter().map(|value| format!("{value} IS NOT NULL"));
    Vec::from_iter(each).join(" AND ")
}

/// A text as each type, where it is known to be spelled as one.
pub struct Casts {
    pub integer: String,
    pub number: String,
    pub moment: String,
}

/// Tests the spelling with a pattern first, so that no cast can fail.
pub fn parse(dialect: &dyn Dialect, text: &str, kind: LogicalType, casts: Casts) -> String {
    let when = |pattern: &str, value: String| {
        let is_spelled_so = dialect.matches(text, pattern);
        format!("CASE WHEN {is_spelled_so} THEN {value} END")
    };
    let among = |words: [&str; 5]| format!("lower({text}) IN ('{}')", words.join("', '"));
    match kind {
        LogicalType::Integer => when(INTEGER, casts.integer),
        LogicalType::Number => when(NUMBER, casts.number),
        LogicalType::Boolean => format!(
            "CASE WHEN {} THEN true WHEN {} THEN false END",
            among(TRUE),
            among(FALSE)
        ),
        LogicalType::Date | LogicalType::Timestamp => when(
            &format!("^({DATE})([T ]{CLOCK}(Z|{OFFSET})?)?$"),
            casts.moment,
        ),
        LogicalType::Time => {
            let has_seconds = dialect.matches(text, "^..:..:");
            let value = format!(
                "CASE WHEN {has_seconds} THEN substring({text}, 1, 8) ELSE concat(substring({text}, 1, 5), ':00') END"
            );
            when(&format!("^{CLOCK}(Z|[+-][0-9:]+)?$"), value)
        }
        LogicalType::String
        | LogicalType::Object
        | LogicalType::Map
        | LogicalType::Array
        | LogicalType::Vector => text.to_owned(),
    }
}

/// Null unless it has this shape.
pub fn json_only(dialect: &dyn Dialect, json: &str, shape: Shape) -> String {
    format!("CASE WHEN {} THEN {json} END", dialect.json_is(json, shape))
}

/// The JSON path of one key, unquoted.
pub fn json_path(key: &str) -> String {
    format!("$.{}", serde_json::Value::from(key))
}

/// A table function that gives a row for each item of a JSON value.
pub struct JsonEach {
    pub function: String,
    /// Calls the function's rows `e`.
    pub item: String,
}

impl JsonEach {
    pub fn items(&self, table: &str) -> String {
        let Self { function, item } = self;
        format!("(SELECT {item} AS item FROM {table} AS t, {function} AS e)")
    }

    pub fn repeats_an_item(&self, dialect: &dyn Dialect) -> String {
        let (function, item) = (&self.function, dialect.exact(&self.item));
        format!("(SELECT COUNT({item}) > COUNT(DISTINCT {item}) FROM {function} AS e)")
    }
}

/// For JSON that is given as text, whose first character shows its shape.
pub fn written_as(text: &str, shape: Shape) -> String {
    let starts = match shape {
        Shape::Text => "'\"'",
        Shape::Number => "'-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9'",
        Shape::Boolean => "'t', 'f'",
        Shape::Object => "'{'",
        Shape::Array => "'['",
    };
    format!("(substr({text}, 1, 1) IN ({starts}))")
}

/// A text in a dialect that escapes with backslashes.
pub fn escaped(text: &str, quote: char) -> String {
    let mut quoted = String::from(quote);
    for next in without_nul(text).chars() {
        match next {
            '\n' => quoted += "\\n",
            '\r' => quoted += "\\r",
            _ if next == '\\' || next == quote => quoted.extend(['\\', next]),
            _ => quoted.push(next),
        }
    }
    quoted.push(quote);
    quoted
}

/// Where `COUNT(DISTINCT a, b)` counts the combinations without a null.
pub fn count_repeats_of_list(values: &[String]) -> String {
    let given = count_where(&all_given(values));
    format!("{given} - COUNT(DISTINCT {})", values.join(", "))
}
