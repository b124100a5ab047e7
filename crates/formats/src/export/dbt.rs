//! A dbt property file: a model for each object, with data tests in the form of dbt 1.10.5 and later.

use contract::{
    Check, Contract, Field, Metric, Object, Problem, QualityRule, Threshold, Value, yaml,
};
use serde_json::json;

use super::left_out::{KEYS, LIMITS, RULES};
use super::names::{Scope, is_identifier};
use super::rules::{argument, compared_fields, foreign_keys, primary_key, table_name, typed_value};
use super::shape::{allowed, stored_name};
use super::sql::column_type;
use super::{non_empty, set};
use crate::import::json::{Json, from_value, to_value};
use crate::import::notes::Notes;

pub(super) fn write(contract: &Contract, notes: &mut Notes) -> Result<String, Problem> {
    let mut names = Scope::new(str::to_lowercase);
    let models: Vec<Json> = contract
        .objects
        .iter()
        .map(|object| {
            model(
                contract,
                object,
                names.identifier_for(&object.name, notes),
                notes,
            )
        })
        .collect();
    Ok(yaml::to_yaml(&to_value(
        &json!({"version": 2, "models": models}),
    )))
}

fn has_jinja(text: &str) -> bool {
    ["{{", "{%", "{#"]
        .iter()
        .any(|opening| text.contains(opening))
}

/// dbt renders the texts of a property file as Jinja.
fn plain(text: &str) -> String {
    if has_jinja(text) {
        text.replace('{', "{{ '{' }}")
    } else {
        text.into()
    }
}

fn model(contract: &Contract, object: &Object, name: String, notes: &mut Notes) -> Json {
    let mut model = json!({"name": name});
    set(
        &mut model,
        "description",
        object.description.as_deref().map(plain),
    );
    // dbt refuses to enforce a contract in which a column has no type.
    let is_enforced = !object.fields.is_empty()
        && object
            .fields
            .iter()
            .all(|field| data_type(object, field).is_some());
    let mut config = json!({"contract": {"enforced": is_enforced}});
    set(
        &mut config,
        "materialized",
        object
            .physical_type
            .as_deref()
            .filter(|kind| matches!(*kind, "table" | "view")),
    );
    set(
        &mut config,
        "alias",
        Some(table_name(object)).filter(|alias| *alias != name && is_identifier(alias)),
    );
    set(&mut config, "tags", tags(&object.tags));
    let meta: Vec<_> = [("owner", &contract.owner), ("domain", &contract.domain)]
        .into_iter()
        .filter_map(|(key, value)| Some((key, plain(value.as_deref()?))))
        .collect();
    set(&mut config, "meta", non_empty(meta).map(Json::from_iter));
    model["config"] = config;
    let mut scope = Scope::new(str::to_lowercase);
    let mut columns: Vec<Json> = object
        .fields
        .iter()
        .map(|field| column(object, field, &mut scope, notes))
        .collect();
    let place = |field: &Field| object.fields.element_offset(field).unwrap_or(0);
    let names = |fields: &[&Field], columns: &[Json]| {
        fields
            .iter()
            .map(|field| columns[place(field)]["name"].clone())
            .collect::<Json>()
    };
    let mut constraints = Vec::new();
    constraints.extend(
        non_empty(primary_key(object))
            .map(|key| json!({"type": "primary_key", "columns": names(&key, &columns)})),
    );
    let mut tests = Vec::new();
    for rule in &object.quality {
        match (
            compared_fields(rule, object).filter(|_| rule.forbids().is_some()),
            custom_test(rule),
        ) {
            (Some(fields), _) => {
                constraints.push(json!({"type": "unique", "columns": names(&fields, &columns)}))
            }
            (None, Some(test)) => tests.push(test),
            (None, None) => notes.add(RULES, rule.describe()),
        }
    }
    for key in foreign_keys(object) {
        let test = key.and_then(|key| {
            let (&[from], &[to]) = (&key.from[..], &key.stored_target(contract).1[..]) else {
                return None;
            };
            let arguments = json!({"to": format!("ref('{}')", key.table), "field": to});
            (is_identifier(key.table) && is_identifier(to))
                .then(|| (place(from), test("relationships", Some(arguments), None)))
        });
        match test {
            Some((place, test)) => match &mut columns[place]["data_tests"] {
                Json::Array(tests) => tests.push(test),
                none => *none = json!([test]),
            },
            None => notes.add(KEYS, &object.name),
        }
    }
    set(&mut model, "constraints", non_empty(constraints));
    set(&mut model, "data_tests", non_empty(tests));
    for field in &object.fields {
        let name = columns[place(field)]["name"]
            .as_str()
            .unwrap_or("")
            .to_owned();
        add_members(object, field, &name, &mut columns);
    }
    model["columns"] = columns.into();
    model
}

