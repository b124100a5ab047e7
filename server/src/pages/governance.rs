//! The review queue, the inventory of personal data and the audit log.

use app::pages::governance::{Tab, page};
use axum::Router;
use axum::extract::Path;
use axum::routing::{get, post};
use catalog::audit::EventFilter;
use catalog::personal_data::{Decision, ReviewFilter, ReviewState};
use catalog::subscriptions::SubscriptionFilter;
use catalog::{Error, Paging, Result};

use super::{Form, PageResult, Visit};
use crate::AppState;

pub(super) fn routes() -> Router<AppState> {
    Router::new()
        .route("/governance", get(governance))
        .route("/governance/reviews/{id}", post(decide))
}

async fn governance(visit: Visit) -> PageResult {
    let chosen = visit.query.number("review")?;
    show(visit, chosen).await
}

async fn show(visit: Visit, chosen: Option<i64>) -> PageResult {
    let Visit { catalog, actor, .. } = &visit;
    let totals = catalog.pii_totals(actor).await?;
    let tab = match visit.query.get("tab") {
        "audit" => Tab::Audit(
            catalog
                .events(actor, &EventFilter::default(), &visit.paging())
                .await?,
        ),
        name => reviews(&visit, name != "inventory", chosen).await?,
    };
    visit.render(|frame| page(frame, totals, &tab)).await
}

async fn reviews(visit: &Visit, only_pending: bool, chosen: Option<i64>) -> Result<Tab> {
    let Visit { catalog, actor, .. } = visit;
    let filter = ReviewFilter {
        state: only_pending.then_some(ReviewState::Pending),
        ..ReviewFilter::default()
    };
    let paging = visit.paging();
    let reviews = catalog.pii_reviews(actor, &filter, &paging).await?;
    let mut detail = None;
    if let Some(id) = chosen.or(reviews.items.first().map(|review| review.id)) {
        let review = catalog.pii_review(actor, id).await?;
        let of_contract = SubscriptionFilter {
            contract: Some(&review.contract),
            team: None,
        };
        let mut readers = catalog
            .subscriptions(actor, of_contract, &Paging::first(1000))
            .await?
            .items;
        readers.retain(|subscription| subscription.reads(&review.path));
        detail = Some((Box::new(review), readers));
    }
    Ok(Tab::Reviews {
        only_pending,
        reviews,
        chosen: detail,
        cursor: paging.cursor,
    })
}

async fn decide(visit: Visit, Path(id): Path<i64>, form: Form) -> PageResult {
    let outcome = match Decision::parse(form.get("decision")) {
        Some(decision) => {
            visit
                .catalog
                .decide_pii(&visit.actor, id, decision, Some(form.get("comment")))
                .await
        }
        None => Err(Error::invalid("decision", "Choose a decision.")),
    };
    match outcome {
        Ok(review) => {
            let page = match visit.query.get("tab") {
                "inventory" => format!("/governance?tab=inventory&review={id}"),
                _ => "/governance".to_owned(),
            };
            visit
                .done(
                    &page,
                    format!("`{}` is {}.", review.path, review.state.as_str()),
                )
                .await
        }
        Err(error) => show(visit.refused(error, form)?, Some(id)).await,
    }
}
