//! `/metrics` and `/healthz`. They name no contract, so they need no token.

use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use api::TaskOutcome;
use jiff::Timestamp;

use super::{Shared, log};
use crate::failure::{Failure, cause};

const USUAL_PORT: u16 = 9464;
const PATIENCE: Duration = Duration::from_secs(2);
const LONGEST_REQUEST: u64 = 16 << 10;
const OUTCOMES: [TaskOutcome; 3] = [TaskOutcome::Passed, TaskOutcome::Failed, TaskOutcome::Error];

#[derive(Default)]
struct Counts {
    /// Checks and then searches for readers, each by [`OUTCOMES`].
    tasks: [[u64; 3]; 2],
    checking: Duration,
    running: usize,
    covered: usize,
    without_connection: usize,
    heard_at: Option<Timestamp>,
    unheard: u64,
}

#[derive(Default)]
pub struct Metrics(Mutex<Counts>);

impl Metrics {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_task(&self, is_discovery: bool, outcome: TaskOutcome, took: Duration) {
        let mut counts = self.counts();
        let at = OUTCOMES.iter().position(|own| *own == outcome);
        counts.tasks[usize::from(is_discovery)][at.unwrap_or_default()] += 1;
        counts.checking += if is_discovery { Duration::ZERO } else { took };
    }

    pub fn note_running(&self, running: usize) {
        self.counts().running = running;
    }

    pub fn note_coverage(&self, covered: usize, without_connection: usize) {
        let mut counts = self.counts();
        (counts.covered, counts.without_connection) = (covered, without_connection);
    }

    pub fn note_heartbeat(&self, is_heard: bool) {
        let mut counts = self.counts();
        match is_heard {
            true => counts.heard_at = Some(Timestamp::now()),
            false => counts.unheard += 1,
        }
    }

    /// In Prometheus' text format.
    fn text(&self) -> String {
        let counts = self.counts();
        let one = |value: f64| vec![(String::new(), value)];
        let by_outcome = |of: [u64; 3]| {
            let labels = OUTCOMES.iter().map(|own| format!("{{outcome=\"{own}\"}}"));
            Vec::from_iter(labels.zip(of.map(|count| count as f64)))
        };
        let heard_at = counts.heard_at.map_or(0, |at| at.as_second());
        #[rustfmt::skip]
        let all = [
            ("checks_total", "Checks of a contract on a server.", by_outcome(counts.tasks[0])),
            ("check_seconds_total", "The time that they took.", one(counts.checking.as_secs_f64())),
            ("discoveries_total", "Searches for readers.", by_outcome(counts.tasks[1])),
            ("running", "Tasks that are under way.", one(counts.running as f64)),
            ("contracts", "Contracts that it covers.", one(counts.covered as f64)),
            ("contracts_without_connection", "Contracts that it cannot reach.", one(counts.without_connection as f64)),
            ("heartbeat_timestamp_seconds", "When the server last answered.", one(heard_at as f64)),
            ("heartbeat_failures_total", "Heartbeats that the server did not take.", one(counts.unheard as f64)),
        ];
        let mut text = String::new();
        for (name, help, samples) in all {
            let kind = if name.ends_with("_total") {
                "counter"
            } else {
                "gauge"
            };
            let name = format!("countersign_monitor_{name}");
            let _ = writeln!(text, "# HELP {name} {help}\n# TYPE {name} {kind}");
            for (labels, value) in samples {
                let _ = writeln!(text, "{name}{labels} {value}");
            }
        }
        text
    }
}

/// The usual port may be another monitor's, which is no reason not to start.
pub(super) fn serve(shared: Arc<Shared>, lease: Duration) -> Result<(), Failure> {
    let asked = shared.setup.listen;
    let address = asked.unwrap_or(SocketAddr::from((Ipv4Addr::LOCALHOST, USUAL_PORT)));
    let listener = match TcpListener::bind(address) {
        Ok(listener) => listener,
        Err(error) => {
            let why = format!("cannot serve /metrics at {address}: {}", cause(&error));
            let failure = Failure::new(why).hint("choose another address with --listen");
            if asked.is_some() {
                return Err(failure);
            }
            log(&failure.in_one_line());
            return Ok(());
        }
    };
    let address = listener.local_addr().unwrap_or(address);
    log(&format!("metrics are at http://{address}/metrics"));
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            if stream
                .and_then(|stream| answer(&stream, &shared.metrics, lease))
                .is_err()
            {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
    });
    Ok(())
}

fn answer(mut stream: &TcpStream, metrics: &Metrics, lease: Duration) -> io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let lines = BufReader::new(stream.take(LONGEST_REQUEST)).lines();
    let head = lines.take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head = head.collect::<io::Result<Vec<_>>>()?;
    let mut words = head.first().map_or("", String::as_str).split([' ', '?']);
    let heard_at = metrics.counts().heard_at;
    let is_heard =
        heard_at.is_some_and(|at| at.duration_until(Timestamp::now()).unsigned_abs() < lease);
    let (status, body) = match (words.next(), words.next()) {
        (Some("GET"), Some("/metrics")) => ("200 OK", metrics.text()),
        (Some("GET"), Some("/healthz")) if is_heard => ("200 OK", "ok\n".into()),
        (Some("GET"), Some("/healthz")) => (
            "503 Service Unavailable",
            "the server does not answer\n".into(),
        ),
        _ => (
            "404 Not Found",
            "there are GET /metrics and GET /healthz\n".into(),
        ),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
         Content-Length: {}\r\nConnection: close\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(response.as_bytes())
}
