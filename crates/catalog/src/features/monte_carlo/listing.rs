//! The alerts, and what each has matched.

use std::collections::HashMap;

use api::Page;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use store::Json;

use super::MonteCarloArea;
use crate::base::access::Action;
use crate::base::{Actor, Paging, Result};

const UNMATCHED: &str =
    "AND (EXISTS (SELECT 1 FROM alert_tables t WHERE t.alert = a.number AND t.reason IS NOT NULL)
    OR NOT EXISTS (SELECT 1 FROM alert_tables t WHERE t.alert = a.number))";

#[derive(Debug, Clone, Copy, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AlertFilter {
    /// Only those that name no table, or one that moved no contract's health.
    #[serde(default)]
    pub unmatched: bool,
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    #[schema(as = MonteCarloAlert)]
    pub struct Alert {
        #[serde(skip)]
        number: i64,
        /// Monte Carlo's own.
        pub id: String,
        /// The name of its check.
        pub name: String,
        pub url: Option<String>,
        /// The last one that Monte Carlo stated.
        pub status: Option<String>,
        pub resolved: bool,
        /// A message would have opened or resolved it with this status, and was taken for a replay.
        pub ignored_status: Option<String>,
        #[schema(value_type = String, format = DateTime)]
        pub changed_at: Timestamp,
        pub tables: Vec<AlertTable> = Vec::new(),
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
#[schema(as = MonteCarloAlertTable)]
pub struct AlertTable {
    /// As in `database.schema.table`.
    pub name: String,
    pub field: Option<String>,
    /// The ids of those whose health it has moved.
    pub contracts: Vec<String>,
    /// Why it matched no contract in production.
    pub reason: Option<String>,
}

record! {
    struct Stored {
        alert: i64,
        name: String,
        field: String,
        contracts: Json<Vec<String>>,
        reason: Option<String>,
    }
}

impl MonteCarloArea<'_> {
    /// The newest first.
    pub async fn alerts(
        self,
        actor: &Actor,
        filter: AlertFilter,
        paging: &Paging,
    ) -> Result<Page<Alert>> {
        actor.require(Action::ReadInternal)?;
        let mut store = self.db.read().await?;
        let only = if filter.unmatched { UNMATCHED } else { "" };
        let alerts = sql!(
            format!(
                "SELECT * FROM alerts a WHERE number < $1 {only} ORDER BY number DESC LIMIT $2"
            ),
            paging.key(i64::MAX)?,
            paging.rows()
        )
        .all(&mut store)
        .await?;
        let mut page = paging.page(alerts, |alert: &Alert| alert.number);
        let mut tables = HashMap::<i64, Vec<AlertTable>>::new();
        for some in page.items.chunks(200) {
            let query = sql!(
                "SELECT * FROM alert_tables WHERE alert IN [list] ORDER BY alert, name, field"
            );
            let query = query.list(some.iter().map(|alert| alert.number));
            for stored in query.all::<Stored, _>(&mut store).await? {
                tables.entry(stored.alert).or_default().push(AlertTable {
                    name: stored.name,
                    field: Some(stored.field).filter(|field| !field.is_empty()),
                    contracts: stored.contracts.0,
                    reason: stored.reason,
                });
            }
        }
        for alert in &mut page.items {
            alert.tables = tables.remove(&alert.number).unwrap_or_default();
        }
        Ok(page)
    }
}
