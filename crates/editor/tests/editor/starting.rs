use crate::*;

const DDL: &str = "CREATE TABLE orders (id uuid PRIMARY KEY, total numeric(9,2) NOT NULL);\n";

fn import(session: &mut Session, files: &[(&str, &[u8])]) -> Value {
    for (name, bytes) in files {
        session.add_file((*name).to_owned(), bytes.to_vec());
    }
    ask(session, json!({"ask": "import", "team": "payments"}))
}

#[test]
fn ddl_and_contracts_open_the_same_however_they_were_saved() {
    let session = &mut Session::default();
    let clean = import(session, &[("pasted", DDL.as_bytes())]);
    assert_eq!(read(&clean).owner.as_deref(), Some("payments"));
    assert_eq!(
        edit(session, text(&clean), json!([]))["form"]["fields"][0]["key"],
        true
    );
    for (name, source, expected) in [("a.sql", DDL, text(&clean)), ("a.yaml", ORDERS, ORDERS)] {
        let windows = format!("\u{feff}{}", source.replace('\n', "\r\n"));
        let wide = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
        for bytes in [windows.as_bytes(), &wide] {
            let opened = import(session, &[(name, bytes)]);
            assert_eq!(text(&opened).replace('\r', ""), expected);
        }
    }
}

#[test]
fn what_is_no_schema_is_refused_in_words() {
    for bytes in [
        &b""[..],
        b"Dear colleague",
        b"\x89PNG\0\xff",
        b"CREATE TABLE (",
    ] {
        let answer = import(&mut Session::default(), &[("pasted", bytes)]);
        assert!(answer["refusal"].is_string(), "{answer}");
    }
    assert!(import(&mut Session::default(), &[])["refusal"].is_string());
}

#[test]
fn chosen_models_become_one_contract_each_or_one_together() {
    let session = &mut Session::default();
    let tables = ["a", "b", "c"]
        .map(|name| DDL.replace("orders", name))
        .concat();
    let found = import(session, &[("shop.sql", tables.as_bytes())]);
    assert_eq!(
        found["models"][1],
        json!({"id": "b", "description": "", "field_count": 2})
    );
    let each = ask(
        session,
        json!({"ask": "each", "chosen": [2, 9], "team": "t", "active": true}),
    );
    let only = read(&json!({"text": each["texts"][0]}));
    assert_eq!((&*only.id, only.status.as_str()), ("c", "active"));
    let whole = read(&ask(
        session,
        json!({"ask": "together", "chosen": [0, 2], "team": "t"}),
    ));
    assert_eq!(
        Vec::from_iter(whole.objects.iter().map(|o| &*o.name)),
        ["a", "c"]
    );
}

#[test]
fn a_protobuf_file_finds_its_import_among_the_others() {
    let inner = b"syntax = \"proto3\"; package p; message Place { string city = 1; }";
    let outer =
        b"syntax = \"proto3\"; import \"common/place.proto\"; message Shop { p.Place at = 1; }";
    let files = [("place.proto", &inner[..]), ("shop.proto", outer)];
    let shop = read(&import(&mut Session::default(), &files));
    assert_eq!(shop.objects[0].fields[0].fields[0].name, "city");
}

#[test]
fn a_source_that_is_stored_under_a_chosen_models_name_stays_out() {
    let project = "sources:
- {name: raw, tables: [{name: orders, columns: [{name: a}]}]}
models:
- {name: orders, columns: [{name: a}]}
- {name: refunds, columns: [{name: a}]}
";
    let session = &mut Session::default();
    let found = import(session, &[("schema.yml", project.as_bytes())]);
    assert_eq!(found["models"][2]["id"], "raw_orders");
    let whole = read(&ask(
        session,
        json!({"ask": "together", "chosen": [0, 1], "team": "t"}),
    ));
    assert_eq!(
        Vec::from_iter(whole.objects.iter().map(|o| &*o.name)),
        ["orders", "refunds"]
    );
}
