//! A file has one encoding, which its mark, the user or the contract states. None is guessed.

use contract::Contract;
use encoding_rs::{SHIFT_JIS, UTF_16LE, WINDOWS_1252};
use sources::Error;

use crate::support::*;

const CSV: &str = "id,note\n1,plain\n2,Größe\n";
const LINES: &str = "{\"id\":1}\n{\"id\":2}\n{\"id\":3,\"note\":\"Größe\"}\n";

/// It passes only if the text was read rightly.
fn with_servers(servers: &str) -> Contract {
    contract(&format!(
        "servers: [{servers}]
schema:
  - name: t
    properties: [{{name: id}}, {{name: note}}]
    quality: [{{type: sql, query: \"SELECT COUNT(*) FROM t WHERE note = 'Größe'\", mustBe: 1}}]"
    ))
}

fn western(text: &str) -> Vec<u8> {
    WINDOWS_1252.encode(text).0.into()
}

fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_file_without_a_mark_is_read_only_in_the_encoding_that_is_named() {
    let (folder, contract) = (Folder::new(), with_servers(""));
    for (name, bytes, encoding, why) in [
        ("t.csv", western(CSV), WINDOWS_1252, "line 3 is not UTF-8"),
        (
            "t.jsonl",
            western(LINES),
            WINDOWS_1252,
            "line 3 is not UTF-8",
        ),
        ("t.csv", wide(CSV), UTF_16LE, "line 1 is not text"),
        ("t.jsonl", wide(LINES), UTF_16LE, "line 1 is not text"),
    ] {
        let (source, mut options) = (folder.write(name, bytes), options());
        let error = check(&contract, &source, &options).unwrap_err().to_string();
        assert_has(&error, why);
        assert_has(&error, "--encoding");
        options.source.encoding = Some(encoding);
        let outcome = check(&contract, &source, &options).unwrap();
        assert_eq!(outcome.passed(), Some(true), "{name}: {outcome:#?}");
    }
}

#[test]
fn a_mark_wins_over_the_named_encoding() {
    let (folder, mut options) = (Folder::new(), options());
    options.source.encoding = Some(WINDOWS_1252);
    let marked = format!("\u{feff}{CSV}");
    for bytes in [wide(&marked), marked.into_bytes()] {
        let outcome = check(&with_servers(""), &folder.write("t.csv", bytes), &options);
        assert_eq!(outcome.unwrap().passed(), Some(true));
    }
}

#[test]
fn one_line_in_another_encoding_is_found_however_late_it_comes() {
    let early = format!("id,note\n{}", "1,Größe\n".repeat(300_000));
    let mixed = [early.into_bytes(), western("2,Größe\n")].concat();
    let error = check_file(&with_servers(""), "t.csv", mixed).unwrap_err();
    assert_has(&error.to_string(), "line 300002 is not UTF-8");

    let (folder, mut options) = (Folder::new(), options());
    options.source.encoding = Some(WINDOWS_1252);
    let mixed = folder.write("t.csv", [western(CSV), "3,Köln\n".into()].concat());
    let error = check(&with_servers(""), &mixed, &options).unwrap_err();
    assert_has(&error.to_string(), "line 4 is UTF-8, not windows-1252");

    options.source.encoding = Some(SHIFT_JIS);
    let cut_off = folder.write("t.csv", b"id,note\n1,\x82");
    let error = check(&with_servers(""), &cut_off, &options).unwrap_err();
    assert_has(&error.to_string(), "line 2 is not Shift_JIS");
}

#[test]
fn a_contracts_server_may_state_the_encoding() {
    let folder = Folder::new();
    let source = folder.write("t.csv", western(CSV));
    let stating = |name: &str| {
        with_servers(&format!(
            "{{server: exports, type: local, path: '{source}', format: csv, encoding: {name}}}"
        ))
    };
    let outcome = check(&stating("latin1"), &source, &options()).unwrap();
    assert_eq!(outcome.passed(), Some(true));
    match check(&stating("runes"), &source, &options()) {
        Err(Error::Unclear { message, .. }) => assert_has(&message, "`runes` is not an encoding"),
        other => panic!("{other:?}"),
    }
    let mut options = options();
    options.source.encoding = Some(WINDOWS_1252);
    let outcome = check(&stating("utf-8"), &source, &options).unwrap();
    assert_eq!(outcome.passed(), Some(true));
}

#[test]
fn one_servers_encoding_is_not_taken_for_a_file_that_may_be_anothers() {
    let contract = with_servers(
        "{server: a, type: local, path: a.csv, format: csv, encoding: shift_jis},
         {server: b, type: local, path: b.csv, format: csv}",
    );
    let error = check_file(&contract, "t.csv", CSV).unwrap_err();
    assert_has(&error.to_string(), "differ in their `encoding`");
}
