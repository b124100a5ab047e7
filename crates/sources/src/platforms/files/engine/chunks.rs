//! A text file in pieces that end where a record does, so that they can be parsed side by side.

use std::io::{self, Read};

use encoding_rs::Encoding;
use memchr::{memchr, memchr_iter, memrchr2};

use super::decoding::{self, Text};
use super::store::{File, Store};

const CHUNK_BYTES: u64 = 1 << 20;
const MAX_RECORD_BYTES: usize = 64 << 20;

pub struct Chunk {
    /// UTF-8.
    pub bytes: Vec<u8>,
    /// From 0 in each file.
    pub index: usize,
    pub first_line: u64,
    /// The file ends inside quotes.
    pub is_unclosed: bool,
}

pub struct Chunks {
    bytes: Option<Text>,
    /// Set for a CSV, whose quoted cells may hold line breaks.
    delimiter: Option<u8>,
    rest: Vec<u8>,
    index: usize,
    line: u64,
}

impl Chunks {
    pub fn new(
        store: &Store,
        file: &File,
        encoding: &'static Encoding,
        delimiter: Option<u8>,
    ) -> io::Result<Self> {
        Ok(Self {
            bytes: Some(decoding::open(store, file, encoding)?),
            delimiter,
            rest: Vec::new(),
            index: 0,
            line: 1,
        })
    }

    fn read(&mut self, mut source: Text) -> io::Result<Chunk> {
        let mut bytes = std::mem::take(&mut self.rest);
        let is_unclosed = loop {
            let wanted = CHUNK_BYTES.max(bytes.len() as u64);
            bytes.reserve(wanted as usize);
            let is_last = (&mut source).take(wanted).read_to_end(&mut bytes)? < wanted as usize;
            let (end, is_quoted) = last_record_end(&bytes, self.delimiter);
            if is_last {
                break is_quoted;
            }
            if let Some(end) = end {
                self.rest = bytes.split_off(end + 1);
                self.bytes = Some(source);
                break false;
            }
            if bytes.len() > MAX_RECORD_BYTES {
                let why = if is_quoted {
                    "opens a quote that is not closed"
                } else {
                    "does not end"
                };
                return Err(io::Error::other(format!(
                    "line {} {why} within 64 MiB",
                    self.line
                )));
            }
        };
        let chunk = Chunk {
            index: self.index,
            first_line: self.line,
            is_unclosed,
            bytes,
        };
        self.index += 1;
        self.line += memchr_iter(b'\n', &chunk.bytes).count() as u64;
        Ok(chunk)
    }
}

impl Iterator for Chunks {
    type Item = io::Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        let source = self.bytes.take()?;
        Some(self.read(source))
    }
}

/// The last line break outside quotes, and whether the bytes end inside them.
/// A quote opens only at the start of a cell: `5" nail` is plain text.
fn last_record_end(bytes: &[u8], delimiter: Option<u8>) -> (Option<usize>, bool) {
    let Some(delimiter) = delimiter else {
        return (memchr::memrchr(b'\n', bytes), false);
    };
    let (mut end, mut at) = (None, 0);
    loop {
        let quote = memchr(b'"', &bytes[at..]).map_or(bytes.len(), |offset| at + offset);
        end = memrchr2(b'\n', b'\r', &bytes[at..quote])
            .map(|offset| at + offset)
            .or(end);
        if quote == bytes.len() {
            return (end, false);
        }
        at = quote + 1;
        let mut is_quoted = quote == 0 || [delimiter, b'\n', b'\r'].contains(&bytes[quote - 1]);
        while is_quoted {
            let Some(offset) = memchr(b'"', &bytes[at..]) else {
                return (end, true);
            };
            is_quoted = bytes.get(at + offset + 1) == Some(&b'"');
            at += offset + 1 + usize::from(is_quoted);
        }
    }
}
