//! May this ship today?

use api::{ComparisonResult, FoundSchema, GateResult, PublishQuery};
use utoipa_axum::routes;

use super::caller::Caller;
use super::contracts::ContractPath;
use super::input::{Json, Path, Query};
use super::publishing::publish_request;
use super::uploads::{Document, Upload};
use super::{Result, Routes};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(gate))
        .routes(routes!(gate_against))
}

/// Ask whether a document may ship today
///
/// Takes what a publish takes, and writes nothing. A read-only token of the owner may ask.
#[utoipa::path(post, path = "/gate", tag = "Publishing", params(PublishQuery),
    request_body(content = String, content_type = "application/yaml", description = "The contract, as YAML or JSON."),
    responses(
        (status = 200, description = "`passed` is whether a publish would make it current.", body = GateResult),
        (status = 422, description = "The document cannot be read, or its version is too low."),
    ),
)]
async fn gate(
    caller: Caller,
    Query(query): Query<PublishQuery>,
    Upload(source): Document,
) -> Result<Json<GateResult>> {
    let verdict = caller
        .catalog
        .publishing()
        .gate(&caller.actor, &publish_request(query, source))
        .await?;
    Ok(Json(caller.link_verdict(verdict)))
}

/// Ask whether a migrated schema may ship today
///
/// Compares the contract with the tables of a database or a dbt project, as `countersign import`
/// writes them. Writes nothing.
#[utoipa::path(post, path = "/contracts/{id}/gate", tag = "Publishing", params(ContractPath), request_body = FoundSchema, responses(
    (status = 200, description = "`passed` is whether every team that it breaks has agreed.", body = ComparisonResult),
    (status = 422, description = "The schema cannot be read, or says too little to tell."),
))]
async fn gate_against(
    caller: Caller,
    Path(path): Path<ContractPath>,
    Json(found): Json<FoundSchema>,
) -> Result<Json<ComparisonResult>> {
    let comparison = caller
        .catalog
        .publishing()
        .gate_against(&caller.actor, &path.id, &found)
        .await?;
    Ok(Json(caller.link_comparison(comparison)))
}
