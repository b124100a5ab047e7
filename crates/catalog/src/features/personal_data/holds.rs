//! The changes that wait for governance: a flag removed, a classification lowered, and personal
//! data added to a contract that other teams read.

use std::collections::{BTreeSet, HashMap, HashSet};

use api::{Blocker, BlockerReason, ReviewState};
use contract::{Change, Contract, FieldAt, RuleId, path};

use super::stored::{self, Reviews};
use super::subject::Subject;
use super::{ReviewKind, ReviewStage, reminders};
use crate::base::contracts::{Current, Renames};
use crate::base::db::{Store, Tx};
use crate::base::outbox::{ADMINS, NoticeKind};
use crate::base::proposals::Proposal;
use crate::base::{Result, secrets, words};

const MAX_BLOCKERS: usize = 20;

/// A change that cannot ship until governance has approved or dismissed it.
#[derive(Debug, Clone)]
pub struct Hold {
    /// By its new name.
    pub path: String,
    pub message: String,
    /// The id of its review, once a proposal has asked for one.
    pub review: Option<i64>,
    pub state: ReviewState,
    /// The reviewer's.
    pub comment: Option<String>,
    subject: Subject,
    /// Not the proposal's own change: it would take back what was published meanwhile.
    pub(crate) is_inherited: bool,
}

impl From<Hold> for api::Hold {
    fn from(hold: Hold) -> Self {
        Self {
            path: hold.path,
            message: hold.message,
            review: hold.review,
            state: hold.state.into(),
            comment: hold.comment,
        }
    }
}

impl Hold {
    fn new(subject: Subject, message: String) -> Self {
        Self {
            path: subject.path.clone(),
            message,
            review: None,
            state: ReviewState::Pending,
            comment: None,
            subject,
            is_inherited: false,
        }
    }

    fn of_added(subject: Subject) -> Self {
        let message = match &subject.suspected_as {
            Some(what) => format!(
                "`{}` is added, and may be personal data ({what})",
                subject.path
            ),
            None => format!("`{}` is added, and is personal data", subject.path),
        };
        Self::new(subject, message)
    }

    pub(crate) fn key(&self) -> (&'static str, String) {
        (self.subject.kind.as_str(), self.path.clone())
    }

    pub(crate) fn is_addition(&self) -> bool {
        self.subject.kind == ReviewKind::Field
    }
}

/// Which changes are held, whatever their wording.
pub(crate) fn keys(holds: &[Hold]) -> BTreeSet<(&'static str, String)> {
    holds
        .iter()
        .filter(|hold| !hold.is_inherited)
        .map(Hold::key)
        .collect()
}

/// What going from `old` to `new` needs from governance, and what it has said so far.
pub(crate) async fn between(
    store: &mut Store,
    current: &Current,
    (old, new): (&Contract, &Contract),
    changes: &[Change],
) -> Result<Vec<Hold>> {
    let renames = Renames::of(changes).within(old);
    let (old, new) = (old.fields(), new.fields());
    let mut holds = weakenings(&new, changes, &renames);
    // A plain field that is replaced by `email` can pass for a rename, so renames count too.
    let former: HashMap<String, &FieldAt> =
        old.iter().map(|at| (renames.apply(&at.path), at)).collect();
    let is_new = |at: &&FieldAt| former.get(&at.path).is_none_or(|was| was.path != at.path);
    let arrivals: Vec<&FieldAt> = new.iter().filter(is_new).collect();
    if !arrivals.is_empty() && has_subscribers(store, current).await? {
        let detector = super::detector(store).await?;
        for subject in arrivals
            .into_iter()
            .filter_map(|at| Subject::of(&detector, at))
        {
            let before = former
                .get(&subject.path)
                .and_then(|was| Subject::of(&detector, was));
            if before.is_none_or(|was| {
                !was.is_declared()
                    && !subject.is_declared()
                    && was.suspected_as != subject.suspected_as
            }) {
                holds.push(Hold::of_added(subject));
            }
        }
    }
    if !holds.is_empty() {
        let reviews = Reviews::of(store, &current.id, &Renames::of(&[])).await?;
        for hold in &mut holds {
            if let Some(row) = reviews.find(&hold.subject) {
                (hold.review, hold.state) = (Some(row.id), row.state);
                hold.comment.clone_from(&row.comment);
            }
        }
    }
    Ok(holds)
}

