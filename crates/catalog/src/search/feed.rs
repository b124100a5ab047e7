//! Reads contracts and products from the database into the index's writer, in bounded batches.

use std::collections::HashMap;

use tokio::sync::OwnedMutexGuard;

use super::analysis::Analyzer;
use super::document;
use super::index::{Keeper, Position};
use super::snapshot::Damage;
use crate::locking::lock;
use crate::{Catalog, Error, Result, contracts, products};

pub(super) const BATCH: usize = 250;
/// The texts that one batch holds in memory, unless a single one is larger.
const BATCH_BYTES: usize = 2 << 20;
/// The text that is queued for the writer before a commit waits for it.
const COMMIT_BYTES: usize = 16 << 20;

/// The turn at the keeper, whose work is done off the async threads.
pub(super) struct Turn(pub(super) Option<OwnedMutexGuard<Keeper>>);

impl Turn {
    pub(super) async fn run<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Keeper) -> Result<T, Damage> + Send + 'static,
    ) -> Result<T> {
        let mut keeper = self
            .0
            .take()
            .ok_or_else(|| Error::internal("the index has panicked"))?;
        let (outcome, keeper) =
            tokio::task::spawn_blocking(move || (work(&mut keeper), keeper)).await?;
        self.0 = Some(keeper);
        Ok(outcome?)
    }
}

impl Catalog {
    /// `complete` is how far the index is without these. Reads past the document cache, which is
    /// for what people look at.
    pub(super) async fn index_contracts(
        &self,
        turn: &mut Turn,
        ids: &[String],
        complete: Option<Position>,
        queued: &mut usize,
    ) -> Result<()> {
        if lock(&self.shared.index.pace).is_closing {
            return Err(Error::Storage(sqlx::Error::PoolClosed));
        }
        let mut store = self.read().await?;
        let mut summaries = contracts::summaries(&mut store, ids).await?;
        let sizes = sql!(
            "SELECT digest, CAST(LENGTH(source) AS BIGINT) FROM documents WHERE digest IN [list]"
        )
        .list(
            summaries
                .iter()
                .map(|summary| summary.digest.clone())
                .collect::<Vec<_>>(),
        )
        .all::<(String, usize)>(&mut store)
        .await?;
        drop(store);
        let sizes = HashMap::<_, _>::from_iter(sizes);
        while !summaries.is_empty() {
            let (mut batch, mut digests, mut bytes) = (Vec::new(), Vec::new(), 0);
            while let Some(summary) = summaries.pop_if(|_| bytes < BATCH_BYTES) {
                bytes += sizes.get(&summary.digest).copied().unwrap_or_default();
                digests.push(summary.digest.clone());
                batch.push(summary);
            }
            let stored = contracts::stored(&mut self.read().await?, digests).await?;
            let ids = Vec::from_iter(batch.iter().map(|summary| summary.id.clone()));
            let products = products::of_contracts(&mut self.read().await?, &ids).await?;
            let marks = crate::personal_data::marks(&mut self.read().await?, &ids).await?;
            *queued += bytes;
            let is_full = *queued > COMMIT_BYTES;
            if is_full {
                *queued = 0;
            }
            turn.run(move |keeper| {
                let stored = stored.iter().map(|one| (&one.digest, one));
                let (stored, mut analyzer) = (HashMap::<_, _>::from_iter(stored), Analyzer::new());
                let writer = keeper.writer()?;
                for summary in &batch {
                    // One that cannot be read is still found by its name.
                    let read = stored.get(&summary.digest).and_then(|one| one.model().ok());
                    let model = read.unwrap_or_default();
                    if complete.is_some() {
                        writer.delete_term(document::key_term(false, &summary.id));
                    }
                    let marks = marks.get(&summary.id).map_or(&[][..], Vec::as_slice);
                    let products = products.get(&summary.id).map_or(&[][..], Vec::as_slice);
                    writer.add_document(document::of_contract(
                        &mut analyzer,
                        summary,
                        &model,
                        products,
                        marks,
                    ))?;
                }
                if is_full {
                    keeper.commit(complete)
                } else {
                    Ok(())
                }
            })
            .await?;
        }
        Ok(())
    }

    pub(super) async fn index_products(&self, turn: &mut Turn, mut since: i64) -> Result<()> {
        loop {
            let (changed, present) =
                products::changed_since(&mut self.read().await?, since, BATCH).await?;
            let Some((_, last)) = changed.last() else {
                return Ok(());
            };
            since = *last;
            turn.run(move |keeper| {
                let (writer, mut analyzer) = (keeper.writer()?, Analyzer::new());
                for (id, _) in &changed {
                    writer.delete_term(document::key_term(true, id));
                }
                for product in &present {
                    writer.add_document(document::of_product(&mut analyzer, product))?;
                }
                Ok(())
            })
            .await?;
        }
    }
}
