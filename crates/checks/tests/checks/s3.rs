//! An S3-compatible store, played by a server on loopback.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use checks::{Error, Source};

use crate::planted::{CUSTOMERS, assert_planted_faults, csv, orders_as_parquet, shop};
use crate::support::{assert_has, check, options};

type Objects = Arc<Vec<(&'static str, Vec<u8>)>>;

async fn answer(
    State(objects): State<Objects>,
    Query(query): Query<Vec<(String, String)>>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    if !headers["authorization"]
        .to_str()
        .unwrap()
        .contains("Credential=reader/")
    {
        return (
            StatusCode::FORBIDDEN,
            "<Error><Message>Access Denied</Message></Error>",
        )
            .into_response();
    }
    if let Some((_, prefix)) = query.iter().find(|(key, _)| key == "prefix") {
        let entry = |(key, bytes): &(&str, Vec<u8>)| {
            let size = bytes.len();
            format!(
                "<Contents><Key>{key}</Key><Size>{size}</Size><LastModified>2026-03-04T08:00:00Z</LastModified></Contents>"
            )
        };
        let entries: String = objects
            .iter()
            .filter(|(key, _)| key.starts_with(prefix))
            .map(entry)
            .collect();
        return format!("<ListBucketResult>{entries}</ListBucketResult>").into_response();
    }
    let Some((_, bytes)) = objects
        .iter()
        .find(|(key, _)| uri.path() == format!("/lake/{key}"))
    else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let Some(range) = headers.get("range") else {
        return bytes.clone().into_response();
    };
    let (first, last) = range.to_str().unwrap()["bytes=".len()..]
        .split_once('-')
        .unwrap();
    let part = bytes[first.parse().unwrap()..=last.parse().unwrap()].to_vec();
    let range = [(
        "content-range",
        format!("bytes {first}-{last}/{}", bytes.len()),
    )];
    (StatusCode::PARTIAL_CONTENT, range, part).into_response()
}

#[test]
fn a_bucket_gives_the_counts_of_a_folder() {
    let objects: Objects = Arc::new(vec![
        ("shop/customers.csv", csv(CUSTOMERS).into()),
        ("shop/orders/_SUCCESS", Vec::new()),
        ("shop/orders/part-0.parquet", orders_as_parquet()),
    ]);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(
        axum::serve(
            listener,
            axum::Router::new().fallback(answer).with_state(objects),
        )
        .into_future(),
    );
    let signed_as = |key: &str| {
        let settings = [
            ("AWS_ENDPOINT_URL", endpoint.as_str()),
            ("AWS_ACCESS_KEY_ID", key),
            ("AWS_SECRET_ACCESS_KEY", "hush"),
        ];
        let mut options = options();
        options.s3_settings = settings
            .map(|(key, value)| (key.into(), value.into()))
            .into();
        options
    };
    assert_planted_faults(
        &Source::Files("s3://lake/shop".into()),
        &signed_as("reader"),
    );
    for (place, key, why) in [
        ("s3://lake/shop/", "stranger", "Access Denied"),
        (
            "s3://lake/other/*.csv",
            "reader",
            "there is no Parquet, CSV or JSON Lines file at `s3://lake/other/*.csv`",
        ),
    ] {
        match check(&shop(), &Source::Files(place.into()), &signed_as(key)) {
            Err(Error::Unreachable(message)) => assert_has(&message, why),
            other => panic!("{other:?}"),
        }
    }
}
