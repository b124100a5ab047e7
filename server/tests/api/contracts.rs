//! Publishing, reading, undoing and handing over.

use reqwest::Method;
use serde_json::json;
use testing::{HOUR, Orders, TestDatabase};

use crate::client::{Api, each, send};

testing::on_both_databases!(
    any_id_fits_in_a_path_and_the_text_comes_back_byte_for_byte,
    the_owner_or_a_platform_team_publishes,
    a_publish_takes_its_details_from_the_query,
    a_release_time_holds_a_change_that_breaks_nobody,
    lists_come_a_page_at_a_time,
    a_search_is_sorted_as_asked,
    the_latest_publish_is_undone_once_and_in_time,
    lineage_follows_upstream_lists,
    ownership_moves_when_it_is_accepted,
    a_contract_is_exported_and_retired,
);

fn with_id(id: &str) -> String {
    Orders::new("1.0.0", &["id"])
        .to_string()
        .replace("id: orders", &format!("id: '{id}'"))
}

async fn any_id_fits_in_a_path_and_the_text_comes_back_byte_for_byte(database: TestDatabase) {
    let api = Api::start(database).await;
    let id = "urn:shop/größe 100%?#+";
    let path = format!("/contracts/{}", catalog::links::encode(id));
    let first = format!(
        "\u{feff}# Ours \r\n{}\r\n\r\n",
        with_id(id).replace('\n', "\r\n")
    );
    let utf16: Vec<u8> = first
        .replace("1.0.0", "1.0.1")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    api.post("payments", "/contracts", &first).await.json(201);
    send(
        api.request("payments", Method::POST, "/contracts")
            .body(utf16.clone()),
    )
    .await
    .json(201);

    let contract = api.get("fraud", &path).await.json(200);
    assert_eq!(
        (&contract["id"], &contract["owner"]),
        (&json!(id), &json!("payments"))
    );
    assert_eq!(
        (&contract["version"], &contract["health"]["state"]),
        (&json!("1.0.1"), &json!("unknown"))
    );
    assert_eq!(
        api.get("fraud", &format!("{path}/source")).await.body,
        utf16
    );
    assert_eq!(
        api.get("fraud", &format!("{path}/source?version="))
            .await
            .body,
        utf16
    );
    assert_eq!(
        api.get("fraud", &format!("{path}/source?version=1.0.0"))
            .await
            .text(200),
        first
    );
    assert_eq!(
        api.get("fraud", &format!("{path}/versions/1.0.0"))
            .await
            .json(200)["state"],
        "retired"
    );
    api.get("fraud", &format!("{path}/source?version=9"))
        .await
        .problem(404, "9");
}

async fn the_owner_or_a_platform_team_publishes(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let more = Orders::new("1.1.0", &["id", "total", "note", "tax"]);
    api.post("fraud", "/contracts", &more)
        .await
        .problem(403, "payments");
    api.post("fraud", "/contracts?team=finance", with_id("ledger"))
        .await
        .problem(403, "finance");
    let too_low = Orders::new("1.0.1", &["id", "total"]);
    api.post("payments", "/contracts", too_low)
        .await
        .problem(422, "2.0.0");
    api.post("platform", "/contracts?team=payments", &more)
        .await
        .json(201);

    let as_json =
        json!({"apiVersion": "v3.1.0", "kind": "DataContract", "id": "ledger", "status": "active"});
    let published = api
        .post("platform", "/contracts?team=finance", as_json)
        .await
        .json(201);
    assert_ne!(published["warnings"], json!([]));
    assert_eq!(
        api.get("fraud", "/contracts").await.each("owner"),
        json!(["finance", "payments"])
    );
    assert_eq!(
        api.get("fraud", "/contracts?owner=finance")
            .await
            .each("id"),
        json!(["ledger"])
    );
    let events = api.get("fraud", "/events?contract=ledger").await;
    assert_eq!(events.each("team"), json!(["platform"]));
}

async fn a_publish_takes_its_details_from_the_query(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let net = Orders::new("2.0.0", &["id", "total, description: Net", "note"]);
    api.post("payments", "/contracts?meaning-changed=orders.total", &net)
        .await
        .problem(422, "meaning-changed");
    let query = "meaning_changed=orders.total&meaning_changed=orders.note&reason=Gross+to+net\
        &notes=Add%0A*tax*&release_at=2027-03-20T02:00:00%2B01:00";
    api.post("payments", &format!("/contracts?{query}"), &net)
        .await
        .json(202);
    let proposal = api.get("finance", "/proposals/1").await.json(200);
    assert_eq!(
        proposal["meaning_changed"],
        json!(["orders.note", "orders.total"])
    );
    assert_eq!(
        (&proposal["reason"], &proposal["notes"]),
        (&json!("Gross to net"), &json!("Add\n*tax*"))
    );
    assert_eq!(proposal["release_at"], "2027-03-20T01:00:00Z");

    api.put(
        "payments",
        "/proposals/1?meaning_changed=orders.total",
        &net,
    )
    .await
    .json(200);
    let proposal = api
        .delete("payments", "/proposals/1/release-at")
        .await
        .json(200);
    assert_eq!(
        each(&proposal["consumers"], "affected"),
        json!([true, false])
    );
    assert_eq!(
        (&proposal["reason"], &proposal["release_at"]),
        (&json!("Gross to net"), &json!(null))
    );
}

