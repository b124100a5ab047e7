//! `metadata` and `ruleSet`.

use api::{Answer, FoundSchema, SchemaOrigin};
use catalog::registry::{ConfigChange, Mode, Shown};
use formats::registry::Schema;
use formats::registry::binding::Shape;
use serde_json::Value;

use super::*;

testing::on_both_databases!(
    rules_are_part_of_a_version_and_pass_to_the_next,
    the_registry_numbers_a_version_in_its_metadata,
    presets_go_into_each_new_version,
    only_an_admins_import_adds_rules_to_an_id,
    a_rule_that_reaches_readers_waits_for_them,
    the_order_of_transforms_counts,
    a_rule_that_comes_with_the_first_schema_waits,
    binding_a_subject_that_has_a_rule_is_a_proposal,
    what_only_tightens_or_describes_asks_nobody,
    the_gate_lets_a_schema_inherit_the_rules,
    a_tag_that_brings_a_field_under_a_rule_asks_its_readers,
    neither_a_preset_nor_an_import_brings_a_rule_unasked,
    other_teams_get_working_rules_without_credentials,
    other_teams_get_a_protobuf_file_without_its_secrets,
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
        let answer = self
            .catalog
            .registry()
            .schema_json(self.owner(), id, false)
            .await;
        serde_json::from_slice(&answer.unwrap()).unwrap()
    }
}

async fn rules_are_part_of_a_version_and_pass_to_the_next(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.register(&avro(&FIELDS)).await.unwrap();
    let only_rules = with(
        NewSchema::new(SchemaType::Avro, ""),
        json!({"ruleSet": rules("hide")}),
    );
    let wider = avro(&["id", "total", "note", "zone"]);
    for _ in 0..2 {
        assert_eq!(shop.register(&only_rules).await.unwrap(), 2);
    }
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
    let nowhere =
        shop.catalog
            .registration()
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
        let found = shop.catalog.registry().latest_with_metadata(
            shop.owner(),
            SUBJECT,
            &properties,
            Shown::Live,
        );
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
        .registry()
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
            .registry()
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
        .registry()
        .configure_subject(shop.owner(), "scans".into(), faulty);
    assert_code(refused.await, Code::InvalidRuleSet, "`1st`");
}

