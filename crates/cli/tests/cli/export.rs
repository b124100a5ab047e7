use crate::support::{Folder, ORDERS};

#[test]
fn every_target_is_written() {
    let folder = Folder::with(&[("orders.yaml", ORDERS)]);
    for (target, expected) in [
        ("odcs", "kind: DataContract"),
        ("odcs-json", r#""kind": "DataContract""#),
        ("avro", r#""type": "record""#),
        ("jsonschema", r#""type": "integer""#),
        ("protobuf", "optional string note = 2;"),
        ("sql", r#""id" bigint NOT NULL"#),
        ("dbt", "- not_null"),
        ("sodacl", "missing_count(id) = 0"),
        ("great-expectations", "expect_column_values_to_not_be_null"),
        ("markdown", "| id | integer | yes | The key. |"),
    ] {
        folder
            .run(&format!("export orders.yaml --to {target}"))
            .exits(0)
            .prints(expected);
    }
    folder
        .run("export orders.yaml --to sql")
        .tells("note: service levels are left out");
    folder
        .run("export orders.yaml --to xml")
        .cannot_tell("possible values: odcs, odcs-json");
}

#[test]
fn one_schema_converts_to_another() {
    Folder::with(&[])
        .run_with_input(
            "export - --to protobuf --select b",
            "create table a (x int); create table b (y date not null)",
        )
        .exits(0)
        .prints("message b {\n  string y = 1;\n}");
}
