//! DataHub, OpenMetadata and Atlan, which show the contracts on their tables.

use api::{Page, PageQuery};
use axum::http::StatusCode;
use catalog::Paging;
use catalog::destinations::{
    Destination, DestinationChange, DestinationTest, NewDestination, UnmatchedTable,
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::caller::Caller;
use super::input::{Json, Path, Query};
use super::{Result, Routes};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_destinations, add_destination))
        .routes(routes!(
            get_destination,
            change_destination,
            remove_destination
        ))
        .routes(routes!(test_destination))
        .routes(routes!(resend_to_destination))
        .routes(routes!(list_destination_unmatched))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct DestinationPath {
    /// The destination's id.
    id: i64,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Removal {
    /// Remove it at once, and leave there what it shows.
    keep: Option<bool>,
}

/// List the destinations
#[utoipa::path(get, path = "/destinations", tag = "Destinations", params(PageQuery), responses(
    (status = 200, description = "Without their tokens.", body = Page<Destination>),
    (status = 403, description = "Only an admin sees them."),
))]
async fn list_destinations(
    Caller { catalog, actor, .. }: Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Destination>>> {
    Ok(Json(catalog.destinations().list(&actor, &paging).await?))
}

/// Add a destination
///
/// For an admin. The first fill starts at once.
#[utoipa::path(post, path = "/destinations", tag = "Destinations", request_body = NewDestination, responses(
    (status = 201, description = "Added.", body = Destination),
    (status = 409, description = "One has this address already, or there are 20."),
))]
async fn add_destination(
    Caller {
        catalog,
        actor,
        settings,
    }: Caller,
    Json(new): Json<NewDestination>,
) -> Result<(StatusCode, Json<Destination>)> {
    let adding = catalog.destinations().add(&actor, &new, &settings.courier);
    Ok((StatusCode::CREATED, Json(adding.await?)))
}

/// Get a destination
#[utoipa::path(get, path = "/destinations/{id}", tag = "Destinations", params(DestinationPath), responses(
    (status = 200, description = "Its settings, how far it is, and its last error.", body = Destination),
    (status = 403, description = "Only an admin sees it."),
))]
async fn get_destination(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<DestinationPath>,
) -> Result<Json<Destination>> {
    Ok(Json(catalog.destinations().get(&actor, path.id).await?))
}

/// Change, pause or resume a destination
///
/// Other settings match and send everything again.
#[utoipa::path(patch, path = "/destinations/{id}", tag = "Destinations", params(DestinationPath), request_body = DestinationChange, responses(
    (status = 200, description = "As it is now.", body = Destination),
    (status = 409, description = "Another has this address, or it is being removed and cannot be paused."),
))]
async fn change_destination(
    Caller {
        catalog,
        actor,
        settings,
    }: Caller,
    Path(path): Path<DestinationPath>,
    Json(change): Json<DestinationChange>,
) -> Result<Json<Destination>> {
    let area = catalog.destinations();
    Ok(Json(
        area.change(&actor, path.id, &change, &settings.courier)
            .await?,
    ))
}

/// Remove a destination
///
/// It is listed as `removing` until all that it shows is taken back.
#[utoipa::path(delete, path = "/destinations/{id}", tag = "Destinations", params(DestinationPath, Removal), responses(
    (status = 204, description = "It is gone, or on its way."),
    (status = 409, description = "It is being removed already."),
))]
async fn remove_destination(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<DestinationPath>,
    Query(removal): Query<Removal>,
) -> Result<StatusCode> {
    let keep = removal.keep.unwrap_or_default();
    catalog.destinations().remove(&actor, path.id, keep).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Test the connection
///
/// Makes one search there and waits for it. It writes nothing.
#[utoipa::path(post, path = "/destinations/{id}/test", tag = "Destinations", params(DestinationPath), responses(
    (status = 200, description = "The outcome, also if the search failed.", body = DestinationTest),
))]
async fn test_destination(
    Caller {
        catalog,
        actor,
        settings,
    }: Caller,
    Path(path): Path<DestinationPath>,
) -> Result<Json<DestinationTest>> {
    let test = catalog
        .destinations()
        .test(&actor, path.id, &settings.courier);
    Ok(Json(test.await?))
}

/// Send everything again
///
/// Matches every table again, and writes what differs.
#[utoipa::path(post, path = "/destinations/{id}/resend", tag = "Destinations", params(DestinationPath), responses(
    (status = 200, description = "It is on its way.", body = Destination),
    (status = 409, description = "It is being removed."),
))]
async fn resend_to_destination(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<DestinationPath>,
) -> Result<Json<Destination>> {
    Ok(Json(catalog.destinations().resend(&actor, path.id).await?))
}

/// List the tables that a destination does not show
#[utoipa::path(get, path = "/destinations/{id}/unmatched", tag = "Destinations", params(DestinationPath, PageQuery), responses(
    (status = 200, description = "By contract, each with its problem.", body = Page<UnmatchedTable>),
    (status = 403, description = "Only an admin sees them."),
))]
async fn list_destination_unmatched(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<DestinationPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<UnmatchedTable>>> {
    Ok(Json(
        catalog
            .destinations()
            .unmatched(&actor, path.id, &paging)
            .await?,
    ))
}
