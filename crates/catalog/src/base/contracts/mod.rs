//! The rows of contracts, their versions and their documents.

mod changes;
mod documents;
pub(crate) mod kept;
pub(crate) mod numbering;
mod overlay;
pub(crate) mod promises;
pub(crate) mod purges;
mod renames;
mod summaries;
mod takeovers;
mod transition;
mod versions;
mod warnings;

use std::sync::Arc;

use contract::Contract;

pub(crate) use changes::{changes_between, is_addition, is_removal};
pub(crate) use documents::{
    DocumentCache, QUICKLY_READ_BYTES, Stored, Submission, load, load_many, model_of, source,
    stored, with_mark,
};
pub(crate) use kept::Rulings;
pub(crate) use overlay::{BoundSchema, Overlay, Schemas};
pub(crate) use renames::{Renames, holders};
pub(crate) use summaries::{OPEN_INCIDENTS, SUMMARIES, summaries, summary, summary_query};
pub(crate) use takeovers::takeovers;
pub(crate) use transition::Transition;
pub use versions::{Version, VersionRef, VersionState};
pub(crate) use versions::{find_version, labels, numbered};
pub(crate) use warnings::warnings;

use crate::base::db::Store;
use crate::base::error::{Error, Result};

record! {
    /// A contract as it stands.
    #[derive(Clone)]
    pub(crate) struct Current {
        pub(crate) id: String,
        pub(crate) owner: String,
        pub(crate) offered_to: Option<String>,
        pub(crate) number: i64,
        pub(crate) version: String,
        pub(crate) line: i64,
        pub(crate) digest: String,
        pub(crate) model: Arc<Contract> = Arc::default(),
    }
}

impl Current {
    pub(crate) async fn find(store: &mut Store, id: &str) -> Result<Option<Self>> {
        let found: Option<Self> = sql!(
            "SELECT c.id, c.owner, c.offered_to, v.number, v.version, v.line, v.digest
             FROM contracts c JOIN versions v ON v.contract = c.id AND v.state = 'current'
             WHERE c.id = $1",
            id
        )
        .optional(store)
        .await?;
        let Some(mut current) = found else {
            return Ok(None);
        };
        current.model = load(store, &current.digest).await?;
        Ok(Some(current))
    }

    pub(crate) async fn get(store: &mut Store, id: &str) -> Result<Self> {
        Self::find(store, id).await?.ok_or_else(|| not_found(id))
    }

    pub(crate) fn title(&self) -> &str {
        self.model.title()
    }

    /// A draft promises nothing yet, so no change to it needs a notice.
    pub(crate) fn is_draft(&self) -> bool {
        is_draft(&self.model)
    }
}

/// Only this one word switches the protection off. Any other status, `proposed` too, promises.
pub fn is_draft(model: &Contract) -> bool {
    model.status == contract::Status::Draft
}

/// Warehouses ignore case, so `Orders` would pass as a new contract and change the table of `orders`.
pub(crate) async fn require_distinct_id(store: &mut Store, id: &str) -> Result<()> {
    let taken: Option<String> = sql!(
        "SELECT id FROM contracts WHERE folded_id = $1",
        id.to_lowercase()
    )
    .optional(store)
    .await?;
    match taken {
        None => Ok(()),
        Some(taken) => Err(Error::invalid(
            "document",
            format!(
                "The id `{id}` differs only in case from the contract `{taken}`. Use that id, or another."
            ),
        )),
    }
}

pub(crate) fn not_found(id: &str) -> Error {
    Error::NotFound(format!("There is no contract with the id `{id}`."))
}

/// The owning team, or an error if there is no such contract.
pub(crate) async fn owner(store: &mut Store, id: &str) -> Result<String> {
    sql!("SELECT owner FROM contracts WHERE id = $1", id)
        .optional(store)
        .await?
        .ok_or_else(|| not_found(id))
}
