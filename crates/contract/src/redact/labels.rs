//! `password: X` in a sentence. The same words also describe a column, so the value must speak too.

use super::evidence::{
    Name, is_among, is_flag_or_figure, is_like_a_password, is_public, is_random, is_scrambled,
    is_stand_in,
};
use super::inline::{Found, Verdict, is_key_character};
use super::{REPLACEMENT, is_secret_key};
use crate::types::logical_type_of;

const NEAR: usize = 200;
/// A shorter `token: X` is more likely a scheme's or a coin's name.
const MIN_KEY_LENGTH: usize = 16;
/// From this length on, a value may hold a word by chance.
const LONG: usize = 24;
/// What people write about a password or a login: `argon2id`, `8-64 characters`, `required`.
const DESCRIPTIONS: &str = "aes argon argon2 ascii base bcrypt bit bits byte bytes char character \
    characters chars crypt digest digit digits ed fa hash hashed hex hmac iso length max md min \
    nvarchar pbkdf rfc rsa salt salted scram scrypt secp sha utf uuid varbinary varchar \
    absent account address any ask blank cleartext confidential credential credentials \
    deprecated dropped email empty encrypted expired hidden id identifier ignored incorrect invalid \
    login mandatory masked missing name never nickname nullable omitted optional personal pii \
    plain plaintext private prompted redacted removed required restricted same see sensitive set \
    col column days factor field managed months step compliant rotated string text value \
    chacha xchacha poly dss fido ntlm ntlmv pci soc ssha webauthn \
    bitwarden cyberark dashlane keeper lastpass okta \
    tbd todo unique unknown unset unused user username vault wrong";

/// The name before the colon at `at`, with the text that leads up to it.
fn label(text: &str, at: usize) -> Option<(&str, &str, Name)> {
    let with_key = &text[text.floor_char_boundary(at.saturating_sub(NEAR))..at];
    let with_key = with_key.strip_suffix("**").unwrap_or(with_key);
    let lead = with_key.trim_end_matches(is_key_character);
    let key = &with_key[lead.len()..];
    // Without the space it may be a URL's user, or `arn:aws:…:secret:name`.
    let is_spaced = text[at + 1..].trim_start_matches('*').starts_with(' ');
    if !is_spaced || lead.ends_with('/') {
        return None;
    }
    Some((lead, key, Name::of(key)?))
}

pub(super) fn may_hold_any(text: &str) -> bool {
    (text.match_indices(':')).any(|(at, _)| label(text, at).is_some())
}

pub(super) fn credential(text: &str, at: usize) -> Option<Found> {
    let (lead, key, name) = label(text, at)?;
    let near = &text[at + 1..text.floor_char_boundary(at + 1 + NEAR)];
    let rest = near.strip_prefix("**").unwrap_or(near);
    let rest = rest.trim_start_matches(' ');
    let quote = rest.chars().next().filter(|c| "\"'`".contains(*c));
    let rest = &rest[usize::from(quote.is_some())..];
    let start = at + 1 + near.len() - rest.len();
    let value = match quote {
        Some(quote) => rest.split_once(quote)?.0,
        None => word(&text[start..], lead),
    };
    let beyond = rest.get(value.len()..).unwrap_or_default();
    let is_telling = is_telling(value);
    let is_made = is_scrambled(value) || (value.len() >= LONG && is_random(value));
    let is_key = is_telling && value.len() >= MIN_KEY_LENGTH && is_made;
    let verdict = match name {
        Name::Vague if is_key && !is_public(key, value, beyond) => Verdict::Guess,
        Name::Vague => return None,
        _ if is_key || is_stand_in(value) => Verdict::Credential,
        Name::Credential => (is_telling && is_scrambled(value)).then_some(Verdict::Credential)?,
        Name::Password if is_telling && !value.contains(' ') => Verdict::Credential,
        // In `users.password: unique` the key is a field's path.
        Name::Password => {
            let is_alone = quote.is_some() || ends_entry(beyond);
            let is_login = is_alone && !key.contains('.') && is_own_word(value);
            (is_login && (names_a_login(lead) || names_a_login(beyond)))
                .then_some(Verdict::Credential)?
        }
    };
    Some((start..start + value.len(), verdict))
}

