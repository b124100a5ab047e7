//! What an admin sees of a destination.

use api::Page;
use jiff::Timestamp;
use serde::Serialize;

use super::settings::not_found;
use super::{DestinationKind, DestinationsArea, Instance};
use crate::base::access::Action;
use crate::base::{Actor, Paging, Result};
use crate::features::notifications::held;

words! {
    pub enum DestinationState {
        Active = "active",
        Paused = "paused",
        /// It goes once all that it shows is taken back.
        Removing = "removing",
    }
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Destination {
        pub id: i64,
        pub kind: DestinationKind,
        pub url: String,
        pub environment: Option<String>,
        pub instances: Vec<Instance>,
        pub state: DestinationState,
        /// Nothing is sent until an admin ends the hold that follows a restore.
        pub held: bool = false,
        /// Nothing waits to be sent now. The unmatched tables are tried again later.
        pub up_to_date: bool,
        /// How many of the contracts' tables have their match there.
        pub matched: usize,
        /// How many have none, or were refused.
        pub unmatched: usize,
        /// How many contracts are still to be looked at.
        pub waiting: usize,
        /// Null while it works.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub failing_since: Option<Timestamp>,
        /// Null while it works.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub next_attempt_at: Option<Timestamp>,
        /// It stays when the destination works again.
        pub last_error: Option<String>,
        #[schema(value_type = Option<String>, format = DateTime)]
        pub last_error_at: Option<Timestamp>,
        #[schema(value_type = String, format = DateTime)]
        pub created_at: Timestamp,
    }
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    #[schema(as = DestinationTable)]
    pub struct UnmatchedTable {
        pub contract: String,
        /// Where the contract says that it is.
        pub address: String,
        pub problem: String,
        #[serde(skip)]
        home: String,
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct DestinationTest {
    pub connected: bool,
    pub error: Option<String>,
}

const DESTINATIONS: &str = "
    SELECT d.id, d.kind, d.url, d.environment, d.instances, d.state, d.failing_since, d.last_error,
        d.last_error_at, d.created_at,
        CASE WHEN d.failures > 0 AND d.state <> 'paused' THEN d.due_at END AS next_attempt_at,
        (SELECT COUNT(*) FROM destination_tables t WHERE t.destination = d.id AND t.problem IS NULL) AS matched,
        (SELECT COUNT(*) FROM destination_tables t WHERE t.destination = d.id AND t.problem IS NOT NULL) AS unmatched,
        (SELECT COUNT(*) FROM destination_contracts c WHERE c.destination = d.id AND c.due_at <= $1) AS waiting,
        CAST(CASE WHEN d.followed_revision = d.revision AND d.failures = 0 AND d.sweep IS NULL
            AND d.followed_event = (SELECT value FROM counters WHERE name = 'events')
            AND NOT EXISTS (SELECT 1 FROM destination_contracts c WHERE c.destination = d.id AND c.due_at <= $1)
            AND NOT EXISTS (SELECT 1 FROM destination_assets a WHERE a.destination = d.id AND a.due_at <= $1)
        THEN 1 ELSE 0 END AS BIGINT) AS up_to_date
    FROM destinations d";

impl DestinationsArea<'_> {
    pub async fn list(self, actor: &Actor, paging: &Paging) -> Result<Page<Destination>> {
        actor.require(Action::Administer)?;
        let mut store = self.db.read().await?;
        let query = format!("{DESTINATIONS} WHERE d.id > $2 ORDER BY d.id LIMIT $3");
        let query = sql!(query, store.now, paging.key(0_i64)?, paging.rows());
        let mut all: Vec<Destination> = query.all(&mut store).await?;
        let is_held = held::since(&mut store).await?.is_some();
        all.iter_mut().for_each(|one| one.held = is_held);
        Ok(paging.page(all, |one| one.id))
    }

    pub async fn get(self, actor: &Actor, id: i64) -> Result<Destination> {
        actor.require(Action::Administer)?;
        let mut store = self.db.read().await?;
        let query = sql!(format!("{DESTINATIONS} WHERE d.id = $2"), store.now, id);
        let found: Option<Destination> = query.optional(&mut store).await?;
        let mut one = found.ok_or_else(|| not_found(id))?;
        one.held = held::since(&mut store).await?.is_some();
        Ok(one)
    }

    /// By contract.
    pub async fn unmatched(
        self,
        actor: &Actor,
        id: i64,
        paging: &Paging,
    ) -> Result<Page<UnmatchedTable>> {
        actor.require(Action::Administer)?;
        let mut store = self.db.read().await?;
        let known = sql!("SELECT id FROM destinations WHERE id = $1", id);
        if !known.exists(&mut store).await? {
            return Err(not_found(id));
        }
        let key = paging.key(String::new())?.replace('\0', "");
        let (home, contract) = key.split_once(' ').unwrap_or_default();
        let all = sql!(
            "SELECT contract, home, address, problem FROM destination_tables
             WHERE destination = $1 AND problem IS NOT NULL AND (contract, home) > ($2, $3)
             ORDER BY contract, home LIMIT $4",
            id,
            contract,
            home,
            paging.rows()
        )
        .all(&mut store)
        .await?;
        Ok(paging.page(all, |one: &UnmatchedTable| {
            format!("{} {}", one.home, one.contract)
        }))
    }
}
