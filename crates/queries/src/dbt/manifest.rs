//! `target/manifest.json`.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::checks::{self, Test};
use super::project::{Kind, Node, Project, hooks, owners, text};
use crate::templates::Relation;

type Entries<T> = Option<BTreeMap<String, T>>;

/// Only what is needed is kept in memory.
#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    metadata: Json,
    nodes: BTreeMap<String, Entry>,
    sources: Entries<Entry>,
    exposures: Entries<Entry>,
    metrics: Entries<Entry>,
    semantic_models: Entries<Entry>,
    macros: Entries<Macro>,
    groups: Entries<Json>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    name: String,
    package_name: Option<String>,
    source_name: Option<String>,
    version: Json,
    latest_version: Json,
    database: Option<String>,
    schema: Option<String>,
    alias: Option<String>,
    identifier: Option<String>,
    original_file_path: Option<String>,
    language: Option<String>,
    #[serde(alias = "raw_sql")]
    raw_code: Option<String>,
    #[serde(alias = "compiled_sql")]
    compiled_code: Option<String>,
    depends_on: Option<Parents>,
    config: Json,
    meta: Json,
    group: Json,
    owner: Json,
    label: Json,
    url: Json,
    r#type: Json,
    test_metadata: Json,
    attached_node: Option<String>,
    loaded_at_field: Json,
    loaded_at_query: Json,
    freshness: Json,
    model: Json,
    entities: Json,
    dimensions: Json,
    measures: Json,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parents {
    nodes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Macro {
    name: String,
    package_name: String,
    macro_sql: String,
}

pub(super) fn read(json: &str) -> Result<Project, String> {
    let manifest: Manifest = serde_json::from_str(json).map_err(|cause| {
        let cause = cause.to_string();
        let cause = contract::words::excerpt(&cause, 300);
        format!("It is not dbt's manifest.json: {cause}.")
    })?;
    let metadata = &manifest.metadata;
    if text(&metadata["dbt_schema_version"]).is_some_and(|url| !url.contains("/manifest/")) {
        return Err("It is not dbt's manifest.json, but another of its files.".to_owned());
    }
    let name = text(&metadata["project_name"]).unwrap_or_else(|| largest_package(&manifest));
    let mut project = Project::new(&name, text(&metadata["adapter_type"]));
    project.nodes.generated_at = text(&metadata["generated_at"]).and_then(|at| at.parse().ok());
    project.macros.allow_for(json.len());
    for each in manifest.macros.iter().flat_map(BTreeMap::values) {
        (project.macros).add(&each.package_name, &each.name, &each.macro_sql);
    }
    let groups = manifest.groups.iter().flat_map(BTreeMap::values);
    let groups = HashMap::from_iter(groups.map(|group| (group["name"].as_str(), group)));
    let mut tests = HashMap::<String, Vec<String>>::new();
    for (table, queries) in manifest.nodes.values().filter_map(Entry::as_generic_test) {
        tests.entry(table).or_default().extend(queries);
    }
    let others = [
        manifest.sources,
        manifest.exposures,
        manifest.metrics,
        manifest.semantic_models,
    ];
    for (id, entry) in manifest
        .nodes
        .into_iter()
        .chain(others.into_iter().flatten().flatten())
    {
        if let Some(mut node) = entry.into_node(id, &groups) {
            node.hooks
                .extend(tests.remove(&node.id).unwrap_or_default());
            project.add(node);
        }
    }
    Ok(project)
}

/// Before dbt 1.6, a manifest does not name its project.
fn largest_package(manifest: &Manifest) -> String {
    let mut sizes = BTreeMap::new();
    for package in manifest.nodes.keys().filter_map(|id| id.split('.').nth(1)) {
        *sizes.entry(package).or_insert(0) += 1;
    }
    let largest = sizes.into_iter().max_by_key(|(_, size)| *size);
    largest.map_or("dbt", |(name, _)| name).to_owned()
}

impl Entry {
    /// The id of the table that it tests, and what it asks.
    fn as_generic_test(&self) -> Option<(String, Vec<String>)> {
        let (stated, arguments) = (&self.test_metadata, &self.test_metadata["kwargs"]);
        let name = stated["name"]
            .as_str()
            .filter(|_| self.config["enabled"] != false)?;
        let tested = arguments["model"].as_str().unwrap_or_default();
        let parents = || self.depends_on.iter().flat_map(|own| &own.nodes);
        let is_tested = |id: &&String| {
            let name = id.rsplit('.').next().unwrap_or_default();
            id.starts_with("source.") == tested.contains("source(")
                && tested.contains(&format!("'{name}')"))
        };
        let table = self.attached_node.as_ref();
        let table = table
            .or(parents().rfind(is_tested))
            .or(parents().next_back())?;
        let package = text(&stated["namespace"]).map(|own| own + ".");
        let test = Test {
            name: &(package.unwrap_or_default() + name),
            column: None,
            arguments,
            config: &self.config,
            compiled: self.compiled_code.as_deref(),
        };
        Some((table.clone(), test.queries(table.starts_with("source."))))
    }

    fn into_node(mut self, id: String, groups: &HashMap<Option<&str>, &Json>) -> Option<Node> {
        let kind = match id.split('.').next()? {
            _ if self.config["enabled"] == false => return None,
            "model" | "snapshot" => Kind::Model,
            "test" if !self.test_metadata.is_null() => return None,
            "test" | "analysis" | "operation" => Kind::Query,
            "seed" => Kind::Seed,
            "source" => Kind::Source,
            "metric" | "semantic_model" => Kind::Metric,
            "exposure" => Kind::Exposure {
                is_dashboard: !["ml", "application"]
                    .contains(&self.r#type.as_str().unwrap_or_default()),
            },
            _ => return None,
        };
        let mut hooks = hooks(&self.config);
        if id.starts_with("operation.") {
            hooks.extend(self.raw_code.take());
            self.compiled_code = None;
        } else if id.starts_with("semantic_model.") {
            let parts = [&self.entities, &self.dimensions, &self.measures];
            hooks.extend(checks::semantic_model(&self.model, parts));
        } else if kind == Kind::Source {
            let own = json!({
                "loaded_at_field": self.loaded_at_field,
                "loaded_at_query": self.loaded_at_query,
                "freshness": self.freshness,
            });
            hooks.extend(checks::freshness(&[&own, &self.config]));
        }
        let group = self.group.as_str().or(self.config["group"].as_str());
        let group = groups.get(&group).copied().unwrap_or(&Json::Null);
        let part = |part: Option<String>| {
            let part = part.map(|part| part.trim_matches(['"', '`']).to_owned());
            part.filter(|part| !part.is_empty())
        };
        let in_id = |at| id.split('.').nth(at).unwrap_or_default().to_owned();
        let version = text(&self.version);
        Some(Node {
            kind,
            package: self.package_name.unwrap_or_else(|| in_id(1)),
            source_name: self.source_name.unwrap_or_else(|| in_id(2)),
            is_older_version: version != text(&self.latest_version),
            version,
            relation: Relation {
                database: part(self.database),
                schema: part(self.schema),
                name: part(self.alias.or(self.identifier)).unwrap_or_else(|| self.name.clone()),
            },
            path: self.original_file_path.unwrap_or_else(|| self.name.clone()),
            raw: self.raw_code.unwrap_or_default(),
            compiled: self.compiled_code.filter(|code| !code.trim().is_empty()),
            is_python: self.language.is_some_and(|language| language != "sql"),
            hooks,
            parents: self.depends_on.unwrap_or_default().nodes,
            label: text(&self.label),
            url: text(&self.url),
            owners: owners([&self.config["meta"], &self.meta], &self.owner, group),
            columns: Vec::new(),
            name: self.name,
            id,
        })
    }
}
