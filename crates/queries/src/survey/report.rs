//! What a survey found.

use api::Discovery;

use crate::analysis::Note;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Report {
    /// One for each source, in the order in which they were opened. Readers that read no contract
    /// are left out, and so are tables that are built from none.
    pub discoveries: Vec<Discovery>,
    pub remarks: Remarks,
}

/// For the person who runs the survey. They may quote a query, so they are never sent.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Remarks {
    /// The first few of each source.
    pub unread: Vec<Unread>,
    pub ambiguous: Vec<Ambiguous>,
    /// Tables that are named like a contract's, in a place where that contract has none.
    pub elsewhere: Vec<Ambiguous>,
    /// Pairs of a reader's name and a contract whose table it reads, but counts as a writer of.
    pub writers: Vec<(String, String)>,
    /// Taken only for a catalog of one contract.
    pub(crate) notes: Vec<Note>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unread {
    /// The source's name.
    pub source: String,
    /// Such as `reports/daily.sql, line 3, column 8`.
    pub place: String,
    /// Part of a sentence, such as `it is over 1 MiB`.
    pub cause: String,
}

/// A table that counts for none of these contracts, since it is not known to be any one's.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ambiguous {
    pub table: String,
    pub contracts: Vec<String>,
}
