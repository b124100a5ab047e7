use formats::import::Format;

use super::*;

pub const SAMPLES: [(Format, &str); 6] = [
    (
        Format::Avro,
        "{\"type\": \"record\", \"name\": \"t\",\n \"fields\": [{\"name\": \"a\", \"type\": \"int\", \"doc\": \"Größe\"}]}\n",
    ),
    (
        Format::JsonSchema,
        "{\"title\": \"t\",\n \"properties\": {\"a\": {\"type\": \"integer\", \"description\": \"Größe\"}}}\n",
    ),
    (
        Format::JsonSchema,
        "title: t\ntype: object\nproperties:\n  a:\n    description: Größe\n",
    ),
    (
        Format::Protobuf,
        "/* a: b */\nsyntax = \"proto3\";\nmessage t {\n  // Größe\n  int32 a = 1;\n}\n",
    ),
    (
        Format::Sql,
        "-- a: b\ncreate table t (\n  a int -- Größe\n);\n",
    ),
    (
        Format::Dbt,
        "---\nmodels:\n- name: t\n  columns:\n  - name: a\n    description: Größe\n",
    ),
];

#[test]
fn every_format_reads_the_same_however_it_was_saved() {
    for (format, text) in SAMPLES {
        let clean = imported(text);
        assert_eq!(clean.format, format);
        let clean = clean.into_contract();
        assert_eq!(field(&clean, "t.a").description.as_deref(), Some("Größe"));
        let utf16 = format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for saved in [
            format!("\u{feff}{text}").into(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.trim().into(),
            format!("\n\n{text}").into(),
            utf16,
        ] {
            let saved: Vec<u8> = saved;
            let found = import(&saved, &Source::named("wrong.txt")).unwrap_or_else(|problem| {
                panic!("{problem}: {:?}", String::from_utf8_lossy(&saved))
            });
            assert_eq!(found.into_contract(), clean);
        }
    }
}

#[test]
fn a_contract_is_not_taken_for_a_schema() {
    for text in [
        SHOP,
        "message:\n  id: string\n",
        "create table:\n  id: string\n",
        "models:\n  id: string\n",
        "properties:\n  id: string\n",
        r#"{"$schema": "x", "kind": "DataContract"}"#,
    ] {
        assert_eq!(
            Format::detect(text.as_bytes(), "a.yaml"),
            Format::Contract,
            "{text}"
        );
    }
}

#[test]
fn the_name_decides_where_the_content_does_not() {
    assert_eq!(
        Format::detect(b"CREAT TABLE t (a int)", "t.SQL"),
        Format::Sql
    );
    assert_has(
        &import(b" \n", &Source::named("t.proto"))
            .unwrap_err()
            .message,
        "empty",
    );
}

#[test]
fn stray_text_is_named_as_the_cause() {
    let [(_, avro), _, _, (_, proto), (_, sql), _] = SAMPLES;
    for (text, cause) in [
        (
            format!("{sql};\n<<<<<<< HEAD\n=======\n>>>>>>> main\n"),
            "line 6, column 1: the file holds an unresolved merge conflict",
        ),
        (format!("```sql\n{sql}```\n"), "remove the ``` lines"),
        (sql.replace("a int", "\u{1b}[32ma int"), "colour codes"),
        (proto.replace("int32 a", "int32\u{a0}a"), "no-break space"),
        (avro.replace("\"int\"", "“int”"), "curly quotes"),
        (
            avro.replace("Größe", "\\u0000"),
            "line 2, column 56: the JSON cannot be read: this text holds a NUL",
        ),
    ] {
        assert_has(&refusal(&text), cause);
    }
}
