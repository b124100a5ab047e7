//! A snapshot as a table of DataFusion's.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchReceiverStreamBuilder;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};

use super::bounds::{Bounds, alternatives};
use super::conform::conform;
use super::{Batches, LakeTable, Part, Problem, RUNTIME, Snapshot};

/// Of a batch that has no columns.
const COUNTED_ROWS: u64 = 1 << 20;

pub struct Provider {
    table: LakeTable,
    snapshot: Arc<dyn Snapshot>,
    schema: SchemaRef,
}

impl Provider {
    pub fn new(table: LakeTable, snapshot: Arc<dyn Snapshot>) -> Self {
        // A column that is declared as required is tested like any other.
        let plain = |own: &Arc<Field>| Field::new(own.name(), own.data_type().clone(), true);
        let fields = Vec::from_iter(snapshot.schema().fields().iter().map(plain));
        Self {
            table,
            snapshot,
            schema: Arc::new(Schema::new(fields)),
        }
    }
}

fn failure(table: &LakeTable, problem: Problem) -> DataFusionError {
    DataFusionError::External(table.unread(problem).error.into())
}

#[async_trait]
impl TableProvider for Provider {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> Result<Vec<TableProviderFilterPushDown>> {
        let use_of = |filter: &&Expr| match alternatives(filter, &self.schema) {
            Some(_) => TableProviderFilterPushDown::Inexact,
            None => TableProviderFilterPushDown::Unsupported,
        };
        Ok(filters.iter().map(use_of).collect())
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&[usize]>,
        filters: &[Expr],
        _: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let schema = match projection {
            Some(places) => Arc::new(self.schema.project(places)?),
            None => self.schema.clone(),
        };
        let mut columns = Vec::from_iter(schema.fields().iter().map(|own| own.name().clone()));
        if columns.is_empty() {
            // For files whose rows the metadata does not count.
            let cheapest = self
                .schema
                .fields()
                .iter()
                .min_by_key(|own| own.data_type().is_nested());
            columns.extend(cheapest.map(|own| own.name().clone()));
        }
        let bounds: Bounds = (filters.iter())
            .filter_map(|filter| alternatives(filter, &self.schema))
            .collect();
        let snapshot = self.snapshot.clone();
        let planning = RUNTIME.spawn_blocking(move || snapshot.plan(&columns, &bounds));
        let parts = planning
            .await
            .unwrap_or_else(|panic| Err(Problem::of(panic)));
        let parts = parts.map_err(|problem| failure(&self.table, problem))?;
        let shares = share_out(parts, session.config().target_partitions());
        let streams = shares.into_iter().map(|parts| {
            Arc::new(Share {
                table: self.table.clone(),
                schema: schema.clone(),
                parts: parts.into(),
            }) as Arc<dyn PartitionStream>
        });
        let streams = streams.collect();
        Ok(Arc::new(StreamingTableExec::try_new(
            schema,
            streams,
            None,
            [],
            false,
            None,
        )?))
    }
}

/// Shares of about the same size, and at least one.
fn share_out(mut parts: Vec<Part>, most: usize) -> Vec<Vec<Part>> {
    parts.sort_by_key(|part| std::cmp::Reverse(part.bytes));
    let mut shares = Vec::from_iter((0..most.min(parts.len()).max(1)).map(|_| (0, Vec::new())));
    for part in parts {
        if let Some((bytes, share)) = shares.iter_mut().min_by_key(|(bytes, _)| *bytes) {
            *bytes += part.bytes;
            share.push(part);
        }
    }
    shares.into_iter().map(|(_, share)| share).collect()
}

/// The files that one thread reads.
#[derive(Clone)]
struct Share {
    table: LakeTable,
    schema: SchemaRef,
    parts: Arc<[Part]>,
}

impl Share {
    fn batches(&self, part: &Part) -> Result<Batches, Problem> {
        let schema = self.schema.clone();
        let batch = move |read: &[_], rows: usize| {
            let columns = schema.fields().iter().zip(read);
            let columns = columns.map(|(field, values)| conform(values, field.data_type()));
            let columns = columns.collect::<Result<_, _>>().map_err(Problem::of)?;
            let options = RecordBatchOptions::new().with_row_count(Some(rows));
            RecordBatch::try_new_with_options(schema.clone(), columns, &options)
                .map_err(Problem::of)
        };
        Ok(
            match part.rows.filter(|_| self.schema.fields().is_empty()) {
                Some(rows) => Box::new(
                    ((0..rows).step_by(COUNTED_ROWS as usize))
                        .map(move |start| batch(&[], COUNTED_ROWS.min(rows - start) as usize)),
                ),
                None => {
                    Box::new((part.read)()?.map(move |read| {
                        read.and_then(|read| batch(read.columns(), read.num_rows()))
                    }))
                }
            },
        )
    }
}

impl PartitionStream for Share {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let mut stream = RecordBatchReceiverStreamBuilder::new(self.schema.clone(), 2);
        let (share, sender) = (self.clone(), stream.tx());
        let read = move || {
            let failure = |problem| failure(&share.table, problem);
            for part in share.parts.iter() {
                for batch in share.batches(part).map_err(failure)? {
                    if sender.blocking_send(Ok(batch.map_err(failure)?)).is_err() {
                        return Ok(());
                    }
                }
            }
            Ok(())
        };
        let table = self.table.clone();
        // Both libraries trust their files, and a damaged one must not end the other checks.
        let guarded = move || {
            let crash = |_| {
                Err(failure(
                    &table,
                    Problem::Unreadable("its library failed on a file".into()),
                ))
            };
            catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(crash)
        };
        stream.spawn_blocking_on(guarded, RUNTIME.handle());
        stream.build()
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.table.shown)
    }
}

impl fmt::Debug for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.table.shown)
    }
}
