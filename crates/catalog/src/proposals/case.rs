//! All the facts about one open proposal, gathered afresh for every decision.

use std::collections::HashSet;
use std::sync::Arc;

use contract::version::Numbering;
use contract::{Change, Contract};
use jiff::Timestamp;

use super::Proposal;
use super::keys::key;
use super::questions::Question;
use super::standing::{self, Blocker, Consumer};
use crate::contracts::{self, Current};
use crate::publishing::{self, changes_between};
use crate::store::Store;
use crate::{Error, Result, subscriptions};

pub(crate) struct Case {
    pub(crate) proposal: Proposal,
    pub(crate) current: Current,
    pub(crate) model: Arc<Contract>,
    /// What the proposal itself changes, which is what teams are asked about.
    pub(crate) changes: Vec<Change>,
    /// Why it cannot be released on top of the current version.
    pub(crate) outdated: Option<String>,
    /// Its number if it were released now, unless that number is no longer to be had.
    pub(super) numbering: Option<Numbering>,
    pub(crate) consumers: Vec<Consumer>,
    pub(super) questions: Vec<Question>,
    pub(super) now: Timestamp,
}

impl Case {
    pub(crate) async fn get(store: &mut Store, number: i64) -> Result<Self> {
        let proposal = Proposal::get(store, number).await?;
        let current = Current::get(store, &proposal.contract).await?;
        Self::gather(store, proposal, current).await
    }

    pub(crate) async fn gather(
        store: &mut Store,
        proposal: Proposal,
        current: Current,
    ) -> Result<Self> {
        let model = contracts::load(store, &proposal.digest).await?;
        let mut changes = changes_between(&current.model, &model, &proposal.meaning_changed);
        let numbering = match publishing::number(store, &current, &model, &changes).await {
            Ok(numbering) => Ok(numbering),
            Err(Error::Invalid { message, .. }) => Err(message),
            Err(failure) => return Err(failure),
        };
        let mut outdated = numbering.as_ref().err().cloned();
        if proposal.base_digest != current.digest {
            let base = contracts::load(store, &proposal.base_digest).await?;
            let mut own = changes_between(&base, &model, &proposal.meaning_changed);
            let intended: HashSet<String> = own.iter().map(key).collect();
            if let Some(undone) = changes
                .iter()
                .find(|change| !intended.contains(&key(change)))
            {
                outdated = Some(undoes(&current, undone));
                let meanwhile = changes_between(&base, &current.model, &[]);
                let published: HashSet<String> = meanwhile.iter().map(key).collect();
                own.retain(|change| !published.contains(&key(change)));
                changes = own;
            }
        }
        let mut case = Self {
            questions: Question::all(store, proposal.number).await?,
            proposal,
            current,
            model,
            changes,
            outdated,
            numbering: numbering.ok(),
            consumers: Vec::new(),
            now: store.now,
        };
        let subscriptions = subscriptions::all(store, &case.current.id).await?;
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
        if self.proposal.base_digest != self.current.digest {
            let base = contracts::load(store, &self.proposal.base_digest).await?;
            let own = changes_between(&base, model, &self.proposal.meaning_changed);
            let touched: HashSet<&str> = own.iter().map(|change| change.path.as_str()).collect();
            let meanwhile = changes_between(&base, &self.current.model, &[]);
            let published: HashSet<&str> = meanwhile
                .iter()
                .map(|change| change.path.as_str())
                .collect();
            let undone = changes.iter().find(|change| {
                published.contains(change.path.as_str()) && !touched.contains(change.path.as_str())
            });
            self.outdated = undone.map(|undone| undoes(&self.current, undone));
        }
        Ok(())
    }

    pub(crate) fn blockers(&self) -> Vec<Blocker> {
        standing::blockers(self)
    }

    pub(crate) fn affected(&self) -> impl Iterator<Item = &Consumer> {
        self.consumers.iter().filter(|consumer| consumer.affected)
    }

    /// `Orders 3.0.0`.
    pub(super) fn name(&self) -> String {
        format!("{} {}", self.current.title(), self.proposal.version)
    }

    pub(super) fn subscribers(&self) -> Vec<String> {
        self.consumers
            .iter()
            .map(|consumer| consumer.team.clone())
            .collect()
    }

    pub(super) fn everyone(&self) -> Vec<String> {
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
