//! Passwords leave a document, and every other byte stays.

use contract::{Position, diff, redact};

use crate::support::{HEAD, contract};

fn redacted(text: &str) -> Option<String> {
    redact(text.as_bytes()).map(|result| String::from_utf8(result.bytes).unwrap())
}

#[test]
fn a_redacted_reading_holds_no_password_and_warns_of_it() {
    let text = format!("{HEAD}description:\n  usage: Read postgres://app:hunter2@db/shop\n");
    let (document, bytes) = contract::read_redacted(text.as_bytes()).unwrap();
    let clean = text.replace("hunter2", "REDACTED");
    assert_eq!(bytes.as_deref(), Some(clean.as_bytes()));
    assert_eq!(document.contract, contract(&clean));
    let last = document.warnings.last().unwrap();
    assert_eq!(last.message, "a password was redacted here");

    let again = contract::read_redacted(clean.as_bytes()).unwrap();
    assert_eq!(again, (contract::read(clean.as_bytes()).unwrap(), None));
}

#[test]
fn only_the_password_is_replaced() {
    for (before, after) in [
        (
            "    password: hunter2  # old\r\n",
            "    password: REDACTED  # old\r\n",
        ),
        (
            "    password: \"hun\\\"ter\" # é\n",
            "    password: \"REDACTED\" # é\n",
        ),
        ("    Password: 'it''s'\n", "    Password: 'REDACTED'\n"),
        ("    password: 123456\n", "    password: \"REDACTED\"\n"),
        (
            "    password: !!str &p two\n      lines\n",
            "    password: !!str &p REDACTED\n",
        ),
        (
            "    password: ${PASSWORD:-hunter2}\n",
            "    password: REDACTED\n",
        ),
        (
            "    privateKey: |\n      line one\n      line two\n    host: h\n",
            "    privateKey: |\n      REDACTED\n    host: h\n",
        ),
        (
            "    auth: {sasl.password: a, client_secret: b}\n",
            "    auth: {sasl.password: REDACTED, client_secret: REDACTED}\n",
        ),
        (
            "    customProperties: [{property: apiKey, value: k}]\n",
            "    customProperties: [{property: apiKey, value: REDACTED}]\n",
        ),
        (
            "    location: postgres://app:p@ss@db:5432/x\n",
            "    location: postgres://app:REDACTED@db:5432/x\n",
        ),
        (
            "    location: jdbc:mysql://db/x?user=a&password=b&ssl=1\n",
            "    location: jdbc:mysql://db/x?user=a&password=REDACTED&ssl=1\n",
        ),
        (
            "    dsn: host=db user=app password=b sslmode=require\n",
            "    dsn: host=db user=app password=REDACTED sslmode=require\n",
        ),
        (
            "    # was sftp://app:old@files\n",
            "    # was sftp://app:REDACTED@files\n",
        ),
    ] {
        let [before, after] =
            [before, after].map(|line| format!("# Größe\n{HEAD}servers:\n  - server: a\n{line}"));
        assert_eq!(redacted(&before).as_ref(), Some(&after));
        assert_eq!(redacted(&after), None);
        assert_eq!(diff(&contract(&before), &contract(&after)).changes, []);
    }
}

#[test]
fn every_format_and_encoding_is_redacted() {
    for text in [
        "kind: DataContract\nuuid: a\npassword: hunter2",
        "dataContractSpecification: 1.2.1\nid: a\nservers: {live: {password: hunter2}}",
        "{\"kind\": \"DataContract\", \"id\": \"a\", \"servers\": [{\"password\": \"hunter2\"}]}",
        "kind: DataContract\nid: a\nx: &shared hunter2\nservers: [{password: *shared}, {password: *shared}]",
        "kind: DataContract\nid: a\ncustomProperties: [{property: db_password, value: hunter2}]",
    ] {
        assert_eq!(redacted(text), Some(text.replace("hunter2", "REDACTED")));
        let wide = |text: &str| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<u8>>()
        };
        assert_eq!(
            redact(&wide(text)).unwrap().bytes,
            wide(&text.replace("hunter2", "REDACTED"))
        );
    }
}

#[test]
fn each_warning_gives_the_place_and_not_the_password() {
    let warnings = redact("id: é\nservers: [{pwd: aaaa, token: bbbb}]".as_bytes())
        .unwrap()
        .warnings;
    let places: Vec<_> = warnings
        .iter()
        .map(|warning| warning.position.unwrap())
        .collect();
    assert_eq!(
        places,
        [
            Position {
                line: 2,
                column: 17
            },
            Position {
                line: 2,
                column: 30
            }
        ]
    );
    assert!(!format!("{warnings:?}").contains("aaaa"));
}

#[test]
fn a_field_named_password_and_a_placeholder_are_no_secret() {
    for text in [
        "users: {password: string, token: string}",
        "kind: DataContract\nschema: [{name: users, properties: {password: text}, quality: [{query: SELECT 1 WHERE password=login}]}]",
        "name: users\nschema: {password: string}\nsemantics: {password: The hash.}",
        "dataContractSpecification: 1.2.1\nmodels: {users: {fields: {password: {type: string}}}}",
        "kind: DataContract\nschema: [{name: users, properties: [{name: password, examples: [{password: x}]}]}]",
        "kind: DataContract\nservers: [{password: '${DB_PASSWORD}', location: 'https://app:${PASS}@example.com:8443/a@b'}]",
        "kind: DataContract\nservers: [{password: , host: 'https://example.com:443?by=team@example.com'}]",
    ] {
        assert_eq!(redacted(text), None, "{text}");
    }
}
