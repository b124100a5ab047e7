//! What a manifest and a folder both come to, and the SQL of each model.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value as Json;

use super::context::Surroundings;
use crate::templates::{Filled, Macros, Relation, Template, has_tags, names, referred_in};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    /// Also a snapshot.
    #[default]
    Model,
    Seed,
    Source,
    Exposure {
        is_dashboard: bool,
    },
    /// A metric or a semantic model, which stands for its parents.
    Metric,
    /// A singular test, an analysis or a hook of the project: SQL that builds nothing.
    Query,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Node {
    /// dbt's unique id.
    pub(super) id: String,
    pub(super) kind: Kind,
    pub(super) package: String,
    pub(super) name: String,
    pub(super) source_name: String,
    pub(super) version: Option<String>,
    pub(super) is_older_version: bool,
    pub(super) relation: Relation,
    pub(super) path: String,
    pub(super) raw: String,
    pub(super) compiled: Option<String>,
    pub(super) is_python: bool,
    /// Further SQL: its hooks, and what its tests and other settings ask.
    pub(super) hooks: Vec<String>,
    /// The ids that a manifest lists.
    pub(super) parents: Vec<String>,
    pub(super) label: Option<String>,
    pub(super) url: Option<String>,
    pub(super) owners: Vec<String>,
    /// All of a seed's.
    pub(super) columns: Vec<String>,
}

impl Node {
    /// What it is called as a reader.
    pub(super) fn title(&self) -> String {
        match (self.kind, &self.label) {
            (Kind::Source, _) => format!("tests of source {}.{}", self.source_name, self.name),
            (Kind::Metric, _) => format!("semantic model {}", self.name),
            (_, Some(label)) => label.clone(),
            (_, None) => self.versioned_name(),
        }
    }

    pub(super) fn versioned_name(&self) -> String {
        match &self.version {
            Some(version) => format!("{}.v{version}", self.name),
            None => self.name.clone(),
        }
    }
}

#[derive(Default)]
pub(super) struct Nodes {
    pub(super) name: String,
    pub(super) adapter: Option<String>,
    pub(super) generated_at: Option<jiff::Timestamp>,
    pub(super) all: Vec<Node>,
    /// Each file that could not be read, and why.
    pub(super) faults: Vec<(String, String)>,
}

pub(super) struct Project {
    pub(super) nodes: Nodes,
    pub(super) macros: Macros,
    /// Each package's `vars`. A manifest does not have them.
    pub(super) variables: Option<HashMap<String, Json>>,
    /// The target's database and schema, as far as they are known.
    pub(super) target: Relation,
    by_name: HashMap<String, Vec<usize>>,
}

/// What one model or exposure reads.
pub(super) struct Reading {
    pub(super) node: usize,
    pub(super) filled: Filled,
    /// Its parents that no SQL shows.
    pub(super) unseen: BTreeSet<Relation>,
}

impl Project {
    pub(super) fn new(name: &str, adapter: Option<String>) -> Self {
        let name = name.to_owned();
        Self {
            nodes: Nodes {
                name,
                adapter,
                ..Nodes::default()
            },
            macros: Macros::new(),
            variables: None,
            target: Relation::default(),
            by_name: HashMap::new(),
        }
    }

    pub(super) fn add(&mut self, node: Node) {
        let same_name = self.by_name.entry(node.name.clone()).or_default();
        same_name.push(self.nodes.all.len());
        self.nodes.all.push(node);
    }

    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = &Node> {
        let found = self.by_name.get(name).into_iter().flatten();
        found.map(|at| &self.nodes.all[*at])
    }

    pub(super) fn run(self) -> (Nodes, Vec<Reading>) {
        let all = &self.nodes.all;
        let by_id = HashMap::from_iter(all.iter().map(|node| (node.id.as_str(), node)));
        let is_reader = |node: &Node| match node.kind {
            Kind::Model | Kind::Exposure { .. } | Kind::Query => true,
            Kind::Seed | Kind::Source | Kind::Metric => !node.hooks.is_empty(),
        };
        let readers = all.iter().enumerate().filter(|(_, node)| is_reader(node));
        let readings = readers.map(|(at, node)| {
            let filled = self.fill(node);
            let unseen = unseen(node, &filled, &by_id);
            Reading {
                node: at,
                filled,
                unseen,
            }
        });
        let readings = readings.collect();
        (self.nodes, readings)
    }

