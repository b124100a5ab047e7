//! What AWS Glue's command line prints, in `import` and `diff`.

use serde_json::{Value, json};

use crate::support::Folder;

/// An Avro record of required strings.
pub fn record(name: &str, fields: &[&str]) -> String {
    let fields = Vec::from_iter(
        fields
            .iter()
            .map(|name| json!({"name": name, "type": "string"})),
    );
    json!({"type": "record", "name": name, "fields": fields}).to_string()
}

fn arn(name: &str) -> String {
    format!("arn:aws:glue:eu-west-1:123456789012:schema/shop/{name}")
}

pub fn version(name: &str, number: u32, format: &str, definition: &str) -> Value {
    json!({
        "SchemaVersionId": "0b5c3c1e-52a1-4c0e-9d55-3f1f0e6a7b21", "SchemaDefinition": definition, "DataFormat": format,
        "SchemaArn": arn(name), "VersionNumber": number, "Status": "AVAILABLE", "CreatedTime": "2026-03-04T09:00:00.000Z",
    })
}

pub fn schema(name: &str, compatibility: &str) -> Value {
    json!({"RegistryName": "shop", "SchemaName": name, "SchemaArn": arn(name), "DataFormat": "AVRO", "Compatibility": compatibility, "LatestSchemaVersion": 2})
}

