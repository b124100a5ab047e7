//! The values of a Protobuf file's options, in the text that the registry prints. It has no comments.

use std::ops::Range;

use super::inline::Setting;
use super::{Secret, Sought, document, in_order, is_secret_setting, replace};

pub(crate) struct Literal<'a> {
    /// A text's is without its quotes.
    pub(crate) range: Range<usize>,
    pub(crate) is_text: bool,
    pub(crate) in_example: bool,
    key: &'a str,
}

pub(crate) fn is_printed(text: &str) -> bool {
    let first = text.lines().next().unwrap_or_default();
    matches!(first, "syntax = \"proto2\";" | "syntax = \"proto3\";")
}

pub(crate) fn literals(text: &str) -> Vec<Literal<'_>> {
    let bytes = text.as_bytes();
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    // For each open bracket, whether it lies within an option, and within an example.
    let mut open: Vec<(bool, bool)> = Vec::new();
    let (mut found, mut at, mut key, mut is_assigned) = (Vec::<Literal>::new(), 0, "", false);
    let mut is_option_statement = false;
    while let Some(byte) = bytes.get(at) {
        let (in_option, in_example) = open.last().copied().unwrap_or_default();
        let in_option = in_option || is_option_statement;
        let in_example = in_example || (is_assigned && matches!(key, "example" | "examples"));
        let start = at;
        at += 1;
        let range = match byte {
            b'"' => {
                while bytes.get(at).is_some_and(|byte| *byte != b'"') {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                at += 1;
                start + 1..(at - 1).min(bytes.len())
            }
            b'0'..=b'9' => {
                at += (bytes[at..].iter())
                    .take_while(|byte| is_word(byte) || **byte == b'.')
                    .count();
                start..at
            }
            other => {
                match other {
                    _ if is_word(other) => {
                        at += bytes[at..].iter().take_while(|byte| is_word(byte)).count();
                        (key, is_assigned) = (&text[start..at], false);
                        is_option_statement |=
                            key == "option" && text[..start].trim_end_matches(' ').ends_with('\n');
                    }
                    b':' | b'=' => is_assigned = true,
                    b'[' | b'{' => {
                        open.push((in_option || *other == b'[', in_option && in_example))
                    }
                    b']' | b'}' => drop(open.pop()),
                    b';' => is_option_statement = false,
                    _ => {}
                }
                continue;
            }
        };
        // A map is printed as `{ key: "password", value: "X" }`.
        let entry = found
            .last()
            .filter(|last| key == "value" && last.key == "key");
        let key = entry.map_or(key, |last| &text[last.range.clone()]);
        if in_option {
            found.push(Literal {
                range,
                is_text: *byte == b'"',
                in_example,
                key,
            });
        }
    }
    found
}

/// The printed file with each secret replaced, or `None` if there is none.
pub fn redact_protobuf(text: &str) -> Option<String> {
    let mut secrets = Vec::new();
    for literal in literals(text).into_iter().filter(|own| own.is_text) {
        let setting = match literal.key {
            "pattern" | "regex" | "const" | "in" | "not_in" | "expression" => continue,
            "default" => Setting::Rule,
            _ if literal.in_example => Setting::Rule,
            key if is_secret_setting(key, &text[literal.range.clone()]) => {
                secrets.push(Secret::at(literal.range));
                continue;
            }
            _ => Setting::Text,
        };
        secrets.extend(document::in_quotes(text, literal.range, setting));
    }
    (!secrets.is_empty()).then(|| replace(text, &in_order(secrets)))
}

/// The printed file without a value in the options whose keys are free.
pub fn purge_protobuf(text: &str, value: &Sought, is_free: impl Fn(&str) -> bool) -> String {
    let (mut clean, mut copied) = (String::new(), 0);
    for literal in literals(text) {
        let own = &text[literal.range.clone()];
        let may_go = literal.in_example || (literal.is_text && is_free(literal.key));
        if may_go && let Some(erased) = value.erased(own) {
            clean += &text[copied..literal.range.start];
            match literal.is_text {
                true => clean += &erased,
                false => clean.push('0'),
            }
            copied = literal.range.end;
        }
    }
    clean + &text[copied..]
}
