//! A change policy that is written down and does not apply as meant: it is misspelt, out of place or ambiguous.

use std::collections::BTreeSet;

use super::rules::{AMBIGUOUS_POLICY, IGNORED_POLICY, UNKNOWN_KEY};
use crate::limits::MAX_PROBLEMS;
use crate::quantity::parse_duration;
use crate::yaml::{Kind, Node, Span};
use crate::{Format, Problem, words};

const ON_SILENCE: &str = "onSilence";
const POLICIES: [&str; 3] = ["noticePeriod", ON_SILENCE, "migrationWindow"];
/// Other names that people give to a policy, squashed. Beside the real one they mean something else.
const SYNONYMS: [(&str, &str); 7] = [
    ("changepolicy", "noticePeriod"),
    ("notice", "noticePeriod"),
    ("minnoticeperiod", "noticePeriod"),
    ("changenoticeperiod", "noticePeriod"),
    ("deprecationnotice", "noticePeriod"),
    ("breakingchangenotice", "noticePeriod"),
    ("migrationperiod", "migrationWindow"),
];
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
    /// The policies that the contract sets.
    set: Vec<&'static str>,
    /// Those that it gives under another name, and where.
    renamed: Vec<(&'static str, Span)>,
}

/// `root` is an ODCS 3 tree, which may have been translated from `format`.
pub(crate) fn check(root: &Node, format: Format, problems: &mut Vec<Problem>) {
    let mut search = Search::new(format);
    for entry in root.stated() {
        match &*entry.key {
            "customProperties" => search.properties(&entry.value),
            key if POLICIES.contains(&key) => {
                search.named(key, entry.key_span, &entry.value, Place::Read);
                let place = Some(entry.key_span.into());
                let is_own =
                    |own: &&mut Problem| own.rule == UNKNOWN_KEY.id && own.position == place;
                if let Some(warning) = problems.iter_mut().find(is_own) {
                    warning.message = format!(
                        "`{key}` applies, but other tools may refuse it, since ODCS has no such key"
                    );
                }
            }
            key => {
                search.synonym(key, entry.key_span, &entry.value);
                search.named(key, entry.key_span, &entry.value, Place::Setting);
            }
        }
    }
    for (policy, at) in std::mem::take(&mut search.renamed) {
        if !search.set.contains(&policy) {
            let message = format!(
                "this duration has no effect, so it does not set the contract's `{policy}`"
            );
            search.ignored(policy, at, message);
        }
    }
    let places = BTreeSet::from_iter(search.found.iter().map(|problem| problem.position));
    problems.retain(|other| other.rule != UNKNOWN_KEY.id || !places.contains(&other.position));
    problems.extend(search.found);
}

/// For a part of a document that its translation leaves out.
pub(crate) fn check_unread(node: &Node, format: Format, problems: &mut Vec<Problem>) {
    let mut search = Search::new(format);
    search.within(node, Place::Setting);
    problems.extend(search.found);
}

impl Search {
    fn new(format: Format) -> Self {
        Self {
            format,
            found: Vec::new(),
            set: Vec::new(),
            renamed: Vec::new(),
        }
    }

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
        if place == Place::Read {
            self.synonym(name, at, value);
        }
        let Some(policy) = meant(name, value, place) else {
            return self.within(value, Place::Setting);
        };
        let message = match words::squash(name) == words::squash(policy) {
            true if place == Place::Read => return self.applied(policy, value),
            true => {
                format!("`{name}` has no effect here, so it does not set the contract's `{policy}`")
            }
            false => format!("`{name}` has no effect, and looks like a misspelt `{policy}`"),
        };
        self.ignored(policy, at, message);
    }

    fn synonym(&mut self, name: &str, at: Span, value: &Node) {
        // `daily` says how often, and not how long.
        let is_period = matches!(&value.kind, Kind::Text(text)
            if text.len() < 40 && text.contains(char::is_numeric) && parse_duration(text).is_some());
        if is_period && self.renamed.len() < MAX_PROBLEMS {
            let name = words::squash(name);
            let known = SYNONYMS.iter().find(|(own, _)| *own == name);
            self.renamed.extend(known.map(|(_, policy)| (*policy, at)));
        }
    }

    fn applied(&mut self, policy: &'static str, value: &Node) {
        self.set.push(policy);
        let text = value.text().unwrap_or("");
        let mut units = text.split(|c: char| !c.is_alphabetic());
        // In ISO 8601, its place says what `M` means.
        let is_iso = text.contains(['P', 'p']);
        if !is_iso && units.any(|unit| unit == "M") && parse_duration(text).is_some() {
            let message = format!("in {}, `M` could be months or minutes", value.shown());
            let problem = AMBIGUOUS_POLICY.at(value.span, message);
            self.found
                .push(problem.hint("write the unit in full, as in `3 months`"));
        }
    }

    fn ignored(&mut self, policy: &str, at: Span, message: String) {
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
