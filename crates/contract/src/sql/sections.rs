//! The part of a migration that undoes it, which its tool marks with a comment.

/// Of goose, sql-migrate, dbmate and Play.
const UP: [&str; 4] = ["+goose up", "+migrate up", "migrate:up", "!ups"];
const DOWN: [&str; 4] = ["+goose down", "+migrate down", "migrate:down", "!downs"];
/// Of tern and MyBatis, which do not mark where the next migration starts.
const ENDLESS: [&str; 2] = ["create above / drop below", "@undo"];

fn is_mark(line: &str, marks: &[&str]) -> bool {
    let line = line.trim_start();
    let text = line.trim_start_matches(['-', '#', '/', ' ', '\t']);
    let is_it = |mark: &&str| {
        text.split_at_checked(mark.len())
            .is_some_and(|(start, rest)| {
                start.eq_ignore_ascii_case(mark) && !rest.starts_with(char::is_alphanumeric)
            })
    };
    text.len() < line.len() && marks.iter().any(is_it)
}

/// If the text starts with a Down mark, the length up to the next Up mark. Without an Up mark
/// before it, it is a comment in a file of another tool.
pub(super) fn undo_length(text: &str, has_gone_up: &mut bool) -> Option<usize> {
    let mut lines = text.split_inclusive('\n');
    let first = lines.next()?;
    *has_gone_up |= is_mark(first, &UP);
    (*has_gone_up && is_mark(first, &DOWN)).then_some(())?;
    let undone = lines.take_while(|line| !is_mark(line, &UP));
    Some(first.len() + undone.map(str::len).sum::<usize>())
}

pub fn starts_endless_undo(line: &str) -> bool {
    is_mark(line, &ENDLESS)
}
