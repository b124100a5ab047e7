//! DataHub: structured properties, links, tags and a custom assertion.

mod aspects;
mod search;

use std::collections::HashMap;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::card::{ABOUT_HEALTH, ABOUT_PROPERTY, PROPERTIES};
use super::client::{text, unreadable};
use super::{Card, Client, Fault, Health, Outcome, Skip, Skipped, Tag};

/// The limits of the maker's own emitter are 200 proposals and 15 MiB.
const PROPOSALS_AT_ONCE: usize = 200;
const BYTES_AT_ONCE: usize = 4 << 20;
const PLATFORM: &str = "urn:li:dataPlatform:countersign";
/// A dataset without any of these is only a name that something refers to.
const SIGNS_OF_LIFE: [&str; 3] = ["schemaMetadata", "datasetProperties", "status"];

pub(super) struct DataHub {
    environment: String,
    is_defined: bool,
}

impl DataHub {
    pub(super) fn new(environment: String) -> Self {
        Self {
            environment,
            is_defined: false,
        }
    }

    pub(super) async fn show(
        &mut self,
        client: &mut Client<'_>,
        cards: &[(&str, &Card)],
        now: i64,
    ) -> Result<Skipped, Fault> {
        if !self.is_defined && cards.iter().any(|(_, card)| !card.is_empty()) {
            define(client).await.map_err(Fault::while_defining)?;
            self.is_defined = true;
        }
        let urns = Vec::from_iter(cards.iter().map(|(urn, _)| (*urn).to_owned()));
        let wanted = [&SIGNS_OF_LIFE[..], &aspects::EDITED[..]].concat();
        let datasets = read(client, "dataset", &urns, &wanted).await?;
        let urns = Vec::from_iter(urns.iter().map(|urn| assertion_urn(urn)));
        let assertions = read(client, "assertion", &urns, &["assertionInfo", "status"]).await?;

        let (mut skipped, mut writes, mut receipts) = (Skipped::new(), Vec::new(), Vec::new());
        for (&(urn, card), assertion) in cards.iter().zip(&urns) {
            let dataset = datasets.get(urn).unwrap_or(&Value::Null);
            let exists = SIGNS_OF_LIFE.iter().any(|name| dataset[name].is_object());
            let is_gone = !card.is_empty() && (!exists || is_removed(dataset));
            if let Some(skip) =
                (is_gone.then_some(Skip::Gone)).or(card.taken(aspects::links(dataset)))
            {
                skipped.insert(urn.to_owned(), skip);
                continue;
            }
            for (name, value) in aspects::changed(dataset, card, now) {
                // The aspect is shared with people, so it is written only if it is still as read.
                let version = match &dataset[name] {
                    Value::Null => "-1",
                    read => read["systemMetadata"]["version"].as_str().unwrap_or("1"),
                };
                let mut write = proposal("dataset", urn, name, &value);
                write["headers"] = json!({"If-Version-Match": version});
                writes.push(write);
            }
            let known = assertions.get(assertion).unwrap_or(&Value::Null);
            let is_shown = known["assertionInfo"].is_object() && !is_removed(known);
            let write = |name, value: Value| proposal("assertion", assertion, name, &value);
            match &card.health {
                None if is_shown => writes.push(write("status", json!({"removed": true}))),
                None => {}
                Some(health) => {
                    // The last result is noted in the assertion, once it has arrived.
                    let info = assertion_info(urn, health);
                    let mut receipt = info.clone();
                    receipt["customProperties"] = json!({"lastResult": health.summary});
                    let read = &known["assertionInfo"]["value"];
                    let is_same = |key: &&str| read[key] == receipt[key];
                    if is_shown && ["customProperties", "externalUrl"].iter().all(is_same) {
                        continue;
                    }
                    let over_read = |mut own: Value| {
                        if let Some(note) = read.get("note") {
                            own["note"] = note.clone();
                        }
                        own
                    };
                    writes.push(write("assertionInfo", over_read(info)));
                    if !is_shown {
                        writes.push(write("status", json!({"removed": false})));
                        writes.push(write("dataPlatformInstance", json!({"platform": PLATFORM})));
                    }
                    writes.push(write("assertionRunEvent", run(assertion, urn, health, now)));
                    receipts.push(write("assertionInfo", over_read(receipt)));
                }
            }
        }
        ingest(client, writes).await?;
        ingest(client, receipts).await?;
        Ok(skipped)
    }
}

fn is_removed(entity: &Value) -> bool {
    entity["status"]["value"]["removed"] == true
}

fn assertion_urn(dataset: &str) -> String {
    let digest = Sha256::digest(dataset);
    let id = String::from_iter(digest.iter().take(16).map(|byte| format!("{byte:02x}")));
    format!("urn:li:assertion:countersign-{id}")
}

