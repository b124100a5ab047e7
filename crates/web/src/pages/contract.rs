//! A contract's page, its downloads, and what its owner does there.

use api::ProposalState;
use app::pages::contract::{ContractPage, FIELDS_PER_PAGE, Tab, TreeView, page};
use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use catalog::access::Action;
use catalog::contracts::{Detail, Overview, VersionRef, VersionState};
use catalog::health::{IncidentFilter, IncidentState};
use catalog::proposals::ProposalFilter;
use catalog::readers::{ReaderList, ReviewFilter};
use catalog::subscriptions::SubscriptionFilter;
use catalog::{Error, Paging, Result, links};
use formats::export::Target;

use super::{Form, PageResult, Visit};
use crate::AppState;

pub(super) fn routes() -> Router<AppState> {
    Router::new()
        .route("/contracts/{id}", get(contract))
        .route("/contracts/{id}/download", get(download))
        .route("/contracts/{id}/undo", post(undo))
        .route("/contracts/{id}/purge", post(purge))
        .route("/contracts/{id}/ownership/offer", post(offer))
        .route("/contracts/{id}/ownership/accept", post(accept))
        .route("/contracts/{id}/ownership/cancel", post(cancel))
}

fn version_in(query: &Form) -> Result<VersionRef> {
    Ok(VersionRef {
        version: query.optional("version"),
        revision: query.number("revision")?,
    })
}

async fn contract(visit: Visit, Path(id): Path<String>) -> PageResult {
    let tab = visit.query.get("tab").to_owned();
    show(visit, &id, &tab).await
}

pub(super) async fn show(mut visit: Visit, id: &str, tab: &str) -> PageResult {
    let Visit { catalog, actor, .. } = &visit;
    let which = version_in(&visit.query)?;
    let detail = match tab {
        "" | "fields" => Detail::Fields,
        "health" => Detail::Hours,
        "lineage" => {
            return Ok(Redirect::to(&format!("{}/lineage", links::contract(id))).into_response());
        }
        _ => Detail::None,
    };
    let mut overview = catalog
        .contracts()
        .overview(actor, id, &which, detail)
        .await?;
    let (mut proposals, mut open_incidents) = (Vec::new(), Vec::new());
    let (mut has_more_proposals, mut has_more_incidents) = (false, false);
    if overview.summary.proposed_version.is_some() {
        let open = ProposalFilter {
            contract: Some(id.to_owned()),
            state: Some(ProposalState::Open),
            ..ProposalFilter::default()
        };
        let first = catalog
            .proposals()
            .list(actor, &open, &Paging::first(10))
            .await?;
        (proposals, has_more_proposals) = (first.items, first.next.is_some());
    }
    if overview.summary.health.open_incidents > 0 {
        let open = IncidentFilter {
            contract: Some(id.to_owned()),
            state: Some(IncidentState::Open),
            ..IncidentFilter::default()
        };
        let first = catalog
            .incidents()
            .list(actor, &open, &Paging::first(3))
            .await?;
        (open_incidents, has_more_incidents) = (first.items, first.next.is_some());
    }
    let mut subjects = Vec::new();
    if !formats::registry::binding::subjects(&overview.model).is_empty() {
        subjects = catalog.registry().bound_subjects(actor, id).await?;
    }
    let mut data = ContractPage {
        tab: load_tab(&visit, &overview, tab, &which).await?,
        summary: overview.summary,
        version: overview.version,
        model: overview.model,
        proposals,
        has_more_proposals,
        checks: std::mem::take(&mut overview.health.checks),
        health: overview.health,
        open_incidents,
        has_more_incidents,
        readers: overview.readers,
        other_readers: overview.other_readers,
        reviews: overview.reviews,
        meanings: Vec::new(),
        public_url: visit.settings.public_url.clone(),
        subjects,
        products: overview.products,
        exports: Target::ALL
            .iter()
            .map(|target| (target.as_str(), label(*target)))
            .collect(),
    };
    let (glossary, fields) = (catalog.glossary(), data.shown_fields());
    // Only a field's own view names its namesakes.
    data.meanings = match (&data.tab, &overview.namesakes) {
        (Tab::Fields(_), Some(stored)) => {
            glossary
                .meanings_as_compared(actor, stored, &fields)
                .await?
        }
        _ => glossary.meanings_of(actor, id, &fields).await?,
    };
    if matches!(data.tab, Tab::NoField { .. }) {
        visit = visit.with_status(StatusCode::NOT_FOUND);
    }
    visit.render(|frame| page(frame, &data)).await
}

