//! What gets into a file on its way through git, a chat, a web page or a terminal.

use contract::Problem;
use contract::problem::{failure, placed};

/// In SQL both sides of a conflict could be read, one after the other.
pub(super) fn merge_conflict(text: &str) -> Option<Problem> {
    let (at, _) = text
        .match_indices("<<<<<<< ")
        .find(|(at, _)| *at == 0 || text[..*at].ends_with('\n'))?;
    Some(placed(
        failure("syntax", "the file holds an unresolved merge conflict"),
        text,
        at,
    ))
}

/// A parser only sees a bad token there, and some of these cannot be seen at all.
pub(super) fn explain(problem: Problem, text: &str) -> Problem {
    let line = problem
        .position
        .and_then(|at| text.lines().nth(at.line.saturating_sub(1)))
        .unwrap_or("");
    let causes = [
        (
            "\u{1b}",
            "this line holds a terminal's colour codes; remove them",
        ),
        (
            "\u{a0}",
            "this line holds a no-break space; replace it with a plain one",
        ),
        (
            "“",
            "this line holds curly quotes; replace them with straight ones",
        ),
    ];
    match causes.into_iter().find(|(sign, _)| line.contains(sign)) {
        _ if text.trim_start().starts_with("```") => {
            problem.hint("remove the ``` lines around the text")
        }
        Some((_, hint)) if problem.hint.is_none() => problem.hint(hint),
        _ => problem,
    }
}