#[test]
fn the_newest_available_version_is_imported_however_the_answers_were_joined() {
    let mut failed = version("orders", 3, "AVRO", &record("Order", &["refused"]));
    failed["Status"] = json!("FAILURE");
    let answers = [
        schema("orders", "BACKWARD_ALL"),
        version("orders", 2, "AVRO", &record("Order", &["id", "note"])),
        version("orders", 1, "AVRO", &record("Order", &["id"])),
        failed,
    ];
    let joined = String::from_iter(
        answers
            .iter()
            .map(|answer| format!("\u{feff}{answer:#}\r\n")),
    );
    let folder = Folder::with(&[
        ("joined", &joined),
        ("list", &json!(answers).to_string()),
        ("plain.avsc", &record("Order", &["id", "note"])),
    ]);
    folder.write(
        "wide",
        Vec::from_iter(joined.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    let plain = folder.run("import plain.avsc").exits(0).stdout;
    for file in ["joined", "list", "wide"] {
        let run = folder.run(&format!("import {file}")).exits(0);
        assert_eq!(run.tells("its status is FAILURE").stdout, plain);
    }
    folder.write("old", answers[2].to_string());
    folder.run("diff list old").exits(1).prints("Order.note");
    folder.run("diff list plain.avsc").exits(0);
}

#[test]
fn each_format_is_read_and_a_fault_is_placed() {
    let protobuf = version(
        "scans",
        1,
        "PROTOBUF",
        "syntax = \"proto3\"; message Scan { int64 id = 1; }",
    );
    let page_views = version(
        "views",
        1,
        "JSON",
        r#"{"type": "object", "properties": {"url": {"type": "string"}}}"#,
    );
    let folder = Folder::with(&[
        ("two", &format!("{protobuf}{page_views}")),
        (
            "cut",
            &format!("{protobuf}\n{}", &page_views.to_string()[..90]),
        ),
        (
            "bad",
            &version("orders", 4, "AVRO", "{\"type\": \"record\",\n oops").to_string(),
        ),
        ("bare", &schema("orders", "FULL").to_string()),
        ("xml", &version("orders", 1, "XML", "<a/>").to_string()),
    ]);
    folder.run("import two --out contracts").exits(0);
    assert_eq!(
        folder.list("contracts"),
        ["Scan.odcs.yaml", "views.odcs.yaml"]
    );
    folder.run("import cut").cannot_tell("cut:2:");
    folder
        .run("import bad")
        .cannot_tell("version 4 of `orders`, line 2");
    folder.run("import bare").cannot_tell("get-schema-version");
    folder.run("import xml").cannot_tell("`DataFormat`");
}

#[test]
fn compat_takes_saved_answers_with_their_mode_and_checkpoint() {
    let orders = |number, fields: &[&str]| {
        version("orders", number, "AVRO", &record("Order", fields)).to_string()
    };
    let versions = orders(1, &["id"]) + &orders(2, &["id", "note"]);
    let mut mode = schema("orders", "BACKWARD_ALL");
    let folder = Folder::with(&[
        ("bare", &versions),
        ("all", &format!("{versions}{mode}")),
        (
            "two",
            &format!("{versions}{}", orders(1, &["id"]).replace("shop", "depot")),
        ),
        ("next", &orders(3, &["id", "note", "more"])),
        ("new.avsc", &record("Order", &["note"])),
    ]);
    mode["SchemaCheckpoint"] = json!(2);
    folder.write("checked", format!("{versions}{mode}"));
    folder.run("compat bare new.avsc").exits(0);
    folder.run("compat bare next").exits(1).prints("Order.more");
    let all = folder.run("compat all new.avsc").exits(1);
    all.prints("Against version 1 of all");
    folder.run("compat checked new.avsc").exits(0);
    folder.run("compat all new.avsc --mode BACKWARD").exits(0);
    folder.run("compat two new.avsc").cannot_tell("2 schemas");
}

#[test]
fn records_of_one_name_are_told_apart_by_their_schemas() {
    let schema = |name, field| version(name, 1, "AVRO", &record("Value", &[field])).to_string();
    let two = schema("db.orders", "total") + &schema("db.scans", "grams");
    let three = schema("db.bins", "bay") + &two;
    let folder = Folder::with(&[("two", &two), ("three", &three)]);
    folder
        .run("diff two three")
        .exits(0)
        .prints("db_bins_Value");
}

#[test]
fn schemas_of_like_names_keep_their_records_apart_whatever_is_added() {
    let schema = |name, field| version(name, 1, "AVRO", &record("Value", &[field])).to_string();
    let of = |registry| schema("orders", registry).replace("/shop/", &format!("/{registry}/"));
    let before = of("shop") + &of("depot") + &schema("db.bins", "a") + &schema("db_bins", "b");
    let after = of("annex") + &schema("db-bins", "c") + &before;
    let folder = Folder::with(&[("before", &before), ("after", &after)]);
    let diff = folder.run("diff before after").exits(0);
    diff.prints("annex_orders_Value").prints("2 safe");
}

#[test]
fn schemas_without_fields_are_left_out_of_several() {
    let orders = |text: &str| version("orders", 1, "AVRO", text).to_string();
    let keys = [
        version("orders-key", 1, "AVRO", r#""string""#),
        version("views-key", 1, "JSON", r#"{"type": "string"}"#),
        version(
            "kinds",
            1,
            "PROTOBUF",
            "syntax = \"proto3\"; enum Kind { A = 0; }",
        ),
    ];
    let keys = String::from_iter(keys.iter().map(Value::to_string));
    let rest = version("scans", 1, "AVRO", &record("Scan", &["id"])).to_string() + &keys;
    let folder = Folder::with(&[
        ("all", &(orders(&record("Order", &["id"])) + &rest)),
        ("flattened", &(orders(r#""string""#) + &rest)),
        ("keys", &keys),
    ]);
    let import = folder.run("import all --out contracts").exits(0);
    import.tells("left out: kinds, orders-key, views-key");
    assert_eq!(
        folder.list("contracts"),
        ["Order.odcs.yaml", "Scan.odcs.yaml"]
    );
    folder.run("diff all flattened").exits(1).prints("Order");
    folder.run("import keys").cannot_tell("no fields to import");
}

#[test]
fn a_second_schema_with_a_record_of_the_same_name_renames_nothing() {
    let envelope = |name, fields| version(name, 1, "AVRO", &record("Envelope", fields));
    let (orders, users) = (
        envelope("orders", &["id", "total"]),
        envelope("users", &["mail"]),
    );
    let both = json!([orders, users]).to_string();
    let folder = Folder::with(&[
        ("one", &json!([orders]).to_string()),
        ("both", &both),
        ("staging", &both.replace("schema/shop/", "schema/staging/")),
        (
            "less",
            &json!([envelope("orders", &["id"]), users]).to_string(),
        ),
    ]);
    for new in ["both", "staging"] {
        let run = folder.run(&format!("diff one {new}"));
        run.exits(0).prints("users_Envelope");
    }
    let run = folder.run("diff one less");
    run.exits(1).prints("orders_Envelope.total");
    let run = folder
        .run("diff both one")
        .exits(1)
        .prints("users_Envelope");
    assert!(!run.stdout.contains("orders_Envelope"), "{}", run.stdout);
}
