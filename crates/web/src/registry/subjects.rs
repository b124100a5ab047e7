//! Subjects and their versions.

use axum::body::Body;
use axum::extract::State;
use catalog::links;
use catalog::registry::{Code, Error, StoredSchema, SubjectVersion, WithGuid};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Answer, Call, Fault, answer, input, json};
use crate::AppState;

#[derive(Serialize)]
pub(super) struct VersionBody<'a> {
    subject: &'a str,
    version: i64,
    id: i64,
    #[serde(flatten)]
    schema: WithGuid<'a>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    deleted: bool,
}

impl<'a> VersionBody<'a> {
    pub(super) fn of(found: &'a SubjectVersion) -> Self {
        Self {
            subject: &found.subject,
            version: found.version,
            id: found.schema.id,
            schema: found.schema.with_guid(),
            deleted: found.deleted,
        }
    }
}

async fn formatted(call: &Call, mut found: SubjectVersion) -> Result<SubjectVersion, Fault> {
    if call.wants_serialized() {
        let Call { actor, catalog, .. } = call;
        catalog
            .registry()
            .serialize_schema(actor, &mut found.schema)
            .await?;
    }
    Ok(found)
}

async fn named_version(call: &Call) -> Result<SubjectVersion, Fault> {
    let Call { actor, catalog, .. } = call;
    let found =
        catalog
            .registry()
            .subject_version(actor, call.subject(), call.version()?, call.shown());
    formatted(call, found.await?).await
}

pub(super) async fn list(call: Call) -> Answer {
    let Call { actor, catalog, .. } = &call;
    json(
        &catalog
            .registry()
            .subject_names(actor, call.listing()?)
            .await?,
    )
}

pub(super) async fn versions(call: Call) -> Answer {
    let Call { actor, catalog, .. } = &call;
    let numbers = catalog
        .registry()
        .version_numbers(actor, call.subject(), call.listing()?);
    json(&numbers.await?)
}

pub(super) async fn version(call: Call) -> Answer {
    json(&VersionBody::of(&named_version(&call).await?))
}

pub(super) async fn text(call: Call) -> Answer {
    Ok(answer::body(named_version(&call).await?.schema.source))
}

pub(super) async fn referenced_by(call: Call) -> Answer {
    let Call { actor, catalog, .. } = &call;
    let ids = catalog
        .registry()
        .referenced_by(actor, call.subject(), call.version()?);
    json(&call.part(ids.await?)?)
}

pub(super) async fn look_up(call: Call, body: Body) -> Answer {
    let Call { actor, catalog, .. } = &call;
    let new = input::schema(&call, body).await?;
    let found = catalog
        .registry()
        .look_up_schema(actor, call.subject(), &new, call.shown());
    json(&VersionBody::of(&formatted(&call, found.await?).await?))
}

pub(super) async fn register(call: Call, State(state): State<AppState>, body: Body) -> Answer {
    let Call { actor, catalog, .. } = &call;
    let new = input::schema(&call, body).await?;
    match catalog
        .registration()
        .register_schema(actor, call.target(), &new)
        .await
    {
        Err(Error::Held { proposal, message }) => {
            let url = format!("{}{}", state.settings.public_url, links::proposal(proposal));
            let message = format!("{message} See {url}");
            Err(Fault::new(Code::Incompatible, message))
        }
        outcome => registered(&call, outcome?).await,
    }
}

/// A serializer applies the rules in this answer, since it may not have sent them.
async fn registered(call: &Call, id: i64) -> Answer {
    #[derive(Serialize)]
    struct Body {
        id: i64,
        guid: String,
        #[serde(flatten)]
        schema: Option<StoredSchema>,
    }
    let Call { actor, catalog, .. } = call;
    let schema = catalog.registry().schema(actor, id).await?;
    let guid = schema.guid();
    let mut schema = Some(schema).filter(|own| !own.annotations.is_empty());
    if let Some(schema) = schema.as_mut().filter(|_| call.wants_serialized()) {
        catalog.registry().serialize_schema(actor, schema).await?;
    }
    json(&Body { id, guid, schema })
}

pub(super) async fn with_metadata(call: Call) -> Answer {
    let Call { actor, catalog, .. } = &call;
    let properties = Vec::from_iter(call.parameters("key").zip(call.parameters("value")));
    let found =
        catalog
            .registry()
            .latest_with_metadata(actor, call.subject(), &properties, call.shown());
    json(&VersionBody::of(&formatted(&call, found.await?).await?))
}

pub(super) async fn test(call: Call, body: Body) -> Answer {
    let Call { actor, catalog, .. } = &call;
    let which = call.has_version().then(|| call.version()).transpose()?;
    let new = input::schema(&call, body).await?;
    let tested = catalog
        .registration()
        .test_schema(actor, call.subject(), which, &new);
    let messages = match tested.await {
        Err(Error::Refused(Code::InvalidSchema, why)) if call.flag("verbose") => vec![why],
        other => other?,
    };
    json(&match call.flag("verbose") {
        true => json!({"is_compatible": messages.is_empty(), "messages": messages}),
        false => json!({"is_compatible": messages.is_empty()}),
    })
}

pub(super) async fn delete(call: Call) -> Answer {
    let Call { actor, catalog, .. } = &call;
    let deleted =
        catalog
            .registration()
            .delete_subject(actor, call.target(), call.flag("permanent"));
    json(&deleted.await?)
}

pub(super) async fn delete_version(call: Call) -> Answer {
    let Call { actor, catalog, .. } = &call;
    let (which, permanent) = (call.version()?, call.flag("permanent"));
    let deleted =
        catalog
            .registration()
            .delete_subject_version(actor, call.target(), which, permanent);
    json(&deleted.await?)
}

#[derive(Serialize, Deserialize)]
struct Owner {
    team: String,
}

pub(super) async fn hand_over(call: Call, body: Body) -> Answer {
    let Call { actor, catalog, .. } = &call;
    let owner: Owner = input::read(body, Code::NotPermitted).await?;
    catalog
        .registry()
        .hand_over_subject(actor, call.subject(), &owner.team)
        .await?;
    json(&owner)
}
