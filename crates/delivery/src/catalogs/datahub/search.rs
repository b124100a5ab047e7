//! Finds datasets by how their URNs end.

use serde_json::{Value, json};

use super::{DataHub, aspects, read};
use crate::Failure;
use crate::catalogs::card::CONTRACT;
use crate::catalogs::client::{items, text, too_many, unreadable};
use crate::catalogs::{Asset, Client, Fault, Marked, NO_INSTANCE, Sought};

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
        let rule = json!({"field": "urn", "condition": "END_WITH", "values": endings});
        let (mut found, mut cursor) = (Vec::new(), String::new());
        for _ in 0..MAX_PAGES {
            let (assets, next) = scroll(client, &rule, &cursor).await?;
            found.extend(assets);
            match next {
                Some(next) => cursor = next,
                None => return Ok(found),
            }
        }
        Err(too_many())
    }

    pub(in crate::catalogs) async fn marked(
        &self,
        client: &mut Client<'_>,
        cursor: &str,
    ) -> Result<Marked, Fault> {
        // A search by a property that is not defined fails.
        let (urn, aspect) = ([aspects::property_urn(&CONTRACT)], "propertyDefinition");
        let known = read(client, "structuredProperty", &urn, &[aspect]).await?;
        if known.values().all(|own| own[aspect].is_null()) {
            return Ok(Marked::default());
        }
        let field = format!("structuredProperties.{}", aspects::property_name(&CONTRACT));
        let rule = json!({"field": field, "condition": "EXISTS", "values": []});
        let (assets, next) = scroll(client, &rule, cursor).await?;
        let ending = format!(",{})", self.environment);
        let ids = assets.into_iter().map(|asset| asset.id);
        let ids = ids.filter(|urn| urn.ends_with(&ending)).collect();
        Ok(Marked { ids, next })
    }
}

/// One page of the datasets that fit the rule, and the cursor of the next.
async fn scroll(
    client: &mut Client<'_>,
    rule: &Value,
    cursor: &str,
) -> Result<(Vec<Asset>, Option<String>), Fault> {
    let mut input = json!({
        "types": ["DATASET"],
        "query": "*",
        "count": PAGE,
        "orFilters": [{"and": [rule]}],
        "searchFlags": {"skipCache": true, "skipHighlighting": true, "skipAggregates": true},
    });
    if !cursor.is_empty() {
        input["scrollId"] = cursor.into();
    }
    let request = json!({"query": QUERY, "variables": {"input": input}});
    let answer = client.post("/api/graphql", &request).await?;
    if let Some(error) = items(&answer["errors"]).first() {
        let message = format!("The search failed.{}", client.quote(&error["message"]));
        return Err(Fault::Refused(Failure::new(message)));
    }
    let page = &answer["data"]["scrollAcrossEntities"];
    let results = page["searchResults"].as_array().ok_or_else(unreadable)?;
    let assets = results.iter().filter_map(|result| asset(&result["entity"]));
    let next = page["nextScrollId"]
        .as_str()
        .filter(|_| !results.is_empty());
    Ok((assets.collect(), next.map(str::to_owned)))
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
    // Only the properties tell a dot in a table's name from one between its levels.
    let stated = text(&entity["properties"]["name"]);
    let above = (name.len().checked_sub(stated.len()))
        .and_then(|at| name.split_at_checked(at))
        .filter(|(_, end)| stated.contains('.') && end.eq_ignore_ascii_case(stated))
        .and_then(|(above, _)| above.strip_suffix('.'))
        // Some sources state the name with its schema.
        .filter(|above| above.contains('.'));
    let parts = match above {
        _ if is_topic => vec![name.as_str()],
        Some(above) => [stated].into_iter().chain(above.rsplitn(2, '.')).collect(),
        None => name.rsplitn(3, '.').collect(),
    };
    let mut parts = parts.into_iter();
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
