//! Whom a change would reach.

use api::PageQuery;
use catalog::Paging;
use catalog::lineage::Impact;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::caller::Caller;
use super::contracts::ContractPath;
use super::input::{Json, Path, Query};
use super::{Result, Routes};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(get_impact))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ImpactQuery {
    /// The path of a field or object, or the end of it. The whole contract unless given.
    field: Option<String>,
    /// The `fields_next` of the answer before.
    fields_cursor: Option<String>,
}

/// Ask whom a change to a field would reach
///
/// `limit` and `cursor` page through `downstream`. `limit` and `fields_cursor` page through
/// `fields`, of which 1,000 come at once unless `limit` is given.
#[utoipa::path(get, path = "/contracts/{id}/impact", tag = "Contracts", params(ContractPath, ImpactQuery, PageQuery), responses(
    (status = 200, description = "The teams hit directly, the contracts further down, and the fields computed from it.", body = Impact),
))]
async fn get_impact(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<ContractPath>,
    Query(query): Query<ImpactQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<Impact>> {
    let field = query.field.as_deref();
    let of_fields = Paging {
        limit: paging.limit,
        cursor: query.fields_cursor.clone(),
    };
    Ok(Json(
        catalog
            .lineage()
            .impact_from(&actor, &path.id, field, &paging, &of_fields)
            .await?,
    ))
}
