//! The Countersign server: pages and the HTTP API over one catalog.

mod api;
mod assets;
mod background;
mod calendar;
mod csv;
mod delivery;
pub mod demo;
mod gauges;
mod layers;
mod live;
mod mcp;
mod pages;
mod probes;
mod records;
mod recover;
mod registry;
mod sign_on;
mod status;

use std::sync::Arc;

use axum::Router;
use catalog::Catalog;
use catalog::notifications::Courier;
use tokio::net::TcpListener;

pub use assets::has_editor;
pub use delivery::DeliveryFlags;
pub use recover::RecoverAdmin;
pub use sign_on::{SignOn, SignOnFlags};

#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// The address under which people reach the server, without a closing slash.
    pub public_url: String,
    /// Lets anyone browse the catalog's pages.
    pub public_read: bool,
    /// Offers the demo's one-click sign-in.
    pub demo: bool,
    pub admin_token: Option<String>,
    /// Sends notices by mail, chat and webhook.
    pub courier: Courier,
    /// The identity provider. With one, passwords are for admins alone.
    pub sign_on: Option<Arc<SignOn>>,
}

#[derive(Clone)]
struct AppState {
    catalog: Catalog,
    settings: Arc<Settings>,
    live: Arc<live::Live>,
}

impl AppState {
    fn new(catalog: Catalog, settings: Settings) -> Self {
        Self {
            catalog,
            settings: Arc::new(settings),
            live: Arc::default(),
        }
    }
}

/// Serves, and does the timed work, until `shutdown` resolves.
pub async fn serve(
    listener: TcpListener,
    catalog: Catalog,
    settings: Settings,
    shutdown: impl Future<Output = ()> + Send + 'static,
) -> std::io::Result<()> {
    let registered = settings.courier.register(&catalog).await;
    registered.map_err(std::io::Error::other)?;
    let noted = catalog.set_sign_on(settings.sign_on.is_some()).await;
    noted.map_err(std::io::Error::other)?;
    let state = AppState::new(catalog, settings);
    let live = state.live.clone();
    let shutdown = async move {
        shutdown.await;
        live.close();
    };
    let _background = background::start(&state);
    axum::serve(listener, routes(state))
        .with_graceful_shutdown(shutdown)
        .await
}

/// Every route, without the timed work.
pub fn router(catalog: Catalog, settings: Settings) -> Router {
    routes(AppState::new(catalog, settings))
}

/// The schema registry alone, at the root, for clients that take no path in its address.
pub fn registry_router(catalog: Catalog, settings: Settings) -> Router {
    layers::around(registry::router("").with_state(AppState::new(catalog, settings)))
}

fn routes(state: AppState) -> Router {
    let router = Router::new()
        .merge(api::router())
        .merge(assets::router())
        .merge(calendar::router())
        .merge(probes::router())
        .merge(registry::router("/registry"))
        .merge(pages::router(&state))
        .with_state(state);
    layers::around(router)
}

/// Logs to standard error: our own notes, and only the errors of libraries.
pub fn start_logging() {
    use tracing::Level;
    use tracing_subscriber::prelude::*;

    let ours = [("server", Level::INFO), ("catalog", Level::INFO)];
    let filter = tracing_subscriber::filter::Targets::new()
        .with_default(Level::ERROR)
        .with_targets(ours);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(lines)
        .with(filter)
        .init();
}
