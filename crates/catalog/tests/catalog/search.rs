//! Finding contracts, and an index that can always be thrown away.

use catalog::search::SearchResults;
use catalog::{Catalog, Paging};
use search::{FacetKind, Marked, Search};
use testing::{Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    a_word_is_found_in_any_spelling_by_its_start_and_despite_a_slip,
    a_name_ranks_above_a_mention_and_the_hit_shows_its_field,
    facets_narrow_the_results_and_still_count_their_alternatives,
    no_query_is_an_error,
    other_scripts_and_ways_to_write_an_accent_are_found_and_marked,
    an_exact_name_comes_first_whatever_mentions_it,
    a_sentence_finds_what_has_most_of_its_words,
    paging_gives_each_hit_once_and_the_counts_cover_them_all,
);

pub async fn stocked(database: TestDatabase) -> Shop {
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
        .publishing()
        .publish(shop.team("fraud"), &alerts)
        .await
        .unwrap();
    shop
}

pub async fn find(catalog: &Catalog, text: &str) -> Vec<String> {
    let found = catalog
        .search()
        .find(&admin(), &Search::new(text), &everything())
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
        .search()
        .find(&admin(), &Search::new("refunds"), &everything())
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
    for text in [
        "domain:Finance/EU",
        "Domain:\"finance/eu\" pii:no",
        "domain:\"Finance/EU",
    ] {
        assert_eq!(find(&shop.catalog, text).await, ["refunds"], "{text}");
    }
    assert_eq!(
        find(&shop.catalog, "team:fraud owner:").await,
        ["urn:fraud:alerts"]
    );
    let search = Search {
        filters: vec![(FacetKind::Owner, "fraud".to_owned())],
        ..Search::default()
    };
    let found = shop
        .catalog
        .search()
        .find(&admin(), &search, &everything())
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

pub async fn results(catalog: &Catalog, text: &str) -> SearchResults {
    catalog
        .search()
        .find(&admin(), &Search::new(text), &everything())
        .await
        .unwrap()
}

/// With brackets around what is marked.
pub fn shown(pieces: &Marked) -> String {
    let show = |(piece, is_marked): &(String, bool)| {
        if *is_marked {
            format!("[{piece}]")
        } else {
            piece.clone()
        }
    };
    pieces.iter().map(show).collect()
}

async fn other_scripts_and_ways_to_write_an_accent_are_found_and_marked(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let meanings = [
        ("zh", "客户的订单金额", "订单", "客户的[订单]金额"),
        ("apart", "单价和订阅", "价", "单[价]和订阅"),
        ("ja", "顧客データの一覧", "ﾃﾞｰﾀ", "顧客[データ]の一覧"),
        ("mixed", "SKU编号", "sku 编号", "[SKU编号]"),
        ("ko", "배송지 주소", "배송", "[배송지] 주소"),
        (
            "fr",
            "Re\u{301}sume\u{301} du jour",
            "RÉSUMÉ",
            "[Re\u{301}sume\u{301}] du jour",
        ),
        ("de", "Straße und Ort", "strasse", "[Straße] und Ort"),
        ("el", "ΟΔΌΣ", "οδος", "[ΟΔΌΣ]"),
        ("he", "כְּתוֹבֶת הלקוח", "כתובת", "[כְּתוֹבֶת] הלקוח"),
        (
            "db",
            "Kept in PostgreSQL",
            "postgresql",
            "Kept in [PostgreSQL]",
        ),
        ("en", "All cities served", "city", "All [cities] served"),
    ];
    for (id, meaning, ..) in meanings {
        let field = format!("x, description: {meaning}");
        shop.publish(with_id(Orders::new("", &[&field]), id)).await;
    }
    for (id, _, text, marked) in meanings {
        assert_eq!(find(&shop.catalog, text).await, [id], "{text}");
        let found = results(&shop.catalog, text).await;
        assert_eq!(
            shown(&found.items[0].field.as_ref().unwrap().meaning),
            marked
        );
    }
}

async fn an_exact_name_comes_first_whatever_mentions_it(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let many = [
        "net_sales, description: Net sales after net sales",
        "sales",
        "net",
    ];
    for id in [
        "net-sales-by-net-sales",
        "a-net-sale",
        "net-sale",
        "net_sales",
    ] {
        shop.publish(with_id(Orders::new("", &many), id)).await;
    }
    shop.publish(with_id(
        Orders::new("", &["x"]).status("deprecated"),
        "net-sales",
    ))
    .await;
    assert_eq!(
        find(&shop.catalog, "net-sales").await[..3],
        ["net-sales", "net_sales", "net-sale"]
    );
    assert_eq!(find(&shop.catalog, "NET_SALES").await[0], "net_sales");
    let found = results(&shop.catalog, "netsales").await;
    assert_eq!(
        shown(&found.items[0].field.as_ref().unwrap().name),
        "[net_sales]"
    );
}

async fn a_sentence_finds_what_has_most_of_its_words(database: TestDatabase) {
    let shop = stocked(database).await;
    let found = results(&shop.catalog, "what is the net revenue").await;
    assert_eq!((found.total, found.partial), (1, false));
    let found = results(&shop.catalog, "which table has net revenue").await;
    assert_eq!(
        (found.items[0].contract.id.as_str(), found.partial),
        ("orders", true)
    );
    assert_eq!(find(&shop.catalog, "gross_net_revenue").await, CLEAR);
    let found = results(&shop.catalog, "net revneue").await;
    assert_eq!(
        found.corrections,
        [("revneue".to_owned(), "revenue".to_owned())]
    );
    assert_eq!(
        shown(&found.items[0].field.as_ref().unwrap().name),
        "[net]_[revenue]"
    );
}

/// Each search commits, so the hits lie in many segments, beside their replaced versions.
async fn paging_gives_each_hit_once_and_the_counts_cover_them_all(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    for number in (0..45).chain(0..5) {
        let fields = [
            ["net_total", "gross"],
            ["net", "total"],
            ["total_of_net", "tax"],
        ][number % 3];
        let text = with_id(
            Orders::new("", &fields),
            &format!("t{:02}", number * 7 % 45),
        );
        shop.publish(format!(
            "{text}domain: d{}\n# {}\n",
            number % 15,
            shop.catalog.audit().last_event().await.unwrap()
        ))
        .await;
        if number % 4 == 0 {
            shop.catalog.search().update_index().await.unwrap();
        }
    }
    assert!(find(&shop.catalog, "").await.is_sorted());
    for text in ["", "net", "net total"] {
        let (mut paged, mut paging) = (Vec::new(), Paging::first(7));
        loop {
            let found = shop
                .catalog
                .search()
                .find_unmarked(&admin(), &Search::new(text), &paging)
                .await
                .unwrap();
            paged.extend(found.items.into_iter().map(|hit| hit.contract.facts.id));
            paging.cursor = found.next;
            if paging.cursor.is_none() {
                break;
            }
        }
        assert_eq!(paged.len(), 45);
        assert_eq!(paged, find(&shop.catalog, text).await, "{text}");
    }
    // `d9` is not among the twelve that a facet lists, and is there because it is ticked.
    let facets = results(&shop.catalog, "net domain:d9").await.facets;
    let count = |kind, value: &str| {
        facets
            .iter()
            .find(|facet| facet.kind == kind && facet.value == value)
            .map(|facet| facet.count)
    };
    assert_eq!(count(FacetKind::Domain, "d9"), Some(3));
    assert_eq!(count(FacetKind::Domain, "d0"), Some(3));
    assert_eq!(count(FacetKind::Domain, "d8"), None);
    assert_eq!(count(FacetKind::Owner, "payments"), Some(3));
}
