//! Whose a subject is, and the lists of them.

use catalog::Paging;
use catalog::registry::SubjectFilter;

use super::*;

testing::on_both_databases!(
    a_subject_is_bound_once_and_only_by_its_owner,
    a_subject_of_no_team_goes_to_the_first_that_writes_it,
    the_lists_show_what_is_on_none_and_what_has_no_contract,
    a_draft_avoids_an_id_that_is_taken_in_another_case,
);

async fn a_subject_is_bound_once_and_only_by_its_owner(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let (catalog, finance) = (&shop.catalog, shop.team("finance"));
    let twin = document(with_id(bound("1.0.0", &FIELDS), "twin"));
    assert_refused(
        shop.send(&twin).await,
        "invalid document",
        "bound to the contract `orders`",
    );
    catalog
        .registration()
        .register_schema(finance, "ledger".into(), &avro(&["id"]))
        .await
        .unwrap();
    let theirs = with_id(first().with("registrySubject", "ledger"), "ledger");
    assert_refused(
        shop.send(&document(theirs)).await,
        "invalid document",
        "belongs to finance",
    );

    catalog
        .ownership()
        .offer(shop.owner(), "orders", "finance")
        .await
        .unwrap();
    catalog.ownership().accept(finance, "orders").await.unwrap();
    let wider = avro(&["id", "total", "note", "zone"]);
    assert_refused(
        shop.register(&wider).await.map_err(Into::into),
        "forbidden",
        "belongs to finance",
    );
    catalog
        .registration()
        .register_schema(finance, SUBJECT.into(), &wider)
        .await
        .unwrap();
}

async fn a_subject_of_no_team_goes_to_the_first_that_writes_it(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let catalog = &shop.catalog;
    let owner = async || {
        catalog
            .registry()
            .subject(&admin(), SUBJECT)
            .await
            .unwrap()
            .owner
    };
    catalog
        .registration()
        .register_schema(&admin(), SUBJECT.into(), &avro(&["id"]))
        .await
        .unwrap();
    assert_eq!(owner().await, None);
    let deleted = catalog
        .registration()
        .delete_subject(shop.owner(), SUBJECT.into(), false)
        .await;
    assert_refused(deleted.map_err(Into::into), "forbidden", "no team yet");
    shop.register(&avro(&FIELDS)).await.unwrap();
    assert_eq!(owner().await.as_deref(), Some("payments"));
    catalog
        .registry()
        .hand_over_subject(&admin(), SUBJECT, "fraud")
        .await
        .unwrap();
    catalog
        .accounts()
        .delete_team(&admin(), "fraud")
        .await
        .unwrap();
    assert_eq!(owner().await, None);
    assert_eq!(shop.events("schema.registered").await.len(), 2);
}

async fn the_lists_show_what_is_on_none_and_what_has_no_contract(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let (catalog, owner) = (&shop.catalog, shop.owner());
    for name in ["clicks", "views"] {
        catalog
            .registration()
            .register_schema(owner, name.into(), &avro(&["id"]))
            .await
            .unwrap();
    }
    let names = async |on_none, without_contract| {
        let filter = SubjectFilter {
            on_none,
            without_contract,
            ..SubjectFilter::default()
        };
        let (mut names, mut paging) = (Vec::new(), Paging::first(1));
        loop {
            let page = catalog
                .registry()
                .subjects(owner, &filter, &paging)
                .await
                .unwrap();
            names.extend(page.items.into_iter().map(|subject| subject.name));
            paging.cursor = page.next;
            if paging.cursor.is_none() {
                return names.join(" ");
            }
        }
    };
    assert_eq!(names(false, false).await, "clicks orders-value views");
    assert_eq!(names(false, true).await, "clicks views");
    shop.set_level(Compatibility::None).await;
    assert_eq!(names(true, false).await, "orders-value");
    shop.clock.advance(DAY);
    catalog
        .registry()
        .configure_registry(&admin(), Some(Compatibility::None.into()))
        .await
        .unwrap();
    assert_eq!(names(true, false).await, "clicks views");
    let views = catalog.registry().subject(owner, "views").await.unwrap();
    assert_eq!(
        (views.none_since, views.kind),
        (Some(shop.clock.now()), Some(SchemaType::Avro))
    );
    let history = catalog
        .registry()
        .subject_history(owner, "views", &everything())
        .await
        .unwrap();
    assert_eq!(
        (history.items[0].id, history.items[0].registered_by.as_str()),
        (2, "token ci")
    );
}

async fn a_draft_avoids_an_id_that_is_taken_in_another_case(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let (catalog, owner) = (&shop.catalog, shop.owner());
    catalog
        .registration()
        .register_schema(owner, "Orders-value".into(), &avro(&["id"]))
        .await
        .unwrap();
    let draft = catalog
        .registration()
        .draft_from_subject(owner, "Orders-value")
        .await;
    assert_eq!(draft.unwrap().id, "Orders-2");
}
