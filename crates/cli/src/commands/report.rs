use std::path::{Path, PathBuf};

use api::{Receipt, RecordedRun, ResultOptions};
use clap::Args;
use formats::results::{self, Results};
use jiff::Timestamp;
use reqwest::Method;

use super::Answer;
use crate::failure::Failure;
use crate::input::{FileEncoding, Input};
use crate::output;
use crate::remote::{Call, Server};

/// Send the results of dbt, Great Expectations, Soda, datacontract-cli, JUnit or OpenLineage
///
/// The files are read here, and only names, outcomes and counts are sent. The exit status is 1 if
/// nothing matched a contract, whether or not a check failed.
#[derive(Args)]
#[command(after_help = "Examples:
  countersign report target/run_results.json target/sources.json
  countersign report junit.xml --contract orders --server staging")]
pub struct Report {
    /// dbt's manifest.json is found beside its results, unless it is among these
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The server that was checked; only production counts for health
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// The contract that the results are for, where their tables do not tell
    #[arg(long, value_name = "ID")]
    contract: Option<String>,
    /// The object of that contract that they are about, where their tables do not tell
    #[arg(long, value_name = "NAME", requires = "contract")]
    object: Option<String>,
    /// Exit 1 if any result matches no contract
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    encoding: FileEncoding,
}

impl Report {
    pub fn run(self) -> Result<Answer, Failure> {
        let results = self.read()?;
        let body = serde_json::to_vec(&results).map_err(|cause| Failure::new(cause.to_string()))?;
        let call = Call::new(Method::POST, &["results"])
            .query(&ResultOptions {
                contract: self.contract,
                object: self.object,
                server: self.server,
            })
            .text(&body);
        let receipt: Receipt = Server::configured()?.ask(call)?.map_err(Failure::from)?;

        let mut lines: Vec<String> = receipt.recorded.iter().map(describe).collect();
        lines.extend(receipt.unmatched.iter().map(|stray| {
            format!(
                "Not matched: {} from {}. {}",
                stray.name, stray.source, stray.reason
            )
        }));
        match receipt.lineage {
            0 if lines.is_empty() => lines.push("The files hold no results of checks.".to_owned()),
            0 => {}
            1 => lines.push("Noted 1 link of lineage.".to_owned()),
            links => lines.push(format!("Noted {links} links of lineage.")),
        }
        output::print_lines(&lines)?;
        let has_matched = !receipt.recorded.is_empty() || receipt.lineage > 0;
        Ok(Answer::from(
            receipt.unmatched.is_empty() || (has_matched && !self.strict),
        ))
    }

    /// Reads every file before anything is sent.
    fn read(&self) -> Result<Results, Failure> {
        let read = |path| Ok::<_, Failure>((path, Input::read(Path::new(path), self.encoding)?));
        let mut inputs: Vec<(&PathBuf, Input)> =
            self.files.iter().map(read).collect::<Result<_, _>>()?;
        let place = inputs
            .iter()
            .position(|(_, input)| results::is_dbt_manifest(&input.bytes));
        let named_manifest = place
            .filter(|_| inputs.len() > 1)
            .map(|place| inputs.remove(place).1.bytes);
        let mut all = Results::default();
        for (path, input) in inputs {
            let beside = || std::fs::read(path.with_file_name("manifest.json")).ok();
            let mut read = results::read(&input.bytes, || named_manifest.clone().or_else(beside))
                .map_err(|problem| Failure::in_file(&input, problem))?;
            // An old file without a time of its own must not pass for today's evidence.
            for run in read.runs.iter_mut().filter(|run| run.checked_at.is_none()) {
                run.checked_at = written_at(path);
            }
            all.runs.extend(read.runs);
            all.flows.extend(read.flows);
        }
        Ok(all)
    }
}

fn written_at(path: &Path) -> Option<Timestamp> {
    let metadata = std::fs::metadata(path)
        .ok()
        .filter(std::fs::Metadata::is_file)?;
    metadata.modified().ok()?.try_into().ok()
}

fn describe(recorded: &RecordedRun) -> String {
    let RecordedRun {
        contract,
        health,
        run,
        note,
        reason,
    } = recorded;
    let mut line = format!(
        "{contract} is {health}. From {}: {} passed, {} failed.",
        run.source, run.passed, run.failed
    );
    line.extend(run.error.as_ref().map(|error| format!(" {error}")));
    line.extend(
        (!run.production).then_some(" This is not production, so the health does not move."),
    );
    // A run that failed has said why.
    let reason = reason
        .as_ref()
        .filter(|_| run.failed == 0 && run.error.is_none());
    line.extend(reason.map(|reason| format!(" {reason}")));
    line.extend(note.as_ref().map(|note| format!(" {note}")));
    line
}
