//! Reading a request's body up to a limit.

use std::future::poll_fn;
use std::io::Read;
use std::pin::Pin;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::http::header::CONTENT_ENCODING;
use http_body::Frame;

use super::{Problem, Result};
use crate::serving::gather;

pub(super) const MIB: usize = 1024 * 1024;

/// The body as it was sent, whatever its Content-Type.
pub(super) struct Upload<const LIMIT: usize>(pub(super) Vec<u8>);

pub(super) type Document = Upload<{ contract::MAX_DOCUMENT_BYTES }>;

impl<S: Sync, const LIMIT: usize> FromRequest<S> for Upload<LIMIT> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let too_large = || {
            let detail = format!("The body is too large: the limit is {} MiB.", LIMIT / MIB);
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
        };
        let mut body = request.into_body();
        if body.size_hint().lower() > LIMIT as u64 {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        while let Some(frame) = next_frame(&mut body).await {
            let frame = frame.map_err(|_| {
                Problem::new(
                    StatusCode::BAD_REQUEST,
                    "The body broke off before its end.",
                )
            })?;
            gather(&mut bytes, &frame.into_data().unwrap_or_default());
            if bytes.len() > LIMIT {
                return Err(too_large());
            }
        }
        Ok(Self(bytes))
    }
}

/// The body without its `Content-Encoding`. The limit holds before and after.
pub(super) async fn unpacked<const LIMIT: usize>(request: Request) -> Result<Vec<u8>> {
    let encoding = request.headers().get(CONTENT_ENCODING);
    let encoding = encoding.map(|value| value.as_bytes().to_ascii_lowercase());
    let Upload(body) = Upload::<LIMIT>::from_request(request, &()).await?;
    match encoding.as_deref().unwrap_or_default() {
        b"" | b"identity" => Ok(body),
        b"gzip" | b"x-gzip" => {
            let unpacked = tokio::task::spawn_blocking(move || gunzip(&body, LIMIT)).await;
            unpacked.map_err(catalog::Error::from)?
        }
        _ => Err(Problem::invalid(
            "The only Content-Encoding that is taken is `gzip`.",
        )),
    }
}

fn gunzip(packed: &[u8], limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    flate2::read::MultiGzDecoder::new(packed)
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| {
            Problem::invalid(format!(
                "The body is not the gzip that Content-Encoding says: {cause}."
            ))
        })?;
    if bytes.len() > limit {
        let limit = limit / MIB;
        let detail = format!("The body is too large once unpacked: the limit is {limit} MiB.");
        return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail));
    }
    Ok(bytes)
}

type NextFrame = Option<std::result::Result<Frame<Bytes>, axum::Error>>;

async fn next_frame(body: &mut Body) -> NextFrame {
    poll_fn(|context| Pin::new(&mut *body).poll_frame(context)).await
}
