//! Processes, and a client for their API.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Connection};
use testing::{ServerProcess, TestDatabase};

pub const ADMIN: &str = ServerProcess::ADMIN_TOKEN;
pub const MIB: usize = 1 << 20;

/// The one that Cargo built, unless `COUNTERSIGN_BINARIES` names the folder of another.
pub fn binary() -> String {
    match std::env::var("COUNTERSIGN_BINARIES") {
        Ok(folder) => format!("{folder}/countersign-server"),
        Err(_) => env!("CARGO_BIN_EXE_countersign-server").to_owned(),
    }
}

pub fn quick_or_full(quick: usize, full: usize) -> usize {
    match std::env::var_os("COUNTERSIGN_FULL_FAULTS") {
        Some(_) => full,
        None => quick,
    }
}

pub fn serve(database: &TestDatabase, replica: usize) -> Command {
    ServerProcess::command(&binary(), database, replica)
}

pub fn start(database: &TestDatabase) -> ServerProcess {
    ServerProcess::start(&mut serve(database, 0))
}

/// The same command and process id, after a line of shell. `launcher` goes before the shell.
pub fn after_shell(launcher: &[&str], line: &str, command: &Command) -> Command {
    let mut wrapped = Command::new("env");
    let variables = command.get_envs();
    wrapped
        .args(launcher)
        .args(["bash", "-c", &format!("{line} && exec \"$@\""), "bash"])
        .arg(command.get_program())
        .args(command.get_args())
        .envs(variables.filter_map(|(name, value)| Some((name, value?))));
    wrapped
}

/// `backup` or `restore`.
pub fn tool(name: &str, file: &Path, database: &TestDatabase) -> Command {
    let mut command = Command::new(binary());
    command
        .arg(name)
        .arg(file)
        .env("COUNTERSIGN_DATABASE_URL", database.url());
    command
}

/// Returns what it said.
#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let Output { status, stderr, .. } = command.output().unwrap();
    let said = String::from_utf8_lossy(&stderr).into_owned();
    assert!(status.success(), "{said}");
    said
}

#[track_caller]
pub fn is_refused(command: &mut Command, words: &str) {
    let Output { status, stderr, .. } = command.output().unwrap();
    let said = String::from_utf8_lossy(&stderr);
    assert_eq!(status.code(), Some(1), "{said}");
    assert!(said.contains(words), "no {words:?} in {said}");
}

pub fn terminate(server: &ServerProcess) {
    succeeds(Command::new("bash").args(["-c", &format!("kill -TERM {}", server.id())]));
}

pub async fn exits_cleanly(server: &mut ServerProcess) {
    until("the server exits", async || server.exit_status().is_some()).await;
    assert_eq!(server.exit_status().unwrap().code(), Some(0));
}

pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !holds().await {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

pub fn sqlite_file(database: &TestDatabase) -> PathBuf {
    database.folder().join("countersign.db")
}

/// A look behind the server's back.
pub async fn connect(url: &str) -> AnyConnection {
    sqlx::any::install_default_drivers();
    AnyConnection::connect(url).await.unwrap()
}

pub async fn execute(database: &TestDatabase, statement: &str) {
    let mut connection = connect(&database.url()).await;
    let statement = sqlx::raw_sql(AssertSqlSafe(statement.to_owned()));
    statement.execute(&mut connection).await.unwrap();
    connection.close().await.unwrap();
}

#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub http: reqwest::Client,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.timeout(Duration::from_secs(120)).send().await?;
        Ok(Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            text: response.text().await?,
        })
    }

    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).unwrap_or_else(|_| self.text.as_str().into())
    }

    #[track_caller]
    pub fn says(&self, status: u16, words: &str) {
        assert_eq!(self.status, status, "{}", self.text);
        assert!(self.text.contains(words), "no {words:?} in {}", self.text);
    }
}

impl Api {
    pub fn of(server: &ServerProcess) -> Self {
        Self::at(server.url.clone())
    }

    pub fn at(url: String) -> Self {
        let http = testing::http_client();
        Self { url, http }
    }

    /// `call` is like `POST /contracts`.
    pub fn request(&self, token: &str, call: &str) -> RequestBuilder {
        let (method, path) = call.split_once(' ').unwrap();
        let method: Method = method.parse().unwrap();
        let url = format!("{}/api/v1{path}", self.url);
        self.http.request(method, url).bearer_auth(token)
    }

    pub async fn call(&self, token: &str, call: &str, body: impl ToString) -> Reply {
        let request = self.request(token, call).body(body.to_string());
        Reply::to(request).await.unwrap()
    }

    pub async fn get(&self, token: &str, path: &str) -> Value {
        self.call(token, &format!("GET {path}"), "").await.json(200)
    }

    /// Anything outside the API, as a stranger.
    pub async fn page(&self, path: &str) -> Reply {
        let request = self.http.get(format!("{}{path}", self.url));
        Reply::to(request).await.unwrap()
    }

    pub async fn metric(&self, series: &str) -> f64 {
        let text = self.page("/metrics").await.text;
        let mut values = text.lines().filter_map(|line| line.strip_prefix(series));
        let value = values.find_map(|rest| rest.strip_prefix(' '));
        value.expect(&text).parse().unwrap()
    }

    /// Returns its token.
    pub async fn new_team(&self, slug: &str) -> String {
        let team = json!({"slug": slug, "name": slug});
        self.call(ADMIN, "POST /teams", team).await.json(201);
        let call = format!("POST /teams/{slug}/tokens");
        let issued = self.call(ADMIN, &call, json!({"name": "ci"})).await;
        issued.json(201)["token"].as_str().unwrap().to_owned()
    }
}
