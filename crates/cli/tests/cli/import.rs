use serde_json::{Value, json};

use crate::support::Folder;

const TABLES: &str =
    r#"create table a (x int default 1); create table "../A" (x int); create table b (x int);"#;

#[test]
fn the_contract_goes_to_standard_output_and_notes_to_standard_error() {
    let run = Folder::with(&[("shop.sql", TABLES)])
        .run("import shop.sql")
        .exits(0)
        .tells("note: default values are left out: a.x");
    let shop = run.contract();
    assert_eq!(
        (shop.id.as_str(), shop.status.as_str(), shop.objects.len()),
        ("shop", "draft", 3)
    );
}

#[test]
fn a_dbt_project_becomes_one_contract_for_each_model() {
    let model = |n: usize| {
        let node = json!({"resource_type": "model", "name": format!("m{n}"), "group": format!("team{}", n % 40), "depends_on": {"nodes": [format!("model.p.m{}", n + 1)]}});
        (format!("model.p.m{n}"), node)
    };
    let manifest = json!({"metadata": {}, "nodes": (0..300).map(model).collect::<Value>()});
    let catalog = json!({"nodes": {"model.p.m41": {"columns": {"id": {"type": "bigint"}}}}});
    let folder = Folder::with(&[
        ("target/manifest.json", &manifest.to_string()),
        ("target/catalog.json", &catalog.to_string()),
    ]);
    folder
        .run("import target/manifest.json --out contracts")
        .exits(0)
        .tells("Wrote 300 contracts");
    folder.run("lint contracts").exits(0).prints("in 300 files");
    let one = folder.run("import contracts/m41.odcs.yaml").contract();
    assert_eq!(
        (
            one.owner.as_deref(),
            one.upstream[0].as_str(),
            one.fields()[0].path.as_str()
        ),
        (Some("team1"), "m42", "m41.id")
    );
}

#[test]
fn files_stay_in_their_folder_and_edits_are_not_lost() {
    let folder = Folder::with(&[("shop.sql", TABLES), ("out/b.odcs.yaml", "edited")]);
    folder
        .run("import shop.sql --out out")
        .cannot_tell("already exists, so nothing was written");
    assert_eq!(folder.list("out"), ["b.odcs.yaml"]);
    folder.run("import shop.sql --out out --force").exits(0);
    folder.run("import shop.sql --out out").exits(0);
    assert_eq!(
        folder.list("out"),
        ["_A.odcs.yaml", "a.odcs.yaml", "b.odcs.yaml"]
    );
    folder
        .run("import shop.sql --out shop.sql")
        .cannot_tell("cannot write");
}

#[test]
fn select_takes_globs() {
    let folder = Folder::with(&[("shop.sql", TABLES)]);
    assert_eq!(folder.run("import shop.sql --select B*").contract().id, "b");
    folder
        .run("import shop.sql --select z*")
        .cannot_tell("among the names are: a, ../A, b");
    folder
        .run("import shop.sql --select [")
        .cannot_tell("unclosed");
}

#[test]
fn protobuf_imports_are_found_above_the_file_or_on_the_path() {
    let main = "syntax = \"proto3\"; import \"geo/place.proto\"; message A { Place at = 1; }";
    let folder = Folder::with(&[
        ("protos/shop/a.proto", main),
        ("b.proto", main),
        (
            "protos/geo/place.proto",
            "syntax = \"proto3\"; message Place { string city = 1; }",
        ),
    ]);
    folder
        .run("import protos/shop/a.proto")
        .exits(0)
        .prints("name: city");
    folder.run("import b.proto").cannot_tell("geo/place.proto");
    folder
        .run("import b.proto --proto-path protos")
        .exits(0)
        .prints("name: city");
}

#[test]
fn from_overrides_detection_and_urls_are_not_opened() {
    let folder = Folder::with(&[]);
    folder
        .run_with_input("import - --from sql", "VACUUM; CREATE TABLE t (a int)")
        .exits(0)
        .prints("id: t");
    folder
        .run("import https://example.invalid/a.avsc")
        .cannot_tell("cannot read from a `https://` URL");
}
