//! What the server remembers of the repositories that a command's paths lie in.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use api::{Checkout, ContractFile, FileReport, Page, PageQuery, PublishedFile};
use reqwest::Method;

use super::repository::{Head, Repository, absolute, is_commit};
use super::{Document, Purpose};
use crate::failure::Failure;
use crate::input::FileEncoding;
use crate::remote::{Call, Server};
use crate::report::problems::tell_note;

const AT_ONCE: usize = 1000;

struct Known {
    repository: Repository,
    name: String,
    head: Head,
    left_out: HashSet<PathBuf>,
    /// By path.
    files: Vec<ContractFile>,
    /// The ids of the contracts that were published before it got another first commit.
    of_lost_history: HashSet<String>,
    has_history: OnceCell<bool>,
}

impl Known {
    /// A shallow clone tries once to fetch it.
    fn has_history(&self) -> bool {
        !self.head.is_shallow
            || *self.has_history.get_or_init(|| {
                tell_note("a published contract is missing from this shallow clone, so its history is fetched");
                self.repository.fetch_history().is_ok()
            })
    }
}

#[derive(Default)]
pub struct Memory(Vec<Known>);

/// A contract that was published from one of the repositories.
pub struct Remembered<'a> {
    known: &'a Known,
    pub published: &'a ContractFile,
    /// As the command's path spells it.
    pub file: PathBuf,
}

impl Memory {
    /// `named` stands for the name that git would give.
    pub fn of(
        paths: &[PathBuf],
        named: Option<&str>,
        encoding: FileEncoding,
        server: &Server,
    ) -> Result<Self, Failure> {
        let (mut memory, mut tops) = (Self::default(), HashSet::new());
        let places = paths.iter().filter(|path| *path != Path::new("-"));
        for repository in places.filter_map(|path| Repository::holding(&absolute(path)?)) {
            if !tops.insert(repository.top.clone()) {
                continue;
            }
            let name = repository.name().unwrap_or_else(|_| {
                tell_note(&format!(
                    "git is missing or cannot read `{}`, so deleted contracts are not looked for",
                    repository.top.display()
                ));
                None
            });
            let Some(name) = name else {
                continue;
            };
            let name = named.map_or(name, str::to_owned);
            let head = repository.head()?;
            // A name that is given says which repository this is, whatever history it shares.
            let history = head.first_commit.as_deref().filter(|_| named.is_none());
            let list = |others| published_files(server, &name, &head, history, others);
            let mut files = list(false)?;
            let mut of_lost_history = HashSet::new();
            if named.is_none() && is_commit(&name) {
                let lost = of_lost_histories(&repository, &files, list(true)?, encoding);
                of_lost_history.extend(lost.iter().map(|file| file.contract.clone()));
                files.extend(lost);
            }
            files.sort_by(|a, b| Path::new(&a.path).cmp(Path::new(&b.path)));
            memory.0.push(Known {
                left_out: repository.left_out()?,
                head,
                repository,
                name,
                files,
                of_lost_history,
                has_history: OnceCell::new(),
            });
        }
        Ok(memory)
    }

