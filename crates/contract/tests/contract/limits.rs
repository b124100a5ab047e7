//! Each limit, just inside it and just outside.

use contract::MAX_DOCUMENT_BYTES;

use crate::support::{HEAD, contract, refusal};

#[test]
fn size_is_limited_to_8_mib() {
    let padded = |size: usize| format!("{HEAD}#{}", "x".repeat(size - HEAD.len() - 1));
    assert_eq!(contract(&padded(MAX_DOCUMENT_BYTES)).id, "shop");
    assert_eq!(refusal(padded(MAX_DOCUMENT_BYTES + 1)).rule, "too-large");
}

#[test]
fn fields_are_limited_to_50_000_in_every_format() {
    let lines = |count: usize, line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    let odcs = |count| {
        format!(
            "{HEAD}schema:\n- name: t\n  properties:\n{}",
            lines(count, |n| format!("  - name: f{n}\n"))
        )
    };
    let pairs = lines(50_001, |n| format!("      f{n}: int\n"));
    assert_eq!(contract(&odcs(50_000)).objects[0].fields.len(), 50_000);
    assert_eq!(refusal(odcs(50_001)).rule, "too-many-fields");
    assert_eq!(refusal(format!("t:\n{pairs}")).rule, "too-many-fields");
    assert_eq!(
        refusal(format!(
            "dataContractSpecification: 1.2.1\nid: a\nmodels:\n  t:\n    fields:\n{pairs}"
        ))
        .rule,
        "too-many-fields"
    );
}

#[test]
fn nesting_is_limited_to_64() {
    let nested = |open: &str, close: &str, depth: usize| {
        let leaf = "{name: a, quality: [{metric: missingValues, arguments: {missingValues: [x]}, mustBe: 0}]}";
        format!(
            "{HEAD}schema: [{{name: t, properties: [{}{leaf}{}]}}]",
            open.repeat(depth - 1),
            close.repeat(depth - 1)
        )
    };
    for (open, close) in [
        ("{name: a, properties: [", "]}"),
        ("{name: a, items: ", "}"),
        ("{name: a, map: {value: ", "}}"),
    ] {
        let deepest = contract(&nested(open, close, 64));
        assert_eq!(
            contract::diff(&deepest, &crate::support::rewritten(&deepest)).changes,
            []
        );
        assert_eq!(refusal(nested(open, close, 65)).rule, "too-deep");
        assert_eq!(refusal(nested(open, close, 100_000)).rule, "too-deep");
    }
    assert_eq!(refusal("[".repeat(1_000_000)).rule, "too-deep");
    assert_eq!(refusal("- ".repeat(1_000_000)).rule, "too-deep");
    let stacked: String = (1..200)
        .map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1))
        .collect();
    assert_eq!(refusal(format!("a0: &a0 x\n{stacked}")).rule, "too-deep");
}

#[test]
fn expansion_is_bounded() {
    let laughs: String = (1..12)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)))
        .collect();
    assert_eq!(
        refusal(format!("a0: &a0 lol\n{laughs}")).rule,
        "alias-expansion"
    );
    let long_text = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(1000));
    assert_eq!(refusal(long_text).rule, "alias-expansion");
    let definitions: String = (1..40)
        .map(|n| format!("  d{n}: {{keys: {{$ref: '#/definitions/d{0}'}}, values: {{$ref: '#/definitions/d{0}'}}}}\n", n - 1))
        .collect();
    let head = "dataContractSpecification: 1.2.1\nid: a\nmodels: {t: {fields: {f: {$ref: '#/definitions/d39'}}}}";
    assert_eq!(
        refusal(format!(
            "{head}\ndefinitions:\n  d0: {{type: int}}\n{definitions}"
        ))
        .rule,
        "alias-expansion"
    );
    assert_eq!(
        refusal(format!("{HEAD}schema: [{{name: {}}}]", "x".repeat(5000))).rule,
        "name-too-long"
    );
}
