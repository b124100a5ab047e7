//! Finding files, and the ways of Parquet and JSON Lines.

use checks::Verdict;
use datafusion::arrow::datatypes::DataType;
use sources::Error;

use crate::planted::{CUSTOMERS, parquet, shop};
use crate::support::*;

#[test]
fn a_folder_is_one_table_and_its_partitions_are_columns() {
    let contract = table(
        "{name: id, logicalType: integer, unique: true}, {name: day, logicalType: date, logicalTypeOptions: {minimum: '2026-03-02'}}",
    );
    let folder = Folder::new();
    for (day, id) in [("01", 1), ("02", 1), ("03", 2)] {
        let json = format!("{{\"id\":{id}}}\n");
        folder.write(
            &format!("csv/day=2026-03-{day}/part.csv"),
            format!("id\n{id}\n"),
        );
        folder.write(
            &format!("parquet/day=2026-03-{day}/part.parquet"),
            parquet(&json, vec![("id", DataType::Int64)]),
        );
        folder.write(&format!("json/day=2026-03-{day}/part.jsonl"), json);
    }
    folder.write("parquet/_SUCCESS", "");
    for place in ["csv", "parquet", "json/", "**/*.csv", "parquet/*/*.parquet"] {
        let outcome = check(&contract, &folder.source(place), &options()).unwrap();
        assert_eq!(
            findings(&outcome),
            ["t.id: unique = failed 1", "t.day: minimum = failed 1"],
            "{place}"
        );
    }
    let mixed = check(&contract, &folder.source(""), &options()).unwrap_err();
    assert_has(&mixed.to_string(), "are in different formats");
}

#[test]
fn data_that_cannot_be_read_is_an_error_and_never_a_pass() {
    let (contract, folder) = (table("{name: id}"), Folder::new());
    let whole = parquet("{\"id\":1}", vec![("id", DataType::Int64)]);
    for (source, why) in [
        (folder.source("none.csv"), "none.csv`: no such file"),
        (
            folder.source("*.csv"),
            "there is no Parquet, CSV or JSON Lines file at",
        ),
        (
            folder.write("cut.parquet", &whole[..whole.len() - 9]),
            "cut.parquet",
        ),
        (folder.write("empty.parquet", ""), "empty.parquet"),
        (
            folder.write("cut.csv.gz", b"\x1f\x8b\x08\0\0"),
            "cut.csv.gz",
        ),
        (
            folder.write("list.json", "[\n{\"id\":1}\n]"),
            "one JSON document",
        ),
        ("postgres:/me:secret@host/db".into(), "`…@host/db`"),
    ] {
        match check(&contract, &source, &options()) {
            Err(Error::Unreachable(message)) => assert_has(&message, why),
            other => panic!("{why}: {other:?}"),
        }
    }
}

#[test]
fn one_file_of_several_objects_checks_only_its_own() {
    let outcome = check_file(&shop(), "customers.jsonl", CUSTOMERS).unwrap();
    assert_eq!(
        named(&outcome, "orders: readable").verdict,
        Verdict::Skipped
    );
    assert_eq!(
        named(&outcome, "customers.email: unique").failed_rows,
        Some(1)
    );

    let folder = Folder::new();
    let source = folder.write("export.jsonl", CUSTOMERS);
    assert_has(
        &check(&shop(), &source, &options()).unwrap_err().to_string(),
        "is named after none",
    );
    let mut chosen = options();
    chosen.objects = vec!["customers".into()];
    assert_eq!(check(&shop(), &source, &chosen).unwrap().rows, 4);

    folder.write("customers.jsonl", CUSTOMERS);
    let outcome = check(&shop(), &folder.source(""), &options()).unwrap();
    assert_eq!(named(&outcome, "orders: readable").verdict, Verdict::Failed);
}

#[test]
fn a_parquet_column_of_the_wrong_type_is_one_failure() {
    let contract = table(
        "{name: id, logicalType: integer, required: true, logicalTypeOptions: {minimum: 1}}, {name: Name, logicalType: string}",
    );
    let bytes = parquet(
        "{\"id\":\"1\"}\n{\"name\":\"a\"}",
        vec![("id", DataType::Utf8), ("name", DataType::Utf8)],
    );
    let outcome = check_file(&contract, "a [1] 100%", bytes).unwrap();
    assert_eq!(
        findings(&outcome),
        [
            "t.id: type = failed",
            "t.id: required = failed 1",
            "t.id: minimum = not run"
        ]
    );
    assert_eq!(
        named(&outcome, "t.id: type").message,
        "the column is string, not of type integer"
    );
}

#[test]
fn json_keeps_its_types_and_may_leave_out_what_is_optional() {
    let contract = table(
        "{name: id, logicalType: integer}, {name: name, logicalType: string}, {name: never, logicalType: date}",
    );
    let lines = "\u{feff}{\"id\":1.0}\r\n\n{\"id\":\"2\",\"name\":3}\n[1]\n{\"id\":";
    let outcome = check_file(&contract, "t.jsonl", lines).unwrap();
    assert_eq!(
        findings(&outcome),
        [
            "t: readable = failed 2",
            "t.id: type = failed 1",
            "t.name: type = failed 1"
        ]
    );
    assert_has(
        &samples(&outcome, "t: readable")[0],
        "line 4: not a JSON object",
    );
}

#[test]
fn a_common_fault_does_not_crowd_out_the_samples_of_a_rare_one() {
    let contract = table("{name: a, required: true}, {name: b, logicalType: integer}");
    let outcome = check_file(
        &contract,
        "t.csv",
        format!("a,b\n{}1,x\n", ",1\n".repeat(900)),
    )
    .unwrap();
    assert_eq!(samples(&outcome, "t.a: required").len(), 3);
    assert_eq!(samples(&outcome, "t.b: type"), ["b=x"]);
}

#[test]
fn parquet_files_have_the_columns_and_types_of_them_all() {
    use DataType::*;
    let record = |names: &[&str]| {
        let member = |name: &&str| datafusion::arrow::datatypes::Field::new(*name, Int64, true);
        Struct(names.iter().map(member).collect())
    };
    let contract = table(
        "{name: v, logicalType: number, logicalTypeOptions: {maximum: 1}}, {name: added, required: true}, \
         {name: s, logicalType: object, properties: [{name: b, logicalType: integer, logicalTypeOptions: {maximum: 1}}]}",
    );
    let old = parquet(
        r#"{"v":1,"s":{"a":1}}"#,
        vec![("v", Int32), ("s", record(&["a"]))],
    );
    let new = parquet(
        r#"{"v":1.5,"s":{"a":1,"b":2},"added":1}"#,
        vec![("v", Float64), ("s", record(&["a", "b"])), ("added", Int64)],
    );
    let folder = Folder::new();
    for (place, first, second) in [("flat", "a", "b"), ("parted", "k=1/a", "k=2/b")] {
        folder.write(&format!("{place}/{first}.parquet"), &old);
        folder.write(&format!("{place}/{second}.parquet"), &new);
        let outcome = check(&contract, &folder.source(place), &options()).unwrap();
        assert_eq!(
            findings(&outcome),
            [
                "t.v: maximum = failed 1",
                "t.added: required = failed 1",
                "t.s.b: maximum = failed 1"
            ]
        );
    }
    folder.write("flat/c.parquet", parquet(r#"{"v":"x"}"#, vec![("v", Utf8)]));
    let refusal = check(&contract, &folder.source("flat"), &options()).unwrap_err();
    assert_has(&refusal.to_string(), "c.parquet` that do not fit together");
}
