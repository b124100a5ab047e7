//! Somebody else may publish while a person edits. That is shown to the person, not overwritten.

use contract::Change;

use super::changes_between;
use crate::access::Action;
use crate::contracts::{self, Current, Overlay, Submission, Version};
use crate::store::Store;
use crate::{Actor, Catalog, Error, Result};

/// Names the text that an author started from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Seen(pub String);

impl Seen {
    /// The author means to make a new contract.
    pub fn nothing() -> Self {
        Self("nothing".to_owned())
    }

    /// The current version, if the submission would replace it unseen. Somebody who may not
    /// publish it is refused for that reason instead.
    async fn missed(
        &self,
        store: &mut Store,
        actor: &Actor,
        submission: &Submission,
    ) -> Result<Option<Current>> {
        let current = Current::find(store, &submission.model.id).await?;
        let Some(current) = current.filter(|own| actor.may(Action::Gate(&own.owner))) else {
            return Ok(None);
        };
        // Only the author's text can be overwritten. A schema that was registered meanwhile stays.
        let text = Overlay::of(store, &current.digest).await?.text;
        let is_seen = [&self.0, &submission.digest].contains(&&text) || self.0 == current.digest;
        Ok((!is_seen && self.text(store).await? != Some(text)).then_some(current))
    }

    /// The digest of the text alone, if a schema was laid over it.
    async fn text(&self, store: &mut Store) -> Result<Option<String>> {
        let laid = "SELECT digest FROM documents WHERE digest = $1 AND overlay IS NOT NULL";
        match sql!(laid, self.0).exists(store).await? {
            true => Ok(Some(Overlay::of(store, &self.0).await?.text)),
            false => Ok(None),
        }
    }

    pub(super) async fn require(
        &self,
        store: &mut Store,
        actor: &Actor,
        submission: &Submission,
    ) -> Result<()> {
        let Some(Current { id, version, .. }) = self.missed(store, actor, submission).await? else {
            return Ok(());
        };
        Err(Error::Conflict(match *self == Self::nothing() {
            true => format!("`{id}` exists already, as {version}. It was left as it is."),
            false => format!(
                "`{id}` was changed while you were editing, and is now {version}. Yours was not published."
            ),
        }))
    }
}

/// The current version, as an edit starts from it.
#[derive(Debug, Clone)]
pub struct Basis {
    pub id: String,
    pub seen: Seen,
    pub version: Version,
    pub source: Vec<u8>,
    /// Every label that the contract has used.
    pub labels: Vec<String>,
}

/// A current version that the author has not seen.
#[derive(Debug, Clone)]
pub struct Meanwhile {
    pub current: Basis,
    /// The text that the author started from, if it was one of this contract.
    pub started_from: Option<Vec<u8>>,
    /// From that text to the current one, or else from the current one to the author's.
    pub changes: Vec<Change>,
}

async fn basis(store: &mut Store, actor: &Actor, current: &Current) -> Result<Basis> {
    let id = &current.id;
    Ok(Basis {
        id: id.clone(),
        seen: Seen(current.digest.clone()),
        version: contracts::numbered(store, id, current.number).await?,
        source: crate::personal_data::examples::source(store, actor, id, &current.digest).await?,
        labels: contracts::labels(store, id).await?,
    })
}

impl Catalog {
    pub async fn basis(&self, actor: &Actor, id: &str) -> Result<Basis> {
        let mut store = self.browse(actor).await?;
        let current = Current::get(&mut store, id).await?;
        basis(&mut store, actor, &current).await
    }

    /// What publishing the document would overwrite unseen. `None` too where the publish would
    /// be refused for another reason first.
    pub async fn meanwhile(
        &self,
        actor: &Actor,
        source: &[u8],
        seen: &Seen,
    ) -> Result<Option<Meanwhile>> {
        actor.require(Action::ReadInternal)?;
        let Ok(submission) = Submission::read(source).await else {
            return Ok(None);
        };
        let mut store = self.read().await?;
        let Some(current) = seen.missed(&mut store, actor, &submission).await? else {
            return Ok(None);
        };
        let started: Option<String> = sql!(
            "SELECT digest FROM versions WHERE contract = $1 AND digest = $2 LIMIT 1",
            current.id,
            seen.0.replace('\0', "")
        )
        .optional(&mut store)
        .await?;
        let (started_from, changes) = match started {
            Some(digest) => {
                let model = contracts::load(&mut store, &digest).await?;
                let text = contracts::source(&mut store, &digest).await?;
                (Some(text), changes_between(&model, &current.model, &[]))
            }
            None => (
                None,
                changes_between(&current.model, &submission.model, &[]),
            ),
        };
        Ok(Some(Meanwhile {
            current: basis(&mut store, actor, &current).await?,
            started_from,
            changes,
        }))
    }
}
