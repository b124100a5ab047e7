//! Gives each product to the team that named or published it first. An earlier release gave it to
//! whoever sent a document, or else to the owner of the contract with the first id.

use std::collections::HashMap;

use contract::Status;
use jiff::Timestamp;

use super::{ProductFacts, key, owners};
use crate::base::audit::EventKind;
use crate::base::db::{Db, Tx};
use crate::base::{Actor, Result, contracts};

/// A time in which a contract or a document had the product's name.
struct Claim {
    from: Timestamp,
    until: Option<Timestamp>,
    /// `None` for the document.
    contract: Option<String>,
    /// Whose it is today.
    team: String,
}

/// Once, before the server answers anybody.
pub(crate) async fn restore_owners(db: &Db) -> Result<()> {
    let is_due = sql!("SELECT value FROM settings WHERE name = 'product_owners_to_restore'");
    if !is_due.exists(&mut db.read().await?).await? {
        return Ok(());
    }
    let mut tx = db.write(&Actor::system()).await?;
    let done = sql!("DELETE FROM settings WHERE name = 'product_owners_to_restore'");
    // Another replica may have been first.
    if done.run(&mut tx).await? > 0 {
        give_to_first_teams(&mut tx).await?;
    }
    tx.commit().await
}

pub(super) async fn give_to_first_teams(tx: &mut Tx) -> Result<()> {
    let contested: Vec<ProductFacts> = sql!(
        "SELECT p.* FROM products p WHERE EXISTS (
             SELECT 1 FROM product_members m JOIN contracts c ON c.id = m.contract
             WHERE m.folded_name IN (p.folded_id, p.folded_name) AND c.owner <> p.owner)
         ORDER BY p.folded_id"
    )
    .all(tx)
    .await?;
    if contested.is_empty() {
        return Ok(());
    }
    let documents = documents_since(tx).await?;
    for product in contested {
        let mut claims = claims_of_contracts(tx, &product).await?;
        claims.extend(product.published_at.map(|last| Claim {
            from: documents.get(&key(&product.id)).copied().unwrap_or(last),
            until: None,
            contract: None,
            team: product.owner.clone(),
        }));
        claims.sort_by_key(|claim| (claim.from, claim.team != product.owner));
        let team = first_team(tx, &claims).await?;
        if let Some(team) = team.filter(|team| *team != product.owner) {
            owners::give(tx, &product, &team).await?;
        }
    }
    Ok(())
}

/// Since when each product has had a document, by its folded id.
async fn documents_since(tx: &mut Tx) -> Result<HashMap<String, Timestamp>> {
    let events: Vec<(String, String, Timestamp)> = sql!(
        "SELECT kind, summary, at FROM events
         WHERE kind IN ('product.published', 'product.removed') ORDER BY number"
    )
    .all(tx)
    .await?;
    let mut since = HashMap::new();
    for (kind, summary, at) in events {
        let quoted = summary.split_once('`');
        let Some((id, _)) = quoted.and_then(|(_, rest)| rest.rsplit_once('`')) else {
            continue;
        };
        if kind == EventKind::ProductRemoved.as_str() {
            since.remove(&key(id));
        } else {
            since.entry(key(id)).or_insert(at);
        }
    }
    Ok(since)
}

/// One for each version that names it, of the contracts that do so today.
async fn claims_of_contracts(tx: &mut Tx, product: &ProductFacts) -> Result<Vec<Claim>> {
    let names = [key(&product.id), key(&product.name)];
    let versions: Vec<(String, String, String, Timestamp)> = sql!(
        "SELECT c.id, c.owner, v.digest, v.published_at FROM product_members m
         JOIN contracts c ON c.id = m.contract JOIN versions v ON v.contract = c.id
         WHERE m.folded_name IN [list] AND v.undo_reason IS NULL ORDER BY c.id, v.number"
    )
    .list(&names)
    .all(tx)
    .await?;
    let mut claims = Vec::new();
    for (place, (contract, team, digest, from)) in versions.iter().enumerate() {
        let source = contracts::source(tx, digest).await?;
        let read = tokio::task::spawn_blocking(move || contract::read(&source).ok());
        let model = read.await?.map(|document| document.contract);
        let model = model.filter(|model| model.status != Status::Retired);
        let name = model.and_then(|model| model.data_product);
        if name.is_some_and(|name| names.contains(&key(&name))) {
            let next = versions.get(place + 1).filter(|next| next.0 == *contract);
            claims.push(Claim {
                from: *from,
                until: next.map(|(.., at)| *at),
                contract: Some(contract.clone()),
                team: team.clone(),
            });
        }
    }
    Ok(claims)
}

/// Whose claim was the first since the name was last free. They come in the order of their starts.
async fn first_team(tx: &mut Tx, claims: &[Claim]) -> Result<Option<String>> {
    let (mut first, mut taken_until) = (None, Timestamp::MIN);
    for claim in claims {
        if claim.from > taken_until {
            first = Some(claim);
        }
        taken_until = taken_until.max(claim.until.unwrap_or(Timestamp::MAX));
    }
    let Some(first) = first else {
        return Ok(None);
    };
    // A team that handed that contract over has kept the product if it still has another.
    let transfers: Vec<String> = sql!(
        "SELECT summary FROM events
         WHERE contract = $1 AND kind = 'ownership.accepted' AND at >= $2 ORDER BY number",
        first.contract,
        first.from
    )
    .all(tx)
    .await?;
    let kept_by = transfers
        .iter()
        .filter_map(|summary| summary.strip_prefix("took over from "))
        .find(|team| claims.iter().any(|claim| claim.team == *team));
    Ok(Some(kept_by.unwrap_or(&first.team).to_owned()))
}
