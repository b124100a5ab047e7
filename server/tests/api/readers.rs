//! Discovered readers, from the report to the decision.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use reqwest::Method;
use serde_json::{Value, json};
use testing::TestDatabase;

use crate::client::{Api, send, without_note};

testing::on_both_databases!(an_unclaimed_user_is_reported_shown_and_claimed,);

fn statistics() -> Value {
    json!({
        "kind": "statistics", "source": "postgres://db/shop", "complete": true,
        "statements": 1, "unread": 0, "tables": [],
        "readers": [{
            "key": "bi", "name": "bi", "kind": "user", "owners": [],
            "reads": [{
                "contract": "orders", "calls": 4, "through": [], "days": [],
                "fields": [{"path": "orders.note", "calls": 4}],
            }],
        }],
    })
}

async fn an_unclaimed_user_is_reported_shown_and_claimed(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let outlines = api.get("payments", "/outlines").await.json(200);
    assert_eq!(
        outlines["items"][0]["objects"][0]["fields"][2]["name"],
        "note"
    );
    let dry = api
        .post("payments", "/discoveries?dry_run=true", statistics())
        .await
        .json(200);
    assert_eq!(
        api.get("finance", "/readers").await.json(200)["items"],
        json!([])
    );

    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    write!(packed, "{}", statistics()).unwrap();
    let request = api.request("payments", Method::POST, "/discoveries");
    let request = request
        .header("content-encoding", "gzip")
        .body(packed.finish().unwrap());
    assert_eq!(send(request).await.json(200), dry);
    let mut bad = statistics();
    bad["readers"][0]["reads"][0]["calls"] = json!(-1);
    let refusal = api.post("payments", "/discoveries", bad).await.json(422);
    assert_eq!(refusal["field"], "readers[0].reads[0].calls");

    let usage = api
        .get("finance", "/contracts/orders/usage?field=orders.note")
        .await
        .json(200);
    assert_eq!(
        (&usage["unread"], &usage["items"][0]["calls"]),
        (&json!(["orders.id"]), &json!(4))
    );
    assert_eq!(usage["sources"][0]["name"], "postgres://db/shop");
    let verdict = api
        .post("payments", "/gate", without_note())
        .await
        .json(200);
    assert_eq!(verdict["unclaimed"][0]["fields"], json!(["orders.note"]));
    api.company.publish(without_note()).await;
    let proposal = api.get("finance", "/proposals/1").await.json(200);
    let id = &proposal["unclaimed"][0]["id"];
    let listed = api
        .get("finance", "/readers?state=unclaimed&q=bi")
        .await
        .json(200);
    assert_eq!(listed["items"][0]["id"], *id);

    let claim = json!({"readers": [id], "action": "claim"});
    for (team, status) in [("finance", 200), ("finance", 200), ("fraud", 409)] {
        api.post(team, "/readers/decisions", &claim)
            .await
            .json(status);
    }
    assert_eq!(
        api.get("fraud", &format!("/readers/{id}")).await.json(200)["team"],
        "finance"
    );
    let own = api
        .get("finance", "/contracts/orders/subscriptions/bi")
        .await
        .json(200);
    assert_eq!(own["origin"], "discovered");
    let proposal = api.get("finance", "/proposals/1").await.json(200);
    assert_eq!(proposal["unclaimed"], json!([]));
    assert_eq!(proposal["consumers"][0]["still_read"][0]["reader"], "bi");
    let differences = api
        .get("finance", "/teams/finance/reader-differences")
        .await
        .json(200);
    assert_eq!(
        differences["items"][0]["undeclared"],
        json!(["orders.note"])
    );
}
