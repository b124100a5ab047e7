//! A Delta table, through Delta's kernel.

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use datafusion::arrow::array::{BooleanArray, RecordBatch, new_null_array};
use datafusion::arrow::compute::filter_record_batch;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::common::ScalarValue;
use delta_kernel::engine::arrow_conversion::TryFromKernel;
use delta_kernel::engine::arrow_data::EngineDataArrowExt;
use delta_kernel::expressions::Scalar;
use delta_kernel::scan::Scan;
use delta_kernel::scan::state::{ScanFile, transform_to_logical};
use delta_kernel::{Engine, Expression, FileMeta, KernelError, Predicate, SnapshotRef};
use delta_kernel_default_engine::DefaultEngineBuilder;
use delta_kernel_default_engine::executor::tokio::TokioMultiThreadExecutor;
use jiff::Timestamp;

use super::super::store::Store;
use super::bounds::{Bound, Bounds, Side, Value};
use super::{BATCH_ROWS, Batches, Opened, Part, Problem, RUNTIME, Snapshot, delta_history};

/// How many files of the log are fetched at once.
const READ_AHEAD: usize = 32;

struct Delta {
    store: Store,
    engine: Arc<dyn Engine>,
    snapshot: SnapshotRef,
    schema: SchemaRef,
}

pub fn open(store: &Store, folder: &str, _: &[(String, String)]) -> Opened {
    let root = match store {
        Store::Disk if folder.is_empty() => store.url("."),
        _ => store.url(folder),
    };
    let size = |count| NonZero::new(count).unwrap_or(NonZero::<usize>::MIN);
    let engine = DefaultEngineBuilder::new(store.client())
        .with_task_executor(Arc::new(TokioMultiThreadExecutor::new(
            RUNTIME.handle().clone(),
        )))
        .with_batch_size(size(BATCH_ROWS))
        .with_buffer_size(size(READ_AHEAD))
        .build();
    let snapshot =
        delta_kernel::Snapshot::builder_for(root.map_err(Problem::of)?).build(&engine)?;
    // Only now does the kernel look at the table's features.
    snapshot.clone().scan_builder().build()?;
    let schema = Schema::try_from_kernel(&*snapshot.schema()).map_err(Problem::of)?;
    Ok(Arc::new(Delta {
        store: store.clone(),
        engine: Arc::new(engine),
        snapshot,
        schema: Arc::new(schema),
    }))
}

impl From<KernelError> for Problem {
    fn from(error: KernelError) -> Self {
        match error {
            KernelError::Backtraced { source, .. } => (*source).into(),
            KernelError::Unsupported(why) => match why.strip_prefix("Feature '") {
                Some(rest) => {
                    let name = rest.split('\'').next().unwrap_or(rest);
                    Self::feature(&format!("the feature `{name}`"))
                }
                None => Self::Unsupported(format!("Delta's library refuses it: {why}")),
            },
            KernelError::MaxCatalogVersion(_) => Self::feature("the feature `catalogManaged`"),
            KernelError::ObjectStore(error) => Self::of(error),
            other => Self::of(other),
        }
    }
}

impl Delta {
    /// The engine panics if it is to read no column from a file, so one may follow these.
    fn with_a_stored<'a>(&'a self, columns: &'a [String]) -> Vec<&'a String> {
        let partitions = self
            .snapshot
            .table_configuration()
            .metadata()
            .partition_columns();
        let stored = self.schema.fields().iter();
        let stored =
            stored.filter(|own| !partitions.contains(own.name()) && !own.data_type().is_null());
        let best = stored.min_by_key(|own| {
            (
                !columns.contains(own.name()),
                own.data_type().primitive_width().is_none(),
            )
        });
        let extra = best
            .map(|own| own.name())
            .filter(|name| !columns.contains(name));
        columns.iter().chain(extra).collect()
    }
}

impl Snapshot for Delta {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn choice(&self) -> Option<crate::Remark> {
        None
    }

    fn comment(&self) -> Option<String> {
        let metadata = self.snapshot.table_configuration().metadata();
        metadata.description().map(str::to_owned)
    }

    fn key(&self) -> Vec<String> {
        Vec::new()
    }

    fn plan(&self, columns: &[String], bounds: &Bounds) -> Result<Vec<Part>, Problem> {
        let either = |bounds: &Vec<Bound>| Predicate::or_from(bounds.iter().map(predicate));
        let all =
            (!bounds.is_empty()).then(|| Arc::new(Predicate::and_from(bounds.iter().map(either))));
        let scan = (self.snapshot.clone().scan_builder())
            .with_schema(
                self.snapshot
                    .schema()
                    .project(&self.with_a_stored(columns))?,
            )
            .with_predicate(all)
            .build()?;
        let mut files = Vec::new();
        for some in scan.scan_metadata(&*self.engine)? {
            files = some?.visit_scan_files(files, Vec::push)?;
        }
        let scan = Arc::new(scan);
        let part = |file: ScanFile| {
            let (scan, engine) = (scan.clone(), self.engine.clone());
            let deleted = file.dv_info.cardinality()?.unwrap_or(0);
            Ok(Part {
                bytes: file.size.unsigned_abs(),
                rows: (file.stats.as_ref()).and_then(|own| own.num_records.checked_sub(deleted)),
                read: Box::new(move || read(scan.clone(), engine.clone(), &file)),
            })
        };
        files.into_iter().map(part).collect()
    }

