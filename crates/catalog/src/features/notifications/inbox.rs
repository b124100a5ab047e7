//! The notices of an actor's teams.

use api::Page;
use jiff::Timestamp;
use serde::Serialize;

use super::NotificationsArea;
use crate::base::access::Action;
use crate::base::outbox::{ADMINS, NoticeKind};
use crate::base::{Actor, Paging, Result, links};

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Notification {
        pub id: i64,
        /// A team's slug, or `@admins`.
        pub audience: String,
        pub kind: NoticeKind,
        /// Empty for a notice about the team itself, or about a data product.
        pub contract: String,
        pub proposal: Option<i64>,
        /// Set if it leads to a change set. `contract` and `proposal` are then those of its first part.
        pub change_set: Option<i64>,
        pub request: Option<i64>,
        /// The slug of the glossary's term that it is about.
        pub term: Option<String>,
        pub title: String,
        pub body: String,
        #[schema(value_type = String, format = DateTime)]
        pub created_at: Timestamp,
        #[schema(value_type = Option<String>, format = DateTime)]
        pub read_at: Option<Timestamp>,
    }
}

impl Notification {
    /// The page on which to act on it.
    pub fn link(&self) -> String {
        if let Some(slug) = &self.term {
            return links::term(slug);
        }
        if let Some(number) = self.change_set {
            return links::change_set(number);
        }
        match (self.request, self.proposal) {
            (None, None) if self.kind == NoticeKind::PiiReviewNeeded => {
                links::reviews(&self.contract)
            }
            (None, None) if self.kind == NoticeKind::AccessReviewNeeded => {
                links::access_reviews(&self.contract)
            }
            _ if self.kind == NoticeKind::SecretsSuspected => links::suspects(&self.contract),
            _ if self.kind == NoticeKind::ReadersFound => links::team_readers(&self.audience),
            _ if self.kind == NoticeKind::MonitorStopped => links::monitors(Some(&self.audience)),
            (Some(number), _) => links::request(number),
            (None, Some(number)) => links::proposal(number),
            (None, None) if self.kind == NoticeKind::AccessChanged => links::team(&self.audience),
            (None, None) if self.kind == NoticeKind::ProductHandedOver => "/products".to_owned(),
            (None, None) if self.contract.is_empty() && self.kind == NoticeKind::Subscribed => {
                links::team(&self.audience)
            }
            (None, None) => links::contract(&self.contract),
        }
    }
}

fn audiences(actor: &Actor) -> Vec<&str> {
    let teams = actor.teams.iter().map(|team| team.slug.as_str());
    teams.chain(actor.admin.then_some(ADMINS)).collect()
}

impl NotificationsArea<'_> {
    /// Newest first.
    pub async fn inbox(self, actor: &Actor, paging: &Paging) -> Result<Page<Notification>> {
        actor.require(Action::ReadInternal)?;
        let (before, mut store) = (paging.key(i64::MAX)?, self.db.read().await?);
        let mut notifications: Vec<Notification> = Vec::new();
        // Asked for several audiences at once, PostgreSQL reads the whole company's notices.
        for audience in audiences(actor) {
            let query = sql!(
                "SELECT * FROM notifications WHERE audience = $1 AND id < $2 AND part_of IS NULL
                 ORDER BY id DESC LIMIT $3",
                audience,
                before,
                paging.rows()
            );
            notifications.extend(query.all::<Notification, _>(&mut store).await?);
            notifications.sort_by_key(|notification| std::cmp::Reverse(notification.id));
            notifications.truncate(paging.size() + 1);
        }
        Ok(paging.page(notifications, |notification: &Notification| notification.id))
    }

    /// Counts to 100 at most.
    pub async fn unread_count(self, actor: &Actor) -> Result<usize> {
        actor.require(Action::ReadInternal)?;
        sql!(
            "SELECT COUNT(*) FROM (SELECT id FROM notifications
             WHERE read_at IS NULL AND part_of IS NULL AND audience IN [list] LIMIT 100) AS unread"
        )
        .list(audiences(actor))
        .one(&mut self.db.read().await?)
        .await
    }

    /// Marks notices as read up to the newest that the actor has seen.
    pub async fn mark_read(self, actor: &Actor, up_to: i64) -> Result<()> {
        actor.require(Action::Comment)?;
        sql!(
            "UPDATE notifications SET read_at = $1
             WHERE read_at IS NULL AND COALESCE(part_of, id) <= $2 AND audience IN [list]",
            self.db.now(),
            up_to
        )
        .list(audiences(actor))
        .run(&mut self.db.bookkeeping().await?)
        .await
        .map(drop)
    }
}
