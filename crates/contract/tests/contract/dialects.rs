//! The short forms, the Data Contract Specification and ODCS 2.

use std::time::Duration;

use contract::{
    Check, Format, LogicalType, Metric, OnSilence, Promise, Threshold, Value, diff, lint, odcs,
    read,
};

use crate::corpus::Schemas;
use crate::support::{HEAD, contract, rewritten, summary};

const TYPES_ONLY: &str = include_str!("fixtures/types-only.yaml");
const FIELD_LIST: &str = include_str!("fixtures/field-list.yaml");
const REGISTRY_BACKED: &str = include_str!("fixtures/registry-backed.yaml");
const DCS: &str = include_str!("fixtures/orders.dcs.yaml");
const ODCS_2: &str = include_str!("fixtures/orders.odcs2.yaml");

fn typed_paths(text: &str) -> Vec<String> {
    contract(text)
        .fields()
        .iter()
        .map(|at| format!("{}: {}", at.path, at.field.type_label()))
        .collect()
}

#[test]
fn each_is_detected_without_warnings_and_survives_as_valid_odcs() {
    let schemas = Schemas::load();
    for (text, format) in [
        (TYPES_ONLY, Format::Short),
        (FIELD_LIST, Format::Short),
        (REGISTRY_BACKED, Format::Short),
        (DCS, Format::DataContractSpecification),
        (ODCS_2, Format::Odcs2),
    ] {
        let document = read(text.as_bytes()).unwrap();
        assert_eq!((document.format, document.warnings), (format, Vec::new()));
        assert_eq!(
            diff(&document.contract, &rewritten(&document.contract)).changes,
            []
        );
        let faults = schemas
            .iter()
            .flat_map(|schemas| schemas.faults(&odcs::to_value(&document.contract)));
        assert_eq!(faults.collect::<Vec<_>>(), [""; 0]);
    }
}

#[test]
fn types_only() {
    let parcel = contract(TYPES_ONLY);
    assert_eq!((parcel.id.as_str(), &parcel.version), ("parcel", &None));
    assert_eq!(
        typed_paths(TYPES_ONLY),
        [
            "parcel.tracking_code: string",
            "parcel.depot_id: integer",
            "parcel.weight: decimal",
            "parcel.carrier: string"
        ]
    );
    assert_eq!(
        parcel.objects[0].fields[2].logical_type,
        Some(LogicalType::Number)
    );
}

#[test]
fn field_list() {
    let invoices = contract(FIELD_LIST);
    assert_eq!(
        (invoices.version.as_deref(), invoices.owner.as_deref()),
        (Some("1.10"), Some("billing-team"))
    );
    let promises: Vec<_> = invoices
        .service_levels
        .iter()
        .map(|level| level.promise.clone())
        .collect();
    assert_eq!(
        promises,
        [
            Promise::Freshness(Duration::from_secs(7200)),
            Promise::Completeness(98.0)
        ]
    );
    let flags: Vec<_> = invoices
        .fields()
        .iter()
        .map(|at| (at.path.clone(), at.field.required, at.field.pii.is_some()))
        .collect();
    assert_eq!(
        flags,
        [
            ("invoices.invoice_no".into(), true, false),
            ("invoices.amount_due".into(), true, false),
            ("invoices.payer_email".into(), false, true)
        ]
    );
}

#[test]
fn registry_backed() {
    let scans = contract(REGISTRY_BACKED);
    assert_eq!(scans.registry_subject.as_deref(), Some("scans-value"));
    assert_eq!(scans.freshness(), Some(Duration::from_secs(600)));
    assert_eq!(scans.policy.notice_period, Duration::from_secs(21 * 86_400));
    assert_eq!(scans.policy.on_silence, OnSilence::Block);
    let [scan_id, grams] = scans.objects[0].fields.as_slice() else {
        panic!("{scans:#?}")
    };
    assert_eq!(
        scan_id.description.as_deref(),
        Some("One per pass under a scanner.")
    );
    assert_eq!(
        scan_id.quality[0].check,
        Check::Metric {
            metric: Metric::NullValues,
            arguments: Vec::new()
        }
    );
    assert_eq!(scan_id.quality[0].thresholds, [Threshold::Equal(0.0)]);
    assert_eq!(
        (grams.logical_type, grams.description.as_deref()),
        (None, Some("Weight with packaging."))
    );
    assert_eq!(
        grams.constraints.minimum.as_ref().unwrap().value,
        Value::Number("1.0".into())
    );
}

