//! Validation at the boundary: JSON Lines in, valid records out, the rest set aside with reasons.

mod record;
mod values;

use std::borrow::Cow;
use std::io::{self, BufWriter, ErrorKind, Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use contract::Contract;
use contract::encoding::{Encoding, to_text};
use serde_json::json;
use sources::{Error, cause};

use crate::plan::{self, choose};
use record::{Judge, Rules};

const BUFFER_BYTES: usize = 256 << 10;
/// A longer line is set aside in pieces, so that memory has a bound.
pub const MAX_RECORD_BYTES: usize = 16 << 20;

pub struct Filter {
    object: String,
    rules: Rules,
}

/// A check that a single record can fail.
pub struct RecordCheck {
    pub name: String,
    pub path: String,
    /// What a failing value is.
    message: String,
}

#[derive(Debug, Clone, Default)]
pub struct Tally {
    pub passed: u64,
    pub rejected: u64,
    /// How many records failed each of [`Filter::checks`].
    pub failures: Vec<u64>,
}

impl Filter {
    /// `object` is needed if the contract has several.
    pub fn new(contract: &Contract, object: Option<&str>) -> Result<Self, Error> {
        let mut plans = plan::plan(contract);
        let names: Vec<_> = object.into_iter().map(str::to_owned).collect();
        let [index] = choose(&plans, &names)?[..] else {
            let objects = plans.iter().map(|plan| plan.object);
            return Err(Error::which_object(
                "the contract has several objects",
                objects,
            ));
        };
        let object = plans[index].object.name.clone();
        let rules = Rules::new(plans.swap_remove(index));
        let rules = rules.map_err(|why| Error::unclear(why, "no record was read"))?;
        Ok(Self { object, rules })
    }

    /// The name of the object that the records are.
    pub fn object(&self) -> &str {
        &self.object
    }

    pub fn checks(&self) -> &[RecordCheck] {
        &self.rules.checks
    }

    /// Runs until the input ends or the output is closed. Before each wait for input, both outputs
    /// are flushed and `watch` is told the totals.
    pub fn run(
        &self,
        mut input: impl Read,
        output: impl Write,
        dead_letters: impl Write,
        mut watch: impl FnMut(&Tally),
    ) -> Result<Tally, Error> {
        let mut sorter = Sorter {
            checks: self.checks(),
            judge: Judge::new(&self.rules),
            output,
            dead_letters: BufWriter::new(dead_letters),
            tally: Tally {
                failures: vec![0; self.checks().len()],
                ..Tally::default()
            },
            line: 1,
            is_overlong: false,
        };
        let (mut buffer, mut held) = (vec![0; BUFFER_BYTES], 0);
        loop {
            let read = match input.read(&mut buffer[held..]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                read => read.map_err(|error| failed("read the input", &error))?,
            };
            let last_break =
                memchr::memrchr(b'\n', &buffer[held..held + read]).map(|at| held + at + 1);
            held += read;
            let mark = Encoding::for_bom(&buffer[..held]).filter(|_| sorter.line == 1);
            if let Some((encoding, _)) = mark.filter(|(own, _)| !own.is_ascii_compatible()) {
                return Err(Error::unclear(
                    format!(
                        "the input is {}, and records pass only as UTF-8",
                        encoding.name()
                    ),
                    "convert it first, as with `iconv -f UTF-16 -t UTF-8`",
                ));
            }
            let is_overlong = last_break.is_none() && held >= MAX_RECORD_BYTES;
            let end = if read == 0 || is_overlong {
                held
            } else {
                last_break.unwrap_or(0)
            };
            sorter.is_overlong |= is_overlong;
            let is_open = sorter.sort(&buffer[..end])?;
            watch(&sorter.tally);
            if read == 0 || !is_open {
                return Ok(sorter.tally);
            }
            if end > 0 {
                buffer.copy_within(end..held, 0);
                held -= end;
            } else if held == buffer.len() {
                buffer.resize(held * 2, 0);
            }
        }
    }
}

fn failed(doing: &str, error: &io::Error) -> Error {
    Error::Unreachable(format!("cannot {doing}: {}", cause(error)))
}

struct Sorter<'a, O, D: Write> {
    checks: &'a [RecordCheck],
    judge: Judge<'a>,
    output: O,
    dead_letters: BufWriter<D>,
    tally: Tally,
    line: u64,
    /// The current line is over the limit.
    is_overlong: bool,
}

