//! Which files hold which object.

use std::collections::HashMap;
use std::io::{self, Read};

use globset::GlobBuilder;
use percent_encoding::percent_decode_str;

use super::decoding;
use super::lake::{LakeTable, detection};
use super::store::{File, Store};
use crate::{Error, FileFormat, Options, Request, Unread, Wanted, aliases};

const PLACEHOLDERS: [&str; 3] = ["{object}", "{model}", "{table}"];

#[derive(Clone)]
pub enum Assigned {
    Files(FileSet),
    Table(LakeTable),
    Missing(String),
    Unreadable(Unread),
}

#[derive(Clone)]
pub struct FileSet {
    /// For messages.
    pub name: String,
    pub files: Vec<File>,
    pub format: FileFormat,
    /// The folder below which names such as `day=2026-03-02` are columns.
    pub base: String,
}

pub struct Listing {
    pub files: Vec<File>,
    pub base: String,
    pub is_one_file: bool,
}

/// An object that is left out has no data here, and none was expected.
pub fn assign(
    store: &Store,
    pattern: &str,
    request: &Request,
) -> Result<HashMap<String, Assigned>, Error> {
    let (tables, chosen, options) = (request.tables, request.chosen, request.options);
    let name = store.name(pattern);
    let is_template = PLACEHOLDERS
        .iter()
        .any(|placeholder| pattern.contains(placeholder));
    let unreadable = |error| store.unreadable(pattern, &error);
    let nothing = || {
        Error::Unreachable(format!(
            "there is no Parquet, CSV or JSON Lines file at `{name}`"
        ))
    };
    let which_object = || {
        let message = format!("the contract has several objects, and `{name}` is named after none");
        Error::which_object(message, tables.iter().map(|wanted| wanted.object))
    };
    let table_at = |path: &str| LakeTable::at(store, path, options).map_err(unreadable);
    let mut assigned = HashMap::new();
    let mut listings = Vec::new();
    if is_template {
        for wanted in tables {
            let fill = |alias| {
                PLACEHOLDERS
                    .iter()
                    .fold(pattern.to_owned(), |path, name| path.replace(name, alias))
            };
            let mut listing = None;
            for path in aliases(wanted.object).into_iter().map(fill) {
                if let Some(table) = table_at(&path)? {
                    assigned.insert(wanted.object.name.clone(), Assigned::Table(table));
                    break;
                }
                listing = (list(store, &path, options).ok()).filter(|own| !own.files.is_empty());
                if listing.is_some() {
                    break;
                }
            }
            listings.push(listing);
        }
        if assigned.is_empty() && listings.iter().all(Option::is_none) {
            return Err(nothing());
        }
    } else if let Some(table) = table_at(pattern)? {
        let mut named = chosen
            .iter()
            .filter(|own| is_named(&tables[**own], &table.own_name));
        let only = match chosen {
            [only] => only,
            _ => named.next().ok_or_else(which_object)?,
        };
        let object = tables[*only].object.name.clone();
        return Ok(HashMap::from([(object, Assigned::Table(table))]));
    } else {
        let folder = as_folder(pattern);
        let folders = store.folders(&folder).map_err(unreadable)?;
        for wanted in tables {
            let mut named = Vec::from_iter(folders.iter().filter(|own| is_named(wanted, own)));
            named.sort_by_key(|own| !aliases(wanted.object).contains(&own.as_str()));
            if let Some(own) = named.first()
                && let Some(table) = table_at(&format!("{folder}{own}"))?
            {
                assigned.insert(wanted.object.name.clone(), Assigned::Table(table));
            }
        }
        // A lake has too many files to list without need.
        if assigned.len() == tables.len() && !tables.is_empty() {
            return Ok(assigned);
        }
        let all = list(store, pattern, options).map_err(unreadable)?;
        if all.files.is_empty() && assigned.is_empty() {
            let refusal = detection::refusal(store, &all.base, &[]).map_err(unreadable)?;
            return Err(refusal.map_or_else(nothing, Error::Unreachable));
        }
        listings = by_name(tables, &all);
        match chosen {
            _ if !assigned.is_empty() => {}
            // Only a contract of several objects gives a reason to pass over a file.
            [only]
                if tables.len() == 1 || all.is_one_file || listings.iter().all(Option::is_none) =>
            {
                listings.fill_with(|| None);
                listings[*only] = Some(all);
            }
            _ if listings.iter().all(Option::is_none) => {
                let refusal = detection::refusal(store, &all.base, &[]).map_err(unreadable)?;
                return Err(refusal.map_or_else(which_object, Error::Unreachable));
            }
            _ => {}
        }
    }
    let expects_all = !listings.iter().flatten().any(|listing| listing.is_one_file) || is_template;
    for (index, (wanted, listing)) in tables.iter().zip(listings).enumerate() {
        let object = wanted.object.name.clone();
        if assigned.contains_key(&object) {
            continue;
        }
        if let Some(listing) = listing {
            let set = file_set(store, listing, options);
            assigned.insert(
                object,
                set.map_or_else(Assigned::Unreadable, Assigned::Files),
            );
        } else if expects_all && chosen.contains(&index) {
            let why = format!("`{name}` has no file or folder named after {object}");
            assigned.insert(object, Assigned::Missing(why));
        }
    }
    Ok(assigned)
}

