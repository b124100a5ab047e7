use serde_json::json;

use crate::support::Folder;

fn record(name: &str, fields: &str) -> String {
    format!(r#"{{"type": "record", "name": "{name}", "fields": [{fields}]}}"#)
}

fn versions() -> Folder {
    Folder::with(&[
        ("1.avsc", &record("Scan", "")),
        (
            "2.avsc",
            &record("Scan", r#"{"name": "zone", "type": "int", "default": 0}"#),
        ),
        (
            "3.avsc",
            &record("Scan", r#"{"name": "zone", "type": "int"}"#),
        ),
    ])
}

#[test]
fn only_a_transitive_mode_looks_at_every_version() {
    let folder = versions();
    folder
        .run("compat 1.avsc 2.avsc 3.avsc")
        .exits(0)
        .prints("3.avsc is compatible under BACKWARD.")
        .tells("looks only at `2.avsc`");
    let run = folder
        .run("compat 1.avsc 2.avsc 3.avsc --mode backward_transitive")
        .exits(1);
    assert_eq!(
        run.stdout,
        "Against 1.avsc:\n  At `Scan.zone`, the field has no default, and data of the old schema lacks it; \
         give it a default. [field-without-default]\n3.avsc is not compatible under BACKWARD_TRANSITIVE: 1 conflict.\n"
    );
    folder.run("compat 1.avsc 3.avsc --mode FORWARD").exits(0);
    folder.run("compat 1.avsc 3.avsc --mode NONE").exits(0);
}

#[test]
fn the_verdict_comes_as_json() {
    let run = versions().run_with_input("compat - 3.avsc --format json", &record("Scan", ""));
    let conflict = json!({
        "against": "<stdin>", "rule": "field-without-default", "path": "Scan.zone",
        "message": "the field has no default, and data of the old schema lacks it", "fix": "give it a default",
    });
    let verdict =
        json!({"compatible": false, "mode": "BACKWARD", "type": "AVRO", "conflicts": [conflict]});
    assert_eq!(run.exits(1).json(), verdict);
}

#[test]
fn references_come_from_the_files_beside_each_version() {
    let folder = Folder::with(&[]);
    for (version, kind) in [("old", "string"), ("new", "boolean")] {
        let write = |name: &str, text: &str| folder.write(&format!("{version}/{name}"), text);
        write(
            "o.avsc",
            &record("geo.Order", r#"{"name": "to", "type": "Place"}"#),
        );
        write(
            "Place.avsc",
            &record(
                "geo.Place",
                &format!(r#"{{"name": "zip", "type": "{kind}"}}"#),
            ),
        );
        write(
            "o.json",
            r#"{"properties": {"to": {"$ref": "geo/place.json"}}}"#,
        );
        write(
            "geo/place.json",
            r#"{"properties": {"zip": {"$ref": "zip.json"}}}"#,
        );
        write("geo/zip.json", &format!(r#"{{"type": "{kind}"}}"#));
        write(
            "o.proto",
            "import 'geo/place.proto'; message Order { optional Place to = 1; }",
        );
        let kind = kind.trim_end_matches("ean");
        write(
            "geo/place.proto",
            &format!("message Place {{ optional {kind} zip = 1; }}"),
        );
    }
    for (file, path) in [
        ("o.avsc", "`Order.to.zip`"),
        ("o.json", "`to.zip`"),
        ("o.proto", "`Place.zip`"),
    ] {
        folder
            .run(&format!("compat old/{file} new/{file}"))
            .exits(1)
            .prints(path);
        folder
            .run(&format!("compat old/{file} old/{file} --mode FULL"))
            .exits(0);
    }
}

#[test]
fn what_cannot_be_judged_is_no_verdict() {
    let folder = versions();
    folder.write(
        "bad.avsc",
        record("Scan", r#"{"name": "a", "type": "strng"}"#),
    );
    folder.write("far.json", r#"{"$ref": "absent.json"}"#);
    folder.write("plain.txt", r#"{"type": "string"}"#);
    folder
        .run("compat 1.avsc bad.avsc")
        .cannot_tell("bad.avsc:1:69")
        .tells("did you mean `string`?");
    folder
        .run("compat far.json far.json")
        .cannot_tell("`absent.json`")
        .tells("this file's folder");
    folder
        .run("compat 1.avsc gone.avsc")
        .cannot_tell("cannot read `gone.avsc`");
    folder
        .run("compat 1.avsc 2.avsc --mode sideways")
        .cannot_tell("FULL_TRANSITIVE");
    folder.run("compat - -").cannot_tell("standard input");
    folder
        .run("compat plain.txt plain.txt")
        .cannot_tell("--type");
    folder
        .run("compat plain.txt plain.txt --type json")
        .exits(0);
}
