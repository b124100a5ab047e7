//! A statement is posted, and asked for until it has ended.

use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::credentials;
use crate::Row;
use crate::running::Running;
use crate::warehouse::http::{Http, rows, text};
use crate::warehouse::oauth::Bearer;
use crate::warehouse::{Address, Connected, Fault, Scope, TAG};

const STATEMENTS: [&str; 4] = ["api", "2.0", "sql", "statements"];

pub struct Databricks {
    http: Http,
    bearer: Bearer,
    warehouse: String,
    scope: Scope,
    timeout: Duration,
}

pub fn connect(address: &Address, timeout: Duration) -> Connected {
    address.database("catalog")?;
    let http = |address: &Address| {
        Http::at(
            address,
            address.switch("tls")?.unwrap_or(true),
            address.port,
        )
    };
    let profile = credentials::profile(address);
    let of_path = |path: String| {
        Some(
            path.split_once("/warehouses/")?
                .1
                .trim_matches('/')
                .to_owned(),
        )
    };
    let warehouse = (address.in_url("http_path").and_then(of_path))
        .or_else(|| address.setting("warehouse_id"))
        .or_else(|| address.setting("http_path").and_then(of_path))
        .or_else(|| profile.get("warehouse_id").cloned());
    let warehouse = warehouse.ok_or_else(|| {
        Fault::unclear(
            format!("`{}` names no SQL warehouse", address.shown),
            "end the URL with ?warehouse_id=ID, or set DATABRICKS_WAREHOUSE_ID",
        )
    })?;
    Ok(Box::new(Databricks {
        http: http(address)?,
        bearer: credentials::find(address, &profile, http)?,
        warehouse,
        scope: address.scope.clone(),
        timeout,
    }))
}

impl Databricks {
    fn request(&self, method: Method, steps: &[&str]) -> RequestBuilder {
        self.http
            .request(method, &[&STATEMENTS, steps].concat(), &[])
    }

    fn send(&mut self, request: RequestBuilder) -> Result<Value, Fault> {
        let reply = self.http.send(self.bearer.sign(request)?)?;
        self.bearer.without_token(reply).json()
    }

    pub fn answer(&mut self, sql: &str, max_rows: usize) -> Result<Vec<Row>, Fault> {
        let running = Running::start(self.timeout)?;
        // Without a wait its id is known at once, and so it can always be cancelled.
        let statement = json!({
            "statement": format!("/* {TAG} */ {sql}"),
            "warehouse_id": self.warehouse,
            "catalog": self.scope.database,
            "schema": self.scope.schema,
            "wait_timeout": "0s",
            "row_limit": (max_rows < usize::MAX).then_some(max_rows),
            "query_tags": [{"key": "application", "value": TAG}],
        });
        let mut answer = self.send(self.request(Method::POST, &[]).json(&statement))?;
        let id = text(&answer["statement_id"]).to_owned();
        while matches!(text(&answer["status"]["state"]), "PENDING" | "RUNNING") {
            std::thread::sleep(running.pause());
            match running
                .may_go_on()
                .and_then(|()| self.send(self.request(Method::GET, &[&id])))
            {
                Ok(later) => answer = later,
                Err(fault) => {
                    let request = self.request(Method::POST, &[&id, "cancel"]);
                    self.http
                        .cancel(self.bearer.sign(request.json(&json!({})))?);
                    return Err(fault);
                }
            }
        }
        if answer["status"]["state"] != "SUCCEEDED" {
            return Err(classify(&answer["status"]));
        }
        if answer["manifest"]["truncated"] == true && max_rows == usize::MAX {
            return Err(Fault::Stopped(
                "the answer is too large, and was cut short".into(),
            ));
        }
        let (mut all, mut chunk) = (Vec::new(), answer["result"].take());
        loop {
            all.extend(rows(&chunk["data_array"]));
            let Some(link) = chunk["next_chunk_internal_link"].as_str() else {
                return Ok(all);
            };
            chunk = self.send(self.http.follow(Method::GET, link))?;
        }
    }
}

fn classify(status: &Value) -> Fault {
    let message = text(&status["error"]["message"]).to_owned();
    let in_message = message
        .rsplit_once("SQLSTATE: ")
        .and_then(|(_, rest)| rest.get(..5));
    let state = status["sql_state"].as_str().or(in_message).unwrap_or("");
    let condition = message
        .strip_prefix('[')
        .and_then(|rest| rest.split_once(']'));
    match (text(&status["state"]), state.get(..2).unwrap_or("")) {
        ("CANCELED", _) => Fault::Stopped("the query was cancelled".into()),
        ("CLOSED", _) => Fault::Stopped("the query's answer has expired".into()),
        _ if state == "42501" => Fault::Stopped(message),
        (_, "42" | "0A" | "3F") => Fault::Query(message),
        (_, "08" | "53" | "57" | "HY") => Fault::Stopped(message),
        // It never reached Spark, as when the warehouse cannot start.
        (_, "")
            if status["error"]["error_code"] != "BAD_REQUEST"
                || message.to_lowercase().contains("warehouse") =>
        {
            Fault::Stopped(message)
        }
        _ => Fault::Row {
            code: condition.map_or(state, |(name, _)| name).to_owned(),
            message,
        },
    }
}
