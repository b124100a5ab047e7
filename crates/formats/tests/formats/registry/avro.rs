use formats::registry::Compatibility::Backward;
use formats::registry::SchemaType::Avro;

use super::{check_verdicts, json, parsed, parsed_with, record, verdict};

#[test]
fn types_resolve_as_the_specification_says() {
    const CHANGED: &str = "type-changed R.f";
    const BRANCH: &str = "union-branch-missing R.f";
    const DECIMAL: &str = "decimal-changed R.f";
    check_verdicts(
        |kind| record(&json(&format!("{{name: f, type: {kind}}}"))),
        &[
            ("int", "long", "", CHANGED),
            ("int", "float", "", CHANGED),
            ("long", "double", "", CHANGED),
            ("float", "double", "", CHANGED),
            ("string", "bytes", "", ""),
            ("boolean", "int", CHANGED, CHANGED),
            (
                "long",
                "{type: long, logicalType: timestamp-millis}",
                "",
                "",
            ),
            (
                "int",
                "['null', long]",
                "",
                "union-branch-missing R.f, union-branch-missing R.f",
            ),
            ("['null', int]", "[int, 'null']", "", ""),
            ("[int, string]", "[int, string, boolean]", "", BRANCH),
            ("[int, long]", "long", "", ""),
            (
                "{type: array, items: int}",
                "{type: array, items: long}",
                "",
                "type-changed R.f[]",
            ),
            (
                "{type: map, values: int}",
                "{type: array, items: int}",
                CHANGED,
                CHANGED,
            ),
            (
                "{type: fixed, name: F, size: 4}",
                "{type: fixed, name: F, size: 8}",
                "fixed-size-changed R.f",
                "fixed-size-changed R.f",
            ),
            (
                "{type: fixed, name: a.F, size: 4}",
                "{type: fixed, name: b.F, size: 4}",
                "",
                "",
            ),
            (
                "{type: fixed, name: a.F, size: 4}",
                "{type: fixed, name: a.G, aliases: [F], size: 4}",
                "",
                "name-changed R.f",
            ),
            (
                "['null', {type: record, name: A, fields: []}]",
                "['null', {type: record, name: B, fields: []}]",
                "name-changed R.f",
                "name-changed R.f",
            ),
            (
                "{type: enum, name: E, symbols: [A, B]}",
                "{type: enum, name: E, symbols: [B, A]}",
                "",
                "",
            ),
            (
                "{type: enum, name: E, symbols: [A, B]}",
                "{type: enum, name: E, symbols: [A], default: A}",
                "",
                "",
            ),
            (
                "{type: enum, name: E, symbols: [A]}",
                "string",
                CHANGED,
                CHANGED,
            ),
            (
                "{type: bytes, logicalType: decimal, precision: 8, scale: 2}",
                "{type: bytes, logicalType: decimal, precision: 9, scale: 2}",
                "",
                DECIMAL,
            ),
            (
                "{type: bytes, logicalType: decimal, precision: 8, scale: 2}",
                "{type: bytes, logicalType: decimal, precision: 8, scale: 3}",
                DECIMAL,
                DECIMAL,
            ),
        ],
    );
}

#[test]
fn fields_match_by_name_or_alias_or_need_a_default() {
    check_verdicts(
        |fields| {
            parsed(
                Avro,
                &json(&format!("{{type: record, name: R, fields: [{fields}]}}")),
            )
        },
        &[
            ("", "{name: a, type: int, default: 0}", "", ""),
            ("", "{name: a, type: ['null', int], default: null}", "", ""),
            (
                "",
                "{name: a, type: ['null', int]}",
                "field-without-default R.a",
                "",
            ),
            (
                "",
                "{name: a, type: string, default: null}",
                "default-invalid R.a",
                "",
            ),
            ("{name: a, type: int}", "", "", "field-without-default R.a"),
            (
                "{name: a, type: int}, {name: b, type: string}",
                "{name: b, type: string}, {name: a, type: int}",
                "",
                "",
            ),
            (
                "{name: a, type: string}",
                "{name: b, type: int, aliases: [a]}",
                "type-changed R.b",
                "field-without-default R.a",
            ),
            (
                "{name: next, type: ['null', R]}, {name: n, type: int}",
                "{name: next, type: ['null', R]}, {name: n, type: long}",
                "",
                "type-changed R.n",
            ),
        ],
    );
}

#[test]
fn a_change_inside_a_reference_counts() {
    let with = |kind: &str| {
        let paid = json(&format!(
            "{{type: record, name: shop.Paid, fields: [{{name: sum, type: {kind}}}]}}"
        ));
        parsed_with(Avro, r#"["null", "shop.Paid"]"#, &[("shop.Paid", &paid)])
    };
    assert_eq!(
        verdict(&with("long"), &with("int"), Backward),
        "type-changed Paid.sum"
    );
    let draft = with("long").import("events").unwrap().into_contract();
    assert_eq!(draft.objects[0].fields[0].name, "sum");
}
