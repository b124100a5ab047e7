//! Opening, answering and ending a proposal.

use serde_json::json;
use testing::{DAY, Orders, TestDatabase};

use crate::client::{Api, PUBLIC_URL, each, without_note};

testing::on_both_databases!(
    proposing_opens_revises_or_does_nothing,
    only_the_asked_team_answers,
    a_revision_voids_the_answers_that_it_concerns,
    the_owner_or_an_admin_ends_it,
    a_migrated_schema_is_held_against_the_proposal,
    an_admin_waives_after_the_notice,
    an_admin_releases_in_an_emergency,
    the_owner_confirms_a_guessed_rename,
);

async fn proposing_opens_revises_or_does_nothing(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let body =
        |orders: Orders| json!({"document": orders.to_string(), "ref": "tidy", "reason": "Unused"});
    let safe = api
        .post(
            "payments",
            "/proposals",
            body(Orders::new("1.1.0", &["id", "total", "note", "tax"])),
        )
        .await
        .json(200);
    assert_eq!(safe.get("proposal"), Some(&json!(null)));
    assert_eq!(api.current_version().await, "1.0.0");
    api.post("fraud", "/proposals", body(without_note()))
        .await
        .problem(403, "payments");
    let opened = api
        .post("payments", "/proposals", body(without_note()))
        .await
        .json(201);
    assert_eq!(
        (&opened["proposal"], &opened["url"]),
        (&json!(1), &json!(format!("{PUBLIC_URL}/proposals/1")))
    );
    let smaller = Orders::new("2.0.0", &["total"]);
    assert_eq!(
        api.post("payments", "/proposals", body(smaller.clone()))
            .await
            .json(200)["proposal"],
        1
    );

    assert_eq!(
        api.get("fraud", "/proposals/1/source").await.text(200),
        smaller.to_string()
    );
    assert!(
        api.get("fraud", "/proposals/1/source?base=true")
            .await
            .text(200)
            .contains("1.0.0")
    );
    assert_eq!(
        api.get("fraud", "/proposals?state=open&ref=tidy")
            .await
            .each("number"),
        json!([1])
    );
    assert_eq!(
        api.get("fraud", "/proposals?state=released")
            .await
            .each("number"),
        json!([])
    );
    let withdrawn = api
        .post("payments", "/proposals/withdraw", json!({"ref": "tidy"}))
        .await
        .json(200);
    assert_eq!(withdrawn["withdrawn"], json!([1]));
}

async fn only_the_asked_team_answers(database: TestDatabase) {
    let api = Api::with_proposal(database).await;
    for who in ["payments", "admin", "platform", "finance"] {
        api.answer(who, "ack").await.problem(403, "");
        let for_fraud = json!({"answer": "ready", "team": "fraud"});
        api.post(who, "/proposals/1/answers", for_fraud)
            .await
            .problem(403, "");
    }
    let consumers = &api.get("payments", "/proposals/1").await.json(200)["consumers"];
    assert_eq!(each(consumers, "team"), json!(["finance", "fraud"]));
    assert_eq!(
        (each(consumers, "affected"), each(consumers, "answer")),
        (json!([false, true]), json!([null, null]))
    );

    api.post("fraud", "/proposals/1/answers", json!({"answer": "object"}))
        .await
        .problem(422, "comment");
    assert_eq!(
        api.answer("fraud", "object").await.json(200)["blockers"][0]["reason"],
        "objection"
    );
    api.post(
        "finance",
        "/proposals/1/comments",
        json!({"comment": "Why?"}),
    )
    .await
    .json(200);
    let timeline = api.get("payments", "/proposals/1/timeline?limit=2").await;
    assert_eq!(
        timeline.each("kind"),
        json!(["proposal.commented", "proposal.answered"])
    );
    assert_eq!(
        api.answer("fraud", "ready").await.json(200)["blockers"],
        json!([])
    );
    assert_eq!(
        api.post("payments", "/contracts", without_note())
            .await
            .json(201)["proposal"],
        1
    );
    api.answer("fraud", "object").await.problem(409, "released");
}