async fn load_field(visit: &Visit, overview: &Overview, path: String) -> Result<Tab> {
    let Visit { catalog, actor, .. } = visit;
    let (id, version) = (&overview.summary.id, &overview.version);
    if overview.model.fields().iter().any(|at| at.path == path) {
        let history = catalog
            .contracts()
            .field_history(actor, id, version, &path)
            .await?;
        let history = Box::new(history);
        let mut usage = None;
        if version.state == VersionState::Current && actor.may(Action::ReadInternal) {
            let (readers, one) = (catalog.readers(), Paging::first(1));
            usage = Some(Box::new(readers.usage(actor, id, Some(&path), &one).await?));
        }
        return Ok(Tab::Field {
            path,
            history,
            usage,
        });
    }
    let end = catalog
        .contracts()
        .field_end(actor, id, version, &path)
        .await?;
    Ok(Tab::NoField {
        path,
        end: end.map(Box::new),
    })
}

async fn load_tab(
    visit: &Visit,
    overview: &Overview,
    tab: &str,
    which: &VersionRef,
) -> Result<Tab> {
    let id = overview.summary.id.as_str();
    let Visit {
        catalog,
        actor,
        query,
        ..
    } = visit;
    let paging = visit.paging();
    Ok(match tab {
        "health" => Tab::Health {
            runs: catalog
                .health()
                .runs(
                    actor,
                    id,
                    &Paging {
                        limit: Some(10),
                        ..paging
                    },
                )
                .await?,
            skipped: query.parsed::<u32>("from", "a number")?.unwrap_or_default() as usize,
            skipped_objects: query
                .parsed::<u32>("objects", "a number")?
                .unwrap_or_default() as usize,
        },
        "consumers" => {
            let field = query.optional("field");
            let paging = Paging {
                limit: Some(if field.is_some() { 1000 } else { 100 }),
                ..paging
            };
            let filter = SubscriptionFilter {
                contract: Some(id),
                team: None,
            };
            Tab::Consumers {
                subscriptions: catalog.subscriptions().list(actor, filter, &paging).await?,
                field,
            }
        }
        "usage" => {
            let (readers, list) = (catalog.readers(), ReaderList::Unclaimed);
            let filter = ReviewFilter {
                list,
                team: None,
                contract: Some(id.to_owned()),
                owner: None,
                q: None,
            };
            let review = readers.review(actor, &filter, &Paging::first(1)).await?;
            let paging = super::paging::by_name(visit, "cursor", FIELDS_PER_PAGE);
            Tab::Usage {
                usage: Box::new(readers.usage(actor, id, None, &paging).await?),
                unclaimed: review.counts.get(&list).copied().unwrap_or_default(),
            }
        }
        "connect" => Tab::Connect {
            object: query.optional("object"),
        },
        "scorecard" => Tab::Scorecard,
        "compare" => {
            let (old, new) = (query.number("old")?, query.number("new")?);
            Tab::Compare(Box::new(
                catalog
                    .contracts()
                    .compare_versions(actor, id, old, new)
                    .await?,
            ))
        }
        "terms" => Tab::Terms,
        "history" => Tab::History(
            catalog
                .contracts()
                .versions(
                    actor,
                    id,
                    &Paging {
                        limit: Some(20),
                        ..paging
                    },
                )
                .await?,
        ),
        "requests" => Tab::Requests(catalog.requests().list(actor, id, &paging).await?),
        "source" => Tab::Source(catalog.contracts().source(actor, id, which).await?),
        "settings" => Tab::Settings,
        "" | "fields" => match query.optional("field") {
            Some(path) => load_field(visit, overview, path).await?,
            None => Tab::Fields(TreeView {
                filter: query.get("filter").to_owned(),
                skipped: query.parsed::<u32>("from", "a number")?.unwrap_or_default() as usize,
                folded: query.has("folded"),
                toggled: query.all("toggle").map(str::to_owned).collect(),
            }),
        },
        other => return Err(Error::NotFound(format!("A contract has no tab `{other}`."))),
    })
}

