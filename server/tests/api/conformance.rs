//! Holds every answer that any test gets against the OpenAPI document.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use jsonschema::Validator;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Method, Url};
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::client::Reply;

static DOCUMENT: OnceCell<Value> = OnceCell::const_new();
static VALIDATORS: LazyLock<Mutex<HashMap<String, Arc<Validator>>>> = LazyLock::new(Mutex::default);

pub async fn check(client: &Client, method: &Method, url: &Url, reply: &Reply) {
    // The document describes neither other tools' protocols nor an unknown route or method.
    let is_ours =
        url.path().starts_with("/api/v1/") && reply.headers.contains_key("countersign-version");
    if !is_ours || reply.status == 405 {
        return;
    }
    let document = DOCUMENT
        .get_or_init(async || {
            let request = client.get(url.join("/api/v1/openapi.json").unwrap());
            request.send().await.unwrap().json().await.unwrap()
        })
        .await;
    let call = format!("{method} {} answered {}", url.path(), reply.status);
    let templates = document["paths"].as_object().unwrap().iter();
    let (_, item) = templates
        .filter(|(template, _)| fits(template, url.path()))
        .min_by_key(|(template, _)| template.matches('{').count())
        .unwrap_or_else(|| panic!("{call}, and is not described"));
    let response = &item[method.as_str().to_lowercase()]["responses"][reply.status.to_string()];
    assert!(response.is_object(), "{call}, which is not described");
    let Some(media_type) = reply.headers.get(CONTENT_TYPE) else {
        return assert_eq!(response.get("content"), None, "{call} with no body");
    };
    let media_type = media_type.to_str().unwrap().split(';').next().unwrap();
    let schema = &response["content"][media_type]["schema"];
    assert!(schema.is_object(), "{call} with {media_type}");
    if media_type.ends_with("json") {
        let body = reply.json(reply.status);
        if let Err(fault) = validator(schema, document).validate(&body) {
            panic!("{call}: {fault}, at {}", fault.instance_path());
        }
    }
}

fn fits(template: &str, path: &str) -> bool {
    let mut pairs = template.split('/').zip(path.split('/'));
    template.matches('/').count() == path.matches('/').count()
        && pairs.all(|(wanted, part)| wanted.starts_with('{') || wanted == part)
}

fn validator(schema: &Value, document: &Value) -> Arc<Validator> {
    let mut validators = VALIDATORS.lock().unwrap();
    let build = || {
        let mut schema = schema.clone();
        schema["components"] = document["components"].clone();
        Arc::new(jsonschema::validator_for(&schema).unwrap())
    };
    validators
        .entry(schema.to_string())
        .or_insert_with(build)
        .clone()
}
