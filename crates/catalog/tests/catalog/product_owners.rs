//! Whose a data product is, and which contracts it offers, with two teams at work.

use api::Published;
use catalog::Result;
use catalog::outbox::NoticeKind;
use catalog::products::PortSide;
use testing::{DAY, TestDatabase};

use crate::raw;
use crate::search::results;
use crate::support::*;

testing::on_both_databases!(
    no_other_team_takes_or_retires_a_product_that_contracts_name,
    another_teams_contract_counts_only_once_it_is_listed,
    a_product_goes_with_the_last_of_its_teams_contracts,
    the_ports_lead_back_from_a_contract_and_in_search,
    no_other_team_publishes_under_a_products_id_or_name,
    a_team_that_was_warned_off_does_not_get_it_by_waiting,
    an_admin_hands_a_product_over,
    an_upgrade_gives_each_product_to_the_team_that_was_first,
    an_upgrade_judges_by_versions_that_are_past,
);

async fn name(shop: &Shop, team: &str, id: &str, product: &str) -> Published {
    let text = format!("{}dataProduct: {product}\n", with_id(first(), id));
    shop.catalog
        .publishing()
        .publish(shop.team(team), &document(text))
        .await
        .unwrap()
}

async fn describe(shop: &Shop, team: &str, keys: &str) -> Result<()> {
    let text = format!("{{kind: DataProduct, {keys}}}");
    let published = shop
        .catalog
        .products()
        .publish(shop.team(team), text.into(), None);
    published.await.map(drop)
}

async fn owner(shop: &Shop, product: &str) -> String {
    shop.catalog
        .products()
        .get(&admin(), product)
        .await
        .unwrap()
        .facts
        .owner
}

/// The product's outputs, which its page, each contract's page and search must agree on.
async fn assert_offers(shop: &Shop, product: &str, expected: &[&str]) {
    let (catalog, admin, all) = (&shop.catalog, admin(), everything());
    let outputs = catalog
        .products()
        .contracts(&admin, product, PortSide::Output, &all)
        .await;
    let outputs = outputs.map(|page| page.items).unwrap_or_default();
    assert_eq!(
        Vec::from_iter(outputs.iter().map(|entry| &entry.id)),
        expected
    );
    for id in ["a", "b", "c"] {
        let current = catalog::contracts::VersionRef::default();
        let detail = catalog::contracts::Detail::None;
        let overview = catalog.contracts().overview(&admin, id, &current, detail);
        let products = match overview.await {
            Err(catalog::Error::NotFound(_)) => Vec::new(),
            found => found.unwrap().products,
        };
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
        .products()
        .remove(shop.owner(), "urn:1")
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
            .products()
            .unlisted_contracts(&admin(), "checkout")
            .await
            .unwrap()
    };
    let incidents = async || {
        shop.catalog
            .products()
            .get(&admin(), "checkout")
            .await
            .unwrap()
            .open_incidents
    };
    assert!(!warns(name(&shop, "payments", "b", "Checkout").await));
    assert!(warns(name(&shop, "fraud", "a", "Checkout").await));
    let run = crate::health::run(&shop, &[("rows", Some(false))]);
    shop.catalog
        .health()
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
            .ownership()
            .offer(shop.owner(), id, "finance")
            .await
            .unwrap();
        shop.catalog
            .ownership()
            .accept(shop.team("finance"), id)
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
    assert_offers(&shop, "urn:1", &["b"]).await;
    shop.catalog
        .products()
        .remove(shop.owner(), "urn:1")
        .await
        .unwrap();
    assert_offers(&shop, "till", &[]).await;
}

async fn name_nothing(shop: &Shop, team: &str, id: &str) {
    let request = document(with_id(first(), id));
    shop.catalog
        .publishing()
        .publish(shop.team(team), &request)
        .await
        .unwrap();
}

async fn transfer(shop: &Shop, id: &str, team: &str) {
    let catalog = &shop.catalog;
    catalog.ownership().offer(&admin(), id, team).await.unwrap();
    catalog
        .ownership()
        .accept(shop.team(team), id)
        .await
        .unwrap();
}

