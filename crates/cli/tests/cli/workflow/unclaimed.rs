//! What the command line says of readers that no team has claimed.

use super::*;

#[test]
fn the_gate_names_an_unclaimed_reader_and_waits_for_the_notice() {
    let office = Office::open();
    let report = serde_json::json!({
        "kind": "files", "source": "sql", "complete": true, "statements": 1, "unread": 0,
        "tables": [],
        "readers": [{
            "key": "ids.sql", "name": "ids.sql", "kind": "file", "owners": [],
            "reads": [
                {"contract": "orders", "through": [], "days": [], "fields": [{"path": "orders.id"}]},
            ],
        }],
    });
    let (report, query) = (serde_json::from_value(report).unwrap(), Default::default());
    let discovery = office.company.catalog.discovery();
    let reporting = discovery.report(office.company.team("platform"), &report, &query);
    office.runtime.block_on(reporting).unwrap();

    office.commit(Orders::new("2.0.0", &["total", "note"]));
    office
        .run("gate contracts")
        .exits(1)
        .prints("breaks 1 unclaimed reader")
        .prints("unclaimed: `ids.sql` reads orders.id");
    let verdict = office.run("gate contracts --format json").exits(1).json();
    assert_eq!(verdict["contracts"][0]["unclaimed"][0]["name"], "ids.sql");
    office
        .run("propose contracts --ref drop-id --reason Unused")
        .exits(0);
    office
        .run("gate contracts")
        .exits(1)
        .prints("for readers that no team has claimed");
    office.wait(14 * testing::DAY);
    office.run("gate contracts").exits(0);
}
