//! Soda 4's contracts, one for each dataset.

mod fields;
mod promises;
mod rules;
mod site;

use std::collections::HashSet;

use contract::{Contract, Object, yaml};
use serde_json::json;

use self::site::Site;
use super::left_out::KEYS;
use super::names::Scope;
use super::non_empty;
use super::rules::{foreign_keys, primary_key, table_name};
use super::shape::stored_name;
use crate::import::json::{Json, to_value};
use crate::import::notes::Notes;

/// By these names the reader of Soda's results knows an export, and what it has measured.
pub(crate) const COLUMNS_CHECK: &str = "columns of the contract";
pub(crate) const COMPLETENESS_CHECK: &str = "promised completeness";
pub(crate) const VOLUME_CHECK: &str = "promised volume";

const UNNAMEABLE: &str = "Soda cannot name these, so their checks are left out";
const SEVERAL: &str =
    "Soda takes one contract from a file, so each of these needs its own, as `--out` writes them";

/// Each contract, after a name for its file.
pub(super) fn files(contract: &Contract, notes: &mut Notes) -> Vec<(String, String)> {
    let mut names = Scope::new(str::to_lowercase);
    let mut files = Vec::new();
    for object in &contract.objects {
        let table = table_name(object);
        if object.fields.is_empty() || !is_nameable(table) || table.contains('/') {
            notes.add(UNNAMEABLE, &object.name);
            continue;
        }
        let text = yaml::to_yaml(&to_value(&dataset(contract, object, notes)));
        files.push((names.claim(&super::names::identifier(&object.name)), text));
    }
    files
}

/// The files as one stream of YAML documents.
pub(super) fn write(contract: &Contract, notes: &mut Notes) -> Result<String, contract::Problem> {
    let files = files(contract, notes);
    if let [(_, only)] = files.as_slice() {
        return Ok(only.clone());
    }
    let mut text =
        "# Soda takes one contract from a file. Save each document by itself.\n".to_owned();
    for (name, document) in files {
        text.extend(["---\n", &document]);
        notes.add(SEVERAL, name);
    }
    Ok(text)
}

/// Soda puts a name between quotes without escaping it, and fills in `${env.NAME}` anywhere.
fn is_nameable(name: &str) -> bool {
    !name.contains(|c: char| c.is_control() || "\"`[]\\".contains(c)) && !name.contains("${")
}

/// The checks of a column, or of a dataset.
#[derive(Default)]
struct Checks {
    all: Vec<Json>,
    qualifiers: HashSet<(String, String)>,
}

impl Checks {
    /// Returns false, and adds nothing, if Soda would take some of its text for a variable.
    fn add(&mut self, kind: &str, name: &str, settings: Json) -> bool {
        let is_safe = !name.contains("${") && !settings.to_string().contains("${");
        if is_safe {
            self.add_with_variables(kind, name, settings);
        }
        is_safe
    }

    /// Soda refuses two checks of one kind unless a qualifier tells them apart.
    fn add_with_variables(&mut self, kind: &str, name: &str, settings: Json) {
        let stem = super::names::identifier(&name.to_lowercase());
        let mut qualifier = stem.clone();
        if !self.qualifiers.insert((kind.to_owned(), qualifier.clone())) {
            qualifier = format!("{stem}-{}", self.all.len());
        }
        let mut check = json!({"name": name, "qualifier": qualifier});
        for (key, value) in settings.as_object().into_iter().flatten() {
            check[key] = value.clone();
        }
        self.all.push(json!({kind: check}));
    }
}

/// One Soda contract while it is written.
struct Dataset<'a> {
    contract: &'a Contract,
    object: &'a Object,
    site: Site,
    /// By the names that they have in the data.
    columns: Vec<(&'a str, Checks)>,
    own: Checks,
}

