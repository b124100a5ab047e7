//! Authors' texts and the models read from them.
//!
//! Only the text is stored, so a better reader improves old versions too. In return, a reader
//! must go on accepting whatever it once accepted.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use contract::redact::{place_of_purged, without_purged};
use contract::{Contract, Problem, Ruling, Severity};
use formats::registry::binding;
use store::Json;

use super::promises::{changed_promise, names};
use super::purges::{Holder, Purges};
use super::{Overlay, Rulings, Schemas};
use crate::base::db::{Store, Tx};
use crate::base::error::{Error, Result};
use crate::base::{input, secrets};

/// Counted in bytes of text, and just enough for the longest. A model takes eight times as much.
const CACHED_BYTES: u64 = 9 << 20;
/// Reading less takes about as long as handing it to another thread.
pub(crate) const QUICKLY_READ_BYTES: usize = 16 << 10;
const MAX_ID_LENGTH: usize = 255;
const MAX_VERSION_LENGTH: usize = 100;

#[derive(Clone)]
struct TextSize;

impl quick_cache::Weighter<String, (Arc<Contract>, usize)> for TextSize {
    fn weight(&self, _: &String, (_, size): &(Arc<Contract>, usize)) -> u64 {
        *size as u64 + 256
    }
}

/// Keyed by the text's hash, so an entry can never be out of date.
pub(crate) struct DocumentCache(quick_cache::sync::Cache<String, (Arc<Contract>, usize), TextSize>);

impl DocumentCache {
    /// For a document whose overlay has got its schemas' parts.
    pub(crate) fn forget(&self, digest: &str) {
        self.0.remove(digest);
    }
}

impl Default for DocumentCache {
    fn default() -> Self {
        // One shard, so that the largest contract fits.
        let mut options = quick_cache::OptionsBuilder::new();
        options
            .shards(1)
            .estimated_items_capacity(2000)
            .weight_capacity(CACHED_BYTES);
        Self(match options.build() {
            Ok(options) => quick_cache::sync::Cache::with_options(
                options,
                TextSize,
                Default::default(),
                Default::default(),
            ),
            Err(_) => quick_cache::sync::Cache::with_weighter(2000, CACHED_BYTES, TextSize),
        })
    }
}

/// A document that somebody sent in, read but not yet stored.
#[derive(Clone)]
pub(crate) struct Submission {
    source: Arc<[u8]>,
    /// The text as it came, if it has lost a value that may be no secret. It is never stored.
    suspected: Option<Arc<[u8]>>,
    /// The purged values that it is known not to hold.
    pub(crate) purges: Purges,
    pub(crate) digest: String,
    pub(crate) model: Arc<Contract>,
    pub(crate) warnings: Vec<Problem>,
    /// Why the text may not become a new version.
    pub(crate) refusal: Option<Problem>,
    pub(crate) overlay: Option<Overlay>,
}

impl Submission {
    /// Call it before the write lock is taken.
    pub(crate) async fn read(source: &[u8]) -> Result<Self> {
        let source = source.to_vec();
        reading(source.len(), move || Self::read_now(source)).await
    }

    pub(crate) fn read_now(source: Vec<u8>) -> Result<Self> {
        Self::read_by(source, &Rulings::default())
    }

    /// This text, as its owner has decided on the suspected values in it, and without those that
    /// were purged from its contract or its subjects.
    pub(crate) async fn apply_rulings(&mut self, store: &mut Store) -> Result<()> {
        if let Some(source) = self.suspected.take() {
            let rulings = Rulings::of(store, &self.model.id).await?;
            if !rulings.is_empty() {
                let size = source.len();
                *self = reading(size, move || Self::read_by(source.to_vec(), &rulings)).await?;
            }
        }
        let mut holders = vec![Holder::Contract(&self.model.id)];
        holders.extend(
            binding::subjects(&self.model)
                .into_iter()
                .map(Holder::Subject),
        );
        let purges = Purges::of(store, &holders).await?;
        if !purges.is_empty() {
            let text = self.clone();
            *self = reading(self.source.len(), move || Ok(text.without(purges))).await?;
        }
        Ok(())
    }

