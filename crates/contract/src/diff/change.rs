//! The result of a diff.

use serde::{Deserialize, Serialize};

use super::RuleId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    None,
    Safe,
    Risky,
    Breaking,
}

impl Level {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Safe => "safe",
            Self::Risky => "risky",
            Self::Breaking => "breaking",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bump {
    None,
    Patch,
    Minor,
    Major,
}

impl Bump {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Patch => "patch",
            Self::Minor => "minor",
            Self::Major => "major",
        }
    }
}

/// One difference between two contracts. `rule`, `path`, `subject`, `renamed_to`, `before` and
/// `after` identify it, whichever way the documents were spelled.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub rule: RuleId,
    pub level: Level,
    pub bump: Bump,
    /// In the old names, or the new ones for an addition. Empty for the whole contract.
    pub path: String,
    /// Identifiers are in backticks.
    pub message: String,
    pub hint: Option<String>,
    /// The new full path of a renamed field or object.
    pub renamed_to: Option<String>,
    /// Whether the rename is a guess: nothing in the documents declares it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inferred: bool,
    /// Tells apart two changes of one rule at one path: which bound, server or quality rule.
    pub subject: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Change {
    pub(super) fn about(&mut self, subject: &str) -> &mut Self {
        self.subject = Some(super::canonical::short(subject));
        self
    }

    pub(super) fn values(&mut self, before: Option<&str>, after: Option<&str>) -> &mut Self {
        self.before = before.map(super::canonical::short);
        self.after = after.map(super::canonical::short);
        self
    }
}

/// The changes, gravest first and otherwise in document order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diff {
    pub changes: Vec<Change>,
}

impl Diff {
    pub fn level(&self) -> Level {
        self.changes
            .iter()
            .map(|change| change.level)
            .max()
            .unwrap_or(Level::None)
    }

    pub fn bump(&self) -> Bump {
        self.changes
            .iter()
            .map(|change| change.bump)
            .max()
            .unwrap_or(Bump::None)
    }

    pub fn breaking(&self) -> impl Iterator<Item = &Change> {
        self.changes
            .iter()
            .filter(|change| change.level == Level::Breaking)
    }
}