    fn last_change(&self, time_limit: Duration) -> Result<Timestamp, Problem> {
        let (root, version) = (self.snapshot.table_root(), self.snapshot.version());
        RUNTIME.block_on(async {
            let search = delta_history::last_change(self.store.client(), root, version);
            tokio::time::timeout(time_limit, search)
                .await
                .map_err(Problem::of)?
        })
    }
}

fn predicate(bound: &Bound) -> Predicate {
    let value = Expression::literal(match &bound.value {
        Value::Int(value) => Scalar::Integer(*value),
        Value::Long(value) => Scalar::Long(*value),
        Value::Text(value) => Scalar::String(value.clone()),
        Value::Boolean(value) => Scalar::Boolean(*value),
        Value::Day(value) => Scalar::Date(*value),
        Value::Micros {
            since_1970,
            is_zoned: true,
        } => Scalar::Timestamp(*since_1970),
        Value::Micros { since_1970, .. } => Scalar::TimestampNtz(*since_1970),
    });
    let column = Expression::column([bound.column.as_str()]);
    match bound.side {
        Side::From => Predicate::ge(column, value),
        Side::At => Predicate::eq(column, value),
        Side::UpTo => Predicate::le(column, value),
    }
}

/// By the protocol an empty partition value is null, and the kernel keeps an empty text or binary.
fn with_null_partitions(
    batch: &RecordBatch,
    partitions: &[String],
) -> Result<RecordBatch, Problem> {
    let columns = batch.schema_ref().fields().iter().zip(batch.columns());
    let columns = columns.map(|(field, values)| {
        let is_partition = partitions.contains(field.name()) && batch.num_rows() > 0;
        let is_empty = match is_partition.then(|| ScalarValue::try_from_array(values, 0)) {
            Some(Ok(ScalarValue::Binary(Some(bytes)))) => bytes.is_empty(),
            Some(Ok(value)) => value.try_as_str() == Some(Some("")),
            _ => false,
        };
        match is_empty {
            true => (
                field.name(),
                new_null_array(values.data_type(), batch.num_rows()),
            ),
            false => (field.name(), values.clone()),
        }
    });
    RecordBatch::try_from_iter(columns).map_err(Problem::of)
}

/// Under today's names, with its partition's values, and without its deleted rows.
fn read(scan: Arc<Scan>, engine: Arc<dyn Engine>, file: &ScanFile) -> Result<Batches, Problem> {
    let root = scan.table_root();
    let location = root.join(&file.path).map_err(Problem::of)?;
    // The engine would look for the same path in the table's own bucket.
    let is_s3 = location.scheme().starts_with("s3") && root.scheme() == "s3";
    let is_azure = location.scheme().starts_with("abfs") && root.scheme().starts_with('a');
    let is_same_kind = location.scheme() == root.scheme() || is_s3 || is_azure;
    if !is_same_kind || location.authority() != root.authority() {
        return Err(Problem::feature(
            "files in another bucket, as a shallow clone does",
        ));
    }
    let kept = file.dv_info.get_selection_vector(&*engine, root)?;
    let mut kept = kept.unwrap_or_default().into_iter();
    let meta = FileMeta {
        location,
        last_modified: file.modification_time,
        size: file.size.unsigned_abs(),
    };
    let stored = scan.physical_schema().clone();
    let batches = (engine.parquet_handler()).read_parquet_files(&[meta], stored.clone(), None)?;
    let transform = file.transform.clone();
    Ok(Box::new(batches.map(move |batch| {
        let (shown, transform) = (scan.logical_schema(), transform.clone());
        let batch = transform_to_logical(&*engine, batch?, &stored, shown, transform)?;
        let metadata = scan.snapshot().table_configuration().metadata();
        let batch = with_null_partitions(
            &batch.try_into_record_batch()?,
            metadata.partition_columns(),
        )?;
        // The vector ends with the last deleted row.
        if kept.len() == 0 {
            return Ok(batch);
        }
        let own = (0..batch.num_rows()).map(|_| kept.next().unwrap_or(true));
        filter_record_batch(&batch, &BooleanArray::from(Vec::from_iter(own))).map_err(Problem::of)
    })))
}
