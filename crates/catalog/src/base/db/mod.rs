//! The database as the catalog uses it: with a clock, an actor, caches and the guard against
//! stale writes.

#[macro_use]
mod words;
mod caches;
mod claims;
mod stale;

use std::collections::{HashMap, HashSet};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use jiff::Timestamp;
use store::{Claim, Connection, Database, Executor, Query, Transaction};

use caches::Caches;
pub(crate) use stale::MAX_RIVALS_SHOWN;
use stale::Unseen;

use crate::base::access::{Action, Actor};
use crate::base::clock::Clock;
use crate::base::error::{Error, Result};

/// Clones share the connections and the caches.
#[derive(Clone)]
pub(crate) struct Db {
    database: Arc<Database>,
    caches: Arc<Caches>,
    clock: Clock,
    /// Set for a request that comes from a page.
    unseen: Option<Arc<Unseen>>,
}

/// A connection, with the time at which the work on it takes place.
pub(crate) struct Store {
    connection: Connection,
    pub(crate) db: Db,
    pub(crate) now: Timestamp,
    /// A guest is shown no discovered reader's name or link, since it can be a person's.
    pub(crate) is_for_guest: bool,
    /// The settings that it has read, since a batch asks for the same ones for every document.
    pub(crate) settings: HashMap<String, Option<String>>,
}

/// A [`Transaction`], with whoever makes it.
pub(crate) struct Tx {
    transaction: Transaction<Store>,
    pub(crate) actor: Actor,
    /// Searches for events, which must find none at the commit.
    rivals: HashSet<Query>,
    notes: Caches,
}

impl Db {
    pub(crate) fn new(database: Database, clock: Clock) -> Self {
        Self {
            database: Arc::new(database),
            caches: Arc::default(),
            clock,
            unseen: None,
        }
    }

    pub(crate) fn with_clock(&self, clock: Clock) -> Self {
        Self {
            clock,
            ..self.clone()
        }
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// The installation's one cache of this type.
    pub(crate) fn cache<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.caches.get()
    }

    pub(crate) async fn read(&self) -> Result<Store> {
        Ok(self.store(self.database.read().await?))
    }

    /// A reader for an actor who must be allowed to browse.
    pub(crate) async fn browse(&self, actor: &Actor) -> Result<Store> {
        actor.require(Action::Browse)?;
        let mut store = self.read().await?;
        store.is_for_guest = !actor.may(Action::ReadInternal);
        Ok(store)
    }

    /// It runs alone, so what it has read stays true until it commits.
    pub(crate) async fn write(&self, actor: &Actor) -> Result<Tx> {
        self.begin(actor, Claim::Everything).await
    }

    async fn begin(&self, actor: &Actor, claim: Claim) -> Result<Tx> {
        let transaction = self.database.write(claim).await?;
        Ok(Tx {
            transaction: transaction.map(|connection| self.store(connection)),
            actor: actor.clone(),
            rivals: HashSet::new(),
            notes: Caches::default(),
        })
    }

    /// For single statements on bookkeeping that needs neither the write lock nor an audit event.
    pub(crate) async fn bookkeeping(&self) -> Result<Store> {
        Ok(self.store(self.database.bookkeeping().await?))
    }

    pub(crate) async fn close(&self) {
        self.database.close().await;
    }

    fn store(&self, connection: Connection) -> Store {
        Store {
            connection,
            db: self.clone(),
            now: self.now(),
            is_for_guest: false,
            settings: HashMap::new(),
        }
    }
}

impl Tx {
    /// What a module remembers for the length of this write.
    pub(crate) fn notes<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.notes.get()
    }

    pub(crate) async fn commit(mut self) -> Result<()> {
        Box::pin(self.require_fresh()).await?;
        self.transaction.commit().await
    }
}

impl Executor for Store {
    type Error = Error;

    fn connection(&mut self) -> &mut Connection {
        &mut self.connection
    }
}

impl Executor for Tx {
    type Error = Error;

    fn connection(&mut self) -> &mut Connection {
        self.transaction.connection()
    }
}

impl Deref for Tx {
    type Target = Transaction<Store>;

    fn deref(&self) -> &Self::Target {
        &self.transaction
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.transaction
    }
}
