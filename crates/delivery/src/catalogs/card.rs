//! What a table shows, in no catalog's terms.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::Skip;

/// Lists in a property are cut short after this many lines.
const MAX_LINES: usize = 50;
const MAX_ORIGIN_LENGTH: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tag {
    Pii,
    Deprecated,
    ChangeProposed,
}

impl Tag {
    pub(super) const ALL: [Self; 3] = [Self::Pii, Self::Deprecated, Self::ChangeProposed];

    pub(super) fn key(self) -> &'static str {
        match self {
            Self::Pii => "PII",
            Self::Deprecated => "Deprecated",
            Self::ChangeProposed => "ChangeProposed",
        }
    }

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Pii => "Countersign PII",
            Self::Deprecated => "Countersign Deprecated",
            Self::ChangeProposed => "Countersign Change proposed",
        }
    }

    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Pii => "Holds personal data. Countersign sets and removes this tag.",
            Self::Deprecated => {
                "Its contract deprecates it. Countersign sets and removes this tag."
            }
            Self::ChangeProposed => {
                "An open proposal would change it. Countersign sets and removes this tag."
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    pub text: String,
    pub url: Option<String>,
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self { text, url: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
    Unknown,
}

#[derive(Debug, Clone)]
pub struct Health {
    pub outcome: Outcome,
    pub summary: String,
    pub url: String,
}

/// An empty one takes everything back.
#[derive(Debug, Default)]
pub struct Card {
    pub contracts: BTreeSet<Line>,
    pub owners: BTreeSet<Line>,
    pub proposals: BTreeSet<Line>,
    pub personal: BTreeSet<Line>,
    pub deprecated: BTreeSet<Line>,
    /// `None` until something has checked the table.
    pub health: Option<Health>,
    pub tags: BTreeSet<Tag>,
    /// By the column's path, such as `address.city`.
    pub columns: BTreeMap<String, BTreeSet<Tag>>,
    /// This server's address, and the one that it had when it last wrote to the table.
    pub origins: Vec<String>,
}

/// One of the properties that we define there.
pub(super) struct Property {
    pub(super) key: &'static str,
    pub(super) label: &'static str,
    lines: fn(&Card) -> Vec<Line>,
}

pub(super) const ABOUT_PROPERTY: &str = "Kept by Countersign, which replaces what is typed here.";
pub(super) const ABOUT_HEALTH: &str = "Keeps the promises of its data contract";

/// Each table that shows anything has this one.
pub(super) const CONTRACT: Property = Property {
    key: "Contract",
    label: "Data contract",
    lines: |card| card.contracts.iter().cloned().collect(),
};

pub(super) const PROPERTIES: [Property; 6] = [
    CONTRACT,
    Property {
        key: "Owner",
        label: "Contract owner",
        lines: |card| card.owners.iter().cloned().collect(),
    },
    Property {
        key: "Health",
        label: "Contract health",
        lines: |card| Vec::from_iter(card.health.as_ref().map(|own| own.summary.clone().into())),
    },
    Property {
        key: "Proposal",
        label: "Proposed change",
        lines: |card| card.proposals.iter().cloned().collect(),
    },
    Property {
        key: "PersonalData",
        label: "Personal data",
        lines: |card| card.personal.iter().cloned().collect(),
    },
    Property {
        key: "Deprecated",
        label: "Deprecated fields",
        lines: |card| card.deprecated.iter().cloned().collect(),
    },
];

impl Property {
    pub(super) fn lines(&self, card: &Card) -> Vec<Line> {
        let mut lines = (self.lines)(card);
        if lines.len() > MAX_LINES {
            let rest = lines.split_off(MAX_LINES).len();
            lines.push(format!("and {rest} more").into());
        }
        lines
    }
}

impl Card {
    pub fn is_empty(&self) -> bool {
        self.contracts.is_empty()
    }

    /// Says so if the links in Countersign's entries on the table lead only to another server.
    pub(super) fn taken<'a>(&self, links: impl IntoIterator<Item = &'a str>) -> Option<Skip> {
        let origins = links.into_iter().filter_map(|link| {
            let (origin, _) = link.rsplit_once("/contracts/")?;
            let is_plain = origin.len() <= MAX_ORIGIN_LENGTH && !origin.contains(char::is_control);
            is_plain.then(|| origin.to_owned())
        });
        let mut origins = Vec::from_iter(origins);
        let is_ours = origins.iter().any(|own| self.origins.contains(own));
        origins.pop().filter(|_| !is_ours).map(Skip::Taken)
    }

    /// The tags of each of the table's columns. A name in another case counts, unless the table
    /// also has the name as the contract spells it.
    pub(super) fn tags_of<'a>(
        &self,
        columns: impl Iterator<Item = &'a str> + Clone,
    ) -> Vec<BTreeSet<Tag>> {
        let exact: HashSet<&str> = columns.clone().collect();
        let mut respelt = HashMap::<String, BTreeSet<Tag>>::new();
        for (path, tags) in &self.columns {
            if !exact.contains(path.as_str()) {
                respelt.entry(path.to_lowercase()).or_default().extend(tags);
            }
        }
        let tags = |path: &str| {
            let found = [self.columns.get(path), respelt.get(&path.to_lowercase())];
            found.into_iter().flatten().flatten().copied().collect()
        };
        columns.map(tags).collect()
    }
}