/// The members of a warehouse's own struct or array of structs, which dbt lists as `legs.mins`.
pub(super) fn members<'a>(object: &Object, field: &'a Field) -> &'a [Field] {
    let all = field
        .items
        .as_ref()
        .map_or(&field.fields, |items| &items.fields);
    let is_container = field.physical_type.as_deref().is_some_and(|written| {
        matches!(
            written.to_lowercase().as_str(),
            "array" | "struct" | "record"
        )
    });
    let can_list =
        |member: &Field| is_identifier(stored_name(member)) && member.physical_type.is_some();
    match is_table(object)
        && is_container
        && is_identifier(stored_name(field))
        && all.iter().all(can_list)
    {
        true => all,
        false => &[],
    }
}

fn add_members(object: &Object, field: &Field, path: &str, columns: &mut Vec<Json>) {
    for member in members(object, field) {
        let path = format!("{path}.{}", stored_name(member));
        let mut column = json!({"name": path});
        set(&mut column, "data_type", data_type(object, member));
        set(
            &mut column,
            "description",
            member.description.as_deref().map(plain),
        );
        set(
            &mut column,
            "constraints",
            member.required.then(|| json!([{"type": "not_null"}])),
        );
        let pii = member.declared_pii().map(|pii| {
            pii.category
                .as_deref()
                .map_or(Json::Bool(true), |category| plain(category).into())
        });
        set(
            &mut column,
            "config",
            pii.map(|pii| json!({"meta": {"pii": pii}})),
        );
        columns.push(column);
        add_members(object, member, &path, columns);
    }
}

fn is_table(object: &Object) -> bool {
    !matches!(
        object.physical_type.as_deref(),
        Some("record" | "message" | "topic")
    )
}

fn tags(tags: &[String]) -> Option<Vec<String>> {
    non_empty(tags.iter().map(|tag| plain(tag)).collect())
}

/// A table's own type names are those of its warehouse. Any other is given in PostgreSQL's words.
fn data_type(object: &Object, field: &Field) -> Option<String> {
    if !members(object, field).is_empty() {
        return field.physical_type.clone();
    }
    let items = field
        .items
        .as_deref()
        .filter(|items| items.physical_type.is_some());
    if is_table(object)
        && let (Some(array), Some(items)) = (&field.physical_type, items)
        && array.eq_ignore_ascii_case("array")
        && items.fields.is_empty()
    {
        return data_type(object, items).map(|items| format!("{array}<{items}>"));
    }
    let is_whole = |written: &&str| {
        !matches!(
            written.to_lowercase().as_str(),
            "array" | "struct" | "map" | "object" | "record" | "enum"
        )
    };
    let is_safe = |written: &&str| {
        written
            .chars()
            .all(|c| c.is_alphanumeric() || " _(),<>[]:".contains(c))
    };
    let written = field
        .physical_type
        .as_deref()
        .filter(|_| is_table(object))
        .filter(is_whole)
        .filter(is_safe);
    written
        .map(str::to_owned)
        .or_else(|| field.logical_type.map(|_| column_type(field)))
}

