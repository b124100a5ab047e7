//! The script of the GitHub Action, with the variables that each event would give it.

use std::path::Path;
use std::process::{Command, Stdio};

use clap::Parser;
use testing::{CodeHost, Company};

use super::{FILE, Office, PROPOSAL_URL, without_note};
use crate::support::Run;

const SUMMARY: &str = ".git/summary.md";
const TITLE: &str = "--drop \"note\" $(echo now) `echo here`";
const CLOSED: (&str, &str) = ("EVENT_ACTION", "closed");
const MERGED: (&str, &str) = ("EVENT_MERGED", "true");

/// The branch `drop-note` is checked out.
struct PullRequest {
    office: Office,
    base: String,
}

impl PullRequest {
    fn open() -> Self {
        Self::in_office(Office::open())
    }

    fn in_office(office: Office) -> Self {
        let base = office.git("rev-parse HEAD");
        office.git("switch --create drop-note");
        office.commit(without_note());
        Self { office, base }
    }

    fn command(&self, variables: &[(&str, &str)]) -> Command {
        let mut command = Command::new(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../scripts/action/run"
        ));
        self.office.isolate(&mut command);
        self.office.sign(&mut command, "payments");
        self.office.folder.write(SUMMARY, "");
        let binaries = Path::new(env!("CARGO_BIN_EXE_countersign"))
            .parent()
            .unwrap();
        command
            .env(
                "PATH",
                format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()),
            )
            .env("GITHUB_STEP_SUMMARY", self.office.folder.path(SUMMARY))
            .envs([
                ("GITHUB_EVENT_NAME", "pull_request"),
                ("GITHUB_HEAD_REF", "drop-note"),
                ("GITHUB_REF", "refs/pull/7/merge"),
                ("EVENT_ACTION", "opened"),
                ("EVENT_TARGET", "main"),
                ("EVENT_BASE", &self.base),
                ("INPUT_PATHS", "contracts\n"),
                ("INPUT_STEP", "auto"),
                ("INPUT_BRANCH", "main"),
                ("INPUT_REASON", TITLE),
            ])
            .envs(variables.iter().copied())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn event(&self, variables: &[(&str, &str)]) -> Run {
        Run::of(self.command(variables), "")
    }

    fn push(&self, reference: &str) -> Run {
        self.event(&[
            ("GITHUB_EVENT_NAME", "push"),
            ("GITHUB_REF", reference),
            ("GITHUB_HEAD_REF", ""),
            ("EVENT_ACTION", ""),
        ])
    }

    #[track_caller]
    fn summary_has(&self, text: &str) {
        let summary = self.office.folder.read(SUMMARY);
        assert!(summary.contains(text), "`{text}` is not in:\n{summary}");
    }
}

#[test]
fn opened_pushed_and_merged() {
    let request = PullRequest::open();
    let office = &request.office;
    request
        .event(&[])
        .exits(1)
        .prints(&format!("\n::error file={FILE},title=Countersign::"));
    request.summary_has("fraud must answer by 2027-03-15");
    request.summary_has(PROPOSAL_URL);
    assert_eq!(office.proposal(1).proposal.reason.as_deref(), Some(TITLE));

    request
        .event(&[CLOSED, MERGED])
        .exits(1)
        .prints("do not deploy");
    office.run_as("fraud", "answer 1 ready").exits(0);
    request.event(&[("EVENT_ACTION", "synchronize")]).exits(0);
    request.summary_has("### May ship");
    request.push("refs/heads/drop-note").exits(0);
    request.push("refs/tags/main").exits(0);
    assert_eq!(office.current(), "1.0.0 active");

    request.event(&[CLOSED, MERGED]).exits(0);
    request.summary_has("    Published orders 2.0.0");
    assert_eq!(office.current(), "2.0.0 active");
    request.push("refs/heads/main").exits(0).prints("Unchanged");
}

#[test]
fn a_job_of_an_older_commit_proposes_nothing() {
    let request = PullRequest::open();
    let newest = request.office.git("rev-parse HEAD");
    request.office.git("remote add origin .");
    let job = |commit: &str| request.event(&[("EVENT_COMMIT", commit)]);
    job(&newest).exits(1);
    request.office.git("switch --detach main");
    job(&request.base).prints("has a newer commit");
    assert_eq!(request.office.state_of(1), "open");
}

