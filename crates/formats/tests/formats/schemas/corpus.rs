//! Public files, read from `../shared/corpus` beside the repository.

use std::fs;
use std::path::{Path, PathBuf};

use formats::import::compare;

use super::*;

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

fn import_file(path: &Path) -> Result<Imported, Problem> {
    let neighbours = |name: &str| {
        path.ancestors()
            .skip(1)
            .take(2)
            .find_map(|folder| fs::read(folder.join(name)).ok())
    };
    import(
        &fs::read(path).unwrap(),
        &Source {
            neighbours: &neighbours,
            ..Source::named(path.file_name().unwrap().to_str().unwrap())
        },
    )
}

/// Some files there are no schemas, and two import a file that the corpus has under another path.
fn expected_refusal(path: &Path) -> Option<&'static str> {
    match path.file_name()?.to_str()? {
        "run_results.json" | "sources.json" => Some("not-a-schema"),
        "test.proto" | "test_previous.proto" => Some("missing-import"),
        _ => None,
    }
}

fn check(format: &str) {
    let Some(corpus) = crate::shared::corpus("") else {
        return;
    };
    let standard = |name: &str| {
        jsonschema::validator_for(
            &serde_json::from_slice(&fs::read(corpus.join("standards").join(name)).unwrap())
                .unwrap(),
        )
        .unwrap()
    };
    let (v3_1, v3_2) = (
        standard("odcs-3.1.0.schema.json"),
        standard("odcs-3.2.0-draft.schema.json"),
    );
    let paths = files(&corpus.join(format));
    assert!(!paths.is_empty());
    for path in paths {
        println!("{}", path.display());
        let found = import_file(&path);
        assert_eq!(
            found.as_ref().err().map(|problem| problem.rule),
            expected_refusal(&path)
        );
        let Ok(found) = found else { continue };
        assert_eq!(found.format.as_str(), format);
        let whole = found.clone().into_contract();
        for contract in found.clone().into_contracts().iter().chain([&whole]) {
            let odcs = exported(contract, Target::Odcs).text;
            let warnings = contract::read(odcs.as_bytes()).unwrap().warnings;
            assert!(
                warnings.is_empty() || contract.fields().is_empty(),
                "{warnings:?}"
            );
            through_odcs(contract);
            let written = exported_json(contract, Target::OdcsJson);
            let standard = if written["apiVersion"] == "v3.1.0" {
                &v3_1
            } else {
                &v3_2
            };
            assert_eq!(
                standard
                    .iter_errors(&written)
                    .map(|error| error.to_string())
                    .collect::<Vec<_>>(),
                [""; 0]
            );
        }
        let own = imported(&exported(&whole, Target::Odcs).text);
        for (old, new) in [(&found, &found), (&found, &own), (&own, &found)] {
            assert_eq!(
                compare(old.clone(), new.clone(), Vec::new())
                    .unwrap()
                    .changes,
                []
            );
        }
        for target in Target::ALL {
            assert!(!exported(&whole, target).text.is_empty());
        }
    }
}

#[test]
fn avro() {
    check("avro");
}

#[test]
fn json_schema() {
    check("jsonschema");
}

#[test]
fn protobuf() {
    check("protobuf");
}

#[test]
fn sql() {
    check("sql");
}

#[test]
fn dbt() {
    check("dbt");
}
