//! Extractors like axum's own, whose refusals are problem documents that name the key at fault.

use std::fmt::Display;

use axum::extract::path::ErrorKind;
use axum::extract::rejection::PathRejection;
use axum::extract::{FromRequest, FromRequestParts, OriginalUri, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::uploads::{MIB, Upload};
use super::{Problem, Result, parameters};

/// Room for the largest contract as a JSON string, escapes and all.
const MAX_JSON_BYTES: usize = 32 * MIB;

/// A JSON answer, or a JSON body whatever its Content-Type.
pub(super) struct Json<T>(pub(super) T);

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        axum::Json(self.0).into_response()
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Json<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let Upload(bytes) = Upload::<MAX_JSON_BYTES>::from_request(request, state).await?;
        parse_object(&bytes).map(Self)
    }
}

/// The same where the body may be left out.
pub(super) struct OptionalJson<T>(pub(super) T);

impl<S: Sync, T: DeserializeOwned + Default> FromRequest<S> for OptionalJson<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let Upload(bytes) = Upload::<MAX_JSON_BYTES>::from_request(request, state).await?;
        match bytes.trim_ascii() {
            [] => Ok(Self(T::default())),
            bytes => parse_object(bytes).map(Self),
        }
    }
}

/// An unknown key is refused: a misspelt `read_only` must not give a token that writes.
pub(super) fn parse_object<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let not_json =
        |cause: &dyn Display| Problem::invalid(format!("The body is not JSON: {cause}."));
    let text = contract::encoding::to_text(bytes).map_err(|_| not_json(&"it is not UTF-8"))?;
    if !text.trim_ascii_start().starts_with('{') {
        return Err(Problem::invalid("The body must be a JSON object."));
    }
    let mut json = serde_json::Deserializer::from_str(&text);
    let mut unknown = None;
    let mut note_unknown = |path: serde_ignored::Path<'_>| {
        if let serde_ignored::Path::Map {
            parent: serde_ignored::Path::Root,
            key,
        } = path
        {
            unknown.get_or_insert(key);
        }
    };
    let parsed = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(
        &mut json,
        &mut note_unknown,
    ));
    if let Some(key) = unknown {
        let detail = format!("This route takes no key `{}`.", shorten(&key));
        return Err(Problem::invalid(detail).field(shorten(&key)));
    }
    let value = parsed.map_err(|fault| match fault.inner().is_data() {
        true => bad_value("key", &fault),
        false => not_json(fault.inner()),
    })?;
    json.end().map_err(|cause| not_json(&cause))?;
    Ok(value)
}

pub(super) struct Query<T>(pub(super) T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query = parts.uri.query().unwrap_or_default().as_bytes();
        if let Some(OriginalUri(uri)) = parts.extensions.get().filter(|_| parts.method.is_safe()) {
            parameters::require_known(uri.path(), query)?;
        }
        serde_path_to_error::deserialize(serde_html_form::Deserializer::from_bytes(query))
            .map(Self)
            .map_err(|fault| {
                let name = fault.path().to_string();
                let given = url::form_urlencoded::parse(query).filter(|(own, _)| *own == name);
                // The parser has no better words for several values where one belongs.
                if given.count() > 1 && fault.inner().to_string() == "unsupported value" {
                    let message = format!("The parameter `{name}` may be given only once.");
                    return Problem::invalid(message).field(name);
                }
                bad_value("parameter", &fault)
            })
    }
}

pub(super) struct Path<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let rejection = match axum::extract::Path::from_request_parts(parts, state).await {
            Ok(axum::extract::Path(value)) => return Ok(Self(value)),
            Err(PathRejection::FailedToDeserializePathParams(rejection)) => rejection,
            Err(other) => return Err(Problem::new(other.status(), other.body_text())),
        };
        Err(match rejection.kind() {
            ErrorKind::ParseErrorAtKey { key, value, .. } => {
                let value = shorten(value);
                Problem::invalid(format!(
                    "The `{key}` in the path is `{value}`, not a number."
                ))
                .field(key)
            }
            ErrorKind::InvalidUtf8InPathParam { key } => {
                Problem::invalid(format!("The `{key}` in the path is not UTF-8.")).field(key)
            }
            _ => Problem::invalid(rejection.body_text()),
        })
    }
}

fn bad_value(noun: &str, fault: &serde_path_to_error::Error<impl Display>) -> Problem {
    let cause = fault.inner().to_string();
    let place = Some(fault.path().to_string()).filter(|place| place != ".");
    // Serde reports a missing key at the object that lacks it.
    let missing = cause
        .strip_prefix("missing field `")
        .and_then(|rest| rest.split('`').next());
    let (field, what) = match (place, missing) {
        (Some(place), Some(key)) => (format!("{place}.{key}"), "is required".to_owned()),
        (None, Some(key)) => (key.to_owned(), "is required".to_owned()),
        (Some(place), None) => (shorten(&place), format!("is wrong: {}", shorten(&cause))),
        (None, None) => {
            return Problem::invalid(format!("A {noun} is wrong: {}.", shorten(&cause)));
        }
    };
    Problem::invalid(format!("The {noun} `{field}` {what}.")).field(field)
}

/// Serde quotes the input, which may be megabytes long.
pub(super) fn shorten(text: &str) -> String {
    match text.char_indices().nth(300) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
