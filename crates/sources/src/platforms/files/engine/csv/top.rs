//! A file's first lines, for a reader that has no names to look for.

use encoding_rs::UTF_8;

use super::super::store::{File, Store};
use super::header::{DELIMITERS, Header};
use super::records::Records;
use super::{head, line_at};
use crate::{Error, Options};

const LINES: usize = 200;

pub struct Line {
    pub number: u64,
    pub cells: Vec<String>,
}

impl Line {
    pub fn cell(&self, at: usize) -> &str {
        self.cells.get(at).map_or("", String::as_str)
    }

    /// The cells that are not empty.
    pub fn named(&self) -> impl Iterator<Item = &str> {
        self.cells
            .iter()
            .map(String::as_str)
            .filter(|own| !own.is_empty())
    }
}

/// The likeliest header, or that at the given line, and some rows below it.
pub fn from_header(
    store: &Store,
    file: &File,
    options: &Options,
    line: Option<u64>,
) -> Result<Vec<Line>, Error> {
    let unreadable = |error| store.unreadable(&file.path, &error);
    let text = head(store, file, options.encoding.unwrap_or(UTF_8)).map_err(unreadable)?;
    let Some(line) = line else {
        let header = Header::find(&text, &[]).map_err(unreadable)?;
        let lines = lines(&text, header.delimiter).into_iter();
        return Ok(lines
            .skip(header.records_before_data.saturating_sub(1))
            .collect());
    };
    let from_there = |delimiter: &u8| {
        let lines = lines(&text, *delimiter).into_iter();
        let own = Vec::from_iter(lines.skip_while(|own| own.number != line));
        // The scan will look for it by its names.
        let found = Header::find(&text, &Vec::from_iter(own.first()?.named()));
        let is_found = found.map_or(true, |found| {
            own[0]
                .named()
                .all(|name| found.names.iter().any(|own| own == name))
        });
        is_found.then_some(own)
    };
    let readings = DELIMITERS.iter().rev().filter_map(from_there);
    readings
        .max_by_key(|own| own[0].cells.len())
        .ok_or_else(|| {
            Error::unclear(
                format!(
                    "line {line} of `{}` is empty, or too far down for a header",
                    store.name(&file.path)
                ),
                "pass one of its first 30 lines that are not empty as --header-line",
            )
        })
}

fn lines(text: &str, delimiter: u8) -> Vec<Line> {
    let (mut records, mut at, mut number) = (Records::new(text, delimiter), 0, 1);
    let next = || {
        let record = records.next()?;
        // After a quoted record, the reader may stand between a CR and its LF.
        let start = text.len() - text[record.start..].trim_start_matches(['\r', '\n']).len();
        number = line_at(&text[at..], start - at, number);
        at = start;
        let cells = record.cells().map(|own| own.trim().to_owned()).collect();
        Some(Line { number, cells })
    };
    std::iter::from_fn(next).take(LINES).collect()
}
