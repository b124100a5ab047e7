//! Gathers what sources say, in any order, and works out who reads which fields.

mod input;
mod origins;
mod readers;
mod report;
mod run;
mod tables;
mod task;
mod unread;

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use api::SourceKind;
use contract::address::Address;
use jiff::Timestamp;

pub use input::{Columns, Link, Ran, Reader, ReaderId, SourceId, Sql};
pub use report::{Ambiguous, Remarks, Report, Unread};

use crate::Catalog;
use crate::analysis::{Builds, Script, Why};
use crate::tables::Setting;
use crate::text::{Dialect, fingerprint};
use task::{Selection, StatedLink, Tally, Task};

/// How many unread statements of a source are shown.
const SHOWN_UNREAD: usize = 10;

/// One run over any number of sources. It is `Send`, and adding to it is cheap: nothing is parsed
/// or matched before [`finish`](Self::finish), and queries that differ only in literals are kept once.
pub struct Survey<'c> {
    catalog: &'c Catalog,
    sources: Vec<OpenSource>,
    readers: Vec<OpenReader>,
    tasks: Vec<Task>,
    /// Each task's place among those.
    shapes: HashMap<Box<[u8]>, usize>,
    shape: Shape,
}

struct OpenSource {
    kind: SourceKind,
    name: String,
    is_complete: bool,
    since: Option<Timestamp>,
    as_of: Option<Timestamp>,
    earliest: Option<Timestamp>,
    readers: HashMap<String, ReaderId>,
    tasks: HashMap<usize, Occurrence>,
    /// How many statements the caller could not get at, and the first of them.
    unread: u64,
    shown_unread: Vec<Unread>,
    /// One of them is of no known reader, so any reader may lack something.
    has_stray_unread: bool,
}

/// Where a source first has a task, and how often it has it.
struct Occurrence {
    order: usize,
    file: String,
    line: u64,
    times: u64,
}

struct OpenReader {
    reader: Reader,
    stands_for_many: bool,
    /// The caller could not get at one of its statements.
    has_unread: bool,
    tasks: HashMap<usize, Tally>,
}

/// All that makes a task what it is. It keeps what is hashed, so two tasks never collide.
#[derive(Default)]
struct Shape(Vec<u8>);

impl Hasher for Shape {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        0
    }
}

impl<'c> Survey<'c> {
    pub fn new(catalog: &'c Catalog) -> Self {
        Self {
            catalog,
            sources: Vec::new(),
            readers: Vec::new(),
            tasks: Vec::new(),
            shapes: HashMap::new(),
            shape: Shape::default(),
        }
    }

    /// Opens a source, or finds the one of this kind and name. It starts as not complete.
    pub fn source(&mut self, kind: SourceKind, name: &str) -> SourceId {
        let is_it = |source: &OpenSource| source.kind == kind && source.name == name;
        if let Some(at) = self.sources.iter().position(is_it) {
            return SourceId(at);
        }
        self.sources.push(OpenSource {
            kind,
            name: name.to_owned(),
            is_complete: false,
            since: None,
            as_of: None,
            earliest: None,
            readers: HashMap::new(),
            tasks: HashMap::new(),
            unread: 0,
            shown_unread: Vec::new(),
            has_stray_unread: false,
        });
        SourceId(self.sources.len() - 1)
    }

    /// Says whether the source was read to its end.
    pub fn set_complete(&mut self, source: SourceId, is_complete: bool) {
        self.sources[source.0].is_complete = is_complete;
    }

    /// Says how far back its history reaches. Otherwise that is the earliest time of a query.
    pub fn set_since(&mut self, source: SourceId, since: Timestamp) {
        self.sources[source.0].since = Some(since);
    }

    /// Says when the source was in this state. Of several times, the latest counts.
    pub fn set_as_of(&mut self, source: SourceId, at: Timestamp) {
        let as_of = &mut self.sources[source.0].as_of;
        *as_of = Some(at).max(*as_of);
    }

    /// Adds a reader, or finds the source's reader of this key and adds to its owners.
    pub fn reader(&mut self, source: SourceId, reader: Reader) -> ReaderId {
        let known = &mut self.sources[source.0].readers;
        if let Some(id) = known.get(&reader.key) {
            let owners = &mut self.readers[id.1].reader.owners;
            for owner in reader.owners {
                owners.extend((!owners.contains(&owner)).then_some(owner));
            }
            return *id;
        }
        let id = ReaderId(source, self.readers.len());
        known.insert(reader.key.clone(), id);
        self.readers.push(OpenReader {
            reader,
            stands_for_many: false,
            has_unread: false,
            tasks: HashMap::new(),
        });
        id
    }

    /// The source does not tell its users apart, so that this reader is no table's writer.
    pub fn stands_for_many(&mut self, reader: ReaderId) {
        self.readers[reader.1].stands_for_many = true;
    }

    /// Names all columns of a table, in their order. That settles `*` and names without a table.
    /// A contract of the table comes first.
    pub fn declare_columns(&mut self, table: &Address, columns: &[String]) {
        if !columns.is_empty() {
            self.begin_shape(("declares", table, columns));
            self.task(|| Task::Declares(table.clone().into(), columns.to_vec()));
        }
    }

    /// A partition, or a table that inherits. Whoever reads it reads its parent.
    pub fn declare_parent(&mut self, table: &Address, parent: &Address) {
        self.begin_shape(("inherits", table, parent));
        self.task(|| Task::Inherits([table.clone(), parent.clone()].into()));
    }

    /// The reader runs this SQL. The tables that it creates or fills are built by the reader.
    pub fn sql(&mut self, reader: ReaderId, sql: &Sql) {
        let task = self.script(reader.0, sql, sql.builds.cloned().map(Builds::Table));
        self.give(reader, task, sql.ran);
    }