async fn no_other_team_publishes_under_a_products_id_or_name(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    describe(&shop, "payments", "id: till, name: Checkout")
        .await
        .unwrap();
    describe(&shop, "fraud", "id: risk").await.unwrap();
    for keys in [
        "id: checkout",
        "id: x, name: CHECKOUT",
        "id: x, name: Till",
        "id: risk, name: Checkout",
    ] {
        assert_refused(
            describe(&shop, "fraud", keys).await,
            "forbidden",
            "belongs to payments",
        );
    }
    describe(&shop, "payments", "id: till, name: Desk")
        .await
        .unwrap();
    describe(&shop, "fraud", "id: checkout").await.unwrap();
}

async fn a_team_that_was_warned_off_does_not_get_it_by_waiting(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    name(&shop, "payments", "b", "Checkout").await;
    name(&shop, "fraud", "a", "Checkout").await;
    name_nothing(&shop, "payments", "b").await;
    name(&shop, "fraud", "c", "Checkout").await;
    transfer(&shop, "a", "finance").await;
    assert_eq!(owner(&shop, "checkout").await, "payments");
    assert_offers(&shop, "checkout", &[]).await;
    name(&shop, "payments", "b", "Checkout").await;
    assert_offers(&shop, "checkout", &["b"]).await;

    for (team, id) in [("payments", "b"), ("finance", "a"), ("fraud", "c")] {
        name_nothing(&shop, team, id).await;
    }
    name(&shop, "fraud", "c", "Checkout").await;
    assert_eq!(owner(&shop, "checkout").await, "fraud");
}

async fn an_admin_hands_a_product_over(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let hand =
        async |id: &str, team: &str| shop.catalog.products().hand_over(&admin(), id, team).await;
    name(&shop, "payments", "b", "Checkout").await;
    name(&shop, "fraud", "a", "Checkout").await;
    assert_offers(&shop, "checkout", &["b"]).await;
    let by_team = shop
        .catalog
        .products()
        .hand_over(shop.team("fraud"), "checkout", "fraud");
    assert_refused(by_team.await, "forbidden", "admin");
    assert_refused(hand("checkout", "nobody").await, "invalid team", "nobody");
    assert_refused(hand("absent", "fraud").await, "not found", "absent");
    for _ in 0..2 {
        hand("checkout", "fraud").await.unwrap();
    }
    assert_eq!(shop.events("product.handed_over").await.len(), 1);
    assert_told(&shop, [1, 1, 0]).await;
    assert_offers(&shop, "checkout", &["a"]).await;

    describe(&shop, "fraud", "id: checkout").await.unwrap();
    hand("checkout", "payments").await.unwrap();
    assert_offers(&shop, "checkout", &["b"]).await;
    assert_refused(
        describe(&shop, "fraud", "id: checkout").await,
        "forbidden",
        "payments",
    );
    describe(&shop, "payments", "id: twin, name: Checkout")
        .await
        .unwrap();
    assert_refused(
        hand("twin", "fraud").await,
        "conflict",
        "also goes by `Checkout`",
    );
    assert_eq!(owner(&shop, "twin").await, "payments");
}

