//! What an import or export had to leave out, and how either reports a failure.

use std::collections::HashSet;

use crate::{Position, Problem, Severity};

const PLACES_NAMED: usize = 3;

/// One note per reason, however many places it applies to.
#[derive(Default)]
pub(crate) struct Notes {
    reasons: Vec<(&'static str, Vec<String>)>,
    seen: HashSet<(&'static str, String)>,
}

impl Notes {
    pub fn add(&mut self, reason: &'static str, place: impl Into<String>) {
        let place = place.into();
        if !self.seen.insert((reason, place.clone())) {
            return;
        }
        match self.reasons.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, places)) => places.push(place),
            None => self.reasons.push((reason, vec![place])),
        }
    }

    pub fn into_lines(self) -> Vec<String> {
        self.reasons
            .into_iter()
            .map(|(reason, places)| format!("{reason}: {}", some_of(&places)))
            .collect()
    }
}

/// `a, b, c and 4 more`.
pub(crate) fn some_of(places: &[String]) -> String {
    let (named, rest) = places.split_at(places.len().min(PLACES_NAMED));
    match rest.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

pub(crate) fn failure(rule: &'static str, message: impl Into<String>) -> Problem {
    Problem {
        rule,
        severity: Severity::Error,
        message: message.into(),
        hint: None,
        position: None,
    }
}

pub(crate) fn placed(problem: Problem, text: &str, offset: usize) -> Problem {
    Problem {
        position: Some(Position::after(&text[..text.floor_char_boundary(offset)])),
        ..problem
    }
}
