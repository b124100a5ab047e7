use api::{Discovery, Flow, ReaderKind};
use queries::{Setting, dbt};
use serde_json::{Value, json};

use crate::{files, reads, survey};

const SETTINGS: &str = "
name: finance
vars:
  measures: [km]
  helpers: {rides: \"{{ source('fleet', 'rides') }}\"}
models:
  finance:
    marts: {+group: reporting, +schema: marts}
    old: {+enabled: false}
";

const PROPERTIES: &str = "
sources:
  - name: fleet
    database: \"{{ env_var('DATABASE') }}\"
    tables:
      - {name: rides, identifier: trips}
      - name: drivers
        description: dbt allows
        description: a key twice
groups:
  - {name: reporting, owner: {email: reporting@example.com}}
models:
  - name: fees
    latest_version: 1
    versions: [{v: 1}, {v: 2}]
    config: {meta: {owner: billing}}
exposures:
  - name: board
    label: The board
    type: dashboard
    url: https://bi.example.com/7
    owner: {name: Analytics}
    depends_on: [\"ref('distances')\"]
";

const MACROS: &str = "
{% test positive(model) %} select 1 {% endtest %}
{# {% macro total(column) %} fee {% endmacro %} #}
{% macro total(column) %}{{ return(adapter.dispatch('total', 'helpers')(column)) }}{% endmacro %}
{% macro default__total(column) %}sum({{ column }}){% endmacro %}
{% macro snowflake__total(column) %}sum({{ column }} + driver_id){% endmacro %}
";

#[rustfmt::skip]
const PROJECT: &[(&str, &str)] = &[
    ("dbt_project.yml", SETTINGS),
    ("models/properties.yml", PROPERTIES),
    ("models/empty.yml", "# Nothing yet.\n"),
    ("models/trips.sql", "select id, km, fee, driver_id from {{ source('fleet', 'rides') }}"),
    ("models/marts/distances.sql", "{{ config(alias='km') }} select {% for m in var('measures') %}{{ helpers.total(m) }} as {{ m }}{% endfor %} from {{ ref('trips') }}"),
    ("models/fees_v1.sql", "select fee from {{ ref('trips') }}"),
    ("models/fees_v2.sql", "select fee_eur as fee from {{ source('fleet', 'rides') }}"),
    ("models/latest.sql", "select fee from {{ ref('fees') }}"),
    ("models/next.sql", "select fee from {{ ref('fees', v=2) }}"),
    ("models/hooked.sql", "{{ config(post_hook=\"insert into log select city from {{ source('fleet', 'drivers') }}\") }} select 1"),
    ("models/forecast.py", "def model(dbt, session):\n    return dbt.source('fleet', 'drivers')"),
    ("models/old/gone.sql", "select name from {{ source('fleet', 'drivers') }}"),
    ("snapshots/history.sql", "{% snapshot names %} select name from {{ source('fleet', 'drivers') }} {% endsnapshot %}"),
    ("dbt_packages/helpers/dbt_project.yml", "name: helpers\nvars: {rides: nothing}"),
    ("dbt_packages/helpers/macros/total.sql", MACROS),
    ("dbt_packages/helpers/models/ids.sql", "select id from {{ var('rides') }}"),
];

fn folder(changes: &[(&str, &str)], setting: &Setting) -> Discovery {
    let kept = PROJECT
        .iter()
        .filter(|file| changes.iter().all(|changed| changed.0 != file.0));
    let all = Vec::from_iter(kept.chain(changes).copied());
    survey(|survey| {
        dbt::project(survey, &files(&all), setting).unwrap();
    })
}

#[test]
fn a_folder_is_read_with_its_macros_variables_and_packages() {
    let found = folder(&[], &Setting::default());
    assert_eq!(
        (found.source.as_str(), found.complete, found.unread),
        ("finance", true, 0)
    );
    for (key, expected) in [
        // It has its source's name, and still is another table.
        (
            "model.finance.trips",
            "trips.driver_id, trips.fee, trips.id, trips.km",
        ),
        ("model.finance.distances", "trips.driver_id, trips.km"),
        ("model.finance.latest", "trips.fee"),
        ("model.finance.next", "trips.fee_eur"),
        ("model.finance.hooked", "drivers.city"),
        ("model.finance.forecast", "drivers (dynamic)"),
        ("model.finance.gone", ""),
        ("snapshot.finance.names", "drivers.name"),
        ("model.helpers.ids", "trips.id"),
        (
            "exposure.finance.board",
            "trips.driver_id (unstated), trips.km (unstated)",
        ),
    ] {
        assert_eq!(reads(&found, key), expected, "{key}");
    }
}

#[test]
fn the_setting_gives_the_adapter_the_schema_and_further_owners() {
    let by_path = |path: &str| vec![format!("owner of {path}")];
    let mut place = contract::address::Place::on("postgres");
    place.schema = Some("prod".to_owned());
    let setting = Setting {
        place,
        name: None,
        owners: Some(&by_path),
    };
    let found = folder(&[], &setting);
    assert_eq!(reads(&found, "model.finance.distances"), "trips.km");
    let table = found
        .tables
        .iter()
        .find(|table| table.address.name == "km")
        .unwrap();
    assert_eq!(table.address.dotted(), "prod_marts.km");
    assert_eq!(table.columns[0].from[0].flow, Flow::Computed);

    let reader = |key: &str| {
        found
            .readers
            .iter()
            .find(|reader| reader.key.ends_with(key))
            .unwrap()
    };
    let expected = [
        "reporting",
        "reporting@example.com",
        "owner of models/marts/distances.sql",
    ];
    assert_eq!(reader("distances").owners, expected);
    assert_eq!(reader("fees.v2").owners[0], "billing");
    let board = reader("board");
    assert_eq!(
        (board.name.as_str(), board.kind),
        ("The board", ReaderKind::Dashboard)
    );
    assert_eq!(
        (board.url.as_deref(), board.owners[0].as_str()),
        (Some("https://bi.example.com/7"), "Analytics")
    );
}

#[test]
fn a_folder_that_is_not_all_there_is_not_complete() {
    let broken = folder(&[("models/empty.yml", "sources: [")], &Setting::default());
    assert_eq!((broken.complete, broken.unread), (false, 1));
    assert_eq!(reads(&broken, "model.finance.next"), "trips.fee_eur");

    let without_packages = [
        PROJECT[0],
        PROJECT[1],
        PROJECT[3],
        ("packages.yml", "packages: [{local: ../helpers}]"),
    ];
    for some in [&without_packages[..], &PROJECT[..1]] {
        let found = survey(|survey| {
            dbt::project(survey, &files(some), &Setting::default()).unwrap();
        });
        assert!(!found.complete);
    }
}

fn manifest(model: Value) -> Discovery {
    let source =
        |name| json!({"name": name, "source_name": "fleet", "database": "db", "schema": "fleet"});
    let mut node = json!({
        "name": "report", "database": "db", "schema": "marts", "package_name": "finance",
        "depends_on": {"nodes": ["source.finance.fleet.trips"]},
    });
    node.as_object_mut()
        .unwrap()
        .extend(model.as_object().unwrap().clone());
    let manifest = json!({
        "metadata": {
            "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
            "project_name": "finance", "adapter_type": "postgres",
        },
        "sources": {"source.finance.fleet.trips": source("trips"), "source.finance.fleet.drivers": source("drivers")},
        "nodes": {
            "model.finance.report": node,
            "model.finance.inner": {"name": "inner", "schema": "marts", "compiled_code": "select id from db.fleet.trips"},
        },
        "metrics": {"metric.finance.sum": {"name": "sum", "depends_on": {"nodes": ["model.finance.report"]}}},
        "exposures": {"exposure.finance.board": {"name": "board", "depends_on": {"nodes": ["metric.finance.sum"]}}},
        "macros": {"macro.finance.cost": {"name": "cost", "package_name": "finance", "macro_sql": "{% macro cost() %}fee{% endmacro %}"}},
    });
    assert!(dbt::is_manifest(&manifest.to_string()));
    survey(|survey| {
        dbt::manifest(survey, &manifest.to_string(), &Setting::default()).unwrap();
    })
}

#[test]
fn a_manifest_is_read_from_compiled_code_or_else_from_raw_code() {
    let raw = "select {{ cost() }} from {{ source('fleet', 'trips') }}";
    let compiled = "select km from \"db\".\"fleet\".\"trips\"";
    let later =
        "select km from {{ var('trips') }} {% if is_incremental() %} where id > 0 {% endif %}";
    let parents = |other: &str| json!({"nodes": ["source.finance.fleet.trips", other]});
    for (model, expected) in [
        (json!({"raw_code": raw}), "trips.fee"),
        (
            json!({"raw_sql": raw, "compiled_sql": compiled}),
            "trips.km",
        ),
        (
            json!({"raw_code": later, "compiled_code": compiled}),
            "trips.id, trips.km",
        ),
        // A manifest does not have the variables.
        (
            json!({"raw_code": "select {{ var('column', 'km') }} from {{ source('fleet', 'trips') }}"}),
            "trips (dynamic)",
        ),
        (
            json!({"language": "python", "compiled_code": "def model(): 'db.fleet.trips'"}),
            "trips (dynamic)",
        ),
        (
            json!({"compiled_code": format!("-- db.fleet.drivers\n{compiled}"), "depends_on": parents("source.finance.fleet.drivers")}),
            "drivers (dynamic), trips.km",
        ),
        (
            json!({"compiled_code": format!("with __dbt__cte__inner as (select 1) {compiled}"), "depends_on": parents("model.finance.inner")}),
            "trips.km",
        ),
    ] {
        assert_eq!(
            reads(&manifest(model.clone()), "model.finance.report"),
            expected,
            "{model}"
        );
    }
    let found = manifest(json!({"raw_code": raw}));
    assert_eq!(
        reads(&found, "exposure.finance.board"),
        "trips.fee (unstated)"
    );
}

#[test]
fn a_column_that_a_template_hides_is_followed_to_its_readers() {
    for (model, expected) in [
        (
            "select id, sum(km) as {{ env_var('NAME') }} from SOURCE group by id",
            "trips.id, trips.km",
        ),
        ("select id, {{ unknown() }} from SOURCE", "trips"),
        (
            "with p as (select km as {{ env_var('NAME') }} from SOURCE) select far from p",
            "trips",
        ),
        ("{{ unknown(source('fleet', 'rides')) }}", "trips"),
        ("{{ unknown(table='rides') }}", "trips"),
        (
            "{% if is_incremental() %} select km as far {% else %} select fee as far {% endif %} from SOURCE",
            "trips.fee, trips.km",
        ),
        ("select {% endif %} from SOURCE", "trips"),
    ] {
        let model = model.replace("SOURCE", "{{ source('fleet', 'rides') }}");
        let reader = ("models/last.sql", "select far from {{ ref('hidden') }}");
        let found = folder(
            &[("models/hidden.sql", &model), reader],
            &Setting::default(),
        );
        let read = reads(&found, "model.finance.last");
        let without_doubt = read.split(" (").next().unwrap();
        assert_eq!(without_doubt, expected, "{model}: {read}");
    }
}

const CHECKS: &str = r#"
sources:
  - name: checked
    schema: fleet
    loaded_at_field: id::timestamp
    tables:
      - name: trips
        tests: [{dbt_utils.expression_is_true: {expression: fee > 0}}]
        columns:
          - {name: km, description: It has no test.}
          - name: driver_id
            data_tests: [not_null, {relationships: {to: "source('fleet', 'drivers')", field: name}}]
      - {name: drivers, columns: [{name: city, tests: [our_own]}]}
semantic_models:
  - {name: rides, model: "ref('trips')", entities: [{name: id}], measures: [{name: far, expr: km * 2}]}
"#;

#[test]
#[rustfmt::skip]
fn tests_analyses_hooks_and_semantic_models_are_readers() {
    let query = "select city from {{ source('fleet', 'drivers') }}";
    let settings = format!("{SETTINGS}on-run-end: [\"{{{{ grants() }}}}\", \"{query}\"]");
    let added = [("dbt_project.yml", &*settings), ("models/checks.yml", CHECKS), ("tests/a/b.sql", query), ("analyses/c.sql", query)];
    let found = folder(&added, &Setting::default());
    assert_eq!((found.complete, found.unread), (true, 0));
    for (key, expected) in [
        ("test.finance.b", "drivers.city"),
        ("analysis.finance.c", "drivers.city"),
        ("operation.finance.finance-on-run-end-1", "drivers.city"),
        ("source.finance.checked.trips", "drivers.name, trips.driver_id, trips.fee, trips.id"),
        ("source.finance.checked.drivers", "drivers (dynamic)"),
        ("semantic_model.finance.rides", "trips.id, trips.km"),
    ] {
        assert_eq!(reads(&found, key), expected, "{key}");
    }

    let source = "source.finance.fleet.drivers";
    let manifest = json!({
        "sources": {source: {"name": "drivers", "schema": "fleet", "loaded_at_field": "id"}},
        "nodes": {
            "test.finance.b": {"name": "b", "raw_code": query},
            "operation.finance.end": {"name": "end", "raw_code": query},
            "test.finance.unique.1": {"name": "unique", "depends_on": {"nodes": [source]}, "test_metadata": {
                "name": "unique", "kwargs": {"column_name": "name", "model": "{{ get_where_subquery(source('fleet', 'drivers')) }}"},
            }},
        },
        "semantic_models": {"semantic_model.finance.d": {"name": "d", "model": "ref('drivers')", "dimensions": [{"name": "city", "expr": null}]}},
    });
    let found = survey(|survey| {
        dbt::manifest(survey, &manifest.to_string(), &Setting::default()).unwrap();
    });
    for key in ["test.finance.b", "operation.finance.end", "semantic_model.finance.d"] {
        assert_eq!(reads(&found, key), "drivers.city", "{key}");
    }
    assert_eq!(reads(&found, source), "drivers.id, drivers.name");
}
