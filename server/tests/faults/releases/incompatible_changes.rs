//! The comparison of OpenAPI documents catches each kind of break, and no addition.

use serde_json::{Value, json};

use super::compatibility::breaks;

fn document() -> Value {
    let content = |name| json!({"application/json": {"schema": {"$ref": format!("#/components/schemas/{name}")}}});
    json!({
        "security": [{"token": []}],
        "paths": {"teams": {
            "get": {"security": [{}], "responses": {"200": {}}},
            "post": {
                "operationId": "create",
                "parameters": [{"name": "limit", "in": "query", "schema": {"type": "integer", "maximum": 50}}],
                "requestBody": {"content": content("New")},
                "responses": {"201": {"content": content("Team")}, "409": {}},
            },
        }},
        "components": {"schemas": {
            "Kind": {"type": "string", "enum": ["plain", "platform"]},
            "New": {"type": "object", "required": ["slug"], "properties": {
                "slug": {"type": "string"},
                "name": {"type": ["string", "null"]},
                "kind": {"oneOf": [{"type": "null"}, {"$ref": "#/components/schemas/Kind"}]},
            }},
            "Named": {"type": "object", "required": ["slug"], "properties": {"slug": {"type": "string"}}},
            "Team": {"allOf": [{"$ref": "#/components/schemas/Named"}, {"type": "object", "properties": {
                "since": {"type": ["string", "null"], "format": "date-time"},
                "sizes": {"type": "array", "items": {"type": "integer"}},
                "parts": {"type": "array", "items": {"$ref": "#/components/schemas/Team"}},
            }}]},
        }},
    })
}

/// A line is a place, its new value or `-` to remove it, and the words of the complaint.
const CHANGES: &str = r#"
/paths/teams | - | post teams: is gone
/paths/teams/get | - | get teams: is gone
/paths/teams/get/security | - | now needs a token
POST/operationId | "add" | another operationId
POST/parameters | [] | parameter "limit": is gone
POST/parameters/0/required | true | parameter "limit" is now required
POST/parameters/1 | {"name": "team", "in": "query", "required": true} | parameter "team" is now required
POST/parameters/0/schema/type | "boolean" | no longer takes integer
POST/parameters/0/schema/maximum | 20 | its maximum changed
POST/requestBody/required | true | a body is now required
POST/requestBody/content | {"text/plain": {}} | body: application/json is gone
POST/responses/201 | - | answer 201: is gone
POST/responses/201/content | - | answer 201: application/json is gone
#/New/properties/name | - | name: is gone
#/New/properties/name/type | "string" | name: no longer takes null
#/New/required/1 | "name" | name is now required
#/New/properties/slug/minLength | 3 | its minLength changed
#/New/properties/slug/pattern | "^a" | its pattern changed
#/New/properties/slug/enum | ["a"] | its enum changed
#/Kind/enum | ["plain"] | kind: the word "platform" is gone
#/Named/properties/slug | - | answer 201: slug: is gone
#/Named/required | [] | slug may now be missing
#/Named/properties/slug/type | ["string", "null"] | slug: may now be null
#/Team/allOf/1/properties/since/format | "date" | since: its format changed
#/Team/allOf/1/properties/sizes/items/type | "number" | sizes: []: may now be number
/paths/people | {"get": {}} |
/paths/teams/put | {} |
POST/summary | "Reworded" |
POST/security | [{}] |
POST/parameters/1 | {"name": "team", "in": "query"} |
POST/parameters/0/schema/maximum | 500 |
POST/parameters/0/schema/type | "number" |
POST/responses/429 | {} |
POST/responses/409 | - |
#/New/properties/colour | {"type": "string"} |
#/New/required | [] |
#/Kind/enum/2 | "governance" |
#/Named/properties/colour | {"type": "string"} |
#/Team/allOf/1/required | ["since"] |
#/Team/allOf/1/properties/since/type | "string" |
"#;

#[test]
fn each_kind_of_break_is_caught_and_no_addition() {
    let old = document();
    for line in CHANGES.trim().lines() {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        let [place, value, complaint] = cells[..] else {
            panic!("{line}")
        };
        let place = place
            .replace("POST", "/paths/teams/post")
            .replace('#', "/components/schemas");
        let (parent, key) = place.rsplit_once('/').unwrap();
        let mut new = old.clone();
        match (new.pointer_mut(parent).unwrap(), value) {
            (Value::Object(parent), "-") => drop(parent.remove(key).unwrap()),
            (Value::Array(parent), _) => parent.push(value.parse().unwrap()),
            (parent, _) => parent[key] = value.parse().unwrap(),
        }
        let found = breaks(&old, &new).join("\n");
        assert_eq!(found.is_empty(), complaint.is_empty(), "{line}\n{found}");
        assert!(found.contains(complaint), "{line}\n{found}");
    }
}
