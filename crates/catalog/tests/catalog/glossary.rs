//! Terms, the fields that link to them, and names that mean different things.

use catalog::Paging;
use catalog::glossary::{TermDraft, TermFilter, linked_term};
use catalog::outbox::NoticeKind;
use testing::{Orders, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    a_term_finds_the_fields_that_linked_to_it_before_it_was_defined,
    a_new_meaning_warns_exactly_the_readers_and_owners_of_its_fields,
    a_term_in_use_stays_and_an_edit_overwrites_no_other,
    a_word_leads_to_one_term,
    an_undo_back_to_the_first_version_leaves_only_its_links,
    only_names_that_clearly_differ_are_pointed_out,
    many_agreeing_contracts_hide_no_namesake_and_a_common_name_has_none,
    every_link_of_a_wide_contract_counts,
);

const LINKED: &str =
    "total, authoritativeDefinitions: [{type: businessDefinition, url: 'glossary:net-revenue'}]";

fn linked() -> Orders {
    Orders::new("1.0.0", &["id", LINKED, "note"])
}

fn net_revenue(definition: &str) -> TermDraft {
    TermDraft {
        name: "Net revenue".to_owned(),
        definition: definition.to_owned(),
        synonyms: vec!["Net sales".to_owned()],
        ..TermDraft::default()
    }
}

/// Marketing has defined the term, to which `total` links.
async fn defined(database: TestDatabase) -> Shop {
    let shop = Shop::starting_with(database, linked()).await;
    shop.catalog
        .glossary()
        .define_term(shop.team("marketing"), &net_revenue("Less refunds."))
        .await
        .unwrap();
    shop
}

/// Read two at a time.
async fn uses(shop: &Shop) -> Vec<String> {
    let (mut paging, mut all) = (Paging::first(2), Vec::new());
    loop {
        let page = shop
            .catalog
            .glossary()
            .term_uses(&admin(), "net-revenue", &paging)
            .await
            .unwrap();
        all.extend(
            page.items
                .iter()
                .map(|own| format!("{} {}", own.contract, own.path)),
        );
        paging.cursor = page.next;
        if paging.cursor.is_none() {
            return all;
        }
    }
}

/// As in `b unit`.
async fn namesakes(shop: &Shop, id: &str) -> Vec<String> {
    let fields = shop
        .catalog
        .glossary()
        .meanings(&admin(), id, &everything())
        .await
        .unwrap()
        .items;
    let all = fields.iter().flat_map(|field| &field.namesakes);
    all.map(|other| format!("{} {}", other.contract, other.differs_by.as_str()))
        .collect()
}

#[test]
fn a_link_names_a_term_in_short_or_by_its_page_on_any_host() {
    for (url, expected) in [
        ("glossary:net-revenue", Some("net-revenue")),
        (" Glossary:Net Revenue ", Some("net-revenue")),
        ("glossary://net_revenue", Some("net-revenue")),
        ("/glossary/net-revenue", Some("net-revenue")),
        (
            "https://old.example.com:8443/cs/glossary/net-revenue/?a=/b#c",
            Some("net-revenue"),
        ),
        (
            "https://example.com/glossary/%E5%A3%B2%E4%B8%8A",
            Some("売上"),
        ),
        ("https://example.com/glossary/", None),
        ("https://example.com/my-glossary/net-revenue", None),
        ("https://glossary/net-revenue", None),
        ("glossary:", None),
    ] {
        assert_eq!(linked_term(url).as_deref(), expected, "{url}");
    }
}

async fn a_term_finds_the_fields_that_linked_to_it_before_it_was_defined(database: TestDatabase) {
    let shop = defined(database).await;
    let (a, b) = (LINKED.replace("total", "a"), LINKED.replace("total", "b"));
    shop.publish(with_id(
        Orders::new("1.0.0", &[&a, &b, LINKED]),
        "daily sums",
    ))
    .await;
    assert_eq!(
        uses(&shop).await,
        [
            "daily sums orders.a",
            "daily sums orders.b",
            "daily sums orders.total",
            "orders orders.total"
        ]
    );
    let fields = shop
        .catalog
        .glossary()
        .meanings(&admin(), "orders", &everything())
        .await
        .unwrap()
        .items;
    assert_eq!(fields[0].terms[0].name.as_deref(), Some("Net revenue"));

    shop.publish(Orders::new("1.0.1", &FIELDS)).await;
    assert_eq!(uses(&shop).await.len(), 3);
    shop.undo().await.unwrap();
    assert_eq!(uses(&shop).await.len(), 4);
    let retirement = shop
        .catalog
        .publishing()
        .retirement(shop.owner(), "daily sums")
        .await
        .unwrap();
    shop.send(&catalog::publishing::Publish::new(retirement))
        .await
        .unwrap();
    assert_eq!(uses(&shop).await, ["orders orders.total"]);
}

