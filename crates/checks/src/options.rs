//! What to check, and how.

#[derive(Clone)]
pub struct Options {
    /// The moment from which the data's age is measured.
    pub now: jiff::Timestamp,
    /// The objects to check. Empty means all.
    pub objects: Vec<String>,
    /// How many rows to show for each failed check.
    pub samples: usize,
    /// What SQL rules may call beside the known functions.
    pub functions: Vec<String>,
    /// SQL that keeps the run to some rows, in place of the contract's window.
    pub condition: Option<String>,
    /// Whether to read all rows in spite of the contract's window.
    pub whole: bool,
    /// Whether to look at the columns and their types, and at no row.
    pub schema_only: bool,
    /// Whether to note the queries and run none. The verdicts then mean nothing.
    pub explain: bool,
    pub source: sources::Options,
}

impl Options {
    pub fn at(now: jiff::Timestamp) -> Self {
        Self {
            now,
            objects: Vec::new(),
            samples: 3,
            functions: Vec::new(),
            condition: None,
            whole: false,
            schema_only: false,
            explain: false,
            source: sources::Options::default(),
        }
    }
}
