use std::time::Duration;

use serde_json::{Value as Json, json};

use super::*;

const PROPERTIES: &str = "
version: 2
groups: [{name: finance, owner: {email: finance@example.com}}]
sources:
  - name: raw
    loaded_at_field: at
    freshness: {warn_after: {count: 1, period: hour}, error_after: {count: 6, period: hour}}
    tables: [{name: events, columns: [{name: at}]}]
models:
  - name: orders
    config: {group: finance, alias: fct_orders, contract: {enforced: true}}
    constraints: [{type: primary_key, columns: [id]}]
    tests:
      - dbt_utils.unique_combination_of_columns: {combination_of_columns: [id, status]}
    columns:
      - {name: id, data_type: bigint, tests: [unique]}
      - name: status
        description: \"{{ doc('status') }}\"
        data_tests:
          - accepted_values: {arguments: {values: [new, paid]}}
          - not_null: {config: {severity: warn}}
          - unique: {where: id > 5}
      - name: customer
        meta: {contains_pii: true}
        tests: [not_null, relationships: {to: \"ref('customers', v=2)\", field: id}]
      - {name: total, data_type: numeric, tests: [dbt_utils.accepted_range: {min_value: 0}]}
      - {name: address.city, data_type: string}
  - name: customers
    meta: {owner: growth}
    columns: [{name: id}, {name: fax}]
    versions:
      - v: 1
      - {v: 2, columns: [{include: all, exclude: [fax]}, {name: email}]}
";

#[test]
fn tests_become_promises_and_rules() {
    let found = imported(PROPERTIES);
    assert_has(
        &notes(&found),
        "written in Jinja are left out; import target/manifest.json to get them: orders.status",
    );
    let orders = through_odcs(&found.into_contracts()[0]);
    assert_eq!(
        outline(&orders),
        [
            "orders.id bigint required key unique",
            "orders.status one of new, paid",
            "orders.customer required → customers_v2.id",
            "orders.total numeric ≥ 0",
            "orders.address object",
            "orders.address.city string",
        ]
    );
    let rules: Vec<_> = field(&orders, "orders.status")
        .quality
        .iter()
        .map(|rule| (rule.describe(), rule.is_warning()))
        .collect();
    assert_eq!(
        rules,
        [
            ("No null values".to_owned(), true),
            ("Custom dbt check".to_owned(), false)
        ]
    );
    assert_eq!(
        orders.objects[0].quality[0].describe(),
        "No duplicate values of id, status"
    );
    assert_eq!(
        orders.objects[0].physical_name.as_deref(),
        Some("fct_orders")
    );
    assert!(field(&orders, "orders.customer").pii.is_some());
    assert_has(&exported(&orders, Target::Dbt).text, "where: id > 5");
}

#[test]
fn each_model_version_and_source_is_a_contract_with_its_owner() {
    let contracts: Vec<_> = imported(PROPERTIES)
        .into_contracts()
        .iter()
        .map(through_odcs)
        .collect();
    let owners: Vec<_> = contracts
        .iter()
        .map(|contract| (contract.id.as_str(), contract.owner.as_deref()))
        .collect();
    assert_eq!(
        owners,
        [
            ("orders", Some("finance")),
            ("customers_v1", Some("growth")),
            ("customers_v2", Some("growth")),
            ("raw_events", None)
        ]
    );
    assert_eq!(contracts[0].contacts[0].channel, "finance@example.com");
    assert_eq!(
        outline(&contracts[2]),
        ["customers_v2.id", "customers_v2.email"]
    );
    assert_eq!(
        contracts[3].freshness(),
        Some(Duration::from_secs(6 * 3600))
    );
}

fn model(name: &str, materialized: &str, parents: &[&str]) -> (String, Json) {
    let parents: Vec<_> = parents
        .iter()
        .map(|parent| format!("model.shop.{parent}"))
        .collect();
    let columns = json!({"id": {"name": "id", "description": "The {{ key }}."}, "dropped": {"name": "dropped"}});
    (
        format!("model.shop.{name}"),
        json!({"resource_type": "model", "name": name, "config": {"materialized": materialized}, "depends_on": {"nodes": parents}, "columns": columns}),
    )
}

pub fn manifest() -> String {
    // As in old manifests, nothing but its arguments says which of two models the test is on.
    let test = json!({
        "resource_type": "test", "column_name": "id", "config": {"severity": "ERROR", "error_if": "!= 0"},
        "depends_on": {"nodes": ["model.shop.base", "model.shop.mart"]},
        "test_metadata": {"name": "relationships", "kwargs": {"to": "ref('base')", "field": "id", "model": "{{ ref('mart') }}"}}
    });
    let nodes = [
        model("base", "view", &[]),
        model("between", "ephemeral", &["base"]),
        model("mart", "table", &["between"]),
        ("test.shop.t".into(), test),
    ];
    json!({"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "project_name": "shop"}, "nodes": Json::from_iter(nodes)}).to_string()
}

#[test]
fn refs_are_upstream_through_ephemeral_models() {
    let found = imported(&manifest());
    assert_eq!(found.incomplete, ["base", "mart"]);
    let mart = through_odcs(&found.clone().into_contracts()[1]);
    assert_eq!(mart.upstream, ["base"]);
    assert_eq!(outline(&mart), ["mart.id → base.id", "mart.dropped"]);
    let whole = found.into_contract();
    assert_eq!((whole.id.as_str(), whole.upstream.len()), ("shop", 0));
}

#[test]
fn the_catalog_says_which_columns_exist_and_their_types() {
    let catalog = json!({"nodes": {"model.shop.mart": {"columns": {"NOTE": {"type": "TEXT", "index": 2}, "ID": {"type": "BIGINT", "index": 1}}}}});
    let found = imported_beside(&manifest(), &[("catalog.json", &catalog.to_string())]);
    assert_eq!(found.incomplete, ["base"]);
    assert_has(
        &notes(&found),
        "catalog.json does not have them, so they are left out: mart.dropped",
    );
    let mart = &found.into_contracts()[1];
    assert_eq!(
        outline(mart),
        ["mart.id BIGINT → base.id", "mart.NOTE TEXT"]
    );
    assert_eq!(
        field(mart, "mart.id").description.as_deref(),
        Some("The {{ key }}.")
    );
}

#[test]
fn a_manifest_may_have_comments_and_be_larger_than_a_contract() {
    assert_eq!(
        imported(&format!("// Generated\n{}", manifest()))
            .into_contracts()
            .len(),
        2
    );
    let padded = manifest().replacen(
        '{',
        &format!(
            "{{\"macros\": \"{}\",",
            "x".repeat(contract::MAX_DOCUMENT_BYTES)
        ),
        1,
    );
    assert_eq!(imported(&padded).into_contracts().len(), 2);
}

#[test]
fn faults_are_named() {
    assert_has(
        &refusal(&manifest().replace("/manifest/", "/run-results/")),
        "dbt's `run-results` file",
    );
    assert_has(
        &refusal("models:\n  - description: x\n"),
        "an entry under `models` has no `name`",
    );
    assert_has(
        &refusal("models:\n  - name: a\n  - name: a\n"),
        "`a` is described twice",
    );
    assert_has(
        &refusal("models:\n  - name: a\n    columns:\n      - name: x\n      - name: x\n"),
        "`a.x` is described twice",
    );
}
