//! Tells the kinds of source apart.

use std::path::Path;

use sources::PLATFORMS;

use super::stream::Stream;
use super::{Search, bi, database, datahub, dbt, folder, kafka, logs};
use crate::failure::Failure;

/// What to call a source while it is read. A URL may hold a password.
pub fn label(source: &Path) -> String {
    let text = source.to_string_lossy();
    match text.contains("://") {
        true => contract::address::Place::from_url(&text).to_string(),
        false => text.into_owned(),
    }
}

pub fn read(source: &Path, search: &mut Search) -> Result<(), Failure> {
    let url = source.to_str().unwrap_or_default();
    match url.split_once("://") {
        Some(("http" | "https", _)) => return bi::read(url, search),
        Some(("kafka", _)) => return kafka::read(url, search),
        _ => {}
    }
    if let Some(database) = PLATFORMS.database(source)? {
        return database::read(&*database, search);
    }
    if source.is_dir() {
        return folder::read(source, search);
    }
    if folder::is_code(source) {
        return folder::read_one(source, search);
    }
    if source.ends_with(dbt::PROJECT_FILE) && source.is_file() {
        return folder::read(&source.with_file_name("."), search);
    }
    read_file(Stream::open(source, search)?, search)
}

fn read_file(stream: Stream, search: &mut Search) -> Result<(), Failure> {
    if dbt::is_artifact(&stream.head) {
        return dbt::read_manifest(stream, search);
    }
    if datahub::is_file(&stream.head) {
        return datahub::read(stream, search);
    }
    logs::read(stream, search)
}
