//! The pages' routes. A handler loads plain data and hands it to a view of `app`.
//! A form answers 303 when it worked, and comes back filled in when it did not.

mod browse;
mod change_sets;
mod channels;
mod contract;
mod coverage;
mod destinations;
mod editor;
mod failure;
mod form;
mod glossary;
mod governance;
mod health;
mod held_notices;
mod home;
mod incidents;
mod lineage;
mod monitors;
mod monte_carlo;
mod once;
mod paging;
mod people;
mod products;
mod proposals;
mod publish;
mod readers;
mod receipt;
mod registry;
mod requests;
mod sessions;
mod sign_in;
mod sign_on;
mod subscribe;
mod suggestions;
mod suspects;
mod team_settings;
mod teams;
mod upload;
mod visit;

use axum::Router;
use axum::middleware::from_fn_with_state;
use tower_http::csrf::CsrfLayer;

use crate::AppState;
use failure::{Failure, PageResult};
use form::Form;
use visit::Visit;

/// Room for the largest contract as text and as a file, so that the catalog gets to say what is
/// wrong with one that is somewhat too large.
const LARGE_FORM: usize = 5 * ::contract::MAX_DOCUMENT_BYTES;

pub(crate) fn router(state: &AppState) -> Router<AppState> {
    let cross_site = CsrfLayer::new()
        .add_trusted_origin(&state.settings.public_url)
        .unwrap_or_default();
    Router::new()
        .merge(browse::routes())
        .merge(change_sets::routes())
        .merge(channels::routes())
        .merge(contract::routes())
        .merge(coverage::routes())
        .merge(editor::routes())
        .merge(glossary::routes())
        .merge(governance::routes())
        .merge(health::routes())
        .merge(held_notices::routes())
        .merge(destinations::routes())
        .merge(home::routes())
        .merge(incidents::routes())
        .merge(lineage::routes())
        .merge(monitors::routes())
        .merge(monte_carlo::routes())
        .merge(people::routes())
        .merge(products::routes())
        .merge(proposals::routes())
        .merge(publish::routes())
        .merge(readers::routes())
        .merge(registry::routes())
        .merge(requests::routes())
        .merge(sign_in::routes())
        .merge(sign_on::routes())
        .merge(subscribe::routes())
        .merge(suggestions::routes())
        .merge(suspects::routes())
        .merge(team_settings::routes())
        .merge(teams::routes())
        .fallback(async || axum::http::StatusCode::NOT_FOUND)
        .layer(cross_site)
        .layer(from_fn_with_state(state.clone(), failure::as_page))
        .layer(sessions::layer(state))
        .layer(from_fn_with_state(state.clone(), once::guard))
}
