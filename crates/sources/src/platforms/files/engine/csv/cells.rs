//! The cells of one column, as they are written.

use datafusion::arrow::array::StringArray;
use datafusion::arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};

pub struct Cells {
    bytes: Vec<u8>,
    ends: Vec<i32>,
}

impl Cells {
    pub fn with_capacity(bytes: usize) -> Self {
        let mut ends = Vec::with_capacity(bytes / 8);
        ends.push(0);
        let bytes = Vec::with_capacity(bytes);
        Self { bytes, ends }
    }

    /// The cell is the start of `text`. It is quicker to copy too much, if the amount is fixed.
    #[inline]
    pub fn push(&mut self, text: &[u8], length: usize) {
        let end = self.bytes.len() + length;
        match text.first_chunk::<32>() {
            Some(more) if length <= more.len() => {
                self.bytes.extend_from_slice(more);
                self.bytes.truncate(end);
            }
            _ => self.bytes.extend_from_slice(&text[..length]),
        }
        self.ends.push(end as i32);
    }

    /// An empty cell is null.
    pub fn finish(self) -> StringArray {
        let ends = &self.ends;
        let given = BooleanBuffer::collect_bool(ends.len() - 1, |row| ends[row] != ends[row + 1]);
        let nulls = Some(NullBuffer::new(given)).filter(|nulls| nulls.null_count() > 0);
        StringArray::new(
            OffsetBuffer::new(self.ends.into()),
            self.bytes.into(),
            nulls,
        )
    }
}
