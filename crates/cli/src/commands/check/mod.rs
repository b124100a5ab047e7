mod topic;

use std::path::Path;
use std::time::Duration;

use checks::{Options, Outcome};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use contract::Contract;
use contract::encoding::{self, Encoding};
use indicatif::{ProgressBar, ProgressStyle};
use sources::{DateOrder, DecimalMark, FileFormat, Origin, PLATFORMS, Source};

use super::Answer;
use crate::failure::Failure;
use crate::output;
use crate::promised::{Promised, unpublished_objects};
use crate::remote::runs::Runs;
use crate::report::checks::{CheckFormat, print};
use crate::report::one_line;
use crate::report::problems::tell_note;
use topic::TopicOptions;

/// Run a contract's promises on real data
#[derive(Args)]
#[command(
    after_help = "Exit status: 0 if every check passed, 1 if one failed, 2 if the data or a check could not be read, or there are no rows.
An S3 store takes its keys and address from the AWS_* variables.
A topic takes username, password, sasl, tls, ca, cert and key from its URL's query, or from COUNTERSIGN_KAFKA_*.

Examples:
  countersign check orders.odcs.yaml --data 'exports/*.parquet'
  countersign check orders.odcs.yaml --data s3://lake/orders/ --format junit > checks.xml
  countersign check orders --data postgres://reader@db.example.com/shop --report
  countersign check orders --data kafka://broker:9092/orders"
)]
pub struct Check {
    /// A contract's file, or its id on the server
    #[arg(value_name = "FILE|ID")]
    contract: String,
    /// Parquet, CSV or JSON Lines (a file, folder, glob or s3://), or a postgres://, mysql://, sqlite: or kafka:// URL. Without it, the contract's Kafka server
    #[arg(
        long,
        value_name = "PATH|URL",
        env = "COUNTERSIGN_DATA",
        hide_env_values = true
    )]
    data: Option<String>,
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
    /// How many rows to show for each failed check, in the text format
    #[arg(long, value_name = "COUNT", default_value_t = 3, value_parser = clap::value_parser!(u8).range(..=100))]
    samples: u8,
    /// The time limit of each query on a database, of each SQL rule, and of reading a topic
    #[arg(long, value_name = "DURATION", default_value = "10 minutes", value_parser = duration)]
    timeout: Duration,
    /// Let SQL rules call this function of the database too; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_function: Vec<String>,
    /// The files' format, where their names do not show it
    #[arg(long, value_name = "FORMAT", value_parser = choice([("parquet", FileFormat::Parquet), ("csv", FileFormat::Csv), ("jsonl", FileFormat::JsonLines)]))]
    data_format: Option<FileFormat>,
    /// The encoding of CSV and JSON Lines files without a byte-order mark [default: the server's `encoding`, else utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding::named)]
    encoding: Option<&'static Encoding>,
    /// Whether 03/04/2026 in a CSV has the day or the month first
    #[arg(long, value_name = "ORDER", value_parser = choice([("dmy", DateOrder::DayFirst), ("mdy", DateOrder::MonthFirst)]))]
    date_order: Option<DateOrder>,
    /// The decimal mark of a CSV
    #[arg(long, value_name = "MARK", value_parser = choice([("point", DecimalMark::Point), ("comma", DecimalMark::Comma)]))]
    decimal: Option<DecimalMark>,
    /// A text that means null in a CSV, such as NA; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null: Vec<String>,
    #[command(flatten)]
    kafka: TopicOptions,
}

fn choice<T, const N: usize>(all: [(&'static str, T); N]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.map(|(name, _)| name)).try_map(move |chosen| {
        let found = all.iter().find(|(name, _)| *name == chosen);
        found
            .map(|(_, value)| *value)
            .ok_or("it is none of the possible values")
    })
}

pub(super) fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = contract::quantity::parse_duration(text).filter(|duration| !duration.is_zero());
    duration.ok_or("write a number above zero and a unit, such as 30s, 10min or 2h")
}

impl Check {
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

