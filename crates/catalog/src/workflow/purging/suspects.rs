//! An owner's decision on a suspected secret: erase it, or show it again.

use api::Page;
use serde::Serialize;

use super::edit::Edit;
use super::{MAX_LENGTH, Purged, PurgingArea, Start, documents, rows};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::kept::{self, Kept};
use crate::base::contracts::purges;
use crate::base::db::{Store, Tx};
use crate::base::outbox::{ADMINS, Notice, NoticeKind};
use crate::base::{Actor, Error, Paging, Result, contracts};
use crate::features::registry::SchemaCache;

/// A value that an upgrade has hidden, since it may be a secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct SuspectedSecret {
    pub id: String,
    pub value: String,
    /// The words around it, in one of the texts that held it.
    pub context: String,
}

/// What a decision is about.
#[derive(Debug, Clone, Copy)]
pub enum Suspected<'a> {
    Id(&'a str),
    /// Also one that publishing has redacted, and which is therefore stored nowhere.
    Value(&'a str),
}

/// `id` is empty for the texts that belong to no contract. Returns the team that decides.
async fn authorise(store: &mut Store, actor: &Actor, id: &str) -> Result<Option<String>> {
    actor.require(Action::ReadInternal)?;
    if id.is_empty() {
        return actor.require(Action::Administer).map(|()| None);
    }
    let owner = contracts::owner(store, id).await?;
    if !actor.is_member(&owner) || !actor.may(Action::ManageTeam(&owner)) {
        let message = format!("Only {owner} sees and decides on the suspected secrets of `{id}`.");
        return Err(actor.refusal(message));
    }
    Ok(Some(owner))
}

/// The value, and each way in which it is kept.
async fn find(store: &mut Store, id: &str, which: Suspected<'_>) -> Result<(String, Vec<Kept>)> {
    let mut all = kept::of_contract(store, id).await?;
    let value = match which {
        Suspected::Value(value) if (1..=MAX_LENGTH).contains(&value.trim().chars().count()) => {
            value.trim().to_owned()
        }
        Suspected::Value(_) => {
            let message = format!("A value has 1 to {MAX_LENGTH} characters.");
            return Err(Error::invalid("value", message));
        }
        Suspected::Id(tag) => {
            let own = all.iter().find(|own| own.tag == tag);
            let gone =
                "No such value waits for a decision. Somebody may have decided on it already.";
            own.ok_or_else(|| Error::Conflict(gone.to_owned()))?
                .value
                .clone()
        }
    };
    all.retain(|own| own.is(&value));
    Ok((value, all))
}

pub(super) async fn require_undecided(
    store: &mut Store,
    actor: &Actor,
    id: &str,
    tag: &str,
) -> Result<()> {
    authorise(store, actor, id).await?;
    find(store, id, Suspected::Id(tag)).await.map(drop)
}

async fn record(tx: &mut Tx, mut entry: Entry, id: &str, owner: Option<String>) -> Result<()> {
    if let Some(owner) = owner {
        entry = entry.contract(id).team(&owner);
    }
    entry.record(tx).await
}

fn place(id: &str) -> String {
    match id {
        "" => "the texts outside contracts".to_owned(),
        id => format!("`{id}`"),
    }
}

impl PurgingArea<'_> {
    /// For the contract's owner. Without a contract, those of the other texts, for an admin.
    pub async fn suspected_secrets(
        self,
        actor: &Actor,
        contract: Option<&str>,
        paging: &Paging,
    ) -> Result<Page<SuspectedSecret>> {
        let (mut store, id) = (self.db.read().await?, contract.unwrap_or_default());
        authorise(&mut store, actor, id).await?;
        let all = kept::undecided(&mut store, id).await?;
        let shown = all.into_iter().map(|own| SuspectedSecret {
            id: own.tag,
            value: own.value,
            context: own.context,
        });
        paging.slice(shown.collect())
    }

    /// Forgets the value for good, and purges the copies that the upgrade did not recognise.
    pub async fn erase_suspect(
        self,
        actor: &Actor,
        contract: Option<&str>,
        tag: &str,
    ) -> Result<()> {
        let (mut store, id) = (self.db.read().await?, contract.unwrap_or_default());
        authorise(&mut store, actor, id).await?;
        let (value, _) = find(&mut store, id, Suspected::Id(tag)).await?;
        drop(store);
        let (mut tx, _) = self.erase(actor, Start::Suspect(id, tag), &value).await?;
        let owner = authorise(&mut tx, actor, id).await?;
        let summary = format!("erased a suspected secret of {}", place(id));
        record(
            &mut tx,
            Entry::new(EventKind::SuspectErased, summary),
            id,
            owner,
        )
        .await?;
        tx.commit().await?;
        SchemaCache::count_again(self.db).await
    }

    /// Puts the value back wherever an upgrade hid it. Publishing leaves it alone from now on, even
    /// if it was purged.
    pub async fn allow_suspect(
        self,
        actor: &Actor,
        contract: Option<&str>,
        which: Suspected<'_>,
    ) -> Result<Purged> {
        let (mut store, id) = (self.db.read().await?, contract.unwrap_or_default());
        authorise(&mut store, actor, id).await?;
        let (value, kept) = find(&mut store, id, which).await?;
        let seen = documents::of_contract(&mut store, id).await?;
        let mut digests = Vec::new();
        if !kept.is_empty() {
            digests = [seen.clone(), documents::unused(&mut store).await?].concat();
        }
        drop(store);
        let written = |own: &Kept| String::from_utf8_lossy(&own.written).into_owned();
        let stand_ins = kept.iter().map(|own| (own.stand_in.clone(), written(own)));
        let edit = Edit::Restore(stand_ins.collect());
        let (edit, mut rewrites) = documents::rewrite(self.db, edit, digests).await?;
        rewrites.retain(|rewrite| rewrite.is_of(id));

        let mut tx = self.db.write(actor).await?;
        let owner = authorise(&mut tx, actor, id).await?;
        let (_, still_kept) = find(&mut tx, id, which).await?;
        if documents::of_contract(&mut tx, id).await? != seen || still_kept.len() != kept.len() {
            let message = "A text changed meanwhile. Nothing was put back; try again.";
            return Err(Error::Conflict(message.to_owned()));
        }
        if rewrites
            .iter()
            .any(|own| own.require_harmless(&[]).is_err())
        {
            let message = "Its stand-in has been copied to where the value would change a name or spoil the document.";
            return Err(Error::invalid("value", message));
        }
        if let Some(number) = documents::store(&mut tx, &rewrites).await? {
            let message = format!(
                "With the value, proposal {number} would no longer show all that it changes. \
                 Release or withdraw it first."
            );
            return Err(Error::invalid("value", message));
        }
        for own in &kept {
            own.forget(&mut tx).await?;
        }
        let restored = Purged {
            documents: rewrites.len(),
            texts: match kept.is_empty() {
                true => 0,
                false => rows::restore(&mut tx, &edit, id).await?,
            },
        };
        let allowing = sql!(
            "INSERT INTO allowed_values (contract, digest) VALUES ($1, $2)
             ON CONFLICT (contract, digest) DO NOTHING",
            id,
            kept::digest(&value)
        );
        let was_purged = purges::lift(&mut tx, id, &value).await?;
        if allowing.run(&mut tx).await? == 0 && kept.is_empty() && !was_purged {
            return Err(Error::Conflict("That value is allowed already.".to_owned()));
        }
        let summary = format!("declared a value in {} to be no secret", place(id));
        let entry = match kept.is_empty() {
            true => Entry::new(EventKind::SuspectAllowed, summary),
            false => Entry::new(
                EventKind::SuspectRestored,
                format!("{summary}, which is back in {restored}"),
            ),
        };
        record(&mut tx, entry, id, owner).await?;
        tx.commit().await?;
        Ok(restored)
    }
}

