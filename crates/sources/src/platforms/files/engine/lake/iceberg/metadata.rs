//! Which file of metadata is a table's current one, and what the library is told of it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::sync::Arc;

use iceberg::spec::{NestedField, Schema, TableMetadata};
use serde_json::{Value as Json, json};

use super::super::super::store::Store;
use super::Problem;
use crate::warehouse::http::{items, text};

const NEWEST_FORMAT: u64 = 3;

/// Only a catalog knows it for sure. Without one, it is the file that `version-hint.text` names,
/// else that with the highest number. Also tells whether there was a hint.
pub fn current_file(store: &Store, folder: &str) -> Result<(String, bool), Problem> {
    let folder = format!("{folder}metadata/");
    let mut versions = BTreeMap::<u64, Vec<String>>::new();
    for file in store.list(&folder, 1).map_err(Problem::of)? {
        let name = &file.path[folder.len()..];
        let is_metadata = name.trim_end_matches(".gz").ends_with(".metadata.json");
        if let Some(number) = number_of(name).filter(|_| is_metadata) {
            versions.entry(number).or_default().push(file.path);
        }
    }
    let unclear = |why: &str| {
        let instead = "pass its catalog as iceberg://, or its current metadata.json";
        Err(Problem::Unsupported(format!("{why}; {instead}")))
    };
    let Some(highest) = versions.keys().next_back().copied() else {
        return unclear("it has no numbered file of metadata");
    };
    let hint = store
        .bytes(&format!("{folder}version-hint.text"))
        .map_err(Problem::of)?;
    let hint = String::from_utf8_lossy(&hint.unwrap_or_default()).into_owned();
    let hint = hint.trim().rsplit('/').next().unwrap_or("");
    let Some(mut number) = number_of(hint).or(hint.is_empty().then_some(highest)) else {
        return unclear("its `version-hint.text` names no version");
    };
    let named = |number: u64, start: &str| {
        let files = versions.get(&number).into_iter().flatten();
        Vec::from_iter(files.filter(|path| path[folder.len()..].starts_with(start)))
    };
    let mut files = named(number, if hint.contains('-') { hint } else { "" });
    // A file gets the name `v7` by its commit, and the hint is written only afterwards.
    while let Some(next) = number.checked_add(1)
        && let later = named(next, &format!("v{next}."))
        && !later.is_empty()
    {
        (number, files) = (next, later);
    }
    let newest = match files[..] {
        [] => {
            return unclear(&format!(
                "the version {number} of its `version-hint.text` has no file"
            ));
        }
        // A commit that failed is only one ahead.
        _ if highest - number > 1 => {
            return unclear(&format!(
                "its `version-hint.text` stopped at version {number}, and it has a version {highest}"
            ));
        }
        [only] => only,
        [one, other, ..] => {
            let [one, other] = [one, other].map(|path| name_of(path));
            return unclear(&format!(
                "two files claim to be its version {number}, `{one}` and `{other}`"
            ));
        }
    };
    // A table that was dropped and made again counts from 0, below the files of the old one.
    let rivals = versions.values().enumerate();
    let rivals = rivals.filter(|(at, files)| *at == 0 || files.len() > 1);
    let mut tables = BTreeSet::new();
    for path in rivals.flat_map(|(_, files)| files).chain([newest]) {
        tables.extend(read(store, path)?["table-uuid"].as_str().map(str::to_owned));
    }
    if tables.len() > 1 {
        return unclear("its folder also has the metadata of another table");
    }
    if hint.is_empty()
        && let Some(stray) = outside_the_log(store, newest, &versions)?
    {
        let [stray, newest] = [stray, newest].map(|path| name_of(path));
        return unclear(&format!(
            "`{newest}` does not descend from `{stray}`, so either may be its current version"
        ));
    }
    Ok((newest.clone(), !hint.is_empty()))
}

/// A file that the newest one's log should have and lacks. One that only lost a race for its
/// version is none: the winner is in the log, nothing was built on the loser, and the table went on.
fn outside_the_log<'a>(
    store: &Store,
    newest: &str,
    versions: &'a BTreeMap<u64, Vec<String>>,
) -> Result<Option<&'a String>, Problem> {
    fn log_of(metadata: &Json) -> impl Iterator<Item = &str> {
        let entries = items(&metadata["metadata-log"]).iter();
        entries.map(|own| name_of(text(&own["metadata-file"])))
    }
    let metadata = read(store, newest)?;
    let log = BTreeSet::from_iter(log_of(&metadata));
    let logged = BTreeSet::from_iter(log.iter().filter_map(|name| number_of(name)));
    // A log keeps only the last versions, and some writers keep none.
    let Some(oldest) = logged.first() else {
        return Ok(None);
    };
    let written = |own: &Json| own["last-updated-ms"].as_i64();
    for (number, paths) in versions.range(oldest..).rev() {
        for path in paths {
            if path == newest || log.contains(name_of(path)) {
                continue;
            }
            let stray = read(store, path)?;
            let is_of_the_same_parent = |parent| number == oldest || log.contains(parent);
            let has_lost = logged.contains(number)
                && log_of(&stray).last().is_none_or(is_of_the_same_parent)
                && written(&stray) <= written(&metadata);
            if !has_lost {
                return Ok(Some(path));
            }
        }
    }
    Ok(None)
}

