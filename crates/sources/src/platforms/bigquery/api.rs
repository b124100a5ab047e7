//! Requests, and a query as a job.

use std::time::Duration;

use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::{Value, json};

use super::credentials;
use crate::Row;
use crate::driver::millis;
use crate::running::Running;
use crate::warehouse::http::{Http, Reply, cell, items, text};
use crate::warehouse::oauth::Bearer;
use crate::warehouse::{Address, Connected, Fault, TAG};

const ENDPOINT: &str = "https://bigquery.googleapis.com";
/// For each query.
const MAX_BYTES_BILLED: u64 = 100 << 30;

pub struct BigQuery {
    pub http: Http,
    bearer: Bearer,
    quota_project: Option<String>,
    pub project: String,
    /// The one that runs and pays for the queries.
    pub billing_project: String,
    dataset: Option<String>,
    location: Option<String>,
    max_bytes_billed: Option<u64>,
    timeout: Duration,
}

pub fn connect(address: &Address, timeout: Duration) -> Connected {
    let limit = address.read(
        "max_bytes_billed",
        "a size such as 500MB or 2TiB, or none",
        bytes,
    )?;
    let endpoint = address.setting("endpoint");
    let http = Http::new(
        endpoint.as_deref().unwrap_or(ENDPOINT),
        address.setting("ca"),
    )?;
    let (bearer, quota_project) = credentials::find(address)?;
    let project = address.database("project")?.to_owned();
    Ok(Box::new(BigQuery {
        http,
        bearer,
        quota_project,
        billing_project: address
            .setting("billing_project")
            .unwrap_or(project.clone()),
        project,
        dataset: address.scope.schema.clone(),
        location: address.setting("location"),
        max_bytes_billed: limit.unwrap_or(Some(MAX_BYTES_BILLED)),
        timeout,
    }))
}

/// `Some(None)` is no limit. Zero is refused, since BigQuery would take it for none.
fn bytes(written: &str) -> Option<Option<u64>> {
    let written = written.to_lowercase();
    let number = written.trim_end_matches(char::is_alphabetic);
    let unit = &written[number.len()..];
    let power = match unit.trim_end_matches(['i', 'b']) {
        "none" if number.is_empty() => return Some(None),
        start => ["", "k", "m", "g", "t", "p"]
            .iter()
            .position(|own| *own == start)?,
    };
    let base: f64 = if unit.ends_with("ib") { 1024.0 } else { 1000.0 };
    let count = crate::text::number(number.trim())? * base.powi(power as i32);
    (count >= 1.0).then_some(Some((count as u64).min(i64::MAX as u64)))
}

impl BigQuery {
    /// `steps` follow `projects/`.
    pub fn request(
        &mut self,
        method: Method,
        steps: &[&str],
        query: &[(&str, &str)],
    ) -> Result<RequestBuilder, Fault> {
        let steps = [&["bigquery", "v2", "projects"], steps].concat();
        let mut request = self.http.request(method, &steps, query);
        if let Some(project) = &self.quota_project {
            request = request.header("X-Goog-User-Project", project);
        }
        self.bearer.sign(request)
    }

    /// Gives each page of a list.
    pub fn pages(
        &mut self,
        steps: &[&str],
        query: &[(&str, &str)],
        mut each: impl FnMut(&Value),
    ) -> Result<(), Fault> {
        let mut token = String::new();
        loop {
            let _running = Running::start(self.timeout)?;
            let mut query = [query, &[("maxResults", "1000")]].concat();
            query.extend((!token.is_empty()).then_some(("pageToken", token.as_str())));
            let request = self.request(Method::GET, steps, &query)?;
            let page = self.body(self.http.send(request)?)?;
            each(&page);
            token = text(&page["nextPageToken"]).to_owned();
            if token.is_empty() {
                return Ok(());
            }
        }
    }

