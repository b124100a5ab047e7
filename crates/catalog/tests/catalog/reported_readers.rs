//! dbt's models and OpenLineage's jobs count as readers, and link fields.

use api::{Receipt, ResultOptions};
use catalog::personal_data::ReviewFilter;
use serde_json::{Value, json};
use testing::{DAY, Orders, TestDatabase};

use crate::field_lineage::{computed, impact, listed, table};
use crate::support::*;

testing::on_both_databases!(
    jobs_link_fields_in_any_order,
    a_job_reads_what_its_facet_names_and_else_everything,
    a_start_does_not_undo_what_the_last_run_said,
    nothing_counts_from_outside_production_or_from_a_failed_run,
    the_latest_event_counts_whichever_comes_last,
    an_older_manifest_moves_no_link,
    a_job_that_only_tests_is_no_reader,
    a_staging_model_of_jaffle_shop_is_asked,
    governance_sees_where_a_field_flows_and_who_gives_no_purpose,
);

fn dataset(name: &str) -> Value {
    json!({"namespace": "postgres://db", "name": format!("shop.public.{name}")})
}

/// `orders.total`, with the type and the subtype of its transformation.
fn input(column: &str, how: &str) -> Value {
    let ((table, field), (kind, subtype)) = (
        column.split_once('.').unwrap(),
        how.split_once(' ').unwrap(),
    );
    let mut input = dataset(table);
    input["field"] = json!(field);
    input["transformations"] = json!([{"type": kind, "subtype": subtype}]);
    input
}

fn event(job: &str, run: &str, from: &str, to: &str, facet: Value) -> Value {
    let mut output = dataset(to);
    output["facets"] = json!({"columnLineage": facet});
    json!({"eventType": "COMPLETE", "eventTime": "2027-03-01T09:00:00Z", "run": {"runId": run},
        "producer": "https://github.com/OpenLineage/OpenLineage/tree/1.30.0/integration/spark",
        "job": {"namespace": "airflow", "name": job}, "inputs": [dataset(from)], "outputs": [output]})
}

/// A job that copies one column.
fn copying(job: &str, run: &str, from: &str, to: &str) -> Value {
    let (table, column) = to.split_once('.').unwrap();
    let facet = json!({"fields": {column: {"inputFields": [input(from, "DIRECT IDENTITY")]}}});
    event(job, run, from.split('.').next().unwrap(), table, facet)
}

async fn send_to(shop: &Shop, team: &str, event: &Value, server: Option<&str>) -> Receipt {
    let results = formats::results::read(event.to_string().as_bytes(), || None).unwrap();
    let options = ResultOptions {
        server: server.map(str::to_owned),
        ..ResultOptions::default()
    };
    let receipt = shop
        .catalog
        .reporting()
        .report(shop.team(team), &results, None, &options);
    receipt.await.unwrap()
}

async fn send(shop: &Shop, team: &str, event: &Value) -> Receipt {
    send_to(shop, team, event, None).await
}

/// The fields of `orders` whose removal would ask finance.
async fn read_by_finance(shop: &Shop) -> Vec<&'static str> {
    let mut read = Vec::new();
    for field in FIELDS {
        let left = Vec::from_iter(FIELDS.into_iter().filter(|own| *own != field));
        let affected = shop.gate(Orders::new("2.0.0", &left)).await.affected;
        read.extend(affected.contains(&"finance".to_owned()).then_some(field));
    }
    read
}

async fn with_orders(database: TestDatabase) -> Shop {
    let shop = Shop::empty(database).await;
    shop.publish(first()).await;
    shop
}