    /// Where a purge would be refused, so is the text. Only who may publish it learns of that.
    fn without(mut self, purges: Purges) -> Self {
        let values = purges.sought();
        let clean = without_purged(&self.source, &values);
        let source = clean.as_ref().map_or(&*self.source, |own| &own.bytes);
        let mut blocked = place_of_purged(source, &values);
        if let Some(clean) = clean.filter(|_| blocked.is_none()) {
            let is_harmless = |new: &Contract| {
                names(&self.model) == names(new) && changed_promise(&self.model, new).is_none()
            };
            match model_of(&clean.bytes, None).ok().filter(is_harmless) {
                Some(model) => {
                    self.digest = secrets::hash(&clean.bytes);
                    (self.source, self.model) = (clean.bytes.into(), Arc::new(model));
                    self.warnings.extend(clean.warnings);
                }
                None => blocked = clean.warnings.first().and_then(|own| own.position),
            }
        }
        if blocked.is_none() {
            return Self { purges, ..self };
        }
        self.refusal = Some(Problem {
            rule: contract::problem_id::PASSWORD,
            severity: Severity::Error,
            message: "the document holds a purged value, here and maybe further on, and \
                redacting it would change a name or a promise"
                .to_owned(),
            hint: Some("take it out, or allow it under Suspected secrets on the server".to_owned()),
            position: blocked,
        });
        self
    }

    fn read_by(source: Vec<u8>, rulings: &Rulings) -> Result<Self> {
        let mut has_hidden = false;
        let (document, redacted) = contract::read_judged(&source, &mut |suspect| {
            let ruling = rulings.on(suspect);
            has_hidden |= ruling == Ruling::Hide;
            ruling
        })?;
        let suspected = has_hidden.then(|| source.as_slice().into());
        let source = redacted.unwrap_or(source);
        let model = document.contract;
        let as_document_error = |error: Error| Error::invalid("document", error.to_string());
        if input::url_segment("id", &model.id, MAX_ID_LENGTH).map_err(as_document_error)?
            != model.id
        {
            let message = "The id cannot start or end with a space.";
            return Err(Error::invalid("document", message));
        }
        input::optional_line("version", model.version.as_deref(), MAX_VERSION_LENGTH)
            .map_err(as_document_error)?;
        Ok(Self {
            digest: secrets::hash(&source),
            source: source.into(),
            suspected,
            purges: Purges::default(),
            model: Arc::new(model),
            warnings: document.warnings,
            refusal: document.refusal,
            overlay: None,
        })
    }

    /// A retirement is spared, since it is made from the stored text and promises nothing more.
    pub(crate) fn require_publishable(&self) -> Result<()> {
        match &self.refusal {
            Some(problem) if self.model.status != contract::Status::Retired => {
                Err(problem.clone().into())
            }
            _ => Ok(()),
        }
    }

    /// This text, with the registry's schemas laid over it.
    pub(crate) async fn with_schemas(
        &self,
        schemas: Schemas,
        server_numbers: bool,
    ) -> Result<Self> {
        let mut overlaid = self.clone();
        if schemas.is_empty() && !server_numbers {
            return Ok(overlaid);
        }
        let overlay = Overlay {
            text: self.digest.clone(),
            stated_version: self.model.version.clone(),
            server_numbers,
            schemas,
        };
        tokio::task::spawn_blocking(move || {
            let model = overlay.apply(Contract::clone(&overlaid.model))?;
            overlaid
                .warnings
                .splice(0..0, binding::left_out(&overlaid.model, &model));
            overlaid.model = Arc::new(model);
            overlaid.digest = overlay.digest()?;
            overlaid.overlay = Some(overlay);
            Ok(overlaid)
        })
        .await?
    }

    pub(crate) async fn store(&self, tx: &mut Tx) -> Result<()> {
        let purges = Purges::of(tx, &[Holder::Contract(&self.model.id)]).await?;
        if !purges.is_within(&self.purges) {
            let message =
                "A value was purged from the contract meanwhile. Send the document again.";
            let conflict = || Error::Conflict(message.to_owned());
            return Err(self.refusal.clone().map_or_else(conflict, Error::from));
        }
        sql!(
            "INSERT INTO documents (digest, source, overlay) VALUES ($1, $2, $3)
             ON CONFLICT (digest) DO NOTHING",
            self.digest,
            *self.source,
            self.overlay.as_ref().map(Json)
        )
        .run(tx)
        .await?;
        let entry = (
            self.model.clone(),
            size(&self.source, self.overlay.as_ref()),
        );
        let cache = tx.db.cache::<DocumentCache>();
        cache.0.insert(self.digest.clone(), entry);
        Ok(())
    }
}

