//! Finding the review that a subject already has, and opening or shelving one.

use std::collections::HashMap;

use api::ReviewState;
use contract::pii::Category;
use jiff::Timestamp;

use super::reminders::RENEWAL;
use super::subject::Subject;
use super::{Handling, LegalBasis, ReviewKind, ReviewStage};
use crate::base::contracts::Renames;
use crate::base::db::{Store, Tx};
use crate::base::{Result, clock};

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
        pub(super) changed: bool,
        first_id: i64,
        declared_as: Option<String>,
        legal_basis: Option<LegalBasis>,
        retention: Option<String>,
        handling: Option<Handling>,
        decided_by: Option<String>,
        decided_at: Option<Timestamp>,
    }
}

impl Row {
    pub(super) fn is_waiting(&self) -> bool {
        self.state == ReviewState::Pending || self.changed
    }

    /// Governance's choice outlasts any edit. One that only followed the author follows them again.
    fn category_for<'a>(&'a self, subject: &'a Subject) -> Option<&'a String> {
        let known = |word: &Option<String>| word.as_deref().and_then(Category::of_label);
        let is_kept = match self.suspected_as {
            Some(_) => self.confirmed,
            None => {
                known(&self.category) != known(&self.declared_as)
                    || (subject.is_declared() && self.declared_as == subject.declared_as)
            }
        };
        match is_kept {
            true => self.category.as_ref(),
            false => subject.category.as_ref(),
        }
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

    /// The field's review in the current version, else the one that was decided last.
    pub(super) fn last_at(&self, path: &str) -> Option<&Row> {
        let of_field = self.at(path).filter(|row| row.kind == ReviewKind::Field);
        of_field.max_by_key(|row| (row.stage == ReviewStage::Live, row.decided_at, row.id))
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

    /// A field that comes back as it was has its decision again, unless it has been rejected
    /// since. Leave to take a flag away is given for one time.
    pub(super) fn find(&self, subject: &Subject) -> Option<&Row> {
        let is_rejected = |row: &Row| row.state == ReviewState::Rejected;
        let is_overruled =
            |row: &Row| !is_rejected(row) && self.last_at(&subject.path).is_some_and(is_rejected);
        let applies = |row: &&Row| {
            let is_flagged_since = subject.is_declared() && row.state == ReviewState::Approved;
            (row.kind, &row.reviewed_as) == (subject.kind, &subject.reviewed_as)
                && (row.suspected_as == subject.suspected_as || is_flagged_since)
                && (row.stage != ReviewStage::Past
                    || (row.kind == ReviewKind::Field && self.is_recent(row) && !is_overruled(row)))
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

/// What was recorded for `before` is kept, and a field that is live stays rejected.
pub(super) async fn open(
    tx: &mut Tx,
    contract: &str,
    subject: &Subject,
    stage: ReviewStage,
    before: Option<&Row>,
) -> Result<i64> {
    let id = tx.next_number("pii_reviews").await?;
    let first_id = before.map_or(id, |row| row.first_id);
    let before = before.filter(|_| subject.kind == ReviewKind::Field);
    let rejection =
        before.filter(|row| row.state == ReviewState::Rejected && stage == ReviewStage::Live);
    let was_confirmed = before.is_some_and(|row| row.confirmed && row.suspected_as.is_some());
    sql!(
        "INSERT INTO pii_reviews (id, first_id, contract, path, kind, stage, suspected_as, declared_as,
             confirmed, category, meaning, reason, reviewed_as, opened_at, legal_basis, retention,
             handling, state, changed, comment, decided_by, decided_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18,
             $19, $20, $21, $22)",
        id,
        first_id,
        contract,
        subject.path,
        subject.kind,
        stage,
        subject.suspected_as,
        subject.declared_as,
        subject.is_declared() || was_confirmed || rejection.is_some(),
        before.map_or(subject.category.as_ref(), |row| row.category_for(subject)),
        subject.meaning,
        subject.reason,
        subject.reviewed_as,
        tx.now,
        before.and_then(|row| row.legal_basis),
        before.and_then(|row| row.retention.as_ref()),
        before.and_then(|row| row.handling),
        rejection.map_or(ReviewState::Pending, |row| row.state),
        rejection.is_some(),
        rejection.and_then(|row| row.comment.as_ref()),
        rejection.and_then(|row| row.decided_by.as_ref()),
        rejection.and_then(|row| row.decided_at)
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