async fn jobs_link_fields_in_any_order(database: TestDatabase) {
    let shop = with_orders(database).await;
    let orders = [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ];
    for (round, order) in orders.into_iter().enumerate() {
        let mart = format!("mart{round}");
        shop.publish(table(&mart, "1.0.0", &["sum"])).await;
        let columns = [
            "orders.total".to_owned(),
            format!("a{round}.x"),
            format!("b{round}.y"),
            format!("{mart}.sum"),
        ];
        for step in order {
            let name = format!("job {round} {step}");
            send(
                &shop,
                "payments",
                &copying(&name, &name, &columns[step], &columns[step + 1]),
            )
            .await;
        }
        let last = impact(&shop, "orders.total").await.fields.pop().unwrap();
        assert_eq!(
            (&last.path, last.flow.as_str()),
            (&columns[3], "copied"),
            "{order:?}"
        );
        assert_eq!(last.through, columns[1..3]);
    }

    // Another team's table is no step of our job.
    shop.publish(table("planted", "1.0.0", &["sum"])).await;
    send(
        &shop,
        "fraud",
        &copying("theirs", "1", "orders.note", "tmp.x"),
    )
    .await;
    send(
        &shop,
        "payments",
        &copying("ours", "2", "tmp.x", "planted.sum"),
    )
    .await;
    assert_eq!(computed(&shop, "orders.note").await, CLEAR);
}

async fn a_job_reads_what_its_facet_names_and_else_everything(database: TestDatabase) {
    let shop = with_orders(database).await;
    let facet = json!({
        "fields": {"sum": {"inputFields": [input("orders.total", "DIRECT AGGREGATION")]}},
        "dataset": [input("orders.note", "INDIRECT FILTER")],
    });
    let receipt = send(
        &shop,
        "finance",
        &event("daily", "1", "orders", "sums", facet),
    )
    .await;
    assert_eq!(receipt.readers, 1);
    assert_eq!(read_by_finance(&shop).await, ["total", "note"]);
    let reached = async |field| listed(&impact(&shop, field).await.also_reached);
    assert_eq!(
        reached("orders.total").await,
        ["shop.public.sums.sum computed"]
    );
    assert_eq!(reached("orders.note").await, ["shop.public.sums. filters"]);

    send(
        &shop,
        "finance",
        &copying("daily", "2", "orders.id", "sums.id"),
    )
    .await;
    assert_eq!(read_by_finance(&shop).await, ["id"]);
    let mut filtering = copying("daily", "2b", "orders.id", "sums.id");
    filtering["producer"] = json!("https://example.com/airflow");
    send(&shop, "finance", &filtering).await;
    assert_eq!(read_by_finance(&shop).await, FIELDS);
    filtering["job"]["facets"] = json!({"sql": {"query": "select id from orders where NOTE = ''"}});
    send(&shop, "finance", &filtering).await;
    assert_eq!(read_by_finance(&shop).await, FIELDS);
    assert_eq!(reached("orders.id").await, ["shop.public.sums.id copied"]);
    filtering["inputs"][0]["facets"] =
        json!({"schema": {"fields": FIELDS.map(|name| json!({"name": name}))}});
    send(&shop, "finance", &filtering).await;
    assert_eq!(read_by_finance(&shop).await, ["id", "note"]);
    send(
        &shop,
        "finance",
        &event("plain", "3", "orders", "copy", Value::Null),
    )
    .await;
    assert_eq!(read_by_finance(&shop).await, FIELDS);
    shop.wait(32 * DAY).await;
    assert_eq!(read_by_finance(&shop).await, CLEAR);
}

async fn a_start_does_not_undo_what_the_last_run_said(database: TestDatabase) {
    let shop = with_orders(database).await;
    let split = |run: &str| {
        let (mut start, mut end) = (
            event("daily", run, "orders", "sums", Value::Null),
            copying("daily", run, "orders.total", "sums.sum"),
        );
        (start["eventType"], start["outputs"], end["inputs"]) =
            (json!("START"), json!([]), json!([]));
        [start, end]
    };
    let [start, end] = split("1");
    send(&shop, "finance", &start).await;
    assert_eq!(read_by_finance(&shop).await, FIELDS);
    send(&shop, "finance", &end).await;
    let ([second, _], [late, early]) = (split("2"), split("3"));
    for event in [second, early, late] {
        assert_eq!(read_by_finance(&shop).await, ["total"]);
        send(&shop, "finance", &event).await;
    }
    assert_eq!(read_by_finance(&shop).await, ["total"]);
}

