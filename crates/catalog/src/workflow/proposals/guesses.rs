//! Renames that no document declares. The producer can confirm or deny each.

use std::collections::{HashMap, HashSet};

use api::Guess;
use contract::{Bump, Change, Level, RuleId};
use store::Json;

use super::{Case, ProposalsArea, questions};
use crate::base::access::Action;
use crate::base::audit::EventKind;
use crate::base::contracts::holders;
use crate::base::{Actor, Error, Result, proposals};

/// Rewrites the guessed renames as the producer has ruled, and returns all that were guesses.
pub(crate) fn settle(changes: &mut Vec<Change>, rulings: &[Guess]) -> Vec<Guess> {
    let ruled: HashMap<_, _> = rulings
        .iter()
        .map(|ruling| ((&ruling.path, &ruling.renamed_to), ruling.confirmed))
        .collect();
    let (mut guesses, mut replacements) = (Vec::new(), Vec::new());
    for change in changes.iter_mut().filter(|change| change.inferred) {
        let Some(new) = change.renamed_to.clone() else {
            continue;
        };
        let confirmed = ruled.get(&(&change.path, &new)).copied().flatten();
        match confirmed {
            Some(true) => {
                change.inferred = false;
                change.message =
                    format!("{} `{}` was renamed to `{new}`", noun(change), change.path);
            }
            Some(false) => replacements.push(split(change, &new)),
            None => {}
        }
        guesses.push(Guess {
            path: change.path.clone(),
            renamed_to: new,
            confirmed,
        });
    }
    if !replacements.is_empty() {
        replace(changes, replacements);
    }
    guesses
}

fn noun(rename: &Change) -> &'static str {
    match rename.rule {
        RuleId::ObjectRenamed => "Object",
        _ => "Field",
    }
}

/// The removal and the addition that a denied rename is.
fn split(rename: &Change, new: &str) -> [Change; 2] {
    let noun = noun(rename);
    let (removed, added) = match rename.rule {
        RuleId::ObjectRenamed => (RuleId::ObjectRemoved, RuleId::ObjectAdded),
        _ => (RuleId::FieldRemoved, RuleId::FieldAdded),
    };
    let change = |rule, verb: &str, path: &str, level, bump| Change {
        rule,
        level,
        bump,
        path: path.to_owned(),
        message: format!("{noun} `{path}` was {verb}"),
        hint: None,
        renamed_to: None,
        inferred: false,
        ..rename.clone()
    };
    [
        change(
            removed,
            "removed",
            &rename.path,
            Level::Breaking,
            Bump::Major,
        ),
        change(added, "added", new, Level::Safe, Bump::Minor),
    ]
}

/// What the diff found by comparing two things that are not the same means nothing. That the new
/// one holds personal data stays true.
fn replace(changes: &mut Vec<Change>, replacements: Vec<[Change; 2]>) {
    let removed: HashSet<String> = replacements
        .iter()
        .map(|[old, _]| old.path.clone())
        .collect();
    let added: HashSet<String> = replacements
        .iter()
        .map(|[_, new]| new.path.clone())
        .collect();
    changes.retain(|change| match change.rule {
        RuleId::PiiFieldAdded => true,
        RuleId::FieldAdded => !holders(&change.path).any(|path| added.contains(path)),
        _ => !holders(&change.path).any(|path| removed.contains(path)),
    });
    let is_outermost = |[old, _]: &[Change; 2]| {
        !holders(&old.path)
            .skip(1)
            .any(|path| removed.contains(path))
    };
    changes.extend(replacements.into_iter().filter(is_outermost).flatten());
    changes.sort_by_key(|change| std::cmp::Reverse(change.level));
}

impl ProposalsArea<'_> {
    /// A denial changes what the field's readers agree to, so they are asked again.
    pub async fn rule_on_rename(self, actor: &Actor, number: i64, ruling: &Guess) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let case = Case::get(&mut tx, number).await?;
        actor.require(Action::Publish(&case.current.owner))?;
        case.proposal.require_open(tx.now)?;
        let Guess {
            path, renamed_to, ..
        } = ruling;
        let Some(confirmed) = ruling.confirmed else {
            let message = "Set `confirmed` to true if it is a rename, and to false if not.";
            return Err(Error::invalid("confirmed", message));
        };
        let mut rulings = case.guesses;
        let is_it = |guess: &&mut Guess| guess.path == *path && guess.renamed_to == *renamed_to;
        let guess = rulings.iter_mut().find(is_it).ok_or_else(|| {
            Error::Conflict(format!(
                "Proposal {number} has no guess that `{path}` becomes `{renamed_to}`. It may have been revised."
            ))
        })?;
        if guess.confirmed.replace(confirmed) == Some(confirmed) {
            return Ok(());
        }
        rulings.retain(|guess| guess.confirmed.is_some());
        sql!(
            "UPDATE proposals SET rulings = $2 WHERE number = $1",
            number,
            Json(rulings)
        )
        .run(&mut tx)
        .await?;
        let case = Case::get(&mut tx, number).await?;
        questions::refresh(&mut tx, &case).await?;
        let verb = if confirmed { "confirmed" } else { "denied" };
        let summary = format!("{verb} that `{path}` is renamed to `{renamed_to}`");
        case.proposal
            .entry(EventKind::ProposalRevised, summary)
            .team(&case.current.owner)
            .record(&mut tx)
            .await?;
        proposals::touch(&mut tx, number).await?;
        tx.commit().await
    }
}