async fn only_an_admins_import_adds_rules_to_an_id(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let import = shop.catalog.registry().set_subject_mode(
        shop.owner(),
        SUBJECT.into(),
        Some(Mode::Import),
        true,
    );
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
            .registration()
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

fn ruled(rule_set: Value) -> NewSchema {
    with(avro(&FIELDS), json!({"ruleSet": rule_set}))
}

impl Shop {
    /// As [`Shop::with_subject`], once the subscribers have agreed to these rules.
    async fn with_rules(database: TestDatabase, rule_set: Value) -> Self {
        let shop = Self::starting_with(database, bound("1.0.0", &FIELDS)).await;
        let schema = ruled(rule_set);
        shop.agree(held(shop.register(&schema).await)).await;
        shop.register(&schema).await.unwrap();
        shop
    }

    async fn agree(&self, number: i64) {
        for team in self.asked(number).await {
            self.answer(&team, number, Answer::Ready).await;
        }
    }
}

async fn a_rule_that_reaches_readers_waits_for_them(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let encrypted = ruled(rules("hide"));
    let verdict = shop
        .catalog
        .registration()
        .test_schema(shop.owner(), SUBJECT, None, &encrypted);
    assert_says(&verdict.await.unwrap()[0], "adds the rule `hide`");
    for _ in 0..2 {
        assert_eq!(held(shop.register(&encrypted).await), 1);
    }
    assert_eq!(shop.asked(1).await, ["finance", "fraud"]);
    assert_eq!(shop.registered().await, [1]);
    shop.agree(1).await;
    assert_eq!(shop.register(&encrypted).await.unwrap(), 2);

    let mut other_key = rules("hide");
    other_key["domainRules"][0]["params"] = json!({"encrypt.kek.name": "other"});
    held(shop.register(&ruled(other_key)).await);
    held(shop.register(&ruled(json!({}))).await);
    let back = shop.catalog.registration().delete_subject_version(
        shop.owner(),
        SUBJECT.into(),
        Which::Latest,
        false,
    );
    assert_code(back.await, Code::Incompatible, "the rule `hide`");
    // The next schema inherits the rule, which is no change.
    shop.register(&avro(&["id", "total", "note", "zone"]))
        .await
        .unwrap();
}

async fn the_order_of_transforms_counts(database: TestDatabase) {
    let in_order = |names: &str| {
        let rule = |name: char| {
            let (kind, mode, executor) = match name {
                'a' | 'b' => ("TRANSFORM", "WRITE", "CEL_FIELD"),
                'r' => ("TRANSFORM", "READ", "CEL_FIELD"),
                'e' => ("TRANSFORM", "WRITEREAD", "ENCRYPT"),
                _ => ("CONDITION", "WRITE", "CEL"),
            };
            json!({"name": name, "kind": kind, "mode": mode, "type": executor, "expr": name})
        };
        json!({"domainRules": Vec::from_iter(names.chars().map(rule))})
    };
    let shop = Shop::with_rules(database, in_order("xyarbe")).await;
    for order in ["xybrae", "xyareb", "xayrbe", "xyaber"] {
        let number = held(shop.register(&ruled(in_order(order))).await);
        assert_eq!(shop.asked(number).await, ["finance", "fraud"], "{order}");
    }
    // Two conditions, two rules that never run together, and one more condition.
    for order in ["yxarbe", "yxrabe", "yxrazbe"] {
        shop.register(&ruled(in_order(order))).await.unwrap();
    }
}

async fn a_rule_that_comes_with_the_first_schema_waits(database: TestDatabase) {
    let shop = Shop::starting_with(database, bound("1.0.0", &FIELDS)).await;
    let encrypted = ruled(rules("hide"));
    for _ in 0..2 {
        assert_eq!(held(shop.register(&encrypted).await), 1);
    }
    assert_eq!(shop.asked(1).await, ["finance", "fraud"]);
    shop.agree(1).await;
    shop.register(&encrypted).await.unwrap();
    assert_eq!(shop.registered().await, [1]);
}

async fn binding_a_subject_that_has_a_rule_is_a_proposal(database: TestDatabase) {
    let shop = Shop::starting_with(database, Orders::new("1.0.0", &FIELDS)).await;
    shop.register(&ruled(rules("hide"))).await.unwrap();
    shop.publish(bound("2.0.0", &FIELDS)).await;
    assert_eq!(shop.version().await, "1.0.0");
    assert_eq!(shop.asked(1).await, ["finance", "fraud"]);
    shop.agree(1).await;
    assert_eq!(shop.release(1).await.unwrap(), "2.0.0");
    let next = avro(&["id", "total", "note", "zone"]);
    shop.register(&next).await.unwrap();
}

async fn the_gate_lets_a_schema_inherit_the_rules(database: TestDatabase) {
    let shop = Shop::with_rules(database, rules("hide")).await;
    let tagged = r#"{"name": "note", "type": "string", "default": "", "confluent:tags": ["PII"]}"#;
    for (fields, asked) in [(FIELDS, &[][..]), (["id", "total", tagged], &["fraud"])] {
        let schema = Schema::parse(SchemaType::Avro, &avro(&fields).text, &[]).unwrap();
        let shape = Shape::of(&schema, &Shape::default()).unwrap();
        let found = FoundSchema {
            origin: SchemaOrigin::Message,
            document: shape.to_text(),
            parts: Some(shape.parts_to_text()),
            incomplete: Vec::new(),
            schema: None,
        };
        let compared = shop
            .catalog
            .publishing()
            .gate_against(shop.owner(), "orders", &found);
        let findings = compared.await.unwrap().findings;
        let teams = findings.iter().flat_map(|finding| &finding.affected);
        assert_eq!(Vec::from_iter(teams), asked);
    }
}

async fn what_only_tightens_or_describes_asks_nobody(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let condition = |doc: &str, mode: &str| {
        let rule = json!({"name": "has_id", "kind": "CONDITION", "mode": mode, "type": "CEL", "expr": "message.id != ''", "doc": doc});
        let off = json!({"name": doc, "type": "ENCRYPT", "disabled": true});
        ruled(json!({"domainRules": [rule, off]}))
    };
    held(shop.register(&condition("one", "WRITEREAD")).await);
    shop.register(&condition("one", "WRITE")).await.unwrap();
    let version = shop.version().await;
    shop.register(&condition("two", "WRITE")).await.unwrap();
    let owned = json!({"metadata": {"properties": {"owner": "depot"}}});
    shop.register(&with(avro(&FIELDS), owned)).await.unwrap();
    assert_eq!(shop.version().await, version);
    held(shop.register(&ruled(json!({}))).await);
}

async fn a_tag_that_brings_a_field_under_a_rule_asks_its_readers(database: TestDatabase) {
    let shop = Shop::with_rules(database, rules("hide")).await;
    let tagged = r#"{"name": "note", "type": "string", "default": "", "confluent:tags": ["PII"]}"#;
    let number = held(shop.register(&avro(&["id", "total", tagged])).await);
    assert_eq!(shop.asked(number).await, ["fraud"]);
    let by_path = |path: &str, fields: &[&str]| {
        with(avro(fields), json!({"metadata": {"tags": {path: ["PII"]}}}))
    };
    let number = held(shop.register(&by_path("**.total", &FIELDS)).await);
    assert_eq!(shop.asked(number).await, ["finance"]);
    let new_field = by_path("Order.zone", &["id", "total", "note", "zone"]);
    shop.register(&new_field).await.unwrap();
}

async fn neither_a_preset_nor_an_import_brings_a_rule_unasked(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let change = ConfigChange {
        presets: serde_json::from_value(json!({"overrideRuleSet": rules("hide")})).unwrap(),
        ..ConfigChange::default()
    };
    let (catalog, owner) = (&shop.catalog, shop.owner());
    catalog
        .registry()
        .configure_subject(owner, SUBJECT.into(), change)
        .await
        .unwrap();
    assert_eq!(held(shop.register(&avro(&FIELDS)).await), 1);

    let mode = catalog
        .registry()
        .set_subject_mode(owner, SUBJECT.into(), Some(Mode::Import), true);
    mode.await.unwrap();
    let imported = NewSchema {
        id: Some(1),
        version: Some(1),
        ..ruled(rules("hide"))
    };
    let import = async || {
        catalog
            .registration()
            .register_schema(&admin(), SUBJECT.into(), &imported)
            .await
    };
    assert_eq!(held(import().await), 1);
    assert_eq!(shop.served(1).await.get("ruleSet"), None);
    shop.agree(1).await;
    import().await.unwrap();
    assert_eq!(shop.served(1).await["ruleSet"], rules("hide"));
}

async fn other_teams_get_working_rules_without_credentials(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let annotations = |secret: &str| {
        let properties = json!({"owner": "depot", "pin": secret, "db.password": secret,
            "source": format!("postgres://app:{secret}@db"), "encrypt.kek.name": "orders"});
        let rule = json!({"name": "hide", "kind": "TRANSFORM", "mode": "WRITEREAD", "type": "ENCRYPT", "disabled": false,
            "doc": format!("Use password: {secret}"), "params": {"encrypt.kms.key.id": "arn:aws:kms:1", "secret.access.key": secret},
            "expr": r"message.password == 'x' || message.url.matches('^a://\\w+:\\w+@b[?]token=abc')"});
        json!({"metadata": {"properties": properties, "sensitive": ["encrypt.kek.name", "pin"]}, "ruleSet": {"domainRules": [rule]}})
    };
    let (whole, clean) = (annotations("hunter2"), annotations("REDACTED"));
    let id = shop
        .register(&with(avro(&FIELDS), whole.clone()))
        .await
        .unwrap();
    let presets =
        |of: &Value| json!({"defaultMetadata": of["metadata"], "overrideRuleSet": of["ruleSet"]});
    let change = ConfigChange {
        presets: serde_json::from_value(presets(&whole)).unwrap(),
        ..ConfigChange::default()
    };
    let catalog = &shop.catalog;
    catalog
        .registry()
        .configure_registry(&admin(), Some(change.clone()))
        .await
        .unwrap();
    let inherited = catalog
        .registry()
        .subject_config(shop.owner(), SUBJECT, true)
        .await;
    assert_eq!(json!(inherited.unwrap().presets), presets(&clean));
    let defaults = catalog.registry().defaults(shop.owner()).await;
    assert_eq!(json!(defaults.unwrap().presets), presets(&clean));
    catalog
        .registry()
        .configure_subject(shop.owner(), SUBJECT.into(), change)
        .await
        .unwrap();
    // The owner comes first and last, so that neither gets the other's answer from the cache.
    for (team, expected) in [
        ("payments", &whole),
        ("finance", &clean),
        ("payments", &whole),
    ] {
        let actor = shop.team(team);
        let served = catalog
            .registry()
            .schema_json(actor, id, false)
            .await
            .unwrap();
        let served: Value = serde_json::from_slice(&served).unwrap();
        for part in ["metadata", "ruleSet"] {
            assert_eq!(served[part], expected[part], "{team}");
        }
        let config = catalog
            .registry()
            .subject_config(actor, SUBJECT, false)
            .await;
        assert_eq!(json!(config.unwrap().presets), presets(expected));
        let given = with(avro(&FIELDS), expected.clone());
        let found = catalog
            .registry()
            .look_up_schema(actor, SUBJECT, &given, Shown::Live);
        assert_eq!(found.await.unwrap().schema.id, id);
        let guess = [("pin", "hunter2")];
        let found = (catalog.registry()).latest_with_metadata(actor, SUBJECT, &guess, Shown::Live);
        assert_eq!(found.await.is_ok(), team == "payments");
    }
}

async fn other_teams_get_a_protobuf_file_without_its_secrets(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let text = r#"syntax = "proto3"; import "confluent/meta.proto"; import "google/protobuf/descriptor.proto";
        extend google.protobuf.FieldOptions { string example = 50001; }
        message User { string email = 1 [(example) = "ann@mail.example",
          (confluent.field_meta) = {doc: "From postgres://app:hunter2@db", tags: ["PII"]}]; }"#;
    let id = shop
        .register(&NewSchema::new(SchemaType::Protobuf, text))
        .await
        .unwrap();
    for (team, secret, example) in [
        ("payments", true, true),
        ("finance", false, false),
        ("privacy", false, true),
    ] {
        let (catalog, actor) = (&shop.catalog, shop.team(team));
        for serialized in [false, true] {
            let served = catalog
                .registry()
                .schema_json(actor, id, serialized)
                .await
                .unwrap();
            let served: Value = serde_json::from_slice(&served).unwrap();
            let given = NewSchema::new(SchemaType::Protobuf, served["schema"].as_str().unwrap());
            let read = formats::registry::Schema::parse(given.kind, &given.text, &[]).unwrap();
            let has = |part| read.text().contains(part);
            assert_eq!(
                (has("hunter2"), has("ann@"), has("\"PII\"")),
                (secret, example, true),
                "{team}"
            );
            let found = catalog
                .registry()
                .look_up_schema(actor, SUBJECT, &given, Shown::Live);
            assert_eq!(found.await.unwrap().schema.id, id);
        }
    }
}
