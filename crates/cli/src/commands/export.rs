use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use formats::export::{Target, export, export_files};

use super::Answer;
use crate::failure::Failure;
use crate::input::{FileEncoding, Input, ReadOptions, Selection};
use crate::output;
use crate::report::problems;

/// Write a contract in another tool's format
#[derive(Args)]
#[command(
    after_help = "What the format cannot hold is listed on standard error. `sql` is PostgreSQL's.

Examples:
  countersign export orders.odcs.yaml --to dbt > models/orders.yml
  countersign export shop.odcs.yaml --to avro --select orders
  countersign export shop.odcs.yaml --to soda --out soda/"
)]
pub struct Export {
    /// A contract, or a file in any other known format
    file: PathBuf,
    /// The format to write
    #[arg(long, value_name = "FORMAT", value_parser = PossibleValuesParser::new(Target::ALL.map(Target::as_str)).try_map(|name| name.parse::<Target>()))]
    to: Target,
    /// Write into this folder instead; `soda` gets a file for each table
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace files that differ
    #[arg(long, requires = "out")]
    force: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    read: ReadOptions,
    #[command(flatten)]
    encoding: FileEncoding,
}

impl Export {
    pub fn run(self) -> Result<Answer, Failure> {
        let input = Input::read_schema(&self.file, self.encoding)?;
        let mut imported = input.import(&self.read)?;
        self.selection.apply(&mut imported)?;
        let notes = std::mem::take(&mut imported.notes);
        let contract = imported.into_contract();
        let refused = |problem| Failure::in_file(&input, problem);
        let left_out = match &self.out {
            Some(folder) => {
                let exported = export_files(&contract, self.to).map_err(refused)?;
                let file = |(name, text): (Option<String>, String)| {
                    let stem = output::file_stem(name.as_ref().unwrap_or(&contract.id));
                    (folder.join(format!("{stem}.{}", self.to.extension())), text)
                };
                let files = Vec::from_iter(exported.texts.into_iter().map(file));
                output::write_files(&files, self.force)?;
                let written = files.iter().map(|(path, _)| path.display().to_string());
                output::print_lines(&Vec::from_iter(written))?;
                exported.notes
            }
            None => {
                let exported = export(&contract, self.to).map_err(refused)?;
                output::print(&exported.text)?;
                exported.notes
            }
        };
        problems::tell(&input, &notes);
        left_out.iter().for_each(|note| problems::tell_note(note));
        Ok(Answer::Yes)
    }
}
