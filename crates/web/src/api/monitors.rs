//! The processes that check contracts on a schedule.

use api::{Assignment, Heartbeat, Page, PageQuery};
use catalog::Paging;
use catalog::monitors::{Monitor, MonitoredTask};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::caller::Caller;
use super::input::{Json, Path, Query};
use super::{Result, Routes};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_monitors))
        .routes(routes!(get_monitor, send_heartbeat))
        .routes(routes!(list_monitored_contracts))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct MonitorPath {
    /// The id that the monitor chose at its start.
    monitor: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct MonitorFilter {
    /// Only those that this team runs, or that take its contracts.
    team: Option<String>,
}

/// List the monitors
#[utoipa::path(get, path = "/monitors", tag = "Health", params(MonitorFilter, PageQuery), responses(
    (status = 200, description = "Those that are missed first, then by team and name.", body = Page<Monitor>),
))]
async fn list_monitors(
    Caller { catalog, actor, .. }: Caller,
    Query(filter): Query<MonitorFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Monitor>>> {
    let team = filter.team.as_deref();
    Ok(Json(catalog.monitors().list(&actor, team, &paging).await?))
}

/// Get a monitor
#[utoipa::path(get, path = "/monitors/{monitor}", tag = "Health", params(MonitorPath), responses(
    (status = 200, description = "Its state, and its last heartbeat.", body = Monitor),
))]
async fn get_monitor(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<MonitorPath>,
) -> Result<Json<Monitor>> {
    Ok(Json(catalog.monitors().get(&actor, &path.monitor).await?))
}

/// List what a monitor covers
#[utoipa::path(get, path = "/monitors/{monitor}/contracts", tag = "Health", params(MonitorPath, PageQuery), responses(
    (status = 200, description = "Each contract on each server, by id.", body = Page<MonitoredTask>),
))]
async fn list_monitored_contracts(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<MonitorPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<MonitoredTask>>> {
    let tasks = catalog.monitors().tasks(&actor, &path.monitor, &paging);
    Ok(Json(tasks.await?))
}

/// Send a monitor's heartbeat, and lease tasks
///
/// `countersign monitor` calls this, with the token of the contracts' owner or of a platform team.
#[utoipa::path(put, path = "/monitors/{monitor}", tag = "Health", params(MonitorPath), request_body = Heartbeat, responses(
    (status = 200, description = "What it is to do next.", body = Assignment),
))]
async fn send_heartbeat(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<MonitorPath>,
    Json(beat): Json<Heartbeat>,
) -> Result<Json<Assignment>> {
    let assignment = catalog.monitors().heartbeat(&actor, &path.monitor, &beat);
    Ok(Json(assignment.await?))
}