fn size(source: &[u8], overlay: Option<&Overlay>) -> usize {
    let schemas = overlay.iter().flat_map(|overlay| overlay.schemas.values());
    source.len()
        + schemas
            .map(|overlaid| overlaid.shape.len() + overlaid.parts.as_ref().map_or(0, String::len))
            .sum::<usize>()
}

/// The model of a stored text, or of one that is made from it.
pub(crate) fn model_of(source: &[u8], overlay: Option<&Overlay>) -> Result<Contract> {
    let model = contract::read_stored(source).map(|document| document.contract);
    overlaid(model, overlay)
}

fn overlaid(model: Result<Contract, Problem>, overlay: Option<&Overlay>) -> Result<Contract> {
    let model = model.and_then(|model| match overlay {
        Some(overlay) => overlay.apply(model),
        None => Ok(model),
    });
    model.map_err(|cause| store::Error::unreadable("document", cause).into())
}

record! {
    pub(crate) struct Stored {
        pub(crate) digest: String,
        source: Box<[u8]>,
        overlay: Option<String>,
    }
}

impl Stored {
    pub(crate) fn model(&self) -> Result<Contract> {
        let overlay = self.overlay.as_deref().map(Overlay::parse).transpose()?;
        let model = contract::read_accepted(&with_mark(&self.source));
        overlaid(model, overlay.as_ref())
    }

    /// For a short document that came along with other rows.
    pub(crate) fn cached_model(self, store: &Store) -> Result<Arc<Contract>> {
        let cache = store.db.cache::<DocumentCache>();
        match cache.0.get(&self.digest) {
            Some((model, _)) => Ok(model),
            None => self.read_into(&cache),
        }
    }

    fn read_into(&self, cache: &DocumentCache) -> Result<Arc<Contract>> {
        let model = Arc::new(self.model()?);
        let entry = (model.clone(), self.size());
        cache.0.insert(self.digest.clone(), entry);
        Ok(model)
    }

    fn size(&self) -> usize {
        self.source.len() + self.overlay.as_ref().map_or(0, String::len)
    }
}

/// The first release also stored UTF-16 that had no byte-order mark. No stored document holds a NUL
/// character, so a zero among the first two bytes shows such a text for certain.
pub(crate) fn with_mark(stored: &[u8]) -> Cow<'_, [u8]> {
    match stored {
        [_, 0, ..] => [&[0xFF, 0xFE], stored].concat().into(),
        [0, _, ..] => [&[0xFE, 0xFF], stored].concat().into(),
        _ => stored.into(),
    }
}

/// Reads past the cache.
pub(crate) async fn stored(store: &mut Store, digests: Vec<String>) -> Result<Vec<Stored>> {
    sql!("SELECT digest, source, overlay FROM documents WHERE digest IN [list]")
        .list(digests)
        .all(store)
        .await
}

pub(crate) async fn source(store: &mut Store, digest: &str) -> Result<Vec<u8>> {
    let source: Box<[u8]> = sql!("SELECT source FROM documents WHERE digest = $1", digest)
        .one(store)
        .await?;
    Ok(with_mark(&source).into_owned())
}

pub(crate) async fn load(store: &mut Store, digest: &str) -> Result<Arc<Contract>> {
    let mut models = load_many(store, vec![digest.to_owned()]).await?;
    models
        .remove(digest)
        .ok_or_else(|| store::Error::unreadable("document", digest).into())
}

/// The models by digest, with one query for all that are not in the cache.
pub(crate) async fn load_many(
    store: &mut Store,
    digests: Vec<String>,
) -> Result<HashMap<String, Arc<Contract>>> {
    let cache = store.db.cache::<DocumentCache>();
    let mut models = HashMap::new();
    let mut missing = Vec::new();
    for digest in digests {
        match cache.0.get(&digest) {
            Some((model, _)) => drop(models.insert(digest, model)),
            None => missing.push(digest),
        }
    }
    if missing.is_empty() {
        return Ok(models);
    }
    let stored = stored(store, missing).await?;
    reading(stored.iter().map(Stored::size).sum(), move || {
        for document in stored {
            let model = document.read_into(&cache)?;
            models.insert(document.digest, model);
        }
        Ok(models)
    })
    .await
}

/// Keeps the reading of long texts off the async threads.
async fn reading<T: Send + 'static>(
    bytes: usize,
    read: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    match bytes {
        0..QUICKLY_READ_BYTES => read(),
        _ => tokio::task::spawn_blocking(read).await?,
    }
}
