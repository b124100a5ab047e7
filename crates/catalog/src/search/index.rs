//! The tantivy index on disk.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use tantivy::collector::{Count, FacetCollector, TopDocs};
use tantivy::schema::Value;
use tantivy::{
    DocAddress, IndexReader, IndexWriter, Order, ReloadPolicy, Searcher, TantivyDocument,
};

use super::document::{self, Fields};
use super::query::Request;
use super::{FacetCount, FacetKind, analysis};
use crate::{Error, Result};

/// The least that tantivy accepts.
const WRITER_MEMORY: usize = 15_000_000;
const VALUES_PER_FACET: usize = 12;

pub(crate) struct Index {
    folder: PathBuf,
    /// Names the layout and the database. An index with another stamp is rebuilt.
    stamp: String,
    opened: RwLock<Opened>,
    /// The last event that the index has taken in. Held while it takes in more.
    pub(super) position: tokio::sync::Mutex<Option<i64>>,
}

#[derive(Clone)]
struct Opened {
    index: tantivy::Index,
    reader: IndexReader,
    fields: Fields,
}

pub(super) struct Found {
    pub(super) total: usize,
    pub(super) ids: Vec<String>,
    pub(super) facets: Vec<FacetCount>,
    pub(super) is_fuzzy: bool,
}

impl From<tantivy::TantivyError> for Error {
    fn from(cause: tantivy::TantivyError) -> Self {
        Self::Internal(format!("search index: {cause}"))
    }
}

impl Opened {
    fn new(index: tantivy::Index) -> Result<Self> {
        index
            .tokenizers()
            .register(document::PLAIN, analysis::plain());
        index
            .tokenizers()
            .register(document::STEMMED, analysis::stemmed());
        Ok(Self {
            reader: index
                .reader_builder()
                .reload_policy(ReloadPolicy::Manual)
                .try_into()?,
            fields: document::schema().1,
            index,
        })
    }

    fn existing(folder: &Path, stamp: &str) -> Option<(Self, i64)> {
        let index = tantivy::Index::open_in_dir(folder).ok()?;
        let position = index
            .load_metas()
            .ok()?
            .payload?
            .strip_prefix(stamp)?
            .parse()
            .ok()?;
        index
            .validate_checksum()
            .ok()
            .filter(|damaged| damaged.is_empty())?;
        Some((Self::new(index).ok()?, position))
    }

    fn empty(folder: &Path) -> Result<Self> {
        let cleared = if folder.exists() {
            std::fs::remove_dir_all(folder)
        } else {
            Ok(())
        };
        cleared
            .and_then(|()| std::fs::create_dir_all(folder))
            .map_err(|cause| {
                Error::Internal(format!(
                    "cannot prepare the search index in {}: {cause}",
                    folder.display()
                ))
            })?;
        Self::new(tantivy::Index::create_in_dir(folder, document::schema().0)?)
    }
}

impl Index {
    pub(crate) fn open(folder: PathBuf, installation: String) -> Result<Self> {
        let stamp = format!("{} {installation} ", document::LAYOUT);
        let (opened, position) = match Opened::existing(&folder, &stamp) {
            Some((opened, position)) => (opened, Some(position)),
            None => (Opened::empty(&folder)?, None),
        };
        Ok(Self {
            folder,
            stamp,
            opened: RwLock::new(opened),
            position: tokio::sync::Mutex::new(position),
        })
    }

    /// Waits for an update that is under way.
    pub(crate) async fn close(&self) {
        drop(self.position.lock().await);
    }

    fn opened(&self) -> Opened {
        self.opened
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// Makes the next update start from nothing.
    pub(super) async fn discard(&self) {
        *self.position.lock().await = None;
    }

    pub(super) fn clear(&self) -> Result<()> {
        let empty = Opened::empty(&self.folder)?;
        *self.opened.write().unwrap_or_else(PoisonError::into_inner) = empty;
        Ok(())
    }

    /// A writer lives for one update, so an idle server does not pay for its memory.
    pub(super) fn writer(&self) -> Result<(IndexWriter, Fields)> {
        let Opened { index, fields, .. } = self.opened();
        Ok((index.writer_with_num_threads(1, WRITER_MEMORY)?, fields))
    }

    pub(super) fn commit(&self, mut writer: IndexWriter, position: i64) -> Result<()> {
        let mut commit = writer.prepare_commit()?;
        commit.set_payload(&format!("{}{position}", self.stamp));
        commit.commit()?;
        writer.wait_merging_threads()?;
        Ok(self.opened().reader.reload()?)
    }

    pub(super) async fn find(&self, request: Arc<Request>, range: Range<usize>) -> Result<Found> {
        let Opened { reader, fields, .. } = self.opened();
        tokio::task::spawn_blocking(move || find(&reader.searcher(), fields, &request, range))
            .await?
    }
}

fn find(
    searcher: &Searcher,
    fields: Fields,
    request: &Request,
    range: Range<usize>,
) -> Result<Found> {
    let mut total = searcher.search(&request.query(fields, false, None), &Count)?;
    let is_fuzzy = total == 0 && !request.runs.is_empty();
    let query = request.query(fields, is_fuzzy, None);
    if is_fuzzy {
        total = searcher.search(&query, &Count)?;
    }
    let addresses: Vec<DocAddress> = if range.start >= total {
        Vec::new()
    } else if request.runs.is_empty() {
        let by_title =
            TopDocs::for_doc_range(range).order_by_string_fast_field(document::ORDER, Order::Asc);
        searcher
            .search(&query, &by_title)?
            .into_iter()
            .map(|(_, address)| address)
            .collect()
    } else {
        let by_score = TopDocs::for_doc_range(range).order_by_score();
        searcher
            .search(&query, &by_score)?
            .into_iter()
            .map(|(_, address)| address)
            .collect()
    };
    let mut ids = Vec::new();
    for address in addresses {
        let stored: TantivyDocument = searcher.doc(address)?;
        ids.extend(
            stored
                .get_first(fields.id)
                .and_then(|id| id.as_str())
                .map(str::to_owned),
        );
    }

    let root = |kind: FacetKind| format!("/{}", kind.as_str());
    let mut collector = FacetCollector::for_field(document::FACETS);
    for kind in FacetKind::ALL {
        collector.add_facet(&root(kind));
    }
    let of_results = searcher.search(&query, &collector)?;
    let mut facets = Vec::new();
    for kind in FacetKind::ALL {
        // Ticking one value must not hide its alternatives, nor does hiding retired contracts.
        let widened = (request.is_filtered_by(kind) || kind == FacetKind::Status)
            .then(|| searcher.search(&request.query(fields, is_fuzzy, Some(kind)), &collector))
            .transpose()?;
        let counts = widened.as_ref().unwrap_or(&of_results);
        for (facet, count) in counts.top_k(&root(kind), VALUES_PER_FACET) {
            let value = facet
                .to_path()
                .last()
                .copied()
                .unwrap_or_default()
                .to_owned();
            facets.push(FacetCount { kind, value, count });
        }
    }
    Ok(Found {
        total,
        ids,
        facets,
        is_fuzzy,
    })
}
