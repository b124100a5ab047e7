//! Schemas that were once read, compared or written wrongly.

use std::collections::BTreeMap;

use crate::support::{Folder, Run};

/// Each change as `level rule path`. The exit status must agree with them.
#[track_caller]
fn changes(folder: &Folder, files: &str) -> Vec<String> {
    let run = folder.run(&format!("diff {files} --format json"));
    assert_ne!(run.status, 2, "{}", run.stderr);
    let line = |change: &serde_json::Value| {
        let parts = ["level", "rule", "path"].map(|key| change[key].as_str().unwrap());
        parts.join(" ")
    };
    let lines: Vec<String> = run.json()["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect();
    run.exits(lines.iter().any(|line| line.starts_with("breaking")).into());
    lines
}

fn import(folder: &Folder, arguments: &str) -> Run {
    let run = folder.run(&format!("import {arguments}")).exits(0);
    folder.write("c.yaml", &run.stdout);
    run
}

fn expected_changes(case: &str) -> &'static [&'static str] {
    match case {
        "against-check-dropped" => &["breaking bound-loosened trips.km"],
        "against-composite-unique" => &["breaking quality-rule-removed seats"],
        "against-enum-to-text" => &[
            "breaking allowed-values-dropped vans.fuel",
            "risky physical-type-changed vans.fuel",
        ],
        "against-foreign-key" => &["breaking relationship-removed trips.van"],
        "diff-alter-identifier"
        | "diff-alter-online"
        | "diff-create-or-alter"
        | "diff-down-section" => &["breaking field-removed van.km"],
        "diff-dbt-enforcement-off" => &["breaking quality-rule-removed trips"],
        "diff-decimal-unsigned" => &["risky size-changed van.fee"],
        "diff-guessed-rename" => &[
            "breaking field-removed invoices.discount",
            "safe field-added invoices.shipping_fee",
        ],
        "diff-inherited-column" => &[
            "breaking field-removed base.note",
            "breaking field-removed van.note",
        ],
        "diff-jsonb-to-json" => &["breaking type-changed vans.extras"],
        "diff-nested-rename" => &["breaking field-renamed van.home.zip"],
        "diff-rename-behind-view" => &[
            "risky physical-type-changed orders",
            "safe object-added purchases",
        ],
        "diff-search-path" => &["safe object-added other_van"],
        other => panic!("`{other}` has no expected result"),
    }
}

fn check_case(case: &str, folder: &Folder) {
    let first_field = |run: Run| run.contract().objects.remove(0).fields.pop().unwrap();
    match case {
        "export-avro-alias-clash" => {
            import(folder, "s.sql");
            let record = folder.run("export c.yaml --to avro").exits(0).json();
            let names = record["fields"]
                .as_array()
                .unwrap()
                .iter()
                .map(|field| &field["name"]);
            assert_eq!(Vec::from_iter(names), ["id", "label", "name"]);
        }
        "export-dbt-nested" => {
            let before = import(folder, "s.yml").contract();
            let exported = folder
                .run("export c.yaml --to dbt")
                .exits(0)
                .prints("name: legs.mins");
            assert!(!exported.stderr.contains("left out"), "{}", exported.stderr);
            folder.write("again.yml", exported.stdout);
            assert_eq!(
                import(folder, "again.yml").contract().objects,
                before.objects
            );
        }
        "import-dbt-select-version" => {
            for (selector, expected) in [
                ("trips", &["trips_v1", "trips_v2"][..]),
                ("trips.v1", &["trips_v1"]),
            ] {
                let found = import(folder, &format!("s.yml --select {selector}")).contract();
                assert_eq!(
                    Vec::from_iter(found.objects.iter().map(|one| &*one.name)),
                    expected
                );
            }
        }
        "import-tsql-timestamp" => {
            assert_eq!(
                first_field(import(folder, "s.sql")).logical_type,
                Some(contract::LogicalType::String)
            );
        }
        "import-two-checks" => {
            assert_eq!(
                first_field(import(folder, "old.sql"))
                    .constraints
                    .describe(),
                ["one of m, l"]
            );
        }
        "import-vector-dimensions" => {
            assert_eq!(
                first_field(import(folder, "s.sql")).constraints.dimensions,
                Some(8)
            );
            let lint = folder.run("lint c.yaml").exits(0);
            assert!(!(lint.stdout + &lint.stderr).contains("missing-key"));
        }
        _ => {
            let files = match case.starts_with("against-") {
                true => {
                    import(folder, "old.sql");
                    assert_eq!(changes(folder, "c.yaml old.sql"), [""; 0], "{case}");
                    "c.yaml new.sql"
                }
                false if case.starts_with("diff-dbt-") => "old.yml new.yml",
                false => "old.sql new.sql",
            };
            assert_eq!(changes(folder, files), expected_changes(case), "{case}");
        }
    }
    if case == "against-foreign-key" {
        folder.run("import old.sql --out each").exits(0);
        assert_eq!(changes(folder, "each/trips.odcs.yaml old.sql"), [""; 0]);
        assert_eq!(
            changes(folder, "each/trips.odcs.yaml new.sql"),
            expected_changes(case)
        );
    }
}

#[test]
fn each_case_has_its_right_result() {
    let cases: BTreeMap<String, BTreeMap<String, String>> =
        serde_json::from_str(include_str!("fixtures/schema_faults.json")).unwrap();
    for (case, files) in cases {
        println!("{case}");
        let files = Vec::from_iter(files.iter().map(|(name, text)| (&**name, &**text)));
        check_case(&case, &Folder::with(&files));
    }
}
