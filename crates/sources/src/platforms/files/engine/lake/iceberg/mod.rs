//! An Iceberg table, through Apache's library.

mod metadata;
mod reading;
pub mod rest;
mod schema;
mod storage;
mod widening;

use std::sync::Arc;
use std::time::Duration;

use datafusion::arrow::datatypes::SchemaRef;
use futures::TryStreamExt;
use iceberg::expr::{Predicate, Reference};
use iceberg::io::FileIOBuilder;
use iceberg::scan::FileScanTask;
use iceberg::spec::{DataFileFormat, Datum, Operation, Schema};
use iceberg::table::Table;
use iceberg::{ErrorKind, TableIdent};
use jiff::Timestamp;
use serde_json::Value as Json;

use super::super::bucket::root_cause;
use super::super::store::Store;
use super::bounds::{Bound, Bounds, Side, Value};
use super::{BATCH_ROWS, Opened, Part, Problem, RUNTIME, Snapshot};
use crate::Remark;
use storage::Stores;

struct Iceberg {
    table: Table,
    /// That of today. The table's own also has the columns that were dropped.
    stated: Arc<Schema>,
    schema: SchemaRef,
    choice: Option<Remark>,
}

pub fn open(store: &Store, folder: &str, settings: &[(String, String)]) -> Opened {
    let (path, is_hinted) = metadata::current_file(store, folder)?;
    let name = metadata::name_of(&path).to_owned();
    let choice = Remark::MetadataFile { name, is_hinted };
    of_file(store, &path, settings, Some(choice))
}

pub fn open_file(store: &Store, path: &str, settings: &[(String, String)]) -> Opened {
    of_file(store, path, settings, None)
}

fn of_file(
    store: &Store,
    path: &str,
    settings: &[(String, String)],
    choice: Option<Remark>,
) -> Opened {
    let metadata = metadata::read(store, path)?;
    let mut stores = Stores::new(settings.to_vec());
    let around = path
        .rfind("metadata/")
        .filter(|at| !path[at + 9..].contains('/'));
    if let Some((at, location)) = around.zip(metadata["location"].as_str()) {
        stores = stores.with_table_at(location, store, &path[..at]);
    }
    of_metadata(metadata, stores, choice)
}

fn of_metadata(metadata: Json, stores: Stores, choice: Option<Remark>) -> Opened {
    let (metadata, stated) = metadata::parse(metadata)?;
    let table = Table::builder()
        .metadata(metadata)
        .identifier(TableIdent::from_strs(["countersign", "table"])?)
        .file_io(FileIOBuilder::new(Arc::new(stores)).build())
        .runtime(iceberg::Runtime::new(&RUNTIME))
        .readonly(true)
        .build()?;
    Ok(Arc::new(Iceberg {
        table,
        schema: schema::in_arrow(&stated),
        stated,
        choice,
    }))
}

impl From<iceberg::Error> for Problem {
    fn from(error: iceberg::Error) -> Self {
        let whole: &dyn std::error::Error = &error;
        let chain = std::iter::successors(Some(whole), |own| (*own).source());
        let own = chain
            .filter_map(|own| own.downcast_ref::<iceberg::Error>())
            .last();
        let own = own.unwrap_or(&error);
        let words = crate::cause(&own.message());
        match (own.kind(), std::error::Error::source(own)) {
            (ErrorKind::FeatureUnsupported, _) => {
                Self::Unsupported(format!("Iceberg's library refuses it: {words}"))
            }
            (_, Some(source)) => {
                let why = root_cause(source).replace("Unexpected => ", "");
                Self::Unreadable(format!("{words}: {why}"))
            }
            (_, None) => Self::Unreadable(words),
        }
    }
}

impl Snapshot for Iceberg {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn choice(&self) -> Option<Remark> {
        self.choice.clone()
    }

    fn comment(&self) -> Option<String> {
        self.table.metadata().properties().get("comment").cloned()
    }

    fn key(&self) -> Vec<String> {
        let ids = Vec::from_iter(self.stated.identifier_field_ids());
        let columns = self.stated.as_struct().fields().iter();
        let key = Vec::from_iter(columns.filter(|own| ids.contains(&own.id)));
        // A key that reaches into a struct cannot be stated.
        let names = key.iter().filter(|_| key.len() == ids.len());
        names.map(|own| own.name.clone()).collect()
    }