    pub fn under(&self, path: &Path) -> Vec<Remembered<'_>> {
        let Some((known, inner)) = self.place(path) else {
            return Vec::new();
        };
        let start = known
            .files
            .partition_point(|file| Path::new(&file.path) < inner.as_path());
        let files = known.files[start..].iter();
        let remembered = files.map_while(|published| {
            let rest = Path::new(&published.path).strip_prefix(&inner).ok()?;
            let file = path.components().chain(rest.components()).collect();
            Some(Remembered {
                known,
                published,
                file,
            })
        });
        remembered.collect()
    }

    /// The contracts of the repository at `top` that were published from folders in which no
    /// published file is left.
    pub fn in_emptied_folders(&self, top: &Path) -> Vec<Remembered<'_>> {
        let Some(known) = self.0.iter().find(|known| known.repository.top == top) else {
            return Vec::new();
        };
        let files = known.files.iter().map(|file| Path::new(&file.path));
        let there = files.filter(|file| known.left_out.contains(*file) || top.join(file).exists());
        let in_use: HashSet<_> = there.map(Path::parent).collect();
        let files = known.files.iter();
        let emptied = files.filter(|file| !in_use.contains(&Path::new(&file.path).parent()));
        Vec::from_iter(emptied.map(|published| Remembered {
            known,
            published,
            file: top.join(&published.path),
        }))
    }

    pub fn has(&self, id: &str) -> bool {
        let mut files = self.0.iter().flat_map(|known| &known.files);
        files.any(|file| file.contract == id)
    }

    /// Another repository that publishes the contract.
    pub fn other_home(&self, id: &str) -> Option<&str> {
        let mut files = self.0.iter().flat_map(|known| &known.files);
        files
            .find(|file| file.contract == id)?
            .published_from
            .as_deref()
    }

    /// The path's repository, and its place from the top.
    fn place(&self, path: &Path) -> Option<(&Known, PathBuf)> {
        let path = absolute(path)?;
        let top = Repository::holding(&path)?.top;
        let known = self.0.iter().find(|known| known.repository.top == top)?;
        Some((known, path.strip_prefix(top).ok()?.to_owned()))
    }

    /// Tells the server of the documents that it has accepted, and of the contracts that have left.
    /// A file that git does not track is no part of the repository.
    pub fn report(
        &self,
        server: &Server,
        accepted: &[&Document],
        moved: &[String],
    ) -> Result<(), Failure> {
        let placed = accepted.iter().filter(|document| !document.is_retirement);
        let placed = Vec::from_iter(placed.filter_map(|document| {
            let id = &document.contract.as_ref().ok()?.id;
            Some((id, self.place(Path::new(&document.input.name))?))
        }));
        for known in &self.0 {
            let tracked = known.repository.tracked()?;
            let own = placed
                .iter()
                .filter(|(_, (home, path))| std::ptr::eq(*home, known) && tracked.contains(path));
            let files = Vec::from_iter(own.map(|(id, (_, path))| {
                let parts = Vec::from_iter(path.iter().map(|part| part.to_string_lossy()));
                PublishedFile {
                    contract: (*id).clone(),
                    path: parts.join("/"),
                }
            }));
            let files = files.chunks(AT_ONCE).map(|some| (some, &[][..]));
            let moves = moved.chunks(AT_ONCE).map(|some| (&[][..], some));
            for (files, moved) in files.chain(moves) {
                let body = FileReport {
                    repository: known.name.clone(),
                    files: files.to_vec(),
                    moved: moved.to_vec(),
                    branch: known.head.branch.clone(),
                    commit_time: Some(known.head.time),
                    first_commit: known.head.first_commit.clone(),
                };
                server.tell(Call::new(Method::POST, &["files"]).json(&body))??;
            }
        }
        Ok(())
    }
}

