mod several;

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use checks::Options;
use clap::Args;
use contract::Contract;
use indicatif::{ProgressBar, ProgressStyle};

use super::Answer;
use crate::checking::{Attempt, ConnectionFlags, ReadFlags, Target, has_source};
use crate::estate::project::Project;
use crate::failure::Failure;
use crate::output;
use crate::promised::{Promised, unpublished_objects};
use crate::remote::runs::Runs;
use crate::report::checks::{CheckFormat, explanation, print};
use crate::report::one_line;
use crate::report::problems::tell_note;
use several::Entry;

/// Run contracts' promises on real data
#[derive(Args)]
#[command(
    after_help = "Exit status: 0 if every check passed, 1 if one failed, 2 if the data or a check could not be read, or there are no rows.
Without --data, a contract's server is looked for among the connections: --connection, COUNTERSIGN_CONNECTION_* and countersign.toml.
An S3 store takes its keys and address from the AWS_* variables.
A topic takes username, password, sasl, token, token_url, scope, extensions, tls, ca, cert and key from its URL's query, or from COUNTERSIGN_KAFKA_*.

Examples:
  countersign check orders.odcs.yaml --data 'exports/*.parquet'
  countersign check orders.odcs.yaml --data s3://lake/orders/ --format junit > checks.xml
  countersign check orders --data postgres://reader@db.example.com/shop --report
  countersign check orders --data kafka://broker:9092/orders
  countersign check contracts/ --schema-only
  countersign check --team payments --where \"day >= '2027-03-01'\""
)]
pub struct Check {
    /// Contracts' files or folders, or their ids on the server [default: the paths in countersign.toml]
    #[arg(value_name = "PATH|ID")]
    contracts: Vec<String>,
    /// Check each contract of this team that is not retired
    #[arg(long, value_name = "SLUG", conflicts_with = "contracts")]
    team: Option<String>,
    #[command(flatten)]
    connections: ConnectionFlags,
    /// Which of the contract's servers the data is; only production counts for health
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// Send the names and counts to the server
    #[arg(long)]
    report: bool,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: CheckFormat,
    /// Check only this object of the contract; may be repeated
    #[arg(long, value_name = "NAME")]
    object: Vec<String>,
    /// Check only the rows that meet this condition, in place of the contract's window
    #[arg(long = "where", value_name = "SQL", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    condition: Option<String>,
    /// Check all rows, whatever window the contract has
    #[arg(long, conflicts_with = "condition")]
    whole: bool,
    /// Check that the tables and columns are there and have their types, and read no rows
    #[arg(long, conflicts_with_all = ["condition", "whole"])]
    schema_only: bool,
    /// Print the SQL, and run none of it
    #[arg(long, conflicts_with_all = ["report", "format"])]
    explain: bool,
    /// How many rows to show for each failed check, in the text format
    #[arg(long, value_name = "COUNT", default_value_t = 3, value_parser = clap::value_parser!(u8).range(..=100))]
    samples: u8,
    /// How many contracts to check at a time
    #[arg(long, value_name = "COUNT", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: u8,
    #[command(flatten)]
    read: ReadFlags,
}

impl Check {
    pub fn run(self) -> Result<Answer, Failure> {
        let is_one = matches!(&self.contracts[..], [only] if !several::holds_contracts(only));
        // One contract with its data needs nothing of the project, so no fault there may stop it.
        let has_data = self
            .connections
            .data()
            .is_some_and(|data| data.contains(['/', ':', '.']));
        let project = match is_one && has_data {
            true => Project::default(),
            false => Project::find()?,
        };
        let connections = self.connections.read(&project)?;
        if !is_one {
            return self.run_several(self.entries(&project)?, &connections);
        }
        let promised = Promised::read(&self.contracts[0])?;
        self.tell_if_server_is_unknown(&promised.contract);
        match &connections.for_only(&promised.contract, self.server.as_deref())?[..] {
            [target] => self.run_one(&promised, target),
            _ => self.run_several(vec![Entry::Read(promised.into())], &connections),
        }
    }

    /// It may be a slip, which would count a failure on staging against production.
    fn tell_if_server_is_unknown(&self, contract: &Contract) {
        let names = Vec::from_iter(contract.servers.iter().map(|server| server.name.as_str()));
        if let Some(name) = self.server.as_deref()
            && !names.is_empty()
            && !names.contains(&name)
        {
            tell_note(&format!(
                "the contract has no server `{name}`, only {}; it counts as production unless it is named like `dev` or `staging`",
                names.join(", ")
            ));
        }
    }

    fn run_one(&self, promised: &Promised, target: &Target) -> Result<Answer, Failure> {
        let Promised { contract, name } = promised;
        // Without a connection, another machine may be the one that checks it. An empty variable
        // is a job that has lost its secret, which must not leave the contract green.
        let runs = match has_source(contract, target) || self.connections.is_data_blank() {
            true => self.runs(promised)?,
            false => None,
        };
        let options = self.options();
        let attempt = with_progress(|progress| Attempt::of(contract, target, &options, progress));
        // Sent first, so that a closed pipe does not keep it from the server.
        let sent = runs.map(|runs| attempt.send(&runs, HashMap::new()));
        let server = attempt.server(contract);
        let outcome = match attempt.into_outcome() {
            Ok(outcome) => outcome,
            Err(failure) => return Err(with_receipt(failure, sent)),
        };
        match self.explain {
            true => output::print(&explanation(&outcome))?,
            false => print(&outcome, &contract.id, server.as_deref(), name, self.format)?,
        }
        let unread = (outcome.objects.iter()).filter_map(|object| object.unread.as_ref());
        for unread in unread.clone() {
            output::tell(&Failure::from(unread.error.clone()).render());
        }
        if let Some(receipt) = sent.transpose()? {
            output::tell(&one_line(&receipt));
        }
        let passed = match self.explain {
            true => (unread.count() == 0).then_some(true),
            false => outcome.passed(),
        };
        let undecided = || Failure::new("no check failed, but one could not run");
        passed.map(Answer::from).ok_or_else(undecided)
    }

    /// `None` without `--report`.
    fn runs(&self, Promised { contract, name }: &Promised) -> Result<Option<Runs>, Failure> {
        if !self.report {
            return Ok(None);
        }
        let runs = Runs::of(&contract.id)?;
        Ok(Some(
            match *name == contract.id && !Path::new(name).is_file() {
                true => runs,
                false => runs.with_unpublished(unpublished_objects(contract)),
            },
        ))
    }

    fn options(&self) -> Options {
        Options {
            objects: self.object.clone(),
            // The other formats are made to be passed on.
            samples: match self.format {
                CheckFormat::Text => self.samples.into(),
                _ => 0,
            },
            condition: self.condition.clone(),
            whole: self.whole,
            schema_only: self.schema_only,
            explain: self.explain,
            ..self.read.options()
        }
    }
}

/// Tells what became of the report of a failure, which itself is told last.
fn with_receipt(failure: Failure, sent: Option<Result<String, Failure>>) -> Failure {
    match sent {
        Some(Ok(receipt)) => output::tell(&one_line(&receipt)),
        Some(Err(refusal)) => output::tell(&refusal.render()),
        None => {}
    }
    failure
}

/// The spinner shows only on a terminal.
fn with_progress<T>(run: impl FnOnce(&(dyn Fn(&str) + Sync)) -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}");
    let spinner = ProgressBar::new_spinner().with_style(style.expect("the template is fixed"));
    spinner.enable_steady_tick(Duration::from_millis(100));
    let outcome = run(&|step| spinner.set_message(one_line(step)));
    spinner.finish_and_clear();
    outcome
}
