//! Calls to a registry that speaks Confluent's API: Countersign's own, or another.

mod address;
pub mod copy;
mod schemas;

use std::error::Error;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use address::SubjectUrl;
use address::{Address, Credentials};
pub use schemas::Whole;

use crate::failure::{Failure, root_cause};
use crate::remote::http_client;

const MEDIA_TYPE: &str = "application/vnd.schemaregistry.v1+json";
const MAX_ANSWER_BYTES: usize = 64 << 20;
/// The waits before a busy registry is asked again, in milliseconds.
const RETRIES: [u64; 4] = [100, 400, 1500, 4000];
const KEPT_IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub struct Registry {
    address: Address,
    client: Client,
    runtime: tokio::runtime::Runtime,
}

/// A registry's no.
#[derive(Deserialize)]
pub struct Refusal {
    #[serde(skip)]
    pub status: u16,
    #[serde(default)]
    pub message: String,
}

pub fn encoded(name: &str) -> String {
    utf8_percent_encode(name, KEPT_IN_A_NAME).to_string()
}

impl Registry {
    /// That of the server that the environment or the login file names.
    pub fn own() -> Result<Self, Failure> {
        Self::new(Address::own()?)
    }

    pub fn at(url: &str) -> Result<Self, Failure> {
        Self::new(Address::parse(url)?)
    }

    fn new(address: Address) -> Result<Self, Failure> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build();
        Ok(Self {
            client: http_client(&address.url)?,
            runtime: runtime.map_err(|error| Failure::new(format!("cannot start: {error}")))?,
            address,
        })
    }

    /// Without credentials.
    pub fn url(&self) -> &str {
        &self.address.url
    }

    /// `None` if it is not there.
    pub fn find<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, Failure> {
        match self.call(Method::GET, path, None)? {
            Ok(found) => Ok(Some(found)),
            Err(Refusal { status: 404, .. }) => Ok(None),
            Err(refusal) => Err(self.refused(path, &refusal)),
        }
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        let reply = self.call(Method::GET, path, None)?;
        reply.map_err(|refusal| self.refused(path, &refusal))
    }

    fn refused(&self, path: &str, refusal: &Refusal) -> Failure {
        let (url, path) = (self.url(), path.split('?').next().unwrap_or(path));
        Failure::new(format!(
            "{url}{path} answered {}: {}",
            refusal.status, refusal.message
        ))
    }

    /// `path` is encoded, and may have a query.
    pub fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Result<T, Refusal>, Failure> {
        let url = self.url();
        // A URL resolves these as folders however they are encoded, so another route would answer.
        if path
            .split(['/', '?'])
            .any(|segment| matches!(segment, "." | ".."))
        {
            return Err(Failure::new(
                "a subject named `.` or `..` cannot be put in a URL",
            ));
        }
        let mut waits = RETRIES.into_iter();
        let (status, answer) = loop {
            let exchange = self
                .runtime
                .block_on(exchange(self.request(&method, path, body)));
            let unreachable = |error: Box<dyn Error>| {
                Failure::new(format!("cannot reach {url}: {}", root_cause(&*error)))
            };
            let (status, answer) = exchange.map_err(unreachable)?;
            match (status.as_u16(), waits.next()) {
                (429 | 502..=504, Some(wait)) => std::thread::sleep(Duration::from_millis(wait)),
                _ => break (status, answer),
            }
        };
        let foreign = || {
            Failure::new(format!("the answer of {url} ({status}) is not a schema registry's")).hint(
                "use the address that Kafka clients have as schema.registry.url; Countersign's ends in /registry, and Apicurio's in /apis/ccompat/v7",
            )
        };
        if status.is_success() {
            return serde_json::from_slice(&answer)
                .map(Ok)
                .map_err(|_| foreign());
        }
        if status == StatusCode::UNAUTHORIZED {
            return Err(self.address.not_accepted());
        }
        let refusal: Refusal = serde_json::from_slice(&answer).map_err(|_| foreign())?;
        Ok(Err(Refusal {
            status: status.as_u16(),
            message: self.address.without_secret(&refusal.message),
        }))
    }

    fn request(&self, method: &Method, path: &str, body: Option<&Value>) -> RequestBuilder {
        let mut request = self
            .client
            .request(method.clone(), format!("{}{path}", self.url()));
        request = request.header(ACCEPT, format!("{MEDIA_TYPE}, application/json"));
        if let Some(body) = body {
            request = request
                .header(CONTENT_TYPE, MEDIA_TYPE)
                .body(body.to_string());
        }
        match &self.address.credentials {
            Credentials::None => request,
            Credentials::Basic(user, password) => request.basic_auth(user, Some(password)),
            Credentials::Bearer(token) | Credentials::Own(token) => request.bearer_auth(token),
        }
    }
}

async fn exchange(request: RequestBuilder) -> Result<(StatusCode, Vec<u8>), Box<dyn Error>> {
    let (mut response, mut answer) = (request.send().await?, Vec::new());
    while let Some(chunk) = response.chunk().await? {
        answer.extend_from_slice(&chunk);
        if answer.len() > MAX_ANSWER_BYTES {
            return Err("its answer is over 64 MB".into());
        }
    }
    Ok((response.status(), answer))
}
