//! A survey on the server, which looks only at the contracts that a report could mean.

use std::collections::BTreeSet;

use api::{BuiltTable, Discovered, Discovery};
use queries::{Catalog, Survey};

use crate::base::contracts::Current;
use crate::base::db::{Db, Store};
use crate::base::{Actor, Result};
use crate::features::{field_lineage, health};
use crate::workflow::discovery;

/// Other writes get their turn after each so many sources.
const SOURCES_IN_A_WRITE: usize = 25;

/// What is known of the tables of some names.
pub(super) struct Known {
    pub(super) contracts: Vec<Current>,
    built: Vec<BuiltTable>,
}

impl Known {
    /// `ids` are contracts that the report names itself. What the reports in `renewed` have built
    /// is left out: it is about to be replaced, and must not keep its own old links alive.
    pub(super) async fn load(
        store: &mut Store,
        team: &str,
        names: BTreeSet<String>,
        mut ids: BTreeSet<String>,
        renewed: &[String],
    ) -> Result<Self> {
        let listed = Vec::from_iter(names.iter().cloned());
        let built = field_lineage::named(store, team, &listed, renewed).await?;
        let origins = built.iter().flat_map(field_lineage::origins);
        ids.extend(origins.map(|origin| origin.contract.clone()));
        let contracts = health::with_tables(store, names, ids).await?;
        Ok(Self { contracts, built })
    }

    /// Runs it away from the threads that answer requests.
    pub(super) async fn survey(
        self,
        fill: impl FnOnce(&mut Survey, &[Current]) -> Result<()> + Send + 'static,
    ) -> Result<Vec<Discovery>> {
        let work = move || {
            let outline = |current: &Current| queries::outline(&current.model, &current.owner);
            let catalog = Catalog::new(self.contracts.iter().map(outline), self.built);
            let mut survey = Survey::new(&catalog);
            fill(&mut survey, &self.contracts)?;
            Ok(survey.finish().discoveries)
        };
        tokio::task::spawn_blocking(work).await?
    }
}

pub(super) async fn record(db: &Db, actor: &Actor, found: &[Discovery]) -> Result<Vec<Discovered>> {
    let mut all = Vec::new();
    for some in found.chunks(SOURCES_IN_A_WRITE) {
        let mut tx = db.write(actor).await?;
        for own in some {
            all.push(Box::pin(discovery::record_in(&mut tx, own)).await?);
        }
        tx.commit().await?;
    }
    Ok(all)
}
