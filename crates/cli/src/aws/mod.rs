//! Signed calls to AWS, set up by the variables and files that its own command line reads.
//!
//! S3's client has a signer too, but it reads no profile, and the build without engines lacks it.

mod credentials;
mod machine;
mod profile;
mod roles;
mod signature;

use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use self::credentials::Credentials;
use self::profile::Profile;
pub use self::profile::is_region;
use self::signature::Request;
use crate::failure::Failure;
use crate::remote::blocking::{Answer, Http};
use crate::remote::login::variable;

const ATTEMPTS: u32 = 8;
const LONGEST_WAIT_MS: u64 = 20_000;

/// A service that speaks AWS's JSON 1.1.
pub struct Service {
    pub name: &'static str,
    /// What the names of its operations begin with.
    pub target: &'static str,
}

pub struct Client {
    service: Service,
    pub region: String,
    endpoint: url::Url,
    profile: Profile,
    credentials: Mutex<Credentials>,
    http: Http,
}

/// AWS's no. It holds no credential.
pub struct Refusal {
    /// Such as `AccessDeniedException`.
    pub code: String,
    pub message: String,
}

impl Refusal {
    fn of(answer: &Answer, credentials: &Credentials) -> Self {
        let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
        let code = body["__type"].as_str().or(error_type(&answer.headers));
        let code = code.and_then(|code| code.split(':').next()?.rsplit('#').next());
        let message = body["message"].as_str().or(body["Message"].as_str());
        // After its first line, a complaint about the signature repeats the request's headers.
        let message = message.and_then(|text| text.lines().next());
        Self {
            code: code.map_or(answer.status.to_string(), |code| credentials.hide(code)),
            message: credentials.hide(message.unwrap_or("no reason was given")),
        }
    }

    fn is_passing(&self) -> bool {
        let words = ["Throttl", "TooManyRequests", "LimitExceeded", "Timeout"];
        self.code == "InternalServiceException" || words.iter().any(|word| self.code.contains(word))
    }

    /// What to do about those that any service gives.
    pub fn advice(&self) -> Option<&'static str> {
        match self.code.as_str() {
            _ if self.is_passing() => {
                Some("run the command again later, or raise AWS_MAX_ATTEMPTS")
            }
            "ExpiredTokenException" => Some("the credentials have expired; get new ones"),
            "InvalidSignatureException" => Some("check the secret key, and this machine's clock"),
            "UnrecognizedClientException" => {
                Some("check the access key and AWS_SESSION_TOKEN, and that the region is enabled")
            }
            _ => None,
        }
    }
}

fn error_type(headers: &HeaderMap) -> Option<&str> {
    headers.get("x-amzn-errortype")?.to_str().ok()
}

impl Client {
    /// A region or a profile that is given comes before the environment's.
    pub fn new(
        service: Service,
        region: Option<&str>,
        profile: Option<&str>,
    ) -> Result<Self, Failure> {
        let profile = Profile::chosen(profile)?;
        let region = profile.region(region)?;
        let endpoint = profile.endpoint(service.name, service.name, &region)?;
        Ok(Self {
            http: Http::to(endpoint.as_str())?,
            credentials: Mutex::new(Credentials::find(&profile, &region)?),
            service,
            region,
            endpoint,
            profile,
        })
    }

    /// Waits out throttling, and renews credentials that expire on the way.
    pub fn call(&self, operation: &str, input: &Value) -> Result<Result<Value, Refusal>, Failure> {
        let attempts = variable("AWS_MAX_ATTEMPTS").and_then(|count| count.parse().ok());
        let (mut attempt, mut is_renewed) = (0, false);
        loop {
            attempt += 1;
            let held = || (self.credentials.lock()).unwrap_or_else(PoisonError::into_inner);
            let credentials = held().clone();
            let answer = self.send(operation, input, &credentials)?;
            if answer.status.is_success() {
                let output = serde_json::from_slice(&answer.body).ok();
                return output.filter(Value::is_object).map(Ok).ok_or_else(|| {
                    let origin = self.endpoint.origin().ascii_serialization();
                    Failure::new(format!("the answer of {origin} is not one of AWS"))
                        .hint("check AWS_ENDPOINT_URL")
                });
            }
            let refusal = Refusal::of(&answer, &credentials);
            let is_busy = matches!(answer.status.as_u16(), 429 | 500 | 502..=504);
            if refusal.code == "ExpiredTokenException" && !is_renewed {
                let mut held = held();
                if *held == credentials {
                    *held = Credentials::find(&self.profile, &self.region)?;
                }
                is_renewed = true;
            } else if (is_busy || refusal.is_passing()) && attempt < attempts.unwrap_or(ATTEMPTS) {
                std::thread::sleep(wait_after(attempt));
            } else {
                return Ok(Err(refusal));
            }
        }
    }

    fn send(
        &self,
        operation: &str,
        input: &Value,
        credentials: &Credentials,
    ) -> Result<Answer, Failure> {
        let target = format!("{}.{operation}", self.service.target);
        let request = Request {
            service: self.service.name,
            region: &self.region,
            url: &self.endpoint,
            headers: &[
                ("content-type", "application/x-amz-json-1.1"),
                ("x-amz-target", &target),
            ],
            body: input.to_string(),
        };
        (self.http).send(request.signed(&self.http, credentials))
    }
}

/// Doubles each time. Its second half is random, so that threads do not come back together.
fn wait_after(attempt: u32) -> Duration {
    let half = (100 << attempt.min(10)).min(LONGEST_WAIT_MS) / 2;
    Duration::from_millis(half + RandomState::new().hash_one(attempt) % half)
}
