//! What a load balancer or a monitor asks. None of it needs a sign-in.

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use crate::AppState;

pub(crate) fn router() -> Router<AppState> {
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
}

async fn ready(State(state): State<AppState>) -> (StatusCode, &'static str) {
    match state.catalog.ping().await {
        Ok(()) => (StatusCode::OK, "ready\n"),
        Err(_) => (
            StatusCode::SERVICE_UNAVAILABLE,
            "the database is not available\n",
        ),
    }
}

/// Prometheus's text format.
async fn metrics(State(state): State<AppState>, headers: HeaderMap) -> Response {
    let events = state.catalog.last_event().await.ok();
    let mut text = format!(
        "# HELP countersign_database_up Whether the database answers.\n\
         # TYPE countersign_database_up gauge\n\
         countersign_database_up {}\n",
        u8::from(events.is_some())
    );
    text.extend(events.map(|events| {
        format!(
            "# HELP countersign_events_total Events in the audit log.\n\
             # TYPE countersign_events_total counter\n\
             countersign_events_total {events}\n"
        )
    }));
    if events.is_some() {
        text.extend(crate::gauges::health(&state, &headers).await);
    }
    ([(CONTENT_TYPE, "text/plain; version=0.0.4")], text).into_response()
}