async fn nothing_counts_from_outside_production_or_from_a_failed_run(database: TestDatabase) {
    let shop = with_orders(database).await;
    let good = copying("daily", "1", "orders.total", "sums.sum");
    send_to(&shop, "finance", &good, Some("staging")).await;
    let mut failed = good.clone();
    failed["eventType"] = json!("FAIL");
    send(&shop, "finance", &failed).await;
    let on_a_laptop = good
        .to_string()
        .replace("postgres://db", "dev")
        .parse()
        .unwrap();
    send(&shop, "finance", &on_a_laptop).await;
    assert_eq!(read_by_finance(&shop).await, CLEAR);
    send(&shop, "finance", &good).await;
    assert_eq!(read_by_finance(&shop).await, ["total"]);
}

async fn a_staging_model_of_jaffle_shop_is_asked(database: TestDatabase) {
    let Some(folder) = testing::corpus("dbt/jaffle-v12") else {
        return;
    };
    let manifest = std::fs::read(folder.join("manifest.json")).unwrap();
    let shop = Shop::empty(database).await;
    let raw = |version, fields: &[&str]| table("raw_orders", version, fields);
    shop.publish(raw(
        "1.0.0",
        &["id", "user_id", "order_date", "status", "unread"],
    ))
    .await;
    let customers = document(table("customers", "1.0.0", &["customer_id", "first_order"]));
    let finance = shop.team("finance");
    shop.catalog
        .publishing()
        .publish(finance, &customers)
        .await
        .unwrap();

    let (results, options) = (
        formats::results::read_dbt_lineage(&manifest).unwrap(),
        ResultOptions::default(),
    );
    let receipt = shop
        .catalog
        .reporting()
        .report(finance, &results, Some(manifest), &options);
    assert_eq!(receipt.await.unwrap().notes, CLEAR);
    let without_status = raw("2.0.0", &["id", "user_id", "order_date", "unread"]);
    assert_eq!(shop.gate(without_status).await.affected, ["finance"]);
    // The snapshot keeps every column. The staging model selects `*` too, but passes on four.
    let teams = impact(&shop, "raw_orders.unread").await.teams;
    let names = teams[0].subscriptions.iter().map(|own| &own.name);
    assert_eq!(Vec::from_iter(names), ["orders_snapshot"]);
    assert_eq!(
        computed(&shop, "raw_orders.order_date").await,
        ["customers.first_order computed"]
    );
}

async fn governance_sees_where_a_field_flows_and_who_gives_no_purpose(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("1.0.0", &["id", "note, tags: [pii]"]))
        .await;
    shop.subscribe("fraud", &["note"]).await;
    send(
        &shop,
        "finance",
        &copying("export", "1", "orders.note", "out.text"),
    )
    .await;
    send(
        &shop,
        "platform",
        &copying("backup", "2", "orders.note", "old.note"),
    )
    .await;
    send(
        &shop,
        "marketing",
        &copying("count", "3", "orders.id", "ids.id"),
    )
    .await;

    let (actor, filter, paging) = (shop.team("privacy"), ReviewFilter::default(), everything());
    let flows = shop
        .catalog
        .lineage()
        .personal_flows(actor, &filter, &paging)
        .await
        .unwrap();
    let [flow] = flows.items.as_slice() else {
        panic!("one field is personal")
    };
    assert_eq!(
        listed(&flow.reaches),
        ["shop.public.old.note copied", "shop.public.out.text copied"]
    );
    let readers = flow
        .without_purpose
        .iter()
        .map(|own| (own.name.as_str(), own.team.as_deref()));
    assert_eq!(
        Vec::from_iter(readers),
        [("export", Some("finance")), ("backup", None)]
    );
    assert_eq!(flow.with_purpose, 1);
    assert_eq!(
        impact(&shop, "orders.note").await.unclaimed[0].name,
        "backup"
    );
    assert!(impact(&shop, "orders.id").await.unclaimed.is_empty());
}

