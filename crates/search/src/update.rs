//! One turn at writing to the index. Its work is done off the async threads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tantivy::IndexWriter;
use tokio::sync::OwnedMutexGuard;

use super::analysis::Analyzer;
use super::writer::Writer;
use super::{
    ContractDocument, Error, Index, Position, ProductDocument, Snapshot, indexing, schema,
};

/// The text that is queued for the writer before a commit waits for it.
const COMMIT_BYTES: usize = 16 << 20;
const RETRY_AFTER: Duration = Duration::from_secs(5);

/// Searches see nothing of it before [`Update::commit`].
pub struct Update<'a> {
    index: &'a Index,
    /// `None` after a panic.
    writer: Option<OwnedMutexGuard<Writer>>,
    /// What it adds to. `None` in a rebuild.
    base: Option<(Arc<Snapshot>, Position)>,
    queued_bytes: usize,
}

impl<'a> Update<'a> {
    pub(super) fn new(index: &'a Index, writer: OwnedMutexGuard<Writer>) -> Self {
        Self {
            index,
            writer: Some(writer),
            base: index.current(),
            queued_bytes: 0,
        }
    }

    /// How far the index has come. `None` if it must [start afresh](Self::start_afresh).
    pub fn position(&self) -> Option<Position> {
        self.base.as_ref().map(|(_, position)| *position)
    }

    /// Empties the folder. A rebuild that fails, as on a full disk, is not tried again at once.
    pub async fn start_afresh(&mut self) -> Result<(), Error> {
        let failure = self
            .writer
            .as_ref()
            .and_then(|writer| writer.failure.clone());
        if let Some((_, cause)) = failure.filter(|(at, _)| at.elapsed() < RETRY_AFTER) {
            return Err(cause);
        }
        self.base = None;
        self.run(Writer::start_afresh).await
    }

    /// `bytes` is about how much text `fill` adds, by which the writer's memory is bounded.
    pub async fn write(
        &mut self,
        bytes: usize,
        fill: impl FnOnce(&mut Batch<'_>) -> Result<(), Error> + Send + 'static,
    ) -> Result<(), Error> {
        if self.index.is_closed() {
            return Err(Error::Closed);
        }
        self.queued_bytes += bytes;
        let is_full = self.queued_bytes > COMMIT_BYTES;
        if is_full {
            self.queued_bytes = 0;
        }
        let complete = self.position();
        self.run(move |writer| {
            fill(&mut Batch {
                writer: writer.tantivy()?,
                analyzer: Analyzer::new(),
            })?;
            if is_full {
                writer.commit(complete)
            } else {
                Ok(())
            }
        })
        .await
    }

    /// Stores what was written, and shows it to searches.
    pub async fn commit(&mut self, position: Position) -> Result<(), Error> {
        let before = self.base.clone().map(|(snapshot, _)| snapshot);
        let commit = move |writer: &mut Writer| {
            writer.commit(Some(position))?;
            writer.snapshot(before.as_deref())
        };
        let snapshot = self.run(commit).await?;
        self.show(snapshot, position);
        Ok(())
    }

    /// In place of a commit, when nothing up to `position` has changed a document. A writer that
    /// has had no work for a while gives up its memory and threads.
    pub async fn skip_to(&mut self, position: Position) -> Result<(), Error> {
        let (snapshot, before) = self.base.clone().ok_or(Error::NotBuilt)?;
        if before != position {
            self.show(snapshot.clone(), position);
        }
        if self.writer.as_ref().is_some_and(|writer| writer.is_idle()) {
            let rest = move |writer: &mut Writer| {
                writer.rest()?;
                writer.snapshot(Some(&snapshot))
            };
            let merged = self.run(rest).await?;
            self.show(merged, position);
        }
        Ok(())
    }

    fn show(&mut self, snapshot: Arc<Snapshot>, position: Position) {
        self.index.show(snapshot.clone(), position);
        self.base = Some((snapshot, position));
    }

    async fn run<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Writer) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let mut writer = self.writer.take().ok_or(Error::Closed)?;
        let (outcome, mut writer) =
            tokio::task::spawn_blocking(move || (work(&mut writer), writer)).await?;
        if let (Err(cause), None) = (&outcome, &self.base) {
            writer.failure = Some((Instant::now(), cause.clone()));
        }
        self.writer = Some(writer);
        outcome
    }
}

/// To replace a document, remove it and add it again.
pub struct Batch<'a> {
    writer: &'a IndexWriter,
    analyzer: Analyzer,
}

impl Batch<'_> {
    pub fn add_contract(&mut self, contract: ContractDocument<'_>) -> Result<(), Error> {
        self.writer
            .add_document(indexing::of_contract(&mut self.analyzer, contract))?;
        Ok(())
    }

    pub fn add_product(&mut self, product: ProductDocument<'_>) -> Result<(), Error> {
        self.writer
            .add_document(indexing::of_product(&mut self.analyzer, product))?;
        Ok(())
    }

    pub fn remove_contract(&mut self, id: &str) {
        self.writer.delete_term(schema::key_term(false, id));
    }

    pub fn remove_product(&mut self, id: &str) {
        self.writer.delete_term(schema::key_term(true, id));
    }
}
