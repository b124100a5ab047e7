//! The `countersign` command line.

mod commands;
mod database;
mod failure;
mod input;
mod output;
mod report;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::{Answer, Command};

/// Write, check and compare data contracts.
#[derive(Parser)]
#[command(
    name = "countersign",
    version,
    after_help = "Exit status: 0 yes, 1 no (invalid or breaking), 2 could not tell.
Results go to standard output and all else to standard error. `-` is standard input."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    match Cli::parse().command.run() {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::No) => ExitCode::from(1),
        Err(failure) => {
            output::tell(&failure.render());
            ExitCode::from(2)
        }
    }
}
