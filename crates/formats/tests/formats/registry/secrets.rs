//! Secrets and personal examples in what a registry stores.

use formats::registry::annotations::Annotations;
use formats::registry::{Schema, SchemaType};

const SCRAMBLED: &str = concat!("Xq7z", "Lm29a");

#[test]
fn other_teams_get_only_the_known_parameters_of_a_rule_that_encrypts() {
    let annotations = |token: &str, unknown: &str| -> Annotations {
        let params = serde_json::json!({
            "encrypt.kek.name": "kek1",
            "encrypt.kms.type": "hcvault",
            "encrypt.kms.key.id": "https://vault.example.com/transit/keys/a1b2c3d4e5",
            "preserve.source.fields": "true",
            "token.id": token,
            "app.role.secret.id": token,
            "jwt": unknown,
        });
        let rule = serde_json::json!({"name": "a", "type": "ENCRYPT", "params": params});
        let all = serde_json::json!({
            "metadata": {"properties": {"token.id": token}},
            "ruleSet": {"domainRules": [rule]},
        });
        serde_json::from_value(all).unwrap()
    };
    let whole = annotations(SCRAMBLED, "sunshine");
    assert_eq!(whole.concealed(), annotations("REDACTED", "REDACTED"));
    assert_eq!(whole.effect(), annotations("hunter2", "sunshine").effect());
    assert_ne!(whole.effect(), annotations(SCRAMBLED, "moonlight").effect());
}

#[test]
fn a_protobuf_file_loses_the_secrets_and_examples_in_its_options() {
    let file = |secret: &str, example: &str, number: u8| {
        let text = format!(
            r#"syntax = "proto3"; import "confluent/meta.proto"; import "google/protobuf/descriptor.proto";
            message Hint {{ repeated string examples = 1; int32 example = 2; string pattern = 3; }}
            extend google.protobuf.FieldOptions {{ Hint hint = 50001; }}
            message User {{
              option (confluent.message_meta) = {{ doc: "password: {secret}" }};
              string password = 1 [(confluent.field_meta) = {{
                doc: "A \"hash\", at postgres://app:{secret}@db", params: [{{key: "db.password", value: "{secret}"}}] }}];
              string example = 2 [(hint) = {{ examples: ["{example}", "{example}"], example: {number}, pattern: "a://b:c@d" }}];
            }}"#
        );
        let schema = Schema::parse(SchemaType::Protobuf, &text, &[]).unwrap();
        schema.text().to_owned()
    };
    let clean = contract::redact_protobuf(&file("hunter2", "ann", 7)).unwrap();
    assert_eq!(clean, file("REDACTED", "ann", 7));
    assert_eq!(contract::redact_protobuf(&clean), None);
    let hidden = contract::pii::hide_all_examples(clean.as_bytes()).unwrap();
    let expected = file("REDACTED", "HIDDEN", 9).replace("example: 9", "example: 0");
    assert_eq!(String::from_utf8(hidden).unwrap(), expected);
}

#[test]
fn a_schema_loses_the_default_of_a_password_and_stays_valid() {
    let avro = r#"{"type": "record", "name": "Job", "fields": [
        {"name": "password", "type": "string", "default": "§"},
        {"name": "api_key", "default": "§",
         "type": [{"type": "string", "connect.default": "§"}, "null"]},
        {"name": "db", "default": {"pwd": "§", "secret_key": "¶"},
         "type": {"type": "record", "name": "Db", "fields": [
            {"name": "pwd", "type": "string"},
            {"name": "secret_key", "default": "¶", "type": {"type": "fixed", "name": "K", "size": 9}}]}},
        {"name": "batch", "type": "string", "default": "¶"},
        {"name": "old_password", "type": "string", "default": "unset"}]}"#;
    let json = r#"{"type": "object", "properties": {
        "name": {"type": "string", "default": "¶"},
        "password": {"type": ["string", "null"], "default": "§"},
        "db": {"default": {"password": "§"},
               "properties": {"apiKey": {"anyOf": [{"type": "string", "default": "§"}]}}}}}"#;
    for (kind, text) in [(SchemaType::Avro, avro), (SchemaType::Json, json)] {
        let with = |secret: &str| {
            let text = text.replace('§', secret).replace('¶', SCRAMBLED);
            Schema::parse(kind, &text, &[]).unwrap().text().to_owned()
        };
        let clean = contract::redact_schema(&with(SCRAMBLED)).unwrap();
        assert_eq!(clean, with("REDACTED"));
        assert_eq!(contract::redact_schema(&clean), None);
    }
}
