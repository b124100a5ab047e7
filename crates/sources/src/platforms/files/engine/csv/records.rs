//! Text cut into records and cells.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use memchr::memchr3;

use super::cells::Cells;
use super::is_blank;

pub struct Records<'a> {
    text: &'a str,
    at: usize,
    delimiter: u8,
    /// For the records that have quotes.
    reader: Reader,
    unquoted: Vec<u8>,
    ends: Vec<usize>,
}

pub struct Record<'a> {
    text: &'a str,
    ends: &'a [usize],
    /// The bytes between one cell and the next.
    gap: usize,
    /// Its offset in the whole text.
    pub start: usize,
    pub is_last: bool,
}

impl<'a> Record<'a> {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn cells(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        cells(self.text, self.ends, self.gap)
    }

    /// Gives each column its cell, or an empty one.
    #[inline]
    pub fn add_to(&self, columns: &mut [Cells]) {
        let mut start = 0;
        for (column, end) in columns.iter_mut().zip(self.ends) {
            column.push(&self.text.as_bytes()[start..], end - start);
            start = end + self.gap;
        }
        for column in columns.iter_mut().skip(self.len()) {
            column.push(&[], 0);
        }
    }
}

fn cells<'a>(text: &'a str, ends: &'a [usize], gap: usize) -> impl Iterator<Item = &'a str> {
    let mut start = 0;
    ends.iter()
        .map(move |end| &text[std::mem::replace(&mut start, end + gap)..*end])
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, delimiter: u8) -> Self {
        Self {
            text,
            at: 0,
            delimiter,
            reader: ReaderBuilder::new().delimiter(delimiter).build(),
            unquoted: Vec::new(),
            ends: Vec::new(),
        }
    }

    /// Passes over blank lines, and over rows of empty cells, which is how spreadsheets save them.
    pub fn next(&mut self) -> Option<Record<'_>> {
        let (start, plain) = loop {
            let (start, rest) = (
                self.at,
                self.text.get(self.at..).filter(|rest| !rest.is_empty())?,
            );
            let end = memchr3(b'\n', b'\r', b'"', rest.as_bytes()).unwrap_or(rest.len());
            if rest.as_bytes().get(end) == Some(&b'"') {
                self.read_quoted();
                if !cells(self.unquoted_text(), &self.ends, 0).all(is_blank) {
                    break (start, None);
                }
            } else {
                self.at += end + 1;
                self.split(rest.as_bytes(), end);
                if !cells(rest, &self.ends, 1).all(is_blank) {
                    break (start, Some(rest));
                }
            }
        };
        Some(Record {
            text: plain.unwrap_or_else(|| self.unquoted_text()),
            ends: &self.ends,
            gap: usize::from(plain.is_some()),
            start,
            is_last: self.at >= self.text.len(),
        })
    }

    /// The line is `rest` up to `end`. Cells are too short for `memchr` to pay, so it marks the
    /// delimiters of 32 bytes in one number.
    fn split(&mut self, rest: &[u8], end: usize) {
        const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
        /// Gathers the high bit of each byte.
        const GATHER: u64 = 0x0002_0408_1020_4081;
        let delimiters = u64::from_ne_bytes([self.delimiter; 8]);
        self.ends.clear();
        let mut start = 0;
        while start < end
            && let Some(block) = rest[start..].first_chunk::<32>()
        {
            let mut places = 0;
            for (index, word) in block.as_chunks::<8>().0.iter().enumerate() {
                let differences = u64::from_le_bytes(*word) ^ delimiters;
                let matches = !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS);
                places |= matches.wrapping_mul(GATHER) >> 56 << (index * 8);
            }
            places &= (1 << (end - start).min(32)) - 1;
            while places != 0 {
                self.ends.push(start + places.trailing_zeros() as usize);
                places &= places - 1;
            }
            start += 32;
        }
        self.ends
            .extend((start..end).filter(|at| rest[*at] == self.delimiter));
        self.ends.push(end);
    }

    fn read_quoted(&mut self) {
        let (mut written, mut cells) = (0, 0);
        self.unquoted.resize(self.unquoted.len().max(256), 0);
        self.ends.resize(self.ends.len() + 16, 0);
        loop {
            let (result, read, wrote, ended) = self.reader.read_record(
                &self.text.as_bytes()[self.at..],
                &mut self.unquoted[written..],
                &mut self.ends[cells..],
            );
            (self.at, written, cells) = (self.at + read, written + wrote, cells + ended);
            match result {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.unquoted.resize(written * 2, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(cells * 2, 0),
                ReadRecordResult::Record | ReadRecordResult::End => {
                    return self.ends.truncate(cells);
                }
            }
        }
    }

    fn unquoted_text(&self) -> &str {
        let length = self.ends.last().copied().unwrap_or(0);
        str::from_utf8(&self.unquoted[..length]).expect("only ASCII was taken out of a str")
    }
}
