use std::path::PathBuf;

use clap::Args;
use contract::Level;
use reqwest::Method;

use super::Answer;
use crate::documents::{Document, Meanings, Scope, Statement};
use crate::failure::Failure;
use crate::output;
use crate::remote::answers::{PublishStatus, Published};
use crate::remote::{self, Call, Server};
use crate::report::standing::blocker_lines;

/// Make contracts current. One that breaks another team is held as a proposal
#[derive(Args)]
#[command(
    after_help = "Run it before the deploy. A contract that matches a proposal without blockers releases it.
Exit status: 0 if every contract is current, 1 if one is held or refused, 2 if that cannot be told.

Example:
  countersign publish contracts --since HEAD~1"
)]
pub struct Publish {
    /// Contracts, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    statement: Statement,
    #[command(flatten)]
    meanings: Meanings,
}

impl Publish {
    pub fn run(self) -> Result<Answer, Failure> {
        let server = Server::configured()?;
        let notes = self.statement.notes()?;
        let documents = self.scope.documents(&self.paths, &server)?;
        let mut all_current = true;
        for (document, meanings) in documents.iter().zip(self.meanings.share_out(&documents)?) {
            let call = call(&self.statement, notes.as_deref())
                .query("team", &self.scope.team)
                .query("meaning_changed", meanings);
            all_current &= publish(&server, document, call)?;
        }
        Ok(all_current.into())
    }
}

/// Retire a contract whose file is gone. Its subscribers are asked, as for any breaking change
#[derive(Args)]
#[command(
    after_help = "Exit status: 0 if it is retired, 1 if that is held as a proposal or refused, 2 if that cannot be told."
)]
pub struct Retire {
    /// The contract's id
    id: String,
    #[command(flatten)]
    statement: Statement,
}

impl Retire {
    pub fn run(self) -> Result<Answer, Failure> {
        let server = Server::configured()?;
        let call = call(&self.statement, self.statement.notes()?.as_deref());
        match Document::retirement(&server, &self.id, self.id.clone())? {
            Ok(document) => publish(&server, &document, call).map(Answer::from),
            Err(refusal) => remote::conclude(Err(refusal), |()| Vec::new()),
        }
    }
}

fn call(statement: &Statement, notes: Option<&str>) -> Call {
    Call::new(Method::POST, &["contracts"])
        .query("ref", &statement.git_ref)
        .query("reason", &statement.reason)
        .query("notes", notes)
        .query("release_at", statement.release_at)
}

/// Returns whether the document is current.
fn publish(server: &Server, document: &Document, call: Call) -> Result<bool, Failure> {
    match document.send::<Published>(server, call.text(&document.input.bytes))? {
        Ok(published) => {
            document.tell_warnings(&published.warnings);
            output::print_lines(&describe(&published, document.is_retirement))?;
            Ok(published.status != PublishStatus::Proposed)
        }
        Err(refusal) => {
            document.tell_refusal(&refusal);
            Ok(false)
        }
    }
}

fn describe(published: &Published, is_retirement: bool) -> Vec<String> {
    let Published { id, version, .. } = published;
    let (done, subject) = match is_retirement {
        true => (format!("Retired {id}"), format!("the retirement of {id}")),
        false => (
            format!("Published {id} {version}"),
            format!("{id} {version}"),
        ),
    };
    let url = published.url.as_deref().unwrap_or_default();
    match (&published.status, published.proposal) {
        (PublishStatus::Unchanged, _) if is_retirement => {
            vec![format!("Unchanged: {id} is retired already")]
        }
        (PublishStatus::Unchanged, _) => vec![format!("Unchanged: {subject}")],
        (PublishStatus::Published, None) => vec![done],
        (PublishStatus::Published, Some(number)) => {
            vec![format!("{done}, which released proposal {number}")]
        }
        (PublishStatus::Proposed, number) => {
            let number = number.unwrap_or_default();
            let breaking = published
                .changes
                .iter()
                .filter(|change| change.level == Level::Breaking);
            let details = breaking
                .map(|change| change.message.clone())
                .chain(blocker_lines(&published.blockers));
            std::iter::once(format!("Held {subject} as proposal {number}: {url}"))
                .chain(details.map(|line| format!("  {line}")))
                .collect()
        }
    }
}
