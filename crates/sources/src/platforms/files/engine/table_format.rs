//! Delta, Iceberg and Hudi tables. Their folders keep deleted and uncommitted rows, and only their
//! logs say which count, so the files must not be checked as they lie.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::store::{File, Store};

struct Format {
    name: &'static str,
    /// The folder of its log, in the table's own.
    log: &'static str,
    /// Whether a name in that folder shows it to be the log.
    is_entry: fn(&str) -> bool,
    /// Names in the log to ask for, where a bucket may not be listed.
    usual_entries: &'static [&'static str],
    /// Whether a path in the table's folder shows the format without the log.
    is_data_file: fn(&str) -> bool,
}

const FORMATS: [Format; 3] = [
    Format {
        name: "a Delta",
        log: "_delta_log/",
        is_entry: |_| true,
        usual_entries: &["00000000000000000000.json", "_last_checkpoint"],
        is_data_file: |_| false,
    },
    Format {
        name: "a Hudi",
        log: ".hoodie/",
        is_entry: |_| true,
        usual_entries: &["hoodie.properties"],
        is_data_file: |_| false,
    },
    Format {
        name: "an Iceberg",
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
        Store::S3 { .. } => in_bucket(store, base, files)?,
    };
    Ok(found.map(|(folder, format)| format!(
        "`{}` is {} table, which cannot be checked yet: its files may hold deleted rows; check an export of it",
        store.name(&folder),
        format.name
    )))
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
        let format = FORMATS.iter().find(|format| {
            let entries = std::fs::read_dir(folder.join(format.log));
            // A hidden log counts even if it is empty, or this user may not read it.
            let is_hidden_log = (format.is_entry)("") && folder.join(format.log).is_dir();
            let mut entries = entries.into_iter().flatten().flatten();
            is_hidden_log
                || entries.any(|entry| (format.is_entry)(&entry.file_name().to_string_lossy()))
        })?;
        Some((folder.display().to_string(), format))
    })
}

/// One listing shows the logs below `base`. Each folder above it is asked, where the keys allow.
fn in_bucket(
    store: &Store,
    base: &str,
    files: &[File],
) -> io::Result<Option<(String, &'static Format)>> {
    const ENOUGH_OF_A_LOG: usize = 1000;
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
