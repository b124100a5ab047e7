//! A text file in pieces that end where a record does, so that they can be parsed side by side.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use flate2::read::MultiGzDecoder;
use memchr::{memchr, memchr_iter, memrchr2};

use super::store::{File, Store};

const CHUNK_BYTES: u64 = 1 << 20;
const LONGEST_RECORD: usize = 64 << 20;

type Bytes = Box<dyn Read + Send>;

/// Without gzip, UTF-16 or a byte-order mark.
pub fn open(store: &Store, file: &File) -> io::Result<Bytes> {
    let mut bytes = store.open(file)?;
    let mut start = read_start(&mut bytes)?;
    if start.starts_with(&[0x1f, 0x8b]) {
        bytes = Box::new(MultiGzDecoder::new(Cursor::new(start).chain(bytes)));
        start = read_start(&mut bytes)?;
    }
    let (encoding, mark) = Encoding::for_bom(&start).unwrap_or(match start[..] {
        [1..=255, 0, 1..=255, 0] => (UTF_16LE, 0),
        [0, 1..=255, 0, 1..=255] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let bytes = Cursor::new(start.split_off(mark)).chain(bytes);
    if encoding == UTF_8 {
        return Ok(Box::new(bytes));
    }
    Ok(Box::new(Decoded {
        bytes: BufReader::new(bytes),
        decoder: encoding.new_decoder_without_bom_handling(),
        text: Cursor::default(),
    }))
}

fn read_start(bytes: &mut Bytes) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    bytes.take(4).read_to_end(&mut start)?;
    Ok(start)
}

struct Decoded<R> {
    bytes: BufReader<R>,
    decoder: Decoder,
    text: Cursor<String>,
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let given = self.text.read(buffer)?;
            let bytes = self.bytes.fill_buf()?;
            if given > 0 || bytes.is_empty() || buffer.is_empty() {
                return Ok(given);
            }
            let mut text = String::with_capacity(bytes.len() * 2 + 16);
            let (_, used, _) = self.decoder.decode_to_string(bytes, &mut text, false);
            self.bytes.consume(used);
            self.text = Cursor::new(text);
        }
    }
}

/// A line that is not UTF-8 is read as Windows-1252, in which any bytes are text.
pub fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        let lines = error.as_bytes().split_inclusive(|byte| *byte == b'\n');
        lines
            .map(|line| {
                str::from_utf8(line).map_or_else(
                    |_| WINDOWS_1252.decode_without_bom_handling(line).0,
                    Into::into,
                )
            })
            .collect()
    })
}

pub struct Chunk {
    pub bytes: Vec<u8>,
    /// From 0 in each file.
    pub index: usize,
    pub first_line: u64,
    /// The file ends inside quotes.
    pub is_unclosed: bool,
}

pub struct Chunks {
    bytes: Option<Bytes>,
    /// Set for a CSV, whose quoted cells may hold line breaks.
    delimiter: Option<u8>,
    rest: Vec<u8>,
    index: usize,
    line: u64,
}

impl Chunks {
    pub fn new(store: &Store, file: &File, delimiter: Option<u8>) -> io::Result<Self> {
        Ok(Self {
            bytes: Some(open(store, file)?),
            delimiter,
            rest: Vec::new(),
            index: 0,
            line: 1,
        })
    }

    fn read(&mut self, mut source: Bytes) -> io::Result<Chunk> {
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
            if bytes.len() > LONGEST_RECORD {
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
