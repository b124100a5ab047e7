//! Why a proposal cannot be released yet.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Word;

words! {
    pub enum BlockerReason {
        AwaitingAnswer = "awaiting_answer",
        Objection = "objection",
        NoticeRunning = "notice_running",
        PiiReview = "pii_review",
        Outdated = "outdated",
        /// The publish itself named a release time, and nothing else holds it.
        ReleaseTime = "release_time",
        /// It is clear, but was published with a change set that is not.
        ChangeSet = "change_set",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Blocker {
    #[cfg_attr(feature = "openapi", schema(value_type = BlockerReason))]
    pub reason: Word<BlockerReason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// When it goes away by itself, if it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub until: Option<Timestamp>,
    /// Set on a notice that runs for unclaimed readers, so that no answer shortens it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unclaimed: bool,
    pub message: String,
}
