//! What an admin does to a team: its name, roles and groups, and its end.

use serde::Deserialize;
use store::Json;

use super::bearers::forget_bearers;
use super::teams::{self, Team};
use super::{AccountsArea, access_notices, groups};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::db::Tx;
use crate::base::listings::{self, Item, ItemKind};
use crate::base::timers::Timer;
use crate::base::{Actor, Error, Result, input, words};

const MAX_NAMES: usize = 100;

/// What is left out stays as it is. The slug never changes.
#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
pub struct TeamChange {
    pub name: Option<String>,
    pub governance: Option<bool>,
    pub platform: Option<bool>,
    /// The identity provider's groups whose people are members, from their next sign-in.
    pub groups: Option<Vec<String>>,
    /// The names under which it reads databases. `*` stands for any text.
    pub database_users: Option<Vec<String>>,
}

/// A team's `groups` or `database_users`, in order.
pub(crate) fn checked_names(field: &'static str, names: &[String]) -> Result<Vec<String>> {
    if names.len() > MAX_NAMES {
        let what = field.replace('_', " ");
        let message = format!("A team has {MAX_NAMES} {what} at most.");
        return Err(Error::invalid(field, message));
    }
    let mut checked = Vec::new();
    for name in names {
        checked.extend(input::optional_line(field, Some(name), 500)?);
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
            "End its subscriptions first, and disown or mute those that were discovered.",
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

async fn forget_removed(
    tx: &mut Tx,
    slug: &str,
    kind: ItemKind,
    old: &[String],
    new: &[String],
) -> Result<()> {
    for name in old.iter().filter(|name| !new.contains(name)) {
        listings::forget(tx, slug, &Item::named(kind, name)).await?;
    }
    Ok(())
}

/// They give nobody any access, so the team itself may set them.
pub(crate) async fn set_database_users(tx: &mut Tx, slug: &str, users: &[String]) -> Result<()> {
    tx.actor.require(Action::ManageTeam(slug))?;
    let old = teams::team(tx, slug).await?.database_users;
    let new = checked_names("database_users", users)?;
    if new == old {
        return Ok(());
    }
    let update = "UPDATE teams SET database_users = $2 WHERE slug = $1";
    sql!(update, slug, Json(&new)).run(tx).await?;
    let now = Some(tx.now);
    Timer::ReaderLogins.set(tx, "0", now).await?;
    forget_removed(tx, slug, ItemKind::DatabaseUser, &old, &new).await?;
    let summary = match new.as_slice() {
        [] => format!("removed the database users of {slug}"),
        users => format!(
            "set the database users of {slug} to `{}`",
            users.join("`, `")
        ),
    };
    record(tx, slug, summary).await
}

/// Call [`forget_bearers`] after the commit.
pub(crate) async fn change_team(tx: &mut Tx, slug: &str, change: &TeamChange) -> Result<Team> {
    tx.actor.require(Action::Administer)?;
    let old = teams::team(tx, slug).await?;
    if let Some(users) = &change.database_users {
        set_database_users(tx, slug, users).await?;
    }
    let new: Team = sql!(
        "UPDATE teams SET name = $2, governance = $3, platform = $4, provider_groups = $5
         WHERE slug = $1 RETURNING *",
        slug,
        input::line("name", change.name.as_ref().unwrap_or(&old.name), 120)?,
        change.governance.unwrap_or(old.governance),
        change.platform.unwrap_or(old.platform),
        Json(checked_names(
            "groups",
            change.groups.as_ref().unwrap_or(&old.provider_groups)
        )?)
    )
    .one(tx)
    .await?;
    if new.name != old.name {
        let summary = format!("renamed {slug} from {} to {}", old.name, new.name);
        record(tx, slug, summary).await?;
    }
    let roles = [
        ("governance", old.governance, new.governance),
        ("platform", old.platform, new.platform),
    ];
    for (role, had, has) in roles {
        match (had, has) {
            (false, true) => record(tx, slug, format!("gave {slug} the {role} role")).await?,
            (true, false) => record(tx, slug, format!("took the {role} role from {slug}")).await?,
            _ => {}
        }
    }
    if new.provider_groups != old.provider_groups {
        let action = match new.provider_groups.as_slice() {
            [] => format!("removed the groups of {slug}"),
            groups => format!("set the groups of {slug} to `{}`", groups.join("`, `")),
        };
        access_notices::tell_team(tx, slug, &action).await?;
        record(tx, slug, action).await?;
        forget_removed(
            tx,
            slug,
            ItemKind::Group,
            &old.provider_groups,
            &new.provider_groups,
        )
        .await?;
        groups::follow_team(tx, &new).await?;
    }
    Ok(new)
}

/// The row stays, since answers and requests name it, and so no later team inherits its record.
/// Call [`forget_bearers`] after the commit.
pub(crate) async fn delete_team(tx: &mut Tx, slug: &str) -> Result<()> {
    tx.actor.require(Action::Administer)?;
    teams::team(tx, slug).await?;
    require_idle(tx, slug).await?;
    for statement in [
        "UPDATE teams SET deleted_at = $2, governance = 0, platform = 0, provider_groups = '[]',
             database_users = '[]'
         WHERE slug = $1",
        "UPDATE tokens SET revoked_at = $2 WHERE team = $1 AND revoked_at IS NULL",
        "UPDATE deliveries SET state = 'failed', due_at = NULL, finished_at = $2,
             error = 'The team was deleted before the notice arrived.'
         WHERE audience = $1 AND due_at IS NOT NULL",
    ] {
        sql!(statement, slug, tx.now).run(tx).await?;
    }
    for statement in [
        "UPDATE contracts SET offered_to = NULL WHERE offered_to = $1",
        "UPDATE registry_subjects SET owner = NULL WHERE owner = $1",
        "DELETE FROM memberships WHERE team = $1",
        "DELETE FROM channels WHERE team = $1",
        "DELETE FROM calendars WHERE team = $1",
        "DELETE FROM listings WHERE team = $1",
    ] {
        sql!(statement, slug).run(tx).await?;
    }
    // Its muted and occasional readers are judged anew, as nobody's.
    for statement in [
        "UPDATE readers SET due_at = $2 WHERE team = $1",
        "INSERT INTO timers (kind, subject, due_at)
         SELECT DISTINCT 'readers', contract, CAST($2 AS BIGINT) FROM readers WHERE team = $1
         ON CONFLICT (kind, subject) DO UPDATE SET due_at = excluded.due_at",
    ] {
        sql!(statement, slug, tx.now).run(tx).await?;
    }
    Entry::new(EventKind::TeamDeleted, format!("deleted the team {slug}"))
        .team(slug)
        .record(tx)
        .await?;
    Ok(())
}

impl AccountsArea<'_> {
    pub async fn change_team(self, actor: &Actor, slug: &str, change: &TeamChange) -> Result<Team> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        let team = change_team(&mut tx, slug, change).await?;
        tx.commit().await?;
        forget_bearers(self.db);
        Ok(team)
    }

    pub async fn delete_team(self, actor: &Actor, slug: &str) -> Result<()> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        delete_team(&mut tx, slug).await?;
        tx.commit().await?;
        forget_bearers(self.db);
        Ok(())
    }
}
