//! Verdicts that take more than one rule's fixture to show.

use contract::diff;

use crate::support::{summary, with_fields, with_keys};

fn fields(old: &str, new: &str) -> Vec<String> {
    summary(&diff(&with_fields(old), &with_fields(new)))
}

pub fn keys(old: &str, new: &str) -> Vec<String> {
    summary(&diff(&with_keys(old), &with_keys(new)))
}

#[test]
fn physical_types() {
    for (old, new, expected) in [
        ("int4", "INTEGER", ""),
        ("VARCHAR( 10 )", "character varying(10)", ""),
        ("numeric(9)", "DECIMAL(9, 0)", ""),
        ("timestamptz", "timestamp(6) with time zone", ""),
        ("text[]", "ARRAY<STRING>", ""),
        ("int", "bigint", "size-changed t.a"),
        ("bigint", "smallint", "size-changed t.a"),
        ("varchar(40)", "varchar(12)", "size-changed t.a"),
        ("varchar(40)", "text", "size-changed t.a"),
        ("real", "double", "size-changed t.a"),
        ("numeric(9,2)", "numeric", "size-changed t.a"),
        ("numeric", "numeric(9,2)", "precision-lost t.a"),
        ("numeric(9,2)", "numeric(9,4)", "precision-lost t.a"),
        ("numeric(9,2)", "float8", "precision-lost t.a"),
        ("timestamptz", "timestamp", "timezone-changed t.a"),
        ("date", "timestamp", "type-changed t.a"),
        ("int", "int[]", "type-changed t.a"),
        ("text", "bytea", "type-changed t.a"),
        ("array<int>", "array<string>", "type-changed t.a"),
        ("struct<x:int,y:int>", "struct<x:int>", "type-changed t.a"),
        ("Phone", "Email", "physical-type-changed t.a"),
        ("decimal(7,2) unsigned", "decimal(7,2)", "size-changed t.a"),
        ("double unsigned", "DOUBLE UNSIGNED", ""),
        ("jsonb", "json", "type-changed t.a"),
        ("json", "jsonb", "physical-type-changed t.a"),
    ] {
        let [old, new] = [old, new].map(|name| format!("{{name: a, physicalType: '{name}'}}"));
        assert_eq!(fields(&old, &new).join(", "), expected, "{old} to {new}");
    }
    let logical =
        |physical: &str| format!("{{name: a, logicalType: date, physicalType: {physical}}}");
    assert_eq!(
        fields(&logical("date"), &logical("timestamp")),
        ["type-changed t.a"]
    );
    assert_eq!(
        fields(
            "{name: a, physicalType: 'int[]'}",
            "{name: a, physicalType: 'text[]', items: {logicalType: string}}"
        )[0],
        "type-changed t.a[]"
    );
    let map = |key: &str| {
        format!("{{name: a, logicalType: map, map: {{key: {{logicalType: {key}}}, value: {{}}}}}}")
    };
    assert_eq!(
        fields(&map("string"), &map("integer")),
        ["type-changed t.a"]
    );
}

#[test]
fn bounds() {
    for (kind, old, new, expected) in [
        (
            "integer",
            "maximum: 9223372036854775806",
            "maximum: 9223372036854775807",
            "bound-loosened t.a",
        ),
        (
            "number",
            "minimum: -1",
            "minimum: -1.5",
            "bound-loosened t.a",
        ),
        (
            "number",
            "minimum: 0, exclusiveMinimum: true",
            "exclusiveMinimum: 0",
            "",
        ),
        (
            "number",
            "multipleOf: 0.01",
            "multipleOf: 0.05",
            "constraint-tightened t.a",
        ),
        (
            "number",
            "multipleOf: 0.05",
            "multipleOf: 0.01",
            "bound-loosened t.a",
        ),
        (
            "timestamp",
            "minimum: '2020-01-01T01:00:00+01:00'",
            "minimum: 2020-01-01",
            "",
        ),
        (
            "date",
            "minimum: 2020-01-01",
            "minimum: 2019-12-31",
            "bound-loosened t.a",
        ),
        ("string", "minLength: 0", "", ""),
        ("string", "maxLength: 5", "maxLength: 9", "size-changed t.a"),
        (
            "string",
            "maxLength: 5",
            "maxLength: 4",
            "constraint-tightened t.a",
        ),
        ("string", "maxLength: 5", "", "bound-loosened t.a"),
        ("array", "uniqueItems: true", "", "unique-removed t.a"),
        ("integer", "format: i32", "", ""),
        ("integer", "format: i32", "format: i64", "size-changed t.a"),
        (
            "vector",
            "embeddingModel: a",
            "embeddingModel: b",
            "format-changed t.a",
        ),
    ] {
        let [old, new] = [old, new].map(|options| {
            format!("{{name: a, logicalType: {kind}, logicalTypeOptions: {{{options}}}}}")
        });
        assert_eq!(fields(&old, &new).join(", "), expected, "{old} to {new}");
    }
}

#[test]
fn allowed_values_are_compared_by_the_fields_type() {
    let listed =
        |kind: &str, value: &str| format!("{{name: a, logicalType: {kind}, enum: [{value}]}}");
    assert_eq!(
        fields(&listed("string", "1.10"), &listed("string", "'1.10'")),
        [""; 0]
    );
    assert_eq!(
        fields(&listed("number", "'1.10'"), &listed("number", "1.1")),
        [""; 0]
    );
    assert_eq!(
        fields(&listed("string", "1.10"), &listed("string", "1.1"))[0],
        "allowed-value-removed t.a"
    );
}

