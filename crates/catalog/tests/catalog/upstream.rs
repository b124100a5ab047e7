//! A contract's `upstream` list subscribes its owner.

use catalog::lineage::Direction;
use catalog::publishing::Publish;
use catalog::subscriptions::SubscriptionKey;
use testing::{Orders, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    listing_a_contract_subscribes_the_owner_until_it_is_dropped,
    a_contract_that_is_published_later_gains_those_that_listed_it,
    the_subscription_goes_with_the_ownership_and_ends_with_the_retirement,
    lineage_lists_each_contract_once_at_its_depth_even_in_a_cycle,
    an_id_matches_in_any_case_whichever_is_published_first,
    an_upstream_that_is_unknown_or_retired_is_warned_of,
    ending_a_subscription_of_its_name_leaves_the_listed_one,
    a_new_owner_is_subscribed_where_the_former_had_its_own,
    an_upgrade_finds_the_protection_that_was_lost,
);

async fn publish_campaigns(shop: &Shop, orders: Orders) {
    let request = document(with_id(orders, "campaigns"));
    shop.catalog
        .publishing()
        .publish(shop.team("marketing"), &request)
        .await
        .unwrap();
}

async fn listing_a_contract_subscribes_the_owner_until_it_is_dropped(database: TestDatabase) {
    let shop = Shop::open(database).await;
    publish_campaigns(&shop, first().with("upstream", "[orders]")).await;
    shop.publish(without_total()).await;
    assert_eq!(shop.asked(1).await, ["finance", "marketing"]);
    assert_eq!(
        shop.consumer(1, "marketing").await.subscriptions[0]
            .downstream
            .as_deref(),
        Some("campaigns")
    );

    publish_campaigns(&shop, first()).await;
    assert_eq!(shop.asked(1).await, ["finance"]);
}

async fn a_contract_that_is_published_later_gains_those_that_listed_it(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    publish_campaigns(&shop, first().with("upstream", "[orders, campaigns]")).await;
    shop.publish(first()).await;
    assert_eq!(shop.gate(without_total()).await.affected, ["marketing"]);
}

async fn the_subscription_goes_with_the_ownership_and_ends_with_the_retirement(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    let (catalog, privacy) = (&shop.catalog, shop.team("privacy"));
    publish_campaigns(&shop, first().with("upstream", "[orders]")).await;
    catalog
        .ownership()
        .offer(shop.team("marketing"), "campaigns", "privacy")
        .await
        .unwrap();
    catalog
        .ownership()
        .accept(privacy, "campaigns")
        .await
        .unwrap();
    assert_eq!(
        shop.gate(without_total()).await.affected,
        ["finance", "privacy"]
    );

    let retirement = catalog
        .publishing()
        .retirement(privacy, "campaigns")
        .await
        .unwrap();
    catalog
        .publishing()
        .publish(privacy, &Publish::new(retirement))
        .await
        .unwrap();
    assert_eq!(shop.gate(without_total()).await.affected, ["finance"]);
}

async fn lineage_lists_each_contract_once_at_its_depth_even_in_a_cycle(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(first().with("upstream", "[forecast]")).await;
    publish_campaigns(&shop, first().with("upstream", "[orders]")).await;
    shop.publish(with_id(first().with("upstream", "[campaigns]"), "forecast"))
        .await;
    let found = shop
        .catalog
        .lineage()
        .neighbours(&admin(), "orders", Direction::Downstream, &everything())
        .await
        .unwrap();
    let found: Vec<_> = found
        .items
        .iter()
        .map(|n| (n.id.as_str(), n.depth))
        .collect();
    assert_eq!(found, [("campaigns", 1), ("forecast", 2)]);
}

const CAMPAIGNS: SubscriptionKey = SubscriptionKey {
    name: "campaigns",
    ..REPORT
};

