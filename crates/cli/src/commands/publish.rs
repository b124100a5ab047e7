use std::collections::HashSet;
use std::path::PathBuf;

use api::{
    Batch, BatchOutcome, BatchResult, BranchDocuments, PublishQuery, PublishResult, PublishStatus,
    Published,
};
use clap::Args;
use contract::Level;
use reqwest::Method;

use super::Answer;
use crate::documents::change_set::{Branch, Work, batches};
use crate::documents::{
    Document, Meanings, Purpose, Scope, Selected, Statement, declared, products,
};
use crate::estate::project;
use crate::failure::Failure;
use crate::input::FileEncoding;
use crate::output;
use crate::remote::{self, Call, Reply, Server};
use crate::report::progress::progress_bar;
use crate::report::standing::blocker_lines;

/// Make contracts current. One that breaks another team is held as a proposal
#[derive(Args)]
#[command(
    after_help = "Run it before the deploy. A contract that matches a proposal without blockers releases it.
With --ref, the proposals of that branch are released together, or not at all.
Exit status: 0 if every contract is current, 1 if one is held or refused, 2 if that cannot be told.

Example:
  countersign publish contracts --since HEAD~1"
)]
pub struct Publish {
    /// Contracts and data products, or folders of them [default: those of countersign.toml]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    statement: Statement,
    #[command(flatten)]
    meanings: Meanings,
    /// Release the proposals together or not at all, as --ref does, where the branch is not known
    #[arg(long)]
    all_or_none: bool,
}

impl Publish {
    pub fn run(mut self) -> Result<Answer, Failure> {
        self.paths = project::paths(&self.paths)?;
        let server = Server::configured()?;
        let notes = self.statement.notes(self.scope.encoding)?;
        let memory = self.scope.memory(&self.paths, &server)?;
        let mut survey = self.scope.survey(&self.paths, &memory)?;
        let products = std::mem::take(&mut survey.products);
        let Selected { documents, moved } =
            self.scope
                .select(survey, &memory, &self.paths, &server, Purpose::Publish)?;
        let common = PublishQuery {
            team: self.scope.team.clone(),
            ..query(&self.statement, notes)
        };
        let mut work = Vec::from_iter(documents.iter().zip(self.meanings.share_out(&documents)?));
        let statement = BranchDocuments {
            reason: common.reason.clone(),
            notes: common.notes.clone(),
            release_at: common.release_at,
            team: common.team.clone(),
            ..BranchDocuments::default()
        };
        let branch = Branch::new(common.git_ref.as_deref(), statement.clone())
            .or(self.all_or_none.then_some(Branch(statement)));
        let members = match &branch {
            Some(branch) => match branch.take_members(&server, &mut work)? {
                Ok(members) => members,
                Err(refusal) => return remote::refused(refusal),
            },
            None => Vec::new(),
        };
        let progress = progress_bar(work.len());
        let (mut all_current, mut accepted) = (true, Vec::new());
        for group in batches(&work, |work| batch_text(work).map(str::len)) {
            if let Some(replies) = send_together(&server, group, &common)? {
                for ((document, _), reply) in group.iter().zip(replies) {
                    accepted.extend(reply.is_ok().then_some(*document));
                    all_current &= progress.suspend(|| tell(document, reply))?;
                }
                progress.inc(group.len() as u64);
                continue;
            }
            for (document, meanings) in group {
                let call = Call::new(Method::POST, &["contracts"]).query(&PublishQuery {
                    meaning_changed: declared(meanings),
                    ..common.clone()
                });
                let reply = document.send(&server, call.text(&document.input.bytes))?;
                accepted.extend(reply.is_ok().then_some(*document));
                all_current &= progress.suspend(|| tell(document, reply))?;
                progress.inc(1);
            }
        }
        progress.finish_and_clear();
        // Last, so that a proposal which the others have opened meanwhile holds these too.
        if let Some(branch) = branch.filter(|_| !members.is_empty()) {
            all_current &= publish_change_set(&server, &branch, &members, &mut accepted)?;
        }
        memory.report(&server, &accepted, &moved)?;
        all_current &= products::publish(&server, &products, self.scope.team.as_deref())?;
        Ok(all_current.into())
    }
}

