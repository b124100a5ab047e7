//! Finding contracts, and an index that can always be thrown away.

use catalog::Catalog;
use catalog::search::{FacetKind, Search};
use testing::{Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    a_word_is_found_in_any_spelling_by_its_start_and_despite_a_slip,
    a_name_ranks_above_a_mention_and_the_hit_shows_its_field,
    facets_narrow_the_results_and_still_count_their_alternatives,
    no_query_is_an_error,
    each_replica_sees_each_write_at_once,
    a_deleted_or_damaged_index_rebuilds_itself_at_the_start,
    an_index_that_is_deleted_under_a_running_server_rebuilds_itself,
);

async fn stocked(database: TestDatabase) -> Shop {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new(
        "",
        &[
            "net_revenue, description: What remains after refunds",
            "customerPhone, tags: [pii]",
        ],
    ))
    .await;
    shop.publish(format!(
        "{}domain: Finance/EU\n",
        with_id(
            Orders::new("", &["reason, description: Why the café shipped 订单 late"]),
            "refunds"
        )
    ))
    .await;
    let alerts = document(with_id(Orders::new("", &["score"]), "urn:fraud:alerts"));
    shop.catalog
        .publish(shop.team("fraud"), &alerts)
        .await
        .unwrap();
    shop
}

async fn find(catalog: &Catalog, text: &str) -> Vec<String> {
    let found = catalog
        .search(&admin(), &Search::new(text), &everything())
        .await
        .unwrap();
    assert_eq!(found.total, found.items.len());
    found
        .items
        .into_iter()
        .map(|hit| hit.contract.facts.id)
        .collect()
}

async fn a_word_is_found_in_any_spelling_by_its_start_and_despite_a_slip(database: TestDatabase) {
    let shop = stocked(database).await;
    for text in [
        "net_revenue",
        "revenue",
        "netRevenue",
        "net revenue",
        "phone",
        "customer_phone",
        "CUSTOMERPHONE",
        "orders.net_revenue",
        "reve",
        "revneue",
        "custmer",
        "remaining",
    ] {
        assert_eq!(find(&shop.catalog, text).await, ["orders"], "{text}");
    }
    for text in ["cafe", "订单", "shipping"] {
        assert_eq!(find(&shop.catalog, text).await, ["refunds"], "{text}");
    }
    assert_eq!(
        find(&shop.catalog, "urn:fraud:alerts").await,
        ["urn:fraud:alerts"]
    );
    assert_eq!(find(&shop.catalog, "revenue score").await, CLEAR);
}

async fn a_name_ranks_above_a_mention_and_the_hit_shows_its_field(database: TestDatabase) {
    let shop = stocked(database).await;
    let found = shop
        .catalog
        .search(&admin(), &Search::new("refunds"), &everything())
        .await
        .unwrap();
    assert_eq!(found.items[0].contract.id, "refunds");
    let field = found.items[1].field.as_ref().unwrap();
    assert_eq!(field.path, "orders.net_revenue");
    assert_eq!(field.meaning.last(), Some(&("refunds".to_owned(), true)));
}

async fn facets_narrow_the_results_and_still_count_their_alternatives(database: TestDatabase) {
    let shop = stocked(database).await;
    assert_eq!(
        find(&shop.catalog, "owner:payments pii:true").await,
        ["orders"]
    );
    assert_eq!(
        find(&shop.catalog, "owner:payments owner:fraud")
            .await
            .len(),
        3
    );
    assert_eq!(find(&shop.catalog, "domain:Finance/EU").await, ["refunds"]);
    let search = Search {
        text: String::new(),
        filters: vec![(FacetKind::Owner, "fraud".to_owned())],
    };
    let found = shop
        .catalog
        .search(&admin(), &search, &everything())
        .await
        .unwrap();
    let owners = found
        .facets
        .iter()
        .filter(|facet| facet.kind == FacetKind::Owner);
    assert_eq!(
        owners
            .map(|facet| (facet.value.as_str(), facet.count))
            .collect::<Vec<_>>(),
        [("payments", 2), ("fraud", 1)]
    );
    assert_eq!(found.total, 1);
}

