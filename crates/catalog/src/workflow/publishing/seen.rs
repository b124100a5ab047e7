//! What an author started from. A write that would replace anything else is refused.

use serde::{Deserialize, Serialize};

use crate::base::access::Action;
use crate::base::contracts::{Current, Overlay, Submission};
use crate::base::db::Store;
use crate::base::proposals::Proposal;
use crate::base::{Actor, Error, Result};
use crate::workflow::proposals::Details;

const NOTHING: &str = "nothing";

/// Names what an author started from, or has agreed to replace.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Seen {
    /// The id of the contract that the author set out to change.
    pub contract: Option<String>,
    /// The digest of a version. Without one, any version may be replaced.
    pub version: Option<String>,
    /// No other proposal, and no other revision of this one, may be replaced.
    pub proposal: Option<Revision>,
}

/// A proposal as it stood at one time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revision {
    pub number: i64,
    pub(super) digest: String,
    pub details: Wording,
}

/// A proposal's details as its form shows them. What is not stated is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wording {
    pub reason: String,
    pub notes: String,
    pub release_at: String,
    pub meaning_changed: String,
}

impl Wording {
    fn of(details: &Details) -> Self {
        // A browser holds every line break as LF.
        let text = |text: &Option<String>| text.as_deref().unwrap_or_default().replace('\r', "");
        let release_at = details.release_at.map(|at| at.strftime("%Y-%m-%dT%H:%M"));
        let paths = details.meaning_changed.as_deref().unwrap_or_default();
        Self {
            reason: text(&details.reason),
            notes: text(&details.notes),
            release_at: release_at.map(|at| at.to_string()).unwrap_or_default(),
            meaning_changed: paths.join(", "),
        }
    }

    /// In the order of the form.
    pub fn values(&self) -> [&str; 4] {
        [
            &self.reason,
            &self.notes,
            &self.release_at,
            &self.meaning_changed,
        ]
    }
}

impl Revision {
    pub fn of(proposal: &Proposal) -> Self {
        Self {
            number: proposal.number,
            digest: proposal.digest.clone(),
            details: Wording::of(&Details {
                reason: proposal.reason.clone(),
                notes: proposal.notes.clone(),
                release_at: proposal.release_at,
                meaning_changed: Some(proposal.meaning_changed.clone()),
                ..Details::default()
            }),
        }
    }

    /// For a form to carry.
    pub fn to_json(&self) -> String {
        serde_json::json!(self).to_string()
    }

    /// What cannot be read names nothing, and so permits nothing.
    pub fn from_json(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    /// Whether saving these would take away something that this revision says.
    async fn is_replaced_by(
        &self,
        store: &mut Store,
        submission: &Submission,
        details: &Details,
    ) -> Result<bool> {
        let new = Wording::of(details);
        let mut pairs = self.details.values().into_iter().zip(new.values());
        let loses_wording = pairs.any(|(old, new)| {
            old != new && !old.is_empty() && (details.is_complete || !new.is_empty())
        });
        Ok(loses_wording || text_of(store, &self.digest).await? != own_text(submission))
    }
}

/// The digest of the author's text alone. Only that can be overwritten: a schema that was
/// registered meanwhile stays.
async fn text_of(store: &mut Store, digest: &str) -> Result<String> {
    let overlaid = "SELECT digest FROM documents WHERE digest = $1 AND overlay IS NOT NULL";
    match sql!(overlaid, digest).exists(store).await? {
        true => Ok(Overlay::of(store, digest).await?.text),
        false => Ok(digest.to_owned()),
    }
}

fn own_text(submission: &Submission) -> &str {
    let overlay = submission.overlay.as_ref();
    overlay.map_or(&submission.digest, |overlay| &overlay.text)
}

impl Seen {
    /// The author means to make a new contract.
    pub fn nothing() -> Self {
        Self {
            version: Some(NOTHING.to_owned()),
            ..Self::default()
        }
    }

    /// Where a revision of the proposal starts: at its text, and the version that this is based on.
    pub fn revising(proposal: &Proposal) -> Self {
        Self {
            contract: Some(proposal.contract.clone()),
            version: Some(proposal.base_digest.clone()),
            proposal: Some(Revision::of(proposal)),
        }
    }

    pub(super) fn require_same_contract(&self, submission: &Submission) -> Result<()> {
        let found = &submission.model.id;
        let Some(id) = self.contract.as_ref().filter(|id| *id != found) else {
            return Ok(());
        };
        let message = format!(
            "You are changing `{id}`, but the document's id is `{found}`. A contract keeps its id: \
             put `{id}` back, or use “Publish a contract” to make another."
        );
        Err(Error::invalid("document", message))
    }

    /// The current version, if the submission would replace it unseen. Somebody who may not
    /// publish it is refused for that reason instead.
    pub(super) async fn missed_version(
        &self,
        store: &mut Store,
        actor: &Actor,
        submission: &Submission,
    ) -> Result<Option<Current>> {
        let Some(seen) = &self.version else {
            return Ok(None);
        };
        let current = Current::find(store, &submission.model.id).await?;
        let Some(current) = current.filter(|own| actor.may(Action::Gate(&own.owner))) else {
            return Ok(None);
        };
        let text = text_of(store, &current.digest).await?;
        let is_seen = text == own_text(submission) || text == text_of(store, seen).await?;
        Ok((!is_seen).then_some(current))
    }

    pub(super) async fn require_version(
        &self,
        store: &mut Store,
        actor: &Actor,
        submission: &Submission,
    ) -> Result<()> {
        let missed = self.missed_version(store, actor, submission).await?;
        let Some(Current { id, version, .. }) = missed else {
            return Ok(());
        };
        Err(Error::Conflict(match self.version.as_deref() {
            Some(NOTHING) => format!("`{id}` exists already, as {version}. It was left as it is."),
            _ => format!(
                "`{id}` was changed while you were editing, and is now {version}. Yours was not saved."
            ),
        }))
    }

    /// The revision of this proposal that the author has seen, if any.
    pub(super) fn revision_of(&self, proposal: &Proposal) -> Option<&Revision> {
        (self.proposal.as_ref()).filter(|seen| seen.number == proposal.number)
    }

    /// Whether the submission would replace something of the proposal unseen.
    pub(super) async fn misses(
        &self,
        store: &mut Store,
        proposal: &Proposal,
        submission: &Submission,
        details: &Details,
    ) -> Result<bool> {
        let now = Revision::of(proposal);
        let Some(seen) = self.revision_of(proposal) else {
            return now.is_replaced_by(store, submission, details).await;
        };
        let text = text_of(store, &now.digest).await?;
        let is_seen = seen.details == now.details && text == text_of(store, &seen.digest).await?;
        // What a colleague has emptied would come back too.
        let refills = details.is_complete && Wording::of(details) != now.details;
        Ok(!is_seen && (refills || now.is_replaced_by(store, submission, details).await?))
    }

    pub(super) async fn require_proposal(
        &self,
        store: &mut Store,
        proposal: &Proposal,
        submission: &Submission,
        details: &Details,
    ) -> Result<()> {
        if !self.misses(store, proposal, submission, details).await? {
            return Ok(());
        }
        let number = proposal.number;
        Err(Error::Conflict(match self.revision_of(proposal) {
            Some(_) => {
                format!(
                    "Proposal {number} was revised while you were editing. Yours was not saved."
                )
            }
            None => format!(
                "Proposal {number} asks for the same change already, and yours would replace it. Yours was not saved."
            ),
        }))
    }
}
