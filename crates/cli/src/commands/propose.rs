use std::collections::HashSet;
use std::path::PathBuf;

use api::{BranchDocuments, NewProposal, ProposeOutcome, ProposeResult, ProposedTogether};
use clap::Args;
use reqwest::Method;

use super::Answer;
use crate::documents::change_set::{Branch, Work, text_of};
use crate::documents::{Document, Meanings, Purpose, Scope, Statement, declared};
use crate::estate::project;
use crate::failure::Failure;
use crate::output;
use crate::remote::{self, Call, Reply, Server};

/// The server's limit.
const MOST_IN_ONE_CALL: usize = 1000;
/// More contracts that need nothing would bury those that do.
const MOST_LINES: usize = 10;

/// Ask the teams that a change would break. Never publishes
#[derive(Args)]
#[command(
    after_help = "Opens or revises a proposal for each contract that needs one, which starts its notice.
With --ref they are one change set: a team gets one notice for it, and answers once.
Exit status: 0 whether or not one was needed, 1 if a contract is refused, 2 if that cannot be told.

Example:
  countersign propose contracts --ref drop-note --since origin/main --reason 'Notes moved to the CRM'"
)]
pub struct Propose {
    /// Contracts, or folders of them [default: those of countersign.toml]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    statement: Statement,
    /// The address of the pull request, which each proposal then links to
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    #[command(flatten)]
    meanings: Meanings,
    #[command(flatten)]
    scope: Scope,
}

impl Propose {
    pub fn run(mut self) -> Result<Answer, Failure> {
        self.paths = project::paths(&self.paths)?;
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
        let mut work = Vec::from_iter(documents.iter().zip(self.meanings.share_out(&documents)?));
        let statement = BranchDocuments {
            reason: self.statement.reason.clone(),
            notes: notes.clone(),
            release_at: self.statement.release_at,
            pull_request: self.url.clone(),
            team: self.scope.team.clone(),
            ..BranchDocuments::default()
        };
        let branch = Branch::new(self.statement.git_ref.as_deref(), statement);
        let members = match &branch {
            Some(branch) => match branch.take_members(&server, &mut work)? {
                Ok(members) => members,
                Err(refusal) => return remote::refused(refusal),
            },
            None => Vec::new(),
        };
        let (mut all_accepted, is_long, mut untold) = (true, work.len() > MOST_LINES, 0);
        for (document, meanings) in work {
            let call = Call::new(Method::POST, &["proposals"]).json(&NewProposal {
                document: text_of(document).into(),
                team: self.scope.team.clone(),
                git_ref: self.statement.git_ref.clone(),
                reason: self.statement.reason.clone(),
                notes: notes.clone(),
                release_at: self.statement.release_at,
                meaning_changed: declared(&meanings),
                pull_request: self.url.clone(),
                request: None,
            });
            match document.send(&server, call)? {
                Ok(ProposeResult { proposed, .. })
                    if is_long && proposed.proposal.or(proposed.withdrawn).is_none() =>
                {
                    document.tell_warnings(&proposed.warnings);
                    untold += 1;
                }
                reply => all_accepted &= tell(document, reply)?,
            }
        }
        if untold > 0 {
            let plural = if untold == 1 { "" } else { "s" };
            output::print_lines(&[format!(
                "No proposal is needed for {untold} contract{plural}"
            )])?;
        }
        if let Some(branch) = branch {
            all_accepted &= propose_change_set(&server, &branch, &members)?;
        }
        Ok(all_accepted.into())
    }
}

/// Returns whether it was accepted.
fn tell(document: &Document, reply: Reply<ProposeResult>) -> Result<bool, Failure> {
    match reply {
        Ok(result) => {
            document.tell_warnings(&result.proposed.warnings);
            output::print_lines(&[describe(&result, document)]).map(|()| true)
        }
        Err(refusal) => {
            document.tell_refusal(&refusal);
            Ok(false)
        }
    }
}

/// In one call, so that each team gets one notice. Returns whether all were accepted.
fn propose_change_set(
    server: &Server,
    branch: &Branch,
    members: &[Work<'_>],
) -> Result<bool, Failure> {
    let (mut all_accepted, mut proposals) = (true, HashSet::new());
    for group in members.chunks(MOST_IN_ONE_CALL) {
        let results = match server.ask(branch.call(&["change-sets"], group))? {
            Ok(ProposedTogether { results }) if results.len() == group.len() => results,
            Ok(_) => return Err(Failure::new("the server did not answer for every contract")),
            Err(refusal) => return remote::refused(refusal).map(|_| false),
        };
        for ((document, _), outcome) in group.iter().zip(results) {
            let reply = match outcome {
                ProposeOutcome::Accepted(result) => {
                    proposals.extend(result.proposed.proposal);
                    Ok(result)
                }
                ProposeOutcome::Refused(refusal) => Err(refusal.into()),
            };
            all_accepted &= tell(document, reply)?;
        }
    }
    output::print_lines(&branch.pages(server, &proposals)?)?;
    Ok(all_accepted)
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
        Some(number) if proposed.revised => {
            format!("Revised proposal {number} for {subject}: {url}")
        }
        Some(number) => format!("Proposal {number} for {subject} is up to date: {url}"),
        None if let Some(number) = proposed.withdrawn => {
            format!("Withdrew proposal {number}: no proposal is needed for {subject} any more")
        }
        None => format!("No proposal is needed for {subject}"),
    }
}
