//! A bound contract sees all of its subject's schema.

use api::{Answer, PublishStatus};

use super::*;

testing::on_both_databases!(
    a_break_beyond_the_first_record_asks_those_who_read_everything,
    a_subject_that_was_bound_before_the_upgrade_is_seen_whole,
    a_proposal_from_before_the_upgrade_goes_on,
    an_answer_covers_only_the_part_that_it_was_given_to,
    personal_data_in_a_further_record_waits_for_governance,
    a_further_record_needs_no_evidence_of_its_own,
    aliases_that_swap_names_move_the_subscriptions_once,
);

fn proto(rest: &str) -> NewSchema {
    let order =
        "message Order { string id = 1; string total = 2; string note = 3; State state = 4; }";
    NewSchema::new(
        SchemaType::Protobuf,
        format!("syntax = 'proto3'; {order} {rest}"),
    )
}

fn numbered(paid: u32, void: u32) -> NewSchema {
    proto(&format!(
        "enum State {{ NEW = 0; PAID = {paid}; VOID = {void}; }}"
    ))
}

fn union(refund: &[&str]) -> NewSchema {
    let refund = avro(refund).text.replace("Order", "Refund");
    NewSchema::new(
        SchemaType::Avro,
        format!("[{}, {refund}]", avro(&FIELDS).text),
    )
}

