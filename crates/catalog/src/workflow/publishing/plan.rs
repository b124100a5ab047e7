//! What publishing a document would do. Reads only.

use std::collections::BTreeSet;

use api::{Consumer, Guess};
use contract::{Change, Contract, RuleId};

use super::{meanings, owner};
use crate::base::access::Action;
use crate::base::contracts::{self, Current, Renames, Submission, changes_between, numbering};
use crate::base::db::Store;
use crate::base::proposals::open_proposals;
use crate::base::{Actor, Error, Result};
use crate::features::personal_data::holds;
use crate::features::readers::Unasked;
use crate::features::registry::binding;
use crate::features::subscriptions::{self, Subscription};
use crate::features::{accounts, policies};
use crate::workflow::proposals::{self, Candidate, Case, Details, asked_keys, guesses};

pub(crate) enum Plan {
    First { owner: String },
    Unchanged(Current),
    Change(Box<ChangePlan>),
}

pub(crate) struct ChangePlan {
    pub(crate) current: Current,
    pub(crate) candidate: Candidate,
    /// The open proposal with the same breaking and held changes.
    pub(crate) matched: Option<Case>,
    /// Without a match, the proposal to revise in place of opening another.
    pub(super) replaces: Option<i64>,
}

impl ChangePlan {
    /// Whether it goes through a proposal.
    pub(super) fn waits(&self, details: &Details) -> bool {
        self.matched.is_some() || self.candidate.needs_proposal() || details.release_at.is_some()
    }
}

/// The refusal of a purged value confirms a guess, so naming another team's subject fails first.
pub(super) async fn require_publishable(
    store: &mut Store,
    current: &Current,
    text: &Submission,
) -> Result<()> {
    if text.refusal.is_some() {
        binding::require_free(store, &current.owner, &text.model, Some(current)).await?;
    }
    text.require_publishable()
}

/// `meaning_changed` includes what [`meanings::implied`] gives.
pub(super) async fn judge(
    store: &mut Store,
    current: &Current,
    model: &Contract,
    meaning_changed: Vec<String>,
    rulings: &[Guess],
) -> Result<Candidate> {
    let mut changes = changes_between(&current.model, model, &meaning_changed);
    guesses::settle(&mut changes, rulings);
    let numbering = numbering::number(store, current, model, &changes).await?;
    policies::enforce(store, model).await?;
    binding::require_free(store, &current.owner, model, Some(current)).await?;
    let subscriptions = subscriptions::all(store, &current.id).await?;
    Ok(Candidate {
        version: numbering::label(current, &numbering),
        consumers: proposals::consumers(current, &changes, &subscriptions),
        unasked: Unasked::of(store, current, &changes).await?,
        holds: holds::between(store, current, (&current.model, model), &changes).await?,
        changes,
        meaning_changed,
    })
}

/// The team that the document would be published for, if the actor may do `action` for it.
pub(super) async fn authorise(
    store: &mut Store,
    actor: &Actor,
    action: for<'a> fn(&'a str) -> Action<'a>,
    current: Option<&Current>,
    named: Option<&str>,
) -> Result<String> {
    let named = named.filter(|team| !team.is_empty());
    let Some(current) = current else {
        let team = actor.acting_team(named)?;
        actor.require(action(&team))?;
        return Ok(accounts::named_team(store, "team", &team).await?.slug);
    };
    let (id, owner) = (&current.id, &current.owner);
    if let Some(team) = named.filter(|team| team != owner) {
        let message = format!("The contract `{id}` belongs to {owner}, not to {team}.");
        return Err(actor.refusal(message));
    } else if actor.is_member(owner) {
        actor.require(action(owner))?;
    } else if !actor.may(action(owner)) {
        return Err(actor.refusal(format!(
            "The contract `{id}` belongs to {owner}, and only that team publishes it."
        )));
    }
    Ok(owner.clone())
}

/// `submission` has been through [`binding::overlay`].
pub(crate) async fn plan(
    store: &mut Store,
    actor: &Actor,
    action: for<'a> fn(&'a str) -> Action<'a>,
    submission: &Submission,
    request: &super::Publish,
) -> Result<Plan> {
    let current = Current::find(store, &submission.model.id).await?;
    let team = match current {
        Some(_) => request.team.clone(),
        None => owner::of_new(store, actor, &submission.model, request.team.as_deref()).await?,
    };
    let owner = authorise(store, actor, action, current.as_ref(), team.as_deref()).await?;
    let Some(current) = current else {
        binding::require_free(store, &owner, &submission.model, None).await?;
        submission.require_publishable()?;
        contracts::require_distinct_id(store, &submission.model.id).await?;
        policies::enforce(store, &submission.model).await?;
        return Ok(Plan::First { owner });
    };
    let declared = request
        .details
        .meaning_changed
        .as_deref()
        .unwrap_or_default();
    if submission.digest == current.digest && came_with(store, &current, declared).await? {
        return Ok(Plan::Unchanged(current));
    }
    require_publishable(store, &current, submission).await?;
    require_same_table(&current, &submission.model)?;
    let mut meaning_changed = known_paths(&current, &submission.model, declared)?;
    meaning_changed.extend(meanings::implied(store, &current, &submission.model).await?);

    let mut cases = Vec::new();
    for proposal in open_proposals(store, &current.id).await? {
        let case = Case::gather(store, proposal, current.clone()).await?;
        let declared = (&*case.model, case.proposal.meaning_changed.as_slice());
        meaning_changed.extend(meanings::carried(
            &current.model,
            declared,
            &submission.model,
        ));
        let git_ref = request.details.git_ref.as_deref();
        if meanings::builds_on(&case.proposal, &current, &submission.model, git_ref) {
            meaning_changed.extend(case.proposal.meaning_changed.iter().cloned());
        }
        cases.push(case);
    }
    let readers = match cases.is_empty() {
        true => Vec::new(),
        false => subscriptions::all(store, &current.id).await?,
    };
    let mut matching = Vec::new();
    for mut case in cases {
        let found = matches(store, &case, submission, &meaning_changed, &readers).await?;
        if let Some((meanings, changes)) = found {
            if submission.digest != case.proposal.digest {
                case.stand_in(store, &submission.model, &changes).await?;
            }
            matching.push((case, meanings));
        }
    }
    // An objection to a change holds for every proposal of it. Else the furthest along decides.
    let objects_here = |team: &Consumer| team.objects() && team.objected_in.is_none();
    let rank = |case: &Case| {
        (
            !case.affected().any(Consumer::objects),
            !case.affected().any(objects_here),
            case.blockers().len(),
            case.proposal.digest != submission.digest,
        )
    };
    let (matched, meaning_changed) = match matching.into_iter().min_by_key(|(case, _)| rank(case)) {
        Some((case, meanings)) => (Some(case), meanings),
        None => (None, meaning_changed.into_iter().collect()),
    };
    let rulings = matched
        .as_ref()
        .map_or(&[][..], |case| &case.proposal.rulings);
    let candidate = judge(store, &current, &submission.model, meaning_changed, rulings).await?;
    Ok(Plan::Change(Box::new(ChangePlan {
        current,
        candidate,
        matched,
        replaces: None,
    })))
}

