//! Confluent Schema Registry's REST API, as Kafka clients expect it.

mod answer;
mod call;
mod input;
mod schemas;
mod settings;
mod subjects;

use axum::Router;
use axum::extract::OriginalUri;
use axum::http::{Method, StatusCode};
use axum::routing::{any, get, post, put};

use crate::AppState;
use answer::{Answer, Fault, json};
use call::Call;

/// Every route, under `base`: `/registry` beside the pages, or nothing on a port of its own.
pub(crate) fn router(base: &str) -> Router<AppState> {
    let routes = [
        ("/", get(about)),
        ("/contexts", get(contexts)),
        ("/schemas", get(schemas::list)),
        ("/schemas/types", get(schemas::types)),
        ("/schemas/ids/{id}", get(schemas::by_id)),
        ("/schemas/ids/{id}/schema", get(schemas::text)),
        ("/schemas/ids/{id}/subjects", get(schemas::subjects)),
        ("/schemas/ids/{id}/versions", get(schemas::versions)),
        ("/schemas/guids/{guid}", get(schemas::by_guid)),
        ("/schemas/guids/{guid}/ids", get(schemas::ids_of_guid)),
        ("/subjects", get(subjects::list)),
        (
            "/subjects/{subject}",
            post(subjects::look_up).delete(subjects::delete),
        ),
        ("/subjects/{subject}/metadata", get(subjects::with_metadata)),
        ("/subjects/{subject}/owner", put(subjects::hand_over)),
        (
            "/subjects/{subject}/versions",
            post(subjects::register).get(subjects::versions),
        ),
        (
            "/subjects/{subject}/versions/{number}",
            get(subjects::version).delete(subjects::delete_version),
        ),
        (
            "/subjects/{subject}/versions/{number}/schema",
            get(subjects::text),
        ),
        (
            "/subjects/{subject}/versions/{number}/referencedby",
            get(subjects::referenced_by),
        ),
        (
            "/compatibility/subjects/{subject}/versions",
            post(subjects::test),
        ),
        (
            "/compatibility/subjects/{subject}/versions/{number}",
            post(subjects::test),
        ),
        ("/config", settings::config()),
        ("/config/{subject}", settings::config()),
        ("/mode", settings::mode()),
        ("/mode/{subject}", settings::mode()),
        ("/{*rest}", any(unknown_route)),
    ];
    let mut router = Router::new();
    for (path, methods) in routes {
        // Confluent's server ignores a slash at the end, and Java's client sends one.
        if !matches!(path, "/" | "/{*rest}") {
            router = router.route(&format!("{base}{path}/"), methods.clone());
        }
        router = router.route(&format!("{base}{path}"), methods);
    }
    if !base.is_empty() {
        router = router.route(base, get(about));
    }
    router.method_not_allowed_fallback(wrong_method)
}

/// Tools ask this to see whether the address and the token are right.
async fn about(_: Call) -> Answer {
    json(&serde_json::Map::new())
}

/// There is the default context and no other.
async fn contexts(_: Call) -> Answer {
    json(&["."])
}

async fn wrong_method(method: Method, OriginalUri(uri): OriginalUri) -> Fault {
    let message = format!("`{}` does not take {method}.", uri.path());
    Fault::plain(StatusCode::METHOD_NOT_ALLOWED, message)
}

/// Newer serializers try routes of Confluent Cloud first, and go on if they get 404.
async fn unknown_route(OriginalUri(uri): OriginalUri) -> Fault {
    let path = uri.path();
    let message = format!("There is no route `{path}`. A `/` in a subject is written `%2F`.");
    Fault::plain(StatusCode::NOT_FOUND, message)
}
