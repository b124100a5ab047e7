//! What users of other registries reported.

use formats::registry::Compatibility::{Backward, BackwardTransitive, Forward, Full};
use formats::registry::SchemaType::{Avro, Json, Protobuf};
use formats::registry::{Compatibility, SchemaType, conflicts};

use super::{parsed, parsed_with, record, verdict};

#[test]
fn a_new_symbol_needs_a_default_in_the_old_enum_to_go_forward() {
    let sizes = |rest: &str| {
        record(&format!(
            r#"{{"name": "size", "type": {{"type": "enum", "name": "Size", {rest}}}}}"#
        ))
    };
    let (old, new) = (
        sizes(r#""symbols": ["S", "M"]"#),
        sizes(r#""symbols": ["S", "M", "L"]"#),
    );
    assert_eq!(verdict(&old, &new, Forward), "enum-symbol-missing R.size");
    assert_eq!(verdict(&old, &new, Backward), "");
    assert_eq!(
        verdict(
            &sizes(r#""symbols": ["S", "M"], "default": "S""#),
            &new,
            Forward
        ),
        ""
    );
}

#[test]
fn a_dropped_default_conflicts_only_with_the_version_that_lacks_the_field() {
    let id = r#"{"name": "id", "type": "long"}"#;
    let first = record(id);
    let second = record(&format!(
        r#"{id}, {{"name": "zone", "type": "string", "default": ""}}"#
    ));
    let third = record(&format!(r#"{id}, {{"name": "zone", "type": "string"}}"#));
    assert_eq!(verdict(&second, &third, Backward), "");
    assert_eq!(
        verdict(&first, &third, BackwardTransitive),
        "field-without-default R.zone"
    );
}

#[test]
fn a_rename_is_refused_with_the_alias_that_lets_it_pass() {
    let old = record(r#"{"name": "amount", "type": "long"}"#);
    let new = record(r#"{"name": "total_amount", "type": "long"}"#);
    assert_eq!(
        conflicts(&old, &new, Backward)[0].to_string(),
        "At `R.total_amount`, the field has no default, and data of the old schema lacks it; \
         give it a default, or add the alias `amount` if that was its name."
    );
    let aliased = record(r#"{"name": "total_amount", "type": "long", "aliases": ["amount"]}"#);
    assert_eq!(verdict(&old, &aliased, Backward), "");
}

#[test]
fn white_space_does_not_make_another_schema() {
    for (kind, text) in [
        (
            Avro,
            r#"{ "type" : "record" , "name" : "R" , "fields" : [ ] }"#,
        ),
        (
            Json,
            r#"{ "type" : "object" , "properties" : { "a" : true } }"#,
        ),
        (
            Protobuf,
            r#"syntax = "proto3" ; message M { map < string , M > a = 1 ; }"#,
        ),
    ] {
        let schema = parsed(kind, text);
        assert_eq!(
            parsed(kind, &text.replace(' ', "\r\n\t ")).text(),
            schema.text()
        );
        assert_eq!(
            parsed(kind, &format!("// Saved with CR.\r{text}")).text(),
            schema.text()
        );
        assert_eq!(parsed(kind, schema.text()).text(), schema.text());
    }
}

#[test]
fn another_format_conflicts_unless_nothing_is_checked() {
    let (old, new) = (parsed(Avro, r#""string""#), parsed(Json, "{}"));
    assert_eq!(verdict(&old, &new, Full), "schema-type-changed");
    assert_eq!(verdict(&old, &new, Compatibility::None), "");
}

#[test]
fn modes_and_types_are_read_in_any_case() {
    assert_eq!("backward_transitive".parse(), Ok(BackwardTransitive));
    assert_eq!("Protobuf".parse(), Ok(Protobuf));
    assert!("sideways".parse::<Compatibility>().is_err() && "xml".parse::<SchemaType>().is_err());
}

#[test]
fn a_draft_has_the_fields_of_its_references() {
    let cases = [
        (
            Avro,
            r#"{"type": "record", "name": "Order", "fields": [{"name": "to", "type": "geo.Place"}]}"#,
            (
                "geo.Place",
                r#"{"type": "record", "name": "geo.Place", "fields": [{"name": "city", "type": "string"}]}"#,
            ),
        ),
        (
            Json,
            r#"{"properties": {"to": {"$ref": "place.json"}}}"#,
            (
                "place.json",
                r##"{"$ref": "#/$defs/p", "$defs": {"p": {"properties": {"city": {"type": "string"}}}}}"##,
            ),
        ),
        (
            Protobuf,
            "syntax = 'proto3'; import 'place.proto'; message Order { geo.Place to = 1; } message A {}",
            (
                "place.proto",
                "syntax = 'proto3'; package geo; message Place { string city = 1; }",
            ),
        ),
    ];
    for (kind, text, reference) in cases {
        let schema = parsed_with(kind, text, &[reference]);
        let contract = schema.import("Order").unwrap().into_contract();
        assert_eq!(contract.objects[0].name, "Order");
        assert_eq!(
            contract.objects[0].fields[0].fields[0].name, "city",
            "{kind}"
        );
    }
}