fn column(object: &Object, field: &Field, scope: &mut Scope, notes: &mut Notes) -> Json {
    let path = format!("{}.{}", object.name, field.name);
    let given = stored_name(field);
    // dbt quotes a name without escaping it.
    let can_quote = !given.contains(|c: char| c.is_control() || "\"'`\\{}()".contains(c))
        && !scope.is_taken(given);
    let name = if can_quote {
        scope.claim(given)
    } else {
        scope.identifier_for(given, notes)
    };
    let mut column = json!({"name": name});
    set(
        &mut column,
        "quote",
        (!is_identifier(&name)).then_some(true),
    );
    set(&mut column, "data_type", data_type(object, field));
    set(
        &mut column,
        "description",
        field.description.as_deref().map(plain),
    );
    let mut config = Json::Null;
    set(&mut config, "tags", tags(&field.tags));
    let pii = field.declared_pii().map(|pii| {
        pii.category
            .as_deref()
            .map_or(Json::Bool(true), |category| plain(category).into())
    });
    let text = |text: &Option<String>| text.as_deref().map(|text| Json::from(plain(text)));
    let meta = [
        ("pii", pii),
        ("classification", text(&field.classification)),
        ("unit", text(&field.unit)),
    ];
    set(
        &mut config,
        "meta",
        non_empty(
            meta.into_iter()
                .filter_map(|(key, value)| Some((key, value?)))
                .collect(),
        )
        .map(Json::from_iter),
    );
    set(
        &mut column,
        "config",
        Some(config).filter(|config| !config.is_null()),
    );
    let mut tests: Vec<Json> = Vec::new();
    tests.extend(field.required.then(|| "not_null".into()));
    tests.extend(field.unique.then(|| "unique".into()));
    match allowed(field).map(|values| accepted_values(values, field)) {
        Some(Some(arguments)) => tests.push(test("accepted_values", Some(arguments), None)),
        Some(None) => notes.add(LIMITS, &path),
        None => {}
    }
    for rule in &field.quality {
        match custom_test(rule)
            .or_else(|| metric_test(rule, field))
            .filter(|test| {
                !tests.iter().any(|known| {
                    test_name(known) == test_name(test)
                        && known[test_name(test)]["arguments"] == test[test_name(test)]["arguments"]
                })
            }) {
            Some(test) => tests.push(test),
            None => notes.add(RULES, format!("{} ({path})", rule.describe())),
        }
    }
    set(&mut column, "data_tests", non_empty(tests));
    column
}

/// dbt refuses two tests with the same name and arguments on one column.
fn test_name(test: &Json) -> &str {
    test.as_str()
        .or_else(|| Some(test.as_object()?.keys().next()?))
        .unwrap_or("")
}

fn test(name: &str, arguments: Option<Json>, config: Option<Json>) -> Json {
    let mut body = Json::Null;
    set(&mut body, "arguments", arguments);
    set(&mut body, "config", config);
    if body.is_null() {
        name.into()
    } else {
        json!({name: body})
    }
}

/// dbt pastes each value into SQL, after running it as Jinja if it looks like a call.
fn accepted_values(values: Vec<&Value>, field: &Field) -> Option<Json> {
    let is_call = |text: &str| {
        text.split_once('(').is_some_and(|(name, _)| {
            matches!(name.trim(), "env_var" | "ref" | "var" | "source" | "doc")
        })
    };
    let value = |value: &Value| match typed_value(value, field) {
        Json::String(text) => (!has_jinja(&text) && !is_call(&text) && !text.contains('\\'))
            .then(|| text.replace('\'', "''").into()),
        other => (other.is_number() || other.is_boolean()).then_some(other),
    };
    let values: Vec<Json> = values.into_iter().map(value).collect::<Option<_>>()?;
    let mut arguments = json!({"values": values});
    set(
        &mut arguments,
        "quote",
        (!values.iter().any(Json::is_string)).then_some(false),
    );
    Some(arguments)
}

/// dbt's tests count failing rows, so they can only say "none".
fn metric_test(rule: &QualityRule, field: &Field) -> Option<Json> {
    let Check::Metric { metric, arguments } = &rule.check else {
        return None;
    };
    let config = rule.is_warning().then(|| json!({"severity": "warn"}));
    match (metric, arguments.len(), argument(rule, "validValues")) {
        _ if !matches!(
            rule.thresholds[..],
            [Threshold::Equal(0.0) | Threshold::AtMost(0.0)]
        ) =>
        {
            None
        }
        (Metric::NullValues, 0, _) => Some(test("not_null", None, config)),
        (Metric::DuplicateValues, 0, _) => Some(test("unique", None, config)),
        (Metric::InvalidValues, 1, Some(Value::List(values))) => Some(test(
            "accepted_values",
            Some(accepted_values(values.iter().collect(), field)?),
            config,
        )),
        _ => None,
    }
}

/// A rule that was written for dbt goes back as it came.
fn custom_test(rule: &QualityRule) -> Option<Json> {
    let Check::Custom {
        engine,
        implementation,
    } = &rule.check
    else {
        return None;
    };
    let name = implementation
        .get("test")?
        .as_str()
        .filter(|name| engine == "dbt" && name.split('.').all(is_identifier))?;
    let part = |key| {
        implementation
            .get(key)
            .map(from_value)
            .filter(Json::is_object)
    };
    let mut config = part("config").unwrap_or_default();
    set(&mut config, "severity", rule.is_warning().then_some("warn"));
    Some(test(
        name,
        part("arguments"),
        Some(config).filter(|config| !config.is_null()),
    ))
}
