use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use contract::{Contract, problem_id};
use formats::export::{Target, export};
use formats::import::Format;

use super::Answer;
use crate::failure::Failure;
use crate::input::{FileEncoding, Input, ReadOptions, Selection};
use crate::output;
use crate::report::{counted, problems};

/// Turn a schema, a dbt project, a live database or a registry's subject into draft contracts in ODCS
#[derive(Args)]
#[command(
    after_help = "The format is detected from the content. What had to be left out is listed on standard error.

Examples:
  countersign import payment.avsc > payment.odcs.yaml
  countersign import target/manifest.json --out contracts --select 'fct_*'
  countersign import postgres://reader@localhost/shop --out contracts
  countersign import https://registry.example.com/subjects/orders-value
  aws glue get-schema-version --schema-version-id \"$ID\" | countersign import -"
)]
pub struct Import {
    /// A file in any known format, a postgres://, mysql:// or sqlite: URL, or the URL of a registry's subject
    source: PathBuf,
    /// Write one contract for each table or model into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace files in that folder that have other content
    #[arg(long, requires = "out")]
    force: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    read: ReadOptions,
    #[command(flatten)]
    encoding: FileEncoding,
}

impl Import {
    pub fn run(self) -> Result<Answer, Failure> {
        let input = Input::read(&self.source, self.encoding)?;
        let mut imported = input.import(&self.read)?;
        self.selection.apply(&mut imported)?;
        let notes = std::mem::take(&mut imported.notes);
        let several = imported.object_names().nth(1).map(|_| imported.format);
        match &self.out {
            Some(folder) => {
                let mut contracts = imported.into_contracts();
                if let (Some(first), Some(subject)) = (contracts.first_mut(), input.subject()) {
                    first.registry_subject = Some(subject.to_owned());
                }
                let files = files(folder, contracts, &input)?;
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
                let id = contract.id.clone();
                output::print(&as_odcs(contract, &input)?)?;
                problems::tell(&input, &notes);
                if several == Some(Format::Dbt) {
                    problems::tell_note(
                        "with --out DIR, each model becomes a contract of its own, with its owner and lineage",
                    );
                } else if several == Some(Format::Sql) {
                    let origin = input.database().map_or("file", |_| "database");
                    problems::tell_note(&format!(
                        "the tables are one contract, named `{id}` after the {origin}; --out DIR gives one for each table"
                    ));
                }
            }
        }
        Ok(Answer::Yes)
    }
}

/// Some file systems ignore letter case, so names that differ only in it get a number.
fn files(
    folder: &Path,
    contracts: Vec<Contract>,
    input: &Input,
) -> Result<Vec<(PathBuf, String)>, Failure> {
    let mut taken = HashSet::new();
    let file = |(index, contract): (usize, Contract)| {
        let mut stem = output::file_stem(&contract.id);
        while !taken.insert(stem.to_lowercase()) {
            stem = format!("{stem}-{}", index + 1);
        }
        Ok((
            folder.join(format!("{stem}.{}", Target::Odcs.extension())),
            as_odcs(contract, input)?,
        ))
    };
    contracts.into_iter().enumerate().map(file).collect()
}

/// It is read back, so that a contract beyond the limits is refused now and not when it is published.
fn as_odcs(mut contract: Contract, input: &Input) -> Result<String, Failure> {
    if let Some(database) = input.database() {
        database.record_in(&mut contract);
    }
    let text = export(&contract, Target::Odcs)?.text;
    contract::read(text.as_bytes()).map_err(|problem| {
        let failure = Failure::new(format!(
            "`{}` makes no valid contract: {}",
            input.name, problem.message
        ));
        if contract.objects.len() > 1
            && matches!(
                problem.rule,
                problem_id::TOO_LARGE | problem_id::TOO_MANY_FIELDS
            )
        {
            failure.hint("pass --out DIR for one contract per table, or --select")
        } else {
            failure
        }
    })?;
    Ok(text)
}
