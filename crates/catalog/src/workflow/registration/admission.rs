//! A change to a bound subject is a publish of its contract.

use std::collections::HashSet;

use api::{Blocker, BlockerReason};
use contract::{Change, Level};

use crate::base::access::Action;
use crate::base::contracts::{
    self, BoundSchema, Current, Overlay, Schemas, Submission, changes_between,
};
use crate::base::db::{Store, Tx};
use crate::base::{Actor, words};
use crate::features::readers;
use crate::features::registry::binding::{
    bound_schema, bound_version, dependants, fingerprint, overlay_with, without_rules,
};
use crate::features::registry::reading::{Shown, find_version};
use crate::features::registry::schemas::Incoming;
use crate::features::registry::subjects::Subject;
use crate::features::registry::{Annotations, Code, Error, Result, Which, verdicts};
use crate::workflow::proposals::Details;
use crate::workflow::publishing::{ChangePlan, Plan, Publish, carry_out, plan};

/// The contract with another schema for one subject, and what publishing that would do.
struct Step {
    submission: Submission,
    plan: Box<ChangePlan>,
}

/// What becomes of a schema for a bound subject.
pub(super) enum Admission {
    /// The contract stands on it, since the publish with this number.
    Published(i64),
    /// Nobody is hurt who could sign for it, so the compatibility level has the last word.
    Incompatible,
    /// Commit the proposal, and then refuse with this.
    Held(Error),
}

impl Step {
    /// `None` if the contract stands on that schema already, as after a release.
    async fn towards(
        store: &mut Store,
        actor: &Actor,
        current: &Current,
        subject: &str,
        (incoming, annotations): (&Incoming, &Annotations),
    ) -> Result<Option<Self>> {
        let overlay = Overlay::of(store, &current.digest).await?;
        let of_schema = &incoming.normal_fingerprint;
        let fingerprint = fingerprint(of_schema, annotations);
        if overlay.fingerprint(subject) == Some(&fingerprint) {
            return Ok(None);
        }
        let previous = overlay.schemas.get(subject);
        let overlaid =
            bound_schema(incoming.schema.clone(), of_schema, annotations, previous).await?;
        let overlaid = incoming.purge_fields(overlaid).await?;
        let step = Self::with(store, actor, &current.digest, subject, overlaid.clone()).await?;
        let matched = step.as_ref().and_then(|step| step.plan.matched.as_ref());
        let Some(digest) = matched
            .filter(|case| case.proposal.base_digest == current.digest)
            .map(|case| case.proposal.digest.clone())
        else {
            return Ok(step);
        };
        // The author may have revised the text of this schema's proposal. A retry leaves that be.
        let proposed = Overlay::of(store, &digest).await?;
        let is_of_this_schema = proposed.fingerprint(subject) == Some(fingerprint.as_str());
        if is_of_this_schema && proposed.text != overlay.text {
            return Self::with(store, actor, &digest, subject, overlaid).await;
        }
        Ok(step)
    }

    /// Lays the schema over a stored text. The caller has checked the actor's right to the subject.
    async fn with(
        store: &mut Store,
        actor: &Actor,
        digest: &str,
        subject: &str,
        overlaid: BoundSchema,
    ) -> Result<Option<Self>> {
        let mut text = Submission::read(&contracts::source(store, digest).await?).await?;
        text.apply_rulings(store).await?;
        // The text was accepted once, and a producer that registers a schema cannot mend it.
        text.refusal = None;
        let proposed = Schemas::from([(subject.to_owned(), overlaid)]);
        let submission = overlay_with(store, &text, proposed).await?;
        let request = Publish::default();
        match plan(store, actor, |_| Action::Browse, &submission, &request).await {
            Ok(Plan::Change(plan)) => Ok(Some(Self { submission, plan })),
            Ok(Plan::First { .. } | Plan::Unchanged(_)) => Ok(None),
            Err(crate::base::Error::Invalid { message, .. }) => {
                Err(Code::Incompatible.because(format!(
                    "The contract `{}` cannot take this schema. {message}",
                    text.model.id
                )))
            }
            Err(failure) => Err(failure.into()),
        }
    }

