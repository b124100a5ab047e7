//! Other tools' results: the public files of the corpus, and small ones written here.

use formats::results::{Results, Table, read};
use serde_json::json;

fn corpus(file: &str) -> Option<Vec<u8>> {
    Some(std::fs::read(crate::shared::corpus(file)?).unwrap())
}

fn parse(text: impl ToString) -> Results {
    read(text.to_string().as_bytes(), || None).unwrap()
}

fn refusal(text: impl ToString) -> String {
    read(text.to_string().as_bytes(), || None)
        .unwrap_err()
        .to_string()
}

fn tables(results: &Results) -> Vec<&Table> {
    results.runs.iter().flat_map(|run| &run.tables).collect()
}

/// How many checks passed, failed and did not run.
fn tally(results: &Results) -> [usize; 3] {
    let checks: Vec<_> = tables(results)
        .into_iter()
        .flat_map(|table| &table.checks)
        .collect();
    [Some(true), Some(false), None]
        .map(|passed| checks.iter().filter(|c| c.passed == passed).count())
}

#[test]
fn each_file_of_the_corpus_gives_its_counts_and_survives_our_own_format() {
    for (file, expected) in [
        (
            "results/great-expectations-0.11-run-results.json",
            [18, 4, 0],
        ),
        ("results/great-expectations-1-suite.json", [2, 0, 0]),
        ("results/junit-pytest-failing.xml", [3, 1, 1]),
        ("results/junit-pytest-passing.xml", [3, 0, 0]),
        ("results/openlineage-assertions-facet.json", [10, 0, 0]),
        ("results/openlineage-metrics-facet.json", [0, 0, 0]),
        ("results/openlineage-event.json", [2, 0, 0]),
        ("results/datacontract-cli-runs.json", [15, 4, 0]),
        ("dbt/sources.json", [1, 0, 0]),
    ] {
        let Some(bytes) = corpus(file) else { return };
        let results = read(&bytes, || None).unwrap();
        assert_eq!(tally(&results), expected, "{file}");
        let own = serde_json::to_string(&results).unwrap();
        assert!(!own.contains("o-1017"), "a sample row of {file} was kept");
        assert_eq!(parse(own), results, "{file}");
    }
}

#[test]
fn an_old_dbt_manifest_gives_each_test_its_table_and_column() {
    let Some(bytes) = corpus("dbt/tests-v2/run_results.json") else {
        return;
    };
    let results = read(&bytes, || corpus("dbt/tests-v2/manifest.json")).unwrap();
    assert_eq!(tally(&results), [10, 4, 0]);
    let first = tables(&results)[0];
    assert!(
        first.names[0].ends_with(".test_first_dbt_model"),
        "{first:?}"
    );
    let failed = &first.checks[0];
    assert_eq!(
        (failed.column.as_deref(), failed.failed_rows),
        (Some("id"), Some(6))
    );
    assert!(
        read(&bytes, || None)
            .unwrap_err()
            .message
            .contains("without their manifest")
    );

    let built = corpus("dbt/duckdb-v12/run_results.json").unwrap();
    let results = read(&built, || corpus("dbt/duckdb-v12/manifest.json")).unwrap();
    let built = &tables(&results)[0];
    assert_eq!(built.place.platform.as_deref(), Some("duckdb"));
    assert_eq!(built.checks[0].name, formats::results::BUILD_CHECK);
    assert_eq!(tally(&results), [1, 0, 0]);
}

#[test]
fn a_dbt_source_gives_the_age_of_its_data_or_says_why_not() {
    let results = parse(json!({
        "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/sources/v3.json"},
        "results": [
            {"unique_id": "source.shop.raw.late", "status": "error", "max_loaded_at": "2027-03-01T09:00:00+01:00"},
            {"unique_id": "source.shop.raw.empty", "status": "error", "max_loaded_at": "0001-01-01T00:00:00+00:00"},
            {"unique_id": "source.shop.raw.gone", "status": "runtime error"},
        ],
    }));
    let [late, empty, gone] = tables(&results)[..] else {
        panic!("{results:?}")
    };
    assert_eq!(late.data_updated_at, "2027-03-01T08:00:00Z".parse().ok());
    assert_eq!((empty.rows, empty.data_updated_at), (Some(0), None));
    assert!(gone.error.is_some());
}

