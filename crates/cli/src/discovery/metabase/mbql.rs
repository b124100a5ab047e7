//! What a query of the query builder uses. Up to Metabase 56 a stage holds the one before it, and
//! a clause ends in its options. Since then stages are a list, and the options come first.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::discovery::bi::{items, number, text};

/// Metabase shortens a longer name, and ends it in a hash.
const LONGEST_NAME: usize = 59;
/// A stage's keys that hold other stages, or describe columns that nobody asked for.
const NOT_CLAUSES: [&str; 5] = [
    "joins",
    "source-query",
    "source-metadata",
    "lib/stage-metadata",
    "template-tags",
];

/// The columns that are asked of a query.
#[derive(Clone, Default, PartialEq)]
pub struct Wanted {
    pub all: bool,
    pub names: BTreeSet<String>,
    /// Those that a dashboard filters by, which it may do at any stage.
    pub filters: BTreeSet<String>,
}

impl Wanted {
    pub fn all() -> Self {
        Self {
            all: true,
            ..Self::default()
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.all |= other.all;
        self.names.extend(other.names.iter().cloned());
        self.filters.extend(other.filters.iter().cloned());
    }

    /// What is left of it for a query that passes no column on unasked.
    pub fn closed(&self) -> Self {
        Self {
            filters: self.filters.clone(),
            ..Self::default()
        }
    }

    pub fn columns(&self) -> Vec<String> {
        self.names.union(&self.filters).cloned().collect()
    }

    /// A joined column goes by `Alias__name`, or by `name_2` beside another of its name.
    fn of_join(&self, alias: &str) -> Self {
        let prefix = format!("{alias}__");
        let own = |names: &BTreeSet<String>| {
            let plain = names.iter().flat_map(|name| {
                let name = name.strip_prefix(&prefix).unwrap_or(name);
                let first = name.rsplit_once('_');
                let first = first.filter(|(_, count)| count.parse::<u8>().is_ok());
                [name].into_iter().chain(first.map(|(first, _)| first))
            });
            plain.map(str::to_owned).collect()
        };
        Self {
            all: self.all || self.names.iter().any(|name| name.len() > LONGEST_NAME),
            names: own(&self.names),
            filters: own(&self.filters),
        }
    }
}

/// What some clauses refer to.
#[derive(Default)]
pub struct References {
    pub fields: BTreeSet<u64>,
    /// Fields through which another table is joined.
    pub foreign_keys: BTreeSet<u64>,
    /// Columns that have only a name, each with the join that it comes from.
    names: Vec<(Option<String>, String)>,
    /// Saved filters and aggregations, such as `("segment", 3)`.
    pub definitions: BTreeSet<(&'static str, u64)>,
    /// A reference has a form that is not known.
    pub is_unclear: bool,
}

impl References {
    pub fn within(clauses: &Value) -> Self {
        let mut found = Self::default();
        found.scan(clauses);
        found
    }

    pub fn all_names(&self) -> Vec<String> {
        self.names.iter().map(|(_, name)| name.clone()).collect()
    }

    fn scan(&mut self, value: &Value) {
        let list = match value {
            Value::Object(parts) => return parts.values().for_each(|part| self.scan(part)),
            Value::Array(list) => list,
            _ => return,
        };
        let (options, subject) = match value[1].is_object() {
            true => (&value[1], &value[2]),
            false => (&value[2], &value[1]),
        };
        let tag = value[0].as_str().unwrap_or_default();
        let definition = ["segment", "metric", "measure"]
            .into_iter()
            .find(|own| *own == tag);
        match (tag, definition, subject) {
            ("field" | "field-id" | "field-literal", _, subject) => {
                let join = text(&options["join-alias"]).map(str::to_owned);
                match (subject.as_u64(), subject.as_str()) {
                    (Some(id), _) => self.fields.extend([id]),
                    (_, Some(name)) => self.names.push((join, name.to_owned())),
                    _ => self.is_unclear = true,
                }
                self.foreign_keys.extend(options["source-field"].as_u64());
            }
            (_, Some(kind), subject) => match subject.as_u64() {
                Some(id) => self.definitions.extend([(kind, id)]),
                None => self.is_unclear = true,
            },
            ("value", ..) => {}
            _ => list.iter().for_each(|part| self.scan(part)),
        }
    }
}

/// Where a query's rows come from.
pub enum Origin<'a> {
    Table(u64),
    Card(u64),
    /// A stage of SQL, or of the database's own language.
    Native(&'a Value),
}

#[derive(Default)]
pub struct Needs<'a> {
    pub references: References,
    pub origins: Vec<(Origin<'a>, Wanted)>,
}

impl<'a> Needs<'a> {
    pub fn of(query: &'a Value, wanted: &Wanted) -> Self {
        let mut needs = Self::default();
        let query = match text(&query["type"]) {
            Some(kind @ ("native" | "query")) => &query[kind],
            _ => query,
        };
        needs.add(query, wanted.clone());
        needs
    }

