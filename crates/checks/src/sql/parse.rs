//! Text as a typed value: null where it is not one, and never an error.

use contract::LogicalType;

use super::Dialect::{self, *};
use crate::text::{CLOCK, DATE, FALSE, OFFSET, TRUE};

const INTEGER: &str = "^[+-]?[0-9]{1,19}([.]0*)?$";
const NUMBER: &str = "^[+-]?([0-9]{1,200}[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,2})?$";

impl Dialect {
    pub fn parse(self, text: &str, kind: LogicalType) -> String {
        let when = |pattern: &str, value: String| {
            format!("CASE WHEN {} THEN {value} END", self.matches(text, pattern))
        };
        let cast = |to: &str| format!("CAST({text} AS {to})");
        let among = |words: [&str; 5]| format!("lower({text}) IN ('{}')", words.join("', '"));
        match (kind, self) {
            (LogicalType::Integer, DataFusion) => format!("as_integer({text})"),
            (LogicalType::Integer, Postgres) => when(INTEGER, cast("numeric")),
            (LogicalType::Integer, MySql) => when(INTEGER, cast("DECIMAL(20)")),
            (LogicalType::Integer, Sqlite) => when(INTEGER, cast("INTEGER")),
            (LogicalType::Number, DataFusion) => format!("as_number({text})"),
            (LogicalType::Number, Postgres) => when(NUMBER, cast("numeric")),
            (LogicalType::Number, _) => when(NUMBER, self.float(text)),
            (LogicalType::Boolean, DataFusion) => format!("as_boolean({text})"),
            (LogicalType::Boolean, _) => {
                format!(
                    "CASE WHEN {} THEN true WHEN {} THEN false END",
                    among(TRUE),
                    among(FALSE)
                )
            }
            (LogicalType::Date | LogicalType::Timestamp, _) => {
                let value = match self {
                    DataFusion => return format!("as_moment({text})"),
                    Postgres => cast("timestamptz"),
                    Sqlite => format!("unixepoch({text}, 'subsec')"),
                    MySql => {
                        let local = format!(
                            "REGEXP_REPLACE(REPLACE({text}, 'T', ' '), '(Z|{OFFSET})$', '')"
                        );
                        let offset = format!("NULLIF(REGEXP_SUBSTR({text}, '{OFFSET}$'), '')");
                        let east = format!("TRIM(LEADING '+' FROM COALESCE({offset}, '00:00'))");
                        format!(
                            "CAST({local} AS DATETIME(6)) - INTERVAL TIME_TO_SEC({east}) SECOND"
                        )
                    }
                };
                when(&format!("^({DATE})([T ]{CLOCK}(Z|{OFFSET})?)?$"), value)
            }
            (LogicalType::Time, DataFusion) => format!("as_time({text})"),
            (LogicalType::Time, _) => {
                let whole = self.matches(text, "^..:..:");
                let (long, short) = (
                    format!("substr({text}, 1, 8)"),
                    format!("substr({text}, 1, 5)"),
                );
                let value =
                    format!("CASE WHEN {whole} THEN {long} ELSE concat({short}, ':00') END");
                when(&format!("^{CLOCK}(Z|[+-][0-9:]+)?$"), value)
            }
            _ => text.to_owned(),
        }
    }

    /// Whether a moment written as text says how far it is from UTC.
    pub fn has_offset(self, text: &str) -> String {
        self.matches(text, ":[0-9.]+ ?(Z|z|UTC|[+-][0-9:]+)$")
    }
}
