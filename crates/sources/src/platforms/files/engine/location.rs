//! Which files hold which object.

use std::collections::HashMap;
use std::io::{self, Read};

use globset::GlobBuilder;
use percent_encoding::percent_decode_str;

use super::store::{File, Store};
use super::{decoding, table_format};
use crate::{Error, FileFormat, Options, Request, Unread, Wanted, aliases};

const PLACEHOLDERS: [&str; 3] = ["{object}", "{model}", "{table}"];

pub enum Assigned {
    Files(FileSet),
    Missing(String),
    Unreadable(Unread),
}

pub struct FileSet {
    /// For messages.
    pub name: String,
    pub files: Vec<File>,
    pub format: FileFormat,
    /// The folder below which names such as `day=2026-03-02` are columns.
    pub base: String,
}

struct Listing {
    files: Vec<File>,
    base: String,
    is_one_file: bool,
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
    let mut listings = Vec::new();
    if is_template {
        for wanted in tables {
            let fill = |alias| {
                PLACEHOLDERS
                    .iter()
                    .fold(pattern.to_owned(), |path, name| path.replace(name, alias))
            };
            let mut found = aliases(wanted.object)
                .into_iter()
                .filter_map(|alias| list(store, &fill(alias), options).ok());
            listings.push(found.find(|listing| !listing.files.is_empty()));
        }
        if listings.iter().all(Option::is_none) {
            return Err(nothing());
        }
    } else {
        let all = list(store, pattern, options).map_err(unreadable)?;
        if all.files.is_empty() {
            let refusal = table_format::refusal(store, &all.base, &[]).map_err(unreadable)?;
            return Err(refusal.map_or_else(nothing, Error::Unreachable));
        }
        listings = by_name(tables, &all);
        match chosen {
            // Only a contract of several objects gives a reason to pass over a file.
            [only]
                if tables.len() == 1 || all.is_one_file || listings.iter().all(Option::is_none) =>
            {
                listings.fill_with(|| None);
                listings[*only] = Some(all);
            }
            _ if listings.iter().all(Option::is_none) => {
                if let Some(why) =
                    table_format::refusal(store, &all.base, &[]).map_err(unreadable)?
                {
                    return Err(Error::Unreachable(why));
                }
                let message =
                    format!("the contract has several objects, and `{name}` is named after none");
                let objects = tables.iter().map(|wanted| wanted.object);
                return Err(Error::which_object(message, objects));
            }
            _ => {}
        }
    }
    let expects_all = !listings.iter().flatten().any(|listing| listing.is_one_file) || is_template;
    let mut assigned = HashMap::new();
    for (index, (wanted, listing)) in tables.iter().zip(listings).enumerate() {
        let object = wanted.object.name.clone();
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

fn list(store: &Store, pattern: &str, options: &Options) -> io::Result<Listing> {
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
        base = match pattern.trim_end_matches('/') {
            "" => pattern.to_owned(),
            folder => format!("{folder}/"),
        };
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

fn format_by_name(path: &str) -> Option<FileFormat> {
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

fn file_set(store: &Store, listing: Listing, options: &Options) -> Result<FileSet, Unread> {
    let Listing { files, base, .. } = listing;
    let refusal = table_format::refusal(store, &base, &files);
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