    pub fn run(self) -> Result<Answer, Failure> {
        let Promised { contract, name } = Promised::read(&self.contract)?;
        self.tell_if_server_is_unknown(&contract);
        let runs = self.report.then(|| Runs::of(&contract.id)).transpose()?;
        let runs =
            runs.map(
                |runs| match self.contract == contract.id && !Path::new(&name).is_file() {
                    true => runs,
                    false => runs.with_unpublished(unpublished_objects(&contract)),
                },
            );
        let options = self.options();
        let now = options.now;
        let mut origin = Origin {
            server: self.server.clone(),
            ..Origin::default()
        };
        let outcome = match self.check(&contract, &mut origin, &options) {
            Ok(outcome) => outcome,
            Err(Stop { failure, reason }) => {
                let objects = self.chosen_objects(&contract);
                let sent = runs.map(|runs| runs.send_error(&objects, &reason, &origin, now));
                return Err(with_receipt(failure, sent));
            }
        };
        // Sent first, so that a closed pipe does not keep it from the server.
        let sent = runs.map(|runs| runs.send_outcome(&outcome, &origin, now));
        if let Some(error) = outcome.error() {
            return Err(with_receipt(error.clone().into(), sent));
        }
        print(&outcome, &contract.id, &name, self.format)?;
        for unread in outcome
            .objects
            .iter()
            .filter_map(|object| object.unread.as_ref())
        {
            output::tell(&Failure::from(unread.error.clone()).render());
        }
        if let Some(receipt) = sent.transpose()? {
            output::tell(&one_line(&receipt));
        }
        let undecided = || Failure::new("no check failed, but one could not run");
        outcome.passed().map(Answer::from).ok_or_else(undecided)
    }

    /// CI systems set a missing secret to the empty text, which as a path is the working folder.
    fn data(&self) -> Option<&str> {
        self.data.as_deref().filter(|data| !data.is_empty())
    }

    /// `origin` learns where the data is as soon as that is known, so that an error is reported there.
    fn check(
        &self,
        contract: &Contract,
        origin: &mut Origin,
        options: &Options,
    ) -> Result<Outcome, Stop> {
        let mut source = self.source(contract, origin)?;
        source.locate(contract, &options.objects, origin)?;
        Ok(with_progress(|progress| {
            checks::check(contract, source.as_ref(), options, progress)
        })?)
    }

    /// All of them if `--object` names one that is not there.
    fn chosen_objects(&self, contract: &Contract) -> Vec<String> {
        let chosen = checks::chosen_objects(contract, &self.object);
        chosen.unwrap_or_else(|_| {
            contract
                .objects
                .iter()
                .map(|object| object.name.clone())
                .collect()
        })
    }

    fn source(&self, contract: &Contract, origin: &Origin) -> Result<Box<dyn Source>, Failure> {
        match self.data() {
            Some("-") => Err(Failure::new(
                "the data is read more than once, so it cannot come from standard input",
            )
            .hint("save it as a file; for a stream of JSON Lines there is `countersign filter`")),
            Some(data) => Ok(PLATFORMS.source(Path::new(data))?),
            None => PLATFORMS.of_contract(contract, origin).ok_or_else(|| {
                Failure::new(
                    "--data is missing, and the contract does not name one Kafka server with a `host`",
                )
                .hint("pass --data PATH|URL, or choose among its Kafka servers with --server NAME")
            }),
        }
    }

    fn options(&self) -> Options {
        let variables = std::env::vars_os()
            .filter_map(|(key, value)| Some((key.into_string().ok()?, value.into_string().ok()?)));
        Options {
            now: jiff::Timestamp::now(),
            objects: self.object.clone(),
            // The other formats are made to be passed on.
            samples: if self.format == CheckFormat::Text {
                self.samples.into()
            } else {
                0
            },
            functions: self.allow_function.clone(),
            source: sources::Options {
                timeout: self.timeout,
                format: self.data_format,
                encoding: self.encoding,
                date_order: self.date_order,
                decimal_mark: self.decimal,
                nulls: self.null.clone(),
                s3_settings: variables
                    .filter(|(key, _)| key.starts_with("AWS_"))
                    .collect(),
                max_messages: self.kafka.max_messages(),
                registry: Some(self.kafka.registry()),
            },
        }
    }
}

/// A failure before any object was read.
struct Stop {
    failure: Failure,
    /// For the server, so it quotes neither the data nor a mistyped URL.
    reason: String,
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        let reason = "the check could not start; the output of `countersign check` says why";
        Self {
            failure,
            reason: reason.to_owned(),
        }
    }
}

impl From<sources::Error> for Stop {
    fn from(error: sources::Error) -> Self {
        match error {
            sources::Error::Unreachable(reason) => Self {
                failure: Failure::new(&reason),
                reason,
            },
            unclear => Failure::from(unclear).into(),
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
fn with_progress(
    run: impl FnOnce(&(dyn Fn(&str) + Sync)) -> Result<Outcome, sources::Error>,
) -> Result<Outcome, sources::Error> {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}");
    let spinner = ProgressBar::new_spinner().with_style(style.expect("the template is fixed"));
    spinner.enable_steady_tick(Duration::from_millis(100));
    let outcome = run(&|step| spinner.set_message(one_line(step)));
    spinner.finish_and_clear();
    outcome
}
