use std::path::PathBuf;

use api::{
    Batch, BatchOutcome, BatchResult, PublishQuery, PublishResult, PublishStatus, Published,
};
use clap::Args;
use contract::Level;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reqwest::Method;

use super::Answer;
use crate::documents::{
    Document, Meanings, Purpose, Scope, Selected, Statement, declared, products,
};
use crate::failure::Failure;
use crate::input::FileEncoding;
use crate::output;
use crate::remote::{self, Call, Reply, Server};
use crate::report::standing::blocker_lines;

/// The server reads one part of a batch while it writes another, so a longer one is faster.
const BATCH: usize = 500;
/// What proxies let through unless told otherwise, with room for JSON's escapes.
const BATCH_BYTES: usize = 900_000;
/// So many are published in a moment.
const WITHOUT_PROGRESS_BAR: usize = 100;

/// Make contracts current. One that breaks another team is held as a proposal
#[derive(Args)]
#[command(
    after_help = "Run it before the deploy. A contract that matches a proposal without blockers releases it.
Exit status: 0 if every contract is current, 1 if one is held or refused, 2 if that cannot be told.

Example:
  countersign publish contracts --since HEAD~1"
)]
pub struct Publish {
    /// Contracts and data products, or folders of them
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
        let work = Vec::from_iter(documents.iter().zip(self.meanings.share_out(&documents)?));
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
        memory.report(&server, &accepted, &moved)?;
        all_current &= products::publish(&server, &products, self.scope.team.as_deref())?;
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
            Err(refusal) => remote::conclude(Err(refusal), |()| Vec::new()),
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

/// In order, each as long as a batch may be. A document that has no size, or is too large for a
/// batch, stands alone.
fn batches<T>(mut rest: &[T], size: impl Fn(&T) -> Option<usize>) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = rest.iter().take(BATCH).take_while(|document| {
            bytes += size(document).unwrap_or(BATCH_BYTES);
            bytes < BATCH_BYTES
        });
        rest.split_off(..fitting.count().max(1))
    })
}

/// It is drawn only on a terminal, and only for more than a moment's work.
fn progress_bar(contracts: usize) -> ProgressBar {
    if contracts <= WITHOUT_PROGRESS_BAR {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} contracts, {eta} left");
    ProgressBar::new(contracts as u64)
        .with_style(style.expect("the template is fixed"))
        .with_finish(ProgressFinish::AndClear)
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
    let reply = |outcome| match outcome {
        BatchOutcome::Accepted(published) => Ok(published),
        BatchOutcome::Refused(refusal) => Err(refusal.into()),
    };
    Ok(batch.map(|batch| batch.results.into_iter().map(reply).collect()))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn lengths(sizes: &[usize]) -> Vec<usize> {
        Vec::from_iter(batches(sizes, |size| Some(*size)).map(<[usize]>::len))
    }

    #[test]
    fn a_batch_ends_at_its_count_or_its_size() {
        assert_eq!(lengths(&[1000; 1030]), [500, 500, 30]);
        assert_eq!(lengths(&[20_000; 100]), [44, 44, 12]);
        assert_eq!(lengths(&[10, 10, 2_000_000, 10, 10]), [2, 1, 2]);
        assert!(lengths(&[]).is_empty());
    }

    #[test]
    fn what_no_batch_carries_does_not_slow_its_neighbours() {
        let sizes = [Some(10), Some(10), None, None, Some(10), Some(10)];
        let lengths = batches(&sizes, |size| *size).map(<[_]>::len);
        assert_eq!(Vec::from_iter(lengths), [2, 1, 1, 2]);
    }
}
