//! How far a new installation is on the way to its first subscriber.

use super::AccountsArea;
use super::teams::{self, AddedBy, NewTeam};
use crate::base::access::{Action, Identity};
use crate::base::audit::{self, EventKind, Subject};
use crate::base::{Actor, Result};

record! {
    #[derive(Debug, Clone)]
    pub struct FirstSteps {
        /// Counts to 2 at most.
        pub teams: usize,
        /// The id of some contract, and its owner.
        pub contract: Option<String>,
        pub owner: Option<String>,
        /// Some team that subscribes to a contract of another.
        pub subscriber: Option<String>,
    }
}

impl AccountsArea<'_> {
    pub async fn first_steps(self, actor: &Actor) -> Result<FirstSteps> {
        actor.require(Action::ReadInternal)?;
        sql!(
            "SELECT (SELECT COUNT(*) FROM (SELECT slug FROM teams WHERE deleted_at IS NULL LIMIT 2) AS few) AS teams,
                 (SELECT id FROM contracts ORDER BY id LIMIT 1) AS contract,
                 (SELECT owner FROM contracts ORDER BY id LIMIT 1) AS owner,
                 (SELECT s.team FROM subscriptions s JOIN contracts c ON c.id = s.contract
                  WHERE s.team <> c.owner LIMIT 1) AS subscriber"
        )
        .one(&mut self.db.read().await?)
        .await
    }

    /// Creates the team unless it exists, and makes the admin a member if `joins`.
    pub async fn start_team(self, actor: &Actor, slug: &str, joins: bool) -> Result<()> {
        actor.require(Action::Administer)?;
        let slug = slug.trim();
        let mut tx = self.db.write(actor).await?;
        if !joins || teams::team(&mut tx, slug).await.is_err() {
            let team = NewTeam {
                slug: slug.to_owned(),
                name: slug.to_owned(),
                ..NewTeam::default()
            };
            teams::create(&mut tx, &team).await?;
        } else {
            audit::watch_subject(&mut tx, EventKind::TeamCreated, Subject::Team(slug));
        }
        if let (true, Identity::Person(id)) = (joins, actor.identity) {
            let person = super::people::by_id(&mut tx, id).await?;
            teams::join(&mut tx, slug, &person, AddedBy::Hand).await?;
        }
        tx.commit().await
    }
}
