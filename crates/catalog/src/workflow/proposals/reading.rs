//! Proposals as people and scripts see them.

use api::{Blocker, Consumer, Guess, Page, ProposalState, UnaskedReader};
use jiff::Timestamp;
use serde::Deserialize;
use store::{Column, FromRow, Row};

use super::{Case, ProposalsArea};
use crate::base::access::Action;
use crate::base::contracts::{Current, Overlay};
use crate::base::db::Store;
use crate::base::proposals::Proposal;
use crate::base::{Actor, Error, Paging, Result};
use crate::features::personal_data::{Hold, examples};
use crate::features::readers::{self, Unasked};
use crate::features::subscriptions::HIDDEN_NAME;

#[derive(Debug, Clone)]
pub struct ProposalView {
    pub proposal: Proposal,
    /// Whether its change set has other proposals.
    pub has_siblings: bool,
    pub title: String,
    pub owner: String,
    /// Every subscribing team.
    pub consumers: Vec<Consumer>,
    /// The readers without a team that it breaks. The notice runs for them.
    pub unclaimed: Vec<UnaskedReader>,
    /// The readers that it breaks, and that read too seldom to hold it up.
    pub occasional: Vec<UnaskedReader>,
    /// The standing readers that it breaks, and that were set aside, muted, or claimed by the owner.
    pub dismissed: Vec<UnaskedReader>,
    /// Empty when it may be released, and once it is closed.
    pub blockers: Vec<Blocker>,
    /// Its changes to personal data, while it is open.
    pub holds: Vec<Hold>,
    /// The renames that no document declares. Once it is closed, those that the producer ruled on.
    pub guesses: Vec<Guess>,
    /// Whether the current version lets a release pass over silence.
    pub proceeds_on_silence: bool,
    /// How long the old version stays supported after the release.
    pub migration_window_seconds: u64,
}

impl From<ProposalView> for api::ProposalView {
    fn from(view: ProposalView) -> Self {
        Self {
            proposal: view.proposal.into(),
            title: view.title,
            owner: view.owner,
            consumers: view.consumers,
            unclaimed: view.unclaimed,
            occasional: view.occasional,
            dismissed: view.dismissed,
            blockers: view.blockers,
            holds: view.holds.into_iter().map(Into::into).collect(),
            guesses: view.guesses,
            proceeds_on_silence: view.proceeds_on_silence,
            migration_window_seconds: view.migration_window_seconds,
        }
    }
}

#[derive(Debug, Clone)]
pub struct ProposalSummary {
    pub proposal: Proposal,
    pub title: String,
    pub owner: String,
    /// How many teams are asked.
    pub asked: usize,
    pub answered: usize,
    pub objections: usize,
    /// How many of its changes to personal data governance has to review.
    pub holds: usize,
    /// Whether its change set has other proposals.
    pub has_siblings: bool,
}

impl From<ProposalSummary> for api::ProposalSummary {
    fn from(summary: ProposalSummary) -> Self {
        Self {
            proposal: summary.proposal.into(),
            title: summary.title,
            owner: summary.owner,
            asked: summary.asked,
            answered: summary.answered,
            objections: summary.objections,
        }
    }
}

