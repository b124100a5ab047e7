//! A breaking change on its way to release: who is asked, what they answer, what blocks it.

mod answers;
mod case;
mod closing;
mod comments;
mod effect;
pub(crate) mod guesses;
mod keys;
pub(crate) mod objections;
mod opening;
mod questions;
mod reading;
mod reminders;
mod rewording;
mod standing;
mod tasks;
mod withdrawal;

use contract::Change;
use jiff::Timestamp;
use serde::Serialize;

pub use answers::NewAnswer;
pub(crate) use case::Case;
pub(crate) use closing::{release, undo_release};
pub use effect::RevisionEffect;
pub use guesses::Guess;
pub(crate) use keys::{asked_keys, breaking_keys};
pub(crate) use objections::{objectors, refused_meanings};
pub use opening::Details;
pub(crate) use opening::{open, revise};
pub(crate) use questions::refresh_all;
pub use reading::{OpenQuestion, ProposalFilter, ProposalSummary, ProposalView};
pub(crate) use reminders::{on_timer, touch};
pub(crate) use rewording::Asked;
pub(crate) use standing::consumers;
pub use standing::{Blocker, BlockerReason, Consumer, Reader};
pub(crate) use tasks::tasks;

use crate::audit::Entry;
use crate::clock::{self, DAY};
use crate::notifications::{Notice, NoticeKind};
use crate::store::Store;
use crate::{Error, Result};

words! {
    pub enum ProposalState {
        Open = "open",
        Released = "released",
        Withdrawn = "withdrawn",
        Expired = "expired",
        /// It was released, and its version was then undone.
        Undone = "undone",
    }
}

words! {
    pub enum Answer {
        /// Seen. We will be ready when the notice ends.
        Ack = "ack",
        /// We have migrated. Ship whenever you like.
        Ready = "ready",
        /// This hurts us.
        Object = "object",
    }
}

/// One difference between two versions.
#[derive(utoipa::ToSchema)]
#[schema(as = Change)]
pub struct ChangeSchema {
    pub rule: String,
    /// `breaking`, `risky` or `safe`.
    pub level: String,
    /// `major`, `minor` or `patch`.
    pub bump: String,
    /// By its old name. Empty for the whole contract.
    pub path: String,
    pub message: String,
    pub hint: Option<String>,
    pub renamed_to: Option<String>,
    /// True on a rename that nobody declared, and otherwise absent.
    #[schema(nullable = false)]
    pub inferred: Option<bool>,
    pub subject: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Proposal {
        pub number: i64,
        pub contract: String,
        /// The team that owned the contract when it was opened.
        pub proposed_by: String,
        pub state: ProposalState,
        pub revision: i64,
        /// The version that it would publish.
        pub version: String,
        pub base_version: String,
        #[schema(value_type = Vec<ChangeSchema>)]
        pub changes: Vec<Change>,
        pub meaning_changed: Vec<String>,
        #[serde(rename = "ref")]
        pub git_ref: Option<String>,
        pub reason: Option<String>,
        /// How to migrate, as Markdown.
        pub notes: Option<String>,
        #[schema(value_type = Option<String>, format = DateTime)]
        pub release_at: Option<Timestamp>,
        /// It was blocked at its release time, and waits for a new one or for the owner.
        pub release_missed: bool,
        #[schema(value_type = String, format = DateTime)]
        pub opened_at: Timestamp,
        #[schema(value_type = String, format = DateTime)]
        pub notice_started_at: Timestamp,
        #[schema(value_type = String, format = DateTime)]
        pub notice_ends_at: Timestamp,
        #[schema(value_type = Option<String>, format = DateTime)]
        pub closed_at: Option<Timestamp>,
        #[serde(skip)]
        pub(crate) digest: String,
        #[serde(skip)]
        pub(crate) base_digest: String,
        #[serde(skip)]
        pub(crate) rulings: Vec<Guess>,
        #[serde(skip)]
        notice_end_told: bool,
        #[serde(skip)]
        active_at: Timestamp,
        #[serde(skip)]
        final_consumers: Option<Vec<Consumer>>,
    }
}

impl Proposal {
    async fn get(store: &mut Store, number: i64) -> Result<Self> {
        sql!("SELECT * FROM proposals WHERE number = $1", number)
            .optional(store)
            .await?
            .ok_or_else(|| Error::NotFound(format!("There is no proposal {number}.")))
    }

    /// After 30 idle days past its notice and its release time.
    pub fn expires_at(&self) -> Timestamp {
        let idle_from = self.active_at.max(self.notice_ends_at);
        clock::after(
            self.release_at.map_or(idle_from, |at| at.max(idle_from)),
            30 * DAY,
        )
    }

    /// Expiry takes effect on the second, whether or not its timer has run.
    fn state_at(&self, now: Timestamp) -> ProposalState {
        match self.state {
            ProposalState::Open if self.expires_at() <= now => ProposalState::Expired,
            state => state,
        }
    }

    pub fn require_open(&self, now: Timestamp) -> Result<()> {
        match self.state_at(now) {
            ProposalState::Open => Ok(()),
            state => Err(Error::Conflict(format!(
                "It is too late: proposal {} is {}.",
                self.number,
                state.as_str()
            ))),
        }
    }

    /// False if it only waits for governance or for its release time.
    pub fn runs_notice(&self) -> bool {
        self.notice_started_at < self.notice_ends_at
    }

    fn half_notice(&self) -> std::time::Duration {
        clock::between(self.notice_started_at, self.notice_ends_at) / 2
    }

    fn entry(&self, kind: &'static str, summary: impl Into<String>) -> Entry {
        Entry::new(kind, summary)
            .contract(&self.contract)
            .proposal(self.number)
    }

    fn notice(&self, kind: NoticeKind, title: impl Into<String>) -> Notice {
        Notice::new(kind, &self.contract, title).proposal(self.number)
    }
}

/// Oldest first.
pub(crate) async fn open_for(store: &mut Store, contract: &str) -> Result<Vec<Proposal>> {
    let mut open: Vec<Proposal> = sql!(
        "SELECT * FROM proposals WHERE contract = $1 AND state = 'open' ORDER BY number",
        contract
    )
    .all(store)
    .await?;
    open.retain(|proposal| proposal.state_at(store.now) == ProposalState::Open);
    Ok(open)
}
