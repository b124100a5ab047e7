//! Parquet, CSV and JSON Lines files, and Delta and Iceberg tables, on this machine or in a bucket.

mod dataset;
#[cfg(feature = "engines")]
pub(super) mod engine;

use std::path::Path;

use contract::Contract;
pub use dataset::{ColumnProfile, Dataset, Profile, Profiler, Reading};

use crate::{Error, Origin, Platform, Source};

pub const PLATFORM: &dyn Platform = &Files;

const BUCKETS: [&str; 10] = [
    "s3", "s3a", "s3n", "gs", "gcs", "az", "abfs", "abfss", "wasb", "wasbs",
];
/// The scheme of Iceberg's REST catalog.
const CATALOG: &str = "iceberg";

struct Files;

fn scheme(location: &str) -> Option<&str> {
    location.split_once("://").map(|(scheme, _)| scheme)
}

fn is_in_bucket(location: &str) -> bool {
    scheme(location).is_some_and(|own| BUCKETS.contains(&own))
}

fn is_own(location: &str) -> bool {
    is_in_bucket(location) || matches!(scheme(location), None | Some("file" | CATALOG))
}

impl Platform for Files {
    fn parse(&self, address: &Path) -> Result<Option<Box<dyn Source>>, Error> {
        let location = address.to_string_lossy().into_owned();
        is_own(&location).then(|| source(location)).transpose()
    }

    fn of_contract(&self, _: &Contract, _: &Origin) -> Option<Box<dyn Source>> {
        None
    }

    fn database_prefix(&self) -> Option<&'static str> {
        None
    }
}

#[cfg(feature = "engines")]
fn source(location: String) -> Result<Box<dyn Source>, Error> {
    Ok(match engine::RestCatalog::parse(&location)? {
        Some(catalog) => Box::new(catalog),
        None => Box::new(engine::FileSource::at(location)),
    })
}

#[cfg(not(feature = "engines"))]
fn source(_: String) -> Result<Box<dyn Source>, Error> {
    Ok(Box::new(super::missing_engine::MissingEngine("files")))
}
