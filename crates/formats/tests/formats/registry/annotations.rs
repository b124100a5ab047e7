//! `metadata` and `ruleSet`.

use formats::registry::annotations::{Annotations, Presets};

fn read<T: serde::de::DeserializeOwned>(yaml: &str) -> T {
    serde_json::from_str(&super::json(yaml)).unwrap()
}

#[test]
fn spelling_does_not_count_and_unknown_keys_are_kept() {
    let short: Annotations = read(
        "{metadata: {properties: {n: 1}}, ruleSet: {enableAt: CLIENT, domainRules: [{name: a, type: CEL, tags: [B, A]}]}}",
    );
    let long: Annotations = read(
        "{metadata: {tags: null, sensitive: [], properties: {n: '1'}}, ruleSet: {migrationRules: null, enableAt: CLIENT,
          domainRules: [{name: a, doc: null, kind: TRANSFORM, mode: WRITEREAD, type: CEL, tags: [A, B], params: {}, disabled: null}]}}",
    );
    assert_eq!(short, long);
    let served = serde_json::to_value(&short).unwrap();
    assert_eq!(served["ruleSet"]["enableAt"], "CLIENT");
    assert_eq!(served["ruleSet"]["domainRules"][0]["mode"], "WRITEREAD");
}

#[test]
fn presets_go_under_and_over_what_is_sent_or_inherited() {
    let presets: Presets = read(
        "{defaultMetadata: {properties: {a: default, b: default}}, overrideMetadata: {properties: {c: over}},
          overrideRuleSet: {domainRules: [{name: x, type: OVER}]}}",
    );
    let previous = read(
        "{metadata: {properties: {d: old}}, ruleSet: {domainRules: [{name: x, type: OLD}, {name: y, type: OLD}]}}",
    );
    let sent: Annotations = read("{metadata: {properties: {b: own, c: own}}}");
    let expected = "{metadata: {properties: {a: default, b: own, c: over}},
        ruleSet: {domainRules: [{name: y, type: OLD}, {name: x, type: OVER}]}}";
    assert_eq!(sent.completed(&previous, &presets), read(expected));
}

#[test]
fn a_faulty_rule_is_named() {
    for (rules, words) in [
        (
            "domainRules: [{type: CEL}]",
            "`domainRules[0]`, named ``, needs a name",
        ),
        ("domainRules: [{name: a}]", "has no `type`"),
        (
            "domainRules: [{name: a, type: T}], encodingRules: [{name: a, type: T}]",
            "`encodingRules[0]`, named `a`, has the name",
        ),
        ("migrationRules: [{name: a, type: T}]", "UPGRADE"),
        (
            "domainRules: [{name: a, type: T, mode: UPGRADE}]",
            "WRITE, READ",
        ),
        ("domainRules: [{name: a, type: T, expr: [1]}]", "needs text"),
        (
            "domainRules: [{name: a, type: T, mode: READ, onFailure: 'ERROR,NONE'}]",
            "two actions",
        ),
    ] {
        let fault = read::<Annotations>(&format!("{{ruleSet: {{{rules}}}}}"))
            .check()
            .unwrap_err();
        assert!(fault.contains(words), "{fault}");
    }
}
