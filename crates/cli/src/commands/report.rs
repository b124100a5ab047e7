use std::path::{Path, PathBuf};

use api::{DiscoveryQuery, Receipt, RecordedRun, ResultOptions};
use clap::Args;
use contract::address::says_production;
use formats::results::{self, Results};
use jiff::Timestamp;
use reqwest::Method;

use super::Answer;
use crate::failure::Failure;
use crate::input::{FileEncoding, Input};
use crate::remote::{Call, Server};
use crate::report::one_line;
use crate::{discovery, output};

/// Send the results of dbt, Great Expectations, Soda, datacontract-cli, JUnit or OpenLineage
///
/// The files are read here, and only names, outcomes and counts are sent. dbt's models and
/// OpenLineage's jobs count as readers, as with `discover`. The exit status is 1 if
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
        let (results, mut manifests) = self.read()?;
        manifests.retain(|_| self.server.as_deref().is_none_or(says_production));
        let body = serde_json::to_vec(&results).map_err(|cause| Failure::new(cause.to_string()))?;
        let call = Call::new(Method::POST, &["results"])
            .query(&ResultOptions {
                contract: self.contract,
                object: self.object,
                server: self.server,
            })
            .text(&body);
        let server = Server::configured()?;
        let mut receipt: Receipt = server.ask(call)?.map_err(Failure::from)?;
        // The results are in, and must not seem lost because the readers are not.
        if let Err(failure) = report_readers(&server, &manifests, &mut receipt) {
            let cause = failure.in_one_line();
            receipt
                .notes
                .push(format!("The manifest's readers were not reported: {cause}"));
        }

        let mut lines: Vec<String> = receipt.recorded.iter().map(describe).collect();
        lines.extend(receipt.unmatched.iter().map(|stray| {
            format!(
                "Not matched: {} from {}. {}",
                stray.name, stray.source, stray.reason
            )
        }));
        match receipt.lineage {
            0 if lines.is_empty() && receipt.readers == 0 => {
                lines.push("The files hold no results of checks.".to_owned())
            }
            0 => {}
            1 => lines.push("Noted 1 link of lineage.".to_owned()),
            links => lines.push(format!("Noted {links} links of lineage.")),
        }
        match receipt.readers {
            0 => {}
            1 => lines.push("Noted 1 reader.".to_owned()),
            readers => lines.push(format!("Noted {readers} readers.")),
        }
        lines.extend(receipt.notes.iter().map(|note| one_line(note)));
        output::print_lines(&lines)?;
        let has_matched = !receipt.recorded.is_empty() || receipt.lineage > 0;
        Ok(Answer::from(
            receipt.unmatched.is_empty() || (has_matched && !self.strict),
        ))
    }

    /// Reads every file before anything is sent. Also gives the manifests of dbt's runs in production.
    fn read(&self) -> Result<(Results, Vec<PathBuf>), Failure> {
        let read = |path| Ok::<_, Failure>((path, Input::read(Path::new(path), self.encoding)?));
        let mut inputs: Vec<(&PathBuf, Input)> =
            self.files.iter().map(read).collect::<Result<_, _>>()?;
        let place = inputs
            .iter()
            .position(|(_, input)| results::is_dbt_manifest(&input.bytes));
        let named_manifest = place
            .filter(|_| inputs.len() > 1)
            .map(|place| inputs.remove(place));
        let (mut all, mut manifests) = (Results::default(), Vec::new());
        for (path, input) in inputs {
            let manifest = match &named_manifest {
                Some((named, _)) => PathBuf::clone(named),
                None => path.with_file_name("manifest.json"),
            };
            let bytes = || match &named_manifest {
                Some((_, input)) => Some(input.bytes.clone()),
                None => std::fs::read(&manifest).ok(),
            };
            let mut read = results::read(&input.bytes, bytes)
                .map_err(|problem| Failure::in_file(&input, problem))?;
            if read.has_dbt_run_in_production() && manifest.is_file() {
                manifests.push(manifest);
            }
            // An old file without a time of its own must not pass for today's evidence.
            for run in read.runs.iter_mut().filter(|run| run.checked_at.is_none()) {
                run.checked_at = written_at(path);
            }
            all.runs.extend(read.runs);
            all.flows.extend(read.flows);
        }
        Ok((all, manifests))
    }
}

/// The manifests' SQL is parsed here, and only names are sent.
fn report_readers(
    server: &Server,
    manifests: &[PathBuf],
    receipt: &mut Receipt,
) -> Result<(), Failure> {
    if manifests.is_empty() {
        return Ok(());
    }
    let found = discovery::find(server, manifests, &discovery::Options::default())?;
    for own in &found.discoveries {
        let answer = discovery::post(server, own, &DiscoveryQuery::default())?;
        let answer = answer.map_err(Failure::from)?;
        receipt.readers += answer.readers.len();
        receipt.notes.extend(answer.notes);
    }
    found.failures.into_iter().next().map_or(Ok(()), Err)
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
