//! What dbt and OpenLineage report counts for health, and as readers and field links too.

mod jobs;
mod manifests;
mod surveys;

use api::{Receipt, ResultOptions};
use contract::address::says_production;
use formats::results::Results;

use crate::base::db::Db;
use crate::base::{Actor, Result};
use crate::features::health::HealthArea;

/// Taking in other tools' files and events.
#[derive(Clone, Copy)]
pub struct ReportingArea<'a> {
    pub(crate) db: &'a Db,
}

impl ReportingArea<'_> {
    /// `manifest` is dbt's, if it came with the results. Its SQL is read, and not kept.
    pub async fn report(
        self,
        actor: &Actor,
        results: &Results,
        manifest: Option<Vec<u8>>,
        options: &ResultOptions,
    ) -> Result<Receipt> {
        let health = HealthArea { db: self.db };
        let mut receipt = health.report_results(actor, results, options).await?;
        if !options.server.as_deref().is_none_or(says_production) {
            return Ok(receipt);
        }
        let team = actor.acting_team(None)?;
        let mut found = Box::pin(jobs::take(self.db, actor, &team, &results.flows)).await?;
        if let Some(manifest) = manifest.filter(|_| results.has_dbt_run_in_production()) {
            let taken = manifests::take(self.db, actor, &team, manifest, &results.flows);
            found.extend(Box::pin(taken).await?);
        }
        receipt.readers = found.iter().map(|own| own.readers.len()).sum();
        receipt.notes = found.into_iter().flat_map(|own| own.notes).collect();
        receipt.notes.dedup();
        Ok(receipt)
    }
}
