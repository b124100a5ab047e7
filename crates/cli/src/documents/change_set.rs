//! The documents of a branch that have to reach the server in one call.

use std::borrow::Cow;
use std::collections::HashSet;

use api::{BranchDocument, BranchDocuments, ChangeSetQuery, ChangeSets, LinkedChangeSet, Members};
use reqwest::Method;

use super::{Document, declared};
use crate::failure::Failure;
use crate::remote::{Call, Reply, Server};

/// The server reads one part of a batch while it writes another, so a longer one is faster.
const BATCH: usize = 500;
/// What proxies let through unless told otherwise, with room for JSON's escapes.
const BATCH_BYTES: usize = 900_000;

/// A document, and the paths in it whose meaning changes.
pub type Work<'a> = (&'a Document, Vec<&'a str>);

/// In order, each as long as a batch may be. A document that has no size, or is too large for a
/// batch, stands alone.
pub fn batches<T>(
    mut rest: &[T],
    size: impl Fn(&T) -> Option<usize>,
) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = rest.iter().take(BATCH).take_while(|document| {
            bytes += size(document).unwrap_or(BATCH_BYTES);
            bytes < BATCH_BYTES
        });
        rest.split_off(..fitting.count().max(1))
    })
}

/// UTF-8 goes as it is, so that the proposal holds the very bytes that are published later.
pub fn text_of(document: &Document) -> Cow<'_, str> {
    let bytes = &document.input.bytes;
    std::str::from_utf8(bytes)
        .map_or_else(|_| contract::decode(bytes).unwrap_or_default(), Into::into)
}

/// What is said of every document of a branch.
pub struct Branch(pub BranchDocuments);

impl Branch {
    /// `None` without a ref. A blank one, as from a variable that is not set, is none.
    pub fn new(git_ref: Option<&str>, statement: BranchDocuments) -> Option<Self> {
        let git_ref = git_ref.filter(|name| !name.trim().is_empty())?.to_owned();
        Some(Self(BranchDocuments {
            git_ref,
            ..statement
        }))
    }

    pub fn call(&self, route: &[&str], work: &[Work<'_>]) -> Call {
        let document = |(document, meanings): &Work<'_>| BranchDocument {
            document: text_of(document).into(),
            meaning_changed: declared(meanings),
        };
        Call::new(Method::POST, route).json(&BranchDocuments {
            documents: work.iter().map(document).collect(),
            ..self.0.clone()
        })
    }

    /// Takes out the documents that concern the change set. It writes nothing.
    pub fn take_members<'a>(
        &self,
        server: &Server,
        work: &mut Vec<Work<'a>>,
    ) -> Result<Reply<Vec<Work<'a>>>, Failure> {
        let readable = work
            .iter()
            .filter(|(document, _)| document.contract.is_ok());
        let readable = Vec::from_iter(readable.cloned());
        let mut members = Vec::new();
        for group in batches(&readable, |(document, _)| Some(document.input.bytes.len())) {
            match server.ask::<Members>(self.call(&["change-sets", "members"], group))? {
                Ok(found) => members.extend(found.members.iter().filter_map(|at| group.get(*at))),
                Err(refusal) => return Ok(Err(refusal)),
            }
        }
        let id = |(document, _): &Work<'a>| document.contract.as_ref().ok().map(|own| &own.id);
        let taken: HashSet<_> = members.iter().copied().map(id).collect();
        work.retain(|own| !taken.contains(&id(own)));
        Ok(Ok(members.into_iter().cloned().collect()))
    }

    /// A line for each change set that has one of these, unless there is only one proposal.
    pub fn pages(&self, server: &Server, proposals: &HashSet<i64>) -> Result<Vec<String>, Failure> {
        if proposals.is_empty() || self.0.git_ref.is_empty() {
            return Ok(Vec::new());
        }
        let line = |LinkedChangeSet { change_set, url }: LinkedChangeSet| {
            let open = Vec::from_iter(change_set.open().map(|view| view.proposal.number));
            let (number, count) = (change_set.number, open.len());
            let plural = if count == 1 { "" } else { "s" };
            (count.max(proposals.len()) > 1 && open.iter().any(|own| proposals.contains(own)))
                .then(|| format!("Change set {number} has {count} open proposal{plural}: {url}"))
        };
        let found = change_sets(server, &self.0.git_ref, None)??;
        Ok(found.into_iter().filter_map(line).collect())
    }
}

/// The open ones of a branch.
pub fn change_sets(
    server: &Server,
    git_ref: &str,
    owner: Option<&str>,
) -> Result<Reply<Vec<LinkedChangeSet>>, Failure> {
    let call = Call::new(Method::GET, &["change-sets"]).query(&ChangeSetQuery {
        git_ref: git_ref.to_owned(),
        owner: owner.map(str::to_owned),
    });
    Ok(server.ask::<ChangeSets>(call)?.map(|all| all.change_sets))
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
