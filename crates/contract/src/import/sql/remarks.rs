//! What SQL says that a comparison needs and that a draft contract has no place for.

use std::collections::{HashMap, HashSet};

use crate::problem::failure;
use crate::{Object, Position, Problem};

/// A statement that was left out although it could change a table.
#[derive(Debug, Clone)]
pub(crate) struct Unapplied {
    pub spelling: String,
    pub position: Position,
}

impl Unapplied {
    pub fn problem(&self, side: &str) -> Problem {
        let message = format!(
            "could not tell what line {} of the {side} does to the tables: `{}`",
            self.position.line,
            crate::words::excerpt(&self.spelling, 80)
        );
        failure("could-not-tell", message)
            .hint("apply the SQL to a scratch database, and compare with that or with its dump")
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Remarks {
    pub unapplied: Vec<Unapplied>,
    /// The names that stand in quotes somewhere, and so keep their letter case.
    pub quoted: HashSet<String>,
    /// By object, `public.orders` where the SQL spells out the default schema.
    pub qualified: HashMap<String, String>,
    /// By object, the fields whose `CHECK` was dropped, each with the limit that it set.
    pub dropped_limits: HashMap<String, Vec<(String, &'static str)>>,
}

impl Remarks {
    /// A name as the database keeps it.
    pub fn folded(&self, name: &str) -> String {
        match self.quoted.contains(name) {
            true => name.to_owned(),
            false => name.to_lowercase(),
        }
    }

    pub fn write_into(&self, object: &mut Object) {
        if let Some(qualified) = self.qualified.get(&object.name) {
            object.physical_name = Some(qualified.clone());
        }
        for (name, limit) in self.dropped_limits.get(&object.name).into_iter().flatten() {
            let tag = crate::diff::dropped_tag(limit);
            let field = object.fields.iter_mut().find(|field| field.name == *name);
            if let Some(field) = field.filter(|field| !field.tags.contains(&tag)) {
                field.tags.push(tag);
            }
        }
    }
}
