//! Superset's datasets and databases, each fetched when a chart first needs it.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Mutex;

use contract::address::{Address, Place};
use queries::{Columns, Ran, Reader, SourceId, Sql, templates};
use serde_json::Value;
use url::Url;

use super::parameters::Use;
use super::{Uses, calls, embedded};
use crate::discovery::Search;
use crate::discovery::bi::{Client, Miss, items, number, saved_name, text};

pub struct Dataset {
    pub columns: HashMap<String, Column>,
    /// Their SQL, by name.
    pub metrics: HashMap<String, String>,
    pub main_time: Option<String>,
    pub always_filters_time: bool,
    name: String,
    /// Its table, or the saved query that stands for its SQL.
    table: Address,
    /// The same in SQL.
    from: String,
    place: Place,
    /// The datasets that its SQL takes in with `dataset()`.
    includes: Vec<u64>,
}

pub struct Column {
    /// The SQL of a calculated column.
    pub expression: Option<String>,
    pub is_time: bool,
    pub is_dimension: bool,
}

impl Dataset {
    pub fn is_time(&self, name: &str) -> bool {
        self.columns.get(name).is_some_and(|column| column.is_time)
    }
}

pub struct Datasets<'a> {
    pub source: SourceId,
    pub gaps: Vec<String>,
    client: &'a Client,
    datasets: HashMap<u64, Option<Rc<Dataset>>>,
    places: HashMap<u64, Place>,
    /// The conditions of row-level security, by dataset.
    conditions: HashMap<u64, Vec<String>>,
}

impl<'a> Datasets<'a> {
    pub fn new(client: &'a Client, source: SourceId, search: &mut Search) -> Self {
        let (mut gaps, mut conditions) = (Vec::new(), HashMap::<u64, Vec<String>>::new());
        match calls::list(client, "rowlevelsecurity", &mut gaps) {
            Ok(rules) => {
                for rule in rules.values() {
                    for id in items(&rule["tables"]).iter().filter_map(|t| number(&t["id"])) {
                        let clause = text(&rule["clause"]).map(str::to_owned);
                        conditions.entry(id).or_default().extend(clause);
                    }
                }
            }
            Err(Miss::Absent(_)) => {}
            Err(Miss::Refused(_)) => search.note(format!(
                "This account may not see the row-level security of {}, so the columns in its rules do not count.",
                client.url
            )),
            Err(miss) => gaps.push(miss.to_string()),
        }
        Self {
            source,
            gaps,
            client,
            datasets: HashMap::new(),
            places: HashMap::new(),
            conditions,
        }
    }

    pub fn get(&mut self, id: u64, search: &mut Search) -> Option<Rc<Dataset>> {
        if !self.datasets.contains_key(&id) {
            let dataset = self.fetch(id, search).map_err(|miss| match miss {
                Miss::Absent(_) => {
                    let (place, cause) = (format!("dataset {id}"), "it is deleted or hidden");
                    search.survey.unread(self.source, &place, cause);
                }
                miss => self.gaps.push(miss.to_string()),
            });
            self.datasets.insert(id, dataset.ok().map(Rc::new));
        }
        self.datasets[&id].clone()
    }

    pub fn report(&mut self, reader: Reader, uses: Uses, search: &mut Search) {
        let reader = search.survey.reader(self.source, reader);
        let (mut left, mut included) = (Vec::from_iter(uses), BTreeSet::new());
        while let Some((id, used)) = left.pop() {
            let Some(dataset) = self.get(id, search) else {
                continue;
            };
            let (survey, table) = (&mut search.survey, &dataset.table);
            let columns = Vec::from_iter(used.columns);
            survey.reads(reader, table, Columns::Named(&columns), Ran::Unknown);
            if let Some(doubt) = used.doubt {
                survey.reads(reader, table, Columns::Unknown(doubt), Ran::Unknown);
            }
            let mut includes = dataset.includes.clone();
            let conditions = self.conditions.get(&id).into_iter().flatten();
            for expression in used.expressions.iter().chain(conditions) {
                let query = format!("SELECT {expression}\nFROM {}", dataset.from);
                let sql = Sql {
                    place: Some(&dataset.place),
                    file: &format!("an expression on the dataset {}", dataset.name),
                    ..Sql::default()
                };
                let filled = fill(&query, &dataset.metrics, &mut includes);
                filled.add_to(survey, self.source, reader, &sql);
            }
            includes.retain(|other| included.insert(*other));
            for other in includes {
                let mut all = Use::default();
                if let Some(dataset) = self.get(other, search) {
                    for name in dataset.columns.keys() {
                        all.name(name, &dataset);
                    }
                }
                left.push((other, all));
            }
        }
    }

