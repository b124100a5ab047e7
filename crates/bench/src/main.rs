//! Generates a large company, loads a server with it and prints the figures. `scripts/bench-scale`
//! runs it. It reads `/proc`, so it needs Linux.

mod burst;
mod company;
mod database;
mod http;
mod load;
mod server;
mod table;
mod trial;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;

use database::Database;
use http::Request;
use server::{Installation, Server};
use trial::Trial;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Exit status: 0 if every target holds, 1 if one is missed, 2 if the run failed.
#[derive(Parser)]
struct Options {
    /// The folder with `countersign` and `countersign-server`
    #[arg(long)]
    binaries: PathBuf,
    /// An empty folder for the data
    #[arg(long)]
    work: PathBuf,
    /// A PostgreSQL on this machine, in which the database `countersign_bench` is made anew
    #[arg(long, value_name = "URL")]
    postgres: Option<String>,
    /// Leave SQLite out
    #[arg(long, requires = "postgres")]
    no_sqlite: bool,
    /// The size of the large catalog
    #[arg(long, default_value_t = 100_000, value_parser = size)]
    contracts: usize,
    /// Measure only a burst of so many runs, such as 10000, on two replicas
    #[arg(long, value_name = "RUNS", requires = "postgres")]
    burst: Option<std::num::NonZeroUsize>,
    /// How long each kind of request is sent
    #[arg(long, default_value_t = 3.0)]
    seconds: f64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn size(text: &str) -> std::result::Result<usize, &'static str> {
    let size = text.parse::<usize>().ok();
    size.filter(|size| *size > 0 && size.is_multiple_of(1000))
        .ok_or("give a multiple of 1000")
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match run(&Options::parse()).await {
        Ok(0) => ExitCode::SUCCESS,
        Ok(missed) => {
            eprintln!("{missed} of the figures miss their targets.");
            ExitCode::FAILURE
        }
        Err(cause) => {
            eprintln!("error: {cause}");
            ExitCode::from(2)
        }
    }
}

async fn run(options: &Options) -> Result<usize> {
    if let (Some(runs), Some(url)) = (options.burst, &options.postgres) {
        return burst::run(options, runs.get(), empty_database(url).await?).await;
    }
    let demo_megabytes = idle_demo(options).await?;
    let mut databases = Vec::new();
    if !options.no_sqlite {
        databases.push(("SQLite", None));
    }
    if let Some(url) = &options.postgres {
        databases.push((table::POSTGRES, Some(empty_database(url).await?)));
    }
    let mut outcomes = Vec::new();
    for (name, postgres) in databases {
        eprintln!("== {name}");
        let installation = Installation {
            binaries: options.binaries.clone(),
            folder: options.work.join(name),
            postgres,
        };
        outcomes.push((name, Trial::run(options, &installation).await?));
    }
    let (table, missed) = table::render(&outcomes, demo_megabytes);
    print!("{table}");
    Ok(missed)
}

async fn empty_database(url: &str) -> Result<String> {
    let mut database = Database::open(url).await?;
    for statement in ["DROP DATABASE IF EXISTS", "CREATE DATABASE"] {
        database
            .run(format!("{statement} countersign_bench"))
            .await?;
    }
    let (server, _) = url.rsplit_once('/').ok_or("the URL names no database")?;
    Ok(format!("{server}/countersign_bench"))
}

/// After its first start and one search.
async fn idle_demo(options: &Options) -> Result<f64> {
    let server = Server::start(&options.binaries, &options.work.join("demo"), &["--demo"])?;
    let search = Request::get("/?q=orders");
    server.connect().await?.expect(200, search).await?;
    tokio::time::sleep(Duration::from_secs_f64(options.seconds)).await;
    server.megabytes()
}
