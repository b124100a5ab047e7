//! How a contract's file differs from its source.

use std::path::PathBuf;

use contract::{Change, Contract};

use crate::estate::SyncedFile;
use crate::input::Input;

#[derive(Clone, Copy)]
pub struct Drift<'a> {
    pub file: &'a SyncedFile,
    pub source: &'a Input,
    /// The `sync` that mends it.
    pub command: &'a str,
}

pub fn change_line(change: &Change) -> String {
    let flag = change.renamed_to.as_deref().filter(|_| change.inferred);
    let flag = flag.map(|new| {
        format!(
            ". If it was, undo this and pass --rename {}={}",
            change.path,
            new.rsplit('.').next().unwrap_or(new)
        )
    });
    format!(
        "{}: {}{}",
        change.level.as_str(),
        change.message,
        flag.unwrap_or_default()
    )
}

/// The table and the column that a path lies in, as the source calls them.
fn stored<'a>(contract: &'a Contract, path: &'a str) -> Option<(&'a str, Option<&'a str>)> {
    let mut objects = contract.objects.iter();
    let object =
        objects.find(|own| path.is_empty() || contract::path::is_within(path, &own.name))?;
    let rest = path.get(object.name.len() + 1..);
    let field = rest.and_then(|rest| {
        object
            .fields
            .iter()
            .find(|own| contract::path::is_within(rest, &own.name))
    });
    let column = field.map(|own| own.physical_name.as_deref().unwrap_or(&own.name));
    Some((
        object.physical_name.as_deref().unwrap_or(&object.name),
        column.or(rest),
    ))
}

impl Drift<'_> {
    /// The line of the migration or the model that made the change.
    pub fn place_of(&self, change: &Change) -> Option<(PathBuf, usize)> {
        let (table, column) = stored(&self.file.contract, &change.path)?;
        let breaks = change.level == contract::Level::Breaking;
        self.source.place_of(table, column, breaks)
    }

    pub fn lines(&self) -> Vec<String> {
        let synced = &self.file.synced;
        let changes = synced.changes.iter().map(|change| {
            let place = self
                .place_of(change)
                .map(|(file, line)| format!(" ({}:{line})", file.display()));
            format!(
                "{}: {}{}",
                change.level.as_str(),
                change.message,
                place.unwrap_or_default()
            )
        });
        changes
            .chain(
                synced
                    .left
                    .iter()
                    .map(|own| format!("by hand: {}", own.message)),
            )
            .collect()
    }
}
