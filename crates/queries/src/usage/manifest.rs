//! What a dbt project reads from the sources, or the models, that are a contract's tables.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::findings::Findings;
use super::sql;
use crate::templates::Filled;

#[derive(Deserialize)]
struct Manifest {
    nodes: BTreeMap<String, Node>,
    #[serde(default)]
    sources: BTreeMap<String, Node>,
    #[serde(default)]
    exposures: BTreeMap<String, Node>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    resource_type: String,
    name: String,
    source_name: Option<String>,
    identifier: Option<String>,
    alias: Option<String>,
    columns: BTreeMap<String, IgnoredAny>,
    loaded_at_field: Option<String>,
    /// The column of a test.
    column_name: Option<String>,
    #[serde(alias = "raw_sql")]
    raw_code: Option<String>,
    #[serde(alias = "compiled_sql")]
    compiled_code: Option<String>,
    depends_on: Parents,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parents {
    nodes: Vec<String>,
}

impl Node {
    fn table_names(&self) -> impl Iterator<Item = String> {
        let as_imported = self
            .source_name
            .as_ref()
            .map(|source| format!("{source}_{}", self.name));
        let names = [
            self.identifier.clone(),
            self.alias.clone(),
            Some(self.name.clone()),
            as_imported,
        ];
        names.into_iter().flatten()
    }

    fn objects(&self, findings: &Findings<'_>) -> BTreeSet<usize> {
        self.table_names()
            .flat_map(|name| findings.objects_named(&name))
            .collect()
    }
}

pub(super) fn read(text: &str, findings: &mut Findings<'_>) -> Result<(), String> {
    let manifest: Manifest = serde_json::from_str(text).map_err(|cause| {
        let cause = cause.to_string();
        format!(
            "It is not dbt's manifest.json: {}.",
            contract::words::excerpt(&cause, 300)
        )
    })?;
    let tables = contract_tables(&manifest, findings);
    for (key, objects) in &tables {
        for object in objects {
            let node = manifest.sources.get(*key).or(manifest.nodes.get(*key));
            for name in node.into_iter().flat_map(Node::table_names) {
                findings.add_table_name(&name, *object);
            }
            if let Some(source) = manifest.sources.get(*key) {
                findings.use_object(*object);
                for column in source.columns.keys().chain(&source.loaded_at_field) {
                    findings.read(*object, &chain(column));
                }
            }
        }
    }
    let models = crate::dbt::children(text, &tables.keys().copied().collect())?;
    for (id, node) in manifest.nodes.iter().chain(&manifest.exposures) {
        // The tests of a model are its author's, while those of a source are its reader's.
        let parents = node
            .depends_on
            .nodes
            .iter()
            .filter(|key| node.resource_type != "test" || manifest.sources.contains_key(*key));
        let objects: BTreeSet<usize> = parents
            .filter_map(|key| tables.get(key.as_str()))
            .flatten()
            .copied()
            .collect();
        if !objects.is_empty() {
            read_dependant(node, models.get(id), &objects, findings);
        }
    }
    Ok(())
}

/// By dbt's unique id. A project that has a table as a source may well have a model of its name.
fn contract_tables<'m>(
    manifest: &'m Manifest,
    findings: &Findings<'_>,
) -> BTreeMap<&'m str, BTreeSet<usize>> {
    let sources = manifest.sources.iter();
    let mut tables: BTreeMap<&str, BTreeSet<usize>> = sources
        .map(|(key, source)| (key.as_str(), source.objects(findings)))
        .collect();
    let are_sources: BTreeSet<usize> = tables.values().flatten().copied().collect();
    for (key, node) in manifest
        .nodes
        .iter()
        .filter(|(_, node)| node.resource_type != "test")
    {
        tables.insert(key, &node.objects(findings) - &are_sources);
    }
    tables.retain(|_, objects| !objects.is_empty());
    tables
}

fn read_dependant(
    node: &Node,
    filled: Option<&Filled>,
    objects: &BTreeSet<usize>,
    findings: &mut Findings<'_>,
) {
    let name = contract::words::excerpt(&node.name, 80);
    let code = node.compiled_code.as_ref().or(node.raw_code.as_ref());
    let unknown = match (&node.column_name, code) {
        (Some(column), _) => {
            for object in objects {
                findings.read(*object, &chain(column));
            }
            return;
        }
        (None, Some(code)) => {
            let seen = match filled {
                Some(filled) => sql::read_filled(filled, findings),
                None => sql::read(code, findings),
            };
            if seen.is_ok_and(|seen| seen.is_superset(objects)) {
                return;
            }
            format!("The code of `{name}` could not be followed")
        }
        (None, None) => format!(
            "The {} `{name}` does not say which columns it reads",
            node.resource_type
        ),
    };
    for object in objects {
        findings.read_all(*object, &unknown);
    }
}

fn chain(column: &str) -> Vec<String> {
    let unquoted = column.replace(['"', '`'], "").to_lowercase();
    unquoted.split('.').map(str::to_owned).collect()
}
