//! Contracts that went when their folder was moved or deleted. No path names that folder any more,
//! so every run over a folder of the repository answers for them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::git::{self, FormerContract, Git};
use super::memory::Remembered;
use super::repository::{Repository, absolute};
use super::{Document, Memory, Survey};
use crate::failure::Failure;
use crate::input::{FileEncoding, is_searched};

/// One that lies elsewhere in the repository now. A run over that place may publish it, or none.
pub struct Stray<'a> {
    pub id: String,
    from: PathBuf,
    to: PathBuf,
    /// Whether the rest of its folder has moved into the paths.
    pub is_left_behind: bool,
    pub remembered: Option<Remembered<'a>>,
}

impl Stray<'_> {
    pub fn whereabouts(&self) -> String {
        let (from, to) = (self.from.display(), self.to.display());
        format!(
            "`{}` has moved from `{from}` to `{to}`, which is not in the paths",
            self.id
        )
    }
}

/// Fails if there are any, and names the paths of a run that covers them all.
pub fn refuse(strays: &[Stray<'_>], paths: &[PathBuf]) -> Result<(), Failure> {
    let Some(first) = strays.first() else {
        return Ok(());
    };
    let places = BTreeSet::from_iter(strays.iter().map(|stray| {
        let folder = stray.to.parent().filter(|own| *own != Path::new(""));
        folder.unwrap_or(&stray.to)
    }));
    let all = paths.iter().map(PathBuf::as_path).chain(places);
    let all = Vec::from_iter(all.map(shell_word)).join(" ");
    Err(Failure::new(first.whereabouts()).hint(format!(
        "if the folder was split, run `countersign gate {all}`, and after the merge \
         `countersign publish {all}`; from then on each folder can have its own run. \
         To retire the contract, delete `{}`",
        first.to.display()
    )))
}

fn shell_word(path: &Path) -> String {
    let text = path.display().to_string();
    match (text.chars()).all(|letter| letter.is_alphanumeric() || "/._-".contains(letter)) {
        true => text,
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

/// Adds them to a survey of the paths.
pub fn add<'a>(
    survey: &mut Survey<'a>,
    paths: &[PathBuf],
    since: Option<&str>,
    encoding: FileEncoding,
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
        let former = remembered
            .iter()
            .map(|one| (&one.published.contract, &one.file));
        let successors = former.filter_map(|(id, file)| Some((file, present.get(id.as_str())?)));
        let renamed: HashSet<PathBuf> = successors
            .filter_map(|(file, now)| former_folder(file, now, &folders))
            .collect();
        remembered.retain(|one| {
            is_outside(&one.file) && !present.contains_key(one.published.contract.as_str())
        });
        let mut deleted = match since {
            Some(reference) => git::deleted_contracts(&top, reference, encoding)?,
            None => Vec::new(),
        };
        // Any other deleted file may be a mere copy of a contract, such as an example.
        let moved: HashSet<PathBuf> = (deleted.iter())
            .filter_map(|former| {
                former_folder(&former.file, present.get(former.id.as_str())?, &folders)
            })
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
        let stock = Stock::of(&Repository { top }, encoding)?;
        let stray = |id: &str, file: &Path, now: &Path| Stray {
            id: id.to_owned(),
            from: from_here(file),
            to: from_here(now),
            is_left_behind: (file.ancestors())
                .any(|own| renamed.contains(own) || moved.contains(own)),
            remembered: None,
        };
        for FormerContract { id, file } in deleted.iter().filter(|own| !stock.is_in_use(&own.file))
        {
            match stock.place_of(id, file) {
                None => drop(survey.gone.insert(id.clone(), from_here(file))),
                Some(_) if memory.has(id) => {}
                Some(now) => survey.strays.push(stray(id, file, now)),
            }
        }
        for mut one in remembered
            .into_iter()
            .filter(|one| !stock.is_in_use(&one.file))
        {
            let (id, file) = (&one.published.contract, one.file.clone());
            one.file = from_here(&file);
            match stock.place_of(id, &file) {
                None => survey.missing.push(one),
                Some(now) => survey.strays.push(Stray {
                    remembered: Some(one),
                    ..stray(id, &file, now)
                }),
            }
        }
    }
    Ok(())
}

/// Annotations and messages name a file from the working folder, if it lies there.
fn from_here(file: &Path) -> PathBuf {
    let inner = absolute(Path::new(".")).and_then(|here| file.strip_prefix(here).ok());
    inner.unwrap_or(file).to_owned()
}

/// What one of the folders was called, going by a contract that has moved into it.
fn former_folder(former: &Path, now: &Document, folders: &[PathBuf]) -> Option<PathBuf> {
    let file = absolute(Path::new(&now.input.name))?;
    let rest = folders.iter().find_map(|own| file.strip_prefix(own).ok())?;
    let depth = match former.ends_with(rest) {
        true => rest.components().count(),
        false => 1,
    };
    former.ancestors().nth(depth).map(Path::to_owned)
}

/// What a whole repository holds now.
#[derive(Default)]
struct Stock {
    ids: HashMap<String, PathBuf>,
    folders: HashSet<PathBuf>,
    /// The files that do not read as contracts, by name.
    unread: HashMap<OsString, PathBuf>,
}

impl Stock {
    fn of(repository: &Repository, encoding: FileEncoding) -> Result<Self, Failure> {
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
            Some((file, encoding.contract_id(text)))
        };
        let files: Vec<_> = names.par_split_terminator('\0').filter_map(read).collect();
        let mut stock = Self::default();
        for (file, id) in files {
            match id {
                Some(id) => {
                    stock.folders.extend(file.parent().map(Path::to_owned));
                    stock.ids.insert(id, file);
                }
                None => {
                    let name = file.file_name().map(OsString::from);
                    stock.unread.extend(name.map(|name| (name, file)));
                }
            }
        }
        Ok(stock)
    }

    /// Then a run over the file's folder answers for it.
    fn is_in_use(&self, file: &Path) -> bool {
        file.parent().is_some_and(|own| self.folders.contains(own))
    }

    /// Where it has moved to, even with a mistake in it.
    fn place_of(&self, id: &str, file: &Path) -> Option<&PathBuf> {
        (self.ids.get(id)).or_else(|| self.unread.get(file.file_name()?))
    }
}
