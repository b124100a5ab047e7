//! The commands that call a server, against a real one, in a real git repository.

mod action;
mod advice;
mod apicurio;
mod apply;
mod aws_glue;
mod batches;
mod change_sets;
mod checked;
mod commands;
mod connection;
mod discover;
mod estate;
mod migrations;
mod monitored;
mod moving_in;
mod other_registry;
mod products;
mod pull_requests;
mod reports;
mod repositories;
mod results;
mod retirement;
mod subjects;
mod unclaimed;

use std::process::Command;
use std::time::Duration;

use catalog::proposals::ProposalView;
use testing::{Company, Engine, Orders, TestDatabase};
use tokio::runtime::Runtime;

use crate::support::{Folder, Run};

const FILE: &str = "contracts/orders.odcs.yaml";
const ADMIN_TOKEN: &str = "the-admin-token-of-the-office-server";
const PROPOSAL_URL: &str = "https://contracts.example.com/proposals/1";

/// A server, and the repository of the team `payments`. Its branch `main` holds `orders` 1.0.0,
/// which is published. Finance reads `total`, and fraud reads `note`.
struct Office {
    runtime: Runtime,
    company: Company,
    url: String,
    folder: Folder,
}

fn first_version() -> Orders {
    Orders::new("1.0.0", &["id", "total", "note"])
}

fn without_note() -> Orders {
    Orders::new("2.0.0", &["id", "total"])
}

impl Office {
    fn open() -> Self {
        Self::of(Company::new)
    }

    /// With the real time, which is what the command line dates its results by.
    fn open_now() -> Self {
        Self::of(async |database| Company::with_clock(database, catalog::Clock::system()).await)
    }

    fn of(company: impl AsyncFnOnce(TestDatabase) -> Company) -> Self {
        Self::with(company, server::Settings::default())
    }

    fn with(
        company: impl AsyncFnOnce(TestDatabase) -> Company,
        settings: server::Settings,
    ) -> Self {
        let runtime = Runtime::new().unwrap();
        let database = TestDatabase::new(Engine::Sqlite).unwrap();
        let (company, url) = runtime.block_on(async {
            let company = company(database).await;
            company.publish(first_version()).await;
            company.subscribe("finance", &["total"]).await;
            company.subscribe("fraud", &["note"]).await;
            let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}", listener.local_addr().unwrap());
            let settings = server::Settings {
                public_url: "https://contracts.example.com".to_owned(),
                admin_token: Some(ADMIN_TOKEN.to_owned()),
                ..settings
            };
            tokio::spawn(server::serve(
                listener,
                company.catalog.clone(),
                settings,
                std::future::pending(),
            ));
            (company, url)
        });
        let office = Self {
            runtime,
            company,
            url,
            folder: Folder::with(&[]),
        };
        office.git("init --initial-branch=main");
        office.commit(first_version());
        office
    }

    /// Keeps the user's own login, git settings and proxy out of the test.
    fn isolate(&self, command: &mut Command) {
        command
            .current_dir(self.folder.path(""))
            .env("XDG_CONFIG_HOME", self.folder.path(".git/config-home"))
            .envs([
                ("GIT_CONFIG_GLOBAL", "/dev/null"),
                ("GIT_CONFIG_NOSYSTEM", "1"),
                ("GIT_ALLOW_PROTOCOL", "file"),
                ("NO_PROXY", "127.0.0.1"),
            ])
            .env_remove("COUNTERSIGN_REPOSITORY")
            .env_remove("COUNTERSIGN_URL")
            .env_remove("COUNTERSIGN_TOKEN");
    }

    fn sign(&self, command: &mut Command, team: &str) {
        command
            .env("COUNTERSIGN_URL", &self.url)
            .env("COUNTERSIGN_TOKEN", self.company.token(team));
    }

    /// The arguments are separated by spaces. No server is set.
    fn command(&self, arguments: &str) -> Command {
        let mut command = self.folder.command(&Vec::from_iter(arguments.split(' ')));
        self.isolate(&mut command);
        command
    }

    fn run_as(&self, team: &str, arguments: &str) -> Run {
        let mut command = self.command(arguments);
        self.sign(&mut command, team);
        Run::of(command, "")
    }

    fn run(&self, arguments: &str) -> Run {
        self.run_as("payments", arguments)
    }

    #[track_caller]
    fn git(&self, arguments: &str) -> String {
        let mut command = Command::new("git");
        self.isolate(&mut command);
        command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        let output = command.args(arguments.split(' ')).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn commit(&self, orders: impl ToString) {
        self.folder.write(FILE, orders.to_string());
        self.commit_all();
    }

    fn commit_all(&self) {
        self.git("add --all");
        self.git("commit --message=Change");
    }

    fn wait(&self, period: Duration) {
        self.runtime.block_on(self.company.wait(period));
    }

    /// The current version of `orders`, and its status.
    fn current(&self) -> String {
        let asked = self
            .company
            .catalog
            .contracts()
            .get(self.company.team("payments"), "orders");
        let orders = self.runtime.block_on(asked).unwrap();
        format!("{} {}", orders.version, orders.status)
    }

    fn proposal(&self, number: i64) -> ProposalView {
        let asked = self
            .company
            .catalog
            .proposals()
            .get(self.company.team("payments"), number);
        self.runtime.block_on(asked).unwrap()
    }

    fn state_of(&self, number: i64) -> &'static str {
        self.proposal(number).proposal.state.as_str()
    }

    /// It rises with every write.
    fn last_event(&self) -> i64 {
        self.runtime
            .block_on(self.company.catalog.audit().last_event())
            .unwrap()
    }
}