    /// Goes from the last stage to the first, since each says what it wants of the one before.
    fn add(&mut self, query: &'a Value, mut wanted: Wanted) {
        let before = |stage: &&'a Value| stage.get("source-query");
        let stages: Vec<&Value> = match query["stages"].as_array() {
            Some(stages) => stages.iter().rev().collect(),
            None => std::iter::successors(Some(query), before).collect(),
        };
        let first = stages.last().copied().unwrap_or(&Value::Null);
        for stage in stages.into_iter().filter(|stage| !is_native(stage)) {
            wanted = self.add_stage(stage, &wanted);
        }
        self.add_origin(first, wanted);
    }

    fn add_origin(&mut self, first: &'a Value, wanted: Wanted) {
        let table = &first["source-table"];
        let old_card = text(table).and_then(|name| name.strip_prefix("card__")?.parse().ok());
        let origin = match (table.as_u64(), number(&first["source-card"]).or(old_card)) {
            _ if is_native(first) => Origin::Native(first),
            (_, Some(card)) => Origin::Card(card),
            (Some(table), _) => Origin::Table(table),
            _ => return self.references.is_unclear = true,
        };
        self.origins.push((origin, wanted));
    }

    fn add_stage(&mut self, stage: &'a Value, wanted: &Wanted) -> Wanted {
        let joins = items(&stage["joins"]);
        for (key, clauses) in stage.as_object().into_iter().flatten() {
            if !NOT_CLAUSES.contains(&key.as_str()) {
                self.references.scan(clauses);
            }
        }
        let has = |key: &str| !items(&stage[key]).is_empty();
        let is_summary = has("aggregation") || has("breakout");
        for join in joins {
            let keys = ["condition", "conditions", "fields"];
            // A summary leaves out the columns that a join would show.
            for key in &keys[..if is_summary { 2 } else { 3 }] {
                self.references.scan(&join[key]);
            }
        }
        let mut names = std::mem::take(&mut self.references.names);
        for join in joins {
            let alias = text(&join["alias"]).unwrap_or_default();
            let mut own = match join["fields"] == "all" && !is_summary {
                true => wanted.of_join(alias),
                false => wanted.closed().of_join(alias),
            };
            let its = names.extract_if(.., |(from, _)| from.as_deref() == Some(alias));
            own.names.extend(its.map(|(_, name)| name));
            match join.get("source-query") {
                Some(query) => self.add(query, own),
                None if join["stages"].is_array() => self.add(join, own),
                None => self.add_origin(join, own),
            }
        }
        let mut before = match is_summary || has("fields") {
            true => wanted.closed(),
            false => wanted.clone(),
        };
        before.names.extend(names.into_iter().map(|(_, name)| name));
        before
    }
}

fn is_native(stage: &Value) -> bool {
    !stage["native"].is_null() || stage["query"].is_string()
}

/// The cards from which the filters of a dashboard or a question take their values.
pub fn value_lists(item: &Value) -> Vec<(u64, References)> {
    let filters = items(&item["parameters"]).iter();
    let lists = filters
        .filter(|filter| filter["values_source_type"] == "card")
        .map(|filter| &filter["values_source_config"]);
    (lists.filter_map(|list| Some((number(&list["card_id"])?, References::within(list))))).collect()
}
