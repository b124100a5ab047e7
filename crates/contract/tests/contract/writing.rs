//! Writing ODCS.

use contract::{Value, diff, odcs, yaml};

use crate::corpus::Schemas;
use crate::support::{HEAD, contract, rewritten};

#[test]
fn what_is_not_modelled_comes_back() {
    let text = include_str!("fixtures/bins.odcs.yaml");
    let (original, written) = (
        yaml::parse_value(text).unwrap(),
        yaml::to_yaml(&odcs::to_value(&contract(text))),
    );
    let as_json =
        |value: &Value| serde_json::from_str::<serde_json::Value>(&yaml::to_json(value)).unwrap();
    assert_eq!(
        as_json(&yaml::parse_value(&written).unwrap()),
        as_json(&original)
    );
    assert!(written.contains("implementation: |\n          rule: shelves_are_level\n          tolerance: 2\n          unit: mm\n"));
}

#[test]
fn what_odcs_has_no_place_for_goes_into_custom_properties() {
    let original = contract(
        "apiVersion: v3.0.2\nkind: DataContract\nid: a\nversion: 1.10\nstatus: active
servers: [{server: a, type: sqlite, path: a.db}, {server: b, type: postgres, host: h, database: d, schema: s, sslmode: require}]
customProperties: [{property: noticePeriod, value: 3w, description: Agreed with finance.}]
schema:
- name: t
  properties:
  - {name: a, logicalTypeOptions: {minimum: 1}, deprecated: true, relationships: [{to: Order Lines.id}]}
  - {name: b, logicalType: integer, logicalTypeOptions: {format: unix-time, precision: 5}, enum: [{value: 1}]}
  - {name: c, logicalType: map}
  quality:
  - {rule: minCheck, mustBe: 3}
  - {type: sql, query: SELECT 1, dialect: postgres}
  - {id: size, rule: rowCount, mustBeGreaterThan: 1, mustBeLessThan: 9}",
    );
    let written = odcs::to_value(&original);
    assert_eq!(
        written.get("apiVersion").and_then(Value::as_str),
        Some("v3.1.0")
    );
    assert_eq!(
        Schemas::load()
            .map(|schemas| schemas.faults(&written))
            .unwrap_or_default(),
        [""; 0]
    );
    let text = yaml::to_yaml(&written);
    assert!(
        text.contains("version: \"1.10\"")
            && text.contains("value: 21 days\n    description: Agreed with finance."),
        "{text}"
    );
    assert_eq!(diff(&original, &rewritten(&original)).changes, []);
    assert_eq!(
        rewritten(&original).objects[0].fields,
        original.objects[0].fields
    );
}

#[test]
fn a_changed_model_wins_over_the_authors_annotated_property() {
    let mut edited = contract(&format!(
        "{HEAD}customProperties: [{{property: noticePeriod, value: 3w, description: Agreed.}}]"
    ));
    edited.policy = contract::ChangePolicy::default();
    assert_eq!(rewritten(&edited).policy, edited.policy);
}

#[test]
fn text_that_an_older_parser_would_misread_is_quoted() {
    for text in [
        "no",
        "On",
        "null",
        "~",
        "1.10",
        "007",
        "0x1F",
        "1e3",
        "1_000",
        "2024-01-15",
        "09:00",
        "2024-01-15 10:00:00",
        "",
        "a: b",
        "- a",
        "#a",
    ] {
        assert_eq!(
            yaml::to_yaml(&Value::Text(text.into())),
            format!("\"{text}\"\n")
        );
    }
    for text in ["1.0.0", "14 days", "varchar(12)", "https://example.com/a#b"] {
        assert_eq!(
            yaml::to_yaml(&Value::Text(text.into())),
            format!("{text}\n")
        );
    }
    let numbers = yaml::parse_value("[1.10, +1, .5, 1e3, 2.]").unwrap();
    assert_eq!(
        yaml::to_json(&numbers).replace(['\n', ' '], ""),
        "[1.10,1,0.5,1000,2]"
    );
}
