//! What lint finds, and what it leaves alone.

use contract::{Severity, lint, read};

use crate::support::{HEAD, rule_ids};

const SOUND: &str = "apiVersion: v3.2.0
kind: DataContract
id: shop
version: 1.0.0
team: {name: checkout}
slaProperties: [{property: latency, value: 1, unit: h, element: orders.total}]
schema:
- name: orders
  properties:
  - name: total
    description: With tax.
    logicalType: number
";

/// Each problem as `line:column rule`.
fn found(text: &str) -> Vec<String> {
    let place = |problem: &contract::Problem| {
        problem
            .position
            .map(|at| format!("{}:{}", at.line, at.column))
    };
    lint(text.as_bytes())
        .iter()
        .map(|problem| format!("{} {}", place(problem).unwrap(), problem.rule))
        .collect()
}

#[test]
fn a_sound_contract_has_no_problems() {
    assert_eq!(found(SOUND), [""; 0]);
}

#[test]
fn every_problem_is_found_in_one_run() {
    let text = format!(
        "{HEAD}stauts: active
servers: [{{server: a, type: kafka, password: hunter2}}]
slaProperties:
- {{property: latency, value: soon, element: orders.totl}}
schema:
- name: orders
  quality:
  - {{metric: duplicateValues, arguments: {{properties: [nmber]}}, mustBeBetween: [0, 5]}}
  properties:
  - {{name: total, logicalType: number, logicalTypeOptions: {{minimum: 9, maximum: 1}}}}
  - {{name: number, logicalType: string, logicalTypeOptions: {{pattern: '[a-'}}, required: maybe}}
  - {{name: total, logicalType: intger}}
"
    );
    let expected = [
        "1:1 no-owner",
        "5:1 unknown-key",
        "6:11 missing-key",
        "6:36 unknown-key",
        "6:46 password",
        "8:30 unreadable-quantity",
        "8:45 unknown-reference",
        "12:56 unknown-field",
        "12:80 range-excludes-zero",
        "14:12 no-description",
        "14:70 empty-range",
        "15:71 invalid-pattern",
        "15:89 invalid-value",
        "16:12 duplicate-field",
        "16:32 unknown-type",
    ];
    assert_eq!(found(&text), expected);
    let hints: Vec<String> = lint(text.as_bytes())
        .into_iter()
        .filter_map(|problem| problem.hint)
        .collect();
    for word in ["status", "orders.total", "orders.number", "integer"] {
        assert!(
            hints.contains(&format!("did you mean `{word}`?")),
            "{word} in {hints:?}"
        );
    }
    assert_eq!(
        found(HEAD),
        ["1:1 no-owner", "1:1 no-schema", "1:1 no-service-level"]
    );
    assert!(
        expected
            .iter()
            .all(|line| rule_ids("Problems").iter().any(|id| line.ends_with(id)))
    );
}

#[test]
fn each_way_of_breaking_the_standard_is_found() {
    for (added, expected) in [
        (
            "    logicalTypeOptions: {maxLength: 3}",
            "13:26 unknown-key",
        ),
        (
            "    logicalTypeOptions: {minimum: low}",
            "13:35 invalid-value",
        ),
        (
            "    logicalTypeOptions: {format: i32}",
            "13:34 invalid-value",
        ),
        (
            "    logicalTypeOptions: {exclusiveMinimum: 1, maximum: 1}",
            "13:25 empty-range",
        ),
        ("    items: {logicalType: string}", "13:12 invalid-value"),
        ("    tags: money", "13:11 invalid-value"),
        ("    id: a.b", "13:9 invalid-value"),
        ("    quality: [{metric: nullValues}]", "13:15 missing-key"),
        (
            "    quality: [{metric: nulValues, mustBe: 0}]",
            "13:24 invalid-value",
        ),
        ("    quality: [{type: sql, mustBe: 0}]", "13:15 missing-key"),
        (
            "    quality: [{metric: rowCount, mustBeGreaterThan: 1, mustBeLessThan: 5}]",
            "13:56 invalid-value",
        ),
        (
            "    quality: [{metric: rowCount, mustBeBetween: [5, 1]}]",
            "13:49 empty-range",
        ),
        (
            "    relationships: [{to: orders.totals}]",
            "13:26 unknown-reference",
        ),
        ("    relationships: [{to: orders}]", "13:26 invalid-value"),
        (
            "    customProperties: [{property: sunset, value: soon}]",
            "13:50 invalid-value",
        ),
        (
            "customProperties: [{property: noticePeriode, value: 1d}]",
            "13:31 ignored-policy",
        ),
        (
            "customProperties: [{property: upstreams, value: [a]}]",
            "13:31 unknown-key",
        ),
        (
            "customProperties: [{property: registrySubjet, value: a}]",
            "13:31 unknown-key",
        ),
        (
            "    customProperties: [{property: renamedForm, value: [a]}]",
            "13:35 unknown-key",
        ),
        (
            "    customProperties: [{property: ppi, value: true}]",
            "13:35 unknown-key",
        ),
        (
            "servers: [{server: a, type: postgress}]",
            "13:29 invalid-value",
        ),
        ("status: darft", "13:9 invalid-value"),
        ("name: 2024", "13:7 invalid-value"),
    ] {
        assert_eq!(found(&format!("{SOUND}{added}")), [expected], "{added}");
    }
    assert_eq!(
        found(&format!(
            "{}status: active",
            SOUND.replace("v3.2.0", "v3.0.2")
        )),
        ["5:1 invalid-value"]
    );
}

