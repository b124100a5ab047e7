//! What the clock does to a contract's reviews: reminders, and the yearly renewal.

use std::time::Duration;

use jiff::Timestamp;

use super::{ACCESS_WAITS, FIELD_WAITS, ReviewStage, is_retired};
use crate::base::audit::{Entry, EventKind, Subject};
use crate::base::clock::{self, DAY};
use crate::base::contracts::Current;
use crate::base::db::Tx;
use crate::base::outbox::{ADMINS, Notice, NoticeKind};
use crate::base::timers::Timer;
use crate::base::{Result, words};

pub(super) const RENEWAL: Duration = Duration::from_secs(365 * 24 * 60 * 60);
/// For a review that holds no release, and so has no notice period.
const EXPECTED_WITHIN: Duration = Duration::from_secs(14 * 24 * 60 * 60);

/// Reviews that have waited since the same moment.
struct Waiting {
    count: usize,
    holds_a_release: bool,
    /// As for an answer: at half the period, a day before its end, and at its end.
    reminders: Vec<Timestamp>,
    ends_at: Timestamp,
}

async fn waiting(tx: &mut Tx, current: &Current) -> Result<Vec<Waiting>> {
    let groups: Vec<(Timestamp, ReviewStage, usize)> = sql!(
        format!(
            "SELECT r.opened_at, r.stage, COUNT(*) FROM pii_reviews r JOIN contracts c ON c.id = r.contract
             WHERE r.contract = $1 AND {FIELD_WAITS} GROUP BY r.opened_at, r.stage
             UNION ALL
             SELECT a.opened_at, 'live', COUNT(*) FROM access_reviews a JOIN contracts c ON c.id = a.contract
             WHERE a.contract = $1 AND {ACCESS_WAITS} GROUP BY a.opened_at"
        ),
        current.id
    )
    .all(tx)
    .await?;
    let group = |(since, stage, count)| {
        let holds_a_release = stage == ReviewStage::Proposed;
        let period = if holds_a_release {
            current.model.policy.notice_period
        } else {
            EXPECTED_WITHIN
        };
        let ends_at = clock::after(since, period);
        let mut reminders = vec![
            clock::after(since, period / 2),
            clock::before(ends_at, DAY),
            ends_at,
        ];
        reminders.retain(|at| *at > since);
        Waiting {
            count,
            holds_a_release,
            reminders,
            ends_at,
        }
    };
    Ok(groups.into_iter().map(group).collect())
}

pub(super) async fn schedule(tx: &mut Tx, current: &Current) -> Result<()> {
    let oldest: Option<Timestamp> = sql!(
        "SELECT MIN(decided_at) FROM pii_reviews
         WHERE contract = $1 AND stage = 'live' AND state IN ('approved', 'dismissed')",
        current.id
    )
    .one(tx)
    .await?;
    let oldest = oldest.filter(|_| !is_retired(current));
    let reminders = waiting(tx, current)
        .await?
        .into_iter()
        .flat_map(|group| group.reminders);
    let next = reminders
        .filter(|at| *at > tx.now)
        .chain(oldest.map(|at| clock::after(at, RENEWAL)))
        .min();
    match next {
        Some(next) => Timer::Reviews.bring_forward(tx, &current.id, next).await,
        None => Ok(()),
    }
}

/// For one review that holds no release and waits from now.
pub(super) async fn schedule_first(tx: &mut Tx, contract: &str) -> Result<()> {
    let due = clock::after(tx.now, EXPECTED_WITHIN / 2);
    Timer::Reviews.bring_forward(tx, contract, due).await
}

pub(crate) async fn on_timer(tx: &mut Tx, contract: &str, due: Timestamp) -> Result<()> {
    let current = Current::get(tx, contract).await?;
    remind(tx, &current, due).await?;
    if !is_retired(&current) {
        renew(tx, &current).await?;
    }
    schedule(tx, &current).await
}

/// Reminders that fell due together, as after downtime, go out as one.
async fn remind(tx: &mut Tx, current: &Current, due: Timestamp) -> Result<()> {
    let all = waiting(tx, current).await?;
    let is_due = |group: &&Waiting| group.reminders.iter().any(|at| (due..=tx.now).contains(at));
    let reminded: Vec<&Waiting> = all.iter().filter(is_due).collect();
    let mut told = super::reviewers(tx, &[&current.owner]).await?;
    if told.is_empty() && reminded.iter().any(|group| group.holds_a_release) {
        told.push(ADMINS.to_owned());
    }
    if reminded
        .iter()
        .any(|group| group.holds_a_release && group.ends_at <= tx.now)
    {
        told.extend([current.owner.clone(), ADMINS.to_owned()]);
    }
    if reminded.is_empty() || told.is_empty() {
        return Ok(());
    }
    let reviews = words::count(all.iter().map(|group| group.count).sum(), "review");
    let mut notice = Notice::new(
        NoticeKind::PiiReviewNeeded,
        &current.id,
        format!(
            "{} still waits for {reviews} by governance",
            current.title()
        ),
    );
    if all.iter().any(|group| group.holds_a_release) {
        notice = notice.text("A release is held until then.").escalated();
    }
    notice.send_all(tx, told).await?;
    Entry::new(
        EventKind::PiiReminded,
        format!("reminded governance of {reviews}"),
    )
    .contract(&current.id)
    .record(tx)
    .await
}

async fn renew(tx: &mut Tx, current: &Current) -> Result<()> {
    let mut due: Vec<(String, i64)> = sql!(
        "UPDATE pii_reviews SET state = 'pending', renewal = 1, opened_at = $2
         WHERE contract = $1 AND stage = 'live' AND state IN ('approved', 'dismissed') AND decided_at <= $3
         RETURNING path, id",
        current.id,
        tx.now,
        clock::before(tx.now, RENEWAL)
    )
    .all(tx)
    .await?;
    if due.is_empty() {
        return Ok(());
    }
    due.sort();
    for (path, id) in &due {
        let summary = format!("reopened `{path}` for the yearly renewal");
        Entry::new(EventKind::PiiDecided, summary)
            .about(Subject::Review(*id))
            .contract(&current.id)
            .record(tx)
            .await?;
    }
    let paths = super::quoted(due.iter().map(|(path, _)| path));
    let reviewers = super::reviewers(tx, &[&current.owner]).await?;
    Notice::new(
        NoticeKind::PiiReviewNeeded,
        &current.id,
        format!("The yearly review of {} is due", current.title()),
    )
    .text(format!("Last decided a year ago: {paths}."))
    .send_all(tx, reviewers)
    .await
}
