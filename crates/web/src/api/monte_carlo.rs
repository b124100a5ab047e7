//! Monte Carlo's webhook, its secret and its alerts.

use api::{Page, PageQuery};
use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use catalog::monte_carlo::{Alert, AlertFilter, NewWebhookSecret, Webhook};
use catalog::{Error, Paging, links};
use serde_json::{Value, json};
use utoipa_axum::routes;

use super::caller::Caller;
use super::input::{Json, Query};
use super::uploads::{MIB, Upload};
use super::{Result, Routes};
use crate::AppState;

const MAX_MESSAGE_BYTES: usize = 2 * MIB;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(
            get_monte_carlo,
            set_up_monte_carlo,
            switch_off_monte_carlo
        ))
        .routes(routes!(list_monte_carlo_alerts))
}

/// Monte Carlo sends no token. Its signature stands for one.
pub(super) fn webhook() -> Router<AppState> {
    Router::new().route(links::MONTE_CARLO_WEBHOOK, post(receive))
}

async fn receive(
    State(state): State<AppState>,
    headers: HeaderMap,
    Upload(body): Upload<MAX_MESSAGE_BYTES>,
) -> Result<Json<Value>> {
    let signature = headers.get("x-mcd-signature");
    let signature = signature.map(|own| String::from_utf8_lossy(own.as_bytes()).into_owned());
    // An alert on many tables must reach all of them, also if Monte Carlo stops waiting.
    let work =
        tokio::spawn(async move { state.catalog.monte_carlo().receive(body, signature).await });
    let outcome = work.await.map_err(Error::from)??;
    Ok(Json(json!({"outcome": outcome})))
}

/// Ask whether Monte Carlo's webhook is on
#[utoipa::path(get, path = "/monte-carlo", tag = "Health", responses(
    (status = 200, description = "Since when. Never the secret.", body = Webhook),
))]
async fn get_monte_carlo(Caller { catalog, actor, .. }: Caller) -> Result<Json<Webhook>> {
    Ok(Json(catalog.monte_carlo().webhook(&actor).await?))
}

/// Set the secret of Monte Carlo's webhook
///
/// For an admin. Monte Carlo then posts to `/api/webhooks/monte-carlo`. An earlier secret stops working.
#[utoipa::path(put, path = "/monte-carlo", tag = "Health", request_body = NewWebhookSecret, responses(
    (status = 200, description = "With the secret, if the server made it. It is not shown again.", body = Webhook),
))]
async fn set_up_monte_carlo(
    Caller { catalog, actor, .. }: Caller,
    Json(new): Json<NewWebhookSecret>,
) -> Result<Json<Webhook>> {
    Ok(Json(catalog.monte_carlo().set_secret(&actor, &new).await?))
}

/// Switch Monte Carlo's webhook off
///
/// For an admin. An open alert counts until its check is retired.
#[utoipa::path(delete, path = "/monte-carlo", tag = "Health", responses(
    (status = 204, description = "It is off."),
    (status = 409, description = "It was not on."),
))]
async fn switch_off_monte_carlo(Caller { catalog, actor, .. }: Caller) -> Result<StatusCode> {
    catalog.monte_carlo().switch_off(&actor).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List Monte Carlo's alerts
#[utoipa::path(get, path = "/monte-carlo/alerts", tag = "Health", params(AlertFilter, PageQuery), responses(
    (status = 200, description = "The newest first, each with what it has matched.", body = Page<Alert>),
))]
async fn list_monte_carlo_alerts(
    Caller { catalog, actor, .. }: Caller,
    Query(filter): Query<AlertFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Alert>>> {
    Ok(Json(
        catalog
            .monte_carlo()
            .alerts(&actor, filter, &paging)
            .await?,
    ))
}
