//! The products that contracts name. One that nobody has published exists while it is named.

use contract::{Contract, Status, odps};

use super::{MAX_NAME_LENGTH, key, owners, upgrade};
use crate::base::contracts::{self, Transition};
use crate::base::db::Tx;
use crate::base::timers::Timer;
use crate::base::{Result, input};

const GATHERED_AT_ONCE: i64 = 100;

pub(crate) async fn follow_version(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    let new = transition.new;
    match transition.either(|model| model.data_product.is_some()) {
        true => sync(tx, &new.id, &new.owner, &new.model).await,
        false => Ok(()),
    }
}

/// Makes the contract a member of the product that it names, and of no other.
async fn sync(tx: &mut Tx, id: &str, owner: &str, model: &Contract) -> Result<()> {
    let name = model
        .data_product
        .as_deref()
        .filter(|_| model.status != Status::Retired);
    let name = name.and_then(|name| input::url_segment("product", name, MAX_NAME_LENGTH).ok());
    let before: Option<String> = sql!(
        "DELETE FROM product_members WHERE contract = $1 RETURNING folded_name",
        id
    )
    .optional(tx)
    .await?;
    let now = name.as_deref().map(key);
    if let Some(now) = &now {
        sql!(
            "INSERT INTO product_members (contract, name, folded_name, domain) VALUES ($1, $2, $3, $4)",
            id,
            name,
            now,
            model.domain.as_deref().map(str::trim)
        )
        .run(tx)
        .await?;
        settle(tx, now, owner).await?;
    }
    match before {
        Some(before) if Some(&before) != now.as_ref() => settle(tx, &before, owner).await,
        _ => Ok(()),
    }
}

/// After a contract has got a new owner. A product without a document goes along with the last of
/// its team's contracts.
pub(crate) async fn follow_transfer(tx: &mut Tx, id: &str, from: &str, to: &str) -> Result<()> {
    let named = sql!(
        "SELECT folded_name FROM product_members WHERE contract = $1",
        id
    );
    let Some(name): Option<String> = named.optional(tx).await? else {
        return Ok(());
    };
    let product = super::with_id(tx, &name).await?;
    let product = product.filter(|product| product.digest.is_none() && product.owner == from);
    match product {
        Some(product) if first_member(tx, &name, Some(from)).await?.is_none() => {
            owners::give(tx, &product, to).await
        }
        _ => settle(tx, &name, to).await,
    }
}

/// The name as its first contract spells it, and that contract's domain. `None` if a document has
/// the name.
async fn first_member(
    tx: &mut Tx,
    folded_name: &str,
    team: Option<&str>,
) -> Result<Option<(String, Option<String>)>> {
    sql!(
        "SELECT m.name, m.domain FROM product_members m JOIN contracts c ON c.id = m.contract
         WHERE m.folded_name = $1 [filters] AND NOT EXISTS (SELECT id FROM products
             WHERE (folded_id = $1 OR folded_name = $1) AND digest IS NOT NULL)
         ORDER BY m.contract LIMIT 1",
        folded_name
    )
    .filter("c.owner = ?", team)
    .optional(tx)
    .await
}

/// Makes, changes or removes the product that exists only by this name. A new one is `founder`'s.
/// It stays with its team while any contract names it, so that no other team gets it by waiting.
pub(super) async fn settle(tx: &mut Tx, folded_name: &str, founder: &str) -> Result<()> {
    type Facts = (String, String, Option<String>);
    let present: Option<Facts> = sql!(
        "SELECT id, owner, domain FROM products WHERE folded_id = $1 AND digest IS NULL",
        folded_name
    )
    .optional(tx)
    .await?;
    let owner = present.as_ref().map_or(founder, |(_, owner, _)| owner);
    let wanted = match first_member(tx, folded_name, Some(owner)).await? {
        Some((id, domain)) => Some((id, owner.to_owned(), domain)),
        None => {
            let foreign = first_member(tx, folded_name, None).await?;
            foreign.map(|(id, _)| present.clone().unwrap_or((id, owner.to_owned(), None)))
        }
    };
    if wanted == present {
        return Ok(());
    }
    if let Some((id, ..)) = present {
        super::delete(tx, &id).await?;
    }
    let Some((id, owner, domain)) = wanted else {
        return Ok(());
    };
    let product = odps::Product {
        id,
        status: Status::Active.as_str().to_owned(),
        domain,
        ..odps::Product::default()
    };
    super::insert(tx, &product, &owner, None).await
}

/// Reads the next few of the contracts that were published before there were products.
pub(crate) async fn gather(tx: &mut Tx, after: &str) -> Result<()> {
    let contracts: Vec<(String, Box<[u8]>)> = sql!(
        "SELECT v.contract, d.source FROM versions v JOIN documents d ON d.digest = v.digest
         WHERE v.contract > $1 AND v.state = 'current' ORDER BY v.contract LIMIT $2",
        after,
        GATHERED_AT_ONCE
    )
    .all(tx)
    .await?;
    let Some((last, _)) = contracts.last() else {
        // They were read in the order of their ids, which says nothing about who was first.
        return upgrade::give_to_first_teams(tx).await;
    };
    let now = tx.now;
    Timer::Products.set(tx, last, Some(now)).await?;
    let read = move || -> Vec<(String, Contract)> {
        let read = |(id, source): (String, Box<[u8]>)| {
            Some((
                id,
                contract::read(&crate::base::contracts::with_mark(&source))
                    .ok()?
                    .contract,
            ))
        };
        contracts
            .into_iter()
            .filter_map(read)
            .filter(|(_, model)| model.data_product.is_some())
            .collect()
    };
    for (id, model) in tokio::task::spawn_blocking(read).await? {
        let owner = contracts::owner(tx, &id).await?;
        sync(tx, &id, &owner, &model).await?;
    }
    Ok(())
}
