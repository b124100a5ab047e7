//! Keeps one open review for each subscription of another team that covers personal data.

use std::collections::{HashMap, HashSet};

use api::ReviewState;
use contract::Contract;
use store::Json;

use super::{AccessReview, select};
use crate::base::audit::{Entry, EventKind, Subject};
use crate::base::contracts::{Current, Renames};
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Result, words};
use crate::features::personal_data::{all_quoted, is_retired, reading, reminders, reviewers};
use crate::features::subscriptions::{self, Subscription};

/// An approval lasts until the purpose changes or the subscription covers more, and a rejection
/// until governance lifts it. `only` names the team if nothing can have changed for another.
pub(crate) async fn sync(
    tx: &mut Tx,
    current: &Current,
    only: Option<&str>,
    renames: &Renames,
) -> Result<()> {
    let mut personal = reading::live(tx, &current.id).await?;
    personal.retain(|review| review.confirmed);
    let text = select("a.contract = $1 AND a.closed_at IS NULL [filters]");
    let stored: Vec<AccessReview> = sql!(text, current.id)
        .filter("a.team = ?", only)
        .all(tx)
        .await?;
    if personal.is_empty() && stored.is_empty() {
        return Ok(());
    }
    let stored: HashMap<i64, AccessReview> = stored
        .into_iter()
        .map(|review| (review.subscription, review))
        .collect();
    let mut asking = Vec::new();
    for subscription in subscriptions::of_team(tx, &current.id, only).await? {
        let paths = personal.iter().map(|review| &review.path);
        let covered: Vec<&String> = paths
            .filter(|path| subscription.team != current.owner && subscription.reads(path))
            .collect();
        let is_new = match stored.get(&subscription.id) {
            Some(review) => follow(tx, current, review, &subscription, &covered, renames).await?,
            None if covered.is_empty() => false,
            None => {
                let last = last_closed(tx, &subscription).await?;
                open(tx, current, &subscription, &covered, last.as_ref()).await?;
                if let Some(last) = last.filter(|last| last.state == ReviewState::Rejected) {
                    let fields = all_quoted(covered.iter().copied());
                    let change = format!("it now covers {fields}, and its rejection stands");
                    record(tx, &last, "reopened", &change).await?;
                }
                true
            }
        };
        if is_new {
            asking.push(subscription.team);
        }
    }
    asking.dedup();
    if asking.is_empty() || is_retired(current) {
        return Ok(());
    }
    ask(tx, current, &asking).await
}

/// The review of a subscription that ends stays on record.
pub(crate) async fn end(tx: &mut Tx, subscription: i64) -> Result<()> {
    sql!(
        "UPDATE access_reviews SET closed_at = $2 WHERE subscription = $1 AND closed_at IS NULL",
        subscription,
        tx.now
    )
    .run(tx)
    .await
    .map(drop)
}

/// Returns whether the access has begun to wait for governance.
async fn follow(
    tx: &mut Tx,
    current: &Current,
    review: &AccessReview,
    subscription: &Subscription,
    covered: &[&String],
    renames: &Renames,
) -> Result<bool> {
    if covered.is_empty() {
        end(tx, subscription.id).await?;
        record(tx, review, "closed", "it needs no review any more").await?;
        return Ok(false);
    }
    let known: HashSet<String> = review.fields.iter().map(|own| renames.apply(own)).collect();
    let mut added = covered.to_vec();
    added.retain(|path| !known.contains(*path));
    let change = if !added.is_empty() {
        format!("it now also covers {}", all_quoted(added))
    } else if !has_same_words(&review.purpose, &subscription.purpose) {
        format!("its purpose is now “{}”", subscription.purpose)
    } else if review.state == ReviewState::Rejected && covered.len() < known.len() {
        format!("it now covers only {}", all_quoted(covered.iter().copied()))
    } else {
        return amend(tx, review, subscription, covered)
            .await
            .map(|()| false);
    };
    if review.is_waiting() {
        sql!("DELETE FROM access_reviews WHERE id = $1", review.id)
            .run(tx)
            .await?;
    } else {
        end(tx, subscription.id).await?;
        record(tx, review, "reopened", &change).await?;
    }
    open(tx, current, subscription, covered, Some(review)).await?;
    Ok(!review.is_waiting())
}

