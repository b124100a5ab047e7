//! Teams and their members.

use serde::{Deserialize, Serialize};

use super::people::{self, Person};
use crate::access::Action;
use crate::audit::Entry;
use crate::store::{Store, Tx};
use crate::{Actor, Catalog, Error, Page, Paging, Result, input};

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Team {
        pub slug: String,
        pub name: String,
        /// Its members review personal data.
        pub governance: bool,
        /// It may publish and report on behalf of any team.
        pub platform: bool,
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
    sql!("SELECT * FROM teams WHERE slug = $1", slug)
        .optional(store)
        .await?
        .ok_or_else(|| Error::NotFound(format!("There is no team `{slug}`.")))
}

pub(super) async fn create(tx: &mut Tx, new: &NewTeam) -> Result<Team> {
    let slug = input::line("slug", &new.slug, 64)?;
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    if !slug.starts_with(is_plain) || !slug.chars().all(|c| is_plain(c) || c == '-' || c == '_') {
        let message = "A slug is made of a-z, 0-9, `-` and `_`, like `finance-analytics`.";
        return Err(Error::invalid("slug", message));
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
    Entry::new("team.created", format!("created the team {slug}"))
        .record(tx)
        .await?;
    Ok(created)
}

pub(super) async fn join(tx: &mut Tx, slug: &str, person: &Person) -> Result<()> {
    team(tx, slug).await?;
    let added = sql!(
        "INSERT INTO memberships (team, person) VALUES ($1, $2) ON CONFLICT DO NOTHING",
        slug,
        person.id
    )
    .run(tx)
    .await?;
    if added > 0 {
        Entry::new("team.joined", format!("added {} to {slug}", person.email))
            .team(slug)
            .record(tx)
            .await?;
    }
    Ok(())
}

impl Catalog {
    pub async fn create_team(&self, actor: &Actor, new: &NewTeam) -> Result<Team> {
        actor.require(Action::Administer)?;
        let mut tx = self.write(actor).await?;
        let team = create(&mut tx, new).await?;
        tx.commit().await?;
        Ok(team)
    }

    pub async fn team(&self, actor: &Actor, slug: &str) -> Result<Team> {
        team(&mut self.browse(actor).await?, slug).await
    }

    pub async fn teams(&self, actor: &Actor, paging: &Paging) -> Result<Page<Team>> {
        let teams = sql!(
            "SELECT * FROM teams WHERE slug > $1 ORDER BY slug LIMIT $2",
            paging.key(String::new())?,
            paging.rows()
        )
        .all(&mut self.browse(actor).await?)
        .await?;
        Ok(paging.page(teams, |team: &Team| team.slug.clone()))
    }

    /// Adds a person who has an account.
    pub async fn add_member(&self, actor: &Actor, slug: &str, email: &str) -> Result<()> {
        actor.require(Action::ManageTeam(slug))?;
        let email = input::email("email", email)?;
        let mut tx = self.write(actor).await?;
        let person = people::by_email(&mut tx, &email).await?.ok_or_else(|| {
            let message = format!("{email} has no account. An admin can invite them.");
            Error::invalid("email", message)
        })?;
        join(&mut tx, slug, &person).await?;
        tx.commit().await
    }

    pub async fn remove_member(&self, actor: &Actor, slug: &str, person: i64) -> Result<()> {
        actor.require(Action::ManageTeam(slug))?;
        let mut tx = self.write(actor).await?;
        let person = people::by_id(&mut tx, person).await?;
        let removed = sql!(
            "DELETE FROM memberships WHERE team = $1 AND person = $2",
            slug,
            person.id
        )
        .run(&mut tx)
        .await?;
        if removed > 0 {
            Entry::new("team.left", format!("removed {} from {slug}", person.email))
                .team(slug)
                .record(&mut tx)
                .await?;
        }
        tx.commit().await
    }
}
