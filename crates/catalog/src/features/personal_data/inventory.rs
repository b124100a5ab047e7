//! Where the personal data is, who reads it, and where it flows.

use std::collections::{BTreeSet, HashMap, HashSet};

use api::{Page, ReviewState};
use serde::Serialize;

use super::reading::{self, Order};
use super::{PersonalDataArea, PiiReview, ReviewFilter};
use crate::base::access::Action;
use crate::base::db::Store;
use crate::base::lineage::{Direction, links};
use crate::base::{Actor, Paging, Result, contracts};
use crate::features::subscriptions::{self, FieldIndex};

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct InventoryEntry {
    #[serde(flatten)]
    pub review: PiiReview,
    pub readers: Vec<PiiReader>,
    /// The ids of the contracts that are built from its contract and may read the field.
    pub downstream: Vec<String>,
    /// Fields of the same name in those contracts that are not declared as personal data.
    pub unflagged_downstream: Vec<DownstreamField>,
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct PiiReader {
        pub team: String,
        pub name: String,
        pub purpose: String,
        /// Null where the subscription needs no review.
        pub access: Option<ReviewState>,
        #[serde(skip)]
        contract: String,
        #[serde(skip)]
        fields: Vec<String>,
        #[serde(skip)]
        downstream: Option<String>,
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct DownstreamField {
    pub contract: String,
    pub path: String,
}

record! {
    /// What a search of the inventory finds a reader by.
    struct ReaderName {
        contract: String,
        team: String,
        team_name: String,
        purpose: String,
        fields: Vec<String>,
        index: FieldIndex = FieldIndex::default(),
    }
}

/// A contract that is built from another, with the paths of its unflagged fields by name.
struct Downstream {
    id: String,
    unflagged: HashMap<String, Vec<String>>,
}

impl PersonalDataArea<'_> {
    /// The fields of the current versions. Dismissed suspicions are left out unless asked for.
    pub async fn pii_inventory(
        self,
        actor: &Actor,
        filter: &ReviewFilter,
        paging: &Paging,
    ) -> Result<Page<InventoryEntry>> {
        actor.require(Action::ReadInternal)?;
        let condition = match filter.state {
            Some(_) => "r.stage = 'live'",
            None => "r.stage = 'live' AND r.state <> 'dismissed'",
        };
        let mut store = self.db.read().await?;
        let readers = match filter.matcher().is_blank() {
            true => HashMap::new(),
            false => reader_names(&mut store).await?,
        };
        let texts = |review: &PiiReview| {
            let mut texts = review.texts();
            for reader in readers.get(&review.contract).into_iter().flatten() {
                if reader.index.reads(&reader.fields, &review.path) {
                    texts.extend(
                        [&reader.team, &reader.team_name, &reader.purpose].map(String::clone),
                    );
                }
            }
            texts
        };
        let list = (condition, Order::Oldest);
        let Page { items, next } = reading::select(&mut store, list, filter, paging, texts).await?;
        Ok(Page {
            items: entries(&mut store, items).await?,
            next,
        })
    }

    /// Any review, with the readers of its field.
    pub async fn pii_entry(self, actor: &Actor, id: i64) -> Result<InventoryEntry> {
        let review = self.pii_review(actor, id).await?;
        let mut found = entries(&mut self.db.read().await?, vec![review]).await?;
        found.pop().ok_or_else(|| reading::not_found(id))
    }
}

/// By contract.
async fn reader_names(store: &mut Store) -> Result<HashMap<String, Vec<ReaderName>>> {
    let found: Vec<ReaderName> = sql!(
        "SELECT s.contract, s.team, t.name AS team_name, s.purpose, s.fields
         FROM subscriptions s JOIN teams t ON t.slug = s.team
         WHERE s.contract IN (SELECT contract FROM pii_reviews WHERE stage = 'live')"
    )
    .all(store)
    .await?;
    let mut readers: HashMap<String, Vec<ReaderName>> = HashMap::new();
    for reader in found {
        readers
            .entry(reader.contract.clone())
            .or_default()
            .push(reader);
    }
    Ok(readers)
}

async fn entries(store: &mut Store, reviews: Vec<PiiReview>) -> Result<Vec<InventoryEntry>> {
    let ids: BTreeSet<String> = reviews
        .iter()
        .map(|review| review.contract.clone())
        .collect();
    let found: Vec<PiiReader> = sql!(
        "SELECT s.*, a.state AS access FROM subscriptions s
         LEFT JOIN access_reviews a ON a.subscription = s.id AND a.closed_at IS NULL
         WHERE s.contract IN [list] ORDER BY s.team, s.name"
    )
    .list(&ids)
    .all(store)
    .await?;
    let mut readers: HashMap<&str, Vec<&PiiReader>> = HashMap::new();
    for reader in &found {
        readers.entry(&reader.contract).or_default().push(reader);
    }
    let downstream = downstream_of(store, &ids).await?;
    let entry = |review: PiiReview| {
        let reads = |reader: &&PiiReader| subscriptions::reads(&reader.fields, &review.path);
        let (reading, others): (Vec<&PiiReader>, Vec<_>) = readers
            .get(review.contract.as_str())
            .into_iter()
            .flatten()
            .copied()
            .partition(reads);
        // A contract that says which fields it takes, and not this one, does not receive it.
        let spared: HashSet<&String> = others
            .iter()
            .filter_map(|reader| reader.downstream.as_ref())
            .collect();
        let mut entry = InventoryEntry {
            readers: reading.into_iter().cloned().collect(),
            downstream: Vec::new(),
            unflagged_downstream: Vec::new(),
            review: review.clone(),
        };
        let name = plain_name(&review.path);
        for built in downstream
            .get(&review.contract)
            .into_iter()
            .flatten()
            .filter(|built| !spared.contains(&built.id))
        {
            entry.downstream.push(built.id.clone());
            let paths = built
                .unflagged
                .get(&name)
                .filter(|_| review.confirmed)
                .into_iter()
                .flatten();
            entry
                .unflagged_downstream
                .extend(paths.map(|path| DownstreamField {
                    contract: built.id.clone(),
                    path: path.clone(),
                }));
        }
        entry
    };
    Ok(reviews.into_iter().map(entry).collect())
}

async fn downstream_of(
    store: &mut Store,
    ids: &BTreeSet<String>,
) -> Result<HashMap<String, Vec<Downstream>>> {
    let links: Vec<(String, String, String)> = sql!(format!(
        "SELECT l.near, l.far, v.digest FROM ({}) l JOIN contracts c ON c.id = l.far
         JOIN versions v ON v.contract = c.id AND v.state = 'current'
         WHERE c.status <> 'retired' ORDER BY l.far",
        links(Direction::Downstream)
    ))
    .list(ids)
    .all(store)
    .await?;
    let mut found: HashMap<String, Vec<Downstream>> = HashMap::new();
    for links in links.chunks(1000) {
        let models = contracts::load_many(
            store,
            links.iter().map(|(.., digest)| digest.clone()).collect(),
        )
        .await?;
        for (upstream, id, digest) in links {
            let mut unflagged: HashMap<String, Vec<String>> = HashMap::new();
            for at in models
                .get(digest)
                .into_iter()
                .flat_map(|model| model.fields())
            {
                if at.field.declared_pii().is_none() {
                    unflagged
                        .entry(plain_name(&at.path))
                        .or_default()
                        .push(at.path);
                }
            }
            found.entry(upstream.clone()).or_default().push(Downstream {
                id: id.clone(),
                unflagged,
            });
        }
    }
    Ok(found)
}

/// The last name of a path, the same in every naming style.
fn plain_name(path: &str) -> String {
    let name = path.rsplit('.').next().unwrap_or(path).chars();
    name.filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}