fn label(target: Target) -> &'static str {
    match target.as_str() {
        "odcs" => "ODCS, YAML",
        "odcs-json" => "ODCS, JSON",
        "avro" => "Avro",
        "jsonschema" => "JSON Schema",
        "protobuf" => "Protobuf",
        "sql" => "SQL",
        "sodacl" => "SodaCL",
        "soda" => "Soda 4",
        "great-expectations" => "Great Expectations",
        "markdown" => "Markdown",
        name => name,
    }
}

/// The author's own text, or the format that `to` names.
async fn download(visit: Visit, Path(id): Path<String>) -> PageResult {
    let Visit {
        catalog,
        actor,
        query,
        ..
    } = &visit;
    let which = version_in(query)?;
    let (content, extension) =
        match query.parsed::<Target>("to", "a format that a contract exports to")? {
            Some(target) => {
                let text = catalog
                    .contracts()
                    .export(actor, &id, &which, target)
                    .await?;
                (text.into_bytes(), target.extension())
            }
            None => {
                let source = catalog.contracts().source(actor, &id, &which).await?;
                let is_json = source.trim_ascii_start().starts_with(b"{");
                (source, if is_json { "json" } else { "yaml" })
            }
        };
    let name = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (
            CONTENT_DISPOSITION,
            format!("attachment; filename=\"{name}.{extension}\""),
        ),
    ];
    Ok((headers, content).into_response())
}

/// Goes on to a tab of the contract, which shows what was done or why not.
pub(super) async fn finish(
    visit: Visit,
    id: &str,
    tab: &str,
    form: Form,
    outcome: Result<String>,
) -> PageResult {
    match outcome {
        Ok(message) => {
            visit
                .done(&format!("{}?tab={tab}", links::contract(id)), message)
                .await
        }
        Err(error) => show(visit.refused(error, form)?, id, tab).await,
    }
}

async fn purge(visit: Visit, Path(id): Path<String>, form: Form) -> PageResult {
    let outcome = visit
        .catalog
        .purging()
        .purge(&visit.actor, &id, form.get("value"));
    let outcome = outcome.await.map(purge_message);
    finish(visit, &id, "settings", form, outcome).await
}

pub(super) fn purge_message(purged: catalog::purging::Purged) -> String {
    match purged.documents + purged.texts {
        0 => "That value was not found. Nothing has changed.".to_owned(),
        _ => format!("The value is purged from {purged}."),
    }
}

async fn undo(visit: Visit, Path(id): Path<String>, form: Form) -> PageResult {
    let outcome = visit
        .catalog
        .publishing()
        .undo(&visit.actor, &id, form.get("reason"), form.number("seen")?)
        .await;
    finish(
        visit,
        &id,
        "history",
        form,
        outcome.map(|version| format!("Undone. {version} is current again.")),
    )
    .await
}

async fn offer(visit: Visit, Path(id): Path<String>, form: Form) -> PageResult {
    let outcome = visit
        .catalog
        .ownership()
        .offer(&visit.actor, &id, form.get("team"))
        .await;
    finish(
        visit,
        &id,
        "settings",
        form,
        outcome.map(|()| "The team has been asked.".to_owned()),
    )
    .await
}

async fn accept(visit: Visit, Path(id): Path<String>, form: Form) -> PageResult {
    let outcome = visit.catalog.ownership().accept(&visit.actor, &id).await;
    finish(
        visit,
        &id,
        "fields",
        form,
        outcome.map(|()| "Your team now owns this contract.".to_owned()),
    )
    .await
}

async fn cancel(visit: Visit, Path(id): Path<String>, form: Form) -> PageResult {
    let outcome = visit
        .catalog
        .ownership()
        .cancel_offer(&visit.actor, &id)
        .await;
    finish(
        visit,
        &id,
        "fields",
        form,
        outcome.map(|()| "The ownership stays as it is.".to_owned()),
    )
    .await
}