#[test]
fn closed_or_merged_into_a_branch_that_does_not_ship() {
    let request = PullRequest::open();
    request.event(&[]).exits(1);
    request.event(&[CLOSED, ("EVENT_MERGED", "false")]).exits(0);
    assert_eq!(request.office.state_of(1), "withdrawn");

    request.event(&[("EVENT_ACTION", "reopened")]).exits(1);
    request.office.run_as("fraud", "answer 2 ready").exits(0);
    request
        .event(&[CLOSED, MERGED, ("EVENT_TARGET", "feature")])
        .exits(0);
    assert_eq!(request.office.state_of(2), "withdrawn");
}

#[test]
fn a_draft_or_a_merge_queue_only_asks() {
    let request = PullRequest::open();
    let before = request.office.last_event();
    request
        .event(&[("EVENT_DRAFT", "true")])
        .exits(1)
        .prints("no open proposal has the same breaking changes");
    request
        .event(&[("GITHUB_EVENT_NAME", "merge_group")])
        .exits(1);
    request
        .event(&[("INPUT_STEP", "gate"), ("EVENT_BASE", &"0".repeat(40))])
        .exits(1);
    assert_eq!(request.office.last_event(), before);
}

#[test]
fn a_shallow_clone_still_finds_a_deleted_file() {
    let request = PullRequest::open();
    let office = &request.office;
    office.git(&format!("rm {FILE}"));
    office.commit_all();
    office.git(&format!(
        "clone --depth=1 file://{} .git/shallow",
        office.folder.path("").display()
    ));
    let mut command = request.command(&[]);
    command.current_dir(office.folder.path(".git/shallow"));
    Run::of(command, "")
        .exits(1)
        .prints("Opened proposal 1 for retiring orders");
}

#[test]
fn a_later_push_from_a_shallow_clone_still_sees_a_deletion() {
    let request = PullRequest::open();
    let office = &request.office;
    office.git("switch main");
    request.push("refs/heads/main").exits(0);
    office.git(&format!("rm {FILE}"));
    office.commit_all();
    let top = office.folder.path("");
    office.git(&format!(
        "clone --depth=1 file://{} .git/shallow",
        top.display()
    ));
    for base in ["0".repeat(40), office.git("rev-parse HEAD")] {
        let mut command = request.command(&[
            ("GITHUB_EVENT_NAME", "push"),
            ("GITHUB_REF", "refs/heads/main"),
            ("EVENT_BASE", &base),
        ]);
        command.current_dir(office.folder.path(".git/shallow"));
        Run::of(command, "")
            .exits(1)
            .prints("Held the retirement of orders");
    }
}

#[test]
fn a_migration_is_checked_without_any_contract_file() {
    let request = PullRequest::open();
    request
        .office
        .folder
        .write("schema.sql", "CREATE TABLE orders (id text, total text)");
    let inputs = [
        ("INPUT_PATHS", ""),
        ("INPUT_CONTRACT", "orders"),
        ("INPUT_AGAINST", "schema.sql"),
    ];
    request
        .event(&inputs)
        .exits(1)
        .prints("::error file=schema.sql,");
    request.summary_has("It breaks fraud");
}

#[test]
fn with_a_source_a_file_that_is_out_of_step_is_neither_passed_nor_published() {
    let request = PullRequest::open();
    let office = &request.office;
    office.git("switch main");
    office.folder.write(
        "s.sql",
        "CREATE TABLE orders (id text, total text, note text, tip int)",
    );
    let by_input = [
        ("INPUT_AGAINST", "s.sql"),
        ("INPUT_PATHS", "countersign.toml"),
    ];
    request.event(&by_input).exits(1).prints("is out of step");
    office.run("init --project --against s.sql").exits(0);
    request
        .event(&by_input[1..])
        .exits(1)
        .prints("`orders.tip` was added");
    request
        .event(&[by_input[1], CLOSED, MERGED])
        .exits(1)
        .prints("do not deploy");
    office.run("sync").exits(0);
    request.event(&[by_input[1], CLOSED]).exits(0);
    request.event(&[by_input[1], CLOSED, MERGED]).exits(0);
    assert_eq!(office.current(), "1.1.0 active");
}

