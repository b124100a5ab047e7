//! Contracts that went when their folder was moved or deleted. No path names that folder any more,
//! so every run over a folder of the repository answers for them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::git::{self, FormerContract, Git};
use super::repository::{Repository, absolute};
use super::{Document, Memory, Survey};
use crate::failure::Failure;
use crate::input::is_searched;

/// Adds them to a survey of the paths.
pub fn add<'a>(
    survey: &mut Survey<'a>,
    paths: &[PathBuf],
    since: Option<&str>,
    memory: &'a Memory,
) -> Result<(), Failure> {
    let folders = paths.iter().filter(|path| path.is_dir());
    let folders = Vec::from_iter(folders.filter_map(|path| absolute(path)));
    let repositories = folders.iter().filter_map(|path| Repository::holding(path));
    let places = Vec::from_iter(paths.iter().filter_map(|path| absolute(path)));
    let is_outside = |file: &Path| !places.iter().any(|place| file.starts_with(place));
    let present: HashMap<&str, &Document> = (survey.documents.iter())
        .filter_map(|document| Some((document.contract.as_ref().ok()?.id.as_str(), document)))
        .collect();
    for top in BTreeSet::from_iter(repositories.map(|repository| repository.top)) {
        let mut remembered = memory.in_emptied_folders(&top);
        remembered.retain(|one| {
            is_outside(&one.file) && !present.contains_key(one.published.contract.as_str())
        });
        let mut deleted = match since {
            Some(reference) => git::deleted_contracts(&top, reference)?,
            None => Vec::new(),
        };
        // Any other deleted file may be a mere copy of a contract, such as an example.
        let moved: HashSet<PathBuf> = (deleted.iter())
            .filter_map(|former| former_folder(former, present.get(former.id.as_str())?, &folders))
            .collect();
        let published: HashSet<&Path> = remembered.iter().map(|one| one.file.as_path()).collect();
        deleted.retain(|FormerContract { id, file }| {
            let counts = published.contains(file.as_path())
                || file.ancestors().any(|folder| moved.contains(folder));
            counts && is_outside(file) && !present.contains_key(id.as_str())
        });
        if remembered.is_empty() && deleted.is_empty() {
            continue;
        }
        let stock = Stock::of(&Repository { top })?;
        remembered.retain(|one| stock.has_lost(&one.published.contract, &one.file));
        deleted.retain(|former| stock.has_lost(&former.id, &former.file));
        for one in &mut remembered {
            one.file = from_here(&one.file);
        }
        survey.missing.extend(remembered);
        let deleted = deleted
            .into_iter()
            .map(|former| (former.id, from_here(&former.file)));
        survey.gone.extend(deleted);
    }
    Ok(())
}

/// Annotations and messages name a file from the working folder, if it lies there.
fn from_here(file: &Path) -> PathBuf {
    let inner = absolute(Path::new(".")).and_then(|here| file.strip_prefix(here).ok());
    inner.unwrap_or(file).to_owned()
}

/// What one of the folders was called, going by a contract that has moved into it.
fn former_folder(former: &FormerContract, now: &Document, folders: &[PathBuf]) -> Option<PathBuf> {
    let file = absolute(Path::new(&now.input.name))?;
    let rest = folders.iter().find_map(|own| file.strip_prefix(own).ok())?;
    let depth = match former.file.ends_with(rest) {
        true => rest.components().count(),
        false => 1,
    };
    former.file.ancestors().nth(depth).map(Path::to_owned)
}

/// What a whole repository holds now.
#[derive(Default)]
struct Stock {
    ids: HashSet<String>,
    folders: HashSet<PathBuf>,
    /// The names of the files that do not read as contracts.
    unread: HashSet<OsString>,
}

impl Stock {
    fn of(repository: &Repository) -> Result<Self, Failure> {
        let (git, left_out) = (Git(&repository.top), repository.left_out()?);
        let listing = git.run([
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ])?;
        let names = String::from_utf8_lossy(&listing);
        let read = |name: &str| {
            let file = repository.top.join(name);
            is_searched(Path::new(file.file_name()?)).then_some(())?;
            let text = match left_out.contains(Path::new(name)) {
                true => git
                    .run(["cat-file", "blob", &format!(":0:{name}")])
                    .unwrap_or_default(),
                false => std::fs::read(&file).ok()?,
            };
            Some((
                file,
                contract::read(&text).ok().map(|read| read.contract.id),
            ))
        };
        let files: Vec<_> = names.par_split_terminator('\0').filter_map(read).collect();
        let mut stock = Self::default();
        for (file, id) in files {
            match id {
                Some(id) => {
                    stock.ids.insert(id);
                    stock.folders.extend(file.parent().map(Path::to_owned));
                }
                None => stock.unread.extend(file.file_name().map(OsString::from)),
            }
        }
        Ok(stock)
    }

    /// Not if it has only moved, even with a mistake in it, or if its folder is still in use.
    fn has_lost(&self, id: &str, file: &Path) -> bool {
        let is_unread = file
            .file_name()
            .is_some_and(|own| self.unread.contains(own));
        let is_in_use = file.parent().is_some_and(|own| self.folders.contains(own));
        !(self.ids.contains(id) || is_unread || is_in_use)
    }
}
