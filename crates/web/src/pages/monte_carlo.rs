//! Monte Carlo's alerts, and the secret of its webhook.

use app::pages::monte_carlo::{MonteCarloPage, page};
use axum::Router;
use axum::routing::{get, post};
use catalog::links;
use catalog::monte_carlo::{AlertFilter, NewWebhookSecret};

use super::{Form, PageResult, Visit};
use crate::AppState;

pub(super) fn routes() -> Router<AppState> {
    Router::new()
        .route("/monte-carlo", get(async |visit| show(visit, None).await))
        .route("/monte-carlo/secret", post(make_secret))
        .route("/monte-carlo/off", post(switch_off))
}

async fn show(visit: Visit, new_secret: Option<String>) -> PageResult {
    let (area, actor) = (visit.catalog.monte_carlo(), &visit.actor);
    let filter = AlertFilter {
        unmatched: visit.query.get("show") == "unmatched",
    };
    let data = MonteCarloPage {
        since: area.webhook(actor).await?.since,
        url: format!(
            "{}{}",
            visit.settings.public_url,
            links::MONTE_CARLO_WEBHOOK
        ),
        new_secret,
        filter,
        alerts: area.alerts(actor, filter, &visit.paging()).await?,
    };
    visit.render(|frame| page(frame, &data)).await
}

/// The secret comes with the page itself, since a redirect would have to store it.
async fn make_secret(visit: Visit) -> PageResult {
    let new = NewWebhookSecret::default();
    match visit
        .catalog
        .monte_carlo()
        .set_secret(&visit.actor, &new)
        .await
    {
        Ok(webhook) => show(visit, webhook.secret).await,
        Err(error) => show(visit.refused(error, Form::default())?, None).await,
    }
}

async fn switch_off(visit: Visit) -> PageResult {
    match visit.catalog.monte_carlo().switch_off(&visit.actor).await {
        Ok(()) => visit.done(links::MONTE_CARLO, "The webhook is off.").await,
        Err(error) => show(visit.refused(error, Form::default())?, None).await,
    }
}