impl Dataset<'_> {
    /// None for a column that is left out.
    fn column(&mut self, name: &str) -> Option<&mut Checks> {
        let found = self.columns.iter_mut().find(|(own, _)| *own == name);
        found.map(|(_, checks)| checks)
    }

    /// As in SQL, a row with a null in the key repeats no other.
    fn repeats(&self, columns: &[&str]) -> Option<Json> {
        let given = columns
            .iter()
            .map(|name| format!("{} IS NOT NULL", self.site.quoted(name)));
        columns.iter().all(|name| is_nameable(name)).then(|| {
            json!({
                "columns": Vec::from_iter(columns.iter().map(|name| self.site.name(name))),
                "filter": Vec::from_iter(given).join(" AND "),
            })
        })
    }

    fn add_primary_key(&mut self) -> Option<()> {
        const NAME: &str = "primary key unique";
        let key = Vec::from_iter(primary_key(self.object).into_iter().map(stored_name));
        match key[..] {
            [] => true,
            [only] => self.column(only)?.add("duplicate", NAME, json!({})),
            _ => self.own.add("duplicate", NAME, self.repeats(&key)?),
        }
        .then_some(())
    }

    fn add_foreign_key(&mut self, key: &super::rules::ForeignKey) -> Option<()> {
        let (table, targets) = key.stored_target(self.contract);
        let own = Vec::from_iter(key.from.iter().map(|field| stored_name(field)));
        let mut names = [table]
            .into_iter()
            .chain(targets.clone())
            .chain(own.clone());
        if !names.all(is_nameable) || table.contains('/') {
            return None;
        }
        let site = &self.site;
        let schema = key
            .target(self.contract)
            .and_then(|(object, _)| site.other_schema(object));
        if !schema.is_none_or(is_nameable) {
            return None;
        }
        let name = format!("refers to {table}.{}", targets.join(", "));
        if let ([column], [target]) = (&own[..], &targets[..]) {
            let data = json!({"dataset": site.dataset(schema, table), "column": site.name(target)});
            let settings = json!({"valid_reference_data": data});
            self.column(column)?
                .add_with_variables("invalid", &name, settings);
            return Some(());
        }
        let pairs = || {
            own.iter()
                .zip(&targets)
                .map(|(own, target)| (site.quoted(own), site.quoted(target)))
        };
        let given = Vec::from_iter(pairs().map(|(own, _)| format!("c.{own} IS NOT NULL")));
        let equal = Vec::from_iter(pairs().map(|(own, target)| format!("r.{target} = c.{own}")));
        let query = format!(
            "SELECT 1 AS stray FROM {} c WHERE {} AND NOT EXISTS (SELECT 1 FROM {} r WHERE {})",
            site.table(None, table_name(self.object)),
            given.join(" AND "),
            site.table(schema, table),
            equal.join(" AND "),
        );
        self.own
            .add_with_variables("failed_rows", &name, json!({"query": query}));
        Some(())
    }
}

fn dataset(contract: &Contract, object: &Object, notes: &mut Notes) -> Json {
    let mut dataset = Dataset {
        contract,
        object,
        site: Site::of(contract, object, notes),
        columns: Vec::new(),
        own: Checks::default(),
    };
    let mut columns = Vec::new();
    let mut seen = HashSet::new();
    for field in &object.fields {
        let (name, path) = (
            stored_name(field),
            format!("{}.{}", object.name, field.name),
        );
        if !is_nameable(name) || !seen.insert(name) {
            notes.add(UNNAMEABLE, path);
            continue;
        }
        columns.push(fields::column(field, &dataset.site, &path, notes));
        let mut checks = fields::checks(field, &dataset.site, &path, notes);
        for rule in &field.quality {
            rules::add(&dataset, &mut checks, rule, Some(field), notes);
        }
        dataset.columns.push((name, checks));
    }
    let mut own = Checks::default();
    let lenient = json!({"allow_extra_columns": true, "allow_other_column_order": true});
    own.add("schema", COLUMNS_CHECK, lenient);
    // Soda tells the number of rows only beside a check that reads them.
    own.add(
        "row_count",
        "rows counted",
        json!({"threshold": {"must_be_greater_than_or_equal": 0}}),
    );
    for rule in &object.quality {
        rules::add(&dataset, &mut own, rule, None, notes);
    }
    dataset.own = own;
    let mut has_every_key = dataset.add_primary_key().is_some();
    for key in foreign_keys(object) {
        has_every_key &= key.and_then(|key| dataset.add_foreign_key(&key)).is_some();
    }
    if !has_every_key {
        notes.add(KEYS, &object.name);
    }
    promises::add(&mut dataset, notes);
    if object.check_window().is_some() {
        notes.add(
            "Soda reads all the rows of these, in spite of their `checkWindow`",
            &object.name,
        );
    }
    for (column, (_, checks)) in columns.iter_mut().zip(dataset.columns) {
        super::set(column, "checks", non_empty(checks.all));
    }
    json!({
        "dataset": dataset.site.dataset(None, table_name(object)),
        "variables": dataset.site.variables(),
        "columns": columns,
        "checks": dataset.own.all,
    })
}

/// Without a fraction, where it has none.
fn number(value: f64) -> Json {
    match value.fract() == 0.0 && value.abs() < 1e15 {
        true => (value as i64).into(),
        false => value.into(),
    }
}