async fn the_latest_event_counts_whichever_comes_last(database: TestDatabase) {
    let shop = with_orders(database).await;
    let at = |job: &str, days: u32, field: &str| {
        let mut event = copying(job, field, &format!("orders.{field}"), &format!("{job}.x"));
        event["eventTime"] = json!(shop.clock.now() - days * DAY);
        event
    };
    for event in [
        at("a", 10, "id"),
        at("a", 20, "note"),
        at("b", 20, "note"),
        at("b", 10, "id"),
    ] {
        send(&shop, "finance", &event).await;
    }
    for job in ["a", "c"] {
        let receipt = send(&shop, "finance", &at(job, 700, "total")).await;
        assert_says(&receipt.notes[0], "older than 31 days");
    }
    assert_eq!(read_by_finance(&shop).await, ["id"]);
    let reached = async |field| listed(&impact(&shop, field).await.also_reached);
    assert_eq!(reached("orders.id").await.len(), 2);
    assert_eq!(reached("orders.note").await, CLEAR);
    shop.wait(21 * DAY).await;
    assert_eq!(read_by_finance(&shop).await, CLEAR);
    assert_eq!(reached("orders.id").await, CLEAR);
}

async fn an_older_manifest_moves_no_link(database: TestDatabase) {
    let shop = with_orders(database).await;
    for id in ["stock", "mart"] {
        shop.publish(table(id, "1.0.0", &["id"])).await;
    }
    for (days, parent) in [(3_u32, "stock"), (1, "orders"), (2, "stock")] {
        let source = format!("source.shop.raw.{parent}");
        let manifest = json!({
            "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
                "project_name": "shop", "generated_at": shop.clock.now() - days * DAY},
            "sources": {&source: {"name": parent, "source_name": "raw"}},
            "nodes": {"model.shop.mart": {"name": "mart", "depends_on": {"nodes": [source]},
                "compiled_code": format!("select id from {parent}")}},
        });
        let manifest = manifest.to_string().into_bytes();
        let (results, options) = (
            formats::results::read_dbt_lineage(&manifest).unwrap(),
            ResultOptions::default(),
        );
        let reporting = shop.catalog.reporting();
        reporting
            .report(shop.owner(), &results, Some(manifest), &options)
            .await
            .unwrap();
    }
    assert_eq!(computed(&shop, "orders.id").await, ["mart.id copied"]);
    let (lineage, actor, paging) = (shop.catalog.lineage(), admin(), everything());
    let above = lineage.neighbours(
        &actor,
        "mart",
        catalog::lineage::Direction::Upstream,
        &paging,
    );
    let above = above.await.unwrap().items.into_iter().map(|own| own.id);
    assert_eq!(Vec::from_iter(above), ["orders"]);
}

async fn a_job_that_only_tests_is_no_reader(database: TestDatabase) {
    let shop = with_orders(database).await;
    let of_run = |job: &str, run: &str, kind: &str| {
        let mut event = event(job, run, "orders", "none", Value::Null);
        (event["eventType"], event["outputs"]) = (json!(kind), json!([]));
        if kind != "START" {
            let assertions = json!([{"assertion": "not_null", "success": kind == "COMPLETE"}]);
            event["inputs"][0]["inputFacets"] =
                json!({"dataQualityAssertions": {"assertions": assertions}});
        }
        event
    };
    for end in ["COMPLETE", "FAIL"] {
        send(&shop, "finance", &of_run(end, "1", "START")).await;
        for event in [of_run(end, "1", end), of_run(end, "2", "START")] {
            send(&shop, "finance", &event).await;
            assert_eq!(read_by_finance(&shop).await, CLEAR);
        }
    }
    let mut building = of_run("build", "3", "COMPLETE");
    building["outputs"] = json!([dataset("copy")]);
    send(&shop, "finance", &building).await;
    assert_eq!(read_by_finance(&shop).await, FIELDS);
}
