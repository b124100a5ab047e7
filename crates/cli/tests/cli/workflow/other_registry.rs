//! A stand-in for somebody else's registry, which answers from a table.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::Request;
use axum::http::StatusCode;
use serde_json::{Value, json};

use super::Office;

pub const PREFIX: &str = "/apis/ccompat/v7";
/// `reader:hunter2`.
pub const BASIC: &str = "Basic cmVhZGVyOmh1bnRlcjI=";

#[derive(Default)]
pub struct State {
    /// By path, with the query or without. A number is a status that is given once.
    pub answers: HashMap<String, Value>,
    /// The method, the target and the authorisation of each request.
    pub requests: Vec<[String; 3]>,
}

pub struct OtherRegistry {
    host: String,
    pub state: Arc<Mutex<State>>,
}

impl Office {
    /// Returns its URL.
    pub(super) fn serve(&self, router: axum::Router) -> String {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0");
        let listener = self.runtime.block_on(listener).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        (self.runtime).spawn(async { axum::serve(listener, router).await });
        url
    }
}

impl OtherRegistry {
    pub fn start(office: &Office, answers: Value) -> Self {
        let state = Arc::new(Mutex::new(State {
            answers: serde_json::from_value(answers).unwrap(),
            ..State::default()
        }));
        let shared = state.clone();
        let router = axum::Router::new().fallback(async move |request: Request| {
            let (status, body) = shared.lock().unwrap().answer(&request);
            (StatusCode::from_u16(status).unwrap(), axum::Json(body))
        });
        let host = office.serve(router).replace("http://", "");
        Self { host, state }
    }

    pub fn bare_url(&self) -> String {
        format!("http://{}{PREFIX}", self.host)
    }

    pub fn url(&self) -> String {
        format!("http://reader:hunter2@{}{PREFIX}", self.host)
    }

    pub fn set(&self, path: &str, answer: Value) {
        self.state
            .lock()
            .unwrap()
            .answers
            .insert(path.to_owned(), answer);
    }
}

impl State {
    fn answer(&mut self, request: &Request) -> (u16, Value) {
        let header = request.headers().get("authorization");
        let authorization = header.map_or("", |value| value.to_str().unwrap());
        let target = request.uri().to_string().replacen(PREFIX, "", 1);
        self.requests.push([
            request.method().to_string(),
            target.clone(),
            authorization.to_owned(),
        ]);
        if ![BASIC, "Bearer hunter2"].contains(&authorization) {
            return (401, json!({"error_code": 401, "message": "Unauthorized"}));
        }
        let path = target.split('?').next().unwrap();
        match self
            .answers
            .get(&target)
            .or(self.answers.get(path))
            .cloned()
        {
            Some(Value::Number(status)) => {
                self.answers.remove(&target);
                (
                    status.as_u64().unwrap() as u16,
                    json!({"message": "Not now, reader:hunter2"}),
                )
            }
            Some(answer) => (200, answer),
            None => (
                404,
                json!({"error_code": 40401, "message": "Subject not found."}),
            ),
        }
    }
}
