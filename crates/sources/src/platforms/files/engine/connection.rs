//! Files as the tables of a DataFusion session.

use std::collections::HashMap;
use std::sync::Arc;

use contract::LogicalType;
use contract::quantity::format_duration;
use datafusion::arrow::array::{Array, AsArray, RecordBatch};
use datafusion::arrow::error::ArrowError;
use datafusion::common::TableReference;
use datafusion::error::DataFusionError;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::prelude::{SQLOptions, SessionConfig, SessionContext};
use futures::TryStreamExt;
use tokio::runtime::Handle;

use super::dialect::DataFusionSql;
use super::lake::{Problem, Snapshot};
use super::location::{self, Assigned, FileSet};
use super::repeats::{Repeats, SpillError};
use super::store::{File, Store};
use super::text_table::TextTable;
use super::{count_true, functions, json_functions, parquet};
use crate::connection::WITHHELD;
use crate::dialect::slot::column_slot;
use crate::{
    Column, Connection, Dialect, Error, FileFormat, Found, Malformed, Options, QueryError, Request,
    Row, Storage, Table, Wanted, aliases, cause,
};

pub struct FileConnection {
    context: SessionContext,
    store: Store,
    /// By the object's name.
    assigned: HashMap<String, Assigned>,
    /// By [`Table::sql`].
    text_tables: HashMap<String, Arc<TextTable>>,
    snapshots: HashMap<String, Arc<dyn Snapshot>>,
    repeats: Arc<Repeats>,
    /// By the column of an answer.
    repeated_keys: HashMap<String, RecordBatch>,
    /// How many tables have been given a name.
    opened: usize,
    has_sql_rules: bool,
    options: Options,
    runtime: Handle,
}

impl FileConnection {
    pub(super) fn new(location: &str, request: &Request) -> Result<Self, Error> {
        let (store, pattern) =
            Store::of(location, &request.options.store_settings, request.runtime)?;
        let assigned = location::assign(&store, &pattern, request)?;
        Ok(Self::of(store, assigned, request))
    }

    /// JSON Lines that hold one object.
    pub fn in_memory(lines: Arc<[u8]>, wanted: &Wanted, request: &Request) -> Self {
        let set = FileSet {
            name: "messages".into(),
            files: vec![File {
                path: "messages".into(),
                size: lines.len() as u64,
            }],
            format: FileFormat::JsonLines,
            base: String::new(),
        };
        let assigned = HashMap::from([(wanted.object.name.clone(), Assigned::Files(set))]);
        let mut connection = Self::of(Store::Memory(lines), assigned, request);
        // They are UTF-8, whatever the user says of files.
        connection.options.encoding = None;
        connection
    }

    pub(super) fn of(store: Store, assigned: HashMap<String, Assigned>, request: &Request) -> Self {
        let context =
            SessionContext::new_with_config(SessionConfig::new().with_collect_statistics(false));
        functions::register(&context);
        json_functions::register(&context);
        count_true::register(&context);
        store.register(&context);
        Self {
            assigned,
            has_sql_rules: request.tables.iter().any(|wanted| wanted.has_sql_rules),
            repeats: Repeats::register(&context, request),
            repeated_keys: HashMap::new(),
            context,
            store,
            text_tables: HashMap::new(),
            snapshots: HashMap::new(),
            opened: 0,
            options: request.options.clone(),
            runtime: request.runtime.clone(),
        }
    }

    /// What a contract's own SQL sees: the columns under the contract's names and in its types.
    fn register_view(&self, wanted: &Wanted, table: &Table) -> Result<(), DataFusionError> {
        let mut list: Vec<(String, String)> = Vec::new();
        let mut add = |name: &str, value: &String| {
            // A name without quotes is read in lower case.
            for name in [name.to_owned(), name.to_lowercase()] {
                if list.iter().all(|(taken, _)| *taken != name) {
                    list.push((name, value.clone()));
                }
            }
        };
        for described in &wanted.columns {
            if let Some(column) = table.column(described.name) {
                let value = typed(column, described.field.effective_type());
                add(&column.name, &value);
                add(described.name, &value);
            }
        }
        for column in &table.columns {
            add(&column.name, &typed(column, None));
        }
        let list: Vec<_> = list
            .iter()
            .map(|(name, value)| format!("{value} AS {}", DataFusionSql.name(name)))
            .collect();
        let query = format!("SELECT {} FROM {} AS t", list.join(", "), table.sql);
        let view = self.runtime.block_on(self.context.sql(&query))?.into_view();
        for alias in aliases(wanted.object) {
            for name in [alias.to_owned(), alias.to_lowercase()] {
                if !self
                    .context
                    .table_exist(TableReference::bare(name.as_str()))?
                {
                    self.context
                        .register_table(TableReference::bare(name), view.clone())?;
                }
            }
        }
        Ok(())
    }

