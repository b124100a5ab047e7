//! `target/manifest.json`, with `catalog.json` if it lies beside it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use contract::Problem;
use contract::problem::failure;
use serde::{Deserialize, Deserializer};

use super::tests::{Test, target_of};
use super::{Model, Project, node_id};
use crate::import::json::{self, Json, entries, list, text};
use crate::import::notes::Notes;
use crate::import::{Neighbours, decode_large};

/// Most of a manifest is macros and SQL, which are never kept in memory.
#[derive(Deserialize)]
struct Artifact {
    #[serde(default)]
    metadata: Json,
    nodes: Option<BTreeMap<String, Node>>,
    sources: Option<BTreeMap<String, Node>>,
    #[serde(default)]
    groups: Json,
}

struct Node(Json);

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut keys = serde_json::Map::deserialize(deserializer)?;
        keys.retain(|key, _| {
            !["_code", "_sql", "path", "checksum", "unrendered_config"]
                .iter()
                .any(|ending| key.ends_with(ending))
        });
        Ok(Self(Json::Object(keys)))
    }
}

impl Artifact {
    fn into_nodes(self) -> BTreeMap<String, Json> {
        self.nodes
            .into_iter()
            .chain(self.sources)
            .flatten()
            .map(|(key, node)| (key, node.0))
            .collect()
    }
}

pub(super) fn read(
    source: &str,
    neighbours: Neighbours<'_>,
    notes: &mut Notes,
) -> Result<Project, Problem> {
    let artifact: Artifact = json::parse_as(source)?;
    let kind = artifact.metadata["dbt_schema_version"]
        .as_str()
        .and_then(|url| url.rsplit('/').nth(1))
        .unwrap_or("manifest");
    if kind != "manifest" {
        let problem = failure(
            "not-a-schema",
            format!("this is dbt's `{kind}` file, which records a run and declares no models"),
        );
        return Err(problem.hint("use target/manifest.json, which `dbt parse` writes"));
    }
    let name = text(&artifact.metadata["project_name"]);
    let groups = entries(&artifact.groups)
        .map(|(_, group)| group.clone())
        .collect();
    let mut nodes = artifact.into_nodes();
    nodes.retain(|_, node| node["config"]["enabled"] != false);
    let mut catalog = read_catalog(neighbours)?;
    let mut tests: HashMap<&str, Vec<&Json>> = HashMap::new();
    for test in nodes
        .values()
        .filter(|node| node["resource_type"] == "test")
    {
        match tested_node(test, &nodes) {
            Some(key) => tests.entry(key).or_default().push(test),
            None => notes.add(
                "tests of several models at once are left out",
                text(&test["name"]).unwrap_or_default(),
            ),
        }
    }
    let ids = contract_ids(&nodes, &tests, notes);
    let model = |(key, id): (&&str, &String)| {
        let node = &nodes[*key];
        let mut model = Model {
            id: id.clone(),
            node: node.clone(),
            columns: entries(&node["columns"])
                .map(|(name, column)| named(name, column))
                .collect(),
            tests: tests
                .get(key)
                .into_iter()
                .flatten()
                .map(|test| to_test(test, key, &ids))
                .collect(),
            upstream: upstream(node, &nodes, &ids),
            catalog: catalog
                .remove(*key)
                .map(|table| table["columns"].clone())
                .unwrap_or_default(),
        };
        model.node["unique_id"] = Json::from(*key);
        model
    };
    Ok(Project {
        name,
        models: ids.iter().map(model).collect(),
        groups,
    })
}

fn named(name: &str, column: &Json) -> Json {
    let mut column = column.as_object().cloned().unwrap_or_default();
    column.entry("name").or_insert(name.into());
    Json::Object(column)
}

fn read_catalog(neighbours: Neighbours<'_>) -> Result<BTreeMap<String, Json>, Problem> {
    let Some(bytes) = neighbours("catalog.json") else {
        return Ok(BTreeMap::new());
    };
    let catalog = decode_large(&bytes)
        .and_then(|text| json::parse_as::<Artifact>(&text))
        .map_err(|problem| {
            failure(
                problem.rule,
                format!("in catalog.json beside the manifest: {}", problem.message),
            )
            .hint("run `dbt docs generate` again, or remove that file")
        })?;
    Ok(catalog.into_nodes())
}

