//! An example of personal data could be somebody's, so few people see it.

use std::sync::Arc;

use contract::{Contract, pii};

use super::hidden_examples::HiddenExamples;
use crate::base::access::Action;
use crate::base::db::Store;
use crate::base::{Actor, Result, contracts};

/// A stored document as this actor may see it.
pub(crate) async fn source(
    store: &mut Store,
    actor: &Actor,
    id: &str,
    digest: &str,
) -> Result<Vec<u8>> {
    match hidden(store, actor, id, digest).await? {
        Some(source) => Ok(source),
        None => contracts::source(store, digest).await,
    }
}

/// The same, read.
pub(crate) async fn model(
    store: &mut Store,
    actor: &Actor,
    id: &str,
    digest: &str,
) -> Result<Arc<Contract>> {
    let Some(source) = hidden(store, actor, id, digest).await? else {
        return contracts::load(store, digest).await;
    };
    let overlay = contracts::Overlay::of(store, digest).await?;
    let reading = move || contracts::model_of(&source, Some(&overlay));
    Ok(Arc::new(tokio::task::spawn_blocking(reading).await??))
}

/// A text may give examples of a field that the registered schema lacks.
async fn with_written_fields(store: &mut Store, digest: &str) -> Result<Arc<Contract>> {
    let model = contracts::load(store, digest).await?;
    if formats::registry::binding::subjects(&model).is_empty() {
        return Ok(model);
    }
    let source = contracts::source(store, digest).await?;
    let mut both =
        tokio::task::spawn_blocking(move || contracts::model_of(&source, None)).await??;
    both.objects.extend_from_slice(&model.objects);
    Ok(Arc::new(both))
}

/// Whether the actor gets a team's examples as they were written.
pub(crate) async fn are_shown(store: &mut Store, actor: &Actor, owner: &str) -> Result<bool> {
    if actor.teams.iter().any(|team| team.governance) || actor.may(Action::Gate(owner)) {
        return Ok(true);
    }
    let is_governance = sql!(
        "SELECT slug FROM teams WHERE slug = $1 AND governance = 1",
        owner
    );
    Ok(actor.admin && is_governance.exists(store).await?)
}

/// `None` if nothing is hidden from the actor.
async fn hidden(
    store: &mut Store,
    actor: &Actor,
    id: &str,
    digest: &str,
) -> Result<Option<Vec<u8>>> {
    let owner = contracts::owner(store, id).await?;
    if are_shown(store, actor, &owner).await? {
        return Ok(None);
    }
    let model = with_written_fields(store, digest).await?;
    let to_hide = HiddenExamples::of(store, id).await?;
    if !model.fields().iter().any(|at| to_hide.covers(at)) {
        return Ok(None);
    }
    let source = contracts::source(store, digest).await?;
    let hiding = move || pii::hide_examples(&source, &model, |at| to_hide.covers(at));
    Ok(tokio::task::spawn_blocking(hiding).await?)
}

/// A registered schema without the examples of what it, or a contract that binds it, knows to be
/// personal. `model` is `None` if its fields cannot be told.
pub(crate) async fn hide_in_schema(
    store: &mut Store,
    source: Vec<u8>,
    model: Option<Contract>,
    bound: Vec<String>,
) -> Result<Vec<u8>> {
    // A contract has its own names for the schema's objects.
    let mut judges = Vec::new();
    for id in &bound {
        let current = contracts::Current::get(store, id).await?;
        let objects = Vec::from_iter(current.model.objects.iter().map(|own| own.name.clone()));
        judges.push((HiddenExamples::of(store, id).await?, objects));
    }
    let alone = HiddenExamples::without_contract(store).await?;
    let hiding = move || {
        let is_guarded = |at: &contract::FieldAt<'_>| {
            let tails = || at.path.match_indices('.').map(|(dot, _)| &at.path[dot..]);
            alone.covers(at)
                || judges.iter().any(|(to_hide, objects)| {
                    let covers = |name, tail| to_hide.covers_as(at, &format!("{name}{tail}"));
                    objects
                        .iter()
                        .any(|name| tails().any(|tail| covers(name, tail)))
                })
        };
        let hidden = match &model {
            Some(model) => pii::hide_examples(&source, model, is_guarded),
            None => pii::hide_all_examples(&source),
        };
        hidden.unwrap_or(source)
    };
    Ok(tokio::task::spawn_blocking(hiding).await?)
}