#[test]
fn an_expectation_that_raised_has_not_run_and_python_numbers_are_read() {
    let results = parse(
        r#"{"success": false, "meta": {"validation_time": "20270301T090000.5Z"}, "results": [
            {"success": false, "expectation_config": {"type": "a \" NaN", "kwargs": {"column": "x"}},
             "exception_info": {"metric": {"raised_exception": true}}},
            {"success": false, "expectation_config": {"type": "b", "severity": "warning"},
             "result": {"unexpected_count": 3, "observed_value": NaN, "partial_unexpected_list": [-Infinity]}}]}"#,
    );
    assert_eq!(
        results.runs[0].checked_at,
        "2027-03-01T09:00:00.5Z".parse().ok()
    );
    let checks = &tables(&results)[0].checks;
    assert_eq!(
        (checks[0].name.as_str(), checks[0].passed),
        ("a \" NaN", None)
    );
    assert_eq!(
        (checks[1].is_warning, checks[1].failed_rows),
        (true, Some(3))
    );
}

#[test]
fn a_soda_scan_with_errors_is_not_a_pass() {
    let results = parse(json!({
        "scanEndTimestamp": "2027-03-01T09:00:00+00:00", "hasErrors": true,
        "checks": [{"name": "row_count > 0", "table": "orders", "outcome": "pass",
            "definition": "checks for orders:\n  row_count > 0", "diagnostics": {"value": 12}},
            {"name": "paid", "table": "orders", "outcome": "fail", "diagnostics": {"value": 0},
            "definition": "checks for orders:\n  - row_count > 0:\n      filter: paid\n"},
            {"name": "fresh", "table": "orders", "outcome": "fail", "diagnostics": {"maxColumnTimestampUtc": null}}],
    }));
    let orders = tables(&results)[0];
    assert_eq!((orders.rows, orders.error.is_some()), (Some(12), true));
}

#[test]
fn the_junit_of_datacontract_cli_names_its_contract_and_fields_in_any_encoding() {
    let xml = r#"<testsuite timestamp="2027-03-01T09:00:00"><properties><property name="dataContractId" value="shop"/></properties>
        <testcase classname="orders.total" name="a &amp; b"><failure/></testcase><testcase classname="orders" name="rows"/></testsuite>"#;
    let utf16: Vec<u8> = format!("\u{feff}{xml}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let results = read(&utf16, || None).unwrap();
    assert_eq!(results, parse(xml));
    let orders = tables(&results)[0];
    assert!(results.runs[0].zoneless);
    assert_eq!(
        (orders.contract.as_deref(), orders.names[0].as_str()),
        (Some("shop"), "orders")
    );
    let failed = &orders.checks[0];
    assert_eq!(
        (
            failed.name.as_str(),
            failed.column.as_deref(),
            failed.passed
        ),
        ("a & b", Some("total"), Some(false))
    );
}

#[test]
fn datacontract_cli_s_own_trouble_is_an_error_of_the_run_and_no_check() {
    let xml = r#"<testsuite><properties><property name="dataContractId" value="shop"/></properties>
        <testcase classname="general" name="Test Data Contract"><error/></testcase></testsuite>"#;
    let json =
        json!({"dataContractId": "shop", "checks": [{"type": "general", "result": "error"}]});
    for results in [parse(xml), parse(json)] {
        assert_eq!(tally(&results), [0, 0, 0]);
        assert!(tables(&results)[0].error.is_some());
    }
}

#[test]
fn openlineage_events_may_come_one_on_each_line() {
    let event = |kind| json!({"eventType": kind, "eventTime": "2027-03-01T09:00:00Z", "inputs": [{"name": "a"}], "outputs": [{"name": "b"}]});
    let results = parse(format!("{}\r\n{}\r\n", event("COMPLETE"), event("FAIL")));
    assert_eq!((results.runs.len(), results.flows.len()), (0, 1));
}

#[test]
fn what_cannot_be_read_says_where_and_why() {
    for (text, words) in [
        ("", "empty"),
        ("id: orders", "not the results of a tool"),
        (r#"{"id": "orders"}"#, "not the results of a tool"),
        ("<html></html>", "not the results of a tool"),
        ("{\"success\": true,\n \"results\": [", "line 2"),
        ("<testsuite>\n<testcase name='a'/>", "cut off"),
        ("<testsuite><testcase/></testsuite>", "has no `name`"),
        (r#"{"hasErrors": false}"#, "`checks` is missing"),
        (
            r#"{"eventTime": "03/04/2027"}"#,
            "`eventTime` is `03/04/2027`",
        ),
    ] {
        let refusal = refusal(text);
        assert!(refusal.contains(words), "{text}: {refusal}");
    }
}