impl Remembered<'_> {
    /// Call it for one that is not in the paths. Only git can tell a deletion from a branch that
    /// has never had the contract. `has_base` says that the branch's own deletions are known.
    pub fn was_deleted(&self, purpose: Purpose, has_base: bool) -> Result<bool, Failure> {
        let Known {
            repository,
            name,
            left_out,
            ..
        } = self.known;
        let ContractFile {
            contract: id,
            path,
            repository: former,
            ..
        } = self.published;
        let is_left_out = left_out.contains(Path::new(path));
        let has_held = || repository.has_held("HEAD", id, path);
        let was_here = !is_left_out
            && (has_held()?
                || (self.known.head.is_shallow && self.known.has_history() && has_held()?));
        if is_left_out || !(was_here || self.should_be_here(purpose, has_base)?) {
            tell_note(&format!(
                "`{id}` was published from `{path}`, which this checkout has never had, so it is not retired"
            ));
            return Ok(false);
        }
        if self.known.of_lost_history.contains(id) {
            return Err(Failure::new(format!(
                "`{id}` was published from `{path}` and is not there, and the history that had it was replaced"
            ))
            .hint(format!(
                "if it is gone for good, run `countersign retire {id}`; if another repository keeps it, pass `--repository {name}`"
            )));
        }
        if former != name {
            return Err(Failure::new(format!(
                "`{id}` was published from `{path}` in {former}, which has the same history as {name}, and is not there"
            ))
            .hint(format!(
                "if the repository was renamed, run `countersign retire {id}`; if this is a copy and {former} keeps the contract, pass `--repository {name}`"
            )));
        }
        if was_here {
            return Ok(true);
        }
        let fetch = match self.known.has_history() {
            true => "git fetch",
            false => "git fetch --unshallow",
        };
        Err(Failure::new(format!(
            "`{id}` was published from `{path}` in {name} and is not there, and git cannot tell whether it was deleted"
        ))
        .hint(format!(
            "run `{fetch}`; if it is gone for good, retire it with `countersign retire`"
        )))
    }

    /// For one of which the history shows no trace: whether that history may be cut short or rewritten.
    fn should_be_here(&self, purpose: Purpose, has_base: bool) -> Result<bool, Failure> {
        let Known {
            repository, head, ..
        } = self.known;
        let file = self.published;
        let is_earlier = |since: &i64| *since <= head.time;
        if !self.known.has_history() {
            // A checkout on no branch is a pull request's, unless it publishes.
            let maybe = file.maybe_on_branch_since;
            let maybe = maybe.filter(|_| !has_base || purpose == Purpose::Publish);
            let since = file.on_branch_since.into_iter().chain(maybe).min();
            // What only other branches have published may have been deleted here all the same.
            return Ok(since.as_ref().map_or(!has_base, is_earlier));
        }
        let (Some(branch), Some(_)) = (&head.branch, file.on_branch_since.filter(is_earlier))
        else {
            return Ok(false);
        };
        let has_held = |history: &str| repository.has_held(history, &file.contract, &file.path);
        // The name of any other branch may have been used before, for other work.
        let is_other_work = !repository.is_default_branch(branch)
            && (file.only_on_branch || has_held("--remotes")?);
        Ok(!(is_other_work || has_held(&format!("--remotes=*/{branch}"))?))
    }
}

/// Squashing gives a repository without an address a new name. Its former self is the one whose
/// first commit is still in the clone, or that has published a contract from the same file.
fn of_lost_histories(
    repository: &Repository,
    own: &[ContractFile],
    mut others: Vec<ContractFile>,
    encoding: FileEncoding,
) -> Vec<ContractFile> {
    let is_here = |file: &ContractFile| {
        let text = std::fs::read(repository.top.join(&file.path));
        text.is_ok_and(|text| {
            encoding
                .contract_id(text)
                .is_some_and(|id| id == file.contract)
        })
    };
    let (mut seen, mut former) = (HashSet::new(), HashSet::new());
    for file in &others {
        let name = &file.repository;
        if !former.contains(name)
            && ((seen.insert(name) && repository.has_commit(name)) || is_here(file))
        {
            former.insert(name.clone());
        }
    }
    let own: HashSet<&String> = own.iter().map(|file| &file.contract).collect();
    others.retain(|file| former.contains(&file.repository) && !own.contains(&file.contract));
    others
}

fn published_files(
    server: &Server,
    repository: &str,
    head: &Head,
    first_commit: Option<&str>,
    other_histories: bool,
) -> Result<Vec<ContractFile>, Failure> {
    let checkout = Checkout {
        repository: repository.to_owned(),
        branch: head.branch.clone(),
        first_commit: first_commit.map(str::to_owned),
        other_histories,
    };
    let (mut files, mut cursor) = (Vec::new(), None);
    loop {
        let call = Call::new(Method::GET, &["files"])
            .query(&checkout)
            .query(&PageQuery {
                limit: Some(AT_ONCE),
                cursor,
            });
        let page: Page<ContractFile> = server.ask(call)??;
        files.extend(page.items);
        cursor = page.next;
        if cursor.is_none() {
            return Ok(files);
        }
    }
}
