//! The scans that are allowed, from `scans.txt`.

use std::collections::BTreeSet;
use std::path::Path;

use crate::statements::Statement;

#[derive(Default)]
pub struct AllowedScans {
    /// A table or `*`, and a part of a statement's text or nothing.
    rules: Vec<(String, String)>,
    used: BTreeSet<usize>,
}

impl AllowedScans {
    pub fn read() -> Self {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sql/scans.txt");
        let text = std::fs::read_to_string(file).unwrap();
        let lines = text
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        let rules = lines.map(|line| line.split_once(": ").unwrap_or((line, "")));
        Self {
            rules: Vec::from_iter(rules.map(|(table, part)| (table.into(), part.into()))),
            used: BTreeSet::new(),
        }
    }

    pub fn allows(&mut self, table: &str, statement: &Statement) -> bool {
        let text = format!("{};", statement.text);
        let rule = self
            .rules
            .iter()
            .position(|(own, part)| (own == table || own == "*") && text.contains(part));
        self.used.extend(rule);
        rule.is_some()
    }

    pub fn unused(&self) -> impl Iterator<Item = String> {
        let rules = self.rules.iter().enumerate();
        let unused = rules.filter(|(index, _)| !self.used.contains(index));
        unused.map(|(_, (table, part))| format!("{table}: {part}"))
    }
}
