//! The schema and the author's document never undo each other.

use api::{Answer, Outcome, PublishStatus};
use contract::LogicalType;

use super::*;

testing::on_both_databases!(
    the_short_form_gets_its_types_and_keeps_its_words_and_rules,
    the_authors_unchanged_file_is_no_change,
    the_author_goes_on_editing_whatever_numbers_registrations_took,
    words_and_flags_follow_a_renamed_field,
    neither_kind_of_proposal_is_outdated_by_the_other_kind_of_publish,
    a_contract_takes_the_schema_that_its_subject_has_already,
    examples_stay_hidden_when_the_schema_drops_their_field,
    a_clients_retry_keeps_the_authors_revision_of_its_proposal,
);

const DESCRIBED: [&str; 3] = ["id, description: The key", "total", "note"];

async fn the_short_form_gets_its_types_and_keeps_its_words_and_rules(database: TestDatabase) {
    let text = include_str!("../../../../contract/tests/contract/fixtures/registry-backed.yaml");
    let shop = Shop::empty(database).await;
    shop.publish(text).await;
    let schema = avro(&["scan_id", r#"{"name": "grams", "type": "double"}"#, "depot"]);
    shop.catalog
        .registration()
        .register_schema(shop.owner(), "scans-value".into(), &schema)
        .await
        .unwrap();
    // Another replica has only the database to go by.
    let (other, current) = (
        shop.database.open(1, &shop.clock).await,
        VersionRef::default(),
    );
    let (version, model) = other
        .contracts()
        .version(shop.owner(), "scans", &current)
        .await
        .unwrap();
    assert_eq!(version.version, "3.3.0");
    let paths = Vec::from_iter(model.fields().into_iter().map(|at| at.path));
    assert_eq!(paths, ["scans.scan_id", "scans.grams", "scans.depot"]);
    let written = contract::read(text.as_bytes()).unwrap().contract;
    let (grams, before) = (&model.objects[0].fields[1], &written.objects[0].fields[1]);
    assert_eq!(grams.logical_type, Some(LogicalType::Number));
    assert_eq!(grams.description.as_deref(), Some("Weight with packaging."));
    assert!(grams.constraints.minimum.is_some());
    assert_eq!(grams.constraints.minimum, before.constraints.minimum);
    assert_eq!(
        model.objects[0].fields[0].quality,
        written.objects[0].fields[0].quality
    );
    assert_eq!(model.policy.notice_period, 21 * DAY);
    assert_eq!(
        other
            .contracts()
            .source(shop.owner(), "scans", &current)
            .await
            .unwrap(),
        text.as_bytes()
    );
}

async fn the_authors_unchanged_file_is_no_change(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    shop.register(&avro(&["total", "note", "zone"]))
        .await
        .unwrap();
    shop.subscribe("marketing", &["zone"]).await;
    let text = bound("1.0.0", &FIELDS);
    assert_eq!(shop.gate(&text).await.outcome, Outcome::Unchanged);
    assert_eq!(shop.propose(&on_branch(&text, "main")).await.proposal, None);
    let published = shop.publish(&text).await;
    assert_eq!(
        (published.status, published.version.as_str()),
        (PublishStatus::Unchanged, "2.0.0")
    );
    let left_out = Vec::from_iter(
        published
            .warnings
            .iter()
            .filter(|warning| warning.rule == "left-out"),
    );
    assert_eq!(left_out.len(), 1);
    assert_says(&left_out[0].message, "`orders.id`");
}

async fn the_author_goes_on_editing_whatever_numbers_registrations_took(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    shop.register(&avro(&["id", "total", "note", "zone"]))
        .await
        .unwrap();
    for (stated, words, expected) in [
        ("1.0.0", "One", "1.2.1"),
        ("1.1.0", "Two", "1.2.2"),
        ("1.5.0", "Three", "1.5.0"),
    ] {
        let text = bound(stated, &[&format!("id, description: {words}")]);
        assert_eq!(shop.gate(&text).await.version, expected);
        assert_eq!(shop.publish(&text).await.version, expected);
        assert_eq!(shop.field_names().await, ["id", "total", "note", "zone"]);
    }
    shop.register(&avro(&["id", "total", "note", "zone", "bay"]))
        .await
        .unwrap();
    let behind = document(bound("1.0.0", &FIELDS));
    assert_refused(shop.send(&behind).await, "invalid document", "rebase");
}

async fn words_and_flags_follow_a_renamed_field(database: TestDatabase) {
    let flagged = "id, description: The buyer, customProperties: [{property: pii, value: true}]";
    let shop = Shop::binding(
        database,
        bound("1.0.0", &[flagged, "total", "note"]),
        &avro(&FIELDS),
    )
    .await;
    let renamed = r#"{"name": "buyer", "type": "string", "aliases": ["id"]}"#;
    for first in [renamed, "buyer"] {
        shop.register(&avro(&[first, "total", "note"]))
            .await
            .unwrap();
        let model = shop.model().await;
        let buyer = &model.objects[0].fields[0];
        assert_eq!(
            (buyer.name.as_str(), buyer.description.as_deref()),
            ("buyer", Some("The buyer"))
        );
        assert!(buyer.pii.is_some());
    }
}

async fn neither_kind_of_proposal_is_outdated_by_the_other_kind_of_publish(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let schema = avro(&["id", "note"]);
    assert_eq!(held(shop.register(&schema).await), 1);
    shop.answer("finance", 1, Answer::Ready).await;
    shop.publish(bound("1.0.0", &DESCRIBED)).await;
    assert_eq!(shop.blockers(1).await, CLEAR);
    shop.revise(1, bound("1.0.0", &DESCRIBED).to_string() + "# Reviewed\n")
        .await;
    assert_eq!(shop.release(1).await.unwrap(), "2.0.0");
    shop.register(&schema).await.unwrap();
    assert_eq!(shop.field_names().await, ["id", "note"]);
    assert!(
        shop.model().await.objects[0].fields[0]
            .description
            .is_some()
    );

    let hasty = bound("1.0.0", &DESCRIBED).with("noticePeriod", "1 day");
    assert_eq!(shop.publish(&hasty).await.proposal, Some(2));
    shop.register(&avro(&["id", "note", "zone"])).await.unwrap();
    for team in shop.asked(2).await {
        shop.answer(&team, 2, Answer::Ready).await;
    }
    assert_eq!(shop.release(2).await.unwrap(), "3.0.0");
    assert_eq!(shop.field_names().await, ["id", "note", "zone"]);
    assert_eq!(shop.publish(&hasty).await.status, PublishStatus::Unchanged);
}

async fn a_contract_takes_the_schema_that_its_subject_has_already(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.register(&avro(&FIELDS)).await.unwrap();
    let text =
        format!("id: orders\nversion: 4.0.0\nowner: payments\nregistry_subject: {SUBJECT}\n");
    assert_eq!(shop.publish(&text).await.version, "4.0.0");
    shop.subscribe("finance", &["total"]).await;
    assert_eq!(shop.publish(&text).await.status, PublishStatus::Unchanged);
    assert_eq!(held(shop.register(&avro(&["id"])).await), 1);
}

async fn examples_stay_hidden_when_the_schema_drops_their_field(database: TestDatabase) {
    let flagged = "id, examples: [K-4711], customProperties: [{property: pii, value: true}]";
    let shop = Shop::binding(
        database,
        bound("1.0.0", &[flagged, "total", "note"]),
        &avro(&["total", "note", "zone"]),
    )
    .await;
    let (outsider, current) = (shop.team("finance"), VersionRef::default());
    let source = shop
        .catalog
        .contracts()
        .source(outsider, "orders", &current)
        .await
        .unwrap();
    assert!(!String::from_utf8(source).unwrap().contains("4711"));
    let (_, model) = shop
        .catalog
        .contracts()
        .version(outsider, "orders", &current)
        .await
        .unwrap();
    assert_eq!(model.objects[0].fields[2].name, "zone");
}

async fn a_clients_retry_keeps_the_authors_revision_of_its_proposal(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let (schema, revised) = (avro(&["id", "note"]), bound("1.0.0", &DESCRIBED));
    assert_eq!(held(shop.register(&schema).await), 1);
    shop.revise(1, &revised).await;
    assert_eq!(held(shop.register(&schema).await), 1);
    shop.answer("finance", 1, Answer::Ready).await;
    shop.register(&schema).await.unwrap();
    assert_eq!(shop.source().await, revised.to_string().as_bytes());
    assert_eq!(shop.field_names().await, ["id", "note"]);
}
