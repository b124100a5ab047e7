//! Data products, with a document or only named by contracts, and domains.

use api::{HealthState, PublishStatus};
use catalog::products::{PortSide, ProductFilter};
use contract::odps;
use testing::{Orders, TestDatabase};

use crate::raw;
use crate::search::results;
use crate::support::*;

testing::on_both_databases!(
    a_product_is_stored_as_written_and_only_its_owner_changes_it,
    its_health_is_the_worst_of_its_outputs,
    a_product_that_contracts_name_exists_while_they_do,
    contracts_from_before_there_were_products_are_gathered,
    a_domain_counts_its_contracts_and_products,
);

const CHECKOUT: &str = "# Ours\r
apiVersion: v1.0.0\r
kind: DataProduct\r
id: urn:checkout\r
name: Checkout\r
status: active\r
domain: Sales\r
description: {purpose: From the basket to the money}\r
inputPorts: [{name: rates, version: 1.0.0, contractId: rates}]\r
outputPorts: [{name: orders, version: 1.0.0, contractId: orders}]\r
";

fn member(id: &str, product: &str) -> String {
    format!(
        "{}domain: Sales\ndataProduct: {product}\n",
        with_id(first(), id)
    )
}

async fn listed(shop: &Shop) -> Vec<String> {
    let all = shop
        .catalog
        .products()
        .list(&admin(), &ProductFilter::default(), &everything())
        .await
        .unwrap();
    all.items
        .iter()
        .map(|product| format!("{} of {}: {}", product.id, product.owner, product.outputs))
        .collect()
}

async fn side(shop: &Shop, id: &str, side: PortSide) -> Vec<(String, bool)> {
    let all = shop
        .catalog
        .products()
        .contracts(&admin(), id, side, &everything())
        .await
        .unwrap();
    all.items
        .into_iter()
        .map(|entry| (entry.id, entry.contract.is_some()))
        .collect()
}

async fn found(shop: &Shop, text: &str) -> Vec<String> {
    results(&shop.catalog, text)
        .await
        .products
        .into_iter()
        .map(|hit| hit.id)
        .collect()
}

async fn a_product_is_stored_as_written_and_only_its_owner_changes_it(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let send = async |team: &str, text: &str, owner: Option<&str>| {
        shop.catalog
            .products()
            .publish(shop.team(team), text.into(), owner)
            .await
    };
    let published = send("marketing", CHECKOUT, None).await.unwrap();
    assert_eq!(
        (published.status, published.unknown_contracts),
        (PublishStatus::Published, vec!["rates".to_owned()])
    );
    assert_eq!(
        shop.catalog
            .products()
            .source(&admin(), "checkout")
            .await
            .unwrap(),
        CHECKOUT.as_bytes()
    );
    assert_eq!(
        side(&shop, "urn:checkout", PortSide::Input).await,
        [("rates".to_owned(), false)]
    );
    assert_eq!(
        side(&shop, "urn:checkout", PortSide::Output).await,
        [("orders".to_owned(), true)]
    );
    assert_eq!(found(&shop, "baskets").await, ["urn:checkout"]);
    assert_eq!(found(&shop, "basket owner:fraud").await, CLEAR);
    assert_eq!(results(&shop.catalog, "basket").await.total, 0);

    let stored = raw::dump(&shop.database).await;
    assert_eq!(
        send("marketing", CHECKOUT, None).await.unwrap().status,
        PublishStatus::Unchanged
    );
    let other = CHECKOUT.replace("basket", "cart");
    assert_refused(
        send("fraud", &other, None).await,
        "forbidden",
        "belongs to marketing",
    );
    assert_refused(
        send("fraud", &other.replace("urn:", "URN:"), None).await,
        "forbidden",
        "belongs to marketing",
    );
    assert_refused(
        send("platform", &other, Some("fraud")).await,
        "forbidden",
        "belongs to marketing",
    );
    assert_refused(
        send("platform", "{kind: DataProduct, id: new}", Some("nobody")).await,
        "invalid team",
        "nobody",
    );
    assert_refused(
        send("marketing", &first().to_string(), None).await,
        "unreadable",
        "not a data product",
    );
    assert_refused(
        send("marketing", "{kind: DataProduct, id: ..}", None).await,
        "invalid document",
        "no URL",
    );
    assert_refused(
        shop.catalog
            .products()
            .remove(shop.team("fraud"), "urn:checkout")
            .await,
        "forbidden",
        "marketing",
    );
    assert_refused(
        shop.catalog
            .accounts()
            .delete_team(&admin(), "marketing")
            .await,
        "conflict",
        "urn:checkout",
    );
    assert_eq!(raw::dump(&shop.database).await, stored);

    let with_secret = format!(
        "{other}managementPorts: [{{name: db, content: control, url: 'postgres://u:hunter22@db/x'}}]"
    );
    send("platform", &with_secret, None).await.unwrap();
    let source = shop
        .catalog
        .products()
        .source(&admin(), "checkout")
        .await
        .unwrap();
    assert!(!String::from_utf8(source).unwrap().contains("hunter22"));
    assert_eq!(listed(&shop).await, ["urn:checkout of marketing: 1"]);
    assert_eq!(found(&shop, "basket").await, CLEAR);
    shop.catalog
        .products()
        .remove(shop.team("marketing"), "urn:checkout")
        .await
        .unwrap();
    assert_eq!(found(&shop, "cart").await, CLEAR);
    assert_eq!(listed(&shop).await, CLEAR);
    assert_eq!(shop.events("product.published").await.len(), 2);
    assert_eq!(shop.events("product.removed").await.len(), 1);
}

