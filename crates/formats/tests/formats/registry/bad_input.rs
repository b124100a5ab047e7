//! Schemas that are wrong, or made to exhaust the registry. Test threads have a server's 2 MiB of stack.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use contract::Problem;
use formats::registry::Compatibility::{Backward, Full};
use formats::registry::SchemaType::{Avro, Json, Protobuf};
use formats::registry::{Schema, SchemaType, conflicts};

use super::random::Dice;
use super::texts::RICH;
use super::{parsed, references, verdict};

fn refusal(kind: SchemaType, text: &str, named: &[(&str, &str)]) -> Problem {
    Schema::parse(kind, text, &references(named))
        .map(|schema| schema.text().to_owned())
        .unwrap_err()
}

#[test]
fn a_fault_is_named_and_placed() {
    // `§` marks the place.
    let cases = [
        (
            Avro,
            r#"{"type": "record", "name": "R", "fields": [{"name": "a", "type": §"strng"}]}"#,
            "`strng` is not defined",
        ),
        (
            Avro,
            r#"{"type": "record", "name": "R", "fields": [{"name": §"a-b", "type": "int"}]}"#,
            "is not a name",
        ),
        (
            Avro,
            r#"{"type": "record", "name": "R", "fields": [{"name": "a", "type": "int"}, §{"name": "a", "type": "int"}]}"#,
            "two fields",
        ),
        (
            Avro,
            r#"§{"type": "record", "name": "R"}"#,
            "no list of `fields`",
        ),
        (Avro, r#"["int", §"int"]"#, "`int` twice"),
        (Avro, r#"["int", §["long"]]"#, "another union"),
        (
            Avro,
            r#"{"type": "enum", "name": "E", "symbols": ["A"], "default": §"B"}"#,
            "not one of its symbols",
        ),
        (
            Avro,
            r#"{"type": "fixed", "name": "F", "size": §-1}"#,
            "whole number",
        ),
        (Avro, r#"{"type": "int", §"type": "long"}"#, "appears twice"),
        (Avro, "§7", "a type is a name"),
        (
            Json,
            r#"{"properties": {"a/b": {"type": §"text"}}}"#,
            "`type` must be",
        ),
        (Json, r#"{"allOf": [{}, §7]}"#, "a schema is an object"),
        (Json, r#"{"required": §"a"}"#, "a list of names"),
        (
            Json,
            r##"{"items": {"$ref": §"#/nowhere"}}"##,
            "leads nowhere",
        ),
        (
            Json,
            r#"{"$ref": §"other.json"}"#,
            "not among the references",
        ),
        (
            Json,
            r##"{"$defs": {"a": §{"$ref": "#/$defs/a"}}}"##,
            "in a circle",
        ),
        (Json, r#"{"type": §}"#, "cannot be read"),
        (
            Protobuf,
            "message M { optional §Other a = 1; }",
            "not defined",
        ),
        (Protobuf, "message M { optional int32 a = §; }", "expected"),
        (
            Protobuf,
            "import '§other.proto';",
            "not among the references",
        ),
    ];
    for (kind, marked, cause) in cases {
        let problem = refusal(kind, &format!("\n{}", marked.replace('§', "")), &[]);
        let place = format!("line 2, column {}: ", marked.find('§').unwrap() + 1);
        let told = problem.to_string();
        assert!(
            told.starts_with(&place) && told.contains(cause),
            "{marked}\n{told}"
        );
    }
}

#[test]
fn a_fault_in_a_reference_names_the_reference() {
    for (kind, text, other) in [
        (Avro, r#""int""#, "[7]"),
        (Json, r#"{"$ref": "o"}"#, r#"{"type": 7}"#),
        (Protobuf, "import 'o';", "message {"),
    ] {
        let problem = refusal(kind, text, &[("o", other)]);
        assert!(
            problem
                .to_string()
                .starts_with("in the reference `o`: line 1"),
            "{problem}"
        );
    }
    let circle = [("a", "import 'b';"), ("b", "import 'a';")];
    assert_eq!(
        refusal(Protobuf, "import 'a';", &circle).rule,
        "circular-reference"
    );
}

#[test]
fn what_is_too_deep_or_too_large_is_refused() {
    let nested = |open: &str, core: &str, close: &str, depth| {
        format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
    };
    for (kind, text) in [
        (
            Avro,
            nested(r#"{"type":"array","items":"#, r#""int""#, "}", 50_000),
        ),
        (Json, nested(r#"{"not":"#, "{}", "}", 50_000)),
        (Protobuf, nested("message M {", "", "}", 50_000)),
        (
            Protobuf,
            format!("option (a) = {};", nested("{a:", "1", "}", 50_000)),
        ),
        (Protobuf, format!("option (a){} = 1;", ".a".repeat(50_000))),
    ] {
        assert!(
            refusal(kind, &text, &[]).message.contains("levels"),
            "{kind}"
        );
    }
    for kind in SchemaType::ALL {
        assert_eq!(refusal(kind, &"x".repeat(9 << 20), &[]).rule, "too-large");
        assert_eq!(refusal(kind, " \n", &[]).rule, "empty-document");
    }
    let chain: Vec<_> = (0..900)
        .map(|n| (format!("f{n}"), format!("import 'f{}';", n + 1)))
        .collect();
    let chain: Vec<_> = chain
        .iter()
        .map(|(name, text)| (name.as_str(), text.as_str()))
        .collect();
    assert_eq!(refusal(Protobuf, "import 'f0';", &chain).rule, "too-deep");
    for (kind, text) in [
        (
            Avro,
            nested(r#"{"type":"array","items":"#, r#""int""#, "}", 126),
        ),
        (Json, nested(r#"{"items":"#, "{}", "}", 126)),
        (Protobuf, nested("message M {", "", "}", 30)),
    ] {
        let schema = parsed(kind, &text);
        assert_eq!(
            verdict(&schema, &parsed(kind, &schema.normalized()), Full),
            ""
        );
    }
}

/// Each of 1,500 types uses the one before it twice, so written out there would be 2^1500 fields.
#[test]
fn long_chains_of_shared_types_are_compared_to_their_end() {
    let chain = |link: &dyn Fn(usize) -> String| (1..1500).map(link).collect::<String>();
    let schemas = |leaf: &str| {
        let avro = chain(&|n| {
            format!(
                r#",{{"type":"record","name":"T{n}","fields":[{{"name":"a","type":"T{0}"}},{{"name":"b","type":"T{0}"}}]}}"#,
                n - 1
            )
        });
        let json = chain(&|n| {
            format!(
                r##","t{n}":{{"properties":{{"a":{{"$ref":"#/$defs/t{0}"}},"b":{{"$ref":"#/$defs/t{0}"}}}}}}"##,
                n - 1
            )
        });
        let proto = chain(&|n| format!("message T{n} {{ T{0} a = 1; T{0} b = 2; }}", n - 1));
        let scalar = if leaf == "string" { leaf } else { "bool" };
        [
            parsed(
                Avro,
                &format!(
                    r#"[{{"type":"record","name":"T0","fields":[{{"name":"x","type":"{leaf}"}}]}}{avro}]"#
                ),
            ),
            parsed(
                Json,
                &format!(
                    r##"{{"$ref":"#/$defs/t1499","$defs":{{"t0":{{"type":"{leaf}"}}{json}}}}}"##
                ),
            ),
            parsed(
                Protobuf,
                &format!("syntax = 'proto3'; message T0 {{ {scalar} x = 1; }} {proto}"),
            ),
        ]
    };
    for (old, new) in schemas("string").iter().zip(&schemas("boolean")) {
        let found = conflicts(old, new, Backward);
        assert_eq!(found[0].rule, "type-changed", "{}", old.kind());
        assert!(found[0].path.len() < 400);
    }
}

#[test]
fn too_many_combinations_are_a_refusal_and_never_a_yes() {
    let choices: Vec<_> = (0..40)
        .map(|n| format!(r#"{{"anyOf":[{{"required":["a{n}"]}},{{"required":["b{n}"]}}]}}"#))
        .collect();
    let old = parsed(Json, &format!(r#"{{"allOf":[{}]}}"#, choices.join(",")));
    assert_eq!(
        verdict(&old, &parsed(Json, r#"{"required":["c"]}"#), Backward),
        "too-complex"
    );
    let nested = |leaf: &str| {
        let link = |n: usize| {
            format!(
                r##","t{n}":{{"anyOf":[{{"items":{{"$ref":"#/$defs/t{}"}}}},{{"minItems":{n}}}]}}"##,
                n - 1
            )
        };
        let links: String = (1..150).map(link).collect();
        parsed(
            Json,
            &format!(r##"{{"$ref":"#/$defs/t149","$defs":{{"t0":{{"type":"{leaf}"}}{links}}}}}"##),
        )
    };
    assert_eq!(
        verdict(&nested("number"), &nested("integer"), Backward),
        "too-complex"
    );
}

#[test]
fn a_damaged_schema_is_refused_or_reads_itself() {
    let descriptor = STANDARD
        .decode(parsed(Protobuf, RICH).serialized().unwrap())
        .unwrap();
    let avro = br#"{"type":"record","name":"a.R","fields":[{"name":"f","type":["null","R",{"type":"map","values":{"type":"enum","name":"E","symbols":["A"]}}],"default":null}]}"#;
    let json = br##"{"$id":"a/b","properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"anyOf":[{"items":{"$ref":"#"}},{"enum":[1]}]}}}"##;
    let (mut dice, mut accepted) = (Dice::new(), 0);
    for (kind, original) in [
        (Protobuf, &descriptor[..]),
        (Protobuf, RICH.as_bytes()),
        (Avro, &avro[..]),
        (Json, &json[..]),
    ] {
        for _ in 0..400 {
            let mut bytes = original.to_vec();
            bytes[dice.below(original.len())] = dice.pick(original);
            let text = match original == descriptor {
                true => STANDARD.encode(&bytes),
                false => String::from_utf8_lossy(&bytes).into_owned(),
            };
            if let Ok(schema) = Schema::parse(kind, &text, &[]) {
                let again = parsed(kind, schema.text());
                assert_eq!(again.text(), schema.text());
                assert_eq!(verdict(&schema, &again, Full), "");
                accepted += 1;
            }
        }
    }
    assert!(accepted > 100, "{accepted}");
}
