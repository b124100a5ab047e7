//! The aggregate `count_repeats`. It is exact, needs bounded memory, and keeps the most repeated keys,
//! so that samples need no second grouping.

mod buckets;
mod encoding;
mod spill;
mod tally;

use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use datafusion::arrow::array::{
    ArrayRef, AsArray, Int64Array, RecordBatch, StructArray, UInt64Array,
};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Fields, UInt64Type};
use datafusion::common::ScalarValue;
use datafusion::error::{DataFusionError, Result};
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, Signature, Volatility,
};
use datafusion::prelude::SessionContext;

use crate::Request;
use buckets::{Buckets, KeyHasher, Room};
use encoding::Encoding;
pub use spill::SpillError;
use tally::Tally;

/// The last count never yields, so the query's timer cannot end it.
#[derive(Clone, Copy, Default)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    pub fn has_passed(self) -> bool {
        self.0.is_some_and(|end| Instant::now() >= end)
    }
}

/// What the accumulators of one session share. DataFusion passes on only Arrow's values, which would
/// copy every key, so the keys wait here and it is given a ticket.
pub struct Repeats {
    room: Room,
    hasher: KeyHasher,
    samples: usize,
    /// Of the latest query.
    deadline: Mutex<Deadline>,
    tickets: AtomicU64,
    keys: Mutex<HashMap<u64, Vec<Buckets>>>,
    most_repeated: Mutex<HashMap<u64, RecordBatch>>,
}

impl Repeats {
    pub fn register(context: &SessionContext, request: &Request) -> Arc<Self> {
        let shared = Arc::new(Self {
            room: Room::new(request.options.spill.clone()),
            hasher: KeyHasher::random(),
            samples: request.samples,
            deadline: Mutex::default(),
            tickets: AtomicU64::new(0),
            keys: Mutex::default(),
            most_repeated: Mutex::default(),
        });
        context.register_udaf(AggregateUDF::new_from_impl(CountRepeats {
            signature: Signature::variadic_any(Volatility::Immutable),
            shared: shared.clone(),
        }));
        shared
    }

    /// If a column is an answer of the aggregate: its counts, and its first row's table as
    /// [`crate::Connection::repeated_keys`] describes it.
    pub fn unpack(&self, column: &ArrayRef) -> Option<(ArrayRef, Option<RecordBatch>)> {
        let answer = (column.as_struct_opt()).filter(|own| *own.fields() == answer_fields())?;
        let ticket = answer.column(1).as_primitive::<UInt64Type>().iter().next();
        let keys = (ticket.flatten()).and_then(|own| locked(&self.most_repeated).remove(&own));
        Some((answer.column(0).clone(), keys))
    }

    /// For the query that begins now.
    pub fn allow(&self, limit: Duration) -> Deadline {
        let deadline = Deadline(Instant::now().checked_add(limit));
        *locked(&self.deadline) = deadline;
        deadline
    }

    /// Frees what a query that failed has left.
    pub fn clear(&self) {
        locked(&self.keys).clear();
        locked(&self.most_repeated).clear();
    }

    fn deposit<T>(&self, shelf: &Mutex<HashMap<u64, T>>, item: T) -> u64 {
        let ticket = self.tickets.fetch_add(1, Relaxed);
        locked(shelf).insert(ticket, item);
        ticket
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn answer_fields() -> Fields {
    Fields::from(vec![
        Field::new("countersign_repeats", DataType::Int64, false),
        Field::new("countersign_ticket", DataType::UInt64, true),
    ])
}

impl From<SpillError> for DataFusionError {
    fn from(error: SpillError) -> Self {
        Self::External(error.into())
    }
}

struct CountRepeats {
    signature: Signature,
    shared: Arc<Repeats>,
}

impl AggregateUDFImpl for CountRepeats {
    fn name(&self) -> &str {
        "count_repeats"
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(DataType::Struct(answer_fields()))
    }

    fn accumulator(&self, call: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(Collector {
            shared: self.shared.clone(),
            deadline: *locked(&self.shared.deadline),
            encoding: Encoding::of(call.expr_fields)?,
            parts: Vec::new(),
        }))
    }

    fn state_fields(&self, call: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let name = format!("{}[ticket]", call.name);
        Ok(vec![Arc::new(Field::new(name, DataType::UInt64, true))])
    }
}

struct Collector {
    shared: Arc<Repeats>,
    deadline: Deadline,
    encoding: Encoding,
    parts: Vec<Buckets>,
}

impl Collector {
    fn most_repeated(&self, tally: &Tally) -> Result<RecordBatch> {
        let keys = Vec::from_iter(tally.most.iter().map(|(_, key)| key.as_slice()));
        let times = UInt64Array::from_iter_values(tally.most.iter().map(|(times, _)| times.0));
        let places = UInt64Array::from_iter_values(0..keys.len() as u64);
        let values = self.encoding.decode(&keys)?.into_iter().enumerate();
        let columns = values.map(|(n, values)| (format!("k{n}"), values)).chain([
            ("times".to_owned(), Arc::new(times) as ArrayRef),
            ("place".to_owned(), Arc::new(places)),
        ]);
        Ok(RecordBatch::try_from_iter(columns)?)
    }
}

impl Accumulator for Collector {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        if self.parts.is_empty() {
            self.parts.push(Buckets::new(self.shared.hasher.clone()));
        }
        self.encoding.encode(values, &mut self.parts[0])?;
        Ok(self.parts[0].make_room(&self.shared.room)?)
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        let parts = std::mem::take(&mut self.parts);
        Ok(vec![self.shared.deposit(&self.shared.keys, parts).into()])
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        for ticket in states[0].as_primitive::<UInt64Type>().iter().flatten() {
            let parts = locked(&self.shared.keys).remove(&ticket);
            let lost = || DataFusionError::Execution("the keys to be counted are gone".into());
            self.parts.extend(parts.ok_or_else(lost)?);
        }
        Ok(())
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let (shared, parts) = (&self.shared, std::mem::take(&mut self.parts));
        let tally = Tally::of(&parts, shared.samples, &shared.room, self.deadline)?;
        let tally = tally.ok_or_else(|| DataFusionError::Execution("the time ran out".into()))?;
        let ticket = match tally.most.is_empty() {
            true => None,
            false => Some(shared.deposit(&shared.most_repeated, self.most_repeated(&tally)?)),
        };
        let columns: Vec<ArrayRef> = vec![
            Arc::new(Int64Array::from(vec![tally.repeats as i64])),
            Arc::new(UInt64Array::from(vec![ticket])),
        ];
        let answer = StructArray::try_new(answer_fields(), columns, None)?;
        Ok(ScalarValue::Struct(Arc::new(answer)))
    }

    /// The keys have a limit of their own.
    fn size(&self) -> usize {
        size_of::<Self>()
    }
}

impl PartialEq for CountRepeats {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }
}

impl Eq for CountRepeats {}

impl Hash for CountRepeats {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Debug for CountRepeats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Collector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("keys")
    }
}
