//! Folders and files of SQL and LookML. A folder is searched for dbt projects too.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use api::{ReaderKind, SourceKind};
use queries::{File, Reader, Setting, SourceId, Sql, lookml, templates};

use super::codeowners::CodeOwners;
use super::stream::Stream;
use super::{Search, dbt, logs};
use crate::documents::repository::{Repository, absolute, is_commit};
use crate::failure::Failure;

const SQL: [&str; 8] = [
    ".sql",
    ".sqlx",
    ".hql",
    ".pgsql",
    ".psql",
    ".bqsql",
    ".sql.j2",
    ".sql.jinja",
];
const LOOKML: [&str; 2] = [".lkml", ".lookml"];
const LOGS: [&str; 6] = [".log", ".csv", ".tsv", ".json", ".jsonl", ".ndjson"];
/// These hold other people's code.
const SKIPPED_FOLDERS: [&str; 3] = ["node_modules", "site-packages", "__pycache__"];

fn ends_in(path: &str, endings: &[&str]) -> bool {
    let path = path.to_lowercase();
    endings.iter().any(|ending| path.ends_with(ending))
}

pub fn is_code(path: &Path) -> bool {
    let path = path.to_string_lossy();
    ends_in(&path, &SQL) || ends_in(&path, &LOOKML)
}

/// Also as it is called after rotation: `postgresql.log.2.gz`.
fn is_log(path: &str) -> bool {
    let path = path.trim_end_matches(".gz");
    ends_in(
        path.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c)),
        &LOGS,
    )
}

/// Files by their paths within a folder, and why others could not be read.
#[derive(Default)]
pub struct Texts {
    pub files: Vec<(String, String)>,
    pub failures: Vec<Failure>,
}

impl Texts {
    pub fn add(&mut self, folder: &Path, path: String, search: &Search) {
        match text_of(&folder.join(&path), search) {
            Ok(text) => self.files.push((path, text)),
            Err(failure) => self.failures.push(failure),
        }
    }

    pub fn borrowed(&self) -> Vec<File<'_>> {
        Vec::from_iter(self.files.iter().map(|(path, text)| File { path, text }))
    }
}

fn text_of(path: &Path, search: &Search) -> Result<String, Failure> {
    let mut bytes = fs::read(path).map_err(|error| Failure::cannot("read", path, &error))?;
    let in_file = |problem: contract::Problem| {
        let failure = Failure::new(format!("cannot read `{}`: {problem}", path.display()));
        problem.hint.into_iter().fold(failure, Failure::hint)
    };
    search
        .options
        .encoding
        .convert(&mut bytes)
        .map_err(in_file)?;
    let text = contract::encoding::to_text(&bytes).map_err(in_file)?;
    match text.contains('\0') {
        true => Err(Failure::new(format!(
            "cannot read `{}`: it holds a NUL character",
            path.display()
        ))
        .hint("for UTF-16 without a byte-order mark, pass --encoding utf-16le")),
        // Otherwise the first `--` would hide the rest of the file.
        false if !text.contains('\n') => Ok(text.replace('\r', "\n")),
        false => Ok(text.into_owned()),
    }
}

pub fn read(folder: &Path, search: &mut Search) -> Result<(), Failure> {
    if folder.join(dbt::PROJECT_FILE).is_file() {
        return dbt::read_project(folder, search.options.name.as_deref(), search);
    }
    let (mut failures, projects) = (Vec::new(), std::cell::RefCell::new(Vec::new()));
    let is_entered = |path: &str| {
        let is_project = folder.join(path).join(dbt::PROJECT_FILE).is_file();
        projects
            .borrow_mut()
            .extend(is_project.then(|| folder.join(path)));
        !is_project
    };
    let (code, mut others): (Vec<_>, Vec<_>) = (list(folder, &is_entered, &mut failures)
        .into_iter())
    .partition(|path| is_code(path.as_ref()));
    let projects = projects.into_inner();
    let mut outcomes = Vec::from_iter(
        projects
            .iter()
            .map(|own| dbt::read_project(own, None, search)),
    );
    if !code.is_empty() || !failures.is_empty() {
        let is_whole = !is_sparse(folder);
        outcomes.push(read_code(folder, code, failures, is_whole, search));
    } else if projects.is_empty() {
        others.retain(|path| is_log(path));
        if others.is_empty() {
            return Err(Failure::new(format!(
                "there is no SQL, LookML, dbt project or log under `{}`",
                folder.display()
            )));
        }
        let read_log =
            |path: &String| logs::read(Stream::open(&folder.join(path), search)?, search);
        outcomes.extend(others.iter().map(read_log));
    }
    first_failure(
        outcomes.into_iter().filter_map(Result::err).collect(),
        search,
    )
}

/// It is a part of its folder's source, so the folder's other readers stay.
pub fn read_one(file: &Path, search: &mut Search) -> Result<(), Failure> {
    fs::metadata(file).map_err(|error| Failure::cannot("read", file, &error))?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let folder = file
        .parent()
        .filter(|own| own != &Path::new(""))
        .unwrap_or(Path::new("."));
    read_code(folder, vec![name.into_owned()], Vec::new(), false, search)
}

