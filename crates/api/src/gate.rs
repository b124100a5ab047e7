//! Whether a document, or a migrated schema, may ship today.

use contract::Change;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Blocker, Warning, Word};

words! {
    pub enum Outcome {
        /// The first version of a contract.
        New = "new",
        Unchanged = "unchanged",
        /// No other team is affected by a breaking change.
        Publishable = "publishable",
        /// It matches a proposal that has no blockers.
        Releasable = "releasable",
        /// It matches a proposal that has blockers.
        Blocked = "blocked",
        /// It breaks other teams or unclaimed readers, needs governance or has a release time, and is not proposed yet.
        NeedsProposal = "needs_proposal",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Verdict {
    /// Whether publishing now would make the document current.
    pub passed: bool,
    #[cfg_attr(feature = "openapi", schema(value_type = Outcome))]
    pub outcome: Word<Outcome>,
    pub id: String,
    pub version: String,
    pub proposal: Option<i64>,
    /// When the notice ends, or would end if it were proposed now.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub notice_ends_at: Option<Timestamp>,
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<crate::ChangeSchema>))]
    pub changes: Vec<Change>,
    /// The teams that a breaking change affects.
    pub affected: Vec<String>,
    /// The readers without a team that it breaks. The notice runs for them, and nobody need answer.
    #[serde(default)]
    pub unclaimed: Vec<crate::UnaskedReader>,
    pub blockers: Vec<Blocker>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GateResult {
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The proposal's page. Null where there is no proposal.
    pub url: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GateBatchResult {
    /// One for each document, in their order.
    pub results: Vec<GateOutcome>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum GateOutcome {
    Judged(GateResult),
    Refused(crate::ProblemDocument),
}

words! {
    /// It decides what the schema's silence means.
    pub enum SchemaOrigin {
        /// A live database or its DDL.
        Database = "database",
        Dbt = "dbt",
        /// An Avro, Protobuf or JSON schema. The document's `registrySubject` says where it is from.
        Message = "message",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FoundSchema {
    pub origin: SchemaOrigin,
    /// The tables, as the text of a contract. Those that the contract does not name are ignored.
    pub document: String,
    /// The names of tables that may have more columns than are listed.
    #[serde(default)]
    pub incomplete: Vec<String>,
    /// The database schema that stands for the one that the contract states.
    #[serde(default)]
    pub schema: Option<String>,
    /// What a message's schema says that the document has no words for, as `countersign gate` writes it.
    #[serde(default)]
    pub parts: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Finding {
    /// It breaks no other team, or a proposal without blockers covers it.
    pub passed: bool,
    #[cfg_attr(feature = "openapi", schema(value_type = crate::ChangeSchema))]
    pub change: Change,
    /// The other teams that it breaks.
    pub affected: Vec<String>,
    /// The readers without a team that it breaks. The notice runs for them, and nobody need answer.
    #[serde(default)]
    pub unclaimed: Vec<crate::UnaskedReader>,
    /// The open proposal that covers it.
    pub proposal: Option<i64>,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub notice_ends_at: Option<Timestamp>,
    pub blockers: Vec<Blocker>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LinkedFinding {
    #[serde(flatten)]
    pub finding: Finding,
    /// The proposal's page. Null where there is no proposal.
    pub url: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ComparisonResult {
    /// Whether each of the findings has passed.
    pub passed: bool,
    pub id: String,
    /// The current version, with which the schema was compared.
    pub version: String,
    /// One for each difference, gravest first.
    pub findings: Vec<LinkedFinding>,
}
