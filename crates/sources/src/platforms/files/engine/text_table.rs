//! CSV and JSON Lines files as a table whose every column is text. Queries give it its types.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::array::{
    ArrayRef, RecordBatch, RecordBatchOptions, StringArray, new_null_array,
};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::catalog::TableProvider;
use datafusion::catalog::streaming::StreamingTable;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::PartitionStream;
use encoding_rs::{Encoding, UTF_8};
use futures::StreamExt;

use super::chunks::{Chunk, Chunks};
use super::location::FileSet;
use super::store::{File, Store};
use super::{csv, json_lines};
use crate::{Column, Error, FileFormat, Malformed, Options, Storage, Wanted};

const EXAMPLES: usize = 20;

/// How to read one file.
pub trait Layout: Send + Sync {
    /// Its columns, under the contract's names where it has them.
    fn names(&self) -> &[String];

    fn delimiter(&self) -> Option<u8>;

    fn parse(&self, chunk: Chunk, rows: &mut Rows);
}

/// What a chunk holds.
#[derive(Default)]
pub struct Rows {
    /// One for each of [`Layout::names`].
    pub columns: Vec<StringArray>,
    pub count: usize,
    malformed: Malformed,
}

impl Rows {
    pub fn skip(&mut self, line: impl FnOnce() -> u64, why: impl fmt::Display) {
        self.malformed.count += 1;
        if self.malformed.examples.len() < EXAMPLES {
            self.malformed
                .examples
                .push(format!("line {}: {why}", line()));
        }
    }
}

struct Part {
    file: File,
    layout: Box<dyn Layout>,
    partition: Vec<(String, Option<String>)>,
}

pub struct TextTable {
    pub columns: Vec<Column>,
    schema: SchemaRef,
    store: Store,
    encoding: &'static Encoding,
    parts: Vec<Part>,
    /// By file and chunk, so that a second scan counts nothing twice.
    malformed: Mutex<BTreeMap<(usize, usize), Malformed>>,
}

impl TextTable {
    pub fn survey(
        store: &Store,
        set: &FileSet,
        wanted: &Wanted,
        options: &Options,
    ) -> Result<Self, Error> {
        let (mut parts, mut columns) = (Vec::new(), Vec::<Column>::new());
        let encoding = options.encoding.unwrap_or(UTF_8);
        for file in &set.files {
            let partition = set.partition(file);
            let (layout, storage): (Box<dyn Layout>, _) = if set.format == FileFormat::Csv {
                (
                    Box::new(csv::survey(store, file, encoding, wanted, options)?),
                    Storage::Untyped,
                )
            } else {
                let given: Vec<_> = partition.iter().map(|(name, _)| name.as_str()).collect();
                (
                    Box::new(json_lines::survey(store, file, encoding, wanted, &given)?),
                    Storage::Json,
                )
            };
            let own = layout.names().iter().map(|name| (name, storage));
            for (name, storage) in
                own.chain(partition.iter().map(|(name, _)| (name, Storage::Untyped)))
            {
                if columns.iter().all(|column| column.name != *name) {
                    columns.push(Column {
                        name: name.clone(),
                        storage,
                        label: "text".into(),
                        members: crate::Members::default(),
                    });
                }
            }
            parts.push(Part {
                file: file.clone(),
                layout,
                partition,
            });
        }
        // Files without a single line lack rows, not columns.
        if parts.iter().all(|part| part.layout.names().is_empty()) && set.format == FileFormat::Csv
        {
            for name in wanted.columns.iter().map(|column| column.name) {
                if columns.iter().all(|column| column.name != name) {
                    columns.push(Column {
                        name: name.to_owned(),
                        storage: Storage::Untyped,
                        label: "text".into(),
                        members: crate::Members::default(),
                    });
                }
            }
        }
        let fields = columns
            .iter()
            .map(|column| Field::new(&column.name, DataType::Utf8, true));
        Ok(Self {
            schema: Arc::new(Schema::new(fields.collect::<Vec<_>>())),
            columns,
            store: store.clone(),
            encoding,
            parts,
            malformed: Mutex::default(),
        })
    }

