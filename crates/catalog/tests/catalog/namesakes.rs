//! What is stored of namesakes says what comparing them now would, or is not used.

use std::time::Duration;

use catalog::contracts::{Detail, VersionRef};
use catalog::glossary::{Difference, FieldMeaning, TermDraft};
use serde_json::{Value, json};
use testing::TestDatabase;

use crate::support::*;

testing::on_both_databases!(
    the_stored_comparison_follows_any_series_of_publishes,
    a_new_synonym_makes_two_links_agree,
    a_name_with_more_rows_than_one_read_is_compared_whole,
);

/// Each field is in a table of its own, so that a contract can give one name several meanings.
fn contract(id: &str, status: &str, fields: &[Value]) -> String {
    let table = |(at, field)| json!({"name": format!("t{at}"), "properties": [field]});
    let schema = Vec::from_iter(fields.iter().enumerate().map(table));
    json!({"apiVersion": "v3.1.0", "kind": "DataContract", "id": id, "status": status, "schema": schema})
        .to_string()
}

fn in_unit(name: &str, unit: &str) -> Value {
    json!({"name": name, "customProperties": [{"property": "unit", "value": unit}]})
}

fn linked(name: &str, term: &str) -> Value {
    let link = json!({"type": "businessDefinition", "url": format!("glossary:{term}")});
    json!({"name": name, "authoritativeDefinitions": [link]})
}

/// Two at once, as two replicas would.
async fn compare(shop: &Shop) {
    let later = catalog::Clock::stopped(shop.after(Duration::from_secs(1)));
    let catalog = shop.catalog.with_clock(later);
    let work = || catalog.glossary().compare_changed_names();
    tokio::try_join!(work(), work()).unwrap();
}

/// `None` if the page would compare for itself. Otherwise both ways must agree.
async fn stored(shop: &Shop, id: &str) -> Option<Vec<Difference>> {
    let (actor, glossary) = (admin(), shop.catalog.glossary());
    let (contracts, current) = (shop.catalog.contracts(), VersionRef::default());
    let overview = contracts.overview(&actor, id, &current, Detail::Fields);
    let overview = overview.await.unwrap();
    let (compared, fields) = (overview.namesakes?, overview.model.fields());
    let marks = |all: Vec<FieldMeaning>| {
        Vec::from_iter(all.into_iter().map(|own| (own.path, own.differs_by)))
    };
    let kept = glossary.meanings_as_compared(&actor, &compared, &fields);
    let kept = marks(kept.await.unwrap());
    let fresh = glossary.meanings_of(&actor, id, &fields).await.unwrap();
    assert_eq!(kept, marks(fresh), "{id}");
    Some(kept.into_iter().filter_map(|(_, mark)| mark).collect())
}

async fn the_stored_comparison_follows_any_series_of_publishes(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let mut state = 7_u64;
    let mut roll = |sides: u64| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 33) % sides
    };
    let (mut ids, mut seen) = (Vec::new(), Vec::new());
    for round in 0..12 {
        for _ in 0..5 {
            let fields = Vec::from_iter((0..1 + roll(8)).map(|_| {
                // The first has about 16 meanings, and the others few.
                let name = format!("measure{}", roll(16).saturating_sub(8));
                let words = ["a", "b", "c", "d"].map(|end| format!("{}word", end.repeat(2)));
                let own = roll(30);
                let text = words.map(|word| format!("{own:02}{word}")).join(" ");
                match roll(8) {
                    0 => in_unit(&name, ["kg", "lb"][roll(2) as usize]),
                    1 => linked(&name, ["mass", "load"][roll(2) as usize]),
                    _ => json!({"name": name, "description": text}),
                }
            }));
            let id = format!("c{}", roll(7));
            shop.publish(contract(&id, "draft", &fields)).await;
            ids.extend((!ids.contains(&id)).then_some(id));
        }
        assert_eq!(stored(&shop, &ids[0]).await, None, "{round}");
        compare(&shop).await;
        for id in &ids {
            seen.extend(stored(&shop, id).await.unwrap());
        }
    }
    for kind in [Difference::Term, Difference::Unit, Difference::Description] {
        assert!(seen.contains(&kind), "{kind:?}");
    }
}

async fn a_new_synonym_makes_two_links_agree(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    for (id, term) in [("a", "net-revenue"), ("b", "net-sales")] {
        let fields = [linked("takings", term)];
        shop.publish(contract(id, "active", &fields)).await;
    }
    let glossary = shop.catalog.glossary();
    glossary.compare_changed_names().await.unwrap();
    assert_eq!(stored(&shop, "a").await, None, "more may follow");
    compare(&shop).await;
    assert_eq!(stored(&shop, "a").await, Some(vec![Difference::Term]));

    let term = TermDraft {
        name: "Net revenue".to_owned(),
        definition: "Less refunds.".to_owned(),
        synonyms: vec!["Net sales".to_owned()],
        ..TermDraft::default()
    };
    glossary.define_term(shop.owner(), &term).await.unwrap();
    assert_eq!(stored(&shop, "a").await, None);
    compare(&shop).await;
    assert_eq!(stored(&shop, "a").await, Some(Vec::new()));
}

async fn a_name_with_more_rows_than_one_read_is_compared_whole(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let many = Vec::from_iter((0..1100).map(|at| in_unit("mass", &format!("u{at}"))));
    let fields = [many, vec![in_unit("width", "cm")]].concat();
    shop.publish(contract("a", "draft", &fields)).await;
    let fields = [in_unit("mass", "kg"), in_unit("width", "in")];
    shop.publish(contract("b", "draft", &fields)).await;
    compare(&shop).await;
    assert_eq!(stored(&shop, "a").await.unwrap().len(), 1101);
    assert_eq!(stored(&shop, "b").await.unwrap().len(), 2);

    let fields = [json!({"name": "id"})];
    shop.publish(contract("b", "draft", &fields)).await;
    compare(&shop).await;
    assert_eq!(stored(&shop, "a").await, Some(Vec::new()));
}
