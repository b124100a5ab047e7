//! `--select`, which keeps some of the objects of an input.

use clap::Args;
use formats::import::Imported;
use globset::{GlobBuilder, GlobMatcher};

use crate::failure::Failure;

#[derive(Args)]
pub struct Selection {
    /// Only the tables, models or messages whose name matches, in any letter case; may be repeated
    #[arg(long, value_name = "GLOB", value_parser = matcher)]
    select: Vec<GlobMatcher>,
}

fn matcher(pattern: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(GlobBuilder::new(pattern)
        .case_insensitive(true)
        .build()?
        .compile_matcher())
}

impl Selection {
    pub fn apply(&self, imported: &mut Imported) -> Result<(), Failure> {
        if self.select.is_empty() {
            return Ok(());
        }
        let known: Vec<String> = imported
            .object_names()
            .take(10)
            .map(str::to_owned)
            .collect();
        imported.select(|name| self.select.iter().any(|glob| glob.is_match(name)));
        match imported.object_names().next() {
            Some(_) => Ok(()),
            None => Err(Failure::new("--select matches nothing")
                .hint(format!("among the names are: {}", known.join(", ")))),
        }
    }
}