async fn an_id_matches_in_any_case_whichever_is_published_first(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    publish_campaigns(&shop, first().with("upstream", "[ORDERS, Orders]")).await;
    shop.publish(first()).await;
    let forecast = document(with_id(first().with("upstream", "[oRDERS]"), "forecast"));
    let published = shop
        .catalog
        .publishing()
        .publish(shop.team("fraud"), &forecast)
        .await;
    assert!(
        published
            .unwrap()
            .warnings
            .iter()
            .all(|w| !w.rule.contains("upstream"))
    );
    assert_eq!(
        shop.gate(without_total()).await.affected,
        ["fraud", "marketing"]
    );
    publish_campaigns(&shop, first()).await;
    assert_eq!(shop.gate(without_total()).await.affected, ["fraud"]);
}

async fn an_upstream_that_is_unknown_or_retired_is_warned_of(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(with_id(first().status("retired"), "legacy"))
        .await;
    let text = first().with("upstream", "[legacy, refnds]");
    let batch = [document(&text), document(with_id(first(), "other"))];
    let gated = shop.gate(&text).await.warnings;
    let mut batched = shop
        .catalog
        .publishing()
        .publish_all(shop.owner(), &batch)
        .await
        .unwrap();
    for warnings in [
        gated,
        batched.remove(0).unwrap().warnings,
        shop.publish(&text).await.warnings,
    ] {
        assert_says(&warnings[0].message, "`legacy` is retired");
        assert_says(&warnings[1].message, "`refnds` is no published contract");
    }
}

async fn ending_a_subscription_of_its_name_leaves_the_listed_one(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let (catalog, marketing) = (&shop.catalog, shop.team("marketing"));
    catalog
        .subscribing()
        .subscribe(marketing, CAMPAIGNS, &reading(&["orders.id"]))
        .await
        .unwrap();
    publish_campaigns(&shop, first().with("upstream", "[orders]")).await;
    catalog
        .subscribing()
        .unsubscribe(marketing, CAMPAIGNS)
        .await
        .unwrap();
    assert_eq!(
        shop.gate(without_total()).await.affected,
        ["finance", "marketing"]
    );
    assert_says(
        &shop.last_told("marketing").await,
        "still reads all of Orders",
    );
    assert_refused(
        catalog
            .subscribing()
            .unsubscribe(marketing, CAMPAIGNS)
            .await,
        "conflict",
        "off that list",
    );

    catalog
        .subscribing()
        .subscribe(marketing, CAMPAIGNS, &reading(&["orders.total"]))
        .await
        .unwrap();
    publish_campaigns(&shop, first()).await;
    assert_says(
        &shop.last_told("marketing").await,
        "no longer subscribes to Orders",
    );
}

async fn a_new_owner_is_subscribed_where_the_former_had_its_own(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let (catalog, marketing) = (&shop.catalog, shop.team("marketing"));
    catalog
        .subscribing()
        .subscribe(marketing, CAMPAIGNS, &reading(&["orders.id"]))
        .await
        .unwrap();
    publish_campaigns(&shop, first().with("upstream", "[orders]")).await;
    catalog
        .ownership()
        .offer(marketing, "campaigns", "privacy")
        .await
        .unwrap();
    catalog
        .ownership()
        .accept(shop.team("privacy"), "campaigns")
        .await
        .unwrap();
    assert_eq!(
        shop.gate(without_total()).await.affected,
        ["finance", "privacy"]
    );
}

async fn an_upgrade_finds_the_protection_that_was_lost(database: TestDatabase) {
    let shop = Shop::open(database).await;
    publish_campaigns(&shop, first().with("upstream", "[Orders]")).await;
    for statement in [
        "UPDATE upstreams SET upstream = 'Orders', folded = ''",
        "DELETE FROM subscriptions WHERE team = 'marketing'",
        r#"UPDATE subscriptions SET fields = '["orders.tax"]' WHERE team = 'fraud'"#,
    ] {
        raw::execute(&shop.database, statement).await.unwrap();
    }
    let migration = include_str!("../../../../migrations/0013_protection.sql");
    raw::replay(&shop.database, migration, "INSERT INTO timers").await;
    shop.catalog.timers().run_due().await.unwrap();
    assert_eq!(
        shop.gate(without_total()).await.affected,
        ["finance", "marketing"]
    );
    assert_eq!(
        shop.subscription("fraud").await.choices[0].path,
        "orders.tax"
    );
}
