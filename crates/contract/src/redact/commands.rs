//! Credentials on a command line: `mysql -pX`, `sshpass -p X`.

use std::borrow::Cow;

use super::inline::{Found, Verdict};
use super::{is_placeholder, is_secret_key};

const NEAR: usize = 300;
/// An option that takes a password, and the programs that have it. MySQL's has no space.
const OPTIONS: [(&str, &[&str]); 4] = [
    (
        " -p",
        &[
            "mysql",
            "mysqldump",
            "mysqladmin",
            "mariadb",
            "mariadb-dump",
        ],
    ),
    (
        " -p ",
        &[
            "sshpass",
            "mongo",
            "mongosh",
            "mongodump",
            "cqlsh",
            "beeline",
        ],
    ),
    (" -P ", &["sqlcmd"]),
    (" -a ", &["redis-cli"]),
];

/// Between the items of `['mysql', '-pX']`, as Python prints a command that failed.
const SEPARATORS: [&str; 2] = ["', '", "\", \""];

fn is_listed(text: &str) -> bool {
    text.contains("', '-") || text.contains("\", \"-")
}

pub(super) fn may_hold_any(text: &str) -> bool {
    is_listed(text) || (text.contains(" -") && OPTIONS.iter().any(|(own, _)| text.contains(own)))
}

/// The text with spaces between the items of such a list. Every byte keeps its place.
pub(super) fn as_lines(text: &str) -> Cow<'_, str> {
    let spaced = |text: String, own: &&str| text.replace(own, &" ".repeat(own.len()));
    match is_listed(text) {
        true => SEPARATORS.iter().fold(text.to_owned(), spaced).into(),
        false => text.into(),
    }
}

/// Where the value after `lead` begins, which ends at `at`.
pub(super) fn start_after(text: &str, lead: &str, at: usize) -> usize {
    let spaces = text[at..].bytes().take(SEPARATORS[0].len());
    let spaces = spaces.take_while(|byte| *byte == b' ' && lead.ends_with(' '));
    at + spaces.count()
}

pub(super) fn credentials(text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    for (option, programs) in OPTIONS {
        for (at, _) in text.match_indices(option) {
            let before = &text[text.floor_char_boundary(at.saturating_sub(NEAR))..at];
            if is_option_of(before, programs) {
                let own = value(text, start_after(text, option, at + option.len()));
                let takes_any = before.contains("sshpass");
                found.extend(
                    own.filter(|(range, _)| takes_any || !is_usual_port(&text[range.clone()])),
                );
            }
        }
    }
    found
}

/// People also write `-p` for the port.
fn is_usual_port(value: &str) -> bool {
    matches!(
        value.parse::<u16>(),
        Ok(1433 | 3306..=3309 | 6379 | 9042 | 9142 | 10000 | 27017..=27030)
    )
}

/// Not if words of a sentence or another command stand between the two.
fn is_option_of(before: &str, programs: &[&str]) -> bool {
    let command = before.rsplit(['|', ';', '&']).next().unwrap_or_default();
    let mut operands = 0;
    for word in command.split_whitespace().rev() {
        let name = word.rsplit(['/', '`', '"', '\'', '(']).next();
        match word {
            _ if name.is_some_and(|name| programs.contains(&name)) => return true,
            // In `sshpass -p X ssh -p 22` the second is a port.
            "ssh" | "scp" | "sftp" | "rsync" => return false,
            "\\" => {}
            _ if word.starts_with('-') => operands = 0,
            _ if operands == 1 => return false,
            _ => operands += 1,
        }
    }
    false
}

fn value(text: &str, start: usize) -> Option<Found> {
    let rest = &text[start..text.floor_char_boundary(start + NEAR)];
    let quoted = ['"', '\''].into_iter().find_map(|quote| {
        let (own, _) = rest.strip_prefix(quote)?.split_once(quote)?;
        Some(own).filter(|own| !own.starts_with(' ') && !own.contains('\n'))
    });
    let (start, value) = match quoted {
        Some(own) => (start + 1, own),
        None => {
            let word = rest.split(|c: char| c.is_whitespace() || "\"'`".contains(c));
            let word = word.into_iter().next().unwrap_or_default();
            (start, word.trim_end_matches([',', '.', ';', ')']))
        }
    };
    // `docker run --name mysql -p3306:3306`.
    let is_port = value.contains(':')
        && value
            .chars()
            .all(|c| c.is_ascii_digit() || ":.".contains(c));
    let is_described = value.starts_with(['-', '[', '<', '$', '{']) || is_secret_key(value);
    // `mysql -protocol tcp` lacks a dash.
    let is_option = matches!(value, "rotocol" | "ort" | "assword");
    (is_placeholder(value) || !(is_port || is_described || is_option))
        .then_some((start..start + value.len(), Verdict::Credential))
}
