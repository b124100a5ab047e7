//! One call to a catalog's API, within its rate limit.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, IF_MATCH, RETRY_AFTER};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use url::Url;

use crate::Failure;
use crate::http::{HttpClient, MAX_RETRY_AFTER, describe};

const MAX_ANSWER: usize = 32 << 20;
const MAX_QUOTE: usize = 200;
const USUAL_PAUSE: Duration = Duration::from_millis(10);
/// Where a limit is hit and no header says for how long.
const USUAL_WAIT: Duration = Duration::from_secs(60);
/// So short a wait is sat out, since starting the batch again would spend more of the limit.
const SHORT_WAIT: Duration = Duration::from_secs(10);
const SHORT_WAITS: usize = 2;

#[derive(Debug)]
pub enum Fault {
    /// It may be about one table, so others may still work.
    Refused(Failure),
    /// No call would work now.
    Down(Failure),
}

impl Fault {
    pub fn into_failure(self) -> Failure {
        match self {
            Self::Refused(failure) | Self::Down(failure) => failure,
        }
    }

    /// For a call on which all others depend.
    pub(super) fn while_defining(self) -> Self {
        let mut failure = self.into_failure();
        failure.message = format!(
            "Countersign's tags and properties could not be defined. {}",
            failure.message
        );
        Self::Down(failure)
    }
}

pub(super) fn unreadable() -> Fault {
    Fault::Down(Failure::new(
        "The answer is not what the API describes. The address may not be the API's.",
    ))
}

pub(super) fn too_many() -> Fault {
    Fault::Refused(Failure::new("The search finds too much."))
}

/// The items of a list that may be left out.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) struct Client<'a> {
    http: &'a HttpClient,
    root: String,
    token: String,
    time_limit: Duration,
    pub(super) pause: Duration,
    next_call: Instant,
}

struct Call<'a> {
    method: Method,
    path: &'a str,
    body: Option<&'a Value>,
    if_match: Option<&'a str>,
}

struct Answer {
    status: StatusCode,
    wait: Option<Duration>,
    body: Value,
}

impl<'a> Client<'a> {
    pub(crate) fn new(http: &'a HttpClient, url: &str, token: &str, time_limit: Duration) -> Self {
        Self {
            http,
            root: url.trim_end_matches('/').to_owned(),
            token: token.to_owned(),
            time_limit,
            pause: USUAL_PAUSE,
            next_call: Instant::now(),
        }
    }

    /// The address may have been given with the start of this path.
    pub(super) fn set_root(&mut self, path: &str) {
        let given = [path, "/api"].map(|end| self.root.strip_suffix(end));
        let given = given.into_iter().flatten().find(|url| !url.ends_with('/'));
        self.root = format!("{}{path}", given.unwrap_or(&self.root));
    }

