//! `report`, which sends other tools' results.

use serde_json::json;

use super::Office;

fn write_dbt_run(office: &Office, status: &str) {
    let metadata = |kind| json!({"dbt_schema_version": format!("https://schemas.getdbt.com/dbt/{kind}/v6.json"), "generated_at": office.company.clock.now()});
    let test = |on| json!({"name": "not_null", "attached_node": on});
    let manifest = json!({"metadata": metadata("manifest"), "nodes": {
        "model.s.orders": {"name": "orders"}, "model.s.other": {"name": "other"},
        "test.s.a": test("model.s.orders"), "test.s.b": test("model.s.other")}});
    let results = ["test.s.a", "test.s.b"].map(|id| json!({"unique_id": id, "status": status}));
    let results = json!({"metadata": metadata("run-results"), "results": results});
    office
        .folder
        .write("target/manifest.json", manifest.to_string());
    office
        .folder
        .write("target/run_results.json", results.to_string());
}

#[test]
fn report_says_what_was_recorded_and_what_matched_nothing() {
    let office = Office::open();
    write_dbt_run(&office, "fail");
    let report = "report target/run_results.json";
    office
        .run(report)
        .exits(0)
        .prints("orders is failing. From dbt: 0 passed, 1 failed.")
        .prints("Not matched: other");
    office.run(&format!("{report} --strict")).exits(1);
    office
        .run_as("finance", report)
        .exits(1)
        .prints("Only payments");
    office.company.clock.advance(testing::HOUR);
    write_dbt_run(&office, "pass");
    office
        .run(&format!("{report} --server staging"))
        .exits(0)
        .prints("orders is failing")
        .prints("not production");
    office
        .run(&format!("{report} target/manifest.json"))
        .exits(0)
        .prints("orders is healthy");
}

#[test]
fn report_sends_nothing_if_a_file_cannot_be_read() {
    let office = Office::open();
    write_dbt_run(&office, "fail");
    office
        .folder
        .write("cut.xml", "<testsuite>\n<testcase name='a'>");
    office
        .run("report target/run_results.json cut.xml")
        .cannot_tell("cut.xml:2");
    office
        .run("report target/manifest.json")
        .cannot_tell("holds no results");
    office
        .run("report target/run_results.json --contract nope")
        .cannot_tell("`nope`");
    let company = &office.company;
    let orders = office.runtime.block_on(
        company
            .catalog
            .contracts()
            .get(company.team("payments"), "orders"),
    );
    assert_eq!(orders.unwrap().health.checked_at, None);
}
