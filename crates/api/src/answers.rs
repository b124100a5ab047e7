//! What the subscribing teams say to a proposal.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

words! {
    pub enum Answer {
        /// Seen. We will be ready when the notice ends.
        Ack = "ack",
        /// We have migrated. Ship whenever you like.
        Ready = "ready",
        /// This hurts us.
        Object = "object",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NewAnswer {
    pub answer: Answer,
    /// Required with an objection.
    pub comment: Option<String>,
    /// The date that an objection asks for.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = Date))]
    pub needs_until: Option<jiff::civil::Date>,
    /// The consumer's `fingerprint` as it was read. The answer is refused if that has changed.
    pub fingerprint: Option<String>,
    /// For a person in several teams.
    pub team: Option<String>,
}

impl From<Answer> for NewAnswer {
    fn from(answer: Answer) -> Self {
        Self {
            answer,
            comment: None,
            needs_until: None,
            fingerprint: None,
            team: None,
        }
    }
}

/// A subscribing team. A closed proposal stores these, so a new key needs a default.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Consumer {
    pub team: String,
    /// Whether it is asked. The producer never is.
    pub affected: bool,
    /// Null until given. Silence is never recorded as an answer.
    #[serde(deserialize_with = "crate::words::known")]
    pub answer: Option<Answer>,
    pub comment: Option<String>,
    /// The date that an objection asks for.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub needs_until: Option<Timestamp>,
    pub answered_by: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub answered_at: Option<Timestamp>,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub asked_at: Option<Timestamp>,
    /// Set if its answer is an objection that it made earlier: the number of that proposal.
    pub objected_in: Option<i64>,
    /// The admin's reason for waiving its silence or objection.
    pub waiver: Option<String>,
    /// Silent for long enough under `onSilence: proceed`.
    pub passed_over: bool,
    /// The places in `changes` of the changes that it is asked about.
    pub changes: Vec<usize>,
    /// Stands for those changes. Send it with an answer to sign exactly what you saw.
    pub fingerprint: String,
    pub subscriptions: Vec<Reader>,
    /// While the proposal is open: which of the changed fields its discovered readers still read.
    pub still_read: Vec<crate::StillRead>,
}

impl Consumer {
    /// Asked, with neither an answer nor a waiver.
    pub fn is_silent(&self) -> bool {
        self.affected && self.answer.is_none() && self.waiver.is_none()
    }

    /// Its objection has not been waived.
    pub fn objects(&self) -> bool {
        self.affected && self.answer == Some(Answer::Object) && self.waiver.is_none()
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Reader {
    pub name: String,
    /// The address of the dashboard or job.
    pub url: Option<String>,
    /// Empty means all.
    pub fields: Vec<String>,
    pub affected: bool,
    /// The contract that is built from this one.
    pub downstream: Option<String>,
    /// It follows what `discover` finds.
    pub discovered: bool,
    /// It was discovered, and its team has since declared it.
    pub adopted: bool,
}