    fn plan(&self, columns: &[String], bounds: &Bounds) -> Result<Vec<Part>, Problem> {
        widening::require_readable(self.table.metadata())?;
        let either = |bounds: &Vec<Bound>| {
            let each = Option::<Vec<_>>::from_iter(bounds.iter().map(|own| self.predicate(own)));
            each?.into_iter().reduce(Predicate::or)
        };
        let mut scan = self.table.scan().select(columns);
        if let Some(all) = bounds.iter().filter_map(either).reduce(Predicate::and) {
            scan = scan.with_filter(all);
        }
        let scan = scan.build()?;
        let tasks: Vec<FileScanTask> =
            RUNTIME.block_on(async { scan.plan_files().await?.try_collect().await })?;
        let wanted = columns
            .iter()
            .filter_map(|name| self.schema.field_with_name(name).ok());
        // It remembers the delete files that it has read.
        let reader = (self.table.reader_builder())
            .with_batch_size(BATCH_ROWS)
            .with_data_file_concurrency_limit(1)
            .build();
        let reader = Arc::new(reading::Reader {
            library: reader,
            files: self.table.file_io().clone(),
            columns: wanted.cloned().collect(),
        });
        let part = |task: FileScanTask| {
            let deletes = task.deletes().iter().map(|own| own.file_format);
            let mut formats = deletes.chain([task.data_file_format()]);
            match formats.find(|own| matches!(own, DataFileFormat::Avro | DataFileFormat::Orc)) {
                Some(DataFileFormat::Avro) => {
                    return Err(Problem::feature("Avro files for its rows"));
                }
                Some(_) => return Err(Problem::feature("ORC files")),
                None => {}
            }
            let reader = reader.clone();
            Ok(Part {
                bytes: task.file_size_in_bytes(),
                rows: task.record_count().filter(|_| task.deletes().is_empty()),
                read: Box::new(move || reader.clone().read(&task)),
            })
        };
        tasks.into_iter().map(part).collect()
    }

    fn last_change(&self, _: Duration) -> Result<Timestamp, Problem> {
        let metadata = self.table.metadata();
        let history = std::iter::successors(metadata.current_snapshot(), |own| {
            metadata.snapshot_by_id(own.parent_snapshot_id()?)
        });
        let change = history.take(metadata.snapshots().len()).find(|own| {
            let counts = &own.summary().additional_properties;
            let is_some = |key: &&str| counts.get(*key).is_some_and(|count| count != "0");
            let changes = ["added-records", "deleted-records", "added-delete-files"];
            own.summary().operation != Operation::Replace
                && (changes.iter().any(is_some) || !counts.contains_key("total-records"))
        });
        let millis = change.ok_or_else(Problem::no_change)?.timestamp_ms();
        Timestamp::from_millisecond(millis).map_err(Problem::of)
    }
}

impl Iceberg {
    /// `None` for a UUID, which is compared as a text here and stored as bytes, and for a
    /// column that may have been widened.
    fn predicate(&self, bound: &Bound) -> Option<Predicate> {
        let value = match &bound.value {
            Value::Int(value) => Datum::int(*value),
            Value::Long(value) => Datum::long(*value),
            Value::Text(value) => Datum::string(value),
            Value::Boolean(value) => Datum::bool(*value),
            Value::Day(value) => Datum::date(*value),
            Value::Micros {
                since_1970,
                is_zoned: true,
            } => Datum::timestamptz_micros(*since_1970),
            Value::Micros { since_1970, .. } => Datum::timestamp_micros(*since_1970),
        };
        let field = self.stated.field_by_name(&bound.column)?;
        let is_comparable = field.field_type.as_primitive_type()? == value.data_type()
            && widening::was_never_widened(self.table.metadata(), field.id);
        let column = Reference::new(bound.column.as_str());
        is_comparable.then(|| match bound.side {
            Side::From => column.greater_than_or_equal_to(value),
            Side::At => column.equal_to(value),
            Side::UpTo => column.less_than_or_equal_to(value),
        })
    }
}
