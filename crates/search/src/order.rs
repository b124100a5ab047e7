//! The orders in which the hits can come. Equals come in the order of their names.

use serde::Deserialize;

use super::snapshot::Row;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum SortOrder {
    /// The best match first. Without words, the same as `readers`.
    #[default]
    Relevance,
    /// Those in force first, and then by how many other teams subscribe.
    Readers,
    Name,
    /// The last to be published first.
    Updated,
}

impl SortOrder {
    const ALL: [Self; 4] = [Self::Relevance, Self::Readers, Self::Name, Self::Updated];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Relevance => "relevance",
            Self::Readers => "readers",
            Self::Name => "name",
            Self::Updated => "updated",
        }
    }

    pub fn parse(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|own| own.as_str() == word)
    }

    /// The order that applies, since nothing is relevant to no words.
    pub fn in_effect(self, has_words: bool) -> Self {
        match self {
            Self::Relevance if !has_words => Self::Readers,
            other => other,
        }
    }

    /// The higher, the earlier.
    pub(super) fn rank(self, row: &Row, score: f32) -> u32 {
        match self {
            // The bits of numbers that are not negative have the order of the numbers.
            Self::Relevance => (score * row.standing).to_bits(),
            Self::Readers => row.popularity,
            Self::Name => 0,
            Self::Updated => row.published_at,
        }
    }
}
