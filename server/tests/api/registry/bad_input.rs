//! What is refused, and how.

use super::*;

testing::on_both_databases!(
    each_fault_has_confluents_code_and_leaves_nothing,
    any_name_can_be_a_subject,
);

async fn each_fault_has_confluents_code_and_leaves_nothing(database: TestDatabase) {
    let registry = Registry::start(database).await;
    registry.register("scans", &strings(&["a"])).await;
    let events = registry
        .api
        .company
        .catalog
        .audit()
        .last_event()
        .await
        .unwrap();
    let typed = |kind: &str, text: &str| json!({"schemaType": kind, "schema": text});
    let deep = format!(
        "{}\"int\"{}",
        r#"{"type":"array","items":"#.repeat(5000),
        "}".repeat(5000)
    );
    let own = json!([{"name": "Parcel", "subject": "new", "version": 1}]);
    for (body, words) in [
        (json!({}), "`schema` is missing"),
        (json!({"schema": {"type": "int"}}), "`schema` is wrong"),
        (typed("AVRO", "{\n\"type\": }"), "line 2"),
        (typed("AVRO", r#""Unknown""#), "Unknown"),
        (typed("AVRO", &deep), "deep"),
        (
            typed("AVRO", &format!("\"{}\"", "x".repeat(9 << 20))),
            "too large",
        ),
        (typed("AVRO", "\"int\0\""), "NUL"),
        (typed("XML", "<a/>"), "XML"),
        (
            typed(
                "PROTOBUF",
                "syntax = \"proto3\";\nmessage A { string a = ; }",
            ),
            "line 2",
        ),
        (
            typed("PROTOBUF", "syntax = \"proto3\"; import \"Cargo.toml\";"),
            "Cargo.toml",
        ),
        (typed("JSON", r#"{"$ref": "other.json"}"#), "other.json"),
        (with(referring(), "references", own), "does not exist"),
        (
            with(referring(), "references", json!([{"name": "Scan"}])),
            "references[0]",
        ),
    ] {
        refused(registry.try_register("new", &body).await, 42201, words);
    }
    let long = format!("POST /subjects/{}/versions", "x".repeat(501));
    for (line, code, words) in [
        (
            "GET /subjects/new/versions/1",
            40401,
            "Subject 'new' not found",
        ),
        ("POST /subjects/new", 40401, "not found"),
        (
            "GET /subjects/scans/versions/9",
            40402,
            "Version 9 not found",
        ),
        (
            "POST /compatibility/subjects/scans/versions/9",
            40402,
            "Version 9",
        ),
        ("GET /schemas/ids/9", 40403, "Schema 9 not found"),
        ("GET /schemas/ids/nine", 40403, "nine"),
        ("GET /subjects/scans/versions/0", 42202, "`0`"),
        ("DELETE /subjects/scans/versions/first", 42202, "`first`"),
        ("PUT /config/scans", 42203, "FULL_TRANSITIVE"),
        ("PUT /mode/scans", 42204, "READONLY"),
        ("POST /subjects/a%00b/versions", 42208, "control character"),
        ("POST /subjects/%FF/versions", 42208, "UTF-8"),
        (long.as_str(), 42208, "500 characters"),
        ("GET /subjects?limit=many", 400, "`limit`"),
        ("GET /associations/resources/-/scans", 404, "no route"),
        ("PUT /subjects", 405, "PUT"),
    ] {
        refused(registry.send(line, &strings(&["b"])).await, code, words);
    }
    let post = |body: String| {
        exchange(
            registry
                .request("payments", "POST /subjects/new/versions")
                .body(body),
        )
    };
    refused(post("{\"schema\": ".to_owned()).await, 400, "not JSON");
    refused(post(" ".repeat(17 << 20)).await, 413, "16 MiB");
    let bare = || {
        registry
            .http
            .get(format!("{}/registry/subjects", registry.api.origin))
    };
    refused(exchange(bare()).await, 40101, "Send a token");
    refused(
        exchange(bare().bearer_auth("cst_wrong")).await,
        40101,
        "unknown",
    );
    assert_eq!(
        registry
            .api
            .company
            .catalog
            .audit()
            .last_event()
            .await
            .unwrap(),
        events
    );
    assert_eq!(registry.get("/subjects").await, json!(["scans"]));
}

async fn any_name_can_be_a_subject(database: TestDatabase) {
    let registry = Registry::start(database).await;
    for name in [
        "common/depot.proto",
        "eu:scans",
        " two words ",
        "посылки-包裹",
        "50%+?#'",
    ] {
        let path = catalog::links::encode(name);
        registry.register(&path, &strings(&["a"])).await;
        registry.set_level(&path, "FULL").await;
        let latest = registry
            .get(&format!("/subjects/{path}/versions/latest"))
            .await;
        assert_eq!(latest["subject"], name);
        assert_eq!(
            registry
                .get(&format!("/subjects?subjectPrefix={path}"))
                .await,
            json!([name])
        );
    }
}