fn is_named(wanted: &Wanted, name: &str) -> bool {
    let (mut aliases, name) = (aliases(wanted.object).into_iter(), name.to_lowercase());
    aliases.any(|alias| alias.to_lowercase() == name)
}

/// With one `/` at its end, unless it is empty.
pub fn as_folder(path: &str) -> String {
    match path.trim_end_matches('/') {
        "" => path.to_owned(),
        folder => format!("{folder}/"),
    }
}

/// `orders.csv`, `orders/part-0.parquet` and `orders-2026.csv` all belong to `orders`. Of two
/// objects whose names fit, such as `address` and `address_2`, the longer name has the file.
fn by_name(tables: &[Wanted], all: &Listing) -> Vec<Option<Listing>> {
    let mut owners = HashMap::<String, Vec<usize>>::new();
    for (index, wanted) in tables.iter().enumerate() {
        for alias in aliases(wanted.object) {
            owners.entry(alias.to_lowercase()).or_default().push(index);
        }
    }
    owners.values_mut().for_each(Vec::dedup);
    let mut files = vec![Vec::new(); tables.len()];
    for file in &all.files {
        let own = file.path[all.base.len()..].to_lowercase();
        let mut splits = own.char_indices().rev().map(|(at, _)| own.split_at(at));
        let found =
            splits.find_map(|(name, rest)| owners.get(name).filter(|_| is_suffix(name, rest)));
        for index in found.into_iter().flatten() {
            files[*index].push(file.clone());
        }
    }
    let listing = |files: Vec<File>| {
        (!files.is_empty()).then(|| Listing {
            files,
            base: all.base.clone(),
            is_one_file: all.is_one_file,
        })
    };
    files.into_iter().map(listing).collect()
}

/// Whether the rest only numbers or dates a file. A digit or two right after a name make another name.
fn is_suffix(name: &str, rest: &str) -> bool {
    let apart = rest.trim_start_matches(['-', '_', ' ']);
    let digits = apart.bytes().take_while(u8::is_ascii_digit).count();
    let is_date = digits >= 4 && !name.ends_with(|last: char| last.is_ascii_digit());
    apart.starts_with(['.', '/', '(']) || (digits > 0 && (apart.len() < rest.len() || is_date))
}

