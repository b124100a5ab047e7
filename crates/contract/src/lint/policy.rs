//! A change policy that is written down and does not apply, since it is misspelt or out of place.

use std::collections::BTreeSet;

use super::rules::{IGNORED_POLICY, UNKNOWN_KEY};
use crate::limits::MAX_PROBLEMS;
use crate::quantity::parse_duration;
use crate::yaml::{Kind, Node, Span};
use crate::{Format, Problem, words};

const ON_SILENCE: &str = "onSilence";
const POLICIES: [&str; 3] = ["noticePeriod", ON_SILENCE, "migrationWindow"];
/// What these hold is data, or for another tool, so any name may occur in it.
const FOREIGN: [&str; 6] = [
    "examples",
    "example",
    "default",
    "enum",
    "arguments",
    "implementation",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// Where the reader looks for a policy.
    Read,
    /// Another place for settings.
    Setting,
    /// The name may as well be a field's, so only its value shows it to be a policy.
    Other,
}

struct Search {
    format: Format,
    found: Vec<Problem>,
}

/// `root` is an ODCS 3 tree, which may have been translated from `format`.
pub(crate) fn check(root: &Node, format: Format, problems: &mut Vec<Problem>) {
    let found = Vec::new();
    let mut search = Search { format, found };
    for entry in root.stated() {
        match &*entry.key {
            "customProperties" => search.properties(&entry.value),
            key if POLICIES.contains(&key) => {}
            key => search.named(key, entry.key_span, &entry.value, Place::Setting),
        }
    }
    let places = BTreeSet::from_iter(search.found.iter().map(|problem| problem.position));
    problems.retain(|other| other.rule != UNKNOWN_KEY.id || !places.contains(&other.position));
    problems.extend(search.found);
}

/// For a part of a document that its translation leaves out.
pub(crate) fn check_unread(node: &Node, format: Format, problems: &mut Vec<Problem>) {
    let found = Vec::new();
    let mut search = Search { format, found };
    search.within(node, Place::Setting);
    problems.extend(search.found);
}

impl Search {
    /// The contract's own custom properties, as a list or as a map.
    fn properties(&mut self, list: &Node) {
        if list.is_map() && list.get("property").is_none() {
            for entry in list.stated() {
                self.named(&entry.key, entry.key_span, &entry.value, Place::Read);
            }
        } else {
            self.within(list, Place::Read);
        }
    }

    /// `place` is that of a pair of `property` and `value`.
    fn within(&mut self, node: &Node, place: Place) {
        for item in node.items().iter().filter(|item| item.is_map()) {
            let first_of = |keys: &[&str]| keys.iter().find_map(|key| item.get(key));
            let name = first_of(&["property", "name", "key"]);
            // In a short form, a line that is indented too far becomes a field and its type.
            let pair = name.zip(first_of(&["value", "logicalType"]));
            if let Some((name, value)) = pair {
                let place = item.get("property").map_or(Place::Other, |_| place);
                self.named(name.text().unwrap_or(""), name.span, value, place);
            }
            for entry in item.stated() {
                if !pair.is_some_and(|(_, value)| std::ptr::eq(value, &entry.value)) {
                    self.named(&entry.key, entry.key_span, &entry.value, Place::Other);
                }
            }
        }
    }

    fn named(&mut self, name: &str, at: Span, value: &Node, place: Place) {
        if FOREIGN.contains(&name) || self.found.len() >= MAX_PROBLEMS {
            return;
        }
        let Some(policy) = meant(name, value, place) else {
            return self.within(value, Place::Setting);
        };
        let message = match words::squash(name) == words::squash(policy) {
            true if place == Place::Read => return,
            true => {
                format!("`{name}` has no effect here, so it does not set the contract's `{policy}`")
            }
            false => format!("`{name}` has no effect, and looks like a misspelt `{policy}`"),
        };
        let hint = match self.format {
            Format::Short => {
                let key = words::split(policy).join("_");
                format!("write `{key}` as a key of `change_policy`")
            }
            Format::DataContractSpecification => format!("write `{policy}` as a key of `terms`"),
            Format::Odcs2 | Format::Odcs3 => {
                format!("write `property: {policy}` in the `customProperties` at the top level")
            }
        };
        let hint = format!("{hint}; if it means something else, give it another name");
        self.found.push(IGNORED_POLICY.at(at, message).hint(hint));
    }
}

/// The further a name is from a policy's, the more its value must look like that policy's.
fn meant(name: &str, value: &Node, place: Place) -> Option<&'static str> {
    if !(8..40).contains(&name.len()) {
        return None;
    }
    let is_setting = place != Place::Other;
    let text = value.text().unwrap_or("");
    let is_answer = ["block", "proceed"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text));
    let is_period = match value.kind {
        Kind::Number(_) => is_setting,
        _ => text.len() < 40 && parse_duration(text).is_some(),
    };
    if !(is_setting || is_answer || is_period) {
        return None;
    }
    let name = words::squash(name);
    POLICIES.into_iter().find(|policy| {
        let known = words::squash(policy);
        let fits = if *policy == ON_SILENCE {
            is_answer
        } else {
            is_period
        };
        match strsim::osa_distance(&name, &known) {
            0 | 1 => fits || is_setting,
            2 => fits && name.starts_with(&known[..1]),
            _ => fits && has_unit(&name, &known),
        }
    })
}

/// As `noticePeriodDays` and `notice_in_weeks` have.
fn has_unit(name: &str, known: &str) -> bool {
    let stems = [known, known.trim_end_matches("period")];
    let mut rests = stems.iter().filter_map(|stem| name.strip_prefix(stem));
    rests.any(|rest| ["hours", "days", "weeks", "months"].contains(&rest.trim_start_matches("in")))
}