async fn no_query_is_an_error(database: TestDatabase) {
    let shop = stocked(database).await;
    for text in ["", " ", "\"", "*", "(((", "\\", "\0", ":", "%", "🙂"] {
        assert_eq!(find(&shop.catalog, text).await.len(), 3, "{text}");
    }
    for text in ["\"revenue", "+revenue^*", "(revenue]", "-revenue"] {
        assert_eq!(find(&shop.catalog, text).await, ["orders"], "{text}");
    }
    for text in [
        "owner:/",
        "owner:\0",
        "domain:\\/",
        "'; DROP TABLE contracts",
        "İİİİ",
        &"x".repeat(100_000),
        &"zzZz ".repeat(5000),
    ] {
        assert_eq!(find(&shop.catalog, text).await, CLEAR, "{text:.20}");
    }
}

async fn each_replica_sees_each_write_at_once(database: TestDatabase) {
    let shop = stocked(database).await;
    let other = shop.database.open(1, &shop.clock).await;
    let expect = async |text: &str, ids: &[&str]| {
        for catalog in [&shop.catalog, &other] {
            assert_eq!(find(catalog, text).await, ids, "{text}");
        }
    };
    expect("discount", &[]).await;
    shop.publish(Orders::new("", &["id", "discount"])).await;
    expect("discount", &["orders"]).await;
    expect("revenue", &[]).await;

    shop.subscribe("finance", &[]).await;
    shop.publish(Orders::new("", &["id"])).await;
    expect("discount", &["orders"]).await;
    shop.ship(Orders::new("", &["id"])).await;
    expect("discount", &[]).await;
    shop.undo().await.unwrap();
    expect("discount", &["orders"]).await;

    shop.catalog
        .offer_ownership(shop.owner(), "refunds", "finance")
        .await
        .unwrap();
    shop.catalog
        .accept_ownership(shop.team("finance"), "refunds")
        .await
        .unwrap();
    expect("owner:finance", &["refunds"]).await;
    shop.ship(Orders::new("", &["id", "discount"]).status("retired"))
        .await;
    expect("discount", &[]).await;
    expect("discount status:retired", &["orders"]).await;
}

async fn a_deleted_or_damaged_index_rebuilds_itself_at_the_start(database: TestDatabase) {
    let shop = stocked(database).await;
    let folder = shop.database.data_dir(1).join("index");
    let files = || {
        std::fs::read_dir(&folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let with_ending = |ending: &str| {
        files()
            .find(|file| file.extension().is_some_and(|own| own == ending))
            .unwrap()
    };
    let harms: [&dyn Fn(); 6] = [
        &|| {},
        &|| std::fs::remove_dir_all(&folder).unwrap(),
        &|| std::fs::write(folder.join("meta.json"), "{").unwrap(),
        &|| std::fs::remove_file(with_ending("idx")).unwrap(),
        &|| std::fs::write(with_ending("store"), "").unwrap(),
        &|| {
            let mut bytes = std::fs::read(with_ending("term")).unwrap();
            bytes[..40].fill(0xff);
            std::fs::write(with_ending("term"), bytes).unwrap();
        },
    ];
    for (index, harm) in harms.into_iter().enumerate() {
        harm();
        let catalog = shop.database.open(1, &shop.clock).await;
        assert_eq!(find(&catalog, "revenue").await, ["orders"], "harm {index}");
        catalog.close().await;
    }
}

async fn an_index_that_is_deleted_under_a_running_server_rebuilds_itself(database: TestDatabase) {
    let shop = stocked(database).await;
    find(&shop.catalog, "revenue").await;
    std::fs::remove_dir_all(shop.database.data_dir(0).join("index")).unwrap();
    shop.publish(with_id(Orders::new("", &["gross_revenue"]), "ledger"))
        .await;
    assert_eq!(find(&shop.catalog, "revenue").await.len(), 2);
}
