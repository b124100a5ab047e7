//! What a comparison finds, and how much work it may do.

use std::fmt;

use super::Compatibility;

const MAX_CONFLICTS: usize = 100;
const MAX_PATH_BYTES: usize = 300;
/// A comparison may take this many steps, and one more for each byte of the two schemas.
const MIN_STEPS: usize = 300_000;

/// One reason why a schema may not follow another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Conflict {
    /// A stable kebab-case id, listed in `docs/compatibility.md`.
    pub rule: &'static str,
    /// Like `Order.lines[].sku`. Empty for the schema as a whole.
    pub path: String,
    pub message: String,
    pub fix: String,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str("At the top")?,
            path => write!(f, "At `{path}`")?,
        }
        write!(f, ", {}; {}.", self.message, self.fix)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    /// The new schema reads what the old one wrote.
    Backward,
    Forward,
}

impl Direction {
    pub fn of(mode: Compatibility) -> &'static [Self] {
        match mode {
            Compatibility::None => &[],
            Compatibility::Backward | Compatibility::BackwardTransitive => &[Self::Backward],
            Compatibility::Forward | Compatibility::ForwardTransitive => &[Self::Forward],
            Compatibility::Full | Compatibility::FullTransitive => &[Self::Backward, Self::Forward],
        }
    }

    pub fn pick<T>(self, backward: T, forward: T) -> T {
        match self {
            Self::Backward => backward,
            Self::Forward => forward,
        }
    }

    pub fn writer(self) -> &'static str {
        self.pick("the old schema", "the new schema")
    }

    pub fn reader(self) -> &'static str {
        self.pick("the new schema", "the old schema")
    }

    /// What the writer and the reader have, as old and new.
    pub fn in_time<T>(self, written: T, read: T) -> (T, T) {
        match self {
            Self::Backward => (written, read),
            Self::Forward => (read, written),
        }
    }
}

pub(super) struct Findings {
    pub direction: Direction,
    conflicts: Vec<Conflict>,
    steps_left: usize,
}

impl Findings {
    pub fn new(bytes: usize) -> Self {
        Self {
            direction: Direction::Backward,
            conflicts: Vec::new(),
            steps_left: MIN_STEPS + bytes,
        }
    }

    pub fn add(
        &mut self,
        rule: &'static str,
        path: &str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) {
        let conflict = Conflict {
            rule,
            path: path.into(),
            message: message.into(),
            fix: fix.into(),
        };
        if self.conflicts.len() < MAX_CONFLICTS && !self.conflicts.contains(&conflict) {
            self.conflicts.push(conflict);
        }
    }

    pub fn has(&self, rule: &str, path: &str) -> bool {
        (self.conflicts.iter()).any(|conflict| conflict.rule == rule && conflict.path == path)
    }

    /// Counts work, and tells whether to go on.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.steps_left > 0 && self.conflicts.len() < MAX_CONFLICTS
    }

    pub fn give_up(&mut self) {
        self.steps_left = 0;
    }

    /// A comparison that did not finish is never a yes.
    pub fn into_conflicts(mut self) -> Vec<Conflict> {
        if self.steps_left == 0 {
            self.add(
                "too-complex",
                "",
                "the schemas have too many combinations to be compared",
                "nest fewer alternatives, or split the schema",
            );
        }
        self.conflicts
    }
}

/// The path of a field. A very long one keeps its end.
pub(super) fn child(parent: &str, name: &str) -> String {
    let name = &name[..name.floor_char_boundary(MAX_PATH_BYTES)];
    let dot = if parent.is_empty() || name.starts_with('[') {
        ""
    } else {
        "."
    };
    let path = format!("{parent}{dot}{name}");
    match path.len().saturating_sub(MAX_PATH_BYTES) {
        0 => path,
        excess => format!("…{}", &path[path.ceil_char_boundary(excess)..]),
    }
}
