//! Reading a request's body up to a limit.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;
use http_body::{Frame, SizeHint};
use tokio::sync::oneshot;

use super::{Problem, Result};

pub(super) const MIB: usize = 1024 * 1024;
const LONGEST_DISCARD: Duration = Duration::from_secs(30);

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
            bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
            if bytes.len() > LIMIT {
                return Err(too_large());
            }
        }
        Ok(Self(bytes))
    }
}

type NextFrame = Option<std::result::Result<Frame<Bytes>, axum::Error>>;

async fn next_frame(body: &mut Body) -> NextFrame {
    poll_fn(|context| Pin::new(&mut *body).poll_frame(context)).await
}

/// Discards what a handler left unread. A client that is still sending when the connection closes
/// sees a broken pipe, and never the refusal.
pub(crate) async fn finish_before_answering(request: Request, next: Next) -> Response {
    let (owner, mut returned) = oneshot::channel();
    let lend = |body| {
        Body::new(LentBody {
            body,
            owner: Some(owner),
        })
    };
    let response = next.run(request.map(lend)).await;
    if let Ok(mut body) = returned.try_recv() {
        let discard = async { while let Some(Ok(_)) = next_frame(&mut body).await {} };
        tokio::time::timeout(LONGEST_DISCARD, discard).await.ok();
    }
    response
}

/// Goes back to its owner when it is dropped.
struct LentBody {
    body: Body,
    owner: Option<oneshot::Sender<Body>>,
}

impl HttpBody for LentBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<NextFrame> {
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for LentBody {
    fn drop(&mut self) {
        if let Some(owner) = self.owner.take() {
            owner.send(std::mem::take(&mut self.body)).ok();
        }
    }
}
