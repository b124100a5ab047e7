//! The schema registry, called as Confluent's clients call it.

mod annotations;
mod bad_input;
mod clients;
mod deleting;
mod protocol;
mod replicas;
mod settings;

use reqwest::Method;
use serde_json::{Value, json};
use testing::{ServerProcess, TestDatabase};

use crate::client::Api;

const MEDIA_TYPE: &str = "application/vnd.schemaregistry.v1+json";

/// The status and the body.
type Reply = (u16, Value);

struct Registry {
    api: Api,
    http: reqwest::Client,
}

async fn exchange(request: reqwest::RequestBuilder) -> Reply {
    let response = request.send().await.expect("an answer arrives");
    assert_eq!(response.headers()["content-type"], MEDIA_TYPE);
    let status = response.status().as_u16();
    let text = response.text().await.unwrap();
    (status, serde_json::from_str(&text).unwrap_or(json!(text)))
}

impl Registry {
    async fn start(database: TestDatabase) -> Self {
        Self {
            api: Api::start(database).await,
            http: testing::http_client(),
        }
    }

    /// `line` is as in `GET /subjects`, and `who` is a team or `admin`.
    fn request(&self, who: &str, line: &str) -> reqwest::RequestBuilder {
        let (method, path) = line.split_once(' ').unwrap();
        let url = format!("{}/registry{path}", self.api.origin);
        let request = self.http.request(method.parse::<Method>().unwrap(), url);
        request.basic_auth(
            "anyone",
            Some(match who {
                "admin" => ServerProcess::ADMIN_TOKEN,
                team => self.api.company.token(team),
            }),
        )
    }

    async fn send_as(&self, who: &str, line: &str, body: &Value) -> Reply {
        let request = self.request(who, line).header("content-type", MEDIA_TYPE);
        exchange(request.body(body.to_string())).await
    }

    async fn send(&self, line: &str, body: &Value) -> Reply {
        self.send_as("payments", line, body).await
    }

    async fn call(&self, line: &str) -> Reply {
        exchange(self.request("payments", line)).await
    }

    async fn get(&self, path: &str) -> Value {
        ok(self.call(&format!("GET {path}")).await)
    }

    async fn try_register(&self, subject: &str, body: &Value) -> Reply {
        self.send(&format!("POST /subjects/{subject}/versions"), body)
            .await
    }

    /// Returns the id.
    async fn register(&self, subject: &str, body: &Value) -> i64 {
        ok(self.try_register(subject, body).await)["id"]
            .as_i64()
            .unwrap()
    }

    async fn set_level(&self, subject: &str, level: &str) {
        let body = json!({"compatibility": level});
        assert_eq!(
            ok(self.send(&format!("PUT /config/{subject}"), &body).await),
            body
        );
    }
}

/// The body, without the GUID, which is random.
#[track_caller]
fn ok((status, mut body): Reply) -> Value {
    assert_eq!(status, 200, "{body}");
    if let Some(keys) = body.as_object_mut() {
        keys.remove("guid");
    }
    body
}

/// An error with this code, the status that it starts with, and these words.
#[track_caller]
fn refused((status, body): Reply, code: u32, words: &str) {
    assert_eq!(body["error_code"], code, "{body}");
    assert_eq!(status.to_string(), code.to_string()[..3]);
    assert!(
        body["message"].as_str().unwrap().contains(words),
        "no `{words}` in {body}"
    );
}

fn avro(schema: &Value) -> Value {
    json!({"schema": schema.to_string()})
}

fn record(fields: &[Value]) -> Value {
    avro(&json!({"type": "record", "name": "Scan", "fields": fields}))
}

/// A record of strings with defaults, so that any can follow any other.
fn strings(names: &[&str]) -> Value {
    let field = |name: &&str| json!({"name": name, "type": "string", "default": ""});
    record(&Vec::from_iter(names.iter().map(field)))
}

fn with(mut body: Value, key: &str, value: impl Into<Value>) -> Value {
    body[key] = value.into();
    body
}

/// A record that holds version 1 of the subject `scans`.
fn referring() -> Value {
    let fields = json!([{"name": "scan", "type": "Scan"}]);
    let parcel = avro(&json!({"type": "record", "name": "Parcel", "fields": fields}));
    with(
        parcel,
        "references",
        json!([{"name": "Scan", "subject": "scans", "version": 1}]),
    )
}
