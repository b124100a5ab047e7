//! Reads contracts and products from the database into the index, in bounded batches.

use std::collections::HashMap;

use search::{Batch, Update};

use super::{SearchArea, documents};
use crate::base::{Result, contracts};
use crate::features::{personal_data, products};

pub(super) const BATCH: usize = 250;
/// The texts that one batch holds in memory, unless a single one is larger.
const BATCH_BYTES: usize = 2 << 20;

impl SearchArea<'_> {
    /// Reads past the document cache, which is for what people look at.
    pub(super) async fn index_contracts(
        self,
        update: &mut Update<'_>,
        ids: &[String],
    ) -> Result<()> {
        let is_rebuild = update.position().is_none();
        let mut store = self.db.read().await?;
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
        .all::<(String, usize), _>(&mut store)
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
            let stored = contracts::stored(&mut self.db.read().await?, digests).await?;
            let ids = Vec::from_iter(batch.iter().map(|summary| summary.id.clone()));
            let products = products::of_contracts(&mut self.db.read().await?, &ids).await?;
            let marks = personal_data::marks(&mut self.db.read().await?, &ids).await?;
            let fill = move |index: &mut Batch<'_>| {
                let stored =
                    HashMap::<_, _>::from_iter(stored.iter().map(|one| (&one.digest, one)));
                for summary in &batch {
                    // One that cannot be read is still found by its name.
                    let read = stored.get(&summary.digest).and_then(|one| one.model().ok());
                    let model = read.unwrap_or_default();
                    if !is_rebuild {
                        index.remove_contract(&summary.id);
                    }
                    let marks = marks.get(&summary.id).map_or(&[][..], Vec::as_slice);
                    let products = products.get(&summary.id).map_or(&[][..], Vec::as_slice);
                    index.add_contract(documents::of_contract(summary, &model, products, marks))?;
                }
                Ok(())
            };
            update.write(bytes, fill).await?;
        }
        Ok(())
    }

    pub(super) async fn index_products(
        self,
        update: &mut Update<'_>,
        mut since: i64,
    ) -> Result<()> {
        loop {
            let (changed, present) =
                products::changed_since(&mut self.db.read().await?, since, BATCH).await?;
            let Some((_, last)) = changed.last() else {
                return Ok(());
            };
            since = *last;
            let fill = move |index: &mut Batch<'_>| {
                for (id, _) in &changed {
                    index.remove_product(id);
                }
                for product in &present {
                    index.add_product(documents::of_product(product))?;
                }
                Ok(())
            };
            update.write(0, fill).await?;
        }
    }
}
