//! Subscriptions follow their fields into each new version. Where a field has gone, or has
//! followed a guess, the team is asked to choose what it reads.

use std::collections::{HashMap, HashSet};

use api::Choice;
use contract::Contract;
use store::Json;

use super::{Subscription, paths};
use crate::base::contracts::{self, Current, Renames, Transition};
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::proposals::open_proposals;
use crate::base::{Result, words};

/// From one version to the next.
struct Step<'a> {
    old: HashSet<String>,
    new: HashSet<String>,
    renames: &'a Renames,
    back: Renames,
}

impl Step<'_> {
    /// Where the path goes, and what the team has to choose about it then.
    fn take(&self, path: &str, pending: Option<&Choice>) -> (String, Option<Choice>) {
        let moved = self.renames.apply(path);
        if pending.is_some_and(|choice| choice.guessed_from.is_none()) {
            // A field that has the name now is another one, and is not followed.
            let is_back = self.new.contains(path)
                && self.back.apply(path) == path
                && (!self.old.contains(path) || moved != path);
            return (path.to_owned(), pending.filter(|_| !is_back).cloned());
        }
        let survives = self.new.contains(&moved) && self.back.apply(&moved) == path;
        if self.old.contains(path) && !survives {
            let choice = Choice::removed(&moved);
            return (moved, Some(choice));
        }
        let guessed_from = pending.and_then(|choice| choice.guessed_from.clone());
        let guessed_from = guessed_from.or(self.renames.is_guessed(path).then(|| path.to_owned()));
        let choice = guessed_from.filter(|old| *old != moved).map(|old| Choice {
            path: moved.clone(),
            guessed_from: Some(old),
        });
        (moved, choice)
    }
}

pub(crate) async fn follow_version(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    let Transition {
        old: Some(old),
        new: current,
        renames,
    } = *transition
    else {
        return Ok(());
    };
    let subscriptions = narrow(tx, &current.id).await?;
    if subscriptions.is_empty() {
        return Ok(());
    }
    let step = Step {
        old: paths(&old.model),
        new: paths(&current.model),
        renames,
        back: renames.clone().reversed().within(&current.model),
    };
    for subscription in subscriptions {
        let pending: HashMap<_, _> = subscription.choices.iter().map(|c| (&c.path, c)).collect();
        let (mut fields, mut choices, mut news) = (Vec::new(), Vec::new(), Vec::new());
        for path in &subscription.fields {
            let before = pending.get(path).copied();
            let (moved, choice) = step.take(path, before);
            if renames.is_ambiguous(path) && step.new.contains(path) {
                fields.push(path.clone());
            }
            fields.push(moved);
            let is_news =
                |now: &Choice| before.is_none_or(|was| was.guessed_from != now.guessed_from);
            news.extend(choice.clone().filter(is_news));
            choices.extend(choice);
        }
        let mut seen = HashSet::new();
        fields.retain(|path| seen.insert(path.clone()));
        store(tx, &subscription, &fields, &choices).await?;
        tell(tx, &subscription, &news).await?;
    }
    Ok(())
}

/// A subscription may name a field that only a proposal has. Call this when `model` is no longer
/// proposed.
pub(crate) async fn after_proposal(tx: &mut Tx, current: &Current, model: &Contract) -> Result<()> {
    let known = paths(&current.model);
    if paths(model).is_subset(&known) {
        return Ok(());
    }
    for (subscription, news) in mark_missing(tx, current).await? {
        tell(tx, &subscription, &news).await?;
    }
    Ok(())
}

/// Makes a choice of each field that neither the current version nor an open proposal has.
pub(crate) async fn mark_missing(
    tx: &mut Tx,
    current: &Current,
) -> Result<Vec<(Subscription, Vec<Choice>)>> {
    let mut known = paths(&current.model);
    for proposal in open_proposals(tx, &current.id).await? {
        known.extend(paths(&*contracts::load(tx, &proposal.digest).await?));
    }
    let mut marked = Vec::new();
    for subscription in narrow(tx, &current.id).await? {
        let pending: HashSet<&String> = subscription.choices.iter().map(|c| &c.path).collect();
        let fields = subscription.fields.iter();
        let missing = fields.filter(|path| !known.contains(*path) && !pending.contains(path));
        let news: Vec<Choice> = missing.map(|path| Choice::removed(path)).collect();
        let choices = [subscription.choices.as_slice(), &news].concat();
        store(tx, &subscription, &subscription.fields, &choices).await?;
        marked.push((subscription, news));
    }
    Ok(marked)
}

async fn narrow(tx: &mut Tx, contract: &str) -> Result<Vec<Subscription>> {
    let mut all = super::all(tx, contract).await?;
    all.retain(|subscription| !subscription.fields.is_empty() && !subscription.is_discovered());
    Ok(all)
}

async fn store(
    tx: &mut Tx,
    old: &Subscription,
    fields: &[String],
    choices: &[Choice],
) -> Result<()> {
    if old.fields == fields && old.choices == choices {
        return Ok(());
    }
    sql!(
        "UPDATE subscriptions SET fields = $2, choices = $3 WHERE id = $1",
        old.id,
        Json(fields),
        Json(choices)
    )
    .run(tx)
    .await
    .map(drop)
}

async fn tell(tx: &mut Tx, subscription: &Subscription, news: &[Choice]) -> Result<()> {
    if news.is_empty() {
        return Ok(());
    }
    let Subscription {
        name,
        contract_title,
        ..
    } = subscription;
    let title = format!("Choose what `{name}` reads of {contract_title}");
    Notice::new(NoticeKind::ChooseFields, &subscription.contract, title)
        .text(format!("{}.", words::list(news.iter().map(Choice::describe))))
        .text("You are asked only about the fields that the subscription lists. Check them, and save it.")
        .send(tx, &subscription.team)
        .await
}
