//! A YAML property file, usually called `schema.yml`.

use std::collections::HashSet;

use contract::Problem;
use contract::problem::failure;

use super::tests::Test;
use super::{Model, Project, model_id, setting};
use crate::import::json::{self, Json, entries, list, text, texts};
use crate::import::notes::Notes;

/// Keys of a test that configure it, where older files mix them with its arguments.
const CONFIG_KEYS: [&str; 9] = [
    "severity",
    "where",
    "enabled",
    "tags",
    "warn_if",
    "error_if",
    "name",
    "description",
    "store_failures",
];

pub(super) fn read(source: &str, notes: &mut Notes) -> Result<Project, Problem> {
    let root = json::parse(source)?;
    let mut models = Vec::new();
    for section in ["models", "snapshots", "seeds"] {
        for node in list(&root[section]) {
            let name = name_of(node, section)?;
            match list(&node["versions"]) {
                [] => models.push(model(name.clone(), node.clone())?),
                versions => {
                    for version in versions {
                        models.push(model(
                            model_id(&name, &version["v"]),
                            versioned(node, version),
                        )?);
                    }
                }
            }
            notes.add("a property file does not say what a model is built from; import target/manifest.json for the lineage", name);
        }
    }
    for source in list(&root["sources"]) {
        for table in list(&source["tables"]) {
            let id = format!(
                "{}_{}",
                name_of(source, "sources")?,
                name_of(table, "tables")?
            );
            let mut node = table.clone();
            for key in ["freshness", "loaded_at_field", "meta", "tags"] {
                if table.get(key).is_none() && table["config"].get(key).is_none() {
                    node[key] = setting(source, key).clone();
                }
            }
            models.push(model(id, node)?);
        }
    }
    models.retain(|model| *model.setting("enabled") != false);
    let mut ids = HashSet::new();
    if let Some(repeated) = models.iter().find(|model| !ids.insert(&model.id)) {
        return Err(failure(
            "invalid-dbt",
            format!("`{}` is described twice", repeated.id),
        ));
    }
    Ok(Project {
        name: None,
        models,
        groups: list(&root["groups"]).to_vec(),
    })
}

fn name_of(node: &Json, section: &str) -> Result<String, Problem> {
    text(&node["name"]).ok_or_else(|| {
        failure(
            "invalid-dbt",
            format!("an entry under `{section}` has no `name`"),
        )
    })
}

/// A version has the model's keys unless it sets its own, and picks among the model's columns.
fn versioned(model: &Json, version: &Json) -> Json {
    let mut node: Json = entries(model)
        .filter(|(key, _)| *key != "versions")
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    for (key, value) in entries(version) {
        match (
            node.get_mut(key).and_then(Json::as_object_mut),
            value.as_object(),
        ) {
            (Some(inherited), Some(own)) => inherited.extend(own.clone()),
            _ => node[key] = value.clone(),
        }
    }
    let (own, choice): (Vec<&Json>, Vec<&Json>) = list(&version["columns"])
        .iter()
        .partition(|column| column.get("name").is_some());
    let choice = choice.first().copied().unwrap_or(&Json::Null);
    let included: Option<HashSet<String>> = choice["include"]
        .is_array()
        .then(|| texts(&choice["include"]).into_iter().collect());
    let excluded: HashSet<String> = texts(&choice["exclude"])
        .into_iter()
        .chain(own.iter().filter_map(|column| text(&column["name"])))
        .collect();
    let is_kept = |name: String| {
        !excluded.contains(&name)
            && included
                .as_ref()
                .is_none_or(|included| included.contains(&name))
    };
    let inherited = list(&model["columns"])
        .iter()
        .filter(|column| text(&column["name"]).is_none_or(is_kept));
    node["columns"] = inherited.chain(own).cloned().collect();
    node["version"] = version["v"].clone();
    node
}

fn model(id: String, node: Json) -> Result<Model, Problem> {
    if !node["columns"].is_null() && !node["columns"].is_array() {
        return Err(failure(
            "invalid-dbt",
            format!("the `columns` of `{id}` must be a list, each entry starting with `- name:`"),
        ));
    }
    let columns = list(&node["columns"]).to_vec();
    let mut tests: Vec<Test> = tests_of(&node, None).collect();
    let mut names = HashSet::new();
    for column in &columns {
        let name = name_of(column, &format!("{id}.columns"))?;
        if !names.insert(name.clone()) {
            return Err(failure(
                "invalid-dbt",
                format!("`{id}.{name}` is described twice"),
            ));
        }
        tests.extend(tests_of(column, Some(name)));
    }
    Ok(Model {
        id,
        node,
        columns,
        tests,
        ..Model::default()
    })
}

fn tests_of(holder: &Json, column: Option<String>) -> impl Iterator<Item = Test> {
    let declared = list(&holder["data_tests"])
        .iter()
        .chain(list(&holder["tests"]));
    declared.filter_map(move |test| {
        let (name, body) = match text(&test["test_name"]).or_else(|| text(test)) {
            Some(name) => (name, test),
            None => entries(test)
                .next()
                .map(|(name, body)| (name.clone(), body))?,
        };
        let inline = entries(body).filter(|(key, _)| {
            !matches!(
                key.as_str(),
                "arguments" | "config" | "test_name" | "column_name"
            )
        });
        let (config, arguments): (Vec<_>, Vec<_>) =
            inline.partition(|(key, _)| CONFIG_KEYS.contains(&key.as_str()));
        let join = |inline: Vec<(&String, &Json)>, nested: &Json| -> Json {
            let all = inline
                .into_iter()
                .chain(entries(nested))
                .filter(|(key, _)| *key != "column_name");
            all.map(|(key, value)| (key.clone(), value.clone()))
                .collect()
        };
        let test = Test {
            name,
            is_singular: false,
            column: column.clone().or_else(|| {
                [body, &body["arguments"]]
                    .into_iter()
                    .find_map(|keys| text(&keys["column_name"]))
            }),
            arguments: join(arguments, &body["arguments"]),
            config: join(config, &body["config"]),
            target: None,
        };
        (test.config["enabled"] != false).then_some(test)
    })
}
