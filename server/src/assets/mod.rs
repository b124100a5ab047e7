//! The CSS, script and wasm inside the binary. Their addresses hold a hash of their content.

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;

use crate::AppState;

pub(crate) const FOLDER: &str = concat!("/assets/", env!("ASSETS_HASH"));

const WASM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/islands_bg.wasm"));

/// A build without the wasm target has no islands to wake.
const BOOT: &[u8] = if WASM.is_empty() {
    b""
} else {
    include_bytes!("boot.js")
};

const FILES: [(&str, &str, &[u8]); 7] = [
    (
        "app.css",
        "text/css; charset=utf-8",
        include_bytes!(concat!(env!("OUT_DIR"), "/app.css")),
    ),
    ("boot.js", "text/javascript", BOOT),
    ("graph.js", "text/javascript", include_bytes!("graph.js")),
    (
        "islands.js",
        "text/javascript",
        include_bytes!(concat!(env!("OUT_DIR"), "/islands.js")),
    ),
    ("islands.wasm", "application/wasm", WASM),
    ("search.js", "text/javascript", include_bytes!("search.js")),
    ("icon.svg", "image/svg+xml", include_bytes!("icon.svg")),
];

pub(crate) fn router() -> Router<AppState> {
    FILES
        .into_iter()
        .fold(Router::new(), |router, (name, kind, content)| {
            let headers = [
                (CONTENT_TYPE, kind),
                (CACHE_CONTROL, "public, max-age=31536000, immutable"),
            ];
            router.route(
                &format!("{FOLDER}/{name}"),
                get(move || async move { (headers, content) }),
            )
        })
}
