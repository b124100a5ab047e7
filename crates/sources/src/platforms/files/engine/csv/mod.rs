//! CSV as people and spreadsheets write it, read as if it were clean.

mod cells;
mod dates;
pub mod guess;
mod header;
mod numbers;
mod records;
mod spelling;
mod top;

use std::io::{self, Read};

use encoding_rs::Encoding;
use memchr::memchr_iter;

use super::chunks::{Chunk, Chunks};
use super::decoding;
use super::store::{File, Store};
use super::text_table::{Layout, Rows};
use crate::text::counted;
use crate::{Error, Options, Wanted};
use cells::Cells;
use header::Header;
use records::Records;
use spelling::{Spelling, Survey};
pub use top::{Line, from_header};

const HEAD_BYTES: u64 = 512 << 10;

pub struct CsvLayout {
    header: Header,
    spellings: Vec<Spelling>,
    nulls: Vec<String>,
}

pub fn survey(
    store: &Store,
    file: &File,
    encoding: &'static Encoding,
    wanted: &Wanted,
    options: &Options,
) -> Result<CsvLayout, Error> {
    let unreadable = |error| store.unreadable(&file.path, &error);
    let names = Vec::from_iter(wanted.columns.iter().map(|column| column.name));
    let head = head(store, file, encoding).map_err(unreadable)?;
    let header = Header::find(&head, &names).map_err(unreadable)?;
    let mut survey = Survey::new(&header, wanted, options);
    for chunk in Chunks::new(store, file, encoding, Some(header.delimiter)).map_err(unreadable)? {
        let chunk = chunk.map_err(unreadable)?;
        let text = header.text_of(chunk.bytes);
        let mut records = header.data_in(&text, chunk.index);
        while let Some(record) = records.next() {
            let line = || line_at(&text, record.start, chunk.first_line);
            survey.see(record.cells(), line);
        }
        // Only a file that is still ambiguous is read further.
        if survey.conclude().is_ok() {
            break;
        }
    }
    let spellings = survey
        .conclude()
        .map_err(|doubt| doubt.error(&store.name(&file.path)))?;
    Ok(CsvLayout {
        header,
        spellings,
        nulls: options.nulls.clone(),
    })
}

fn head(store: &Store, file: &File, encoding: &'static Encoding) -> io::Result<String> {
    let mut head = Vec::new();
    let bytes = decoding::open(store, file, encoding)?;
    bytes.take(HEAD_BYTES).read_to_end(&mut head)?;
    // It may end inside a character.
    Ok(String::from_utf8_lossy(&head).into_owned())
}

fn line_at(text: &str, offset: usize, first_line: u64) -> u64 {
    first_line + memchr_iter(b'\n', &text.as_bytes()[..offset]).count() as u64
}

impl Header {
    fn text_of(&self, mut bytes: Vec<u8>) -> String {
        if self.is_padded {
            let (mut is_quoted, mut is_padding) = (false, false);
            bytes.retain(|byte| {
                is_quoted ^= *byte == b'"';
                let is_kept = !(is_padding && *byte == b' ');
                is_padding = !is_kept || (*byte == self.delimiter && !is_quoted);
                is_kept
            });
        }
        String::from_utf8(bytes).expect("a chunk is UTF-8, and only spaces were taken out")
    }

    fn data_in<'a>(&self, text: &'a str, chunk_index: usize) -> Records<'a> {
        let mut records = Records::new(text, self.delimiter);
        if chunk_index == 0 {
            for _ in 0..self.records_before_data {
                records.next();
            }
        }
        records
    }
}

impl Layout for CsvLayout {
    fn names(&self) -> &[String] {
        &self.header.names
    }

    fn delimiter(&self) -> Option<u8> {
        Some(self.header.delimiter)
    }

    fn parse(&self, chunk: Chunk, rows: &mut Rows) {
        let text = self.header.text_of(chunk.bytes);
        let mut records = self.header.data_in(&text, chunk.index);
        let (width, least) = (self.header.names.len(), self.header.named_width);
        let mut columns =
            Vec::from_iter((0..width).map(|_| Cells::with_capacity(text.len() / width)));
        while let Some(record) = records.next() {
            let line = || line_at(&text, record.start, chunk.first_line);
            if chunk.is_unclosed && record.is_last {
                rows.skip(line, "a quote is never closed");
                continue;
            }
            let has_more = record.len() > width && !record.cells().skip(width).all(is_blank);
            if record.len() < least || has_more {
                rows.skip(
                    line,
                    format_args!(
                        "{}, and the header has {least}",
                        counted(record.len() as u64, "cell")
                    ),
                );
                continue;
            }
            record.add_to(&mut columns);
            rows.count += 1;
        }
        for (cells, spelling) in columns.into_iter().zip(&self.spellings) {
            rows.columns
                .push(spelling.standard_column(cells.finish(), &self.nulls));
        }
    }
}

/// Windows may end a file with Ctrl-Z.
fn is_blank(cell: &str) -> bool {
    cell.chars()
        .all(|letter| letter.is_whitespace() || letter == '\x1a')
}
