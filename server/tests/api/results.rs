//! Other tools' results over HTTP, and which contract they reach.

use serde_json::{Value, json};
use testing::{HOUR, Orders, TestDatabase};

use crate::client::{Api, Reply, send, without_note};

testing::on_both_databases!(
    dbt_results_go_with_their_manifest_and_a_stray_model_is_reported,
    two_contracts_with_one_table_are_told_apart_or_not_guessed,
    openlineage_gives_assertions_rows_and_lineage,
    an_event_from_the_future_does_not_outrank_a_later_one,
    junit_needs_its_contract_named_and_may_be_in_local_time,
    datacontract_cli_gets_exactly_200_or_a_reason,
);

const NOW: &str = "2027-03-01T09:00:00Z";

async fn state(api: &Api, id: &str) -> Value {
    api.get("finance", &format!("/contracts/{id}"))
        .await
        .json(200)["health"]["state"]
        .take()
}

fn event(table: &str, success: bool) -> Value {
    let assertions = json!([{"assertion": "not_null", "column": "TOTAL", "success": success}]);
    let facets = json!({"dataQualityAssertions": {"assertions": assertions}, "dataQualityMetrics": {"rowCount": 42}});
    json!({"eventTime": NOW, "inputs": [{"namespace": "db", "name": table, "inputFacets": facets}]})
}

fn in_schema(id: &str, schema: &str) -> String {
    let text = Orders::new("1.0.0", &["total"])
        .to_string()
        .replace("id: orders", &format!("id: {id}"));
    format!(
        "{text}servers: [{{server: main, type: postgres, host: db, database: shop, schema: {schema}}}]\n"
    )
}

async fn dbt_results_go_with_their_manifest_and_a_stray_model_is_reported(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let metadata = |kind| json!({"dbt_schema_version": format!("https://schemas.getdbt.com/dbt/{kind}/v6.json"), "generated_at": NOW});
    let test = |on: &str| json!({"name": "not_null", "column_name": "total", "attached_node": on});
    let manifest = json!({"metadata": metadata("manifest"),
        "sources": {"source.s.raw.orders": {"name": "orders", "schema": "raw"}},
        "nodes": {"model.s.orders": {"name": "orders"}, "model.s.other": {"name": "other"},
            "test.s.a": test("model.s.orders"), "test.s.b": test("model.s.other"), "test.s.c": test("source.s.raw.orders")}});
    let result = |id, status| json!({"unique_id": id, "status": status, "failures": 3});
    let results = json!({"metadata": metadata("run-results"),
        "results": [result("test.s.a", "warn"), result("test.s.b", "pass"), result("test.s.c", "fail")]});
    api.post("payments", "/results", &results)
        .await
        .problem(422, "without their manifest");

    let part = |name, body| {
        format!("--B\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{body}\r\n")
    };
    let body = format!(
        "{}{}--B--\r\n",
        part("results", &results),
        part("manifest", &manifest)
    );
    for _ in 0..2 {
        let request = api.request("platform", reqwest::Method::POST, "/results");
        let receipt = send(
            request
                .header("content-type", "multipart/form-data; boundary=B")
                .body(body.clone()),
        )
        .await
        .json(200);
        assert_eq!(receipt["recorded"][0]["health"], "degraded");
        assert_eq!(
            crate::client::each(&receipt["unmatched"], "name"),
            json!(["other", "raw.orders"])
        );
    }
    assert_eq!(
        api.get("finance", "/contracts/orders/runs")
            .await
            .each("failed"),
        json!([1])
    );
    assert_eq!(
        api.get("finance", "/contracts/orders/checks")
            .await
            .each("failed_rows"),
        json!([3])
    );
    assert_eq!(
        api.get("finance", "/results/unmatched").await.each("team"),
        json!(["platform", "platform"])
    );
}

async fn two_contracts_with_one_table_are_told_apart_or_not_guessed(database: TestDatabase) {
    let api = Api::start(database).await;
    api.company.publish(in_schema("eu", "europe")).await;
    api.company.publish(in_schema("us", "america")).await;
    for (who, table, reason) in [
        ("payments", "orders", "It could be"),
        ("payments", "shop.scratch.orders", "in another schema"),
        ("finance", "shop.europe.orders", "Only payments"),
    ] {
        let receipt = api
            .post(who, "/results", event(table, false))
            .await
            .json(200);
        assert!(
            receipt["unmatched"][0]["reason"]
                .as_str()
                .unwrap()
                .contains(reason),
            "{receipt}"
        );
    }
    assert_eq!(state(&api, "eu").await, "unknown");
    api.post(
        "payments",
        "/results",
        event("SHOP.\"EUROPE\".ORDERS", false),
    )
    .await
    .json(200);
    api.post(
        "payments",
        "/results?server=staging&contract=us",
        event("orders", false),
    )
    .await
    .json(200);
    assert_eq!(
        [state(&api, "eu").await, state(&api, "us").await],
        ["failing", "unknown"]
    );
}

