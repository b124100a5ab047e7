//! All the facts about one open proposal, gathered afresh for every decision.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use api::{Blocker, Consumer, Guess};
use contract::version::Numbering;
use contract::{Change, Contract, OnSilence};
use jiff::Timestamp;

use super::keys::{asked_keys, key};
use super::objections::Objection;
use super::questions::Question;
use super::{guesses, standing};
use crate::base::contracts::{self, Current, changes_between, numbering};
use crate::base::db::Store;
use crate::base::proposals::Proposal;
use crate::base::{Actor, Error, Result};
use crate::features::notifications::held;
use crate::features::personal_data::{Hold, holds};
use crate::features::readers::Unasked;
use crate::features::registry::binding;
use crate::features::subscriptions;

pub(crate) struct Case {
    pub(crate) proposal: Proposal,
    pub(crate) current: Current,
    pub(crate) model: Arc<Contract>,
    /// What the proposal itself changes, which is what teams are asked about.
    pub(crate) changes: Vec<Change>,
    /// What governance must decide before it replaces the current version.
    pub(crate) holds: Vec<Hold>,
    /// Why it cannot be released on top of the current version.
    pub(crate) outdated: Option<String>,
    /// Its number if it were released now, unless that number is no longer to be had.
    pub(crate) numbering: Option<Numbering>,
    pub(crate) consumers: Vec<Consumer>,
    /// Empty if it holds the facts of one team alone.
    pub(crate) unasked: Unasked,
    pub(super) questions: Vec<Question>,
    /// Those to any proposal of the contract, by team.
    pub(super) objections: Vec<Objection>,
    pub(super) guesses: Vec<Guess>,
    /// Whether a restore holds all notices. Read only under `onSilence: proceed`.
    pub(super) notices_held: bool,
    /// Set if it holds the facts of this team alone, and so cannot say what blocks the release.
    pub(super) only: Option<String>,
    pub(super) now: Timestamp,
}

impl Case {
    pub(crate) async fn get(store: &mut Store, number: i64) -> Result<Self> {
        let proposal = Proposal::get(store, number).await?;
        let current = Current::get(store, &proposal.contract).await?;
        Self::gather(store, proposal, current).await
    }

    /// What one team does must not cost more as other teams subscribe.
    pub(crate) async fn for_team(store: &mut Store, number: i64, team: &str) -> Result<Self> {
        let proposal = Proposal::get(store, number).await?;
        let current = Current::get(store, &proposal.contract).await?;
        Self::gather_for(store, proposal, current, Some(team)).await
    }

    pub(crate) async fn gather(
        store: &mut Store,
        proposal: Proposal,
        current: Current,
    ) -> Result<Self> {
        Self::gather_for(store, proposal, current, None).await
    }

    pub(super) async fn gather_for(
        store: &mut Store,
        proposal: Proposal,
        current: Current,
        only: Option<&str>,
    ) -> Result<Self> {
        let model = contracts::load(store, &proposal.digest).await?;
        let mut changes = changes_between(&current.model, &model, &proposal.meaning_changed);
        let mut guesses = guesses::settle(&mut changes, &proposal.rulings);
        let numbering = match numbering::number(store, &current, &model, &changes).await {
            Ok(numbering) => Ok(numbering),
            Err(Error::Invalid { message, .. }) => Err(message),
            Err(failure) => return Err(failure),
        };
        let mut holds = holds::between(store, &current, (&current.model, &model), &changes).await?;
        let mut outdated = numbering.as_ref().err().cloned();
        if outdated.is_none() {
            outdated = binding::outdated(store, &current, &model, &proposal.digest).await?;
        }
        if proposal.base_digest != current.digest {
            let base = contracts::load(store, &proposal.base_digest).await?;
            let mut own = changes_between(&base, &model, &proposal.meaning_changed);
            let own_guesses = guesses::settle(&mut own, &proposal.rulings);
            let intended: HashSet<String> = own.iter().map(key).collect();
            if let Some(undone) = changes
                .iter()
                .find(|change| !intended.contains(&key(change)))
            {
                outdated = Some(undoes(&current, undone));
                let own_holds =
                    holds::keys(&holds::between(store, &current, (&base, &model), &own).await?);
                for hold in &mut holds {
                    hold.is_inherited = !own_holds.contains(&hold.key());
                }
                let meanwhile = changes_between(&base, &current.model, &[]);
                let published: HashSet<String> = meanwhile.iter().map(key).collect();
                own.retain(|change| !published.contains(&key(change)));
                (changes, guesses) = (own, own_guesses);
            }
        }
        let notices_held = current.model.policy.on_silence == OnSilence::Proceed
            && held::since(store).await?.is_some();
        let unasked = match only {
            None => Unasked::of(store, &current, &changes).await?,
            Some(_) => Unasked::default(),
        };
        let mut case = Self {
            unasked,
            notices_held,
            questions: Question::all(store, proposal.number, only).await?,
            objections: Objection::all(store, &current.id, only).await?,
            guesses,
            only: only.map(str::to_owned),
            proposal,
            current,
            model,
            changes,
            holds,
            outdated,
            numbering: numbering.ok(),
            consumers: Vec::new(),
            now: store.now,
        };
        let subscriptions = subscriptions::of_team(store, &case.current.id, only).await?;
        case.consumers = standing::consumers(&case.current, &case.changes, &subscriptions);
        standing::add_answers(&mut case);
        Ok(case)
    }

