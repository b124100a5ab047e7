//! Health as release 0.1.0 stored it, when the last report of a kind spoke for a whole contract.

use std::path::{Path, PathBuf};

use api::HealthState;
use serde_json::{Value, json};
use testing::{Engine, TestDatabase, run_on};

use super::{FOLDER, assert_holds, read_json, serve_frozen};
use crate::backup::unpacked;
use crate::support::{sqlite_file, succeeds, tool};

testing::on_both_databases!(a_backup_keeps_its_incidents_and_turns_no_greener);

/// Each contract, and what it is once its stored runs are judged for each server and source.
const STATES: [(&str, &str); 12] = [
    ("failing", "failing"),
    ("hidden-server", "stale"),
    ("hidden-source", "failing"),
    ("on-staging", "failing"),
    ("per-day", "failing"),
    ("retired-check", "healthy"),
    ("stale", "stale"),
    ("topic", "unknown"),
    ("two-limits", "stale"),
    ("two-tables", "unknown"),
    ("unreachable", "unknown"),
    ("well", "healthy"),
];

fn fixture(name: &str) -> PathBuf {
    Path::new(FOLDER).join("0.1.0-schema-10/health").join(name)
}

fn each<'a>(page: &'a Value, pointers: [&str; 2]) -> Vec<(&'a str, &'a str)> {
    let text = |item: &'a Value, at: usize| item.pointer(pointers[at]).unwrap().as_str().unwrap();
    let items = page["items"].as_array().unwrap().iter();
    items.map(|item| (text(item, 0), text(item, 1))).collect()
}

async fn is_upgraded(database: &TestDatabase) {
    let known = read_json(&fixture("answers.json.gz"));
    let [reader, owner, at] = ["token", "owner", "at"].map(|key| known[key].as_str().unwrap());
    let (catalog, api) = serve_frozen(database, at.parse().unwrap()).await;
    for (path, answer) in known["answers"].as_object().unwrap() {
        // What a server named `staging` reported no longer counts.
        if path != "/contracts/on-staging/checks" {
            assert_holds(&api.get(reader, path).await, answer, path);
        }
    }
    let notices = async || {
        api.get(reader, "/inbox?limit=100").await["items"]
            .as_array()
            .unwrap()
            .len()
    };
    let told = notices().await;

    catalog.timers().run_due().await.unwrap();
    let contracts = api.get(reader, "/contracts").await;
    assert_eq!(each(&contracts, ["/id", "/health/state"]), STATES);
    let rank = |state| HealthState::parse(state).unwrap().rank();
    let before = each(&known["answers"]["/contracts"], ["/id", "/health/state"]);
    for ((id, was), (_, is)) in before.into_iter().zip(STATES) {
        assert!(rank(is) <= rank(was), "{id} went from {was} to {is}");
    }
    let incidents = api.get(reader, "/incidents").await;
    let incidents = each(&incidents, ["/contract", "/state"]);
    assert_eq!(
        incidents[..2],
        [("hidden-source", "open"), ("hidden-server", "open")]
    );
    assert_eq!(
        incidents[2..],
        each(&known["answers"]["/incidents"], ["/contract", "/state"])
    );
    assert_eq!(
        notices().await,
        told + 2,
        "only what had been hidden is news"
    );

    // The next reports take over from what was stored.
    let later = catalog.now() + jiff::SignedDuration::from_secs(60);
    catalog.close().await;
    let (catalog, api) = serve_frozen(database, later).await;
    for (id, more) in [
        ("failing", json!({"source": "dbt"})),
        ("hidden-server", json!({"server": "eu"})),
        ("hidden-source", json!({"source": "a", "completeness": 100})),
        ("on-staging", json!({"server": "live"})),
        ("per-day", json!({"rows_in_period": 500})),
        ("stale", json!({})),
        ("two-limits", json!({})),
        ("two-tables", json!({})),
        ("unreachable", json!({})),
    ] {
        let mut run = json!({"checked_at": later, "data_updated_at": later, "checks": [{"name": "key", "passed": true}]});
        run.as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        api.call(owner, &format!("POST /contracts/{id}/runs"), run)
            .await
            .json(201);
        let contract = api.get(reader, &format!("/contracts/{id}")).await;
        assert_eq!(contract["health"]["state"], "healthy", "{id}");
        assert_eq!(contract["health"]["open_incidents"], 0, "{id}");
    }
    let facets = json!({"dataQualityMetrics": {"rowCount": 1}});
    let topic =
        json!({"namespace": "kafka://broker", "name": "shop.payments.v1", "inputFacets": facets});
    let event = json!({"eventTime": later, "inputs": [topic]});
    let receipt = api.call(owner, "POST /lineage", event).await.json(200);
    assert_eq!(receipt["recorded"][0]["contract"], "topic");
    catalog.close().await;
}

#[test]
fn a_database_keeps_its_incidents_and_turns_no_greener() {
    run_on(Engine::Sqlite, async |database| {
        let bytes = unpacked(&fixture("countersign.db.gz"));
        std::fs::write(sqlite_file(&database), bytes).unwrap();
        is_upgraded(&database).await;
    });
}

async fn a_backup_keeps_its_incidents_and_turns_no_greener(database: TestDatabase) {
    succeeds(&mut tool("restore", &fixture("backup.gz"), &database));
    is_upgraded(&database).await;
}
