//! Who calls, and what the address says.

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use catalog::registry::{Code, Listing, Shown, Target, Which};
use catalog::{Actor, Catalog};

use super::Fault;
use crate::AppState;

/// What a subject's name starts with where it names the default context, or every context.
const CONTEXTS: [&str; 2] = [":.:", ":*:"];

/// A call by the bearer of a valid token. A session cookie counts for nothing.
pub(super) struct Call {
    pub(super) actor: Actor,
    pub(super) catalog: Catalog,
    path: RawPathParams,
    query: Vec<(String, String)>,
}

impl FromRequestParts<AppState> for Call {
    type Rejection = Fault;

    async fn from_request_parts(parts: &mut Parts, state: &AppState) -> Result<Self, Fault> {
        let token = token(parts).ok_or_else(|| {
            let message = "Send a token, as a bearer or as the password of basic authentication.";
            Fault::plain(StatusCode::UNAUTHORIZED, message)
        })?;
        let admin_token = state.settings.admin_token.as_deref();
        let actor = state
            .catalog
            .accounts()
            .actor_for_token(&token, admin_token)
            .await?;
        let path = RawPathParams::from_request_parts(parts, state).await;
        Ok(Self {
            actor,
            catalog: state.catalog.clone(),
            path: path.map_err(|_| Fault::new(Code::InvalidSubject, "The path is not UTF-8."))?,
            query: query(&parts.uri),
        })
    }
}

fn token(parts: &Parts) -> Option<String> {
    let header = parts.headers.get(AUTHORIZATION)?.to_str().ok()?;
    let (scheme, value) = header.split_once(' ')?;
    let token = if scheme.eq_ignore_ascii_case("basic") {
        let pair = String::from_utf8(STANDARD.decode(value.trim()).ok()?).ok()?;
        pair.split_once(':')?.1.trim().to_owned()
    } else if scheme.eq_ignore_ascii_case("bearer") {
        value.trim().to_owned()
    } else {
        return None;
    };
    Some(token).filter(|token| !token.is_empty())
}

fn query(uri: &Uri) -> Vec<(String, String)> {
    let pairs = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    pairs.into_owned().collect()
}

pub(super) fn without_context(subject: &str) -> &str {
    let mut names = CONTEXTS.iter().filter_map(|own| subject.strip_prefix(own));
    names.next().unwrap_or(subject)
}

impl Call {
    fn segment(&self, name: &str) -> Option<&str> {
        let found = self.path.iter().find(|(key, _)| *key == name);
        found.map(|(_, value)| value)
    }

    /// Empty where the call is about the whole registry.
    pub(super) fn subject(&self) -> &str {
        without_context(self.segment("subject").unwrap_or_default())
    }

    pub(super) fn target(&self) -> Target<'_> {
        Target {
            subject: self.subject(),
            team: self.parameter("team"),
        }
    }

    pub(super) fn id(&self) -> Result<i64, Fault> {
        let id = self.segment("id").unwrap_or_default();
        id.parse()
            .map_err(|_| Fault::new(Code::SchemaNotFound, format!("Schema {id} not found.")))
    }

    pub(super) async fn id_of_guid(&self) -> Result<i64, Fault> {
        let guid = self.segment("guid").unwrap_or_default();
        Ok(self
            .catalog
            .registry()
            .id_of_guid(&self.actor, guid)
            .await?)
    }

    pub(super) fn has_version(&self) -> bool {
        self.segment("number").is_some()
    }

    pub(super) fn version(&self) -> Result<Which, Fault> {
        let written = self.segment("number").unwrap_or_default();
        match written.parse::<i32>() {
            _ if written.eq_ignore_ascii_case("latest") => Ok(Which::Latest),
            Ok(-1) => Ok(Which::Latest),
            Ok(number @ 1..) => Ok(Which::Number(number.into())),
            _ => Err(Fault::new(
                Code::InvalidVersion,
                format!("The version `{written}` is not `latest`, -1, or from 1 to 2147483647."),
            )),
        }
    }

    fn parameter(&self, name: &str) -> Option<&str> {
        let found = self.query.iter().find(|(key, _)| key == name);
        found.map(|(_, value)| value.as_str())
    }

    pub(super) fn parameters(&self, name: &'static str) -> impl Iterator<Item = &str> {
        let found = self.query.iter().filter(move |(key, _)| key == name);
        found.map(|(_, value)| value.as_str())
    }

    /// Python writes `True`.
    pub(super) fn flag(&self, name: &str) -> bool {
        let value = self.parameter(name);
        value.is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// Whether Protobuf is wanted as a descriptor in base64.
    pub(super) fn wants_serialized(&self) -> bool {
        let format = self.parameter("format");
        format.is_some_and(|format| format.eq_ignore_ascii_case("serialized"))
    }

    pub(super) fn shown(&self) -> Shown {
        if self.flag("deletedOnly") || self.flag("deleted_only") {
            Shown::Deleted
        } else if self.flag("deleted") {
            Shown::All
        } else {
            Shown::Live
        }
    }

    /// A negative number, such as Python's `limit=-1`, is as good as none.
    fn count(&self, name: &str) -> Result<Option<i64>, Fault> {
        let Some(written) = self.parameter(name).filter(|value| !value.is_empty()) else {
            return Ok(None);
        };
        let number: i64 = written.parse().map_err(|_| {
            let message = format!("The parameter `{name}` is `{written}`, not a whole number.");
            Fault::plain(StatusCode::BAD_REQUEST, message)
        })?;
        Ok(Some(number).filter(|number| *number >= 0))
    }

    pub(super) fn listing(&self) -> Result<Listing<'_>, Fault> {
        let prefix = self.parameter("subjectPrefix").map(without_context);
        Ok(Listing {
            shown: self.shown(),
            prefix: prefix.filter(|prefix| !prefix.is_empty()),
            offset: self.count("offset")?.unwrap_or(0),
            limit: self.count("limit")?,
        })
    }

    /// The part that `offset` and `limit` ask for, of a list that is in memory.
    pub(super) fn part<T>(&self, all: impl IntoIterator<Item = T>) -> Result<Vec<T>, Fault> {
        let Listing { offset, limit, .. } = self.listing()?;
        let size = |count: i64| usize::try_from(count).unwrap_or(usize::MAX);
        let rest = all.into_iter().skip(size(offset));
        Ok(rest.take(limit.map_or(usize::MAX, size)).collect())
    }
}
