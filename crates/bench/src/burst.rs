//! A burst of runs on PostgreSQL: its rate on one replica and on two, and what it does to an ACK.

use std::cell::Cell;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use serde_json::{Value, json};

use crate::company::{Company, Edit};
use crate::database::Database;
use crate::http::{Connection, Request};
use crate::server::{Installation, Server};
use crate::trial::{create, found_company};
use crate::{Options, Result};

const RUNS_OF_A_CONTRACT: usize = 10;
const CLIENTS: usize = 64;
/// Between an ACK's answer and the next ACK.
const PAUSE: Duration = Duration::from_millis(5);
const MAX_SLOWDOWN: f64 = 2.0;

struct Burst<'a> {
    company: &'a Company,
    /// Of a platform team, which may report for all.
    token: String,
    /// Of the team that is asked.
    reader_token: String,
    runs: usize,
    /// Counts the runs, so that none repeats another.
    sent: Cell<usize>,
    /// Counts the answers, since a repeated one would write nothing.
    answered: Cell<usize>,
}

/// Prints the table, and returns how many targets are missed.
pub async fn run(options: &Options, runs: usize, url: String) -> Result<usize> {
    let replica = |name: &str| Installation {
        binaries: options.binaries.clone(),
        folder: options.work.join(name),
        postgres: Some(url.clone()),
    };
    let company = &Company::new(options.seed, 10);
    let first = replica("first").start()?;
    let (token, _) = found_company(&first, company).await?;
    let tokens = format!("/api/v1/teams/{}/tokens", company.team(1));
    let issued = create(&mut first.connect().await?, &tokens, json!({"name": "ci"})).await?;
    let reader_token = issued["token"].as_str().ok_or("no token")?.to_owned();
    let burst = Burst {
        company,
        token,
        reader_token,
        runs,
        sent: Cell::new(0),
        answered: Cell::new(0),
    };
    burst.prepare(&first).await?;
    // Each contract's first run changes its health.
    burst.send(&[&first], burst.contracts()).await?;
    let mut database = Database::open(&url).await?;
    database.run("VACUUM ANALYZE".to_owned()).await?;
    first.wait_until_idle().await;

    eprintln!("Sending {runs} runs to one replica, and then to two");
    let on_one = burst.send(&[&first], runs).await?;
    let second = replica("second").start()?;
    let both = [&first, &second];
    second.wait_until_idle().await;
    let on_two = burst.send(&both, runs).await?;

    eprintln!("Answering alone, and then during {runs} runs");
    let answer_for = async |length: Duration| {
        let end = Instant::now() + length;
        burst.answer_until(both, || Instant::now() >= end).await
    };
    let length = Duration::from_secs_f64(runs as f64 / on_two);
    answer_for(length / 4).await?;
    let alone = answer_for(length).await?;
    let is_over = Cell::new(false);
    let sending = async {
        let rate = burst.send(&both, runs).await;
        is_over.set(true);
        rate
    };
    let (_, during) = tokio::try_join!(sending, burst.answer_until(both, || is_over.get()))?;
    if database.count("runs").await? != burst.sent.get() as i64 {
        return Err("the database does not hold each run once".into());
    }

    let slowdown = percentile(&during, 99) / percentile(&alone, 99);
    let is_missed = slowdown >= MAX_SLOWDOWN;
    println!("| Measure | Target | PostgreSQL |\n|---|---|---|");
    println!("| Runs a second, on one replica |  | {on_one:.0} |");
    println!("| Runs a second, on two replicas |  | {on_two:.0} |");
    for (when, times) in [("alone", &alone), ("during the burst", &during)] {
        let (median, p99) = (percentile(times, 50), percentile(times, 99));
        let count = times.len();
        println!(
            "| {count} ACKs {when}: median and 99th percentile, ms |  | {median:.1}, {p99:.1} |"
        );
    }
    let mark = if is_missed { ", **missed**" } else { "" };
    println!(
        "| An ACK's 99th percentile during {runs} runs, against alone | under {MAX_SLOWDOWN} | {slowdown:.2}{mark} |"
    );
    Ok(is_missed.into())
}