    /// Whether a release could excuse its conflicts with the level. The teams sign for one schema,
    /// and another with the same breaking changes may conflict in ways that they were not shown.
    async fn may_be_excused(&self, store: &mut Store, subject: &str) -> Result<bool> {
        let Some(case) = &self.plan.matched else {
            return Ok(self.plan.candidate.affects_others());
        };
        let proposed = Overlay::of(store, &case.proposal.digest).await?;
        let own = self.submission.overlay.as_ref();
        Ok(self.plan.candidate.affects_others()
            && own.and_then(|own| own.fingerprint(subject)) == proposed.fingerprint(subject))
    }

    fn is_held(&self) -> bool {
        match &self.plan.matched {
            Some(case) => !case.blockers().is_empty(),
            None => self.plan.candidate.needs_proposal(),
        }
    }

    /// Whom it hurts and how, as sentences.
    fn harm(&self) -> String {
        const SHOWN: usize = 10;
        let ChangePlan {
            current, candidate, ..
        } = &*self.plan;
        let hurt: Vec<_> = candidate.consumers.iter().filter(|c| c.affected).collect();
        let places = hurt.iter().flat_map(|consumer| &consumer.changes);
        let unclaimed = &candidate.unasked.unclaimed;
        let hits_unclaimed = |place: &usize| {
            let change = &candidate.changes[*place];
            (unclaimed.iter()).any(|own| readers::is_broken_by(current, &own.fields, change))
        };
        let places = places
            .copied()
            .chain((0..candidate.changes.len()).filter(hits_unclaimed));
        let breaking = std::collections::BTreeSet::from_iter(places).into_iter();
        let changes = breaking.map(|place| candidate.changes[place].message.clone());
        let held = candidate.holds.iter().map(|hold| hold.message.clone());
        let details = verdicts::sentences(&Vec::from_iter(changes.chain(held).take(SHOWN)));
        let teams = hurt.iter().map(|consumer| consumer.team.clone());
        let others = unclaimed
            .iter()
            .map(|own| format!("the unclaimed reader `{}`", own.name));
        match words::list(teams.chain(others)) {
            teams if teams.is_empty() => format!(
                "The change to the contract `{}` needs a review by governance. {details}",
                current.id
            ),
            teams => format!(
                "The change breaks the contract `{}` for {teams}. {details}",
                current.id
            ),
        }
    }
}

fn reason(text: String) -> Details {
    Details {
        reason: Some(text),
        ..Details::default()
    }
}

/// Publishes the contract with this schema and the rules that it will have, or holds that as a proposal. `conflicts` are the
/// schema's with the compatibility level.
pub(super) async fn admit(
    tx: &mut Tx,
    id: &str,
    subject: &str,
    incoming: (&Incoming, &Annotations),
    conflicts: &[String],
) -> Result<Admission> {
    let (actor, current) = (tx.actor.clone(), Current::get(tx, id).await?);
    let Some(step) = Step::towards(tx, &actor, &current, subject, incoming).await? else {
        return Ok(Admission::Published(current.number));
    };
    if !conflicts.is_empty() && !step.may_be_excused(tx, subject).await? {
        return Ok(Admission::Incompatible);
    }
    let mut details = Details::default();
    if step.plan.matched.is_none() {
        details = reason(format!("A new schema for the subject {subject}."));
        details.notes = (!conflicts.is_empty()).then(|| {
            let lines = conflicts.join("\n- ");
            format!("The schema also fails the subject's compatibility level:\n\n- {lines}")
        });
    }
    let harm = step.harm();
    match carry_out(tx, *step.plan, &step.submission, &details).await? {
        (Some(proposal), blockers) if !blockers.is_empty() => {
            let message = held(&harm, proposal, &blockers, conflicts);
            Ok(Admission::Held(Error::Held { proposal, message }))
        }
        _ => Ok(Admission::Published(Current::get(tx, id).await?.number)),
    }
}

