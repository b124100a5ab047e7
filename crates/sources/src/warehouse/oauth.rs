//! Access tokens, which are renewed before they expire.

use std::time::{Duration, Instant};

use reqwest::RequestBuilder;
use reqwest::header::CONTENT_TYPE;
use serde_json::Value;

use super::Fault;
use super::http::{Http, Reply, text};

const MARGIN: Duration = Duration::from_secs(60);

pub struct Token {
    pub value: String,
    pub lifetime: Duration,
}

type Fetch = dyn Fn() -> Result<Token, Fault>;

pub struct Bearer {
    fetch: Box<Fetch>,
    token: Token,
    fetched: Instant,
}

impl Bearer {
    pub fn new(fetch: impl Fn() -> Result<Token, Fault> + 'static) -> Result<Self, Fault> {
        Ok(Self {
            fetched: Instant::now(),
            token: fetch()?,
            fetch: Box::new(fetch),
        })
    }

    pub fn fixed(value: String) -> Result<Self, Fault> {
        Self::new(move || {
            Ok(Token {
                value: value.trim().to_owned(),
                lifetime: Duration::MAX,
            })
        })
    }

    pub fn sign(&mut self, request: RequestBuilder) -> Result<RequestBuilder, Fault> {
        if self.fetched.elapsed() + MARGIN > self.token.lifetime {
            (self.fetched, self.token) = (Instant::now(), (self.fetch)()?);
        }
        Ok(request.bearer_auth(&self.token.value))
    }

    /// A refusal may repeat what was sent.
    pub fn without_token(&self, mut reply: Reply) -> Reply {
        if !reply.status.is_success() {
            hide(&mut reply.body, &self.token.value);
        }
        reply
    }
}

impl Token {
    /// From the answer of a token endpoint.
    pub fn of(answer: &Value) -> Result<Self, Fault> {
        let value = answer["access_token"]
            .as_str()
            .or(answer["accessToken"].as_str());
        let value = value.filter(|value| !value.is_empty());
        let none = || Fault::Unreachable("signing in gave no access token".into());
        let seconds = answer["expires_in"]
            .as_u64()
            .or(text(&answer["expires_in"]).parse().ok());
        Ok(Self {
            value: value.ok_or_else(none)?.to_owned(),
            lifetime: Duration::from_secs(seconds.unwrap_or(300)),
        })
    }
}

/// Posts a form to a token endpoint. The error does not hold `secret`.
pub fn grant(
    http: &Http,
    request: RequestBuilder,
    form: &[(&str, &str)],
    secret: &str,
) -> Result<Token, Fault> {
    let body = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(form)
        .finish();
    let request = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded");
    token_in(http.send(request.body(body))?, secret)
}

pub fn token_in(mut reply: Reply, secret: &str) -> Result<Token, Fault> {
    if reply.status.is_success() {
        return Token::of(&reply.body);
    }
    hide(&mut reply.body, secret);
    Err(Fault::Unreachable(format!(
        "signing in failed: {}",
        reply.complaint()
    )))
}

fn hide(value: &mut Value, secret: &str) {
    match value {
        Value::String(text) if !secret.is_empty() => *text = text.replace(secret, "***"),
        Value::Object(members) => members.values_mut().for_each(|own| hide(own, secret)),
        Value::Array(items) => items.iter_mut().for_each(|own| hide(own, secret)),
        _ => {}
    }
}
