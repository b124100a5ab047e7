//! The review queue, access requests, the inventory of personal data and the audit log.

mod decisions;
mod filters;

use api::Page;
use app::pages::governance::{Queue, Tab, WithHistory, evidence, page};
use axum::Router;
use axum::extract::Path;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use catalog::personal_data::ReviewFilter;
use catalog::{Error, Result};

use super::{Form, PageResult, Visit};
use crate::{AppState, records, status};

pub(super) fn routes() -> Router<AppState> {
    Router::new()
        .route("/governance", get(governance))
        .route("/governance/inventory.csv", get(export_inventory))
        .route("/governance/audit.csv", get(export_events))
        .route("/governance/reviews", post(decisions::decide_ticked))
        .route("/governance/reviews/{id}", post(decisions::decide))
        .route("/governance/access/{id}", post(decisions::decide_access))
        .route("/governance/policies", post(decisions::set_policies))
        .route("/governance/terms", post(decisions::set_terms))
        .route("/contracts/{id}/evidence", get(show_evidence))
}

async fn governance(visit: Visit) -> PageResult {
    let (tab, chosen) = (
        visit.query.get("tab").to_owned(),
        visit.query.number("review")?,
    );
    show(visit, &tab, chosen).await
}

async fn show(mut visit: Visit, tab: &str, chosen: Option<i64>) -> PageResult {
    let Visit { catalog, actor, .. } = &visit;
    let query = &filters::resolved(&visit).await?;
    let counts = catalog.personal_data().pii_counts(actor).await?;
    let (listing, paging) = (filters::listing(tab, &visit.query), visit.paging());
    let tab = match listing.tab {
        "access" => access(&visit, query).await?,
        "inventory" => Tab::Inventory(
            catalog
                .personal_data()
                .pii_inventory(actor, &filters::reviews(query)?, &paging)
                .await?,
        ),
        "flows" => Tab::Flows(
            catalog
                .lineage()
                .personal_flows(actor, &filters::reviews(query)?, &paging)
                .await?,
        ),
        "policies" => Tab::Policies(
            catalog.policies().get(actor).await?,
            catalog.pii_terms().get(actor).await?,
        ),
        "audit" => match filters::events(query) {
            Ok(filter) => Tab::Audit {
                events: catalog.audit().events(actor, &filter, &paging).await?,
                problem: None,
            },
            Err(error) => {
                visit = visit.with_status(status::of(&error));
                Tab::Audit {
                    events: Page {
                        items: Vec::new(),
                        next: None,
                    },
                    problem: Some(error.to_string()),
                }
            }
        },
        _ => queue(&visit, query, chosen).await?,
    };
    visit
        .render(|frame| page(frame, counts, &listing, &tab))
        .await
}

async fn access(visit: &Visit, query: &Form) -> Result<Tab> {
    let Visit { catalog, actor, .. } = visit;
    let reviews = catalog
        .personal_data()
        .access_reviews(actor, &filters::access(query)?, &visit.paging())
        .await?;
    let mut items = Vec::new();
    for subject in reviews.items {
        let history = catalog
            .personal_data()
            .access_history(actor, &subject)
            .await?;
        items.push(WithHistory { subject, history });
    }
    let next = reviews.next;
    Ok(Tab::Access(Page { items, next }))
}

async fn queue(visit: &Visit, query: &Form, picked: Option<i64>) -> Result<Tab> {
    let Visit { catalog, actor, .. } = visit;
    let filter = ReviewFilter {
        waiting: filters::waiting(query),
        ..filters::reviews(query)?
    };
    let reviews = catalog
        .personal_data()
        .review_queue(actor, &filter, &visit.paging())
        .await?;
    let entry = match picked.or(reviews.items.first().map(|review| review.id)) {
        None => None,
        Some(id) => match catalog.personal_data().pii_entry(actor, id).await {
            Err(Error::NotFound(_)) if picked.is_none() => None,
            found => Some(found?),
        },
    };
    let mut chosen = None;
    if let Some(subject) = entry {
        let history = catalog
            .personal_data()
            .review_history(actor, &subject.review)
            .await?;
        chosen = Some(WithHistory { subject, history });
    }
    Ok(Tab::Queue(Box::new(Queue {
        reviews,
        chosen,
        is_picked: picked.is_some(),
        ticked: filters::ticked(query),
    })))
}

async fn export_inventory(visit: Visit) -> PageResult {
    let filter = filters::reviews(&filters::resolved(&visit).await?)?;
    Ok(records::inventory(&visit.catalog, &visit.actor, &filter)
        .await?
        .into_response())
}

async fn export_events(visit: Visit) -> PageResult {
    let filter = filters::events(&filters::resolved(&visit).await?)?;
    Ok(records::events(&visit.catalog, &visit.actor, &filter)
        .await?
        .into_response())
}

async fn show_evidence(visit: Visit, Path(id): Path<String>) -> PageResult {
    let found = visit.catalog.evidence().get(&visit.actor, &id).await?;
    visit.render(|frame| evidence::page(frame, &found)).await
}
