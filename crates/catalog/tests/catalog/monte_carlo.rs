//! Monte Carlo's alerts move health, and nothing that is forged or replayed does.

use api::HealthState::{self, Failing, Healthy, Unknown};
use catalog::health::IncidentState::{Open, Resolved};
use catalog::monte_carlo::{Alert, AlertFilter, NewWebhookSecret, Outcome};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use testing::TestDatabase;

use crate::estate::*;
use crate::health::{FAILS, PASSES, health, incidents, report, run};
use crate::support::*;

testing::on_both_databases!(
    two_alerts_on_a_table_must_both_be_resolved,
    a_resolution_vouches_for_nothing,
    one_alert_fails_two_tables_and_the_fields_of_its_rule,
    a_replay_moves_nothing,
    messages_may_come_in_any_order_or_at_once,
    a_forged_message_moves_nothing,
    alerts_that_match_nothing_are_listed,
    a_resolution_ends_the_alert_where_it_began,
);

const SECRET: &str = "the secret of this test";
const SERVER: &str =
    "servers: [{server: production, type: snowflake, account: a, database: SHOP, schema: SALES}]\n";

async fn set_secret(shop: &Shop, secret: &str) {
    let secret = Some(secret.to_owned());
    let (area, new) = (shop.catalog.monte_carlo(), NewWebhookSecret { secret });
    assert_eq!(area.set_secret(&admin(), &new).await.unwrap().secret, None);
}

async fn shop_with(database: TestDatabase, tables: &[&str]) -> Shop {
    let shop = Shop::starting_with(database, estate("1.0.0", tables, SERVER)).await;
    set_secret(&shop, SECRET).await;
    shop
}

fn opening(id: &str, tables: &[&str]) -> Value {
    let event = |name: &&str| json!({"table_name": name, "event_details": "It's late"});
    json!({
        "action": "incident",
        "type": "open_anomaly_incident",
        "payload": {
            "incident_id": id,
            "group_id": "shop:sales",
            "event_list": Vec::from_iter(tables.iter().map(event)),
            "alert_feedback": null,
        },
    })
}

fn update(id: &str, status: &str) -> Value {
    json!({"payload": {"incident_id": id, "alert_feedback": status}})
}

