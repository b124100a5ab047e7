//! Files and tables as a source of contracts.

use std::path::Path;

use contract::encoding::Encoding;

use crate::{Database, Error};

/// Scans the table of this name. `None` if there is none.
pub type Profiler = Box<dyn Fn(&str) -> Result<Option<Profile>, Error>>;

pub struct Dataset {
    pub schema: Box<dyn Database>,
    pub profiler: Profiler,
    /// Whether it has a Delta or Iceberg table, which may be too large to scan unasked.
    pub is_lake: bool,
    /// Whether the address is one table's own, and not that of a folder of them.
    pub is_one_table: bool,
    /// What was left out or guessed. None quotes a value.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Reading {
    /// Whether a CSV may be given the types that its values suggest.
    pub guesses_types: bool,
    /// The line that names a CSV's columns, if the user has said it.
    pub header_line: Option<u64>,
    pub encoding: Option<&'static Encoding>,
}

/// What a scan of a whole table has shown.
#[derive(Clone, Default)]
pub struct Profile {
    pub rows: u64,
    pub columns: Vec<ColumnProfile>,
    /// Those of a CSV that are not rows.
    pub skipped_lines: u64,
}

/// That of a column which looks personal has nothing that comes from a value.
#[derive(Clone, Default)]
pub struct ColumnProfile {
    pub name: String,
    /// What it seems to hold, such as `email address`.
    pub personal: Option<String>,
    pub nulls: u64,
    /// Only known of a column that is named like a key.
    pub is_unique: bool,
    /// The least and the greatest number.
    pub range: Option<[f64; 2]>,
    /// The least and the greatest length of its texts.
    pub lengths: Option<[u64; 2]>,
    /// All its values, if they are a few that name kinds of things.
    pub values: Vec<String>,
    /// The newest time, in seconds since 1970, and a long pause between two, in seconds.
    pub times: Option<[f64; 2]>,
}

impl Dataset {
    /// Whether the address shows that it is data, and no schema. A plain folder does not.
    pub fn is_at(address: &Path) -> bool {
        let location = address.to_string_lossy().to_lowercase();
        let name = location.trim_end_matches(".gz");
        let endings = [
            ".parquet",
            ".parq",
            ".pq",
            ".csv",
            ".tsv",
            ".psv",
            ".metadata.json",
        ];
        let is_of_iceberg = |entry: std::fs::DirEntry| {
            (entry.file_name().to_string_lossy()).contains(".metadata.json")
        };
        let metadata = std::fs::read_dir(address.join("metadata"));
        super::is_own(&location)
            && (super::scheme(&location).is_some()
                || endings.iter().any(|ending| name.ends_with(ending))
                || address.join("_delta_log").is_dir()
                || metadata.into_iter().flatten().flatten().any(is_of_iceberg))
    }

    /// `None` for a folder on this machine that holds no data, or holds schemas too.
    #[cfg(feature = "engines")]
    pub fn open(address: &Path, reading: Reading) -> Result<Option<Self>, Error> {
        super::engine::import::open(&address.to_string_lossy(), reading)
    }

    #[cfg(not(feature = "engines"))]
    pub fn open(address: &Path, _: Reading) -> Result<Option<Self>, Error> {
        match Self::is_at(address) {
            true => Err(crate::platforms::missing_engine::MissingEngine("files").error()),
            false => Ok(None),
        }
    }
}
