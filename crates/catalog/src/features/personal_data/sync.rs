//! Keeps one review for each declared or suspected field of the current version.

use std::collections::{HashMap, HashSet};

use api::ReviewState;
use contract::FieldAt;
use contract::pii::Detector;

use super::derived::{self, Derivation};
use super::stored::{self, Reviews, Row};
use super::subject::{self, Subject};
use super::{ReviewKind, ReviewStage, access, reminders};
use crate::base::Result;
use crate::base::audit::{self, Entry, EventKind};
use crate::base::contracts::{Current, Renames, Transition};
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};

pub(crate) async fn follow_version(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    let Transition { old, new, renames } = *transition;
    match old {
        Some(_) => follow_known(tx, new, renames).await,
        None => {
            let reviews = Reviews::none(tx.now);
            follow(tx, new, &reviews, &HashMap::new(), renames).await?;
            Ok(())
        }
    }
}

/// For a version that stays, when what counts as personal data has changed.
pub(super) async fn sync(tx: &mut Tx, current: &Current) -> Result<()> {
    follow_known(tx, current, &Renames::of(&[])).await
}

/// For a contract that may have reviews and field links already.
async fn follow_known(tx: &mut Tx, current: &Current, renames: &Renames) -> Result<()> {
    let reviews = Reviews::of(tx, &current.id, renames).await?;
    let derived = derived::of(tx, current).await?;
    if follow(tx, current, &reviews, &derived, renames).await? {
        derived::pass_on(tx, &current.id).await?;
    }
    Ok(())
}

/// Returns whether a review came, went or changed.
async fn follow(
    tx: &mut Tx,
    current: &Current,
    reviews: &Reviews,
    derived: &HashMap<String, Derivation>,
    renames: &Renames,
) -> Result<bool> {
    let detector = super::detector(tx).await?;
    let mut kept = HashSet::new();
    let (mut opened, mut has_changed) = (Vec::new(), false);
    let mut has_reviews = reviews.live().next().is_some();
    for at in current.model.fields() {
        let before = reviews.live_at(&at.path);
        let Some(subject) = subject_of(&detector, &at, derived.get(&at.path), before) else {
            continue;
        };
        has_reviews = true;
        if let Some(row) = reviews.find(&subject) {
            kept.insert(row.id);
            has_changed |= carry_over(tx, current, row, &subject).await?;
            continue;
        }
        has_changed = true;
        let last = reviews.last_at(&subject.path);
        let id = stored::open(tx, &current.id, &subject, ReviewStage::Live, last).await?;
        let consent = reviews.unflagging(&subject);
        if let Some(consent) = consent.filter(|_| !subject.is_declared()) {
            dismiss_as(tx, id, consent).await?;
        } else if !before.is_some_and(Row::is_waiting) {
            if let Some(decided) = before {
                record_reopening(tx, current, decided, &subject.path).await?;
            }
            opened.push(subject.path);
        }
    }
    let gone: Vec<i64> = reviews
        .live()
        .map(|row| row.id)
        .filter(|id| !kept.contains(id))
        .collect();
    stored::shelve(tx, &gone).await?;
    if !opened.is_empty() && !super::is_retired(current) {
        let reviewers = super::reviewers(tx, &[&current.owner]).await?;
        Notice::new(
            NoticeKind::PiiReviewNeeded,
            &current.id,
            format!("{} has fields to review", current.title()),
        )
        .text(format!(
            "Declared or suspected personal data: {}.",
            super::quoted(&opened)
        ))
        .send_all(tx, reviewers)
        .await?;
    }
    if has_reviews {
        access::sync(tx, current, None, renames).await?;
        reminders::schedule(tx, current).await?;
    }
    Ok(has_changed || !gone.is_empty())
}

/// A link is better evidence than a name. So it reopens a suspicion that was dismissed without it,
/// and leaves alone what is declared or has been found to be personal data.
fn subject_of(
    detector: &Detector,
    at: &FieldAt<'_>,
    derivation: Option<&Derivation>,
    before: Option<&Row>,
) -> Option<Subject> {
    let own = Subject::of(detector, at);
    if own.as_ref().is_some_and(Subject::is_declared) {
        return own;
    }
    let derived = derivation.map(|derivation| Subject::derived(at, derivation));
    let Some(confirmed) = before.and_then(|row| confirmed_earlier(at, row)) else {
        return derived.or(own);
    };
    match confirmed.suspected_as.as_deref() {
        Some(subject::DERIVED) => derived.or(Some(confirmed)),
        _ => own.or(Some(confirmed)),
    }
}

/// What governance has found to be personal data does not leave the inventory by being reworded.
fn confirmed_earlier(at: &FieldAt<'_>, before: &Row) -> Option<Subject> {
    let suspected_as = before.suspected_as.clone().filter(|_| before.confirmed)?;
    let reason = "Not declared as PII. Governance has found it to be personal data.";
    Some(Subject {
        suspected_as: Some(suspected_as),
        category: before.category.clone(),
        ..Subject::new(ReviewKind::Field, at, reason.to_owned())
    })
}

async fn record_reopening(tx: &mut Tx, current: &Current, row: &Row, path: &str) -> Result<()> {
    let outcome = match row.state {
        ReviewState::Rejected => "its rejection stands until governance has looked again",
        _ => "it needs a new review",
    };
    record(tx, current, row, format!("changed `{path}`; {outcome}")).await
}

async fn record(tx: &mut Tx, current: &Current, row: &Row, summary: String) -> Result<()> {
    Entry::new(EventKind::PiiChanged, summary)
        .about(audit::Subject::Review(row.id))
        .contract(&current.id)
        .record(tx)
        .await
}

/// Returns whether the row changed.
async fn carry_over(tx: &mut Tx, current: &Current, row: &Row, subject: &Subject) -> Result<bool> {
    let path = &subject.path;
    if row.path != *path {
        let summary = format!("renamed `{}` to `{path}`, with its review", row.path);
        record(tx, current, row, summary).await?;
    }
    let differs =
        (row.stage, &row.path, &row.reason) != (ReviewStage::Live, &subject.path, &subject.reason);
    if differs {
        sql!(
            "UPDATE pii_reviews SET stage = 'live', path = $2, suspected_as = $3, reason = $4 WHERE id = $1",
            row.id,
            subject.path,
            subject.suspected_as,
            subject.reason
        )
        .run(tx)
        .await?;
    }
    Ok(differs)
}

/// Whoever let the flag go has said that the field is not personal data.
async fn dismiss_as(tx: &mut Tx, id: i64, consent: &Row) -> Result<()> {
    sql!(
        "UPDATE pii_reviews SET state = 'dismissed', confirmed = 0, changed = 0, comment = $3,
             decided_by = (SELECT decided_by FROM pii_reviews WHERE id = $2),
             decided_at = (SELECT decided_at FROM pii_reviews WHERE id = $2)
         WHERE id = $1",
        id,
        consent.id,
        consent.comment
    )
    .run(tx)
    .await
    .map(drop)
}
