//! Sources that show other rows than their table has.

use checks::Verdict;
use datafusion::arrow::datatypes::DataType;
use url::Url;

use crate::planted::parquet;
use crate::support::*;

pub const LOGS: [(&str, &str); 3] = [
    ("_delta_log/00000000000000000000.json", "a Delta"),
    ("metadata/00001-5f2c.metadata.json", "an Iceberg"),
    (".hoodie/hoodie.properties", "a Hudi"),
];

pub fn one_row() -> Vec<u8> {
    parquet("{\"id\":1}", vec![("id", DataType::Int64)])
}

#[test]
fn a_table_format_is_refused_by_whatever_path_leads_into_it() {
    for (log, format) in LOGS {
        let folder = Folder::new();
        folder.write(&format!("lake/t/{log}"), "{}");
        let is_refused = |place: &str| {
            let refusal = check(&table("{name: id}"), &folder.source(place), &options());
            assert_has(
                &refusal.unwrap_err().to_string(),
                &format!("lake/t` is {format} table"),
            );
        };
        is_refused("lake/t");
        folder.write("lake/t/data/day=1/part.parquet", one_row());
        for place in [
            "lake",
            "lake/t/",
            "lake/{object}",
            "lake/**/*.parquet",
            "lake/t/data/day=1",
            "lake/t/data/day=1/part.parquet",
        ] {
            is_refused(place);
        }
        #[cfg(unix)]
        {
            std::os::unix::fs::symlink(folder.path("lake/t/data"), folder.path("link")).unwrap();
            is_refused("link");
        }
    }
}

#[test]
fn plain_files_beside_such_a_table_are_checked() {
    let contract = contract(
        "schema: [{name: a, properties: [{name: id}]}, {name: b, properties: [{name: id}]}]",
    );
    let folder = Folder::new();
    folder.write("a/_delta_log/0.json", "{}");
    folder.write("a/part.parquet", one_row());
    folder.write("b/part.parquet", one_row());
    folder.write("metadata/notes.metadata.json", "{}");
    let outcome = check(&contract, &folder.source(""), &options()).unwrap();
    assert_has(&named(&outcome, "a: readable").message, "is a Delta table");
    assert_eq!(named(&outcome, "b: readable").verdict, Verdict::Passed);
    assert_eq!(outcome.passed(), None);
}

#[test]
fn rows_that_a_policy_hides_are_never_a_pass() {
    // A role that every server has, so that the test leaves none behind.
    let Some((_database, url)) = postgres(
        "CREATE TABLE guarded (id integer); INSERT INTO guarded VALUES (1), (NULL);
        ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
        CREATE POLICY some_rows ON guarded USING (id IS NOT NULL);
        CREATE VIEW seen AS SELECT * FROM guarded; ALTER VIEW seen OWNER TO pg_read_all_data;
        CREATE TABLE plain (id integer); INSERT INTO plain VALUES (1);",
    ) else {
        return;
    };
    let contract = contract(
        "schema:
  - {name: guarded, properties: [{name: id, required: true}]}
  - {name: seen, properties: [{name: id, required: true}]}
  - name: plain
    properties: [{name: id, required: true, relationships: [{to: guarded.id}]}]
    quality: [{type: sql, query: 'SELECT COUNT(*) FROM guarded WHERE id IS NULL', mustBe: 0}]",
    );
    let mut restricted = Url::parse(&url).unwrap();
    restricted
        .query_pairs_mut()
        .append_pair("options[role]", "pg_read_all_data");
    let outcome = check(&contract, restricted.as_str(), &options()).unwrap();
    for name in [
        "guarded.id: required",
        "seen.id: required",
        "plain.id: refers to guarded.id",
        "plain: SQL rule",
    ] {
        assert_eq!(named(&outcome, name).verdict, Verdict::Blocked, "{name}");
        assert_has(
            &named(&outcome, name).message,
            "connect as a user with BYPASSRLS",
        );
    }
    assert_eq!(
        named(&outcome, "plain.id: required").verdict,
        Verdict::Passed
    );
    assert_eq!(outcome.passed(), None);

    let outcome = check(&contract, &url, &options()).unwrap();
    assert_eq!(named(&outcome, "guarded.id: required").failed_rows, Some(1));
    assert_eq!(
        named(&outcome, "seen.id: required").verdict,
        Verdict::Blocked
    );
}
