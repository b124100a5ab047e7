//! Quantities and types as people write them, and the model in words.

use std::time::Duration;

use contract::quantity::{format_duration, parse_duration};
use contract::types::logical_type_of;

use crate::support::{with_fields, with_keys};

#[test]
fn durations() {
    for (texts, expected) in [
        (
            &[
                "1h",
                "60 minutes",
                "PT1H",
                "pt60m",
                "3600s",
                "1 Hour",
                "hourly",
                "< 1 hr",
                "within 1 hour",
            ][..],
            "1 hour",
        ),
        (&["14 days", "2w", "P14D", "P2W", "336h"], "14 days"),
        (
            &[
                "1h30m",
                "1.5 hours",
                "1 hour and 30 minutes",
                "PT1H30M",
                "90m",
            ],
            "90 minutes",
        ),
        (&["P1Y", "12 months", "1 yr", "365d"], "1 year"),
        (&["P1M", "1 month"], "30 days"),
        (&["P1DT12H"], "36 hours"),
        (&["PT3S"], "3 seconds"),
        (&["PT0.5S", "500ms"], "500 milliseconds"),
        (&["0", "0 days"], "0 seconds"),
    ] {
        for text in texts {
            assert_eq!(
                parse_duration(text).map(format_duration).as_deref(),
                Some(expected),
                "{text}"
            );
        }
        assert_eq!(parse_duration(expected), parse_duration(texts[0]));
    }
    for text in [
        "",
        "14",
        "soon",
        "-1h",
        "P",
        "PT",
        "1 parsec",
        "1,5 h",
        "99999999999999999999 years",
        "2 business days",
    ] {
        assert_eq!(parse_duration(text), None::<Duration>, "{text}");
    }
}

#[test]
fn physical_types() {
    for (names, expected) in [
        (
            &[
                "VARCHAR( 10 )",
                "character varying(3)",
                "NVARCHAR2",
                "varchar[60]",
                "uuid",
                "Nullable(String)",
            ][..],
            "string",
        ),
        (
            &[
                "int4",
                "BIGINT UNSIGNED",
                "int(11)",
                "INT64",
                "serial",
                "tinyint",
            ],
            "integer",
        ),
        (
            &["NUMERIC(9, 2)", "double precision", "BINARY_FLOAT", "money"],
            "number",
        ),
        (&["bool", "tinyint(1)", "bit"], "boolean"),
        (
            &[
                "TIMESTAMP(6) WITH LOCAL TIME ZONE",
                "datetime2",
                "timestamp_ntz",
                "timestamp-micros",
            ],
            "timestamp",
        ),
        (&["text[]", "ARRAY<STRUCT<a INT>>"], "array"),
        (&["jsonb", "STRUCT<a: int>", "VARIANT"], "object"),
        (&["MAP<STRING, ARRAY<DOUBLE>>"], "map"),
        (&["vector(1536)"], "vector"),
    ] {
        for name in names {
            assert_eq!(
                logical_type_of(name).map(|kind| kind.as_str()),
                Some(expected),
                "{name}"
            );
        }
    }
    assert_eq!(logical_type_of("AccountNumber"), None);
}

#[test]
fn service_levels() {
    for (written, label, value) in [
        (
            "property: ly, value: 60, unit: min",
            "Freshness",
            "within 1 hour",
        ),
        (
            "property: availability, value: 99.9",
            "Availability",
            "99.9%",
        ),
        ("property: completeness, value: 0.07", "Completeness", "7%"),
        (
            "property: completeness, value: 0.5, unit: percent",
            "Completeness",
            "0.5%",
        ),
        (
            "property: completeness, value: '99,5 %'",
            "Completeness",
            "99.5%",
        ),
        (
            "property: retention, value: 6, unit: m",
            "Retention",
            "180 days",
        ),
        (
            "property: volume, value: '>= 5k rows/day'",
            "Volume",
            "at least 5000 rows per day",
        ),
        (
            "property: volume, value: '1,000'",
            "Volume",
            "at least 1000 rows",
        ),
        (
            "property: timeToRepair, value: 4, unit: h",
            "Time to repair",
            "4 hours",
        ),
    ] {
        let promise = with_keys(&format!("slaProperties: [{{{written}}}]"))
            .service_levels
            .remove(0)
            .promise;
        assert_eq!(promise.describe(), (label.to_owned(), value.to_owned()));
    }
}

#[test]
fn constraints_and_rules() {
    let field = with_fields(
        "{name: a, logicalTypeOptions: {minimum: 0, exclusiveMaximum: 9.5, maxLength: 12, minItems: 1, maxItems: 3}, enum: [S, M], quality: [
           {metric: nullValues, mustBe: 0},
           {metric: missingValues, mustBeLessOrEqualTo: 2, unit: percent},
           {metric: duplicateValues, arguments: {properties: [a, b]}, mustBe: 0},
           {type: sql, query: SELECT 1, mustBeBetween: [1, 5]},
           {type: custom, engine: soda, implementation: x},
           {description: Checked weekly.}]}",
    )
    .objects[0]
        .fields[0]
        .clone();
    assert_eq!(
        field.constraints.describe(),
        [
            "≥ 0",
            "< 9.5",
            "max 12 chars",
            "1 to 3 items",
            "one of S, M"
        ]
    );
    let expected = [
        "No null values",
        "Missing values at most 2%",
        "No duplicate values of a, b",
        "Result of SELECT 1 above 1 and below 5",
        "Custom soda check",
        "Checked weekly.",
    ];
    assert_eq!(
        field
            .quality
            .iter()
            .map(|rule| rule.describe())
            .collect::<Vec<_>>(),
        expected
    );
}
