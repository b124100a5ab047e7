//! What the author of an accepted document should know about it.

use api::Warning;
use contract::Problem;

pub(crate) fn warnings(problems: &[Problem]) -> Vec<Warning> {
    const MAX_WARNINGS: usize = 100;
    let warning = |problem: &Problem| Warning {
        rule: problem.rule.to_owned(),
        message: problem.message.clone(),
        line: problem.position.map(|position| position.line),
        column: problem.position.map(|position| position.column),
    };
    // A redacted password is told last, and must not be cut off.
    problems[problems.len().saturating_sub(MAX_WARNINGS)..]
        .iter()
        .map(warning)
        .collect()
}
