//! Parquet, CSV and JSON Lines: a file, a folder or a glob, on this machine or under `s3://`.

#[cfg(feature = "engines")]
pub(super) mod engine;

use std::path::Path;

use contract::Contract;

use crate::{Error, Origin, Platform, Source};

pub const PLATFORM: &dyn Platform = &Files;

const SCHEMES: [&str; 3] = ["s3", "s3a", "file"];

struct Files;

impl Platform for Files {
    fn parse(&self, address: &Path) -> Result<Option<Box<dyn Source>>, Error> {
        let location = address.to_string_lossy().into_owned();
        let url = location.split_once("://");
        let is_own = url.is_none_or(|(scheme, _)| SCHEMES.contains(&scheme));
        Ok(is_own.then(|| source(location)))
    }

    fn of_contract(&self, _: &Contract, _: &Origin) -> Option<Box<dyn Source>> {
        None
    }

    fn database_prefix(&self) -> Option<&'static str> {
        None
    }
}

#[cfg(feature = "engines")]
fn source(location: String) -> Box<dyn Source> {
    Box::new(engine::FileSource::at(location))
}

#[cfg(not(feature = "engines"))]
fn source(_: String) -> Box<dyn Source> {
    Box::new(super::missing_engine::MissingEngine("files"))
}
