use super::*;

const SCAN: &str = r#"
syntax = "proto3";
package depot;
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";

// One pass under a scanner.
message Scan {
  enum Side { SIDE_UNKNOWN = 0; SIDE_TOP = 5; }
  fixed64 id = 7; // Never reused.
  optional string note = 2 [deprecated = true];
  Side side = 3;
  google.protobuf.Timestamp at = 4;
  google.protobuf.Int32Value grams = 5;
  repeated Scan earlier = 6;
  map<int32, bytes> photos = 1;
  oneof place { string shelf = 8; sint32 dock = 9; }
}"#;

#[test]
fn reads_fields_with_their_numbers_and_comments() {
    let scan = draft(SCAN);
    assert_eq!(
        outline(&scan),
        [
            "Scan.id fixed64 required",
            "Scan.note string",
            "Scan.side enum required one of SIDE_UNKNOWN, SIDE_TOP",
            "Scan.at google.protobuf.Timestamp",
            "Scan.grams google.protobuf.Int32Value",
            "Scan.earlier array<message>",
            "Scan.photos map<int32, bytes>",
            "Scan.shelf string",
            "Scan.dock sint32",
        ]
    );
    assert_eq!(
        scan.objects[0].description.as_deref(),
        Some("One pass under a scanner.")
    );
    let id = field(&scan, "Scan.id");
    assert_eq!(
        (id.id.as_deref(), id.description.as_deref()),
        (Some("7"), Some("Never reused."))
    );
    assert!(field(&scan, "Scan.note").deprecated);
}

#[test]
fn comes_back_from_its_export_unchanged() {
    let original = SCAN.replace("repeated Scan earlier = 6;", "");
    assert_eq!(
        draft(&exported(&draft(&original), Target::Protobuf).text),
        draft(&original)
    );
}

#[test]
fn presence_follows_the_syntax() {
    assert_eq!(
        outline(&draft(
            "message A { required int32 a = 1; optional int32 b = 2 [default = 4]; }"
        )),
        ["A.a int32 required", "A.b int32"]
    );
    assert_eq!(
        outline(&draft(
            "// é\nedition = \"2023\";\nmessage A { int32 a = 1; }"
        )),
        ["A.a int32"]
    );
}

#[test]
fn imports_come_from_the_caller() {
    let main = "syntax = \"proto3\";\nimport \"geo/place.proto\";\nmessage A { geo.Place at = 1; }";
    let place = "syntax = \"proto3\"; package geo; message Place { string city = 1; }";
    assert_eq!(
        outline(&imported_beside(main, &[("geo/place.proto", place)]).into_contract()),
        ["A.at message", "A.at.city string required"]
    );
    assert_has(
        &refusal(main),
        "line 3, column 13: name 'geo.Place' is not defined, and an import was not found: geo/place.proto",
    );
}

#[test]
fn an_import_that_only_defines_options_may_be_missing() {
    let text = r#"syntax = "proto3"; import "validate/validate.proto"; option (gogo.all) = true;
        message A { string a = 1 [(validate.rules).string = {min_len: 1}]; }
        service S { rpc Get(A) returns (other.B); }"#;
    assert_eq!(outline(&draft(text)), ["A.a string required"]);
    assert_has(&notes(&imported(text)), "custom options are left out: A.a");
}

#[test]
fn messages_that_all_contain_each_other_stop_at_a_readable_size() {
    let fields: String = (1..=14).map(|n| format!("M{n} f{n} = {n}; ")).collect();
    let messages: String = (1..=14)
        .map(|n| format!("message M{n} {{ {fields} }}\n"))
        .collect();
    let found = imported(&format!("syntax = \"proto3\";\n{messages}"));
    assert_has(&notes(&found), "within its limits");
    assert_eq!(through_odcs(&found.into_contract()).objects.len(), 14);
}

#[test]
fn faults_are_named_and_placed() {
    assert_has(
        &refusal("syntax = \"proto3\";\nmessage A {\n  string a = 1\n}"),
        "line 4, column 1: expected",
    );
    assert_has(
        &refusal("syntax = \"proto3\";\nmessage A { string a = 1; string b = 1; }"),
        "line 2, column 38: field number '1' is already used",
    );
    assert_has(&refusal(&"message A { ".repeat(20_000)), "nested");
    assert_has(
        &refusal(&format!("option (a) = {}", "{ a ".repeat(200_000))),
        "line 1",
    );
}
