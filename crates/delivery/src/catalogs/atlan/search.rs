//! Atlan's search, which takes Elasticsearch's queries.

use serde_json::{Value, json};

use crate::catalogs::client::{items, text, too_many, unreadable};
use crate::catalogs::{Asset, Client, Fault, Sought};

const PAGE: usize = 300;
const MAX_PAGES: usize = 100;
const TOPIC: &str = "KafkaTopic";
pub(super) const TYPES: [&str; 5] = [
    "Table",
    "View",
    "MaterialisedView",
    "SnowflakeDynamicTable",
    TOPIC,
];

pub(super) fn of_types(names: &[&str]) -> Value {
    json!({"terms": {"__typeName.keyword": names}})
}

pub(super) fn any(queries: Vec<Value>) -> Value {
    json!({"bool": {"should": queries, "minimum_should_match": 1}})
}

/// The assets that pass every filter and are not archived.
pub(super) async fn search(
    client: &mut Client<'_>,
    mut filters: Vec<Value>,
    attributes: &[String],
) -> Result<Vec<Value>, Fault> {
    filters.push(json!({"term": {"__state": {"value": "ACTIVE"}}}));
    let attributes = [&["name".to_owned(), "qualifiedName".to_owned()], attributes].concat();
    let mut found = Vec::new();
    for page in 0..MAX_PAGES {
        let request = json!({
            "dsl": {
                "from": page * PAGE,
                "size": PAGE,
                "query": {"bool": {"filter": filters}},
                "sort": [{"__guid": {"order": "asc"}}],
                "track_total_hits": true,
            },
            "attributes": attributes,
            "includeClassificationNames": true,
            "excludeMeanings": true,
            "suppressLogs": true,
        });
        let answer = client.post("/search/indexsearch", &request).await?;
        let total = answer["approximateCount"].as_u64().ok_or_else(unreadable)?;
        found.extend_from_slice(items(&answer["entities"]));
        if total <= ((page + 1) * PAGE) as u64 {
            return Ok(found);
        }
    }
    Err(too_many())
}

pub(in crate::catalogs) async fn find(
    client: &mut Client<'_>,
    sought: &[Sought],
) -> Result<Vec<Asset>, Fault> {
    let is = |field: &str, value: &str| json!({"term": {field: {"value": value, "case_insensitive": true}}});
    let named = sought.iter().map(|own| {
        let mut all = vec![is("name.keyword", &own.name)];
        all.extend(
            own.schema
                .as_ref()
                .map(|name| is("schemaName.keyword", name)),
        );
        json!({"bool": {"filter": all}})
    });
    let filters = vec![of_types(&TYPES), any(named.collect())];
    let attributes = [
        "connectorName",
        "connectionName",
        "connectionQualifiedName",
        "databaseName",
        "schemaName",
    ];
    let found = search(client, filters, &attributes.map(str::to_owned)).await?;
    Ok(found.iter().filter_map(asset).collect())
}

fn asset(entity: &Value) -> Option<Asset> {
    let stated = |key: &str| entity["attributes"][key].as_str().map(str::to_owned);
    let is_topic = entity["typeName"] == TOPIC;
    // Each host of Kafka is a connector of its own.
    let platform = if is_topic {
        "kafka"
    } else {
        text(&entity["attributes"]["connectorName"])
    };
    let instance = ["connectionName", "connectionQualifiedName"].map(stated);
    Some(Asset {
        id: entity["guid"].as_str()?.to_owned(),
        label: stated("qualifiedName")?,
        platform: platform.to_owned(),
        instance: instance.into_iter().flatten().collect(),
        is_topic,
        database: stated("databaseName"),
        schema: stated("schemaName"),
        name: stated("name")?,
    })
}
