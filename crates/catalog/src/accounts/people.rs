//! People's accounts.

use serde::{Deserialize, Serialize};

use super::teams;
use crate::access::{Action, Identity};
use crate::audit::Entry;
use crate::store::{Store, Tx};
use crate::{Actor, Catalog, Error, Page, Paging, Result, input};

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Person {
        pub id: i64,
        pub email: String,
        pub name: String,
        pub admin: bool,
        /// False until the invitation is accepted.
        pub has_password: bool,
        #[serde(skip)]
        pub(super) password_generation: i64,
    }
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
pub struct NewPerson {
    pub email: String,
    pub name: String,
    #[serde(default)]
    pub admin: bool,
    /// Slugs of the teams to join.
    #[serde(default)]
    pub teams: Vec<String>,
}

/// What a session remembers. It stops working when the password changes.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SignedIn {
    person: i64,
    password_generation: i64,
}

impl Person {
    pub fn signed_in(&self) -> SignedIn {
        SignedIn {
            person: self.id,
            password_generation: self.password_generation,
        }
    }

    pub(super) async fn actor(&self, store: &mut Store) -> Result<Actor> {
        let teams = sql!(
            "SELECT t.* FROM memberships m JOIN teams t ON t.slug = m.team
             WHERE m.person = $1 ORDER BY t.slug",
            self.id
        )
        .all(store)
        .await?;
        Ok(Actor {
            identity: Identity::Person(self.id),
            name: self.name.clone(),
            teams,
            admin: self.admin,
            read_only: false,
        })
    }
}

const PEOPLE: &str = "SELECT id, email, name, admin, password_generation,
    CAST(CASE WHEN password_hash IS NULL THEN 0 ELSE 1 END AS BIGINT) AS has_password FROM people";

pub(super) async fn by_email(store: &mut Store, email: &str) -> Result<Option<Person>> {
    sql!(
        format!("{PEOPLE} WHERE email = $1"),
        email.trim().to_lowercase()
    )
    .optional(store)
    .await
}

pub(super) async fn by_id(store: &mut Store, id: i64) -> Result<Person> {
    sql!(format!("{PEOPLE} WHERE id = $1"), id)
        .optional(store)
        .await?
        .ok_or_else(|| Error::NotFound(format!("There is no person with the id {id}.")))
}

pub(super) async fn create(tx: &mut Tx, new: &NewPerson) -> Result<Person> {
    let name = input::line("name", &new.name, 120)?;
    let email = input::email("email", &new.email)?;
    if by_email(tx, &email).await?.is_some() {
        return Err(Error::Conflict(format!("{email} has an account already.")));
    }
    let id = tx.next_number("people").await?;
    sql!(
        "INSERT INTO people (id, email, name, admin, created_at) VALUES ($1, $2, $3, $4, $5)",
        id,
        email,
        name,
        new.admin,
        tx.now
    )
    .run(tx)
    .await?;
    let role = if new.admin { "an admin's" } else { "an" };
    Entry::new(
        "person.created",
        format!("created {role} account for {email}"),
    )
    .record(tx)
    .await?;
    let person = by_id(tx, id).await?;
    for team in new.teams.iter().filter(|team| !team.is_empty()) {
        match teams::join(tx, team, &person).await {
            Err(Error::NotFound(message)) => return Err(Error::invalid("teams", message)),
            joined => joined?,
        }
    }
    Ok(person)
}

impl Catalog {
    /// Everybody, or the members of one team.
    pub async fn people(
        &self,
        actor: &Actor,
        team: Option<&str>,
        paging: &Paging,
    ) -> Result<Page<Person>> {
        actor.require(Action::ReadInternal)?;
        let people = sql!(
            format!("{PEOPLE} WHERE email > $1 [filters] ORDER BY email LIMIT $2"),
            paging.key(String::new())?,
            paging.rows()
        )
        .filter(
            "id IN (SELECT person FROM memberships WHERE team = ?)",
            team,
        )
        .all(&mut self.read().await?)
        .await?;
        Ok(paging.page(people, |person: &Person| person.email.clone()))
    }

    pub async fn person(&self, actor: &Actor, email: &str) -> Result<Person> {
        actor.require(Action::ReadInternal)?;
        by_email(&mut self.read().await?, email)
            .await?
            .ok_or_else(|| Error::NotFound(format!("{email} has no account.")))
    }

    /// The person behind a session, with today's teams and role.
    pub async fn actor_for_session(&self, session: SignedIn) -> Result<Option<Actor>> {
        let mut store = self.read().await?;
        let person: Option<Person> = sql!(
            format!("{PEOPLE} WHERE id = $1 AND password_generation = $2"),
            session.person,
            session.password_generation
        )
        .optional(&mut store)
        .await?;
        match person {
            Some(person) => person.actor(&mut store).await.map(Some),
            None => Ok(None),
        }
    }
}