fn read_code(
    folder: &Path,
    paths: Vec<String>,
    failures: Vec<Failure>,
    is_whole: bool,
    search: &mut Search,
) -> Result<(), Failure> {
    let options = search.options;
    let name = options
        .name
        .clone()
        .map_or_else(|| lasting_name(folder), Ok)?;
    let source = search.survey.source(SourceKind::Files, &name);
    let owners = CodeOwners::of(folder, search)?;
    let mut others = Texts {
        files: Vec::new(),
        failures,
    };
    search.measure(paths.len() as u64, "{pos}/{len} files");
    for path in paths {
        search.progress.inc(1);
        if ends_in(&path, &LOOKML) {
            others.add(folder, path, search);
            continue;
        }
        let file = folder.join(&path);
        let text = match text_of(&file, search) {
            Ok(text) => text,
            Err(failure) => {
                others.failures.push(failure);
                continue;
            }
        };
        let reader = Reader {
            owners: owners.owners(&path),
            ..Reader::named(ReaderKind::File, &path)
        };
        let reader = search.survey.reader(source, reader);
        let sql = Sql {
            dialect: options.dialect,
            place: Some(&options.place),
            search_path: &options.search_path,
            file: &file.strip_prefix(".").unwrap_or(&file).to_string_lossy(),
            ..Sql::default()
        };
        let filled = match ends_in(&path, &[".sqlx"]) {
            true => templates::dataform(&text),
            false => templates::jinja(&text),
        };
        filled.add_to(&mut search.survey, source, reader, &sql);
    }
    let setting = Setting {
        place: options.place.clone(),
        name: None,
        owners: Some(&|path| owners.owners(path)),
    };
    let is_readable = others.files.is_empty()
        || lookml::read(&mut search.survey, source, &others.borrowed(), &setting);
    if is_whole {
        (search.survey).set_complete(source, is_readable && others.failures.is_empty());
    }
    conclude(source, others.failures, search)
}

/// Counts the files that could not be read as unread statements, and fails if there is one.
pub fn conclude(
    source: SourceId,
    failures: Vec<Failure>,
    search: &mut Search,
) -> Result<(), Failure> {
    for _ in &failures {
        search
            .survey
            .unread(source, "a file", "it could not be read");
    }
    first_failure(failures, search)
}

/// The others become notes.
fn first_failure(failures: Vec<Failure>, search: &mut Search) -> Result<(), Failure> {
    let mut failures = failures.into_iter();
    let first = failures.next();
    failures.for_each(|other| search.note(other.in_one_line()));
    first.map_or(Ok(()), Err)
}

/// The paths of the files within a folder, in order. A link to a folder is followed once.
pub fn list(
    top: &Path,
    is_entered: &dyn Fn(&str) -> bool,
    failures: &mut Vec<Failure>,
) -> Vec<String> {
    let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
    let (real_top, mut followed) = (fs::canonicalize(top).unwrap_or_default(), HashSet::new());
    while let Some(within) = folders.pop() {
        let folder = top.join(&within);
        let listed = fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = listed.unwrap_or_else(|error| {
            failures.push(Failure::cannot("read", &folder, &error));
            Vec::new()
        });
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = format!("{within}{name}");
            if is_skipped(&name) {
                continue;
            }
            if entry.path().is_dir() {
                let real = fs::canonicalize(entry.path()).unwrap_or_default();
                let is_new = match entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                    // dbt links a local package, which may lie anywhere.
                    true if within == "dbt_packages/" => followed.insert(real),
                    true => !is_covered(&real, &real_top) && followed.insert(real),
                    false => real != real_top,
                };
                folders.extend((is_new && is_entered(&path)).then(|| format!("{path}/")));
            } else if entry.path().is_file() {
                files.push(path);
            }
        }
    }
    files.sort();
    files
}

fn is_skipped(name: &str) -> bool {
    name.starts_with('.') || SKIPPED_FOLDERS.contains(&name)
}

/// Whether a link leads to a folder that is listed anyway, or back above the top.
fn is_covered(target: &Path, top: &Path) -> bool {
    let is_listed = |inner: &Path| !inner.iter().any(|step| is_skipped(&step.to_string_lossy()));
    top.starts_with(target) || target.strip_prefix(top).is_ok_and(is_listed)
}

/// Whether a sparse checkout leaves out files of the folder.
fn is_sparse(folder: &Path) -> bool {
    let folder = absolute(folder).unwrap_or_default();
    Repository::holding(&folder).is_some_and(|repository| {
        let left_out = repository.left_out().unwrap_or_default();
        left_out
            .iter()
            .any(|file| repository.top.join(file).starts_with(&folder))
    })
}

/// The repository's name and the path in it, which are the same in every clone. Outside a
/// repository only the whole path tells two folders apart.
pub fn lasting_name(path: &Path) -> Result<String, Failure> {
    let path = absolute(path).unwrap_or_else(|| path.to_owned());
    let given = std::env::var("COUNTERSIGN_REPOSITORY")
        .ok()
        .filter(|name| !name.is_empty());
    let Some(repository) = Repository::holding(&path) else {
        return Ok(PathBuf::from_iter(&path).display().to_string());
    };
    let mut name = match given {
        Some(name) => name,
        None => repository
            .name()?
            .unwrap_or_else(|| repository.top.display().to_string()),
    };
    if is_commit(&name) {
        name.truncate(12);
    }
    for step in path.strip_prefix(&repository.top).unwrap_or(&path) {
        name.extend(["/", &step.to_string_lossy()]);
    }
    Ok(name)
}
