//! JSON Lines. Each top-level key is a column that holds its value's JSON.

use std::io;

use datafusion::arrow::array::StringBuilder;
use datafusion::common::HashMap;
use encoding_rs::Encoding;

use super::chunks::{Chunk, Chunks};
use super::store::{File, Store};
use super::text_table::{Layout, Rows};
use crate::json::{each_entry, why_not_a_record};
use crate::{Error, Wanted};

/// Keys that the contract does not name are kept for its SQL rules, but not without end.
const MAX_OTHER_KEYS: usize = 200;

pub struct JsonLayout {
    names: Vec<String>,
    places: HashMap<String, usize>,
}

/// Writers leave out a key whose value is null, so only a required one can be missing as a column.
pub fn survey(
    store: &Store,
    file: &File,
    encoding: &'static Encoding,
    wanted: &Wanted,
    partitions: &[&str],
) -> Result<JsonLayout, Error> {
    let unreadable = |error| store.unreadable(&file.path, &error);
    let columns = || (wanted.columns.iter()).filter(|column| !partitions.contains(&column.name));
    let required = columns().filter(|column| column.field.required || column.field.primary_key);
    let mut unseen: Vec<_> = required.map(|column| column.name).collect();
    let mut names: Vec<String> = columns().map(|column| column.name.to_owned()).collect();
    let most = names.len() + MAX_OTHER_KEYS;
    let mut has_records = false;
    for chunk in Chunks::new(store, file, encoding, None).map_err(unreadable)? {
        let chunk = chunk.map_err(unreadable)?;
        for line in chunk.bytes.split(|byte| *byte == b'\n') {
            let record = each_entry(line, |key, _| {
                unseen.retain(|name| *name != key);
                if chunk.index == 0 && names.len() < most && !names.iter().any(|name| name == key) {
                    names.push(key.to_owned());
                }
            });
            has_records |= record.is_ok();
        }
        let start = chunk.bytes.trim_ascii_start();
        let is_document = start.starts_with(b"[")
            || start
                .split(|byte| *byte == b'\n')
                .next()
                .is_some_and(|line| line.trim_ascii() == b"{");
        if chunk.index == 0
            && is_document
            && (!has_records || start.trim_ascii_end().ends_with(b"]"))
        {
            let why = "it is one JSON document, not one record on each line; `jq -c '.[]'` turns a list into JSON Lines";
            return Err(unreadable(io::Error::other(why)));
        }
        if unseen.is_empty() {
            break;
        }
    }
    let mut places = HashMap::new();
    names.retain(|name| {
        let is_kept =
            !(has_records && unseen.contains(&name.as_str()) || places.contains_key(name));
        is_kept && places.insert(name.clone(), places.len()).is_none()
    });
    Ok(JsonLayout { names, places })
}

impl Layout for JsonLayout {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn delimiter(&self) -> Option<u8> {
        None
    }

    fn parse(&self, chunk: Chunk, rows: &mut Rows) {
        let mut values = vec![None; self.names.len()];
        let share = chunk.bytes.len() / self.names.len().max(1);
        let column = |_| StringBuilder::with_capacity(share / 8, share);
        let mut columns = Vec::from_iter(self.names.iter().map(column));
        for (line, number) in chunk
            .bytes
            .split(|byte| *byte == b'\n')
            .zip(chunk.first_line..)
        {
            if line.trim_ascii().is_empty() {
                continue;
            }
            values.fill(None);
            let record = each_entry(line, |key, value| {
                if let Some(place) = self.places.get(key) {
                    values[*place] = Some(value).filter(|value| *value != "null");
                }
            });
            match record {
                Ok(()) => {
                    columns
                        .iter_mut()
                        .zip(&values)
                        .for_each(|(column, value)| column.append_option(*value));
                    rows.count += 1;
                }
                Err(error) => rows.skip(|| number, why_not_a_record(&error)),
            }
        }
        rows.columns
            .extend(columns.iter_mut().map(StringBuilder::finish));
    }
}
