//! Which contract a table of another tool's results belongs to.

use std::collections::{BTreeSet, HashMap};

use contract::results::Table;
use contract::{Contract, Object};

use crate::access::Action;
use crate::contracts::Current;
use crate::store::{Insert, Store, Tx};
use crate::{Actor, Result, words};

const TABLE_NAMES: Insert = Insert::into("table_names", "name, contract");
const FILE_ENDINGS: [&str; 7] = [
    ".parquet", ".csv", ".json", ".jsonl", ".ndjson", ".avro", ".orc",
];
/// The keys of a server that say in which schema its tables are.
const SCHEMA_KEYS: [&str; 2] = ["schema", "dataset"];

/// A name such as `"Shop".public.orders` or `/exports/orders.csv`, in lower case.
struct Name {
    schema: Option<String>,
    table: String,
}

impl Name {
    fn parse(text: &str) -> Self {
        let text = text.trim().to_lowercase().replace(['"', '`', '[', ']'], "");
        let last = text
            .trim_end_matches('/')
            .rsplit('/')
            .next()
            .unwrap_or_default();
        let stem = FILE_ENDINGS
            .iter()
            .find_map(|ending| last.strip_suffix(ending));
        let mut parts = stem.unwrap_or(last).rsplit('.').map(str::to_owned);
        Self {
            table: parts.next().unwrap_or_default().chars().take(255).collect(),
            schema: parts.next(),
        }
    }
}

fn names_of(object: &Object) -> impl Iterator<Item = Name> {
    object
        .physical_name
        .iter()
        .chain([&object.name])
        .map(|name| Name::parse(name))
}

/// The names by which results find the contract.
fn table_names(model: &Contract) -> BTreeSet<String> {
    if model.status == contract::Status::Retired {
        return BTreeSet::new();
    }
    let objects = model.objects.iter().flat_map(names_of);
    let tables = objects.map(|name| name.table);
    tables.chain([model.id.to_lowercase()]).collect()
}

pub(crate) fn add_tables(tx: &mut Tx, model: &Contract) {
    let names = table_names(model).into_iter();
    tx.insert_later(&TABLE_NAMES, names.map(|name| row![name, model.id]));
}

pub(crate) async fn replace_tables(tx: &mut Tx, model: &Contract) -> Result<()> {
    let query = sql!("SELECT name FROM table_names WHERE contract = $1", model.id);
    if BTreeSet::from_iter(query.all::<String>(tx).await?) != table_names(model) {
        sql!("DELETE FROM table_names WHERE contract = $1", model.id)
            .run(tx)
            .await?;
        add_tables(tx, model);
    }
    Ok(())
}

/// The object that a table stands for. A contract's only object answers to any name.
pub(super) fn object<'a>(model: &'a Contract, table: &Table) -> Option<&'a Object> {
    let only = model.objects.first().filter(|_| model.objects.len() == 1);
    named_object(model, table).or(only)
}

pub(super) fn named_object<'a>(model: &'a Contract, table: &Table) -> Option<&'a Object> {
    table
        .names
        .iter()
        .map(|name| Name::parse(name))
        .find_map(|name| {
            let mut objects = model.objects.iter();
            objects.find(|object| names_of(object).any(|own| own.table == name.table))
        })
}

/// Whether the contract puts the table in the name's schema, if both say.
fn is_in_schema(model: &Contract, name: &Name, server: Option<&str>) -> Option<bool> {
    let schema = name.schema.as_ref()?;
    if *schema == model.id.to_lowercase() {
        return Some(true);
    }
    let own_names = model
        .objects
        .iter()
        .flat_map(names_of)
        .filter(|own| own.table == name.table);
    let is_production = crate::health::runs::is_production(model, server);
    let mut stated: Vec<String> = own_names
        .filter(|_| is_production)
        .filter_map(|own| own.schema)
        .collect();
    for own in &model.servers {
        if Some(own.name.as_str()) == server || (is_production && own.is_production()) {
            let keys = own
                .location
                .iter()
                .filter(|(key, _)| SCHEMA_KEYS.contains(&key.as_str()));
            stated.extend(keys.map(|(_, value)| value.to_string().to_lowercase()));
        }
    }
    stated.retain(|schema| !schema.contains("${"));
    (!stated.is_empty()).then(|| stated.contains(schema))
}

/// The contract, or why there is none.
pub(super) type Match = std::result::Result<Current, String>;

/// The contracts that some names could mean.
pub(super) struct Candidates(HashMap<String, Vec<Current>>);

impl Candidates {
    pub(super) async fn load(store: &mut Store, names: Vec<&String>) -> Result<Self> {
        let keys = names
            .into_iter()
            .flat_map(|name| [Name::parse(name).table, whole(name)]);
        let keys: Vec<String> = keys.collect::<BTreeSet<String>>().into_iter().collect();
        let mut found: HashMap<String, Vec<Current>> = HashMap::new();
        for keys in keys.chunks(1000) {
            let rows: Vec<(String, String)> =
                sql!("SELECT name, contract FROM table_names WHERE name IN [list]")
                    .list(keys)
                    .all(store)
                    .await?;
            for (name, id) in rows {
                found
                    .entry(name)
                    .or_default()
                    .push(Current::get(store, &id).await?);
            }
        }
        Ok(Self(found))
    }

    /// The first name that any contract knows decides. It never guesses between two contracts.
    pub(super) fn find(&self, names: &[String], server: Option<&str>, actor: &Actor) -> Match {
        let Some((name, found)) = names.iter().find_map(|written| {
            let name = Name::parse(written);
            let by_id = self
                .0
                .get(&whole(written))
                .filter(|_| name.schema.is_some());
            let found = by_id.or_else(|| self.0.get(&name.table))?;
            Some((name, found))
        }) else {
            return Err(match names {
                [] => "The results name no table. Say which contract they are for.".to_owned(),
                _ => "No contract has a table of this name.".to_owned(),
            });
        };
        let ids =
            |contracts: &[&Current]| words::list(contracts.iter().map(|c| format!("`{}`", c.id)));
        let in_schema = |current: &Current| is_in_schema(&current.model, &name, server);
        let (mut fitting, elsewhere): (Vec<&Current>, Vec<&Current>) = found
            .iter()
            .partition(|current| in_schema(current) != Some(false));
        let narrowings: [&dyn Fn(&Current) -> bool; 2] =
            [&|current| in_schema(current) == Some(true), &|current| {
                actor.may(Action::Publish(&current.owner))
            }];
        for holds in narrowings {
            if fitting.iter().any(|current| holds(current)) {
                fitting.retain(|current| holds(current));
            }
        }
        match fitting.as_slice() {
            [only] => Ok((*only).clone()),
            [] => Err(format!(
                "{} has a table of this name, but in another schema.",
                ids(&elsewhere)
            )),
            several => Err(format!(
                "It could be {}. Say which contract it is for.",
                ids(several)
            )),
        }
    }
}

fn whole(name: &str) -> String {
    name.trim().to_lowercase()
}
