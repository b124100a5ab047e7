//! The orders in which the hits can come. Equals come in the order of their names.

use super::snapshot::Row;

words! {
    #[derive(Default)]
    pub enum SortOrder {
        /// The best match first. Without words, the same as `readers`.
        #[default]
        Relevance = "relevance",
        /// Those in force first, and then by how many other teams subscribe.
        Readers = "readers",
        Name = "name",
        /// The last to be published first.
        Updated = "updated",
    }
}

impl SortOrder {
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
