//! An answer is given to changes with their values. Where a secret leaves those values, the changes
//! are the same ones in other words, and the answer moves with them.

use std::collections::BTreeMap;

use api::Consumer;
use contract::{Change, Level, RuleId};
use store::Json;

use super::{Case, objections, standing};
use crate::base::db::Tx;
use crate::base::{Result, proposals};
use crate::features::subscriptions;

/// How often each rule applies to each path.
type Tally = BTreeMap<(RuleId, String), usize>;

fn tally<'a>(changes: impl Iterator<Item = &'a Change>) -> Tally {
    let mut tally = Tally::new();
    for change in changes {
        *(tally.entry((change.rule.clone(), change.path.clone()))).or_default() += 1;
    }
    tally
}

fn is_within(part: &Tally, whole: &Tally) -> bool {
    (part.iter()).all(|(place, count)| whole.get(place).is_some_and(|most| count <= most))
}

/// What an open proposal asked before its texts were rewritten.
pub(crate) struct Asked {
    number: i64,
    changes: Vec<Change>,
    consumers: Vec<Consumer>,
    /// Whether a server that no longer moves is no loss.
    pub(crate) may_lose_moves: bool,
}

impl Asked {
    pub(crate) async fn now(tx: &mut Tx, contract: &str) -> Result<Vec<Self>> {
        let asked = |case: Case| Self {
            number: case.proposal.number,
            may_lose_moves: false,
            changes: case.changes,
            consumers: case.consumers,
        };
        Ok(cases(tx, contract).await?.into_iter().map(asked).collect())
    }

    /// In the words of the release that last stored the changes.
    pub(crate) async fn as_stored(tx: &mut Tx, contract: &str) -> Result<Vec<Self>> {
        let subscriptions = subscriptions::of_team(tx, contract, None).await?;
        let asked = |case: Case| Self {
            number: case.proposal.number,
            may_lose_moves: false,
            consumers: standing::consumers(&case.current, &case.proposal.changes, &subscriptions),
            changes: case.proposal.changes,
        };
        Ok(cases(tx, contract).await?.into_iter().map(asked).collect())
    }

    /// Moves each answer whose team is asked nothing new. Returns the proposal's number if it has
    /// lost a change that breaks, or that somebody was asked about.
    pub(crate) async fn carry_over(self, tx: &mut Tx) -> Result<Option<i64>> {
        let case = Case::get(tx, self.number).await?;
        let of = |changes: &[Change], team: &Consumer| {
            tally(team.changes.iter().map(|index| &changes[*index]))
        };
        let breaking = self
            .changes
            .iter()
            .filter(|own| own.level == Level::Breaking);
        let is_move = |own: &&Change| {
            self.may_lose_moves && matches!(own.rule, RuleId::ServerMoved | RuleId::ServerChanged)
        };
        let excused = self.changes.iter().filter(is_move);
        let left = tally(case.changes.iter().chain(excused));
        let mut is_whole = is_within(&tally(breaking), &left);
        let mut has_moved = false;
        // Both are by team, from the same subscriptions.
        for (was, is) in self.consumers.iter().zip(&case.consumers) {
            let before = of(&self.changes, was);
            is_whole &= is_within(&before, &left);
            if was.fingerprint != is.fingerprint
                && is.affected
                && is_within(&of(&case.changes, is), &before)
            {
                let moved = sql!(
                    "UPDATE questions SET fingerprint = $4
                     WHERE proposal = $1 AND team = $2 AND fingerprint = $3",
                    self.number,
                    is.team,
                    was.fingerprint,
                    is.fingerprint
                );
                has_moved |= moved.run(tx).await? > 0;
            }
        }
        if has_moved {
            objections::pin(tx, &case).await?;
            sql!(
                "UPDATE proposals SET changes = $2 WHERE number = $1",
                self.number,
                Json(&case.changes)
            )
            .run(tx)
            .await?;
        }
        Ok((!is_whole).then_some(self.number))
    }
}

async fn cases(tx: &mut Tx, contract: &str) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for proposal in proposals::open_proposals(tx, contract).await? {
        cases.push(Case::get(tx, proposal.number).await?);
    }
    Ok(cases)
}
