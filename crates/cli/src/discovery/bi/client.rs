//! Calls to a BI tool. No message quotes an answer, since a proxy may echo the credentials in it.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::time::Duration;

use reqwest::header::{ACCEPT, HeaderMap, HeaderValue, LOCATION, RETRY_AFTER};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::Value;
use url::Url;

use crate::failure::{Failure, root_cause};
use crate::remote::http_client;

const MAX_ANSWER_BYTES: usize = 1 << 30;
/// The waits before a busy tool is asked again, in milliseconds.
const RETRIES: [u64; 3] = [200, 800, 2500];
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// After so many failures in a row, the tool is left in peace.
const MAX_FAILURES: u32 = 5;

pub struct Client {
    /// Without a closing slash.
    pub url: String,
    http: reqwest::Client,
    runtime: tokio::runtime::Runtime,
    credentials: RefCell<Option<(&'static str, HeaderValue)>>,
    sign_in: Option<SignIn>,
    failures: Cell<u32>,
}

/// How a password is exchanged for a token.
pub struct SignIn {
    pub path: &'static str,
    pub body: Value,
    /// The key of the token in the answer.
    pub key: &'static str,
    pub header: &'static str,
    /// What stands before the token in that header.
    pub prefix: &'static str,
}

/// Why there is no answer, as part of a sentence.
pub enum Miss {
    Absent(String),
    Refused(String),
    Failed(String),
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Absent(why) | Self::Refused(why) | Self::Failed(why)) = self;
        f.write_str(why)
    }
}

impl From<Miss> for Failure {
    fn from(miss: Miss) -> Self {
        Self::new(miss.to_string())
    }
}

struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Client {
    pub fn at(url: &str) -> Result<Self, Failure> {
        // A `/`, `?` or `#` in a password ends the host early, so any `@` is refused.
        let parsed = Url::parse(url.trim()).ok().filter(|parsed| {
            !url.contains('@') && parsed.query().is_none() && parsed.fragment().is_none()
        });
        let parsed = parsed.ok_or_else(|| {
            Failure::new("the tool's address is not a plain http or https URL").hint(
                "write it like https://bi.example.com, and put credentials in COUNTERSIGN_SUPERSET_… or COUNTERSIGN_METABASE_… variables",
            )
        })?;
        let url = parsed.as_str().trim_end_matches('/').to_owned();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        Ok(Self {
            // It follows no redirect, so credentials reach only this address.
            http: http_client(&url)?,
            runtime: runtime.map_err(|error| Failure::new(format!("cannot start: {error}")))?,
            url,
            credentials: RefCell::default(),
            sign_in: None,
            failures: Cell::default(),
        })
    }

    pub fn use_token(&self, header: &'static str, token: &str) -> Result<(), Miss> {
        let mut value = HeaderValue::try_from(token)
            .map_err(|_| Miss::Refused("the token holds characters that no token has".into()))?;
        value.set_sensitive(true);
        self.credentials.replace(Some((header, value)));
        Ok(())
    }

    /// Signs in now, and again whenever the token has run out.
    pub fn use_password(&mut self, sign_in: SignIn) -> Result<(), Miss> {
        self.sign_in(&sign_in)?;
        self.sign_in = Some(sign_in);
        Ok(())
    }

    fn sign_in(&self, how: &SignIn) -> Result<(), Miss> {
        self.credentials.take();
        let answer = self.send(&Method::POST, how.path, Some(&how.body))?;
        if matches!(answer.status.as_u16(), 400 | 401 | 403) {
            // More tries with a wrong password could lock the account.
            self.failures.set(MAX_FAILURES);
            let why = format!("{} refuses the user name or the password", self.url);
            return Err(Miss::Refused(why));
        }
        let answer = self.json(how.path, &self.body(how.path, answer)?)?;
        let token = answer[how.key].as_str();
        let token = token.ok_or_else(|| self.unexpected(how.path))?;
        self.use_token(how.header, &format!("{}{token}", how.prefix))
    }

    /// Ends the session that [`use_password`](Self::use_password) began. Failing that, it runs out.
    pub fn sign_out(&self) {
        if let Some(how) = &self.sign_in {
            self.send(&Method::DELETE, how.path, None).ok();
        }
    }

    pub fn get(&self, path: &str) -> Result<Value, Miss> {
        self.json(path, &self.bytes(path)?)
    }

    pub fn text(&self, path: &str) -> Result<String, Miss> {
        Ok(String::from_utf8_lossy(&self.bytes(path)?).into_owned())
    }

    pub fn unexpected(&self, path: &str) -> Miss {
        let address = self.address(path);
        Miss::Failed(format!("the answer of {address} is not what its API gives"))
    }

    fn address(&self, path: &str) -> String {
        format!("{}{}", self.url, path.split('?').next().unwrap_or(path))
    }

    fn json(&self, path: &str, body: &[u8]) -> Result<Value, Miss> {
        serde_json::from_slice(body).map_err(|_| self.unexpected(path))
    }

    fn bytes(&self, path: &str) -> Result<Vec<u8>, Miss> {
        let ask = || {
            let mut answer = self.send(&Method::GET, path, None)?;
            if let (StatusCode::UNAUTHORIZED, Some(how)) = (answer.status, &self.sign_in) {
                self.sign_in(how)?;
                answer = self.send(&Method::GET, path, None)?;
            }
            self.body(path, answer)
        };
        let body = ask();
        self.failures.set(match body {
            Err(Miss::Failed(_)) => self.failures.get() + 1,
            Err(_) => self.failures.get(),
            Ok(_) => 0,
        });
        body
    }

    fn body(&self, path: &str, answer: Answer) -> Result<Vec<u8>, Miss> {
        let (address, status) = (self.address(path), answer.status);
        let target = answer.headers.get(LOCATION).and_then(|target| {
            let target = Url::parse(&address).ok()?.join(target.to_str().ok()?);
            Some(target.ok()?.origin().ascii_serialization())
        });
        let why = format!("{address} answered {status}");
        match (status.as_u16(), target) {
            (200..=299, _) => Ok(answer.body),
            (300..=399, Some(target)) => Err(Miss::Failed(format!(
                "{address} redirects to {target}; give the tool's own address, and let its API pass any sign-in in front of it"
            ))),
            // Superset answers 422 to a token that is none.
            (401 | 422, _) if self.credentials.borrow().is_some() => Err(Miss::Failed(format!(
                "{} does not accept the credentials",
                self.url
            ))),
            (401, _) => Err(Miss::Failed(why)),
            (403, _) => Err(Miss::Refused(why)),
            (404, _) => Err(Miss::Absent(why)),
            _ => Err(Miss::Failed(why)),
        }
    }

    fn send(&self, method: &Method, path: &str, body: Option<&Value>) -> Result<Answer, Miss> {
        let url = &self.url;
        if self.failures.get() >= MAX_FAILURES {
            return Err(Miss::Failed(format!("{url} kept failing")));
        }
        let mut waits = RETRIES.into_iter().map(Duration::from_millis);
        loop {
            let mut request = self.http.request(method.clone(), format!("{url}{path}"));
            request = request.header(ACCEPT, "application/json");
            if let Some((header, value)) = &*self.credentials.borrow() {
                request = request.header(*header, value.clone());
            }
            if let Some(body) = body {
                request = request.json(body);
            }
            let answer = self.runtime.block_on(exchange(request)).map_err(|error| {
                Miss::Failed(format!("cannot reach {url}: {}", root_cause(&*error)))
            })?;
            let (429 | 500..600, Some(wait)) = (answer.status.as_u16(), waits.next()) else {
                return Ok(answer);
            };
            let asked = answer.headers.get(RETRY_AFTER);
            let asked = asked.and_then(|seconds| seconds.to_str().ok()?.parse().ok());
            std::thread::sleep(asked.map_or(wait, Duration::from_secs).min(LONGEST_WAIT));
        }
    }
}

async fn exchange(request: RequestBuilder) -> Result<Answer, Box<dyn std::error::Error>> {
    let (mut response, mut body) = (request.send().await?, Vec::new());
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_ANSWER_BYTES {
            return Err("its answer is over 1 GiB".into());
        }
    }
    Ok(Answer {
        status: response.status(),
        headers: response.headers().clone(),
        body,
    })
}