#[test]
fn short_fields_may_be_written_in_several_ways() {
    for text in [
        "t: {name: STRING, type: Int}",
        "name: t\nschema: {name: STRING, type: Int}",
        "Name: t\nfields: [{name: name, Type: STRING}, {name: type, data_type: Int}]",
        "name: t\nschema:\n- name: STRING\n- type: Int",
        "name: t\nschema: {columns: {name: {type: STRING}, type: {type: Int}}}",
    ] {
        assert_eq!(
            typed_paths(text),
            ["t.name: string", "t.type: Int"],
            "{text}"
        );
    }
    assert_eq!(
        typed_paths(
            "t: {id: int, buyer: {name: string, type: string}, lines: [{sku: string}], notes: [string]}"
        ),
        [
            "t.id: int",
            "t.buyer: object",
            "t.buyer.name: string",
            "t.buyer.type: string",
            "t.lines: array<object>",
            "t.lines[].sku: string",
            "t.notes: array<string>"
        ]
    );
    assert_eq!(
        typed_paths("name: shop\norders: {id: int}\nquality: {freshness: 1h}\nrefunds: {id: int}"),
        ["orders.id: int", "refunds.id: int"]
    );
}

#[test]
fn a_short_form_points_out_what_is_misspelt() {
    let text = "name: t\nownr: a\nschema:\n- {name: total, type: strng, requird: true}\nquality:\n  freshnes: 1h\n  rules: [{field: totl, min: 0}]";
    let hints: Vec<_> = lint(text.as_bytes())
        .into_iter()
        .filter_map(|problem| {
            Some((
                problem.position?.line,
                problem.hint?.strip_prefix("did you mean ")?.to_owned(),
            ))
        })
        .collect();
    let expected = [
        (2, "`owner`?"),
        (4, "`string`?"),
        (4, "`required`?"),
        (6, "`freshness`?"),
        (7, "`total`?"),
    ];
    assert_eq!(hints, expected.map(|(line, hint)| (line, hint.to_owned())));
}

#[test]
fn a_contract_moved_from_the_specification_to_odcs_has_not_changed() {
    assert_eq!(
        diff(
            &contract(DCS),
            &contract(include_str!("fixtures/orders.odcs3.yaml"))
        )
        .changes,
        []
    );
}

#[test]
fn a_contract_moved_from_odcs_2_to_3_has_not_changed() {
    let moved = format!(
        "{HEAD}name: orders\ndomain: sales\ndataProduct: shop\ncustomProperties: [{{property: type, value: tables}}]
support: [{{channel: '#orders', tool: slack}}]
team: {{members: [{{username: checkout-team, role: owner}}]}}
slaProperties: [{{property: latency, value: 24, unit: h, element: orders.placed_at}}]
schema:
- name: orders
  properties:
  - {{name: id, logicalType: string, physicalType: text, required: true, primaryKey: true, unique: true, examples: [A1]}}
  - {{name: placed_at, logicalType: timestamp, physicalType: timestamp, required: true}}
  - {{name: note, logicalType: string, physicalType: text}}"
    );
    assert_eq!(diff(&contract(ODCS_2), &contract(&moved)).changes, []);
}

#[test]
fn changes_are_judged_in_every_format() {
    let changed = |text: &str, from: &str, to: &str| {
        summary(&diff(&contract(text), &contract(&text.replace(from, to))))
    };
    assert_eq!(
        changed(TYPES_ONLY, "depot_id: integer", "depot_id: int"),
        [""; 0]
    );
    assert_eq!(
        changed(TYPES_ONLY, "depot_id: integer", "depot_id: bigint"),
        ["size-changed parcel.depot_id"]
    );
    assert_eq!(
        changed(TYPES_ONLY, "decimal", "double"),
        ["precision-lost parcel.weight"]
    );
    assert_eq!(
        changed(FIELD_LIST, "98%", "0.95"),
        ["service-level-loosened"]
    );
    assert_eq!(
        changed(REGISTRY_BACKED, "rate: 0.0", "rate: 0.01")[0],
        "required-removed scans.scan_id"
    );
    assert_eq!(
        changed(DCS, "type: timestamp", "type: timestamp_tz"),
        [""; 0]
    );
    assert_eq!(
        changed(DCS, "type: timestamp", "type: timestamp_ntz"),
        ["timezone-changed orders.placed_at"]
    );
    assert_eq!(
        changed(DCS, "scale: 2", "scale: 1"),
        ["precision-lost orders.total"]
    );
    assert_eq!(
        changed(DCS, "pii: true", "pii: false"),
        ["pii-flag-removed orders.buyer"]
    );
    assert_eq!(
        changed(ODCS_2, "isNullable: false", "isNullable: true"),
        ["required-removed orders.placed_at"]
    );
}

#[test]
fn a_reference_is_never_followed_out_of_the_document_or_in_a_circle() {
    let text = "dataContractSpecification: 1.2.1\nid: a\ninfo: {title: A, version: '1'}
models: {t: {fields: {far: {$ref: 'https://example.com/d.yaml'}, tree: {$ref: '#/definitions/node'}}}}
definitions: {node: {type: object, fields: {left: {$ref: '#/definitions/node'}}}}";
    assert_eq!(
        typed_paths(text),
        ["t.far: ", "t.tree: object", "t.tree.left: "]
    );
    let warnings = read(text.as_bytes()).unwrap().warnings;
    assert_eq!(
        warnings
            .iter()
            .map(|warning| warning.rule)
            .collect::<Vec<_>>(),
        ["unknown-reference"]
    );
}
