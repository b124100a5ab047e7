//! Nothing gets a schema past the subscribers.

use api::{Answer, PublishStatus};
use catalog::registry::Mode;

use super::*;

testing::on_both_databases!(
    not_by_deleting,
    not_by_unbinding_or_rebinding,
    not_by_importing,
    not_by_undoing,
    not_by_a_schema_without_fields,
    none_expires_and_never_switches_the_workflow_off,
);

fn breaking() -> NewSchema {
    avro(&["id", "note"])
}

async fn not_by_deleting(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let (catalog, owner) = (&shop.catalog, shop.owner());
    let delete = async |which| {
        catalog
            .registration()
            .delete_subject_version(owner, SUBJECT.into(), which, false)
            .await
    };
    assert_code(
        catalog
            .registration()
            .delete_subject(&admin(), SUBJECT.into(), false)
            .await,
        Code::Incompatible,
        "finance and fraud",
    );
    assert_code(
        delete(Which::Latest).await,
        Code::Incompatible,
        "has subscribers",
    );

    let wider = avro(&["id", "total", "note", "zone"]);
    shop.register(&wider).await.unwrap();
    assert_eq!(delete(Which::Latest).await.unwrap(), 2);
    assert_eq!(shop.field_names().await, FIELDS);
    shop.register(&wider).await.unwrap();
    shop.subscribe("marketing", &["zone"]).await;
    assert_code(
        delete(Which::Latest).await,
        Code::Incompatible,
        "for marketing",
    );
    delete(Which::Number(1)).await.unwrap();
    assert_eq!(held(shop.register(&avro(&FIELDS)).await), 1);
    assert_eq!(shop.registered().await, [3]);
}

async fn not_by_unbinding_or_rebinding(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let (catalog, owner) = (&shop.catalog, shop.owner());
    assert_eq!(
        shop.publish(without_total()).await.status,
        PublishStatus::Proposed
    );
    assert_eq!(held(shop.register(&breaking()).await), 2);

    catalog
        .registration()
        .register_schema(owner, "other".into(), &avro(&FIELDS))
        .await
        .unwrap();
    let moved = Orders::new("2.0.0", &FIELDS).with("registrySubject", "other");
    assert_eq!(shop.publish(&moved).await.proposal, Some(3));
    for team in ["finance", "fraud"] {
        shop.answer(team, 3, Answer::Ready).await;
    }
    // The teams have signed for the schema that the subject had then.
    catalog
        .registration()
        .register_schema(owner, "other".into(), &breaking())
        .await
        .unwrap();
    assert_refused(shop.release(3).await, "blocked", "another schema by now");
    assert_eq!(shop.publish(&moved).await.status, PublishStatus::Proposed);
}

async fn not_by_importing(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let set = shop.catalog.registry().set_subject_mode(
        shop.owner(),
        SUBJECT.into(),
        Some(Mode::Import),
        true,
    );
    set.await.unwrap();
    let imported = |schema, id, version| NewSchema {
        id: Some(id),
        version: Some(version),
        ..schema
    };
    shop.register(&imported(avro(&["id", "total", "note", "zone"]), 50, 5))
        .await
        .unwrap();
    assert_eq!(shop.version().await, "1.2.0");
    assert_code(
        shop.register(&imported(breaking(), 60, 3)).await,
        Code::NotPermitted,
        "before its latest",
    );
    let as_admin = shop
        .catalog
        .registration()
        .register_schema(&admin(), SUBJECT.into(), &imported(breaking(), 60, 6))
        .await;
    assert_eq!(held(as_admin), 1);
    assert_code(
        shop.catalog.registry().schema(shop.owner(), 60).await,
        Code::SchemaNotFound,
        "60",
    );
}

async fn not_by_undoing(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.register(&avro(&FIELDS)).await.unwrap();
    assert_eq!(
        shop.publish(bound("1.1.0", &FIELDS)).await.status,
        PublishStatus::Published
    );
    assert_refused(shop.undo().await, "conflict", "would unbind");

    held(shop.register(&breaking()).await);
    shop.answer("finance", 1, Answer::Ready).await;
    shop.register(&breaking()).await.unwrap();
    assert_eq!(shop.undo().await.unwrap(), "1.1.0");
    assert_eq!(shop.registered().await, [1]);
    assert_eq!(held(shop.register(&breaking()).await), 2);
}

async fn not_by_a_schema_without_fields(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    shop.set_level(Compatibility::None).await;
    for (kind, text) in [
        (SchemaType::Avro, r#""bytes""#),
        (SchemaType::Json, "{}"),
        (SchemaType::Protobuf, r#"syntax = "proto3";"#),
    ] {
        let proposal = held(shop.register(&NewSchema::new(kind, text)).await);
        assert_eq!(shop.asked(proposal).await, ["finance", "fraud"], "{text}");
    }
}

async fn none_expires_and_never_switches_the_workflow_off(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let subject = async || {
        shop.catalog
            .registry()
            .bound_subjects(&admin(), "orders")
            .await
            .unwrap()
            .remove(0)
    };
    shop.catalog
        .registry()
        .configure_registry(&admin(), Some(Compatibility::None.into()))
        .await
        .unwrap();
    assert_eq!(subject().await.level, Compatibility::Backward);

    shop.set_level(Compatibility::Full).await;
    shop.set_level(Compatibility::None).await;
    let (since, until) = (shop.clock.now(), shop.after(DAY));
    assert_eq!(held(shop.register(&breaking()).await), 1);
    let required = |name: &str| json!({"name": name, "type": "string"}).to_string();
    shop.register(&avro(&["id", "total", "note", &required("zone")]))
        .await
        .unwrap();
    shop.wait(23 * HOUR).await;
    shop.set_level(Compatibility::None).await;
    assert_eq!(
        (subject().await.none_since, subject().await.none_until),
        (Some(since), Some(until))
    );

    shop.clock.advance(HOUR);
    let wider = avro(&["id", "total", "note", &required("zone"), &required("bay")]);
    assert_code(shop.register(&wider).await, Code::Incompatible, "FULL");
    shop.wait(HOUR).await;
    assert_eq!(
        (subject().await.level, subject().await.none_until),
        (Compatibility::Full, None)
    );
    assert_eq!(
        shop.events("subject.none_ended").await[0]
            .contract
            .as_deref(),
        Some("orders")
    );
}