impl FromRow for ProposalSummary {
    fn from_row(row: &Row) -> store::Result<Self> {
        Ok(Self {
            proposal: Proposal::from_row(row)?,
            title: Column::named(row, "title")?,
            owner: Column::named(row, "owner")?,
            asked: Column::named(row, "asked")?,
            answered: Column::named(row, "answered")?,
            objections: Column::named(row, "objections")?,
            holds: Column::named(row, "holds")?,
            has_siblings: Column::named(row, "has_siblings")?,
        })
    }
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ProposalFilter {
    /// Only those of the contract with this id.
    pub contract: Option<String>,
    /// Only those in this state.
    #[param(inline)]
    pub state: Option<ProposalState>,
    /// The git branch.
    #[serde(rename = "ref")]
    pub git_ref: Option<String>,
    /// A team that owns the contract or is asked.
    pub team: Option<String>,
}

record! {
    /// A proposal that waits for the answer of one of the actor's teams.
    #[derive(Debug, Clone)]
    pub struct OpenQuestion {
        pub proposal: i64,
        pub team: String,
        pub title: String,
        pub version: String,
        pub summary: String,
        pub notice_ends_at: Timestamp,
        pub owner: String,
        pub git_ref: Option<String>,
        pub change_set: Option<i64>,
        /// How many proposals of its change set it stands for, with itself.
        pub proposals: usize,
    }
}

impl OpenQuestion {
    /// The change set that it stands for, if it is more than one proposal.
    pub fn whole_set(&self) -> Option<i64> {
        self.change_set.filter(|_| self.proposals > 1)
    }
}

fn hide_readers(consumer: &mut Consumer) {
    let subscriptions = consumer.subscriptions.iter_mut();
    for own in subscriptions.filter(|own| own.discovered || own.adopted) {
        (own.name, own.url) = (HIDDEN_NAME.to_owned(), None);
    }
    for read in &mut consumer.still_read {
        HIDDEN_NAME.clone_into(&mut read.reader);
    }
}

pub(crate) async fn view(store: &mut Store, mut proposal: Proposal) -> Result<ProposalView> {
    let current = Current::get(store, &proposal.contract).await?;
    proposal.state = proposal.state_at(store.now);
    let (mut holds, mut guesses) = (Vec::new(), proposal.rulings.clone());
    let stored = proposal.final_unasked.as_deref().map(serde_json::from_str);
    let mut unasked: Unasked = stored
        .transpose()
        .map_err(Error::internal)?
        .unwrap_or_default();
    let (mut consumers, blockers) = match proposal.final_consumers.take() {
        Some(consumers) => (consumers, Vec::new()),
        None => {
            let mut case = Case::gather(store, proposal.clone(), current.clone()).await?;
            readers::add_still_read(store, &current.id, &case.changes, &mut case.consumers).await?;
            let mut blockers = case.blockers();
            blockers.retain(|_| proposal.state == ProposalState::Open);
            (proposal.changes, guesses, unasked) = (case.changes, case.guesses, case.unasked);
            holds.extend(case.holds.into_iter().filter(|hold| !hold.is_inherited));
            (case.consumers, blockers)
        }
    };
    if store.is_for_guest {
        unasked.hide_names();
        consumers.iter_mut().for_each(hide_readers);
    }
    let siblings = sql!(
        "SELECT number FROM proposals WHERE change_set = $1 AND number <> $2 LIMIT 1",
        proposal.change_set,
        proposal.number
    );
    let has_siblings = proposal.change_set.is_some() && siblings.exists(store).await?;
    let policy = current.model.policy;
    Ok(ProposalView {
        proposal,
        has_siblings,
        title: current.title().to_owned(),
        owner: current.owner,
        consumers,
        unclaimed: unasked.unclaimed,
        occasional: unasked.occasional,
        dismissed: unasked.dismissed,
        blockers,
        holds,
        guesses,
        proceeds_on_silence: policy.on_silence == contract::OnSilence::Proceed,
        migration_window_seconds: policy.migration_window.as_secs(),
    })
}

impl ProposalsArea<'_> {
    pub async fn get(self, actor: &Actor, number: i64) -> Result<ProposalView> {
        let mut store = self.db.browse(actor).await?;
        let proposal = Proposal::get(&mut store, number).await?;
        view(&mut store, proposal).await
    }

    /// The text that it is based on, and the proposed text.
    pub async fn sources(self, actor: &Actor, number: i64) -> Result<(Vec<u8>, Vec<u8>)> {
        let mut store = self.db.browse(actor).await?;
        let proposal = Proposal::get(&mut store, number).await?;
        let id = &proposal.contract;
        let base = examples::source(&mut store, actor, id, &proposal.base_digest).await?;
        Ok((
            base,
            examples::source(&mut store, actor, id, &proposal.digest).await?,
        ))
    }

    /// The same texts for comparing, each followed by the fields of the schemas that differ.
    pub async fn texts(self, actor: &Actor, number: i64) -> Result<(Vec<u8>, Vec<u8>)> {
        let (mut base, mut proposed) = self.sources(actor, number).await?;
        let mut store = self.db.read().await?;
        let proposal = Proposal::get(&mut store, number).await?;
        let old = Overlay::of(&mut store, &proposal.base_digest).await?;
        let new = Overlay::of(&mut store, &proposal.digest).await?;
        for (text, own, other) in [(&mut base, &old, &new), (&mut proposed, &new, &old)] {
            for (subject, overlaid) in &own.schemas {
                if other.schemas.get(subject) != Some(overlaid) {
                    let written = contract::decode(text)?.to_string();
                    let part = format!(
                        "\n# The fields of the subject {subject}\n{}",
                        overlaid.shape
                    );
                    *text = (written + &part).into_bytes();
                }
            }
        }
        Ok((base, proposed))
    }

