//! What the owner chooses: how long a result counts, and whether strangers may see the health.

use std::time::Duration;

use api::HealthState;
use contract::quantity::{format_duration, parse_duration};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{HealthArea, state};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::clock::DAY;
use crate::base::contracts::{self, OPEN_INCIDENTS};
use crate::base::db::Store;
use crate::base::{Actor, Error, Result, input};

const DEFAULT_LIFE: Duration = DAY.saturating_mul(7);
const MAX_LIFETIME: Duration = DAY.saturating_mul(366);

record! {
    #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
    #[serde(default)]
    pub struct HealthSettings {
        /// How long a result counts as evidence, such as `36 hours`. 7 days unless given.
        pub result_lifetime: String,
        /// Whether anyone may see the contract's badge and gauges without signing in.
        pub public_badge: bool,
    }
}

record! {
    /// One contract's health, as a monitor reads it.
    pub struct HealthGauge {
        pub id: String,
        pub owner: String,
        pub health: HealthState,
        pub checked_at: Option<Timestamp>,
        pub data_updated_at: Option<Timestamp>,
    }
}

impl Default for HealthSettings {
    fn default() -> Self {
        Self {
            result_lifetime: format_duration(DEFAULT_LIFE),
            public_badge: false,
        }
    }
}

impl HealthSettings {
    pub(super) fn query(id: &str) -> store::Query {
        sql!("SELECT * FROM health_settings WHERE contract = $1", id)
    }

    async fn load(store: &mut Store, id: &str) -> Result<Self> {
        Ok(Self::query(id).optional(store).await?.unwrap_or_default())
    }

    pub(super) fn life(&self) -> Duration {
        parse_duration(&self.result_lifetime).unwrap_or(DEFAULT_LIFE)
    }

    fn checked(&self) -> Result<Self> {
        let typed = input::line("result_lifetime", &self.result_lifetime, 100)?;
        let life =
            parse_duration(&typed).filter(|life| life.as_secs() > 0 && *life <= MAX_LIFETIME);
        let life = life.ok_or_else(|| {
            let message =
                format!("`{typed}` is not a time from 1 second to 366 days, such as `36 hours`.");
            Error::invalid("result_lifetime", message)
        })?;
        Ok(Self {
            result_lifetime: format_duration(life),
            ..*self
        })
    }
}

/// `$1` is whether the actor may browse.
const VISIBLE: &str = "SELECT id, owner, health, checked_at, data_updated_at FROM contracts c
    WHERE ($1 = 1
        OR EXISTS (SELECT 1 FROM health_settings s WHERE s.contract = c.id AND s.public_badge = 1))";

impl HealthArea<'_> {
    pub async fn set_settings(
        self,
        actor: &Actor,
        id: &str,
        settings: &HealthSettings,
    ) -> Result<HealthSettings> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let owner = contracts::owner(&mut tx, id).await?;
        actor.require(Action::ManageTeam(&owner))?;
        let settings = settings.checked()?;
        if settings == HealthSettings::load(&mut tx, id).await? {
            return Ok(settings);
        }
        sql!(
            "INSERT INTO health_settings (contract, result_lifetime, public_badge) VALUES ($1, $2, $3)
             ON CONFLICT (contract) DO UPDATE
             SET result_lifetime = excluded.result_lifetime, public_badge = excluded.public_badge",
            id,
            settings.result_lifetime,
            settings.public_badge
        )
        .run(&mut tx)
        .await?;
        let badge = if settings.public_badge {
            "public"
        } else {
            "private"
        };
        let summary = format!(
            "let results count for {}, with a {badge} badge",
            settings.result_lifetime
        );
        Entry::new(EventKind::HealthSettingsChanged, summary)
            .team(&owner)
            .contract(id)
            .record(&mut tx)
            .await?;
        state::evaluate(&mut tx, id).await?;
        tx.commit().await?;
        Ok(settings)
    }

    /// `None` alike for a contract that does not exist and for one that the actor may not see.
    /// A badge has one word, so an open incident turns `healthy` into `degraded`.
    pub async fn badge(self, actor: &Actor, id: &str) -> Result<Option<HealthState>> {
        let found: Option<(HealthState, usize)> = sql!(
            format!("SELECT c.health, {OPEN_INCIDENTS} FROM ({VISIBLE} AND id = $2) c"),
            actor.may(Action::Browse),
            id
        )
        .optional(&mut self.db.read().await?)
        .await?;
        Ok(found.map(|found| match found {
            (HealthState::Healthy, 1..) => HealthState::Degraded,
            (state, _) => state,
        }))
    }

    /// How many live contracts are in each state. It names none, so anyone may know.
    pub async fn counts(self) -> Result<Vec<(HealthState, i64)>> {
        sql!("SELECT health, COUNT(*) FROM contracts WHERE status <> 'retired' GROUP BY health")
            .all(&mut self.db.read().await?)
            .await
    }

    /// Every live contract whose health the actor may see.
    pub async fn gauges(self, actor: &Actor) -> Result<Vec<HealthGauge>> {
        sql!(
            format!("{VISIBLE} AND status <> 'retired' ORDER BY id"),
            actor.may(Action::Browse)
        )
        .all(&mut self.db.read().await?)
        .await
    }

    /// Of those, the first that are failing, stale or degraded, with the failing ones ahead.
    pub async fn unhealthy_gauges(self, actor: &Actor, most: i64) -> Result<Vec<HealthGauge>> {
        sql!(
            format!(
                "{VISIBLE} AND status <> 'retired' AND health IN ('failing', 'stale', 'degraded')
                 ORDER BY health <> 'failing', health <> 'stale', id LIMIT $2"
            ),
            actor.may(Action::Browse),
            most
        )
        .all(&mut self.db.read().await?)
        .await
    }
}