async fn a_revision_voids_the_answers_that_it_concerns(database: TestDatabase) {
    let api = Api::with_proposal(database).await;
    let seen = api.answer("fraud", "ack").await.json(200)["consumers"][1]["fingerprint"].take();
    let answers = async || {
        each(
            &api.get("fraud", "/proposals/1").await.json(200)["consumers"],
            "answer",
        )
    };
    let described = Orders::new("2.0.0", &["id, description: The key", "total"]);
    api.put("fraud", "/proposals/1", &described)
        .await
        .problem(403, "payments");
    api.put("payments", "/proposals/1", &described)
        .await
        .json(200);
    assert_eq!(answers().await, json!([null, "ack"]));

    let retyped = Orders::new("2.0.0", &["id", "total", "note, logicalType: integer"]);
    api.put("payments", "/proposals/1", retyped).await.json(200);
    assert_eq!(answers().await, json!([null, null]));
    let stale = json!({"answer": "ack", "fingerprint": seen});
    api.post("fraud", "/proposals/1/answers", stale)
        .await
        .problem(409, "");
}

async fn the_owner_or_an_admin_ends_it(database: TestDatabase) {
    let api = Api::with_proposal(database).await;
    for action in ["release", "withdraw"] {
        api.post("fraud", &format!("/proposals/1/{action}"), "")
            .await
            .problem(403, "payments");
    }
    let blocked = api
        .post("admin", "/proposals/1/release", "")
        .await
        .problem(409, "fraud");
    assert_eq!(each(&blocked["blockers"], "team"), json!(["fraud", null]));
    assert_eq!(
        api.post("admin", "/proposals/1/withdraw", "")
            .await
            .json(200)["state"],
        "withdrawn"
    );
    api.post("payments", "/proposals/1/release", "")
        .await
        .problem(409, "withdrawn");
    api.put("payments", "/proposals/1", without_note())
        .await
        .problem(409, "withdrawn");

    api.company.publish(without_note()).await;
    api.company.wait(45 * DAY).await;
    assert_eq!(
        api.get("fraud", "/proposals/2").await.json(200)["state"],
        "expired"
    );
}

async fn an_admin_waives_after_the_notice(database: TestDatabase) {
    let api = Api::with_proposal(database).await;
    let waive = |who| {
        api.post(
            who,
            "/proposals/1/waivers",
            json!({"team": "fraud", "reason": "Disbanded"}),
        )
    };
    waive("admin").await.problem(409, "notice");
    api.company.wait(14 * DAY).await;
    waive("payments").await.problem(403, "admin");
    let waived = waive("admin").await.json(200);
    assert_eq!(
        (&waived["blockers"], &waived["consumers"][1]["answer"]),
        (&json!([]), &json!(null))
    );
}

async fn an_admin_releases_in_an_emergency(database: TestDatabase) {
    let api = Api::with_proposal(database).await;
    let release = |who| {
        api.post(
            who,
            "/proposals/1/emergency-release",
            json!({"reason": "A leak"}),
        )
    };
    release("payments").await.problem(403, "admin");
    assert_eq!(release("admin").await.json(200)["state"], "released");
    assert_eq!(
        api.get("fraud", "/contracts/orders/versions")
            .await
            .each("emergency_reason"),
        json!(["A leak", null])
    );
}

async fn a_migrated_schema_is_held_against_the_proposal(database: TestDatabase) {
    let api = Api::with_proposal(database).await;
    let schema = json!({"origin": "database", "document": without_note().to_string()});
    let gate = |who| api.post(who, "/contracts/orders/gate", &schema);
    gate("fraud").await.problem(403, "payments");
    let held = gate("payments").await.json(200);
    assert_eq!(held["passed"], false);
    assert_eq!(each(&held["findings"], "affected"), json!([["fraud"]]));
    assert_eq!(
        held["findings"][0]["url"],
        format!("{PUBLIC_URL}/proposals/1")
    );
    api.answer("fraud", "ready").await.json(200);
    assert_eq!(gate("payments").await.json(200)["passed"], true);
}

async fn the_owner_confirms_a_guessed_rename(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let terms = json!({"purpose": "Sums", "fields": ["orders.total"], "strict": true});
    let subscribed = api
        .put("finance", "/contracts/orders/subscriptions/sums", terms)
        .await;
    assert_eq!(subscribed.json(201)["strict"], true);
    let renamed = Orders::new("2.0.0", &["id", "total_net", "note"]);
    api.post("payments", "/contracts", renamed).await.json(202);
    let proposal = api.get("finance", "/proposals/1").await.json(200);
    assert_eq!(proposal["changes"][0]["inferred"], true);

    let mut guess = proposal["guesses"][0].clone();
    let unruled = api.post("payments", "/proposals/1/renames", &guess).await;
    unruled.problem(422, "`confirmed`");
    guess["confirmed"] = json!(true);
    let ruled = api
        .post("payments", "/proposals/1/renames", &guess)
        .await
        .json(200);
    assert_eq!(ruled["guesses"], json!([guess]));
    assert_eq!(ruled["changes"][0].get("inferred"), None);
}