pub fn list(store: &Store, pattern: &str, options: &Options) -> io::Result<Listing> {
    let folder_of =
        |end: usize| pattern[..pattern[..end].rfind('/').map_or(0, |slash| slash + 1)].to_owned();
    let wildcard = pattern.find(['*', '?', '[', '{']);
    if let Some(file) = store.file(pattern)? {
        return Ok(Listing {
            files: vec![file],
            base: folder_of(pattern.len()),
            is_one_file: true,
        });
    }
    let (base, mut files);
    if let Some(wildcard) = wildcard {
        let glob = GlobBuilder::new(pattern).literal_separator(true).build();
        let glob = glob
            .map_err(|error| io::Error::other(error.kind().to_string()))?
            .compile_matcher();
        base = folder_of(wildcard);
        let levels = if pattern.contains("**") {
            usize::MAX
        } else {
            pattern[base.len()..].split('/').count()
        };
        files = store.list(&base, levels)?;
        files.retain(|file| glob.is_match(&file.path));
    } else {
        base = as_folder(pattern);
        files = store.list(&base, usize::MAX)?;
        let is_data = |file: &File| {
            let found = format_by_name(&file.path);
            found.is_some() && options.format.is_none_or(|wanted| found == Some(wanted))
        };
        if files.iter().any(is_data) || options.format.is_none() {
            files.retain(is_data);
        }
    }
    Ok(Listing {
        files,
        base,
        is_one_file: false,
    })
}

pub fn format_by_name(path: &str) -> Option<FileFormat> {
    let path = path.to_lowercase();
    match path.trim_end_matches(".gz").rsplit_once('.')?.1 {
        "parquet" | "parq" | "pq" => Some(FileFormat::Parquet),
        "csv" | "tsv" | "psv" => Some(FileFormat::Csv),
        "jsonl" | "ndjson" | "json" => Some(FileFormat::JsonLines),
        _ => None,
    }
}

fn format_by_content(store: &Store, file: &File) -> io::Result<FileFormat> {
    let mut start = Vec::new();
    decoding::unpacked(store, file)?
        .take(256)
        .read_to_end(&mut start)?;
    Ok(
        match encoding_rs::UTF_8
            .decode(&start)
            .0
            .trim_ascii_start()
            .as_bytes()
        {
            [b'P', b'A', b'R', b'1', ..] => FileFormat::Parquet,
            [b'{', ..] => FileFormat::JsonLines,
            _ => FileFormat::Csv,
        },
    )
}

pub fn file_set(store: &Store, listing: Listing, options: &Options) -> Result<FileSet, Unread> {
    let Listing { files, base, .. } = listing;
    let refusal = detection::refusal(store, &base, &files);
    if let Some(why) = refusal.map_err(|error| store.unreadable(&base, &error))? {
        return Err(Unread::because(why));
    }
    let format_of = |file: &File| match options.format.or_else(|| format_by_name(&file.path)) {
        Some(format) => Ok(format),
        None => {
            format_by_content(store, file).map_err(|error| store.unreadable(&file.path, &error))
        }
    };
    let format = format_of(&files[0])?;
    for other in &files[1..] {
        if format_of(other)? != format {
            let [one, other] = [&files[0], other].map(|file| store.name(&file.path));
            return Err(Error::unclear(
                format!("`{one}` and `{other}` are in different formats"),
                "choose one with --data-format, or with a glob such as 'data/*.csv'",
            )
            .into());
        }
    }
    // DataFusion would pass over it, and with it a write that never finished.
    let is_cut_off = |file: &&File| format == FileFormat::Parquet && file.size == 0;
    if let Some(file) = files.iter().find(is_cut_off) {
        return Err(store
            .unreadable(&file.path, &io::Error::other("it has no bytes"))
            .into());
    }
    Ok(FileSet {
        name: store.name(if let [only] = &files[..] {
            &only.path
        } else {
            &base
        }),
        files,
        format,
        base,
    })
}

impl FileSet {
    /// The names and values that a file's folders give, as Hive and Spark write them.
    pub fn partition(&self, file: &File) -> Vec<(String, Option<String>)> {
        let folders = file.path[self.base.len()..]
            .rsplit_once('/')
            .map_or("", |(folders, _)| folders);
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let pairs = folders
            .split('/')
            .filter_map(|folder| folder.split_once('='));
        pairs
            .map(|(name, value)| {
                (
                    decoded(name),
                    (value != "__HIVE_DEFAULT_PARTITION__").then(|| decoded(value)),
                )
            })
            .collect()
    }
}
