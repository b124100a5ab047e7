use std::collections::HashSet;
use std::path::PathBuf;

use clap::Args;
use contract::Contract;
use formats::import::Format;

use super::Answer;
use crate::estate::offers::with_offers;
use crate::estate::{self, Estate, IdPrefix};
use crate::failure::Failure;
use crate::input::{FileEncoding, Input, ReadOptions, Selection};
use crate::output;
use crate::report::{counted, problems};

/// Turn a schema, a dbt project, a live database, data files or a registry's subject into draft contracts in ODCS
#[derive(Args)]
#[command(
    after_help = "The format is detected from the content. What had to be left out is listed on standard error.

Examples:
  countersign import payment.avsc > payment.odcs.yaml
  countersign import target/manifest.json --out contracts --select 'fct_*'
  countersign import postgres://reader@localhost/shop --out contracts --id-prefix shop. --owners OWNERS --status active
  countersign import exports/orders.csv > orders.odcs.yaml
  countersign import s3://lake/shop --out contracts --profile
  countersign import https://registry.example.com/subjects/orders-value
  countersign import glue://eu-west-1/shop/orders"
)]
pub struct Import {
    /// A file in any known format, a folder of migrations, Parquet or CSV files, Delta or Iceberg tables, a database's or warehouse's URL, or the URL of a registry's subject
    source: PathBuf,
    /// Write one contract for each table or model into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace files in that folder that have other content; `sync` keeps what you wrote in them
    #[arg(long, requires = "out")]
    force: bool,
    /// Scan Delta and Iceberg tables too, and offer limits and freshness as comments
    #[arg(long, overrides_with = "no_profile")]
    profile: bool,
    /// Offer nothing from the rows of Parquet and CSV files
    #[arg(long)]
    no_profile: bool,
    /// The line of a CSV that names its columns, where the file does not show it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    header_line: Option<u64>,
    #[command(flatten)]
    id_prefix: IdPrefix,
    #[command(flatten)]
    estate: Estate,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    read: ReadOptions,
    #[command(flatten)]
    encoding: FileEncoding,
}

impl Import {
    pub fn run(self) -> Result<Answer, Failure> {
        let (input, data) = Input::read_any(&self.source, self.encoding, true, self.header_line)?;
        if self.profile && data.is_none() {
            return Err(Failure::new(
                "--profile needs Parquet or CSV files, or Delta or Iceberg tables",
            ));
        }
        let profiler = data.filter(|(_, is_lake)| self.profile || !(*is_lake || self.no_profile));
        let with_offers = |text: String, contract: &Contract| match &profiler {
            Some((profiler, _)) => with_offers(&text, contract, profiler, jiff::Timestamp::now()),
            None => text,
        };
        let mut imported = input.import(&self.read)?;
        self.selection.apply(&mut imported)?;
        let notes = std::mem::take(&mut imported.notes);
        let several = imported.object_names().nth(1).map(|_| imported.format);
        let describe = |contracts: &mut [Contract]| {
            (self.estate).describe(
                contracts,
                (&input, self.encoding),
                &self.id_prefix,
                HashSet::new(),
            )
        };
        match &self.out {
            Some(folder) => {
                let mut contracts = imported.into_contracts();
                if let (Some(first), Some(subject)) = (contracts.first_mut(), input.subject()) {
                    first.registry_subject = Some(subject.to_owned());
                }
                describe(&mut contracts)?;
                let mut files = estate::files(folder, &contracts, &input, HashSet::new())?;
                require_same_tables(&files, &contracts)?;
                for ((_, text), contract) in files.iter_mut().zip(&contracts) {
                    *text = with_offers(std::mem::take(text), contract);
                }
                output::write_files(&files, self.force)?;
                output::print(
                    &files
                        .iter()
                        .map(|(path, _)| format!("{}\n", path.display()))
                        .collect::<String>(),
                )?;
                problems::tell(&input, &notes);
                output::tell(&format!(
                    "Wrote {} to {}",
                    counted(files.len(), "contract"),
                    folder.display()
                ));
            }
            None => {
                let mut contract = imported.into_contract();
                if let Some(subject) = input.subject() {
                    contract.registry_subject = Some(subject.to_owned());
                }
                describe(std::slice::from_mut(&mut contract))?;
                let id = &contract.id;
                output::print(&with_offers(estate::as_odcs(&contract, &input)?, &contract))?;
                problems::tell(&input, &notes);
                if several == Some(Format::Dbt) {
                    problems::tell_note(
                        "with --out DIR, each model becomes a contract of its own, with its owner and lineage",
                    );
                } else if several == Some(Format::Sql) {
                    let is_catalog = input.name.starts_with("iceberg://");
                    let is_folder = self.source.is_dir() || (input.files.is_some() && !is_catalog);
                    let local = is_folder
                        .then_some("folder")
                        .or(is_catalog.then_some("namespace"));
                    let origin = input.database().map(|_| "database");
                    let origin = local.or(origin).unwrap_or("file");
                    problems::tell_note(&format!(
                        "the tables are one contract, named `{id}` after the {origin}; --out DIR gives one for each table"
                    ));
                }
            }
        }
        Ok(Answer::Yes)
    }
}

/// `--force` is for a table's own file, so another database's table of that name is refused.
fn require_same_tables(files: &[(PathBuf, String)], contracts: &[Contract]) -> Result<(), Failure> {
    let database = |contract: &Contract| {
        let mut settings = contract.servers.iter().flat_map(|own| &own.location);
        settings
            .find(|(key, _)| key == "database")
            .map(|(_, name)| name.to_string())
    };
    for ((path, _), new) in files.iter().zip(contracts) {
        let old = std::fs::read(path)
            .ok()
            .and_then(|bytes| contract::read(&bytes).ok());
        if let Some((was, is)) = old
            .and_then(|own| database(&own.contract))
            .zip(database(new))
            .filter(|(was, is)| was != is)
        {
            return Err(Failure::new(format!(
                "`{}` is about a table of the database `{was}`, and this one is in `{is}`, so nothing was written",
                path.display()
            ))
            .hint("give each database its own --id-prefix; if it is the same table, run `countersign sync` or pass --server"));
        }
    }
    Ok(())
}
