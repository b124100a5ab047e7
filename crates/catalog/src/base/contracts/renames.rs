//! Where each path is after a set of renames. They apply all at once, so a swap moves a path once.

use std::collections::HashMap;

use contract::path::{ancestors, is_within};
use contract::{Change, Contract};

/// The path itself, then everything that holds it, from the inside out.
pub(crate) fn holders(path: &str) -> impl Iterator<Item = &str> {
    ancestors(path).filter(move |holder| is_within(path, holder))
}

#[derive(Clone)]
struct Target {
    path: String,
    is_guess: bool,
}

#[derive(Clone)]
pub(crate) struct Renames {
    /// By the old path.
    targets: HashMap<String, Target>,
    /// The paths whose last name has a dot or a bracket in it, each with its parent's length.
    flat: HashMap<String, Flat>,
}

#[derive(Clone, Copy)]
struct Flat {
    parent: usize,
    /// A nested field has the same path.
    has_twin: bool,
}

impl Renames {
    pub(crate) fn of(changes: &[Change]) -> Self {
        let entry = |change: &Change| {
            let (path, is_guess) = (change.renamed_to.clone()?, change.inferred);
            Some((change.path.clone(), Target { path, is_guess }))
        };
        Self {
            targets: changes.iter().filter_map(entry).collect(),
            flat: HashMap::new(),
        }
    }

    /// Going back is no guess.
    pub(crate) fn reversed(self) -> Self {
        let back = |(path, new): (String, Target)| {
            (
                new.path,
                Target {
                    path,
                    is_guess: false,
                },
            )
        };
        Self {
            targets: self.targets.into_iter().map(back).collect(),
            flat: HashMap::new(),
        }
    }

    /// Takes the version that has the old paths. Only it can say that `address.city` is one column,
    /// and no part of `address`.
    pub(crate) fn within(mut self, model: &Contract) -> Self {
        if self.is_empty() {
            return self;
        }
        let objects = model.objects.iter().map(|o| (o.name.clone(), &o.name));
        let fields = model
            .fields()
            .into_iter()
            .map(|at| (at.path, &at.field.name));
        let (flat, plain): (Vec<_>, Vec<_>) = objects
            .chain(fields)
            .partition(|(_, name)| name.contains(['.', '[']));
        for (path, name) in flat {
            let parent = path.len().saturating_sub(name.len() + 1);
            self.flat.insert(
                path,
                Flat {
                    parent,
                    has_twin: false,
                },
            );
        }
        for (path, _) in plain {
            if let Some(flat) = self.flat.get_mut(&path) {
                flat.has_twin = true;
            }
        }
        self
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    /// The renames of the path and of what holds it, from the inside out, each with its old length.
    fn along(&self, path: &str) -> impl Iterator<Item = (usize, &Target)> {
        let mut longest = path.len();
        holders(path).filter_map(move |holder| {
            if holder.len() > longest {
                return None;
            }
            if let Some(flat) = self.flat.get(holder).filter(|flat| !flat.has_twin) {
                longest = flat.parent;
            }
            Some((holder.len(), self.targets.get(holder)?))
        })
    }

    /// The innermost rename decides, since its new path already holds those of its parents.
    pub(crate) fn apply(&self, path: &str) -> String {
        match self.along(path).next() {
            Some((length, target)) => format!("{}{}", target.path, &path[length..]),
            None => path.to_owned(),
        }
    }

    pub(crate) fn is_guessed(&self, path: &str) -> bool {
        self.along(path).any(|(_, target)| target.is_guess)
    }

    /// Whether the path names both a nested field and a column with a dot in its name.
    pub(crate) fn is_ambiguous(&self, path: &str) -> bool {
        self.flat.get(path).is_some_and(|flat| flat.has_twin)
    }
}
