//! What a project's YAML makes dbt ask of a table, written as templates of SQL: generic tests, a
//! source's freshness, and semantic models.

use serde_json::Value as Json;

use super::project::text;
use super::properties::list;

/// They read only their column.
const BUILT_IN: [&str; 4] = ["unique", "not_null", "accepted_values", "relationships"];
/// Their tests read only the columns that their arguments name.
const PACKAGES: [&str; 2] = ["dbt_utils", "dbt_expectations"];

fn select(value: &str, table: &str) -> String {
    format!("select (\n{value}\n) from {{{{ {table} }}}}")
}

/// A column's name may be an expression, or need quotes.
fn column(name: &str, table: &str) -> String {
    match name
        .chars()
        .all(|c| c.is_alphanumeric() || "_- ".contains(c))
    {
        true => select(&format!("{{{{ adapter.quote('{name}') }}}}"), table),
        false => select(name, table),
    }
}

fn strings<'a>(value: &'a Json, into: &mut Vec<&'a str>) {
    match value {
        Json::String(text) => into.push(text),
        Json::Array(items) => items.iter().for_each(|item| strings(item, into)),
        Json::Object(entries) => {
            let own = entries.iter().filter(|(key, _)| *key != "model");
            own.for_each(|(_, item)| strings(item, into));
        }
        _ => {}
    }
}

/// The calls of `ref` and `source` in a text.
fn calls(text: &str) -> impl Iterator<Item = &str> {
    let starts = text
        .match_indices("source(")
        .chain(text.match_indices("ref("));
    starts.filter_map(|(at, _)| text[at..].split_inclusive(')').next())
}

pub(super) struct Test<'a> {
    /// With its package: `dbt_utils.recency`.
    pub(super) name: &'a str,
    pub(super) column: Option<&'a str>,
    pub(super) arguments: &'a Json,
    pub(super) config: &'a Json,
    pub(super) compiled: Option<&'a str>,
}

impl Test<'_> {
    /// Of a model's test only the sources count, since the model reads what it is built from.
    pub(super) fn queries(&self, is_on_source: bool) -> Vec<String> {
        let stated = |key: &str| {
            let places = [&self.arguments["arguments"], self.arguments, self.config];
            places.into_iter().find_map(|place| text(&place[key]))
        };
        let mut texts = Vec::new();
        strings(self.arguments, &mut texts);
        let mut tables = Vec::from_iter(texts.iter().flat_map(|text| calls(text)));
        let has_others = !tables.is_empty();
        tables.retain(|call| is_on_source || call.starts_with("source("));
        let field = stated("field").filter(|_| self.name.contains("relationships"));
        let whole = |table: &str| format!("{{% do unknown_test({table}) %}}");
        let mut queries = Vec::from_iter(tables.iter().map(|table| match &field {
            Some(field) if self.name == "relationships" => column(field, table),
            _ => whole(table),
        }));
        if !is_on_source {
            return queries;
        }
        let own = stated("column_name").or(self.column.map(str::to_owned));
        queries.extend(own.map(|name| column(&name, "this")));
        queries.extend(stated("where").map(|condition| select(&condition, "this")));
        let package = self.name.split_once('.').map_or("", |(own, _)| own);
        if PACKAGES.contains(&package) && (!has_others || field.is_some()) {
            let words = texts
                .iter()
                .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
            let words = words.filter(|word| !word.is_empty());
            let words = String::from_iter(words.map(|word| format!(", t.\"{word}\"")));
            queries.push(format!("select 1{words} from {{{{ this }}}} t"));
        } else if !BUILT_IN.contains(&self.name) {
            queries.push(match self.compiled {
                Some(sql) => format!("{{% raw %}}{sql}{{% endraw %}}"),
                None => whole("this"),
            });
        }
        queries
    }
}

/// The tests that a property file lists for a table and its columns.
pub(super) fn listed_tests(table: &Json, is_source: bool) -> Vec<String> {
    let columns = list(&table["columns"]).iter();
    let columns = columns.map(|column| (column, column["name"].as_str()));
    let mut queries = Vec::new();
    for (holder, column) in columns.chain([(table, None)]) {
        for entry in list(&holder["tests"])
            .iter()
            .chain(list(&holder["data_tests"]))
        {
            let (name, arguments) = match (entry, entry["test_name"].as_str()) {
                (Json::String(name), _) => (name.as_str(), &Json::Null),
                (_, Some(name)) => (name, entry),
                (Json::Object(keys), None) if let Some((name, arguments)) = keys.iter().next() => {
                    (name.as_str(), arguments)
                }
                _ => continue,
            };
            let config = &arguments["config"];
            let test = Test {
                name,
                column,
                arguments,
                config,
                compiled: None,
            };
            if config["enabled"] != false {
                queries.extend(test.queries(is_source));
            }
        }
    }
    queries
}

/// `levels` are where its settings may stand, the nearest first.
pub(super) fn freshness(levels: &[&Json]) -> Vec<String> {
    let nearest = |path: &str| levels.iter().find_map(|level| text(level.pointer(path)?));
    let values = [nearest("/loaded_at_field"), nearest("/freshness/filter")];
    let values = values.into_iter().flatten();
    Vec::from_iter(
        values
            .map(|value| select(&value, "this"))
            .chain(nearest("/loaded_at_query")),
    )
}

/// `parts` are its entities, dimensions and measures.
pub(super) fn semantic_model(model: &Json, parts: [&Json; 3]) -> Vec<String> {
    let parts = parts.into_iter().flat_map(list);
    let values =
        Vec::from_iter(parts.filter_map(|part| text(&part["expr"]).or(text(&part["name"]))));
    let tables = calls(model.as_str().unwrap_or_default()).filter(|_| !values.is_empty());
    Vec::from_iter(tables.map(|table| select(&values.join("\n), (\n"), table)))
}
