//! Knowing a table's folder. It keeps deleted and uncommitted rows, and only the table's log says
//! which count, so its files must never be checked as they lie.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::super::store::{File, Store};
use super::{Opener, delta, iceberg};

/// So many names in a log's folder show whose it is.
const ENOUGH_OF_A_LOG: usize = 1000;

pub struct Format {
    pub name: &'static str,
    /// As a contract's server states it.
    pub key: &'static str,
    /// `None` if it cannot be read.
    pub open: Option<Opener>,
    /// The folder of its log, in the table's own.
    log: &'static str,
    /// Whether a name in that folder shows it to be the log.
    is_entry: fn(&str) -> bool,
    /// Names in the log to ask for, where a bucket may not be listed.
    usual_entries: &'static [&'static str],
    /// Whether a path in the table's folder shows the format without the log.
    is_data_file: fn(&str) -> bool,
}

pub static ICEBERG: &Format = &FORMATS[2];

static FORMATS: [Format; 3] = [
    Format {
        name: "a Delta",
        key: "delta",
        open: Some(delta::open),
        log: "_delta_log/",
        is_entry: |_| true,
        usual_entries: &["00000000000000000000.json", "_last_checkpoint"],
        is_data_file: |_| false,
    },
    Format {
        name: "a Hudi",
        key: "hudi",
        open: None,
        log: ".hoodie/",
        is_entry: |_| true,
        usual_entries: &["hoodie.properties"],
        is_data_file: |_| false,
    },
    Format {
        name: "an Iceberg",
        key: "iceberg",
        open: Some(iceberg::open),
        log: "metadata/",
        is_entry: is_of_iceberg,
        usual_entries: &["version-hint.text"],
        // With a catalog, no name in the log can be guessed.
        is_data_file: |path| ICEBERG_DATA.is_match(path),
    },
];

/// Any folder may be called `metadata`.
fn is_of_iceberg(name: &str) -> bool {
    let is_numbered = (name.trim_start_matches('v')).starts_with(|c: char| c.is_ascii_digit());
    (is_numbered && name.contains(".metadata.json"))
        || (name.starts_with("snap-") && name.ends_with(".avro"))
        || name.ends_with("-m0.avro")
        || name == "version-hint.text"
}

/// Iceberg's writers name a data file by its partition, its task and a UUID.
static ICEBERG_DATA: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^data/(.*/)?\d{5}-\d+-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").expect("a regex")
});

impl Format {
    fn shows_on_disk(&self, folder: &Path) -> bool {
        let log = folder.join(self.log);
        let mut entries = std::fs::read_dir(&log).into_iter().flatten().flatten();
        // A hidden log counts even if it is empty, or this user may not read it.
        ((self.is_entry)("") && log.is_dir())
            || entries.any(|entry| (self.is_entry)(&entry.file_name().to_string_lossy()))
    }

    /// Whether a folder of a bucket is such a table, if its log may not be listed.
    fn shows_unlisted(&self, store: &Store, folder: &str, files: &[File]) -> io::Result<bool> {
        for entry in self.usual_entries {
            if store.has_key(&format!("{folder}{}{entry}", self.log))? {
                return Ok(true);
            }
        }
        let mut paths = files
            .iter()
            .filter_map(|file| file.path.strip_prefix(folder));
        Ok(paths.any(self.is_data_file))
    }
}

/// Why these files, which were found under `base`, cannot be checked. `None` if they can.
pub fn refusal(store: &Store, base: &str, files: &[File]) -> io::Result<Option<String>> {
    let found = match store {
        Store::Memory(_) => None,
        Store::Disk => on_disk(base, files),
        Store::Bucket { .. } => in_bucket(store, base, files)?,
    };
    Ok(found.map(|(folder, format)| {
        let instead = match format.open {
            Some(_) => "so it is read only by its log; pass that folder itself",
            None => "and its log cannot be read yet; check an export of it",
        };
        format!(
            "`{}` is {} table: its files may hold deleted rows, {instead}",
            store.name(&folder),
            format.name
        )
    }))
}

/// That of the table whose own folder this is, if it can be read. The folder is empty or ends in `/`.
pub fn format_of(store: &Store, folder: &str) -> io::Result<Option<&'static Format>> {
    for format in FORMATS.iter().filter(|own| own.open.is_some()) {
        let log = format!("{folder}{}", format.log);
        let is_entry = |key: &String| key.strip_prefix(&log).is_some_and(format.is_entry);
        let shows = match store {
            Store::Disk => format.shows_on_disk(Path::new(folder)),
            _ => (store.keys(&log, ENOUGH_OF_A_LOG)?).is_some_and(|keys| keys.iter().any(is_entry)),
        };
        if shows {
            return Ok(Some(format));
        }
    }
    Ok(None)
}

/// Each folder around a path, from the top, with its `/`.
fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    let ends = path.match_indices('/').map(|(at, _)| at + 1);
    [0].into_iter().chain(ends).map(|end| &path[..end])
}

/// By real paths, since a link or the working folder may lead into a table.
fn on_disk(base: &str, files: &[File]) -> Option<(String, &'static Format)> {
    let paths = files.iter().map(|file| file.path.as_str());
    let paths = paths.chain([if base.is_empty() { "." } else { base }]);
    let real: Vec<_> = paths
        .filter_map(|path| std::fs::canonicalize(path).ok())
        .collect();
    let folders: BTreeSet<&Path> = real.iter().flat_map(|path| path.ancestors()).collect();
    folders.into_iter().find_map(|folder| {
        let format = FORMATS.iter().find(|own| own.shows_on_disk(folder))?;
        Some((folder.display().to_string(), format))
    })
}

/// One listing shows the logs below `base`. Each folder above it is asked, where the keys allow.
fn in_bucket(
    store: &Store,
    base: &str,
    files: &[File],
) -> io::Result<Option<(String, &'static Format)>> {
    let mut keys = Vec::new();
    for folder in folders_of(base) {
        for format in &FORMATS {
            let log = format!("{folder}{}", format.log);
            if let Some(listed) = store.keys(&log, ENOUGH_OF_A_LOG)? {
                keys.extend(listed);
            } else if format.shows_unlisted(store, folder, files)? {
                return Ok(Some((folder.trim_end_matches('/').to_owned(), format)));
            }
        }
    }
    if files
        .iter()
        .any(|file| file.path[base.len()..].contains('/'))
    {
        keys.extend(store.keys(base, usize::MAX)?.unwrap_or_default());
    }
    let paths = files.iter().map(|file| file.path.as_str()).chain([base]);
    let around: BTreeSet<_> = paths.flat_map(folders_of).collect();
    Ok(keys.iter().find_map(|key| {
        let mut folders = folders_of(key).filter(|folder| around.contains(folder));
        folders.find_map(|folder| {
            let is_its_log = |format: &&Format| {
                (key[folder.len()..].strip_prefix(format.log)).is_some_and(format.is_entry)
            };
            let format = FORMATS.iter().find(is_its_log)?;
            Some((folder.trim_end_matches('/').to_owned(), format))
        })
    }))
}
