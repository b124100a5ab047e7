//! Which tables a location holds, where no contract names them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::super::lake::{LakeTable, detection};
use super::super::location::{
    Assigned, FileSet, Listing, as_folder, file_set, format_by_name, list,
};
use super::super::store::{File, Store};
use super::profile::Scanner;
use crate::{Error, FileFormat, Options};

pub struct Found {
    pub name: String,
    /// For a contract's server, as is the format.
    pub place: String,
    pub format: &'static str,
    pub data: Assigned,
}

impl Found {
    pub fn table(table: LakeTable) -> Self {
        Self {
            name: table.own_name.clone(),
            place: table.shown.clone(),
            format: table.format.key,
            data: Assigned::Table(table),
        }
    }
}

/// `None` for a folder on this machine that holds no data, or schemas too.
pub fn find(
    store: &Store,
    path: &str,
    options: &Options,
    takes_csv: bool,
) -> Result<Option<Vec<Found>>, Error> {
    let unreadable = |error| store.unreadable(path, &error);
    if let Some(table) = LakeTable::at(store, path, options).map_err(unreadable)? {
        return Ok(Some(vec![Found::table(table)]));
    }
    let is_local_folder = matches!(store, Store::Disk) && std::path::Path::new(path).is_dir();
    let (base, mut found, mut plain) = (as_folder(path), Vec::new(), Vec::new());
    for name in store.folders(&base).map_err(unreadable)? {
        let folder = format!("{base}{name}/");
        match LakeTable::at(store, &folder, options).map_err(unreadable)? {
            Some(table) => found.push(Found {
                name,
                ..Found::table(table)
            }),
            None => plain.push(folder),
        }
    }
    let mut all = if is_local_folder || !found.is_empty() {
        let mut files = store.list(&base, 1).map_err(unreadable)?;
        for folder in plain {
            files.extend(store.list(&folder, usize::MAX).map_err(unreadable)?);
        }
        Listing {
            files,
            base,
            is_one_file: false,
        }
    } else {
        list(store, path, options).map_err(unreadable)?
    };
    let is_schema = |file: &File| {
        [".sql", ".prisma", ".rb", ".py", ".avsc", ".proto"]
            .iter()
            .any(|own| file.path.ends_with(own))
    };
    if is_local_folder && all.files.iter().any(is_schema) {
        return Ok(None);
    }
    let is = |file: &File, format| format_by_name(&file.path) == Some(format);
    let has_csv = all.files.iter().any(|file| is(file, FileFormat::Csv));
    all.files
        .retain(|file| is(file, FileFormat::Parquet) || (takes_csv && is(file, FileFormat::Csv)));
    if all.files.is_empty() && found.is_empty() {
        return match detection::refusal(store, &all.base, &[]).map_err(unreadable)? {
            Some(why) => Err(Error::Unreachable(why)),
            None if is_local_folder => Ok(None),
            None if has_csv => Err(Error::unclear(
                format!(
                    "`{}` is CSV, which states no types to compare with",
                    store.name(path)
                ),
                "`countersign check` tests its rows, and `countersign import` drafts a contract from it",
            )),
            None => Ok(Some(found)),
        };
    }
    let mut groups = BTreeMap::<String, Vec<File>>::new();
    for file in all.files {
        let name = table_of(&file.path[all.base.len()..], all.is_one_file);
        let name = name.map_or_else(|| name_of_folder(store, &all.base), str::to_owned);
        groups.entry(name).or_default().push(file);
    }

    for (name, files) in groups {
        let own_folder = format!("{}{name}/", all.base);
        let place = match &files[..] {
            _ if files.iter().all(|own| own.path.starts_with(&own_folder)) => own_folder,
            [only] if table_of(&only.path[all.base.len()..], false).is_some() => only.path.clone(),
            _ => path.to_owned(),
        };
        let listing = Listing {
            files,
            base: all.base.clone(),
            is_one_file: all.is_one_file,
        };
        let set = file_set(store, listing, options).map_err(|unread| unread.error)?;
        if found.iter().any(|own| own.name == name) {
            return Err(Error::unclear(
                format!(
                    "`{}` has both a table and a file called `{name}`",
                    store.name(path)
                ),
                "pass one of them",
            ));
        }
        found.push(Found {
            name,
            place: store.name(&place),
            format: if set.format == FileFormat::Csv {
                "csv"
            } else {
                "parquet"
            },
            data: Assigned::Files(set),
        });
    }
    Ok(Some(found))
}

/// One table of them all, if they are files side by side that have most of their columns in common.
pub fn as_one(store: &Store, path: &str, tables: &[Found], options: &Options) -> Option<Found> {
    let (mut whole, mut columns) = (None::<FileSet>, Vec::new());
    for table in tables {
        let Assigned::Files(set) = &table.data else {
            return None;
        };
        let whole = whole.get_or_insert_with(|| FileSet {
            name: store.name(path),
            files: Vec::new(),
            ..set.clone()
        });
        let is_nested = |file: &File| file.path[set.base.len()..].contains('/');
        if set.format != whole.format || set.files.iter().any(is_nested) {
            return None;
        }
        whole.files.extend(set.files.iter().cloned());
        let scanner = Scanner::new(store, &table.name, &table.data, options);
        columns.push(scanner.column_names().ok()?);
    }
    let is_common = |name: &&String| columns.iter().all(|own| own.contains(*name));
    let common = columns.first()?.iter().filter(is_common).count();
    let whole = whole.filter(|_| columns.iter().all(|own| common * 2 > own.len()))?;
    Some(Found {
        name: name_of_folder(store, &whole.base),
        place: store.name(path),
        format: tables[0].format,
        data: Assigned::Files(whole),
    })
}

/// From a path in the folder. `None` for a part or a partition of the folder's own table.
fn table_of(path: &str, is_one_file: bool) -> Option<&str> {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"(?i)^((part|chunk|data|batch)[-_.]?[0-9]|[0-9]|[0-9a-f]{8}-|[0-9a-f]{32})|=";
        Regex::new(pattern).expect("the pattern is fixed")
    });
    static DATED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[-_ ]+[0-9]{4}").expect("the pattern is fixed"));
    let name = match path.split_once('/') {
        Some((folder, _)) => folder,
        None => path.split('.').next().unwrap_or(path),
    };
    let is_part = PART.is_match(name) || PART.is_match(path.split('/').next().unwrap_or(path));
    let undated = DATED.find(name).map_or(name, |date| &name[..date.start()]);
    Some(undated).filter(|own| !own.is_empty() && (is_one_file || !is_part))
}

/// The last step that is no glob and no partition.
pub fn name_of_folder(store: &Store, path: &str) -> String {
    let whole = match store {
        Store::Disk => std::path::absolute(if path.is_empty() { "." } else { path }),
        _ => Ok(store.name(path).into()),
    };
    let whole = whole.unwrap_or_else(|_| path.into());
    let mut steps = whole.iter().rev().map(|step| step.to_string_lossy());
    let name = steps.find(|step| !step.contains(['*', '?', '[', '{', '=']) && step != "..");
    name.map_or("data".into(), String::from)
}
