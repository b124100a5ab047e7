//! Taking passwords out of a document, and nothing else.

use std::ops::Range;

use crate::decode::Encoding;
use crate::lint::rules::PASSWORD;
use crate::types::logical_type_of;
use crate::yaml::{Kind, Node};
use crate::{Position, Problem, decode, words, yaml};

const REPLACEMENT: &str = "REDACTED";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redacted {
    pub bytes: Vec<u8>,
    /// One for each password.
    pub warnings: Vec<Problem>,
}

/// The same bytes with each password replaced, or `None` if there is none.
pub fn redact(bytes: &[u8]) -> Option<Redacted> {
    let text = decode(bytes).ok()?;
    redact_parsed(bytes, &text, yaml::parse(&text).ok().as_ref())
}

pub(crate) fn redact_parsed(bytes: &[u8], text: &str, root: Option<&Node>) -> Option<Redacted> {
    let secrets = find_secrets(text, root);
    if secrets.is_empty() {
        return None;
    }
    let (encoding, mark) = Encoding::detect(bytes);
    let mut redacted = bytes[..mark].to_vec();
    redacted.extend(encoding.encode(&replace(text, &secrets)));
    Some(Redacted {
        bytes: redacted,
        warnings: problems(text, &secrets, "a password was redacted here"),
    })
}

/// What lint says about the passwords in a document.
pub(crate) fn password_problems(text: &str, root: &Node) -> Vec<Problem> {
    let message = "the document holds a password, which publishing will redact";
    problems(text, &find_secrets(text, Some(root)), message)
}

/// The text with the passwords of its URLs and connection strings replaced.
pub(crate) fn without_inline_passwords(text: &str) -> String {
    replace(text, &find_secrets(text, None))
}

/// Whether a server's setting of this name is a credential.
pub(crate) fn is_secret_key(key: &str) -> bool {
    const ENDINGS: [&str; 8] = [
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
    ["password", "passwd", "pwd", "passphrase"]
        .iter()
        .any(|ending| {
            let start = key.len().saturating_sub(ending.len());
            key.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes())
        })
}

/// `${DB_PASSWORD}` and `****` give nothing away, but `${DB_PASSWORD:-hunter2}` does.
pub(crate) fn is_placeholder(value: &str) -> bool {
    let value = value.trim();
    let enclosed = |open, close| value.starts_with(open) && value.ends_with(close);
    value == REPLACEMENT
        || value.chars().all(|c| c == '*')
        || (enclosed("${", "}") && !value.contains(":-"))
        || enclosed("{{", "}}")
}

struct Secret {
    range: Range<usize>,
    /// A number becomes text, which JSON needs in quotes.
    needs_quotes: bool,
}

fn find_secrets(text: &str, root: Option<&Node>) -> Vec<Secret> {
    let mut found = Vec::new();
    if let Some(root) = root {
        let keys_name_fields = root.get("kind").or(root.get("apiVersion")).is_none();
        Search {
            text,
            keys_name_fields,
            found: &mut found,
        }
        .visit(root, 0, false);
    }
    let inline = url_passwords(text).chain(parameter_passwords(text));
    found.extend(
        inline
            .filter(|range| !is_placeholder(&text[range.clone()]))
            .map(|range| Secret {
                range,
                needs_quotes: false,
            }),
    );
    found.sort_by_key(|secret| (secret.range.start, std::cmp::Reverse(secret.range.end)));
    found.dedup_by(|later, earlier| later.range.start < earlier.range.end);
    found
}

struct Search<'a> {
    text: &'a str,
    /// Outside ODCS, `password: string` may be a field.
    keys_name_fields: bool,
    found: &'a mut Vec<Secret>,
}

impl Search<'_> {
    fn visit(&mut self, node: &Node, depth: usize, in_server: bool) {
        if let Kind::List(items) = &node.kind {
            items
                .iter()
                .for_each(|item| self.visit(item, depth + 1, in_server));
        }
        for entry in node.entries() {
            let key = match &*entry.key {
                "examples" | "sampleValues" => continue,
                "value" => node.text_of("property").unwrap_or("value"),
                key => key,
            };
            let secret = match in_server || depth == 0 {
                true => is_secret_key(key),
                false => {
                    !self.keys_name_fields
                        && is_password_key(key)
                        && entry.value.text().and_then(logical_type_of).is_none()
                }
            };
            if secret {
                self.take(&entry.value);
            }
            let opens_server = depth == 0 && matches!(key, "servers" | "server" | "connection");
            self.visit(&entry.value, depth + 1, in_server || opens_server);
        }
    }

    fn take(&mut self, node: &Node) {
        let (Kind::Text(value) | Kind::Number(value)) = &node.kind else {
            return;
        };
        let Some(written) = self.text.get(node.span.bytes()) else {
            return;
        };
        if is_placeholder(value) {
            return;
        }
        let start = node.span.bytes().start + written.len() - written.trim_start().len();
        let written = written.trim();
        let quoted = written.len() > 1
            && ['"', '\'']
                .iter()
                .any(|q| written.starts_with(*q) && written.ends_with(*q));
        let quote = usize::from(quoted);
        self.found.push(Secret {
            range: start + quote..start + written.len() - quote,
            needs_quotes: matches!(node.kind, Kind::Number(_)),
        });
    }
}

/// The `secret` of `scheme://user:secret@host`.
fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").filter_map(|(at, _)| {
        let start = at + 3;
        let rest = &text[start..];
        let end = rest.find(|c: char| c.is_whitespace() || "/\"'".contains(c));
        let authority = &rest[..end.unwrap_or(rest.len())];
        let user_info = &authority[..authority.rfind('@')?];
        let colon = user_info.find(':')?;
        let is_port_then_query = user_info[colon + 1..]
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .starts_with(['?', ';', ',']);
        (!is_port_then_query).then(|| start + colon + 1..start + user_info.len())
    })
}

/// The `secret` of `?password=secret`, `;Pwd=secret` or `host=db password=secret`.
fn parameter_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut searched = 0;
    text.match_indices('=').filter_map(move |(at, _)| {
        let before = text[..at].trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '_');
        let follows_setting = || {
            before.rsplit([' ', '\n', '"', '\'']).take(6).any(|word| {
                ["host=", "user=", "dbname="]
                    .iter()
                    .any(|key| word.starts_with(key))
            })
        };
        if at < searched
            || !is_password_key(&text[before.len()..at])
            || !(before.ends_with(['?', '&', ';']) || (before.ends_with(' ') && follows_setting()))
        {
            return None;
        }
        let rest = &text[at + 1..];
        let end = rest.find(|c: char| c.is_whitespace() || "&;\"'\\".contains(c));
        let value = &rest[..end.unwrap_or(rest.len())];
        // In a flow collection the value runs into the comma or bracket that ends it.
        let value = if value.contains('{') {
            value
        } else {
            value.trim_end_matches([',', '}', ']'])
        };
        searched = at + 1 + value.len();
        Some(at + 1..searched)
    })
}

fn replace(text: &str, secrets: &[Secret]) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        let quote = if secret.needs_quotes { "\"" } else { "" };
        result.extend([&text[copied..secret.range.start], quote, REPLACEMENT, quote]);
        copied = secret.range.end;
    }
    result + &text[copied..]
}

fn problems(text: &str, secrets: &[Secret], message: &str) -> Vec<Problem> {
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
        PASSWORD
            .at(position, message)
            .hint("change the password, and write a placeholder such as `${DB_PASSWORD}`")
    });
    located.collect()
}
