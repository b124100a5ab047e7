//! The lines of a log, in bounded memory.

use std::io::{self, BufRead, Read};

use crate::discovery::stream::Stream;

/// No more is kept of a line or an entry. It is well above the largest statement that is parsed.
pub const LONGEST: usize = 4 << 20;

pub struct Lines {
    stream: Stream,
    end: u8,
    number: u64,
    pub first_not_utf8: Option<u64>,
    /// What ended the lines early.
    pub error: Option<io::Error>,
}

pub struct Line {
    /// Without its line end.
    pub text: String,
    pub number: u64,
    /// It has no line end.
    pub is_last: bool,
}

impl Lines {
    pub fn of(stream: Stream) -> Self {
        let has_only_returns = !stream.head.contains('\n') && stream.head.contains('\r');
        Self {
            stream,
            end: if has_only_returns { b'\r' } else { b'\n' },
            number: 0,
            first_not_utf8: None,
            error: None,
        }
    }

    /// Whether the line has an end.
    fn read(&mut self, bytes: &mut Vec<u8>) -> io::Result<bool> {
        (self.stream.by_ref().take(LONGEST as u64)).read_until(self.end, bytes)?;
        let has_end = bytes.pop_if(|last| *last == self.end).is_some();
        Ok(has_end || (bytes.len() == LONGEST && self.stream.skip_until(self.end)? > 0))
    }
}

impl Iterator for Lines {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        if self.error.is_some() {
            return None;
        }
        let mut bytes = Vec::new();
        let has_end = self.read(&mut bytes).unwrap_or_else(|error| {
            self.error = Some(error);
            false
        });
        if !has_end && bytes.is_empty() {
            return None;
        }
        bytes.pop_if(|last| *last == b'\r');
        self.number += 1;
        let text = String::from_utf8(bytes).unwrap_or_else(|error| {
            // A line that is cut off may end within a letter.
            if error.utf8_error().error_len().is_some() {
                self.first_not_utf8.get_or_insert(self.number);
            }
            String::from_utf8_lossy(error.as_bytes()).into_owned()
        });
        Some(Line {
            text,
            number: self.number,
            is_last: !has_end,
        })
    }
}
