//! Whose a data product is, and which contracts it offers, with two teams at work.

use catalog::Result;
use catalog::products::PortSide;
use catalog::publishing::Published;
use testing::TestDatabase;

use crate::search::results;
use crate::support::*;

testing::on_both_databases!(
    no_other_team_takes_or_retires_a_product_that_contracts_name,
    another_teams_contract_counts_only_once_it_is_listed,
    a_product_goes_with_the_last_of_its_teams_contracts,
    the_ports_lead_back_from_a_contract_and_in_search,
);

async fn name(shop: &Shop, team: &str, id: &str, product: &str) -> Published {
    let text = format!("{}dataProduct: {product}\n", with_id(first(), id));
    shop.catalog
        .publish(shop.team(team), &document(text))
        .await
        .unwrap()
}

async fn describe(shop: &Shop, team: &str, keys: &str) -> Result<()> {
    let text = format!("{{kind: DataProduct, {keys}}}");
    let published = shop
        .catalog
        .publish_product(shop.team(team), text.into(), None);
    published.await.map(drop)
}

async fn owner(shop: &Shop, product: &str) -> String {
    shop.catalog
        .product(&admin(), product)
        .await
        .unwrap()
        .facts
        .owner
}

/// The product's outputs, which its page, each contract's page and search must agree on.
async fn assert_offers(shop: &Shop, product: &str, expected: &[&str]) {
    let (catalog, admin, all) = (&shop.catalog, admin(), everything());
    let outputs = catalog
        .product_contracts(&admin, product, PortSide::Output, &all)
        .await;
    let outputs = outputs.map(|page| page.items).unwrap_or_default();
    assert_eq!(
        Vec::from_iter(outputs.iter().map(|entry| &entry.id)),
        expected
    );
    for id in ["a", "b", "c"] {
        let products = catalog.contract_products(&admin, id).await.unwrap();
        let is_offered = products.iter().any(|link| link.is_called(product));
        assert_eq!(is_offered, expected.contains(&id), "{id}");
    }
    let hits = results(catalog, &format!("product:{product}")).await;
    let mut found = Vec::from_iter(hits.items.iter().map(|hit| hit.contract.id.as_str()));
    found.sort_unstable();
    assert_eq!(found, expected);
}

async fn no_other_team_takes_or_retires_a_product_that_contracts_name(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    name(&shop, "payments", "b", "Checkout").await;
    name(&shop, "fraud", "a", "checkout").await;
    describe(&shop, "fraud", "id: risk").await.unwrap();
    let refuses_fraud = async || {
        for keys in [
            "id: CHECKOUT, status: retired",
            "id: mine, name: Checkout",
            "id: risk, name: Checkout",
        ] {
            assert_refused(
                describe(&shop, "fraud", keys).await,
                "forbidden",
                "belongs to payments",
            );
        }
        assert_eq!(owner(&shop, "checkout").await, "payments");
    };
    refuses_fraud().await;
    describe(&shop, "platform", "id: 'urn:1', name: Checkout")
        .await
        .unwrap();
    refuses_fraud().await;
    shop.catalog
        .remove_product(shop.owner(), "urn:1")
        .await
        .unwrap();
    refuses_fraud().await;
}

async fn another_teams_contract_counts_only_once_it_is_listed(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let warns = |published: Published| {
        published
            .warnings
            .iter()
            .any(|it| it.rule == "foreign-product")
    };
    let unlisted = async || {
        shop.catalog
            .unlisted_contracts(&admin(), "checkout")
            .await
            .unwrap()
    };
    let incidents = async || {
        shop.catalog
            .product(&admin(), "checkout")
            .await
            .unwrap()
            .open_incidents
    };
    assert!(!warns(name(&shop, "payments", "b", "Checkout").await));
    assert!(warns(name(&shop, "fraud", "a", "Checkout").await));
    let run = crate::health::run(&shop, &[("rows", Some(false))]);
    shop.catalog
        .report_run(shop.team("fraud"), "a", &run)
        .await
        .unwrap();
    assert_offers(&shop, "checkout", &["b"]).await;
    assert_eq!(
        (unlisted().await, incidents().await),
        (vec!["a".to_owned()], 0)
    );

    let listing = "id: checkout, outputPorts: [{name: a, contractId: a}]";
    describe(&shop, "payments", listing).await.unwrap();
    assert_offers(&shop, "checkout", &["a", "b"]).await;
    assert_eq!((unlisted().await, incidents().await), (vec![], 1));
    assert!(!warns(name(&shop, "fraud", "a", "Checkout").await));
}

async fn a_product_goes_with_the_last_of_its_teams_contracts(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    for (team, id) in [("payments", "b"), ("payments", "c"), ("fraud", "a")] {
        name(&shop, team, id, "Checkout").await;
    }
    for (id, heir, outputs) in [("b", "payments", &["c"][..]), ("c", "finance", &["b", "c"])] {
        shop.catalog
            .offer_ownership(shop.owner(), id, "finance")
            .await
            .unwrap();
        shop.catalog
            .accept_ownership(shop.team("finance"), id)
            .await
            .unwrap();
        assert_eq!(owner(&shop, "checkout").await, heir);
        assert_offers(&shop, "checkout", outputs).await;
    }
}

async fn the_ports_lead_back_from_a_contract_and_in_search(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let with_ports = async |name: &str, output: &str| {
        let keys = format!(
            "id: 'urn:1', name: {name}, inputPorts: [{{name: in, contractId: c}}], outputPorts: [{{name: out, contractId: {output}}}]"
        );
        describe(&shop, "payments", &keys).await.unwrap();
    };
    with_ports("Checkout", "a").await;
    for id in ["a", "b", "c"] {
        shop.publish(with_id(first(), id)).await;
    }
    assert_offers(&shop, "checkout", &["a"]).await;
    with_ports("Checkout", "b").await;
    assert_offers(&shop, "checkout", &["b"]).await;
    with_ports("Till", "b").await;
    assert_offers(&shop, "checkout", &[]).await;
    assert_offers(&shop, "till", &["b"]).await;
    shop.catalog
        .remove_product(shop.owner(), "urn:1")
        .await
        .unwrap();
    assert_offers(&shop, "till", &[]).await;
}
