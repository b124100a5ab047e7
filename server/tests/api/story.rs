//! From an empty catalog to a released breaking change, by API alone.

use serde_json::json;
use testing::{DAY, Orders, TestDatabase};

use crate::client::{Api, PUBLIC_URL, each, without_note};

testing::on_both_databases!(a_breaking_change_ships_after_its_ack_and_notice);

async fn new_team(api: &Api, slug: &str) -> String {
    let team = json!({"slug": slug, "name": slug});
    api.post("admin", "/teams", team).await.json(201);
    let path = format!("/teams/{slug}/tokens");
    let issued = api
        .post("admin", &path, json!({"name": "ci"}))
        .await
        .json(201);
    issued["token"].as_str().unwrap().to_owned()
}

async fn a_breaking_change_ships_after_its_ack_and_notice(database: TestDatabase) {
    let api = Api::start(database).await;
    let producer = new_team(&api, "checkout").await;
    let consumer = new_team(&api, "support").await;

    let first = Orders::new("1.0.0", &["id", "total", "note, description: Gift message"]);
    let published = api.post(&producer, "/contracts", &first).await.json(201);
    assert_eq!(published["status"], "published");
    assert_eq!(
        (&published["id"], &published["version"]),
        (&json!("orders"), &json!("1.0.0"))
    );
    let again = api.post(&producer, "/contracts", &first).await.json(200);
    assert_eq!(again["status"], "unchanged");

    let found = api.get(&consumer, "/search?q=gift").await;
    assert_eq!(found.json(200)["total"], 1);
    assert_eq!(found.each("id"), json!(["orders"]));
    let terms = json!({"purpose": "Gift cards", "fields": ["orders.note"]});
    api.put(&consumer, "/contracts/orders/subscriptions/cards", terms)
        .await
        .json(201);

    for _ in 0..2 {
        let held = api
            .post(&producer, "/contracts", without_note())
            .await
            .json(202);
        assert_eq!(
            (&held["status"], &held["proposal"]),
            (&json!("proposed"), &json!(1))
        );
        assert_eq!(held["url"], format!("{PUBLIC_URL}/proposals/1"));
    }
    assert_eq!(api.current_version().await, "1.0.0");
    let inbox = api.get(&consumer, "/inbox").await;
    assert_eq!(inbox.each("kind"), json!(["answer_needed"]));
    assert_eq!(inbox.each("contract"), json!(["orders"]));

    let proposal = api.get(&consumer, "/proposals/1").await.json(200);
    assert_eq!(proposal["state"], "open");
    assert_eq!(proposal["notice_ends_at"], "2027-03-15T09:00:00Z");
    assert_eq!(each(&proposal["changes"], "path"), json!(["orders.note"]));
    assert_eq!(proposal["consumers"][0].get("answer"), Some(&json!(null)));
    assert_eq!(
        each(&proposal["blockers"], "reason"),
        json!(["awaiting_answer", "notice_running"])
    );
    assert_eq!(proposal["blockers"][0]["team"], "support");

    let answered = api.answer(&consumer, "ack").await.json(200);
    assert_eq!(answered["consumers"][0]["answer"], "ack");
    let early = api.post(&producer, "/proposals/1/release", "").await;
    let refusal = early.problem(409, "The notice runs until");
    assert_eq!(
        each(&refusal["blockers"], "reason"),
        json!(["notice_running"])
    );

    api.company.wait(14 * DAY).await;
    let released = api
        .post(&producer, "/proposals/1/release", "")
        .await
        .json(200);
    assert_eq!(released["state"], "released");
    assert_eq!(api.current_version().await, "2.0.0");
    let versions = api.get(&consumer, "/contracts/orders/versions").await;
    assert_eq!(versions.each("version"), json!(["2.0.0", "1.0.0"]));
    assert_eq!(versions.each("state"), json!(["current", "deprecated"]));
    api.post(&producer, "/proposals/1/release", "")
        .await
        .problem(409, "released");
}
