//! A write.

use std::ops::{Deref, DerefMut};

use crate::{Claim, Connection, Executor, Insert, Parameter, Result, sql};

/// Only one at a time has the write lock, across all replicas. What it has read stays true until
/// it commits, within the rules of its [`Claim`].
/// Dropped without a commit, it changes nothing.
pub struct Transaction<E = Connection>(E);

impl Transaction {
    pub(crate) async fn begin(mut connection: Connection, claim: Claim) -> Result<Self> {
        connection.begin(claim).await?;
        Ok(Self(connection))
    }

    /// Puts the connection into a type of the caller's.
    pub fn map<E: Executor>(self, wrap: impl FnOnce(Connection) -> E) -> Transaction<E> {
        Transaction(wrap(self.0))
    }
}

impl<E: Executor> Transaction<E> {
    /// For rows that replace others. PostgreSQL refuses one key twice in a statement.
    pub async fn insert_now(
        &mut self,
        to: &Insert,
        rows: Vec<Vec<Parameter>>,
    ) -> Result<(), E::Error> {
        for statement in to.statements(rows) {
            Box::pin(self.connection().send(statement)).await?;
        }
        Ok(())
    }

    /// Gathers rows into few statements, which run before the next one that uses their table and
    /// before the commit. Only for a table that no foreign key refers to.
    pub fn insert_later(
        &mut self,
        to: &'static Insert,
        rows: impl IntoIterator<Item = Vec<Parameter>>,
    ) {
        self.connection().deferred.add_rows(to, rows);
    }

    /// Takes the write lock, which only a write to parts begins without.
    pub async fn lock(&mut self) -> Result<(), E::Error> {
        Ok(self.connection().lock().await?)
    }

    /// The next number of a counter, from 1. It is drawn under the write lock, so numbers are
    /// committed in their order and without gaps.
    pub async fn next_number(&mut self, name: &'static str) -> Result<i64, E::Error> {
        let connection = self.connection();
        connection.lock().await?;
        if let Some(number) = connection.deferred.increment(name) {
            return Ok(number);
        }
        let number = sql!(
            "INSERT INTO counters (name, value) VALUES ($1, 1)
             ON CONFLICT (name) DO UPDATE SET value = counters.value + 1 RETURNING value",
            name
        )
        .one(connection)
        .await?;
        connection.deferred.add_counter(name, number);
        Ok(number)
    }

    pub async fn commit(mut self) -> Result<(), E::Error> {
        Ok(Box::pin(self.connection().commit()).await?)
    }
}

impl<E: Executor> Executor for Transaction<E> {
    type Error = E::Error;

    fn connection(&mut self) -> &mut Connection {
        self.0.connection()
    }
}

impl<E> Deref for Transaction<E> {
    type Target = E;

    fn deref(&self) -> &E {
        &self.0
    }
}

impl<E> DerefMut for Transaction<E> {
    fn deref_mut(&mut self) -> &mut E {
        &mut self.0
    }
}

#[cfg(test)]
mod tests {
    use crate::{Claim, Database, Insert, Location, row, sql};

    const SETTINGS: Insert = Insert::into("settings", "name, value");

    #[tokio::test]
    async fn deferred_rows_are_stored_when_their_table_is_used_and_no_sooner() {
        let folder = tempfile::tempdir().unwrap();
        let location = Location::Sqlite(folder.path().join("test.db"));
        let database = Database::open(&location).await.unwrap();
        let mut tx = database.write(Claim::Everything).await.unwrap();
        tx.insert_later(&SETTINGS, [row!["a", "b"]]);
        let read = sql!("SELECT s.value FROM counters, SETTINGS s WHERE s.name = 'a'");
        assert_eq!(read.one::<String, _>(&mut tx).await.unwrap(), "b");

        // The key is taken, so whichever statement stores this row fails.
        tx.insert_later(&SETTINGS, [row!["a", "c"]]);
        let mention = sql!("SELECT 'settings' AS settings FROM counters");
        assert!(mention.exists(&mut tx).await.unwrap());
        assert!(tx.commit().await.is_err());
    }
}
