//! A query is posted, and its answer followed from link to link.

use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use serde_json::Value;

use crate::Row;
use crate::driver::millis;
use crate::running::Running;
use crate::warehouse::http::{Http, rows, text};
use crate::warehouse::{Address, Connected, Fault, TAG};

pub struct Trino {
    http: Http,
    address: Address,
    timeout: Duration,
    /// Whether this user may set the session's time limit. The client keeps one in any case.
    may_limit: bool,
}

pub fn connect(address: &Address, timeout: Duration) -> Connected {
    address.database("catalog")?;
    address.switch("tls")?;
    Ok(Box::new(Trino {
        http: Http::at(address, super::has_tls(address), Some(super::port(address)))?,
        address: address.clone(),
        timeout,
        may_limit: true,
    }))
}

impl Trino {
    pub fn answer(&mut self, sql: &str, max_rows: usize) -> Result<Vec<Row>, Fault> {
        match self.follow(sql, max_rows) {
            Err(Fault::Stopped(why)) if self.may_limit && why.contains("query_max_run_time") => {
                self.may_limit = false;
                self.follow(sql, max_rows)
            }
            answer => answer,
        }
    }

    fn follow(&self, sql: &str, max_rows: usize) -> Result<Vec<Row>, Fault> {
        let running = Running::start(self.timeout)?;
        let mut page = self.http.send(self.statement(sql))?.json()?;
        let mut all = Vec::new();
        loop {
            if page["error"].is_object() {
                return Err(classify(&page["error"]));
            }
            all.extend(rows(&page["data"]));
            let Some(next) = page["nextUri"].as_str() else {
                return Ok(all);
            };
            let request = |method| self.signed(self.http.follow(method, next));
            let following = running
                .may_go_on()
                .and_then(|()| match all.len() > max_rows {
                    true => Ok(None),
                    false => self.http.send(request(Method::GET))?.json().map(Some),
                });
            match following {
                Ok(Some(following)) => page = following,
                ended => {
                    self.http.cancel(request(Method::DELETE));
                    return ended.map(|_| all);
                }
            }
        }
    }

    fn statement(&self, sql: &str) -> RequestBuilder {
        let mut request = self
            .signed(self.http.request(Method::POST, &["v1", "statement"], &[]))
            .header("X-Trino-Source", TAG)
            .header("X-Trino-Client-Tags", TAG)
            .header("X-Trino-Time-Zone", "UTC");
        if self.may_limit {
            let limit = format!("query_max_run_time={}ms", millis(self.timeout));
            request = request.header("X-Trino-Session", limit);
        }
        // They serve only the names in a rule's SQL, so one that no header can hold is left out.
        let scope = &self.address.scope;
        for (header, name) in [
            ("X-Trino-Catalog", &scope.database),
            ("X-Trino-Schema", &scope.schema),
        ] {
            let fits = |name: &&String| name.bytes().all(|byte| (b' '..=b'~').contains(&byte));
            if let Some(name) = name.as_ref().filter(fits) {
                request = request.header(header, name.to_lowercase());
            }
        }
        request.body(sql.to_owned())
    }

    fn signed(&self, request: RequestBuilder) -> RequestBuilder {
        let [user, password, token] =
            ["user", "password", "token"].map(|key| self.address.setting(key));
        match (user, password, token) {
            (Some(user), Some(password), _) => request.basic_auth(user, Some(password)),
            (.., Some(token)) => request.bearer_auth(token.trim()),
            (user, ..) => request.header("X-Trino-User", user.as_deref().unwrap_or(TAG)),
        }
    }
}

fn classify(error: &Value) -> Fault {
    let (code, message) = (
        text(&error["errorName"]),
        text(&error["message"]).to_owned(),
    );
    match (code, text(&error["errorType"])) {
        ("EXCEEDED_TIME_LIMIT", _) => Fault::Timeout,
        (_, "INSUFFICIENT_RESOURCES")
        | (
            "PERMISSION_DENIED"
            | "USER_CANCELED"
            | "ADMINISTRATIVELY_KILLED"
            | "ADMINISTRATIVELY_PREEMPTED"
            | "ABANDONED_QUERY"
            | "QUERY_REJECTED"
            | "SERVER_SHUTTING_DOWN"
            | "SERVER_STARTING_UP"
            | "NO_NODES_AVAILABLE",
            _,
        ) => Fault::Stopped(message),
        ("QUERY_TEXT_TOO_LARGE" | "COMPILER_ERROR" | "QUERY_EXCEEDED_COMPILER_LIMIT", _) => {
            Fault::Query(message)
        }
        // Only the analyzer knows a place in the query.
        _ if error["errorLocation"].is_object() => Fault::Query(message),
        _ => Fault::Row {
            code: code.to_owned(),
            message,
        },
    }
}