/// Tells each owner once what the upgrade has put aside. Returns how many values that is.
pub(super) async fn tell_owners(tx: &mut Tx) -> Result<usize> {
    let waiting: Vec<(String, Option<String>)> = sql!(
        "SELECT DISTINCT s.contract, c.owner
         FROM suspects s LEFT JOIN contracts c ON c.id = s.contract
         WHERE s.told = 0 ORDER BY 1"
    )
    .all(tx)
    .await?;
    let mut count = 0;
    for (id, owner) in &waiting {
        count += tell_owner(tx, id, owner.as_deref().unwrap_or(ADMINS)).await?;
    }
    sql!("UPDATE suspects SET told = 1 WHERE told = 0")
        .run(tx)
        .await?;
    Ok(count)
}

/// Asks the team to decide on the values that wait, if there are any. Returns how many they are.
pub(crate) async fn tell_owner(tx: &mut Tx, id: &str, team: &str) -> Result<usize> {
    let count = kept::undecided(tx, id).await?.len();
    if count > 0 {
        let plural = if count == 1 { "" } else { "s" };
        let title = format!(
            "Decide on {count} suspected secret{plural} in {}",
            place(id)
        );
        let text = "An upgrade has hidden values that look like secrets. If one is a secret, erase \
            it and change it. If it is not, put it back.";
        let notice = Notice::new(NoticeKind::SecretsSuspected, id, title).text(text);
        notice.send(tx, team).await?;
    }
    Ok(count)
}
