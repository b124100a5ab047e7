//! What a caller tells a survey.

use api::{Doubt, Flow, ReaderKind};
use contract::address::{Address, Place};
use jiff::Timestamp;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceId(pub(super) usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ReaderId(pub(super) SourceId, pub(super) usize);

/// An [`api::FoundReader`] before it is known what it reads.
#[derive(Debug, Clone, PartialEq)]
pub struct Reader {
    pub key: String,
    pub name: String,
    pub kind: ReaderKind,
    pub url: Option<String>,
    pub owners: Vec<String>,
}

impl Reader {
    /// One whose name is its key, without a link or an owner.
    pub fn named(kind: ReaderKind, name: &str) -> Self {
        Self {
            key: name.to_owned(),
            name: name.to_owned(),
            kind,
            url: None,
            owners: Vec::new(),
        }
    }
}

/// One statement, or a script of them: `Sql { text, ..Sql::default() }`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sql<'a> {
    /// Without templates. Parameters such as `$1`, `?` and `:name` may stay.
    pub text: &'a str,
    /// A platform's name, such as `postgres`. Without one it is the platform of `place`. Other
    /// dialects are tried if it is unknown or does not fit.
    pub dialect: Option<&'a str>,
    /// Where a table is whose name does not say. MySQL's database is the `schema`.
    pub place: Option<&'a Place>,
    /// The schemas in which such a table is looked for, in order and in place of that of `place`.
    /// A `*` is one that is not known, and then the table of each schema counts.
    pub search_path: &'a [String],
    /// The table or view that the text's last query becomes, as a dbt model's does.
    pub builds: Option<&'a Address>,
    /// The source kept only its start, so its last statement counts as unread.
    pub is_cut_off: bool,
    /// Every field of each table that it names counts, for this reason.
    pub doubt: Option<Doubt>,
    /// Words from the parts of a template that could not be filled in. Each counts as a column of
    /// every table that is read and has it. A `*` stands for any letters: `*_amount`.
    pub words: &'a [String],
    pub ran: Ran,
    /// The file, or whatever else holds it. It is shown if a statement is unread, and never sent.
    pub file: &'a str,
    /// The line of `file` on which it starts, from 1. With 0, lines are those of the text.
    pub line: u64,
}

/// When and how often a query ran.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Ran {
    /// It is a definition: a file, a view or a dashboard.
    #[default]
    Unknown,
    /// Once, as a line of a log says.
    At(Timestamp),
    /// So often on one day (UTC), for the last time at `last`.
    OnDay { calls: u64, last: Timestamp },
    /// So often, on days that are not known.
    Counted { calls: u64, last: Option<Timestamp> },
}

/// What is read of a table.
#[derive(Debug, Clone, Copy)]
pub enum Columns<'a> {
    /// In any letter case. A nested one is `customer.email`. With none, only the rows are read.
    Named(&'a [String]),
    /// All of them, as `*` does.
    All,
    /// All of them count, for this reason. It is `Unstated` if the source names only the table.
    Unknown(Doubt),
}

/// Lineage that a source states without SQL.
#[derive(Debug, Clone, Copy)]
pub struct Link<'a> {
    pub from: &'a Address,
    /// Without one, any column may be meant, and its readers get [`Doubt::Unstated`].
    pub from_column: Option<&'a str>,
    pub to: &'a Address,
    /// Without one, `Filters` decides the table's rows, and another flow may reach any column.
    pub to_column: Option<&'a str>,
    pub flow: Flow,
    /// The job or model that does it. It reads `from` and builds `to`.
    pub by: Option<ReaderId>,
}
