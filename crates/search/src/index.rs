//! The index: the snapshot that searches read, and the turn at writing to it.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::writer::Writer;
use super::{Error, Found, Request, Snapshot, Update, lock};

/// A longer page of hits is not kept for the next to ask.
const MAX_CACHED_HITS: usize = 50;

/// How far the source has come, by two of its counters. The index only keeps them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub events: i64,
    pub products: i64,
}

pub struct Index {
    current: Mutex<Option<(Arc<Snapshot>, Position)>>,
    /// Held while the index takes in changes.
    writer: Arc<tokio::sync::Mutex<Writer>>,
    is_closed: AtomicBool,
}

impl Index {
    /// What is in the folder is used only if it is whole, and was built from the same `source`.
    pub fn open(folder: PathBuf, source: &str) -> Self {
        let (writer, current) = Writer::open(folder, source);
        Self {
            current: Mutex::new(current),
            writer: Arc::new(writer.into()),
            is_closed: AtomicBool::new(false),
        }
    }

    /// Ends an update that is under way after its batch, and gives up the folder.
    pub async fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
        let mut writer = self.writer.clone().lock_owned().await;
        tokio::task::spawn_blocking(move || writer.rest().is_ok())
            .await
            .ok();
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::SeqCst)
    }

    /// `None` until the index has been built.
    pub fn current(&self) -> Option<(Arc<Snapshot>, Position)> {
        lock(&self.current).clone()
    }

    /// `None` if the snapshot turns out damaged. The index is then discarded.
    pub async fn find(
        &self,
        snapshot: Arc<Snapshot>,
        request: &Request,
    ) -> Result<Option<Arc<Found>>, Error> {
        if let Some(found) = snapshot.answers.get(request) {
            return Ok(Some(found));
        }
        let request = request.clone();
        let find = move || {
            let found = Arc::new(snapshot.find(&request)?);
            if request.range.len() <= MAX_CACHED_HITS {
                snapshot.answers.insert(request, found.clone());
            }
            Ok::<_, Error>(found)
        };
        // A panic is a fault of this search, which a rebuild would not cure.
        let found = tokio::task::spawn_blocking(find).await?;
        Ok(found.inspect_err(|cause| self.discard(cause)).ok())
    }

    /// Waits for the update before it to end. `None` once the index is closed.
    pub async fn update(&self) -> Option<Update<'_>> {
        let writer = self.writer.clone().lock_owned().await;
        (!self.is_closed()).then(|| Update::new(self, writer))
    }

    pub fn is_being_updated(&self) -> bool {
        self.writer.try_lock().is_err()
    }

    /// Makes the next update start from nothing.
    pub fn discard(&self, cause: &dyn std::fmt::Display) {
        if lock(&self.current).take().is_some() {
            tracing::warn!("rebuilding the search index: {cause}");
        }
    }

    pub(super) fn show(&self, snapshot: Arc<Snapshot>, position: Position) {
        *lock(&self.current) = Some((snapshot, position));
    }
}
