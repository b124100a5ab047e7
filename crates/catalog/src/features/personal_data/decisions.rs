//! Approving, rejecting and dismissing.

use std::collections::BTreeMap;

use api::ReviewState;
use contract::pii::Category;
use serde::Deserialize;

use super::{
    Decision, Handling, LegalBasis, PersonalDataArea, PiiReview, ReviewKind, ReviewStage, access,
    reading, reminders,
};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind, Subject};
use crate::base::contracts::{Current, Renames};
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::proposals::touch;
use crate::base::{Actor, Error, Result, input};

const MAX_AT_ONCE: usize = 1000;

words! {
    /// What goes on record with a decision.
    pub enum Detail {
        Category = "category",
        LegalBasis = "legal_basis",
        Retention = "retention",
        Handling = "handling",
    }
}

/// A decision, and what goes on record with it. A detail that is left out stays as it was.
#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
pub struct Ruling {
    pub decision: Decision,
    /// Required with a rejection: what the owner must do.
    pub comment: Option<String>,
    /// `contact`, `name`, `birth`, `demographic`, `government_id`, `financial`, `location`,
    /// `online_identifier`, `credential`, `health`, `biometric`, `sensitive` or `other`.
    pub category: Option<String>,
    pub legal_basis: Option<LegalBasis>,
    /// How long it is kept, in words: `90 days`, `until the account is closed`.
    pub retention: Option<String>,
    pub handling: Option<Handling>,
    /// The details to empty. An empty `retention` or `category` does the same.
    #[serde(default)]
    #[schema(inline)]
    pub clear: Vec<Detail>,
}

impl From<Decision> for Ruling {
    fn from(decision: Decision) -> Self {
        Self {
            decision,
            comment: None,
            category: None,
            legal_basis: None,
            retention: None,
            handling: None,
            clear: Vec::new(),
        }
    }
}

impl Decision {
    pub fn state(self) -> ReviewState {
        match self {
            Self::Approve => ReviewState::Approved,
            Self::Reject => ReviewState::Rejected,
            Self::Dismiss => ReviewState::Dismissed,
        }
    }
}

impl Ruling {
    fn checked(&self) -> Result<Self> {
        let comment = input::optional_text("comment", self.comment.as_deref())?;
        if self.decision == Decision::Reject && comment.is_none() {
            return Err(Error::invalid(
                "comment",
                "Say in the comment what the owner must do.",
            ));
        }
        let category = input::optional_line("category", self.category.as_deref(), 100)?;
        let category = category.map(|word| {
            let known = Category::of_label(&word)
                .ok_or_else(|| super::terms::unknown_category("category", &word))?;
            Ok::<_, Error>(known.as_str().to_owned())
        });
        let mut clear = self.clear.clone();
        let texts = [
            (Detail::Category, &self.category),
            (Detail::Retention, &self.retention),
        ];
        for (detail, text) in texts {
            clear.extend(
                text.iter()
                    .filter(|own| own.trim().is_empty())
                    .map(|_| detail),
            );
        }
        Ok(Self {
            comment,
            clear,
            category: category.transpose()?,
            retention: input::optional_line("retention", self.retention.as_deref(), 200)?,
            ..self.clone()
        })
    }

    /// What holds for a detail after this ruling.
    fn after<T>(&self, detail: Detail, given: Option<T>, before: Option<T>) -> Option<T> {
        given.or(before.filter(|_| !self.clear.contains(&detail)))
    }

    /// The details that it gives or empties, as the audit log keeps them.
    fn details(&self, review: &PiiReview) -> String {
        let details = [
            (
                Detail::Category,
                self.category.as_deref(),
                review.category.is_some(),
            ),
            (
                Detail::LegalBasis,
                self.legal_basis.map(LegalBasis::as_str),
                review.legal_basis.is_some(),
            ),
            (
                Detail::Retention,
                self.retention.as_deref(),
                review.retention.is_some(),
            ),
            (
                Detail::Handling,
                self.handling.map(Handling::as_str),
                review.handling.is_some(),
            ),
        ];
        let given = details.into_iter().filter_map(|(detail, value, had_one)| {
            let emptied = (had_one && self.clear.contains(&detail)).then_some("not stated");
            Some(format!("; {}: {}", detail.as_str(), value.or(emptied)?).replace('_', " "))
        });
        given.collect()
    }
}

impl PersonalDataArea<'_> {
    /// Decides all of them, or none.
    pub async fn decide_pii_reviews(
        self,
        actor: &Actor,
        ids: &[i64],
        ruling: &Ruling,
    ) -> Result<Vec<PiiReview>> {
        actor.require(Action::ReadInternal)?;
        if ids.is_empty() || ids.len() > MAX_AT_ONCE {
            return Err(Error::invalid(
                "reviews",
                "Choose at least one review, and at most 1,000.",
            ));
        }
        let mut tx = self.db.write(actor).await?;
        let reviews = reading::by_ids(&mut tx, ids).await?;
        for review in &reviews {
            actor.require(review.action())?;
        }
        let ruling = ruling.checked()?;
        let mut changed: BTreeMap<&str, Vec<&PiiReview>> = BTreeMap::new();
        for review in &reviews {
            if decide(&mut tx, review, &ruling).await? {
                changed.entry(&review.contract).or_default().push(review);
            }
        }
        for (contract, reviews) in changed {
            let current = Current::get(&mut tx, contract).await?;
            tell_owner(&mut tx, &current, &reviews, &ruling).await?;
            access::sync(&mut tx, &current, None, &Renames::of(&[])).await?;
            reminders::schedule(&mut tx, &current).await?;
            super::derived::pass_on(&mut tx, contract).await?;
        }
        let decided = reading::by_ids(&mut tx, ids).await?;
        tx.commit().await?;
        Ok(decided)
    }
}

