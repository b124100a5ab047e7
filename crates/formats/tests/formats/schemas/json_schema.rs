use serde_json::json;

use super::*;

fn object(mut schema: serde_json::Value) -> String {
    schema["title"] = "t".into();
    schema.to_string()
}

#[test]
fn reads_types_and_limits() {
    let contract = draft(&object(json!({
        "required": ["id", "note"],
        "properties": {
            "id": {"type": "string", "format": "uuid", "maxLength": 36.0},
            "note": {"type": ["string", "null"], "enum": ["a", null]},
            "at": {"type": "string", "format": "date-time"},
            "old": {"type": "number", "minimum": 0, "exclusiveMinimum": true},
            "new": {"type": "integer", "exclusiveMaximum": 10, "maximum": 20},
            "tags": {"type": "array", "items": {"type": "string"}, "minItems": 1},
            "counts": {"type": "object", "additionalProperties": {"type": "integer"}},
            "either": {"type": ["string", "integer"]},
            "anything": true
        }
    })));
    assert_eq!(
        outline(&contract),
        [
            "t.id string required max 36 chars format uuid",
            "t.note string one of a",
            "t.at timestamp",
            "t.old number > 0",
            "t.new integer < 10",
            "t.tags array<string> min 1 item",
            "t.counts map<string, integer>",
            "t.either integer|string",
            "t.anything",
        ]
    );
}

#[test]
fn follows_references_and_combinations_within_the_file() {
    let contract = draft(&object(json!({
        "$defs": {"a b": {"properties": {"id": {"type": "integer"}}, "required": ["id"]}, "code": {"$anchor": "code", "type": "string"}},
        "allOf": [{"$ref": "#/$defs/a%20b"}, {"required": ["maybe", "kind"], "properties": {
            "child": {"$ref": "#/$defs/a b"},
            "maybe": {"anyOf": [{"$ref": "#code"}, {"type": "null"}]},
            "kind": {"oneOf": [{"const": "x"}, {"const": "y"}]},
            "pay": {"oneOf": [
                {"properties": {"sum": {"type": "number"}, "card": {"type": "string"}}, "required": ["sum", "card"]},
                {"properties": {"sum": {"type": "number"}}, "required": ["sum"]}
            ]}
        }}]
    })));
    assert_eq!(
        outline(&contract),
        [
            "t.child object",
            "t.child.id integer required",
            "t.maybe string",
            "t.kind string required one of x, y",
            "t.pay object",
            "t.pay.sum number required",
            "t.pay.card string",
            "t.id integer required",
        ]
    );
}

#[test]
fn cycles_end() {
    let text = object(json!({
        "$defs": {"a": {"$ref": "#/$defs/b"}, "b": {"allOf": [{"$ref": "#/$defs/a"}]}, "c": {"oneOf": [{"$ref": "#/$defs/c"}, {"type": "string"}]}},
        "properties": {"parent": {"$ref": "#"}, "children": {"type": "array", "items": {"$ref": "#"}}, "a": {"$ref": "#/$defs/a"}, "c": {"$ref": "#/$defs/c"}}
    }));
    assert_eq!(
        outline(&draft(&text)),
        ["t.parent object", "t.children array<object>", "t.a", "t.c"]
    );
}

#[test]
fn alternatives_that_double_at_each_level_are_refused() {
    let level = |n: usize| {
        (
            format!("d{n}"),
            json!({"oneOf": [{"$ref": format!("#/$defs/d{}", (n + 1) % 60)}, {"$ref": format!("#/$defs/d{}", (n + 1) % 60)}]}),
        )
    };
    let text = object(
        json!({"$defs": (0..60).map(level).collect::<serde_json::Value>(), "properties": {"a": {"$ref": "#/$defs/d0"}}}),
    );
    assert_has(&refusal(&text), "more than a contract holds");
}

#[test]
fn says_what_it_leaves_out() {
    let found = notes(&imported(&object(
        json!({"properties": {"a": {"$ref": "https://example.com/a.json"}, "b": {"not": {"const": 1}}}}),
    )));
    assert_has(&found, "not followed: https://example.com/a.json");
    assert_has(&found, "are left out: t.b");
}

#[test]
fn faults_are_named() {
    assert_has(
        &refusal(&object(json!({"properties": {"a": {"minimum": "0"}}}))),
        "`minimum` of `t.a` must be a number",
    );
    assert_has(
        &refusal(&object(json!({"properties": {"a": {}}, "required": "a"}))),
        "`required` of `t` must be a list",
    );
    assert_has(
        &refusal(&object(
            json!({"properties": {"a": {"$ref": "#/$defs/gone"}}}),
        )),
        "`#/$defs/gone` leads nowhere",
    );
    assert_has(
        &refusal(&object(json!({"properties": {"a": {"type": "text"}}}))),
        "`t.a` has the type `text`",
    );
    assert_has(
        &refusal(&object(json!({"properties": {"a": "string"}}))),
        "not an object",
    );
}
