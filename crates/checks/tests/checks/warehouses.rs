//! What the warehouses share, on a mock of Trino. Their SQL is tested in `scripts/interop.d`.

use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::HeaderMap;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use sources::PLATFORMS;

use crate::support::{assert_has, check, contract, options};

/// Each statement, and the credential of each page that was fetched.
type Seen = Arc<Mutex<Vec<String>>>;

struct Trino {
    host: String,
    seen: Seen,
    _runtime: tokio::runtime::Runtime,
}

/// It has one table of one row, and its links name another port.
fn trino() -> Trino {
    async fn statement(State(seen): State<Seen>, sql: String) -> Json<Value> {
        let page = if sql.contains("information_schema") {
            "columns"
        } else {
            "count"
        };
        seen.lock().unwrap().push(sql);
        Json(json!({"nextUri": format!("http://127.0.0.1:1/{page}")}))
    }
    async fn columns(State(seen): State<Seen>, headers: HeaderMap) -> Json<Value> {
        let credential = headers
            .get("authorization")
            .map(|own| own.to_str().unwrap().to_owned());
        seen.lock().unwrap().extend(credential);
        Json(json!({"data": [["found", "orders", "id", "bigint", "YES", null]]}))
    }
    let (seen, runtime) = (Seen::default(), tokio::runtime::Runtime::new().unwrap());
    let routes = Router::new()
        .route("/v1/statement", post(statement))
        .route("/columns", get(columns))
        .route("/count", get(async || Json(json!({"data": [[1]]}))))
        .with_state(seen.clone());
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let host = listener.local_addr().unwrap().to_string();
    runtime.spawn(axum::serve(listener, routes).into_future());
    Trino {
        host,
        seen,
        _runtime: runtime,
    }
}

#[test]
fn a_link_leads_no_credential_elsewhere() {
    let trino = trino();
    let url = format!("trino://{}/lake?token=a+b&tls=false", trino.host);
    let outcome = check(&contract("schema: [{name: orders}]"), &url, &options()).unwrap();
    assert_eq!((outcome.passed(), outcome.rows), (Some(true), 1));
    assert_eq!(trino.seen.lock().unwrap()[1], "Bearer a+b");
}

#[test]
fn a_whole_name_is_about_production() {
    let trino = trino();
    let contract = contract(
        "servers:
          - {server: production, type: trino, host: 127.0.0.1, catalog: prod, schema: usual}
          - {server: dev, type: trino, host: 127.0.0.1, catalog: dev, schema: mine}
        \nschema: [{name: orders, physicalName: prod.sales.orders}]",
    );
    for (path, catalog, schema) in [
        ("prod", "prod", "sales"),
        ("dev", "dev", "mine"),
        ("scratch/copy", "scratch", "copy"),
    ] {
        check(
            &contract,
            &format!("trino://{}/{path}", trino.host),
            &options(),
        )
        .unwrap();
        let asked = std::mem::take(&mut *trino.seen.lock().unwrap());
        assert_has(&asked[0], &format!("FROM \"{catalog}\".information_schema"));
        assert_has(&asked[0], &format!("table_schema = '{schema}'"));
    }
}

#[test]
fn a_password_that_was_not_encoded_is_never_shown() {
    for scheme in ["trino", "snowflake", "bigquery", "databricks", "redshift"] {
        for password in ["1/s3cret", "1?s3cret", "1#s3cret", "s3cret/x", "s3cret?x=y"] {
            let url = format!("{scheme}://me:{password}@127.0.0.1/shop");
            let error = PLATFORMS.source(Path::new(&url)).err().expect(&url);
            assert!(!format!("{error:?}").contains("s3cret"), "{error:?}");
        }
    }
}

#[test]
fn a_duckdb_file_is_known_by_its_whole_path() {
    let at = |prod: &str, dev: &str, file: &str| {
        let contract = contract(&format!(
            "servers: [{{server: prod, type: duckdb, database: '{prod}'}}, {{server: dev, type: duckdb, database: '{dev}'}}]"
        ));
        let mut origin = sources::Origin::default();
        let mut source = PLATFORMS
            .source(Path::new(&format!("duckdb:{file}")))
            .unwrap();
        source.locate(&contract, &[], &mut origin).unwrap();
        let fitting = contract::address::servers_at(&contract, &origin.place);
        assert_eq!(fitting.is_empty(), origin.server.is_none(), "{file}");
        origin.server.unwrap_or_default()
    };
    for (prod, dev, file, server) in [
        ("/x/prod/s.db", "/x/dev/s.db", "/x/dev/s.db", "dev"),
        ("/x/prod/s.db", "/x/dev/s.db", "/x/prod/s.db", "prod"),
        ("/x/prod/s.db", "/x/dev/s.db", "/y/x/prod/s.db", ""),
        ("prod/s.db", "dev/s.db", "/x/prod/s.db", "prod"),
        ("prod/s.db", "dev/s.db", "copy/s.db", ""),
        ("s.db", "./dev/s.db", "dev/s.db", "dev"),
        ("s", "/x/dev/s.db", "/x/dev/s.db", "dev"),
        ("s", "/x/dev/s.db", "/x/s.db", "prod"),
    ] {
        assert_eq!(at(prod, dev, file), server, "{prod} {file}");
    }
}
