//! The rows of proposals.

pub(crate) mod change_sets;

use api::{Consumer, Guess, ProposalState};
use contract::Change;
use jiff::Timestamp;

use crate::base::audit::{Entry, EventKind};
use crate::base::clock::{self, DAY};
use crate::base::db::{Store, Tx};
use crate::base::error::{Error, Result};
use crate::base::outbox::{Notice, NoticeKind};

record! {
    #[derive(Debug, Clone)]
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
        pub changes: Vec<Change>,
        pub meaning_changed: Vec<String>,
        pub git_ref: Option<String>,
        /// Every proposal that has a `git_ref` is in one, if only by itself.
        pub change_set: Option<i64>,
        pub pull_request: Option<String>,
        pub reason: Option<String>,
        /// How to migrate, as Markdown.
        pub notes: Option<String>,
        pub release_at: Option<Timestamp>,
        /// It was blocked at its release time, and waits for a new one or for the owner.
        pub release_missed: bool,
        pub opened_at: Timestamp,
        pub notice_started_at: Timestamp,
        pub notice_ends_at: Timestamp,
        pub closed_at: Option<Timestamp>,
        pub(crate) digest: String,
        pub(crate) base_digest: String,
        pub(crate) rulings: Vec<Guess>,
        pub(crate) notice_end_told: bool,
        active_at: Timestamp,
        pub(crate) final_consumers: Option<Vec<Consumer>>,
        /// JSON, of a type that the feature `readers` has.
        pub(crate) final_unasked: Option<String>,
    }
}

impl From<Proposal> for api::Proposal {
    fn from(proposal: Proposal) -> Self {
        Self {
            number: proposal.number,
            contract: proposal.contract,
            proposed_by: proposal.proposed_by,
            state: proposal.state.into(),
            revision: proposal.revision,
            version: proposal.version,
            base_version: proposal.base_version,
            changes: proposal.changes,
            meaning_changed: proposal.meaning_changed,
            git_ref: proposal.git_ref,
            change_set: proposal.change_set,
            pull_request: proposal.pull_request,
            reason: proposal.reason,
            notes: proposal.notes,
            release_at: proposal.release_at,
            release_missed: proposal.release_missed,
            opened_at: proposal.opened_at,
            notice_started_at: proposal.notice_started_at,
            notice_ends_at: proposal.notice_ends_at,
            closed_at: proposal.closed_at,
        }
    }
}

impl Proposal {
    pub(crate) async fn get(store: &mut Store, number: i64) -> Result<Self> {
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
    pub(crate) fn state_at(&self, now: Timestamp) -> ProposalState {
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

    pub(crate) fn half_notice(&self) -> std::time::Duration {
        clock::between(self.notice_started_at, self.notice_ends_at) / 2
    }

    pub(crate) fn entry(&self, kind: EventKind, summary: impl Into<String>) -> Entry {
        Entry::new(kind, summary)
            .contract(&self.contract)
            .proposal(self.number)
    }

    pub(crate) fn notice(&self, kind: NoticeKind, title: impl Into<String>) -> Notice {
        Notice::new(kind, &self.contract, title)
            .proposal(self.number)
            .change_set(self.change_set, self.git_ref.as_deref())
    }
}

/// Oldest first.
pub(crate) async fn open_proposals(store: &mut Store, contract: &str) -> Result<Vec<Proposal>> {
    let mut open: Vec<Proposal> = sql!(
        "SELECT * FROM proposals WHERE contract = $1 AND state = 'open' ORDER BY number",
        contract
    )
    .all(store)
    .await?;
    open.retain(|proposal| proposal.state_at(store.now) == ProposalState::Open);
    Ok(open)
}

/// Something was done on the proposal, which puts off its expiry.
pub(crate) async fn touch(tx: &mut Tx, number: i64) -> Result<()> {
    sql!(
        "UPDATE proposals SET active_at = $2 WHERE number = $1",
        number,
        tx.now
    )
    .run(tx)
    .await
    .map(drop)
}