async fn report(shop: &Shop, id: &str, passed: bool) {
    let run = serde_json::json!({"checked_at": shop.catalog.now(), "checks": [{"name": "rows", "passed": passed}]});
    shop.catalog
        .health()
        .report_run(shop.owner(), id, &serde_json::from_value(run).unwrap())
        .await
        .unwrap();
}

async fn its_health_is_the_worst_of_its_outputs(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let health = async || {
        shop.catalog
            .products()
            .get(&admin(), "urn:checkout")
            .await
            .unwrap()
            .health
    };
    shop.catalog
        .products()
        .publish(shop.owner(), CHECKOUT.into(), None)
        .await
        .unwrap();
    shop.publish(member("refunds", "checkout")).await;
    report(&shop, "refunds", true).await;
    assert_eq!(
        health().await,
        HealthState::Unknown,
        "`orders` is not in the catalog"
    );
    shop.publish(first()).await;
    shop.publish(with_id(first(), "rates")).await;
    report(&shop, "orders", true).await;
    report(&shop, "rates", false).await;
    assert_eq!(
        health().await,
        HealthState::Healthy,
        "`rates` is only an input"
    );
    shop.clock.advance(INSTANT);
    report(&shop, "refunds", false).await;
    assert_eq!(health().await, HealthState::Failing);
}

