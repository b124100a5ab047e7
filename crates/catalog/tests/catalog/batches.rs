//! Publishing many documents at once.

use api::Published;
use catalog::Result;
use catalog::publishing::Publish;
use testing::{Orders, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    a_batch_does_what_single_publishes_do,
    a_batch_stores_the_rows_that_single_publishes_do,
    a_batch_has_a_limit_and_needs_a_sign_in,
);

/// More than two groups. Only the second has refusals, and the third follows on the first.
fn mixed() -> Vec<Publish> {
    let table = |number| document(with_id(first(), &format!("table-{number}")));
    let mut documents = Vec::from_iter((0..60).map(table));
    documents[3] = document(without_total());
    documents[4] = table(0);
    documents[30] = document("id: [unclosed");
    documents[31] = document(with_id(first(), "TABLE-1"));
    documents[55] = document(with_id(Orders::new("2.0.0", &["id"]), "table-2"));
    documents
}

fn outline(outcome: Result<Published>) -> String {
    match outcome {
        Ok(done) => format!("{} {} {}", done.status.as_str(), done.id, done.version),
        refused => refusal(refused),
    }
}

async fn a_batch_does_what_single_publishes_do(database: TestDatabase) {
    let single = Shop::open(TestDatabase::new(testing::Engine::Sqlite).unwrap()).await;
    let mut expected = Vec::new();
    for request in mixed() {
        expected.push(outline(
            single
                .catalog
                .publishing()
                .publish(single.owner(), &request)
                .await,
        ));
    }
    let shop = Shop::open(database).await;
    let outcomes = shop
        .catalog
        .publishing()
        .publish_all(shop.owner(), &mixed())
        .await;
    let found = Vec::from_iter(outcomes.unwrap().into_iter().map(outline));
    assert_eq!(found, expected);
    assert_eq!(found[3], "proposed orders 2.0.0");
    assert_eq!(found[4], "unchanged table-0 1.0.0");
    assert_says(&found[30], "unreadable");
    assert_says(&found[31], "differs only in case");
    assert_eq!(found[55], "published table-2 2.0.0");
    assert_eq!(
        shop.catalog.audit().last_event().await.unwrap(),
        single.catalog.audit().last_event().await.unwrap()
    );
}

/// A batch holds rows back, and here later documents read, replace and count on from them.
async fn a_batch_stores_the_rows_that_single_publishes_do(database: TestDatabase) {
    let table = |version, unit, number| {
        let total = format!("total, customProperties: [{{property: unit, value: {unit}}}]");
        let orders = Orders::new(version, &["id", &total, "email, tags: [pii]"]);
        document(with_id(orders, &format!("table-{number}")))
    };
    let mut documents = Vec::from_iter((0..45).map(|number| table("1.0.0", "EUR", number)));
    documents.extend([table("2.0.0", "USD", 44), table("3.0.0", "GBP", 44)]);

    let single = Shop::empty(TestDatabase::new(database.engine()).unwrap()).await;
    for request in &documents {
        single.send(request).await.unwrap();
    }
    let shop = Shop::empty(database).await;
    let outcomes = shop
        .catalog
        .publishing()
        .publish_all(shop.owner(), &documents)
        .await;
    assert!(outcomes.unwrap().iter().all(Result::is_ok));

    let stored = async |shop: &Shop, table: &str| {
        let mut lines = raw::dump(&shop.database).await;
        lines.retain(|line| line.starts_with(&format!("{table}:")));
        lines
    };
    for table in ["counters", "events", "field_meanings", "table_names"] {
        let rows = stored(&shop, table).await;
        assert!(rows.len() > 2, "{table}");
        assert_eq!(rows, stored(&single, table).await);
    }
    let meanings = stored(&shop, "field_meanings").await;
    assert_eq!(meanings.len(), 45);
    assert_eq!(meanings.iter().filter(|row| row.contains("GBP")).count(), 1);
}

async fn a_batch_has_a_limit_and_needs_a_sign_in(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let many = vec![document(first()); 1001];
    let outcome = shop
        .catalog
        .publishing()
        .publish_all(shop.owner(), &many)
        .await;
    assert_refused(outcome, "invalid documents", "the limit is 1000");
    let guest = catalog::Actor::guest();
    let outcome = shop
        .catalog
        .publishing()
        .publish_all(&guest, &many[..1])
        .await;
    assert_refused(outcome, "unauthenticated", "");
}