fn signature(body: &Value, secret: &str) -> String {
    let form = formats::monte_carlo::signed_form(&body.to_string()).unwrap();
    let mac = Hmac::<sha2::Sha512>::new_from_slice(secret.as_bytes()).unwrap();
    let bytes = mac.chain_update(form).finalize().into_bytes();
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

async fn post(shop: &Shop, body: String, signature: Option<String>) -> catalog::Result<Outcome> {
    shop.catalog
        .monte_carlo()
        .receive(body.into_bytes(), signature)
        .await
}

/// No time passes, so only the order tells two messages apart.
async fn tell(shop: &Shop, body: Value) -> HealthState {
    post(shop, body.to_string(), Some(signature(&body, SECRET)))
        .await
        .unwrap();
    health(shop).await
}

async fn alerts(shop: &Shop, unmatched: bool) -> Vec<Alert> {
    let (area, filter) = (shop.catalog.monte_carlo(), AlertFilter { unmatched });
    area.alerts(&admin(), filter, &everything())
        .await
        .unwrap()
        .items
}

async fn two_alerts_on_a_table_must_both_be_resolved(database: TestDatabase) {
    let shop = shop_with(database, &["orders"]).await;
    assert_eq!(report(&shop, run(&shop, PASSES)).await, Healthy);
    assert_eq!(tell(&shop, opening("a", &["orders"])).await, Failing);
    assert_says(
        &shop.last_told("finance").await,
        "Monte Carlo alert a (anomaly)",
    );
    assert_eq!(tell(&shop, opening("b", &["orders"])).await, Failing);
    assert_eq!(tell(&shop, update("a", "fixed")).await, Failing);
    assert_eq!(report(&shop, run(&shop, PASSES)).await, Failing);
    for status in ["investigating", "work_in_progress", "a status of tomorrow"] {
        assert_eq!(tell(&shop, update("b", status)).await, Failing);
    }
    assert_eq!(incidents(&shop).await, [Open]);
    let at_the_top = json!({"payload": {"incident_id": "b"}, "alert_feedback": "false_positive"});
    assert_eq!(tell(&shop, at_the_top).await, Healthy);
    assert_eq!(incidents(&shop).await, [Resolved]);
    for (key, value) in [
        ("owner", "a@example.com"),
        ("declared_alert_severity", "SEV-1"),
    ] {
        let other = json!({"payload": {"incident_id": "b", key: value}});
        assert_eq!(tell(&shop, other).await, Healthy);
    }
}

async fn a_resolution_vouches_for_nothing(database: TestDatabase) {
    let shop = shop_with(database, &["orders"]).await;
    assert_eq!(tell(&shop, opening("a", &["orders"])).await, Failing);
    assert_eq!(tell(&shop, update("a", "fixed")).await, Unknown);
    assert_eq!(incidents(&shop).await, [Resolved]);
    let details = details(&shop).await;
    assert_eq!(
        (details.checks.len(), details.subjects[0].checks_passed),
        (0, 0)
    );

    assert_eq!(report(&shop, run(&shop, FAILS)).await, Failing);
    tell(&shop, opening("b", &["orders"])).await;
    assert_eq!(tell(&shop, update("b", "No action needed")).await, Failing);
    assert!(alerts(&shop, false).await[0].resolved);
}

async fn one_alert_fails_two_tables_and_the_fields_of_its_rule(database: TestDatabase) {
    let shop = shop_with(database, &["orders", "refunds", "notes"]).await;
    report(&shop, run(&shop, PASSES)).await;
    tell(&shop, opening("a", &["orders", "shop:sales.refunds"])).await;
    let states = [
        "orders production failing",
        "refunds production failing",
        "notes production healthy",
    ];
    assert_eq!(rows(&shop).await, states);
    assert_eq!(tell(&shop, update("a", "no_action_needed")).await, Healthy);

    let rule = json!({"comparisons": [{"full_table_id": "shop:sales.notes", "field": "TOTAL"}]});
    let breach = json!({"payload": {"incident_id": "b", "event_list": [{"table_name": null, "rule": rule}]}});
    assert_eq!(tell(&shop, breach).await, Failing);
    assert_eq!(
        details(&shop).await.checks[0].path.as_deref(),
        Some("notes.total")
    );
    assert_eq!(tell(&shop, update("b", "fixed")).await, Healthy);
}

async fn a_replay_moves_nothing(database: TestDatabase) {
    let shop = shop_with(database, &["orders"]).await;
    report(&shop, run(&shop, PASSES)).await;
    tell(&shop, opening("a", &["orders"])).await;
    tell(&shop, update("a", "investigating")).await;
    assert_eq!(tell(&shop, update("a", "fixed")).await, Healthy);
    shop.wait(400 * testing::DAY).await;
    report(&shop, run(&shop, PASSES)).await;
    assert_eq!(tell(&shop, opening("a", &["orders"])).await, Healthy);
    assert_eq!(tell(&shop, update("a", "investigating")).await, Healthy);

    assert_eq!(tell(&shop, update("a", "no_status")).await, Failing);
    let old = update("a", "fixed");
    let respelt = format!("{old:#}").replace("fixed", "\\u0066ixed");
    let outcome = post(&shop, respelt, Some(signature(&old, SECRET).to_uppercase())).await;
    assert_eq!(
        (outcome.unwrap(), health(&shop).await),
        (Outcome::Repeated, Failing)
    );
    assert_eq!(
        alerts(&shop, false).await[0].ignored_status.as_deref(),
        Some("fixed")
    );
    assert_eq!(tell(&shop, update("a", "expected")).await, Healthy);
    assert_eq!(alerts(&shop, false).await[0].ignored_status, None);
}

async fn messages_may_come_in_any_order_or_at_once(database: TestDatabase) {
    let shop = shop_with(database, &["orders"]).await;
    report(&shop, run(&shop, PASSES)).await;
    assert_eq!(tell(&shop, update("a", "fixed")).await, Healthy);
    assert_eq!(tell(&shop, opening("a", &["orders"])).await, Healthy);
    assert_eq!(tell(&shop, update("b", "investigating")).await, Healthy);
    assert_eq!(tell(&shop, opening("b", &["orders"])).await, Failing);
    assert_eq!(tell(&shop, update("b", "fixed")).await, Healthy);
    for id in ["c", "d", "e", "f"] {
        let opens = || tell(&shop, opening(id, &["orders"]));
        tokio::join!(opens(), tell(&shop, update(id, "fixed")), opens());
        assert_eq!(health(&shop).await, Healthy, "{id}");
    }
}

async fn a_forged_message_moves_nothing(database: TestDatabase) {
    let shop = shop_with(database, &["orders"]).await;
    let (opens, ends) = (opening("a", &["orders"]), update("a", "fixed"));
    assert_eq!(tell(&shop, opens.clone()).await, Failing);
    let genuine = signature(&ends, SECRET);
    let forged = [
        signature(&ends, "another"),
        signature(&opens, SECRET),
        genuine[..64].to_owned(),
        String::new(),
    ];
    for signature in forged.map(Some).into_iter().chain([None]) {
        assert_refused(
            post(&shop, ends.to_string(), signature).await,
            "forbidden",
            "signature",
        );
    }
    let cut = post(&shop, "{\"payload\": ".to_owned(), Some(genuine.clone())).await;
    assert_refused(cut, "invalid body", "JSON");
    set_secret(&shop, "a secret that replaces it").await;
    assert_refused(
        post(&shop, ends.to_string(), Some(genuine.clone())).await,
        "forbidden",
        "signature",
    );
    shop.catalog
        .monte_carlo()
        .switch_off(&admin())
        .await
        .unwrap();
    assert_refused(
        post(&shop, ends.to_string(), Some(genuine)).await,
        "not found",
        "is off",
    );
    assert_eq!(health(&shop).await, Failing);
    set_secret(&shop, SECRET).await;
    assert_eq!(
        tell(&shop, ends).await,
        Unknown,
        "a refused message was not seen"
    );
}

async fn alerts_that_match_nothing_are_listed(database: TestDatabase) {
    let shop = shop_with(database, &["orders"]).await;
    report(&shop, run(&shop, PASSES)).await;
    let strays = ["parcels", "shop:staging.orders", "shop_dev:sales.orders"];
    assert_eq!(tell(&shop, opening("a", &strays)).await, Healthy);
    assert_eq!(tell(&shop, opening("b", &[])).await, Healthy);
    assert_eq!(tell(&shop, opening("c", &["orders"])).await, Failing);
    let listed = alerts(&shop, true).await;
    assert_eq!(
        Vec::from_iter(listed.iter().map(|alert| &*alert.id)),
        ["b", "a"]
    );
    let reasons = [
        "No contract has a table",
        "in another schema",
        "has another database than each production server of the contract. An alert is matched only",
    ];
    assert_eq!(listed[1].tables.len(), reasons.len());
    for (table, reason) in listed[1].tables.iter().zip(reasons) {
        assert_says(table.reason.as_ref().unwrap(), reason);
    }
    assert_eq!(
        alerts(&shop, false).await[0].tables[0].contracts,
        ["orders"]
    );
}

async fn a_resolution_ends_the_alert_where_it_began(database: TestDatabase) {
    let shop = shop_with(database, &["orders"]).await;
    assert_eq!(tell(&shop, opening("a", &["orders"])).await, Failing);
    shop.publish(estate("1.0.0", &["orders"], SERVER).replace("id: orders", "id: twin"))
        .await;
    assert_eq!(tell(&shop, update("a", "fixed")).await, Unknown);
}
