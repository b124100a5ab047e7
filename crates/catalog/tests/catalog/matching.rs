//! Every filter finds what the catalog's search would.

use catalog::accounts::{NewPerson, NewTeam};
use catalog::glossary::{TermDraft, TermFilter};
use catalog::registry::SubjectFilter;
use catalog::{Page, Paging, Result};
use contract::matching::Matcher;
use testing::TestDatabase;

use crate::registry::avro;
use crate::support::*;

testing::on_both_databases!(
    terms_people_teams_and_subjects_are_found_alike,
    paging_gives_each_match_once_however_far_apart_they_are,
);

#[test]
fn a_word_matches_in_any_spelling_and_inside_a_compound() {
    for (typed, text) in [
        ("cafe", "Le Café"),
        ("CAFÉ", "cafe_id"),
        ("émile", "ÉMILE Zola"),
        ("emile", "E\u{301}mile"),
        ("emails", "customer_email"),
        ("emails", "workemail"),
        ("email", "Their emails"),
        ("ids", "order_id"),
        ("cities", "city"),
        ("city", "All cities"),
        ("shipping", "shippedAt"),
        ("Umsatz", "nettoumsatz"),
        ("Umsätze", "nettoumsatz"),
        ("Adressen", "lieferadresse"),
        ("Kunden", "kunde_nr"),
        ("Rechnungen", "rechnungsdatum"),
        ("Zahlungen", "ratenzahlungsdatum"),
        ("Verträge", "vertragsnummer"),
        ("Preise", "preisliste"),
        ("Gebühren", "gebuehr"),
        ("gebuehr", "GEBÜHR"),
        ("gebuhr", "Gebühr"),
        ("strasse", "Straße"),
        ("lodz", "ŁÓDŹ"),
        ("oeuvre", "Œuvre"),
        ("soren", "Søren"),
        ("dakovo", "Đakovo"),
        ("kirmizi", "kırmızı"),
        ("netrevenue", "net_revenue"),
        ("net_revenue", "Net revenue"),
        ("revenue net", "netRevenue"),
        ("ers.tot", "orders.total"),
        ("订单", "客户的订单金额"),
        ("%", "100%"),
        (" ", "anything"),
    ] {
        assert!(Matcher::new(typed).matches([text]), "{typed} in {text}");
    }
    for (typed, text) in [
        ("ids", "paid"),
        ("news", "renewal"),
        ("note", "not empty"),
        ("state", "stat"),
        ("police", "policyholder"),
        ("order", "record"),
        ("net revenue", "gross revenue"),
        ("订单", "单价和订阅"),
        ("%", "100"),
        ("\0", "anything"),
    ] {
        assert!(!Matcher::new(typed).matches([text]), "{typed} in {text}");
    }
    assert!(Matcher::new("net revenue").matches(["net", "revenue"]));
    assert!(!Matcher::new("netrevenue").matches(["net", "revenue"]));
}

/// The names on all pages of a list, read two at a time.
async fn listed<T>(
    list: impl AsyncFn(&Paging) -> Result<Page<T>>,
    name: impl Fn(T) -> String,
) -> Vec<String> {
    let (mut paging, mut names) = (Paging::first(2), Vec::new());
    loop {
        let page = list(&paging).await.unwrap();
        assert!(page.items.len() == 2 || page.next.is_none());
        names.extend(page.items.into_iter().map(&name));
        paging.cursor = page.next;
        if paging.cursor.is_none() {
            return names;
        }
    }
}

async fn teams(shop: &Shop, text: &str) -> Vec<String> {
    let list = async |paging: &Paging| shop.catalog.find_teams(&admin(), text, paging).await;
    listed(list, |team| team.slug).await
}

async fn terms_people_teams_and_subjects_are_found_alike(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, admin) = (&shop.catalog, &admin());
    let renamed = catalog::accounts::TeamChange {
        name: Some("Équipe Trésorerie".to_owned()),
        ..Default::default()
    };
    catalog
        .change_team(admin, "finance", &renamed)
        .await
        .unwrap();
    for (team, name, subject) in [
        ("finance", "Café Kontogebühr", "CAFÉ.kontogebuehr-value"),
        ("fraud", "Other", "other-value"),
    ] {
        let term = TermDraft {
            name: name.to_owned(),
            definition: "A word.".to_owned(),
            ..TermDraft::default()
        };
        catalog.define_term(shop.team(team), &term).await.unwrap();
        let person = NewPerson {
            name: name.to_owned(),
            email: format!("{team}@example.com"),
            teams: vec![team.to_owned()],
            admin: false,
        };
        catalog.invite(admin, &person).await.unwrap();
        let schema = avro(&["id"]);
        let registered = catalog.register_schema(shop.team(team), subject.into(), &schema);
        registered.await.unwrap();
    }
    for text in [
        "cafe",
        "CAFÉS",
        "Gebühren",
        "gebuehr café",
        "tresorerie",
        "équipe",
    ] {
        let q = Some(text.to_owned());
        let filter = TermFilter {
            q: q.clone(),
            ..TermFilter::default()
        };
        let terms = async |paging: &Paging| catalog.terms(admin, &filter, paging).await;
        assert_eq!(
            listed(terms, |term| term.owner).await,
            ["finance"],
            "{text}"
        );
        let people = async |paging: &Paging| catalog.find_people(admin, text, paging).await;
        assert_eq!(
            listed(people, |person| person.email).await,
            ["finance@example.com"],
            "{text}"
        );
        let filter = SubjectFilter {
            q,
            ..SubjectFilter::default()
        };
        let subjects = async |paging: &Paging| catalog.subjects(admin, &filter, paging).await;
        assert_eq!(
            listed(subjects, |subject| subject.name).await,
            ["CAFÉ.kontogebuehr-value"],
            "{text}"
        );
    }
    assert_eq!(teams(&shop, "equipes").await, ["finance"]);
    assert_eq!(teams(&shop, "cafe").await, CLEAR);
}

/// There are more rows than one statement reads.
async fn paging_gives_each_match_once_however_far_apart_they_are(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let mut expected = Vec::new();
    for number in 0..1010 {
        let is_wanted = [0, 1, 2, 992, 993, 994, 995, 1009].contains(&number);
        let team = NewTeam {
            slug: format!("t{number:04}"),
            name: if is_wanted { "Büro" } else { "Lager" }.to_owned(),
            ..NewTeam::default()
        };
        shop.catalog.create_team(&admin(), &team).await.unwrap();
        expected.extend(is_wanted.then_some(team.slug));
    }
    assert_eq!(teams(&shop, "buero").await, expected);
    assert_eq!(teams(&shop, "t1009").await, ["t1009"]);
}
