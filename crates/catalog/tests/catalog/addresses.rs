//! Results count only where they come from production, and only for their own table.

use api::HealthState::{Failing, Healthy, Stale, Unknown};
use api::ResultOptions;
use catalog::health::{IncidentState, Retirement};
use serde_json::{Value, json};
use testing::TestDatabase;

use crate::estate::*;
use crate::health::{FAILS, PASSES, health, incidents, report, run};
use crate::support::*;

testing::on_both_databases!(
    a_development_database_or_a_laptop_is_shown_and_moves_nothing,
    a_server_without_an_environment_is_judged_by_its_name,
    a_place_picks_its_server_or_is_reported,
    two_places_that_the_contract_does_not_tell_apart_do_not_erase_each_other,
    a_place_that_only_passed_once_keeps_nothing_unknown,
    each_producer_of_openlineage_has_its_own_checks,
    imported_contracts_find_their_own_model_or_source,
    a_topic_is_not_split_at_its_dots,
    a_replica_can_fail_and_mends_nothing,
    a_model_that_cannot_be_built_fails_until_it_is_built,
    a_job_outside_production_links_nothing,
    results_for_many_contracts_are_all_recorded_once,
);

const PROD: &str =
    "servers: [{server: main, type: postgres, host: db.example.com, database: prod}]\n";

fn test(shop: &Shop, database: &str, status: &str) -> (Value, Value) {
    let result = json!({"unique_id": "test.shop.not_null", "status": status});
    dbt(shop, "run-results", database, "orders", result)
}

async fn a_development_database_or_a_laptop_is_shown_and_moves_nothing(database: TestDatabase) {
    let shop = Shop::starting_with(database, estate("1.0.0", &["orders"], PROD)).await;
    let table = "prod.analytics.orders";
    assert_eq!(send_dbt(&shop, test(&shop, "prod", "fail")).await, Failing);
    send(
        &shop,
        event(&shop, "postgres://db.example.com:5432", table, 0, false),
    )
    .await;
    let chosen = ResultOptions {
        contract: Some("orders".into()),
        ..ResultOptions::default()
    };
    let named = ResultOptions {
        server: Some("main".into()),
        ..ResultOptions::default()
    };
    for options in [&ResultOptions::default(), &chosen, &named] {
        let recorded = receipt(&shop, test(&shop, "dev", "pass"), options)
            .await
            .recorded
            .remove(0);
        assert_eq!(
            (&recorded.health, recorded.run.production),
            (&Failing.into(), false)
        );
        assert_says(&recorded.note.unwrap(), "another database");
    }
    assert_eq!(
        send_dbt(&shop, test(&shop, "prod", "reused")).await,
        Failing
    );
    for namespace in [
        "postgres://me:secret@laptop",
        "mysql://db.example.com",
        "dev",
    ] {
        let name = if namespace == "dev" { "orders" } else { table };
        assert_eq!(
            send(&shop, event(&shop, namespace, name, 0, true)).await,
            Failing,
            "{namespace}"
        );
    }
    let runs = shop
        .catalog
        .health()
        .runs(&admin(), "orders", &everything())
        .await;
    let shown = &runs.unwrap().items[2];
    assert_eq!(
        shown.server.as_deref(),
        Some("postgres://laptop/prod.analytics")
    );

    // A tunnel has another host, and its user says which server it leads to.
    let tunnel = event(&shop, "postgres://localhost:15432", table, 0, true);
    receipt(&shop, (tunnel, Value::Null), &named).await;
    assert_eq!(health(&shop).await, Healthy);
}

async fn a_server_without_an_environment_is_judged_by_its_name(database: TestDatabase) {
    let servers = "servers:
  - {server: staging, type: postgres, host: a}
  - {server: test-lab, type: postgres, host: b, environment: prod-non-pci}\n";
    let shop = Shop::starting_with(database, estate("1.0.0", &["orders"], servers)).await;
    assert_eq!(
        report(&shop, on("staging", run(&shop, PASSES))).await,
        Unknown
    );
    assert_eq!(
        report(&shop, on("test-lab", run(&shop, FAILS))).await,
        Failing
    );
    let moved = |from, to| estate("2.0.0", &["orders"], &servers.replace(from, to));
    assert!(
        shop.publish(moved("host: b", "host: c"))
            .await
            .proposal
            .is_some()
    );
    assert!(
        shop.publish(moved("host: a", "host: c"))
            .await
            .proposal
            .is_none()
    );
}