/// In milliseconds.
fn percentile(sorted: &[Duration], percent: usize) -> f64 {
    sorted[sorted.len() * percent / 100].as_secs_f64() * 1e3
}

fn with_json(request: Request) -> Request {
    request.header("Content-Type", "application/json")
}

impl Burst<'_> {
    fn contracts(&self) -> usize {
        self.runs.div_ceil(RUNS_OF_A_CONTRACT)
    }

    fn post(&self, path: &str, body: Value) -> Request {
        with_json(Request::post(path, body)).token(&self.token)
    }

    /// Publishes the contracts, and proposal 1, which asks the reader.
    async fn prepare(&self, server: &Server) -> Result<()> {
        eprintln!("Publishing {} contracts", self.contracts());
        let mut connection = server.connect().await?;
        let publish = |number, edit| {
            Request::post("/api/v1/contracts", self.company.document(number, edit))
                .token(&self.token)
        };
        for number in 0..self.contracts() {
            connection.expect(201, publish(number, Edit::None)).await?;
        }
        let id = self.company.id(0);
        let path = format!("/api/v1/contracts/{id}/subscriptions/report");
        let subscribe = with_json(Request::put(
            &path,
            json!({"purpose": "The monthly report"}),
        ));
        connection
            .expect(201, subscribe.token(&self.reader_token))
            .await?;
        connection.expect(202, publish(0, Edit::Break)).await?;
        Ok(())
    }

    /// With ten checks. One run in fifty fails, which opens an incident until the contract's next.
    fn next_run(&self) -> Request {
        let count = self.sent.replace(self.sent.get() + 1);
        let (round, number) = (count / self.contracts(), count % self.contracts());
        let fails = (round + number) % 50 == 49;
        let check = |at| json!({"name": format!("check {at}"), "passed": at > 0 || !fails});
        let now = jiff::Timestamp::now().to_string();
        let run = json!({
            "checked_at": now,
            "data_updated_at": now,
            "rows": 1000 + count,
            "checks": Vec::from_iter((0..10).map(check)),
        });
        let id = self.company.id(number);
        self.post(&format!("/api/v1/contracts/{id}/runs"), run)
    }

    /// Returns how many it sent in a second.
    async fn send(&self, replicas: &[&Server], runs: usize) -> Result<f64> {
        let (started, end) = (Instant::now(), self.sent.get() + runs);
        let client = async |server: &Server| -> Result<()> {
            let mut connection = server.connect().await?;
            while self.sent.get() < end {
                connection.expect(201, self.next_run()).await?;
            }
            Ok(())
        };
        let servers = replicas.iter().cycle().take(CLIENTS);
        try_join_all(servers.map(|server| client(server))).await?;
        Ok(runs as f64 / started.elapsed().as_secs_f64())
    }

    /// By turns on each replica. Returns how long each answer took, the shortest first.
    async fn answer_until(
        &self,
        replicas: [&Server; 2],
        is_over: impl Fn() -> bool,
    ) -> Result<Vec<Duration>> {
        let mut connections = [replicas[0].connect().await?, replicas[1].connect().await?];
        let mut times = Vec::new();
        while times.is_empty() || !is_over() {
            let time = self.answer(&mut connections[times.len() % 2]).await?;
            times.push(time);
            tokio::time::sleep(PAUSE).await;
        }
        times.sort();
        Ok(times)
    }

    async fn answer(&self, connection: &mut Connection) -> Result<Duration> {
        let count = self.answered.replace(self.answered.get() + 1);
        let answer = json!({
            "answer": "ack",
            "comment": format!("Ticket {count}"),
        });
        let request = with_json(Request::post("/api/v1/proposals/1/answers", answer));
        let sent = Instant::now();
        connection
            .expect(200, request.token(&self.reader_token))
            .await?;
        Ok(sent.elapsed())
    }
}