/// Whether the current version was published with these changes of meaning, so that declaring
/// them again with its text is a repeated request.
async fn came_with(store: &mut Store, current: &Current, declared: &[String]) -> Result<bool> {
    if declared.is_empty() {
        return Ok(true);
    }
    let changes = contracts::numbered(store, &current.id, current.number)
        .await?
        .changes;
    let renames = Renames::of(&changes);
    let published: BTreeSet<String> = changes
        .iter()
        .filter(|change| change.rule == RuleId::MeaningChanged)
        .flat_map(|change| [change.path.clone(), renames.apply(&change.path)])
        .collect();
    Ok(declared.iter().all(|path| published.contains(path)))
}

/// A change of meaning can be declared by a field's old name or by its new one.
pub(super) fn known_paths(
    current: &Current,
    model: &Contract,
    declared: &[String],
) -> Result<BTreeSet<String>> {
    if declared.is_empty() {
        return Ok(BTreeSet::new());
    }
    let old: BTreeSet<String> = current
        .model
        .fields()
        .into_iter()
        .map(|at| at.path)
        .collect();
    let back = Renames::of(&changes_between(&current.model, model, &[])).reversed();
    let resolve = |path: &String| {
        [path.clone(), back.apply(path)]
            .into_iter()
            .find(|path| old.contains(path))
            .ok_or_else(|| {
                let message = format!(
                    "`{}` has no field `{path}` whose meaning could change.",
                    current.id
                );
                Error::invalid("meaning_changed", message)
            })
    };
    declared.iter().map(resolve).collect()
}

/// A document matches a proposal if it has the same changes that need consent. Returns the changes
/// of meaning that it takes on with that, and all its changes.
async fn matches(
    store: &mut Store,
    case: &Case,
    submission: &Submission,
    meaning_changed: &BTreeSet<String>,
    readers: &[Subscription],
) -> Result<Option<(Vec<String>, Vec<Change>)>> {
    let Case {
        proposal, current, ..
    } = case;
    let model = &submission.model;
    let mut meanings = meaning_changed.clone();
    let has_other_breaks = case
        .changes
        .iter()
        .any(|c| c.level == contract::Level::Breaking && c.rule != RuleId::MeaningChanged);
    let major = contract::version::major;
    let takes_its_number = model.version.as_deref().map(major) == Some(major(&proposal.version))
        && major(&proposal.version) != major(&current.version);
    if has_other_breaks || takes_its_number {
        meanings.extend(proposal.meaning_changed.iter().cloned());
    }
    let meanings: Vec<String> = meanings.into_iter().collect();
    let mut changes = changes_between(&current.model, model, &meanings);
    guesses::settle(&mut changes, &proposal.rulings);
    let asked = asked_keys(&changes, &proposals::consumers(current, &changes, readers));
    let held = holds::between(store, current, (&current.model, model), &changes).await?;
    let held = holds::keys(&held);
    let is_its_text = submission.digest == proposal.digest && meanings == proposal.meaning_changed;
    let has_its_changes = !(asked.is_empty() && held.is_empty())
        && asked == case.asked_keys()
        && held == holds::keys(&case.holds);
    Ok((is_its_text || has_its_changes).then_some((meanings, changes)))
}

/// Two databases' tables of one name are imported under one id and one version.
fn require_same_table(current: &Current, model: &Contract) -> Result<()> {
    let databases = |contract: &Contract| {
        let settings = contract.servers.iter().flat_map(|own| &own.location);
        let names = settings.filter(|(key, _)| key == "database");
        Vec::from_iter(names.map(|(_, name)| name.to_string().to_lowercase()))
    };
    let (old, new) = (databases(&current.model), databases(model));
    let is_same_label = model.version.is_some() && model.version == current.model.version;
    match (old.first(), new.first()) {
        (Some(was), Some(is)) if is_same_label && !new.iter().any(|own| old.contains(own)) => {
            let Current { id, version, .. } = current;
            Err(Error::invalid(
                "document",
                format!(
                    "`{id}` {version} is about the database `{was}`, and this document is about `{is}`. \
                 If it is another table, give it another id. If the table has moved, raise the version."
                ),
            ))
        }
        _ => Ok(()),
    }
}
