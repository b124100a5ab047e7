//! Brings the index up to date with the database.

use tantivy::Term;

use super::document;
use crate::{Catalog, Result, contracts};

const BATCH: usize = 250;

impl Catalog {
    /// Takes in everything written so far, in one commit. A missing or damaged index is rebuilt.
    pub async fn update_index(&self) -> Result<()> {
        let catalog = self.clone();
        // A task of its own, so that a visitor who leaves does not stop it half way.
        tokio::spawn(async move {
            let wanted = catalog.last_event().await?;
            let mut position = catalog.shared.index.position.lock().await;
            if *position == Some(wanted) {
                return Ok(());
            }
            let newest = catalog.last_event().await?;
            // An index that is ahead has followed a database from before a restore.
            let from = position.filter(|position| *position <= newest);
            match catalog.index_changes(from, newest).await {
                Err(crate::Error::Internal(cause)) if from.is_some() => {
                    tracing::warn!("rebuilding the search index: {cause}");
                    *position = None;
                    catalog.index_changes(None, newest).await?;
                }
                outcome => outcome?,
            }
            *position = Some(newest);
            Ok(())
        })
        .await?
    }

    async fn index_changes(&self, from: Option<i64>, to: i64) -> Result<()> {
        let changed = match from {
            Some(from) => sql!(
                "SELECT DISTINCT contract FROM events WHERE number > $1 AND number <= $2
                 AND contract IS NOT NULL AND kind IN ('contract.published', 'contract.undone',
                     'proposal.released', 'proposal.released_in_emergency', 'ownership.accepted',
                     'health.changed', 'pii.decided')",
                from,
                to
            ),
            None => {
                self.shared.index.clear()?;
                sql!("SELECT id FROM contracts")
            }
        };
        let ids: Vec<String> = changed.all(&mut self.read().await?).await?;
        if ids.is_empty() && from.is_some() {
            return Ok(());
        }
        let (mut writer, fields) = self.shared.index.writer()?;
        for ids in ids.chunks(BATCH) {
            let mut store = self.read().await?;
            let summaries = contracts::summaries(&mut store, ids).await?;
            let digests = summaries
                .iter()
                .map(|summary| summary.digest.clone())
                .collect();
            let models = contracts::load_many(&mut store, digests).await?;
            drop(store);
            let add = move || {
                for summary in &summaries {
                    if let Some(model) = models.get(&summary.digest) {
                        writer.delete_term(Term::from_field_text(fields.id, &summary.id));
                        writer.add_document(document::build(fields, summary, model))?;
                    }
                }
                Ok::<_, crate::Error>(writer)
            };
            writer = tokio::task::spawn_blocking(add).await??;
        }
        let shared = self.shared.clone();
        tokio::task::spawn_blocking(move || shared.index.commit(writer, to)).await?
    }
}
