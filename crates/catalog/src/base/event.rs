//! One row of the audit log. Errors and transactions name it too, so it imports nothing.

use jiff::Timestamp;
use serde::Serialize;

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Event {
        pub number: i64,
        #[schema(value_type = String, format = DateTime)]
        pub at: Timestamp,
        /// Such as `contract.published` or `proposal.answered`.
        pub kind: String,
        pub actor: String,
        /// The team that the actor acted for. None for what only an admin may do.
        pub team: Option<String>,
        pub contract: Option<String>,
        pub proposal: Option<i64>,
        pub request: Option<i64>,
        /// What the actor did, as the rest of a sentence.
        pub summary: String,
        /// The actor's own words: a reason or a comment.
        pub comment: Option<String>,
    }
}
