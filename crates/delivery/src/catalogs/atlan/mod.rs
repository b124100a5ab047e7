//! Atlan: a set of custom metadata, and tags.
//!
//! Other tools' test results share one attribute, `assetExternalDQMetadataDetails`. A write replaces
//! all of it and cannot be made to depend on what was read, so health stays out of it.

mod definitions;
mod search;

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Map, Value, json};

pub(super) use search::find;

use super::card::PROPERTIES;
use super::client::{items, text, unreadable};
use super::{Card, Client, Fault, Marked, Skip, Skipped, Tag};
use definitions::{Definitions, LINK};
use search::search;

pub(super) const ROOT: &str = "/api/meta";
/// Leaves most of a tenant's rate limit to others.
pub(super) const PAUSE: Duration = Duration::from_millis(250);
/// In one bulk request. Larger ones are slow to answer.
pub(super) const ASSETS_AT_ONCE: usize = 20;

#[derive(Default)]
pub(super) struct Atlan {
    definitions: Option<Definitions>,
}

impl Atlan {
    async fn definitions(&mut self, client: &mut Client<'_>) -> Result<&Definitions, Fault> {
        Ok(match &mut self.definitions {
            Some(ours) => ours,
            empty => {
                let ours = Definitions::ensure(client).await;
                empty.insert(ours.map_err(Fault::while_defining)?)
            }
        })
    }

    /// All on one page, since taking some back would shift the pages that follow.
    pub(super) async fn marked(&mut self, client: &mut Client<'_>) -> Result<Marked, Fault> {
        let ours = self.definitions(client).await?;
        let has_link = json!({"exists": {"field": ours.attributes[LINK]}});
        let found = search(
            client,
            vec![search::of_types(&search::TYPES), has_link],
            &[],
        )
        .await?;
        let ids = found.iter().map(|own| text(&own["guid"]).to_owned());
        Ok(Marked {
            ids: ids.collect(),
            next: None,
        })
    }

    /// An asset's id is its GUID.
    pub(super) async fn show(
        &mut self,
        client: &mut Client<'_>,
        cards: &[(&str, &Card)],
    ) -> Result<Skipped, Fault> {
        let ours = self.definitions(client).await?;
        // A bulk request creates what it does not find, so it names only what was just found.
        let guids = Vec::from_iter(cards.iter().map(|(guid, _)| *guid));
        let filter = json!({"terms": {"__guid": guids}});
        let found = search(client, vec![filter], &ours.attribute_paths()).await?;
        let (mut skipped, mut tables) = (Skipped::new(), Vec::new());
        for &(guid, card) in cards {
            let Some(table) = found.iter().find(|table| table["guid"] == guid) else {
                skipped.insert(guid.to_owned(), Skip::Gone);
                continue;
            };
            match card.taken([shown(table, LINK, ours)]) {
                Some(taken) => drop(skipped.insert(guid.to_owned(), taken)),
                None => tables.push((table, card)),
            }
        }
        let table_updates = tables.iter().filter_map(|(table, card)| {
            let (values, differs) = metadata(table, card, ours);
            let mut update = update(table, &card.tags, ours, differs)?;
            update["businessAttributes"] = json!({&ours.set: values});
            Some(update)
        });
        let table_updates = Vec::from_iter(table_updates);
        let column_updates = column_updates(client, &tables, ours).await?;
        save(client, &table_updates, true).await?;
        save(client, &column_updates, false).await?;
        Ok(skipped)
    }
}

fn shown<'a>(table: &'a Value, label: &str, ours: &Definitions) -> &'a str {
    text(&table["attributes"][format!("{}.{}", ours.set, ours.attributes[label])])
}

/// The values of our attributes, and whether the table has others. A null removes one.
fn metadata(table: &Value, card: &Card, ours: &Definitions) -> (Map<String, Value>, bool) {
    let link = card.contracts.first().and_then(|line| line.url.clone());
    let texts = PROPERTIES.iter().map(|property| {
        let lines = property.lines(card).into_iter().map(|line| match line.url {
            Some(url) if Some(&url) != link.as_ref() => format!("{} ({url})", line.text),
            _ => line.text,
        });
        (property.label, Vec::from_iter(lines).join("; "))
    });
    let (mut values, mut differs) = (Map::new(), false);
    for (label, value) in texts.chain([(LINK, link.clone().unwrap_or_default())]) {
        let name = &ours.attributes[label];
        differs |= shown(table, label, ours) != value;
        values.insert(name.clone(), (!value.is_empty()).then_some(value).into());
    }
    (values, differs)
}

/// `None` if the asset has the right tags and nothing else `differs`.
fn update(
    asset: &Value,
    wanted: &BTreeSet<Tag>,
    ours: &Definitions,
    differs: bool,
) -> Option<Value> {
    let (mut added, mut removed) = (Vec::new(), Vec::new());
    for (tag, name) in &ours.tags {
        let has = items(&asset["classificationNames"])
            .iter()
            .any(|own| own == name);
        match (has, wanted.contains(tag)) {
            (false, true) => added.push(json!({"typeName": name, "propagate": false})),
            (true, false) => removed.push(json!({"typeName": name})),
            _ => {}
        }
    }
    let attributes = &asset["attributes"];
    (differs || !added.is_empty() || !removed.is_empty()).then(|| {
        json!({
            "typeName": asset["typeName"],
            "guid": asset["guid"],
            "attributes": {"qualifiedName": attributes["qualifiedName"], "name": attributes["name"]},
            "addOrUpdateClassifications": added,
            "removeClassifications": removed,
        })
    })
}

async fn column_updates(
    client: &mut Client<'_>,
    tables: &[(&Value, &Card)],
    ours: &Definitions,
) -> Result<Vec<Value>, Fault> {
    if tables.is_empty() {
        return Ok(Vec::new());
    }
    let prefix = |table: &Value| format!("{}/", text(&table["attributes"]["qualifiedName"]));
    let is_tagged = json!({"terms": {"__traitNames": Vec::from_iter(ours.tags.values())}});
    let of_tables = tables.iter().map(|(table, card)| {
        let mut all = vec![json!({"prefix": {"qualifiedName": {"value": prefix(table)}}})];
        all.extend(card.columns.is_empty().then(|| is_tagged.clone()));
        json!({"bool": {"filter": all}})
    });
    let filters = vec![
        search::of_types(&["Column"]),
        search::any(of_tables.collect()),
    ];
    let found = search(client, filters, &[]).await?;
    let mut updates = Vec::new();
    for (table, card) in tables {
        let prefix = prefix(table);
        let columns = Vec::from_iter(found.iter().filter_map(|column| {
            let path = text(&column["attributes"]["qualifiedName"]).strip_prefix(&prefix)?;
            Some((column, path.replace('/', ".")))
        }));
        let tags = card.tags_of(columns.iter().map(|(_, path)| path.as_str()));
        let both = columns.iter().zip(&tags);
        updates.extend(both.filter_map(|((column, _), tags)| update(column, tags, ours, false)));
    }
    Ok(updates)
}

/// With these flags, the tags and custom metadata that an update leaves out stay.
async fn save(client: &mut Client<'_>, updates: &[Value], has_metadata: bool) -> Result<(), Fault> {
    let path = format!(
        "/entity/bulk?replaceTags=false&appendTags=true\
         &replaceBusinessAttributes={has_metadata}&overwriteBusinessAttributes=false"
    );
    for batch in updates.chunks(ASSETS_AT_ONCE) {
        let answer = client.post(&path, &json!({"entities": batch})).await?;
        answer.as_object().ok_or_else(unreadable)?;
    }
    Ok(())
}
