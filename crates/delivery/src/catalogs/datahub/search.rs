//! Finds datasets by how their URNs end.

use serde_json::{Value, json};

use super::DataHub;
use crate::Failure;
use crate::catalogs::client::{items, text, too_many, unreadable};
use crate::catalogs::{Asset, Client, Fault, NO_INSTANCE, Sought};

const PAGE: usize = 500;
const MAX_PAGES: usize = 20;
const QUERY: &str = "query countersignTables($input: ScrollAcrossEntitiesInput!) {
  scrollAcrossEntities(input: $input) {
    nextScrollId
    searchResults { entity { urn ... on Dataset {
      dataPlatformInstance { urn }
      properties { name qualifiedName }
    } } }
  }
}";
/// What a part of a URN cannot hold.
const ESCAPES: [(&str, &str); 3] = [(",", "%2C"), ("(", "%28"), (")", "%29")];

impl DataHub {
    pub(in crate::catalogs) async fn find(
        &self,
        client: &mut Client<'_>,
        sought: &[Sought],
    ) -> Result<Vec<Asset>, Fault> {
        let ending = |own: &Sought| {
            let schema = own.schema.as_ref().map(|schema| format!("{schema}."));
            let name = format!("{}{}", schema.unwrap_or_default(), own.name);
            let name = (ESCAPES.iter()).fold(name, |name, (plain, code)| name.replace(plain, code));
            format!("{name},{})", self.environment)
        };
        let endings = Vec::from_iter(sought.iter().map(ending));
        let mut input = json!({
            "types": ["DATASET"],
            "query": "*",
            "count": PAGE,
            "orFilters": [{"and": [{"field": "urn", "condition": "END_WITH", "values": endings}]}],
            "searchFlags": {"skipCache": true, "skipHighlighting": true, "skipAggregates": true},
        });
        let mut found = Vec::new();
        for _ in 0..MAX_PAGES {
            let request = json!({"query": QUERY, "variables": {"input": input}});
            let answer = client.post("/api/graphql", &request).await?;
            if let Some(error) = items(&answer["errors"]).first() {
                let message = format!("The search failed.{}", client.quote(&error["message"]));
                return Err(Fault::Refused(Failure::new(message)));
            }
            let page = &answer["data"]["scrollAcrossEntities"];
            let results = page["searchResults"].as_array().ok_or_else(unreadable)?;
            found.extend(results.iter().filter_map(|result| asset(&result["entity"])));
            if page["nextScrollId"].is_null() || results.is_empty() {
                return Ok(found);
            }
            input["scrollId"] = page["nextScrollId"].clone();
        }
        Err(too_many())
    }
}

/// The parts of `urn:li:TYPE:(urn:li:dataPlatform:PLATFORM,NAME…)`.
fn platform_and_name(urn: &str) -> Option<(&str, String)> {
    let (_, key) = urn.strip_suffix(')')?.split_once("(urn:li:dataPlatform:")?;
    let mut parts = key.split(',');
    let (platform, name) = (parts.next()?, parts.next()?.to_owned());
    let name = (ESCAPES.iter()).fold(name, |name, (plain, code)| name.replace(code, plain));
    Some((platform, name))
}

fn asset(entity: &Value) -> Option<Asset> {
    let urn = entity["urn"].as_str()?;
    let (platform, whole) = platform_and_name(urn)?;
    let instance = platform_and_name(text(&entity["dataPlatformInstance"]["urn"]));
    let instance = instance.map_or(NO_INSTANCE.to_owned(), |(_, name)| name);
    let after_instance = (whole.split_at_checked(instance.len()))
        .filter(|(start, _)| start.eq_ignore_ascii_case(&instance))
        .and_then(|(_, rest)| rest.strip_prefix('.'))
        // BigQuery's instance may be the project, which is then named only once.
        .filter(|rest| platform != "bigquery" || rest.split('.').count() > 2);
    // Many sources write URNs in lower case, and the true spelling into the properties.
    let respelt = |name: &str, key: &str| {
        let stated = text(&entity["properties"][key]);
        (if stated.eq_ignore_ascii_case(name) {
            stated
        } else {
            name
        })
        .to_owned()
    };
    let name = respelt(after_instance.unwrap_or(&whole), "qualifiedName");
    let is_topic = matches!(platform, "kafka" | "kinesis" | "pubsub" | "pulsar");
    let mut parts = name.rsplitn(if is_topic { 1 } else { 3 }, '.');
    Some(Asset {
        id: urn.to_owned(),
        label: urn.to_owned(),
        platform: platform.to_owned(),
        instance: vec![instance],
        is_topic,
        name: respelt(parts.next()?, "name"),
        schema: parts.next().map(str::to_owned),
        database: parts.next().map(str::to_owned),
    })
}
