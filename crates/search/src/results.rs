//! What a search finds.

use std::time::Duration;

use serde::Serialize;

use super::FacetCount;

#[derive(Default)]
pub struct Found {
    pub total: usize,
    pub contracts: Vec<ContractHit>,
    pub products: Vec<ProductHit>,
    pub facets: Vec<FacetCount>,
    /// Words that nothing has, each with what it was taken for.
    pub corrections: Vec<(String, String)>,
    /// No contract has all of the words, so these have most of them.
    pub is_partial: bool,
}

/// What the index says about a contract that is a hit.
#[derive(Clone, Default)]
pub struct ContractHit {
    pub id: String,
    pub title: Marked,
    pub purpose: Marked,
    pub field: Option<FieldMatch>,
    pub tags: Vec<Marked>,
    pub objects: Vec<Marked>,
    pub platform: Option<String>,
    pub freshness: Option<Duration>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ProductHit {
    pub id: String,
    pub name: String,
    pub owner: String,
    pub domain: Option<String>,
    #[serde(skip)]
    pub marked_name: Marked,
    #[serde(skip)]
    pub marked_purpose: Marked,
}

/// Pieces of a text, each with whether it is marked.
pub type Marked = Vec<(String, bool)>;

#[derive(Debug, Clone)]
pub struct FieldMatch {
    pub path: String,
    pub name: Marked,
    pub business_name: Marked,
    /// The term that it links to, if the words led there.
    pub term: Marked,
    pub meaning: Marked,
}
