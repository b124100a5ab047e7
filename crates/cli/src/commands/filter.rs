use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use checks::filter::{self, Tally};
use clap::Args;

use super::Answer;
use crate::failure::{Failure, cause};
use crate::output;
use crate::promised::Promised;
use crate::remote::runs::Runs;
use crate::report::counted;

/// Pass on the JSON Lines records that keep a contract, and set the rest aside
#[derive(Args)]
#[command(
    after_help = "Reads standard input and writes the valid records, unchanged and in order, to standard output.
Exit status: 0 if every record was valid, 1 if one was set aside, 2 if it could not go on.

Example:
  kcat -C -b broker -t orders -u | countersign filter orders --dead-letter rejected.jsonl | kcat -P -b broker -t orders-valid"
)]
pub struct Filter {
    /// A contract's file, or its id on the server
    #[arg(value_name = "FILE|ID")]
    contract: String,
    /// The file to which each invalid record is added, with its reason
    #[arg(long, value_name = "PATH")]
    dead_letter: PathBuf,
    /// The object that the records are, if the contract has several
    #[arg(long, value_name = "NAME")]
    object: Option<String>,
    /// Send the counts to the server, which alerts the producer
    #[arg(long)]
    report: bool,
    /// How often to send them while the input lasts
    #[arg(long, value_name = "DURATION", default_value = "1 minute", value_parser = crate::checking::duration, requires = "report")]
    report_every: Duration,
    /// Which of the contract's servers the records come from; only production counts for health
    #[arg(long, value_name = "NAME", requires = "report")]
    server: Option<String>,
}

impl Filter {
    pub fn run(self) -> Result<Answer, Failure> {
        if self.contract == "-" || self.dead_letter.as_os_str() == "-" {
            return Err(Failure::new(
                "standard input and output carry the records, so `-` cannot be used",
            ));
        }
        let contract = Promised::read(&self.contract)?.contract;
        let filter = filter::Filter::new(&contract, self.object.as_deref())?;
        let runs = self.report.then(|| Runs::of(&contract.id));
        let runs = runs.transpose()?;
        let dead_letters = open_to_append(&self.dead_letter)?;
        let so_far = Mutex::new(Tally::default());
        let (tally, reported) = std::thread::scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            let (filter, so_far, server) = (&filter, &so_far, self.server.as_deref());
            let reporter = runs.map(|runs| {
                scope
                    .spawn(move || report(&runs, filter, server, so_far, &ended, self.report_every))
            });
            let watch = |tally: &Tally| {
                so_far
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .clone_from(tally)
            };
            let tally = filter.run(io::stdin().lock(), io::stdout().lock(), dead_letters, watch);
            drop(running);
            (tally, reporter.and_then(|reporter| reporter.join().ok()))
        });
        let Tally {
            passed, rejected, ..
        } = tally?;
        let passed = counted(passed as usize, "record");
        output::tell(&match rejected {
            0 => format!("{passed} passed"),
            _ => format!(
                "{passed} passed, {rejected} went to {}",
                self.dead_letter.display()
            ),
        });
        reported.transpose()?;
        Ok((rejected == 0).into())
    }
}

fn open_to_append(path: &Path) -> Result<File, Failure> {
    let failed = |why: &str| Failure::new(format!("cannot write `{}`: {why}", path.display()));
    let file = OpenOptions::new().create(true).append(true).open(path);
    let file = file.map_err(|error| failed(&cause(&error)))?;
    if is_standard_input(&file) {
        return Err(failed("it is also the input, which would then never end"));
    }
    Ok(file)
}

#[cfg(unix)]
fn is_standard_input(file: &File) -> bool {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;
    let identity = |file: &File| {
        file.metadata()
            .ok()
            .filter(|found| found.is_file())
            .map(|found| (found.dev(), found.ino()))
    };
    let input = io::stdin().as_fd().try_clone_to_owned().ok();
    identity(file).is_some_and(|own| input.and_then(|input| identity(&input.into())) == Some(own))
}

#[cfg(not(unix))]
fn is_standard_input(_: &File) -> bool {
    false
}

/// The records keep flowing while the server is away, and their counts go with the next report.
fn report(
    runs: &Runs,
    filter: &filter::Filter,
    server: Option<&str>,
    so_far: &Mutex<Tally>,
    ended: &Receiver<()>,
    every: Duration,
) -> Result<(), Failure> {
    let mut sent = Tally::default();
    loop {
        let is_last = ended.recv_timeout(every) != Err(RecvTimeoutError::Timeout);
        let tally = so_far
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        // No records are no evidence.
        if (tally.passed, tally.rejected) != (sent.passed, sent.rejected) {
            match runs.send_records(filter, server, &sent, &tally) {
                Ok(()) => sent = tally,
                Err(failure) if is_last => return Err(failure),
                Err(failure) => output::tell(&failure.render()),
            }
        }
        if is_last {
            return Ok(());
        }
    }
}