/// A key with its whole value, where the key may as well be a property of the data.
pub(super) fn judge_setting(key: &str, value: &str) -> Option<Verdict> {
    let value = value.trim();
    let may_be = is_scrambled(value)
        && !value.starts_with(REPLACEMENT)
        && !value.contains(char::is_whitespace)
        && is_secret_key(key)
        && !is_description(value);
    match may_be.then(|| Name::of(key))?? {
        Name::Vague => {
            (value.len() >= MIN_KEY_LENGTH && !is_public(key, value, "")).then_some(Verdict::Guess)
        }
        Name::Password | Name::Credential => Some(Verdict::Credential),
    }
}

/// Several words that all describe a password, as in `hashed value`.
pub(super) fn is_phrase(value: &str) -> bool {
    value.contains(' ') && value.split(' ').all(|word| is_among(word, DESCRIPTIONS))
}

pub(super) fn is_telling(value: &str) -> bool {
    is_like_a_password(value) && !is_description(value)
}

/// What a person may choose, as `hunter2`, and not the name of a method, as `Whirlpool512`.
pub(super) fn is_chosen(value: &str, beyond: &str) -> bool {
    const SIZES: &str = "16 32 64 128 160 192 224 256 384 512 1024 2048 4096 25519";
    const METHODS: &str = "blake blowfish bytes crc des erc fernet float gpt int jwt kerberos ldap \
        murmur oidc pkcs ripemd saml sigv srp ssl tls totp uint xxhash";
    const USES: &str = "based characters chars compliant digest encoded encrypted format formatted \
        hash hashed long protected sealed signed verifier wrapped";
    let stem = value.trim_end_matches(|c: char| c.is_ascii_digit());
    let first = value.split(|c: char| !c.is_ascii_alphabetic()).next();
    let next = beyond.strip_prefix(' ').unwrap_or_default();
    let next = next.split(|c: char| !c.is_ascii_alphabetic()).next();
    let is_named = first.is_some_and(|own| is_among(own, METHODS))
        || next.is_some_and(|own| is_among(own, USES))
        || is_among(&value[stem.len()..], SIZES)
        || (!value.contains(char::is_lowercase) && first.is_some_and(|own| own.len() < 5))
        || value.starts_with("0x")
        || (value.rsplit_once('-')).is_some_and(|(_, own)| is_among(own, USES))
        || value.starts_with(|c: char| c.is_ascii_digit() && value.contains('-'))
        || logical_type_of(value).is_some();
    is_telling(value) && !is_named && !value.contains([' ', '=', '/'])
}

/// Without the marks that end its sentence or its list.
pub(super) fn word<'a>(text: &'a str, lead: &str) -> &'a str {
    const MAX_LENGTH: usize = 1024;
    let text = &text[..text.floor_char_boundary(MAX_LENGTH)];
    let closes = |c: char| "\"'`".contains(c) && lead.contains(c);
    let word = text.split(|c: char| c.is_whitespace() || closes(c)).next();
    let word = word.unwrap_or_default();
    let variable = word.strip_prefix("${").and_then(|name| name.find('}'));
    match variable {
        Some(length) => &word[..length + "${}".len()],
        None => word.trim_end_matches([',', '.', ';', ')', ']', '}']),
    }
}

pub(super) fn ends_entry(beyond: &str) -> bool {
    let next = beyond.trim_start_matches(' ');
    let next_word = next.split(' ').next().unwrap_or_default();
    next.is_empty()
        || next.starts_with(['\n', '\r', ',', ';', '.', ')', '}'])
        || next_word.ends_with(':')
}

/// A format, an algorithm, or the place where the password is kept.
fn is_description(value: &str) -> bool {
    let mut runs = value.split(|c: char| !c.is_ascii_alphabetic());
    let is_numbered = |(head, number): (&str, &str)| {
        !head.contains(char::is_lowercase) && number.starts_with(|c: char| c.is_ascii_digit())
    };
    let is_exclaimed = value.trim_end_matches('!').chars().all(char::is_alphabetic);
    let is_format = value.starts_with(['^', '[']) || value.starts_with("$2");
    let is_long = value.len() >= LONG;
    let is_hex = value.len() >= MIN_KEY_LENGTH && value.chars().all(|c| c.is_ascii_hexdigit());
    let min_run = if is_long || is_hex { 4 } else { 2 };
    is_place(value)
        || is_reference(value)
        || is_format
        || (is_exclaimed && !is_random(value))
        || (value.split_once('-').is_some_and(is_numbered) && !(is_long && is_scrambled(value)))
        || runs.any(|run| run.len() >= min_run && is_among(run, DESCRIPTIONS))
}

