//! `import` and `gate --against` for a team that keeps its own registry.

use catalog::registry::{NewSchema, SchemaType};
use serde_json::json;
use testing::Orders;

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

/// Each schema has `@` where it changes, with what stands there before and after, and words of the verdict.
const HIDDEN_BREAKS: [(SchemaType, &str, &str, [&str; 3]); 4] = [
    (
        SchemaType::Protobuf,
        "order.proto",
        "syntax = 'proto3'; enum State { NONE = 0; @ }
        message Order { string id = 1; string total = 2; string note = 3; State state = 4; Order parent = 5; }",
        ["NEW = 1; PAID = 2;", "NEW = 2; PAID = 1;", "renumbers"],
    ),
    (
        SchemaType::Protobuf,
        "order.proto",
        "syntax = 'proto3'; message Order { string id = 1; string total = 2; string note = @; }",
        ["3", "4", "note` changed from `3` to `4`"],
    ),
    (
        SchemaType::Avro,
        "order.avsc",
        r#"[@ {"type": "record", "name": "Order", "fields": [{"name": "id", "type": "string"},
        {"name": "total", "type": "string"}, {"name": "note", "type": "string"}]}]"#,
        [r#""long","#, "", "`long`"],
    ),
    (
        SchemaType::Json,
        "order.json",
        r#"{"$schema": "http://json-schema.org/draft-07/schema#", "oneOf": [
        {"type": "object", "properties": {"id": {"type": "string"}, "total": {"type": "string"}}},
        {"type": "object", "properties": {@ "note": {"type": "string"}}}]}"#,
        [r#""total": {"type": "string"},"#, "", "total"],
    ),
];

#[test]
fn a_file_or_a_subject_is_judged_as_its_registration_would_be() {
    for (kind, file, schema, [before, after, words]) in HIDDEN_BREAKS {
        let [old, new] = [before, after].map(|part| schema.replace('@', part));
        let office = Office::open();
        office.runtime.block_on(async {
            let company = &office.company;
            let (owner, first) = (company.team("payments"), NewSchema::new(kind, &old));
            let registered = company.catalog.registration().register_schema(
                owner,
                "orders-value".into(),
                &first,
            );
            registered.await.unwrap();
            let bound = Orders::new("2.0.0", &["id", "total", "note"]);
            company
                .publish(bound.with("registrySubject", "orders-value"))
                .await;
            company.subscribe("finance", &[]).await;
        });
        let stored = |text: &str| json!({"id": 1, "schemaType": kind.to_string(), "schema": text});
        let other = OtherRegistry::start(
            &office,
            json!({"/subjects/s/versions/1": stored(&old), "/subjects/s/versions/2": stored(&new)}),
        );
        let [first, second] = [1, 2].map(|at| format!("{}/subjects/s/versions/{at}", other.url()));
        let gate = |source: &str| office.run(&format!("gate --contract orders --against {source}"));
        let diff = |source: &str| office.run(&format!("diff {first} {source}"));

        office.folder.write(file, old);
        for same in [file, &first] {
            gate(same).exits(0);
            diff(same).exits(0).prints("No changes");
        }
        office.folder.write(file, new);
        for changed in [file, &second] {
            gate(changed).exits(1).prints(words).prints("finance");
            diff(changed).exits(1).prints(words);
        }
    }
}
