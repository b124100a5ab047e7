//! Schemas by id.

use axum::body::Bytes;
use catalog::registry::{SchemaType, StoredSchema, WithGuid};
use serde::Serialize;
use serde_json::json;

use super::subjects::VersionBody;
use super::{Answer, Call, answer, json};

pub(super) async fn types(_: Call) -> Answer {
    json(&Vec::from_iter(
        SchemaType::ALL.iter().map(|kind| kind.as_str()),
    ))
}

pub(super) async fn list(call: Call) -> Answer {
    let Call { actor, catalog, .. } = &call;
    let found = catalog
        .registry()
        .schemas(actor, call.listing()?, call.flag("latestOnly"));
    json(&Vec::from_iter(found.await?.iter().map(VersionBody::of)))
}

pub(super) async fn by_id(call: Call) -> Answer {
    if call.flag("fetchMaxId") {
        return Box::pin(with_greatest_id(&call)).await;
    }
    ready_made(&call, call.id()?).await
}

pub(super) async fn by_guid(call: Call) -> Answer {
    ready_made(&call, call.id_of_guid().await?).await
}

pub(super) async fn ids_of_guid(call: Call) -> Answer {
    json(&json!([{"context": ".", "id": call.id_of_guid().await?}]))
}

async fn ready_made(call: &Call, id: i64) -> Answer {
    let Call { actor, catalog, .. } = call;
    let ready = catalog
        .registry()
        .schema_json(actor, id, call.wants_serialized());
    Ok(answer::body(Bytes::from_owner(ready.await?)))
}

async fn with_greatest_id(call: &Call) -> Answer {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Body<'a> {
        #[serde(flatten)]
        schema: WithGuid<'a>,
        max_id: i64,
    }
    json(&Body {
        schema: formatted(call).await?.with_guid(),
        max_id: call
            .catalog
            .registry()
            .greatest_schema_id(&call.actor)
            .await?,
    })
}

async fn formatted(call: &Call) -> Result<StoredSchema, super::Fault> {
    let Call { actor, catalog, .. } = call;
    let mut schema = catalog.registry().schema(actor, call.id()?).await?;
    if call.wants_serialized() {
        catalog
            .registry()
            .serialize_schema(actor, &mut schema)
            .await?;
    }
    Ok(schema)
}

pub(super) async fn text(call: Call) -> Answer {
    Ok(answer::body(formatted(&call).await?.source))
}

pub(super) async fn subjects(call: Call) -> Answer {
    let Call { actor, catalog, .. } = &call;
    let mut uses = catalog
        .registry()
        .schema_uses(actor, call.id()?, call.shown())
        .await?;
    uses.dedup_by(|a, b| a.0 == b.0);
    json(&call.part(uses.into_iter().map(|(subject, _)| subject))?)
}

pub(super) async fn versions(call: Call) -> Answer {
    let Call { actor, catalog, .. } = &call;
    let uses = catalog
        .registry()
        .schema_uses(actor, call.id()?, call.shown())
        .await?;
    let pair = |(subject, version): (String, i64)| json!({"subject": subject, "version": version});
    json(&call.part(uses.into_iter().map(pair))?)
}
