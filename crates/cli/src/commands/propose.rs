use std::path::PathBuf;

use api::{NewProposal, ProposeResult};
use clap::Args;
use reqwest::Method;

use super::Answer;
use crate::documents::{Document, Meanings, Purpose, Scope, Statement, declared};
use crate::failure::Failure;
use crate::output;
use crate::remote::{Call, Server};

/// Ask the teams that a change would break. Never publishes
#[derive(Args)]
#[command(
    after_help = "Opens or revises a proposal for each contract that needs one, which starts its notice.
Exit status: 0 whether or not one was needed, 1 if a contract is refused, 2 if that cannot be told.

Example:
  countersign propose contracts --ref drop-note --since origin/main --reason 'Notes moved to the CRM'"
)]
pub struct Propose {
    /// Contracts, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    statement: Statement,
    #[command(flatten)]
    meanings: Meanings,
    #[command(flatten)]
    scope: Scope,
}

impl Propose {
    pub fn run(self) -> Result<Answer, Failure> {
        let server = Server::configured()?;
        let notes = self.statement.notes(self.scope.encoding)?;
        let (scope, paths) = (&self.scope, &self.paths);
        let memory = scope.memory(paths, &server)?;
        let mut survey = scope.survey(paths, &memory)?;
        // Else every branch would propose again a retirement that its base is waiting for.
        if scope.since.is_some() {
            survey = survey.without_missing();
        }
        let documents = scope
            .select(survey, &memory, paths, &server, Purpose::Ask)?
            .documents;
        let mut all_accepted = true;
        for (document, meanings) in documents.iter().zip(self.meanings.share_out(&documents)?) {
            let call = Call::new(Method::POST, &["proposals"]).json(&NewProposal {
                document: text_of(document).into(),
                team: self.scope.team.clone(),
                git_ref: self.statement.git_ref.clone(),
                reason: self.statement.reason.clone(),
                notes: notes.clone(),
                release_at: self.statement.release_at,
                meaning_changed: declared(&meanings),
                request: None,
            });
            match document.send::<ProposeResult>(&server, call)? {
                Ok(result) => {
                    document.tell_warnings(&result.proposed.warnings);
                    output::print_lines(&[describe(&result, document)])?;
                }
                Err(refusal) => {
                    document.tell_refusal(&refusal);
                    all_accepted = false;
                }
            }
        }
        Ok(all_accepted.into())
    }
}

/// UTF-8 goes as it is, so that the proposal holds the very bytes that are published later.
fn text_of(document: &Document) -> std::borrow::Cow<'_, str> {
    let bytes = &document.input.bytes;
    std::str::from_utf8(bytes)
        .map_or_else(|_| contract::decode(bytes).unwrap_or_default(), Into::into)
}

fn describe(ProposeResult { proposed, url }: &ProposeResult, document: &Document) -> String {
    let subject = match document.is_retirement {
        true => format!("retiring {}", proposed.id),
        false => proposed.id.clone(),
    };
    let url = url.as_deref().unwrap_or_default();
    match proposed.proposal {
        Some(number) if proposed.created => {
            format!("Opened proposal {number} for {subject}: {url}")
        }
        Some(number) => format!("Proposal {number} for {subject} is up to date: {url}"),
        None => format!("No proposal is needed for {subject}"),
    }
}
