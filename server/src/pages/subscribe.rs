//! The subscription form. With a `name` in its query it changes that subscription.

use app::pages::subscribe::{SubscribePage, page};
use axum::Router;
use axum::extract::{DefaultBodyLimit, Path};
use axum::routing::{get, post};
use catalog::access::Action;
use catalog::contracts::VersionRef;
use catalog::subscriptions::{Subscribe, SubscriptionKey};
use catalog::{Error, Result, links, words};

use super::contract::finish;
use super::{Form, LARGE_FORM, PageResult, Visit};
use crate::AppState;

pub(super) fn routes() -> Router<AppState> {
    let form = get(async |visit, Path(id): Path<String>| show(visit, &id, &[]).await).post(submit);
    Router::new()
        .route(
            "/contracts/{id}/subscribe",
            form.layer(DefaultBodyLimit::max(LARGE_FORM)),
        )
        .route("/contracts/{id}/unsubscribe", post(unsubscribe))
        .route("/contracts/{id}/confirm", post(confirm))
}

fn key<'a>(contract: &'a str, values: &'a Form) -> SubscriptionKey<'a> {
    SubscriptionKey {
        contract,
        name: values.get("name"),
        team: values.all("team").next(),
    }
}

async fn show(visit: Visit, id: &str, notes: &[String]) -> PageResult {
    let Visit {
        catalog,
        actor,
        query,
        ..
    } = &visit;
    actor.require(Action::ReadInternal)?;
    let mut action = format!("{}/subscribe", links::contract(id));
    let mut existing = None;
    if query.has("name") {
        let subscription = catalog.subscription(actor, key(id, query)).await?;
        actor.require(Action::Subscribe(&subscription.team))?;
        action.push_str(&format!(
            "?name={}&team={}",
            links::encode(&subscription.name),
            subscription.team
        ));
        existing = Some(subscription);
    } else if actor.team().is_none() {
        return Err(Error::Forbidden(
            "Subscriptions belong to teams, and you are in none.".to_owned(),
        )
        .into());
    }
    let summary = catalog.contract(actor, id).await?;
    let (_, model) = catalog.version(actor, id, &VersionRef::default()).await?;
    let data = SubscribePage {
        action,
        summary: &summary,
        model: &model,
        existing: existing.as_ref(),
        notes,
    };
    visit.render(|frame| page(frame, &data)).await
}

async fn submit(visit: Visit, Path(id): Path<String>, mut form: Form) -> PageResult {
    if form.has("find") {
        let used = match visit
            .catalog
            .fields_used_by(&visit.actor, &id, form.get("query").as_bytes())
            .await
        {
            Ok(used) => used,
            Err(error) => return show(visit.refused(error, form)?, &id, &[]).await,
        };
        let mut notes = vec![match used.fields.len() {
            0 => "It reads all fields, so none is ticked.".to_owned(),
            count => format!(
                "It reads {}, now ticked. Nothing is saved yet.",
                words::count(count, "field")
            ),
        }];
        notes.extend(used.notes);
        form.replace("fields", used.fields);
        return show(visit.keeping(form), &id, &notes).await;
    }
    match save(&visit, &id, &form).await {
        Ok(message) => finish(visit, &id, "consumers", form, Ok(message.to_owned())).await,
        Err(error) => show(visit.refused(error, form)?, &id, &[]).await,
    }
}

async fn save(visit: &Visit, id: &str, form: &Form) -> Result<&'static str> {
    let Visit {
        catalog,
        actor,
        query,
        ..
    } = visit;
    let is_change = query.has("name");
    let key = key(id, if is_change { query } else { form });
    let request = Subscribe {
        purpose: form.get("purpose").to_owned(),
        fields: Some(
            form.all("fields")
                .map(str::to_owned)
                .chain(form.list("paths"))
                .collect(),
        ),
        version: form.optional("version"),
        strict: form.has("strict"),
    };
    // A new subscription must not replace another by its name. The same one again is a double click.
    if let Ok(same_name) = catalog.subscription(actor, key).await
        && !is_change
        && Some(same_name.team.as_str()) == key.team.or(actor.team())
        && (Some(&same_name.fields) != request.fields.as_ref()
            || same_name.is_strict != request.strict
            || same_name.purpose != request.purpose.trim().replace('\r', ""))
    {
        return Err(Error::invalid(
            "name",
            "Your team has a subscription of this name. Choose another, or change that one.",
        ));
    }
    catalog.subscribe(actor, key, &request).await?;
    Ok(if is_change {
        "The subscription is saved."
    } else {
        "Subscribed. Your team will be asked before these fields break."
    })
}

async fn unsubscribe(visit: Visit, Path(id): Path<String>) -> PageResult {
    let Visit { catalog, actor, .. } = &visit;
    let outcome = async {
        let ending = catalog.subscription(actor, key(&id, &visit.query)).await?;
        let key = SubscriptionKey {
            team: Some(&ending.team),
            ..key(&id, &visit.query)
        };
        catalog.unsubscribe(actor, key).await?;
        Ok(match catalog.subscription(actor, key).await {
            Ok(_) => format!(
                "Your contract `{}` lists this one as upstream, so the subscription now covers all fields.",
                ending.name
            ),
            Err(_) => "The subscription has ended.".to_owned(),
        })
    };
    let outcome = outcome.await;
    finish(visit, &id, "consumers", Form::default(), outcome).await
}

async fn confirm(visit: Visit, Path(id): Path<String>) -> PageResult {
    let outcome = visit
        .catalog
        .confirm_subscription(&visit.actor, key(&id, &visit.query))
        .await;
    finish(
        visit,
        &id,
        "consumers",
        Form::default(),
        outcome.map(|()| "Confirmed for another year.".to_owned()),
    )
    .await
}