#[test]
fn what_cannot_be_told_fails_the_job() {
    let request = PullRequest::open();
    for (variable, value, reason) in [
        ("COUNTERSIGN_TOKEN", "", "from a fork"),
        ("COUNTERSIGN_TOKEN", "revoked", "does not accept the token"),
        (
            "GITHUB_EVENT_NAME",
            "pull_request_target",
            "every change would pass",
        ),
        ("INPUT_STEP", "deploy", "The input step"),
        ("INPUT_PATHS", "", "Set the input paths"),
        ("INPUT_PATHS", "contrcts", "cannot read `contrcts`"),
        ("INPUT_CONTRACT", "orders", "against is empty"),
    ] {
        request
            .event(&[(variable, value)])
            .exits(2)
            .prints(reason)
            .prints("::error title=Countersign::");
    }
}

#[test]
fn dependabot_is_told_where_its_secrets_go() {
    PullRequest::open()
        .event(&[
            ("COUNTERSIGN_TOKEN", ""),
            ("GITHUB_ACTOR", "dependabot[bot]"),
        ])
        .exits(2)
        .prints("only Dependabot secrets");
}

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    statuses: server::StatusFlags,
    #[command(flatten)]
    delivery: server::DeliveryFlags,
    #[command(flatten)]
    sign_on: server::SignOnFlags,
}

#[track_caller]
fn goes_through(github: &CodeHost, sha: &str, states: &[&str]) {
    for _ in 0..600 {
        if github.states(sha) == states {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    assert_eq!(github.states(sha), states);
}

#[test]
fn the_job_leaves_a_wait_to_the_status_once_that_is_shown() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let github = runtime.block_on(CodeHost::start());
    let flags = Flags::parse_from(["serve"].into_iter().chain(github.flags()));
    let settings = server::Settings {
        statuses: (flags.statuses.senders(&flags.delivery, &flags.sign_on)).unwrap(),
        ..server::Settings::default()
    };
    let request = PullRequest::in_office(Office::with(Company::new, settings));
    let (office, address) = (&request.office, github.pull_request());
    let run = |sha: &str, more: &[(&str, &str)]| {
        request.event(
            &[
                &[("EVENT_URL", address.as_str()), ("EVENT_COMMIT", sha)],
                more,
            ]
            .concat(),
        )
    };

    let sha = github.push('a');
    run(&sha, &[("EVENT_DRAFT", "true")]).exits(1);
    goes_through(&github, &sha, &["failure"]);
    let waiting = run(&sha, &[]).exits(0).prints("::warning file=");
    assert!(!waiting.stdout.contains("::error"));
    request.summary_has("turns green by itself");
    assert_eq!(github.states(&sha), ["failure", "pending"]);
    assert_eq!(
        office.proposal(1).proposal.pull_request.as_ref(),
        Some(&address)
    );

    // Wherever no status stands in for it, the job stays red.
    let elsewhere = address.replace("Acme", "other");
    run(&sha, &[("EVENT_URL", &elsewhere), ("INPUT_STEP", "gate")]).exits(1);
    run(&sha, &[("INPUT_STATUS", "false")]).exits(1);
    run(&sha, &[CLOSED, MERGED])
        .exits(1)
        .prints("do not deploy");
    let (queued, repository) = ("b".repeat(40), format!("{}/acme/shop", github.url));
    let queue = [
        ("GITHUB_EVENT_NAME", "merge_group"),
        (
            "GITHUB_REF",
            "refs/heads/gh-readonly-queue/main/pr-7-0123abc",
        ),
        ("EVENT_URL", ""),
        ("EVENT_REPOSITORY_URL", &repository),
    ];
    run(&queued, &queue).exits(1);

    office.run_as("fraud", "answer 1 ready").exits(0);
    goes_through(&github, &sha, &["failure", "pending", "success"]);
    run(&queued, &queue).exits(0);
    goes_through(&github, &queued, &["pending", "success"]);

    office.run_as("fraud", "answer 1 ack").exits(0);
    github.facts().outage = Some((503, Vec::new()));
    run(&github.push('c'), &[]).exits(1);
    request.summary_has("has not arrived");
    office.run_as("fraud", "answer 1 ready").exits(0);
    run(&sha, &[CLOSED, MERGED]).exits(0);
    assert_eq!(office.current(), "2.0.0 active");
}
