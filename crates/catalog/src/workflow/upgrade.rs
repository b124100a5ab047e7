//! The parts of an upgrade that a migration's SQL cannot do.

use crate::base::Result;
use crate::base::db::Db;
use crate::features::{personal_data, products, registry};
use crate::workflow::purging;

/// Runs at every start. Each step does its work once, where a migration has asked for it.
pub(crate) async fn finish(db: &Db) -> Result<()> {
    Box::pin(registry::reparse_stored(db)).await?;
    Box::pin(purging::redact_existing(db)).await?;
    Box::pin(products::restore_owners(db)).await?;
    Box::pin(personal_data::restore_decisions(db)).await
}
