//! Incidents as clients and spreadsheets read them.

use serde_json::json;
use testing::TestDatabase;

use crate::client::Api;

testing::on_both_databases!(
    summaries_count_the_open_incidents,
    duration_and_hours_lost_stay_apart_and_a_merge_counts_once,
);

async fn summaries_count_the_open_incidents(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let new = json!({"contract": "orders", "summary": "Totals are in cents"});
    api.post("finance", "/incidents", new).await.json(201);
    for (path, pointer) in [
        ("/contracts/orders", "/health/open_incidents"),
        ("/contracts/orders/health", "/open_incidents"),
        ("/contracts", "/items/0/health/open_incidents"),
        ("/search?q=incident:open", "/items/0/health/open_incidents"),
        (
            "/contracts/orders/subscriptions",
            "/items/0/contract_open_incidents",
        ),
    ] {
        let answer = api.get("finance", path).await.json(200);
        assert_eq!(answer.pointer(pointer), Some(&json!(1)), "{path}");
    }
}

async fn duration_and_hours_lost_stay_apart_and_a_merge_counts_once(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    for (day, hours) in [
        ("2025-06-01", None),
        ("2027-02-01", None),
        ("2027-02-02", Some(9)),
    ] {
        let new = json!({"contract": "orders", "summary": "Gone", "hours_lost": hours,
            "opened_at": format!("{day}T06:00:00Z"), "resolved_at": format!("{day}T08:00:00Z")});
        let entered = api.post("finance", "/incidents", new).await.json(201);
        assert_eq!(entered["state"], "resolved");
        assert_eq!(entered["hours_open"], 2.0);
        assert_eq!(entered["hours_lost"], f64::from(hours.unwrap_or(0)));
        assert_eq!(entered["hours_lost_stated"], hours.is_some());
    }
    let hours = async |query: &str| {
        let csv = api
            .get("fraud", &format!("/incidents.csv{query}"))
            .await
            .text(200);
        let cells = |line: &str| Vec::from_iter(line.split(','))[7..9].join("/");
        Vec::from_iter(csv.lines().map(cells))
    };
    assert_eq!(hours("").await, ["hours_lost/hours_open", "9/2", "/2"]);

    let merged = api
        .post("finance", "/incidents/3/merge", json!({"with": 2}))
        .await;
    assert_eq!(merged.json(200)["merged_from"], json!([3]));
    assert_eq!(
        api.get("fraud", "/incidents/3").await.json(200)["merged_into"],
        2
    );
    let late = api
        .put("finance", "/incidents/3", json!({"hours_lost": 1}))
        .await;
    late.problem(409, "into incident 2");
    assert_eq!(
        api.get("fraud", "/incidents").await.each("id"),
        json!([2, 1])
    );
    assert_eq!(
        api.get("fraud", "/incidents?state=merged").await.each("id"),
        json!([3])
    );
    assert_eq!(hours("?months=0").await[1..], ["9/26", "/2"]);
    for (query, count) in [("", 1), ("?months=0", 2), ("?owner=marketing", 0)] {
        let totals = api.get("fraud", &format!("/incidents/totals{query}")).await;
        assert_eq!(totals.json(200)["total"]["incidents"], count, "{query}");
    }
}
