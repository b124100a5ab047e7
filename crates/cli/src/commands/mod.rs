//! One module for each command, with its arguments and a `run`.

mod answer;
mod apply;
mod check;
mod compat;
mod completions;
mod diff;
mod discover;
mod export;
mod filter;
mod gate;
mod import;
mod init;
mod lint;
mod login;
mod monitor;
mod propose;
mod publish;
mod registry;
mod report;
mod subscribe;
mod sync;
mod withdraw;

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
    Compat(compat::Compat),
    Import(import::Import),
    Sync(sync::Sync),
    Export(export::Export),
    Login(login::Login),
    Logout(login::Logout),
    Propose(propose::Propose),
    Gate(gate::Gate),
    Publish(publish::Publish),
    Withdraw(withdraw::Withdraw),
    Retire(publish::Retire),
    Subscribe(subscribe::Subscribe),
    Unsubscribe(subscribe::Unsubscribe),
    Discover(discover::Discover),
    Apply(apply::Apply),
    Answer(answer::AnswerProposal),
    Check(check::Check),
    Monitor(monitor::Monitor),
    Filter(filter::Filter),
    Report(report::Report),
    Registry(registry::RegistryCommand),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> Result<Answer, Failure> {
        match self {
            Self::Init(command) => command.run(),
            Self::Lint(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Compat(command) => command.run(),
            Self::Import(command) => command.run(),
            Self::Sync(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Login(command) => command.run(),
            Self::Logout(command) => command.run(),
            Self::Propose(command) => command.run(),
            Self::Gate(command) => command.run(),
            Self::Publish(command) => command.run(),
            Self::Withdraw(command) => command.run(),
            Self::Retire(command) => command.run(),
            Self::Subscribe(command) => command.run(),
            Self::Unsubscribe(command) => command.run(),
            Self::Discover(command) => command.run(),
            Self::Apply(command) => command.run(),
            Self::Answer(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Monitor(command) => command.run(),
            Self::Filter(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Registry(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}
