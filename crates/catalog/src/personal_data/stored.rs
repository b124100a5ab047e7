//! Finding the review that a subject already has, and opening or shelving one.

use std::collections::HashMap;

use jiff::Timestamp;

use super::reminders::RENEWAL;
use super::subject::Subject;
use super::{ReviewKind, ReviewStage, ReviewState};
use crate::store::{Store, Tx};
use crate::subscriptions::Renames;
use crate::{Result, clock};

record! {
    pub(super) struct Row {
        pub(super) id: i64,
        pub(super) path: String,
        pub(super) kind: ReviewKind,
        pub(super) stage: ReviewStage,
        pub(super) state: ReviewState,
        pub(super) suspected_as: Option<String>,
        pub(super) confirmed: bool,
        pub(super) category: Option<String>,
        pub(super) reason: String,
        pub(super) reviewed_as: String,
        pub(super) comment: Option<String>,
        decided_at: Option<Timestamp>,
    }
}

/// Every review that a contract has had, by path and newest first.
pub(super) struct Reviews {
    by_path: HashMap<String, Vec<Row>>,
    now: Timestamp,
}

impl Reviews {
    pub(super) fn none(now: Timestamp) -> Self {
        Self {
            by_path: HashMap::new(),
            now,
        }
    }

    /// Those of the current version are filed under their names after `renames`.
    pub(super) async fn of(store: &mut Store, contract: &str, renames: &Renames) -> Result<Self> {
        let rows: Vec<Row> = sql!(
            "SELECT * FROM pii_reviews WHERE contract = $1 ORDER BY id DESC",
            contract
        )
        .all(store)
        .await?;
        let mut by_path: HashMap<String, Vec<Row>> = HashMap::new();
        for row in rows {
            let path = match row.stage {
                ReviewStage::Live => renames.apply(&row.path),
                _ => row.path.clone(),
            };
            by_path.entry(path).or_default().push(row);
        }
        Ok(Self {
            by_path,
            now: store.now,
        })
    }

    fn at(&self, path: &str) -> impl Iterator<Item = &Row> {
        self.by_path.get(path).into_iter().flatten()
    }

    pub(super) fn live_at(&self, path: &str) -> Option<&Row> {
        self.at(path).find(|row| row.stage == ReviewStage::Live)
    }

    pub(super) fn live(&self) -> impl Iterator<Item = &Row> {
        self.by_path
            .values()
            .flatten()
            .filter(|row| row.stage == ReviewStage::Live)
    }

    fn is_recent(&self, row: &Row) -> bool {
        row.state != ReviewState::Pending
            && row
                .decided_at
                .is_some_and(|at| self.now < clock::after(at, RENEWAL))
    }

    /// A field that comes back as it was has its decision again. Leave to take a flag away is
    /// given for one time.
    pub(super) fn find(&self, subject: &Subject) -> Option<&Row> {
        let applies = |row: &&Row| {
            let is_flagged_since = subject.is_declared() && row.state == ReviewState::Approved;
            (row.kind, &row.reviewed_as) == (subject.kind, &subject.reviewed_as)
                && (row.suspected_as == subject.suspected_as || is_flagged_since)
                && (row.stage != ReviewStage::Past
                    || (row.kind == ReviewKind::Field && self.is_recent(row)))
        };
        self.at(&subject.path)
            .filter(applies)
            .min_by_key(|row| row.stage == ReviewStage::Past)
    }

    /// Governance's consent to take the flag from this very field.
    pub(super) fn unflagging(&self, subject: &Subject) -> Option<&Row> {
        self.at(&subject.path).find(|row| {
            row.kind == ReviewKind::FlagRemoved
                && row.reviewed_as == subject.reviewed_as
                && row.state.is_clear()
                && self.is_recent(row)
        })
    }
}

/// What was recorded for `before` is offered again, so that a reviewer need not retype it.
pub(super) async fn open(
    tx: &mut Tx,
    contract: &str,
    subject: &Subject,
    stage: ReviewStage,
    before: Option<&Row>,
) -> Result<i64> {
    let id = tx.next_number("pii_reviews").await?;
    let was_confirmed = before.is_some_and(|row| row.confirmed && row.suspected_as.is_some());
    sql!(
        "INSERT INTO pii_reviews (id, contract, path, kind, stage, suspected_as, confirmed, category,
             meaning, reason, reviewed_as, state, opened_at, legal_basis, retention, handling)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, 'pending', $12,
             (SELECT legal_basis FROM pii_reviews WHERE id = $13),
             (SELECT retention FROM pii_reviews WHERE id = $13),
             (SELECT handling FROM pii_reviews WHERE id = $13))",
        id,
        contract,
        subject.path,
        subject.kind,
        stage,
        subject.suspected_as,
        subject.is_declared() || was_confirmed,
        subject.category,
        subject.meaning,
        subject.reason,
        subject.reviewed_as,
        tx.now,
        before.map(|row| row.id)
    )
    .run(tx)
    .await?;
    Ok(id)
}

/// What was decided stays for the record.
pub(super) async fn shelve(tx: &mut Tx, ids: &[i64]) -> Result<()> {
    for ids in ids.chunks(1000) {
        for statement in [
            "DELETE FROM pii_reviews WHERE id IN [list] AND decided_at IS NULL",
            "UPDATE pii_reviews SET stage = 'past' WHERE id IN [list]",
        ] {
            sql!(statement).list(ids).run(tx).await?;
        }
    }
    Ok(())
}
