//! Storage and every rule of the change workflow.
//!
//! Pages and API routes call the methods of [`Catalog`]. Each takes the [`Actor`] and decides
//! for itself whether that actor may do it.

#[macro_use]
mod store;

pub mod access;
pub mod accounts;
pub mod activity;
pub mod audit;
pub mod backlog;
pub mod backup;
mod clock;
pub mod contracts;
mod demo;
mod error;
pub mod evidence;
pub mod glossary;
pub mod health;
pub mod home;
mod input;
pub mod lineage;
pub mod links;
mod locking;
pub mod notifications;
mod paging;
pub mod personal_data;
pub mod policies;
pub mod products;
pub mod proposals;
pub mod publishing;
pub mod purging;
pub mod receipts;
pub mod registry;
pub mod requests;
pub mod search;
mod secrets;
mod stale;
pub mod subscriptions;
mod timers;
pub mod words;

use std::path::PathBuf;
use std::sync::Arc;

pub use access::Actor;
pub use clock::Clock;
pub use error::{Error, Result};
pub use paging::{Page, Paging};
pub use store::{Location, Lock};

pub struct Options {
    /// Holds the search index, and the database unless `database_url` names another.
    pub data_dir: PathBuf,
    pub database_url: Option<String>,
    pub clock: Clock,
}

/// A handle on one installation. Clones share the connections, caches and index.
#[derive(Clone)]
pub struct Catalog {
    shared: Arc<Shared>,
    clock: Clock,
    /// Set for a request that comes from a page.
    unseen: Option<Arc<stale::Unseen>>,
}

struct Shared {
    database: store::Database,
    outage: store::Outage,
    documents: contracts::DocumentCache,
    bearers: accounts::BearerCache,
    schemas: registry::SchemaCache,
    index: search::Index,
    thesaurus: glossary::ThesaurusCache,
    timer_retries: timers::Retries,
}

impl Catalog {
    /// Opens the database, creating or upgrading it as needed.
    pub async fn open(options: Options) -> Result<Self> {
        std::fs::create_dir_all(&options.data_dir).map_err(|cause| {
            let folder = options.data_dir.display();
            Error::Internal(format!("cannot create the data folder {folder}: {cause}"))
        })?;
        let location = Location::of(&options.data_dir, options.database_url.as_deref())?;
        let database = store::Database::open(&location).await?;
        let installation = database.installation().await?;
        let catalog = Self {
            shared: Arc::new(Shared {
                database,
                outage: store::Outage::watch(&location),
                documents: contracts::DocumentCache::new(),
                bearers: accounts::BearerCache::new(),
                schemas: registry::SchemaCache::new(),
                index: search::Index::open(options.data_dir.join("index"), installation)?,
                thesaurus: glossary::ThesaurusCache::default(),
                timer_retries: timers::Retries::default(),
            }),
            clock: options.clock,
            unseen: None,
        };
        Box::pin(registry::read_again(&catalog)).await?;
        Box::pin(purging::redact_existing(&catalog)).await?;
        Box::pin(products::restore_owners(&catalog)).await?;
        Box::pin(personal_data::restore_decisions(&catalog)).await?;
        Box::pin(registry::binding::bind_existing(&catalog)).await?;
        Ok(catalog)
    }

    /// The same installation, acting at another time.
    pub fn with_clock(&self, clock: Clock) -> Self {
        Self {
            clock,
            ..self.clone()
        }
    }

    pub fn now(&self) -> jiff::Timestamp {
        self.clock.now()
    }

    /// Fails when the database does not answer.
    pub async fn ping(&self) -> Result<()> {
        self.last_event().await.map(drop)
    }

    /// Closes the connections and gives up the index, so that another process can open both.
    pub async fn close(&self) {
        self.shared.index.close().await;
        self.shared.database.close().await;
    }
}
