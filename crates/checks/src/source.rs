//! Where the data is, and how to read it.

use std::path::PathBuf;
use std::time::Duration;

use url::Url;

pub enum Source {
    /// A file, a folder or a glob, on this machine or under `s3://`.
    Files(String),
    Postgres(Url),
    MySql(Url),
    Sqlite(PathBuf),
}

#[derive(Debug, Clone)]
pub struct Options {
    /// The moment from which the data's age is measured.
    pub now: jiff::Timestamp,
    /// The objects to check. Empty means all.
    pub objects: Vec<String>,
    /// The PostgreSQL schema of tables whose name gives none.
    pub schema: Option<String>,
    /// For each query on a database, and for each SQL rule on files.
    pub time_limit: Duration,
    /// How many rows to show for each failed check.
    pub samples: usize,
    pub format: Option<FileFormat>,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    /// Texts that mean null in a CSV, beside the empty cell.
    pub nulls: Vec<String>,
    /// What SQL rules may call beside the known functions.
    pub functions: Vec<String>,
    /// `AWS_*` variables.
    pub s3_settings: Vec<(String, String)>,
}

impl Options {
    pub fn at(now: jiff::Timestamp) -> Self {
        Self {
            now,
            objects: Vec::new(),
            schema: None,
            time_limit: Duration::from_secs(600),
            samples: 3,
            format: None,
            date_order: None,
            decimal_mark: None,
            nulls: Vec::new(),
            functions: Vec::new(),
            s3_settings: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileFormat {
    Parquet,
    Csv,
    JsonLines,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}