    pub(super) async fn send(
        &mut self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Value, Fault> {
        let answer = self
            .call(Call {
                method,
                path,
                body,
                if_match: None,
            })
            .await?;
        self.success(answer)
    }

    pub(super) async fn post(&mut self, path: &str, body: &Value) -> Result<Value, Fault> {
        self.send(Method::POST, path, Some(body)).await
    }

    pub(super) async fn put(&mut self, path: &str, body: &Value) -> Result<Value, Fault> {
        self.send(Method::PUT, path, Some(body)).await
    }

    /// A JSON Patch, for the version that was read.
    pub(super) async fn patch(
        &mut self,
        path: &str,
        body: &Value,
        etag: &str,
    ) -> Result<(), Fault> {
        let (method, body, if_match) = (Method::PATCH, Some(body), Some(etag));
        let answer = self
            .call(Call {
                method,
                path,
                body,
                if_match,
            })
            .await?;
        self.success(answer).map(drop)
    }

    /// `None` if the API says that there is no such thing. A proxy's 404 says nothing of the kind.
    pub(super) async fn get(&mut self, path: &str) -> Result<Option<Value>, Fault> {
        let call = Call {
            method: Method::GET,
            path,
            body: None,
            if_match: None,
        };
        let answer = self.call(call).await?;
        if answer.status == StatusCode::NOT_FOUND && answer.body["code"] == 404 {
            return Ok(None);
        }
        let body = self.success(answer)?;
        body.is_object()
            .then_some(Some(body))
            .ok_or_else(unreadable)
    }

    async fn call(&mut self, call: Call<'_>) -> Result<Answer, Fault> {
        let mut waits = 0;
        loop {
            sleep_until(self.next_call).await;
            self.next_call = Instant::now() + self.pause;
            let answered = timeout(self.time_limit, self.attempt(&call)).await;
            let answer = answered.unwrap_or_else(|_| {
                let seconds = self.time_limit.as_secs_f32();
                Err(Failure::new(format!("No answer came within {seconds} s.")))
            });
            let answer = answer.map_err(Fault::Down)?;
            let is_limited = answer.status == StatusCode::TOO_MANY_REQUESTS;
            match answer.wait {
                Some(wait) if is_limited && wait <= SHORT_WAIT && waits < SHORT_WAITS => {
                    waits += 1;
                    sleep(wait).await;
                }
                _ => return Ok(answer),
            }
        }
    }

    async fn attempt(&self, call: &Call<'_>) -> Result<Answer, Failure> {
        let url = Url::parse(&format!("{}{}", self.root, call.path));
        let url = url.map_err(|_| Failure::new("The URL is unreadable."))?;
        let mut request = (self.http.client_for(&url).await?)
            .request(call.method.clone(), url)
            .bearer_auth(&self.token)
            .header(ACCEPT, "application/json")
            // DataHub's Rest.li reads it, and the others ignore it.
            .header("X-RestLi-Protocol-Version", "2.0.0");
        if let Some(etag) = call.if_match {
            request = request.header(IF_MATCH, etag);
            request = request.header(CONTENT_TYPE, "application/json-patch+json");
        }
        if let Some(body) = call.body {
            request = request.json(body);
        }
        let mut response = request.send().await.map_err(describe)?;
        let (status, wait) = (response.status(), asked_wait(response.headers()));
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(describe)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_ANSWER {
                return Err(Failure::new("The answer is too long."));
            }
        }
        let body = serde_json::from_slice(&bytes).unwrap_or_default();
        Ok(Answer { status, wait, body })
    }

    fn success(&self, answer: Answer) -> Result<Value, Fault> {
        let Answer { status, wait, body } = answer;
        let hint = match status.as_u16() {
            200..=299 => return Ok(body),
            300..=399 => " Redirects are not followed: give the final address.".to_owned(),
            401 => " The token is wrong, or has expired.".to_owned(),
            403 => " The token lacks a permission.".to_owned(),
            404 => " The address may not be the API's.".to_owned(),
            412 => " Somebody changed the table meanwhile.".to_owned(),
            400 | 409 | 422 => self.quote(body.get("message").unwrap_or(&body["errorMessage"])),
            _ => String::new(),
        };
        let is_limited = status == StatusCode::TOO_MANY_REQUESTS;
        let failure = Failure {
            retry_after: wait
                .or(is_limited.then_some(USUAL_WAIT))
                .unwrap_or_default(),
            ..Failure::new(format!("The answer was {status}.{hint}"))
        };
        Err(match status.as_u16() {
            400 | 403 | 404 | 409 | 412..=414 | 422 | 500 if wait.is_none() => {
                Fault::Refused(failure)
            }
            _ => Fault::Down(failure),
        })
    }

    /// The start of the catalog's own message, after a space.
    pub(super) fn quote(&self, message: &Value) -> String {
        let message = text(message).replace(&self.token, "[token]");
        let letters = message.chars().take(MAX_QUOTE);
        match String::from_iter(letters.map(|c| if c.is_control() { ' ' } else { c })) {
            start if start.is_empty() => start,
            start => format!(" It says: {start}"),
        }
    }
}

/// The header has seconds or a date.
fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until = || DateTimeParser::new().parse_timestamp(value).ok();
    let seconds = (value.parse::<i64>().ok())
        .or_else(|| Some(until()?.as_second() - Timestamp::now().as_second()))?;
    Some(Duration::from_secs(seconds.max(1).unsigned_abs()).min(MAX_RETRY_AFTER))
}
