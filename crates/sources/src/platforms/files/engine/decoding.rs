//! A file's bytes as text. A byte-order mark says what they are, and nothing is guessed.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use contract::encoding::misread_letter;
use encoding_rs::{Decoder, DecoderResult, Encoding};
use flate2::read::MultiGzDecoder;
use memchr::memchr_iter;

use super::store::{File, Store};

const BUFFER_BYTES: usize = 256 << 10;

type Bytes = Box<dyn Read + Send>;

/// Without gzip.
pub fn unpacked(store: &Store, file: &File) -> io::Result<Bytes> {
    let (mut bytes, mut start) = (store.open(file)?, Vec::new());
    (&mut bytes).take(2).read_to_end(&mut start)?;
    let is_gzip = start == [0x1f, 0x8b];
    let bytes = Cursor::new(start).chain(bytes);
    Ok(match is_gzip {
        true => Box::new(MultiGzDecoder::new(bytes)),
        false => Box::new(bytes),
    })
}

/// `encoding` is that of a file without a mark.
pub fn open(store: &Store, file: &File, encoding: &'static Encoding) -> io::Result<Text> {
    let (mut bytes, mut start) = (unpacked(store, file)?, Vec::new());
    (&mut bytes).take(1024).read_to_end(&mut start)?;
    refuse_binary(&encoding.decode(&start).0)?;
    let bytes: Bytes = Box::new(Cursor::new(start).chain(bytes));
    Ok(Text {
        bytes: BufReader::with_capacity(BUFFER_BYTES, bytes),
        decoder: Some(encoding.new_decoder()),
        decoded: Cursor::default(),
        line: 1,
    })
}

fn refuse_binary(start: &str) -> io::Result<()> {
    let why = if start.chars().take(2).any(|letter| letter == '\0') {
        "line 1 is not text; for UTF-16 without a byte-order mark, pass --encoding utf-16le or utf-16be"
    } else if start.starts_with("PK\x03\x04") || start.matches('\0').count() > 8 {
        "it is not text; save it as Parquet, CSV or JSON Lines"
    } else {
        return Ok(());
    };
    Err(io::Error::other(why))
}

/// Gives UTF-8. Bytes that are not in the file's encoding are an error, and are never replaced.
pub struct Text {
    bytes: BufReader<Bytes>,
    /// `None` after the end.
    decoder: Option<Decoder>,
    decoded: Cursor<Vec<u8>>,
    /// The one in which `decoded` ends.
    line: usize,
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty()
            && let Some(mut decoder) = self.decoder.take()
        {
            let bytes = self.bytes.fill_buf()?;
            let is_last = bytes.is_empty();
            let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
            let mut text = String::with_capacity(room.unwrap_or(BUFFER_BYTES));
            let (result, used) =
                decoder.decode_to_string_without_replacement(bytes, &mut text, is_last);
            if let Some(at) = misread_letter(&bytes[..used], decoder.encoding()) {
                return Err(io::Error::other(format!(
                    "line {} is UTF-8, not {}; write the whole file in one encoding, and name that",
                    self.line + memchr_iter(b'\n', &bytes[..at]).count(),
                    decoder.encoding().name()
                )));
            }
            self.bytes.consume(used);
            self.line += memchr_iter(b'\n', text.as_bytes()).count();
            if let DecoderResult::Malformed(..) = result {
                return Err(io::Error::other(format!(
                    "line {} is not {}; name the file's encoding with --encoding NAME, such as windows-1252",
                    self.line,
                    decoder.encoding().name()
                )));
            }
            self.decoded = Cursor::new(text.into_bytes());
            self.decoder = (!is_last).then_some(decoder);
        }
        self.decoded.read(buffer)
    }
}
