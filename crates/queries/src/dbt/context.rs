//! What a model's template sees of its project.

use minijinja::Value;

use super::project::{Kind, Node, Project};
use crate::templates::{Context, Macros, Relation, Variable};

pub(super) struct Surroundings<'a> {
    pub(super) project: &'a Project,
    pub(super) node: &'a Node,
}

impl Surroundings<'_> {
    /// The model's own package comes first, and then the root project.
    fn nearest<'n>(&self, nodes: impl Iterator<Item = &'n Node>) -> Option<Relation> {
        let root = &self.project.nodes.name;
        let distance = |node: &&Node| {
            let package = &node.package;
            (
                node.is_older_version,
                *package != self.node.package,
                package != root,
            )
        };
        nodes.min_by_key(distance).map(|node| node.relation.clone())
    }
}

impl Context for Surroundings<'_> {
    fn macros(&self) -> &Macros {
        &self.project.macros
    }

    fn packages(&self) -> Option<[&str; 2]> {
        Some([&self.node.package, &self.project.nodes.name])
    }

    fn model(&self, package: Option<&str>, name: &str, version: Option<&str>) -> Relation {
        let fitting = self.project.named(name).filter(|node| {
            matches!(node.kind, Kind::Model | Kind::Seed)
                && package.is_none_or(|package| package == node.package)
                && (version.is_none() || version == node.version.as_deref())
        });
        self.nearest(fitting)
            .unwrap_or_else(|| Relation::named(name))
    }

    fn source(&self, source: &str, table: &str) -> Relation {
        let named = self.project.named(table);
        let fitting = named.filter(|node| node.kind == Kind::Source && node.source_name == source);
        self.nearest(fitting)
            .unwrap_or_else(|| Relation::named(table))
    }

    fn variable(&self, name: &str) -> Variable<'_> {
        let Some(all) = &self.project.variables else {
            // The compiled code shows what other values than the defaults lead to.
            return match self.node.compiled {
                Some(_) => Variable::Unset,
                None => Variable::Unknown,
            };
        };
        let own = &self.node.package;
        let stated = [&self.project.nodes.name, own].map(|package| all.get(package));
        let mut stated = stated.into_iter().flatten();
        let found = stated.find_map(|variables| variables[own].get(name).or(variables.get(name)));
        found.map_or(Variable::Unset, Variable::Set)
    }

    fn global(&self, path: &str) -> Option<Value> {
        let (target, node) = (&self.project.target, self.node);
        let text = match path {
            "this" => return Some(Value::from_object(node.relation.clone())),
            "target.type" => self.project.nodes.adapter.as_ref(),
            "target.database" | "target.project" => target.database.as_ref(),
            "target.schema" | "target.dataset" => target.schema.as_ref(),
            "model.name" => Some(&node.name),
            "model.package_name" => Some(&node.package),
            "project_name" => Some(&self.project.nodes.name),
            _ => None,
        };
        text.map(Value::from)
    }
}
