//! Removing a secret that publishing did not know for one.

use catalog::purging::Purged;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::caller::Caller;
use super::contracts::ContractPath;
use super::input::{Json, Path};
use super::{Result, Routes};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(purge_value))
}

#[derive(Deserialize, ToSchema)]
struct Purge {
    /// The secret or personal value, of 6 to 4,096 characters.
    value: String,
}

/// Purge a value from all that is stored about a contract
///
/// For the owner or an admin. `REDACTED` takes its place in every version, proposal, change, notice,
/// comment and error. It cannot be undone. A value that is part of a name, or of a promise of the
/// current version or an open proposal, is refused.
#[utoipa::path(post, path = "/contracts/{id}/purge", tag = "Contracts", params(ContractPath), request_body = Purge, responses(
    (status = 200, description = "How many texts held the value.", body = Purged),
    (status = 409, description = "The contract changed meanwhile."),
))]
async fn purge_value(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<ContractPath>,
    Json(purge): Json<Purge>,
) -> Result<Json<Purged>> {
    Ok(Json(
        catalog
            .purging()
            .purge(&actor, &path.id, &purge.value)
            .await?,
    ))
}
