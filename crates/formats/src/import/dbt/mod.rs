//! dbt's `manifest.json` and its YAML property files. Each model becomes a contract of its own.

mod columns;
mod manifest;
mod meta;
mod properties;
mod tests;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use contract::{Contact, Contract, Extra, Object, Problem, Promise, ServiceLevel};

use self::tests::Test;
use super::json::{Json, entries, text, texts, without_comments};
use super::notes::Notes;
use super::{Draft, Source, draft_of};

/// What a project says of its models that a contract has no place for, by their ids.
#[derive(Debug, Clone, Default)]
pub(super) struct Models {
    /// Those whose contract dbt enforces.
    pub enforced: HashSet<String>,
    /// How dbt selects a version: `trips` and `trips.v1`.
    pub selectors: HashMap<String, [String; 2]>,
}

pub(super) fn read(text: &str, source: &Source<'_>) -> Result<Draft, Problem> {
    let mut notes = Notes::default();
    let plain = without_comments(text);
    let project = if plain.trim_start().starts_with('{') {
        manifest::read(&plain, source.neighbours, &mut notes)?
    } else {
        properties::read(text, &mut notes)?
    };
    let mut incomplete = Vec::new();
    let mut parts = Vec::new();
    let mut models = Models::default();
    for model in &project.models {
        if model.setting("contract")["enforced"] == true {
            models.enforced.insert(model.id.clone());
        }
        let named = |key| super::json::text(&model.node[key]);
        if let (Some(name), Some(version)) = (named("name"), named("version")) {
            let one = format!("{name}.v{}", version.trim_end_matches(".0"));
            models.selectors.insert(model.id.clone(), [name, one]);
        }
        if model.catalog.is_null() && model.setting("contract")["enforced"] != true {
            incomplete.push(model.id.clone());
            notes.add("these may have undocumented columns, since no contract is enforced and no catalog.json (from `dbt docs generate`) lists them", &model.id);
        }
        parts.push(model.to_contract(&project.groups, &mut notes)?);
    }
    Ok(Draft {
        remarks: super::sql::Remarks::default(),
        places: Default::default(),
        records: Default::default(),
        models,
        name: project.name,
        parts,
        incomplete,
        notes: notes.into_lines(),
    })
}

struct Project {
    name: Option<String>,
    models: Vec<Model>,
    groups: Vec<Json>,
}

/// A model, snapshot, seed or source table. A manifest and a property file use much the same keys.
#[derive(Default)]
struct Model {
    id: String,
    node: Json,
    columns: Vec<Json>,
    tests: Vec<Test>,
    upstream: Vec<String>,
    /// The columns that the warehouse has.
    catalog: Json,
}

/// dbt has moved most keys under `config` over the years, and takes both places.
fn setting<'a>(node: &'a Json, key: &str) -> &'a Json {
    let is_set = |value: &&Json| {
        !value.is_null() && value.as_object().is_none_or(|entries| !entries.is_empty())
    };
    [&node["config"][key], &node[key]]
        .into_iter()
        .find(is_set)
        .unwrap_or(&Json::Null)
}

fn tags(node: &Json) -> Vec<String> {
    let mut tags = [texts(&node["tags"]), texts(&node["config"]["tags"])].concat();
    tags.sort();
    tags.dedup();
    tags
}

/// Text that dbt would have to render first says nothing yet.
fn rendered(value: &Json, place: &str, notes: &mut Notes) -> Option<String> {
    let text = text(value)?;
    if text.contains("{{") || text.contains("{%") {
        notes.add("types and descriptions written in Jinja are left out; import target/manifest.json to get them", place);
        return None;
    }
    Some(text)
}

/// The id of a model's contract: `orders`, or `orders_v2` for one of its versions.
fn model_id(name: &str, version: &Json) -> String {
    text(version).map_or_else(
        || name.to_owned(),
        |version| {
            format!(
                "{name}_v{}",
                version.trim_end_matches(".0").replace('.', "_")
            )
        },
    )
}

