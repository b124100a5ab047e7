//! What earlier runs of `discover` have found, for the next.

use api::{BuiltTable, Page, PageQuery};
use catalog::Paging;
use utoipa_axum::routes;

use super::caller::Caller;
use super::input::{Json, Query};
use super::{Result, Routes};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list_built_tables))
}

/// List the tables without a contract that are built from contracts
///
/// A table that two sources build comes once for each.
#[utoipa::path(get, path = "/built-tables", tag = "Contracts", params(PageQuery), responses(
    (status = 200, description = "Each with the fields that its columns come from.", body = Page<BuiltTable>),
))]
async fn list_built_tables(
    Caller { catalog, actor, .. }: Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<BuiltTable>>> {
    Ok(Json(catalog.lineage().built_tables(&actor, &paging).await?))
}
