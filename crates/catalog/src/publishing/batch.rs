//! Publishes many documents with few commits, since each commit waits for the disk.

use super::publish::publish_in;
use super::{Publish, Published};
use crate::access::Action;
use crate::contracts::Submission;
use crate::proposals::Details;
use crate::{Actor, Catalog, Error, Result, policies};

const MOST_DOCUMENTS: usize = 1000;
/// Every other write waits while a group is published.
const GROUP: usize = 25;

impl Catalog {
    /// Gives what publishing them one after another would. If the database fails on the way,
    /// the earlier ones stay published.
    pub async fn publish_all(
        &self,
        actor: &Actor,
        requests: &[Publish],
    ) -> Result<Vec<Result<Published>>> {
        actor.require(Action::ReadInternal)?;
        if requests.len() > MOST_DOCUMENTS {
            let count = requests.len();
            let message = format!("There are {count} documents; the limit is {MOST_DOCUMENTS}.");
            return Err(Error::invalid("documents", message));
        }
        let mut outcomes = Vec::new();
        for group in requests.chunks(GROUP) {
            if let Ok(published) = self.publish_together(actor, group).await {
                outcomes.extend(published.into_iter().map(Ok));
                continue;
            }
            // One refusal has rolled the group back, and must not hold up the others.
            for request in group {
                match self.publish(actor, request).await {
                    Err(failure @ (Error::Storage(_) | Error::Internal(_))) => return Err(failure),
                    outcome => outcomes.push(outcome),
                }
            }
        }
        Ok(outcomes)
    }

    async fn publish_together(&self, actor: &Actor, group: &[Publish]) -> Result<Vec<Published>> {
        let sources = group.iter().map(|request| request.source.clone());
        let mut submissions = Submission::read_all(sources.collect()).await?;
        policies::warn(&mut self.read().await?, &mut submissions).await?;
        let details = group.iter().map(|request| request.details.checked());
        let details = details.collect::<Result<Vec<Details>>>()?;
        let mut tx = self.write(actor).await?;
        let mut published = Vec::new();
        for ((request, submission), details) in group.iter().zip(&submissions).zip(&details) {
            published.push(publish_in(&mut tx, request, submission, details).await?);
        }
        tx.commit().await?;
        Ok(published)
    }
}
