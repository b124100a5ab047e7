//! A file of any size as UTF-8, whatever its encoding and whether or not it is gzipped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::Search;
use crate::failure::Failure;

const HEAD_BYTES: u64 = 64 << 10;

pub struct Stream {
    /// What to call it in messages.
    pub name: String,
    /// Its start, by which its format is told. Reading gives it too.
    pub head: String,
    reader: Box<dyn BufRead>,
}

impl Stream {
    /// `-` is standard input. Reading a file moves the search's progress bar.
    pub fn open(path: &Path, search: &Search) -> Result<Self, Failure> {
        let is_piped = path == Path::new("-");
        let open = || {
            let raw: Box<dyn Read> = if is_piped {
                Box::new(io::stdin())
            } else {
                let file = File::open(path)?;
                search.measure(file.metadata()?.len(), "{bytes}/{total_bytes}");
                Box::new(search.progress.wrap_read(file))
            };
            let (start, mut raw) = peek(raw, 2);
            if start == [0x1f, 0x8b] {
                raw = Box::new(MultiGzDecoder::new(raw));
            }
            let decoded = DecodeReaderBytesBuilder::new()
                .encoding(search.options.encoding.named())
                .bom_override(true)
                .utf8_passthru(true)
                .strip_bom(true)
                .build(raw);
            Ok(peek(Box::new(decoded), HEAD_BYTES))
        };
        let (head, whole) = open().map_err(|error| Failure::cannot("read", path, &error))?;
        Ok(Self {
            name: if is_piped {
                "<stdin>".into()
            } else {
                path.display().to_string()
            },
            head: String::from_utf8_lossy(&head).into_owned(),
            reader: Box::new(BufReader::with_capacity(HEAD_BYTES as usize, whole)),
        })
    }

    pub fn into_bytes(mut self) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        match self.read_to_end(&mut bytes) {
            Ok(_) => Ok(bytes),
            Err(error) => Err(Failure::cannot("read", Path::new(&self.name), &error)),
        }
    }
}

/// The start, and a reader of the whole. An error in the start comes again in its place, so that
/// what is before it is not lost.
fn peek(mut reader: Box<dyn Read>, length: u64) -> (Vec<u8>, Box<dyn Read>) {
    struct Broken(Option<io::Error>);
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            self.0.take().map_or(Ok(0), Err)
        }
    }
    let mut start = Vec::new();
    if let Err(error) = reader.by_ref().take(length).read_to_end(&mut start) {
        reader = Box::new(Broken(Some(error)));
    }
    (start.clone(), Box::new(Cursor::new(start).chain(reader)))
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer)
    }
}

impl BufRead for Stream {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.reader.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.reader.consume(amount);
    }
}
