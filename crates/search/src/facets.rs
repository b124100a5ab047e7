//! What results can be narrowed by.

use serde::Serialize;

use super::labels::folded;

/// What results can be narrowed by. Each can be typed too, as in `owner:payments`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum FacetKind {
    Health,
    Incident,
    Pii,
    Owner,
    Domain,
    Product,
    Platform,
    Status,
}

impl FacetKind {
    pub const ALL: [Self; 8] = [
        Self::Health,
        Self::Incident,
        Self::Pii,
        Self::Owner,
        Self::Domain,
        Self::Product,
        Self::Platform,
        Self::Status,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Health => "health",
            Self::Incident => "incident",
            Self::Pii => "pii",
            Self::Owner => "owner",
            Self::Domain => "domain",
            Self::Product => "product",
            Self::Platform => "platform",
            Self::Status => "status",
        }
    }

    pub fn parse(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|own| own.as_str() == word)
    }

    /// Its name in any case, or `team` for the owner.
    pub fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "team" => Some(Self::Owner),
            name => Self::parse(name),
        }
    }

    /// The value as the index has it.
    pub(super) fn value(self, typed: &str) -> String {
        let value = folded(typed);
        match (self, value.as_str()) {
            (Self::Pii, "yes") => "true".to_owned(),
            (Self::Pii, "no") => "false".to_owned(),
            _ => value,
        }
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct FacetCount {
    pub kind: FacetKind,
    /// In lower case.
    pub value: String,
    /// The value as a contract spells it.
    pub label: String,
    pub count: u64,
}