async fn a_new_meaning_warns_exactly_the_readers_and_owners_of_its_fields(database: TestDatabase) {
    let shop = defined(database).await;
    shop.subscribe("privacy", &[]).await;
    let change = async |team: &str, draft: TermDraft| {
        shop.catalog
            .glossary()
            .change_term(shop.team(team), "net-revenue", &draft)
            .await
            .unwrap()
            .warned
    };
    let respelled = TermDraft {
        synonyms: Vec::new(),
        ..net_revenue("Less\n refunds.")
    };
    assert_eq!(change("marketing", respelled).await, CLEAR);

    let warned = change("marketing", net_revenue("Less refunds and fees.")).await;
    assert_eq!(warned, ["finance", "payments", "privacy"]);
    assert_eq!(shop.times_told("fraud", NoticeKind::TermChanged).await, 0);
    let told = shop.last_told("finance").await;
    for words in [
        "reads `orders.total` in `orders`",
        "Before: Less\n refunds.",
        "Now: Less refunds and fees.",
    ] {
        assert_says(&told, words);
    }
    assert_eq!(
        shop.inbox("finance").await.pop().unwrap().link(),
        "/glossary/net-revenue"
    );

    let with_formula = TermDraft {
        formula: Some("a - b".to_owned()),
        ..net_revenue("Less refunds and fees.")
    };
    assert_eq!(
        change("platform", with_formula.clone()).await,
        ["finance", "marketing", "payments", "privacy"]
    );
    assert_eq!(change("platform", with_formula).await, CLEAR);
    assert_eq!(shop.events("term.changed").await.len(), 3);
    let history = shop
        .catalog
        .glossary()
        .term_history(&admin(), "net-revenue", &everything())
        .await
        .unwrap()
        .items;
    assert_eq!(
        Vec::from_iter(history.iter().map(|term| term.revision)),
        [4, 3, 2, 1]
    );
}

async fn a_term_in_use_stays_and_an_edit_overwrites_no_other(database: TestDatabase) {
    let shop = defined(database).await;
    let (catalog, owner) = (&shop.catalog, shop.team("marketing"));
    let based_on_first = |text: &str| TermDraft {
        revision: Some(1),
        ..net_revenue(text)
    };
    catalog
        .glossary()
        .change_term(owner, "net-revenue", &based_on_first("Mine."))
        .await
        .unwrap();
    let stored = raw::dump(&shop.database).await;
    assert_refused(
        catalog
            .glossary()
            .change_term(owner, "net-revenue", &based_on_first("Yours."))
            .await,
        "conflict",
        "meanwhile",
    );
    assert_refused(
        catalog
            .glossary()
            .change_term(shop.owner(), "net-revenue", &net_revenue("Ours."))
            .await,
        "forbidden",
        "marketing",
    );
    let given_away = TermDraft {
        owner: Some("fraud".to_owned()),
        ..net_revenue("Mine.")
    };
    assert_refused(
        catalog
            .glossary()
            .change_term(owner, "net-revenue", &given_away)
            .await,
        "forbidden",
        "fraud",
    );
    assert_refused(
        catalog
            .glossary()
            .delete_term(&admin(), "net-revenue")
            .await,
        "conflict",
        "`orders`",
    );
    assert_refused(
        catalog.accounts().delete_team(&admin(), "marketing").await,
        "conflict",
        "`net-revenue`",
    );
    assert_eq!(raw::dump(&shop.database).await, stored);

    shop.publish(Orders::new("1.0.1", &FIELDS)).await;
    catalog
        .glossary()
        .delete_term(owner, "net-revenue")
        .await
        .unwrap();
    assert_eq!(
        shop.events("term.deleted").await[0].comment.as_deref(),
        Some("Mine.")
    );
}

async fn a_word_leads_to_one_term(database: TestDatabase) {
    let shop = defined(database).await;
    let catalog = &shop.catalog;
    let named = |name: &str| TermDraft {
        name: name.to_owned(),
        synonyms: Vec::new(),
        ..net_revenue("Über 100%")
    };
    for name in ["net_revenue", "NET SALES"] {
        assert_refused(
            catalog
                .glossary()
                .define_term(shop.owner(), &named(name))
                .await,
            "invalid name",
            "already has",
        );
        assert_eq!(
            catalog.glossary().term(&admin(), name).await.unwrap().slug,
            "net-revenue"
        );
    }
    assert_refused(
        catalog
            .glossary()
            .define_term(shop.owner(), &named(".."))
            .await,
        "invalid name",
        "letter",
    );
    catalog
        .glossary()
        .define_term(shop.owner(), &named("Net"))
        .await
        .unwrap();
    for (q, expected) in [
        ("", 2),
        ("net", 2),
        ("Net Sal", 1),
        ("REFUNDS", 1),
        ("über", 1),
        ("%", 1),
        ("_", 0),
    ] {
        let filter = TermFilter {
            q: Some(q.to_owned()),
            ..TermFilter::default()
        };
        assert_eq!(
            catalog
                .glossary()
                .terms(&admin(), &filter, &everything())
                .await
                .unwrap()
                .items
                .len(),
            expected,
            "{q}"
        );
    }
}