impl<O: Write, D: Write> Sorter<'_, O, D> {
    /// Returns whether the output is still open.
    fn sort(&mut self, lines: &[u8]) -> Result<bool, Error> {
        let lost = |error| failed("write the dead-letter file", &error);
        let mut valid: Vec<std::ops::Range<usize>> = Vec::new();
        let mut start = 0;
        while start < lines.len() {
            let line_break = memchr::memchr(b'\n', &lines[start..]).map(|at| start + at);
            let end = line_break.map_or(lines.len(), |at| at + 1);
            if self
                .take(&lines[start..line_break.unwrap_or(end)])
                .map_err(lost)?
            {
                match valid.last_mut() {
                    Some(run) if run.end == start => run.end = end,
                    _ => valid.push(start..end),
                }
            }
            if line_break.is_some() {
                (self.line, self.is_overlong) = (self.line + 1, false);
            }
            start = end;
        }
        self.dead_letters.flush().map_err(lost)?;
        let written = valid
            .into_iter()
            .try_for_each(|run| self.output.write_all(&lines[run]));
        match written.and_then(|()| self.output.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
            written => written
                .map(|()| true)
                .map_err(|error| failed("write the output", &error)),
        }
    }

    /// Whether the line passes. A blank one is no record, and goes nowhere.
    fn take(&mut self, line: &[u8]) -> io::Result<bool> {
        let unreadable = match to_text(line) {
            _ if self.is_overlong => {
                Some("longer than 16 MiB; each piece of it has an entry".to_owned())
            }
            Ok(Cow::Borrowed(record)) if record.trim_ascii().is_empty() => return Ok(false),
            Ok(Cow::Borrowed(record)) if record.len() < line.len() && self.line > 1 => {
                Some("not JSON: it starts with a byte-order mark".to_owned())
            }
            Ok(Cow::Borrowed(record)) => self.judge.read(record).err(),
            // Records are passed on as they came, so one that had to be converted cannot be.
            Ok(Cow::Owned(_)) | Err(_) => Some("not UTF-8".to_owned()),
        };
        let failed = if unreadable.is_some() {
            &[record::READABLE]
        } else {
            self.judge.failed()
        };
        if failed.is_empty() {
            self.tally.passed += 1;
            return Ok(true);
        }
        if !self.is_overlong || line.len() < MAX_RECORD_BYTES {
            self.tally.rejected += 1;
            failed
                .iter()
                .for_each(|check| self.tally.failures[*check] += 1);
        }
        let message =
            |check: &RecordCheck| unreadable.clone().unwrap_or_else(|| check.message.clone());
        let failed = || failed.iter().map(|check| &self.checks[*check]);
        let reasons: Vec<_> = failed()
            .map(|check| format!("{} is {}", check.path, message(check)))
            .collect();
        let mut entry = json!({
            "line": self.line,
            "reason": unreadable.clone().unwrap_or_else(|| reasons.join("; ")),
            "checks": failed().map(|check| &check.name).collect::<Vec<_>>(),
        });
        match str::from_utf8(line) {
            Ok(text) => entry["record"] = text.into(),
            Err(_) => entry["record_base64"] = BASE64_STANDARD.encode(line).into(),
        }
        serde_json::to_writer(&mut self.dead_letters, &entry)?;
        self.dead_letters.write_all(b"\n").map(|()| false)
    }
}
