//! A contract's pattern as a condition.

use regex_syntax::ast::{self, AssertionKind, Ast, RepetitionKind, RepetitionRange};
use sources::Dialect;

/// Whether a text holds a pattern that a contract's author wrote.
pub fn has_pattern(dialect: &dyn Dialect, text: &str, pattern: &str) -> Result<String, String> {
    if let Some((run, least, most)) = long_run(pattern, dialect.features().max_repeats) {
        let (length, each) = (dialect.length(text), has_pattern(dialect, text, &run)?);
        return Ok(format!("({length} BETWEEN {least} AND {most} AND {each})"));
    }
    Ok(dialect.matches(text, &dialect.pattern(pattern)?))
}

/// `^\p{L}{1,500}$` as `^\p{L}*$` and the bounds of a length, which no engine finds too large.
fn long_run(pattern: &str, max_repeats: u32) -> Option<(String, u32, u32)> {
    let Ast::Concat(whole) = &ast::parse::Parser::new().parse(pattern).ok()? else {
        return None;
    };
    let [
        Ast::Assertion(start),
        Ast::Repetition(run),
        Ast::Assertion(end),
    ] = &whole.asts[..]
    else {
        return None;
    };
    let (least, most) = match run.op.kind {
        RepetitionKind::Range(RepetitionRange::Bounded(least, most)) => (least, most),
        RepetitionKind::Range(RepetitionRange::Exactly(count)) => (count, count),
        _ => return None,
    };
    let is_one_character = matches!(
        *run.ast,
        Ast::Dot(_) | Ast::ClassUnicode(_) | Ast::ClassPerl(_) | Ast::ClassBracketed(_)
    );
    let is_whole = start.kind == AssertionKind::StartLine && end.kind == AssertionKind::EndLine;
    let is_long = most > max_repeats;
    let each = &pattern[..run.op.span.start.offset];
    (is_one_character && is_whole && is_long).then(|| (format!("{each}*$"), least, most))
}
