//! The migrations that a tool wrote into one file, and which migrations have shipped.

use contract::Problem;
use contract::problem::failure;

use super::{Author, Piece};
use crate::import::migration_name;

/// Alembic's revision, or Liquibase's change set.
fn migration_starting(line: &str) -> Option<&str> {
    let (word, rest) = line.strip_prefix("--")?.trim_start().split_once(' ')?;
    let name = match word {
        "Running" => rest.strip_prefix("upgrade ")?.split_once("-> ")?.1,
        "changeset" | "Changeset" => rest,
        _ => return None,
    };
    let name = name.split_whitespace().next()?;
    (word == "Running" || name.contains(':')).then(|| migration_name(name))
}

/// The last of the migrations in one file of SQL.
pub fn last_migration_in(text: &str) -> Option<&str> {
    text.lines().rev().find_map(migration_starting)
}

/// What comes before the first migration, and then each of them.
pub(super) fn split(text: &str) -> Vec<Piece<'_>> {
    let mut starts = vec![(0, 0, None)];
    let mut offset = 0;
    for (number, line) in text.split_inclusive('\n').enumerate() {
        starts.extend(migration_starting(line).map(|name| (offset, number, Some(name))));
        offset += line.len();
    }
    let ends = starts.iter().skip(1).map(|(start, ..)| *start);
    let pieces = starts.iter().zip(ends.chain([text.len()]));
    Vec::from_iter(
        pieces.map(|(&(start, lines_before, migration), end)| Piece {
            text: text[start..end].into(),
            lines_before,
            migration,
            is_history: false,
            author: Author::Person,
        }),
    )
}

pub(in crate::import) fn mark_history(
    pieces: &mut [Piece<'_>],
    baseline: Option<&str>,
) -> Result<(), Problem> {
    let Some(baseline) = baseline else {
        return Ok(());
    };
    let is_it = |piece: &Piece<'_>| piece.migration == Some(migration_name(baseline));
    let last = pieces.iter().rposition(is_it).ok_or_else(|| {
        let message = format!("the baseline `{baseline}` is none of the migrations");
        failure("unknown-baseline", message)
            .hint("name the last migration that the contracts have taken in")
    })?;
    for piece in &mut pieces[..=last] {
        piece.is_history = true;
    }
    Ok(())
}
