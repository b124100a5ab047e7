//! The little that is kept of each entity while the file goes by.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::records::Change;
use super::urns;
use crate::discovery::bi::{items, text};

/// The aspects that say who reads what, or what a reader is called.
const ASPECTS: &str = "upstreamlineage datajobinputoutput chartinfo dashboardinfo inputfields \
    ownership status datasetproperties datajobinfo dataflowinfo corpuserinfo corpgroupinfo \
    viewproperties querysubjects queryproperties";

/// What a URN in an aspect is to its entity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A dataset, a field or a query that it reads.
    Input,
    /// A dataset of which it is a copy.
    Original,
    Output,
    /// A chart or a dashboard that it shows.
    Part,
    Owner,
}

/// Lineage between two fields, each by its URN.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: String,
    pub to: String,
    pub is_copy: bool,
}

#[derive(Default)]
struct Aspect {
    urns: BTreeSet<(Role, String)>,
    edges: BTreeSet<Edge>,
    /// Under `name`, `url`, `email`, `env`, `sql` and `removed`.
    texts: BTreeMap<&'static str, String>,
}

#[derive(Default)]
pub struct Entity(BTreeMap<&'static str, Aspect>);

#[derive(Default)]
pub struct Entities {
    pub by_urn: BTreeMap<String, Entity>,
    /// Each platform's instances.
    pub instances: BTreeSet<(String, String)>,
    /// The file adds to lineage that earlier files gave.
    pub is_incremental: bool,
}

impl Entity {
    pub fn urns(&self, role: Role) -> impl Iterator<Item = &str> {
        let all = self.0.values().flat_map(|aspect| &aspect.urns);
        all.filter(move |(own, _)| *own == role)
            .map(|(_, urn)| urn.as_str())
    }

    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        self.0.values().flat_map(|aspect| &aspect.edges)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        let found = self.0.values().find_map(|aspect| aspect.texts.get(key));
        found.map(String::as_str)
    }

    pub fn is_removed(&self) -> bool {
        self.text("removed").is_some()
    }

    pub fn is_view(&self) -> bool {
        self.0.contains_key("viewproperties")
    }
}

impl Entities {
    pub fn apply(&mut self, urn: &str, name: &str, change: Change) {
        match (name, &change) {
            ("dataplatforminstance", Change::Set(aspect)) => {
                let key = urns::key(text(&aspect["instance"]).unwrap_or_default());
                if let Some((platform, instance)) = key.split_once(',') {
                    let own = (urns::key(platform).to_owned(), urns::decoded(instance));
                    self.instances.insert(own);
                }
            }
            (_, Change::Delete) if name.is_empty() || name.ends_with("key") => {
                let removed = serde_json::json!({"removed": true});
                self.apply(urn, "status", Change::Set(&removed));
            }
            _ => {}
        }
        let Some(name) = ASPECTS.split(' ').find(|known| *known == name) else {
            return;
        };
        let aspects = &mut self.by_urn.entry(urn.to_owned()).or_default().0;
        match change {
            Change::Delete => drop(aspects.remove(name)),
            Change::Set(whole) => {
                let mut aspect = Aspect::default();
                for (key, value) in whole.as_object().into_iter().flatten() {
                    aspect.add(key, value);
                }
                (aspect.texts).extend(sql_in(whole).map(|sql| ("sql", sql.to_owned())));
                aspects.insert(name, aspect);
            }
            Change::Patch(steps) => {
                let aspect = aspects.entry(name).or_default();
                steps.iter().for_each(|step| aspect.patch(step));
                // dbt's source always writes a table's tie to its model as a patch.
                let is_of_dbt = |(_, urn): &(Role, String)| urn.contains("dataPlatform:dbt,");
                let is_lineage = matches!(name, "upstreamlineage" | "datajobinputoutput");
                self.is_incremental |= is_lineage && !aspect.urns.iter().any(is_of_dbt);
            }
        }
    }
}

