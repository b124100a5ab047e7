//! The monitors, and what each covers.

use api::{HealthState, Page};
use jiff::Timestamp;
use serde::Serialize;

use super::{MonitorState, MonitorsArea};
use crate::base::access::Action;
use crate::base::db::Store;
use crate::base::{Actor, Error, Paging, Result};

const MONITORS: &str = "SELECT m.*, (SELECT COUNT(DISTINCT c.contract) FROM monitor_covers c
        WHERE c.monitor = m.id AND c.contract <> '') AS contracts
    FROM monitors m";

record! {
    /// One process of `countersign monitor`.
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Monitor {
        pub id: String,
        pub name: String,
        /// The team of its token.
        pub team: String,
        /// The teams whose contracts it takes.
        pub owners: Vec<String>,
        /// That of its command line.
        pub version: String,
        pub state: MonitorState,
        /// False for a single run that nobody has promised to repeat.
        pub watches: bool,
        /// How many contracts it covers.
        pub contracts: usize,
        /// How many of its teams' contracts have a production server that it has no connection for.
        pub without_connection: usize,
        #[schema(value_type = String, format = DateTime)]
        pub started_at: Timestamp,
        /// Its last heartbeat.
        #[schema(value_type = String, format = DateTime)]
        pub seen_at: Timestamp,
        /// When it will count as gone. Null if it does.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub expires_at: Option<Timestamp>,
    }
}

record! {
    /// One contract on one of its servers.
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct MonitoredTask {
        pub contract: String,
        pub title: String,
        pub health: HealthState,
        /// Null where the contract lists none.
        pub server: Option<String>,
        /// The name of the monitor that is checking it now.
        pub held_by: Option<String>,
        /// That of the last run, by any monitor: `passed`, `failed` or `error`.
        pub outcome: Option<String>,
        #[schema(value_type = Option<String>, format = DateTime)]
        pub finished_at: Option<Timestamp>,
        /// Null while it is being checked.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub due_at: Option<Timestamp>,
        /// Since when no monitor has covered it.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub unwatched_at: Option<Timestamp>,
    }
}

impl Monitor {
    pub(super) async fn get(store: &mut Store, id: &str) -> Result<Self> {
        let found = sql!(format!("{MONITORS} WHERE m.id = $1"), id);
        found.optional(store).await?.ok_or_else(|| {
            Error::NotFound("There is no such monitor. A restart gives it a new id.".to_owned())
        })
    }

    /// Whether it should be there and is not.
    pub fn is_missed(&self) -> bool {
        self.watches && self.expires_at.is_none()
    }
}

impl MonitorsArea<'_> {
    /// Those that are missed come first. `team` keeps those that it runs, or that take its contracts.
    pub async fn list(
        self,
        actor: &Actor,
        team: Option<&str>,
        paging: &Paging,
    ) -> Result<Page<Monitor>> {
        actor.require(Action::ReadInternal)?;
        let query = sql!(format!("{MONITORS} ORDER BY m.team, m.name, m.id"));
        let mut all: Vec<Monitor> = query.all(&mut self.db.read().await?).await?;
        all.retain(|own| {
            team.is_none_or(|team| own.team == team || own.owners.iter().any(|own| own == team))
        });
        all.sort_by_key(|own| !own.is_missed());
        paging.slice(all)
    }

    pub async fn get(self, actor: &Actor, id: &str) -> Result<Monitor> {
        actor.require(Action::ReadInternal)?;
        Monitor::get(&mut self.db.read().await?, id).await
    }

    /// In the order of the contracts' ids.
    pub async fn tasks(
        self,
        actor: &Actor,
        id: &str,
        paging: &Paging,
    ) -> Result<Page<MonitoredTask>> {
        self.get(actor, id).await?;
        let skipped = i64::from(paging.key(0_u32)?);
        let tasks = sql!(
            "SELECT t.contract, k.title, k.health, NULLIF(t.server, '') AS server, t.outcome,
                 t.finished_at, t.due_at, t.unwatched_at,
                 (SELECT h.name FROM monitors h WHERE h.id = t.holder) AS held_by
             FROM monitor_covers c JOIN contracts k ON k.id = c.contract
                 JOIN monitor_tasks t ON t.contract = c.contract AND t.server = c.server
             WHERE c.monitor = $1 ORDER BY c.contract, c.server LIMIT $2 OFFSET $3",
            id,
            paging.rows(),
            skipped
        );
        let tasks = tasks.all(&mut self.db.read().await?).await?;
        Ok(paging.page(tasks, |_| skipped + paging.rows() - 1))
    }
}
