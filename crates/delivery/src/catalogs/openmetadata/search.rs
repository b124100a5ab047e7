//! Finds tables and topics by how their full names end.

use serde_json::{Value, json};

use super::{encode, patch, stored_name, true_name};
use crate::catalogs::client::{text, too_many, unreadable};
use crate::catalogs::{Asset, Client, Fault, Marked, Sought};

const PAGE: usize = 500;
/// The index gives no more results for one search.
const WINDOW: usize = 10_000;
/// Of a list, in which each table comes with all its columns.
const LIST_PAGE: usize = 100;

pub(in crate::catalogs) async fn find(
    client: &mut Client<'_>,
    sought: &[Sought],
) -> Result<Vec<Asset>, Fault> {
    let mut found = Vec::new();
    for kind in ["table", "topic"] {
        let of_kind = sought
            .iter()
            .filter(|own| own.is_topic == (kind == "topic"));
        let patterns = Vec::from_iter(of_kind.map(pattern));
        if !patterns.is_empty() {
            found.extend(search(client, kind, patterns).await?);
        }
    }
    Ok(found)
}

/// Lists all tables and then all topics, since versions differ in how they index custom properties.
/// A cursor is the kind, a space, and OpenMetadata's own cursor.
pub(in crate::catalogs) async fn marked(
    client: &mut Client<'_>,
    cursor: &str,
) -> Result<Marked, Fault> {
    let (kind, after) = cursor.split_once(' ').unwrap_or(("tables", ""));
    let mut path = format!("/{kind}?fields=extension&limit={LIST_PAGE}");
    if !after.is_empty() {
        path += &format!("&after={}", encode(after));
    }
    let answer = client.get(&path).await?.ok_or_else(unreadable)?;
    let all = answer["data"].as_array().ok_or_else(unreadable)?;
    let ids = (all.iter())
        .filter(|entity| patch::links(entity).next().is_some())
        .map(|entity| format!("{kind}/{}", encode(text(&entity["id"]))));
    let next = match text(&answer["paging"]["after"]) {
        "" => (kind == "tables").then(|| "topics ".to_owned()),
        after => Some(format!("{kind} {after}")),
    };
    Ok(Marked {
        ids: ids.collect(),
        next,
    })
}

fn pattern(sought: &Sought) -> Value {
    let mut pattern = "*".to_owned();
    for part in sought.schema.iter().chain([&sought.name]) {
        let quote = if part.contains('.') { "\"" } else { "" };
        let part = stored_name(part)
            .replace('\\', "\\\\")
            .replace('*', "\\*")
            .replace('?', "\\?");
        pattern.push_str(&format!(".{quote}{part}{quote}"));
    }
    json!({"wildcard": {"fullyQualifiedName": {"value": pattern, "case_insensitive": true}}})
}

async fn search(client: &mut Client<'_>, kind: &str, any: Vec<Value>) -> Result<Vec<Asset>, Fault> {
    let filter = json!({"query": {"bool": {"should": any, "minimum_should_match": 1}}});
    let filter = encode(&filter.to_string());
    let fields = ["id", "fullyQualifiedName", "serviceType"];
    let fields = fields
        .map(|name| format!("&include_source_fields={name}"))
        .concat();
    let mut found = Vec::new();
    for from in (0..WINDOW).step_by(PAGE) {
        let path = format!(
            "/search/query?q=&index={kind}_search_index&deleted=false&from={from}&size={PAGE}\
             &sort_field=fullyQualifiedName&sort_order=asc&query_filter={filter}{fields}"
        );
        let answer = client.get(&path).await?.ok_or_else(unreadable)?;
        let hits = answer["hits"]["hits"].as_array().ok_or_else(unreadable)?;
        found.extend(hits.iter().filter_map(|hit| asset(kind, &hit["_source"])));
        if hits.len() < PAGE {
            return Ok(found);
        }
    }
    Err(too_many())
}

fn asset(kind: &str, source: &Value) -> Option<Asset> {
    let label = source["fullyQualifiedName"].as_str()?;
    let mut is_quoted = false;
    let parts = label.split(|letter| {
        is_quoted ^= letter == '"';
        letter == '.' && !is_quoted
    });
    let mut parts = Vec::from_iter(parts.map(|part| true_name(part.trim_matches('"'))));
    let name = parts.pop()?;
    let mut parts = parts.into_iter();
    Some(Asset {
        id: format!("{kind}s/{}", encode(source["id"].as_str()?)),
        label: label.to_owned(),
        platform: text(&source["serviceType"]).to_lowercase(),
        instance: vec![parts.next()?],
        is_topic: kind == "topic",
        // It stands in where a platform has no such level.
        database: parts.next().filter(|name| name != "default"),
        schema: parts.next(),
        name,
    })
}