/// The same for new columns of a database or dbt project, which cannot state a flag's removal.
pub(crate) async fn among(
    store: &mut Store,
    current: &Current,
    added: &[FieldAt<'_>],
) -> Result<Vec<Hold>> {
    if added.is_empty() || !has_subscribers(store, current).await? {
        return Ok(Vec::new());
    }
    let detector = super::detector(store).await?;
    let subjects = added.iter().filter_map(|at| Subject::of(&detector, at));
    Ok(subjects.map(Hold::of_added).collect())
}

async fn has_subscribers(store: &mut Store, current: &Current) -> Result<bool> {
    sql!(
        "SELECT id FROM subscriptions WHERE contract = $1 AND team <> $2 LIMIT 1",
        current.id,
        current.owner
    )
    .exists(store)
    .await
}

fn weakenings(new: &[FieldAt<'_>], changes: &[Change], renames: &Renames) -> Vec<Hold> {
    let fields: HashMap<&str, &FieldAt> = new.iter().map(|at| (at.path.as_str(), at)).collect();
    let hold = |change: &Change| {
        let kind = match change.rule {
            RuleId::PiiFlagRemoved => ReviewKind::FlagRemoved,
            RuleId::ClassificationLowered => ReviewKind::ClassificationLowered,
            _ => return None,
        };
        // The items of a list are reviewed as the list.
        let place = renames.apply(&change.path);
        let at = path::ancestors(&place).find_map(|path| fields.get(path))?;
        let mut subject = Subject::new(kind, at, format!("{}.", change.message));
        if kind == ReviewKind::ClassificationLowered {
            let step =
                [&change.before, &change.after].map(|word| word.as_deref().unwrap_or_default());
            subject.reviewed_as =
                secrets::hash_parts(step.into_iter().chain([subject.reviewed_as.as_str()]));
        }
        Some(Hold::new(subject, change.message.clone()))
    };
    let mut seen = HashSet::new();
    changes
        .iter()
        .filter_map(hold)
        .filter(|hold| seen.insert(hold.key()))
        .collect()
}

pub(crate) fn blockers(holds: &[Hold]) -> Vec<Blocker> {
    let mut waiting: Vec<&Hold> = holds.iter().filter(|hold| !hold.state.is_clear()).collect();
    waiting.sort_by_key(|hold| hold.state != ReviewState::Rejected);
    let message = |hold: &&Hold| match hold.state {
        ReviewState::Rejected => format!(
            "Governance rejected the change to `{}`: “{}” Revise the proposal.",
            hold.path,
            hold.comment.as_deref().unwrap_or_default()
        ),
        _ => format!("Governance must review a change. {}.", hold.message),
    };
    let mut messages: Vec<String> = waiting.iter().take(MAX_BLOCKERS).map(message).collect();
    if waiting.len() > MAX_BLOCKERS {
        let rest = words::count(waiting.len() - MAX_BLOCKERS, "more change");
        messages.push(format!("Governance must review {rest}."));
    }
    let blocker = |message| Blocker {
        reason: BlockerReason::PiiReview.into(),
        team: None,
        until: None,
        unclaimed: false,
        message,
    };
    messages.into_iter().map(blocker).collect()
}

/// Makes these the reviews that a proposal waits for, and tells governance of the new ones.
pub(crate) async fn ask(
    tx: &mut Tx,
    current: &Current,
    proposal: i64,
    holds: &[Hold],
) -> Result<()> {
    let unlinked = sql!("DELETE FROM pii_holds WHERE proposal = $1", proposal)
        .run(tx)
        .await?;
    if unlinked == 0 && holds.is_empty() {
        return Ok(());
    }
    let reviews = Reviews::of(tx, &current.id, &Renames::of(&[])).await?;
    let mut opened = Vec::new();
    for hold in holds.iter().filter(|hold| !hold.is_inherited) {
        let review = match hold.review {
            Some(review) => review,
            None => {
                opened.push(&hold.path);
                let last = reviews.last_at(&hold.path);
                stored::open(tx, &current.id, &hold.subject, ReviewStage::Proposed, last).await?
            }
        };
        sql!(
            "INSERT INTO pii_holds (proposal, review) VALUES ($1, $2)",
            proposal,
            review
        )
        .run(tx)
        .await?;
    }
    sql!(
        "UPDATE pii_reviews SET stage = 'proposed'
         WHERE stage = 'past' AND id IN (SELECT review FROM pii_holds WHERE proposal = $1)",
        proposal
    )
    .run(tx)
    .await?;
    let unheld: Vec<i64> = sql!(
        "SELECT id FROM pii_reviews r WHERE contract = $1 AND stage = 'proposed'
         AND NOT EXISTS (SELECT 1 FROM pii_holds h WHERE h.review = r.id)",
        current.id
    )
    .all(tx)
    .await?;
    stored::shelve(tx, &unheld).await?;
    if opened.is_empty() {
        return Ok(());
    }
    let mut reviewers = super::reviewers(tx, &[&current.owner]).await?;
    let title = format!("A release of {} waits for governance", current.title());
    let mut notice = Proposal::get(tx, proposal)
        .await?
        .notice(NoticeKind::PiiReviewNeeded, title)
        .text(format!("To review: {}.", super::quoted(opened)));
    if reviewers.is_empty() {
        reviewers.push(ADMINS.to_owned());
        notice = notice.text(format!(
            "No team is a governance team, so an admin from outside {} decides.",
            current.owner
        ));
    }
    notice.send_all(tx, reviewers).await?;
    reminders::schedule(tx, current).await
}
