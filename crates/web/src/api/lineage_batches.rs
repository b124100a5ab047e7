//! OpenLineage's route for several events, of which one bad one does not stop the others.

use api::ResultOptions;
use axum::extract::Request;
use catalog::Error;
use formats::results::{self, MAX_RESULT_BYTES, Results};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::caller::Caller;
use super::input::{Json, Query};
use super::uploads::unpacked;
use super::{Result, Routes};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(report_lineage_batch))
}

#[derive(Serialize, ToSchema)]
struct BatchReceipt {
    /// `success` or `partial_success`.
    status: &'static str,
    summary: BatchSummary,
    failed_events: Vec<FailedEvent>,
}

#[derive(Serialize, ToSchema)]
struct BatchSummary {
    received: usize,
    successful: usize,
    failed: usize,
    /// Always 0: a fault of the server fails the whole request.
    retriable: usize,
    non_retriable: usize,
}

#[derive(Serialize, ToSchema)]
struct FailedEvent {
    /// From 0.
    index: usize,
    reason: String,
    retriable: bool,
}

/// Take a batch of OpenLineage events
///
/// Each counts as it does on `POST /lineage`. The body may have `Content-Encoding: gzip`.
#[utoipa::path(post, path = "/lineage/batch", tag = "Health", params(ResultOptions),
    request_body(content = Vec<Object>, description = "A list of events."),
    responses((status = 200, description = "How many were taken, and why the others were not.", body = BatchReceipt)),
)]
async fn report_lineage_batch(
    caller: Caller,
    Query(options): Query<ResultOptions>,
    request: Request,
) -> Result<Json<BatchReceipt>> {
    catalog::health::require_reporter(&caller.actor)?;
    let body = unpacked::<MAX_RESULT_BYTES>(request).await?;
    let events = tokio::task::spawn_blocking(move || results::read_events(&body)).await;
    let events = events.map_err(Error::from)?.map_err(Error::from)?;
    let (received, mut faults, mut readable) = (events.len(), Vec::new(), Vec::new());
    for (index, event) in events.into_iter().enumerate() {
        match event {
            Ok(event) => readable.push((index, event)),
            Err(problem) => faults.push((index, problem.message)),
        }
    }
    let mut all = Results::default();
    for (_, event) in &readable {
        all.runs.extend_from_slice(&event.runs);
        all.flows.extend_from_slice(&event.flows);
    }
    let (reporting, actor) = (caller.catalog.reporting(), &caller.actor);
    match reporting.report(actor, &all, None, &options).await {
        Ok(_) => {}
        // It does not say for which event. Sending one again counts once.
        Err(Error::Invalid { .. }) => {
            reporting
                .report(actor, &Results::default(), None, &options)
                .await?;
            for (index, event) in &readable {
                match reporting.report(actor, event, None, &options).await {
                    Err(Error::Invalid { message, .. }) => faults.push((*index, message)),
                    other => drop(other?),
                }
            }
        }
        Err(error) => return Err(error.into()),
    }
    faults.sort();
    let failed = faults.len();
    let event = |(index, reason)| FailedEvent {
        index,
        reason,
        retriable: false,
    };
    Ok(Json(BatchReceipt {
        status: if failed == 0 {
            "success"
        } else {
            "partial_success"
        },
        summary: BatchSummary {
            received,
            successful: received - failed,
            failed,
            retriable: 0,
            non_retriable: failed,
        },
        failed_events: faults.into_iter().map(event).collect(),
    }))
}
