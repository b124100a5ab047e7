//! Publishing and removing a product's document. It promises nothing itself, so nobody is asked.

use api::{PublishStatus, PublishedProduct};
use contract::{Problem, odps};

use super::owners::holder;
use super::{MAX_NAME_LENGTH, ProductFacts, ProductsArea, key, members, ports};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind, Subject};
use crate::base::contracts::Rulings;
use crate::base::db::Tx;
use crate::base::{Actor, Error, Result, contracts, input, secrets};
use crate::features::accounts;

const MAX_WORD_LENGTH: usize = 100;

/// The text to store, which has no passwords, and what it says.
fn read(mut source: Vec<u8>, rulings: &Rulings) -> Result<(Vec<u8>, odps::Product, Vec<Problem>)> {
    let (mut product, mut warnings) = odps::read(&source)?;
    if let Some(redacted) = contract::redact_judged(&source, &mut |own| rulings.on(own)) {
        source = redacted.bytes;
        (product, warnings) = odps::read(&source)?;
        warnings.extend(redacted.warnings);
    }
    let check = || {
        input::url_segment("id", &product.id, MAX_NAME_LENGTH)?;
        input::optional_line("name", product.name.as_deref(), MAX_NAME_LENGTH)?;
        input::optional_line("domain", product.domain.as_deref(), MAX_NAME_LENGTH)?;
        input::optional_line("version", product.version.as_deref(), MAX_WORD_LENGTH)?;
        input::line("status", &product.status, MAX_WORD_LENGTH)?;
        let mut ids = ports(&product).into_iter();
        ids.try_for_each(|(_, id)| {
            input::line("id of a port's contract", &id, MAX_NAME_LENGTH).map(drop)
        })
    };
    check().map_err(|error| Error::invalid("document", error.to_string()))?;
    Ok((source, product, warnings))
}

/// The team that it is published for. `published` is the product whose document it replaces.
async fn authorise(
    tx: &mut Tx,
    actor: &Actor,
    product: &odps::Product,
    published: Option<&ProductFacts>,
    named: Option<&str>,
) -> Result<String> {
    let named = named.filter(|team| !team.is_empty());
    let refusal = |(id, owner): (String, String)| {
        actor.refusal(format!(
            "The data product `{id}` belongs to {owner}, and only that team publishes it."
        ))
    };
    let mut new_names = vec![product.id.as_str(), product.title()];
    new_names.retain(|name| {
        published.is_none_or(|old| ![key(&old.id), key(&old.name)].contains(&key(name)))
    });
    let mut held = published.map(|old| (old.id.clone(), old.owner.clone()));
    for name in &new_names {
        if held.is_none() {
            held = holder(tx, name, None).await?;
        }
    }
    let team = match held {
        Some((_, owner))
            if actor.may(Action::Publish(&owner)) && named.is_none_or(|team| team == owner) =>
        {
            owner
        }
        Some(other) => return Err(refusal(other)),
        None => {
            let team = actor.acting_team(named)?;
            actor.require(Action::Publish(&team))?;
            accounts::named_team(tx, "team", &team).await?.slug
        }
    };
    for name in new_names {
        if let Some(other) = holder(tx, name, Some(&team)).await? {
            return Err(refusal(other));
        }
    }
    Ok(team)
}

impl ProductsArea<'_> {
    /// Stores an ODPS document byte for byte. The first team to name or publish a product owns it.
    pub async fn publish(
        self,
        actor: &Actor,
        source: Vec<u8>,
        team: Option<&str>,
    ) -> Result<PublishedProduct> {
        actor.require(Action::ReadInternal)?;
        let rulings = Rulings::of(&mut self.db.read().await?, "").await?;
        let (source, product, warnings) =
            tokio::task::spawn_blocking(move || read(source, &rulings)).await??;
        let digest = secrets::hash(&source);
        let mut tx = self.db.write(actor).await?;
        let present = super::with_id(&mut tx, &product.id).await?;
        let published = present.as_ref().filter(|present| present.digest.is_some());
        let owner = authorise(&mut tx, actor, &product, published, team).await?;
        let is_unchanged =
            published.is_some_and(|present| present.digest.as_ref() == Some(&digest));
        if !is_unchanged {
            sql!(
                "INSERT INTO documents (digest, source) VALUES ($1, $2) ON CONFLICT (digest) DO NOTHING",
                digest,
                source.as_slice()
            )
            .run(&mut tx)
            .await?;
            if let Some(present) = &present {
                super::delete(&mut tx, &present.id).await?;
            }
            super::insert(&mut tx, &product, &owner, Some(&digest)).await?;
            members::settle(&mut tx, &key(product.title()), &owner).await?;
            if let Some(present) = &present {
                members::settle(&mut tx, &key(&present.name), &owner).await?;
            }
            Entry::new(
                EventKind::ProductPublished,
                format!("published the data product `{}` for {owner}", product.id),
            )
            .about(Subject::Product(&product.id))
            .team(&owner)
            .record(&mut tx)
            .await?;
        }
        let unknown_contracts = sql!(
            "SELECT DISTINCT p.contract FROM product_ports p LEFT JOIN contracts c ON c.id = p.contract
             WHERE p.product = $1 AND c.id IS NULL ORDER BY p.contract",
            product.id
        )
        .all(&mut tx)
        .await?;
        tx.commit().await?;
        Ok(PublishedProduct {
            status: if is_unchanged {
                PublishStatus::Unchanged
            } else {
                PublishStatus::Published
            },
            id: product.id,
            unknown_contracts,
            warnings: contracts::warnings(&warnings),
        })
    }

    /// Its contracts stay, and so does the product for as long as one of them names it.
    pub async fn remove(self, actor: &Actor, id: &str) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let found = super::with_id(&mut tx, id).await?;
        let ProductFacts {
            id,
            name,
            owner,
            digest,
            ..
        } = found.ok_or_else(|| super::reading::not_found(id))?;
        if !actor.may(Action::Administer) {
            actor.require(Action::Publish(&owner))?;
        }
        if digest.is_none() {
            return Err(Error::Conflict(format!(
                "`{id}` has no document. It goes when no contract has it as its `dataProduct`."
            )));
        }
        super::delete(&mut tx, &id).await?;
        members::settle(&mut tx, &key(&id), &owner).await?;
        members::settle(&mut tx, &key(&name), &owner).await?;
        Entry::new(
            EventKind::ProductRemoved,
            format!("removed the data product `{id}`"),
        )
        .about(Subject::Product(&id))
        .team(&owner)
        .record(&mut tx)
        .await?;
        tx.commit().await
    }
}