    fn read(
        &mut self,
        sql: &str,
        max_rows: usize,
        is_authors: bool,
    ) -> Result<Vec<Row>, QueryError> {
        let (limit, runtime) = (self.options.timeout, self.runtime.clone());
        let deadline = self.repeats.allow(limit);
        let reading = async {
            let batches = self.plan(sql).await.map_err(classify)?;
            let rows = self.rows(batches, max_rows).await;
            rows.map_err(|error| without_data(error, is_authors))
        };
        let answer = runtime.block_on(async { tokio::time::timeout(limit, reading).await });
        self.repeats.clear();
        let answer = (answer.ok()).filter(|rows| rows.is_ok() || !deadline.has_passed());
        answer.ok_or_else(|| {
            let what = if is_authors { "its SQL" } else { "the scan" };
            let limit = format_duration(limit);
            QueryError::Stopped(format!(
                "{what} ran over its limit of {limit}; --timeout raises it"
            ))
        })?
    }

    /// Planning reads no row, so its errors can be shown.
    async fn plan(&self, sql: &str) -> Result<SendableRecordBatchStream, DataFusionError> {
        let only_reading = SQLOptions::new()
            .with_allow_ddl(false)
            .with_allow_dml(false)
            .with_allow_statements(false);
        let frame = self.context.sql_with_options(sql, only_reading).await?;
        frame.execute_stream().await
    }

    async fn rows(
        &mut self,
        mut batches: SendableRecordBatchStream,
        max_rows: usize,
    ) -> Result<Vec<Row>, DataFusionError> {
        let mut rows = Vec::new();
        while rows.len() < max_rows
            && let Some(batch) = batches.try_next().await?
        {
            let mut columns = Vec::new();
            for (field, values) in batch.schema_ref().fields().iter().zip(batch.columns()) {
                let (values, keys) = self
                    .repeats
                    .unpack(values)
                    .unwrap_or((values.clone(), None));
                self.repeated_keys
                    .extend(keys.map(|keys| (field.name().clone(), keys)));
                columns.push(functions::as_text(&values)?);
            }
            for row in 0..batch.num_rows().min(max_rows) {
                let cells = columns.iter().map(|column| column.as_string::<i32>());
                rows.push(
                    cells
                        .map(|cells| cells.is_valid(row).then(|| cells.value(row).to_owned()))
                        .collect(),
                );
            }
        }
        Ok(rows)
    }
}

fn typed(column: &Column, kind: Option<LogicalType>) -> String {
    let slot = column_slot(&DataFusionSql, column, kind);
    match (column.storage, slot.value, kind) {
        (Storage::Untyped | Storage::Json, Some(value), Some(LogicalType::Date)) => {
            format!("CAST({value} AS DATE)")
        }
        (Storage::Untyped | Storage::Json, Some(value), _) => value,
        _ => slot.raw,
    }
}

fn classify(error: DataFusionError) -> QueryError {
    let unreadable = |why: String| QueryError::Fatal(Error::Unreachable(why));
    match error.find_root() {
        DataFusionError::External(cause) if cause.is::<Error>() => unreadable(cause.to_string()),
        DataFusionError::External(cause) if cause.is::<SpillError>() => {
            QueryError::Stopped(cause.to_string())
        }
        root @ (DataFusionError::IoError(_)
        | DataFusionError::ObjectStore(_)
        | DataFusionError::ParquetError(_)) => {
            unreadable(format!("cannot read the data: {}", cause(root)))
        }
        root => QueryError::Refused(cause(&root.strip_backtrace())),
    }
}

