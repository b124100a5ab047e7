//! Subscriptions, change requests and the inbox.

use serde_json::json;
use testing::{DAY, Orders, TestDatabase};

use crate::client::{Api, PUBLIC_URL, each};

testing::on_both_databases!(
    a_team_starts_changes_and_ends_a_subscription,
    a_subscription_is_confirmed_once_a_year,
    a_request_is_discussed_and_answered,
    the_inbox_shows_what_waits,
);

async fn a_team_starts_changes_and_ends_a_subscription(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let path = "/contracts/orders/subscriptions/weekly%20mail%2FEU";
    let terms = |field: &str| json!({"purpose": "Mails", "fields": [field]});
    let unknown = api
        .put("marketing", path, terms("orders.totl"))
        .await
        .problem(422, "orders.totl");
    assert_eq!(unknown["field"], "fields");
    api.get("marketing", path)
        .await
        .problem(404, "weekly mail/EU");
    assert_eq!(
        api.put("marketing", path, json!({"purpose": "Mails"}))
            .await
            .json(201)["fields"],
        json!([])
    );
    api.put("marketing", path, terms("orders.total"))
        .await
        .json(200);

    let all = api.get("payments", "/contracts/orders/subscriptions").await;
    assert_eq!(all.each("team"), json!(["finance", "fraud", "marketing"]));
    assert_eq!(
        all.each("name"),
        json!(["report", "report", "weekly mail/EU"])
    );
    assert_eq!(all.each("fields")[2], json!(["orders.total"]));
    let readers = api.get("payments", "/contracts/orders/readers").await;
    assert_eq!(
        readers.each("teams"),
        json!([[], ["finance", "marketing"], ["fraud"]])
    );

    api.delete("payments", &format!("{path}?team=marketing"))
        .await
        .problem(403, "marketing");
    assert_eq!(
        api.get("fraud", "/teams/marketing/subscriptions")
            .await
            .each("contract"),
        json!(["orders"])
    );
    api.delete("marketing", path).await.text(204);
    assert_eq!(
        api.get("fraud", "/teams/marketing/subscriptions")
            .await
            .each("contract"),
        json!([])
    );
}

async fn a_subscription_is_confirmed_once_a_year(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let path = "/contracts/orders/subscriptions/report";
    api.company.wait(400 * DAY).await;
    assert_eq!(
        api.get("fraud", path).await.json(200)["needs_confirmation"],
        true
    );
    assert_eq!(
        api.post("fraud", &format!("{path}/confirm"), "")
            .await
            .json(200)["needs_confirmation"],
        false
    );
}

async fn a_request_is_discussed_and_answered(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    for title in ["Add the tax", "Add the fee"] {
        api.post(
            "finance",
            "/contracts/orders/requests",
            json!({"title": title}),
        )
        .await
        .json(201);
    }
    api.post(
        "payments",
        "/requests/1/comments",
        json!({"comment": "In cents?"}),
    )
    .await
    .json(200);
    assert_eq!(
        api.get("finance", "/requests/1/timeline")
            .await
            .each("comment")[0],
        "In cents?"
    );
    let with_tax = Orders::new("1.1.0", &["id", "total", "note", "tax"]);
    api.post("payments", "/contracts?request=1", with_tax)
        .await
        .json(201);
    assert_eq!(
        api.get("finance", "/requests/1").await.json(200)["state"],
        "published"
    );
    let closing = r#"{"comment": "We found another source"}"#;
    api.post("finance", "/requests/2/close", closing)
        .await
        .json(200);
    api.post("finance", "/requests/2/close", "").await.json(200);
    assert_eq!(
        api.get("finance", "/requests/2/timeline")
            .await
            .each("comment")[0],
        "We found another source"
    );
    assert_eq!(
        api.get("fraud", "/contracts/orders/requests")
            .await
            .each("state"),
        json!(["closed", "published"])
    );
}

async fn the_inbox_shows_what_waits(database: TestDatabase) {
    let api = Api::with_proposal(database).await;
    assert_eq!(
        api.get("finance", "/inbox").await.each("kind"),
        json!(["proposed"])
    );
    assert_eq!(api.get("marketing", "/inbox").await.each("kind"), json!([]));
    let inbox = api.get("fraud", "/inbox").await;
    assert_eq!(
        inbox.each("url"),
        json!([format!("{PUBLIC_URL}/proposals/1")])
    );
    assert_eq!(
        api.get("fraud", "/inbox/summary").await.json(200)["unread"],
        1
    );
    let summary = api
        .post(
            "fraud",
            "/inbox/read",
            json!({"up_to": inbox.each("id")[0]}),
        )
        .await
        .json(200);
    assert_eq!(
        (&summary["unread"], each(&summary["questions"], "proposal")),
        (&json!(0), json!([1]))
    );
}
