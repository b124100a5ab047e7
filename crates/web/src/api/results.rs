//! Other tools' results, as those tools write them.

use api::{Page, PageQuery, Receipt, ResultOptions, UnmatchedResult};
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use catalog::{Error, Paging};
use formats::results::{self, MAX_RESULT_BYTES, Results};
use utoipa_axum::routes;

use super::caller::Caller;
use super::input::{Json, Query};
use super::uploads::unpacked;
use super::{Problem, Result, Routes};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(report_results))
        .routes(routes!(report_lineage))
        .routes(routes!(list_unmatched_results))
}

/// Report another tool's results
///
/// dbt, Great Expectations, Soda, datacontract-cli, JUnit XML or OpenLineage, up to 256 MiB. Several
/// files, such as dbt's results and their manifest, go as the parts of a `multipart/form-data` body.
#[utoipa::path(post, path = "/results", tag = "Health", params(ResultOptions),
    request_body(content = String, content_type = "application/octet-stream", description = "The file, as the tool wrote it."),
    responses((status = 200, description = "What was recorded, and what matched no contract.", body = Receipt)),
)]
async fn report_results(
    caller: Caller,
    Query(options): Query<ResultOptions>,
    request: Request,
) -> Result<Json<Receipt>> {
    let sent = read_with(&caller, request, parse).await?;
    report(caller, sent, &options).await
}

/// Take an OpenLineage event, or dbt's manifest
///
/// The route that OpenLineage's HTTP transport calls. It records assertions, row counts, lineage and
/// readers.
/// The body may have `Content-Encoding: gzip`. Of dbt's `manifest.json` it records the lineage
/// and the readers.
#[utoipa::path(post, path = "/lineage", tag = "Health", params(ResultOptions),
    request_body(content = Object, description = "One event, a list of them, or a manifest."),
    responses((status = 200, description = "What was recorded, and what matched no contract.", body = Receipt)),
)]
async fn report_lineage(
    caller: Caller,
    Query(options): Query<ResultOptions>,
    request: Request,
) -> Result<Json<Receipt>> {
    let sent = read_with(&caller, request, |mut files| match files.as_slice() {
        [only] if results::is_dbt_manifest(&only.bytes) => Ok(Sent {
            results: results::read_dbt_lineage(&only.bytes)?,
            manifest: files.pop().map(|only| only.bytes),
        }),
        _ => parse(files),
    })
    .await?;
    report(caller, sent, &options).await
}

async fn report(caller: Caller, sent: Sent, options: &ResultOptions) -> Result<Json<Receipt>> {
    let reporting = caller.catalog.reporting();
    let receipt = reporting.report(&caller.actor, &sent.results, sent.manifest, options);
    Ok(Json(receipt.await?))
}

/// List results that matched no contract
#[utoipa::path(get, path = "/results/unmatched", tag = "Health", params(PageQuery), responses(
    (status = 200, description = "Those of the last 31 days, each table once.", body = Page<UnmatchedResult>),
))]
async fn list_unmatched_results(
    Caller { catalog, actor, .. }: Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<UnmatchedResult>>> {
    Ok(Json(
        catalog.health().unmatched_results(&actor, &paging).await?,
    ))
}

pub(super) async fn read(caller: &Caller, request: Request) -> Result<Results> {
    Ok(read_with(caller, request, parse).await?.results)
}

struct Sent {
    results: Results,
    /// dbt's, as it came.
    manifest: Option<Vec<u8>>,
}

type Parser = fn(Vec<File>) -> std::result::Result<Sent, contract::Problem>;

async fn read_with(caller: &Caller, request: Request, parse: Parser) -> Result<Sent> {
    catalog::health::require_reporter(&caller.actor)?;
    let headers = request.headers().clone();
    let body = unpacked::<MAX_RESULT_BYTES>(request).await?;
    let files = files(headers, body).await?;
    let parsed = tokio::task::spawn_blocking(move || parse(files)).await;
    Ok(parsed.map_err(Error::from)?.map_err(Error::from)?)
}

struct File {
    name: Option<String>,
    bytes: Vec<u8>,
}

async fn files(headers: HeaderMap, bytes: Vec<u8>) -> Result<Vec<File>> {
    let media_type = headers.get(CONTENT_TYPE).map(|value| value.as_bytes());
    if !media_type.is_some_and(|media_type| media_type.starts_with(b"multipart/form-data")) {
        return Ok(vec![File { name: None, bytes }]);
    }
    let broken = |cause: String| {
        Problem::new(
            StatusCode::UNPROCESSABLE_ENTITY,
            format!("The multipart body cannot be read: {cause}."),
        )
    };
    let mut request = Request::new(Body::from(bytes));
    *request.headers_mut() = headers;
    DefaultBodyLimit::disable().apply(&mut request);
    let mut parts = Multipart::from_request(request, &())
        .await
        .map_err(|e| broken(e.body_text()))?;
    let mut files = Vec::new();
    while let Some(part) = parts
        .next_field()
        .await
        .map_err(|e| broken(e.body_text()))?
    {
        let name = part.file_name().or(part.name()).map(str::to_owned);
        let bytes = part
            .bytes()
            .await
            .map_err(|e| broken(e.body_text()))?
            .into();
        files.push(File { name, bytes });
    }
    if files.is_empty() {
        return Err(broken("it holds no file".to_owned()));
    }
    Ok(files)
}

fn parse(mut files: Vec<File>) -> std::result::Result<Sent, contract::Problem> {
    let is_manifest = |file: &File| results::is_dbt_manifest(&file.bytes);
    let place = files
        .iter()
        .position(is_manifest)
        .filter(|_| files.len() > 1);
    let manifest = place.map(|place| files.remove(place).bytes);
    let mut all = Results::default();
    for File { name, bytes } in files {
        let read = results::read(&bytes, || manifest.clone()).map_err(|mut problem| {
            problem
                .message
                .extend(name.map(|name| format!(" (in {name})")));
            problem
        })?;
        all.runs.extend(read.runs);
        all.flows.extend(read.flows);
    }
    Ok(Sent {
        results: all,
        manifest,
    })
}
