//! Every rule of the change workflow.
//!
//! Pages and API routes call a method of one of [`Catalog`]'s areas, such as `catalog.health()`.
//! Each takes the [`Actor`] and decides for itself whether that actor may do it.
//!
//! The code lies in four layers: `base`, `features`, `workflow` and `views`. Imports point only
//! towards `base` and form no cycle, which `tests/catalog/layers.rs` checks. The public paths go by
//! subject and name no layer.

#[macro_use]
extern crate store;

#[macro_use]
mod base;

mod areas;
mod features;
mod views;
mod workflow;

use std::path::PathBuf;
use std::sync::Arc;

use store::{Database, Location};

pub use base::access::Actor;
pub use base::clock::Clock;
pub use base::error::{Error, Result};
pub use base::paging::Paging;
pub use base::{access, links, outbox, words};
pub use features::{
    accounts, coverage, demo, glossary, health, monitors, monte_carlo, notifications,
    personal_data, policies, products, readers, receipts, registry, requests, subscriptions,
};
pub use views::{calendar, evidence, home, monitoring, search, visitors};
pub use workflow::{
    applying, change_sets, commit_statuses, destinations, discovery, ownership, pii_terms,
    publishing, purging, registration, releases, reporting, subscribing, timers,
};

use base::db::Db;
use views::search::Follower;

// These subjects have their rows in `base`, and the rest in another module.

pub mod audit {
    pub use crate::base::audit::*;
    pub use crate::base::event::Event;
}

pub mod contracts {
    pub use crate::base::contracts::*;
    pub use crate::views::contracts::*;
}

pub mod lineage {
    pub use crate::base::field_links::Tie;
    pub use crate::base::lineage::*;
    pub use crate::views::lineage::*;
}

pub mod proposals {
    pub use crate::base::proposals::*;
    pub use crate::workflow::proposals::*;
}

pub struct Options {
    /// Holds the search index, and the database unless `database_url` names another.
    pub data_dir: PathBuf,
    pub database_url: Option<String>,
    pub clock: Clock,
}

/// A handle on one installation. Clones share the connections, caches and index.
#[derive(Clone)]
pub struct Catalog {
    db: Db,
    follower: Arc<Follower>,
}

impl Catalog {
    /// Opens the database, creating or upgrading it as needed.
    pub async fn open(options: Options) -> Result<Self> {
        std::fs::create_dir_all(&options.data_dir).map_err(|cause| store::Error::File {
            action: "create the data folder",
            path: options.data_dir.clone(),
            source: cause,
        })?;
        let location = Location::of(&options.data_dir, options.database_url.as_deref())?;
        let database = Database::open(&location).await?;
        let installation = database.installation().await?;
        let catalog = Self {
            db: Db::new(database, options.clock),
            follower: Arc::new(Follower::open(
                options.data_dir.join("index"),
                &installation,
            )),
        };
        Box::pin(workflow::upgrade::finish(&catalog.db)).await?;
        Ok(catalog)
    }

    /// The same installation, acting at another time.
    pub fn with_clock(&self, clock: Clock) -> Self {
        Self {
            db: self.db.with_clock(clock),
            ..self.clone()
        }
    }

    /// For one request, from a page that showed every event up to `seen`.
    pub fn as_seen_at(&self, seen: i64) -> Self {
        Self {
            db: self.db.as_seen_at(seen),
            ..self.clone()
        }
    }

    pub fn now(&self) -> jiff::Timestamp {
        self.db.now()
    }

    /// Fails when the database does not answer.
    pub async fn ping(&self) -> Result<()> {
        self.audit().last_event().await.map(drop)
    }

    /// Closes the connections and gives up the index, so that another process can open both.
    pub async fn close(&self) {
        self.follower.close().await;
        self.db.close().await;
    }
}
