//! The pool that both databases use.
//!
//! It is deadpool's. sqlx's own asks the database once more each time that a connection comes back,
//! which doubles the round trips of a short read, and it cannot hold rusqlite's connections.

use std::time::Duration;

use deadpool::managed::{self, Manager, Object, PoolError, QueueMode};
use tokio::time::{sleep, timeout};

use crate::{DatabaseError, Result};

const CLOSE_POLL_INTERVAL: Duration = Duration::from_millis(10);

pub(crate) struct Pool<M: Manager> {
    connections: managed::Pool<M>,
    /// How long a request waits for a connection that works.
    timeout: Duration,
}

impl<M: Manager<Error = DatabaseError>> Pool<M> {
    pub(crate) fn new(manager: M, size: usize, timeout: Duration) -> Self {
        // The last one back is the next one out, since its caches are the warmest.
        let builder = managed::Pool::builder(manager).queue_mode(QueueMode::Lifo);
        let connections = builder.max_size(size).build();
        Self {
            connections: connections.expect("only deadpool's own timeouts need a runtime"),
            timeout,
        }
    }

    /// In the order of asking.
    pub(crate) async fn get(&self) -> Result<Object<M>, DatabaseError> {
        match timeout(self.timeout, self.connections.get()).await {
            Ok(Ok(connection)) => Ok(connection),
            Ok(Err(PoolError::Backend(cause))) => Err(cause),
            Ok(Err(_)) => Err(DatabaseError::Closed),
            Err(_) => Err(DatabaseError::Timeout),
        }
    }

    /// Hands over the idle connections, and waits until those that are out have been dropped.
    pub(crate) async fn close(&self) -> Vec<M::Type> {
        let take_idle = || self.connections.retain(|_, _| false).removed;
        let mut idle = take_idle();
        self.connections.close();
        while self.connections.status().size > 0 {
            sleep(CLOSE_POLL_INTERVAL).await;
            idle.extend(take_idle());
        }
        idle
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sqlite;

    #[tokio::test]
    async fn a_full_pool_times_out_and_closing_waits_for_the_connection_that_is_out() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("test.db");
        let pool = sqlite::Pool::new(&file, 1, 100, Duration::from_secs(2));
        let connection = pool.acquire().await.unwrap();
        assert!(matches!(pool.acquire().await, Err(DatabaseError::Timeout)));

        let mut closing = Box::pin(pool.close());
        assert!(
            timeout(CLOSE_POLL_INTERVAL * 5, &mut closing)
                .await
                .is_err()
        );
        drop(connection);
        closing.await;
        assert!(matches!(pool.acquire().await, Err(DatabaseError::Closed)));
    }
}
