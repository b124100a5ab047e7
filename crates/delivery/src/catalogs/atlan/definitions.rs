//! Our tags and our set of custom metadata. Atlan gives each a random name, by which it is written.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::search::{TYPES, of_types, search};
use crate::Failure;
use crate::catalogs::card::{ABOUT_PROPERTY, PROPERTIES};
use crate::catalogs::client::{items, text, unreadable};
use crate::catalogs::{Client, Fault, Tag};

const SET: &str = "Countersign";
pub(super) const LINK: &str = "Link to the contract";
const PATH: &str = "/types/typedefs";
const SETS: &str = "businessMetadataDefs";
const TAGS: &str = "classificationDefs";

pub(super) struct Definitions {
    pub(super) set: String,
    /// By their labels.
    pub(super) attributes: BTreeMap<&'static str, String>,
    pub(super) tags: BTreeMap<Tag, String>,
}

fn labels() -> impl Iterator<Item = &'static str> {
    PROPERTIES.iter().map(|own| own.label).chain([LINK])
}

fn labelled<'a>(list: &'a Value, label: &str) -> Option<&'a Value> {
    let is_archived =
        |own: &Value| [json!(true), json!("true")].contains(&own["options"]["isArchived"]);
    (items(list).iter()).find(|own| own["displayName"] == label && !is_archived(own))
}

fn name_of(list: &Value, label: &str) -> Result<String, Fault> {
    let name = labelled(list, label).and_then(|own| own["name"].as_str());
    let missing = || Fault::Down(Failure::new(format!("Atlan has no `{label}`.")));
    name.map(str::to_owned).ok_or_else(missing)
}

impl Definitions {
    /// Creates what is missing.
    pub(super) async fn ensure(client: &mut Client<'_>) -> Result<Self, Fault> {
        let path = format!("{PATH}?type=BUSINESS_METADATA&type=CLASSIFICATION");
        let known = client.get(&path).await?.ok_or_else(unreadable)?;
        let mut tags = BTreeMap::new();
        for tag in Tag::ALL {
            let name = match name_of(&known[TAGS], tag.label()) {
                Ok(name) => name,
                Err(_) => {
                    let created = client.post(PATH, &json!({TAGS: [new_tag(tag)]})).await?;
                    name_of(&created[TAGS], tag.label())?
                }
            };
            tags.insert(tag, name);
        }

        let found = search(client, vec![of_types(&["Connection"])], &[]).await?;
        let connections = found
            .iter()
            .map(|own| text(&own["attributes"]["qualifiedName"]));
        let connections = BTreeSet::from_iter(connections.map(str::to_owned));
        let read = labelled(&known[SETS], SET);
        let set = completed(read, &connections);
        let sets = match read {
            Some(read) if *read == set => known,
            Some(_) => client.put(PATH, &json!({SETS: [set]})).await?,
            None => client.post(PATH, &json!({SETS: [set]})).await?,
        };
        let list = &labelled(&sets[SETS], SET).ok_or_else(unreadable)?["attributeDefs"];
        let attributes = labels().map(|label| Ok((label, name_of(list, label)?)));
        Ok(Self {
            set: name_of(&sets[SETS], SET)?,
            attributes: attributes.collect::<Result<_, Fault>>()?,
            tags,
        })
    }

    /// How a search asks for the attributes.
    pub(super) fn attribute_paths(&self) -> Vec<String> {
        let names = self.attributes.values();
        names.map(|name| format!("{}.{name}", self.set)).collect()
    }
}

fn new_tag(tag: Tag) -> Value {
    json!({
        "category": "CLASSIFICATION",
        "name": tag.label(),
        "displayName": tag.label(),
        "description": tag.description(),
        "options": {"color": "Gray", "iconType": "icon", "iconName": "atlanTags", "imageID": ""},
    })
}

/// The set with each of our attributes. One is shown only on the connections that it lists.
fn completed(read: Option<&Value>, connections: &BTreeSet<String>) -> Value {
    let mut set = read.cloned().unwrap_or_else(|| {
        json!({"category": "BUSINESS_METADATA", "name": SET, "displayName": SET, "description": ABOUT_PROPERTY})
    });
    let missing = labels().filter(|label| labelled(&set["attributeDefs"], label).is_none());
    let mut attributes = items(&set["attributeDefs"]).to_vec();
    attributes.extend(missing.map(new_attribute));
    for attribute in &mut attributes {
        let listed = text(&attribute["options"]["applicableConnections"]);
        let listed: BTreeSet<String> = serde_json::from_str(listed).unwrap_or_default();
        let is_ours = labels().any(|label| attribute["displayName"] == label);
        if is_ours && attribute["options"].is_object() && !listed.is_superset(connections) {
            attribute["options"]["applicableConnections"] =
                json!(&listed | connections).to_string().into();
        }
    }
    set["attributeDefs"] = attributes.into();
    set
}

fn new_attribute(label: &str) -> Value {
    let mut options = json!({
        "customMetadataVersion": "v2",
        "primitiveType": if label == LINK { "url" } else { "string" },
        "applicableEntityTypes": "[\"Asset\"]",
        "assetTypesList": json!(TYPES).to_string(),
        "maxStrLength": "100000000",
        "allowFiltering": true,
        "showInOverview": true,
    });
    if label == LINK {
        options["customType"] = "url".into();
    }
    json!({
        "name": "",
        "displayName": label,
        "typeName": "string",
        "cardinality": "SINGLE",
        "isNew": true,
        "isOptional": true,
        "isIndexable": true,
        "isUnique": false,
        "valuesMinCount": 0,
        "valuesMaxCount": 1,
        "options": options,
    })
}
