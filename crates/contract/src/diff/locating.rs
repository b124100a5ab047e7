//! Which of a database's tables a contract speaks of, when schemas have tables of one name.

use std::collections::{HashMap, HashSet};

use super::column_order::find_reused_names;
use super::rules::{FIELD_RENAMED, OBJECT_REMOVED};
use super::stand_ins::{lead_keys_to_views, stand_in};
use super::{Diff, DiffOptions, diff_with};
use crate::problem::failure;
use crate::words::some_of;
use crate::{Contract, Object, Problem};

pub fn is_default_schema(schema: &str) -> bool {
    ["public", "dbo", "main"]
        .iter()
        .any(|name| schema.eq_ignore_ascii_case(name))
}

/// A database's tables, without those that only share a name with one of the contract's.
pub struct Located {
    pub tables: Contract,
    /// By object, where the SQL moved its table.
    moved: HashMap<String, String>,
    /// The fields whose rename only the order of the columns shows.
    displaced: HashSet<String>,
}

impl Located {
    /// `schema` stands for the one that the contract states. Fails where it would have to guess.
    pub fn new(
        promised: &Contract,
        database: &Contract,
        schema: Option<&str>,
    ) -> Result<Self, Problem> {
        let mut by_name: HashMap<String, Vec<&Object>> = HashMap::new();
        for table in &database.objects {
            by_name.entry(key(table)).or_default().push(table);
        }
        let schemas: HashSet<&str> = database.objects.iter().filter_map(schema_of).collect();
        let (mut objects, mut moved) = (Vec::new(), HashMap::new());
        let (mut views, mut displaced) = (HashMap::new(), HashSet::new());
        for object in &promised.objects {
            let Some(namesakes) = by_name.get(&key(object)) else {
                continue;
            };
            let wanted = match schema.or(schema_of(object)) {
                Some(schema) => vec![schema],
                None => served_schemas(promised),
            };
            let is_wanted = |schema: &str| match wanted.is_empty() {
                true => is_default_schema(schema),
                false => wanted.iter().any(|own| same_schema(own, schema)),
            };
            let rank = |table: &&&Object| {
                (
                    schema_of(table).is_none(),
                    split(stored(table)).1 != split(stored(object)).1,
                )
            };
            let in_place = namesakes
                .iter()
                .filter(|table| schema_of(table).is_none_or(is_wanted))
                .min_by_key(rank);
            let left = namesakes.iter().find(|table| {
                table
                    .former_names
                    .iter()
                    .any(|name| split(name).0.is_some_and(is_wanted))
            });
            let table = match (in_place, left, &namesakes[..]) {
                (Some(table), ..) => table,
                (None, Some(table), _) => {
                    moved.insert(object.name.clone(), stored(table).to_owned());
                    continue;
                }
                (None, None, [only]) if wanted.is_empty() => only,
                // The schema is there, so the table is what is missing.
                _ if !wanted.is_empty() && schemas.iter().copied().any(is_wanted) => continue,
                _ => return Err(undecided(object, &wanted, namesakes)),
            };
            let mut found = Object {
                name: object.name.clone(),
                physical_name: object.physical_name.clone(),
                ..Object::clone(table)
            };
            if found.physical_type.as_deref() == Some("table") {
                let names = find_reused_names(object, &mut found).into_iter();
                displaced.extend(names.map(|name| format!("{}.{name}", object.name)));
            }
            views.extend(stand_in(object, &mut found)?.map(|base| (base, object.name.clone())));
            require_query(object, &found)?;
            objects.push(found);
        }
        let names: HashSet<String> = promised.objects.iter().map(key).collect();
        let others = database
            .objects
            .iter()
            .filter(|table| !names.contains(&key(table)));
        objects.extend(others.cloned());
        views.retain(|base, _| !names.contains(&base.to_lowercase()));
        lead_keys_to_views(&mut objects, &views);
        let tables = Contract {
            objects,
            tags: database.tags.clone(),
            ..Contract::default()
        };
        Ok(Self {
            tables,
            moved,
            displaced,
        })
    }

    pub fn diff(&self, promised: &Contract, options: &DiffOptions) -> Diff {
        let mut found = diff_with(promised, &self.tables, options);
        for change in &mut found.changes {
            if let Some(place) = self
                .moved
                .get(&change.path)
                .filter(|_| change.rule == OBJECT_REMOVED.id)
            {
                change.message = format!("Object `{}` was moved to `{place}`", change.path);
                change.hint = Some("Keep a view in the old schema. If the contract means the new one, state it there or pass `--schema`.".into());
            }
            if change.rule == FIELD_RENAMED.id && self.displaced.contains(&change.path) {
                change.inferred = true;
                change.message = format!(
                    "Field `{}` may have been renamed: `{}` stands in its place, and a later column has its name",
                    change.path,
                    change.renamed_to.as_deref().unwrap_or_default()
                );
                change.hint = Some("Declare the rename with `renamedFrom`. If the table was only built in another order, update `columnOrder`.".into());
            }
        }
        found
    }
}

fn require_query(promised: &Object, found: &Object) -> Result<(), Problem> {
    if promised.view_rows().is_none() || !found.is_view() || found.view_rows().is_some() {
        return Ok(());
    }
    let message = format!(
        "could not tell whether the view `{}` computes what the contract says, since the source does not show its query; in MySQL the user needs `SHOW VIEW`",
        promised.name
    );
    Err(failure("could-not-tell", message))
}

fn undecided(object: &Object, wanted: &[&str], namesakes: &[&Object]) -> Problem {
    let found: Vec<String> = namesakes
        .iter()
        .map(|table| format!("`{}`", stored(table)))
        .collect();
    let expected = match wanted.first() {
        Some(schema) => format!("is expected in the schema `{schema}`"),
        None => "has no schema in the contract".to_owned(),
    };
    failure(
        "could-not-tell",
        format!(
            "`{}` {expected}, and the source has {}; pass `--schema NAME` to say which schema stands for the contract's",
            object.name,
            some_of(&found)
        ),
    )
}

fn served_schemas(contract: &Contract) -> Vec<&str> {
    let servers = contract
        .servers
        .iter()
        .filter(|server| server.is_production());
    servers
        .flat_map(|server| &server.location)
        .filter(|(key, _)| key == "schema" || key == "dataset")
        .filter_map(|(_, schema)| schema.as_str())
        .collect()
}

fn same_schema(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) || (is_default_schema(a) && is_default_schema(b))
}

fn stored(object: &Object) -> &str {
    object.physical_name.as_deref().unwrap_or(&object.name)
}

/// The schema and the table of `database.schema.table`.
fn split(name: &str) -> (Option<&str>, &str) {
    let mut parts = name
        .rsplit('.')
        .map(|part| part.trim_matches(['"', '`', '[', ']']));
    let table = parts.next().unwrap_or(name);
    (parts.next(), table)
}

fn schema_of(object: &Object) -> Option<&str> {
    split(stored(object)).0
}

pub(super) fn key(object: &Object) -> String {
    split(stored(object)).1.to_lowercase()
}
