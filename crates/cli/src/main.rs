//! The `countersign` command line.

mod aws;
mod checking;
mod commands;
mod discovery;
mod documents;
mod estate;
mod failure;
mod input;
mod interruption;
mod monitor;
mod output;
mod promised;
mod registry;
mod remote;
mod report;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::{Answer, Command};

/// Write, compare and publish data contracts, and ship no breaking change unannounced.
#[derive(Parser)]
#[command(
    name = "countersign",
    version,
    after_help = "Exit status: 0 yes, 1 no (invalid, breaking or blocked), 2 could not tell.
Results go to standard output and all else to standard error. `-` is standard input.
The server comes from COUNTERSIGN_URL and COUNTERSIGN_TOKEN, or from `countersign login`."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    interruption::arm();
    match Cli::parse().command.run() {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::No) => ExitCode::from(1),
        Err(failure) => {
            output::tell(&failure.render());
            ExitCode::from(2)
        }
    }
}
