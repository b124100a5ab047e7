//! Where a database of Metabase is, and what its ids for tables and fields stand for.

use std::collections::{BTreeSet, HashMap};

use contract::address::{Address, Place};
use serde_json::Value;

use crate::discovery::bi::{items, number, text};

/// The deepest that a nested field is followed up.
const MAX_NESTING: usize = 32;

pub struct Database {
    pub place: Place,
    /// Where a table without a schema is looked for.
    pub search_path: Vec<String>,
    pub speaks_sql: bool,
    pub tables: HashMap<u64, Address>,
}

pub struct Field {
    pub table: Address,
    /// With dots, if it is nested.
    pub path: String,
    /// The field that it refers to as a foreign key.
    pub target: Option<u64>,
}

impl Database {
    pub fn new(metadata: &Value) -> Self {
        let engine = text(&metadata["engine"]).unwrap_or_default();
        let place = place_of(engine, &metadata["details"]);
        let address = |table: &Value| {
            let mut place = place.clone();
            place.schema = text(&table["schema"]).map(str::to_owned).or(place.schema);
            let name = text(&table["name"])?.to_owned();
            Some((number(&table["id"])?, Address { place, name }))
        };
        let tables = HashMap::from_iter(items(&metadata["tables"]).iter().filter_map(address));
        // The role's own search path is not known, so the usual schema is followed by all others.
        let usual = match engine {
            "postgres" | "redshift" | "vertica" => Some("public"),
            "sqlserver" => Some("dbo"),
            _ => None,
        };
        let schemas = tables.values().filter_map(|own| own.place.schema.clone());
        let others = BTreeSet::from_iter(schemas.filter(|own| Some(own.as_str()) != usual));
        Self {
            search_path: usual.map_or_else(Vec::new, |usual| {
                [usual.to_owned()].into_iter().chain(others).collect()
            }),
            speaks_sql: !matches!(engine, "mongo" | "druid"),
            place,
            tables,
        }
    }

    pub fn fields(&self, metadata: &Value) -> Vec<(u64, Field)> {
        let mut all = Vec::new();
        for table in items(&metadata["tables"]) {
            let Some(address) = number(&table["id"]).and_then(|id| self.tables.get(&id)) else {
                continue;
            };
            let fields = items(&table["fields"]).iter();
            let by_id = HashMap::from_iter(fields.filter_map(|f| Some((number(&f["id"])?, f))));
            all.extend(by_id.iter().map(|(id, field)| {
                let own = Field {
                    table: address.clone(),
                    path: path_of(field, &by_id),
                    target: number(&field["fk_target_field_id"]),
                };
                (*id, own)
            }));
        }
        all
    }
}

/// A document's field has a parent. One in a JSON column has only its path.
fn path_of(field: &Value, by_id: &HashMap<u64, &Value>) -> String {
    let mut steps = Vec::from_iter(items(&field["nfc_path"]).iter().filter_map(text));
    if steps.is_empty() || !field["parent_id"].is_null() {
        let parent = |own: &&Value| by_id.get(&number(&own["parent_id"])?).copied();
        let line = std::iter::successors(Some(field), parent).take(MAX_NESTING);
        steps = line.filter_map(|own| text(&own["name"])).collect();
        steps.reverse();
    }
    steps.join(".")
}

/// Only an account that may manage the database is given its `details`.
fn place_of(engine: &str, details: &Value) -> Place {
    let first = |keys: &[&str]| keys.iter().find_map(|key| text(&details[key]));
    let platform = match engine {
        "bigquery-cloud-sdk" => "bigquery",
        "presto-jdbc" => "presto",
        "starburst" => "trino",
        "sparksql" => "spark",
        "mongo" => "mongodb",
        other => other,
    };
    let database = match platform {
        "bigquery" => first(&["project-id", "project-id-from-credentials"]),
        "athena" | "databricks" | "presto" | "trino" => first(&["catalog"]),
        // These name a file, a service or several databases.
        "h2" | "oracle" | "clickhouse" | "spark" => None,
        _ => first(&["dbname", "db"]),
    };
    let host = first(&["account", "host"]).unwrap_or_default();
    let host = host.rsplit("://").next().unwrap_or(host);
    let port = number(&details["port"]).map_or_else(String::new, |port| format!(":{port}"));
    let database = database.unwrap_or_default();
    Place::from_url(&format!("{platform}://{host}{port}/{database}"))
}
