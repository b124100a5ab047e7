use crate::support::{Folder, ORDERS};

fn misspelt() -> String {
    ORDERS.replace("required:", "requird:")
}

#[test]
fn a_warning_shows_its_place_and_fails_only_when_strict() {
    let folder = Folder::with(&[("a.yaml", &misspelt())]);
    folder
        .run("lint a.yaml")
        .exits(0)
        .prints("--> a.yaml:11:42")
        .prints("11 |       - {name: id,")
        .prints(" ^^^^^^^\n")
        .prints("did you mean `required`?")
        .prints("1 warning in 1 file");
    folder.run("lint a.yaml --strict").exits(1);
}

#[test]
fn every_format_of_report_has_the_place() {
    let folder = Folder::with(&[("a,b.yaml", &misspelt().replace("name: note", "name: id"))]);
    let report = folder.run("lint a,b.yaml --format json").exits(1).json();
    assert_eq!(report["passed"], false);
    let problem = &report["problems"][1];
    assert_eq!(
        serde_json::json!([
            problem["file"],
            problem["line"],
            problem["column"],
            problem["rule"],
            problem["severity"]
        ]),
        serde_json::json!(["a,b.yaml", 12, 16, "duplicate-field", "error"])
    );
    folder
        .run("lint a,b.yaml --format github")
        .exits(1)
        .prints("::error file=a%2Cb.yaml,line=12,col=16,title=duplicate-field::")
        .prints("%0Adid you mean");
    folder
        .run("lint a,b.yaml --format markdown")
        .exits(1)
        .prints("### 1 error and 1 warning in 1 file")
        .prints("| error | `a,b.yaml:12:16` |");
}

#[test]
fn a_folder_gives_its_contracts_and_passes_over_other_files() {
    let others = [
        ("c/ci.yml", "on: push\n"),
        ("c/pod.yaml", "apiVersion: v1\nkind: Pod\n"),
        ("c/package.json", r#"{"name": "x", "version": "1.0.0"}"#),
        (
            "c/dbt_project.yml",
            "name: shop\nprofile: shop\nmodels: {shop: {+materialized: view}}\n",
        ),
        ("c/.git/x.yaml", "{"),
    ];
    let folder = Folder::with(&others);
    folder.run("lint c").cannot_tell("no contract under `c`");
    folder.write("c/deep/orders.yaml", ORDERS);
    folder
        .run("lint c")
        .exits(0)
        .prints("No problems in 1 file");
    folder.write("c/broken.yaml", format!("{ORDERS}\t- x"));
    folder.run("lint c").exits(1).prints("broken.yaml:13");
}

#[test]
fn a_missing_file_cannot_be_told_and_a_broken_one_is_invalid() {
    let folder = Folder::with(&[("empty.yaml", "")]);
    folder.write("latin1.yaml", b"id: gr\xf6sse\n");
    folder
        .run("lint gone.yaml")
        .cannot_tell("cannot read `gone.yaml`: no such file");
    folder
        .run("lint empty.yaml latin1.yaml")
        .exits(1)
        .prints("empty")
        .prints("latin1.yaml:1:7");
}

#[test]
fn a_file_in_another_encoding_is_read_once_that_is_named() {
    let text = "CREATE TABLE t (\n  größe int\n);";
    let folder = Folder::with(&[("plain.sql", text)]);
    let western = text.chars().map(|letter| letter as u8);
    folder.write("western.sql", Vec::from_iter(western));
    let wide = text.encode_utf16().flat_map(u16::to_le_bytes);
    folder.write("wide.sql", Vec::from_iter(wide));
    for (file, line, encoding) in [("western.sql", 2, "latin1"), ("wide.sql", 1, "utf-16le")] {
        let run = folder.run(&format!("lint {file}")).exits(1);
        run.prints(&format!("{file}:{line}:")).prints("--encoding");
        let named = format!("import {file} --encoding {encoding}");
        folder.run(&named).exits(0).prints("name: größe");
    }
    folder
        .run("import western.sql --encoding utf-8")
        .cannot_tell("western.sql:2:5");
    folder
        .run("import plain.sql --encoding runes")
        .exits(2)
        .tells("`runes` is not an encoding");
}

#[test]
fn a_named_encoding_neither_garbles_nor_hides_a_file_in_utf_8() {
    let contract = |id: &str| {
        format!(
            "apiVersion: v3.1.0\nkind: DataContract\nid: {id}\nversion: 1.0.0\nstatus: active\n"
        )
    };
    // An odd and an even number of bytes, since only the one is valid UTF-16.
    for id in ["a", "ab"] {
        let folder = Folder::with(&[("plain.yaml", &contract(id))]);
        let wide = contract("b");
        let wide = wide.encode_utf16().flat_map(u16::to_le_bytes);
        folder.write("wide.yaml", Vec::from_iter(wide));
        let run = folder.run("lint . --encoding utf-16le");
        run.cannot_tell("the file is UTF-8, not UTF-16LE");
    }
    let folder = Folder::with(&[("plain.sql", "CREATE TABLE t (\n  größe int\n);")]);
    folder.write(
        "mixed.sql",
        b"CREATE TABLE t (gr\xf6 int,\n  k\xc3\xb6ln int);",
    );
    for file in ["plain.sql", "mixed.sql"] {
        let run = folder.run(&format!("import {file} --encoding latin1"));
        run.cannot_tell("line 2 is UTF-8, not windows-1252");
    }
}

#[test]
fn bad_bytes_are_named_as_the_cause_by_every_reader() {
    let main = "syntax = \"proto3\"; import \"b.proto\"; message A { B b = 1; }";
    let folder = Folder::with(&[("a.proto", main)]);
    folder.write("b.proto", b"syntax = \"proto3\";\n// \xf6\nmessage B {}");
    folder.write("a.avsc", b"{\"type\": \"string\",\n\"doc\": \"\xf6\"}");
    let run = folder.run("import a.proto");
    run.cannot_tell("in `b.proto`: line 2").tells("--encoding");
    let run = folder.run("compat a.avsc a.avsc");
    run.cannot_tell("a.avsc:2:").tells("--encoding");
}

#[test]
fn reads_other_formats_and_standard_input() {
    let folder = Folder::with(&[]);
    folder
        .run_with_input("lint - --strict", "create table t (a int)")
        .exits(0);
    folder
        .run_with_input("lint -", "create table t (\n  a int,\n  a text)")
        .exits(1)
        .prints("<stdin>:3:3");
    folder
        .run_with_input("lint -", "create table t (a int check (a > 5 and a < 2))")
        .exits(1)
        .prints("empty-range");
}

#[test]
fn a_password_is_never_printed() {
    let text = format!(
        "{ORDERS}servers:\n  - {{server: a, type: postgres, hots: h, password: opensesame}}\n"
    );
    let run = Folder::with(&[("a.yaml", &text)])
        .run("lint a.yaml")
        .prints("[password]")
        .prints("a.yaml:14:");
    assert!(!run.stdout.contains("opensesame"));
}

#[test]
fn a_misspelt_schema_key_does_not_hide_a_contract_in_its_folder() {
    let folder = Folder::with(&[
        ("c/orders.yaml", ORDERS),
        ("c/parcels.yaml", "name: parcels\nshema: [{name: weight}]\n"),
    ]);
    folder
        .run("lint c")
        .exits(1)
        .prints("parcels.yaml:2")
        .prints("did you mean `schema`?");
}
