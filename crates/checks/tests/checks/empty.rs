//! A check on zero rows has shown nothing.

use checks::{Outcome, Verdict};
use contract::Contract;
use datafusion::arrow::datatypes::DataType;
use sources::platforms::kafka::{Framing, Messages};

use crate::planted::parquet;
use crate::support::*;

const PROMISES: &str = "{property: latency, value: 1, unit: h, element: t.at}, {property: completeness, value: 99, unit: percent}";
const AVERAGE: &str = "{type: sql, query: 'SELECT AVG(id) FROM {object}', mustBeGreaterThan: 1}";

fn with(properties: &str, rules: &str, promises: &str) -> Contract {
    contract(&format!(
        "schema:
  - name: t
    customProperties: [{properties}]
    quality: [{rules}]
    properties: [{{name: id, logicalType: integer, primaryKey: true}}, {{name: at}}]
slaProperties: [{promises}]"
    ))
}

fn on_each_empty_source(contract: &Contract, test: impl Fn(&Outcome)) {
    let folder = Folder::new();
    let columns = vec![("id", DataType::Int64), ("at", DataType::Utf8)];
    let table = "CREATE TABLE t (id integer, at text)";
    let (_database, in_postgres) = postgres(table).unzip();
    let sources = [
        folder.write("nothing.csv", ""),
        folder.write("blank.csv", "\u{feff}\n\n"),
        folder.write("header.csv", "id,at\n"),
        folder.write("nothing.jsonl", ""),
        folder.write("t.parquet", parquet("", columns)),
        folder.sqlite(table),
    ];
    for source in sources.into_iter().chain(in_postgres) {
        test(&check(contract, &source, &options()).unwrap());
    }
    let topic = Messages {
        topic: "t".into(),
        newest: Vec::new(),
        is_whole: true,
    };
    test(&check_messages(contract, &topic, Framing::PlainJson).unwrap());
}

#[test]
fn nothing_passes_on_no_rows() {
    on_each_empty_source(&with("", AVERAGE, ""), |outcome| {
        assert_eq!((outcome.passed(), outcome.objects[0].rows), (None, Some(0)));
        for check in &outcome.checks {
            assert_eq!(check.verdict, Verdict::Blocked, "{check:?}");
            assert_has(&check.message, "there are no rows to check");
        }
    });
}

#[test]
fn what_demands_rows_fails() {
    let contract = with("", "{metric: rowCount, mustBeGreaterThan: 0}", PROMISES);
    on_each_empty_source(&contract, |outcome| {
        let mut failed = findings(outcome);
        failed.retain(|line| !line.ends_with("not run"));
        assert_eq!(
            failed,
            ["t: row count = failed", "t.at: freshness = failed"]
        );
        assert_eq!(outcome.data_updated_at, None);
        assert_eq!(outcome.objects[0].readings, []);
    });
}

#[test]
fn a_contract_may_allow_it() {
    let no_volume = format!("{PROMISES}, {{property: volume, value: 0, unit: rows}}");
    for contract in [
        with("{property: allowEmpty, value: true}", AVERAGE, PROMISES),
        with(
            "",
            "{metric: rowCount, mustBeGreaterOrEqualTo: 0}",
            PROMISES,
        ),
        with("", "", &no_volume),
    ] {
        on_each_empty_source(&contract, |outcome| {
            assert_eq!(findings(outcome), [""; 0]);
            assert_eq!(outcome.passed(), Some(true));
        });
    }
}

#[test]
fn a_header_without_rows_still_shows_a_missing_column() {
    let contract = with("{property: allowEmpty, value: true}", "", "");
    let outcome = check_file(&contract, "t.csv", "id\n").unwrap();
    assert_eq!(findings(&outcome), ["t.at: present = failed"]);
}
