//! Compounds, business names and the glossary in search, and the orders of its hits.

use std::time::Duration;

use catalog::Paging;
use catalog::glossary::TermDraft;
use catalog::outbox::NoticeKind;
use catalog::subscriptions::SubscriptionKey;
use search::{Search, SortOrder};
use testing::{Orders, TestDatabase};

use crate::search::{find, results, shown};
use crate::support::*;

testing::on_both_databases!(
    a_word_is_found_and_marked_inside_a_compound_before_it_is_corrected,
    the_business_names_of_fields_and_objects_are_searched,
    any_name_of_a_term_finds_its_fields_on_every_replica,
    a_link_by_a_synonym_or_a_later_name_is_defined_and_its_readers_are_warned,
    a_former_name_leads_to_its_term_until_another_takes_it,
    a_renamed_term_is_found_by_its_first_name,
    without_words_what_is_in_force_and_most_read_comes_first,
    an_index_of_an_earlier_layout_is_rebuilt,
);

async fn publish(shop: &Shop, id: &str, fields: &[&str]) {
    shop.publish(with_id(Orders::new("", fields), id)).await;
}

fn linking(name: &str, term: &str) -> String {
    format!(
        "{name}, authoritativeDefinitions: [{{type: businessDefinition, url: 'glossary:{term}'}}]"
    )
}

fn term(name: &str, synonyms: &[&str], definition: &str) -> TermDraft {
    TermDraft {
        name: name.to_owned(),
        synonyms: synonyms.iter().map(|name| (*name).to_owned()).collect(),
        definition: definition.to_owned(),
        ..TermDraft::default()
    }
}

async fn define(shop: &Shop, draft: TermDraft) {
    let defined = shop
        .catalog
        .glossary()
        .define_term(shop.team("marketing"), &draft);
    defined.await.unwrap();
}

/// Returns the teams that were warned.
async fn change(shop: &Shop, draft: TermDraft) -> Vec<String> {
    let changed =
        shop.catalog
            .glossary()
            .change_term(shop.team("marketing"), "net-revenue", &draft);
    changed.await.unwrap().warned
}

/// The names of the terms that the fields of `orders` link to.
async fn linked(shop: &Shop) -> Vec<String> {
    let fields = shop
        .catalog
        .glossary()
        .meanings(&admin(), "orders", &everything())
        .await;
    let terms = fields
        .unwrap()
        .items
        .into_iter()
        .flat_map(|field| field.terms);
    terms.map(|term| term.name.unwrap_or_default()).collect()
}

async fn a_word_is_found_and_marked_inside_a_compound_before_it_is_corrected(
    database: TestDatabase,
) {
    let shop = Shop::empty(database).await;
    for (id, field) in [
        ("a", "nettoumsatz"),
        ("b", "lieferadresse"),
        ("c", "gebuehr"),
        ("d", "Kontoführungsgebühr"),
        ("e", "vorumsatzsteuer"),
        // One slip away from `Umsatz`.
        ("f", "umsalz"),
        ("g", "zipcode, description: The zip"),
        ("h", "code"),
        ("i", "corporate, description: At the border"),
        ("j", "rate"),
        ("l", "rechnungsdatum"),
        ("m", "bestellungsdatum"),
    ] {
        publish(&shop, id, &[field]).await;
    }
    for (text, expected) in [
        ("Umsatz", &["netto[umsatz]", "vor[umsatz]steuer"][..]),
        ("Umsätze", &["netto[umsatz]", "vor[umsatz]steuer"]),
        ("Rechnungen", &["[rechnung]sdatum"]),
        ("Bestellungen", &["[bestellung]sdatum"]),
        ("Adresse", &["liefer[adresse]"]),
        ("liefer adressen", &["[lieferadresse]"]),
        ("Gebühren", &["[gebuehr]", "Kontoführungs[gebühr]"]),
        ("gebuehr", &["[gebuehr]", "Kontoführungs[gebühr]"]),
        ("code", &["[code]", "zip[code]"]),
        ("rate", &["[rate]"]),
    ] {
        let found = results(&shop.catalog, text).await;
        let names = found
            .items
            .iter()
            .map(|hit| shown(&hit.field.as_ref().unwrap().name));
        assert_eq!(Vec::from_iter(names), expected, "{text}");
        assert_eq!(found.corrections, [], "{text}");
    }
    publish(&shop, "k", &["umsatz"]).await;
    assert_eq!(find(&shop.catalog, "Umsatz").await, ["k", "a", "e"]);
}

