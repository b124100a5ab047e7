//! Teams and their members.

use api::Page;
use contract::matching::Matcher;
use serde::{Deserialize, Serialize};

use super::people::{self, Person};
use super::{AccountsArea, access_notices};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind, Subject};
use crate::base::db::{Store, Tx};
use crate::base::listings::{self, Item, ItemKind};
use crate::base::{Actor, Error, Paging, Result, input};

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Team {
        pub slug: String,
        pub name: String,
        /// Its members review personal data.
        pub governance: bool,
        /// It may publish and report on behalf of any team.
        pub platform: bool,
        /// The identity provider's groups whose people are members.
        #[serde(rename = "groups")]
        pub provider_groups: Vec<String>,
        /// The names under which it reads databases. `*` stands for any text.
        pub database_users: Vec<String>,
    }
}

impl Team {
    /// Database users can be people's names.
    fn shown_to(mut self, actor: &Actor) -> Self {
        self.database_users.retain(|_| actor.is_signed_in());
        self
    }
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
pub struct NewTeam {
    pub slug: String,
    pub name: String,
    #[serde(default)]
    pub governance: bool,
    #[serde(default)]
    pub platform: bool,
}

pub(crate) async fn team(store: &mut Store, slug: &str) -> Result<Team> {
    sql!(
        "SELECT * FROM teams WHERE slug = $1 AND deleted_at IS NULL",
        slug
    )
    .optional(store)
    .await?
    .ok_or_else(|| Error::NotFound(format!("There is no team `{slug}`.")))
}

/// The team that a request names in `field`, which is at fault if there is none.
pub(crate) async fn named_team(store: &mut Store, field: &'static str, slug: &str) -> Result<Team> {
    match team(store, slug).await {
        Err(Error::NotFound(message)) => Err(Error::invalid(field, message)),
        found => found,
    }
}

pub(crate) fn checked_slug(slug: &str) -> Result<String> {
    let slug = input::line("slug", slug, 64)?;
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    if !slug.starts_with(is_plain) || !slug.chars().all(|c| is_plain(c) || c == '-' || c == '_') {
        let message = "A slug is made of a-z, 0-9, `-` and `_`, like `finance-analytics`.";
        return Err(Error::invalid("slug", message));
    }
    Ok(slug)
}

pub(crate) async fn create(tx: &mut Tx, new: &NewTeam) -> Result<Team> {
    tx.actor.require(Action::Administer)?;
    let slug = checked_slug(&new.slug)?;
    let was_deleted = sql!(
        "SELECT slug FROM teams WHERE slug = $1 AND deleted_at IS NOT NULL",
        slug
    );
    if was_deleted.exists(tx).await? {
        let message = format!("`{slug}` stays the slug of a deleted team, whose record names it.");
        return Err(Error::Conflict(message));
    }
    let created = sql!(
        "INSERT INTO teams (slug, name, governance, platform, created_at)
         VALUES ($1, $2, $3, $4, $5) ON CONFLICT (slug) DO NOTHING RETURNING *",
        slug,
        input::line("name", &new.name, 120)?,
        new.governance,
        new.platform,
        tx.now
    )
    .optional(tx)
    .await?
    .ok_or_else(|| Error::Conflict(format!("The team `{slug}` exists already.")))?;
    Entry::new(EventKind::TeamCreated, format!("created the team {slug}"))
        .about(Subject::Team(&slug))
        .team(&slug)
        .record(tx)
        .await?;
    Ok(created)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum AddedBy {
    Hand,
    Provider,
}

pub(super) async fn join(tx: &mut Tx, slug: &str, person: &Person, by: AddedBy) -> Result<()> {
    team(tx, slug).await?;
    person.require_active()?;
    let present: Option<bool> = sql!(
        "SELECT from_provider FROM memberships WHERE team = $1 AND person = $2",
        slug,
        person.id
    )
    .optional(tx)
    .await?;
    // One who came with a group and is then added by hand stays when the group goes.
    if present.is_some_and(|is_from_group| !is_from_group || by == AddedBy::Provider) {
        return Ok(());
    }
    let action = format!("added {} to {slug}", person.email);
    if by == AddedBy::Hand {
        access_notices::tell_team(tx, slug, &action).await?;
    }
    sql!(
        "INSERT INTO memberships (team, person, from_provider) VALUES ($1, $2, $3)
         ON CONFLICT (team, person) DO UPDATE SET from_provider = excluded.from_provider",
        slug,
        person.id,
        by == AddedBy::Provider
    )
    .run(tx)
    .await?;
    Entry::new(EventKind::TeamJoined, action)
        .about(Subject::Person(person.id))
        .team(slug)
        .record(tx)
        .await
}

pub(super) async fn leave(tx: &mut Tx, slug: &str, person: &Person) -> Result<()> {
    let removed = sql!(
        "DELETE FROM memberships WHERE team = $1 AND person = $2",
        slug,
        person.id
    )
    .run(tx)
    .await?;
    if removed == 0 {
        return Ok(());
    }
    listings::forget(tx, slug, &Item::numbered(ItemKind::Member, person.id)).await?;
    Entry::new(
        EventKind::TeamLeft,
        format!("removed {} from {slug}", person.email),
    )
    .about(Subject::Person(person.id))
    .team(slug)
    .record(tx)
    .await
}

/// The address and the id of each, but not of those who only came with a group.
pub(crate) async fn members(store: &mut Store, slug: &str) -> Result<Vec<(String, i64)>> {
    sql!(
        "SELECT p.email, p.id FROM memberships m JOIN people p ON p.id = m.person
         WHERE m.team = $1 AND m.from_provider = 0 ORDER BY p.email",
        slug
    )
    .all(store)
    .await
}

pub(crate) async fn add_member(tx: &mut Tx, slug: &str, email: &str) -> Result<Person> {
    tx.actor.require(Action::ManageTeam(slug))?;
    let email = input::email("email", email)?;
    let person = people::by_email(tx, &email).await?.ok_or_else(|| {
        let message = format!("{email} has no account. An admin can invite them.");
        Error::invalid("email", message)
    })?;
    join(tx, slug, &person, AddedBy::Hand).await?;
    Ok(person)
}

pub(crate) async fn remove_member(tx: &mut Tx, slug: &str, person: i64) -> Result<()> {
    tx.actor.require(Action::ManageTeam(slug))?;
    let person = people::by_id(tx, person).await?;
    leave(tx, slug, &person).await
}

impl AccountsArea<'_> {
    pub async fn create_team(self, actor: &Actor, new: &NewTeam) -> Result<Team> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        let team = create(&mut tx, new).await?;
        tx.commit().await?;
        Ok(team)
    }

