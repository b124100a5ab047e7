//! When two Avro texts are one schema.

use catalog::registry::{Mode, Reference};

use super::*;

testing::on_both_databases!(
    the_text_that_java_prints_is_the_registered_file,
    two_spellings_with_ids_of_their_own_keep_them,
);

const PLACE: &str =
    r#"{"type":"record","name":"Place","namespace":"geo","fields":[{"name":"zip","type":"int"}]}"#;

fn text(text: &str) -> NewSchema {
    NewSchema::new(SchemaType::Avro, text)
}

fn referring(fields: &str) -> NewSchema {
    let reference = Reference {
        name: "geo.Place".into(),
        subject: "place".into(),
        version: 1,
    };
    NewSchema {
        references: vec![reference],
        ..text(&format!(
            r#"{{"namespace":"shop","name":"Order","fields":[{fields}],"type":"record"}}"#
        ))
    }
}

async fn the_text_that_java_prints_is_the_registered_file(database: TestDatabase) {
    let mut shop = Shop::empty(database).await;
    shop.publish(bound("1.0.0", &FIELDS)).await;
    shop.register_as("place", &text(PLACE)).await;
    let file =
        referring(r#"{"type":{"type":"string"},"name":"total"},{"name":"to","type":"geo.Place"}"#);
    let id = shop.register(&file).await.unwrap();
    let newer = referring(
        r#"{"name":"total","type":"string"},{"name":"to","type":"geo.Place"},{"name":"zone","type":"int","default":0}"#,
    );
    shop.register(&newer).await.unwrap();
    shop.subscribe("finance", &["zone"]).await;
    let printed = |to: &str| {
        format!(
            r#"{{"type":"record","name":"Order","namespace":"shop","fields":[{{"name":"total","type":"string"}},{{"name":"to","type":{to}}}]}}"#
        )
    };
    let reordered = NewSchema {
        text: printed(r#""geo.Place""#),
        ..file.clone()
    };
    let inlined = text(&printed(PLACE));
    for is_upgraded in [false, true] {
        if is_upgraded {
            shop.upgrade().await;
        }
        for sent in [&file, &reordered, &inlined] {
            assert_eq!(shop.look_up(SUBJECT, sent).await.unwrap(), (1, id));
            assert_eq!(shop.register(sent).await.unwrap(), id);
        }
        let other = text(&printed(&PLACE.replace("int", "long")));
        assert_code(
            shop.look_up(SUBJECT, &other).await,
            Code::SchemaNotFound,
            "not found",
        );
        assert_eq!(shop.registered().await, [1, 2]);
    }
    assert_eq!(shop.register_as("copy", &reordered).await, id);
    // A consumer that gets this id must not need a subject that the producer never named.
    assert_ne!(shop.register_as("whole", &inlined).await, id);
}

async fn two_spellings_with_ids_of_their_own_keep_them(database: TestDatabase) {
    let mut shop = Shop::empty(database).await;
    let spellings = [
        r#"{"type":"array","items":"int"}"#,
        r#"{"items":"int","type":"array"}"#,
    ];
    let mode = async |shop: &Shop, mode| {
        let set =
            shop.catalog
                .registry()
                .set_subject_mode(shop.owner(), SUBJECT.into(), mode, true);
        set.await.unwrap();
    };
    mode(&shop, Some(Mode::Import)).await;
    for (id, spelling) in (1..).zip(spellings) {
        let imported = NewSchema {
            id: Some(id),
            version: Some(id),
            ..text(spelling)
        };
        shop.register(&imported).await.unwrap();
    }
    mode(&shop, None).await;
    shop.upgrade().await;
    for (id, spelling) in (1..).zip(spellings) {
        assert_eq!(shop.register(&text(spelling)).await.unwrap(), id);
        assert_eq!(
            shop.register_as(&format!("copy-{id}"), &text(spelling))
                .await,
            id
        );
        assert_eq!(
            shop.catalog
                .registry()
                .schema(shop.owner(), id)
                .await
                .unwrap()
                .source,
            spelling
        );
    }
    let third = text(r#"{"items":{"type":"int"},"type":"array"}"#);
    assert_eq!(shop.look_up(SUBJECT, &third).await.unwrap(), (2, 2));
}
