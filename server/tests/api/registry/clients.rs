//! What Confluent's newer clients, and that for Java, count on.

use super::*;

testing::on_both_databases!(
    a_guid_finds_its_schema_and_no_other,
    a_body_may_name_the_next_version,
    compatibility_is_tested_as_java_asks_for_it,
    a_slash_at_the_end_changes_nothing,
    variants_and_inline_rules_need_no_reference,
);

async fn a_guid_finds_its_schema_and_no_other(database: TestDatabase) {
    let registry = Registry::start(database).await;
    let first = strings(&["a"]);
    let guid = registry.try_register("scans", &first).await.1["guid"].take();
    for (_, body) in [
        registry.try_register("copies", &first).await,
        registry.send("POST /subjects/scans", &first).await,
        registry.call("GET /subjects/scans/versions/1").await,
        registry.call("GET /schemas/ids/1").await,
    ] {
        assert_eq!(body["guid"], guid);
    }
    let guid = guid.as_str().unwrap();
    assert_eq!(
        Vec::from_iter(guid.split('-').map(str::len)),
        [8, 4, 4, 4, 12]
    );
    let path = format!("/schemas/guids/{}", guid.to_uppercase());
    assert_eq!(registry.get(&path).await, first);
    let ids = registry.get(&format!("{path}/ids")).await;
    assert_eq!(ids, json!([{"context": ".", "id": 1}]));

    assert_eq!(registry.register("scans", &strings(&["a", "b"])).await, 2);
    for unknown in [&format!("{}2", &guid[..35]), "1", &"%C3%A9".repeat(20)] {
        let line = format!("GET /schemas/guids/{unknown}");
        refused(registry.call(&line).await, 40403, "not found");
    }
}

async fn a_body_may_name_the_next_version(database: TestDatabase) {
    let registry = Registry::start(database).await;
    let numbered = |names, version: i64| with(strings(names), "version", version);
    assert_eq!(registry.register("scans", &numbered(&["a"], 1)).await, 1);
    for wrong in [1, 3] {
        let reply = registry
            .try_register("scans", &numbered(&["b"], wrong))
            .await;
        refused(reply, 42201, "the next version of `scans` is 2");
    }
    for _ in 0..2 {
        assert_eq!(registry.register("scans", &numbered(&["b"], 2)).await, 2);
    }
    assert_eq!(
        registry.get("/subjects/scans/versions").await,
        json!([1, 2])
    );
}

async fn compatibility_is_tested_as_java_asks_for_it(database: TestDatabase) {
    let registry = Registry::start(database).await;
    registry.register("scans", &avro(&json!("int"))).await;
    let test = async |query: &str, schema: &str| {
        let line = format!("POST /compatibility/subjects/scans/versions/{query}");
        registry.send(&line, &avro(&json!(schema))).await
    };
    assert_eq!(ok(test("", "long").await), json!({"is_compatible": true}));
    assert_eq!(
        ok(test("", "string").await),
        json!({"is_compatible": false})
    );
    refused(test("", "nonsense").await, 42201, "nonsense");
    for query in ["?verbose=true", "latest?verbose=true"] {
        let verdict = ok(test(query, "nonsense").await);
        assert_eq!(verdict["is_compatible"], false);
        assert!(
            verdict["messages"][0]
                .as_str()
                .unwrap()
                .contains("nonsense")
        );
    }
}

async fn a_slash_at_the_end_changes_nothing(database: TestDatabase) {
    let registry = Registry::start(database).await;
    let line = "POST /subjects/scans/versions/";
    assert_eq!(ok(registry.send(line, &strings(&["a"])).await)["id"], 1);
    assert_eq!(registry.get("/subjects/").await, json!(["scans"]));
    for path in ["/config", "/schemas/types", "/subjects/scans/versions/1"] {
        let with_slash = registry.get(&format!("{path}/")).await;
        assert_eq!(with_slash, registry.get(path).await, "{path}");
    }
}

async fn variants_and_inline_rules_need_no_reference(database: TestDatabase) {
    let registry = Registry::start(database).await;
    let text = "syntax = 'proto3'; import 'confluent/meta.proto'; import 'confluent/type/variant.proto';
        message Scan { confluent.type.Variant extra = 1;
          int32 grams = 2 [(confluent.field_meta) = { rules: [{ name: 'weighed', expr: 'this > 0' }] }]; }";
    let body = json!({"schemaType": "PROTOBUF", "schema": text});
    assert_eq!(registry.register("scans", &body).await, 1);
    let stored = registry.get("/schemas/ids/1").await["schema"].to_string();
    assert!(
        stored.contains("this > 0") && stored.contains("confluent.type.Variant"),
        "{stored}"
    );
}
