//! Files as people save them, and input that must be refused with its cause.

use contract::{Format, Position, Value, decode, lint, read, yaml};

use crate::support::{HEAD, contract, refusal, with_fields, with_keys};

const BINS: &str = include_str!("fixtures/bins.odcs.yaml");

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let json = yaml::to_json(&yaml::parse_value(BINS).unwrap());
    let marked = format!("\u{feff}{BINS}");
    for bytes in [
        marked.clone().into_bytes(),
        BINS.replace('\n', "\r\n").into_bytes(),
        BINS.replace('\n', "\r").into_bytes(),
        utf16(&marked.replace('\n', "\r\n"), u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        format!("---\n{BINS}").into_bytes(),
        format!("%YAML 1.2\n# A comment\n---\n{BINS}...\n").into_bytes(),
        format!("{BINS}---\n").into_bytes(),
        json.replace("  \"", "\t\"")
            .replace("mm\\n\"", "mm\\n\"\t")
            .into_bytes(),
        json.replace('\n', "").into_bytes(),
    ] {
        let document = read(&bytes).unwrap();
        assert_eq!(
            document.contract,
            contract(BINS),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
        assert_eq!(
            (document.format, document.warnings),
            (Format::Odcs3, Vec::new())
        );
    }
}

#[test]
fn decoding_drops_only_the_byte_order_mark() {
    assert_eq!(decode(b"\xEF\xBB\xBFa: 1\r\n").unwrap(), "a: 1\r\n");
    assert_eq!(
        decode(&utf16("\u{feff}å: 🙂", u16::to_be_bytes)).unwrap(),
        "å: 🙂"
    );
}

#[test]
fn no_encoding_is_guessed() {
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let problem = read(&utf16(BINS, to_bytes)).unwrap_err();
        assert_eq!(problem.position.unwrap().line, 1);
        assert!(problem.hint.unwrap().contains("--encoding"));
    }
    let problem = decode(b"a: 1\nb: caf\xE9").unwrap_err();
    assert_eq!(problem.position.unwrap().line, 2);
    assert!(problem.hint.unwrap().contains("--encoding NAME"));
    let cut_off = utf16("\u{feff}a: 1\nb: 🙂", u16::to_le_bytes);
    let problem = decode(&cut_off[..cut_off.len() - 2]).unwrap_err();
    assert_eq!(problem.position, Some(Position { line: 2, column: 4 }));
}

#[test]
fn scalars_stay_as_written() {
    let read = contract(
        "kind: DataContract\nid: 007\nversion: 1.10\nschema: [{name: t, properties: [{name: on}, {name: no}, {name: 2024}, {name: True}, {name: 1.50}]}]",
    );
    assert_eq!(
        (read.id.as_str(), read.version.as_deref()),
        ("007", Some("1.10"))
    );
    let paths: Vec<String> = read.fields().into_iter().map(|at| at.path).collect();
    assert_eq!(paths, ["t.on", "t.no", "t.2024", "t.True", "t.1.50"]);
    let keyed = contract("t: {on: string, no: int, 2024: date, null: bool}");
    let names: Vec<&str> = keyed.objects[0]
        .fields
        .iter()
        .map(|field| field.name.as_str())
        .collect();
    assert_eq!(names, ["on", "no", "2024", "null"]);
}

#[test]
fn anchors_and_merge_keys_are_filled_in() {
    let merged = with_fields(
        "&money {name: net, logicalType: number, required: yes}, &noted {name: note, description: A, required: false},
         {name: gross, <<: [*money, *noted]}, {<<: *money, name: tax, required: no}",
    );
    let spelled = with_fields(
        "{name: net, logicalType: number, required: true}, {name: note, description: A},
         {name: gross, logicalType: number, required: true, description: A}, {name: tax, logicalType: number}",
    );
    assert_eq!(merged, spelled);
}

