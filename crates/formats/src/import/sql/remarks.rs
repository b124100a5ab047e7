//! What SQL says that a comparison needs and that a draft contract has no place for.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use contract::problem::failure;
use contract::{Object, Position, Problem};

/// A statement that was left out although it could change a table.
#[derive(Debug, Clone)]
pub(crate) struct Unapplied {
    pub spelling: String,
    /// Only where the SQL is in several files.
    pub file: Option<Arc<str>>,
    pub position: Position,
}

impl Unapplied {
    /// As a note names it.
    pub fn place(&self) -> String {
        match &self.file {
            Some(file) => format!("{file}:{}", self.position.line),
            None => format!("line {}", self.position.line),
        }
    }

    pub fn problem(&self, side: &str) -> Problem {
        let text = (self.file.as_ref()).map_or(format!("the {side}"), |file| format!("`{file}`"));
        let message = format!(
            "could not tell what line {} of {text} does to the tables: `{}`",
            self.position.line,
            contract::words::excerpt(&self.spelling, 80)
        );
        let advice = "apply the SQL to a scratch database, and compare with that or with its dump";
        failure("could-not-tell", message).hint(match &self.file {
            Some(file) => format!(
                "if the contracts are true after that migration, make `{}` the baseline; or {advice}",
                crate::import::migration_name(file)
            ),
            None => advice.to_owned(),
        })
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Remarks {
    pub unapplied: Vec<Unapplied>,
    /// Changes to tables whose columns the file does not show. They touch no table that it does.
    pub elsewhere: Vec<Unapplied>,
    /// By object, the statement that creates it and does not show its columns.
    pub opaque: BTreeMap<String, Unapplied>,
    /// By view that only passes on a table's columns: that table, and the view with its promises.
    pub mirrors: HashMap<String, (String, Object)>,
    /// By view, its statement.
    pub queries: HashMap<String, Unapplied>,
    /// The views under a name from which a table was renamed.
    pub successors: HashSet<String>,
    /// The tables and the `table.column`s that a statement dropped, in lower case.
    pub dropped: BTreeSet<String>,
    /// The names that stand in quotes somewhere, and so keep their letter case.
    pub quoted: HashSet<String>,
    /// By object, `public.orders` where the SQL spells out the default schema.
    pub qualified: HashMap<String, String>,
    /// By object, the fields whose `CHECK` was dropped, each with the limit that it set.
    pub dropped_limits: HashMap<String, Vec<(String, &'static str)>>,
    /// Whether the SQL was made from a model, whose order of columns need not be the database's.
    pub is_translated: bool,
}

impl Remarks {
    /// A name as the database keeps it.
    pub fn folded(&self, name: &str) -> String {
        match self.quoted.contains(name) {
            true => name.to_owned(),
            false => name.to_lowercase(),
        }
    }

    /// Tags for the contract, so that what was dropped is not taken for renamed.
    pub fn dropped_tags(&self) -> Vec<String> {
        let names = self.dropped.iter();
        names
            .map(|name| contract::diff::dropped_tag(name))
            .collect()
    }

    pub fn write_into(&self, object: &mut Object) {
        if self.queries.contains_key(&object.name) {
            let mirror = self.mirrors.get(&object.name);
            if let Some((_, shown)) = mirror {
                object.fields.clone_from(&shown.fields);
                object.quality.clone_from(&shown.quality);
                object.relationships.clone_from(&shown.relationships);
            }
            let base = mirror.map(|(base, _)| base.as_str());
            let is_successor = self.successors.contains(&object.name);
            object
                .tags
                .extend(contract::diff::view_tags(base, is_successor));
        } else if self.is_translated {
            object.mark_unordered();
        }
        if let Some(qualified) = self.qualified.get(&object.name) {
            object.physical_name = Some(qualified.clone());
        }
        for (name, limit) in self.dropped_limits.get(&object.name).into_iter().flatten() {
            let tag = contract::diff::dropped_tag(limit);
            let field = object.fields.iter_mut().find(|field| field.name == *name);
            if let Some(field) = field.filter(|field| !field.tags.contains(&tag)) {
                field.tags.push(tag);
            }
        }
    }
}
