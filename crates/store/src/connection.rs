//! The place where a statement goes to one database or the other.

use crate::deferred::{Counters, Deferred};
use crate::outage::Outage;
use crate::query::{Outcome, Statement};
use crate::row::Names;
use crate::{Claim, DatabaseError, Error, Result, insert, postgres, sqlite, tables};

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
    /// Set in a transaction. One to parts may change any table once it has the write lock.
    claim: Option<Claim>,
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
            claim: None,
        }
    }

    pub(crate) fn is_sqlite(&self) -> bool {
        matches!(self.backend, Backend::Sqlite(_))
    }

    pub(crate) fn is_behind_pooler(&self) -> bool {
        matches!(&self.backend, Backend::Postgres(own) if own.pooled_begin().is_some())
    }

    /// Of a read on a direct connection to PostgreSQL.
    pub(crate) async fn column_names(&mut self, statement: Statement) -> Result<Names> {
        let Backend::Postgres(connection) = &mut self.backend else {
            return Err(Error::unreadable("array", "SQLite has none"));
        };
        let names = connection.column_names(statement);
        self.outage.interrupts(names).await
    }

    /// Every statement comes through here, so none can miss a deferred row.
    pub(crate) async fn send(&mut self, statement: Statement) -> Result<Outcome> {
        if !self.deferred.is_empty() {
            let tables = tables::named_in(&statement.text);
            self.flush(|table| tables.iter().any(|named| named.eq_ignore_ascii_case(table)))
                .await?;
        }
        self.check_claim(&statement);
        self.outage.interrupts(self.backend.run(statement)).await
    }

    fn check_claim(&self, Statement { text, .. }: &Statement) {
        debug_assert!(
            self.claim.as_ref().is_none_or(|claim| claim.allows(text)),
            "the write has not claimed this table: {text}"
        );
    }

    async fn flush(&mut self, is_needed: impl Fn(&str) -> bool) -> Result<()> {
        let mut statements = self.deferred.take(is_needed);
        statements.iter().for_each(|own| self.check_claim(own));
        if matches!(self.backend, Backend::Postgres(_)) {
            statements = insert::joined(statements);
        }
        for statement in statements {
            Box::pin(self.outage.interrupts(self.backend.run(statement))).await?;
        }
        Ok(())
    }

    pub(crate) async fn begin(&mut self, claim: Claim) -> Result<()> {
        self.deferred.known = self.outage.interrupts(self.backend.begin(&claim)).await?;
        self.claim = Some(claim);
        Ok(())
    }

    /// Takes the write lock, unless the transaction has it.
    pub(crate) async fn lock(&mut self) -> Result<()> {
        if self.claim.as_ref().is_some_and(Claim::is_of_parts) {
            if let Backend::Postgres(connection) = &mut self.backend {
                let locking = Box::pin(self.outage.interrupts(connection.lock()));
                self.deferred.known = Some(locking.await?);
            }
            self.claim = Some(Claim::Everything);
        }
        Ok(())
    }

    pub(crate) async fn commit(&mut self) -> Result<()> {
        self.lock().await?;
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

    async fn begin(&mut self, claim: &Claim) -> Result<Option<Counters>, DatabaseError> {
        match self {
            Self::Sqlite(connection) => connection.begin().await.map(|()| None),
            Self::Postgres(connection) => connection.begin(claim).await,
        }
    }

    async fn commit(&mut self) -> Result<(), DatabaseError> {
        match self {
            Self::Sqlite(connection) => connection.commit().await,
            Self::Postgres(connection) => connection.commit().await,
        }
    }
}
