//! The list of monitors, and what each covers.

use app::pages::monitors;
use axum::Router;
use axum::extract::Path;
use axum::routing::get;

use super::{PageResult, Visit};
use crate::AppState;

pub(super) fn routes() -> Router<AppState> {
    Router::new()
        .route("/monitors", get(list))
        .route("/monitors/{monitor}", get(show))
}

async fn list(visit: Visit) -> PageResult {
    let Visit { catalog, actor, .. } = &visit;
    let (team, paging) = (visit.query.optional("team"), visit.paging());
    let all = catalog.monitors().list(actor, team.as_deref(), &paging);
    let all = all.await?;
    visit
        .render(|frame| monitors::list(frame, team.as_deref(), &all))
        .await
}

async fn show(visit: Visit, Path(id): Path<String>) -> PageResult {
    let Visit { catalog, actor, .. } = &visit;
    let monitor = catalog.monitors().get(actor, &id).await?;
    let tasks = catalog
        .monitors()
        .tasks(actor, &id, &visit.paging())
        .await?;
    visit
        .render(|frame| monitors::page(frame, &monitor, &tasks))
        .await
}