/// A schema, one that adds to it, one that breaks it, and what that is said to do.
fn cases() -> [([NewSchema; 3], &'static str); 4] {
    let second = |fields: &str| {
        proto(&format!(
            "enum State {{ NEW = 0; }} message Refund {{ {fields} }}"
        ))
    };
    let either = |refund: &[&str]| {
        let object = |title: &str, names: &[&str]| {
            let properties = names
                .iter()
                .map(|name| ((*name).to_owned(), json!({"type": "string"})));
            json!({"title": title, "type": "object", "properties": serde_json::Map::from_iter(properties)})
        };
        let schema = json!({"oneOf": [object("Order", &FIELDS), object("Refund", refund)]});
        NewSchema::new(SchemaType::Json, schema.to_string())
    };
    [
        (
            [
                numbered(1, 2),
                proto("enum State { NEW = 0; PAID = 1; VOID = 2; LATE = 3; }"),
                numbered(2, 1),
            ],
            "renumbers `PAID` from 1 to 2, `VOID` from 2 to 1",
        ),
        (
            [
                second("string why = 1;"),
                second("string why = 1; int32 at = 2;"),
                second(""),
            ],
            "`Refund.why` was removed",
        ),
        (
            [
                union(&["id", "why"]),
                union(&["id", "why", "at"]),
                union(&["id"]),
            ],
            "`Refund.why` was removed",
        ),
        (
            [
                either(&["id", "why"]),
                either(&["id", "why", "at"]),
                either(&["why"]),
            ],
            "changes or drops `Refund.id`",
        ),
    ]
}

impl Shop {
    /// The contract `id` stands on the schema. Marketing reads all of it, and finance only `total`.
    async fn bind_another(&self, id: &str, schema: &NewSchema) {
        let text = Orders::new("1.0.0", &FIELDS).with("registrySubject", id);
        self.publish(with_id(text, id)).await;
        let level = Compatibility::None.into();
        self.catalog
            .registry()
            .configure_subject(self.owner(), id.into(), level)
            .await
            .unwrap();
        self.register_as(id, schema).await;
        for (team, paths) in [("marketing", &[][..]), ("finance", &["orders.total"])] {
            let reads = reading(paths);
            let key = catalog::subscriptions::SubscriptionKey {
                contract: id,
                name: "job",
                team: None,
            };
            self.catalog
                .subscribing()
                .subscribe(self.team(team), key, &reads)
                .await
                .unwrap();
        }
    }

    async fn assert_held(&self, id: &str, schema: &NewSchema, words: &str) {
        let outcome = self
            .catalog
            .registration()
            .register_schema(self.owner(), id.into(), schema)
            .await;
        assert_says(&outcome.as_ref().unwrap_err().to_string(), words);
        assert_eq!(self.asked(held(outcome)).await, ["marketing"]);
    }
}

async fn a_break_beyond_the_first_record_asks_those_who_read_everything(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    for (number, ([first, wider, breaking], words)) in cases().into_iter().enumerate() {
        let id = format!("c{number}");
        shop.bind_another(&id, &first).await;
        shop.assert_held(&id, &breaking, words).await;
        let told = shop.told("marketing").await.len();
        shop.register_as(&id, &wider).await;
        assert!(shop.told("marketing").await.len() > told, "{words}");
    }
}

async fn a_subject_that_was_bound_before_the_upgrade_is_seen_whole(database: TestDatabase) {
    let mut shop = Shop::empty(database).await;
    for (number, ([first, ..], _)) in cases().into_iter().enumerate() {
        shop.bind_another(&format!("c{number}"), &first).await;
    }
    shop.upgrade().await;
    for (number, ([first, wider, breaking], words)) in cases().into_iter().enumerate() {
        let id = format!("c{number}");
        let text = Orders::new("1.0.0", &FIELDS).with("registrySubject", &id);
        assert_eq!(
            shop.publish(with_id(text, &id)).await.status,
            PublishStatus::Unchanged
        );
        let known = shop.look_up(&id, &first).await.unwrap().1;
        assert_eq!(shop.register_as(&id, &first).await, known);
        shop.assert_held(&id, &breaking, words).await;
        shop.register_as(&id, &wider).await;
    }
}

async fn a_proposal_from_before_the_upgrade_goes_on(database: TestDatabase) {
    let with_others = |mut schema: NewSchema| {
        schema.text += "message Refund { Card to = 1; } message Card { string kind = 1; }";
        schema
    };
    let without_total = |mut schema: NewSchema| {
        schema.text = schema.text.replace("string total = 2;", "");
        with_others(schema)
    };
    let mut shop = Shop::binding(
        database,
        bound("1.0.0", &FIELDS),
        &with_others(numbered(1, 2)),
    )
    .await;
    shop.subscribe("marketing", &[]).await;
    assert_eq!(held(shop.register(&without_total(numbered(1, 2))).await), 1);
    shop.upgrade().await;
    for team in ["finance", "marketing"] {
        shop.answer(team, 1, Answer::Ready).await;
    }
    assert_eq!(shop.release(1).await.unwrap(), "2.0.0");
    assert_eq!(shop.versions().await[0].changes.len(), 1);
    shop.register(&without_total(numbered(1, 2))).await.unwrap();
    assert_eq!(shop.version().await, "2.0.0");
    assert_eq!(held(shop.register(&without_total(numbered(2, 1))).await), 2);
}

async fn an_answer_covers_only_the_part_that_it_was_given_to(database: TestDatabase) {
    let shop = Shop::binding(database, bound("1.0.0", &FIELDS), &numbered(1, 2)).await;
    shop.subscribe("marketing", &["state"]).await;
    assert_eq!(held(shop.register(&numbered(2, 1)).await), 1);
    shop.answer("marketing", 1, Answer::Ready).await;
    assert_eq!(held(shop.register(&numbered(3, 1)).await), 2);
    shop.register(&numbered(2, 1)).await.unwrap();
    assert_eq!(shop.version().await, "2.0.0");
}

async fn personal_data_in_a_further_record_waits_for_governance(database: TestDatabase) {
    let shop = Shop::binding(database, bound("1.0.0", &FIELDS), &union(&["why"])).await;
    let refusal = shop.register(&union(&["why", "email"])).await.unwrap_err();
    assert_says(&refusal.to_string(), "governance");
}

async fn a_further_record_needs_no_evidence_of_its_own(database: TestDatabase) {
    let shop = Shop::binding(database, bound("1.0.0", &FIELDS), &union(&["why"])).await;
    let run = serde_json::from_value(
        json!({"object": "orders", "checked_at": shop.catalog.now(), "rows": 5, "checks": [{"name": "keys", "passed": true}]}),
    );
    shop.catalog
        .health()
        .report_run(shop.owner(), "orders", &run.unwrap())
        .await
        .unwrap();
    let health = shop
        .catalog
        .health()
        .badge(shop.owner(), "orders")
        .await
        .unwrap();
    assert_eq!(health, Some(api::HealthState::Healthy));
    assert_eq!(shop.model().await.objects[1].name, "Refund");
}

async fn aliases_that_swap_names_move_the_subscriptions_once(database: TestDatabase) {
    let shop = Shop::with_subject(database).await;
    let [note, total] = [("note", "total"), ("total", "note")].map(|(name, alias)| {
        json!({"name": name, "type": "string", "default": "", "aliases": [alias]}).to_string()
    });
    let swapped = avro(&["id", &note, &total]);
    assert_eq!(held(shop.register(&swapped).await), 1);
    for team in ["finance", "fraud"] {
        shop.answer(team, 1, Answer::Ready).await;
    }
    shop.register(&swapped).await.unwrap();
    let latest = catalog::registry::Which::Latest;
    let deleted = shop.catalog.registration().delete_subject_version(
        shop.owner(),
        SUBJECT.into(),
        latest,
        false,
    );
    assert_code(
        deleted.await,
        Code::Incompatible,
        "undo a change without notice",
    );
    shop.register(&avro(&["id", &note, &total, "zone"]))
        .await
        .unwrap();
    assert_eq!(shop.subscription("finance").await.fields, ["orders.note"]);
}
