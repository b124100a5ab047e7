//! Full-text search. The index is a disposable view of the database that follows the event log.

mod analysis;
mod compounds;
mod document;
mod domains;
mod feed;
mod files;
mod follow;
mod highlight;
mod index;
mod labels;
mod matching;
mod meanwhile;
mod order;
mod query;
mod ranking;
mod snapshot;
mod synonyms;
mod terms;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

pub use domains::Domain;
pub use highlight::{FieldMatch, Marked};
pub(crate) use index::Index;
pub(crate) use labels::folded;
pub(crate) use matching::{select_matching, select_matching_keys};
pub use order::SortOrder;
pub use synonyms::TermHit;

use crate::access::Action;
use crate::contracts::{self, ContractSummary};
use crate::{Actor, Catalog, Error, Paging, Result, paging};
use ranking::{Found, Request};

/// A longer page of hits is not kept for the next to ask.
const LONGEST_CACHED: usize = 50;

words! {
    /// What results can be narrowed by. Each can be typed too, as in `owner:payments`.
    pub enum FacetKind {
        Health = "health",
        Incident = "incident",
        Pii = "pii",
        Owner = "owner",
        Domain = "domain",
        Product = "product",
        Platform = "platform",
        Status = "status",
    }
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
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Search {
    pub text: String,
    /// Values of one kind are alternatives. Different kinds must all hold.
    pub filters: Vec<(FacetKind, String)>,
    pub order: SortOrder,
}

impl Search {
    pub fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            ..Self::default()
        }
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct SearchResults {
    /// How many contracts fit.
    pub total: usize,
    /// Contracts, best first unless another order is asked for.
    pub items: Vec<Hit>,
    pub next: Option<String>,
    pub facets: Vec<FacetCount>,
    /// On the first page, up to three data products that have the words.
    pub products: Vec<ProductHit>,
    /// On the first page of a search without filters, up to three terms of the glossary.
    pub terms: Vec<TermHit>,
    /// No contract has all of the words, so these have most of them.
    pub partial: bool,
    /// The index is being built. Until that is done, hits may be missing.
    pub catching_up: bool,
    /// Words that nothing has, each with what it was taken for.
    #[serde(skip)]
    pub corrections: Vec<(String, String)>,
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

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Hit {
    #[serde(flatten)]
    pub contract: ContractSummary,
    #[serde(skip)]
    pub marked_title: Marked,
    #[serde(skip)]
    pub marked_purpose: Marked,
    /// The field that fits the words best.
    #[serde(skip)]
    pub field: Option<FieldMatch>,
    /// The tags that have one of the words.
    #[serde(skip)]
    pub marked_tags: Vec<Marked>,
    /// The business names of its objects that have one of the words.
    #[serde(skip)]
    pub marked_objects: Vec<Marked>,
    /// The kind of its production server.
    #[serde(skip)]
    pub platform: Option<String>,
    /// How old its data may be.
    #[serde(skip)]
    pub freshness: Option<Duration>,
}

impl Hit {
    /// One line of the contract's purpose, as plain text.
    pub fn purpose(&self) -> Option<String> {
        let pieces = self.marked_purpose.iter().map(|(piece, _)| piece.as_str());
        Some(String::from_iter(pieces)).filter(|line| !line.is_empty())
    }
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

impl Catalog {
    /// No text is an error. A search has the actor's own writes, and as a rule all others too.
    pub async fn search(
        &self,
        actor: &Actor,
        search: &Search,
        paging: &Paging,
    ) -> Result<SearchResults> {
        self.search_for(actor, search, paging, true).await
    }

    /// The same hits for less work, with only their `contract` filled in for certain.
    pub async fn search_unmarked(
        &self,
        actor: &Actor,
        search: &Search,
        paging: &Paging,
    ) -> Result<SearchResults> {
        self.search_for(actor, search, paging, false).await
    }

    async fn search_for(
        &self,
        actor: &Actor,
        search: &Search,
        paging: &Paging,
        is_shown: bool,
    ) -> Result<SearchResults> {
        actor.require(Action::Browse)?;
        let offset = paging.key(0_u32)? as usize;
        let range = offset..offset + paging.size();
        let mut search = search.sorted_out();
        self.add_product_names(&mut search).await?;
        let (mut synonyms, mut terms) = (Vec::new(), Vec::new());
        if !search.text.is_empty() {
            let mut store = self.read().await?;
            let thesaurus = self.thesaurus(&mut store).await?;
            synonyms = synonyms::of(&thesaurus, &search.text);
            if offset == 0 && search.filters.is_empty() {
                terms = synonyms::hits(&mut store, &thesaurus, &search.text).await?;
            }
        }
        let request = Request {
            search,
            synonyms,
            range: range.clone(),
            is_shown,
        };
        let (found, catching_up) = match self.ask_index(actor, &request).await? {
            Some(answer) => answer,
            None => {
                let found =
                    meanwhile::find(&mut self.read().await?, &request.search, range.clone())
                        .await?;
                (Arc::new(found), true)
            }
        };

        let ids: Vec<String> = found
            .contracts
            .iter()
            .map(|shown| shown.id.clone())
            .collect();
        let summaries = contracts::summaries(&mut self.read().await?, &ids).await?;
        let mut summaries: HashMap<_, _> = summaries
            .into_iter()
            .map(|summary| (summary.id.clone(), summary))
            .collect();
        let items = found.contracts.iter().cloned().filter_map(|shown| {
            Some(Hit {
                contract: summaries.remove(&shown.id)?,
                marked_title: shown.title,
                marked_purpose: shown.purpose,
                field: shown.field,
                marked_tags: shown.tags,
                marked_objects: shown.objects,
                platform: shown.platform,
                freshness: shown.freshness,
            })
        });
        Ok(SearchResults {
            total: found.total,
            items: items.collect(),
            next: (range.end < found.total).then(|| paging::cursor(range.end)),
            facets: found.facets.clone(),
            products: found.products.clone(),
            terms,
            partial: found.is_partial,
            catching_up,
            corrections: found.corrections.clone(),
        })
    }

    /// The index knows a product by its name, so that the facet lists it once. An id will do too.
    async fn add_product_names(&self, search: &mut Search) -> Result<()> {
        let asked = search.filters.iter();
        let asked = asked.filter(|(kind, _)| *kind == FacetKind::Product);
        let ids = Vec::from_iter(asked.map(|(_, id)| id.clone()));
        if !ids.is_empty() {
            for name in crate::products::names_of(&mut self.read().await?, &ids).await? {
                let filter = (FacetKind::Product, folded(&name));
                if !search.filters.contains(&filter) {
                    search.filters.push(filter);
                }
            }
        }
        Ok(())
    }

    /// With whether the index is far behind. One that turns out damaged is rebuilt and asked again.
    async fn ask_index(
        &self,
        actor: &Actor,
        request: &Request,
    ) -> Result<Option<(Arc<Found>, bool)>> {
        for _ in 0..2 {
            let Some((snapshot, is_behind)) = self.index_for(actor).await? else {
                break;
            };
            if let Some(found) = snapshot.answers.get(request) {
                return Ok(Some((found, is_behind)));
            }
            let request = request.clone();
            let find = move || {
                let found = Arc::new(snapshot.find(&request)?);
                if request.range.len() <= LONGEST_CACHED {
                    snapshot.answers.insert(request, found.clone());
                }
                Ok::<_, Error>(found)
            };
            // A panic is a fault of this search, which a rebuild would not cure.
            match tokio::task::spawn_blocking(find).await? {
                Ok(found) => return Ok(Some((found, is_behind))),
                Err(cause) => self.shared.index.discard(&cause),
            }
        }
        Ok(None)
    }
}
