//! The DuckDB of `pip install duckdb`. It is an extension of Python and loads nowhere else, so it
//! runs in a process of its own.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use serde_json::{Value, json};

use crate::running::Running;
use crate::warehouse::Fault;
use crate::warehouse::python::Python;
use crate::{Row, cause};

const PROGRAM: &str = include_str!("in_python.py");
/// For Python to start and open the file, however short a query's limit is.
const START: Duration = Duration::from_secs(60);
/// How long a cancelled query may take to end.
const GRACE: Duration = Duration::from_secs(4);

pub struct InPython {
    process: Child,
    requests: ChildStdin,
    answers: Receiver<String>,
    timeout: Duration,
    classify: fn(String) -> Fault,
}

impl InPython {
    pub fn connect(
        python: &Python,
        options: &[(String, String)],
        timeout: Duration,
        classify: fn(String) -> Fault,
    ) -> Result<Self, Fault> {
        let mut command = python.running(PROGRAM);
        let process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = process.map_err(|error| Fault::Unreachable(cause(&error)))?;
        let (requests, output) =
            (process.stdin.take().zip(process.stdout.take())).ok_or_else(ended)?;
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || {
            let mut lines = BufReader::new(output).lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        let mut this = Self {
            process,
            requests,
            answers,
            timeout,
            classify,
        };
        (this.ask(&json!(options), START.max(timeout))?).map_err(Fault::Unreachable)?;
        Ok(this)
    }

    pub fn run(&mut self, sql: &str, max_rows: usize) -> Result<Vec<Row>, Fault> {
        (self.ask(&json!([sql, max_rows]), self.timeout)?).map_err(self.classify)
    }

    fn ask(&mut self, request: &Value, limit: Duration) -> Result<Result<Vec<Row>, String>, Fault> {
        let running = Running::start(limit)?;
        self.send(request)?;
        loop {
            match self.answers.recv_timeout(running.pause()) {
                Ok(line) => return serde_json::from_str(&line).map_err(|_| self.end()),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(ended()),
            }
            if let Err(fault) = running.may_go_on() {
                // A late answer must not be taken for that of the next query.
                if self.send(&Value::Null).is_err() || self.answers.recv_timeout(GRACE).is_err() {
                    self.end();
                }
                return Err(fault);
            }
        }
    }

    fn send(&mut self, request: &Value) -> Result<(), Fault> {
        let line = format!("{request}\n");
        (self.requests.write_all(line.as_bytes())).map_err(|_| ended())
    }

    /// The file is free again when this returns.
    fn end(&mut self) -> Fault {
        self.process.kill().ok();
        self.process.wait().ok();
        ended()
    }
}

fn ended() -> Fault {
    Fault::Unreachable("the Python that runs DuckDB has ended".into())
}

impl Drop for InPython {
    fn drop(&mut self) {
        self.end();
    }
}
