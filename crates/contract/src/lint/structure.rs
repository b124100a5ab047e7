//! Whether a tree follows the structure of ODCS 3.

use super::rules::{INVALID_VALUE, MISSING_KEY, UNKNOWN_KEY};
use crate::limits::MAX_PROBLEMS;
use crate::odcs::shapes::{CONTRACT, Expect, SERVER, Shape};
use crate::yaml::{Entry, Kind, Node, Span};
use crate::{Problem, words};

/// `translated` is set for a tree made from another format, whose own rules on which keys go
/// where have been applied. Only its values are checked.
pub(crate) fn check(root: &Node, translated: bool, problems: &mut Vec<Problem>) {
    let minor = root
        .text_of("apiVersion")
        .and_then(|version| version.strip_prefix("v3.")?.get(..1)?.parse().ok());
    let mut checker = Checker {
        problems,
        translated,
        minor,
        reported_newer: false,
    };
    checker.map(root, &CONTRACT);
}

pub(super) struct Checker<'p> {
    pub problems: &'p mut Vec<Problem>,
    pub translated: bool,
    /// The `1` of `apiVersion: v3.1.0`.
    pub minor: Option<u8>,
    reported_newer: bool,
}

impl Checker<'_> {
    pub(super) fn map(&mut self, node: &Node, shape: &'static Shape) {
        if self.problems.len() >= MAX_PROBLEMS {
            return;
        }
        for entry in node.entries() {
            match shape.expects(&entry.key) {
                Some(expect) => self.value(entry, expect),
                None if self.translated || std::ptr::eq(shape, &SERVER) => {}
                None if entry.key == "validValues" && self.minor == Some(0) => {}
                None => self.unknown_key(entry, shape.name, shape.key_names()),
            }
        }
        self.require(node, shape.name, shape.required);
        self.special_cases(node, shape);
    }

    pub(super) fn is_3_2(&self) -> bool {
        self.minor.is_none_or(|minor| minor >= 2)
    }

    pub(super) fn require(&mut self, node: &Node, owner: &str, keys: &[&str]) {
        for key in keys {
            if !self.translated && node.entries().iter().all(|entry| entry.key != *key) {
                self.problems
                    .push(MISSING_KEY.at(node.span, format!("{owner} needs `{key}`")));
            }
        }
    }

    pub(super) fn unknown_key<'k>(
        &mut self,
        entry: &Entry,
        owner: &str,
        known: impl Iterator<Item = &'k str>,
    ) {
        if self.problems.len() >= MAX_PROBLEMS {
            return;
        }
        let message = format!(
            "`{}` is not a key of {owner}",
            words::excerpt(&entry.key, 60)
        );
        let problem = UNKNOWN_KEY.at(entry.key_span, message);
        self.problems.push(match words::closest(&entry.key, known) {
            None => problem.hint(advice(&entry.key)),
            suggestion => problem.did_you_mean(suggestion),
        });
    }

    /// Said once, since one line fixes it.
    pub(super) fn needs_version(&mut self, minor: u8, span: Span, what: &str) {
        if let Some(claimed) = self
            .minor
            .filter(|claimed| *claimed < minor && !self.reported_newer)
        {
            self.reported_newer = true;
            let message =
                format!("{what} came with ODCS 3.{minor}, but the document claims 3.{claimed}");
            self.problems.push(
                INVALID_VALUE
                    .at(span, message)
                    .hint(format!("set `apiVersion: v3.{minor}.0`")),
            );
        }
    }

    pub(super) fn value(&mut self, entry: &Entry, expect: Expect) {
        let node = &entry.value;
        let translated = self.translated;
        let is_text = |node: &Node| {
            matches!(node.kind, Kind::Text(_)) || (translated && node.text().is_some())
        };
        let is_number = |node: &Node| matches!(node.kind, Kind::Number(_));
        let is_list = node.is_list() || translated;
        let (fits, wanted) = match expect {
            _ if translated && node.is_null() => return,
            Expect::Any => return,
            Expect::Text => (is_text(node), "text"),
            Expect::Texts => (
                is_list && node.items().iter().all(is_text),
                "a list of text",
            ),
            Expect::Flag => (
                is_flag(node) || (translated && node.flag().is_some()),
                "`true` or `false`",
            ),
            Expect::Number => (is_number(node), "a number"),
            Expect::Integer => (
                is_number(node) && node.integer::<i64>().is_some(),
                "a whole number",
            ),
            Expect::Scalar => (!node.is_list() && !node.is_map(), "a single value"),
            Expect::Id => (
                is_text(node) && node.text().is_some_and(|id| is_id(id, self.is_3_2())),
                "text of letters, digits, `_` and `-`",
            ),
            Expect::Range => (
                node.items().len() == 2 && node.items().iter().all(is_number),
                "a list of two numbers",
            ),
            Expect::AnyList => (is_list, "a list"),
            Expect::AnyMap => (node.is_map(), "a map"),
            Expect::OneOf(allowed) => return self.one_of(entry, allowed),
            Expect::Map(shape) if node.is_map() => return self.map(node, shape),
            Expect::Map(_) => (false, "a map"),
            Expect::ListOf(shape) if node.is_list() => return self.list(entry, shape),
            Expect::ListOf(_) => (false, "a list"),
        };
        if fits {
            return;
        }
        let span = if node.text().is_some() {
            node.span
        } else {
            entry.key_span
        };
        let problem = INVALID_VALUE.at(
            span,
            format!(
                "`{}` should be {wanted}, but it is {}",
                entry.key,
                node.shown()
            ),
        );
        self.problems.push(match (expect, node.text()) {
            (Expect::Text, Some(text)) => {
                problem.hint(format!("write `\"{text}\"`, or other tools may change it"))
            }
            (Expect::ListOf(_), _) if node.is_map() => problem.hint("start each item with `- `"),
            _ => problem,
        });
    }

    fn list(&mut self, entry: &Entry, shape: &'static Shape) {
        for item in entry.value.items() {
            if item.is_map() {
                self.map(item, shape);
            } else if !self.translated && self.problems.len() < MAX_PROBLEMS {
                let message = format!(
                    "each item of `{}` should be a map, but this is {}",
                    entry.key,
                    item.shown()
                );
                self.problems.push(INVALID_VALUE.at(item.span, message));
            }
        }
    }

    pub(super) fn one_of(&mut self, entry: &Entry, allowed: &[&str]) {
        let written = entry.value.text().unwrap_or("");
        if allowed.contains(&written) {
            return;
        }
        let message = format!("`{}` cannot be {}", entry.key, entry.value.shown());
        let problem = INVALID_VALUE.at(entry.value.span, message);
        self.problems
            .push(match words::closest(written, allowed.iter().copied()) {
                None => problem.hint(format!("use one of: {}", allowed.join(", "))),
                suggestion => problem.did_you_mean(suggestion),
            });
    }
}