/// For an error that a row has caused. Of the SQL written here, only a conversion quotes one.
fn without_data(error: DataFusionError, is_authors: bool) -> QueryError {
    let what = match error.find_root() {
        DataFusionError::ArrowError(cause, _) => match **cause {
            ArrowError::CastError(_) | ArrowError::ParseError(_) => {
                Some("a value cannot be converted to another type")
            }
            ArrowError::DivideByZero => Some("a number was divided by zero"),
            ArrowError::ArithmeticOverflow(_) => Some("a number is out of range"),
            _ => None,
        },
        DataFusionError::ResourcesExhausted(_) => Some("the query ran out of memory"),
        _ => None,
    };
    match (
        classify(error),
        what.or(is_authors.then_some("the query failed on a row")),
    ) {
        (QueryError::Refused(_), Some(what)) => QueryError::Refused(format!("{what}; {WITHHELD}")),
        (other, _) => other,
    }
}

impl Connection for FileConnection {
    fn dialect(&self) -> &'static dyn Dialect {
        &DataFusionSql
    }

    fn find(&mut self, wanted: &Wanted) -> Result<Found, Error> {
        let shown = match self.assigned.get(&wanted.object.name) {
            Some(Assigned::Files(set)) => &set.name,
            Some(Assigned::Table(table)) => &table.shown,
            Some(Assigned::Missing(why)) => return Ok(Found::Missing(why.clone())),
            Some(Assigned::Unreadable(unread)) => return Ok(Found::Unreadable(unread.clone())),
            None => return Ok(Found::NotGiven),
        };
        self.opened += 1;
        let name = format!("countersign_source_{}", self.opened);
        let unreadable = |error: DataFusionError| {
            let why = cause(error.find_root());
            Error::Unreachable(format!("cannot read `{shown}`: {why}"))
        };
        let (provider, columns) = match &self.assigned[&wanted.object.name] {
            Assigned::Table(table) => match table.open_for(wanted) {
                Ok(snapshot) => {
                    self.snapshots.insert(name.clone(), snapshot.clone());
                    table.provider(snapshot)
                }
                Err(unread) => return Ok(Found::Unreadable(unread)),
            },
            Assigned::Files(set) if set.format == FileFormat::Parquet => {
                let opening = parquet::open(&self.context, &self.store, set);
                self.runtime.block_on(opening)?
            }
            Assigned::Files(set) => {
                let table = Arc::new(TextTable::survey(&self.store, set, wanted, &self.options)?);
                self.text_tables.insert(name.clone(), table.clone());
                let columns = table.columns.clone();
                (table.provider().map_err(unreadable)?, columns)
            }
            Assigned::Missing(_) | Assigned::Unreadable(_) => unreachable!("it has returned"),
        };
        self.context
            .register_table(name.as_str(), provider)
            .map_err(unreadable)?;
        let table = Table {
            sql: name,
            schema: None,
            public_sql: DataFusionSql.name(&wanted.object.name),
            columns,
        };
        if self.has_sql_rules && !table.columns.is_empty() {
            self.register_view(wanted, &table).map_err(unreadable)?;
        }
        Ok(Found::Table(table))
    }

    fn query(&mut self, sql: &str) -> Result<Vec<Row>, QueryError> {
        self.read(sql, usize::MAX, false)
    }

    fn custom_query(&mut self, sql: &str) -> Result<Option<Row>, QueryError> {
        Ok(self.read(sql, 1, true)?.pop())
    }

    fn last_change(&mut self, table: &Table) -> Result<Option<jiff::Timestamp>, QueryError> {
        let snapshot = self.snapshots.get(&table.sql);
        let time = snapshot.map(|own| own.last_change(self.options.timeout));
        time.transpose().map_err(|problem| match problem {
            Problem::Unsupported(why) => QueryError::Stopped(why),
            Problem::Unreadable(why) => {
                QueryError::Stopped(format!("the table's history cannot be read: {why}"))
            }
        })
    }

    fn repeated_keys(&mut self, column: &str) -> Option<String> {
        let keys = self.repeated_keys.get(column)?.clone();
        self.opened += 1;
        let name = format!("countersign_repeated_{}", self.opened);
        self.context.register_batch(name.as_str(), keys).ok()?;
        Some(name)
    }

    fn malformed(&self, table: &Table) -> Malformed {
        let text_table = self.text_tables.get(&table.sql);
        text_table
            .map(|table| table.malformed())
            .unwrap_or_default()
    }
}
