//! One-time links: the first admin's set-up, and invitations to choose a password.

use serde::Serialize;

use super::passwords;
use super::people::{self, NewPerson, Person, SignedIn};
use super::teams::{self, NewTeam};
use crate::access::Action;
use crate::audit::Entry;
use crate::clock::{self, DAY};
use crate::store::{Store, Tx};
use crate::{Actor, Catalog, Error, Result, secrets};

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Invitation {
    pub person: Person,
    /// Shown once. The link is `/join/SECRET`, and works once within 7 days.
    pub secret: String,
}

#[derive(Debug, Clone, Default)]
pub struct SetUp {
    pub name: String,
    pub email: String,
    pub password: String,
    /// The slug of the admin's own team. Empty for none.
    pub team: String,
}

async fn issue(tx: &mut Tx, person: Option<i64>) -> Result<String> {
    let secret = secrets::random()?;
    sql!(
        "INSERT INTO invitations (hash, person, expires_at) VALUES ($1, $2, $3)",
        secrets::hash(&secret),
        person,
        clock::after(tx.now, 7 * DAY)
    )
    .run(tx)
    .await?;
    Ok(secret)
}

/// The invited person's id, or `None` for a set-up link.
async fn look_up(store: &mut Store, secret: &str) -> Result<Option<i64>> {
    let hash = secrets::hash(secret);
    sql!(
        "SELECT person FROM invitations WHERE hash = $1 AND expires_at > $2",
        hash,
        store.now
    )
    .optional(store)
    .await?
    .ok_or_else(used_up)
}

fn used_up() -> Error {
    Error::NotFound(
        "This link has been used or has expired. Ask an admin for a new one.".to_owned(),
    )
}

async fn set_password(tx: &mut Tx, person: &Person, hash: &str) -> Result<SignedIn> {
    sql!(
        "UPDATE people SET password_hash = $2, password_generation = password_generation + 1,
             failed_sign_ins = 0, locked_until = NULL
         WHERE id = $1",
        person.id,
        hash
    )
    .run(tx)
    .await?;
    // An admin who can sign in also ends the set-up.
    sql!(
        "DELETE FROM invitations WHERE person = $1 OR (person IS NULL AND $2 = 1)",
        person.id,
        person.admin
    )
    .run(tx)
    .await?;
    tx.actor = person.actor(tx).await?;
    Entry::new("person.password_set", "chose a password")
        .record(tx)
        .await?;
    Ok(people::by_id(tx, person.id).await?.signed_in())
}

impl Catalog {
    /// The secret of a new set-up link, as long as no admin can sign in.
    pub async fn set_up_link(&self) -> Result<Option<String>> {
        let mut tx = self.write(&Actor::system()).await?;
        let admins =
            sql!("SELECT id FROM people WHERE admin = 1 AND password_hash IS NOT NULL LIMIT 1");
        if admins.exists(&mut tx).await? {
            return Ok(None);
        }
        let secret = issue(&mut tx, None).await?;
        tx.commit().await?;
        Ok(Some(secret))
    }

    /// Who a one-time link is for, or `None` for the set-up link.
    pub async fn invited_person(&self, secret: &str) -> Result<Option<Person>> {
        let mut store = self.read().await?;
        match look_up(&mut store, secret).await? {
            Some(id) => people::by_id(&mut store, id).await.map(Some),
            None => Ok(None),
        }
    }

    /// Creates the first admin.
    pub async fn set_up(&self, secret: &str, form: &SetUp) -> Result<SignedIn> {
        self.invited_person(secret).await?;
        let hash = passwords::hash(&form.password).await?;
        let mut tx = self.write(&Actor::system()).await?;
        if look_up(&mut tx, secret).await?.is_some() {
            return Err(used_up());
        }
        let slug = form.team.trim().to_owned();
        if !slug.is_empty() && teams::team(&mut tx, &slug).await.is_err() {
            let team = NewTeam {
                slug: slug.clone(),
                name: slug.clone(),
                ..NewTeam::default()
            };
            teams::create(&mut tx, &team).await?;
        }
        let admin = NewPerson {
            email: form.email.clone(),
            name: form.name.clone(),
            admin: true,
            teams: vec![slug],
        };
        let person = people::create(&mut tx, &admin).await?;
        let signed_in = set_password(&mut tx, &person, &hash).await?;
        tx.commit().await?;
        Ok(signed_in)
    }

    pub async fn invite(&self, actor: &Actor, new: &NewPerson) -> Result<Invitation> {
        actor.require(Action::Administer)?;
        let mut tx = self.write(actor).await?;
        let person = people::create(&mut tx, new).await?;
        let secret = issue(&mut tx, Some(person.id)).await?;
        tx.commit().await?;
        Ok(Invitation { person, secret })
    }

    /// A new link for someone who lost theirs or forgot their password. Earlier links stop working.
    pub async fn invite_again(&self, actor: &Actor, person: i64) -> Result<Invitation> {
        actor.require(Action::Administer)?;
        let mut tx = self.write(actor).await?;
        let person = people::by_id(&mut tx, person).await?;
        sql!("DELETE FROM invitations WHERE person = $1", person.id)
            .run(&mut tx)
            .await?;
        let secret = issue(&mut tx, Some(person.id)).await?;
        Entry::new(
            "person.invited",
            format!("made a password link for {}", person.email),
        )
        .record(&mut tx)
        .await?;
        tx.commit().await?;
        Ok(Invitation { person, secret })
    }

    pub async fn accept_invitation(&self, secret: &str, password: &str) -> Result<SignedIn> {
        self.invited_person(secret).await?;
        let hash = passwords::hash(password).await?;
        let mut tx = self.write(&Actor::system()).await?;
        let id = look_up(&mut tx, secret).await?.ok_or_else(used_up)?;
        let person = people::by_id(&mut tx, id).await?;
        let signed_in = set_password(&mut tx, &person, &hash).await?;
        tx.commit().await?;
        Ok(signed_in)
    }
}
