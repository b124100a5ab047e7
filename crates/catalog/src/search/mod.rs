//! Full-text search. The index is a disposable view of the database that follows the event log.

mod analysis;
mod document;
mod follow;
mod highlight;
mod index;
mod query;

use std::sync::Arc;

use contract::Contract;
use serde::Serialize;

pub use highlight::{FieldMatch, Marked};
pub(crate) use index::Index;

use crate::access::Action;
use crate::contracts::{self, ContractSummary};
use crate::{Actor, Catalog, Paging, Result, paging};

words! {
    /// What results can be narrowed by. Each can be typed too, as in `owner:payments`.
    pub enum FacetKind {
        Health = "health",
        Pii = "pii",
        Owner = "owner",
        Domain = "domain",
        Product = "product",
        Platform = "platform",
        Status = "status",
    }
}

impl FacetKind {
    pub const ALL: [Self; 7] = [
        Self::Health,
        Self::Pii,
        Self::Owner,
        Self::Domain,
        Self::Product,
        Self::Platform,
        Self::Status,
    ];
}

#[derive(Debug, Clone, Default)]
pub struct Search {
    pub text: String,
    /// Values of one kind are alternatives. Different kinds must all hold.
    pub filters: Vec<(FacetKind, String)>,
}

impl Search {
    pub fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            filters: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct SearchResults {
    pub total: usize,
    /// Best first.
    pub items: Vec<Hit>,
    pub next: Option<String>,
    pub facets: Vec<FacetCount>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct FacetCount {
    pub kind: FacetKind,
    pub value: String,
    pub count: u64,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Hit {
    #[serde(flatten)]
    pub contract: ContractSummary,
    #[serde(skip)]
    pub model: Arc<Contract>,
    #[serde(skip)]
    pub marked_title: Marked,
    #[serde(skip)]
    pub marked_purpose: Marked,
    /// The field that fits the words best.
    #[serde(skip)]
    pub field: Option<FieldMatch>,
}

impl Catalog {
    /// No text is an error. A search first waits for the index to take in every finished write.
    pub async fn search(
        &self,
        actor: &Actor,
        search: &Search,
        paging: &Paging,
    ) -> Result<SearchResults> {
        actor.require(Action::Browse)?;
        let offset = paging.key(0_u32)? as usize;
        let range = offset..offset + paging.size();
        let request = Arc::new(query::Request::parse(search));
        self.update_index().await?;
        let found = match self.shared.index.find(request.clone(), range.clone()).await {
            Ok(found) => found,
            Err(cause) => {
                tracing::warn!("rebuilding the search index, which cannot be read: {cause}");
                self.shared.index.discard().await;
                self.update_index().await?;
                self.shared
                    .index
                    .find(request.clone(), range.clone())
                    .await?
            }
        };

        let mut store = self.read().await?;
        let mut summaries = contracts::summaries(&mut store, &found.ids).await?;
        summaries.sort_by_cached_key(|summary| found.ids.iter().position(|id| *id == summary.id));
        let digests = summaries
            .iter()
            .map(|summary| summary.digest.clone())
            .collect();
        let models = contracts::load_many(&mut store, digests).await?;
        drop(store);
        let mut marker = highlight::Marker::new(&request, found.is_fuzzy);
        let hit = |contract: ContractSummary| {
            let model = models.get(&contract.digest)?.clone();
            Some(Hit {
                marked_title: marker.mark(&contract.title),
                marked_purpose: marker.excerpt(document::purpose(&model)),
                field: marker.best_field(&model),
                contract,
                model,
            })
        };
        Ok(SearchResults {
            total: found.total,
            items: summaries.into_iter().filter_map(hit).collect(),
            next: (range.end < found.total).then(|| paging::cursor(range.end)),
            facets: found.facets,
        })
    }
}
