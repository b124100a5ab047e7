//! Levels, modes and imports.

use super::*;

testing::on_both_databases!(
    a_subject_follows_the_registrys_level_until_it_has_its_own,
    read_only_refuses_every_write_and_still_answers_producers,
    an_import_keeps_ids_and_versions_and_can_be_run_again,
    ids_go_on_after_an_import_has_taken_the_last,
);

async fn a_subject_follows_the_registrys_level_until_it_has_its_own(database: TestDatabase) {
    let registry = Registry::start(database).await;
    let level = |word: &str| json!({"compatibilityLevel": word});
    assert_eq!(registry.get("/config").await, level("BACKWARD"));
    registry.register("scans", &avro(&json!("int"))).await;
    refused(
        registry
            .try_register("scans", &avro(&json!("string")))
            .await,
        409,
        "BACKWARD",
    );
    let none = json!({"compatibility": "NONE"});
    assert_eq!(
        ok(registry.send_as("admin", "PUT /config", &none).await),
        none
    );
    registry.register("scans", &avro(&json!("string"))).await;
    refused(registry.call("GET /config/scans").await, 40408, "scans");
    assert_eq!(
        registry.get("/config/scans?defaultToGlobal=true").await,
        level("NONE")
    );
    registry.set_level("scans", "FULL").await;
    assert_eq!(registry.get("/config/scans").await, level("FULL"));
    assert_eq!(
        ok(registry.call("DELETE /config/scans").await),
        level("FULL")
    );
    refused(registry.call("DELETE /config/scans").await, 40401, "scans");
    assert_eq!(
        ok(registry.send_as("admin", "DELETE /config", &none).await),
        level("NONE")
    );
    assert_eq!(registry.get("/config").await, level("BACKWARD"));
}

async fn read_only_refuses_every_write_and_still_answers_producers(database: TestDatabase) {
    let registry = Registry::start(database).await;
    let mode = |word: &str| json!({"mode": word});
    registry.register("scans", &strings(&["a"])).await;
    refused(registry.call("GET /mode/scans").await, 40409, "scans");
    assert_eq!(
        ok(registry
            .send_as("admin", "PUT /mode", &mode("READONLY"))
            .await),
        mode("READONLY")
    );
    assert_eq!(
        registry.get("/mode/scans?defaultToGlobal=true").await,
        mode("READONLY")
    );
    assert_eq!(registry.register("scans", &strings(&["a"])).await, 1);
    refused(
        registry.try_register("scans", &strings(&["b"])).await,
        42205,
        "read-only",
    );
    refused(
        registry.call("DELETE /subjects/scans").await,
        42205,
        "read-only",
    );
    let full = json!({"compatibility": "FULL"});
    refused(
        registry.send("PUT /config/scans", &full).await,
        42205,
        "read-only",
    );
    ok(registry.send("PUT /mode/scans", &mode("READWRITE")).await);
    registry.register("scans", &strings(&["b"])).await;
    ok(registry
        .send_as("admin", "PUT /mode", &mode("READONLY_OVERRIDE"))
        .await);
    refused(
        registry.try_register("scans", &strings(&["c"])).await,
        42205,
        "read-only",
    );
    ok(registry.send_as("admin", "DELETE /mode", &full).await);
    assert_eq!(
        ok(registry.call("DELETE /mode/scans").await),
        mode("READWRITE")
    );
    assert_eq!(registry.get("/mode").await, mode("READWRITE"));
}

fn imported(body: Value, id: i64, version: i64) -> Value {
    with(with(body, "id", id), "version", version)
}

async fn an_import_keeps_ids_and_versions_and_can_be_run_again(database: TestDatabase) {
    let registry = Registry::start(database).await;
    let (int, text) = (avro(&json!("int")), avro(&json!("string")));
    registry.register("own", &strings(&["a"])).await;
    refused(
        registry
            .try_register("scans", &imported(int.clone(), 7, 3))
            .await,
        42205,
        "not in import mode",
    );
    let import = json!({"mode": "IMPORT"});
    refused(
        registry.send_as("admin", "PUT /mode", &import).await,
        42205,
        "force=true",
    );
    ok(registry
        .send_as("admin", "PUT /mode?force=True", &import)
        .await);

    let bring = async |subject: &str, body: Value| {
        let line = format!("POST /subjects/{subject}/versions?team=payments");
        registry.send_as("platform", &line, &body).await
    };
    for run in 0..2 {
        for (subject, schema, id, version) in [
            ("scans", &text, 90, 5),
            ("scans", &int, 7, 3),
            ("twin", &int, 8, 1),
        ] {
            assert_eq!(
                ok(bring(subject, imported(schema.clone(), id, version)).await)["id"],
                id
            );
        }
        assert_eq!(
            registry.call("DELETE /subjects/scans/versions/3").await.0,
            [200, 404][run]
        );
    }
    assert_eq!(
        registry.get("/subjects/scans/versions?deleted=true").await,
        json!([3, 5])
    );
    assert_eq!(registry.get("/schemas/ids/7").await, int);
    assert_eq!(registry.get("/schemas/ids/8").await, int);
    refused(bring("scans", strings(&["b"])).await, 42205, "its `id`");
    refused(
        bring("scans", imported(strings(&["b"]), 1, 6)).await,
        42205,
        "id 1 stands for another",
    );
    refused(
        bring("scans", imported(strings(&["b"]), 91, 5)).await,
        42205,
        "Version 5",
    );
    refused(
        bring("scans", imported(strings(&["b"]), 1 << 31, 6)).await,
        42205,
        "four bytes",
    );

    ok(registry.send_as("admin", "DELETE /mode", &import).await);
    assert_eq!(registry.register("twin", &int).await, 8);
    assert_eq!(registry.register("scans", &avro(&json!("bytes"))).await, 91);
    assert_eq!(
        registry.get("/subjects/scans/versions").await,
        json!([5, 6])
    );
}

async fn ids_go_on_after_an_import_has_taken_the_last(database: TestDatabase) {
    let registry = Registry::start(database).await;
    ok(registry
        .send("PUT /mode/scans", &json!({"mode": "IMPORT"}))
        .await);
    registry
        .register("scans", &imported(strings(&["a"]), i32::MAX.into(), 1))
        .await;
    assert_eq!(registry.register("others", &strings(&["b"])).await, 1);
    assert_eq!(registry.register("others", &strings(&["c"])).await, 2);
}
