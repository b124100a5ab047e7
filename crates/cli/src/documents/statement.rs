//! What the producer says beside a document.

use std::path::PathBuf;

use clap::Args;
use contract::Contract;
use jiff::Timestamp;

use super::Document;
use crate::failure::Failure;
use crate::input::{FileEncoding, Input};

#[derive(Args)]
pub struct Statement {
    /// The git branch. A later run with the same one revises its proposal
    #[arg(long = "ref", value_name = "BRANCH")]
    pub git_ref: Option<String>,
    /// Why the change is made
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub reason: Option<String>,
    /// A Markdown file that tells consumers how to migrate
    #[arg(long, value_name = "FILE")]
    notes: Option<PathBuf>,
    /// Hold the change until this time, and release it then if it is clear, such as 2027-03-15T09:00:00Z
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub release_at: Option<Timestamp>,
}

fn time(text: &str) -> Result<Timestamp, &'static str> {
    text.parse()
        .map_err(|_| "give a date, a time and a zone, such as 2027-03-15T09:00:00Z")
}

impl Statement {
    pub fn notes(&self, encoding: FileEncoding) -> Result<Option<String>, Failure> {
        let Some(path) = &self.notes else {
            return Ok(None);
        };
        let input = Input::read(path, encoding)?;
        let text =
            contract::decode(&input.bytes).map_err(|problem| Failure::in_file(&input, problem))?;
        Ok(Some(text.into_owned()))
    }
}

#[derive(Args)]
pub struct Meanings {
    /// A field whose meaning changed, such as from gross to net, which is breaking; may be repeated
    #[arg(long, value_name = "PATH")]
    meaning_changed: Vec<String>,
}

/// One document's share as a request has it. Without any, an earlier declaration stands.
pub fn declared(paths: &[&str]) -> Option<Vec<String>> {
    (!paths.is_empty()).then(|| paths.iter().map(|path| (*path).to_owned()).collect())
}

impl Meanings {
    /// The declared paths of each document. A path that fits none is an error, never dropped.
    pub fn share_out(&self, documents: &[Document]) -> Result<Vec<Vec<&str>>, Failure> {
        let mut shares = vec![Vec::new(); documents.len()];
        for path in &self.meaning_changed {
            let fitting = |fits: &dyn Fn(&Contract) -> bool| -> Vec<usize> {
                let all = 0..documents.len();
                all.filter(|index| documents[*index].contract.as_ref().is_ok_and(fits))
                    .collect()
            };
            let has_field =
                |contract: &Contract| contract.fields().iter().any(|at| at.path == *path);
            // It may be a renamed field's old name, which only the server knows.
            let has_object = |contract: &Contract| {
                documents.len() == 1
                    || contract
                        .objects
                        .iter()
                        .any(|object| contract::path::is_within(path, &object.name))
            };
            let mut takers = fitting(&has_field);
            if takers.is_empty() {
                takers = fitting(&has_object);
            }
            if takers.is_empty() && documents.iter().all(|document| document.contract.is_ok()) {
                return Err(Failure::new(format!(
                    "--meaning-changed names `{path}`, which none of the contracts has"
                ))
                .hint("a path looks like `orders.total` or `orders.items[].sku`"));
            }
            takers
                .into_iter()
                .for_each(|index| shares[index].push(path.as_str()));
        }
        Ok(shares)
    }
}