pub fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn number_of(name: &str) -> Option<u64> {
    name.trim_start_matches('v')
        .split(['-', '.'])
        .next()?
        .parse()
        .ok()
}

pub fn read(store: &Store, path: &str) -> Result<Json, Problem> {
    let name = name_of(path);
    let bytes = store.bytes(path).map_err(Problem::of)?;
    let mut bytes = bytes.ok_or_else(|| Problem::Unreadable(format!("there is no `{name}`")))?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let packed = std::mem::take(&mut bytes);
        let unpacking = flate2::read::MultiGzDecoder::new(&packed[..]).read_to_end(&mut bytes);
        unpacking.map_err(Problem::of)?;
    }
    serde_json::from_slice(&bytes)
        .map_err(|error| Problem::Unreadable(format!("`{name}`: {error}")))
}

/// With the table's schema of today.
pub fn parse(mut metadata: Json) -> Result<(TableMetadata, Arc<Schema>), Problem> {
    match metadata["format-version"].as_u64() {
        None => {
            return Err(Problem::Unreadable(
                "its metadata has no `format-version`".into(),
            ));
        }
        Some(version) if version > NEWEST_FORMAT => {
            return Err(Problem::feature(&format!(
                "version {version} of the format"
            )));
        }
        Some(_) => {}
    }
    if metadata["properties"]["encryption.key-id"].is_string() {
        return Err(Problem::feature("encryption"));
    }
    let schemas = items(&metadata["schemas"]).iter();
    for column in schemas.flat_map(|own| items(&own["fields"])) {
        if let Err(error) = serde_json::from_value::<NestedField>(column.clone()) {
            return Err(match unknown_type(&column["type"]) {
                Some(name) => Problem::feature(&format!("the type `{name}`")),
                None => {
                    Problem::Unreadable(format!("the column `{}`: {error}", text(&column["name"])))
                }
            });
        }
    }
    // The library refuses these logs if two writers' clocks differed, and a scan needs neither.
    for log in ["metadata-log", "snapshot-log"] {
        metadata[log] = json!([]);
    }
    let stated = scan_by_todays_schema(&mut metadata);
    let metadata: TableMetadata = serde_json::from_value(metadata).map_err(|error| {
        Problem::Unreadable(format!(
            "its metadata is not valid: {}",
            crate::cause(&error)
        ))
    })?;
    let stated = stated.and_then(|id| metadata.schema_by_id(id));
    let stated = stated.unwrap_or(metadata.current_schema()).clone();
    Ok((metadata, stated))
}

fn unknown_type(kind: &Json) -> Option<&str> {
    if let Some(name) = kind.as_str() {
        let known = serde_json::from_value::<iceberg::spec::Type>(kind.clone());
        return known.is_err().then_some(name);
    }
    let members = items(&kind["fields"]).iter().map(|own| &own["type"]);
    let inner = ["element", "key", "value"]
        .into_iter()
        .filter_map(|key| kind.get(key));
    members.chain(inner).find_map(unknown_type)
}

/// The library scans by the schema of the last write, which has no later change of a column. So
/// each snapshot is given today's, with the dropped columns that old partitions and deletes may
/// refer to. Returns the id of today's own.
fn scan_by_todays_schema(metadata: &mut Json) -> Option<i32> {
    let id_of = |schema: &Json| schema["schema-id"].as_i64();
    let (today, schemas) = (
        metadata["current-schema-id"].as_i64()?,
        items(&metadata["schemas"]),
    );
    let current = schemas.iter().find(|own| id_of(own) == Some(today))?;
    let mut columns = items(&current["fields"]).to_vec();
    let mut seen = BTreeSet::from_iter(columns.iter().map(|own| own["id"].as_i64()));
    for old in schemas.iter().rev().flat_map(|own| items(&own["fields"])) {
        if old["type"].is_string() && seen.insert(old["id"].as_i64()) {
            let name = format!("countersign dropped {}", old["id"]);
            columns.push(
                json!({"id": old["id"], "name": name, "type": old["type"], "required": false}),
            );
        }
    }
    let id = schemas.iter().filter_map(id_of).max()?.checked_add(1)?;
    let schema = json!({"type": "struct", "schema-id": id, "fields": columns});
    metadata["schemas"].as_array_mut()?.push(schema);
    let snapshots = metadata.get_mut("snapshots").and_then(Json::as_array_mut);
    for snapshot in snapshots
        .into_iter()
        .flatten()
        .filter_map(Json::as_object_mut)
    {
        snapshot.insert("schema-id".into(), id.into());
    }
    today.try_into().ok()
}
