//! Where platforms spell SQL differently. Arguments and results are SQL expressions, unless they
//! are said to be something else. [`standard`] has the spellings that several platforms share.

pub(crate) mod flavours;
pub(crate) mod pattern;
pub mod slot;
pub mod standard;

use contract::LogicalType;

use crate::Storage;

pub trait Dialect: Sync {
    fn features(&self) -> Features;

    /// Quotes the name of a table or a column.
    fn name(&self, name: &str) -> String;

    /// Quotes a text.
    fn string(&self, text: &str) -> String;

    /// A moment, given in microseconds since 1970, as [`Dialect::parse`] gives them.
    fn moment(&self, micros: i64) -> String;

    /// A column as text that compares by its characters, whatever the column's collation.
    fn text(&self, column: &str, storage: Storage) -> String;

    /// A text in which trailing spaces count too.
    fn exact(&self, text: &str) -> String;

    /// In characters.
    fn length(&self, text: &str) -> String;

    /// Whether a text holds a pattern, which is given unquoted and in this dialect's spelling.
    fn matches(&self, text: &str, pattern: &str) -> String;

    /// An author's pattern in this dialect's spelling, unquoted. The error says why there is none.
    fn pattern(&self, pattern: &str) -> Result<String, String>;

    fn float(&self, number: &str) -> String;

    /// Seconds since 1970.
    fn epoch(&self, moment: &str) -> String;

    /// Text as a value of a type: null where it is not one, and never an error.
    fn parse(&self, text: &str, kind: LogicalType) -> String;

    /// A column of dates or timestamps, so that it compares with a [`Dialect::moment`].
    fn moment_of(&self, column: &str) -> String;

    /// A column as a type that this platform stores in a way of its own, and null where a value is
    /// not of that type. `None` where the usual rules hold.
    fn convert(&self, column: &str, storage: Storage, kind: LogicalType) -> Option<String>;

    fn count_where(&self, condition: &str) -> String;

    /// Counts the rows that repeat an earlier one's values, none of them null.
    fn count_repeats(&self, values: &[String]) -> String;

    /// A column as JSON, null where it is not. Nested values are all seen as JSON.
    fn json(&self, column: &str, storage: Storage) -> String;

    /// The value under a key, which is given unquoted.
    fn json_child(&self, json: &str, key: &str) -> String;

    fn json_is(&self, json: &str, shape: Shape) -> String;

    /// A string without its quotes, anything else as written, and null for JSON's null.
    fn json_text(&self, json: &str) -> String;

    /// Of what is an array or null.
    fn json_length(&self, array: &str) -> String;

    /// A table of an array's items or an object's values, in one column `item`. `json` calls its
    /// table `t`, and is of that shape or null.
    fn json_items(&self, table: &str, json: &str, shape: Shape) -> String;

    fn json_repeats_an_item(&self, json: &str) -> String;

    /// Where `x.f` can call a function `f`: a query that gives one of these unquoted names if it
    /// could be such a call.
    fn attribute_calls_query(&self, names: &[&str]) -> Option<String>;
}

/// What is so of a dialect. It has no default, so that each platform states all of it.
#[derive(Clone, Copy)]
pub struct Features {
    /// Splits a contract's own SQL into tokens.
    pub lexer: &'static dyn sqlparser::dialect::Dialect,
    /// Whether some functions reach beyond the data, so that a rule may call only known ones.
    pub has_unsafe_functions: bool,
    /// Whether `"a"` is always a name, and a backslash in a text is only that.
    pub has_standard_quotes: bool,
    /// Whether a column of text may stand for an object or an array.
    pub text_may_hold_json: bool,
    /// Whether a JSON column that the contract calls a string is one, whatever it holds.
    pub json_may_be_string: bool,
    /// The largest count in a pattern's `{m,n}` that is not better tested as a length.
    pub max_repeats: u32,
}

/// The kinds of JSON values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Text,
    Number,
    Boolean,
    Object,
    Array,
}

impl Shape {
    /// What JSON itself calls it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Text => "string",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Object => "object",
            Self::Array => "array",
        }
    }
}
