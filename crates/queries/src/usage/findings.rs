//! The fields found so far, and how names in SQL map to them.

use std::collections::{BTreeSet, HashMap, HashSet};

use contract::{Contract, Field};

use super::Usage;
use crate::Catalog;

const MAX_NOTES: usize = 20;

/// An object is known by its place in the contract.
pub(super) struct Findings<'a> {
    contract: &'a Contract,
    tables: HashMap<String, BTreeSet<usize>>,
    /// The top-level fields of each object, by their names in lower case.
    columns: Vec<HashMap<String, Vec<&'a Field>>>,
    used: BTreeSet<usize>,
    wholly_read: HashSet<usize>,
    paths: HashSet<String>,
    notes: Vec<String>,
}

/// `orders` of `Shop.Orders`. Schemas differ between environments, so they are not compared.
fn table_key(name: &str) -> String {
    name.rsplit('.').next().unwrap_or(name).to_lowercase()
}

fn names(field: &Field) -> impl Iterator<Item = String> {
    let names = std::iter::once(&field.name).chain(&field.physical_name);
    names.map(|name| name.to_lowercase())
}

impl<'a> Findings<'a> {
    pub(super) fn new(contract: &'a Contract) -> Self {
        let mut findings = Self {
            contract,
            tables: HashMap::new(),
            columns: Vec::new(),
            used: BTreeSet::new(),
            wholly_read: HashSet::new(),
            paths: HashSet::new(),
            notes: Vec::new(),
        };
        for (index, object) in contract.objects.iter().enumerate() {
            let id = Some(&contract.id).filter(|_| contract.objects.len() == 1);
            for name in [Some(&object.name), object.physical_name.as_ref(), id]
                .into_iter()
                .flatten()
            {
                findings.add_table_name(name, index);
            }
            let mut columns: HashMap<String, Vec<&Field>> = HashMap::new();
            for field in &object.fields {
                names(field).for_each(|name| columns.entry(name).or_default().push(field));
            }
            findings.columns.push(columns);
        }
        findings
    }

    pub(super) fn add_table_name(&mut self, name: &str, object: usize) {
        self.tables
            .entry(table_key(name))
            .or_default()
            .insert(object);
    }

    pub(super) fn objects_named(&self, table: &str) -> BTreeSet<usize> {
        self.tables
            .get(&table_key(table))
            .cloned()
            .unwrap_or_default()
    }

    pub(super) fn name(&self, object: usize) -> &'a str {
        &self.contract.objects[object].name
    }

    /// For a survey, with every name that its tables are known to go by.
    pub(super) fn catalog(&self) -> Catalog {
        let mut outline = crate::outline(self.contract, "");
        for (name, objects) in &self.tables {
            objects
                .iter()
                .for_each(|at| outline.objects[*at].aliases.push(name.clone()));
        }
        Catalog::of_one(outline)
    }

    /// Takes in a path that a survey found, and returns its object.
    pub(super) fn read_path(&mut self, path: &str, why_all: &str) -> Option<usize> {
        let mut objects = self.contract.objects.iter();
        let object = objects.position(|object| contract::path::is_within(path, &object.name))?;
        self.use_object(object);
        if path == self.name(object) {
            self.read_all(object, why_all);
        }
        self.paths.insert(path.to_owned());
        Some(object)
    }

    pub(super) fn use_object(&mut self, object: usize) {
        self.used.insert(object);
    }

    /// `chain` is a column and the nested names after it, in lower case. It is followed as far as
    /// the contract goes. Returns whether the object has the column.
    pub(super) fn read(&mut self, object: usize, chain: &[String]) -> bool {
        let Some(fields) = chain
            .first()
            .and_then(|name| self.columns[object].get(name))
        else {
            return false;
        };
        for field in fields {
            self.paths
                .insert(deepest_path(self.name(object), field, &chain[1..]));
        }
        true
    }

    /// `why` is the start of a sentence.
    pub(super) fn read_all(&mut self, object: usize, why: &str) {
        self.use_object(object);
        if self.wholly_read.insert(object) {
            self.note(format!(
                "{why}, so every field of `{}` is included.",
                self.name(object)
            ));
        }
    }

    pub(super) fn note(&mut self, note: String) {
        if self.notes.len() < MAX_NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(super) fn into_usage(mut self) -> Result<Usage, String> {
        let mut fields: Vec<String> = Vec::new();
        for object in self.used.clone() {
            let all = self.contract.objects[object].all_fields();
            if !all.iter().any(|at| self.paths.contains(&at.path)) {
                self.read_all(object, "None of the table's columns is named");
            }
            for at in all {
                let is_read = self.wholly_read.contains(&object) || self.paths.contains(&at.path);
                let holds = |parent: &String| contract::path::is_within(&at.path, parent);
                if is_read && !fields.last().is_some_and(holds) {
                    fields.push(at.path);
                }
            }
        }
        if fields.is_empty() {
            let objects = self.contract.objects.iter().take(5);
            let tables: Vec<&str> = objects
                .map(|object| object.physical_name.as_deref().unwrap_or(&object.name))
                .collect();
            return Err(format!(
                "It reads none of the tables of the contract `{}`: `{}`.",
                self.contract.id,
                tables.join("`, `")
            ));
        }
        Ok(Usage {
            fields,
            notes: self.notes,
        })
    }
}

fn deepest_path(parent: &str, field: &Field, nested: &[String]) -> String {
    let path = format!("{parent}.{}", field.name);
    let (mut holder, mut holder_path) = (field, path.clone());
    while let Some(items) = holder.items.as_deref() {
        holder = items;
        holder_path.push_str("[]");
    }
    let is_next = |child: &&Field| names(child).any(|name| Some(&name) == nested.first());
    match holder.fields.iter().find(is_next) {
        Some(child) => deepest_path(&holder_path, child, &nested[1..]),
        None => path,
    }
}