fn parents(node: &Json) -> impl Iterator<Item = &str> {
    list(&node["depends_on"]["nodes"])
        .iter()
        .filter_map(Json::as_str)
}

/// Old manifests, and tests of sources, have no `attached_node`.
fn tested_node<'a>(test: &'a Json, nodes: &BTreeMap<String, Json>) -> Option<&'a str> {
    let all: Vec<&str> = parents(test).collect();
    let by_argument = || {
        let wanted = target_of(test["test_metadata"]["kwargs"]["model"].as_str()?)?;
        all.iter()
            .copied()
            .find(|key| nodes.get(*key).is_some_and(|node| plain_id(node) == wanted))
    };
    test["attached_node"].as_str().or_else(|| {
        if all.len() == 1 {
            Some(all[0])
        } else {
            by_argument()
        }
    })
}

fn plain_id(node: &Json) -> String {
    node_id(&node["name"], &node["source_name"], &node["version"]).unwrap_or_default()
}

/// Every model that is built, and the seeds, snapshots and sources that someone has described.
fn contract_ids<'a>(
    nodes: &'a BTreeMap<String, Json>,
    tests: &HashMap<&str, Vec<&Json>>,
    notes: &mut Notes,
) -> BTreeMap<&'a str, String> {
    let (mut ids, mut taken) = (BTreeMap::new(), HashSet::new());
    for (key, node) in nodes {
        let id = plain_id(node);
        let is_described =
            entries(&node["columns"]).next().is_some() || tests.contains_key(key.as_str());
        match node["resource_type"].as_str() {
            _ if id.is_empty() => {}
            Some("model") if node["config"]["materialized"] == "ephemeral" => {
                notes.add("ephemeral models are left out", id)
            }
            Some("seed" | "snapshot" | "source") if !is_described => notes.add(
                "seeds, snapshots and sources with no described column are left out",
                id,
            ),
            Some("model" | "seed" | "snapshot" | "source") => {
                ids.insert(
                    key.as_str(),
                    if taken.insert(id.clone()) {
                        id
                    } else {
                        key.replace('.', "_")
                    },
                );
            }
            _ => {}
        }
    }
    ids
}

/// The nearest parents that are contracts, seen through ephemeral models.
fn upstream(
    node: &Json,
    nodes: &BTreeMap<String, Json>,
    ids: &BTreeMap<&str, String>,
) -> Vec<String> {
    let (mut found, mut seen) = (BTreeSet::new(), HashSet::new());
    let mut waiting: Vec<&str> = parents(node).collect();
    while let Some(key) = waiting.pop() {
        match (ids.get(key), nodes.get(key)) {
            (Some(id), _) => found.extend([id.clone()]),
            (None, Some(parent)) if seen.insert(key) => waiting.extend(parents(parent)),
            _ => {}
        }
    }
    found.into_iter().collect()
}

fn to_test(test: &Json, tested: &str, ids: &BTreeMap<&str, String>) -> Test {
    let metadata = &test["test_metadata"];
    let name = text(&metadata["name"])
        .or_else(|| text(&test["name"]))
        .unwrap_or_default();
    let mut arguments = metadata["kwargs"].as_object().cloned().unwrap_or_default();
    arguments.shift_remove("model");
    let column = arguments.shift_remove("column_name");
    Test {
        name: text(&metadata["namespace"])
            .map_or(name.clone(), |package| format!("{package}.{name}")),
        is_singular: metadata.is_null(),
        column: text(&test["column_name"]).or_else(|| column.as_ref().and_then(text)),
        arguments: Json::Object(arguments),
        config: test["config"].clone(),
        target: parents(test)
            .find(|key| *key != tested)
            .and_then(|key| ids.get(key))
            .cloned(),
    }
}
