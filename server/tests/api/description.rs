//! The OpenAPI document is complete, and the router does what it says.

use std::collections::HashSet;

use reqwest::Method;
use serde_json::Value;
use testing::TestDatabase;

use crate::client::{Api, send};

testing::on_both_databases!(
    the_router_agrees_with_the_document,
    every_operation_is_described
);

const METHODS: [&str; 5] = ["get", "post", "put", "delete", "patch"];

async fn document(api: &Api) -> Value {
    api.get("nobody", "/openapi.json").await.json(200)
}

async fn the_router_agrees_with_the_document(database: TestDatabase) {
    let api = Api::with_proposal(database).await;
    let document = document(&api).await;
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.len() > 40);
    for (template, item) in paths.iter().filter(|(path, _)| !path.ends_with(".json")) {
        let fill = |part: &str| if part.starts_with('{') { "1" } else { part }.to_owned();
        let path = Vec::from_iter(template.split('/').map(fill)).join("/");
        let path = path
            .strip_prefix("/api/v1")
            .unwrap()
            .replace("/contracts/1", "/contracts/orders")
            .replace("/teams/1", "/teams/fraud");
        for name in METHODS {
            let method = Method::from_bytes(name.to_uppercase().as_bytes()).unwrap();
            let call = |who| send(api.request(who, method.clone(), &path).body("{}"));
            if item.get(name).is_none() {
                call("admin").await.problem(405, "does not take");
                continue;
            }
            call("nobody").await.problem(401, "token");
            // Each answer is held against the document as it arrives.
            for who in ["marketing", "payments", "admin"] {
                let reply = call(who).await;
                assert!(
                    reply.headers.contains_key("countersign-version"),
                    "{name} {path}"
                );
            }
        }
    }
}

async fn every_operation_is_described(database: TestDatabase) {
    let document = document(&Api::start(database).await).await;
    let has = |value: &Value, key: &str| value[key].as_str().is_some_and(|text| !text.is_empty());
    let tags = crate::client::each(&document["tags"], "name");
    let mut ids = HashSet::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            assert!(
                has(operation, "summary") && ids.insert(&operation["operationId"]),
                "{method} {path}"
            );
            assert!(
                tags.as_array().unwrap().contains(&operation["tags"][0]),
                "{method} {path}"
            );
            let parameters = operation["parameters"]
                .as_array()
                .cloned()
                .unwrap_or_default();
            let in_path = parameters
                .iter()
                .filter(|parameter| parameter["in"] == "path");
            assert_eq!(
                in_path.count(),
                path.matches('{').count(),
                "{method} {path}"
            );
            for described in parameters
                .iter()
                .chain(operation["responses"].as_object().unwrap().values())
            {
                assert!(
                    has(described, "description"),
                    "{method} {path}: {described}"
                );
            }
        }
    }
    for reference in document.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(
            document.pointer(pointer).is_some(),
            "{pointer} leads nowhere"
        );
    }
}
