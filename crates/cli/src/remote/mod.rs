//! Calls to a Countersign server.

pub mod blocking;
pub mod commit_status;
pub mod login;
mod problems;
pub mod runs;

use std::error::Error;
use std::io::Read;
use std::time::Duration;

use api::ProblemDocument;
use flate2::Compression;
use flate2::read::GzEncoder;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, HeaderValue, LOCATION};
use reqwest::{Client, Method, StatusCode, redirect};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use problems::{Refusal, warning_problem};

use crate::commands::Answer;
use crate::failure::{Failure, root_cause};
use crate::output;
use login::Login;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const TIMEOUT: Duration = Duration::from_secs(180);

/// The server's yes or no. Anything else, such as no answer at all, is a [`Failure`].
pub type Reply<T> = Result<T, Refusal>;

pub struct Server {
    login: Login,
    authorization: HeaderValue,
    client: Client,
    runtime: tokio::runtime::Runtime,
}

pub struct Call {
    method: Method,
    path: String,
    /// Parts of the query, each encoded.
    query: Vec<String>,
    body: Option<(&'static str, Vec<u8>)>,
    is_gzipped: bool,
}

impl Call {
    /// `segments` follow `/api/v1`, and may hold any text.
    pub fn new(method: Method, segments: &[&str]) -> Self {
        let encode = |segment: &&str| {
            let encoded = utf8_percent_encode(segment, NON_ALPHANUMERIC).to_string();
            format!("/{}", encoded.replace("%2D", "-"))
        };
        Self {
            method,
            path: segments.iter().map(encode).collect(),
            query: Vec::new(),
            body: None,
            is_gzipped: false,
        }
    }

    /// Adds the parameters that are set, and one for each item of a list.
    pub fn query(mut self, parameters: &impl Serialize) -> Self {
        let encoded = serde_html_form::to_string(parameters).expect("the API's queries are flat");
        self.query
            .extend(Some(encoded).filter(|encoded| !encoded.is_empty()));
        self
    }

    pub fn json(mut self, body: &impl Serialize) -> Self {
        let encoded = serde_json::to_vec(body).expect("the API's requests are JSON");
        self.body = Some(("application/json", encoded));
        self
    }

    /// Gzips a large body, for a route that takes that.
    pub fn compressed(mut self) -> Self {
        if let Some((_, body)) = self.body.as_mut().filter(|(_, body)| body.len() > 64 << 10) {
            let mut packed = Vec::new();
            let read = GzEncoder::new(&body[..], Compression::fast()).read_to_end(&mut packed);
            read.expect("memory can be read");
            (*body, self.is_gzipped) = (packed, true);
        }
        self
    }

    pub fn text(mut self, body: &[u8]) -> Self {
        self.body = Some(("text/plain", body.to_vec()));
        self
    }
}

impl Server {
    /// The server that the environment or the login file names.
    pub fn configured() -> Result<Self, Failure> {
        Self::new(Login::current()?)
    }

    pub fn new(login: Login) -> Result<Self, Failure> {
        let mut authorization = HeaderValue::try_from(format!("Bearer {}", login.token))
            .map_err(|_| Failure::new("the token holds characters that no token has"))?;
        authorization.set_sensitive(true);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        Ok(Self {
            client: http_client(&login.url)?,
            login,
            authorization,
            runtime: runtime.map_err(|error| cannot_start(&error))?,
        })
    }

