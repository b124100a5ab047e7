//! The tantivy index on disk. Every method waits for the disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tantivy::indexer::{IndexWriterOptions, LogMergePolicy};
use tantivy::{Directory, IndexSettings, IndexWriter};

use super::files::Files;
use super::{Error, Position, Snapshot, schema};

/// The least that tantivy accepts.
const WRITER_MEMORY: usize = 15_000_000;
/// A larger segment is not merged further, since merging holds one at a time in memory.
const MAX_MERGED_DOCUMENTS: usize = 12_000;
const CARD_BLOCK_BYTES: usize = 8192;
/// Then the writer's memory and threads are given up.
const IDLE_AFTER: Duration = Duration::from_secs(3);

pub(super) struct Writer {
    folder: PathBuf,
    /// Names the layout and the source. An index with another stamp is rebuilt.
    stamp: String,
    index: Option<tantivy::Index>,
    writer: Option<IndexWriter>,
    written_at: Instant,
    /// When and why a rebuild last failed.
    pub(super) failure: Option<(Instant, Error)>,
}

/// `None` unless it is whole, and was built from this source.
fn existing(folder: &Path, stamp: &str) -> Option<(tantivy::Index, Snapshot, Position)> {
    let index = tantivy::Index::open(Files::open(folder).ok()?).ok()?;
    let metas = index.load_metas().ok()?;
    let (events, products) = metas
        .payload
        .as_ref()?
        .strip_prefix(stamp)?
        .split_once(' ')?;
    let position = Position {
        events: events.parse().ok()?,
        products: products.parse().ok()?,
    };
    // One that is needed and missing fails the snapshot.
    for file in metas.list_segment_files() {
        if index.directory().exists(&file).ok()?
            && !index.directory().validate_checksum(&file).ok()?
        {
            return None;
        }
    }
    let snapshot = Snapshot::take(&index, None).ok()?;
    Some((index, snapshot, position))
}

impl Writer {
    /// With the index that is in the folder, if that can be used.
    pub(super) fn open(folder: PathBuf, source: &str) -> (Self, Option<(Arc<Snapshot>, Position)>) {
        let stamp = format!("{} {source} ", schema::LAYOUT);
        // tantivy panics on some kinds of damage.
        let found = std::panic::catch_unwind(|| existing(&folder, &stamp))
            .ok()
            .flatten();
        let found =
            found.map(|(index, snapshot, position)| (index, (Arc::new(snapshot), position)));
        let (index, current) = found.unzip();
        let writer = Self {
            folder,
            stamp,
            index,
            writer: None,
            written_at: Instant::now(),
            failure: None,
        };
        (writer, current)
    }

    pub(super) fn start_afresh(&mut self) -> Result<(), Error> {
        // A merge that is under way would write into the new folder.
        self.rest().ok();
        self.index = None;
        if self.folder.is_dir() {
            std::fs::remove_dir_all(&self.folder)?;
        } else if self.folder.exists() {
            std::fs::remove_file(&self.folder)?;
        }
        std::fs::create_dir_all(&self.folder)?;
        let settings = IndexSettings {
            docstore_blocksize: CARD_BLOCK_BYTES,
            docstore_compress_dedicated_thread: false,
            ..IndexSettings::default()
        };
        let files = Files::open(&self.folder)?;
        self.index = Some(tantivy::Index::create(files, schema::schema(), settings)?);
        Ok(())
    }

    fn index(&self) -> Result<&tantivy::Index, Error> {
        self.index.as_ref().ok_or(Error::NotBuilt)
    }

    pub(super) fn tantivy(&mut self) -> Result<&mut IndexWriter, Error> {
        self.written_at = Instant::now();
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => {
                let options = IndexWriterOptions::builder()
                    .memory_budget_per_thread(WRITER_MEMORY)
                    .num_worker_threads(1)
                    .num_merge_threads(1);
                let writer = self.index()?.writer_with_options(options.build())?;
                let mut policy = LogMergePolicy::default();
                policy.set_min_layer_size(200);
                policy.set_min_num_segments(5);
                policy.set_level_log_size(2.0);
                policy.set_max_docs_before_merge(MAX_MERGED_DOCUMENTS);
                policy.set_del_docs_ratio_before_merge(0.3);
                writer.set_merge_policy(Box::new(policy));
                writer
            }
        };
        Ok(self.writer.insert(writer))
    }

    /// Without a position the index is not complete, and the next start does not use it.
    pub(super) fn commit(&mut self, position: Option<Position>) -> Result<(), Error> {
        let payload = position.map(|at| format!("{}{} {}", self.stamp, at.events, at.products));
        let mut commit = self.tantivy()?.prepare_commit()?;
        commit.set_payload(&payload.unwrap_or_default());
        commit.commit()?;
        Ok(())
    }

    pub(super) fn snapshot(&self, before: Option<&Snapshot>) -> Result<Arc<Snapshot>, Error> {
        Snapshot::take(self.index()?, before).map(Arc::new)
    }

    pub(super) fn is_idle(&self) -> bool {
        self.writer.is_some() && self.written_at.elapsed() > IDLE_AFTER
    }

    /// Lets the merges end, and gives up the writer.
    pub(super) fn rest(&mut self) -> Result<(), Error> {
        Ok(self
            .writer
            .take()
            .map_or(Ok(()), IndexWriter::wait_merging_threads)?)
    }
}