#[test]
fn each_refusal_names_its_cause_and_place() {
    let policy = |name: &str, value: &str| {
        format!("{HEAD}customProperties:\n- property: {name}\n  value: {value}\n")
    };
    let cases: [(Vec<u8>, &str, &str, _); 33] = [
        (
            "```yaml\nid: a\n```\n".into(),
            "syntax",
            "code fence",
            Some((1, 1)),
        ),
        (
            "// Orders\n{\n  \"id\": \"a\"\n}".into(),
            "syntax",
            "comments",
            Some((1, 1)),
        ),
        (
            "id:\u{a0}a\nname: b\n".into(),
            "syntax",
            "no-break space",
            Some((1, 4)),
        ),
        (
            "name: b\nid:\u{a0}a\nversion: 1\n".into(),
            "syntax",
            "no-break space",
            Some((2, 4)),
        ),
        (
            "id: a\nschema:\n- name:\u{a0}t\n".into(),
            "syntax",
            "no-break space",
            Some((3, 8)),
        ),
        (
            "id: a\nschema:\n  -\u{a0}name: t\n".into(),
            "syntax",
            "no-break space",
            Some((3, 4)),
        ),
        ("".into(), "empty-document", "empty", None),
        ("# only\n---\n".into(), "empty-document", "empty", None),
        (
            "id: a\nschema:\n\t- name: t\n".into(),
            "tab-indentation",
            "tab",
            Some((3, 1)),
        ),
        (
            "id: a\nschema:\n  - name: t\n\tproperties: []\n".into(),
            "tab-indentation",
            "tab",
            Some((4, 1)),
        ),
        (
            "id: a\nschema:\n\u{a0}\u{a0}a: string\n".into(),
            "syntax",
            "no-break space",
            Some((3, 1)),
        ),
        (
            "id: a\nname: b\nid: c\n".into(),
            "duplicate-key",
            "line 1",
            Some((3, 1)),
        ),
        (
            "{\"id\": 1, \"id\": 2}".into(),
            "duplicate-key",
            "`id`",
            Some((1, 11)),
        ),
        (
            format!("{HEAD}---\n{HEAD}").into(),
            "several-documents",
            "several",
            Some((6, 1)),
        ),
        (
            "id: a\n<<<<<<< HEAD\nname: b\n=======\n".into(),
            "syntax",
            "merge conflict",
            Some((2, 1)),
        ),
        (
            "id: a\nname: b: c\n".into(),
            "syntax",
            "invalid YAML",
            Some((2, 8)),
        ),
        (
            "id: {{ name }}\n".into(),
            "syntax",
            "key must be text",
            Some((1, 6)),
        ),
        (
            "a: &a [*a]\n".into(),
            "alias-expansion",
            "contains it",
            Some((1, 8)),
        ),
        (
            b"id: a\nname: caf\xE9\n".into(),
            "bad-encoding",
            "0xE9",
            Some((2, 10)),
        ),
        (
            "id: a\nname: b\0\n".into(),
            "nul-character",
            "NUL",
            Some((2, 8)),
        ),
        (
            "id: \"a\\0\"\n".into(),
            "nul-character",
            "NUL",
            Some((1, 5)),
        ),
        (
            "{\"\\u0000\": 1}".into(),
            "nul-character",
            "NUL",
            Some((1, 2)),
        ),
        (
            "Dear team, hello.".into(),
            "not-a-contract",
            "plain text",
            Some((1, 1)),
        ),
        (
            "apiVersion: apps/v1\nkind: Deployment\n".into(),
            "not-a-contract",
            "`Deployment`",
            Some((1, 1)),
        ),
        (
            "{\"name\": \"app\", \"version\": \"1.0.0\", \"scripts\": {\"test\": \"jest\"}}".into(),
            "not-a-contract",
            "no `schema`",
            Some((1, 1)),
        ),
        (
            "{type: record, name: a, fields: []}".into(),
            "not-a-contract",
            "Avro",
            Some((1, 1)),
        ),
        (
            "kind: DataContract\nversion: 1.0.0\n".into(),
            "missing-id",
            "no `id`",
            Some((1, 1)),
        ),
        (
            format!("{HEAD}schema:\n- name: t\n  properties:\n  - required: true\n").into(),
            "missing-name",
            "`t`",
            Some((8, 5)),
        ),
        (
            format!("{HEAD}schema:\n- name: t\n  properties:\n  - name: a\n  - name: a\n").into(),
            "duplicate-field",
            "`t.a`",
            Some((9, 11)),
        ),
        (
            format!("{HEAD}schema:\n- name: t\n- name: t\n").into(),
            "duplicate-object",
            "line 6",
            Some((7, 9)),
        ),
        (
            policy("noticePeriod", "14").into(),
            "invalid-policy",
            "`14`",
            Some((7, 10)),
        ),
        (
            policy("migrationWindow", "-3 days").into(),
            "invalid-policy",
            "duration",
            Some((7, 10)),
        ),
        (
            policy("onSilence", "procede").into(),
            "invalid-policy",
            "`procede`",
            Some((7, 10)),
        ),
    ];
    for (bytes, rule, cause, place) in cases {
        let problem = refusal(&bytes);
        let context = format!("{problem:?} for {}", String::from_utf8_lossy(&bytes));
        assert_eq!(problem.rule, rule, "{context}");
        assert!(problem.message.contains(cause), "{context}");
        assert_eq!(
            problem.position,
            place.map(|(line, column)| Position { line, column }),
            "{context}"
        );
        assert!(lint(&bytes).contains(&problem), "{context}");
    }
    assert_eq!(
        refusal("id: a\nid: b").to_string(),
        "line 2, column 1: duplicate key `id`: it is already set on line 1"
    );
}

