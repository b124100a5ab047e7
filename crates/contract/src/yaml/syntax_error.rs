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
        return SYNTAX.at(
            Position {
                line: index + 1,
                column: 1,
            },
            "the file holds an unresolved merge conflict",
        );
    }
    let first_line = text
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with("//"));
    let is_json = first_line.is_some_and(|line| line.starts_with(['{', '[']));
    // The parser often stops a line before the fault, or a few after it.
    let mut nearby = text
        .lines()
        .zip(1..)
        .take(at.line + 1)
        .skip(at.line.saturating_sub(3));
    if let Some(problem) = nearby.find_map(|(line, number)| fault_in(line, number, is_json)) {
        return problem;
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

fn fault_in(line: &str, number: usize, is_json: bool) -> Option<Problem> {
    let place = |offset: usize| Position {
        line: number,
        column: line[..offset].chars().count() + 1,
    };
    let content = line.trim_start();
    let indentation = &line[..line.len() - content.len()];
    if let Some(offset) = indentation.find('\u{a0}') {
        return Some(no_break_space(place(offset)));
    }
    if let Some(offset) = misplaced_no_break_space(content.trim_start_matches("- ")) {
        return Some(no_break_space(place(
            line.len() - content.trim_start_matches("- ").len() + offset,
        )));
    }
    if line.starts_with("```") {
        let problem = SYNTAX.at(
            place(0),
            "this is a Markdown code fence, not part of the contract",
        );
        return Some(problem.hint("remove the lines that start with three backticks"));
    }
    match is_json {
        true => content.starts_with("//").then(|| {
            SYNTAX
                .at(place(indentation.len()), "JSON cannot have comments")
                .hint("remove it, or write the contract as YAML")
        }),
        false => indentation.find('\t').map(|offset| tab(place(offset))),
    }
}

/// Where a no-break space stands for the space of `- item` or `key: value`.
pub(super) fn misplaced_no_break_space(text: &str) -> Option<usize> {
    let offset = text.find(char::is_whitespace)?;
    let (word, rest) = text.split_at(offset);
    (rest.starts_with('\u{a0}') && (word == "-" || word.ends_with(':'))).then_some(offset)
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