async fn openlineage_gives_assertions_rows_and_lineage(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    api.company
        .publish(
            Orders::new("1.0.0", &["day"])
                .to_string()
                .replace("orders", "revenue"),
        )
        .await;
    let mut job = event("/exports/orders.parquet", false);
    job["outputs"] = json!([{"name": "mart.revenue"}]);
    assert_eq!(
        api.post("payments", "/lineage", &job).await.json(200)["lineage"],
        1
    );
    assert_eq!(
        api.get("finance", "/contracts/orders/checks")
            .await
            .each("path"),
        json!(["orders.total"])
    );
    assert_eq!(
        api.get("finance", "/contracts/orders/health")
            .await
            .json(200)["rows"],
        42
    );
    assert_eq!(
        api.get("finance", "/contracts/orders/lineage?direction=downstream")
            .await
            .each("id"),
        json!(["revenue"])
    );
    assert_eq!(
        api.get("finance", "/contracts/revenue/health")
            .await
            .json(200)["unwell_upstream"][0]["id"],
        "orders"
    );
    assert_eq!(
        api.post("payments", "/lineage", &job).await.json(200)["lineage"],
        1
    );
    let filter = catalog::audit::EventFilter::default();
    let events = api
        .company
        .catalog
        .audit()
        .events(
            api.company.team("payments"),
            &filter,
            &catalog::Paging::default(),
        )
        .await
        .unwrap();
    assert_eq!(
        events
            .items
            .iter()
            .filter(|event| event.kind == "lineage.observed")
            .count(),
        1
    );
    job["eventTime"] = json!("2027-03-02T09:00:00Z");
    api.post("payments", "/lineage", &job)
        .await
        .problem(422, "`eventTime` is in the future");
}

async fn an_event_from_the_future_does_not_outrank_a_later_one(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let send = async |time: &str, success| {
        let mut event = event("orders", success);
        event["eventTime"] = json!(time);
        api.post("payments", "/lineage", &event).await
    };
    // A clock that is a little ahead, and a local time.
    for time in ["2027-03-01T09:04:00Z", "2027-03-01T18:00:00"] {
        send(time, true).await.json(200);
    }
    assert_eq!(state(&api, "orders").await, "healthy");
    send(NOW, false).await.json(200);
    let refused = send("2027-03-01T09:06:00Z", true).await;
    assert_eq!(refused.json(422)["field"], "eventTime");
    send("2027-03-01T09:04:00Z", true).await.json(200);
    assert_eq!(state(&api, "orders").await, "failing");
}

async fn junit_needs_its_contract_named_and_may_be_in_local_time(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let xml = r#"<testsuite name="pytest" timestamp="2027-03-01T18:00:00"><testcase name="a"><failure/></testcase></testsuite>"#;
    assert_eq!(
        api.post("payments", "/results", xml).await.json(200)["unmatched"][0]["name"],
        "pytest"
    );
    for _ in 0..2 {
        api.post("payments", "/results?contract=orders", xml)
            .await
            .json(200);
        api.company.wait(HOUR).await;
    }
    assert_eq!(
        api.get("finance", "/contracts/orders/runs")
            .await
            .each("checked_at"),
        json!([NOW])
    );
    assert_eq!(
        api.get("finance", "/results/unmatched").await.each("name"),
        json!([])
    );
}

async fn datacontract_cli_gets_exactly_200_or_a_reason(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let call = async |method, path: &str, key: &str, body: String| -> Reply {
        let request = testing::http_client().request(method, format!("{}/api/{path}", api.origin));
        send(request.header("x-api-key", key).body(body)).await
    };
    let key = api.company.token("payments");
    let publish =
        async |key, text: String| call(reqwest::Method::PUT, "datacontracts/a/b", key, text).await;
    let new = Orders::new("1.0.0", &["id"])
        .to_string()
        .replace("id: orders", "id: a/b");
    assert_eq!(publish("wrong", new.clone()).await.status, 401);
    let published = publish(key, new).await;
    assert_eq!(published.json(200)["status"], "published");
    assert!(
        published.headers["location-html"]
            .to_str()
            .unwrap()
            .ends_with("/contracts/a%2Fb")
    );
    publish(key, without_note().to_string())
        .await
        .problem(409, "/proposals/1");

    let test = async |id: &str, check: Value| {
        api.company.wait(HOUR).await;
        let body = json!({"dataContractId": id, "timestampEnd": api.company.clock.now(), "checks": [check]});
        call(reqwest::Method::POST, "test-results", key, body.to_string()).await
    };
    let passing =
        json!({"type": "field_required", "model": "orders", "field": "id", "result": "passed"});
    test("nope", passing.clone()).await.problem(404, "`nope`");
    test("orders", json!({"type": "general", "result": "error"}))
        .await
        .json(200);
    assert_eq!(state(&api, "orders").await, "unknown");
    test("orders", passing).await.json(200);
    assert_eq!(state(&api, "orders").await, "healthy");
}
