//! One module for each command, with its arguments and a `run`.

mod completions;
mod diff;
mod export;
mod import;
mod init;
mod lint;

use clap::Subcommand;

use crate::failure::Failure;

/// What the exit status says. A command that cannot tell returns a [`Failure`].
pub enum Answer {
    Yes,
    No,
}

impl From<bool> for Answer {
    fn from(is_yes: bool) -> Self {
        if is_yes { Self::Yes } else { Self::No }
    }
}

#[derive(Subcommand)]
pub enum Command {
    Init(init::Init),
    Lint(lint::Lint),
    Diff(diff::Diff),
    Import(import::Import),
    Export(export::Export),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> Result<Answer, Failure> {
        match self {
            Self::Init(command) => command.run(),
            Self::Lint(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Import(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}
