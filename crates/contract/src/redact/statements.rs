//! The other ways to say what a password or a key is: a sentence, an assignment, a table's row, a
//! call, SQL. The more often a form is used for something else, the more its value must say.

use super::evidence::{Name, is_among, is_public, is_scrambled, is_stand_in};
use super::inline::{Found, Verdict, is_key_character};
use super::is_placeholder;
use super::labels::{ends_entry, is_chosen, is_own_word, is_telling, word};

const NEAR: usize = 200;
const QUOTES: [char; 3] = ['"', '\'', '`'];
const MARKUP: [char; 4] = ['"', '\'', '`', '*'];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// `password:X`, `| password | X |`: only a value that can be nothing else.
    Loose,
    /// `the password is X`, `with password X`: also what a person may choose.
    Sentence,
    /// `password = X`, `.option("password", "X")`: also a word with digits.
    Assignment,
    /// `CREATE USER bob PASSWORD 'X'`: also a mere word.
    Sql,
}

pub(super) fn may_hold_any(text: &str) -> bool {
    credentials(text).next().is_some()
}

pub(super) fn credentials(text: &str) -> impl Iterator<Item = Found> {
    // Spares most words a closer look.
    const ENDINGS: [&str; 11] = [
        "ord", "ort", "swd", "pwd", "ase", "ass", "key", "ken", "ret", "by", "pw",
    ];
    let keys = text.split(|c| !is_key_character(c)).filter(|own| {
        let ending = &own[own.len().saturating_sub(3)..];
        ending.len() > 1 && ENDINGS.iter().any(|own| own.eq_ignore_ascii_case(ending))
    });
    keys.filter_map(|key| credential(text, key))
}

/// `key` is a word within `text`.
fn credential(text: &str, key: &str) -> Option<Found> {
    let offset = |own: &str| own.as_ptr().addr() - text.as_ptr().addr();
    let (start, end) = (offset(key), offset(key) + key.len());
    let lead = &text[text.floor_char_boundary(start.saturating_sub(NEAR))..start];
    let near = &text[end..text.floor_char_boundary(end + NEAR)];
    let (name, (rest, form)) = match key.eq_ignore_ascii_case("by") {
        true => (Name::Password, identified_by(lead, key, near)?),
        false => {
            let name = name_of(lead, key)?;
            (name, after_name(lead, key, near, name)?)
        }
    };
    if name == Name::Vague && form != Form::Sentence {
        return None;
    }
    let rest = rest.trim_start_matches(' ');
    let rest = rest
        .strip_prefix("**")
        .filter(|own| !own.starts_with('*'))
        .unwrap_or(rest);
    let (value, beyond, is_quoted) = match rest.strip_prefix(QUOTES) {
        Some(own) => {
            let (value, beyond) = own.split_once(&rest[..1])?;
            (value, beyond, true)
        }
        None => {
            let own = &text[offset(rest)..];
            let value = word(own, lead);
            let value = value.split('|').next().unwrap_or(value);
            let value = value
                .strip_suffix("**")
                .filter(|own| !own.ends_with('*'))
                .unwrap_or(value);
            let end = own.floor_char_boundary(value.len() + NEAR);
            (value, &own[value.len()..end], false)
        }
    };
    let is_plain = || value.chars().all(char::is_alphanumeric) && is_own_word(value);
    let is_secret = match (name, form) {
        _ if is_placeholder(value) => true,
        _ if is_stand_in(value) || value.contains('\n') => false,
        (_, Form::Sql) if is_quoted && !key.contains(char::is_lowercase) => {
            is_telling(value) || is_own_word(value)
        }
        (Name::Vague, _) if is_public(key, value, beyond) => false,
        (Name::Password, Form::Sentence) if !is_telling(value) => {
            let is_number = value.len() >= 6 && value.bytes().all(|byte| byte.is_ascii_digit());
            let is_word = is_plain() && value.len() >= 4 && (is_quoted || names_a_user(lead));
            (is_number || is_word) && (is_quoted || ends_entry(beyond))
        }
        _ if !is_telling(value) || value.trim_end_matches('=').contains([' ', '=']) => false,
        _ if is_scrambled(value) => true,
        (_, Form::Sentence) => meets_a_policy(value) || is_chosen(value, beyond),
        (Name::Password, Form::Loose) => meets_a_policy(value),
        (Name::Password, _) => {
            meets_a_policy(value) || (is_plain() && (is_quoted || ends_entry(beyond)))
        }
        _ => false,
    };
    is_secret.then(|| {
        (
            offset(value)..offset(value) + value.len(),
            Verdict::Credential,
        )
    })
}

/// As in `the user is bob and the password`.
fn names_a_user(lead: &str) -> bool {
    let words = Vec::from_iter(lead.split_whitespace().rev().take(6));
    words.windows(3).any(|three| {
        let user = three[0].trim_end_matches([',', '.', ';']);
        let is_name = is_own_word(user) && !is_among(user, "a an the not your their");
        is_among(three[2], "user username login")
            && three[1] == "is"
            && is_name
            && !user.ends_with("ed")
    })
}

/// `Summer2024!`.
fn meets_a_policy(value: &str) -> bool {
    value.starts_with(char::is_alphanumeric)
        && value.contains(char::is_uppercase)
        && value.contains(char::is_lowercase)
        && value.contains(char::is_numeric)
        && value.contains(['!', '$', '^'])
        && !value.contains(' ')
}