async fn the_business_names_of_fields_and_objects_are_searched(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let text = Orders::new("", &["id", "kdnr, businessName: Debitor number"]).to_string();
    let object = "  - name: orders\n";
    shop.publish(text.replace(
        object,
        &format!("{object}    businessName: Sales journal\n"),
    ))
    .await;
    let hit = results(&shop.catalog, "debitor").await.items.remove(0);
    assert_eq!(shown(&hit.field.unwrap().business_name), "[Debitor] number");
    let hit = results(&shop.catalog, "journals").await.items.remove(0);
    assert_eq!(shown(&hit.marked_objects[0]), "Sales [journal]");
}

async fn any_name_of_a_term_finds_its_fields_on_every_replica(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let other = shop.database.open(1, &shop.clock).await;
    publish(&shop, "linked", &["id", &linking("total", "net-revenue")]).await;
    publish(&shop, "named", &["net_weight", "net_revenue_eur"]).await;
    publish(&shop, "half", &["gross_revenue"]).await;
    publish(&shop, "slip", &["turnever"]).await;
    assert_eq!(find(&other, "turnover").await, ["slip"]);

    define(
        &shop,
        term("Net revenue", &["Turnover", "Erlös"], "Less refunds."),
    )
    .await;
    for text in [
        "turnover",
        "Turnovers",
        "erloes",
        "what is the Erlös",
        "net revenue",
    ] {
        let found = results(&other, text).await;
        let fields = found.items.iter().map(|hit| hit.field.as_ref().unwrap());
        let marks = fields.map(|field| format!("{} {}", shown(&field.name), shown(&field.term)));
        assert_eq!(
            Vec::from_iter(marks),
            ["total [net revenue]", "[net]_[revenue]_eur "],
            "{text}"
        );
        assert_eq!(found.terms[0].definition, "Less refunds.", "{text}");
    }
    assert_eq!(results(&other, "erlo").await.terms[0].slug, "net-revenue");

    change(&shop, term("Takings", &[], "Less refunds.")).await;
    assert_eq!(find(&other, "takings").await, ["linked"]);
    assert_eq!(find(&other, "erloes").await, CLEAR);
}

async fn a_link_by_a_synonym_or_a_later_name_is_defined_and_its_readers_are_warned(
    database: TestDatabase,
) {
    let fields = [linking("total", "turnover"), linking("note", "takings")];
    let shop = Shop::starting_with(database, Orders::new("", &[&fields[0], &fields[1]])).await;
    publish(&shop, "ledger", &[&linking("total", "net-revenue")]).await;
    define(&shop, term("Net revenue", &["Turnover"], "One.")).await;
    assert_eq!(linked(&shop).await, ["Net revenue", ""]);
    let fields = shop
        .catalog
        .glossary()
        .meanings(&admin(), "orders", &everything())
        .await
        .unwrap()
        .items;
    assert!(
        fields[0].namesakes.is_empty(),
        "both links lead to one term"
    );
    assert_eq!(
        change(&shop, term("Net revenue", &["Turnover"], "Two.")).await,
        ["finance", "payments"]
    );

    assert_eq!(
        change(&shop, term("Takings", &["Turnover"], "Two.")).await,
        CLEAR
    );
    assert_eq!(linked(&shop).await, ["Takings", "Takings"]);
    assert_eq!(
        change(&shop, term("Takings", &["Turnover"], "Three.")).await,
        ["finance", "fraud", "payments"]
    );
    assert_eq!(
        shop.catalog
            .glossary()
            .term(&admin(), "takings")
            .await
            .unwrap()
            .uses,
        3
    );
    let first = shop
        .catalog
        .glossary()
        .term_uses(&admin(), "turnover", &Paging::first(2))
        .await
        .unwrap();
    let rest = Paging {
        limit: None,
        cursor: first.next,
    };
    let rest = shop
        .catalog
        .glossary()
        .term_uses(&admin(), "turnover", &rest)
        .await
        .unwrap();
    let paths = first
        .items
        .iter()
        .chain(&rest.items)
        .map(|place| &place.path);
    assert_eq!(
        Vec::from_iter(paths),
        ["orders.total", "orders.total", "orders.note"]
    );

    publish(&shop, "ledger", &["total"]).await;
    assert_refused(
        shop.catalog
            .glossary()
            .delete_term(&admin(), "net-revenue")
            .await,
        "conflict",
        "2 places",
    );
}

