//! Where an admin sets up DataHub, OpenMetadata and Atlan.

use app::pages::destinations::{self, DestinationPage};
use axum::Router;
use axum::extract::Path;
use axum::routing::{get, post};
use catalog::destinations::{
    Destination, DestinationChange, DestinationKind, Instance, NewDestination,
};
use catalog::{Error, Paging, Result, links};

use super::{Form, PageResult, Visit};
use crate::AppState;

pub(super) fn routes() -> Router<AppState> {
    let under = |path: &str| format!("{}/{{id}}{path}", links::DESTINATIONS);
    let plain = async |visit, Path(id): Path<i64>| show(visit, id, None).await;
    let pause = async |visit, Path(id): Path<i64>| set_paused(visit, id, true).await;
    let resume = async |visit, Path(id): Path<i64>| set_paused(visit, id, false).await;
    let take_back = async |visit, Path(id): Path<i64>| remove(visit, id, false).await;
    let forget = async |visit, Path(id): Path<i64>| remove(visit, id, true).await;
    Router::new()
        .route(links::DESTINATIONS, get(list).post(add))
        .route(&under(""), get(plain).post(change))
        .route(&under("/test"), post(test))
        .route(&under("/resend"), post(resend))
        .route(&under("/pause"), post(pause))
        .route(&under("/resume"), post(resume))
        .route(&under("/remove"), post(take_back))
        .route(&under("/forget"), post(forget))
}

async fn list(visit: Visit) -> PageResult {
    let area = visit.catalog.destinations();
    let all = area.list(&visit.actor, &Paging::default()).await?.items;
    visit.render(|frame| destinations::list(frame, &all)).await
}

async fn show(visit: Visit, id: i64, failed_test: Option<String>) -> PageResult {
    let area = visit.catalog.destinations();
    let data = DestinationPage {
        destination: area.get(&visit.actor, id).await?,
        unmatched: area.unmatched(&visit.actor, id, &visit.paging()).await?,
        failed_test,
    };
    visit.render(|frame| destinations::one(frame, &data)).await
}

fn instances(form: &Form) -> Result<Vec<Instance>> {
    let lines = (1..).zip(form.get("instances").lines());
    let instance = |(number, line): (usize, &str)| {
        let wrong = || {
            Error::invalid(
                "instances",
                format!("Line {number} is not like `HOST = NAME`."),
            )
        };
        let (host, name) = line.split_once('=').ok_or_else(wrong)?;
        Ok(Instance {
            host: host.to_owned(),
            name: name.to_owned(),
        })
    };
    lines
        .filter(|(_, line)| !line.trim().is_empty())
        .map(instance)
        .collect()
}

/// A refused form is shown again, which its token must not be.
fn without_token(mut form: Form) -> Form {
    form.replace("token", []);
    form
}

async fn add_from(form: &Form, visit: &Visit) -> Result<Destination> {
    let unknown = || Error::invalid("kind", "Choose one from the list.");
    let new = NewDestination {
        kind: DestinationKind::parse(form.get("kind")).ok_or_else(unknown)?,
        url: form.get("url").to_owned(),
        token: form.get("token").to_owned(),
        environment: form.optional("environment"),
        instances: instances(form)?,
    };
    let area = visit.catalog.destinations();
    area.add(&visit.actor, &new, &visit.settings.courier).await
}

async fn add(visit: Visit, form: Form) -> PageResult {
    match add_from(&form, &visit).await {
        Ok(added) => {
            let message = "The destination is added, and the first fill has begun.";
            visit.done(&links::destination(added.id), message).await
        }
        Err(error) => list(visit.refused(error, without_token(form))?).await,
    }
}

async fn change_from(form: &Form, visit: &Visit, id: i64) -> Result<Destination> {
    let change = DestinationChange {
        url: form.optional("url"),
        token: form.optional("token"),
        environment: Some(form.get("environment").to_owned()),
        instances: Some(instances(form)?),
        paused: None,
    };
    let area = visit.catalog.destinations();
    area.change(&visit.actor, id, &change, &visit.settings.courier)
        .await
}

async fn change(visit: Visit, Path(id): Path<i64>, form: Form) -> PageResult {
    match change_from(&form, &visit, id).await {
        Ok(_) => {
            visit
                .done(&links::destination(id), "The settings are saved.")
                .await
        }
        Err(error) => show(visit.refused(error, without_token(form))?, id, None).await,
    }
}

async fn after_button(visit: Visit, id: i64, outcome: Result<&str>) -> PageResult {
    match outcome {
        Ok(message) => visit.done(&links::destination(id), message).await,
        Err(error) => show(visit.refused(error, Form::default())?, id, None).await,
    }
}

async fn test(visit: Visit, Path(id): Path<i64>) -> PageResult {
    let area = visit.catalog.destinations();
    match area
        .test(&visit.actor, id, &visit.settings.courier)
        .await?
        .error
    {
        None => after_button(visit, id, Ok("It answers, and lets the token search.")).await,
        error => show(visit, id, error).await,
    }
}

async fn resend(visit: Visit, Path(id): Path<i64>) -> PageResult {
    let outcome = visit.catalog.destinations().resend(&visit.actor, id).await;
    let message = "Every table will be matched and compared again.";
    after_button(visit, id, outcome.map(|_| message)).await
}

async fn set_paused(visit: Visit, id: i64, is_paused: bool) -> PageResult {
    let change = DestinationChange {
        paused: Some(is_paused),
        ..DestinationChange::default()
    };
    let area = visit.catalog.destinations();
    let outcome = area
        .change(&visit.actor, id, &change, &visit.settings.courier)
        .await;
    let message = match is_paused {
        true => "It is paused. What it shows stays as it is.",
        false => "It is resumed, and catches up.",
    };
    after_button(visit, id, outcome.map(|_| message)).await
}

async fn remove(visit: Visit, id: i64, keep: bool) -> PageResult {
    let message = match keep {
        true => "The destination is removed.",
        false => "The destination goes once all that it shows is taken back.",
    };
    match visit
        .catalog
        .destinations()
        .remove(&visit.actor, id, keep)
        .await
    {
        Ok(()) => visit.done(links::DESTINATIONS, message).await,
        Err(error) => after_button(visit, id, Err(error)).await,
    }
}