/// Where a secret is kept: an address, a path in a vault or on disk, or a variable.
fn is_place(value: &str) -> bool {
    // Letters in one case or with a capital first, and then perhaps a number.
    let is_plain = |part: &str| {
        let word = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_one_case =
            !word.contains(char::is_lowercase) || !word.chars().skip(1).any(char::is_uppercase);
        word.chars().all(|c| c.is_ascii_alphabetic()) && is_one_case
    };
    let is_path = value
        .trim_start_matches('/')
        .split_once('/')
        .is_some_and(|(root, rest)| {
            // A key in Base64 has slashes too, but seldom starts with a word.
            let is_rooted = root.len() >= 3 && is_plain(root) && !rest.contains(['+', '=', '!']);
            is_rooted || value.split('/').all(is_plain) || !value.contains(char::is_uppercase)
        });
    let is_variable = value.rsplit_once('_').is_some_and(|(_, last)| {
        let is_versioned = last
            .strip_prefix('v')
            .is_some_and(|own| own.parse::<u8>().is_ok());
        value.split('_').all(is_plain) && (is_versioned || !value.contains(char::is_lowercase))
    });
    is_path
        || is_variable
        || value.contains("://")
        || ["arn:", "rds!"].iter().any(|own| value.starts_with(own))
        || (value.split_once('@')).is_some_and(|(_, host)| host.contains('.'))
}

/// A product, a channel, a version, a period, a file or a host.
fn is_reference(value: &str) -> bool {
    const PRODUCTS: &str = "1password auth0 blake2 blake3 k8s keccak keepass m365 oauth office365 \
        x.509 x509";
    let lower = value.to_ascii_lowercase();
    let is_slug = |own: &str| {
        (own.chars()).all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_.".contains(c))
    };
    let is_word = |own: &str| own.len() > 1 && own.chars().all(char::is_alphabetic);
    let is_number = |own: &str| !own.is_empty() && own.bytes().all(|byte| byte.is_ascii_digit());
    let channel = value.strip_prefix(['#', '@']);
    let is_channel = channel.is_some_and(|own| is_slug(own) || own.split(['-', '_']).all(is_word));
    let is_version = (lower.trim_start_matches('v').split_once('.'))
        .is_some_and(|(major, rest)| is_number(major) && rest.starts_with(char::is_numeric));
    let is_counted =
        (value.split_once('-')).is_some_and(|(count, unit)| is_number(count) && is_word(unit));
    let is_file = is_slug(value) && (value.rsplit_once('.')).is_some_and(|(_, own)| is_word(own));
    let is_sum = value.contains('+') && value.split('+').all(is_word);
    let is_product = PRODUCTS.split(' ').any(|own| lower.starts_with(own));
    !is_scrambled(value)
        && (is_channel || is_version || is_counted || is_file || is_sum || is_product)
}

/// Neither a type nor a word that describes a column.
pub(super) fn is_own_word(value: &str) -> bool {
    let mut runs = value.split(|c: char| !c.is_ascii_alphabetic());
    !(value.is_empty()
        || value.contains([' ', '(', '<'])
        || is_flag_or_figure(value)
        || is_reference(value)
        || logical_type_of(value).is_some()
        || runs.any(|run| is_among(run, DESCRIPTIONS) || Name::of(run).is_some()))
}

/// Whether the text has an entry such as `user: bob` or `host: db`.
fn names_a_login(text: &str) -> bool {
    text.match_indices(": ").any(|(at, _)| {
        let key = text[..at].rsplit(|c: char| !c.is_ascii_alphabetic()).next();
        let is_key = |key: &str| is_among(key, "user username login host hostname server");
        key.is_some_and(is_key) && {
            let value = word(&text[at + 2..], "");
            ends_entry(&text[at + 2 + value.len()..]) && is_own_word(value)
        }
    })
}
