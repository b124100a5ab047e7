//! An HTTP server that stands in for Slack, Teams or a webhook's receiver.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinHandle;

/// The secret part of every URL.
pub const PATH: &str = "/hooks/s3cr3t-t0ken";

#[derive(Debug, Clone)]
pub struct Call {
    pub uri: String,
    pub headers: HeaderMap,
    pub body: String,
}

impl Call {
    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

type Answer = (StatusCode, Vec<(HeaderName, String)>);

struct Shared {
    calls: Mutex<Vec<Call>>,
    /// `None` keeps callers waiting.
    answer: watch::Sender<Option<Answer>>,
}

pub struct Receiver {
    pub port: u16,
    shared: Arc<Shared>,
    server: JoinHandle<()>,
}

impl Receiver {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let shared = Arc::new(Shared {
            calls: Mutex::default(),
            answer: watch::Sender::new(Some((StatusCode::OK, Vec::new()))),
        });
        let router = Router::new().fallback(receive).with_state(shared.clone());
        Self {
            port: listener.local_addr().unwrap().port(),
            shared,
            server: tokio::spawn(async { axum::serve(listener, router).await.unwrap() }),
        }
    }

    pub fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(&self) -> String {
        format!("http://{}{PATH}", self.host())
    }

    pub fn answer(&self, status: u16) {
        self.answer_with(status, &[]);
    }

    pub fn answer_with(&self, status: u16, headers: &[(HeaderName, String)]) {
        let answer = (StatusCode::from_u16(status).unwrap(), headers.to_vec());
        self.shared.answer.send_replace(Some(answer));
    }

    /// Takes calls and leaves them unanswered, until an answer is set.
    pub fn hang(&self) {
        self.shared.answer.send_replace(None);
    }

    pub fn calls(&self) -> Vec<Call> {
        self.shared.calls.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn only_call(&self) -> Call {
        let mut calls = self.calls();
        assert_eq!(calls.len(), 1, "{calls:#?}");
        calls.remove(0)
    }

    /// The `type` of each webhook call.
    pub fn types(&self) -> Vec<String> {
        let kind = |call: &Call| call.json()["type"].as_str().unwrap().to_owned();
        self.calls().iter().map(kind).collect()
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.server.abort();
    }
}

/// Repeats the path in its answer, as the error pages of many servers do.
async fn receive(
    State(shared): State<Arc<Shared>>,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> impl IntoResponse {
    let uri = uri.to_string();
    let echo = format!("You called {uri}");
    shared
        .calls
        .lock()
        .unwrap()
        .push(Call { uri, headers, body });
    let mut answers = shared.answer.subscribe();
    let answer = answers.wait_for(Option::is_some).await.unwrap().clone();
    let (status, headers) = answer.unwrap();
    (status, AppendHeaders(headers), echo)
}