async fn only_names_that_clearly_differ_are_pointed_out(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let unit = |unit: &str| format!("customProperties: [{{property: unit, value: {unit}}}]");
    let term = |slug: &str| {
        format!("authoritativeDefinitions: [{{type: businessDefinition, url: 'glossary:{slug}'}}]")
    };
    let text = |text: &str| format!("description: '{text}'");
    let (bank, stock) = (
        text("Money left in the bank account"),
        text("Units still on warehouse shelves"),
    );
    let cases = [
        (
            ["net_revenue", "netRevenue"],
            term("a"),
            term("b"),
            Some("term"),
        ),
        (["weight"; 2], unit("kg"), unit("lb"), Some("unit")),
        (["mass"; 2], unit("kg"), unit("Kilograms"), None),
        (
            ["balance"; 2],
            bank.clone(),
            stock.clone(),
            Some("description"),
        ),
        (
            ["price"; 2],
            text("Price including tax"),
            text("Price excluding tax"),
            Some("description"),
        ),
        (
            ["fee"; 2],
            text("The fee in USD"),
            text("The fee in EUR"),
            Some("description"),
        ),
        (
            ["quantity"; 2],
            text("Units that the customer ordered"),
            text("How many the order has, per line"),
            None,
        ),
        (
            ["rest"; 2],
            format!("{bank}, {}", term("a")),
            format!("{stock}, {}", term("a")),
            None,
        ),
        (["terse"; 2], text("See wiki"), stock.clone(), None),
        (["id"; 2], term("a"), term("b"), None),
        (["name"; 2], bank.clone(), stock.clone(), None),
        (["orderId"; 2], bank, stock, None),
    ];
    for (index, ([own, other], a, b, expected)) in cases.into_iter().enumerate() {
        let (first, second) = (format!("a{index}"), format!("b{index}"));
        shop.publish(with_id(
            Orders::new("1.0.0", &[&format!("{own}, {a}")]),
            &first,
        ))
        .await;
        shop.publish(with_id(
            Orders::new("1.0.0", &[&format!("{other}, {b}")]),
            &second,
        ))
        .await;
        for (id, other) in [(&first, &second), (&second, &first)] {
            let expected = Vec::from_iter(expected.map(|by| format!("{other} {by}")));
            assert_eq!(namesakes(&shop, id).await, expected, "{own}");
        }
    }
}

async fn many_agreeing_contracts_hide_no_namesake_and_a_common_name_has_none(
    database: TestDatabase,
) {
    let shop = Shop::empty(database).await;
    let weight =
        |unit: &str| format!("weight, customProperties: [{{property: unit, value: {unit}}}]");
    for (index, letter) in ('a'..='t').enumerate() {
        let score =
            format!("score, description: {letter}one {letter}two {letter}three {letter}four");
        let weight = weight(if index == 19 { "lb" } else { "kg" });
        shop.publish(with_id(
            Orders::new("1.0.0", &[&weight, &score]),
            &letter.to_string(),
        ))
        .await;
    }
    assert_eq!(namesakes(&shop, "a").await, ["t unit"]);
    assert_eq!(namesakes(&shop, "t").await, ["a unit"]);
}

async fn every_link_of_a_wide_contract_counts(database: TestDatabase) {
    let shop = defined(database).await;
    // More rows than one statement takes.
    let wide = Vec::from_iter((0..600).map(|index| LINKED.replace("total", &format!("f{index}"))));
    shop.publish(with_id(
        Orders::new("1.0.0", &Vec::from_iter(wide.iter().map(String::as_str))),
        "wide",
    ))
    .await;
    assert_refused(
        shop.catalog
            .glossary()
            .delete_term(&admin(), "net-revenue")
            .await,
        "conflict",
        "601 places",
    );
}

async fn an_undo_back_to_the_first_version_leaves_only_its_links(database: TestDatabase) {
    let shop = defined(database).await;
    let net = LINKED.replace("total", "net");
    shop.publish(Orders::new("1.1.0", &["id", LINKED, "note", &net]))
        .await;
    assert_eq!(uses(&shop).await.len(), 2);
    shop.undo().await.unwrap();
    assert_eq!(uses(&shop).await, ["orders orders.total"]);
}