#[test]
fn a_limit_that_cannot_be_checked_is_a_warning_that_says_what_to_write() {
    for (kind, option, hint) in [
        ("date", "minimum: 31.01.2026", "write `2026-01-31`"),
        ("date", "maximum: 03/04/2026", "as in `2026-01-31`"),
        ("date", "maximum: '2026-02-30'", "a day that exists"),
        ("timestamp", "exclusiveMinimum: now", "2026-01-31T08:00:00Z"),
        ("time", "minimum: 8am", "as in `08:30`"),
        ("number", "multipleOf: 0", "such as `0.01`"),
    ] {
        let field = SOUND.replace("number", kind);
        let text = format!("{field}    logicalTypeOptions: {{{option}}}");
        let column = 28 + option.find(':').unwrap();
        assert_eq!(found(&text), [format!("13:{column} unusable-limit")]);
        let warning = &read(text.as_bytes()).unwrap().warnings[0];
        assert!(warning.message.contains("`orders.total`"), "{warning:?}");
        assert!(warning.hint.as_ref().unwrap().contains(hint), "{warning:?}");
    }
}

#[test]
fn a_pattern_of_any_common_engine_is_valid() {
    let with = |pattern: &str| {
        found(&format!(
            "{}    logicalTypeOptions: {{pattern: '{pattern}'}}",
            SOUND.replace("number", "string")
        ))
    };
    for valid in [
        r"^(?!test)\w+$",
        r"(a)\1",
        r"^\d{3}\-\h$",
        r"[^[]+",
        r"\{id}",
        r"^[\w-.]+$",
        "a{,3}",
        "(?>a+)b",
    ] {
        assert_eq!(with(valid), [""; 0], "{valid}");
    }
    for invalid in ["(a", "a)", "[z-a]", "*a", "a{3,1}", "a\\"] {
        assert_eq!(with(invalid), ["13:35 invalid-pattern"], "{invalid}");
    }
}

#[test]
fn what_is_wrong_but_readable_fails_lint_and_is_read_with_a_warning() {
    let text = format!("{SOUND}    logicalTypeOptions: {{minimum: 2, maximum: 1}}");
    assert_eq!(lint(text.as_bytes())[0].severity, Severity::Error);
    let warnings = read(text.as_bytes()).unwrap().warnings;
    assert_eq!(
        (warnings[0].rule, warnings[0].severity),
        ("empty-range", Severity::Warning)
    );
}

#[test]
fn the_examples_in_the_manual_are_read_without_warnings() {
    let manual = include_str!("../../../../docs/contracts.md");
    let examples: Vec<&str> = manual
        .split("```yaml")
        .skip(1)
        .filter_map(|rest| rest.split("```").next())
        .collect();
    assert_eq!(examples.len(), 4);
    assert_eq!(found(examples[0]), [""; 0]);
    for example in examples {
        assert_eq!(read(example.as_bytes()).unwrap().warnings, [], "{example}");
    }
}
