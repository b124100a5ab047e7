//! An example of personal data could be somebody's, so few people see it.

use std::collections::HashMap;
use std::sync::Arc;

use contract::Contract;

use super::{ReviewState, reading};
use crate::access::Action;
use crate::store::Store;
use crate::{Actor, Result, contracts};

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
    if contract::registry::binding::subjects(&model).is_empty() {
        return Ok(model);
    }
    let source = contracts::source(store, digest).await?;
    let mut both =
        tokio::task::spawn_blocking(move || contracts::model_of(&source, None)).await??;
    both.objects.extend_from_slice(&model.objects);
    Ok(Arc::new(both))
}

/// `None` if nothing is hidden from the actor.
async fn hidden(
    store: &mut Store,
    actor: &Actor,
    id: &str,
    digest: &str,
) -> Result<Option<Vec<u8>>> {
    let (owner, owner_is_governance): (String, bool) =
        sql!("SELECT c.owner, t.governance FROM contracts c JOIN teams t ON t.slug = c.owner WHERE c.id = $1", id)
            .one(store)
            .await?;
    let reviews_it =
        actor.teams.iter().any(|team| team.governance) || (actor.admin && owner_is_governance);
    if reviews_it || actor.may(Action::Gate(&owner)) {
        return Ok(None);
    }
    let model = with_written_fields(store, digest).await?;
    let detector = super::detector(store).await?;
    // An old version hides what is known today, even if it did not flag it.
    let reviews = reading::live(store, id).await?.into_iter();
    let states: HashMap<String, ReviewState> =
        reviews.map(|review| (review.path, review.state)).collect();
    let is_personal = move |at: &contract::FieldAt<'_>| {
        at.field.declared_pii().is_some()
            || match states.get(&at.path) {
                Some(state) => *state != ReviewState::Dismissed,
                None => detector.suspect(&at.path, at.field).is_some(),
            }
    };
    if !model.fields().iter().any(&is_personal) {
        return Ok(None);
    }
    let source = contracts::source(store, digest).await?;
    Ok(tokio::task::spawn_blocking(move || {
        contract::pii::hide_examples(&source, &model, is_personal)
    })
    .await?)
}