impl Aspect {
    /// Takes in one key of the aspect, or one item of that key's list.
    fn add(&mut self, key: &str, value: &Value) {
        if let Value::Array(list) = value {
            return list.iter().for_each(|item| self.add(key, item));
        }
        let mut keep = |name| {
            self.texts
                .extend(text(value).map(|own| (name, own.to_owned())))
        };
        let role = match key {
            "title" | "name" | "displayName" => return keep("name"),
            "externalUrl" | "chartUrl" | "dashboardUrl" => return keep("url"),
            "email" => return keep("email"),
            "env" => return keep("env"),
            "removed" if value == true => return self.texts.extend([("removed", String::new())]),
            "removed" => return drop(self.texts.remove("removed")),
            "fineGrainedLineages" => return self.add_edges(value),
            "upstreams" if value["type"] == "COPY" => Role::Original,
            "upstreams" | "inputs" | "inputEdges" | "datasets" | "datasetEdges" | "fields"
            | "inputDatasets" | "inputDatasetEdges" | "inputDatasetFields" | "subjects" => {
                Role::Input
            }
            "outputDatasets" | "outputDatasetEdges" => Role::Output,
            "charts" | "chartEdges" | "dashboards" => Role::Part,
            // These only follow it.
            "owners" if matches!(text(&value["type"]), Some("CONSUMER" | "STAKEHOLDER")) => return,
            "owners" => Role::Owner,
            _ => return,
        };
        let keys = "string dataset destinationUrn schemaFieldUrn entity owner".split(' ');
        let urn = keys.map(|key| &value[key]).chain([value]).find_map(text);
        self.urns.extend(urn.map(|urn| (role, urn.to_owned())));
        self.add_query(text(&value["query"]));
    }

    fn add_query(&mut self, urn: Option<&str>) {
        let urn = urn.filter(|urn| urns::kind(urn) == "query");
        self.urns
            .extend(urn.map(|urn| (Role::Input, urn.to_owned())));
    }

    fn add_edges(&mut self, lineage: &Value) {
        let is_copy = is_copy(text(&lineage["transformOperation"]).unwrap_or_default());
        for from in items(&lineage["upstreams"]).iter().filter_map(text) {
            for to in items(&lineage["downstreams"]).iter().filter_map(text) {
                let (from, to) = (from.to_owned(), to.to_owned());
                self.edges.insert(Edge { from, to, is_copy });
            }
        }
        self.add_query(text(&lineage["query"]));
    }

    fn patch(&mut self, step: &Value) {
        let path = text(&step["path"]).unwrap_or_default().split('/').skip(1);
        let path = Vec::from_iter(path.map(|part| part.replace("~1", "/").replace("~0", "~")));
        let is_removal = step["op"] == "remove";
        match &path[..] {
            [key, operation, to, query, from] if key == "fineGrainedLineages" => {
                let (from, to, is_copy) = (from.clone(), to.clone(), is_copy(operation));
                let edge = Edge { from, to, is_copy };
                if is_removal {
                    self.edges.remove(&edge);
                } else {
                    self.edges.insert(edge);
                    self.add_query(Some(query));
                }
            }
            [_, urn, ..] if is_removal => self.urns.retain(|(_, own)| own != urn),
            [key, ..] if !is_removal => self.add(key, &step["value"]),
            _ => {}
        }
    }
}

/// That of a view or a query, if it is SQL without templates. dbt's compiled code is the formatted one.
fn sql_in(aspect: &Value) -> Option<&str> {
    let statement = &aspect["statement"];
    let language = text(&aspect["viewLanguage"]).or(text(&statement["language"]))?;
    let texts = [
        &aspect["formattedViewLogic"],
        &aspect["viewLogic"],
        &statement["value"],
    ];
    let sql = texts.into_iter().find_map(text)?;
    let is_plain = !["{{", "{%", "${", "@{"].iter().any(|tag| sql.contains(tag));
    (is_plain && language.eq_ignore_ascii_case("sql")).then_some(sql)
}

/// The rest of an operation may be SQL with its literals, and is not kept.
fn is_copy(operation: &str) -> bool {
    operation == "IDENTITY" || operation.starts_with("COPY")
}
