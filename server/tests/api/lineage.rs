//! Lineage, impact and the glossary over HTTP.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use reqwest::Method;
use serde_json::json;
use testing::{Orders, TestDatabase};

use crate::client::{Api, each, send};

testing::on_both_databases!(
    gzipped_events_and_a_manifest_give_lineage_and_impact,
    a_batch_takes_its_good_events_and_names_the_others,
    a_term_is_defined_changed_and_kept_while_in_use,
);

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

async fn gzipped_events_and_a_manifest_give_lineage_and_impact(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let revenue = Orders::new("1.0.0", &["sum"])
        .to_string()
        .replace("orders", "revenue");
    api.company.publish(revenue).await;
    let post = async |encoding: &str, body: Vec<u8>| {
        let request = api.request("payments", Method::POST, "/lineage");
        send(request.header("content-encoding", encoding).body(body)).await
    };
    let event = json!({"eventTime": "2027-03-01T09:00:00Z", "job": {"name": "nightly"},
        "inputs": [{"name": "orders"}], "outputs": [{"name": "revenue"}]});
    let packed = gzip(event.to_string().as_bytes());
    assert_eq!(post("gzip", packed.clone()).await.json(200)["lineage"], 1);
    post("gzip", packed[..30].to_vec())
        .await
        .problem(422, "not the gzip");
    post("br", packed).await.problem(422, "`gzip`");
    let too_large = gzip(&vec![b' '; 1 << 20]).repeat(257);
    post("gzip", too_large).await.problem(413, "256 MiB");

    let manifest = json!({"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"},
        "nodes": {"model.a.orders": {"name": "orders"},
            "model.a.revenue": {"name": "revenue", "depends_on": {"nodes": ["model.a.orders"]}}}});
    assert_eq!(
        api.post("payments", "/lineage", manifest).await.json(200)["lineage"],
        1
    );
    let fed = json!([{"id": "revenue", "title": "Orders", "owner": "payments", "health": "unknown",
        "open_incidents": 0, "depth": 1, "via": "orders", "sources": ["dbt", "openlineage"], "job": "nightly"}]);
    assert_eq!(
        api.get("fraud", "/contracts/orders/lineage")
            .await
            .json(200)["items"],
        fed
    );

    let impact = api
        .get("fraud", "/contracts/orders/impact?field=orders.total")
        .await
        .json(200);
    assert_eq!(each(&impact["teams"], "team"), json!(["finance"]));
    assert_eq!(impact["downstream"]["items"], fed);
    api.get("fraud", "/contracts/orders/impact?field=%00")
        .await
        .problem(422, "has no field");
}

async fn a_batch_takes_its_good_events_and_names_the_others(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let revenue = Orders::new("1.0.0", &["sum"]).to_string();
    api.company
        .publish(revenue.replace("orders", "revenue"))
        .await;
    let job = |from: &str, field: &str, to: &str, column: &str| {
        let fields = json!({column: {"inputFields": [{"name": from, "field": field}]}});
        json!({"eventTime": "2027-03-01T09:00:00Z", "job": {"name": to}, "inputs": [{"name": from}],
            "outputs": [{"name": to, "facets": {"columnLineage": {"fields": fields}}}]})
    };
    let ahead = json!({"eventTime": "2099-01-01T00:00:00Z",
        "inputs": [{"name": "orders", "facets": {"dataQualityMetrics": {"rowCount": 1}}}]});
    let events = json!([
        job("staged", "amount", "revenue", "sum"),
        {"eventTime": "yesterday"},
        job("orders", "total", "staged", "amount"),
        7,
        ahead,
        {"eventTime": "2027-03-01T09:00:00Z", "inputs": ["orders"]},
        {"eventTime": "2027-03-01T09:00:00Z", "outputs": {"name": "revenue"}},
    ]);
    let answer = api
        .post("payments", "/lineage/batch", events)
        .await
        .json(200);
    assert_eq!(answer["status"], "partial_success");
    assert_eq!(
        answer["summary"],
        json!({"received": 7, "successful": 2, "failed": 5, "retriable": 0, "non_retriable": 5})
    );
    assert_eq!(
        each(&answer["failed_events"], "index"),
        json!([1, 3, 4, 5, 6])
    );
    assert_eq!(
        answer["failed_events"][3]["reason"],
        "`inputs` is not a list of objects with a `namespace` and a `name`"
    );
    api.post("payments", "/lineage/batch", json!({}))
        .await
        .problem(422, "list of events");
    assert_eq!(
        api.post("payments", "/lineage/batch", json!([]))
            .await
            .json(200)["status"],
        "success"
    );

    let impact = api
        .get("fraud", "/contracts/orders/impact?field=total")
        .await
        .json(200);
    assert_eq!(
        impact["fields"],
        json!([{"contract": "revenue", "path": "revenue.sum", "flow": "computed", "depth": 1,
            "via": {"contract": "orders", "path": "orders.total"}, "through": ["staged.amount"]}])
    );
    let built = api.get("fraud", "/built-tables").await.json(200);
    assert_eq!(built["items"][0]["address"]["name"], "staged");
    api.get("fraud", "/contracts/orders/impact?fields_cursor=x")
        .await
        .problem(422, "cursor");
}

async fn a_term_is_defined_changed_and_kept_while_in_use(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let total = "total, authoritativeDefinitions: [{type: businessDefinition, url: 'https://elsewhere.example/glossary/net-revenue'}]";
    api.company
        .publish(Orders::new("1.0.1", &["id", total, "note"]))
        .await;
    let mut term =
        json!({"name": "Net revenue", "definition": "Less refunds.", "formula": "a - b"});
    let defined = api.post("marketing", "/glossary", &term).await.json(201);
    assert_eq!(
        (&defined["kind"], &defined["uses"]),
        (&json!("metric"), &json!(1))
    );
    api.post("admin", "/glossary", &term)
        .await
        .problem(422, "Name the team");

    term["definition"] = json!("Less refunds and fees.");
    let changed = api
        .put("marketing", "/glossary/net-revenue", &term)
        .await
        .json(200);
    assert_eq!(changed["warned"], json!(["finance", "payments"]));
    assert_eq!(
        api.get("finance", "/inbox").await.each("kind")[0],
        "term_changed"
    );
    assert_eq!(
        api.get("fraud", "/glossary?kind=metric").await.each("slug"),
        json!(["net-revenue"])
    );
    assert_eq!(
        api.get("fraud", "/glossary/net-revenue/history")
            .await
            .each("revision"),
        json!([2, 1])
    );
    for list in ["/glossary/net-revenue/uses", "/contracts/orders/meanings"] {
        assert_eq!(
            api.get("fraud", list).await.each("path"),
            json!(["orders.total"])
        );
    }
    api.delete("marketing", "/glossary/net-revenue")
        .await
        .problem(409, "`orders`");
}
