//! One way to talk to SQLite and PostgreSQL.

#[macro_use]
mod columns;
#[macro_use]
mod query;
#[macro_use]
mod insert;
mod database;
mod location;
pub(crate) mod migrations;
mod outage;
mod postgres;
mod postponed;
mod row;
mod slots;
mod sqlite;

use std::collections::{BTreeSet, HashMap};
use std::ops::{Deref, DerefMut};

use jiff::Timestamp;

pub(crate) use columns::{Column, FromRow, Json, Parameter, ToParameter, decode_error};
pub(crate) use database::Database;
use database::Link;
pub(crate) use insert::Insert;
pub use location::{Location, Lock};
pub(crate) use outage::Outage;
use postponed::Postponed;
pub(crate) use query::Query;
use query::{KEPT_STATEMENTS, Outcome, Statement};
pub(crate) use row::Row;

use crate::stale::Watch;
use crate::{Actor, Catalog, Result};

/// A connection, with the time at which the work on it takes place.
pub(crate) struct Store {
    link: Link,
    postponed: Postponed,
    pub(crate) catalog: Catalog,
    pub(crate) now: Timestamp,
    /// The settings that it has read, since a batch asks for the same ones for every document.
    pub(crate) settings: HashMap<String, Option<String>>,
}

/// A write. Only one runs at a time across all replicas, so what it has read stays true until
/// it commits. Dropped without a commit, it changes nothing.
pub(crate) struct Tx {
    store: Store,
    pub(crate) actor: Actor,
    pub(crate) watches: BTreeSet<Watch>,
}

impl Catalog {
    pub(crate) async fn read(&self) -> Result<Store> {
        let reader = self.shared.database.reader();
        let connection = self.outage().interrupts(reader).await?;
        Ok(self.store(connection))
    }

    /// A reader for an actor who must be allowed to browse.
    pub(crate) async fn browse(&self, actor: &Actor) -> Result<Store> {
        actor.require(crate::access::Action::Browse)?;
        self.read().await
    }

    pub(crate) async fn write(&self, actor: &Actor) -> Result<Tx> {
        let exclusive = self.shared.database.exclusive();
        let transaction = self.outage().interrupts(exclusive).await?;
        Ok(Tx {
            store: self.store(transaction),
            actor: actor.clone(),
            watches: BTreeSet::new(),
        })
    }

    /// For single statements on bookkeeping that needs neither the write lock nor an audit event.
    pub(crate) async fn bookkeeping(&self) -> Result<Store> {
        let bookkeeper = self.shared.database.bookkeeper();
        let connection = self.outage().interrupts(bookkeeper).await?;
        Ok(self.store(connection))
    }

    fn outage(&self) -> Outage {
        self.shared.outage.clone()
    }

    fn store(&self, link: Link) -> Store {
        Store {
            link,
            postponed: Postponed::default(),
            catalog: self.clone(),
            now: self.now(),
            settings: HashMap::new(),
        }
    }
}

impl Store {
    async fn send(&mut self, statement: Statement) -> Result<Outcome> {
        let due = self.postponed.due(|table| statement.text.contains(table));
        self.send_each(due).await?;
        let outage = self.catalog.outage();
        outage.interrupts(self.link.run(statement)).await
    }

    async fn send_each(&mut self, statements: Vec<Statement>) -> Result<()> {
        for statement in statements {
            let outage = self.catalog.outage();
            Box::pin(outage.interrupts(self.link.run(statement))).await?;
        }
        Ok(())
    }
}

impl Tx {
    /// For rows that replace others. PostgreSQL refuses one key twice in a statement.
    pub(crate) async fn insert_now(
        &mut self,
        to: &Insert,
        rows: Vec<Vec<Parameter>>,
    ) -> Result<()> {
        let mut statements = self.postponed.due(|table| table == to.table);
        statements.extend(to.statements(rows));
        self.send_each(statements).await
    }

    pub(crate) async fn commit(mut self) -> Result<()> {
        Box::pin(self.require_fresh()).await?;
        let due = self.postponed.due(|_| true);
        self.send_each(due).await?;
        let outage = self.catalog.outage();
        outage.interrupts(self.store.link.commit()).await
    }
}

impl Deref for Tx {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut Store {
        &mut self.store
    }
}
