//! Records of CSV that may span lines. A quote that is never closed spoils one line, not the rest.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder, Terminator};

use super::lines::{LONGEST, Line, Lines};

pub struct Record {
    pub line: u64,
    /// Or why it is no record.
    pub cells: Result<Vec<String>, String>,
    /// The log has no line end after it.
    pub is_last: bool,
}

pub struct Splitter {
    reader: Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        Self {
            reader: builder
                .delimiter(delimiter)
                .terminator(Terminator::Any(b'\n'))
                .build(),
            bytes: Vec::new(),
            ends: Vec::new(),
        }
    }

    fn forget(&mut self) {
        self.reader.reset();
        self.bytes.clear();
        self.ends.clear();
    }

    /// The cells, if this line ends a record.
    pub fn add(&mut self, line: &str) -> Option<Vec<String>> {
        let mut is_whole = false;
        for input in [line.as_bytes(), b"\n"]
            .into_iter()
            .filter(|input| !input.is_empty())
        {
            let (written, ended) = (self.bytes.len(), self.ends.len());
            self.bytes.resize(written + input.len() + 1, 0);
            self.ends.resize(ended + input.len() + 1, 0);
            let (result, _, bytes, ends) = (self.reader).read_record(
                input,
                &mut self.bytes[written..],
                &mut self.ends[ended..],
            );
            self.bytes.truncate(written + bytes);
            self.ends.truncate(ended + ends);
            is_whole = result == ReadRecordResult::Record;
        }
        is_whole.then(|| {
            let starts = std::iter::once(&0).chain(&self.ends);
            let cell = |(start, end): (&usize, &usize)| {
                String::from_utf8_lossy(&self.bytes[*start..*end]).into_owned()
            };
            let cells = starts.zip(&self.ends).map(cell).collect();
            self.forget();
            cells
        })
    }
}

pub struct Records<'a> {
    lines: &'a mut Lines,
    splitter: Splitter,
    widths: RangeInclusive<usize>,
    /// The lines that a bad one had taken into its record. Each has one more try.
    again: VecDeque<Line>,
}

impl<'a> Records<'a> {
    pub fn new(lines: &'a mut Lines, delimiter: u8, widths: RangeInclusive<usize>) -> Self {
        Self {
            lines,
            splitter: Splitter::new(delimiter),
            widths,
            again: VecDeque::new(),
        }
    }

    fn next_line(&mut self) -> Option<Line> {
        self.again.pop_front().or_else(|| self.lines.next())
    }
}

impl Iterator for Records<'_> {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        let is_second_try = !self.again.is_empty();
        let is_blank = |line: &Line| {
            line.text
                .trim_matches([',', ';', '\t', ' ', '"'])
                .is_empty()
        };
        let first = std::iter::from_fn(|| self.next_line()).find(|line| !is_blank(line))?;
        let (mut cells, mut size) = (self.splitter.add(&first.text), first.text.len());
        let (mut others, mut is_last) = (Vec::new(), first.is_last);
        while cells.is_none() && size < LONGEST {
            let Some(line) = self.next_line() else { break };
            cells = self.splitter.add(&line.text);
            size += line.text.len() + 1;
            is_last = line.is_last;
            others.push(line);
        }
        let cells = match cells {
            Some(cells) if self.widths.contains(&cells.len()) => Ok(cells),
            Some(_) => Err("it has another number of cells than the other lines".to_owned()),
            None if size >= LONGEST => {
                Err("it is too long, or a quote in it is never closed".to_owned())
            }
            None => Err("a quote in it is never closed".to_owned()),
        };
        if cells.is_err() {
            self.splitter.forget();
            if !is_second_try {
                self.again.extend(others);
                is_last = first.is_last;
            }
        }
        Some(Record {
            line: first.number,
            cells,
            is_last,
        })
    }
}