    /// A query that a tool keeps and no database has, such as a saved question or a virtual
    /// dataset. SQL reads it by this name, without a schema, and the other methods by an address
    /// of this name with an empty place. So choose one that no table has. Whoever reads it reads
    /// all that its SQL names. It is no reader, and is not reported as a table.
    pub fn saved_query(&mut self, source: SourceId, name: &str, sql: &Sql) {
        self.script(source, sql, Some(Builds::Saved(name.to_owned())));
    }

    /// The reader reads a table or topic.
    pub fn reads(&mut self, reader: ReaderId, table: &Address, columns: Columns, ran: Ran) {
        let columns = match columns {
            Columns::Named(names) => Selection::Named(names.to_vec()),
            Columns::All => Selection::All(Why::Asked),
            Columns::Unknown(doubt) => Selection::All(doubt.into()),
        };
        self.begin_shape(("reads", table, &columns));
        let task = self.task(|| Task::Reads(table.clone().into(), columns));
        self.occurs(reader.0, task, &Sql::default());
        self.give(reader, task, ran);
    }

    /// The reader writes a table, and so is not its reader. [`Sql::builds`] and [`Link::by`] imply it.
    pub fn writes(&mut self, reader: ReaderId, table: &Address) {
        self.begin_shape(("writes", table));
        let task = self.task(|| Task::Writes(table.clone().into()));
        self.occurs(reader.0, task, &Sql::default());
        self.give(reader, task, Ran::Unknown);
    }

    pub fn link(&mut self, source: SourceId, link: &Link) {
        let stated = StatedLink {
            from: link.from.clone(),
            columns: match link.from_column {
                Some(name) => Selection::Named(vec![name.to_owned()]),
                None => Selection::All(Why::Unstated),
            },
            to: link.to.clone(),
            to_column: link.to_column.map(str::to_owned),
            flow: link.flow,
        };
        self.begin_shape(("link", &stated));
        let task = self.task(|| Task::Link(stated.into()));
        self.occurs(source, task, &Sql::default());
        if let Some(reader) = link.by {
            self.give(reader, task, Ran::Unknown);
        }
    }

    /// Counts a statement that the caller could not get at, such as a broken line of a log.
    /// Nobody knows whose it is, so the source ends and narrows no reader.
    pub fn unread(&mut self, source: SourceId, place: &str, cause: &str) {
        self.sources[source.0].has_stray_unread = true;
        self.count_unread(source, place, cause);
    }

    /// The same for a statement of this reader, which alone keeps what it read before.
    pub fn unread_by(&mut self, reader: ReaderId, place: &str, cause: &str) {
        self.readers[reader.1].has_unread = true;
        self.count_unread(reader.0, place, cause);
    }

    fn count_unread(&mut self, source: SourceId, place: &str, cause: &str) {
        let source = &mut self.sources[source.0];
        source.unread += 1;
        if source.shown_unread.len() < SHOWN_UNREAD {
            source.shown_unread.push(Unread {
                source: source.name.clone(),
                place: place.to_owned(),
                cause: cause.to_owned(),
            });
        }
    }

    /// Does the work, on a thread of its own whose stack is large enough for the parser.
    pub fn finish(self) -> Report {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(crate::STACK_BYTES);
            let running = thread.spawn_scoped(scope, || run::run(self));
            let result = running.expect("the system starts a thread").join();
            result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn script(&mut self, source: SourceId, sql: &Sql, builds: Option<Builds>) -> usize {
        let platform = sql
            .dialect
            .or(sql.place.and_then(|place| place.platform.as_deref()));
        let dialect = platform.map_or(Dialect::Unknown, Dialect::of);
        let setting = (dialect, sql.place, sql.search_path);
        self.begin_shape((
            "script",
            setting,
            &builds,
            sql.is_cut_off,
            sql.doubt,
            sql.words,
        ));
        let may_write = fingerprint(sql.text, dialect, &mut self.shape.0);
        let task = self.task(|| {
            Task::Script(Box::new(Script {
                text: sql.text.to_owned(),
                setting: Setting {
                    dialect,
                    place: sql.place.cloned().unwrap_or_default(),
                    search_path: sql.search_path.to_vec(),
                },
                builds,
                is_cut_off: sql.is_cut_off,
                doubt: sql.doubt.map(Why::from),
                words: sql.words.to_vec(),
                may_write,
            }))
        });
        self.occurs(source, task, sql);
        task
    }

    fn begin_shape(&mut self, with: impl Hash) {
        self.shape.0.clear();
        with.hash(&mut self.shape);
    }

    /// The task of the current shape.
    fn task(&mut self, new: impl FnOnce() -> Task) -> usize {
        if let Some(known) = self.shapes.get(self.shape.0.as_slice()) {
            return *known;
        }
        self.shapes
            .insert(self.shape.0.as_slice().into(), self.tasks.len());
        self.tasks.push(new());
        self.tasks.len() - 1
    }

    fn occurs(&mut self, source: SourceId, task: usize, sql: &Sql) {
        let tasks = &mut self.sources[source.0].tasks;
        let order = tasks.len();
        let first = || Occurrence {
            order,
            file: sql.file.to_owned(),
            line: sql.line,
            times: 0,
        };
        tasks.entry(task).or_insert_with(first).times += 1;
    }

    fn give(&mut self, reader: ReaderId, task: usize, ran: Ran) {
        self.readers[reader.1]
            .tasks
            .entry(task)
            .or_default()
            .add_run(ran);
        if let Ran::At(at) | Ran::OnDay { last: at, .. } = ran {
            let earliest = &mut self.sources[reader.0.0].earliest;
            *earliest = Some(earliest.map_or(at, |earliest| earliest.min(at)));
        }
    }
}
