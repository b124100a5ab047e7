//! The parser's errors, told by their usual cause.

use granit_parser::{ErrorKind, ScanError};

use crate::lint::rules::{SYNTAX, TAB_INDENTATION};
use crate::{Position, Problem, limits};

pub(super) fn explain(error: &ScanError, text: &str) -> Problem {
    let at = Position {
        line: error.marker().line().max(1),
        column: error.marker().col() + 1,
    };
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        return limits::too_deep(at);
    }
    if let Some(index) = text.lines().position(|line| line.starts_with("<<<<<<< ")) {
        let marker = Position {
            line: index + 1,
            column: 1,
        };
        return SYNTAX.at(marker, "the file holds an unresolved merge conflict");
    }
    let is_json = text.trim_start().starts_with(['{', '[']);
    // The parser often stops on the line before the bad indentation.
    for (index, line) in text.lines().enumerate().skip(at.line - 1).take(2) {
        let indentation = &line[..line.len() - line.trim_start().len()];
        let place = |column: usize| Position {
            line: index + 1,
            column: column + 1,
        };
        if let Some(column) = indentation.find('\u{a0}') {
            return no_break_space(place(column));
        }
        if let Some(column) = indentation.find('\t').filter(|_| !is_json) {
            return tab(place(column));
        }
    }
    let hint = match error.kind() {
        ErrorKind::TabNotAllowed
        | ErrorKind::TabInBlockIndentation
        | ErrorKind::TabAtBlockScalarStart
        | ErrorKind::TabInIndentation
        | ErrorKind::TabInPlainScalar => return tab(at),
        ErrorKind::MappingValueNotAllowed | ErrorKind::InvalidColonPlacement => {
            Some("put quotes around a value that holds `: `, and check this line's indentation")
        }
        ErrorKind::UnknownQuotedScalarEscape => {
            Some("write a value with backslashes, such as a pattern, in single quotes")
        }
        ErrorKind::UnknownAnchor | ErrorKind::UnexpectedCharacter { .. } => {
            Some("put quotes around a value that starts with `*`, `@`, `%` or a backtick")
        }
        ErrorKind::ExpectedBlockMappingKey
        | ErrorKind::ExpectedBlockSequenceEntry
        | ErrorKind::InvalidIndentation => Some("line this up with the keys or items beside it"),
        _ => None,
    };
    let language = if is_json { "JSON" } else { "YAML" };
    Problem {
        hint: hint.map(str::to_owned),
        ..SYNTAX.at(at, format!("invalid {language}: {}", error.info()))
    }
}

fn tab(at: Position) -> Problem {
    TAB_INDENTATION
        .at(
            at,
            "this line is indented with a tab, which YAML does not allow",
        )
        .hint("indent with spaces")
}

pub(super) fn no_break_space(at: impl Into<Position>) -> Problem {
    SYNTAX
        .at(
            at,
            "this is a no-break space, as in text copied from a web page",
        )
        .hint("replace it with a plain space")
}
