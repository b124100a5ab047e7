//! The further lines of a message in PostgreSQL's `stderr`. The server starts each with a tab, but
//! Docker, Kubernetes and syslog put their own prefix before every line, and a tab may become spaces.

pub enum Further<'a> {
    Text(&'a str),
    /// `docker compose logs` shows another service's line here.
    Foreign,
    /// It is not marked as a further line.
    Unmarked,
}

/// `prefix` is what stands before the severity on the message's first line. `may_be_first` says
/// that this line has a severity too.
pub fn further<'a>(line: &'a str, prefix: &str, may_be_first: bool) -> Further<'a> {
    if let Some(text) = line.strip_prefix('\t') {
        return Further::Text(text);
    }
    let (shared, rest) = line.split_at(shared_length(line, prefix));
    let after_tab = rest.strip_prefix('\t').or(rest.strip_prefix("#011"));
    match (after_tab, service(line), service(prefix)) {
        (Some(text), ..) if !shared.contains('\t') => Further::Text(text),
        _ if may_be_first => Further::Unmarked,
        (_, Some(own), Some(other)) if own != other => Further::Foreign,
        _ if rest.is_empty() || rest.starts_with(char::is_whitespace) => Further::Text(rest),
        _ => Further::Unmarked,
    }
}

fn service(line: &str) -> Option<&str> {
    let (name, rest) = line.split_once(' ')?;
    Some(name).filter(|name| !name.is_empty() && rest.trim_start().starts_with('|'))
}

/// How much of the line is like the prefix, where any number is like any other.
fn shared_length(line: &str, mut prefix: &str) -> usize {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let mut rest = line;
    while let Some(letter) = rest.chars().next() {
        if is_digit(letter) && prefix.starts_with(is_digit) {
            (rest, prefix) = (
                rest.trim_start_matches(is_digit),
                prefix.trim_start_matches(is_digit),
            );
        } else if let Some(after) = prefix.strip_prefix(letter) {
            (rest, prefix) = (&rest[letter.len_utf8()..], after);
        } else {
            break;
        }
    }
    line.len() - rest.len()
}