    /// The job as BigQuery has taken it. It has an id of ours, so that sending it again is harmless.
    pub fn insert(&mut self, sql: &str, is_dry_run: bool) -> Result<Value, Fault> {
        let random = ring::rand::generate::<[u8; 16]>(&ring::rand::SystemRandom::new());
        let random =
            random.map_err(|_| Fault::Unreachable("there are no random numbers".into()))?;
        let id = format!("{TAG}_{:032x}", u128::from_ne_bytes(random.expose()));
        let dataset = self.dataset.as_ref();
        let project = self.billing_project.clone();
        let job = json!({
            "jobReference": {"projectId": project, "jobId": id, "location": self.location},
            "configuration": {
                "dryRun": is_dry_run,
                "labels": {"application": TAG},
                "jobTimeoutMs": millis(self.timeout).to_string(),
                "query": {
                    "query": sql,
                    "useLegacySql": false,
                    "maximumBytesBilled": self.max_bytes_billed.map(|bytes| bytes.to_string()),
                    "defaultDataset": dataset.map(|own| json!({"projectId": self.project, "datasetId": own})),
                },
            },
        });
        let request = self.request(Method::POST, &[&project, "jobs"], &[])?;
        let reply = self.http.send(request.json(&job))?;
        if reply.status == StatusCode::CONFLICT {
            return Ok(job);
        }
        let job = self.body(reply)?;
        match &job["status"]["errorResult"] {
            Value::Null => Ok(job),
            error => Err(classify(error)),
        }
    }

    pub fn answer(&mut self, sql: &str, max_rows: usize) -> Result<Vec<Row>, Fault> {
        let running = Running::start(self.timeout)?;
        let job = self.insert(sql, false)?;
        let [project, id, location] =
            ["projectId", "jobId", "location"].map(|key| text(&job["jobReference"][key]));
        let at = Vec::from_iter((!location.is_empty()).then_some(("location", location)));
        let (mut rows, mut token) = (Vec::new(), String::new());
        let most = max_rows.min(10_000).to_string();
        loop {
            let mut query = [&at[..], &[("timeoutMs", "1000"), ("maxResults", &most)]].concat();
            query.extend((!token.is_empty()).then_some(("pageToken", token.as_str())));
            let page = running.may_go_on().and_then(|()| {
                let request = self.request(Method::GET, &[project, "queries", id], &query)?;
                self.http.send(request)
            });
            let page = match page {
                Ok(page) => self.body(page)?,
                Err(fault) => {
                    let request =
                        self.request(Method::POST, &[project, "jobs", id, "cancel"], &at)?;
                    self.http.cancel(request.json(&json!({})));
                    return Err(fault);
                }
            };
            if page["jobComplete"] != true {
                continue;
            }
            let row =
                |row: &Value| Row::from_iter(items(&row["f"]).iter().map(|own| cell(&own["v"])));
            rows.extend(items(&page["rows"]).iter().map(row));
            token = text(&page["pageToken"]).to_owned();
            if token.is_empty() || rows.len() >= max_rows {
                return Ok(rows);
            }
        }
    }

    pub fn body(&self, reply: Reply) -> Result<Value, Fault> {
        let reply = self.bearer.without_token(reply);
        let error = &reply.body["error"]["errors"][0];
        match error.is_object() && reply.status != StatusCode::UNAUTHORIZED {
            true => Err(classify(error)),
            false => reply.json(),
        }
    }
}

fn classify(error: &Value) -> Fault {
    let (reason, message) = (text(&error["reason"]), text(&error["message"]).to_owned());
    // Only the compiler names a place in the query.
    let is_placed = message
        .trim_end()
        .rsplit_once(" at [")
        .is_some_and(|(_, place)| {
            place
                .bytes()
                .all(|byte| byte.is_ascii_digit() || b":]".contains(&byte))
        });
    match reason {
        "bytesBilledLimitExceeded" => Fault::Stopped(format!(
            "{message} Check less of it with --where, or raise BIGQUERY_MAX_BYTES_BILLED"
        )),
        "timeout" | "stopped" if message.contains("timed out") => Fault::Timeout,
        "invalidQuery" if message.starts_with("Cannot query over table") => {
            Fault::Stopped(format!("{message}; give one with --where"))
        }
        "notFound" => Fault::Query(message),
        "invalidQuery" if is_placed => Fault::Query(message),
        "invalidQuery" | "invalid" | "resourcesExceeded" => Fault::Row {
            code: reason.to_owned(),
            message,
        },
        _ => Fault::Stopped(message),
    }
}