async fn a_place_picks_its_server_or_is_reported(database: TestDatabase) {
    let shop = Shop::starting_with(
        database,
        estate("1.0.0", &["orders"], &format!("{FRESH}{EU_AND_US}")),
    )
    .await;
    let at = |host, hours| {
        event(
            &shop,
            &format!("postgres://{host}.example.com"),
            "shop.analytics.orders",
            hours,
            true,
        )
    };
    assert_eq!(send(&shop, at("eu", 72)).await, Stale);
    assert_eq!(send(&shop, at("us", 0)).await, Stale);
    assert_eq!(rows(&shop).await, ["orders eu stale", "orders us healthy"]);

    // dbt names no host, and both servers have this database.
    let unclear = receipt(
        &shop,
        test(&shop, "shop", "fail"),
        &ResultOptions::default(),
    )
    .await;
    assert!(unclear.recorded.is_empty());
    assert_says(&unclear.unmatched[0].reason, "the servers `eu` and `us`");
    let (mut results, manifest) = test(&shop, "shop", "fail");
    results["args"] = json!({"target": "us"});
    send_dbt(&shop, (results, manifest)).await;
    assert_eq!(rows(&shop).await, ["orders eu stale", "orders us failing"]);
}

async fn two_places_that_the_contract_does_not_tell_apart_do_not_erase_each_other(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    assert_eq!(send_dbt(&shop, test(&shop, "one", "fail")).await, Failing);
    assert_eq!(send_dbt(&shop, test(&shop, "two", "pass")).await, Failing);
    assert_eq!(
        rows(&shop).await,
        [
            "orders postgres:one.analytics failing",
            "orders postgres:two.analytics healthy"
        ]
    );
    assert_eq!(
        shop.told("finance").await.len(),
        1,
        "it is the same failure"
    );
    let retirement = Retirement {
        server: Some(String::new()),
        place: Some("postgres:one.analytics".into()),
        ..Retirement::default()
    };
    let retired = shop
        .catalog
        .health()
        .retire_results(shop.owner(), "orders", &retirement);
    retired.await.unwrap();
    assert_eq!(rows(&shop).await, ["orders healthy"]);
    assert_eq!(incidents(&shop).await, [IncidentState::Resolved]);
}

async fn a_place_that_only_passed_once_keeps_nothing_unknown(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for database in ["one", "two"] {
        send_dbt(&shop, test(&shop, database, "fail")).await;
    }
    let incident = shop.catalog.incidents().get(&admin(), 1).await.unwrap();
    assert_says(
        &incident.summary,
        "one.analytics and postgres:two.analytics",
    );
    for database in ["one", "two"] {
        send_dbt(&shop, test(&shop, database, "pass")).await;
    }
    shop.wait(8 * testing::DAY).await;
    assert_eq!(health(&shop).await, Unknown);
    assert_eq!(send_dbt(&shop, test(&shop, "one", "pass")).await, Healthy);
}

async fn each_producer_of_openlineage_has_its_own_checks(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for (producer, success, expected) in [
        ("1.20.0/integration/great_expectations", false, Failing),
        ("1.20.0/integration/dbt", true, Failing),
        ("1.21.0/integration/great_expectations", true, Healthy),
    ] {
        let mut event = event(&shop, "db", "orders", 0, success);
        event["producer"] = json!(format!("https://example.com/tree/{producer}"));
        assert_eq!(send(&shop, event).await, expected, "{producer}");
    }
}

async fn imported_contracts_find_their_own_model_or_source(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (mut results, mut manifest) = test(&shop, "shop", "pass");
    let mut outcomes = Vec::new();
    for (id, source, status) in [
        ("orders", None, "pass"),
        ("stripe_orders", Some("stripe"), "fail"),
        ("shopify_orders", Some("shopify"), "pass"),
    ] {
        let table = format!("{id}\n    physicalName: orders");
        shop.publish(estate("1.0.0", &[&table], "").replace("id: orders", &format!("id: {id}")))
            .await;
        let node = source.map_or("model.shop.it".to_owned(), |source| {
            format!("source.shop.{source}.orders")
        });
        if source.is_some() {
            manifest["sources"][&node] =
                json!({"name": "orders", "source_name": source, "schema": source});
        }
        manifest["nodes"][format!("test.shop.{id}")] = json!({"name": id, "attached_node": node});
        outcomes.push(json!({"unique_id": format!("test.shop.{id}"), "status": status}));
    }
    results["results"] = json!(outcomes);
    let sent = receipt(&shop, (results, manifest), &ResultOptions::default()).await;
    let states = Vec::from_iter(
        sent.recorded
            .iter()
            .map(|one| (one.contract.as_str(), one.health.known().unwrap())),
    );
    assert_eq!(
        states,
        [
            ("orders", Healthy),
            ("shopify_orders", Healthy),
            ("stripe_orders", Failing)
        ]
    );
}