    /// Judges `outdated` for a document with the same breaking changes, in place of the
    /// proposal's own. It may have edited further what was published meanwhile, but not reverted it.
    pub(crate) async fn stand_in(
        &mut self,
        store: &mut Store,
        model: &Contract,
        changes: &[Change],
    ) -> Result<()> {
        self.outdated = None;
        self.holds =
            holds::between(store, &self.current, (&self.current.model, model), changes).await?;
        if self.proposal.base_digest != self.current.digest {
            let base = contracts::load(store, &self.proposal.base_digest).await?;
            let own = changes_between(&base, model, &self.proposal.meaning_changed);
            let touched: HashSet<_> = own.iter().map(|c| (&c.path, &c.subject)).collect();
            let back = changes_between(&self.current.model, &base, &[]);
            let reverts: HashSet<String> = back.iter().map(key).collect();
            let undone = changes.iter().find(|change| {
                reverts.contains(&key(change))
                    && !touched.contains(&(&change.path, &change.subject))
            });
            self.outdated = undone.map(|undone| undoes(&self.current, undone));
        }
        Ok(())
    }

    pub(crate) fn blockers(&self) -> Vec<Blocker> {
        debug_assert!(self.only.is_none(), "blockers need the facts of every team");
        standing::blockers(self)
    }

    pub(crate) fn asked_keys(&self) -> BTreeSet<String> {
        asked_keys(&self.changes, &self.consumers)
    }

    pub(super) fn question(&self, team: &str) -> Option<&Question> {
        let found = self
            .questions
            .binary_search_by(|q| q.team.as_str().cmp(team));
        found.ok().map(|found| &self.questions[found])
    }

    pub(crate) fn affected(&self) -> impl Iterator<Item = &Consumer> {
        self.consumers.iter().filter(|consumer| consumer.affected)
    }

    /// `Orders 3.0.0`.
    pub(super) fn name(&self) -> String {
        format!("{} {}", self.current.title(), self.proposal.version)
    }

    /// With the teams whose occasional readers it breaks.
    pub(super) fn subscribers(&self) -> Vec<String> {
        let teams = self.consumers.iter().map(|consumer| consumer.team.clone());
        teams.chain(self.unasked.teams()).collect()
    }

    /// The owner, if a platform team or an admin acts in its place.
    pub(super) fn absent_owner(&self, actor: &Actor) -> Option<String> {
        Some(self.current.owner.clone()).filter(|owner| !actor.is_member(owner))
    }

    pub(crate) fn everyone(&self) -> Vec<String> {
        let mut teams = self.subscribers();
        teams.push(self.current.owner.clone());
        teams
    }
}

fn undoes(current: &Current, change: &Change) -> String {
    format!(
        "Version {} was published meanwhile, and this would undo part of it ({}).",
        current.version,
        change.message.trim_end_matches('.')
    )
}
