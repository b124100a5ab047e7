//! What the readers of a project's files are handed.

use contract::address::Place;

#[derive(Debug, Clone, Copy)]
pub struct File<'a> {
    /// From the project's folder, with `/`.
    pub path: &'a str,
    pub text: &'a str,
}

/// What the caller knows beside the files.
#[derive(Default)]
pub struct Setting<'a> {
    /// Where the tables are, if the project does not say.
    pub place: Place,
    /// The source's name, in place of the project's own.
    pub name: Option<&'a str>,
    /// The owners of a file, by its path. They come after those that the project names.
    pub owners: Option<Owners<'a>>,
}

pub type Owners<'a> = &'a dyn Fn(&str) -> Vec<String>;

impl Setting<'_> {
    pub(crate) fn owners_of(&self, path: &str) -> Vec<String> {
        self.owners.map(|owners| owners(path)).unwrap_or_default()
    }
}
