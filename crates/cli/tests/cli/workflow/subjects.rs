//! `import` and `gate --against` for a team that keeps its own registry.

use serde_json::json;

use super::Office;
use super::other_registry::{BASIC, OtherRegistry};
use crate::glue::{record, version};
use crate::support::Run;

fn registry(office: &Office) -> OtherRegistry {
    let order =
        json!({"type": "record", "name": "Order", "fields": [{"name": "to", "type": "Address"}]});
    let refers =
        |name: &str, subject: &str| json!([{"name": name, "subject": subject, "version": 1}]);
    OtherRegistry::start(
        office,
        json!({
            "/subjects/shop%2Forders%20v/versions/latest": {"id": 2, "schema": order.to_string(), "references": refers("Address", "address")},
            "/subjects/address/versions/1": {"id": 1, "schema": record("Address", &["street"]), "references": null},
            "/subjects/loop/versions/1": {"id": 3, "schema": order.to_string(), "references": refers("Address", "loop")},
            "/subjects/lost/versions/latest": {"id": 4, "schema": order.to_string(), "references": refers("Address", "gone")},
        }),
    )
}

#[test]
fn a_subject_is_imported_with_its_references_and_no_secret_strays() {
    let office = Office::open();
    let other = registry(&office);
    let import = |base: &str, path: &str| {
        let run = office.run(&format!("import {base}/subjects/{path}"));
        assert!(
            !format!("{}{}", run.stdout, run.stderr).contains("hunter2"),
            "{}",
            run.stderr
        );
        run
    };
    let contract = import(&other.url(), "shop%2Forders%20v")
        .exits(0)
        .contract();
    assert_eq!(contract.registry_subject.as_deref(), Some("shop/orders v"));
    assert_eq!(contract.objects[0].fields[0].fields[0].name, "street");
    import(&other.url(), "loop/versions/1").cannot_tell("in a circle");
    import(&other.url(), "lost").cannot_tell("version 1 of `gone`");
    import(&other.url(), "nothing").cannot_tell("404: Subject not found");
    import(&other.url().replace("hunter2", "1/hunter2"), "lost").cannot_tell("percent-encode");
    other.set("/subjects/busy/versions/latest", json!(500));
    import(&other.url(), "busy").cannot_tell("Not now");
    import(&other.bare_url(), "address/versions/1").cannot_tell("asks for credentials");
    let requests = other.state.lock().unwrap().requests.clone();
    assert!(
        requests
            .iter()
            .all(|[.., sent]| sent == BASIC || sent.is_empty()),
        "{requests:?}"
    );

    let mut command = office.command(&format!(
        "import {}/subjects/address/versions/1",
        other.bare_url()
    ));
    command.env("COUNTERSIGN_REGISTRY_TOKEN", "hunter2");
    Run::of(command, "").exits(0).prints("street");
}

#[test]
fn the_gate_holds_a_schema_that_drops_what_a_team_reads() {
    let office = Office::open();
    let other = registry(&office);
    let gate = |source: &str| office.run(&format!("gate --contract orders --against {source}"));
    let url = format!("{}/subjects/orders-value", other.url());
    let register = |fields: &[&str]| {
        other.set(
            "/subjects/orders-value/versions/latest",
            json!({"id": 9, "schema": record("OrderPlaced", fields)}),
        );
    };
    register(&["id", "total", "note", "extra"]);
    gate(&url).exits(0).prints("May ship");
    register(&["id", "total"]);
    gate(&url)
        .exits(1)
        .prints("orders.note")
        .prints("It breaks fraud, and no proposal covers it");
    let glue = version("orders", 2, "AVRO", &record("Order", &["id", "total"]));
    office.folder.write("glue.json", glue.to_string());
    gate("glue.json").exits(1).prints("It breaks fraud");

    office.commit(super::without_note());
    office.run("propose contracts --reason Unused").exits(0);
    gate(&url).exits(1);
    office.run_as("fraud", "answer 1 ready").exits(0);
    gate(&url).exits(0).prints("its proposal is clear");
}