async fn a_former_name_leads_to_its_term_until_another_takes_it(database: TestDatabase) {
    let total = linking("total", "turnover");
    let shop = Shop::starting_with(database, Orders::new("", &[&total, "note"])).await;
    define(
        &shop,
        term("Net revenue", &["Turnover", "Unused"], "Money."),
    )
    .await;
    change(&shop, term("Net revenue", &[], "Money.")).await;
    assert_eq!(linked(&shop).await, ["Net revenue"]);
    assert_refused(
        shop.catalog.glossary().term(&admin(), "unused").await,
        "not found",
        "unused",
    );
    assert_eq!(
        change(&shop, term("Net revenue", &[], "Our money.")).await,
        ["finance", "payments"]
    );

    define(&shop, term("Turnover", &[], "Staff who leave.")).await;
    assert_eq!(linked(&shop).await, ["Turnover"]);
    let told = shop.last_told_of("finance", NoticeKind::TermChanged).await;
    for words in [
        "`turnover` now means `Turnover`",
        "Before: Our money.",
        "Now: Staff who leave.",
    ] {
        assert_says(&told, words);
    }
    assert_eq!(shop.times_told("fraud", NoticeKind::TermChanged).await, 0);
    assert_eq!(
        change(&shop, term("Net revenue", &[], "All our money.")).await,
        CLEAR
    );
}

async fn a_renamed_term_is_found_by_its_first_name(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    define(&shop, term("Net revenue", &[], "Money.")).await;
    change(&shop, term("Proceeds", &[], "Money.")).await;
    publish(&shop, "a", &[&linking("total", "proceeds")]).await;
    let found = results(&shop.catalog, "net revenue").await;
    assert_eq!(
        Vec::from_iter(found.terms.iter().map(|term| &term.name)),
        ["Proceeds"]
    );
    assert_eq!(find(&shop.catalog, "net revenue").await, ["a"]);
}

async fn without_words_what_is_in_force_and_most_read_comes_first(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    for (id, status) in [
        ("c", "active"),
        ("a", "draft"),
        ("d", "active"),
        ("b", "active"),
    ] {
        shop.publish(with_id(Orders::new("", &["total"]).status(status), id))
            .await;
        shop.clock.advance(Duration::from_secs(1));
    }
    let sorted = async |text: &str, order| {
        let search = Search {
            order,
            ..Search::new(text)
        };
        let (mut ids, mut paging) = (String::new(), Paging::first(3));
        loop {
            let found = shop
                .catalog
                .search()
                .find(&admin(), &search, &paging)
                .await
                .unwrap();
            ids.extend(found.items.iter().map(|hit| hit.contract.id.as_str()));
            paging.cursor = found.next;
            if paging.cursor.is_none() {
                return ids;
            }
        }
    };
    assert_eq!(sorted("", SortOrder::Relevance).await, "bcda");
    let key = |contract| SubscriptionKey { contract, ..REPORT };
    for (team, id) in [("finance", "d"), ("fraud", "d"), ("fraud", "c")] {
        let terms = reading(&[]);
        shop.catalog
            .subscribing()
            .subscribe(shop.team(team), key(id), &terms)
            .await
            .unwrap();
    }
    assert_eq!(sorted("", SortOrder::Relevance).await, "dcba");
    for text in ["", "orders total"] {
        assert_eq!(sorted(text, SortOrder::Readers).await, "dcba");
        assert_eq!(sorted(text, SortOrder::Name).await, "abcd");
        assert_eq!(sorted(text, SortOrder::Updated).await, "bdac");
    }
    shop.catalog
        .subscribing()
        .unsubscribe(shop.team("fraud"), key("c"))
        .await
        .unwrap();
    assert_eq!(sorted("", SortOrder::Relevance).await, "dbca");
}

async fn an_index_of_an_earlier_layout_is_rebuilt(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    publish(&shop, "a", &["nettoumsatz"]).await;
    let catalog = shop.database.open(1, &shop.clock).await;
    find(&catalog, "").await;
    catalog.close().await;
    let file = shop.database.data_dir(1).join("index/meta.json");
    let read =
        || serde_json::from_slice::<serde_json::Value>(&std::fs::read(&file).unwrap()).unwrap();
    let (mut meta, stamp) = (read(), read()["payload"].as_str().unwrap().to_owned());
    // The first release's layout is 3. If this index were trusted, it would find nothing.
    meta["payload"] = format!("3 {}", stamp.split_once(' ').unwrap().1).into();
    meta["segments"] = serde_json::json!([]);
    std::fs::write(&file, meta.to_string()).unwrap();
    let catalog = shop.database.open(1, &shop.clock).await;
    assert_eq!(find(&catalog, "Umsatz").await, ["a"]);
}
