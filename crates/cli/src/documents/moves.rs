//! Tells a contract that has moved out of the paths from one that was deleted.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use super::git::{self, Git};
use super::repository::{Repository, absolute};
use super::strays::{Stock, from_here};
use crate::failure::Failure;
use crate::input::FileEncoding;

pub struct Moves<'a> {
    since: Option<&'a str>,
    encoding: FileEncoding,
    /// By the top of their repositories.
    stocks: HashMap<PathBuf, Stock>,
}

impl<'a> Moves<'a> {
    pub fn new(since: Option<&'a str>, encoding: FileEncoding) -> Self {
        Self {
            since: since.filter(|reference| !git::is_nothing(reference)),
            encoding,
            stocks: HashMap::new(),
        }
    }

    /// The file that has taken over from `former`. One that was there beside it is a mere copy,
    /// such as an example, and must not hide a deletion.
    pub fn new_place(&mut self, id: &str, former: &Path) -> Result<Option<PathBuf>, Failure> {
        let Some(former) = absolute(former) else {
            return Ok(None);
        };
        let Some(repository) = Repository::holding(&former) else {
            return Ok(None);
        };
        let stock = match self.stocks.entry(repository.top.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Stock::of(&repository, self.encoding)?),
        };
        let files = stock.files_of(id);
        if files.is_empty() {
            return Ok(None);
        }
        let name = |file: &Path| {
            let inner = file.strip_prefix(&repository.top).unwrap_or(file);
            Vec::from_iter(inner.iter().map(|part| part.to_string_lossy())).join("/")
        };
        let git = Git(&repository.top);
        let holds = |commit: &str, file: &Path| {
            let text = git.run(["cat-file", "blob", &format!("{commit}:{}", name(file))]);
            text.is_ok_and(|text| self.encoding.contract_id(text).is_some_and(|own| own == id))
        };
        let base = self.since.map(|reference| git.starting_point(reference));
        let last_edit = git.run(["rev-list", "--max-count=1", "HEAD", "--", &name(&former)])?;
        let before_it = format!("{}^", String::from_utf8_lossy(&last_edit).trim());
        let mut commits = (base.transpose()?.into_iter()).chain(["HEAD".to_owned(), before_it]);
        let Some(before) = commits.find(|commit| holds(commit, &former)) else {
            return Ok(None);
        };
        let successor = files.iter().find(|file| !holds(&before, file));
        Ok(successor.map(|file| from_here(file)))
    }
}
