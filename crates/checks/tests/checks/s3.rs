//! An S3-compatible store, played by a server on loopback.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use checks::Options;
use sources::Error;
use tokio::runtime::Runtime;

use crate::hidden_rows::{LOGS, one_row};
use crate::planted::{CUSTOMERS, assert_planted_faults, csv, orders_as_parquet, shop};
use crate::support::{assert_has, check, options, table};

type Objects = Arc<Vec<(String, Vec<u8>)>>;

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
        // These keys may list only their own folder.
        if !prefix.starts_with("shop/") && !prefix.starts_with("other/") {
            return StatusCode::FORBIDDEN.into_response();
        }
        let entry = |(key, bytes): &(String, Vec<u8>)| {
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
        return match uri.path().starts_with("/lake/unlisted/") {
            true => StatusCode::FORBIDDEN.into_response(),
            false => StatusCode::NOT_FOUND.into_response(),
        };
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

/// Serves until the runtime is dropped. The function gives the options for an access key.
fn serve(objects: Vec<(String, Vec<u8>)>) -> (Runtime, impl Fn(&str) -> Options) {
    let runtime = Runtime::new().unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(
        axum::serve(
            listener,
            axum::Router::new()
                .fallback(answer)
                .with_state(Arc::new(objects)),
        )
        .into_future(),
    );
    let signed_as = move |key: &str| {
        let settings = [
            ("AWS_ENDPOINT_URL", endpoint.as_str()),
            ("AWS_ACCESS_KEY_ID", key),
            ("AWS_SECRET_ACCESS_KEY", "hush"),
        ];
        let mut options = options();
        options.source.store_settings = settings
            .map(|(key, value)| (key.into(), value.into()))
            .into();
        options
    };
    (runtime, signed_as)
}

#[test]
fn a_table_format_is_refused_in_a_bucket_too() {
    for (log, format) in LOGS {
        let (_runtime, signed_as) = serve(vec![
            (format!("shop/t/{log}"), b"{}".into()),
            ("shop/t/data/day=1/part.parquet".into(), one_row()),
            ("shop/plain/part.parquet".into(), one_row()),
        ]);
        let check = |place: &str| {
            let source = format!("s3://lake/shop/{place}");
            check(&table("{name: id}"), &source, &signed_as("reader"))
        };
        for place in [
            "",
            "t",
            "{object}",
            "**/*.parquet",
            "t/data/day=1/",
            "t/data/day=1/part.parquet",
        ] {
            let refusal = check(place).unwrap_err().to_string();
            assert_has(&refusal, &format!("`s3://lake/shop/t` is {format} table"));
        }
        for place in ["plain", "p*/*.parquet"] {
            assert_eq!(check(place).unwrap().passed(), Some(true));
        }
    }
}

#[test]
fn a_table_format_is_refused_where_the_keys_may_not_list() {
    let of_iceberg = "data/2026/00000-3-5b1c0d2e-8f4a-4c6b-9d7e-0a1b2c3d4e5f-00001.parquet";
    let of_spark = "data/part-00000-5b1c0d2e-8f4a-4c6b-9d7e-0a1b2c3d4e5f-c000.parquet";
    for (other, data, format) in [
        (
            "_delta_log/00000000000000000000.json",
            of_spark,
            Some("a Delta"),
        ),
        ("_delta_log/_last_checkpoint", of_spark, Some("a Delta")),
        (".hoodie/hoodie.properties", of_spark, Some("a Hudi")),
        ("metadata/version-hint.text", of_spark, Some("an Iceberg")),
        ("README", of_iceberg, Some("an Iceberg")),
        ("README", of_spark, None),
    ] {
        let (_runtime, signed_as) = serve(vec![
            (format!("unlisted/t/{other}"), b"{}".into()),
            (format!("unlisted/t/{data}"), one_row()),
        ]);
        let source = format!("s3://lake/unlisted/t/{data}");
        let outcome = check(&table("{name: id}"), &source, &signed_as("reader"));
        match format {
            Some(format) => assert_has(
                &outcome.unwrap_err().to_string(),
                &format!("`s3://lake/unlisted/t` is {format} table"),
            ),
            None => assert_eq!(outcome.unwrap().passed(), Some(true)),
        }
    }
}

#[test]
fn a_bucket_gives_the_counts_of_a_folder() {
    let (_runtime, signed_as) = serve(vec![
        ("shop/customers.csv".into(), csv(CUSTOMERS).into()),
        ("shop/orders/_SUCCESS".into(), Vec::new()),
        ("shop/orders/part-0.parquet".into(), orders_as_parquet()),
    ]);
    assert_planted_faults("s3://lake/shop", &signed_as("reader"));
    for (place, key, why) in [
        ("s3://lake/shop/", "stranger", "Access Denied"),
        (
            "s3://lake/other/*.csv",
            "reader",
            "there is no Parquet, CSV or JSON Lines file at `s3://lake/other/*.csv`",
        ),
    ] {
        match check(&shop(), place, &signed_as(key)) {
            Err(Error::Unreachable(message)) => assert_has(&message, why),
            other => panic!("{other:?}"),
        }
    }
}