    fn fetch(&mut self, id: u64, search: &mut Search) -> Result<Dataset, Miss> {
        let path = format!("/api/v1/dataset/{id}");
        let found = &self.client.get(&path)?["result"];
        let owned = |value: &Value| text(value).map(str::to_owned);
        let name = owned(&found["table_name"]).ok_or_else(|| self.client.unexpected(&path))?;
        let mut place = self.place(&found["database"], search)?;
        place.database = owned(&found["catalog"]).or(place.database);
        place.schema = owned(&found["schema"]).or(place.schema);
        let column = |column: &Value| {
            let own = Column {
                expression: owned(&column["expression"]),
                is_time: column["is_dttm"] == true,
                is_dimension: column["groupby"] != false,
            };
            Some((owned(&column["column_name"])?, own))
        };
        let metric = |metric: &Value| {
            Some((
                owned(&metric["metric_name"])?,
                owned(&metric["expression"])?,
            ))
        };
        let mut dataset = Dataset {
            columns: items(&found["columns"]).iter().filter_map(column).collect(),
            metrics: items(&found["metrics"]).iter().filter_map(metric).collect(),
            main_time: owned(&found["main_dttm_col"]),
            always_filters_time: found["always_filter_main_dttm"] == true,
            from: quoted(&place, &name),
            table: Address {
                place: place.clone(),
                name: name.clone(),
            },
            name,
            place,
            includes: Vec::new(),
        };
        if let Some(query) = text(&found["sql"]) {
            let saved = saved_name(self.client, id);
            let query = with_variables(query, &embedded(&found["template_params"]));
            let sql = Sql {
                place: Some(&dataset.place),
                file: &format!("the dataset {}", dataset.name),
                ..Sql::default()
            };
            let filled = fill(&query, &dataset.metrics, &mut dataset.includes);
            filled.save_as(&mut search.survey, self.source, &saved, &sql);
            dataset.from = format!("{saved} virtual_table");
            dataset.table = Address::parse(Place::default(), &saved);
        }
        Ok(dataset)
    }

    fn place(&mut self, database: &Value, search: &mut Search) -> Result<Place, Miss> {
        let id = number(&database["id"]).unwrap_or_default();
        if let Some(known) = self.places.get(&id) {
            return Ok(known.clone());
        }
        let backend = text(&database["backend"]).unwrap_or_default();
        let address = match self
            .client
            .get(&format!("/api/v1/database/{id}/connection"))
        {
            Ok(answer) => text(&answer["result"]["sqlalchemy_uri"]).map(str::to_owned),
            Err(Miss::Absent(_) | Miss::Refused(_)) => None,
            Err(miss) => return Err(miss),
        };
        if address.is_none() {
            search.note(format!(
                "This account may not see where Superset's database `{}` is, so its tables are matched by name and schema.",
                text(&database["database_name"]).unwrap_or_default()
            ));
        }
        let place = place_of(&address.unwrap_or_else(|| format!("{backend}://")));
        Ok(self.places.entry(id).or_insert(place).clone())
    }
}

/// Reads SQLAlchemy's `dialect+driver://user:password@host/database[/schema]`.
fn place_of(address: &str) -> Place {
    let (scheme, rest) = address.split_once("://").unwrap_or((address, ""));
    let platform = match scheme.split('+').next().unwrap_or(scheme) {
        "clickhousedb" => "clickhouse",
        other => other,
    };
    let address = format!("{platform}://{rest}");
    let mut place = Place::from_url(&address);
    let url = Url::parse(&address).ok();
    let step = |at| {
        let step = url.as_ref()?.path_segments()?.nth(at)?;
        (!step.is_empty()).then(|| step.to_owned())
    };
    let setting = |name: &str| {
        let mut pairs = url.as_ref()?.query_pairs();
        Some(pairs.find(|(key, _)| key == name)?.1.into_owned())
    };
    match place.platform.as_deref().unwrap_or_default() {
        "bigquery" => (place.database, place.schema) = (place.hosts.pop(), step(0)),
        "athena" => (place.hosts, place.database, place.schema) = (Vec::new(), None, step(0)),
        "databricks" => {
            (place.database, place.schema) = (setting("catalog"), setting("schema").or(step(0)));
        }
        "snowflake" | "trino" | "presto" => place.schema = step(1),
        // The path names a service, which is no part of a table's name.
        "oracle" => place.database = None,
        _ => {}
    }
    place
}

fn quoted(place: &Place, table: &str) -> String {
    let mark = match place.platform.as_deref() {
        Some("mysql" | "bigquery" | "hive" | "databricks" | "starrocks" | "doris") => "`",
        _ => "\"",
    };
    let parts = place.schema.as_deref().into_iter().chain([table]);
    let parts = parts.map(|part| format!("{mark}{}{mark}", part.replace(mark, &mark.repeat(2))));
    Vec::from_iter(parts).join(".")
}

/// Sets a dataset's own template parameters, on the first line so that the others keep their numbers.
fn with_variables(query: &str, variables: &Value) -> String {
    let is_name = |name: &str| {
        name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    let variables = variables.as_object().into_iter().flatten();
    let sets = variables
        .filter(|(name, value)| is_name(name) && !value.is_null())
        .map(|(name, value)| format!("{{% set {name} = {value} %}}"));
    sets.chain([query.to_owned()]).collect()
}

/// `dataset(7)` selects every column of that dataset, so it is added to `includes`.
fn fill(
    query: &str,
    metrics: &HashMap<String, String>,
    includes: &mut Vec<u64>,
) -> templates::Filled {
    let includes = Mutex::new(includes);
    templates::jinja_with(query, &|function, arguments| match (function, arguments) {
        ("dataset", [id, ..]) => {
            includes.lock().ok()?.push(id.parse().ok()?);
            Some(format!("superset_included_dataset dataset_{id}"))
        }
        ("metric", [name]) => metrics.get(name).cloned(),
        _ => None,
    })
}
