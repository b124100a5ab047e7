//! Two counts that are much cheaper than `COUNT(CASE …)` and `COUNT(DISTINCT …)`.

use std::hash::BuildHasher;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Int64Type};
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::common::ScalarValue;
use datafusion::common::hash_utils::RandomState;
use datafusion::error::Result;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, Signature, Volatility,
};
use datafusion::prelude::SessionContext;

pub fn register(context: &SessionContext) {
    for counts in [Counts::True, Counts::Repeats] {
        let signature = Signature::variadic_any(Volatility::Immutable);
        context.register_udaf(AggregateUDF::new_from_impl(Aggregate { counts, signature }));
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Counts {
    True,
    Repeats,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Aggregate {
    counts: Counts,
    signature: Signature,
}

impl AggregateUDFImpl for Aggregate {
    fn name(&self) -> &str {
        match self.counts {
            Counts::True => "count_true",
            Counts::Repeats => "count_repeats",
        }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(DataType::Int64)
    }

    fn accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(match self.counts {
            Counts::True => Box::new(Trues(0)),
            Counts::Repeats => Box::<Repeats>::default(),
        })
    }

    fn state_fields(&self, call: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let field = |part, data_type| {
            Arc::new(Field::new(
                format!("{}[{part}]", call.name),
                data_type,
                true,
            ))
        };
        Ok(match self.counts {
            Counts::True => vec![field("count", DataType::Int64)],
            Counts::Repeats => vec![
                field("integers", DataType::LargeBinary),
                field("rows", DataType::LargeBinary),
            ],
        })
    }
}

#[derive(Debug)]
struct Trues(i64);

impl Accumulator for Trues {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.0 += values[0]
            .as_boolean_opt()
            .map_or(0, |values| values.true_count() as i64);
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.0 += states[0]
            .as_primitive::<Int64Type>()
            .iter()
            .flatten()
            .sum::<i64>();
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![self.0.into()])
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        Ok(self.0.into())
    }

    fn size(&self) -> usize {
        size_of::<Self>()
    }
}

/// Keeps every key and sorts them at the end, which is faster and smaller than a hash set.
#[derive(Debug, Default)]
struct Repeats {
    /// Keys that are a single integer, eight bytes each.
    integers: Vec<u8>,
    /// Other keys, each after four bytes of length.
    rows: Vec<u8>,
}

impl Repeats {
    fn row_at(&self, offset: usize) -> Option<&[u8]> {
        let (length, rest) = self.rows[offset..].split_first_chunk()?;
        rest.get(..u32::from_ne_bytes(*length) as usize)
    }

    fn repeated_rows(&self) -> usize {
        let (hasher, mut offset, mut hashed) = (RandomState::default(), 0, Vec::new());
        while let Some(row) = self.row_at(offset) {
            hashed.push((hasher.hash_one(row), offset));
            offset += 4 + row.len();
        }
        hashed.sort_unstable_by_key(|(hash, _)| *hash);
        let alike = hashed
            .chunk_by_mut(|a, b| a.0 == b.0)
            .filter(|alike| alike.len() > 1);
        let repeats = alike.map(|alike| {
            alike.sort_unstable_by_key(|(_, offset)| self.row_at(*offset));
            alike
                .windows(2)
                .filter(|pair| self.row_at(pair[0].1) == self.row_at(pair[1].1))
                .count()
        });
        repeats.sum()
    }
}

impl Accumulator for Repeats {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        if let [only] = values
            && only.data_type().is_signed_integer()
        {
            for integer in cast(only, &DataType::Int64)?
                .as_primitive::<Int64Type>()
                .iter()
                .flatten()
            {
                self.integers.extend_from_slice(&integer.to_ne_bytes());
            }
            return Ok(());
        }
        let fields = values
            .iter()
            .map(|values| SortField::new(values.data_type().clone()));
        let rows = RowConverter::new(fields.collect())?.convert_columns(values)?;
        let nulls = (values.iter()).fold(None, |nulls, values| {
            NullBuffer::union(nulls.as_ref(), values.logical_nulls().as_ref())
        });
        for (index, row) in rows.iter().enumerate() {
            if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(index)) {
                self.rows
                    .extend_from_slice(&(row.data().len() as u32).to_ne_bytes());
                self.rows.extend_from_slice(row.data());
            }
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        for (own, theirs) in [&mut self.integers, &mut self.rows].into_iter().zip(states) {
            theirs
                .as_binary::<i64>()
                .iter()
                .flatten()
                .for_each(|bytes| own.extend_from_slice(bytes));
        }
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        let Self { integers, rows } = std::mem::take(self);
        Ok(vec![
            ScalarValue::LargeBinary(Some(integers)),
            ScalarValue::LargeBinary(Some(rows)),
        ])
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let (integers, _) = self.integers.as_chunks_mut::<8>();
        integers.sort_unstable_by_key(|bytes| i64::from_ne_bytes(*bytes));
        let repeats = integers
            .windows(2)
            .filter(|pair| pair[0] == pair[1])
            .count();
        Ok(((repeats + self.repeated_rows()) as i64).into())
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.integers.capacity() + self.rows.capacity()
    }
}
