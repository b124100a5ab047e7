//! Delta and Iceberg tables. Their own libraries say which rows a snapshot has, and DataFusion
//! checks those.

mod bounds;
mod conform;
mod delta;
mod delta_history;
pub mod detection;
pub mod iceberg;
mod provider;

use std::io;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::TableProvider;
use jiff::Timestamp;
use tokio::runtime::Runtime;

use super::arrow_types::{column, looks_into_variant};
use super::bucket::root_cause;
use super::location::as_folder;
use super::store::Store;
use crate::connection::position_of;
use crate::warehouse::catalog::{Attribute, Described};
use crate::{Column, Error, Options, Remark, Remarks, Unread, Wanted};
use bounds::Bounds;
use detection::Format;

const BATCH_ROWS: usize = 8192;

/// Never shut down, since both libraries panic if that happens under a scan that was given up.
pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .build();
    runtime.expect("threads can be started")
});

/// A table at one version. Each method blocks.
pub trait Snapshot: Send + Sync {
    fn schema(&self) -> SchemaRef;

    fn comment(&self) -> Option<String>;

    /// How its version was chosen, if the table itself may not vouch for that.
    fn choice(&self) -> Option<Remark>;

    /// The columns that identify a row, if it states them.
    fn key(&self) -> Vec<String>;

    /// The files that may have rows within the bounds. They give these columns first, in this order.
    fn plan(&self, columns: &[String], bounds: &Bounds) -> Result<Vec<Part>, Problem>;

    /// The time of the last commit that added, changed or deleted a row.
    fn last_change(&self, time_limit: Duration) -> Result<Timestamp, Problem>;
}

/// One file of a snapshot.
pub struct Part {
    bytes: u64,
    /// Without the deleted ones, if the metadata says so exactly.
    rows: Option<u64>,
    read: Box<dyn Fn() -> Result<Batches, Problem> + Send + Sync>,
}

type Batches = Box<dyn Iterator<Item = Result<RecordBatch, Problem>>>;
type Opened = Result<Arc<dyn Snapshot>, Problem>;
/// Takes a folder, and the settings of the stores.
type Opener = fn(&Store, &str, &[(String, String)]) -> Opened;

pub enum Problem {
    /// A clause that holds nothing from the data.
    Unsupported(String),
    /// It may quote the data, as statistics and the names of partitions do.
    Unreadable(String),
}

impl Problem {
    fn feature(name: &str) -> Self {
        Self::Unsupported(format!("it uses {name}, which cannot be read yet"))
    }

    fn of(error: impl std::error::Error + 'static) -> Self {
        Self::Unreadable(root_cause(&error))
    }

    fn no_change() -> Self {
        let why = "no commit that the table still remembers has changed a row";
        Self::Unsupported(why.into())
    }
}

/// A table that has been found, and not yet read.
#[derive(Clone)]
pub struct LakeTable {
    /// For messages, and for a contract's server.
    pub shown: String,
    pub own_name: String,
    pub format: &'static Format,
    /// `None` for a table of a catalog.
    address: Option<String>,
    remarks: Remarks,
    open: Arc<dyn Fn() -> Opened + Send + Sync>,
}

impl LakeTable {
    /// If the path is a table's own folder, or a file of Iceberg's metadata.
    pub fn at(store: &Store, path: &str, options: &Options) -> io::Result<Option<Self>> {
        let is_metadata = path.trim_end_matches(".gz").ends_with(".metadata.json");
        let (format, open, given): (_, Opener, _) = if is_metadata {
            (detection::ICEBERG, iceberg::open_file, path.to_owned())
        } else {
            let folder = as_folder(path);
            let format = detection::format_of(store, &folder)?;
            let Some((format, open)) = format.and_then(|own| Some((own, own.open?))) else {
                return Ok(None);
            };
            (format, open, folder)
        };
        let whole = match store {
            Store::Disk => std::fs::canonicalize(path).map_or(path.into(), |own| {
                own.to_string_lossy()
                    .replace(std::path::MAIN_SEPARATOR, "/")
            }),
            _ => store.name(path),
        };
        let mut steps = whole.trim_end_matches('/').rsplit('/');
        let own_name = steps
            .nth(if is_metadata { 2 } else { 0 })
            .unwrap_or("table");
        let (store, settings) = (store.clone(), options.store_settings.clone());
        Ok(Some(Self {
            shown: store.name(path.trim_end_matches('/')),
            own_name: own_name.to_owned(),
            format,
            address: Some(store.name(path.trim_end_matches('/'))),
            remarks: options.remarks.clone(),
            open: Arc::new(move || open(&store, &given, &settings)),
        }))
    }

    fn unread(&self, problem: Problem) -> Unread {
        let start = format!("`{}` is {} table", self.shown, self.format.name);
        match problem {
            Problem::Unsupported(why) => Unread::because(format!("{start}, and {why}")),
            Problem::Unreadable(why) => Unread {
                error: Error::Unreachable(format!("{start} that cannot be read: {why}")),
                reason: format!(
                    "{start} that cannot be read; the output of `countersign check` says why"
                ),
            },
        }
    }

    pub fn open_for(&self, wanted: &Wanted) -> Result<Arc<dyn Snapshot>, Unread> {
        let snapshot = (self.open)().map_err(|problem| self.unread(problem))?;
        let schema = snapshot.schema();
        for own in &wanted.columns {
            let names = schema.fields().iter().map(|field| field.name().as_str());
            let stored = position_of(names, own.name).map(|at| schema.field(at).data_type());
            if stored.is_some_and(|stored| looks_into_variant(own.field, stored)) {
                let feature = format!("a variant for the fields of `{}`", own.name);
                return Err(self.unread(Problem::feature(&feature)));
            }
        }
        let address = self.address.clone();
        for remark in [Remark::Lake { address }]
            .into_iter()
            .chain(snapshot.choice())
        {
            self.remarks.add(&wanted.object.name, remark);
        }
        Ok(snapshot)
    }

    pub fn provider(&self, snapshot: Arc<dyn Snapshot>) -> (Arc<dyn TableProvider>, Vec<Column>) {
        let columns = snapshot
            .schema()
            .fields()
            .iter()
            .map(|own| column(own))
            .collect();
        (
            Arc::new(provider::Provider::new(self.clone(), snapshot)),
            columns,
        )
    }

    /// Reads no row.
    pub fn describe(
        &self,
        columns: impl FnOnce(&Schema) -> Vec<Attribute>,
    ) -> Result<Described, Error> {
        let snapshot = (self.open)().map_err(|problem| self.unread(problem).error)?;
        if let Some(remark) = snapshot.choice() {
            self.remarks.add(&self.own_name, remark);
        }
        let key = snapshot.key();
        let names = crate::warehouse::catalog::name_list(key.iter().map(String::as_str));
        Ok(Described {
            comment: snapshot.comment(),
            columns: columns(&snapshot.schema()),
            constraints: Vec::from_iter((!key.is_empty()).then(|| format!("PRIMARY KEY {names}"))),
            ..Described::default()
        })
    }
}
