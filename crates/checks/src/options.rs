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
    pub source: sources::Options,
}

impl Options {
    pub fn at(now: jiff::Timestamp) -> Self {
        Self {
            now,
            objects: Vec::new(),
            samples: 3,
            functions: Vec::new(),
            source: sources::Options::default(),
        }
    }
}
