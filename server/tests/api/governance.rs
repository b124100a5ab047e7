//! Personal data and health.

use serde_json::json;
use testing::{HOUR, Orders, TestDatabase};

use crate::client::Api;

testing::on_both_databases!(governance_decides_a_review, runs_drive_health_and_incidents);

async fn governance_decides_a_review(database: TestDatabase) {
    let api = Api::start(database).await;
    let email = "email, customProperties: [{property: pii, value: true}]";
    api.company
        .publish(Orders::new("1.0.0", &["id", email]))
        .await;
    let review = api
        .get("privacy", "/pii-reviews?contract=orders")
        .await
        .json(200)["items"][0]
        .take();
    let facts = ["contract", "path", "state", "suspected"].map(|key| review[key].clone());
    assert_eq!(
        json!(facts),
        json!(["orders", "orders.email", "pending", false])
    );
    assert_eq!(
        api.get("privacy", "/pii-reviews/summary").await.json(200),
        json!({"pending": 1, "total": 1})
    );

    let path = format!("/pii-reviews/{}", review["id"]);
    let decide = async |who, decision| {
        api.post(
            who,
            &format!("{path}/decision"),
            json!({"decision": decision, "comment": "Checked"}),
        )
        .await
    };
    for decision in ["approve", "dismiss"] {
        decide("payments", decision)
            .await
            .problem(403, "governance");
    }
    decide("privacy", "dismiss")
        .await
        .problem(422, "Only a suspicion can be dismissed");
    assert_eq!(
        decide("privacy", "reject").await.json(200)["state"],
        "rejected"
    );
    decide("privacy", "approve").await.json(200);
    assert_eq!(
        api.get("payments", &path).await.json(200)["state"],
        "approved"
    );
}

async fn runs_drive_health_and_incidents(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let report = async |who, passed: bool, severity: Option<&str>| {
        api.company.wait(HOUR).await;
        let checks = json!([
            {"name": "rows", "passed": true, "failed_rows": 0},
            {"name": "total is set", "passed": passed, "path": "orders.total", "severity": severity},
        ]);
        let run = json!({"checked_at": api.company.clock.now(), "source": "dbt", "checks": checks});
        api.post(who, "/contracts/orders/runs", run).await
    };
    let health =
        async || api.get("fraud", "/contracts/orders").await.json(200)["health"]["state"].take();
    let incidents = async || {
        api.get("fraud", "/incidents?contract=orders")
            .await
            .each("state")
    };

    report("fraud", true, None).await.problem(403, "payments");
    report("payments", false, Some("warning")).await.json(201);
    assert_eq!(
        (health().await, incidents().await),
        (json!("degraded"), json!([]))
    );
    report("platform", false, None).await.json(201);
    assert_eq!(
        (health().await, incidents().await),
        (json!("failing"), json!(["open"]))
    );

    let first = api.get("fraud", "/contracts/orders/checks?limit=1").await;
    assert_eq!(first.each("name"), json!(["total is set"]));
    let rest = format!(
        "/contracts/orders/checks?cursor={}",
        first.json(200)["next"].as_str().unwrap()
    );
    assert_eq!(api.get("fraud", &rest).await.each("name"), json!(["rows"]));

    report("payments", true, None).await.json(201);
    assert_eq!(
        (health().await, incidents().await),
        (json!("healthy"), json!(["resolved"]))
    );
    assert_eq!(
        api.get("fraud", "/contracts/orders/runs")
            .await
            .each("failed"),
        json!([0, 1, 1])
    );
}
