//! What goes over the HTTP API between the server and the command line.
//!
//! Both use these very types, so a changed key is a compile error. The doc comments become the
//! OpenAPI document. A type that only the server uses stands beside its route or its feature.
//!
//! An answer is read in spite of keys and [words](Word) that a newer server has added. A key that is
//! always sent is required, so that the answer of some other program is never taken for a yes.

#[macro_use]
mod words;

mod accounts;
mod answers;
mod apply;
mod blockers;
#[cfg(feature = "openapi")]
mod change_schema;
mod change_sets;
mod commit_statuses;
mod contracts;
mod discovery;
mod files;
mod gate;
mod health;
mod holds;
mod monitors;
mod outlines;
mod paging;
mod problem;
mod proposals;
mod publishing;
mod readers;
mod results;
#[cfg(feature = "store")]
mod rows;
mod runs;
mod subscriptions;

pub use accounts::{Bearer, Membership};
pub use answers::{Answer, Consumer, NewAnswer, Reader};
pub use apply::{
    Applied, Apply, DeclaredChannel, DeclaredSubscription, DeclaredTeam, PlanAction, PlanStep,
};
pub use blockers::{Blocker, BlockerReason};
#[cfg(feature = "openapi")]
pub use change_schema::ChangeSchema;
pub use change_sets::{
    AskedTeam, BranchDocument, BranchDocuments, ChangeSet, ChangeSetQuery, ChangeSets,
    LinkedChangeSet, Members, ProposeOutcome, ProposedTogether,
};
pub use commit_statuses::{CommitQuery, CommitReport, CommitStatus};
pub use contracts::{ContractFacts, ContractSummary};
pub use discovery::{
    BuiltColumn, BuiltTable, ContractRead, DayRead, Discovered, DiscoveredReader, Discovery,
    DiscoveryQuery, Doubt, FieldRead, Flow, FoundReader, Origin, ReaderKind, SourceKind,
};
pub use files::{Checkout, ContractFile, FileReport, PublishedFile};
pub use gate::{
    ComparisonResult, Finding, FoundSchema, GateBatchResult, GateOutcome, GateResult,
    LinkedFinding, Outcome, SchemaOrigin, Verdict,
};
pub use health::{Health, HealthState};
pub use holds::{Hold, ReviewState};
pub use monitors::{Assignment, FinishedTask, Heartbeat, Lease, MonitorTask, TaskOutcome};
pub use outlines::{Outline, OutlineField, OutlineObject, OutlineServer};
pub use paging::{Page, PageQuery};
pub use problem::{Fault, ProblemDocument};
pub use proposals::{
    Branch, Guess, LinkedProposal, ListedProposal, NewProposal, Proposal, ProposalState,
    ProposalSummary, ProposalView, ProposeResult, Proposed, Withdrawn,
};
pub use publishing::{
    Batch, BatchOutcome, BatchResult, OwnerQuery, PublishQuery, PublishResult, PublishStatus,
    Published, PublishedProduct, Warning,
};
pub use readers::{StillRead, SubscriptionOrigin, UnaskedReader};
pub use results::{Receipt, RecordedRun, ResultOptions, UnmatchedResult};
pub use runs::{CheckOutcome, NewRun, Percent, Run};
pub use subscriptions::{Choice, FieldsUsed, Subscribe, SubscriberQuery, Subscription};
pub use words::Word;