    /// Newest first.
    pub async fn list(
        self,
        actor: &Actor,
        filter: &ProposalFilter,
        paging: &Paging,
    ) -> Result<Page<ProposalSummary>> {
        let proposals = sql!(
            "SELECT p.*, c.title, c.owner,
                 (SELECT COUNT(*) FROM questions q WHERE q.proposal = p.number) AS asked,
                 (SELECT COUNT(q.answer) FROM questions q WHERE q.proposal = p.number) AS answered,
                 (SELECT COUNT(*) FROM questions q WHERE q.proposal = p.number
                  AND q.answer = 'object' AND q.waiver IS NULL) AS objections,
                 (SELECT COUNT(*) FROM pii_holds h WHERE h.proposal = p.number) AS holds,
                 CAST(CASE WHEN EXISTS (SELECT 1 FROM proposals other
                     WHERE other.change_set = p.change_set AND other.number <> p.number)
                     THEN 1 ELSE 0 END AS BIGINT) AS has_siblings
             FROM proposals p JOIN contracts c ON c.id = p.contract
             WHERE p.number < $1 [filters] ORDER BY p.number DESC LIMIT $2",
            paging.key(i64::MAX)?,
            paging.rows()
        )
        .filter("p.contract = ?", filter.contract.as_ref())
        .filter("p.state = ?", filter.state)
        .filter("p.git_ref = ?", filter.git_ref.as_ref())
        .filter(
            "p.number IN (
                 SELECT own.number FROM contracts owned JOIN proposals own ON own.contract = owned.id
                 WHERE owned.owner = ? UNION ALL SELECT proposal FROM questions WHERE team = ?)",
            filter.team.as_ref(),
        )
        .all(&mut self.db.browse(actor).await?)
        .await?;
        Ok(paging.page(proposals, |summary: &ProposalSummary| {
            summary.proposal.number
        }))
    }

    /// The hundred most urgent at most, one for each proposal.
    pub async fn open_questions(self, actor: &Actor) -> Result<Vec<OpenQuestion>> {
        actor.require(Action::ReadInternal)?;
        sql!(
            "SELECT q.proposal, q.team, q.summary, c.title, c.owner, p.version, p.notice_ends_at,
                 p.git_ref, p.change_set, CAST(1 AS BIGINT) AS proposals
             FROM questions q JOIN proposals p ON p.number = q.proposal
             JOIN contracts c ON c.id = p.contract
             WHERE p.state = 'open' AND q.answer IS NULL AND q.waiver IS NULL AND q.team IN [list]
             ORDER BY p.notice_ends_at, q.proposal LIMIT 100"
        )
        .list(actor.teams.iter().map(|team| &team.slug))
        .all(&mut self.db.read().await?)
        .await
    }

    /// Those of one change set count as one, with the earliest of their deadlines.
    pub async fn most_urgent_questions(
        self,
        actor: &Actor,
        limit: usize,
    ) -> Result<Vec<OpenQuestion>> {
        actor.require(Action::ReadInternal)?;
        sql!(
            "SELECT asked.*, q.summary, c.title, c.owner, p.version, p.git_ref, p.change_set
             FROM (SELECT q.team, MIN(q.proposal) AS proposal, COUNT(*) AS proposals,
                     MIN(p.notice_ends_at) AS notice_ends_at
                 FROM questions q JOIN proposals p ON p.number = q.proposal
                 WHERE p.state = 'open' AND q.answer IS NULL AND q.waiver IS NULL AND q.team IN [list]
                 GROUP BY q.team, COALESCE(p.change_set, -p.number)
                 ORDER BY MIN(p.notice_ends_at), MIN(q.proposal) LIMIT $1) AS asked
             JOIN questions q ON q.proposal = asked.proposal AND q.team = asked.team
             JOIN proposals p ON p.number = asked.proposal JOIN contracts c ON c.id = p.contract
             ORDER BY asked.notice_ends_at, asked.proposal",
            i64::try_from(limit).unwrap_or(i64::MAX)
        )
        .list(actor.teams.iter().map(|team| &team.slug))
        .all(&mut self.db.read().await?)
        .await
    }
}
