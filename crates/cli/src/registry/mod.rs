//! Calls to a registry that speaks Confluent's API: Countersign's own, or another.

mod address;
mod apicurio;
pub mod copy;
pub mod glue;
mod oauth;
mod parallel;
mod schemas;

use std::sync::Once;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use address::SubjectUrl;
use address::{Address, Credentials};
use apicurio::Apicurio;
pub use schemas::Whole;

use crate::failure::Failure;
use crate::remote::blocking::{Answer, Http};
use crate::report::problems::tell_note;

const MEDIA_TYPE: &str = "application/vnd.schemaregistry.v1+json";
const GROUP_HEADER: &str = "x-registry-groupid";
/// The waits before a busy registry is asked again, in milliseconds.
const RETRIES: [u64; 4] = [100, 400, 1500, 4000];
const KEPT_IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub struct Registry {
    address: Address,
    apicurio: Option<Apicurio>,
    http: Http,
    told: Once,
}

/// A registry's no.
pub struct Refusal {
    pub status: u16,
    pub message: String,
}

/// Where a call goes.
struct Route<'a> {
    base: &'a str,
    /// Encoded, and it may have a query.
    path: String,
    /// One of Apicurio's.
    group: Option<String>,
}

impl<'a> Route<'a> {
    fn of(base: &'a str, path: &str) -> Self {
        Self {
            base,
            path: path.to_owned(),
            group: None,
        }
    }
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
        let option = |name| address.option(name);
        Ok(Self {
            apicurio: Apicurio::at(&address.url, option("group"), option("separator"))?,
            http: Http::to(&address.url)?,
            told: Once::new(),
            address,
        })
    }

    /// Without credentials.
    pub fn url(&self) -> &str {
        &self.address.url
    }

    fn tell_once(&self, note: String) {
        self.told.call_once(|| tell_note(&note));
    }

    /// `/KIND/SUBJECT` and the `rest`, in the subject's group.
    fn route(&self, kind: &str, subject: &str, rest: &str) -> Result<Route<'_>, Failure> {
        let (name, group) = match &self.apicurio {
            Some(apicurio) => apicurio.locate(self, subject)?,
            None => (subject.to_owned(), None),
        };
        Ok(Route {
            base: self.url(),
            path: format!("/{kind}/{}{rest}", encoded(&name)),
            group,
        })
    }

    /// `None` if it is not there.
    pub fn find<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, Failure> {
        self.find_at(&Route::of(self.url(), path))
    }

    fn find_at<T: DeserializeOwned>(&self, route: &Route) -> Result<Option<T>, Failure> {
        match self.send(Method::GET, route, None)? {
            Ok(found) => Ok(Some(found)),
            Err(Refusal { status: 404, .. }) => Ok(None),
            Err(refusal) => Err(self.refused(route, &refusal)),
        }
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        self.get_at(&Route::of(self.url(), path))
    }

    fn get_at<T: DeserializeOwned>(&self, route: &Route) -> Result<T, Failure> {
        let reply = self.send(Method::GET, route, None)?;
        reply.map_err(|refusal| self.refused(route, &refusal))
    }

    fn refused(&self, Route { base, path, group }: &Route, refusal: &Refusal) -> Failure {
        let path = path.split('?').next().unwrap_or(path);
        let group = group.as_ref().map(|own| format!(", in the group `{own}`,"));
        let failure = Failure::new(format!(
            "{base}{path}{} answered {}: {}",
            group.unwrap_or_default(),
            refusal.status,
            refusal.message
        ));
        match (self.apicurio.as_ref()).and_then(|own| own.advice(refusal.status)) {
            Some(advice) => failure.hint(advice),
            None => failure,
        }
    }

    /// `path` is encoded, and may have a query.
    pub fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Result<T, Refusal>, Failure> {
        self.send(method, &Route::of(self.url(), path), body)
    }

    fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        route: &Route,
        body: Option<&Value>,
    ) -> Result<Result<T, Refusal>, Failure> {
        let Answer { status, body, .. } = self.exchange(&method, route, body)?;
        let foreign = || {
            Failure::new(format!("the answer of {} ({status}) is not a schema registry's", route.base)).hint(
                "use the address that Kafka clients have as schema.registry.url; Countersign's ends in /registry, and Apicurio's in /apis/ccompat/v7",
            )
        };
        if status.is_success() {
            return serde_json::from_slice(&body).map(Ok).map_err(|_| foreign());
        }
        if status == StatusCode::UNAUTHORIZED {
            return Err(self.address.not_accepted());
        }
        let error: Value = serde_json::from_slice(&body).unwrap_or_default();
        // Apicurio sends these two without a body.
        let is_bare = body.is_empty() && matches!(status.as_u16(), 400 | 403);
        if !error.is_object() && !is_bare {
            return Err(foreign());
        }
        let message = error["message"].as_str().or(error["title"].as_str());
        let message = message.or(status.canonical_reason()).unwrap_or("");
        Ok(Err(Refusal {
            status: status.as_u16(),
            message: self.address.without_secret(message),
        }))
    }

    /// Waits for a busy registry, and renews a token that has expired.
    fn exchange(
        &self,
        method: &Method,
        route: &Route,
        body: Option<&Value>,
    ) -> Result<Answer, Failure> {
        // A URL resolves these as folders however they are encoded, so another route would answer.
        if (route.path.split(['/', '?'])).any(|segment| matches!(segment, "." | "..")) {
            return Err(Failure::new(
                "a subject named `.` or `..` cannot be put in a URL",
            ));
        }
        let (mut waits, mut refused) = (RETRIES.into_iter(), None::<String>);
        loop {
            let (request, mut token) = (self.request(method, route, body), None);
            let answer = self.http.send(match &self.address.credentials {
                Credentials::None => request,
                Credentials::Basic(user, password) => request.basic_auth(user, Some(password)),
                Credentials::Bearer(token) | Credentials::Own(token) => request.bearer_auth(token),
                Credentials::OAuth(client) => {
                    request.bearer_auth(token.insert(client.token(refused.as_deref())?))
                }
            })?;
            match (answer.status.as_u16(), waits.next()) {
                (401, _) if token.is_some() && refused.is_none() => refused = token,
                (429 | 502..=504, Some(wait)) => std::thread::sleep(Duration::from_millis(wait)),
                _ => return Ok(answer),
            }
        }
    }

    fn request(&self, method: &Method, route: &Route, body: Option<&Value>) -> RequestBuilder {
        let url = format!("{}{}", route.base, route.path);
        let mut request = (self.http.client.request(method.clone(), url))
            .header(ACCEPT, format!("{MEDIA_TYPE}, application/json"));
        if let Some(group) = &route.group {
            request = request.header(GROUP_HEADER, group);
        }
        match body {
            Some(body) => (request.header(CONTENT_TYPE, MEDIA_TYPE)).body(body.to_string()),
            None => request,
        }
    }
}
