//! A user and a password side by side: `log in with bob / X`, `auth=('bob', 'X')`, a line of `.pgpass`.

use super::evidence::is_among;
use super::inline::{Found, Verdict};
use super::is_placeholder;
use super::labels::{ends_entry, is_chosen, is_own_word, is_telling, word};

const NEAR: usize = 200;
const MARKUP: [char; 4] = ['"', '\'', '`', '*'];
/// In lower case.
const LEADS: [&str; 9] = [
    "log in",
    "login",
    "log on",
    "logon",
    "sign in",
    "credentials",
    "creds",
    "user/pass",
    "username/pass",
];
/// Beside one of these, a mere word is a password too.
const ACCOUNTS: &str = "admin administrator demo guest postgres root sa scott test";

pub(super) fn may_hold_any(text: &str) -> bool {
    credentials(text).next().is_some()
}

pub(super) fn credentials(text: &str) -> impl Iterator<Item = Found> {
    let pairs =
        (text.match_indices("auth=(")).filter_map(|(at, own)| in_pair(text, at + own.len()));
    let lines = (text.match_indices(':')).filter_map(|(at, _)| in_pgpass(text, at));
    let values = pairs
        .chain(lines)
        .filter(|own| is_placeholder(own) || is_telling(own));
    let values = values.map(|own| {
        let start = own.as_ptr().addr() - text.as_ptr().addr();
        (start..start + own.len(), Verdict::Credential)
    });
    (text.match_indices('/'))
        .filter_map(|(at, _)| credential(text, at))
        .chain(values)
}

fn in_pair(text: &str, at: usize) -> Option<&str> {
    let (user, rest) = text[at..text.floor_char_boundary(at + NEAR)].split_once(',')?;
    let rest = rest.trim_start();
    let (value, _) = rest.strip_prefix(['"', '\''])?.split_once(&rest[..1])?;
    (!user.contains(')') && !value.contains('\n')).then_some(value)
}

/// `host:5432:database:user:X`. Only a usual port tells it from any other list with colons.
fn in_pgpass(text: &str, colon: usize) -> Option<&str> {
    let mut ports = [":5432:", ":5439:", ":6432:"].iter();
    let rest = ports.find_map(|port| text[colon..].strip_prefix(port))?;
    let lead = &text[text.floor_char_boundary(colon.saturating_sub(NEAR))..colon];
    let password = word(rest, lead).splitn(3, ':').nth(2)?;
    // Read by itself, a placeholder keeps its closing brace.
    let start = password.as_ptr().addr() - rest.as_ptr().addr();
    Some(word(&rest[start..], lead))
}

fn credential(text: &str, slash: usize) -> Option<Found> {
    let before = &text[text.floor_char_boundary(slash.saturating_sub(NEAR))..slash];
    let is_spaced = before.ends_with(' ');
    let (lead, user) = before.trim_end_matches(' ').rsplit_once(' ')?;
    let user = user.trim_matches(MARKUP);
    let is_user = |c: char| c.is_alphanumeric() || "_-.@".contains(c);
    if user.is_empty()
        || !user.chars().all(is_user)
        || is_spaced != text[slash + 1..].starts_with(' ')
    {
        return None;
    }
    let lead = lead.strip_suffix(" user").unwrap_or(lead);
    let (clause, link) = match lead.strip_suffix(':') {
        Some(clause) => (clause, ":"),
        None => lead.rsplit_once(' ')?,
    };
    if !is_among(link, ": with using as is are") {
        return None;
    }
    let clause = clause.to_ascii_lowercase();
    // As in `log in to the console with`.
    let is_lead = |(_, between): (&str, &str)| {
        between.split(' ').count() <= 5 && !between.contains(['.', ',', ';', '\n'])
    };
    if !(LEADS.iter()).any(|own| clause.rsplit_once(own).is_some_and(is_lead)) {
        return None;
    }
    let rest = text[slash + 1 + usize::from(is_spaced)..].trim_start_matches(MARKUP);
    let start = text.len() - rest.len();
    let whole = word(rest, &text[slash..start]);
    let value = whole.trim_end_matches(MARKUP);
    let beyond = &rest[whole.len()..rest.floor_char_boundary(whole.len() + NEAR)];
    let is_word = is_among(user, ACCOUNTS)
        && link != "as"
        && is_own_word(value)
        && ends_entry(beyond.trim_start_matches(MARKUP));
    // `bob/X@db` has rules of its own.
    let is_alone = !value.contains('/') && (is_spaced || !value.contains('@'));
    (is_alone && (is_placeholder(value) || is_word || is_chosen(value, beyond)))
        .then_some((start..start + value.len(), Verdict::Credential))
}
