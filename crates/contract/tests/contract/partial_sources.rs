//! A contract against a database, DDL or dbt.

use contract::{DiffOptions, Expressible, diff_with};

use crate::support::{summary, with_fields, with_keys};

#[test]
fn a_database_is_compared_only_on_what_it_can_state() {
    let promised = with_keys(
        "slaProperties: [{property: latency, value: 1h}]
servers: [{server: a, type: kafka, host: h}]
schema:
- name: Orders
  physicalName: shop.orders_v2
  quality: [{metric: rowCount, mustBeGreaterThan: 0}]
  properties:
  - {name: id, logicalType: integer, primaryKey: true, required: true, unique: true, description: The number.}
  - {name: buyer, physicalName: buyer_email, logicalType: string, tags: [pii], logicalTypeOptions: {format: email, maxLength: 80}}
  - {name: total, logicalType: number, physicalType: 'numeric(9,2)', required: true, enum: [{value: 1}]}
  - {name: address, logicalType: object, properties: [{name: city}]}",
    );
    const TABLE: &str = "schema:
- {name: audit, properties: [{name: at}]}
- name: ORDERS_V2
  properties:
  - {name: ID, physicalType: bigint, primaryKey: true}
  - {name: TOTAL, physicalType: 'DECIMAL(9,2)', required: true}
  - {name: BUYER_EMAIL, physicalType: text}
  - {name: ADDRESS, physicalType: jsonb}";
    let against = |source: Expressible, from: &str, to: &str| {
        let options = DiffOptions {
            partial: Some(source),
            ..DiffOptions::default()
        };
        summary(&diff_with(
            &promised,
            &with_keys(&TABLE.replace(from, to)),
            &options,
        ))
        .join(", ")
    };
    for (from, to, expected) in [
        ("jsonb", "json", ""),
        ("physicalType: text", "", ""),
        (
            "DECIMAL(9,2)",
            "DECIMAL(9,0)",
            "precision-lost Orders.total",
        ),
        ("bigint", "text", "type-changed Orders.id"),
        (", required: true", "", "required-removed Orders.total"),
        ("BUYER_EMAIL", "BUYER_MAIL", "field-renamed Orders.buyer"),
        (
            "\n  - {name: ADDRESS, physicalType: jsonb}",
            "",
            "field-removed Orders.address",
        ),
        (
            "primaryKey: true",
            "required: true, unique: true",
            "primary-key-changed Orders",
        ),
    ] {
        assert_eq!(
            against(Expressible::database(), from, to),
            expected,
            "{from} to {to}"
        );
    }
    assert_eq!(
        against(
            Expressible::dbt(),
            "primaryKey: true",
            "required: true, unique: true"
        ),
        ""
    );
}

#[test]
fn a_view_in_a_database_has_no_constraints_to_compare() {
    let promised = with_fields("{name: a, logicalType: integer, primaryKey: true, required: true}");
    let view = with_keys(
        "schema: [{name: t, physicalType: view, properties: [{name: a, physicalType: text}]}]",
    );
    let options = DiffOptions {
        partial: Some(Expressible::database()),
        ..DiffOptions::default()
    };
    assert_eq!(
        summary(&diff_with(&promised, &view, &options)),
        ["type-changed t.a"]
    );
}

#[test]
fn a_json_column_holds_what_a_contract_calls_longtext() {
    let options = DiffOptions {
        partial: Some(Expressible::database()),
        ..DiffOptions::default()
    };
    let source = with_fields("{name: a, logicalType: object, physicalType: json}");
    let against = |name| {
        let field = format!("{{name: a, logicalType: string, physicalType: {name}}}");
        summary(&diff_with(&with_fields(&field), &source, &options))
    };
    assert!(against("longtext").is_empty());
    assert_eq!(against("text"), ["type-changed t.a"]);
}