async fn a_search_is_sorted_as_asked(database: TestDatabase) {
    let api = Api::start(database).await;
    let draft = with_id("a").replace("status: active", "status: draft");
    for text in [draft, with_id("b")] {
        api.post("payments", "/contracts", &text).await.json(201);
    }
    for (query, first) in [
        ("", "b"),
        ("sort=name", "a"),
        ("q=orders&sort=readers", "b"),
    ] {
        let found = api
            .get("fraud", &format!("/search?{query}"))
            .await
            .json(200);
        assert_eq!(found["items"][0]["id"], first, "{query}");
    }
    let refusal = api.get("fraud", "/search?sort=best").await;
    assert_eq!(refusal.status, 422);
    assert!(String::from_utf8_lossy(&refusal.body).contains("relevance"));
}

async fn a_release_time_holds_a_change_that_breaks_nobody(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let more = Orders::new("1.1.0", &["id", "total", "note", "tax"]);
    let path = "/contracts?release_at=2027-03-20T01:00:00Z";
    let held = api.post("payments", path, &more).await.json(202);
    assert_eq!(held["blockers"][0]["reason"], "release_time");
    assert_eq!(held["blockers"][0]["until"], "2027-03-20T01:00:00Z");
    let contract = api.get("finance", "/contracts/orders").await.json(200);
    assert_eq!(contract["version"], "1.0.0");
}

async fn lists_come_a_page_at_a_time(database: TestDatabase) {
    let api = Api::start(database).await;
    for id in ["a", "b", "c"] {
        api.company.publish(with_id(id)).await;
    }
    for (list, key, count) in [
        ("/contracts?", "id", 3),
        ("/search?q=orders&", "id", 3),
        ("/teams?", "slug", 6),
    ] {
        let (mut seen, mut cursor) = (std::collections::BTreeSet::new(), String::new());
        for _ in 0..usize::div_ceil(count, 2) {
            let page = api
                .get("fraud", &format!("{list}limit=2&cursor={cursor}"))
                .await
                .json(200);
            seen.extend(
                page["items"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|item| item[key].to_string()),
            );
            cursor = page
                .get("next")
                .unwrap()
                .as_str()
                .unwrap_or("the end")
                .to_owned();
        }
        assert_eq!((seen.len(), cursor.as_str()), (count, "the end"), "{list}");
    }
}

async fn the_latest_publish_is_undone_once_and_in_time(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let undo = |who| {
        api.post(
            who,
            "/contracts/orders/undo",
            json!({"reason": "A mistake"}),
        )
    };
    api.company
        .publish(Orders::new("1.1.0", &["id", "total", "note", "tax"]))
        .await;
    undo("fraud").await.problem(403, "payments");
    assert_eq!(undo("payments").await.json(200)["version"], "1.0.0");
    undo("payments").await.problem(409, "undo");

    api.company
        .publish(Orders::new("1.2.0", &["id", "total", "note", "fee"]))
        .await;
    api.company.wait(73 * HOUR).await;
    undo("payments")
        .await
        .problem(409, "could be undone until 4 March 2027");
}

async fn lineage_follows_upstream_lists(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    for (id, upstream) in [("daily", "orders"), ("monthly", "daily")] {
        let text = format!(
            "{}customProperties: [{{property: upstream, value: [{upstream}]}}]",
            with_id(id)
        );
        api.post("finance", "/contracts", text).await.json(201);
    }
    let fed = api
        .get("fraud", "/contracts/orders/lineage?direction=downstream")
        .await;
    assert_eq!(
        (fed.each("id"), fed.each("depth")),
        (json!(["daily", "monthly"]), json!([1, 2]))
    );
    let sources = api
        .get("fraud", "/contracts/daily/lineage?direction=upstream")
        .await;
    assert_eq!(sources.each("id"), json!(["orders"]));
}

async fn ownership_moves_when_it_is_accepted(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let transfer = "/contracts/orders/transfer";
    let accept = |who| api.post(who, "/contracts/orders/transfer/accept", "");
    api.put("payments", transfer, json!({"team": "fraud"}))
        .await
        .json(200);
    assert_eq!(
        api.delete("fraud", transfer).await.json(200)["offered_to"],
        json!(null)
    );
    accept("fraud").await.problem(409, "");
    let offered = api
        .put("payments", transfer, json!({"team": "marketing"}))
        .await
        .json(200);
    assert_eq!(
        (&offered["owner"], &offered["offered_to"]),
        (&json!("payments"), &json!("marketing"))
    );
    accept("fraud").await.problem(403, "marketing");
    assert_eq!(accept("marketing").await.json(200)["owner"], "marketing");
}

async fn a_contract_is_exported_and_retired(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let sql = api
        .get("fraud", "/contracts/orders/export?to=sql")
        .await
        .text(200);
    assert!(
        sql.contains("CREATE TABLE") && sql.contains("note"),
        "{sql}"
    );
    assert_eq!(
        api.get("fraud", "/contracts/orders/export?to=pdf")
            .await
            .problem(422, "pdf")["field"],
        "to"
    );
    api.get("fraud", "/contracts/orders/export")
        .await
        .problem(422, "`to` is required");

    let retirement = api
        .get("payments", "/contracts/orders/retirement")
        .await
        .text(200);
    let held = api
        .post("payments", "/contracts", retirement)
        .await
        .json(202);
    assert_eq!(
        each(&held["blockers"], "team"),
        json!(["finance", "fraud", null])
    );
}
