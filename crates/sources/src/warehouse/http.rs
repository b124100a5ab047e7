//! Requests to a warehouse's API. They follow no redirect, which could lead a credential elsewhere.

use std::error::Error;
use std::time::Duration;

use reqwest::{Certificate, Client, Method, RequestBuilder, StatusCode, redirect};
use serde_json::Value;
use tokio::runtime::Runtime;
use url::{Host, Url};

use super::{Address, Fault};
use crate::cause;
use crate::driver::CONNECT_TIMEOUT;

/// No request waits for a query to end.
const TIMEOUT: Duration = Duration::from_secs(120);
const PAUSES: [u64; 4] = [100, 400, 1600, 6400];

pub struct Http {
    client: Client,
    runtime: Option<Runtime>,
    base: Url,
}

pub struct Reply {
    pub status: StatusCode,
    /// An answer that is not JSON is a text.
    pub body: Value,
}

impl Http {
    /// `ca` is a PEM file with the authority to trust.
    pub fn new(base: &str, ca: Option<String>) -> Result<Self, Fault> {
        let base = Url::parse(base)
            .ok()
            .filter(|url| url.scheme().starts_with("http"));
        let base = base.ok_or_else(|| Fault::Unreachable("its address is not a URL".into()))?;
        #[allow(
            deprecated,
            reason = "ring is the provider that the whole workspace builds"
        )]
        rustls::crypto::ring::default_provider()
            .install_default()
            .ok();
        let mut builder = Client::builder()
            .redirect(redirect::Policy::none())
            .user_agent(concat!("countersign/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(TIMEOUT);
        if is_local(&base) {
            builder = builder.no_proxy();
        }
        if let Some(path) = ca {
            let certificates = Certificate::from_pem_bundle(read_file(&path)?.as_bytes());
            builder = builder.tls_certs_only(certificates.map_err(|error| lost(&error))?);
        } else if base.scheme() == "http" {
            // Plain HTTP must work in a container that has no certificates.
            builder = builder.tls_certs_only([]);
        }
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        Ok(Self {
            client: builder.build().map_err(|error| lost(&error))?,
            runtime: Some(runtime.map_err(|error| lost(&error))?),
            base,
        })
    }

    /// At the URL's host, with its setting `ca`.
    pub fn at(address: &Address, has_tls: bool, port: Option<u16>) -> Result<Self, Fault> {
        let scheme = if has_tls { "https" } else { "http" };
        let port = port.map_or(String::new(), |port| format!(":{port}"));
        Self::new(
            &format!("{scheme}://{}{port}", address.host),
            address.setting("ca"),
        )
    }

    /// Each step is escaped, and added to the base.
    pub fn request(
        &self,
        method: Method,
        steps: &[&str],
        query: &[(&str, &str)],
    ) -> RequestBuilder {
        let mut url = self.base.clone();
        if let (Ok(mut path), false) = (url.path_segments_mut(), steps.is_empty()) {
            path.pop_if_empty().extend(steps);
        }
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        self.client.request(method, url)
    }

    /// For a link in an answer. Only its path and query count, so it cannot lead to another host.
    pub fn follow(&self, method: Method, link: &str) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(link) = self.base.join(link) {
            url.set_path(link.path());
            url.set_query(link.query());
        }
        self.client.request(method, url)
    }

    pub fn send(&self, request: RequestBuilder) -> Result<Reply, Fault> {
        self.block_on(exchange(request))
    }

    /// A few at a time. The replies are in the order of the requests.
    pub fn send_all(&self, requests: Vec<RequestBuilder>) -> Result<Vec<Reply>, Fault> {
        use futures::{StreamExt, TryStreamExt};
        let replies = futures::stream::iter(requests).map(exchange).buffered(8);
        self.block_on(replies.try_collect())
    }

    /// Once, and whatever comes of it: the query has failed already.
    pub fn cancel(&self, request: RequestBuilder) {
        let request = request.timeout(Duration::from_secs(4));
        self.block_on(async { request.send().await.ok() });
    }

    fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        let runtime = self.runtime.as_ref();
        runtime.expect("it is there until the drop").block_on(work)
    }
}

impl Drop for Http {
    /// A name that is still being looked up must not be waited for.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// Asks again while the server is busy, or has closed an idle connection.
async fn exchange(request: RequestBuilder) -> Result<Reply, Fault> {
    let mut pauses = PAUSES.into_iter();
    loop {
        let unsendable =
            || Fault::Unreachable("a setting has a character that HTTP forbids".into());
        let copy = request.try_clone().ok_or_else(unsendable)?;
        let reply = async {
            let response = copy.send().await?;
            let (status, bytes) = (response.status(), response.bytes().await?);
            let text = |_| String::from_utf8_lossy(&bytes).into();
            let body = serde_json::from_slice(&bytes).unwrap_or_else(text);
            Ok::<_, reqwest::Error>(Reply { status, body })
        };
        let reply = reply.await;
        let is_passing = match &reply {
            Ok(reply) => matches!(reply.status.as_u16(), 429 | 502..=504),
            Err(error) => !error.is_connect() && !error.is_timeout(),
        };
        match pauses.next().filter(|_| is_passing) {
            Some(millis) => tokio::time::sleep(Duration::from_millis(millis)).await,
            None => return reply.map_err(|error| lost(&error.without_url())),
        }
    }
}

impl Reply {
    /// The status, with the server's own words unless they are a web page.
    pub fn complaint(&self) -> String {
        let body = &self.body;
        let places = [
            &body["error"]["message"],
            &body["error_description"],
            &body["message"],
            &body["error"],
            body,
        ];
        let words = places
            .into_iter()
            .find_map(Value::as_str)
            .unwrap_or("")
            .trim();
        match words.is_empty() || words.starts_with('<') {
            true => format!("it answered {}", self.status),
            false => format!("{words} (HTTP {})", self.status.as_u16()),
        }
    }

    /// The body of a success.
    pub fn json(self) -> Result<Value, Fault> {
        match self.status.is_success() {
            true if self.body.is_object() => Ok(self.body),
            true => Err(Fault::Unreachable("its answer is not JSON".into())),
            false => Err(Fault::Unreachable(self.complaint())),
        }
    }
}

/// This machine, or its cloud's metadata server.
pub fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_link_local(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        _ => matches!(
            url.host_str(),
            Some("localhost" | "metadata.google.internal")
        ),
    }
}

fn lost(error: &(dyn Error + 'static)) -> Fault {
    let root = std::iter::successors(Some(error), |error| (*error).source()).last();
    Fault::Unreachable(cause(&root.unwrap_or(error)))
}

/// The error does not quote what may be a key that was given in place of its file's name.
pub fn read_file(path: &str) -> Result<String, Fault> {
    let text = std::fs::read_to_string(path);
    let text = text.map(|text| text.trim_start_matches('\u{feff}').to_owned());
    text.map_err(|error| match path.contains(['\n', '{']) {
        true => Fault::Unreachable("a setting holds a key where a file's name belongs".into()),
        false => Fault::Unreachable(format!("cannot read `{path}`: {}", cause(&error))),
    })
}

/// Empty unless it is a text.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

/// Empty unless it is an array.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn cell(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

/// From an array of arrays.
pub fn rows(value: &Value) -> impl Iterator<Item = crate::Row> {
    items(value)
        .iter()
        .map(|row| items(row).iter().map(cell).collect())
}