/// The word before counts too, as in `API key`.
fn name_of(lead: &str, key: &str) -> Option<Name> {
    // A part of a path, of a login or of `arn:aws:…:secret:name`.
    if lead.ends_with(['/', ':']) {
        return None;
    }
    let previous = || {
        lead.strip_suffix(' ')?
            .rsplit(|c| !is_key_character(c))
            .next()
    };
    match Name::of(key) {
        _ if is_among(key, "passwort pw") => Some(Name::Password),
        None | Some(Name::Vague) if is_among(key, "key token secret") => {
            let name = Name::of(&format!("{}{key}", previous().unwrap_or_default()));
            name.filter(|own| *own == Name::Credential || !is_among(key, "key"))
        }
        name => name.filter(|own| *own != Name::Vague),
    }
}

/// Where the value begins in `near`, which follows the name.
fn after_name<'a>(lead: &str, key: &str, near: &'a str, name: Name) -> Option<(&'a str, Form)> {
    let closed = near.trim_start_matches(MARKUP);
    let rest = closed.trim_start_matches(' ');
    let is_spaced = rest.len() < closed.len();
    let mut words = lead.rsplit(|c: char| !c.is_ascii_alphabetic());
    let previous = words.find(|own| !own.is_empty()).unwrap_or_default();
    if let Some(rest) = rest.strip_prefix(':') {
        let rest = rest.strip_prefix("** ").map_or(rest, |_| &rest[2..]);
        // `password:reset2` may be a tag or a scope.
        let is_label = rest.starts_with(' ') && closed.len() < near.len();
        return Some((
            rest,
            if is_label {
                Form::Assignment
            } else {
                Form::Loose
            },
        ));
    }
    if let Some(value) = rest.strip_prefix("=>") {
        // Without quotes it may be the column that another is mapped to.
        let is_quoted = value.trim_start().starts_with(QUOTES);
        return Some((
            value,
            if is_quoted {
                Form::Assignment
            } else {
                Form::Loose
            },
        ));
    }
    if let Some(value) = rest.strip_prefix('=') {
        let is_comparison = is_among(previous, "where and or not when on having if");
        let is_own = !is_comparison && (is_spaced || value.starts_with(' '));
        return is_own.then_some((value, Form::Assignment));
    }
    if let Some(rest) = rest.strip_prefix('|') {
        return Some((rest, Form::Loose));
    }
    if let Some(rest) = rest.strip_prefix(',') {
        let is_pair = near.starts_with(QUOTES) && rest.trim_start().starts_with(QUOTES);
        let is_call = lead.trim_end_matches(QUOTES).ends_with('(')
            && is_among(previous, "option config set put setProperty");
        let form = if is_call {
            Form::Assignment
        } else {
            Form::Loose
        };
        return is_pair.then_some((rest, form));
    }
    if !is_spaced {
        return None;
    }
    if let Some(("-" | "–" | "—", value)) = rest.split_once(' ') {
        return Some((value, Form::Loose));
    }
    if rest.starts_with('\'') && key.eq_ignore_ascii_case("password") && makes_a_user(lead) {
        return Some((rest, Form::Sql));
    }
    let after = |sign: &str, most: usize| {
        let (between, value) = rest.split_once(sign)?;
        let is_clause = !between.contains(['\n', ',', ';']) && !between.contains(". ");
        (is_clause && between.split(' ').count() <= most).then_some(value)
    };
    let value = match rest.split_once(' ') {
        Some(("is" | "is:" | "was" | "remains", value)) => value,
        Some(("has", value)) => value.strip_prefix("been ")?,
        Some(("for" | "of" | "to", _)) => (after(": ", 5).filter(|_| name != Name::Vague))
            .or_else(|| after(" is ", 5))
            .or_else(|| after(" was ", 5))
            .or_else(|| rest.strip_prefix("to "))?,
        _ if name != Name::Password || key.starts_with('-') => return None,
        _ if is_among(previous, "and use using with") => rest,
        _ => return Some((rest, Form::Loose)),
    };
    const FILLERS: [&str; 9] = [
        "now ",
        "still ",
        "always ",
        "just ",
        "simply ",
        "currently ",
        "set to ",
        "reset to ",
        "changed to ",
    ];
    let skip = |value: &'a str, filler: &&str| value.strip_prefix(*filler).unwrap_or(value);
    Some((FILLERS.iter().fold(value, skip), Form::Sentence))
}

/// `IDENTIFIED BY`, or `IDENTIFIED WITH plugin BY`. A row is identified by its key, too.
fn identified_by<'a>(lead: &str, key: &str, near: &'a str) -> Option<(&'a str, Form)> {
    let words = Vec::from_iter(lead.split_whitespace().rev().take(3));
    let is_identified = match words[..] {
        [last, ..] if last.eq_ignore_ascii_case("identified") => true,
        [_, with, first] => is_among(with, "with") && first.eq_ignore_ascii_case("identified"),
        _ => false,
    };
    match is_identified && near.starts_with(' ') {
        true if makes_a_user(lead) => Some((near, Form::Sql)),
        true if key == "BY" => Some((near, Form::Loose)),
        _ => None,
    }
}

fn makes_a_user(lead: &str) -> bool {
    let statement = lead.rsplit(';').next().unwrap_or_default();
    let words = statement.split(|c: char| !c.is_ascii_alphabetic());
    let words = Vec::from_iter(words.filter(|own| !own.is_empty()).rev().take(16));
    words.contains(&"GRANT")
        || (words.windows(2))
            .any(|two| is_among(two[1], "create alter") && is_among(two[0], "user role login"))
}
