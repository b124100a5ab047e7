//! Changes to personal data that wait for governance.

use serde::{Deserialize, Serialize};

use crate::Word;

words! {
    pub enum ReviewState {
        Pending = "pending",
        Approved = "approved",
        Rejected = "rejected",
        /// It is not personal data.
        Dismissed = "dismissed",
    }
}

impl ReviewState {
    pub fn label(self) -> &'static str {
        match self {
            Self::Pending => "Not reviewed",
            Self::Approved => "Approved",
            Self::Rejected => "Rejected",
            Self::Dismissed => "Not personal data",
        }
    }

    /// Whether a change in this state may ship.
    pub fn is_clear(self) -> bool {
        matches!(self, Self::Approved | Self::Dismissed)
    }
}

/// A change that cannot ship until governance has approved or dismissed it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Hold {
    /// By its new name.
    pub path: String,
    pub message: String,
    /// The id of its review, once a proposal has asked for one.
    pub review: Option<i64>,
    #[cfg_attr(feature = "openapi", schema(value_type = ReviewState))]
    pub state: Word<ReviewState>,
    /// The reviewer's.
    pub comment: Option<String>,
}