    pub fn ask<T: DeserializeOwned>(&self, call: Call) -> Result<Reply<T>, Failure> {
        match self.send(call)? {
            Ok((status, body)) => serde_json::from_slice(&body)
                .map(Ok)
                .map_err(|_| self.foreign(status)),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    /// For a call whose answer has no body.
    pub fn tell(&self, call: Call) -> Result<Reply<()>, Failure> {
        match self.send(call)? {
            Ok((StatusCode::NO_CONTENT, _)) => Ok(Ok(())),
            Ok((status, _)) => Err(self.foreign(status)),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    /// For a call that answers with the document of this contract.
    pub fn fetch_contract(&self, call: Call, id: &str) -> Result<Reply<Vec<u8>>, Failure> {
        match self.send(call)? {
            Ok((_, body)) if contract::read(&body).is_ok_and(|read| read.contract.id == id) => {
                Ok(Ok(body))
            }
            Ok((status, _)) => Err(self.foreign(status)),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    fn send(&self, call: Call) -> Result<Reply<(StatusCode, Vec<u8>)>, Failure> {
        // A URL resolves these as folders however they are encoded, so another route would answer.
        if let Some(dots) = call
            .path
            .split('/')
            .find(|segment| matches!(*segment, "%2E" | "%2E%2E"))
        {
            return Err(Failure::new(format!(
                "`{}` cannot be a name or an id",
                dots.replace("%2E", ".")
            ))
            .hint("use one with a letter or a digit"));
        }
        let origin = &self.login.url;
        let mut url = format!("{origin}/api/v1{}", call.path);
        if !call.query.is_empty() {
            url = format!("{url}?{}", call.query.join("&"));
        }
        let mut request = self
            .client
            .request(call.method, url)
            .header(AUTHORIZATION, self.authorization.clone());
        if let Some((media_type, body)) = call.body {
            request = request.header(CONTENT_TYPE, media_type).body(body);
        }
        if call.is_gzipped {
            request = request.header(CONTENT_ENCODING, "gzip");
        }
        let exchange = self.runtime.block_on(async {
            let response = request.send().await?;
            let head = (response.status(), response.headers().clone());
            Ok((head, response.bytes().await?))
        });
        let ((status, headers), body) = exchange.map_err(|error: reqwest::Error| {
            Failure::new(format!("cannot reach {origin}: {}", root_cause(&error)))
        })?;
        if status.is_success() {
            return Ok(Ok((status, body.into())));
        }
        if let Some(target) = headers
            .get(LOCATION)
            .and_then(|target| target.to_str().ok())
        {
            let target = self.without_token(target.split('?').next().unwrap_or_default());
            return Err(
                Failure::new(format!("{origin} redirects to {target}")).hint(
                    "use the server's own address, and let /api pass any sign-in in front of it",
                ),
            );
        }
        let text = self.without_token(&String::from_utf8_lossy(&body));
        let refusal = serde_json::from_str(&text).ok();
        let refusal: ProblemDocument = refusal
            .filter(|_| headers.contains_key("countersign-version"))
            .ok_or_else(|| self.foreign(status))?;
        match refusal.status {
            403 | 404 | 409 | 413 | 422 => Ok(Err(refusal.into())),
            401 => Err(Failure::new(format!("{origin} does not accept the token"))
                .hint("check COUNTERSIGN_TOKEN, or run `countersign login` with a new token")),
            _ => Err(Failure::new(format!(
                "{origin} answered {status}: {}",
                refusal.detail
            ))),
        }
    }

    /// A proxy may quote the request's headers in its error.
    fn without_token(&self, text: &str) -> String {
        text.replace(&self.login.token, "[token]")
    }

    fn foreign(&self, status: StatusCode) -> Failure {
        Failure::new(format!(
            "the answer of {} ({status}) is not Countersign's",
            self.login.url
        ))
        .hint("the address is that of the catalog's first page, without /api")
    }
}

pub fn http_client(url: &str) -> Result<Client, Failure> {
    (client_builder(url).build()).map_err(|error| cannot_start(&error))
}

fn client_builder(url: &str) -> reqwest::ClientBuilder {
    #[allow(
        deprecated,
        reason = "ring is the provider that the whole workspace builds"
    )]
    rustls::crypto::ring::default_provider()
        .install_default()
        .ok();
    // A redirect would turn a POST into a GET, or lead to a sign-in page that says 200.
    let mut builder = Client::builder()
        .redirect(redirect::Policy::none())
        .user_agent(concat!("countersign/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(TIMEOUT);
    if !url.starts_with("https:") {
        // Plain HTTP must work in a container that has no certificates.
        builder = builder.tls_certs_only([]);
    }
    builder
}

fn cannot_start(error: &dyn Error) -> Failure {
    Failure::new(format!(
        "cannot start the HTTP client: {}",
        root_cause(error)
    ))
}

/// Prints the lines that `describe` makes of a yes, or tells the refusal.
pub fn conclude<T>(
    reply: Reply<T>,
    describe: impl FnOnce(T) -> Vec<String>,
) -> Result<Answer, Failure> {
    match reply {
        Ok(answer) => output::print_lines(&describe(answer)).map(|()| Answer::Yes),
        Err(refusal) => refused(refusal),
    }
}

/// Tells the refusal.
pub fn refused(refusal: Refusal) -> Result<Answer, Failure> {
    output::tell(&Failure::from(refusal).render());
    Ok(Answer::No)
}
