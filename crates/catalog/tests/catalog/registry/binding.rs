//! A registration is a publish of the bound contract.

use api::Answer;
use catalog::outbox::NoticeKind;
use catalog::personal_data::Decision;

use super::*;

testing::on_both_databases!(
    a_change_that_hurts_nobody_registers_and_tells_the_subscribers,
    dropping_a_subscribed_field_waits_for_the_ack_and_the_release,
    a_released_schema_registers_although_the_level_refuses_it,
    the_level_still_refuses_what_nobody_is_asked_about,
    personal_data_waits_for_governance,
    a_new_protobuf_number_breaks_the_fields_readers,
    an_object_binds_a_subject_of_its_own,
    clients_that_retry_at_once_open_one_proposal,
    a_registration_during_an_edit_is_no_conflict,
);

async fn a_change_that_hurts_nobody_registers_and_tells_the_subscribers(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    assert_eq!(
        shop.register(&avro(&["id", "total", "note", "zone"]))
            .await
            .unwrap(),
        2
    );
    assert_eq!(shop.version().await, "1.2.0");
    assert_says(&shop.last_told("finance").await, "`orders.zone` was added");
    assert_eq!(crate::search::find(&shop.catalog, "zone").await, ["orders"]);
    shop.register(&avro(&["total", "note", "zone"]))
        .await
        .unwrap();
    assert_eq!(shop.version().await, "2.0.0");
    // A producer that is still on the first schema changes nothing.
    assert_eq!(shop.register(&avro(&FIELDS)).await.unwrap(), 1);
    assert_eq!(shop.field_names().await, ["total", "note", "zone"]);
}

async fn dropping_a_subscribed_field_waits_for_the_ack_and_the_release(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let schema = avro(&["id", "note"]);
    let refusal = shop.register(&schema).await.unwrap_err().to_string();
    assert_says(&refusal, "for finance. Field `orders.total` was removed");
    let stored = crate::raw::dump(&shop.database).await;
    assert_eq!(held(shop.register(&schema).await), 1);
    assert_eq!(crate::raw::dump(&shop.database).await, stored);
    assert_eq!(shop.asked(1).await, ["finance"]);
    let (old, new) = shop
        .catalog
        .proposals()
        .texts(shop.owner(), 1)
        .await
        .unwrap();
    let mentions = |text: Vec<u8>| String::from_utf8(text).unwrap().matches("total").count();
    assert_eq!((mentions(old), mentions(new)), (2, 1));
    shop.answer("finance", 1, Answer::Ack).await;
    assert_eq!(held(shop.register(&schema).await), 1);
    assert_eq!(shop.registered().await, [1]);
    shop.wait(14 * DAY).await;
    assert_eq!(shop.release(1).await.unwrap(), "2.0.0");
    assert_eq!(shop.register(&schema).await.unwrap(), 2);
    assert_eq!(shop.versions().await.len(), 3);
}

