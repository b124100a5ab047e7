//! Every error of the API is an RFC 9457 problem document.

use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use catalog::Error;
use catalog::proposals::Blocker;
use serde::Serialize;
use utoipa::ToSchema;

use crate::status;

pub(super) const MEDIA_TYPE: &str = "application/problem+json";

pub(super) struct Problem {
    status: StatusCode,
    document: Box<ProblemDocument>,
}

/// Why a call was refused or failed, as in RFC 9457.
#[derive(Default, Serialize, ToSchema)]
#[schema(as = Problem)]
pub(super) struct ProblemDocument {
    /// Always `about:blank`: the status says what kind of problem it is.
    #[serde(rename = "type")]
    kind: &'static str,
    title: &'static str,
    status: u16,
    /// What is wrong, written for a person.
    detail: String,
    /// The JSON key or parameter at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    /// The id of the rule that a document breaks.
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'static str>,
    /// The place in the document, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<usize>,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    /// What holds a release back.
    #[serde(skip_serializing_if = "Option::is_none")]
    blockers: Option<Vec<Blocker>>,
}

impl Problem {
    pub(super) fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        let document = ProblemDocument {
            kind: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            detail: detail.into(),
            ..ProblemDocument::default()
        };
        Self {
            status,
            document: Box::new(document),
        }
    }

    pub(super) fn invalid(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    pub(super) fn field(mut self, field: impl Into<String>) -> Self {
        self.document.field = Some(field.into());
        self
    }

    pub(super) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.document.hint = Some(hint.into());
        self
    }
}

impl From<Error> for ProblemDocument {
    fn from(error: Error) -> Self {
        *Problem::from(error).document
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let mut problem = Self::new(status::of(&error), status::message(&error));
        let document = &mut problem.document;
        match error {
            Error::Invalid { field, .. } => document.field = Some(field.to_owned()),
            Error::Blocked(blockers) => document.blockers = Some(blockers),
            Error::Document(fault) => {
                document.rule = Some(fault.rule);
                document.line = fault.position.map(|position| position.line);
                document.column = fault.position.map(|position| position.column);
                document.hint = fault.hint;
            }
            _ => {}
        }
        problem
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let media_type = [(CONTENT_TYPE, MEDIA_TYPE)];
        let mut response = (self.status, media_type, axum::Json(self.document)).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            let challenge = HeaderValue::from_static("Bearer realm=\"Countersign\"");
            response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
        }
        response
    }
}
