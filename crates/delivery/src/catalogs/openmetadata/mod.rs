//! OpenMetadata: custom properties, tags and a test case.

mod patch;
mod search;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde_json::{Value, json};

pub(super) use search::{find, marked};

use super::card::{ABOUT_HEALTH, ABOUT_PROPERTY, PROPERTIES};
use super::client::{items, text, unreadable};
use super::{Card, Client, Fault, Health, Outcome, Skip, Skipped, Tag};

pub(super) const ROOT: &str = "/api/v1";
const CLASSIFICATION: &str = "Countersign";
/// The name of our test definition, and of its one test case on each table.
const TEST: &str = "countersignContract";
const TEST_CASES: &str = "/dataQuality/testCases";
/// How OpenMetadata's ingestion stores what a name cannot hold.
const RESERVED: [(&str, &str); 6] = [
    ("::", "__reserved__colon__"),
    (">", "__reserved__arrow__"),
    ("\"", "__reserved__quote__"),
    ("\n", "__reserved__newline__"),
    ("\r", "__reserved__carriage_return__"),
    ("\t", "__reserved__tab__"),
];

#[derive(Default)]
pub(super) struct OpenMetadata {
    is_defined: bool,
}

fn encode(text: &str) -> String {
    let encoded = utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    encoded
        .replace("%2E", ".")
        .replace("%2D", "-")
        .replace("%5F", "_")
}

fn stored_name(name: &str) -> String {
    (RESERVED.iter()).fold(name.to_owned(), |name, (plain, code)| {
        name.replace(plain, code)
    })
}

fn true_name(stored: &str) -> String {
    (RESERVED.iter()).fold(stored.to_owned(), |name, (plain, code)| {
        name.replace(code, plain)
    })
}

impl OpenMetadata {
    /// An asset's id is `tables/UUID` or `topics/UUID`.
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
        let mut skipped = Skipped::new();
        for &(id, card) in cards {
            let is_table = id.starts_with("tables/");
            let columns = if is_table { ",columns" } else { "" };
            let path = format!("/{id}?fields=tags,extension{columns}");
            let Some(entity) = client.get(&path).await? else {
                skipped.insert(id.to_owned(), Skip::Gone);
                continue;
            };
            if let Some(taken) = card.taken(patch::links(&entity)) {
                skipped.insert(id.to_owned(), taken);
                continue;
            }
            let version = entity["version"].as_f64().ok_or_else(unreadable)?;
            let operations = patch::operations(&entity, card);
            if !operations.is_empty() {
                let etag = format!("W/\"{version:?}\"");
                client
                    .patch(&format!("/{id}"), &operations.into(), &etag)
                    .await?;
            }
            // Only tables have tests.
            if is_table {
                let table = text(&entity["fullyQualifiedName"]);
                set_health(client, table, card.health.as_ref(), now).await?;
            }
        }
        Ok(skipped)
    }
}

async fn set_health(
    client: &mut Client<'_>,
    table: &str,
    health: Option<&Health>,
    now: i64,
) -> Result<(), Fault> {
    let name = encode(&format!("{table}.{TEST}"));
    let path = format!("{TEST_CASES}/name/{name}?fields=testCaseResult");
    let known = client.get(&path).await?;
    let Some(health) = health else {
        // A soft delete, which keeps what people wrote on its incidents. The next PUT undoes it.
        if let Some(known) = known {
            let path = format!("{TEST_CASES}/{}?recursive=true", encode(text(&known["id"])));
            client.send(Method::DELETE, &path, None).await?;
        }
        return Ok(());
    };
    if known.is_none() {
        let case = json!({
            "name": TEST,
            "displayName": ABOUT_HEALTH,
            "testDefinition": TEST,
            "entityLink": format!("<#E::table::{table}>"),
        });
        client.put(TEST_CASES, &case).await?;
    }
    if known.is_none_or(|known| known["testCaseResult"]["result"] != health.summary) {
        let status = match health.outcome {
            Outcome::Passed => "Success",
            Outcome::Failed => "Failed",
            Outcome::Unknown => "Aborted",
        };
        let result = json!({
            "timestamp": now,
            "testCaseStatus": status,
            "result": health.summary,
            "testResultValue": [],
        });
        client
            .post(&format!("{TEST_CASES}/testCaseResults/{name}"), &result)
            .await?;
    }
    Ok(())
}

/// Creates what is missing. What exists stays, with any colour or description that people gave it.
async fn define(client: &mut Client<'_>) -> Result<(), Fault> {
    let about =
        json!({"name": CLASSIFICATION, "description": "What a table's data contract says."});
    let mut wanted = vec![("/classifications", CLASSIFICATION.to_owned(), about)];
    wanted.extend(Tag::ALL.map(|tag| {
        let new = json!({
            "classification": CLASSIFICATION,
            "name": tag.key(),
            "displayName": tag.label(),
            "description": tag.description(),
        });
        ("/tags", patch::tag_name(tag), new)
    }));
    // OpenMetadata runs only the tests of its own platform.
    let test = json!({"name": TEST, "description": ABOUT_HEALTH, "entityType": "TABLE", "testPlatforms": ["Other"]});
    wanted.push(("/dataQuality/testDefinitions", TEST.to_owned(), test));
    for (path, name, new) in wanted {
        if client.get(&format!("{path}/name/{name}")).await?.is_none() {
            client.put(path, &new).await?;
        }
    }
    for kind in ["table", "topic"] {
        let known = entity_type(client, &format!("{kind}?fields=customProperties")).await?;
        let mut markdown = Value::Null;
        for property in &PROPERTIES {
            let name = patch::property_name(property);
            if items(&known["customProperties"])
                .iter()
                .any(|own| own["name"] == name)
            {
                continue;
            }
            if markdown.is_null() {
                markdown = entity_type(client, "markdown").await?;
            }
            let new = json!({
                "name": name,
                "displayName": property.label,
                "description": ABOUT_PROPERTY,
                "propertyType": {"id": markdown["id"], "type": "type"},
            });
            client
                .put(
                    &format!("/metadata/types/{}", encode(text(&known["id"]))),
                    &new,
                )
                .await?;
        }
    }
    Ok(())
}

async fn entity_type(client: &mut Client<'_>, name: &str) -> Result<Value, Fault> {
    let found = client.get(&format!("/metadata/types/name/{name}")).await?;
    found.ok_or_else(unreadable)
}
