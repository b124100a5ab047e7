//! A field gets its decisions under all its names, and is rejected again if that was the last one.

use std::collections::BTreeMap;

use api::ReviewState;
use contract::Change;
use jiff::Timestamp;

use super::Decided;
use crate::base::Result;
use crate::base::audit::Subject;
use crate::base::contracts::Renames;
use crate::base::db::Tx;
use crate::features::personal_data::{ReviewKind, ReviewStage};

record! {
    struct Review {
        id: i64,
        first_id: i64,
        path: String,
        kind: ReviewKind,
        stage: ReviewStage,
        state: ReviewState,
        confirmed: bool,
        opened_at: Timestamp,
        decided_at: Option<Timestamp>,
    }
}

record! {
    struct Published {
        published_at: Timestamp,
        changes: Vec<Change>,
        undone_at: Option<Timestamp>,
    }
}

/// Every rename of a contract, oldest first.
struct Timeline(Vec<(Timestamp, Renames)>);

impl Timeline {
    async fn of(tx: &mut Tx, contract: &str) -> Result<Self> {
        let versions: Vec<Published> = sql!(
            "SELECT v.published_at, v.changes, CASE WHEN v.undo_reason IS NOT NULL THEN (
                 SELECT MIN(e.at) FROM events e WHERE e.contract = v.contract
                     AND e.kind = 'contract.undone' AND e.at >= v.published_at) END AS undone_at
             FROM versions v WHERE v.contract = $1 ORDER BY v.number",
            contract
        )
        .all(tx)
        .await?;
        let mut steps = Vec::new();
        for version in versions {
            let renames = Renames::of(&version.changes);
            if !renames.is_empty() {
                steps.push((version.published_at, renames.clone()));
                steps.extend(version.undone_at.map(|at| (at, renames.reversed())));
            }
        }
        Ok(Self(steps))
    }

    /// Today's path of the field that had this one at that time.
    fn follow(&self, path: &str, since: Timestamp) -> String {
        let later = self.0.iter().filter(|(at, _)| *at > since);
        later.fold(path.to_owned(), |path, (_, renames)| renames.apply(&path))
    }
}

/// The path in a summary such as ``approved the personal data in `a.b`; category: contact``.
fn path_in(summary: &str) -> Option<&str> {
    let (_, rest) = summary.split_once('`')?;
    let before_details = rest.split_once("`; ").map(|(path, _)| path);
    before_details.or(rest.strip_suffix('`'))
}

/// Returns whether a field has stopped being approved or become personal data by it.
pub(super) async fn restore(tx: &mut Tx, contract: &str, decisions: &[&Decided]) -> Result<bool> {
    if decisions.is_empty() {
        return Ok(false);
    }
    let timeline = Timeline::of(tx, contract).await?;
    let reviews: Vec<Review> = sql!(
        "SELECT * FROM pii_reviews WHERE contract = $1 ORDER BY id",
        contract
    )
    .all(tx)
    .await?;
    let mut fields: BTreeMap<String, (Vec<&Review>, Vec<&Decided>)> = BTreeMap::new();
    for review in &reviews {
        let since = review.decided_at.unwrap_or(review.opened_at);
        let path = match review.stage {
            ReviewStage::Past => timeline.follow(&review.path, since),
            _ => review.path.clone(),
        };
        fields.entry(path).or_default().0.push(review);
    }
    for event in decisions {
        let path = path_in(&event.summary).map(|path| timeline.follow(path, event.at));
        if let Some((_, own)) = path.and_then(|path| fields.get_mut(&path)) {
            own.push(event);
        }
    }
    let mut has_changed = false;
    for (reviews, decisions) in fields.values() {
        tie(tx, reviews, decisions).await?;
        if let Some((live, rejected)) = lost_rejection(reviews, decisions) {
            reject_again(tx, live, rejected, reviews[0].id).await?;
            has_changed |= !live.confirmed || live.decided_at.is_some();
        }
    }
    Ok(has_changed)
}

/// Makes the reviews and the decisions of one field one history.
async fn tie(tx: &mut Tx, reviews: &[&Review], decisions: &[&Decided]) -> Result<()> {
    let first = reviews[0];
    for review in reviews.iter().filter(|review| review.first_id != first.id) {
        let text = "UPDATE pii_reviews SET first_id = $2 WHERE id = $1";
        sql!(text, review.id, first.id).run(tx).await?;
    }
    for event in decisions {
        // A review holds its last decision, so it is the first that was decided then or later.
        let decided = reviews
            .iter()
            .filter(|review| review.decided_at >= Some(event.at));
        let review = decided
            .min_by_key(|review| review.decided_at)
            .unwrap_or(&first);
        sql!(
            "UPDATE events SET about = $2 WHERE number = $1",
            event.number,
            Subject::Review(review.id).key()
        )
        .run(tx)
        .await?;
    }
    Ok(())
}

/// The field's review, and the later rejection that an edit has put aside.
fn lost_rejection<'a>(
    reviews: &[&'a Review],
    decisions: &[&Decided],
) -> Option<(&'a Review, &'a Review)> {
    let of_field = || {
        reviews
            .iter()
            .copied()
            .filter(|review| review.kind == ReviewKind::Field)
    };
    let live = of_field().find(|review| review.stage == ReviewStage::Live)?;
    // Rejecting a proposal's wording says nothing against the version in force.
    let was_proposed = |review: &Review| {
        let mut own = decisions
            .iter()
            .filter(|event| Some(event.at) == review.decided_at);
        own.any(|event| event.proposal.is_some())
    };
    let counts = |review: &&Review| {
        review.stage == ReviewStage::Live
            || (review.stage == ReviewStage::Past && !was_proposed(review))
    };
    let last = of_field()
        .filter(counts)
        .max_by_key(|review| (review.decided_at, review.id))?;
    let is_lost = last.state == ReviewState::Rejected && live.state != ReviewState::Rejected;
    is_lost.then_some((live, last))
}

async fn reject_again(tx: &mut Tx, live: &Review, rejected: &Review, first_id: i64) -> Result<()> {
    let mut id = live.id;
    // An earlier approval came back with its wording. It stays on record.
    if live.decided_at.is_some() {
        id = tx.next_number("pii_reviews").await?;
        sql!(
            "INSERT INTO pii_reviews (id, first_id, opened_at, contract, path, kind, stage, state,
                 suspected_as, declared_as, confirmed, category, meaning, reason, reviewed_as)
             SELECT $2, $3, $4, contract, path, kind, stage, state,
                 suspected_as, declared_as, confirmed, category, meaning, reason, reviewed_as
             FROM pii_reviews WHERE id = $1",
            live.id,
            id,
            first_id,
            tx.now
        )
        .run(tx)
        .await?;
        let text = "UPDATE pii_reviews SET stage = 'past' WHERE id = $1";
        sql!(text, live.id).run(tx).await?;
    }
    sql!(
        "UPDATE pii_reviews SET state = 'rejected', changed = 1, confirmed = 1, comment = r.comment,
             decided_by = r.decided_by, decided_at = r.decided_at, legal_basis = r.legal_basis,
             retention = r.retention, handling = r.handling,
             category = CASE WHEN COALESCE(r.declared_as, '') = COALESCE(pii_reviews.declared_as, '')
                 THEN r.category ELSE pii_reviews.category END
         FROM (SELECT * FROM pii_reviews WHERE id = $2) AS r WHERE pii_reviews.id = $1",
        id,
        rejected.id
    )
    .run(tx)
    .await
    .map(drop)
}