#[test]
fn thresholds() {
    for (old, new, expected) in [
        ("mustBeGreaterThan: 0", "mustNotBe: 0", ""),
        (
            "mustBeBetween: [10, 20]",
            "mustBeBetween: [11, 20]",
            "quality-rule-tightened t",
        ),
        (
            "mustBeBetween: [10, 20]",
            "mustBeBetween: [11, 21]",
            "quality-rule-loosened t",
        ),
        (
            "mustNotBeBetween: [10, 20]",
            "mustNotBeBetween: [9, 21]",
            "quality-rule-tightened t",
        ),
        (
            "mustNotBeBetween: [10, 20]",
            "mustNotBe: 15",
            "quality-rule-loosened t",
        ),
        (
            "mustNotBe: 5",
            "mustBeGreaterThan: 7",
            "quality-rule-tightened t",
        ),
        (
            "mustBe: 5",
            "mustBe: 5, severity: warning",
            "quality-rule-loosened t",
        ),
        (
            "mustBe: 5",
            "mustBe: 5, description: Five shops.",
            "metadata-changed t",
        ),
    ] {
        let [old, new] = [old, new].map(|limit| {
            format!("schema: [{{name: t, quality: [{{metric: rowCount, {limit}}}]}}]")
        });
        assert_eq!(keys(&old, &new).join(", "), expected, "{old} to {new}");
    }
}

#[test]
fn service_levels() {
    for (old, new, expected) in [
        (
            "volume, value: 100 per hour",
            "volume, value: 2400 per day",
            "service-level-loosened",
        ),
        (
            "volume, value: 2400 per day",
            "volume, value: 100 per hour",
            "service-level-tightened",
        ),
        (
            "volume, value: 100 per hour}, {property: volume, value: 5000 per day",
            "volume, value: 100 per hour",
            "service-level-loosened",
        ),
        (
            "volume, value: 100 per hour}, {property: volume, value: 5000 per day",
            "volume, value: 5000 per day}, {property: volume, value: 100 per hour",
            "",
        ),
        (
            "retention, value: unlimited",
            "retention, value: 10y",
            "service-level-loosened",
        ),
        (
            "frequency, value: daily",
            "fy, value: 2, unit: d",
            "service-level-loosened",
        ),
        (
            "endOfLife, value: 2032-05-12",
            "endOfLife, value: 2031-01-01",
            "service-level-loosened",
        ),
        (
            "latency, value: 1h",
            "latency, value: soon",
            "service-level-loosened",
        ),
        (
            "latency, value: 1h",
            "latency, value: 1h, element: t.at",
            "metadata-changed",
        ),
        (
            "latency, value: 1h",
            "latency, value: 4h}, {property: latency, value: 1h",
            "",
        ),
        (
            "completeness, value: 99%",
            "completeness, value: 99%, element: t.a",
            "service-level-removed, service-level-added",
        ),
    ] {
        let [old, new] = [old, new].map(|level| format!("slaProperties: [{{property: {level}}}]"));
        assert_eq!(keys(&old, &new).join(", "), expected, "{old} to {new}");
    }
}

#[test]
fn a_second_object_changes_no_service_level() {
    let with = |more: &str| {
        format!(
            "slaProperties: [{{property: completeness, value: 99%, element: 'a, t'}}]\nschema: [{{name: t, properties: [{{name: a}}]}}{more}]"
        )
    };
    assert_eq!(
        keys(&with(""), &with(", {name: u, properties: [{name: a}]}")),
        ["object-added u"]
    );
}

#[test]
fn personal_data_cannot_slip_in_or_out_with_another_change() {
    assert_eq!(
        fields("{name: a, tags: [pii]}", "{name: b}"),
        ["field-renamed t.a", "pii-flag-removed t.a"]
    );
    assert_eq!(
        fields(
            "{name: a, logicalType: string}",
            "{name: a, properties: [{name: e, tags: [pii]}]}"
        ),
        ["type-changed t.a", "pii-field-added t.a.e"]
    );
    assert_eq!(
        fields(
            "{name: a, items: {tags: [pii]}}",
            "{name: a, logicalType: string}"
        ),
        ["type-changed t.a", "pii-flag-removed t.a[]"]
    );
    assert_eq!(
        keys(
            "",
            "schema: [{name: t, properties: [{name: e, items: {tags: [pii]}}]}]"
        ),
        ["pii-field-added t.e", "object-added t"]
    );
    assert_eq!(
        fields(
            "{name: a, classification: tier-1}",
            "{name: a, classification: tier-2}"
        ),
        ["classification-lowered t.a"]
    );
    assert_eq!(
        fields("{name: a, classification: internal}", "{name: a}"),
        ["classification-lowered t.a"]
    );
}

#[test]
fn an_id_of_digits_is_a_field_number_wherever_a_subject_is_named() {
    const BOUND: &str = "customProperties: [{property: registrySubject, value: t-value}]";
    for (on_contract, on_object, expected) in [
        ("", "", "id-changed t.a"),
        (BOUND, "", "field-number-changed t.a"),
        ("", BOUND, "field-number-changed t.a"),
    ] {
        let [old, new] = [1, 2].map(|id| {
            let object = format!("name: t, properties: [{{name: a, id: '{id}'}}], {on_object}");
            format!("{on_contract}\nschema: [{{{object}}}]")
        });
        assert_eq!(keys(&old, &new), [expected], "{new}");
    }
}
