//! Results of checks, and incidents.

use axum::http::StatusCode;
use catalog::health::{CheckResult, Incident, IncidentFilter, NewRun, Run};
use catalog::{Page, Paging};
use utoipa_axum::routes;

use super::caller::Caller;
use super::contracts::ContractPath;
use super::input::{Json, Path, Query};
use super::{Result, Routes};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_runs, report_run))
        .routes(routes!(list_checks))
        .routes(routes!(list_incidents))
}

/// Report a run of checks
///
/// For the owner or a platform team. A report that is sent twice counts once.
#[utoipa::path(post, path = "/contracts/{id}/runs", tag = "Health", params(ContractPath), request_body = NewRun, responses(
    (status = 201, description = "Recorded.", body = Run),
))]
async fn report_run(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<ContractPath>,
    Json(new): Json<NewRun>,
) -> Result<(StatusCode, Json<Run>)> {
    let run = catalog.report_run(&actor, &path.id, &new).await?;
    Ok((StatusCode::CREATED, Json(run)))
}

/// List a contract's runs
#[utoipa::path(get, path = "/contracts/{id}/runs", tag = "Health", params(ContractPath, Paging), responses(
    (status = 200, description = "The last to arrive first.", body = Page<Run>),
))]
async fn list_runs(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<ContractPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Run>>> {
    Ok(Json(catalog.runs(&actor, &path.id, &paging).await?))
}

/// List the results that count for a contract's health
#[utoipa::path(get, path = "/contracts/{id}/checks", tag = "Health", params(ContractPath, Paging), responses(
    (status = 200, description = "The newest result of each check, failed ones first.", body = Page<CheckResult>),
))]
async fn list_checks(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<ContractPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<CheckResult>>> {
    let results = catalog.check_results(&actor, &path.id).await?;
    Ok(Json(paging.slice(results)?))
}

/// List incidents
#[utoipa::path(get, path = "/incidents", tag = "Health", params(IncidentFilter, Paging), responses(
    (status = 200, description = "Newest first.", body = Page<Incident>),
))]
async fn list_incidents(
    Caller { catalog, actor, .. }: Caller,
    Query(filter): Query<IncidentFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Incident>>> {
    Ok(Json(catalog.incidents(&actor, &filter, &paging).await?))
}
