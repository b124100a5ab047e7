//! A contract's `upstream` list subscribes its owner.

use catalog::contracts::Direction;
use catalog::publishing::Publish;
use testing::{Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    listing_a_contract_subscribes_the_owner_until_it_is_dropped,
    a_contract_that_is_published_later_gains_those_that_listed_it,
    the_subscription_goes_with_the_ownership_and_ends_with_the_retirement,
    lineage_lists_each_contract_once_at_its_depth_even_in_a_cycle,
);

async fn publish_campaigns(shop: &Shop, orders: Orders) {
    let request = document(with_id(orders, "campaigns"));
    shop.catalog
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
        .offer_ownership(shop.team("marketing"), "campaigns", "privacy")
        .await
        .unwrap();
    catalog
        .accept_ownership(privacy, "campaigns")
        .await
        .unwrap();
    assert_eq!(
        shop.gate(without_total()).await.affected,
        ["finance", "privacy"]
    );

    let retirement = catalog.retirement(privacy, "campaigns").await.unwrap();
    catalog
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
        .lineage(&admin(), "orders", Direction::Downstream, &everything())
        .await
        .unwrap();
    let found: Vec<_> = found
        .items
        .iter()
        .map(|n| (n.id.as_str(), n.depth))
        .collect();
    assert_eq!(found, [("campaigns", 1), ("forecast", 2)]);
}