async fn a_topic_is_not_split_at_its_dots(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let topic = |name| {
        estate(
            "1.0.0",
            &[&format!("payments\n    physicalName: {name}")],
            "",
        )
    };
    shop.publish(topic("shop.payments.v1")).await;
    shop.publish(topic("billing.payments.v1").replace("id: orders", "id: billing"))
        .await;
    let reached = async |name| {
        let event = event(&shop, "kafka://broker:9092", name, 0, false);
        let recorded = receipt(&shop, (event, Value::Null), &ResultOptions::default())
            .await
            .recorded;
        Vec::from_iter(recorded.into_iter().map(|recorded| recorded.contract))
    };
    assert_eq!(reached("billing.payments.v1").await, ["billing"]);
    for other in ["other.payments.v1", "payments.v1", "v1", "Shop.Payments.v1"] {
        assert_eq!(reached(other).await, CLEAR, "{other}");
    }
    assert_eq!(health(&shop).await, Unknown);
    assert_eq!(reached("shop.payments.v1").await, ["orders"]);
}

async fn a_replica_can_fail_and_mends_nothing(database: TestDatabase) {
    let table = "orders\n    customProperties: [{property: aliases, value: [raw.shop__orders]}]";
    let shop = Shop::starting_with(
        database,
        estate("1.0.0", &[table], &format!("{FRESH}{PROD}")),
    )
    .await;
    let replica = |success| {
        event(
            &shop,
            "snowflake://acme",
            "DWH.RAW.SHOP__ORDERS",
            0,
            success,
        )
    };
    assert_eq!(send(&shop, replica(true)).await, Healthy);
    assert_eq!(report(&shop, aged(&shop, 72)).await, Stale);
    assert_eq!(send(&shop, replica(true)).await, Stale);
    assert_eq!(report(&shop, aged(&shop, 0)).await, Healthy);
    assert_eq!(send(&shop, replica(false)).await, Failing);
}

async fn a_model_that_cannot_be_built_fails_until_it_is_built(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let build = |table, status, command| {
        let result = json!({"unique_id": "model.shop.it", "status": status});
        let (mut results, manifest) = dbt(&shop, "run-results", "shop", table, result);
        results["args"] = json!({"which": command});
        (results, manifest)
    };
    assert_eq!(
        send_dbt(&shop, build("orders", "success", "run")).await,
        Unknown,
        "a build shows nothing"
    );
    assert_eq!(send_dbt(&shop, test(&shop, "shop", "pass")).await, Healthy);
    assert_eq!(
        send_dbt(&shop, build("orders", "error", "build")).await,
        Failing
    );
    assert_says(&shop.last_told("fraud").await, "dbt build");
    assert_eq!(
        send_dbt(&shop, build("orders", "success", "compile")).await,
        Failing
    );
    assert_eq!(
        send_dbt(&shop, build("orders", "skipped", "build")).await,
        Failing
    );
    assert_eq!(
        send_dbt(&shop, build("orders", "reused", "build")).await,
        Healthy
    );
    for (status, strays) in [("success", 0), ("error", 1)] {
        let sent = receipt(
            &shop,
            build("stg_orders", status, "run"),
            &ResultOptions::default(),
        )
        .await;
        assert_eq!(sent.unmatched.len(), strays);
    }
}

async fn a_job_outside_production_links_nothing(database: TestDatabase) {
    let shop = Shop::starting_with(database, estate("1.0.0", &["orders"], PROD)).await;
    shop.publish(estate("1.0.0", &["revenue"], PROD).replace("id: orders", "id: revenue"))
        .await;
    for (host, links) in [("laptop", 0), ("db.example.com", 1)] {
        let table = |name| json!([{"namespace": format!("postgres://{host}"), "name": format!("prod.public.{name}")}]);
        let job = json!({"eventTime": shop.clock.now(), "inputs": table("orders"), "outputs": table("revenue")});
        let sent = receipt(&shop, (job, Value::Null), &ResultOptions::default()).await;
        assert_eq!(sent.lineage, links, "{host}");
    }
}

async fn results_for_many_contracts_are_all_recorded_once(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let mut events = Vec::new();
    for tenant in 0..60 {
        let server =
            format!("servers: [{{server: main, type: postgres, schema: tenant_{tenant}}}]\n");
        shop.publish(
            estate("1.0.0", &["orders"], &server).replace("id: orders", &format!("id: t{tenant}")),
        )
        .await;
        events.push(event(
            &shop,
            "postgres://db",
            &format!("shop.tenant_{tenant}.orders"),
            0,
            tenant != 37,
        ));
    }
    for _ in 0..2 {
        let sent = receipt(
            &shop,
            (json!(events), Value::Null),
            &ResultOptions::default(),
        )
        .await;
        let failing = sent
            .recorded
            .iter()
            .filter(|recorded| recorded.health != Healthy);
        assert_eq!(
            Vec::from_iter(failing.map(|recorded| recorded.contract.as_str())),
            ["t37"]
        );
        assert_eq!((sent.recorded.len(), sent.unmatched.len()), (60, 0));
    }
    assert_eq!(shop.events("run.reported").await.len(), 60);
}
