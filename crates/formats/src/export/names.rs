//! Names that a target accepts.

use std::collections::{HashMap, HashSet};

use crate::import::notes::Notes;

pub(super) const RENAMED: &str = "the target does not allow these names, so they are changed";

pub(super) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub(super) fn identifier(name: &str) -> String {
    let plain: String = name
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    if is_identifier(&plain) {
        plain
    } else {
        format!("_{plain}")
    }
}

pub(super) fn pascal_case(name: &str) -> String {
    let words = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let joined: String = words
        .map(|word| word[..1].to_ascii_uppercase() + &word[1..])
        .collect();
    if is_identifier(&joined) {
        joined
    } else {
        format!("Type{joined}")
    }
}

/// The names taken in one scope.
pub(super) struct Scope {
    /// Names with the same key clash.
    key: fn(&str) -> String,
    taken: HashSet<String>,
    last_number: HashMap<String, usize>,
}

impl Scope {
    pub fn new(key: fn(&str) -> String) -> Self {
        Self {
            key,
            taken: HashSet::new(),
            last_number: HashMap::new(),
        }
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.taken.contains(&(self.key)(name))
    }

    pub fn reserve(&mut self, name: &str) {
        self.taken.insert((self.key)(name));
    }

    /// The name itself if it is free, else with a number.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert((self.key)(&name)) {
            let number = self.last_number.entry((self.key)(wanted)).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        name
    }

    /// Claims an identifier for a name that the author gave, and says so if it differs.
    pub fn identifier_for(&mut self, given: &str, notes: &mut Notes) -> String {
        let name = self.claim(&identifier(given));
        if name != given {
            notes.add(RENAMED, format!("{given} → {name}"));
        }
        name
    }
}
