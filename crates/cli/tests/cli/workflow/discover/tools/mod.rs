//! `discover` on other people's tools. The BI tools are stand-ins, written from their APIs.

mod datahub;
mod metabase;
mod superset;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use super::super::{ADMIN_TOKEN, Office};
use super::literals::tapped;
use crate::support::Run;

const SECRET: &str = "hunter2";
/// Every literal in the tools' queries and filters.
const LITERAL: &str = "qzx";

#[derive(Default)]
struct State {
    /// By path.
    answers: HashMap<String, Value>,
    /// By path, with its query or without: a status, and how many more times it is given.
    faults: HashMap<String, (u16, usize)>,
    /// Where a fault redirects to.
    elsewhere: String,
    /// The method, the target, the headers and the body of each request.
    requests: Vec<String>,
}

/// How a tool answers a request that meets no fault.
type Api = fn(&State, &Uri, &HeaderMap, &Value) -> Response;

struct Tool {
    url: String,
    state: Arc<Mutex<State>>,
}

impl Tool {
    fn start(office: &Office, api: Api, answers: Value) -> Self {
        let state = Arc::new(Mutex::new(State {
            answers: serde_json::from_value(answers).unwrap(),
            ..State::default()
        }));
        let shared = state.clone();
        let router = axum::Router::new().fallback(async move |request: Request| {
            let (head, body) = request.into_parts();
            let body = axum::body::to_bytes(body, 1 << 20).await.unwrap();
            let body = serde_json::from_slice(&body).unwrap_or(Value::Null);
            let state = &mut *shared.lock().unwrap();
            let request = format!("{} {} {:?} {body}", head.method, head.uri, head.headers);
            state.requests.push(request.clone());
            for target in [head.uri.to_string(), head.uri.path().to_owned()] {
                if let Some((status, times @ 1..)) = state.faults.get_mut(&target) {
                    *times -= 1;
                    let headers = [("retry-after", "0"), ("location", &*state.elsewhere)];
                    // As a careless proxy does, it echoes the request.
                    let status = StatusCode::from_u16(*status).unwrap();
                    return (status, headers, request).into_response();
                }
            }
            api(state, &head.uri, &head.headers, &body)
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0");
        let listener = office.runtime.block_on(listener).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        (office.runtime).spawn(async { axum::serve(listener, router).await });
        Self { url, state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn set(&self, path: &str, answer: Value) {
        self.state().answers.insert(path.to_owned(), answer);
    }

    fn fail(&self, path: &str, status: u16, times: usize) {
        self.state().faults = [(path.to_owned(), (status, times))].into();
    }
}

fn found(answer: Option<Value>) -> Response {
    match answer {
        Some(answer) => axum::Json(answer).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

/// The number after a name in the query.
fn parameter(uri: &Uri, name: &str) -> usize {
    let (_, rest) = uri.query().unwrap().split_once(name).unwrap();
    let mut digits = rest.split(|c: char| !c.is_ascii_digit());
    digits.next().unwrap().parse().unwrap()
}

fn contract(id: &str, version: &str, table: &str, host: &str, columns: &str) -> String {
    let column = |name| format!("{{name: {name}, logicalType: string}}");
    let columns = Vec::from_iter(columns.split(' ').map(column)).join(", ");
    format!(
        "apiVersion: v3.1.0\nkind: DataContract\nid: {id}\nversion: {version}\nstatus: active\n\
         servers: [{{server: production, type: postgres, host: {host}, port: 5432, database: shop, schema: public}}]\n\
         schema: [{{name: {table}, properties: [{columns}]}}]\n"
    )
}

const SALES: &str = "id buyer_id gross tax placed region note";
const ALL_SALES: &str = "sales";

/// Two databases have a table `sales`, and one of them has `buyers`. Marketing has an analyst.
fn office() -> Office {
    let office = Office::open();
    for [id, table, host, columns] in [
        ["sales", "sales", "db.example.com", SALES],
        ["buyers", "buyers", "db.example.com", "key city email"],
        ["old-sales", "sales", "old.example.com", "amount"],
    ] {
        let document = contract(id, "1.0.0", table, host, columns);
        office.runtime.block_on(office.company.publish(document));
    }
    let teams = "teams: [{slug: growth, name: Growth, members: [analyst@example.com]}]";
    office.folder.write("teams.yaml", teams);
    let mut apply = office.command("apply teams.yaml");
    apply.envs([
        ("COUNTERSIGN_URL", &*office.url),
        ("COUNTERSIGN_TOKEN", ADMIN_TOKEN),
    ]);
    Run::of(apply, "").exits(0);
    office
}

/// Gives what was sent too. No secret is shown or sent, and no literal is sent.
#[track_caller]
fn discover_with(office: &Office, source: &str, variables: &[(&str, &str)]) -> (Run, String) {
    let (url, sent) = tapped(&office.url);
    let mut command = office.command(&format!("discover {source} --format json"));
    office.sign(&mut command, "platform");
    command
        .env("COUNTERSIGN_URL", url)
        .envs(variables.iter().copied());
    let run = Run::of(command, "");
    let sent = String::from_utf8(sent.lock().unwrap().clone()).expect("nothing is gzipped");
    let all = format!("{}{}{sent}", run.stdout, run.stderr);
    assert!(
        !all.contains(SECRET) && !sent.to_lowercase().contains(LITERAL),
        "{all}"
    );
    (run, sent)
}

/// The fields of each reader, over all contracts. Those of `sales` go by their names alone.
#[track_caller]
fn reads(run: &Run) -> Vec<String> {
    let mut all = std::collections::BTreeMap::<String, Vec<String>>::new();
    for reader in run.json()["readers"].as_array().unwrap() {
        let paths = reader["fields"].as_array().unwrap().iter();
        let own = all
            .entry(reader["name"].as_str().unwrap().to_owned())
            .or_default();
        own.extend(paths.map(|path| path.as_str().unwrap().replace("sales.", "")));
        // The whole of a table stands for its columns.
        if own.iter().any(|path| path == ALL_SALES) {
            own.retain(|path| !SALES.split(' ').any(|column| column == path));
        }
        own.sort();
    }
    let line = |(name, fields): (String, Vec<String>)| format!("{name}: {}", fields.join(" "));
    all.into_iter().map(line).collect()
}

#[track_caller]
fn team_of(run: &Run, name: &str) -> Value {
    let all = run.json()["readers"].take();
    let mut all = all.as_array().unwrap().iter();
    all.find(|reader| reader["name"] == name).unwrap()["team"].clone()
}

/// Whether the source was read to its end, and how many readers ended.
#[track_caller]
fn ending(run: &Run) -> (bool, u64) {
    let report = run.json();
    (
        report["sources"][0]["complete"] == true,
        report["ended"].as_u64().unwrap(),
    )
}
