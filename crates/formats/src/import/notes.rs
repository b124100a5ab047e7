//! What an import or export had to leave out.

use std::collections::HashSet;

use contract::words::some_of;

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
