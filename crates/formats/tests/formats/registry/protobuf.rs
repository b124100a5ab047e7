use contract::{Level, diff, odcs, yaml};
use formats::registry::Compatibility::Backward;
use formats::registry::SchemaType::Protobuf;

use super::{check_verdicts, parsed, parsed_with, verdict};

const CHANGED: &str = "type-changed M.a";

#[test]
fn fields_follow_the_wire_rules() {
    check_verdicts(
        |fields| {
            let others = "message N {} message O {} enum E { Z = 0; }";
            parsed(
                Protobuf,
                &format!("syntax = 'proto3'; package p; message M {{ {fields} }} {others}"),
            )
        },
        &[
            ("int32 a = 1;", "int32 b = 1; string c = 2;", "", ""),
            ("int32 a = 1;", "uint64 a = 1;", "", ""),
            ("bool a = 1;", "E a = 1;", "", ""),
            ("string a = 1;", "bytes a = 1;", "", ""),
            ("fixed32 a = 1;", "sfixed32 a = 1;", "", ""),
            ("int32 a = 1;", "optional int32 a = 1;", "", ""),
            ("int32 a = 1;", "sint32 a = 1;", CHANGED, CHANGED),
            ("fixed32 a = 1;", "fixed64 a = 1;", CHANGED, CHANGED),
            ("float a = 1;", "double a = 1;", CHANGED, CHANGED),
            ("N a = 1;", "O a = 1;", CHANGED, CHANGED),
            ("N a = 1;", "bytes a = 1;", CHANGED, CHANGED),
            (
                "string a = 1; N b = 2;",
                "repeated string a = 1; repeated N b = 2;",
                "",
                "",
            ),
            (
                "int32 a = 1;",
                "repeated int32 a = 1;",
                "label-changed M.a",
                "label-changed M.a",
            ),
            (
                "map<string, int32> a = 1;",
                "map<string, int64> b = 1;",
                "",
                "",
            ),
            (
                "map<string, int32> a = 1;",
                "map<string, string> a = 1;",
                CHANGED,
                CHANGED,
            ),
            ("map<string, int32> a = 1;", "", "", ""),
            (
                "int32 a = 1;",
                "oneof o { int32 a = 1; int32 b = 2; }",
                "",
                "oneof-field-missing M.b",
            ),
            ("int32 a = 1;", "oneof o { int32 a = 1; }", "", ""),
            (
                "oneof o { int32 a = 1; }",
                "oneof o { int32 a = 1; int32 b = 2; }",
                "",
                "oneof-field-missing M.b",
            ),
            (
                "int32 a = 1; int32 b = 2;",
                "oneof o { int32 a = 1; int32 b = 2; }",
                "fields-moved-to-oneof M.o",
                "",
            ),
            (
                "oneof o { int32 a = 1; } int32 b = 2;",
                "oneof o { int32 a = 1; int32 b = 2; }",
                "fields-moved-to-oneof M.o",
                "",
            ),
            (
                "oneof drive { int32 litres = 1; int32 kwh = 2; }",
                "oneof drive { int32 litres = 1; } int32 kwh = 2;",
                "",
                "fields-moved-to-oneof M.drive",
            ),
            (
                "oneof drive { int32 litres = 1; int32 kwh = 2; }",
                "oneof drive { int32 litres = 1; } oneof power { int32 kwh = 2; }",
                "",
                "fields-moved-to-oneof M.drive",
            ),
            (
                "oneof drive { int32 litres = 1; int32 kwh = 2; }",
                "oneof power { int32 litres = 1; }",
                "oneof-field-missing M.kwh",
                "",
            ),
            ("oneof o { int32 a = 1; int32 b = 2; }", "", "", ""),
            (
                "message I { int32 a = 1; }",
                "message I { string a = 1; }",
                "type-changed M.I.a",
                "type-changed M.I.a",
            ),
            ("message I {}", "", "message-missing M.I", ""),
        ],
    );
}