async fn a_released_schema_registers_although_the_level_refuses_it(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let total = r#"{"name": "total", "type": "double"}"#;
    let schema = avro(&["id", total, "note"]);
    assert_eq!(held(shop.register(&schema).await), 1);
    assert_says(&shop.proposal(1).await.proposal.notes.unwrap(), "version 1");
    shop.answer("finance", 1, Answer::Ready).await;
    let unseen = avro(&["id", total, "note", r#"{"name": "zone", "type": "string"}"#]);
    assert_code(shop.register(&unseen).await, Code::Incompatible, "zone");
    // Nothing blocks it any more, so the call itself releases it.
    shop.register(&schema).await.unwrap();
    assert_eq!(shop.version().await, "2.0.0");
    assert_eq!(shop.registered().await, [1, 2]);
}

async fn the_level_still_refuses_what_nobody_is_asked_about(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let stored = crate::raw::dump(&shop.database).await;
    for name in ["zone", "email"] {
        let field = json!({"name": name, "type": "string"}).to_string();
        let schema = avro(&["id", "total", "note", &field]);
        assert_code(shop.register(&schema).await, Code::Incompatible, "BACKWARD");
    }
    assert_eq!(crate::raw::dump(&shop.database).await, stored);
}

async fn personal_data_waits_for_governance(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let schema = avro(&["id", "total", "note", "email"]);
    assert_says(
        &shop.register(&schema).await.unwrap_err().to_string(),
        "governance",
    );
    shop.decide("email", Decision::Approve).await;
    shop.register(&schema).await.unwrap();
    assert_eq!(shop.version().await, "1.2.0");
}

async fn a_new_protobuf_number_breaks_the_fields_readers(database: TestDatabase) {
    let proto = |total: u32| {
        let fields = format!("string id = 1; string total = {total}; string note = 3;");
        NewSchema::new(
            SchemaType::Protobuf,
            format!("syntax = \"proto3\"; message Order {{ {fields} }}"),
        )
    };
    let shop = Shop::binding(database, bound("1.0.0", &FIELDS), &proto(2)).await;
    assert_eq!(held(shop.register(&proto(4)).await), 1);
    assert_eq!(shop.asked(1).await, ["finance"]);
}

async fn an_object_binds_a_subject_of_its_own(database: TestDatabase) {
    let own = format!(
        "  - name: orders\n    customProperties: [{{property: registrySubject, value: {SUBJECT}}}]\n"
    );
    let other = "  - {name: refunds, properties: [{name: reason, logicalType: string}]}\n";
    let text = first()
        .to_string()
        .replace("  - name: orders\n", &format!("{other}{own}"));
    let json = |names: &[&str]| {
        let properties = serde_json::Map::from_iter(
            names
                .iter()
                .map(|name| ((*name).to_owned(), json!({"type": "string"}))),
        );
        NewSchema::new(
            SchemaType::Json,
            json!({"type": "object", "properties": properties}).to_string(),
        )
    };
    let shop = Shop::binding(database, text, &json(&["id", "total", "note", "zone"])).await;
    assert_eq!(
        shop.field_names().await,
        ["reason", "id", "total", "note", "zone"]
    );
    assert_eq!(
        held(shop.register(&json(&["id", "total", "zone"])).await),
        1
    );
    assert_eq!(shop.asked(1).await, ["fraud"]);
}

async fn clients_that_retry_at_once_open_one_proposal(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let replicas = [
        shop.catalog.clone(),
        shop.database.open(1, &shop.clock).await,
    ];
    let calls = Vec::from_iter((0..10).map(|index| {
        let (catalog, owner) = (replicas[index % 2].clone(), shop.owner().clone());
        tokio::spawn(async move {
            catalog
                .registration()
                .register_schema(&owner, SUBJECT.into(), &avro(&["id", "note"]))
                .await
        })
    }));
    for call in calls {
        assert_eq!(held(call.await.unwrap()), 1);
    }
    assert_eq!(
        shop.times_told("finance", NoticeKind::AnswerNeeded).await,
        1
    );
}

async fn a_registration_during_an_edit_is_no_conflict(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let basis = shop
        .catalog
        .publishing()
        .basis(shop.owner(), "orders")
        .await
        .unwrap();
    shop.register(&avro(&["id", "total", "note", "zone"]))
        .await
        .unwrap();
    let edit = async |comment: &str| {
        let text = format!("# {comment}\n{}", String::from_utf8_lossy(&basis.source));
        let request = catalog::publishing::Publish::new(text);
        let (catalog, seen) = (&shop.catalog, Some(&basis.seen));
        catalog
            .publishing()
            .publish_over(shop.owner(), &request, seen)
            .await
    };
    edit("Mine").await.unwrap();
    assert_eq!(shop.field_names().await, ["id", "total", "note", "zone"]);
    edit("Mine").await.unwrap();
    let theirs = edit("Theirs").await.unwrap_err().to_string();
    assert_says(&theirs, "was changed while you were editing");
}
