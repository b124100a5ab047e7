//! The file: JSON Lines in gzip. A header comes first, then each table's name and columns followed
//! by an array for each row, and last the SHA-256 of all the lines before it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::bufread::MultiGzDecoder;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::Summary;
use super::schema::Table;
use crate::error::Cause;
use crate::{Error, Result, migrations};

const FORMAT: u32 = 1;
const GZIP: [u8; 2] = [0x1f, 0x8b];
const MAX_HEADER_LENGTH: u64 = 4096;
/// Far above the largest row, and still no danger to the memory.
const MAX_LINE_LENGTH: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    countersign_backup: u32,
    release: String,
    schema: i64,
    taken_at: Timestamp,
}

impl Header {
    pub(super) fn new(schema: i64) -> Self {
        Self {
            countersign_backup: FORMAT,
            release: env!("CARGO_PKG_VERSION").to_owned(),
            schema,
            taken_at: Timestamp::now(),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mark {
    Table { name: String, columns: Vec<String> },
    Sha256(String),
}

/// What has gone by so far.
struct Tally {
    hasher: Sha256,
    summary: Summary,
    table: String,
}

impl Tally {
    fn new(header: &Header) -> Self {
        Self {
            hasher: Sha256::new(),
            summary: Summary {
                taken_at: header.taken_at,
                schema: header.schema,
                rows: BTreeMap::new(),
            },
            table: String::new(),
        }
    }

    fn begin_table(&mut self, name: &str) {
        self.table = name.to_owned();
        self.summary.rows.insert(name.to_owned(), 0);
    }

    fn count_row(&mut self) {
        if let Some(count) = self.summary.rows.get_mut(&self.table) {
            *count += 1;
        }
    }

    fn checksum(&self) -> String {
        let digest = self.hasher.clone().finalize();
        digest.iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

/// Dropped before it is finished, it leaves nothing behind.
pub(super) struct Writer {
    path: PathBuf,
    output: BufWriter<GzEncoder<NamedTempFile>>,
    tally: Tally,
}

/// With only the kind of the cause, whose own text would name the temporary file.
fn cannot_write(path: &Path, cause: io::Error) -> Error {
    Error::file("write", path, cause.kind().into())
}

fn folder_of(path: &Path) -> &Path {
    let folder = path.parent().filter(|folder| *folder != "");
    folder.unwrap_or(Path::new("."))
}

impl Writer {
    pub(super) fn create(path: &Path, header: Header) -> Result<Self> {
        // A slip of the hand must not replace the database itself, or a device.
        let is_replaceable = |found: std::fs::Metadata| {
            found.is_file() && (found.len() == 0 || Reader::of_any_release(path).is_ok())
        };
        if !path.metadata().map_or(true, is_replaceable) {
            return Err(Error::Refused(format!(
                "{} exists and is not a backup, so it stays. Name another file.",
                path.display()
            )));
        }
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        // Only its owner can read a temporary file, and that outlasts the renaming.
        let partial = tempfile::Builder::new()
            .prefix(".countersign-backup-")
            .tempfile_in(folder_of(&path))
            .map_err(|cause| cannot_write(&path, cause))?;
        let mut writer = Self {
            path,
            output: BufWriter::new(GzEncoder::new(partial, Compression::new(3))),
            tally: Tally::new(&header),
        };
        writer.line(&header)?;
        Ok(writer)
    }

    pub(super) fn begin_table(&mut self, table: &Table) -> Result<()> {
        self.tally.begin_table(&table.name);
        self.line(&Mark::Table {
            name: table.name.clone(),
            columns: table.columns.iter().map(|c| c.name.clone()).collect(),
        })
    }

    pub(super) fn row(&mut self, values: Vec<Value>) -> Result<()> {
        self.tally.count_row();
        self.line(&values)
    }

    fn line(&mut self, content: &impl Serialize) -> Result<()> {
        let line = serde_json::to_vec(content);
        let mut line = line.map_err(|cause| cannot_write(&self.path, cause.into()))?;
        line.push(b'\n');
        self.tally.hasher.update(&line);
        let written = self.output.write_all(&line);
        written.map_err(|cause| cannot_write(&self.path, cause))
    }

    pub(super) fn finish(mut self) -> Result<Summary> {
        self.line(&Mark::Sha256(self.tally.checksum()))?;
        let Self {
            path,
            output,
            tally,
        } = self;
        let keep = || -> io::Result<()> {
            let partial = output.into_inner()?.finish()?;
            partial.as_file().sync_all()?;
            partial.persist(&path)?;
            Ok(())
        };
        keep().map_err(|cause| cannot_write(&path, cause))?;
        // So that the new name survives a power cut. Not every system can do it.
        File::open(folder_of(&path))
            .and_then(|folder| folder.sync_all())
            .ok();
        Ok(tally.summary)
    }
}

pub(super) enum Entry {
    Table {
        name: String,
        columns: Vec<String>,
    },
    /// A JSON array.
    Row(Vec<u8>),
}

pub(super) struct Reader {
    path: PathBuf,
    input: Box<dyn BufRead + Send>,
    tally: Tally,
}

impl Reader {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let (reader, header) = Self::of_any_release(path)?;
        if header.countersign_backup > FORMAT || header.schema > migrations::latest() {
            return Err(Error::Refused(format!(
                "{} was written by a newer release of Countersign ({}). Restore it with that one.",
                path.display(),
                header.release
            )));
        }
        Ok(reader)
    }

    fn of_any_release(path: &Path) -> Result<(Self, Header)> {
        let name = path.display();
        let unreadable = |cause| Error::file("read", path, cause);
        if !path.metadata().map_err(unreadable)?.is_file() {
            return Err(Error::Refused(format!("{name} is not a file.")));
        }
        let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
        // A browser or a file manager may have unpacked it.
        let is_packed = file.fill_buf().map_err(unreadable)?.starts_with(&GZIP);
        let mut input: Box<dyn BufRead + Send> = match is_packed {
            true => Box::new(BufReader::new(MultiGzDecoder::new(file))),
            false => Box::new(file),
        };
        let mut line = Vec::new();
        let mut start = input.by_ref().take(MAX_HEADER_LENGTH);
        let read = start.read_until(b'\n', &mut line);
        read.map_err(|cause| damaged(path, cause))?;
        let header: Header = serde_json::from_slice(&line).map_err(|_| {
            let message = format!("{name} does not start like a backup of Countersign.");
            Error::Refused(message)
        })?;
        let mut tally = Tally::new(&header);
        tally.hasher.update(&line);
        let path = path.to_owned();
        Ok((Self { path, input, tally }, header))
    }

    pub(super) fn summary(&self) -> &Summary {
        &self.tally.summary
    }

    /// `None` only at the end of a file that is whole.
    pub(super) fn next_entry(&mut self) -> Result<Option<Entry>> {
        let line = self.line()?;
        if !line.ends_with(b"\n") {
            return Err(self.damaged("it ends before its checksum"));
        }
        if line.starts_with(b"[") {
            self.tally.hasher.update(&line);
            self.tally.count_row();
            return Ok(Some(Entry::Row(line)));
        }
        match serde_json::from_slice(&line).map_err(|_| self.damaged("a line is unreadable"))? {
            Mark::Table { name, columns } => {
                self.tally.hasher.update(&line);
                self.tally.begin_table(&name);
                Ok(Some(Entry::Table { name, columns }))
            }
            Mark::Sha256(stated) if stated != self.tally.checksum() => {
                Err(self.damaged("its checksum does not match"))
            }
            Mark::Sha256(_) => match self.line()?.is_empty() {
                true => Ok(None),
                false => Err(self.damaged("it goes on after its checksum")),
            },
        }
    }

    fn line(&mut self) -> Result<Vec<u8>> {
        let mut line = Vec::new();
        let mut limited = self.input.by_ref().take(MAX_LINE_LENGTH);
        let read = limited.read_until(b'\n', &mut line);
        read.map_err(|cause| self.damaged(cause))?;
        Ok(line)
    }

    pub(super) fn damaged(&self, cause: impl Into<Cause>) -> Error {
        damaged(&self.path, cause)
    }
}

fn damaged(path: &Path, cause: impl Into<Cause>) -> Error {
    Error::DamagedBackup {
        path: path.to_owned(),
        source: cause.into(),
    }
}
