//! Taking secrets out of a document or a text, and nothing else.

pub(crate) mod allowed;
mod commands;
pub(crate) mod comparing;
mod defaults;
mod document;
mod eraser;
mod evidence;
mod inline;
mod labels;
mod logins;
mod pem;
mod phrases;
pub(crate) mod protobuf;
mod purging;
mod sought;
mod statements;
mod suspects;
mod wrapping;

use std::ops::Range;

pub use eraser::Eraser;
use evidence::Name;
use inline::{Found, Setting, Verdict};
pub use protobuf::{purge_protobuf, redact_protobuf};
pub use purging::{place_of_purged, without_purged};
pub use sought::{MIN_PURGED_LENGTH, Sought};
pub use suspects::{Judge, Ruling, Suspect, TAG_DIGITS, restore_document, restore_text, tags};
use suspects::{judged, untagged};

use crate::encoding::encoded_like;
use crate::lint::rules::PASSWORD;
use crate::yaml::Node;
use crate::{Position, Problem, Value, decode, words, yaml};

pub const REPLACEMENT: &str = "REDACTED";
const MARK_DIGITS: usize = 6;

/// In lower case, a text that holds a secret has one of these. They spare a closer look at the rest.
#[rustfmt::skip]
pub const SECRET_SIGNS: [&str; 44] = [
    "=", "@", "pass", "pw", "secret", "token", "key", "sig:", "signature", "credentials",
    "bearer", "basic", "curl", "hooks.", "webhook", "cst_", "ghp_", "github_pat_", "glpat-", "xox",
    "xapp-", "k_live_", "mysql", "mariadb", "sshpass", "mongo", "cqlsh", "beeline", "sqlcmd",
    "redis-cli", "identified", "log in", "login", "log on", "logon", "sign in", "creds", "sk-proj-",
    "sk-ant-", "dapi", "aiza", ":5432:", ":5439:", ":6432:",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redacted {
    pub bytes: Vec<u8>,
    /// One for each password.
    pub warnings: Vec<Problem>,
}

/// The same bytes with each password replaced, or `None` if there is none.
pub fn redact(bytes: &[u8]) -> Option<Redacted> {
    redact_judged(bytes, &mut |_| Ruling::Hide)
}

/// The same, where `judge` decides on what is only suspected.
pub fn redact_judged(bytes: &[u8], judge: Judge<'_>) -> Option<Redacted> {
    let text = decode(bytes).ok()?;
    redact_parsed(bytes, &text, yaml::parse(&text).ok().as_ref(), judge)
}

/// An Avro or JSON schema without its secrets, those in defaults too, or `None` if it has none.
pub fn redact_schema(text: &str) -> Option<String> {
    let root = yaml::parse(text).ok();
    let mut secrets = document::secrets(text, root.as_ref());
    secrets.extend(root.iter().flat_map(defaults::secrets));
    (!secrets.is_empty()).then(|| replace(text, &in_order(secrets)))
}

pub(crate) fn redact_parsed(
    bytes: &[u8],
    text: &str,
    root: Option<&Node>,
    judge: Judge<'_>,
) -> Option<Redacted> {
    let secrets = judged(text, document::secrets(text, root), judge);
    let suspected = "a suspected secret was redacted here; if it is none, allow it under \
        Suspected secrets on the server, and publish again";
    (!secrets.is_empty()).then(|| Redacted {
        bytes: encoded_like(bytes, &replace(text, &secrets)),
        warnings: problems(text, &secrets, "a password was redacted here", suspected),
    })
}

/// What lint says about the passwords in a document.
pub(crate) fn password_problems(text: &str, root: &Node) -> Vec<Problem> {
    let message = "the document holds a password, which publishing will redact";
    let suspected =
        "this looks like a secret, which publishing will redact unless the owner has allowed it";
    let secrets = in_order(document::secrets(text, Some(root)));
    problems(text, &secrets, message, suspected)
}

/// A sentence, an error or an address with the secrets of its URLs and connection strings replaced.
pub fn without_secrets(text: &str) -> String {
    replace(text, &in_order(inline_secrets(text, Setting::Text)))
}

/// The same for a name or a path, in which `a/b@c` is no login.
pub fn name_without_secrets(text: &str) -> String {
    replace(text, &in_order(inline_secrets(text, Setting::Unknown)))
}

/// A text with only those secrets replaced that are certain.
pub(crate) fn without_certain_secrets(text: &str) -> String {
    let mut secrets = inline_secrets(text, Setting::Unknown);
    secrets.retain(|own| own.suspect.is_none());
    replace(text, &in_order(secrets))
}

/// What a program evaluates loses only the credential of a whole address.
pub fn code_without_secrets(text: &str) -> String {
    let mut secrets = inline_secrets(text, Setting::Rule);
    let is_pattern =
        |value: &str| value.contains(['\\', '[', '(', '*', '\'', '"']) || value.ends_with('+');
    secrets.retain(|own| own.mark.is_empty() && !is_pattern(&text[own.range.clone()]));
    replace(text, &in_order(secrets))
}

/// Whether a value could be a password or a key, by its look alone.
pub fn may_be_secret(value: &str) -> bool {
    evidence::is_like_a_password(value) && !value.starts_with("0x")
}

/// Whether the whole value of an option or a property is a credential.
pub fn is_secret_setting(key: &str, value: &str) -> bool {
    let is_secret = match Name::of(key) {
        Some(Name::Vague) => evidence::is_like_a_password(value) && !value.contains([' ', ',']),
        name => name.is_some(),
    };
    is_secret && !evidence::is_stand_in(value) && !evidence::is_flag_or_figure(value)
}

fn inline_secrets(text: &str, setting: Setting) -> Vec<Secret> {
    let found = inline::credentials(text, setting).into_iter();
    let found = found.filter(|(_, verdict)| *verdict != Verdict::StandIn);
    found.map(|found| Secret::found(text, found)).collect()
}

/// Whether a setting says only which credential is used, and so is no part of what is promised.
pub(crate) fn is_credential(key: &str, value: &Value) -> bool {
    value.as_str().is_some_and(|text| {
        is_password_key(key)
            || (is_placeholder(text) && is_secret_key(key))
            || labels::judge_setting(key, text) == Some(Verdict::Credential)
    })
}

fn without_mark(text: &str) -> &str {
    let parts = (text.strip_prefix('-')).and_then(|rest| rest.split_at_checked(MARK_DIGITS));
    let parts = parts.filter(|(mark, _)| mark.bytes().all(|byte| byte.is_ascii_hexdigit()));
    parts.map_or(text, |(_, rest)| rest)
}

/// FNV-1a, cut so short that it tells two values apart and gives neither away. Stored texts hold it.
fn mark_of(value: &str) -> String {
    let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let hash = value.bytes().fold(0x811c_9dc5, step);
    format!("-{:0MARK_DIGITS$x}", ((hash >> 24) ^ hash) & 0x00ff_ffff)
}

/// Whether a server's setting of this name is a credential.
pub(crate) fn is_secret_key(key: &str) -> bool {
    const ENDINGS: [&str; 9] = [
        "accesssignature",
        "secret",
        "token",
        "apikey",
        "accesskey",
        "accountkey",
        "secretkey",
        "privatekey",
        "credentials",
    ];
    let squashed = words::squash(key);
    is_password_key(key) || squashed == "pass" || ENDINGS.iter().any(|end| squashed.ends_with(end))
}

fn is_password_key(key: &str) -> bool {
    // `first_pass` and `boarding_pass` are data.
    const SYSTEMS: &str = "admin database db ftp keystore ldap mail mongo mysql oracle pg postgres \
        proxy rabbitmq redis root sftp smtp snowflake ssh truststore";
    let before = |ending: &str| {
        let (head, own) = key.split_at_checked(key.len().checked_sub(ending.len())?)?;
        own.eq_ignore_ascii_case(ending).then_some(head)
    };
    let names_system = |head: &str| {
        let mut words = head.rsplit(['_', '-', '.']).filter(|own| !own.is_empty());
        words
            .next()
            .is_some_and(|own| evidence::is_among(own, SYSTEMS))
    };
    let endings = ["password", "passwd", "pwd", "passphrase"];
    endings.into_iter().any(|own| before(own).is_some()) || before("pass").is_some_and(names_system)
}

/// `${DB_PASSWORD}` and `****` give nothing away, but `${DB_PASSWORD:-hunter2}` does.
pub(crate) fn is_placeholder(value: &str) -> bool {
    let value = value.trim();
    let enclosed = |open, close| value.starts_with(open) && value.ends_with(close);
    untagged(value) == REPLACEMENT
        || value.chars().all(|c| c == '*')
        || (enclosed("${", "}") && !value.contains(":-"))
        || enclosed("{{", "}}")
}

#[derive(Clone)]
struct Secret {
    range: Range<usize>,
    /// A number becomes text, which JSON needs in quotes.
    needs_quotes: bool,
    /// Follows the replacement of a guess, so that a wrong guess hides no change.
    mark: String,
    /// Its value, unless it is certain to be a secret.
    suspect: Option<String>,
    /// The characters before it and the secret itself, as a message about the document has them.
    quoted_as: Option<(String, String)>,
}

impl Secret {
    fn at(range: Range<usize>) -> Self {
        Self {
            range,
            needs_quotes: false,
            mark: String::new(),
            suspect: None,
            quoted_as: None,
        }
    }

    fn found(text: &str, (range, verdict): Found) -> Self {
        let mark = (verdict == Verdict::Guess).then(|| mark_of(&text[range.clone()]));
        Self {
            mark: mark.unwrap_or_default(),
            suspect: (verdict != Verdict::Certain).then(|| text[range.clone()].to_owned()),
            ..Self::at(range)
        }
    }

    fn replacement(&self, ending: &str) -> String {
        let quote = if self.needs_quotes { "\"" } else { "" };
        [quote, REPLACEMENT, &self.mark, ending, quote].concat()
    }
}

/// Those that overlap become one, which is certain only if all of it is.
fn in_order(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| (secret.range.start, std::cmp::Reverse(secret.range.end)));
    secrets.dedup_by(|later, earlier| {
        let overlaps = later.range.start < earlier.range.end;
        if later.range == earlier.range && later.suspect.is_none() {
            earlier.suspect = None;
        } else if overlaps && later.range.end > earlier.range.end {
            earlier.range.end = later.range.end;
            earlier.suspect = earlier.suspect.take().or(later.suspect.take());
        }
        overlaps
    });
    secrets
}

fn replace(text: &str, secrets: &[Secret]) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        result += &text[copied..secret.range.start];
        result += &secret.replacement("");
        copied = secret.range.end;
    }
    result + &text[copied..]
}

fn problems(text: &str, secrets: &[Secret], certain: &str, suspected: &str) -> Vec<Problem> {
    let mut position = Position { line: 1, column: 1 };
    let mut passed = 0;
    let located = secrets.iter().map(|secret| {
        let step = Position::after(&text[passed..secret.range.start]);
        passed = secret.range.start;
        position.column = step.column
            + if step.line == 1 {
                position.column - 1
            } else {
                0
            };
        position.line += step.line - 1;
        let message = secret.suspect.as_ref().map_or(certain, |_| suspected);
        PASSWORD
            .at(position, message)
            .hint("change the password, and write a placeholder such as `${DB_PASSWORD}`")
    });
    located.collect()
}