fn held(harm: &str, proposal: i64, blockers: &[Blocker], conflicts: &[String]) -> String {
    // The harm names what governance must review.
    let waits = blockers
        .iter()
        .filter(|blocker| blocker.reason != BlockerReason::PiiReview)
        .take(5)
        .map(|blocker| blocker.message.clone());
    format!(
        "Schema being registered is held until proposal {proposal} is released. {harm} {}",
        verdicts::sentences(&Vec::from_iter(waits.chain(conflicts.iter().cloned())))
    )
}

/// Why [`admit`] would not publish the schema now. Writes nothing.
pub(super) async fn dry_run(
    store: &mut Store,
    actor: &Actor,
    (id, subject): (&str, &str),
    incoming: (&Incoming, &Annotations),
    mut conflicts: Vec<String>,
) -> Result<Vec<String>> {
    let current = Current::get(store, id).await?;
    match Step::towards(store, actor, &current, subject, incoming).await {
        Ok(None) => conflicts.clear(),
        Ok(Some(step)) if step.is_held() => conflicts.push(step.harm()),
        Ok(Some(step)) if step.may_be_excused(store, subject).await? => conflicts.clear(),
        Ok(Some(_)) => {}
        Err(Error::Refused(Code::Incompatible, why)) => conflicts.push(why),
        Err(failure) => return Err(failure),
    }
    Ok(conflicts)
}

/// Call it between a soft delete and its commit, if the latest version went. The contract goes
/// back to the version before with it, unless that would hurt a subscriber.
pub(super) async fn before_delete(tx: &mut Tx, subject: &Subject, latest: i64) -> Result<()> {
    let (Some(id), name) = (&subject.contract, &subject.name) else {
        return Ok(());
    };
    let (actor, current) = (tx.actor.clone(), Current::get(tx, id).await?);
    let Some(remaining) = find_version(tx, name, Which::Latest, Shown::Live).await? else {
        let teams = dependants(tx, &current).await?;
        if teams.is_empty() {
            return Ok(());
        }
        return Err(Code::Incompatible.because(format!(
            "The subject `{name}` is bound to the contract `{id}`, which has subscribers: {}. \
             Retire the contract or take `registrySubject` out of it first.",
            words::list(teams)
        )));
    };
    let overlay = Overlay::of(tx, &current.digest).await?;
    let gone = find_version(tx, name, Which::Number(latest), Shown::All).await?;
    // Otherwise the contract is ahead: a released schema waits to be registered.
    let gone = gone.map(|gone| gone.schema.normal_fingerprint);
    if gone.as_deref() != overlay.fingerprint(name).map(without_rules) {
        return Ok(());
    }
    let overlaid = bound_version(tx, &remaining, overlay.schemas.get(name)).await?;
    let Some(step) = Step::with(tx, &actor, &current.digest, name, overlaid).await? else {
        return Ok(());
    };
    if step.is_held() {
        return Err(Code::Incompatible.because(format!(
            "Deleting version {latest} would make version {} the latest. {} Register the schema \
             that you want instead, which opens a proposal.",
            remaining.version,
            step.harm()
        )));
    }
    // The earlier schema has no aliases that could undo a swap of names, so the diff is blind to it.
    let made = changes_between(&step.submission.model, &current.model, &[]);
    let seen = step
        .plan
        .candidate
        .changes
        .iter()
        .filter(|back| back.level == Level::Breaking);
    let seen: HashSet<&String> = seen.map(|back| &back.path).collect();
    let is_unseen = |change: &&Change| {
        change
            .renamed_to
            .as_ref()
            .is_some_and(|to| !seen.contains(to))
    };
    if let Some(change) = made.iter().find(is_unseen)
        && !dependants(tx, &current).await?.is_empty()
    {
        return Err(Code::Incompatible.because(format!(
            "Deleting version {latest} would undo a change without notice: {}. Register a schema \
             whose aliases rename it back instead.",
            change.message
        )));
    }
    let details = reason(format!(
        "Version {latest} of the subject `{name}` was deleted."
    ));
    carry_out(tx, *step.plan, &step.submission, &details).await?;
    Ok(())
}
