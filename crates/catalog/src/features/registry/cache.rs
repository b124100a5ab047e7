//! Schemas by id, which every consumer asks for and which change only by a purge or by going away.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};

use formats::registry::Schema;
use jiff::Timestamp;
use quick_cache::sync::Cache;

use super::{RegistryArea, Result, masking, schemas};
use crate::base::access::Action;
use crate::base::db::Db;
use crate::base::locking::lock;
use crate::base::{Actor, Error, clock};

const ANSWER_BYTES: u64 = 64 << 20;
/// Counted in bytes of text. A parsed schema takes several times as much memory.
const PARSED_BYTES: u64 = 16 << 20;

/// An id, and how many purges and permanent deletes there had been before its schema was read.
type Key = (i64, i64);

#[derive(Clone)]
struct Size;

impl quick_cache::Weighter<(Key, bool), Arc<[u8]>> for Size {
    fn weight(&self, _: &(Key, bool), answer: &Arc<[u8]>) -> u64 {
        answer.len() as u64 + 128
    }
}

impl quick_cache::Weighter<String, Arc<Schema>> for Size {
    fn weight(&self, _: &String, schema: &Arc<Schema>) -> u64 {
        schema.text().len() as u64 + 1024
    }
}

pub(crate) struct SchemaCache {
    /// Also keyed by whether Protobuf is serialized.
    answers: Cache<(Key, bool), Arc<[u8]>, Size>,
    /// By a hash of the text and of all the texts that it refers to.
    parsed: Cache<String, Arc<Schema>, Size>,
    erasures: AtomicI64,
    counted_at: Mutex<Option<Timestamp>>,
}

impl Default for SchemaCache {
    fn default() -> Self {
        Self {
            answers: Cache::with_weighter(20_000, ANSWER_BYTES, Size),
            parsed: Cache::with_weighter(2000, PARSED_BYTES, Size),
            erasures: AtomicI64::new(0),
            counted_at: Mutex::new(None),
        }
    }
}

impl SchemaCache {
    pub(super) fn parsed(&self, hash: &str) -> Option<Arc<Schema>> {
        self.parsed.get(hash)
    }

    pub(super) fn keep_parsed(&self, hash: String, schema: Arc<Schema>) {
        self.parsed.insert(hash, schema);
    }

    pub(crate) fn note_erasures(&self, erasures: i64) {
        if self.erasures.fetch_max(erasures, Ordering::SeqCst) < erasures {
            self.answers.clear();
        }
    }

    /// After a write that may have changed the count.
    pub(crate) async fn count_again(db: &Db) -> crate::base::Result<()> {
        let erasures = sql!("SELECT erasures FROM registry_defaults");
        let erasures = erasures.one(&mut db.read().await?).await?;
        db.cache::<Self>().note_erasures(erasures);
        Ok(())
    }

    /// True for one caller a second, who then counts the erasures for all.
    fn is_count_due(&self, now: Timestamp) -> bool {
        let mut counted_at = lock(&self.counted_at);
        let is_due = !counted_at.is_some_and(|at| clock::is_moment_ago(at, now));
        if is_due {
            *counted_at = Some(now);
        }
        is_due
    }
}

impl RegistryArea<'_> {
    /// [`Self::schema`] as JSON, from memory. A purge or a permanent delete on another replica shows
    /// within a second.
    pub async fn schema_json(self, actor: &Actor, id: i64, serialized: bool) -> Result<Arc<[u8]>> {
        actor.require(Action::Browse)?;
        let cache = self.db.cache::<SchemaCache>();
        if cache.is_count_due(self.db.now()) {
            SchemaCache::count_again(self.db).await?;
        }
        let key = ((id, cache.erasures.load(Ordering::SeqCst)), serialized);
        if let Some(answer) = cache.answers.get(&key) {
            return Ok(answer);
        }
        let render = async {
            let mut store = self.db.read().await?;
            let mut schema = schemas::get(&mut store, id).await?;
            let is_for_all = !masking::depends_on_reader(&schema);
            masking::mask(&mut store, actor, &mut schema).await?;
            if serialized {
                schemas::serialize(&mut store, &mut schema).await?;
            }
            let json = serde_json::to_vec(&schema.with_guid()).map_err(Error::internal)?;
            Ok::<(Arc<[u8]>, _), super::Error>((json.into(), is_for_all))
        };
        let (answer, is_for_all) = Box::pin(render).await?;
        if is_for_all {
            cache.answers.insert(key, answer.clone());
        }
        Ok(answer)
    }
}
