//! Writes values so that YAML 1.1 and 1.2 parsers both read them back as they were.

use std::fmt::Write;

use crate::Value;
use crate::number::Decimal;

/// YAML's limit on a key that is not introduced by `?`, less room for escapes.
const MAX_SIMPLE_KEY_LENGTH: usize = 1000;

pub fn to_yaml(value: &Value) -> String {
    let mut out = String::new();
    block(value, 0, &mut out);
    out
}

/// Indented JSON that ends in a newline.
pub fn to_json(value: &Value) -> String {
    let mut out = String::new();
    json(value, 0, &mut out);
    out.push('\n');
    out
}

/// Writes a value whose first line is already indented.
fn block(value: &Value, indent: usize, out: &mut String) {
    match value {
        Value::Map(entries) if !entries.is_empty() => {
            for (index, (key, value)) in entries.iter().enumerate() {
                pad(if index == 0 { 0 } else { indent }, out);
                entry(key, value, indent, out);
            }
        }
        Value::List(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                pad(if index == 0 { 0 } else { indent }, out);
                out.push_str("- ");
                block(item, indent + 2, out);
            }
        }
        Value::Text(text) if indent > 0 && fits_literal(text) => literal(text, indent, out),
        _ => {
            match value {
                Value::Text(text) => string(text, out),
                _ => json(value, 0, out),
            }
            out.push('\n');
        }
    }
}

fn entry(key: &str, value: &Value, indent: usize, out: &mut String) {
    let start = out.len();
    string(key, out);
    if out.len() - start > MAX_SIMPLE_KEY_LENGTH {
        out.insert_str(start, "? ");
        out.push('\n');
        pad(indent, out);
    }
    let has_children = matches!(value, Value::Map(all) if !all.is_empty())
        || matches!(value, Value::List(all) if !all.is_empty());
    if has_children {
        out.push_str(":\n");
        pad(indent + 2, out);
    } else {
        out.push_str(": ");
    }
    block(value, indent + 2, out);
}

fn pad(width: usize, out: &mut String) {
    out.extend(std::iter::repeat_n(' ', width));
}

fn needs_escape(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
}

fn fits_literal(text: &str) -> bool {
    let body = text.strip_suffix('\n').unwrap_or(text);
    text.contains('\n')
        && !body.is_empty()
        && body.trim() == body
        && !text.chars().any(|c| c != '\n' && needs_escape(c))
}

fn literal(text: &str, indent: usize, out: &mut String) {
    out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
    for line in text.lines() {
        pad(if line.is_empty() { 0 } else { indent }, out);
        out.push_str(line);
        out.push('\n');
    }
}

fn string(text: &str, out: &mut String) {
    if is_plain(text) {
        out.push_str(text);
    } else if text.contains(['\\', '"']) && !text.chars().any(needs_escape) {
        out.extend(["'", &text.replace('\'', "''"), "'"]);
    } else {
        quoted(text, out);
    }
}

fn is_plain(text: &str) -> bool {
    const RESERVED: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let starts_well = match text.chars().next() {
        // `1.0.0` and `14 days` are text to every parser; `1.0`, `0x1F` and dates are not.
        Some('0'..='9') => {
            let words = text.split_once(' ').map(|(_, rest)| rest);
            (text.matches('.').count() == 2
                && text.bytes().all(|b| b.is_ascii_digit() || b == b'.'))
                || words.is_some_and(|rest| rest.starts_with(char::is_alphabetic))
        }
        Some(first) => first.is_alphabetic() || matches!(first, '_' | '/' | '$' | '^' | '('),
        None => false,
    };
    starts_well
        && !text.ends_with(|c: char| c == ':' || c.is_whitespace())
        && !text.contains(": ")
        && !text.contains(":\u{a0}")
        && !text.contains(" #")
        && !text.chars().any(needs_escape)
        && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// A double-quoted string that is valid in both languages.
fn quoted(text: &str, out: &mut String) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            c if needs_escape(c) => _ = write!(out, "\\u{:04x}", u32::from(c)),
            c => out.push(c),
        }
    }
    out.push('"');
}

fn json(value: &Value, indent: usize, out: &mut String) {
    let next_line = |index: usize, indent: usize, out: &mut String| {
        out.push_str(if index == 0 { "\n" } else { ",\n" });
        pad(indent, out);
    };
    match value {
        Value::Null => out.push_str("null"),
        Value::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        Value::Number(text) => number(text, out),
        Value::Text(text) => quoted(text, out),
        Value::List(items) if items.is_empty() => out.push_str("[]"),
        Value::Map(entries) if entries.is_empty() => out.push_str("{}"),
        Value::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                next_line(index, indent + 2, out);
                json(item, indent + 2, out);
            }
            next_line(0, indent, out);
            out.push(']');
        }
        Value::Map(entries) => {
            out.push('{');
            for (index, (key, value)) in entries.iter().enumerate() {
                next_line(index, indent + 2, out);
                quoted(key, out);
                out.push_str(": ");
                json(value, indent + 2, out);
            }
            next_line(0, indent, out);
            out.push('}');
        }
    }
}

/// Keeps `1.10`, but respells `+1`, `.5` and `1e3`, which not every parser takes.
fn number(text: &str, out: &mut String) {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
    let portable = text.trim_start_matches('-').splitn(2, '.').all(digits);
    match Decimal::parse(text) {
        Some(_) if portable && crate::number::is_number(text) => out.push_str(text),
        Some(number) => _ = write!(out, "{number}"),
        None => quoted(text, out),
    }
}
