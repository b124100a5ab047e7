//! What the user says about how to read the data.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use contract::encoding::Encoding;
use formats::registry::{Referenced, SchemaType};

use crate::{Error, Remarks};

#[derive(Clone)]
pub struct Options {
    /// For each query, and for reading a topic.
    pub timeout: Duration,
    pub format: Option<FileFormat>,
    /// Of text files without a byte-order mark. Else it is the server's, or UTF-8.
    pub encoding: Option<&'static Encoding>,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    /// Texts that mean null in a CSV, beside the empty cell.
    pub nulls: Vec<String>,
    /// See [`store_settings`].
    pub store_settings: Vec<(String, String)>,
    /// How many of a topic's newest messages to read.
    pub max_messages: usize,
    pub registry: Option<Arc<OpenRegistry>>,
    pub spill: Spill,
    /// Where the source leaves them.
    pub remarks: Remarks,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(600),
            format: None,
            encoding: None,
            date_order: None,
            decimal_mark: None,
            nulls: Vec::new(),
            store_settings: Vec::new(),
            max_messages: 10_000,
            registry: None,
            spill: Spill::default(),
            remarks: Remarks::default(),
        }
    }
}

/// When the keys of uniqueness checks on files go from memory to disk, and where.
#[derive(Clone)]
pub struct Spill {
    pub after_bytes: usize,
    pub folder: PathBuf,
}

impl Default for Spill {
    fn default() -> Self {
        Self {
            after_bytes: 256 << 20,
            folder: std::env::temp_dir(),
        }
    }
}

/// This process's variables for S3, Google Cloud Storage and Azure.
pub fn store_settings() -> Vec<(String, String)> {
    let variables = std::env::vars_os()
        .filter_map(|(key, value)| Some((key.into_string().ok()?, value.into_string().ok()?)));
    let prefixes = ["AWS_", "GOOGLE_", "AZURE_"];
    variables
        .filter(|(key, _)| prefixes.iter().any(|own| key.starts_with(own)))
        .collect()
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

/// Reaches the registry that knows the messages' schemas. Only a source that needs one calls it.
pub type OpenRegistry = dyn Fn() -> Result<Box<SchemaLookup<'static>>, Error> + Send + Sync;

/// Asks a registry for a schema's id. `None` means that it is unknown.
pub type SchemaLookup<'a> = dyn Fn(SchemaId) -> Result<Option<Registered>, Error> + Sync + 'a;

/// How a message names its schema.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SchemaId {
    Number(i32),
    Guid(u128),
}

impl std::fmt::Display for SchemaId {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Guid(guid) => {
                let mut text = format!("{guid:032x}");
                for at in [20, 16, 12, 8] {
                    text.insert(at, '-');
                }
                f.write_str(&text)
            }
        }
    }
}

/// What a registry knows of an id.
#[derive(Clone)]
pub struct Registered {
    pub kind: SchemaType,
    pub text: String,
    pub references: Vec<Referenced>,
    pub subjects: Vec<String>,
}