    pub fn provider(self: Arc<Self>) -> Result<Arc<dyn TableProvider>> {
        let schema = self.schema.clone();
        Ok(Arc::new(StreamingTable::try_new(
            schema,
            vec![Arc::new(Scan(self))],
        )?))
    }

    pub fn malformed(&self) -> Malformed {
        let found = self
            .malformed
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        Malformed {
            count: found.values().map(|some| some.count).sum(),
            examples: found
                .values()
                .flat_map(|some| &some.examples)
                .take(EXAMPLES)
                .cloned()
                .collect(),
        }
    }

    fn batch(&self, index: usize, chunk: Chunk) -> Result<RecordBatch> {
        let (part, place) = (&self.parts[index], (index, chunk.index));
        let names = part.layout.names();
        let mut rows = Rows::default();
        part.layout.parse(chunk, &mut rows);
        let column = |column: &Column| -> ArrayRef {
            if let Some(own) = names.iter().position(|name| *name == column.name) {
                return Arc::new(rows.columns[own].clone());
            }
            match part.partition.iter().find(|(name, _)| *name == column.name) {
                Some((_, Some(value))) => Arc::new(StringArray::new_repeated(value, rows.count)),
                _ => new_null_array(&DataType::Utf8, rows.count),
            }
        };
        let columns = self.columns.iter().map(column).collect();
        if rows.malformed.count > 0 {
            let mut found = self
                .malformed
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            let file = self.store.name(&part.file.path);
            let mut malformed = rows.malformed;
            malformed
                .examples
                .truncate(EXAMPLES.saturating_sub(found.range(..place).take(EXAMPLES).count()));
            malformed
                .examples
                .iter_mut()
                .for_each(|example| *example = format!("{file}, {example}"));
            found.insert(place, malformed);
        }
        let options = RecordBatchOptions::new().with_row_count(Some(rows.count));
        Ok(RecordBatch::try_new_with_options(
            self.schema.clone(),
            columns,
            &options,
        )?)
    }

    /// Stops early if nobody takes the chunks.
    fn read(
        &self,
        to: &tokio::sync::mpsc::Sender<Result<(usize, Chunk), Error>>,
    ) -> Result<(), Error> {
        for (index, part) in self.parts.iter().enumerate() {
            let unreadable = |error| self.store.unreadable(&part.file.path, &error);
            for chunk in Chunks::new(
                &self.store,
                &part.file,
                self.encoding,
                part.layout.delimiter(),
            )
            .map_err(unreadable)?
            {
                if to
                    .blocking_send(Ok((index, chunk.map_err(unreadable)?)))
                    .is_err()
                {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

/// One thread cuts the files into chunks, and one for each core parses them.
struct Scan(Arc<TextTable>);

impl fmt::Debug for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text files")
    }
}

impl PartitionStream for Scan {
    fn schema(&self) -> &SchemaRef {
        &self.0.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let (sender, mut receiver) = tokio::sync::mpsc::channel(2);
        let table = self.0.clone();
        tokio::task::spawn_blocking(move || {
            if let Err(error) = table.read(&sender) {
                sender.blocking_send(Err(error)).ok();
            }
        });
        let table = self.0.clone();
        let parse = move |chunk: Result<(usize, Chunk), Error>| {
            let table = table.clone();
            let parsing = tokio::task::spawn(async move {
                let (index, chunk) =
                    chunk.map_err(|error| DataFusionError::External(error.into()))?;
                table.batch(index, chunk)
            });
            async {
                parsing
                    .await
                    .map_err(|error| DataFusionError::External(error.into()))?
            }
        };
        let batches = futures::stream::poll_fn(move |waker| receiver.poll_recv(waker))
            .map(parse)
            .buffered(context.session_config().target_partitions() + 1);
        Box::pin(RecordBatchStreamAdapter::new(
            self.0.schema.clone(),
            batches,
        ))
    }
}
