use formats::import::compare;

use super::*;

#[track_caller]
pub(super) fn changes(old: &str, new: &str) -> Vec<String> {
    let found = compare(imported(old), imported(new), Vec::new()).unwrap();
    found
        .changes
        .iter()
        .map(|change| format!("{} {} {}", change.level.as_str(), change.rule, change.path))
        .collect()
}

#[test]
fn aliases_and_numbers_show_renames() {
    let avro =
        |field: &str| format!(r#"{{"type": "record", "name": "R", "fields": [{{{field}}}]}}"#);
    assert_eq!(
        changes(
            &avro(r#""name": "a", "type": "int""#),
            &avro(r#""name": "z", "type": "int", "aliases": ["a"]"#)
        ),
        ["breaking field-renamed R.a"]
    );
    let proto = |fields: &str| format!("syntax = \"proto3\"; message M {{ {fields} }}");
    assert_eq!(
        changes(
            &proto("string a = 1; string b = 2;"),
            &proto("string x = 1; string y = 2;")
        ),
        ["breaking field-renamed M.a", "breaking field-renamed M.b"]
    );
}

#[test]
fn a_new_protobuf_number_breaks_readers() {
    let proto = |number: u32| format!("syntax = \"proto3\"; message M {{ string a = {number}; }}");
    assert_eq!(
        changes(&proto(1), &proto(2)),
        ["breaking field-number-changed M.a"]
    );
}

#[test]
fn a_type_that_becomes_a_choice_breaks_readers() {
    let avro = |kind: &str| {
        format!(r#"{{"type": "record", "name": "R", "fields": [{{"name": "a", "type": {kind}}}]}}"#)
    };
    let schema = |kind: &str| format!(r#"{{"properties": {{"a": {{"type": {kind}}}}}}}"#);
    for format in [&avro as &dyn Fn(&str) -> String, &schema] {
        let found = changes(&format(r#""string""#), &format(r#"["string", "boolean"]"#));
        assert!(found[0].starts_with("breaking"), "{found:?}");
    }
}

#[test]
fn the_name_of_a_file_or_a_title_is_no_change() {
    let schema = |title: &str| {
        format!(r#"{{"title": "{title}", "properties": {{"a": {{"type": "string"}}}}}}"#)
    };
    assert_eq!(changes(&schema("Order v1"), &schema("Order v2")), [""; 0]);
    assert_eq!(
        changes(
            "create table a (x int)",
            "create table a (x INT4); create table b (y text)"
        ),
        ["safe object-added b"]
    );
}

#[test]
fn a_schema_removes_nothing_that_it_cannot_say() {
    let shop = contract::read(SHOP.as_bytes()).unwrap().contract;
    for target in [Target::Sql, Target::Dbt, Target::Avro, Target::JsonSchema] {
        let found = changes(SHOP, &exported(&shop, target).text);
        assert!(
            found.iter().all(|change| !change.starts_with("breaking")),
            "{target:?}: {found:?}"
        );
    }
    let ddl = exported(&shop, Target::Sql).text + "ALTER TABLE orders DROP COLUMN note;";
    assert_eq!(changes(SHOP, &ddl), ["breaking field-removed orders.note"]);
}

#[test]
fn a_column_that_dbt_does_not_document_may_still_exist() {
    let model = |enforced: bool, owner: &str, columns: &str| {
        format!(
            "models:\n  - {{name: m, meta: {{owner: {owner}}}, config: {{contract: {{enforced: {enforced}}}}}, columns: [{columns}]}}\n"
        )
    };
    let old = model(false, "a", "{name: x}, {name: y}");
    let problem = compare(
        imported(&old),
        imported(&model(false, "a", "{name: x}")),
        Vec::new(),
    )
    .unwrap_err();
    assert_has(
        &problem.message,
        "could not tell whether these were removed or are only undocumented: `m.y`",
    );
    assert_eq!(
        changes(&old, &model(true, "b", "{name: x}")),
        ["breaking field-removed m.y", "risky owner-changed m"]
    );
}

#[test]
fn another_unit_of_time_in_avro_breaks() {
    let avro = |unit: &str| {
        let kind = format!(r#"{{"type": "long", "logicalType": "{unit}"}}"#);
        format!(
            r#"{{"type": "record", "name": "R", "fields": [{{"name": "at", "type": {kind}}}]}}"#
        )
    };
    for (old, new) in [
        ("timestamp-millis", "timestamp-micros"),
        ("local-timestamp-nanos", "local-timestamp-millis"),
    ] {
        assert_eq!(
            changes(&avro(old), &avro(new)),
            ["breaking unit-changed R.at"]
        );
    }
}
