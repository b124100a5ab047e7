//! `metadata` and `ruleSet`.

use catalog::registry::{ConfigChange, Mode, Shown};
use serde_json::Value;

use super::*;

testing::on_both_databases!(
    rules_are_part_of_a_version_and_pass_to_the_next,
    the_registry_numbers_a_version_in_its_metadata,
    presets_go_into_each_new_version,
    only_an_admins_import_adds_rules_to_an_id,
);

fn rules(name: &str) -> Value {
    let rule = json!({"name": name, "kind": "TRANSFORM", "mode": "WRITEREAD", "type": "ENCRYPT", "tags": ["PII"], "disabled": false});
    json!({"domainRules": [rule]})
}

fn with(schema: NewSchema, annotations: Value) -> NewSchema {
    NewSchema {
        annotations: serde_json::from_value(annotations).unwrap(),
        ..schema
    }
}

impl Shop {
    async fn served(&self, id: i64) -> Value {
        let answer = self.catalog.schema_json(self.owner(), id, false).await;
        serde_json::from_slice(&answer.unwrap()).unwrap()
    }
}

async fn rules_are_part_of_a_version_and_pass_to_the_next(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let only_rules = with(
        NewSchema::new(SchemaType::Avro, ""),
        json!({"ruleSet": rules("hide")}),
    );
    let wider = avro(&["id", "total", "note", "zone"]);
    for _ in 0..2 {
        assert_eq!(shop.register(&only_rules).await.unwrap(), 2);
    }
    assert_eq!(shop.version().await, "1.1.0");
    assert_eq!(shop.served(1).await.get("ruleSet"), None);
    assert_eq!(
        shop.served(2).await["schema"],
        shop.served(1).await["schema"]
    );
    for _ in 0..2 {
        assert_eq!(shop.register(&wider).await.unwrap(), 3);
    }
    assert_eq!(shop.served(3).await["ruleSet"], rules("hide"));
    assert_eq!(shop.look_up(SUBJECT, &wider).await.unwrap(), (3, 3));
    assert_eq!(shop.look_up(SUBJECT, &avro(&FIELDS)).await.unwrap(), (1, 1));
    let other_rules = with(wider.clone(), json!({"ruleSet": rules("mask")}));
    assert_code(
        shop.look_up(SUBJECT, &other_rules).await,
        Code::SchemaNotFound,
        "not found",
    );

    // Another subject shares an id only with the rules that it stands for.
    assert_eq!(shop.register_as("plain", &wider).await, 4);
    assert_eq!(
        shop.register_as(
            "hidden",
            &with(wider.clone(), json!({"ruleSet": rules("hide")}))
        )
        .await,
        3
    );
    for _ in 0..2 {
        assert_eq!(
            shop.register(&with(wider.clone(), json!({"ruleSet": {}})))
                .await
                .unwrap(),
            5
        );
    }
    assert_eq!(shop.served(5).await["ruleSet"], json!({}));
    let nameless = with(wider, json!({"ruleSet": rules("")}));
    assert_code(
        shop.register(&nameless).await,
        Code::InvalidRuleSet,
        "`domainRules[0]`",
    );
    let nowhere = shop
        .catalog
        .register_schema(shop.owner(), "new".into(), &only_rules);
    assert_code(
        nowhere.await,
        Code::InvalidSchema,
        "no version to take it from",
    );
}

async fn the_registry_numbers_a_version_in_its_metadata(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let metadata = json!({"metadata": {"properties": {"confluent:version": "1", "major": "1"}}});
    shop.register(&with(avro(&["a"]), metadata)).await.unwrap();
    for _ in 0..2 {
        assert_eq!(shop.register(&avro(&["a", "b"])).await.unwrap(), 2);
    }
    assert_eq!(
        shop.served(2).await["metadata"]["properties"]["confluent:version"],
        "2"
    );
    let unnumbered = |major: &str| json!({"metadata": {"properties": {"major": major}}});
    assert_eq!(
        shop.look_up(SUBJECT, &with(avro(&["a"]), unnumbered("1")))
            .await
            .unwrap(),
        (1, 1)
    );
    shop.register(&with(avro(&["c"]), unnumbered("2")))
        .await
        .unwrap();
    let newest = async |major| {
        let properties = [("major", major)];
        let found =
            shop.catalog
                .latest_with_metadata(shop.owner(), SUBJECT, &properties, Shown::Live);
        found.await.map(|found| found.version)
    };
    assert_eq!(
        (newest("1").await.unwrap(), newest("2").await.unwrap()),
        (2, 3)
    );
    assert_code(newest("3").await, Code::SchemaNotFound, "metadata");
}

async fn presets_go_into_each_new_version(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let change = |presets: Value| ConfigChange {
        presets: serde_json::from_value(presets).unwrap(),
        ..ConfigChange::default()
    };
    shop.register(&avro(&FIELDS)).await.unwrap();
    let everywhere = change(json!({"overrideRuleSet": rules("hide")}));
    shop.catalog
        .configure_registry(&admin(), Some(everywhere))
        .await
        .unwrap();
    // Or a producer that starts again would go on without the rule.
    for _ in 0..2 {
        assert_eq!(shop.register(&avro(&FIELDS)).await.unwrap(), 2);
    }
    assert_eq!(shop.served(2).await["ruleSet"], rules("hide"));

    let own = change(json!({"defaultMetadata": {"properties": {"owner": "depot"}}}));
    for change in [
        own,
        Compatibility::Full.into(),
        ConfigChange {
            follows_registry: true,
            ..ConfigChange::default()
        },
    ] {
        shop.catalog
            .configure_subject(shop.owner(), "scans".into(), change)
            .await
            .unwrap();
    }
    let served = shop
        .served(shop.register_as("scans", &avro(&FIELDS)).await)
        .await;
    assert_eq!(served["metadata"]["properties"]["owner"], "depot");
    assert_eq!(served.get("ruleSet"), None);
    let faulty = change(json!({"defaultRuleSet": rules("1st")}));
    let refused = shop
        .catalog
        .configure_subject(shop.owner(), "scans".into(), faulty);
    assert_code(refused.await, Code::InvalidRuleSet, "`1st`");
}

async fn only_an_admins_import_adds_rules_to_an_id(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let import =
        shop.catalog
            .set_subject_mode(shop.owner(), SUBJECT.into(), Some(Mode::Import), true);
    import.await.unwrap();
    let bare = NewSchema {
        id: Some(7),
        version: Some(1),
        ..avro(&FIELDS)
    };
    shop.register(&bare).await.unwrap();
    assert_eq!(shop.served(7).await.get("ruleSet"), None);
    let whole = |name| with(bare.clone(), json!({"ruleSet": rules(name)}));
    assert_code(
        shop.register(&whole("hide")).await,
        Code::NotPermitted,
        "only an admin",
    );
    let as_admin = async |schema| {
        shop.catalog
            .register_schema(&admin(), SUBJECT.into(), &schema)
            .await
    };
    assert_eq!(as_admin(whole("hide")).await.unwrap(), 7);
    assert_eq!(shop.served(7).await["ruleSet"], rules("hide"));
    assert_eq!(shop.register(&whole("hide")).await.unwrap(), 7);
    assert_code(
        as_admin(whole("mask")).await,
        Code::NotPermitted,
        "another schema",
    );
    let elsewhere = NewSchema {
        version: Some(2),
        ..whole("mask")
    };
    assert_code(
        as_admin(elsewhere).await,
        Code::NotPermitted,
        "an id never changes",
    );
}
