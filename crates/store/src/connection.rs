//! The place where a statement goes to one database or the other.

use crate::deferred::Deferred;
use crate::outage::Outage;
use crate::query::{Outcome, Statement};
use crate::{DatabaseError, Error, Result, postgres, sqlite, tables};

/// What a [`Query`](crate::Query) runs on: a [`Connection`], or a type of the caller's that holds
/// one. Failures come back as that type's errors.
pub trait Executor {
    type Error: From<Error>;

    fn connection(&mut self) -> &mut Connection;
}

/// Goes back to its pool when it is dropped.
pub struct Connection {
    backend: Backend,
    outage: Outage,
    /// Empty outside a [`Transaction`](crate::Transaction).
    pub(crate) deferred: Deferred,
}

pub(crate) enum Backend {
    Sqlite(Box<sqlite::PooledConnection>),
    Postgres(Box<postgres::PooledConnection>),
}

impl Executor for Connection {
    type Error = Error;

    fn connection(&mut self) -> &mut Connection {
        self
    }
}

impl Connection {
    pub(crate) fn new(backend: Backend, outage: Outage) -> Self {
        Self {
            backend,
            outage,
            deferred: Deferred::default(),
        }
    }

    /// Every statement comes through here, so none can miss a deferred row.
    pub(crate) async fn send(&mut self, statement: Statement) -> Result<Outcome> {
        if !self.deferred.is_empty() {
            let tables = tables::named_in(&statement.text);
            self.flush(|table| tables.iter().any(|named| named.eq_ignore_ascii_case(table)))
                .await?;
        }
        self.outage.interrupts(self.backend.run(statement)).await
    }

    async fn flush(&mut self, is_needed: impl Fn(&str) -> bool) -> Result<()> {
        for statement in self.deferred.take(is_needed) {
            Box::pin(self.outage.interrupts(self.backend.run(statement))).await?;
        }
        Ok(())
    }

    pub(crate) async fn begin(&mut self) -> Result<()> {
        self.outage.interrupts(self.backend.begin()).await
    }

    pub(crate) async fn commit(&mut self) -> Result<()> {
        self.flush(|_| true).await?;
        self.outage.interrupts(self.backend.commit()).await
    }
}

impl Backend {
    async fn run(&mut self, statement: Statement) -> Result<Outcome, DatabaseError> {
        match self {
            Self::Sqlite(connection) => connection.run(statement).await,
            Self::Postgres(connection) => connection.run(statement).await,
        }
    }

    async fn begin(&mut self) -> Result<(), DatabaseError> {
        match self {
            Self::Sqlite(connection) => connection.begin().await,
            Self::Postgres(connection) => connection.begin().await,
        }
    }

    async fn commit(&mut self) -> Result<(), DatabaseError> {
        match self {
            Self::Sqlite(connection) => connection.commit().await,
            Self::Postgres(connection) => connection.commit().await,
        }
    }
}
