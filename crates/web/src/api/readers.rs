//! Readers that nobody registered: reporting them, looking at them, and deciding on them.

use api::{Discovered, Discovery, DiscoveryQuery, Outline, Page, PageQuery};
use axum::extract::Request;
use catalog::discovery::{ReaderDecision, require_reporter};
use catalog::readers::{ContractUsage, KnownReader, ReaderDifference, ReaderFilter};
use catalog::{Error, Paging};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::caller::Caller;
use super::contracts::ContractPath;
use super::input::{Json, Path, Query, parse_object};
use super::teams::TeamPath;
use super::uploads::{MIB, unpacked};
use super::{Result, Routes};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_outlines))
        .routes(routes!(report_discovery))
        .routes(routes!(list_discovered_readers))
        .routes(routes!(get_discovered_reader))
        .routes(routes!(decide_on_readers))
        .routes(routes!(get_usage))
        .routes(routes!(list_reader_differences))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct ReaderPath {
    /// The reader's id.
    number: i64,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct UsageQuery {
    /// Only the field with this path, and all its readers.
    field: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct DecidedReaders {
    /// How many readers it was about, with the same ones in other sources.
    readers: usize,
}

/// List the tables and fields of every contract
///
/// What `countersign discover` matches queries against.
#[utoipa::path(get, path = "/outlines", tag = "Subscriptions", params(PageQuery), responses(
    (status = 200, description = "By id.", body = Page<Outline>),
))]
async fn list_outlines(
    Caller { catalog, actor, .. }: Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Outline>>> {
    Ok(Json(catalog.readers().outlines(&actor, &paging).await?))
}

/// Report the readers of one source
///
/// Up to 128 MiB. The body may have `Content-Encoding: gzip`. Sending it again changes nothing.
#[utoipa::path(post, path = "/discoveries", tag = "Subscriptions", params(DiscoveryQuery), request_body = Discovery, responses(
    (status = 200, description = "Each reader with its team, and what was not taken.", body = Discovered),
))]
async fn report_discovery(
    Caller { catalog, actor, .. }: Caller,
    Query(query): Query<DiscoveryQuery>,
    request: Request,
) -> Result<Json<Discovered>> {
    require_reporter(&actor)?;
    let body = unpacked::<{ 128 * MIB }>(request).await?;
    let parsed = tokio::task::spawn_blocking(move || parse_object::<Discovery>(&body)).await;
    let discovery = parsed.map_err(Error::from)??;
    let report = catalog.discovery().report(&actor, &discovery, &query);
    Ok(Json(Box::pin(report).await?))
}

/// List discovered readers
#[utoipa::path(get, path = "/readers", tag = "Subscriptions", params(ReaderFilter, PageQuery), responses(
    (status = 200, description = "Oldest first.", body = Page<KnownReader>),
))]
async fn list_discovered_readers(
    Caller { catalog, actor, .. }: Caller,
    Query(filter): Query<ReaderFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<KnownReader>>> {
    Ok(Json(
        catalog.readers().list(&actor, &filter, &paging).await?,
    ))
}

/// Get a discovered reader
#[utoipa::path(get, path = "/readers/{number}", tag = "Subscriptions", params(ReaderPath), responses(
    (status = 200, description = "The reader.", body = KnownReader),
))]
async fn get_discovered_reader(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<ReaderPath>,
) -> Result<Json<KnownReader>> {
    Ok(Json(catalog.readers().get(&actor, path.number).await?))
}

/// Adopt, mute, claim or set aside readers
#[utoipa::path(post, path = "/readers/decisions", tag = "Subscriptions", request_body = ReaderDecision, responses(
    (status = 200, description = "Done, or already so.", body = DecidedReaders),
    (status = 409, description = "A reader has another team, or none. Nothing was changed."),
))]
async fn decide_on_readers(
    Caller { catalog, actor, .. }: Caller,
    Json(decision): Json<ReaderDecision>,
) -> Result<Json<DecidedReaders>> {
    let readers = Box::pin(catalog.discovery().decide(&actor, &decision)).await?;
    Ok(Json(DecidedReaders { readers }))
}

/// Show how each field is read
///
/// By whom, how often and when last; which fields nobody has read; and from which sources that is known.
#[utoipa::path(get, path = "/contracts/{id}/usage", tag = "Subscriptions", params(ContractPath, UsageQuery, PageQuery), responses(
    (status = 200, description = "The fields of the current version, in its order.", body = ContractUsage),
))]
async fn get_usage(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<ContractPath>,
    Query(UsageQuery { field }): Query<UsageQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<ContractUsage>> {
    let readers = catalog.readers();
    let usage = readers.usage(&actor, &path.id, field.as_deref(), &paging);
    Ok(Json(usage.await?))
}

/// List where a team's subscriptions differ from what it reads
#[utoipa::path(get, path = "/teams/{slug}/reader-differences", tag = "Subscriptions", params(TeamPath, PageQuery), responses(
    (status = 200, description = "By contract.", body = Page<ReaderDifference>),
))]
async fn list_reader_differences(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<TeamPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<ReaderDifference>>> {
    let differences = catalog.readers().differences(&actor, &path.slug, &paging);
    Ok(Json(differences.await?))
}
