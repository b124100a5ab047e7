//! What an admin does to a team: its name, roles and groups, and its end.

use serde::Deserialize;
use store::Json;

use super::bearers::BearerCache;
use super::teams::{self, Team};
use super::{AccountsArea, access_notices, groups};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::db::Tx;
use crate::base::{Actor, Error, Result, input, words};

const MAX_GROUPS: usize = 100;

/// What is left out stays as it is. The slug never changes.
#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
pub struct TeamChange {
    pub name: Option<String>,
    pub governance: Option<bool>,
    pub platform: Option<bool>,
    /// The identity provider's groups whose people are members, from their next sign-in.
    pub groups: Option<Vec<String>>,
}

fn checked_groups(groups: &[String]) -> Result<Vec<String>> {
    if groups.len() > MAX_GROUPS {
        let message = format!("A team has {MAX_GROUPS} groups at most.");
        return Err(Error::invalid("groups", message));
    }
    let mut checked = Vec::new();
    for group in groups {
        checked.extend(input::optional_line("groups", Some(group), 500)?);
    }
    checked.sort();
    checked.dedup();
    Ok(checked)
}

async fn record(tx: &mut Tx, slug: &str, summary: String) -> Result<()> {
    Entry::new(EventKind::TeamChanged, summary)
        .team(slug)
        .record(tx)
        .await
}

/// Deleting a subscriber would also be a way to drop its objection.
async fn require_idle(tx: &mut Tx, slug: &str) -> Result<()> {
    let obstacles = [
        (
            "SELECT id FROM contracts WHERE owner = $1 ORDER BY id",
            "owns",
            "Hand each contract to another team first.",
        ),
        (
            "SELECT id FROM products WHERE owner = $1 ORDER BY id",
            "owns the data product",
            "Hand it to another team, or remove its document, first.",
        ),
        (
            "SELECT DISTINCT contract FROM subscriptions WHERE team = $1 ORDER BY contract",
            "subscribes to",
            "End its subscriptions first.",
        ),
        (
            "SELECT slug FROM terms WHERE owner = $1 ORDER BY slug",
            "defines",
            "Give each term to another team first.",
        ),
    ];
    for (query, verb, remedy) in obstacles {
        let ids: Vec<String> = sql!(query, slug).all(tx).await?;
        if !ids.is_empty() {
            let ids = words::list(ids.iter().map(|id| format!("`{id}`")));
            return Err(Error::Conflict(format!("{slug} {verb} {ids}. {remedy}")));
        }
    }
    Ok(())
}

impl AccountsArea<'_> {
    pub async fn change_team(self, actor: &Actor, slug: &str, change: &TeamChange) -> Result<Team> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        let old = teams::team(&mut tx, slug).await?;
        let new: Team = sql!(
            "UPDATE teams SET name = $2, governance = $3, platform = $4, provider_groups = $5
             WHERE slug = $1 RETURNING *",
            slug,
            input::line("name", change.name.as_ref().unwrap_or(&old.name), 120)?,
            change.governance.unwrap_or(old.governance),
            change.platform.unwrap_or(old.platform),
            Json(checked_groups(
                change.groups.as_ref().unwrap_or(&old.provider_groups)
            )?)
        )
        .one(&mut tx)
        .await?;
        if new.name != old.name {
            let summary = format!("renamed {slug} from {} to {}", old.name, new.name);
            record(&mut tx, slug, summary).await?;
        }
        let roles = [
            ("governance", old.governance, new.governance),
            ("platform", old.platform, new.platform),
        ];
        for (role, had, has) in roles {
            match (had, has) {
                (false, true) => {
                    record(&mut tx, slug, format!("gave {slug} the {role} role")).await?
                }
                (true, false) => {
                    record(&mut tx, slug, format!("took the {role} role from {slug}")).await?
                }
                _ => {}
            }
        }
        if new.provider_groups != old.provider_groups {
            let action = match new.provider_groups.as_slice() {
                [] => format!("removed the groups of {slug}"),
                groups => format!("set the groups of {slug} to `{}`", groups.join("`, `")),
            };
            access_notices::tell_team(&mut tx, slug, &action).await?;
            record(&mut tx, slug, action).await?;
            groups::follow_team(&mut tx, &new).await?;
        }
        tx.commit().await?;
        self.db.cache::<BearerCache>().forget();
        Ok(new)
    }

    /// The row stays, since answers and requests name it, and so no later team inherits its record.
    pub async fn delete_team(self, actor: &Actor, slug: &str) -> Result<()> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        teams::team(&mut tx, slug).await?;
        require_idle(&mut tx, slug).await?;
        for statement in [
            "UPDATE teams SET deleted_at = $2, governance = 0, platform = 0, provider_groups = '[]'
             WHERE slug = $1",
            "UPDATE tokens SET revoked_at = $2 WHERE team = $1 AND revoked_at IS NULL",
            "UPDATE deliveries SET state = 'failed', due_at = NULL, finished_at = $2,
                 error = 'The team was deleted before the notice arrived.'
             WHERE audience = $1 AND due_at IS NOT NULL",
        ] {
            sql!(statement, slug, tx.now).run(&mut tx).await?;
        }
        for statement in [
            "UPDATE contracts SET offered_to = NULL WHERE offered_to = $1",
            "UPDATE registry_subjects SET owner = NULL WHERE owner = $1",
            "DELETE FROM memberships WHERE team = $1",
            "DELETE FROM channels WHERE team = $1",
            "DELETE FROM calendars WHERE team = $1",
        ] {
            sql!(statement, slug).run(&mut tx).await?;
        }
        Entry::new(EventKind::TeamDeleted, format!("deleted the team {slug}"))
            .team(slug)
            .record(&mut tx)
            .await?;
        tx.commit().await?;
        self.db.cache::<BearerCache>().forget();
        Ok(())
    }
}