#[test]
fn a_no_break_space_in_prose_is_kept() {
    assert_eq!(
        with_keys("description: Note:\u{a0}net")
            .terms
            .purpose
            .as_deref(),
        Some("Note:\u{a0}net")
    );
}

#[test]
fn a_quoted_bound_is_still_a_number() {
    assert_eq!(
        contract("name: t\nschema: [{name: a, min: '1.0'}]"),
        contract("name: t\nschema: [{name: a, min: 1.0}]")
    );
}

#[test]
fn the_id_is_the_name_if_there_is_none() {
    assert_eq!(contract("kind: DataContract\nname: Orders").id, "Orders");
}

#[test]
fn a_contract_without_a_schema_is_accepted_with_a_warning() {
    let warnings = read(include_bytes!("fixtures/bare.odcs.yaml"))
        .unwrap()
        .warnings;
    assert_eq!(
        warnings
            .iter()
            .map(|warning| warning.rule)
            .collect::<Vec<_>>(),
        ["no-schema"]
    );
}

#[test]
fn personal_data_is_declared_by_flag_classification_or_tag() {
    let pii = |keys: &str| {
        with_fields(&format!("{{name: a, {keys}}}")).objects[0].fields[0]
            .pii
            .clone()
            .map(|pii| pii.category)
    };
    assert_eq!(
        pii("customProperties: [{property: pii, value: 'yes'}]"),
        Some(None)
    );
    assert_eq!(
        pii("customProperties: [{property: PII, value: email}]"),
        Some(Some("email".into()))
    );
    assert_eq!(pii("classification: PII-High"), Some(None));
    assert_eq!(pii("classification: personal data"), Some(None));
    assert_eq!(pii("tags: [gdpr, 'pii:phone']"), Some(Some("phone".into())));
    for keys in [
        "classification: restricted",
        "tags: ['pii:false']",
        "tags: [no_pii, personal-loans]",
        "tags: [pii], customProperties: [{property: pii, value: false}]",
    ] {
        assert_eq!(pii(keys), None, "{keys}");
    }
}

#[test]
fn a_servers_password_never_reaches_the_model() {
    let server = with_keys("servers: [{server: a, type: api, location: 'https://app:hunter2@example.com/x', password: hunter2, token: '${TOKEN}'}]")
        .servers
        .remove(0);
    assert_eq!(
        server.location,
        [(
            "location".into(),
            Value::Text("https://app:REDACTED@example.com/x".into())
        )]
    );
    assert_eq!(
        server.extra.keys,
        [("token".into(), Value::Text("${TOKEN}".into()))]
    );
}
