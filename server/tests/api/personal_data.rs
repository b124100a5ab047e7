//! Holds, the inventory, the audit log and policies, as a script sees them.

use serde_json::json;
use testing::{DAY, Orders, TestDatabase};

use crate::client::Api;

testing::on_both_databases!(
    a_held_field_is_reviewed_released_and_listed,
    the_audit_log_is_searched_and_exported,
    an_admin_sets_policies_and_terms,
);

async fn a_held_field_is_reviewed_released_and_listed(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let next = Orders::new(
        "1.1.0",
        &[
            "id",
            "total",
            "note",
            "customer_email, examples: [ann@shop.example]",
        ],
    );
    api.post("payments", "/contracts", next).await.json(202);
    let blocked = api
        .post("payments", "/proposals/1/release", "")
        .await
        .json(409);
    assert_eq!(blocked["blockers"][0]["reason"], "pii_review");
    assert_eq!(
        api.get("privacy", "/pii-reviews?contract=orders")
            .await
            .each("suspected"),
        json!([true])
    );

    let decision = "/pii-reviews/1/decision";
    api.post(
        "privacy",
        decision,
        json!({"decision": "approve", "category": "colour"}),
    )
    .await
    .problem(422, "not a category");
    let ruling = json!({"decision": "approve", "comment": "=1+1", "legal_basis": "consent", "retention": "90 days", "handling": "mask"});
    api.post("privacy", decision, ruling).await.json(200);
    api.post("payments", "/proposals/1/release", "")
        .await
        .json(200);
    for path in ["source", "export?to=odcs", "export?to=markdown"] {
        let text = api
            .get("finance", &format!("/contracts/orders/{path}"))
            .await
            .text(200);
        assert!(
            text.contains("customer") && !text.contains("ann@"),
            "{text}"
        );
    }

    api.company.subscribe("marketing", &[]).await;
    let approval = json!({"decision": "approve"});
    api.post("privacy", "/access-reviews/1/decision", approval)
        .await
        .json(200);
    assert_eq!(
        api.get("privacy", "/access-reviews?state=approved")
            .await
            .each("team"),
        json!(["marketing"])
    );
    assert_eq!(
        api.get("privacy", "/pii-inventory?q=R_EMAIL")
            .await
            .each("handling"),
        json!(["mask"])
    );
    let csv = api.get("privacy", "/pii-inventory.csv").await.text(200);
    let row = csv.lines().nth(1).unwrap();
    assert!(row.starts_with("orders,payments,orders.customer_email,,confirmed,contact,approved,consent,90 days,mask,"), "{row}");
    assert!(
        row.contains(
            ",'=1+1,marketing,\"marketing (report, access approved): The monthly report\""
        ),
        "{row}"
    );
}

async fn the_audit_log_is_searched_and_exported(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    api.company.wait(DAY).await;
    api.company.subscribe("marketing", &["id"]).await;
    for (query, teams) in [
        ("team=fraud", json!(["fraud"])),
        ("actor=TOKEN&team=finance", json!(["finance"])),
        ("actor=somebody", json!([])),
        ("since=2027-03-02T00:00:00Z", json!(["marketing"])),
        (
            "until=2027-03-02T00:00:00Z&kind=subscription.",
            json!(["fraud", "finance"]),
        ),
        ("q=orders.total", json!(["finance"])),
        ("q=%25", json!([])),
        ("kind=Incident.Merged", json!([])),
    ] {
        let found = api
            .get("privacy", &format!("/events?contract=orders&{query}"))
            .await;
        assert_eq!(found.each("team"), teams, "{query}");
    }
    for path in ["/events?kind=typo", "/events.csv?kind=typo"] {
        let answer = api.get("privacy", path).await;
        answer.problem(422, "No kind of event has `typo`");
    }
    api.get("privacy", "/events?since=yesterday")
        .await
        .problem(422, "since");
    assert_eq!(
        api.get("privacy", "/events.csv?contract=orders")
            .await
            .text(200)
            .lines()
            .count(),
        5
    );
}

async fn an_admin_sets_policies_and_terms(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    api.put("admin", "/policies", json!({"owner_contacts": "refuse"}))
        .await
        .problem(422, "owner_contacts");
    api.put("admin", "/policies", json!({"owner_contact": "refuse"}))
        .await
        .json(200);
    assert_eq!(
        api.get("fraud", "/policies").await.json(200)["owner_contact"],
        "refuse"
    );
    let next = Orders::new("1.1.0", &["id", "total", "note", "sku"]);
    api.post("payments", "/contracts", next)
        .await
        .problem(422, "reach the owner");

    let terms = json!({"terms": [{"term": "note", "category": "health"}]});
    api.put("admin", "/pii-terms", &terms).await.json(200);
    assert_eq!(api.get("fraud", "/pii-terms").await.json(200), terms);
    assert_eq!(
        api.get("privacy", "/pii-reviews").await.each("category"),
        json!(["health"])
    );
}
