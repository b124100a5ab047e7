//! A contract's lineage, and the impact of a change to it.

use app::pages::lineage::impact::ImpactPage;
use app::pages::lineage::{GraphPage, Lists, Shown, graph_page, list_page};
use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::routing::get;
use catalog::Error;
use catalog::contracts::VersionRef;
use catalog::lineage::{Direction, MAX_STEPS, Unfolding};
use catalog::subscriptions::SubscriptionFilter;

use super::{PageResult, Visit, paging};
use crate::AppState;

const FIELDS_ON_A_PAGE: usize = 100;

pub(super) fn routes() -> Router<AppState> {
    Router::new()
        .route("/contracts/{id}/lineage", get(lineage))
        .route("/contracts/{id}/impact", get(impact))
}

async fn lineage(visit: Visit, Path(id): Path<String>) -> PageResult {
    let (catalog, actor, query) = (&visit.catalog, &visit.actor, &visit.query);
    let contract = catalog.contracts().get(actor, &id).await?;
    if query.get("view") == "list" {
        let lists = lists(&visit, &id).await?;
        return visit
            .render(|frame| list_page(frame, &contract, &lists))
            .await;
    }
    let depth = query.parsed::<usize>("depth", "a number of steps")?;
    let mut unfolding = Unfolding {
        depth: depth
            .unwrap_or(Unfolding::default().depth)
            .clamp(1, MAX_STEPS),
        opened: query.all("open").map(str::to_owned).collect(),
        closed: query.all("close").map(str::to_owned).collect(),
        fields: query.all("fields").map(str::to_owned).collect(),
        traced: None,
    };
    let typed = query.get("field").to_owned();
    let traced = match typed.trim() {
        "" => None,
        _ => Some(
            catalog
                .lineage()
                .trace(actor, &id, &typed, &unfolding.fields)
                .await,
        ),
    };
    let (trace, problem) = match traced.transpose() {
        Ok(trace) => (trace, None),
        Err(Error::Invalid {
            field: "field",
            message,
        }) => (None, Some(message)),
        Err(error) => return Err(error.into()),
    };
    unfolding.traced = trace.as_ref().map(|trace| trace.field.clone());
    let shown = match trace {
        Some(trace) => Shown::Field(trace),
        None => Shown::Contracts(catalog.lineage().graph(actor, &id, &unfolding).await?),
    };
    let (_, model) = catalog
        .contracts()
        .version(actor, &id, &VersionRef::default())
        .await?;
    let status = match problem {
        Some(_) => StatusCode::UNPROCESSABLE_ENTITY,
        None => StatusCode::OK,
    };
    let data = GraphPage {
        contract: &contract,
        model: &model,
        unfolding: &unfolding,
        shown,
        typed: &typed,
        problem,
    };
    visit
        .with_status(status)
        .render(|frame| graph_page(frame, &data))
        .await
}

async fn lists(visit: &Visit, id: &str) -> catalog::Result<Lists> {
    let (catalog, actor, paging) = (&visit.catalog, &visit.actor, visit.paging());
    let only = visit.query.get("only");
    let mut lists = Lists {
        upstream: None,
        downstream: None,
        subscribers: None,
    };
    if !matches!(only, "downstream" | "subscribers") {
        lists.upstream = Some(
            catalog
                .lineage()
                .neighbours(actor, id, Direction::Upstream, &paging)
                .await?,
        );
    }
    if !matches!(only, "upstream" | "subscribers") {
        lists.downstream = Some(
            catalog
                .lineage()
                .neighbours(actor, id, Direction::Downstream, &paging)
                .await?,
        );
    }
    if !matches!(only, "upstream" | "downstream") {
        let filter = SubscriptionFilter {
            contract: Some(id),
            team: None,
        };
        lists.subscribers = Some(catalog.subscriptions().list(actor, filter, &paging).await?);
    }
    Ok(lists)
}

async fn impact(visit: Visit, Path(id): Path<String>) -> PageResult {
    let (catalog, actor) = (&visit.catalog, &visit.actor);
    let contract = catalog.contracts().get(actor, &id).await?;
    let (_, model) = catalog
        .contracts()
        .version(actor, &id, &VersionRef::default())
        .await?;
    let typed = visit.query.get("field").to_owned();
    let (of_teams, of_contracts) = paging::shared(&visit, "teams");
    let of_fields = paging::by_name(&visit, "fields_cursor", FIELDS_ON_A_PAGE);
    let (status, outcome) = match catalog
        .lineage()
        .impact_from(actor, &id, Some(&typed), &of_contracts, &of_fields)
        .await
    {
        Ok(impact) => {
            let teams = of_teams.slice(impact.teams.clone())?;
            (StatusCode::OK, Ok((impact, teams)))
        }
        Err(Error::Invalid {
            field: "field",
            message,
        }) => (StatusCode::UNPROCESSABLE_ENTITY, Err(message)),
        Err(error) => return Err(error.into()),
    };
    let data = ImpactPage {
        contract: &contract,
        model: &model,
        typed: &typed,
        outcome,
    };
    visit
        .with_status(status)
        .render(|frame| app::pages::lineage::impact::page(frame, &data))
        .await
}