/// Whatever their case and punctuation.
fn has_same_words(one: &str, other: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = String> {
        let parts = text.split(|c: char| !c.is_alphanumeric());
        parts.filter(|word| !word.is_empty()).map(str::to_lowercase)
    }
    words(one).eq(words(other))
}

/// For a change within what was reviewed, such as a rename.
async fn amend(
    tx: &mut Tx,
    review: &AccessReview,
    subscription: &Subscription,
    covered: &[&String],
) -> Result<()> {
    let has_same_fields = review.fields.iter().eq(covered.iter().copied());
    if has_same_fields && review.purpose == subscription.purpose {
        return Ok(());
    }
    sql!(
        "UPDATE access_reviews SET fields = $2, purpose = $3 WHERE id = $1",
        review.id,
        Json(covered),
        subscription.purpose
    )
    .run(tx)
    .await?;
    let change = match has_same_fields {
        true => format!("its purpose now reads “{}”", subscription.purpose),
        false => format!("it now covers {}", all_quoted(covered.iter().copied())),
    };
    record(tx, review, "updated", &change).await
}

async fn record(tx: &mut Tx, review: &AccessReview, verb: &str, change: &str) -> Result<()> {
    let AccessReview { name, team, .. } = review;
    let summary = format!("{verb} the review of the access of `{name}` of {team}: {change}");
    Entry::new(EventKind::AccessChanged, summary)
        .about(Subject::Access(review.id))
        .team(team)
        .contract(&review.contract)
        .record(tx)
        .await
}

/// So that ending a subscription and starting it again does not shake off a rejection.
async fn last_closed(tx: &mut Tx, subscription: &Subscription) -> Result<Option<AccessReview>> {
    sql!(
        select("a.contract = $1 AND a.team = $2 AND a.name = $3 ORDER BY a.id DESC LIMIT 1"),
        subscription.contract,
        subscription.team,
        subscription.name
    )
    .optional(tx)
    .await
}

/// It gets a new id each time, so that a stale page or script cannot approve more than it saw.
async fn open(
    tx: &mut Tx,
    current: &Current,
    subscription: &Subscription,
    covered: &[&String],
    before: Option<&AccessReview>,
) -> Result<()> {
    let rejection = before.filter(|review| review.state == ReviewState::Rejected);
    let waiting = before.filter(|review| review.is_waiting() && review.closed_at.is_none());
    let id = tx.next_number("access_reviews").await?;
    sql!(
        "INSERT INTO access_reviews (id, subscription, contract, team, name, purpose, fields, terms,
             opened_at, state, changed, comment, decided_by, decided_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)",
        id,
        subscription.id,
        current.id,
        subscription.team,
        subscription.name,
        subscription.purpose,
        Json(covered),
        usage_terms(&current.model),
        waiting.map_or(tx.now, |review| review.opened_at),
        rejection.map_or(ReviewState::Pending, |review| review.state),
        rejection.is_some(),
        rejection.and_then(|review| review.comment.as_ref()),
        rejection.and_then(|review| review.decided_by.as_ref()),
        rejection.and_then(|review| review.decided_at)
    )
    .run(tx)
    .await
    .map(drop)
}

fn usage_terms(model: &Contract) -> Option<String> {
    let terms = &model.terms;
    let compliance = Some(terms.compliance.join(", ")).filter(|all| !all.is_empty());
    let parts = [
        ("Purpose", &terms.purpose),
        ("Usage", &terms.usage),
        ("Limitations", &terms.limitations),
        ("Compliance", &compliance),
    ];
    let parts: Vec<String> = parts
        .iter()
        .filter_map(|(name, text)| Some(format!("**{name}:** {}", text.as_ref()?.trim())))
        .collect();
    Some(parts.join("\n\n")).filter(|text| !text.is_empty())
}

async fn ask(tx: &mut Tx, current: &Current, teams: &[String]) -> Result<()> {
    let involved = Vec::from_iter(teams.iter().chain([&current.owner]).map(String::as_str));
    let reviewers = reviewers(tx, &involved).await?;
    let title = format!(
        "Access to the personal data of {} needs a review",
        current.title()
    );
    Notice::new(NoticeKind::AccessReviewNeeded, &current.id, title)
        .text(format!("It is read by {}.", words::list(teams)))
        .send_all(tx, reviewers)
        .await?;
    reminders::schedule_first(tx, &current.id).await
}