/// Returns whether anything changed.
async fn decide(tx: &mut Tx, review: &PiiReview, ruling: &Ruling) -> Result<bool> {
    let path = &review.path;
    if review.stage == ReviewStage::Past {
        return Err(Error::Conflict(format!(
            "`{path}` has changed since this review, which is kept only for the record."
        )));
    }
    if ruling.decision == Decision::Dismiss && !review.can_be_dismissed() {
        let message = format!(
            "Only a suspicion can be dismissed, and `{path}` is what its contract declares. Approve or reject it."
        );
        return Err(Error::invalid("decision", message));
    }
    let state = ruling.decision.state();
    let details = (
        ruling.after(
            Detail::Category,
            ruling.category.as_ref(),
            review.category.as_ref(),
        ),
        ruling.after(Detail::LegalBasis, ruling.legal_basis, review.legal_basis),
        ruling.after(
            Detail::Retention,
            ruling.retention.as_ref(),
            review.retention.as_ref(),
        ),
        ruling.after(Detail::Handling, ruling.handling, review.handling),
    );
    let before = (
        review.category.as_ref(),
        review.legal_basis,
        review.retention.as_ref(),
        review.handling,
    );
    if !review.changed
        && (review.state, &review.comment, before) == (state, &ruling.comment, details)
    {
        return Ok(false);
    }
    sql!(
        "UPDATE pii_reviews SET state = $2, comment = $3, decided_by = $4, decided_at = $5, renewal = 0,
             changed = 0, confirmed = $6, category = $7, legal_basis = $8, retention = $9, handling = $10
         WHERE id = $1",
        review.id,
        state,
        ruling.comment,
        tx.actor.name,
        tx.now,
        review.kind == ReviewKind::Field && state != ReviewState::Dismissed,
        details.0,
        details.1,
        details.2,
        details.3
    )
    .run(tx)
    .await?;
    let what = match review.kind {
        ReviewKind::Field if state == ReviewState::Dismissed => "the suspicion about",
        ReviewKind::Field => "the personal data in",
        ReviewKind::FlagRemoved if state == ReviewState::Dismissed => "the PII flag of",
        ReviewKind::FlagRemoved => "removing the PII flag from",
        ReviewKind::ClassificationLowered => "lowering the classification of",
    };
    let governance = tx.actor.teams.iter().find(|team| team.governance);
    let acting = governance.or(tx.actor.teams.first());
    Entry::new(
        EventKind::PiiDecided,
        format!(
            "{} {what} `{path}`{}",
            state.as_str(),
            ruling.details(review)
        ),
    )
    .about(Subject::Review(review.id))
    .team(acting.map_or(&review.owner, |team| &team.slug))
    .contract(&review.contract)
    .proposal(review.proposal)
    .comment(ruling.comment.as_deref())
    .record(tx)
    .await?;
    Ok(true)
}

async fn held_by(tx: &mut Tx, proposal: i64) -> Result<Vec<(String, ReviewState)>> {
    sql!(
        "SELECT r.path, r.state FROM pii_holds h JOIN pii_reviews r ON r.id = h.review
         WHERE h.proposal = $1 ORDER BY h.review",
        proposal
    )
    .all(tx)
    .await
}

/// Of a rejection, and once nothing of a proposal waits for governance any more.
async fn tell_owner(
    tx: &mut Tx,
    current: &Current,
    reviews: &[&PiiReview],
    ruling: &Ruling,
) -> Result<()> {
    let mut by_proposal: BTreeMap<Option<i64>, Vec<String>> = BTreeMap::new();
    for review in reviews {
        by_proposal
            .entry(review.proposal)
            .or_default()
            .push(review.path.clone());
    }
    for (proposal, mut paths) in by_proposal {
        let (kind, verb, next) = match (ruling.decision, proposal) {
            (Decision::Reject, Some(_)) => (
                NoticeKind::PiiRejected,
                "rejected",
                "The proposal stays blocked until you revise it.",
            ),
            (Decision::Reject, None) => (
                NoticeKind::PiiRejected,
                "rejected",
                "The contract shows this until a version changes or removes the field.",
            ),
            (_, Some(_)) => (
                NoticeKind::PiiCleared,
                "cleared",
                "Release the proposal once nothing else blocks it.",
            ),
            (_, None) => continue,
        };
        if let Some(number) = proposal {
            touch(tx, number).await?;
            if kind == NoticeKind::PiiCleared {
                let held = held_by(tx, number).await?;
                if !held.iter().all(|(_, state)| state.is_clear()) {
                    continue;
                }
                paths = held.into_iter().map(|(path, _)| path).collect();
            }
        }
        let title = format!(
            "Governance {verb} {} in {}",
            super::quoted(&paths),
            current.title()
        );
        Notice::new(kind, &current.id, title)
            .proposal(proposal)
            .text(ruling.comment.as_deref().unwrap_or_default())
            .text(next)
            .send(tx, &current.owner)
            .await?;
    }
    Ok(())
}
