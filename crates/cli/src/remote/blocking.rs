//! Requests to other people's services, from any thread.

use std::error::Error;

use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder, StatusCode};
use tokio::runtime::{Builder, Runtime};

use super::{cannot_start, client_builder};
use crate::failure::{Failure, root_cause};

const MAX_ANSWER_BYTES: usize = 64 << 20;

pub struct Http {
    pub client: Client,
    pub runtime: Runtime,
    /// What a message calls the other side.
    origin: String,
}

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Http {
    pub fn to(url: &str) -> Result<Self, Failure> {
        Self::new(url, client_builder(url))
    }

    /// For an address that only this machine has.
    pub fn without_proxy(url: &str) -> Result<Self, Failure> {
        Self::new(url, client_builder(url).no_proxy())
    }

    fn new(url: &str, client: reqwest::ClientBuilder) -> Result<Self, Failure> {
        let runtime = (Builder::new_multi_thread().worker_threads(1))
            .enable_all()
            .build();
        let origin = url::Url::parse(url).map(|url| url.origin().ascii_serialization());
        Ok(Self {
            client: client.build().map_err(|error| cannot_start(&error))?,
            runtime: runtime.map_err(|error| cannot_start(&error))?,
            origin: origin.unwrap_or_default(),
        })
    }

    pub fn send(&self, request: RequestBuilder) -> Result<Answer, Failure> {
        self.runtime.block_on(exchange(request)).map_err(|error| {
            let (origin, cause) = (&self.origin, root_cause(&*error));
            Failure::new(format!("cannot reach {origin}: {cause}"))
        })
    }
}

async fn exchange(request: RequestBuilder) -> Result<Answer, Box<dyn Error>> {
    let sent = request.send().await;
    let (mut response, mut body) = (sent.map_err(reqwest::Error::without_url)?, Vec::new());
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_ANSWER_BYTES {
            return Err("its answer is over 64 MB".into());
        }
    }
    Ok(Answer {
        status: response.status(),
        headers: std::mem::take(response.headers_mut()),
        body,
    })
}
