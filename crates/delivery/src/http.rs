//! The one HTTP client for calls to addresses that users gave.

use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, Proxy, Response, StatusCode, redirect};
use tokio::net::lookup_host;
use tokio::sync::OnceCell;
use url::Url;

use super::error::root_cause;
use super::{AddressRule, Failure, PrivateAddress};

pub(crate) const MAX_RETRY_AFTER: Duration = Duration::from_secs(60 * 60);

/// A JSON body to post.
pub(crate) struct Request {
    pub(super) headers: Vec<(&'static str, String)>,
    pub(super) body: String,
}

pub(crate) struct HttpClient {
    addresses: AddressRule,
    proxy: Option<Url>,
    /// Built on first use: reading the system's certificates is slow, and may fail.
    client: OnceCell<Client>,
}

impl HttpClient {
    pub(crate) fn new(addresses: AddressRule, proxy: Option<Url>) -> Self {
        Self {
            addresses,
            proxy,
            client: OnceCell::new(),
        }
    }

    /// The body of the answer is never read: it may be endless, or repeat the secret URL.
    pub(crate) async fn post(&self, url: &str, request: Request) -> Result<(), Failure> {
        let url = Url::parse(url).map_err(|_| Failure::for_good("The URL is unreadable."))?;
        let mut call = self.client_for(&url).await?.post(url);
        for (name, value) in request.headers {
            call = call.header(name, value);
        }
        let call = call.header(CONTENT_TYPE, "application/json");
        judge(&call.body(request.body).send().await.map_err(describe)?)
    }

    /// Fails if the URL may not be called.
    pub(crate) async fn client_for(&self, url: &Url) -> Result<&Client, Failure> {
        let checked = self.check(url).await;
        checked.map_err(|refused| Failure::new(refused.to_string()))?;
        let client = self.client.get_or_try_init(async || self.build());
        client.await.map_err(describe)
    }

    async fn check(&self, url: &Url) -> Result<(), PrivateAddress> {
        self.addresses.check_literal(url)?;
        // A proxy looks the name up itself, and may know names that this machine does not.
        if let (Some(_), Some(name)) = (&self.proxy, url.domain())
            && let Ok(mut found) = lookup_host((name, 0)).await
            && found.any(|address| !self.addresses.permits(address.ip()))
        {
            return Err(PrivateAddress);
        }
        Ok(())
    }

    fn build(&self) -> reqwest::Result<Client> {
        let builder = client_builder();
        match &self.proxy {
            Some(proxy) => builder.proxy(Proxy::all(proxy.clone())?).build(),
            None => builder
                .dns_resolver(Resolver(self.addresses.clone()))
                .build(),
        }
    }
}

/// It follows no redirect, and ignores the environment's proxy.
pub(crate) fn client_builder() -> reqwest::ClientBuilder {
    // It fails only if a provider is installed already.
    #[allow(
        deprecated,
        reason = "ring is the provider that the whole workspace builds"
    )]
    rustls::crypto::ring::default_provider()
        .install_default()
        .ok();
    Client::builder()
        .user_agent(concat!("Countersign/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .no_proxy()
}

/// Filters the very answers that are connected to, so a name cannot change after a check.
struct Resolver(AddressRule);

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let rule = self.0.clone();
        Box::pin(async move {
            let found = lookup_host((name.as_str(), 0)).await?;
            let permitted: Vec<_> = found.filter(|address| rule.permits(address.ip())).collect();
            if permitted.is_empty() {
                return Err(PrivateAddress.into());
            }
            Ok(Box::new(permitted.into_iter()) as Addrs)
        })
    }
}

pub(crate) fn describe(error: reqwest::Error) -> Failure {
    let error = error.without_url();
    let cause = root_cause(&error);
    Failure::new(if cause.is::<PrivateAddress>() {
        cause.to_string()
    } else if error.is_dns() {
        "The name of the host was not found.".to_owned()
    } else if error.is_connect() {
        format!("Could not connect: {cause}.")
    } else {
        format!("The call failed: {cause}.")
    })
}

fn judge(response: &Response) -> Result<(), Failure> {
    let status = response.status();
    if status.is_success() {
        return Ok(());
    }
    let hint = match status.as_u16() {
        300..=399 => " Redirects are not followed: give the final URL.",
        401 | 403 | 404 | 410 => " The URL may be wrong or revoked.",
        _ => "",
    };
    let name = status.canonical_reason().unwrap_or("(an unknown status)");
    let seconds = response.headers().get(RETRY_AFTER);
    let seconds = seconds.and_then(|value| value.to_str().ok()?.parse().ok());
    Err(Failure {
        is_final: status == StatusCode::GONE,
        retry_after: Duration::from_secs(seconds.unwrap_or(0)).min(MAX_RETRY_AFTER),
        ..Failure::new(format!("The answer was {} {name}.{hint}", status.as_u16()))
    })
}
