use api::DiscoveryQuery;
use clap::{Args, ValueEnum};

use super::Answer;
use crate::discovery::{self, Written};
use crate::estate::project::{FILE, Project};
use crate::failure::Failure;
use crate::input::FileEncoding;
use crate::output;
use crate::remote::Server;
use crate::report::discoveries::{self, Outcome};

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

/// Find who reads which fields, in SQL, dbt, databases, logs and BI tools
///
/// Queries are parsed here and matched with the whole catalog. Only names, counts and times are
/// sent. A source that fails does not stop the others, and the exit status is then 2.
#[derive(Args)]
#[command(after_help = "Examples:
  countersign discover reports/ target/manifest.json
  countersign discover postgres://reader@db.example.com/shop --dry-run
  countersign discover /var/log/postgresql/*.log* --ignore-user backup")]
pub struct Discover {
    #[command(flatten)]
    written: Written,
    /// Show what was found, and store nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    encoding: FileEncoding,
}

impl Discover {
    pub fn run(self) -> Result<Answer, Failure> {
        let project = Project::find()?;
        let is_configured = self.written.sources.is_empty();
        let written = self.written.or(project.discover.clone());
        if written.sources.is_empty() {
            return Err(
                Failure::new(format!("no SOURCE is given, and no {FILE} names one"))
                    .hint("name a folder of SQL, dbt's manifest.json, a database's URL or a log"),
            );
        }
        let options = written.options(&project, self.encoding)?;
        let (mut sources, mut failures) = (Vec::new(), Vec::new());
        for source in &written.sources {
            let address = match is_configured {
                true => project.source(source),
                false => project.connection(source),
            };
            match address {
                Ok(address) => sources.push(address),
                Err(failure) => failures.push(failure),
            }
        }

        let server = Server::configured()?;
        let mut findings = discovery::find(&server, &sources, &options)?;
        failures.append(&mut findings.failures);
        let query = DiscoveryQuery {
            team: written.team,
            dry_run: self.dry_run,
        };
        let (mut outcomes, mut refusals) = (Vec::new(), Vec::<String>::new());
        for discovery in &findings.discoveries {
            match discovery::post(&server, discovery, &query) {
                Ok(Ok(answer)) => outcomes.push(Outcome { discovery, answer }),
                Ok(Err(refusal)) => refusals.push(Failure::from(refusal).render()),
                Err(failure) => failures.push(failure),
            }
        }

        if !outcomes.is_empty() || (failures.is_empty() && refusals.is_empty()) {
            match self.format {
                Format::Text => output::print_lines(&discoveries::lines(&outcomes, self.dry_run))?,
                Format::Json => output::print(&discoveries::json(&outcomes))?,
            }
        }
        discoveries::tell_remarks(&findings, &outcomes);
        refusals.dedup();
        refusals.iter().for_each(|refusal| output::tell(refusal));
        let last = failures.pop();
        failures
            .iter()
            .for_each(|failure| output::tell(&failure.render()));
        last.map_or(Ok(refusals.is_empty().into()), Err)
    }
}
