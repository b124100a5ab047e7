//! Where the engines spell plain SQL differently.

use crate::plan::Literal;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// With the functions of `files::functions`.
    DataFusion,
    Postgres,
    MySql,
    Sqlite,
}

use Dialect::*;

impl Dialect {
    pub fn name(self, name: &str) -> String {
        match self {
            MySql => format!("`{}`", name.replace('`', "``")),
            _ => format!("\"{}\"", name.replace('"', "\"\"")),
        }
    }

    pub fn string(self, text: &str) -> String {
        let text = text.replace('\0', "\u{fffd}");
        match self {
            // What a backslash means depends on the server's settings; these forms do not.
            MySql if text.contains('\\') => {
                let hex: String = text.bytes().map(|byte| format!("{byte:02x}")).collect();
                format!("_utf8mb4 X'{hex}'")
            }
            Postgres if text.contains('\\') => {
                format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
            }
            _ => format!("'{}'", text.replace('\'', "''")),
        }
    }

    pub fn literal(self, literal: &Literal) -> String {
        match literal {
            Literal::Integer(number) => number.to_string(),
            Literal::Number(number) => format!("{number:?}"),
            Literal::Boolean(value) => value.to_string(),
            Literal::Text(text) => self.string(text),
            Literal::Moment(micros) => {
                let moment =
                    jiff::Timestamp::from_microsecond(*micros).unwrap_or(jiff::Timestamp::MAX);
                let written = moment.strftime("%Y-%m-%d %H:%M:%S%.6f");
                match self {
                    DataFusion => format!("arrow_cast({micros}, 'Timestamp(Microsecond, None)')"),
                    Postgres | MySql => format!("TIMESTAMP '{written}'"),
                    Sqlite => format!("{:?}", *micros as f64 / 1e6),
                }
            }
        }
    }

    /// Text that compares by its characters, whatever the column's collation.
    pub fn text(self, value: &str) -> String {
        match self {
            DataFusion => format!("as_text({value})"),
            Postgres => format!("(CAST({value} AS text) COLLATE \"default\")"),
            MySql => format!("(CONVERT({value} USING utf8mb4) COLLATE utf8mb4_bin)"),
            Sqlite => format!("(CAST({value} AS TEXT) COLLATE BINARY)"),
        }
    }

    /// MySQL ignores trailing spaces unless it compares bytes.
    pub fn exact(self, text: &str) -> String {
        match self {
            MySql => format!("CAST({text} AS BINARY)"),
            _ => text.to_owned(),
        }
    }

    pub fn length(self, text: &str) -> String {
        match self {
            Sqlite => format!("length({text})"),
            _ => format!("character_length({text})"),
        }
    }

    pub fn matches(self, text: &str, pattern: &str) -> String {
        match self {
            DataFusion => format!("has_match({text}, {})", self.string(pattern)),
            Postgres => format!("({text} ~ {})", self.string(pattern)),
            MySql | Sqlite => format!("({text} REGEXP {})", self.string(pattern)),
        }
    }

    pub fn float(self, number: &str) -> String {
        match self {
            Postgres => format!("CAST({number} AS double precision)"),
            _ => format!("CAST({number} AS DOUBLE)"),
        }
    }

    /// Seconds since 1970, which is how SQLite's moments are held anyway.
    pub fn epoch(self, moment: &str) -> String {
        match self {
            DataFusion => format!("epoch_seconds({moment})"),
            Postgres => format!("EXTRACT(EPOCH FROM {moment})"),
            MySql => format!("TIMESTAMPDIFF(SECOND, '1970-01-01', {moment})"),
            Sqlite => moment.to_owned(),
        }
    }

    pub fn count_where(self, condition: &str) -> String {
        match self {
            DataFusion => format!("count_true({condition})"),
            _ => format!("COUNT(CASE WHEN {condition} THEN 1 END)"),
        }
    }

    /// The rows that repeat an earlier one's values, none of them null.
    pub fn count_repeats(self, values: &[String]) -> String {
        let list = values.join(", ");
        let key = match (self, values) {
            (DataFusion, _) => return format!("count_repeats({list})"),
            (_, [only]) => return format!("COUNT({only}) - COUNT(DISTINCT {only})"),
            (Postgres, _) => format!("ROW({list})"),
            (MySql, _) => {
                let complete = self.count_where(&all_given(values));
                return format!("{complete} - COUNT(DISTINCT {list})");
            }
            (Sqlite, _) => {
                let quoted: Vec<_> = values
                    .iter()
                    .map(|value| format!("quote({value})"))
                    .collect();
                quoted.join(" || ',' || ")
            }
        };
        self.count_repeats(&[format!("CASE WHEN {} THEN {key} END", all_given(values))])
    }
}

pub fn all_given(values: &[String]) -> String {
    let each: Vec<_> = values
        .iter()
        .map(|value| format!("{value} IS NOT NULL"))
        .collect();
    each.join(" AND ")
}
