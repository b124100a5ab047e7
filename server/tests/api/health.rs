//! Health as monitors, READMEs and spreadsheets read it.

use serde_json::json;
use testing::{HOUR, TestDatabase};

use crate::client::{Api, send};

testing::on_both_databases!(
    a_run_takes_rows_completeness_and_an_error,
    the_badge_and_the_gauges_name_a_contract_only_where_that_was_chosen,
    the_export_keeps_formulas_as_text,
);

async fn report(api: &Api, passed: bool) {
    api.company.wait(HOUR).await;
    let run = json!({"checked_at": api.company.clock.now(), "rows": 12, "completeness": 99.5,
        "checks": [{"name": "key", "passed": passed, "failed_rows": 2}]});
    let run = api
        .post("payments", "/contracts/orders/runs", run)
        .await
        .json(201);
    assert_eq!(
        [&run["rows"], &run["completeness"]],
        [&json!(12), &json!(99.5)]
    );
}

async fn fetch(api: &Api, path: &str, token: Option<&str>) -> String {
    let mut request = testing::http_client().get(format!("{}{path}", api.origin));
    if let Some(token) = token {
        request = request.bearer_auth(token);
    }
    send(request).await.text(200)
}

async fn a_run_takes_rows_completeness_and_an_error(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    report(&api, true).await;
    let run =
        json!({"checked_at": api.company.clock.now(), "error": "connection refused", "checks": []});
    api.post("payments", "/contracts/orders/runs", run)
        .await
        .json(201);
    let health = api
        .get("finance", "/contracts/orders/health")
        .await
        .json(200);
    assert_eq!(
        [&health["state"], &health["error"]],
        ["unknown", "connection refused"]
    );
    api.get("finance", "/contracts/orders/health?days=0")
        .await
        .problem(422, "1 to 366");
}

async fn the_badge_and_the_gauges_name_a_contract_only_where_that_was_chosen(
    database: TestDatabase,
) {
    const BADGE: &str = "/contracts/orders/badge.svg";
    const GAUGE: &str =
        r#"countersign_contract_health{contract="orders",owner="payments",health="failing"} 1"#;
    let api = Api::with_orders(database).await;
    report(&api, true).await;
    report(&api, false).await;
    assert_eq!(
        fetch(&api, BADGE, None).await,
        fetch(&api, "/contracts/nope/badge.svg", None).await
    );
    for token in [None, Some("wrong")] {
        let metrics = fetch(&api, "/metrics", token).await;
        assert!(
            metrics.contains(r#"countersign_contracts{health="failing"} 1"#),
            "{metrics}"
        );
        assert!(!metrics.contains("orders"), "{metrics}");
    }
    assert!(
        fetch(&api, "/metrics", Some(api.company.token("finance")))
            .await
            .contains(GAUGE)
    );

    api.put(
        "payments",
        "/contracts/orders/health/settings",
        json!({"public_badge": true}),
    )
    .await
    .json(200);
    assert!(fetch(&api, BADGE, None).await.contains(">failing<"));
    assert!(fetch(&api, "/metrics", None).await.contains(GAUGE));
}

async fn the_export_keeps_formulas_as_text(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let cells = [
        ("=1+1", "'=1+1"),
        ("+1", "'+1"),
        ("-1", "'-1"),
        ("@A1", "'@A1"),
        ("a, \"b\"", "\"a, \"\"b\"\"\""),
    ];
    for (summary, _) in cells {
        api.post(
            "finance",
            "/incidents",
            json!({"contract": "orders", "summary": summary}),
        )
        .await
        .json(201);
    }
    let csv = api.get("finance", "/incidents.csv").await.text(200);
    assert_eq!(csv.lines().count(), 1 + cells.len());
    for (line, (_, cell)) in csv.lines().rev().zip(cells) {
        assert!(line.ends_with(&format!(",{cell}")), "{line}");
    }
}