async fn an_upgrade_gives_each_product_to_the_team_that_was_first(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    describe(&shop, "fraud", "id: Risk").await.unwrap();
    for (team, id, product) in [
        ("fraud", "a", "Freed"),
        ("payments", "b", "Checkout"),
        ("payments", "c", "Checkout"),
        // The first contract by age and by id, but not the first to name it.
        ("fraud", "a", "Checkout"),
        ("payments", "d", "Taken"),
        ("payments", "e", "Risk"),
        ("fraud", "f", "Freed"),
        ("fraud", "f", "Other"),
        ("payments", "g", "Freed"),
        ("fraud", "f", "Freed"),
        ("payments", "i", "Kept"),
        ("payments", "j", "Kept"),
        ("fraud", "h", "Kept"),
    ] {
        shop.clock.advance(DAY);
        name(&shop, team, id, product).await;
    }
    shop.clock.advance(DAY);
    transfer(&shop, "i", "finance").await;
    describe(&shop, "fraud", "id: Risk, domain: new")
        .await
        .unwrap();
    describe(&shop, "payments", "id: Taken, domain: ours")
        .await
        .unwrap();
    let source = async || {
        shop.catalog
            .products()
            .source(&admin(), "taken")
            .await
            .unwrap()
    };
    let stored = source().await;
    let as_released = "UPDATE products SET owner = 'fraud'";
    raw::execute(&shop.database, as_released).await.unwrap();
    upgrade(&shop).await;
    for product in ["checkout", "taken", "freed", "kept"] {
        assert_eq!(owner(&shop, product).await, "payments", "{product}");
    }
    assert_eq!(owner(&shop, "risk").await, "fraud");
    assert_offers(&shop, "checkout", &["b", "c"]).await;
    assert_offers(&shop, "taken", &["d"]).await;
    assert_eq!(source().await, stored);
    assert_eq!(shop.events("product.handed_over").await.len(), 4);

    shop.catalog
        .products()
        .hand_over(&admin(), "taken", "fraud")
        .await
        .unwrap();
    shop.database.open(1, &shop.clock).await.close().await;
    assert_eq!(owner(&shop, "taken").await, "fraud");
}

async fn upgrade(shop: &Shop) {
    const MIGRATION: &str = include_str!("../../../../migrations/0017_products_and_requests.sql");
    raw::replay(&shop.database, MIGRATION, "INSERT INTO settings").await;
    shop.database.open(1, &shop.clock).await.close().await;
}

/// How many hand-overs payments, fraud and finance have heard of.
async fn assert_told(shop: &Shop, expected: [usize; 3]) {
    for (team, times) in ["payments", "fraud", "finance"].into_iter().zip(expected) {
        let told = shop.times_told(team, NoticeKind::ProductHandedOver).await;
        assert_eq!(told, times, "{team}");
    }
}

async fn an_upgrade_judges_by_versions_that_are_past(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    for (team, id, product) in [
        ("payments", "z5", "Eps"),
        ("fraud", "x5", "Eps"),
        // A successor takes over from the contract that was first.
        ("payments", "z4", "Delta"),
        ("fraud", "a4", "Delta"),
        ("payments", "z4b", "Delta"),
        // The name is free for a while.
        ("payments", "z6", "Gap"),
        ("payments", "z6", "Other"),
        ("fraud", "a6", "Gap"),
        // The successor goes to finance.
        ("payments", "z7", "Sold"),
        ("fraud", "a7", "Sold"),
        ("payments", "z7b", "Sold"),
        ("payments", "z7", "Other"),
    ] {
        shop.clock.advance(DAY);
        name(&shop, team, id, product).await;
    }
    shop.clock.advance(DAY);
    let as_released = async |team: &str, ids: &str| {
        let text = format!("UPDATE products SET owner = '{team}' WHERE folded_id IN ({ids})");
        raw::execute(&shop.database, &text).await.unwrap();
    };
    as_released("payments", "'gap'").await;
    as_released("fraud", "'sold'").await;
    transfer(&shop, "z7b", "finance").await;
    for keys in [
        "id: eps, outputPorts: [{name: o, contractId: z5}]",
        "id: gap",
    ] {
        describe(&shop, "payments", keys).await.unwrap();
    }
    shop.clock.advance(DAY);
    name_nothing(&shop, "payments", "z5").await;
    let retired = with_id(first().status("retired"), "z4").replace("1.0.0", "2.0.0");
    shop.publish(format!("{retired}dataProduct: Delta\n")).await;
    as_released("fraud", "'delta'").await;

    upgrade(&shop).await;
    for product in ["eps", "delta", "gap"] {
        assert_eq!(owner(&shop, product).await, "payments", "{product}");
    }
    assert_eq!(owner(&shop, "sold").await, "finance");
    assert_told(&shop, [1, 2, 1]).await;
}
