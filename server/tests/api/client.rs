//! A server on a loopback port, and calls to it.

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use testing::{Company, Orders, TestDatabase};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

pub const PUBLIC_URL: &str = "https://contracts.example.com";
const ADMIN_TOKEN: &str = "the-admin-token-of-the-tests";

pub struct Api {
    pub company: Company,
    pub origin: String,
    http: reqwest::Client,
    server: JoinHandle<std::io::Result<()>>,
}

impl Api {
    pub async fn start(database: TestDatabase) -> Self {
        let company = Company::new(database).await;
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let settings = server::Settings {
            public_url: PUBLIC_URL.to_owned(),
            admin_token: Some(ADMIN_TOKEN.to_owned()),
            ..server::Settings::default()
        };
        let catalog = company.catalog.clone();
        let serving = server::serve(listener, catalog, settings, std::future::pending());
        #[allow(
            deprecated,
            reason = "the tests speak no TLS, but the client needs a provider"
        )]
        rustls::crypto::ring::default_provider()
            .install_default()
            .ok();
        Self {
            company,
            origin,
            http: reqwest::Client::builder().no_proxy().build().unwrap(),
            server: tokio::spawn(serving),
        }
    }

    /// `orders` 1.0.0, of which finance reads `total` and fraud reads `note`.
    pub async fn with_orders(database: TestDatabase) -> Self {
        let api = Self::start(database).await;
        api.company
            .publish(Orders::new("1.0.0", &["id", "total", "note"]))
            .await;
        api.company.subscribe("finance", &["total"]).await;
        api.company.subscribe("fraud", &["note"]).await;
        api
    }

    /// Proposal 1 drops `note`, so fraud is asked.
    pub async fn with_proposal(database: TestDatabase) -> Self {
        let api = Self::with_orders(database).await;
        api.company.publish(without_note()).await;
        api
    }

    /// `who` is a team, `admin`, `nobody`, or a token itself.
    pub fn request(&self, who: &str, method: Method, path: &str) -> RequestBuilder {
        let request = self
            .http
            .request(method, format!("{}/api/v1{path}", self.origin));
        match who {
            "nobody" => request,
            "admin" => request.bearer_auth(ADMIN_TOKEN),
            token if token.len() > 20 => request.bearer_auth(token),
            team => request.bearer_auth(self.company.token(team)),
        }
    }

    pub async fn get(&self, who: &str, path: &str) -> Reply {
        send(self.request(who, Method::GET, path)).await
    }

    pub async fn delete(&self, who: &str, path: &str) -> Reply {
        send(self.request(who, Method::DELETE, path)).await
    }

    /// Sends no Content-Type.
    pub async fn post(&self, who: &str, path: &str, body: impl ToString) -> Reply {
        send(self.request(who, Method::POST, path).body(body.to_string())).await
    }

    pub async fn put(&self, who: &str, path: &str, body: impl ToString) -> Reply {
        send(self.request(who, Method::PUT, path).body(body.to_string())).await
    }

    pub async fn answer(&self, who: &str, answer: &str) -> Reply {
        let body = json!({"answer": answer, "comment": "We have looked at it."});
        self.post(who, "/proposals/1/answers", body).await
    }

    pub async fn current_version(&self) -> Value {
        self.get("finance", "/contracts/orders").await.json(200)["version"].take()
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        self.server.abort();
    }
}

pub fn without_note() -> Orders {
    Orders::new("2.0.0", &["id", "total"])
}

pub async fn send(request: RequestBuilder) -> Reply {
    let (client, request) = request.build_split();
    let request = request.unwrap();
    let (method, url) = (request.method().clone(), request.url().clone());
    let response = client.execute(request).await.expect("an answer arrives");
    let reply = Reply {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        body: response.bytes().await.unwrap().to_vec(),
    };
    crate::conformance::check(&client, &method, &url, &reply).await;
    reply
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    #[track_caller]
    pub fn text(&self, status: u16) -> String {
        let text = String::from_utf8_lossy(&self.body).into_owned();
        assert_eq!(self.status, status, "{text}");
        text
    }

    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        serde_json::from_str(&self.text(status)).unwrap()
    }

    /// One key of each item of a list.
    #[track_caller]
    pub fn each(&self, key: &str) -> Value {
        each(&self.json(200)["items"], key)
    }

    /// A problem document whose `detail` holds these words.
    #[track_caller]
    pub fn problem(&self, status: u16, words: &str) -> Value {
        let problem = self.json(status);
        assert_eq!(self.headers[CONTENT_TYPE], "application/problem+json");
        assert_eq!(problem["status"], status);
        assert!(
            problem["title"]
                .as_str()
                .is_some_and(|title| !title.is_empty())
        );
        let detail = problem["detail"].as_str().unwrap();
        assert!(detail.contains(words), "no `{words}` in: {detail}");
        problem
    }
}

#[track_caller]
pub fn each(list: &Value, key: &str) -> Value {
    let items = list.as_array().expect("a list");
    items.iter().map(|item| item[key].clone()).collect()
}