/// Returns whether they are all current.
fn publish_change_set<'a>(
    server: &Server,
    branch: &Branch,
    members: &[Work<'a>],
    accepted: &mut Vec<&'a Document>,
) -> Result<bool, Failure> {
    let results = match server.ask(branch.call(&["change-sets", "publish"], members))? {
        Ok(BatchResult { results }) if results.len() == members.len() => results,
        Ok(_) => return Err(Failure::new("the server did not answer for every contract")),
        Err(refusal) => return remote::refused(refusal).map(|_| false),
    };
    let (mut all_current, mut held) = (true, HashSet::new());
    for ((document, _), outcome) in members.iter().zip(results) {
        let reply = reply(outcome);
        if let Ok(PublishResult { published, .. }) = &reply {
            accepted.push(document);
            held.extend(
                published
                    .proposal
                    .filter(|_| !published.blockers.is_empty()),
            );
        }
        all_current &= tell(document, reply)?;
    }
    output::print_lines(&branch.pages(server, &held)?)?;
    Ok(all_current)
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
    #[command(flatten)]
    encoding: FileEncoding,
}

impl Retire {
    pub fn run(self) -> Result<Answer, Failure> {
        let server = Server::configured()?;
        let query = query(&self.statement, self.statement.notes(self.encoding)?);
        let call = Call::new(Method::POST, &["contracts"]).query(&query);
        match Document::retirement(&server, &self.id, self.id.clone())? {
            Ok(document) => {
                let reply = document.send(&server, call.text(&document.input.bytes))?;
                tell(&document, reply).map(Answer::from)
            }
            Err(refusal) => remote::refused(refusal),
        }
    }
}

fn query(statement: &Statement, notes: Option<String>) -> PublishQuery {
    PublishQuery {
        git_ref: statement.git_ref.clone(),
        reason: statement.reason.clone(),
        notes,
        release_at: statement.release_at,
        ..PublishQuery::default()
    }
}

/// `None` if a batch cannot carry it: it is unreadable or not UTF-8, or has meanings of its own.
fn batch_text<'a>((document, meanings): &(&'a Document, Vec<&str>)) -> Option<&'a str> {
    let text = std::str::from_utf8(&document.input.bytes).ok();
    text.filter(|_| document.contract.is_ok() && meanings.is_empty())
}

/// `None` if the group is one document, or if the server takes no such batch.
fn send_together(
    server: &Server,
    group: &[(&Document, Vec<&str>)],
    query: &PublishQuery,
) -> Result<Option<Vec<Reply<PublishResult>>>, Failure> {
    let texts = group.iter().map(batch_text);
    let Some(texts) = Option::<Vec<&str>>::from_iter(texts).filter(|texts| texts.len() > 1) else {
        return Ok(None);
    };
    let documents = texts.into_iter().map(str::to_owned).collect();
    let call = Call::new(Method::POST, &["batches"]).query(query);
    let batch = server.ask::<BatchResult>(call.json(&Batch { documents }))?;
    let batch = batch
        .ok()
        .filter(|batch| batch.results.len() == group.len());
    Ok(batch.map(|batch| batch.results.into_iter().map(reply).collect()))
}

fn reply(outcome: BatchOutcome) -> Reply<PublishResult> {
    match outcome {
        BatchOutcome::Accepted(published) => Ok(published),
        BatchOutcome::Refused(refusal) => Err(refusal.into()),
    }
}

/// Returns whether the document is current.
fn tell(document: &Document, reply: Reply<PublishResult>) -> Result<bool, Failure> {
    match reply {
        Ok(PublishResult { published, url }) => {
            document.tell_warnings(&published.warnings);
            output::print_lines(&describe(
                &published,
                url.as_deref(),
                document.is_retirement,
            ))?;
            Ok(published.status != PublishStatus::Proposed)
        }
        Err(refusal) => {
            document.tell_refusal(&refusal);
            Ok(false)
        }
    }
}

fn describe(published: &Published, url: Option<&str>, is_retirement: bool) -> Vec<String> {
    let Published { id, version, .. } = published;
    let (done, subject) = match is_retirement {
        true => (format!("Retired {id}"), format!("the retirement of {id}")),
        false => (
            format!("Published {id} {version}"),
            format!("{id} {version}"),
        ),
    };
    let url = url.unwrap_or_default();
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
            // Without a breaking change, risky ones hold it: for a strict reader, or for governance.
            let levels = published.changes.iter().map(|change| change.level);
            let gravest = levels.fold(Level::Risky, Level::max);
            let details = (published.changes.iter())
                .filter(|change| change.level == gravest)
                .map(|change| change.message.clone())
                .chain(blocker_lines(&published.blockers));
            std::iter::once(format!("Held {subject} as proposal {number}: {url}"))
                .chain(details.map(|line| format!("  {line}")))
                .collect()
        }
    }
}