async fn a_product_that_contracts_name_exists_while_they_do(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let catalog = &shop.catalog;
    shop.publish(with_id(first(), "rates")).await;
    shop.publish(member("a", "Checkout")).await;
    let upstream = "customProperties: [{property: upstream, value: [a, rates, absent]}]";
    shop.publish(format!(
        "kind: DataContract\nid: b\nversion: 2.0.0\ndataProduct: checkout\n{upstream}"
    ))
    .await;
    assert_eq!(listed(&shop).await, ["Checkout of payments: 2"]);
    assert_eq!(found(&shop, "chekout").await, ["Checkout"]);
    assert_eq!(
        side(&shop, "checkout", PortSide::Input).await,
        [("absent".to_owned(), false), ("rates".to_owned(), true)]
    );
    assert_refused(
        catalog.products().remove(shop.owner(), "checkout").await,
        "conflict",
        "no document",
    );

    let source = catalog
        .products()
        .source(&admin(), "checkout")
        .await
        .unwrap();
    let (written, warnings) = odps::read(&source).unwrap();
    let ports = written.inputs.iter().chain(&written.outputs);
    let ports: Vec<_> = ports
        .map(|port| {
            (
                port.contract.as_deref().unwrap(),
                port.version.as_deref().unwrap(),
            )
        })
        .collect();
    assert_eq!(
        (ports, warnings),
        (
            vec![("rates", "1.0.0"), ("a", "1.0.0"), ("b", "2.0.0")],
            vec![]
        )
    );

    catalog
        .ownership()
        .offer(shop.owner(), "a", "fraud")
        .await
        .unwrap();
    catalog
        .ownership()
        .accept(shop.team("fraud"), "a")
        .await
        .unwrap();
    assert_eq!(listed(&shop).await, ["checkout of payments: 1"]);
    catalog
        .products()
        .publish(shop.owner(), CHECKOUT.into(), None)
        .await
        .unwrap();
    assert_eq!(listed(&shop).await, ["urn:checkout of payments: 2"]);
    assert_eq!(found(&shop, "checkout").await, ["urn:checkout"]);
    catalog
        .products()
        .remove(&admin(), "urn:checkout")
        .await
        .unwrap();
    assert_eq!(listed(&shop).await, ["checkout of payments: 1"]);

    catalog
        .publishing()
        .publish(shop.team("fraud"), &document(member("a", "Risk")))
        .await
        .unwrap();
    assert_eq!(
        listed(&shop).await,
        ["checkout of payments: 1", "Risk of fraud: 1"]
    );
    shop.publish(
        catalog
            .publishing()
            .retirement(&admin(), "b")
            .await
            .map(String::from_utf8)
            .unwrap()
            .unwrap(),
    )
    .await;
    assert_eq!(listed(&shop).await, ["Risk of fraud: 1"]);
    assert_eq!(found(&shop, "checkout").await, CLEAR);
}

async fn contracts_from_before_there_were_products_are_gathered(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    for (id, product) in [("a", "Checkout"), ("b", "Risk"), ("c", "Risk")] {
        shop.publish(member(id, product)).await;
    }
    let migration = include_str!("../../../../migrations/0009_products.sql");
    let upgrade = migration.lines().last().unwrap();
    for statement in [
        "DELETE FROM products",
        "DELETE FROM product_members",
        "DELETE FROM product_changes",
        upgrade,
    ] {
        raw::execute(&shop.database, statement).await.unwrap();
    }
    assert_eq!(found(&shop, "risk").await, CLEAR);
    shop.wait(INSTANT).await;
    assert_eq!(
        listed(&shop).await,
        ["Checkout of payments: 1", "Risk of payments: 2"]
    );
    assert_eq!(found(&shop, "risk").await, ["Risk"]);
}

async fn a_domain_counts_its_contracts_and_products(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(member("a", "Checkout")).await;
    shop.publish(member("b", "Checkout").replace("Sales", "SALES"))
        .await;
    shop.publish(format!("{}domain: Finance\n", first())).await;
    shop.publish(format!(
        "{}domain: Gone\n",
        with_id(Orders::new("", &["x"]).status("retired"), "c")
    ))
    .await;
    report(&shop, "b", false).await;
    let all = shop
        .catalog
        .search()
        .domains(&admin(), &everything())
        .await
        .unwrap()
        .unwrap()
        .items;
    let all = all.iter().map(|domain| {
        (
            domain.name.to_lowercase(),
            domain.contracts,
            domain.products,
            domain.health,
        )
    });
    assert_eq!(
        Vec::from_iter(all),
        [
            ("finance".to_owned(), 1, 0, Some(HealthState::Unknown)),
            ("sales".to_owned(), 2, 1, Some(HealthState::Failing))
        ]
    );
    assert_eq!(
        shop.catalog
            .search()
            .domain(&admin(), "sAles")
            .await
            .unwrap()
            .unwrap()
            .unwell,
        1
    );
    assert_refused(
        shop.catalog.search().domain(&admin(), "gone").await,
        "not found",
        "`gone`",
    );
}
