//! Products, their contracts and their documents.

use api::{ContractSummary, HealthState, Page};
use contract::odps;
use search::folded;
use serde::{Deserialize, Serialize};
use store::{Column, FromRow, Row};

use super::outputs::{self, OUTPUTS};
use super::{PortSide, ProductFacts, ProductsArea, key};
use crate::base::contracts::{self, OPEN_INCIDENTS};
use crate::base::db::Store;
use crate::base::{Actor, Error, Paging, Result};

/// Of each side, in a document that the server writes. With more it could not be published.
const MAX_WRITTEN_PORTS: i64 = 1000;

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ProductSummary {
    #[serde(flatten)]
    pub facts: ProductFacts,
    /// The worst of its outputs that are not retired. One that is unknown counts as `unknown`.
    pub health: HealthState,
    /// Of the same outputs.
    pub open_incidents: usize,
    /// How many contracts it offers.
    pub outputs: usize,
}

impl std::ops::Deref for ProductSummary {
    type Target = ProductFacts;

    fn deref(&self) -> &ProductFacts {
        &self.facts
    }
}

impl FromRow for ProductSummary {
    fn from_row(row: &Row) -> store::Result<Self> {
        let worst = <Option<usize> as Column>::named(row, "worst")?;
        Ok(Self {
            facts: ProductFacts::from_row(row)?,
            health: worst.map_or(HealthState::Unknown, |place| HealthState::ALL[place]),
            open_incidents: <usize as Column>::named(row, "open_incidents")?,
            outputs: <usize as Column>::named(row, "outputs")?,
        })
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ProductContract {
    pub id: String,
    /// Null if the catalog has no contract with this id.
    pub contract: Option<ContractSummary>,
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ProductFilter {
    /// The name of a domain, in any case.
    pub domain: Option<String>,
    /// The slug of the owning team.
    pub owner: Option<String>,
}

fn summaries() -> String {
    let places = HealthState::ALL.iter().enumerate();
    let places: String = places
        .map(|(place, state)| format!("WHEN '{}' THEN {place} ", state.as_str()))
        .collect();
    format!(
        "SELECT p.*, (SELECT COUNT(*) FROM ({OUTPUTS}) o) AS outputs,
             (SELECT CAST(MIN(CASE COALESCE(c.health, 'unknown') {places} END) AS BIGINT)
              FROM ({OUTPUTS}) o LEFT JOIN contracts c ON c.id = o.contract
              WHERE COALESCE(c.status, '') <> 'retired') AS worst,
             (SELECT CAST(COALESCE(SUM({OPEN_INCIDENTS}), 0) AS BIGINT)
              FROM ({OUTPUTS}) o LEFT JOIN contracts c ON c.id = o.contract
              WHERE COALESCE(c.status, '') <> 'retired') AS open_incidents
         FROM products p"
    )
}

pub(super) fn not_found(id: &str) -> Error {
    Error::NotFound(format!(
        "There is no data product with the id or the name `{id}`."
    ))
}

/// By its id in any case, or else by its name, as a contract's `dataProduct` has it.
pub(super) async fn find(store: &mut Store, id: &str) -> Result<ProductFacts> {
    if let Some(found) = super::with_id(store, id).await? {
        return Ok(found);
    }
    sql!(
        "SELECT * FROM products WHERE folded_name = $1 ORDER BY folded_id LIMIT 1",
        key(id)
    )
    .optional(store)
    .await?
    .ok_or_else(|| not_found(id))
}

/// The names of the products that have these folded ids.
pub(crate) async fn names_of(store: &mut Store, ids: &[String]) -> Result<Vec<String>> {
    sql!("SELECT name FROM products WHERE folded_id IN [list] ORDER BY folded_id")
        .list(ids)
        .all(store)
        .await
}

/// The inputs include what the contracts that name it are built from, apart from its own.
async fn contract_ids(
    store: &mut Store,
    product: &ProductFacts,
    side: PortSide,
    after: &str,
    most: i64,
) -> Result<Vec<String>> {
    let outputs = outputs::of_first_parameter();
    let page = |all: &str| {
        format!("SELECT contract FROM ({all}) side WHERE contract > $2 ORDER BY contract LIMIT $3")
    };
    match side {
        PortSide::Output => sql!(page(&outputs), product.id, after, most),
        PortSide::Input => sql!(
            page(&format!(
                "SELECT contract FROM product_ports WHERE product = $1 AND side = 'input'
                 UNION SELECT u.upstream
                 FROM product_members named JOIN upstreams u ON u.contract = named.contract
                 WHERE named.folded_name IN ($4, $5)
                   AND named.contract IN ({outputs}) AND u.upstream NOT IN ({outputs})"
            )),
            product.id,
            after,
            most,
            key(&product.id),
            key(&product.name)
        ),
    }
    .all(store)
    .await
}

async fn with_summaries(store: &mut Store, ids: Vec<String>) -> Result<Vec<ProductContract>> {
    let mut summaries = contracts::summaries(store, &ids).await?;
    let with_summary = |id: String| {
        let place = summaries.iter().position(|summary| summary.id == id);
        ProductContract {
            id,
            contract: place.map(|place| summaries.swap_remove(place)),
        }
    };
    Ok(ids.into_iter().map(with_summary).collect())
}

/// A port for each contract. The standard wants its version, so an unknown one is left out.
async fn ports(
    store: &mut Store,
    product: &ProductFacts,
    side: PortSide,
) -> Result<Vec<odps::Port>> {
    let ids = contract_ids(store, product, side, "", MAX_WRITTEN_PORTS).await?;
    let known = with_summaries(store, ids)
        .await?
        .into_iter()
        .filter_map(|entry| entry.contract);
    let port = |ContractSummary { facts, .. }| odps::Port {
        name: facts.title,
        version: Some(facts.version),
        contract: Some(facts.id),
        ..odps::Port::default()
    };
    Ok(known.map(port).collect())
}

impl ProductsArea<'_> {
    /// In the order of their ids.
    pub async fn list(
        self,
        actor: &Actor,
        filter: &ProductFilter,
        paging: &Paging,
    ) -> Result<Page<ProductSummary>> {
        let products = sql!(
            format!(
                "{} WHERE p.folded_id > $1 [filters] ORDER BY p.folded_id LIMIT $2",
                summaries()
            ),
            paging.key(String::new())?,
            paging.rows()
        )
        .filter("p.folded_domain = ?", filter.domain.as_deref().map(folded))
        .filter("p.owner = ?", filter.owner.as_ref())
        .all(&mut self.db.browse(actor).await?)
        .await?;
        Ok(paging.page(products, |product: &ProductSummary| key(&product.id)))
    }

    /// By its id in any case, or else by its name.
    pub async fn get(self, actor: &Actor, id: &str) -> Result<ProductSummary> {
        let mut store = self.db.browse(actor).await?;
        let own_id = find(&mut store, id).await?.id;
        let found = sql!(format!("{} WHERE p.id = $1", summaries()), own_id)
            .optional(&mut store)
            .await?;
        found.ok_or_else(|| not_found(id))
    }

    /// In the order of their ids.
    pub async fn contracts(
        self,
        actor: &Actor,
        id: &str,
        side: PortSide,
        paging: &Paging,
    ) -> Result<Page<ProductContract>> {
        let mut store = self.db.browse(actor).await?;
        let product = find(&mut store, id).await?;
        let ids = contract_ids(
            &mut store,
            &product,
            side,
            &paging.key(String::new())?,
            paging.rows(),
        )
        .await?;
        let contracts = with_summaries(&mut store, ids).await?;
        Ok(paging.page(contracts, |contract: &ProductContract| contract.id.clone()))
    }

    /// The author's text, byte for byte. For a product without one, ODPS made from its contracts.
    pub async fn source(self, actor: &Actor, id: &str) -> Result<Vec<u8>> {
        let mut store = self.db.browse(actor).await?;
        let product = find(&mut store, id).await?;
        if let Some(digest) = &product.digest {
            return contracts::source(&mut store, digest).await;
        }
        let document = odps::Product {
            inputs: ports(&mut store, &product, PortSide::Input).await?,
            outputs: ports(&mut store, &product, PortSide::Output).await?,
            id: product.id,
            name: Some(product.name),
            status: product.status,
            domain: product.domain,
            team: Some(product.owner),
            ..odps::Product::default()
        };
        Ok(odps::write(&document).into_bytes())
    }
}
