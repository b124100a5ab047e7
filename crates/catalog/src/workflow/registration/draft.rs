//! A first contract for a subject that has none.

use api::Published;
use formats::export::{Target, export};

use super::RegistrationArea;
use crate::base::access::Action;
use crate::base::{Actor, Error, Result};
use crate::features::registry::{RegistryArea, Shown, Which};
use crate::workflow::publishing::{Publish, PublishingArea};

impl RegistrationArea<'_> {
    /// Publishes the latest schema as a draft that is bound to the subject, under an id that is free.
    pub async fn draft_from_subject(self, actor: &Actor, name: &str) -> Result<Published> {
        let registry = RegistryArea { db: self.db };
        let subject = registry.subject(actor, name).await?;
        let team = actor.acting_team(subject.owner.as_deref())?;
        actor.require(Action::Publish(&team))?;
        if let Some(id) = subject.contract {
            return Err(Error::Conflict(format!(
                "`{name}` has the contract `{id}` already."
            )));
        }
        let latest = registry
            .subject_version(actor, name, Which::Latest, Shown::Live)
            .await?;
        let schema = registry.parsed_schema(actor, &latest.schema).await?;
        let topic = name
            .strip_suffix("-value")
            .filter(|topic| !topic.is_empty())
            .unwrap_or(name);
        let (id, name) = (self.free_id(topic).await?, name.to_owned());
        let drafting = tokio::task::spawn_blocking(move || {
            let mut draft = schema.import(&id)?.into_contract();
            (draft.name, draft.registry_subject) = (Some(id.clone()), Some(name));
            draft.id = id;
            export(&draft, Target::Odcs)
        });
        let document = drafting.await?.map_err(|problem| {
            Error::Conflict(format!(
                "This schema makes no contract: {}.",
                problem.message
            ))
        })?;
        let request = Publish {
            team: Some(team),
            ..Publish::new(document.text)
        };
        PublishingArea { db: self.db }
            .publish(actor, &request)
            .await
    }

    /// One that is taken would make the draft that contract's next version, and one that is taken
    /// in another case would be refused.
    async fn free_id(self, wanted: &str) -> Result<String> {
        let mut store = self.db.read().await?;
        let (mut id, mut number) = (wanted.to_owned(), 1);
        loop {
            let taken = sql!(
                "SELECT id FROM contracts WHERE folded_id = $1",
                id.to_lowercase()
            );
            if !taken.exists(&mut store).await? {
                return Ok(id);
            }
            number += 1;
            id = format!("{wanted}-{number}");
        }
    }
}
