//! Structs, lists and JSON: what their types show, and what their samples may.

use checks::Options;
use datafusion::arrow::datatypes::{DataType, Field};

use crate::planted::parquet;
use crate::support::*;

const ROW: &str = r#"{"s":{"a":1,"email":"hush@example.com"},"l":[{"x":1}],"tags":["a","a"]}"#;

fn on_each(test: impl Fn(&str)) {
    let record = |members: Vec<(&str, DataType)>| {
        let members = members.into_iter();
        DataType::Struct(members.map(|own| Field::new(own.0, own.1, true)).collect())
    };
    let fields = vec![
        (
            "s",
            record(vec![("a", DataType::Int64), ("email", DataType::Utf8)]),
        ),
        (
            "l",
            DataType::new_list(record(vec![("x", DataType::Int64)]), true),
        ),
        ("tags", DataType::new_list(DataType::Utf8, true)),
    ];
    let folder = Folder::new();
    test(&folder.write("t.parquet", parquet(&format!("{ROW}\n{ROW}"), fields)));
    let sql = "CREATE TYPE s AS (a int, b int, email text); ALTER TYPE s DROP ATTRIBUTE b;
        CREATE TYPE i AS (x int); CREATE DOMAIN list AS i[]; CREATE TABLE t (s s, l list, tags text[]);
        INSERT INTO t SELECT (1, 'hush@example.com')::s, ARRAY[ROW(1)::i], '{a,a}' FROM generate_series(1, 2)";
    if let Some((_database, url)) = postgres(sql) {
        test(&url);
    }
}

#[test]
fn a_lost_member_is_a_missing_column() {
    let contract = table(
        "{name: s, properties: [{name: A, required: true}, {name: b, logicalType: string, required: true}]},
         {name: l, items: {properties: [{name: x}, {name: z}]}}",
    );
    on_each(|source| {
        for schema_only in [false, true] {
            let options = Options {
                schema_only,
                ..options()
            };
            let outcome = check(&contract, source, &options).unwrap();
            let failed = outcome
                .checks
                .iter()
                .filter(|own| own.passed() == Some(false));
            let failed = Vec::from_iter(failed.map(|own| (&*own.message, own.is_structural_fault)));
            let missing = ["there is no column `s.b`", "there is no column `l[].z`"];
            assert_eq!(failed, missing.map(|own| (own, true)), "{source}");
            assert_eq!(named(&outcome, "t.s.b: type").passed(), None);
        }
    });
    let outcome = check_file(&contract, "t.jsonl", ROW).unwrap();
    assert_eq!(named(&outcome, "t.s.b: required").failed_rows, Some(1));
    assert!(outcome.checks.iter().all(|own| !own.is_structural_fault));
}

#[test]
fn a_sample_shows_no_undeclared_member() {
    let contract = table(
        "{name: s, unique: true}, {name: l, logicalType: array, unique: true, items: {logicalType: object}},
         {name: tags, logicalType: array, unique: true, items: {logicalType: string}}",
    );
    let test = |source: &str| {
        let outcome = check(&contract, source, &options()).unwrap();
        assert_eq!(
            samples(&outcome, "t.s: unique"),
            ["s=*** times=2"],
            "{source}"
        );
        assert_eq!(
            samples(&outcome, "t.l: unique"),
            ["l=*** times=2"],
            "{source}"
        );
        assert!(!samples(&outcome, "t.tags: unique")[0].contains("***"));
    };
    on_each(test);
    let (folder, lines) = (Folder::new(), format!("{ROW}\n{ROW}"));
    test(&folder.write("t.jsonl", &lines));
    let as_text = table("{name: s, logicalType: string, unique: true}");
    let outcome = check_file(&as_text, "t.csv", crate::planted::csv(&lines)).unwrap();
    assert_eq!(samples(&outcome, "t.s: unique"), ["s=*** times=2"]);
    test(&folder.write("t.csv", crate::planted::csv(&lines)));
}

#[test]
fn json_that_is_marked_so_may_be_any_value() {
    let lines = "{\"j\":[1]}\n{\"j\":3}\n{\"j\":{}}";
    let found = |field| findings(&check_file(&table(field), "t.jsonl", lines).unwrap());
    let any =
        "{name: j, logicalType: object, customProperties: [{property: anyJson, value: true}]}";
    assert_eq!(found(any), [""; 0]);
    let object = "{name: j, physicalType: JSON, logicalType: object}";
    assert_eq!(found(object), ["t.j: type = failed 2"]);
}
