//! Gives each product to the team that named or published it first. An earlier release gave it to
//! whoever sent a document, or else to the owner of the contract with the first id.

use std::collections::{BTreeSet, HashMap};

use contract::Status;
use jiff::Timestamp;

use super::{ProductFacts, key, owners};
use crate::base::audit::EventKind;
use crate::base::db::{Db, Tx};
use crate::base::{Actor, Result, contracts};

/// A time in which a contract or a document had the product's name.
#[derive(Clone)]
struct Claim {
    from: Timestamp,
    until: Option<Timestamp>,
    /// `None` for the document.
    contract: Option<String>,
    /// Whose it is today.
    team: String,
}

/// A contract got a new owner.
struct Transfer {
    contract: String,
    at: Timestamp,
    from: String,
}

impl Claim {
    fn is_moved_by(&self, transfer: &Transfer) -> bool {
        self.contract.as_ref() == Some(&transfer.contract)
    }

    /// Whose it was before these transfers, which are in order.
    fn team_before<'a>(&'a self, transfers: &'a [Transfer]) -> &'a str {
        let next = transfers.iter().find(|transfer| self.is_moved_by(transfer));
        next.map_or(&self.team, |transfer| &transfer.from)
    }

    fn transfers_since<'a>(&self, transfers: &'a [Transfer]) -> &'a [Transfer] {
        let earlier = transfers.iter().take_while(|one| one.at < self.from);
        &transfers[earlier.count()..]
    }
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
    let by_name = claims_of_contracts(tx).await?;
    for product in contested {
        let names = BTreeSet::from([key(&product.id), key(&product.name)]);
        let named = names.iter().filter_map(|name| by_name.get(name));
        let mut claims = Vec::from_iter(named.flatten().cloned());
        claims.extend(product.published_at.map(|last| Claim {
            from: documents.get(&key(&product.id)).copied().unwrap_or(last),
            until: None,
            contract: None,
            team: product.owner.clone(),
        }));
        claims.sort_by_key(|claim| (claim.from, claim.team != product.owner));
        let transfers = transfers(tx, &claims).await?;
        if let Some(team) = heir(&product, &claims, &transfers) {
            owners::give(tx, &product, team).await?;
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

/// One for each version that names a product, by the folded name. A contract that has dropped the
/// name since was still first.
async fn claims_of_contracts(tx: &mut Tx) -> Result<HashMap<String, Vec<Claim>>> {
    let versions: Vec<(String, String, String, Timestamp)> = sql!(
        "SELECT c.id, c.owner, v.digest, v.published_at FROM contracts c
         JOIN versions v ON v.contract = c.id WHERE v.undo_reason IS NULL ORDER BY c.id, v.number"
    )
    .all(tx)
    .await?;
    let mut claims: HashMap<_, Vec<_>> = HashMap::new();
    for (place, (contract, team, digest, from)) in versions.iter().enumerate() {
        let source = contracts::source(tx, digest).await?;
        let read = tokio::task::spawn_blocking(move || contract::read(&source).ok());
        let model = read.await?.map(|document| document.contract);
        let model = model.filter(|model| model.status != Status::Retired);
        if let Some(name) = model.and_then(|model| model.data_product) {
            let next = versions.get(place + 1).filter(|next| next.0 == *contract);
            claims.entry(key(&name)).or_default().push(Claim {
                from: *from,
                until: next.map(|(.., at)| *at),
                contract: Some(contract.clone()),
                team: team.clone(),
            });
        }
    }
    Ok(claims)
}

/// Those of the claims' contracts, in order.
async fn transfers(tx: &mut Tx, claims: &[Claim]) -> Result<Vec<Transfer>> {
    let ids = BTreeSet::from_iter(claims.iter().filter_map(|claim| claim.contract.clone()));
    let ids = Vec::from_iter(ids);
    let events: Vec<(String, Timestamp, String)> = sql!(
        "SELECT contract, at, summary FROM events
         WHERE contract IN [list] AND kind = 'ownership.accepted' ORDER BY number"
    )
    .list(&ids)
    .all(tx)
    .await?;
    let transfers = events.into_iter().filter_map(|(contract, at, summary)| {
        let from = summary.strip_prefix("took over from ")?.to_owned();
        Some(Transfer { contract, at, from })
    });
    Ok(transfers.collect())
}

/// The team that must get it, if it may not stay. The claims come in the order of their starts.
fn heir<'a>(
    product: &ProductFacts,
    claims: &'a [Claim],
    transfers: &'a [Transfer],
) -> Option<&'a str> {
    let earliest = claims.first()?;
    let founder = earliest.team_before(earliest.transfers_since(transfers));
    if founder == product.owner && product.digest.is_some() {
        return None;
    }
    let team = rightful_team(claims, transfers)?;
    let has_stake = (claims.iter()).any(|claim| claim.until.is_none() && claim.team == team);
    (has_stake && team != product.owner).then_some(team)
}

/// Whose claim was the first since the name was last free, or who took over that team's last one.
fn rightful_team<'a>(claims: &'a [Claim], transfers: &'a [Transfer]) -> Option<&'a str> {
    let (mut first, mut taken_until) = (None, Timestamp::MIN);
    for claim in claims {
        if claim.from > taken_until {
            first = Some(claim);
        }
        taken_until = taken_until.max(claim.until.unwrap_or(Timestamp::MAX));
    }
    let first = first?;
    let mut later = first.transfers_since(transfers);
    let mut team = first.team_before(later);
    while let [transfer, rest @ ..] = later {
        later = rest;
        let standing = Vec::from_iter(claims.iter().filter(|claim| {
            claim.from <= transfer.at && claim.until.is_none_or(|end| end > transfer.at)
        }));
        let has_another = standing.iter().any(|own| own.team_before(rest) == team);
        let moved = standing.into_iter().find(|own| own.is_moved_by(transfer));
        if let Some(moved) = moved.filter(|_| transfer.from == team && !has_another) {
            team = moved.team_before(rest);
        }
    }
    Some(team)
}
