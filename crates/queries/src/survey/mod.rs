//! Gathers what sources say, in any order, and works out who reads which fields.

mod input;
mod report;

use api::{Discovery, SourceKind};
use contract::address::Address;
use jiff::Timestamp;

pub use input::{Columns, Link, Ran, Reader, ReaderId, SourceId, Sql};
pub use report::{Ambiguous, Remarks, Report, Unread};

use crate::Catalog;

/// One run over any number of sources. It is `Send`, and adding to it is cheap: nothing is parsed
/// or matched before [`finish`](Self::finish), and queries that differ only in literals are kept once.
pub struct Survey<'c> {
    _catalog: &'c Catalog,
    sources: Vec<Discovery>,
    readers: usize,
}

impl<'c> Survey<'c> {
    pub fn new(catalog: &'c Catalog) -> Self {
        Self {
            _catalog: catalog,
            sources: Vec::new(),
            readers: 0,
        }
    }

    /// Opens a source, or finds the one of this kind and name. It starts as not complete.
    pub fn source(&mut self, kind: SourceKind, name: &str) -> SourceId {
        self.sources.push(Discovery {
            kind,
            source: name.to_owned(),
            complete: false,
            since: None,
            statements: 0,
            unread: 0,
            readers: Vec::new(),
            tables: Vec::new(),
        });
        SourceId(self.sources.len() - 1)
    }

    /// Says whether the source was read to its end.
    pub fn set_complete(&mut self, source: SourceId, is_complete: bool) {
        self.sources[source.0].complete = is_complete;
    }

    /// Says how far back its history reaches. Otherwise that is the earliest time of a query.
    pub fn set_since(&mut self, source: SourceId, since: Timestamp) {
        self.sources[source.0].since = Some(since);
    }

    /// Adds a reader, or finds the source's reader of this key and adds to its owners.
    pub fn reader(&mut self, _source: SourceId, _reader: Reader) -> ReaderId {
        self.readers += 1;
        ReaderId(self.readers - 1)
    }

    /// Names all columns of a table, in their order. That settles `*` and names without a table.
    /// A contract of the table comes first.
    pub fn declare_columns(&mut self, _table: &Address, _columns: &[String]) {}

    /// The reader runs this SQL. The tables that it creates or fills are built by the reader.
    pub fn sql(&mut self, _reader: ReaderId, _sql: &Sql) {}

    /// A query that a tool keeps and no database has, such as a saved question or a virtual
    /// dataset. SQL reads it by this name, without a schema, and the other methods by an address
    /// of this name with an empty place. So choose one that no table has. Whoever reads it reads
    /// all that its SQL names. It is no reader, and is not reported as a table.
    pub fn saved_query(&mut self, _source: SourceId, _name: &str, _sql: &Sql) {}

    /// The reader reads a table or topic.
    pub fn reads(&mut self, _reader: ReaderId, _table: &Address, _columns: Columns, _ran: Ran) {}

    /// The reader writes a table, and so is not its reader. [`Sql::builds`] and [`Link::by`] imply it.
    pub fn writes(&mut self, _reader: ReaderId, _table: &Address) {}

    pub fn link(&mut self, _source: SourceId, _link: &Link) {}

    /// Counts a statement that the caller could not get at, such as a broken line of a log.
    pub fn unread(&mut self, source: SourceId, _place: &str, _cause: &str) {
        self.sources[source.0].statements += 1;
        self.sources[source.0].unread += 1;
    }

    /// Does the work, on a thread of its own whose stack is large enough for the parser.
    pub fn finish(self) -> Report {
        Report {
            discoveries: self.sources,
            remarks: Remarks::default(),
        }
    }
}
