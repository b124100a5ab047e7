//! The HTTP API, under `/api/v1`. One list of routes gives both the router and the OpenAPI document.

mod answers;
mod apply;
mod audit;
mod built_tables;
mod caller;
mod change_requests;
mod change_sets;
mod channels;
mod commit_statuses;
mod contracts;
mod coverage;
mod datacontract_cli;
mod description;
mod destinations;
mod export;
mod files;
mod gate;
mod glossary;
mod governance;
mod health;
mod held_notices;
mod impact;
mod inbox;
mod incidents;
mod input;
mod lineage_batches;
mod links;
mod monitors;
mod monte_carlo;
mod ownership;
mod parameters;
mod people;
mod pii_reviews;
mod problem;
mod products;
mod proposals;
mod publishing;
mod purging;
mod readers;
mod releases;
mod results;
mod search;
mod subscriptions;
mod teams;
mod uploads;

use std::sync::LazyLock;

use axum::Router;
use axum::extract::OriginalUri;
use axum::http::{HeaderName, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use tower_http::set_header::SetResponseHeaderLayer;
use utoipa::openapi::OpenApi;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::AppState;
use input::Json;
use problem::Problem;

const BASE: &str = "/api/v1";

type Routes = OpenApiRouter<AppState>;
type Result<T> = std::result::Result<T, Problem>;

fn routes() -> Routes {
    let routes = Routes::new()
        .merge(contracts::routes())
        .merge(export::routes())
        .merge(search::routes())
        .merge(impact::routes())
        .merge(built_tables::routes())
        .merge(coverage::routes())
        .merge(glossary::routes())
        .merge(products::routes())
        .merge(ownership::routes())
        .merge(purging::routes())
        .merge(publishing::routes())
        .merge(gate::routes())
        .merge(files::routes())
        .merge(subscriptions::routes())
        .merge(readers::routes())
        .merge(proposals::routes())
        .merge(answers::routes())
        .merge(releases::routes())
        .merge(change_sets::routes())
        .merge(commit_statuses::routes())
        .merge(change_requests::routes())
        .merge(inbox::routes())
        .merge(channels::routes())
        .merge(held_notices::routes())
        .merge(destinations::routes())
        .merge(health::routes())
        .merge(monitors::routes())
        .merge(monte_carlo::routes())
        .merge(incidents::routes())
        .merge(results::routes())
        .merge(lineage_batches::routes())
        .merge(pii_reviews::routes())
        .merge(governance::routes())
        .merge(teams::routes())
        .merge(apply::routes())
        .merge(people::routes())
        .merge(audit::routes())
        .routes(routes!(get_openapi));
    Routes::new().nest(BASE, routes)
}

pub(crate) fn router() -> Router<AppState> {
    // By this a client tells a refusal from the error of a proxy, or of a wrong address.
    let signature = SetResponseHeaderLayer::overriding(
        HeaderName::from_static("countersign-version"),
        HeaderValue::from_static(env!("CARGO_PKG_VERSION")),
    );
    Router::from(routes())
        .merge(datacontract_cli::router())
        .merge(monte_carlo::webhook())
        .route("/mcp", axum::routing::post(assist))
        .method_not_allowed_fallback(wrong_method)
        .route_layer(signature)
        .route("/api/{*rest}", any(unknown_route))
}

pub(crate) fn openapi() -> OpenApi {
    description::complete(routes().into_openapi())
}

/// Describe this API
///
/// The only route that needs no token.
#[utoipa::path(get, path = "/openapi.json", tag = "About", security(()), responses(
    (status = 200, description = "The OpenAPI document.", body = Object),
))]
async fn get_openapi() -> Json<&'static OpenApi> {
    static DOCUMENT: LazyLock<OpenApi> = LazyLock::new(openapi);
    Json(&DOCUMENT)
}

async fn assist(caller: caller::Caller, request: axum::extract::Request) -> Response {
    let assistant = crate::mcp::Assistant {
        catalog: caller.catalog,
        actor: caller.actor,
        settings: caller.settings,
    };
    assistant.answer(request).await
}

/// A problem document, for a refusal that no route makes.
pub(crate) fn refusal(status: StatusCode, detail: &str) -> Response {
    Problem::new(status, detail).into_response()
}

async fn wrong_method(method: Method, OriginalUri(uri): OriginalUri) -> Problem {
    let path = uri.path();
    let detail = format!("`{path}` does not take {method}. The Allow header lists what it takes.");
    Problem::new(StatusCode::METHOD_NOT_ALLOWED, detail)
}

async fn unknown_route(OriginalUri(uri): OriginalUri) -> Problem {
    let detail = format!("There is no route `{}`.", uri.path());
    Problem::new(StatusCode::NOT_FOUND, detail).hint(format!(
        "{BASE}/openapi.json lists the routes. A `/` in an id or a name is written `%2F`."
    ))
}
