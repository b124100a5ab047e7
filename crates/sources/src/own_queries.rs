//! The tag by which this program's queries are known in a history, so that they count as no reader.
//!
//! It is the name of a CTE. A comment would not do: MySQL's digests drop it, and
//! `pg_stat_statements` would file the query with an untagged one of the same shape.

const TAG: &str = "countersign_own";

/// Whether this program wrote the query, as a log, a digest or `pg_stat_statements` has it.
pub fn is_own_query(sql: &str) -> bool {
    // As it is sent to Databricks, beside the tag that a log may lack.
    if sql.starts_with("/* countersign */") {
        return true;
    }
    let Some(rest) = after_word(after_comments(sql), "WITH") else {
        return false;
    };
    let rest = after_word(rest, "RECURSIVE").unwrap_or(rest);
    after_word(rest.trim_start_matches('`'), TAG).is_some()
}

/// Puts an unused CTE before the query's own. Nothing is taken out, so the server runs what the
/// guard of a contract's SQL saw, even where the two differ on what a comment is.
pub(crate) fn with_tag(sql: &str) -> String {
    let tag = format!("{TAG} AS (SELECT 1)");
    let query = after_comments(sql);
    match after_word(query, "WITH") {
        Some(rest) => {
            let rest = after_word(rest, "RECURSIVE").unwrap_or(rest);
            format!(
                "{} {tag}, {rest}",
                sql[..sql.len() - rest.len()].trim_end_matches(' ')
            )
        }
        None if query.starts_with('(') || after_word(query, "SELECT").is_some() => {
            format!("WITH {tag} {sql}")
        }
        None => sql.to_owned(),
    }
}

/// Makes the query itself the CTE. Beside an unused one, PostgreSQL takes no index for `max()`.
pub(crate) fn inside_tag(sql: &str) -> String {
    let query = sql.trim_end_matches(|c: char| c == ';' || c.is_whitespace());
    // A semicolon before a last comment cannot be in brackets.
    let may_end_early = (query.split(';').skip(1).map(str::trim_start))
        .any(|rest| rest.starts_with("--") || rest.starts_with("/*"));
    match may_end_early {
        true => with_tag(sql),
        false => format!("WITH {TAG} AS ({query}\n) SELECT * FROM {TAG}"),
    }
}

fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    let goes_on = rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    (start.eq_ignore_ascii_case(word) && !goes_on).then(|| after_comments(rest))
}

fn after_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let end = match text.as_bytes() {
            [b'-', b'-', ..] | [b'#', ..] => "\n",
            [b'/', b'*', ..] => "*/",
            _ => return text,
        };
        let Some((_, rest)) = text.split_once(end) else {
            return text;
        };
        text = rest;
    }
}
