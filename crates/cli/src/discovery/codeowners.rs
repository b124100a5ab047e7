//! Who owns a file, by the repository's CODEOWNERS, as GitHub and GitLab read it.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::Search;
use crate::documents::repository::{Repository, absolute};
use crate::failure::Failure;
use crate::input::Input;

const PLACES: [&str; 4] = [
    ".github/CODEOWNERS",
    "CODEOWNERS",
    "docs/CODEOWNERS",
    ".gitlab/CODEOWNERS",
];

#[derive(Default)]
pub struct CodeOwners {
    /// The folder's path from the top of its repository.
    folder: PathBuf,
    patterns: GlobSet,
    /// For each pattern.
    owners: Vec<Vec<String>>,
}

impl CodeOwners {
    /// For the files in this folder. Outside a repository, the folder is its own top.
    pub fn of(folder: &Path, search: &mut Search) -> Result<Self, Failure> {
        let folder = absolute(folder).unwrap_or_else(|| folder.to_owned());
        let top = Repository::holding(&folder).map_or(folder.clone(), |own| own.top);
        let Some(file) = PLACES
            .iter()
            .map(|own| top.join(own))
            .find(|own| own.is_file())
        else {
            return Ok(Self::default());
        };
        let input = Input::read(&file, search.options.encoding)?;
        let text =
            contract::decode(&input.bytes).map_err(|problem| Failure::in_file(&input, problem))?;
        let (mut patterns, mut all, mut of_section) =
            (GlobSetBuilder::new(), Vec::new(), Vec::new());
        for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
            let line = line.trim().replace("\\ ", "\0");
            let is_section = line.trim_start_matches('^').starts_with('[');
            let line = match line.rsplit_once(']') {
                Some((_, rest)) if is_section => format!("[] {rest}"),
                _ => line,
            };
            let mut words = line
                .split_whitespace()
                .take_while(|word| !word.starts_with('#'));
            let Some(pattern) = words.next() else {
                continue;
            };
            let mut owners = Vec::from_iter(words.map(owner));
            if is_section {
                of_section = owners;
                continue;
            }
            if owners.is_empty() {
                owners.clone_from(&of_section);
            }
            for glob in globs(&pattern.replace('\0', " ")) {
                match GlobBuilder::new(&glob).literal_separator(true).build() {
                    Ok(glob) => {
                        patterns.add(glob);
                        all.push(owners.clone());
                    }
                    Err(error) => search.note(format!(
                        "line {number} of `{}` is passed over: {}",
                        input.name,
                        error.kind()
                    )),
                }
            }
        }
        Ok(Self {
            folder: folder
                .strip_prefix(&top)
                .unwrap_or(Path::new(""))
                .to_owned(),
            patterns: patterns
                .build()
                .map_err(|error| Failure::new(error.to_string()))?,
            owners: all,
        })
    }

    /// `file` is a path within the folder. The last line that matches decides.
    pub fn owners(&self, file: &str) -> Vec<String> {
        let last = self
            .patterns
            .matches(self.folder.join(file))
            .into_iter()
            .max();
        last.map_or(Vec::new(), |at| self.owners[at].clone())
    }
}

/// `@acme/finance` is the team `finance`. An email address stays whole.
fn owner(word: &str) -> String {
    let handle = word
        .strip_prefix('@')
        .and_then(|own| own.rsplit('/').next());
    handle.unwrap_or(word).to_owned()
}

/// A pattern is as in `.gitignore`, except that `docs/*` does not reach into folders.
fn globs(pattern: &str) -> Vec<String> {
    let name = pattern.trim_matches('/');
    let path = match pattern.trim_end_matches('/').contains('/') {
        _ if name.is_empty() => return vec!["**".into()],
        true => name.to_owned(),
        false => format!("**/{name}"),
    };
    match pattern {
        _ if pattern.ends_with('/') => vec![format!("{path}/**")],
        _ if pattern.ends_with("/*") || pattern.ends_with("**") => vec![path],
        _ => vec![format!("{path}/**"), path],
    }
}
