//! A document that may need a proposal.

use api::Consumer;
use contract::Change;

use crate::features::personal_data::Hold;
use crate::features::readers::Unasked;

/// A document, judged against the current version.
pub(crate) struct Candidate {
    pub(crate) version: String,
    pub(crate) changes: Vec<Change>,
    pub(crate) meaning_changed: Vec<String>,
    pub(crate) consumers: Vec<Consumer>,
    pub(crate) unasked: Unasked,
    pub(crate) holds: Vec<Hold>,
}

impl Candidate {
    pub(crate) fn needs_proposal(&self) -> bool {
        self.affects_others() || !self.holds.is_empty()
    }

    pub(crate) fn affects_others(&self) -> bool {
        self.consumers.iter().any(|consumer| consumer.affected)
            || !self.unasked.unclaimed.is_empty()
    }
}
