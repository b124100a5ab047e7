//! May this ship today?

use utoipa_axum::routes;

use super::caller::Caller;
use super::input::{Json, Query};
use super::links::GateResult;
use super::publishing::PublishQuery;
use super::uploads::{Document, Upload};
use super::{Result, Routes};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(gate))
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
        .gate(&caller.actor, &query.with(source))
        .await?;
    Ok(Json(GateResult::new(&caller, verdict)))
}
