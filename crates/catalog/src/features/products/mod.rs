//! Data products: those published as ODPS, and those that contracts only name by `dataProduct`.

mod members;
mod outputs;
mod owners;
mod publishing;
mod reading;
mod upgrade;

use std::collections::BTreeSet;

use contract::odps;
use jiff::Timestamp;
use search::folded;
use serde::Serialize;
use store::Json;

pub(crate) use members::{follow_transfer, follow_version, gather};
pub use outputs::ProductLink;
pub(crate) use outputs::{of_contracts, outputs_changed_since, warn};
pub(crate) use reading::names_of;
pub use reading::{ProductContract, ProductFilter, ProductSummary};
pub(crate) use upgrade::restore_owners;

use crate::base::Result;
use crate::base::db::{Db, Store, Tx};

/// Data products.
#[derive(Clone, Copy)]
pub struct ProductsArea<'a> {
    pub(crate) db: &'a Db,
}

const MAX_NAME_LENGTH: usize = 255;
const MAX_LISTED_PURPOSE_LENGTH: usize = 2000;

words! {
    pub enum PortSide {
        /// What the product is made from.
        Input = "input",
        /// What it offers.
        Output = "output",
    }
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct ProductFacts {
        pub id: String,
        pub name: String,
        pub version: Option<String>,
        pub status: String,
        pub owner: String,
        pub domain: Option<String>,
        /// Its first 2,000 bytes.
        pub purpose: Option<String>,
        pub tags: Vec<String>,
        /// Null if it has no document, and exists only because contracts name it.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub published_at: Option<Timestamp>,
        #[serde(skip)]
        pub(crate) digest: Option<String>,
    }
}

fn key(name: &str) -> String {
    name.trim().to_lowercase()
}

async fn with_id(store: &mut Store, id: &str) -> Result<Option<ProductFacts>> {
    sql!("SELECT * FROM products WHERE folded_id = $1", key(id))
        .optional(store)
        .await
}

/// The side and the contract of each port.
fn ports(product: &odps::Product) -> BTreeSet<(&'static str, String)> {
    let (input, output) = (PortSide::Input.as_str(), PortSide::Output.as_str());
    let mut all = BTreeSet::new();
    for (side, ports) in [(input, &product.inputs), (output, &product.outputs)] {
        for port in ports {
            all.extend(port.contract.clone().map(|id| (side, id)));
            all.extend(port.made_from.iter().map(|(id, _)| (input, id.clone())));
        }
    }
    all
}

async fn insert(
    tx: &mut Tx,
    product: &odps::Product,
    owner: &str,
    digest: Option<&str>,
) -> Result<()> {
    let purpose = product.purpose.as_deref();
    sql!(
        "INSERT INTO products (id, name, folded_id, folded_name, folded_domain, owner, digest,
             version, status, domain, purpose, tags, published_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
        product.id,
        product.title(),
        key(&product.id),
        key(product.title()),
        product.domain.as_deref().map(folded),
        owner,
        digest,
        product.version,
        product.status,
        product.domain,
        purpose.map(|text| &text[..text.floor_char_boundary(MAX_LISTED_PURPOSE_LENGTH)]),
        Json(&product.tags),
        digest.map(|_| tx.now)
    )
    .run(tx)
    .await?;
    for (side, contract) in ports(product) {
        sql!(
            "INSERT INTO product_ports (product, side, contract) VALUES ($1, $2, $3)",
            product.id,
            side,
            contract
        )
        .run(tx)
        .await?;
    }
    note_change(tx, &product.id).await
}

async fn delete(tx: &mut Tx, id: &str) -> Result<()> {
    note_change(tx, id).await?;
    sql!("DELETE FROM product_ports WHERE product = $1", id)
        .run(tx)
        .await?;
    sql!("DELETE FROM products WHERE id = $1", id)
        .run(tx)
        .await
        .map(drop)
}

async fn note_change(tx: &mut Tx, id: &str) -> Result<()> {
    let number = tx.next_number("products").await?;
    outputs::note_change(tx, id, number).await?;
    sql!(
        "INSERT INTO product_changes (product, number) VALUES ($1, $2)
         ON CONFLICT (product) DO UPDATE SET number = excluded.number",
        id,
        number
    )
    .run(tx)
    .await
    .map(drop)
}

/// The ids and numbers of the next changes, and those of their products that still exist.
pub(crate) async fn changed_since(
    store: &mut Store,
    number: i64,
    most: usize,
) -> Result<(Vec<(String, i64)>, Vec<ProductFacts>)> {
    let changed: Vec<(String, i64)> = sql!(
        "SELECT product, number FROM product_changes WHERE number > $1 ORDER BY number LIMIT $2",
        number,
        most as i64
    )
    .all(store)
    .await?;
    let ids: Vec<String> = changed.iter().map(|(id, _)| id.clone()).collect();
    let present = sql!("SELECT * FROM products WHERE id IN [list]")
        .list(ids)
        .all(store)
        .await?;
    Ok((changed, present))
}