    pub async fn team(self, actor: &Actor, slug: &str) -> Result<Team> {
        let found = team(&mut self.db.browse(actor).await?, slug).await?;
        Ok(found.shown_to(actor))
    }

    pub async fn teams(self, actor: &Actor, paging: &Paging) -> Result<Page<Team>> {
        self.find_teams(actor, "", paging).await
    }

    /// Those whose slug or name has the words, in the order of their slugs.
    pub async fn find_teams(
        self,
        actor: &Actor,
        text: &str,
        paging: &Paging,
    ) -> Result<Page<Team>> {
        let (mut store, matcher) = (self.db.browse(actor).await?, Matcher::new(text));
        let query = |after: String, limit: i64| {
            sql!(
                "SELECT * FROM teams WHERE slug > $1 AND deleted_at IS NULL ORDER BY slug LIMIT $2",
                after,
                limit
            )
        };
        let key = |team: &Team| team.slug.clone();
        let texts = |team: &Team| vec![team.slug.clone(), team.name.clone()];
        let teams = paging
            .select_matching(&mut store, &matcher, String::new(), query, key, texts)
            .await?;
        let page = paging.page(teams, |team: &Team| team.slug.clone());
        Ok(page.map(|team| team.shown_to(actor)))
    }

    /// Adds a person who has an account.
    pub async fn add_member(self, actor: &Actor, slug: &str, email: &str) -> Result<()> {
        actor.require(Action::ManageTeam(slug))?;
        let mut tx = self.db.write(actor).await?;
        add_member(&mut tx, slug, email).await?;
        tx.commit().await
    }

    pub async fn remove_member(self, actor: &Actor, slug: &str, person: i64) -> Result<()> {
        actor.require(Action::ManageTeam(slug))?;
        let mut tx = self.db.write(actor).await?;
        remove_member(&mut tx, slug, person).await?;
        tx.commit().await
    }
}
