//! Registering, looking up and listing.

use super::*;

testing::on_both_databases!(
    a_schema_has_one_id_in_every_subject_and_in_any_white_space,
    lists_are_filtered_and_paged,
    references_resolve_at_any_depth,
    protobuf_comes_and_goes_as_text_or_as_a_descriptor,
    each_level_gives_its_verdict_with_the_version_and_the_fix,
    a_held_schema_gets_409_with_the_link_until_the_release,
);

async fn a_schema_has_one_id_in_every_subject_and_in_any_white_space(database: TestDatabase) {
    let registry = Registry::start(database).await;
    let first = strings(&["a"]);
    assert_eq!(
        ok(registry.try_register("scans", &first).await),
        json!({"id": 1})
    );
    let spaced = first["schema"].as_str().unwrap().replace(',', " ,\r\n\t");
    assert_eq!(
        registry.register("scans", &json!({"schema": spaced})).await,
        1
    );
    assert_eq!(registry.register("copies", &first).await, 1);
    let tolerated = with(
        with(strings(&["a", "b"]), "metadata", json!({})),
        "ruleSet",
        Value::Null,
    );
    assert_eq!(registry.register("scans", &tolerated).await, 2);

    assert_eq!(
        registry.get("/subjects/scans/versions").await,
        json!([1, 2])
    );
    assert_eq!(registry.get("/schemas/ids/1?subject=scans").await, first);
    assert_eq!(
        registry.get("/schemas/ids/1?fetchMaxId=true").await["maxId"],
        2
    );
    assert_eq!(registry.get("/schemas/ids/1/schema").await["name"], "Scan");
    assert_eq!(
        registry.get("/schemas/ids/1/subjects").await,
        json!(["copies", "scans"])
    );
    assert_eq!(
        registry.get("/schemas/ids/2/versions").await,
        json!([{"subject": "scans", "version": 2}])
    );
    let expected = json!({"subject": "scans", "version": 1, "id": 1, "schema": first["schema"]});
    assert_eq!(registry.get("/subjects/scans/versions/1").await, expected);
    assert_eq!(
        ok(registry
            .send("POST /subjects/scans?normalize=False", &first)
            .await),
        expected
    );
    for latest in ["latest", "-1"] {
        let path = format!("/subjects/scans/versions/{latest}");
        assert_eq!(registry.get(&path).await["id"], 2);
        assert_eq!(
            registry.get(&format!("{path}/schema")).await["fields"][1]["name"],
            "b"
        );
    }

    let typed = |text: &str| json!({"schemaType": "JSON", "schema": text});
    let id = registry
        .register("json", &typed(r#"{"type":"object","title":"A"}"#))
        .await;
    let reordered = typed(r#"{"title":"A","type":"object"}"#);
    refused(
        registry.send("POST /subjects/json", &reordered).await,
        40403,
        "not found",
    );
    let found = ok(registry
        .send("POST /subjects/json?normalize=True", &reordered)
        .await);
    assert_eq!(
        (&found["id"], &found["schemaType"]),
        (&json!(id), &json!("JSON"))
    );
    ok(registry
        .send("PUT /config/json", &json!({"normalize": true}))
        .await);
    assert_eq!(registry.register("json", &reordered).await, id);
    assert_eq!(registry.get("/subjects/json/versions").await, json!([1]));
}

async fn lists_are_filtered_and_paged(database: TestDatabase) {
    let registry = Registry::start(database).await;
    for subject in ["a1", "a2", "b1", "a%25"] {
        registry.register(subject, &strings(&["a"])).await;
    }
    registry.register("a2", &strings(&["b"])).await;
    for (path, expected) in [
        (
            "/subjects?subjectPrefix=b&limit=-1&deleted=False",
            json!(["b1"]),
        ),
        ("/subjects?subjectPrefix=a%25", json!(["a%"])),
        ("/subjects?subjectPrefix=A", json!([])),
        ("/subjects?subjectPrefix=:*:&offset=3", json!(["b1"])),
        ("/subjects/a2/versions?offset=1&limit=1", json!([2])),
        ("/subjects/:.:a2/versions?limit=1", json!([1])),
        ("/schemas/ids/1/subjects?offset=3", json!(["b1"])),
        ("/schemas/types", json!(["AVRO", "PROTOBUF", "JSON"])),
        ("/contexts", json!(["."])),
        ("/", json!({})),
    ] {
        assert_eq!(registry.get(path).await, expected, "{path}");
    }
    let ids = |list: Value| crate::client::each(&list, "id");
    assert_eq!(
        ids(registry.get("/schemas?subjectPrefix=a2").await),
        json!([1, 2])
    );
    assert_eq!(
        ids(registry
            .get("/schemas?subjectPrefix=a2&latestOnly=true")
            .await),
        json!([2])
    );
}

async fn references_resolve_at_any_depth(database: TestDatabase) {
    let registry = Registry::start(database).await;
    refused(
        registry.try_register("parcels", &referring()).await,
        42201,
        "version 1 of `scans`",
    );
    registry.register("scans", &strings(&["a"])).await;
    let id = registry.register("parcels", &referring()).await;
    assert_eq!(
        registry.get(&format!("/schemas/ids/{id}")).await,
        referring()
    );
    assert_eq!(
        registry
            .get("/subjects/scans/versions/1/referencedby")
            .await,
        json!([id])
    );

    let latest = json!([{"name": "Parcel", "subject": "parcels", "version": -1}]);
    let lorry = with(
        avro(&json!({"type": "array", "items": "Parcel"})),
        "references",
        latest,
    );
    registry.register("lorries", &lorry).await;
    let stored = registry.get("/subjects/lorries/versions/1").await;
    assert_eq!(stored["references"][0]["version"], 1);
    assert_eq!(
        registry
            .get("/subjects/parcels/versions/latest/referencedby")
            .await,
        json!([3])
    );
}

async fn protobuf_comes_and_goes_as_text_or_as_a_descriptor(database: TestDatabase) {
    let registry = Registry::start(database).await;
    let text = "syntax = \"proto3\";\nmessage Scan { string id = 1; }";
    let id = registry
        .register("scans", &json!({"schemaType": "PROTOBUF", "schema": text}))
        .await;
    let descriptor = registry
        .get(&format!("/schemas/ids/{id}?format=serialized"))
        .await;
    assert!(!descriptor["schema"].as_str().unwrap().contains("message"));
    assert_eq!(registry.register("scans", &descriptor).await, id);
    let latest = registry
        .get("/subjects/scans/versions/latest?format=serialized")
        .await;
    assert_eq!(
        (&latest["version"], &latest["schema"]),
        (&json!(1), &descriptor["schema"])
    );
    let plain = registry.get(&format!("/schemas/ids/{id}")).await;
    assert!(plain["schema"].as_str().unwrap().contains("string id = 1;"));
}

async fn each_level_gives_its_verdict_with_the_version_and_the_fix(database: TestDatabase) {
    let registry = Registry::start(database).await;
    let sizes = |symbols: &[&str]| json!({"type": "enum", "name": "Size", "symbols": symbols});
    let (two, three) = (sizes(&["S", "M"]), sizes(&["S", "M", "L"]));
    for (subject, level, old, status) in [
        ("forward", "FORWARD", two.clone(), 409),
        ("default", "FORWARD", with(two.clone(), "default", "S"), 200),
        ("backward", "BACKWARD", two, 200),
    ] {
        registry.set_level(subject, level).await;
        registry.register(subject, &avro(&old)).await;
        assert_eq!(
            registry.try_register(subject, &avro(&three)).await.0,
            status,
            "{subject}"
        );
    }

    let (id, zone) = (
        json!({"name": "id", "type": "string"}),
        json!({"name": "zone", "type": "string"}),
    );
    let third = record(&[id.clone(), zone.clone()]);
    for subject in ["last", "all"] {
        registry
            .register(subject, &record(std::slice::from_ref(&id)))
            .await;
        registry
            .register(
                subject,
                &record(&[id.clone(), with(zone.clone(), "default", "")]),
            )
            .await;
    }
    registry.set_level("all", "BACKWARD_TRANSITIVE").await;
    let test = async |rest: &str| {
        ok(registry
            .send(&format!("POST /compatibility/subjects/{rest}"), &third)
            .await)
    };
    assert_eq!(
        test("all/versions/latest").await,
        json!({"is_compatible": true})
    );
    assert_eq!(
        test("all/versions/1").await,
        json!({"is_compatible": false})
    );
    assert_eq!(
        test("new/versions/latest").await,
        json!({"is_compatible": true})
    );
    let verbose = test("all/versions?verbose=True").await;
    assert!(
        verbose["messages"][0]
            .as_str()
            .unwrap()
            .contains("version 1"),
        "{verbose}"
    );
    refused(registry.try_register("all", &third).await, 409, "version 1");
    registry.register("last", &third).await;

    let amount = json!({"name": "total_amount", "type": "long"});
    registry
        .register(
            "renamed",
            &record(&[json!({"name": "amount", "type": "long"})]),
        )
        .await;
    refused(
        registry
            .try_register("renamed", &record(std::slice::from_ref(&amount)))
            .await,
        409,
        "alias",
    );
    registry
        .register(
            "renamed",
            &record(&[with(amount, "aliases", json!(["amount"]))]),
        )
        .await;
}

async fn a_held_schema_gets_409_with_the_link_until_the_release(database: TestDatabase) {
    let registry = Registry::start(database).await;
    let api = &registry.api;
    api.company
        .publish(testing::Orders::new("1.0.0", &["id"]).with("registrySubject", "orders"))
        .await;
    registry.register("orders", &strings(&["id", "note"])).await;
    api.company.subscribe("fraud", &["note"]).await;
    let without = strings(&["id"]);
    let test = "POST /compatibility/subjects/orders/versions/latest?verbose=true";
    let verdict = ok(registry.send(test, &without).await);
    assert_eq!(verdict["is_compatible"], false);
    assert!(
        verdict["messages"][0]
            .as_str()
            .unwrap()
            .contains("for fraud"),
        "{verdict}"
    );
    let link = format!("{}/proposals/1", crate::client::PUBLIC_URL);
    for _ in 0..2 {
        refused(registry.try_register("orders", &without).await, 409, &link);
    }
    api.answer("fraud", "ready").await.json(200);
    api.post("payments", "/proposals/1/release", "{}")
        .await
        .json(200);
    assert_eq!(
        ok(registry.send(test, &without).await)["is_compatible"],
        true
    );
    assert_eq!(registry.register("orders", &without).await, 2);
    assert_eq!(api.current_version().await, "2.0.0");
}