/// Most ODCS tools read YAML 1.1, where `yes` and `no` are booleans too.
fn is_flag(node: &Node) -> bool {
    let is_word = |text: &str| {
        ["yes", "no", "on", "off"]
            .iter()
            .any(|word| word.eq_ignore_ascii_case(text))
    };
    matches!(node.kind, Kind::Bool(_)) || node.text().is_some_and(is_word)
}

fn is_id(text: &str, is_3_2: bool) -> bool {
    let is_allowed = |c: char| match is_3_2 {
        true => !c.is_whitespace() && !r".#/\@!%&^".contains(c),
        false => c.is_ascii_alphanumeric() || "_-".contains(c),
    };
    !text.is_empty() && text.chars().all(is_allowed)
}

/// Where the keys of other formats and versions went.
fn advice(key: &str) -> String {
    let home = match key {
        "type" => "`logicalType` or `physicalType`",
        "fields" | "columns" => "`properties`",
        "isNullable" | "nullable" => "`required`, which means the opposite",
        "isUnique" => "`unique`",
        "isPrimaryKey" | "isPrimary" | "primary" => "`primaryKey`",
        "owner" => "`team: {name: …}`",
        "validValues" => "`arguments: {validValues: …}`",
        "minimum" | "maximum" | "minLength" | "maxLength" | "pattern" | "format" => {
            return "put it under `logicalTypeOptions`".to_owned();
        }
        _ => return "put it in `customProperties`, as `property` and `value`".to_owned(),
    };
    format!("ODCS 3 has {home}")
}
