//! The forms in which a schema is stored and served.

use formats::registry::SchemaType::{Avro, Json, Protobuf};

use super::{json, parsed, parsed_with};

pub const RICH: &str = r#"syntax = "proto2";
package shop;
import "google/protobuf/descriptor.proto";
import public "confluent/meta.proto";
option java_package = "com.shop";

message Order {
  option (.shop.weight) = -1.5;
  reserved 20 to 29;
  reserved "old";
  extensions 100 to max;
  optional string note = 3 [default = "a\"é\n", json_name = "text", deprecated = true];
  message First {
  }
  map<string, .shop.Order.First> tags = 2;
  oneof paid {
    bytes token = 4 [default = "\001\377"];
    double cash = 5 [default = -inf];
  }
  repeated group Line = 6 {
    required .shop.Size size = 1 [default = M, (.confluent.field_meta) = { doc: "x", params: [{ key: "a", value: "1" }, { key: "b", value: "2" }] }];
  }
  message Last {
  }
}

enum Size {
  option allow_alias = true;
  reserved 5 to max;
  M = 1;
  S = -1 [deprecated = true];
  MEDIUM = 1;
}

extend .google.protobuf.MessageOptions {
  optional float weight = 5000;
}

service Till {
  rpc Pay(stream .shop.Order) returns (.shop.Order) {
    option deprecated = true;
  }
}
"#;

#[test]
fn protobuf_keeps_everything_through_text_and_descriptor() {
    let expected = RICH.replace("(.confluent", "(confluent");
    let schema = parsed(Protobuf, &format!("// A comment.\n{RICH}"));
    assert_eq!(schema.text(), expected);
    assert_eq!(
        parsed(Protobuf, &schema.serialized().unwrap()).text(),
        expected
    );
    let normal = schema.normalized();
    assert_eq!(parsed(Protobuf, &normal).normalized(), normal);
    for text in [&expected, &normal] {
        let order = parsed(Protobuf, text)
            .descriptor()
            .unwrap()
            .messages()
            .next()
            .unwrap();
        let nested: Vec<_> = order
            .child_messages()
            .map(|inner| inner.name().to_owned())
            .collect();
        assert_eq!(nested, ["First", "TagsEntry", "Line", "Last"]);
    }
}

#[test]
fn an_option_is_found_although_a_nearer_name_hides_its_package() {
    let schema = parsed(
        Protobuf,
        "syntax = 'proto3'; package io.confluent.shop; import 'confluent/meta.proto';
        message M { string a = 1 [(.confluent.field_meta).tags = 'PII']; }",
    );
    assert!(
        schema.text().contains(r#"field_meta) = { tags: ["PII"] }"#),
        "{}",
        schema.text()
    );
}

#[test]
fn a_map_as_java_writes_it_is_a_map() {
    let spelt_out = "syntax = 'proto3'; message M { repeated AEntry a = 1;
        message AEntry { option map_entry = true; string key = 1; int32 value = 2; } }";
    let short = "syntax = 'proto3'; message M { map<string, int32> a = 1; }";
    assert_eq!(
        parsed(Protobuf, spelt_out).text(),
        parsed(Protobuf, short).text()
    );
}

#[test]
fn a_reference_may_be_a_descriptor() {
    let place = parsed(Protobuf, "message Place { optional string city = 1; }")
        .serialized()
        .unwrap();
    let text = "import 'place.proto'; message M {\n// Where to.\noptional Place to = 1; }";
    let draft = parsed_with(Protobuf, text, &[("place.proto", &place)])
        .import("m")
        .unwrap()
        .into_contract();
    let to = &draft.objects[0].fields[0];
    assert_eq!(
        (to.description.as_deref(), &*to.fields[0].name),
        (Some("Where to."), "city")
    );
}

#[test]
fn json_keeps_its_order_its_digits_and_unknown_keys() {
    let text = r#"{"x":0.10000000000000000001,"type":"record","name":"R","doc":"é \" ","fields":[{"name":"b","type":"bytes","default":"\u0000"}]}"#;
    let saved = format!("\u{feff}// A comment.\r\n{}", text.replace('é', "\\u00e9"));
    assert_eq!(parsed(Avro, &saved).text(), text);
    assert!(parsed(Avro, text).import("r").is_ok());
}

#[test]
fn normalizing_forgets_only_what_means_nothing() {
    let cases = [
        (
            Avro,
            json(
                "{type: record, name: R, namespace: a, fields: [{name: f, type: {type: int}, default: 1}, {name: g, type: ['null', R]}]}",
            ),
            json(
                "{fields: [{default: 1, type: int, name: f}, {name: g, type: ['null', a.R]}], name: a.R, type: record}",
            ),
        ),
        (
            Json,
            json("{type: integer, default: 1}"),
            json("{default: 1, type: integer}"),
        ),
        (
            Protobuf,
            "package p; message M { optional M b = 2; optional int32 a = 3 [default = 1]; }".into(),
            "package p; message M { optional int32 a = 3 [default = 1]; optional .p.M b = 2; }"
                .into(),
        ),
    ];
    for (kind, first, second) in cases {
        let normal = parsed(kind, &first).normalized();
        assert_ne!(parsed(kind, &first).text(), parsed(kind, &second).text());
        assert_eq!(parsed(kind, &second).normalized(), normal);
        assert_eq!(parsed(kind, &normal).normalized(), normal);
        assert_ne!(parsed(kind, &first.replace('1', "7")).normalized(), normal);
    }
}

#[test]
fn an_avro_schema_is_the_same_in_any_librarys_spelling() {
    let place =
        json("{type: record, name: Place, namespace: geo, fields: [{name: zip, type: int}]}");
    let van = |fields: &str| {
        json(&format!(
            "{{namespace: fleet, name: Van, type: record, fields: [{fields}]}}"
        ))
    };
    let referring =
        van("{name: from, type: geo.Place}, {type: ['null', geo.Place], name: to, default: null}");
    let unused = json("{type: enum, name: Unused, symbols: [A]}");
    let own = parsed_with(
        Avro,
        &referring,
        &[("geo.Place", &place), ("Unused", &unused)],
    )
    .resolved();
    let inlined = |zip: &str, to: &str| {
        let place = format!(
            "{{fields: [{{name: zip, type: {zip}}}], type: record, name: geo.Place, doc: null}}"
        );
        let fields = format!(
            "{{name: from, type: {place}, aliases: [], order: ascending}}, {{name: to, {to}}}"
        );
        parsed(Avro, &van(&fields)).resolved()
    };
    let to = "default: null, type: [{type: 'null'}, {type: geo.Place}]";
    assert_eq!(inlined("{type: int}", to), own);
    for (zip, to) in [
        ("long", to),
        ("{type: int, logicalType: date}", to),
        ("int", "type: ['null', geo.Place]"),
        (
            "int",
            "default: null, type: ['null', geo.Place], doc: Where to",
        ),
        ("int", "default: null, type: ['null', Van]"),
    ] {
        assert_ne!(inlined(zip, to), own, "{zip} {to}");
    }
}
