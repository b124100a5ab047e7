use contract::{LogicalType, Status};
use formats::export::Target;
use serde_json::json;

use super::*;

const PAYMENT: &str = include_str!("fixtures/payment.avsc");

fn record(fields: serde_json::Value) -> String {
    json!({"type": "record", "name": "R", "fields": fields}).to_string()
}

#[test]
fn keeps_decimals_time_units_and_optional_records() {
    let payment = draft(PAYMENT);
    assert_eq!(payment.status, Status::Draft);
    assert_eq!(
        outline(&payment),
        [
            "Payment.fee decimal(8,3) required 8 digits 3 decimals",
            "Payment.paid_at timestamp-micros required",
            "Payment.buyer record",
            "Payment.buyer.city string required",
        ]
    );
    assert_eq!(
        field(&payment, "Payment.buyer").logical_type,
        Some(LogicalType::Object)
    );
}

#[test]
fn every_type_comes_back_the_same() {
    let annotated = |kind: &str, annotation: &str| json!({"type": kind, "logicalType": annotation});
    let types = [
        json!("boolean"),
        json!("int"),
        json!("long"),
        json!("float"),
        json!("double"),
        json!("bytes"),
        json!("null"),
        annotated("int", "date"),
        annotated("int", "time-millis"),
        annotated("long", "time-micros"),
        annotated("string", "uuid"),
        annotated("long", "timestamp-millis"),
        annotated("long", "local-timestamp-nanos"),
        annotated("bytes", "big-decimal"),
        json!({"type": "fixed", "name": "Hash", "size": 16}),
        json!({"type": "fixed", "name": "Money", "size": 8, "logicalType": "decimal", "precision": 12, "scale": 2}),
        json!({"type": "enum", "name": "other.Size", "symbols": ["S", "M"]}),
        json!("other.Size"),
        json!({"type": "map", "values": ["null", {"type": "array", "items": "R"}]}),
        json!(["null", "string", "Hash", {"type": "record", "name": "Inner", "fields": [{"name": "again", "type": ["null", "Inner"]}]}]),
    ];
    let all = record(
        types
            .iter()
            .enumerate()
            .map(|(index, kind)| json!({"name": format!("f{index}"), "type": kind}))
            .collect(),
    );
    for original in [PAYMENT, &all] {
        let again = exported(&draft(original), Target::Avro).text;
        let [before, after] =
            [original, &again].map(|text| apache_avro::Schema::parse_str(text).unwrap());
        assert_eq!(before.canonical_form(), after.canonical_form());
        assert_eq!(before, after);
    }
}

#[test]
fn keeps_aliases_docs_and_defaults() {
    let contract = draft(&record(
        json!([{"name": "total", "type": ["long", "null"], "default": 0, "aliases": ["amount"], "doc": "In cents."}]),
    ));
    assert_eq!(field(&contract, "R.total").former_names, ["amount"]);
    assert_eq!(
        exported_json(&contract, Target::Avro)["fields"][0],
        json!({"name": "total", "type": ["long", "null"], "doc": "In cents.", "default": 0, "aliases": ["amount"]})
    );
}

#[test]
fn a_record_that_contains_itself_is_written_out_once() {
    let text = record(json!([{"name": "next", "type": ["null", "R"]}]));
    assert_eq!(outline(&draft(&text)), ["R.next record"]);
    assert_has(&notes(&imported(&text)), "contains itself");
}

#[test]
fn types_that_double_at_each_level_stop_at_a_readable_size() {
    let mut inner =
        json!({"type": "record", "name": "T0", "fields": [{"name": "leaf", "type": "int"}]});
    for level in 1..35 {
        inner = json!({"type": "record", "name": format!("T{level}"), "fields": [{"name": "a", "type": inner}, {"name": "b", "type": format!("T{}", level - 1)}]});
    }
    let found = imported(&inner.to_string());
    assert_has(&notes(&found), "within its limits");
    assert!((1_000..50_000).contains(&through_odcs(&found.into_contract()).fields().len()));
}

#[test]
fn reads_comments_protocols_and_lists_of_schemas() {
    let one = record(json!([{"name": "url", "type": "string", "doc": "http://example.com/*"}]));
    for text in [
        format!("/* Licence */\n// more\n{one}"),
        format!("[{one}]"),
        format!(r#"{{"protocol": "P", "types": [{one}]}}"#),
    ] {
        assert_eq!(
            field(&draft(&text), "R.url").description.as_deref(),
            Some("http://example.com/*")
        );
    }
}

#[test]
fn a_type_from_another_file_is_named_in_a_note() {
    assert_has(
        &notes(&imported(&record(
            json!([{"name": "a", "type": "com.example.Address"}]),
        ))),
        "another file, so what they hold is left out: com.example.Address",
    );
}

#[test]
fn faults_are_named_and_placed() {
    let text = "{\"type\": \"record\", \"name\": \"R\", \"fields\": [\n  {\"name\": \"a\", \"type\": \"strng\"}]}";
    assert_eq!(
        refusal(text),
        "line 2, column 25: `R.a` has the type `strng`, which Avro does not know (did you mean `string`?)"
    );
    assert_has(&refusal(&text[..60]), "ends too early");
    assert_has(
        &refusal(&text.replace("\"a\",", "\"a\", \"name\": \"b\",")),
        "the key `name` appears twice",
    );
    assert_has(
        &refusal(&record(
            json!([{"name": "a", "type": "int"}, {"name": "a", "type": "int"}]),
        )),
        "two fields named `a`",
    );
    assert_has(
        &refusal(&record(json!([{"name": "a"}]))),
        "`R.a` has no type",
    );
    assert_has(
        &refusal(&record(json!([])).replace("[]", &"[".repeat(9_000))),
        "more than 128 levels",
    );
}

#[test]
fn a_logical_type_is_read_or_named_in_a_note() {
    let found = imported(&record(json!([
        {"name": "a", "type": {"type": "bytes", "logicalType": "decimal", "precision": "8", "scale": 2.0}},
        {"name": "b", "type": {"type": "string", "logicalType": "date"}},
    ])));
    assert_eq!(
        notes(&found),
        "a `logicalType` that is unknown or does not suit its type is left out: R.b\n"
    );
    assert_eq!(
        field(&found.into_contract(), "R.a").type_label(),
        "decimal(8,2)"
    );
}
