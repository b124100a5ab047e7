//! The index as it was at one commit. What a search needs of every match is held in memory.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use tantivy::fastfield::AliveBitSet;
use tantivy::index::SegmentId;
use tantivy::schema::Value;
use tantivy::store::StoreReader;
use tantivy::{
    DocId, IndexReader, InvertedIndexReader, ReloadPolicy, SegmentReader, TantivyDocument,
};

use super::compounds::Vocabulary;
use super::labels::Labels;
use super::schema::{self, Card};
use super::{DomainCounts, Error, FacetKind, Found, Request};

const CACHED_ANSWERS: usize = 128;

type Text = Box<[u8]>;

/// The index as it was at one commit.
pub struct Snapshot {
    pub(super) segments: Vec<(Arc<Segment>, Option<AliveBitSet>)>,
    pub(super) labels: Arc<Labels>,
    pub(super) answers: quick_cache::sync::Cache<Request, Arc<Found>>,
    pub(super) domains: OnceLock<Vec<DomainCounts>>,
}

/// A segment never changes, apart from which of its documents are deleted. So it is read once.
pub(super) struct Segment {
    id: SegmentId,
    pub(super) stems: Arc<InvertedIndexReader>,
    pub(super) spellings: [Arc<InvertedIndexReader>; 2],
    pub(super) vocabulary: Vocabulary,
    cards: StoreReader,
    pub(super) rows: Vec<Row>,
    labels: Vec<u32>,
    /// The documents' titles and ids, sorted.
    pub(super) order: Vec<Text>,
}

pub(super) struct Row {
    labels: Range<u32>,
    /// Its place in [`Segment::order`].
    pub(super) place: u32,
    /// What its score is multiplied by.
    pub(super) standing: f32,
    /// Higher for one that is in force, and then for one with more readers.
    pub(super) popularity: u32,
    /// In seconds.
    pub(super) published_at: u32,
    pub(super) is_product: bool,
}

/// The values of a column of texts in their order, and each document's places among them.
fn texts(
    reader: &SegmentReader,
    name: &'static str,
) -> Result<(Vec<Text>, tantivy::columnar::StrColumn), Error> {
    let column = reader.fast_fields().str(name)?;
    let column = column.ok_or(Error::MissingColumn(name))?;
    let mut values = Vec::with_capacity(column.num_terms());
    let mut stream = column.dictionary().stream()?;
    while stream.advance() {
        values.push(stream.key().into());
    }
    drop(stream);
    Ok((values, column))
}

impl Segment {
    fn read(reader: &SegmentReader, known: &mut Arc<Labels>) -> Result<Self, Error> {
        let (order, places) = texts(reader, schema::ORDER.1)?;
        let (values, of_document) = texts(reader, schema::LABELS.1)?;
        let mut numbers = Vec::new();
        for value in &values {
            let value = String::from_utf8_lossy(value);
            let label = value
                .split_once(':')
                .and_then(|(kind, value)| Some((FacetKind::parse(kind)?, value)));
            let (kind, value) = label.ok_or_else(|| Error::Label(value.to_string()))?;
            let number = known.find(kind, value);
            numbers.push(number.unwrap_or_else(|| Arc::make_mut(known).add(kind, value)));
        }
        let standing = reader.fast_fields().f64(schema::STANDING.1)?;
        let is_product = reader.fast_fields().bool(schema::IS_PRODUCT.1)?;
        // A segment of products alone has neither.
        let numbers_of = |name| reader.fast_fields().column_opt::<u64>(name);
        let popularity = numbers_of(schema::POPULARITY.1)?;
        let published_at = numbers_of(schema::PUBLISHED_AT.1)?;
        let number = |column: &Option<tantivy::columnar::Column>, doc| {
            let value = column.as_ref().and_then(|column| column.first(doc));
            u32::try_from(value.unwrap_or_default()).unwrap_or(u32::MAX)
        };
        let (mut rows, mut labels) = (Vec::with_capacity(reader.max_doc() as usize), Vec::new());
        for doc in 0..reader.max_doc() {
            let start = labels.len();
            for number in of_document.term_ords(doc).map(|ord| numbers[ord as usize]) {
                if !labels[start..].contains(&number) {
                    labels.push(number);
                }
            }
            rows.push(Row {
                labels: start as u32..labels.len() as u32,
                place: places.term_ords(doc).next().unwrap_or_default() as u32,
                standing: standing.first(doc).unwrap_or(1.0) as f32,
                popularity: number(&popularity, doc),
                published_at: number(&published_at, doc),
                is_product: is_product.first(doc).unwrap_or_default(),
            });
        }
        let spellings = reader.inverted_index(schema::SPELLINGS)?;
        Ok(Self {
            id: reader.segment_id(),
            stems: reader.inverted_index(schema::STEMS)?,
            vocabulary: Vocabulary::read(&spellings)?,
            spellings: [spellings, reader.inverted_index(schema::HUMPED)?],
            cards: reader.get_store_reader(1)?,
            rows,
            labels,
            order,
        })
    }

    pub(super) fn labels(&self, row: &Row) -> &[u32] {
        &self.labels[row.labels.start as usize..row.labels.end as usize]
    }

    pub(super) fn card(&self, doc: DocId) -> Result<Card, Error> {
        let stored: TantivyDocument = self.cards.get(doc)?;
        let bytes = stored
            .get_first(schema::CARD)
            .and_then(|card| card.as_bytes());
        serde_json::from_slice(bytes.unwrap_or_default())
            .map_err(|cause| Error::Document(Arc::new(cause)))
    }
}

pub(super) fn is_alive(alive: Option<&AliveBitSet>, doc: DocId) -> bool {
    alive.is_none_or(|alive| alive.is_alive(doc))
}

impl Snapshot {
    /// The last commit. `before` has the segments that need not be read again.
    pub(super) fn take(index: &tantivy::Index, before: Option<&Self>) -> Result<Self, Error> {
        let reader: IndexReader = index
            .reader_builder()
            .reload_policy(ReloadPolicy::Manual)
            .try_into()?;
        let mut labels = before
            .map(|before| before.labels.clone())
            .unwrap_or_default();
        let mut segments = Vec::new();
        for reader in reader.searcher().segment_readers() {
            let mut known = before.iter().flat_map(|before| &before.segments);
            let segment = match known.find(|(segment, _)| segment.id == reader.segment_id()) {
                Some((segment, _)) => segment.clone(),
                None => Arc::new(Segment::read(reader, &mut labels)?),
            };
            segments.push((segment, reader.alive_bitset().cloned()));
        }
        Ok(Self {
            segments,
            labels,
            answers: quick_cache::sync::Cache::new(CACHED_ANSWERS),
            domains: OnceLock::new(),
        })
    }
}