#[test]
fn files_keep_their_package_their_messages_and_what_is_required() {
    const ADDED: &str = "required-field-added M.a";
    check_verdicts(
        |text| parsed(Protobuf, text),
        &[
            (
                "package a; message M { optional M m = 1; }",
                "package b; message M { optional M m = 1; }",
                "package-changed",
                "package-changed",
            ),
            (
                "message M {} message N {}",
                "message N {} message M {}",
                "",
                "",
            ),
            (
                "message M {}",
                "message M {} message N {}",
                "",
                "message-missing N",
            ),
            (
                "enum E { A = 0; B = 1; }",
                "enum E { A = 0; C = 2; }",
                "",
                "",
            ),
            (
                "enum Fuel { DIESEL = 0; } message Van { required Fuel fuel = 1; }",
                "enum Fuel { DIESEL = 0; BATTERY = 1; } message Van { required Fuel fuel = 1; }",
                "",
                "enum-value-missing Van.fuel",
            ),
            (
                "enum Fuel { DIESEL = 0; } message Van { optional Fuel fuel = 1; }",
                "enum Fuel { DIESEL = 0; BATTERY = 1; } message Van { optional Fuel fuel = 1; }",
                "",
                "",
            ),
            (
                "enum Fuel { DIESEL = 0; } message Van { required int32 fuel = 1; }",
                "enum Fuel { DIESEL = 0; } message Van { required Fuel fuel = 1; }",
                "enum-value-missing Van.fuel",
                "",
            ),
            (
                "message M {}",
                "message M { required int32 a = 1; }",
                ADDED,
                ADDED,
            ),
            (
                "message M { required int32 a = 1; }",
                "message M { optional int32 a = 1; }",
                "",
                "required-field-removed M.a",
            ),
            (
                "import 'google/protobuf/timestamp.proto'; message M { optional google.protobuf.Timestamp a = 1; }",
                "import 'google/type/date.proto'; message M { optional google.type.Date a = 1; }",
                CHANGED,
                CHANGED,
            ),
        ],
    );
}

#[test]
fn a_change_inside_an_import_counts() {
    let with = |kind: &str| {
        let place = format!("package geo; message Place {{ optional {kind} zip = 1; }}");
        let text = "import 'place.proto'; message M { optional geo.Place to = 1; }";
        parsed_with(Protobuf, text, &[("place.proto", &place)])
    };
    assert_eq!(verdict(&with("int32"), &with("int64"), Backward), "");
    assert_eq!(
        verdict(&with("int32"), &with("string"), Backward),
        "type-changed geo.Place.zip"
    );
}

#[test]
fn an_imported_type_may_move_to_another_package() {
    let with = |package: &str, kind: &str| {
        let spot =
            format!("syntax = 'proto3'; package {package}; message Spot {{ {kind} x = 1; }}");
        let file = format!("{package}.proto");
        let van =
            format!("syntax = 'proto3'; import '{file}'; message Van {{ {package}.Spot at = 1; }}");
        parsed_with(Protobuf, &van, &[(&file, &spot)])
    };
    let old = with("geo1", "int32");
    assert_eq!(verdict(&old, &with("geo2", "int32"), Backward), "");
    assert_eq!(
        verdict(&old, &with("geo2", "string"), Backward),
        "type-changed geo2.Spot.x"
    );
}

#[test]
fn the_files_that_clients_leave_out_are_built_in() {
    let types = "calendar_period color date datetime dayofweek decimal expr fraction interval latlng \
        localized_text money month phone_number postal_address quaternion timeofday";
    let imports: String = types
        .split(' ')
        .map(|name| format!("import 'google/type/{name}.proto';"))
        .collect();
    let text = format!(
        "syntax = 'proto3'; {imports} import 'confluent/type/decimal.proto';
         message M {{ google.type.Money price = 1;
           confluent.type.Decimal rate = 2 [(confluent.field_meta) = {{ params: [{{ key: 'scale', value: '2' }}] }}]; }}"
    );
    let draft = parsed(Protobuf, &text).import("m").unwrap().into_contract();
    assert_eq!(draft.objects[0].fields[0].fields[0].name, "currency_code");
}

#[test]
fn a_new_number_is_breaking_between_contracts_too() {
    let draft = |number: u32| {
        let text = format!(
            "syntax = 'proto3'; message M {{ N n = 1; message N {{ string a = {number}; }} }}"
        );
        let draft = parsed(Protobuf, &text).import("m").unwrap().into_contract();
        let written = yaml::to_yaml(&odcs::to_value(&draft));
        contract::read(written.as_bytes()).unwrap().contract
    };
    let found = diff(&draft(1), &draft(2));
    let changes = found.changes.iter();
    let changes = changes.map(|change| format!("{} {}", change.rule, change.path));
    assert_eq!(Vec::from_iter(changes), ["field-number-changed M.n.a"]);
    assert_eq!(found.level(), Level::Breaking);
}