/// The id that an import gives to a node of the manifest: a model's, or `source_table`.
pub(crate) fn node_id(name: &Json, source_name: &Json, version: &Json) -> Option<String> {
    let name = text(name)?;
    Some(match text(source_name) {
        Some(source) => format!("{source}_{name}"),
        None => model_id(&name, version),
    })
}

impl Model {
    fn setting(&self, key: &str) -> &Json {
        setting(&self.node, key)
    }

    /// A manifest's text is already rendered, so braces in it are only braces.
    fn text(&self, value: &Json, place: &str, notes: &mut Notes) -> Option<String> {
        if self.node.get("unique_id").is_some() {
            text(value)
        } else {
            rendered(value, place, notes)
        }
    }

    fn to_contract(&self, groups: &[Json], notes: &mut Notes) -> Result<Contract, Problem> {
        let relation = ["identifier", "alias", "name"]
            .into_iter()
            .find_map(|key| rendered(self.setting(key), &self.id, notes));
        let mut object = Object {
            name: self.id.clone(),
            physical_name: relation
                .filter(|relation| *relation != self.id && self.names_relation()),
            physical_type: text(self.setting("materialized")).map(|kind| {
                if kind.ends_with("view") {
                    "view"
                } else {
                    "table"
                }
                .into()
            }),
            description: self.text(&self.node["description"], &self.id, notes),
            tags: tags(&self.node),
            ..Object::default()
        };
        columns::fill(&mut object, self, notes)?;
        let mut contract = draft_of(object);
        let meta = self.setting("meta");
        let group = text(self.setting("group"));
        let address = groups
            .iter()
            .find(|known| group.is_some() && text(&known["name"]) == group)
            .map(|group| texts(&group["owner"]["email"]));
        contract.owner = group.or_else(|| {
            [&meta["owner"], &meta["owner"]["name"], &meta["owner"][0]]
                .into_iter()
                .find_map(text)
        });
        contract.contacts = address
            .into_iter()
            .flatten()
            .map(|address| Contact {
                url: Some(format!("mailto:{address}")),
                channel: address,
                tool: Some("email".into()),
                ..Contact::default()
            })
            .collect();
        contract.domain = text(&meta["domain"]);
        contract.upstream.clone_from(&self.upstream);
        contract
            .service_levels
            .extend(self.freshness(&contract.objects[0]));
        meta::apply(&meta[meta::KEY], &mut contract)?;
        contract.objects[0].deprecated = !self.node["deprecation_date"].is_null();
        for (key, _) in
            entries(meta).filter(|(key, _)| !matches!(key.as_str(), "owner" | "domain" | meta::KEY))
        {
            notes.add("these keys of `meta` are left out", key);
        }
        Ok(contract)
    }

    /// A version of a model is built as `name_vN` unless it has an alias.
    fn names_relation(&self) -> bool {
        self.node["version"].is_null() || !self.setting("alias").is_null()
    }

    fn freshness(&self, object: &Object) -> Option<ServiceLevel> {
        let seconds = |key: &str| {
            let limit = &self.setting("freshness")[key];
            let unit = [("minute", 60), ("hour", 3_600), ("day", 86_400)]
                .into_iter()
                .find(|(period, _)| limit["period"] == *period)?;
            limit["count"]
                .as_u64()?
                .checked_mul(unit.1)
                .filter(|seconds| *seconds > 0)
        };
        let column = text(self.setting("loaded_at_field"))
            .filter(|column| object.fields.iter().any(|field| field.name == *column));
        Some(ServiceLevel {
            promise: Promise::Freshness(Duration::from_secs(
                seconds("error_after").or_else(|| seconds("warn_after"))?,
            )),
            elements: vec![
                column.map_or_else(|| self.id.clone(), |column| format!("{}.{column}", self.id)),
            ],
            extra: Extra::default(),
        })
    }
}
