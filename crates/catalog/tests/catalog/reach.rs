//! Whom a change affects.

use api::PublishStatus;
use catalog::outbox::NoticeKind;
use testing::{Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    a_change_to_the_whole_contract_affects_every_subscriber,
    a_change_to_an_object_affects_every_reader_of_it,
    a_change_that_cannot_be_placed_affects_every_subscriber,
    only_a_breaking_change_to_production_or_to_a_field_that_is_read_asks_anyone,
    only_the_reader_of_a_dropped_field_is_asked_and_the_other_is_told,
    a_breaking_change_that_affects_nobody_is_published_and_told,
    a_field_includes_what_is_nested_in_it_and_depends_on_its_parents,
    the_producers_own_subscription_is_told_and_never_counted,
);

const PROMISES: &str = "\
apiVersion: v3.1.0
kind: DataContract
id: orders
status: active
servers:
  - {server: main, type: postgres, host: db.example.com, port: 5432, database: shop, schema: public}
  - {server: try, type: postgres, environment: dev, host: dev.example.com, port: 5432, database: d, schema: d}
schema:
  - name: orders
    physicalName: orders_v1
    relationships: [{from: orders.id, to: refunds.reason}]
    quality: [{metric: rowCount, mustBeGreaterThan: 100}]
    properties:
      - {name: id, logicalType: string, primaryKey: true}
      - {name: total, logicalType: string, required: true}
      - {name: note, logicalType: string}
      - {name: loaded_at, logicalType: timestamp}
  - name: refunds
    properties:
      - {name: reason, logicalType: string}
slaProperties:
  - {property: latency, value: 30, unit: minutes, element: orders.loaded_at}
  - {property: retention, value: 3, unit: years}
customProperties:
  - {property: noticePeriod, value: 14 days}
  - {property: onSilence, value: block}
  - {property: migrationWindow, value: 30 days}
";

/// Marketing reads the other object.
async fn promising(database: TestDatabase, text: &str) -> Shop {
    let shop = Shop::starting_with(database, text).await;
    shop.catalog
        .subscribing()
        .subscribe(
            shop.team("marketing"),
            REPORT,
            &reading(&["refunds.reason"]),
        )
        .await
        .unwrap();
    shop
}

async fn affected_by(shop: &Shop, text: &str, from: &str, to: &str) -> Vec<String> {
    assert_says(text, from);
    let verdict = shop.gate(text.replace(from, to)).await;
    assert!(!verdict.changes.is_empty(), "{from} to {to} is no change");
    assert_eq!(verdict.passed, verdict.affected.is_empty());
    verdict.affected
}

async fn a_change_to_the_whole_contract_affects_every_subscriber(database: TestDatabase) {
    let shop = promising(database, PROMISES).await;
    for (from, to) in [
        ("value: 30, unit: minutes", "value: 90, unit: minutes"),
        ("value: 3, unit: years", "value: 1, unit: years"),
        (
            "  - {property: latency, value: 30, unit: minutes, element: orders.loaded_at}\n",
            "",
        ),
        ("db.example.com", "db2.example.com"),
        ("server: main,", "server: main, environment: staging,"),
        ("14 days", "13 days"),
        ("value: block", "value: proceed"),
        ("30 days", "29 days"),
        ("status: active", "status: retired"),
    ] {
        assert_eq!(
            affected_by(&shop, PROMISES, from, to).await,
            ["finance", "fraud", "marketing"],
            "{from}"
        );
    }
}

async fn a_change_to_an_object_affects_every_reader_of_it(database: TestDatabase) {
    let shop = promising(database, PROMISES).await;
    for (from, to) in [
        ("timestamp}", "timestamp, primaryKey: true}"),
        ("orders_v1", "orders_v2"),
        ("mustBeGreaterThan: 100", "mustBeGreaterThan: 10"),
    ] {
        assert_eq!(
            affected_by(&shop, PROMISES, from, to).await,
            ["finance", "fraud"],
            "{from}"
        );
    }
}

async fn a_change_that_cannot_be_placed_affects_every_subscriber(database: TestDatabase) {
    let text = PROMISES.replace("from: orders.id", "from: orders_v1.total");
    let shop = promising(database, &text).await;
    let link = "    relationships: [{from: orders_v1.total, to: refunds.reason}]\n";
    assert_eq!(
        affected_by(&shop, &text, link, "").await,
        ["finance", "fraud", "marketing"]
    );
}

async fn only_a_breaking_change_to_production_or_to_a_field_that_is_read_asks_anyone(
    database: TestDatabase,
) {
    let shop = promising(database, PROMISES).await;
    assert_eq!(
        affected_by(&shop, PROMISES, ", required: true", "").await,
        ["finance"]
    );
    for (from, to) in [
        ("dev.example.com", "dev2.example.com"),
        ("logicalType: timestamp", "logicalType: date"),
        ("14 days", "21 days"),
        ("status: active", "status: deprecated"),
    ] {
        assert_eq!(
            affected_by(&shop, PROMISES, from, to).await,
            CLEAR,
            "{from}"
        );
    }
}

async fn only_the_reader_of_a_dropped_field_is_asked_and_the_other_is_told(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.subscribe("marketing", &[]).await;
    let held = shop.publish(Orders::new("2.0.0", &["id", "total"])).await;
    assert_eq!(held.status, PublishStatus::Proposed);
    assert_eq!(shop.version().await, "1.0.0");
    assert_eq!(shop.asked(1).await, ["fraud", "marketing"]);
    assert_eq!(shop.proposal(1).await.consumers.len(), 3);
    assert_eq!(shop.told("fraud").await, [NoticeKind::AnswerNeeded]);
    assert_eq!(shop.told("finance").await, [NoticeKind::Proposed]);
    assert_eq!(shop.told("privacy").await, []);
}

async fn a_breaking_change_that_affects_nobody_is_published_and_told(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let published = shop.publish(Orders::new("2.0.0", &["total", "note"])).await;
    assert_eq!(
        (published.status, published.proposal),
        (PublishStatus::Published, None)
    );
    assert_says(&shop.last_told("fraud").await, "`orders.id` was removed");
}

async fn a_field_includes_what_is_nested_in_it_and_depends_on_its_parents(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let items = |children: &str| {
        format!(
            "items, logicalType: array, items: {{logicalType: object, properties: [{children}]}}"
        )
    };
    let (sku, size) = (
        "{name: sku, logicalType: string}",
        "{name: size, logicalType: integer}",
    );
    shop.publish(Orders::new(
        "",
        &["items_count", &items(&format!("{sku}, {size}"))],
    ))
    .await;
    shop.subscribe("finance", &["items"]).await;
    shop.subscribe("fraud", &["items[].sku"]).await;
    shop.subscribe("marketing", &["items_count"]).await;
    assert_eq!(
        shop.gate(Orders::new("", &["items_count", &items(sku)]))
            .await
            .affected,
        ["finance"]
    );
    assert_eq!(
        shop.gate(Orders::new("", &["items_count"])).await.affected,
        ["finance", "fraud"]
    );
}

async fn the_producers_own_subscription_is_told_and_never_counted(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(first()).await;
    shop.subscribe("payments", &[]).await;
    assert_eq!(
        shop.publish(without_total()).await.status,
        PublishStatus::Published
    );
    assert_eq!(shop.told("payments").await, [NoticeKind::Published]);
}