    pub(super) fn fill(&self, node: &Node) -> Filled {
        let surroundings = Surroundings {
            project: self,
            node,
        };
        let fill = |text: &str| match has_tags(text) {
            true => Template::new(text, &surroundings).fill(),
            false => Filled::plain(text),
        };
        let mut filled = match &node.compiled {
            _ if node.is_python || !matches!(node.kind, Kind::Model | Kind::Query) => Filled {
                referred: referred_in(&node.raw, &surroundings),
                ..Filled::default()
            },
            // It was compiled for either a first run or a later one.
            Some(compiled) if node.raw.contains("is_incremental") => {
                let mut both = fill(&node.raw);
                if std::mem::take(&mut both.hides_tables) {
                    // Those tables are in the compiled code, and may have any column that it lacks.
                    let known = names(compiled);
                    let all = both.branches.iter().flat_map(|branch| names(branch));
                    (both.words)
                        .extend(all.filter(|name| !known.contains(name) && !name.contains('.')));
                }
                both.branches.insert(0, compiled.clone());
                both
            }
            Some(compiled) => Filled::plain(compiled),
            None if node.raw.is_empty() && node.kind == Kind::Query => Filled::default(),
            None => fill(&node.raw),
        };
        // An unknown macro may be handed a table by its name.
        if filled.hides_tables {
            let named = filled.words.iter().flat_map(|word| self.named(word));
            let named = named.filter(|other| other.kind == Kind::Source);
            filled
                .whole
                .extend(named.map(|other| other.relation.clone()));
        }
        for hook in &node.hooks {
            let is_plain = !has_tags(hook);
            let hook = fill(hook);
            if is_plain || node.kind == Kind::Source || !hook.referred.is_empty() {
                filled.add_queries(hook);
            }
        }
        filled
    }
}

fn unseen(node: &Node, filled: &Filled, by_id: &HashMap<&str, &Node>) -> BTreeSet<Relation> {
    if node.parents.is_empty() && filled.referred.is_empty() {
        return BTreeSet::new();
    }
    let texts = filled.branches.iter().chain(&filled.queries);
    let shown: HashSet<String> = texts.flat_map(|text| names(text)).collect();
    let is_shown = |table: &Relation| {
        let name = match &table.schema {
            Some(schema) => format!("{schema}.{}", table.name),
            None => table.name.clone(),
        };
        shown.contains(&name.to_lowercase()) || table.is_pattern()
    };
    let mut unseen = filled.referred.clone();
    let (mut waiting, mut seen) = (Vec::from_iter(&node.parents), HashSet::new());
    while let Some(id) = waiting.pop() {
        let Some(parent) = by_id.get(id.as_str()).filter(|_| seen.insert(id)) else {
            continue;
        };
        // dbt writes an ephemeral model into the SQL of those that use it.
        let names = [&parent.name, &parent.relation.name];
        let is_inside =
            |name: &&String| shown.contains(&format!("__dbt__cte__{name}").to_lowercase());
        if parent.kind == Kind::Metric {
            waiting.extend(&parent.parents);
        } else if !names.iter().any(is_inside) {
            unseen.insert(parent.relation.clone());
        }
    }
    unseen.retain(|table| !is_shown(table));
    unseen
}

/// A text or a number as text.
pub(super) fn text(value: &Json) -> Option<String> {
    match value {
        Json::String(text) if !text.trim().is_empty() => Some(text.clone()),
        Json::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// The texts of a value that may be one, a list, or a mapping that has them under these keys.
pub(super) fn texts(value: &Json, keys: &[&str]) -> Vec<String> {
    match value {
        Json::Array(items) => items.iter().flat_map(|item| texts(item, keys)).collect(),
        Json::Object(_) => keys
            .iter()
            .flat_map(|key| texts(&value[key], keys))
            .collect(),
        _ => Vec::from_iter(text(value)),
    }
}

/// The best first: those of `meta`, an exposure's own, and the group with its owner.
pub(super) fn owners(metas: [&Json; 2], owner: &Json, group: &Json) -> Vec<String> {
    let stated = metas
        .into_iter()
        .flat_map(|meta| [&meta["owner"], &meta["team"]]);
    let stated = stated.chain([owner, &group["name"], &group["owner"]]);
    let mut owners = Vec::from_iter(stated.flat_map(|each| texts(each, &["name", "email"])));
    let mut seen = HashSet::new();
    owners.retain(|owner| seen.insert(owner.clone()));
    owners
}

pub(super) fn hooks(config: &Json) -> Vec<String> {
    let keys = ["pre-hook", "pre_hook", "post-hook", "post_hook"];
    keys.iter()
        .flat_map(|key| texts(&config[key], &["sql"]))
        .collect()
}