fn assertion_info(dataset: &str, health: &Health) -> Value {
    json!({
        "type": "CUSTOM",
        "customAssertion": {"type": "Data contract", "entity": dataset},
        "description": ABOUT_HEALTH,
        "externalUrl": health.url,
        "source": {"type": "EXTERNAL"},
        "customProperties": {},
    })
}

fn run(assertion: &str, dataset: &str, health: &Health, now: i64) -> Value {
    let mut result = match health.outcome {
        Outcome::Passed => json!({"type": "SUCCESS"}),
        Outcome::Failed => json!({"type": "FAILURE"}),
        Outcome::Unknown => json!({"type": "ERROR", "error": {"type": "INSUFFICIENT_DATA"}}),
    };
    result["nativeResults"] = json!({"health": health.summary});
    result["externalUrl"] = json!(health.url);
    json!({
        "timestampMillis": now,
        "runId": now.to_string(),
        "assertionUrn": assertion,
        "asserteeUrn": dataset,
        "status": "COMPLETE",
        "result": result,
    })
}

/// Creates what is missing. What exists stays, with any colour or description that people gave it.
async fn define(client: &mut Client<'_>) -> Result<(), Fault> {
    let tags = Tag::ALL.map(|tag| {
        let value = json!({"name": tag.label(), "description": tag.description()});
        (aspects::tag_urn(tag), value)
    });
    let properties = PROPERTIES.each_ref().map(|property| {
        let value = json!({
            "qualifiedName": aspects::property_name(property),
            "displayName": property.label,
            "description": ABOUT_PROPERTY,
            "valueType": "urn:li:dataType:datahub.string",
            "cardinality": "MULTIPLE",
            "entityTypes": ["urn:li:entityType:datahub.dataset"],
        });
        (aspects::property_urn(property), value)
    });
    let in_sidebar =
        (properties.each_ref()).map(|(urn, _)| (urn.clone(), json!({"showInAssetSummary": true})));
    let about = json!({"name": "countersign", "displayName": "Countersign", "type": "OTHERS", "datasetNameDelimiter": "."});
    let platform = [(PLATFORM.to_owned(), about)];
    let all = [
        ("tag", "tagProperties", &tags[..]),
        ("structuredProperty", "propertyDefinition", &properties[..]),
        (
            "structuredProperty",
            "structuredPropertySettings",
            &in_sidebar[..],
        ),
        ("dataPlatform", "dataPlatformInfo", &platform[..]),
    ];
    for (kind, aspect, wanted) in all {
        let urns = Vec::from_iter(wanted.iter().map(|(urn, _)| urn.clone()));
        let known = read(client, kind, &urns, &[aspect]).await?;
        let missing = (wanted.iter())
            .filter(|(urn, _)| known.get(urn).is_none_or(|own| own[aspect].is_null()))
            .map(|(urn, value)| proposal(kind, urn, aspect, value));
        let missing = Vec::from_iter(missing);
        ingest(client, missing).await?;
    }
    Ok(())
}

/// By URN. Each aspect has a `value` and its `systemMetadata`.
async fn read(
    client: &mut Client<'_>,
    kind: &str,
    urns: &[String],
    aspects: &[&str],
) -> Result<HashMap<String, Value>, Fault> {
    let request = |urn: &String| {
        let mut request = json!({"urn": urn});
        aspects.iter().for_each(|name| request[name] = json!({}));
        request
    };
    let requests = Value::from_iter(urns.iter().map(request));
    let path = format!("/openapi/v3/entity/{kind}/batchGet?systemMetadata=true");
    let Value::Array(found) = client.post(&path, &requests).await? else {
        return Err(unreadable());
    };
    let by_urn = |entity: Value| (text(&entity["urn"]).to_owned(), entity);
    Ok(found.into_iter().map(by_urn).collect())
}

fn proposal(kind: &str, urn: &str, aspect: &str, value: &Value) -> Value {
    // Rest.li reads the value as bytes, one for each character, so it must be ASCII.
    let mut ascii = String::new();
    for unit in value.to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => ascii.push(byte.into()),
            _ => ascii.push_str(&format!("\\u{unit:04x}")),
        }
    }
    json!({
        "entityType": kind,
        "entityUrn": urn,
        "changeType": "UPSERT",
        "aspectName": aspect,
        "aspect": {"value": ascii, "contentType": "application/json"},
    })
}

/// Not through DataHub's queue, which would hide a refusal.
async fn ingest(client: &mut Client<'_>, proposals: Vec<Value>) -> Result<(), Fault> {
    let mut left = proposals.into_iter().peekable();
    while left.peek().is_some() {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(next) =
            left.next_if(|_| batch.len() < PROPOSALS_AT_ONCE && bytes < BYTES_AT_ONCE)
        {
            bytes += text(&next["aspect"]["value"]).len();
            batch.push(next);
        }
        let body = json!({"proposals": batch, "async": "false"});
        let answer = client
            .post("/aspects?action=ingestProposalBatch", &body)
            .await?;
        answer.get("value").ok_or_else(unreadable)?;
    }
    Ok(())
}
