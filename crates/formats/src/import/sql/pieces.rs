//! SQL that comes in several texts, each of which is split into statements on its own.

use std::borrow::Cow;
use std::sync::Arc;

use contract::{Position, Problem};

use super::remarks::Unapplied;
use crate::import::Files;

pub(in crate::import) struct Piece<'a> {
    pub text: Cow<'a, str>,
    /// The lines of the source that come before it.
    pub lines_before: usize,
    pub author: Author,
    /// Its name, if it is a migration.
    pub migration: Option<&'a str>,
    /// Whether it is the baseline or comes before it, so that it has shipped already.
    pub is_history: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::import) enum Author {
    Person,
    /// It was made from another language. Its lines are those of the source, and its columns are not.
    Translator,
    /// The text is no SQL, but what decides which SQL runs.
    Program,
}

impl Piece<'_> {
    /// Moves a problem from this text to its place in the source.
    pub(super) fn in_source(&self, mut problem: Problem) -> Problem {
        problem = crate::import::stray_text::explain(problem, &self.text);
        if let Some(position) = &mut problem.position {
            position.line += self.lines_before;
            if self.author == Author::Translator {
                position.column = 1;
            }
        }
        problem
    }
}

/// Where the piece in hand starts.
#[derive(Default)]
pub(super) struct Start {
    pub file: Option<Arc<str>>,
    lines_before: usize,
}

impl Start {
    pub fn of(piece: &Piece<'_>, files: &Files) -> Self {
        let found = files.locate(piece.lines_before + 1);
        Self {
            file: found.map(|(file, _)| file.name.as_str().into()),
            lines_before: found.map_or(piece.lines_before, |(_, line)| line - 1),
        }
    }

    /// `position` is in the piece.
    pub fn unapplied(&self, spelling: &str, position: Position) -> Unapplied {
        Unapplied {
            spelling: contract::words::one_line(spelling),
            file: self.file.clone(),
            position: Position {
                line: position.line + self.lines_before,
                ..position
            },
        }
    }
}
