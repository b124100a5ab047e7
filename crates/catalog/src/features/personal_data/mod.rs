//! Personal data: governance's review of each field, the changes that wait for it, and who reads it.

pub(crate) mod access;
mod decisions;
mod derived;
pub(crate) mod examples;
mod hidden_examples;
mod history;
pub(crate) mod holds;
mod inventory;
mod labels;
mod marks;
mod names;
mod reading;
pub(crate) mod reminders;
mod stored;
mod subject;
mod sync;
pub(crate) mod terms;
mod upgrade;

use api::ReviewState;
use jiff::Timestamp;
use serde::Serialize;

pub use access::{AccessFilter, AccessReview};
pub use decisions::{Detail, Ruling};
pub use holds::Hold;
pub use inventory::{DownstreamField, InventoryEntry, PiiReader};
pub(crate) use marks::marks;
pub use marks::{FieldReview, PiiMark};
pub use reading::{PiiCounts, ReviewCause, ReviewFilter};
pub(crate) use reading::{history, live as live_reviews, live_query, waiting_for};
pub(crate) use sync::follow_version;
pub(crate) use terms::detector;
pub(crate) use upgrade::restore_decisions;

use crate::base::access::Action;
use crate::base::contracts::Current;
use crate::base::db::{Db, Store};
use crate::base::outbox::ADMINS;
use crate::base::{Result, words};

/// Reviews of personal data and of access to it.
#[derive(Clone, Copy)]
pub struct PersonalDataArea<'a> {
    pub(crate) db: &'a Db,
}

/// Whether the review `r` of the contract `c` waits for governance.
const FIELD_WAITS: &str =
    "r.state IN ('pending', 'rejected') AND (r.state = 'pending' OR r.changed = 1)
    AND r.stage <> 'past' AND (r.stage = 'proposed' OR c.status <> 'retired')";
/// The same for the access review `a`.
const ACCESS_WAITS: &str =
    "a.state IN ('pending', 'rejected') AND (a.state = 'pending' OR a.changed = 1)
    AND a.closed_at IS NULL AND c.status <> 'retired'";
/// 1 if no team is a governance team, else 0.
const NO_GOVERNANCE: &str = "(SELECT 1 - COALESCE(MAX(g.governance), 0) FROM teams g)";

words! {
    pub enum Decision {
        Approve = "approve",
        Reject = "reject",
        /// It is not personal data.
        Dismiss = "dismiss",
    }
}

words! {
    /// What is reviewed.
    pub enum ReviewKind {
        /// A declared or suspected field.
        Field = "field",
        FlagRemoved = "flag_removed",
        ClassificationLowered = "classification_lowered",
    }
}

words! {
    pub enum ReviewStage {
        /// About the current version.
        Live = "live",
        /// About an open proposal.
        Proposed = "proposed",
        /// Kept for the record.
        Past = "past",
    }
}

words! {
    /// Those of article 6 of the GDPR.
    pub enum LegalBasis {
        Consent = "consent",
        Contract = "contract",
        LegalObligation = "legal_obligation",
        VitalInterest = "vital_interest",
        PublicTask = "public_task",
        LegitimateInterest = "legitimate_interest",
    }
}

words! {
    /// What readers must do with the values.
    pub enum Handling {
        Keep = "keep",
        Mask = "mask",
        Hash = "hash",
        Drop = "drop",
    }
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct PiiReview {
        pub id: i64,
        pub contract: String,
        pub contract_title: String,
        pub owner: String,
        pub path: String,
        pub kind: ReviewKind,
        pub stage: ReviewStage,
        /// The oldest open proposal that needs this decision.
        pub proposal: Option<i64>,
        /// Governance's choice, else the author's word or the suspected category.
        pub category: Option<String>,
        /// The author's word for what it holds, such as `email`.
        pub declared_as: Option<String>,
        pub meaning: Option<String>,
        pub state: ReviewState,
        /// False for a field that its contract declares as personal data.
        pub suspected: bool,
        /// What a suspected field seems to hold.
        pub suspected_as: Option<String>,
        /// Declared by its contract, or found by governance to be personal data.
        pub confirmed: bool,
        /// Why it is reviewed.
        pub reason: String,
        /// It waits because its decision is a year old.
        pub renewal: bool,
        /// The field has changed since it was rejected. The rejection stands, and waits for a review.
        pub changed: bool,
        /// Its contract is retired.
        pub retired: bool,
        pub legal_basis: Option<LegalBasis>,
        pub retention: Option<String>,
        pub handling: Option<Handling>,
        pub comment: Option<String>,
        pub decided_by: Option<String>,
        #[schema(value_type = Option<String>, format = DateTime)]
        pub decided_at: Option<Timestamp>,
        #[schema(value_type = String, format = DateTime)]
        pub opened_at: Timestamp,
        /// Governance owns the contract, or there is none.
        #[serde(skip)]
        pub falls_to_admins: bool,
        #[serde(skip)]
        owner_name: String,
        #[serde(skip)]
        first_id: i64,
    }
}

impl PiiReview {
    /// What an actor must be allowed to do to decide it.
    pub fn action(&self) -> Action<'_> {
        Action::ReviewPii {
            owner: &self.owner,
            falls_to_admins: self.falls_to_admins,
        }
    }

    pub fn is_waiting(&self) -> bool {
        self.state == ReviewState::Pending || self.changed
    }

    /// What a contract declares, only its author can take back.
    pub fn can_be_dismissed(&self) -> bool {
        self.suspected || self.kind == ReviewKind::FlagRemoved
    }
}

/// Who is told that a review waits. Governance does not review itself: then the admins do.
async fn reviewers(store: &mut Store, involved: &[&str]) -> Result<Vec<String>> {
    let mut teams: Vec<String> = sql!("SELECT slug FROM teams WHERE governance = 1")
        .all(store)
        .await?;
    let all = teams.len();
    teams.retain(|team| !involved.contains(&team.as_str()));
    if teams.len() < all {
        teams.push(ADMINS.to_owned());
    }
    Ok(teams)
}

/// Nothing of a retired contract waits for governance, except a change that is held.
fn is_retired(current: &Current) -> bool {
    current.model.status == contract::Status::Retired
}

/// For the record, which leaves none out.
pub fn all_quoted<'a>(paths: impl IntoIterator<Item = &'a String>) -> String {
    words::full_list(paths.into_iter().map(|path| format!("`{path}`")))
}

fn quoted<'a>(paths: impl IntoIterator<Item = &'a String>) -> String {
    words::list(paths.into_iter().map(|path| format!("`{path}`")))
}
