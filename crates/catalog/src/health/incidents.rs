//! Going bad opens one incident and tells the teams once. Recovery resolves it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{CheckResult, HealthState, Severity};
use crate::contracts::Current;
use crate::notifications::{Notice, NoticeKind};
use crate::store::Tx;
use crate::{Actor, Catalog, Page, Paging, Result, subscriptions, words};

words! {
    pub enum IncidentState {
        Open = "open",
        Resolved = "resolved",
    }
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Incident {
        pub id: i64,
        pub contract: String,
        pub contract_title: String,
        pub owner: String,
        pub state: IncidentState,
        /// `failing` or `stale`.
        pub cause: String,
        pub summary: String,
        #[schema(value_type = String, format = DateTime)]
        pub opened_at: Timestamp,
        #[schema(value_type = Option<String>, format = DateTime)]
        pub resolved_at: Option<Timestamp>,
    }
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct IncidentFilter {
    /// Only those of the contract with this id.
    pub contract: Option<String>,
    /// Only those in this state.
    #[param(inline)]
    pub state: Option<IncidentState>,
}

/// Evidence that merely expires is no recovery, so `unknown` leaves an incident open.
pub(super) async fn follow(
    tx: &mut Tx,
    current: &Current,
    state: HealthState,
    results: &[CheckResult],
) -> Result<()> {
    let open: Option<(i64, Vec<String>)> = sql!(
        "SELECT id, teams FROM incidents WHERE contract = $1 AND state = 'open'",
        current.id
    )
    .optional(tx)
    .await?;
    let is_over = matches!(state, HealthState::Healthy | HealthState::Degraded)
        || current.model.status == contract::Status::Retired;
    match open {
        None if matches!(state, HealthState::Failing | HealthState::Stale) => {
            begin(tx, current, state, results).await
        }
        Some((id, told)) if is_over => {
            sql!(
                "UPDATE incidents SET state = 'resolved', resolved_at = $2 WHERE id = $1",
                id,
                tx.now
            )
            .run(tx)
            .await?;
            let title = format!("The incident on {} is resolved", current.title());
            Notice::new(NoticeKind::Recovered, &current.id, title)
                .send_all(tx, told)
                .await
        }
        _ => Ok(()),
    }
}

async fn begin(
    tx: &mut Tx,
    current: &Current,
    state: HealthState,
    results: &[CheckResult],
) -> Result<()> {
    let failed = results
        .iter()
        .filter(|r| r.passed == Some(false) && r.severity == Severity::Error);
    let failed: Vec<&CheckResult> = failed.collect();
    let summary = match current.model.freshness().filter(|_| failed.is_empty()) {
        Some(promised) => {
            format!(
                "The data is older than the promised {}.",
                contract::quantity::format_duration(promised)
            )
        }
        None => format!(
            "Failed: {}.",
            words::list(failed.iter().map(|result| &result.name))
        ),
    };
    // A check on a path that the contract does not have could concern anyone.
    let fields = current.model.fields();
    let known = |path: &&String| {
        fields
            .iter()
            .any(|at| contract::path::is_within(&at.path, path))
    };
    let paths: Vec<Option<&String>> = failed
        .iter()
        .map(|result| result.path.as_ref().filter(known))
        .collect();
    let mut subscriptions = subscriptions::all(tx, &current.id).await?;
    subscriptions.retain(|s| {
        paths.is_empty()
            || paths
                .iter()
                .any(|path| path.is_none_or(|path| s.reads(path)))
    });
    let mut told: Vec<String> = subscriptions.into_iter().map(|s| s.team).collect();
    told.dedup();
    told.push(current.owner.clone());

    let id = tx.next_number("incidents").await?;
    sql!(
        "INSERT INTO incidents (id, contract, state, cause, summary, teams, opened_at)
         VALUES ($1, $2, 'open', $3, $4, $5, $6)",
        id,
        current.id,
        state,
        summary,
        crate::store::Json(&told),
        tx.now
    )
    .run(tx)
    .await?;
    Notice::new(
        NoticeKind::Incident,
        &current.id,
        format!("{} is {}", current.title(), state.as_str()),
    )
    .text(summary)
    .send_all(tx, told)
    .await
}

impl Catalog {
    /// Newest first.
    pub async fn incidents(
        &self,
        actor: &Actor,
        filter: &IncidentFilter,
        paging: &Paging,
    ) -> Result<Page<Incident>> {
        let incidents = sql!(
            "SELECT i.*, c.title AS contract_title, c.owner
             FROM incidents i JOIN contracts c ON c.id = i.contract
             WHERE i.id < $1 [filters] ORDER BY i.id DESC LIMIT $2",
            paging.key(i64::MAX)?,
            paging.rows()
        )
        .filter("i.contract = ?", filter.contract.as_ref())
        .filter("i.state = ?", filter.state)
        .all(&mut self.browse(actor).await?)
        .await?;
        Ok(paging.page(incidents, |incident: &Incident| incident.id))
    }
}
