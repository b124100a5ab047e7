//! What an admin does to an account: its details, its role, and whether it works at all.

use serde::Deserialize;

use super::people::{self, Person};
use super::{AccountsArea, invitations, teams};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind, Subject};
use crate::base::db::{Store, Tx};
use crate::base::{Actor, Error, Result, input};

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
pub struct PersonChange {
    pub name: Option<String>,
    pub email: Option<String>,
    pub admin: Option<bool>,
    /// False ends the person's sessions, memberships and role at once.
    pub active: Option<bool>,
}

/// An admin who was only invited may never turn up, so does not count.
pub(super) async fn has_admin_besides(store: &mut Store, person: Option<i64>) -> Result<bool> {
    sql!("SELECT id FROM people WHERE admin = 1 AND signed_in_at IS NOT NULL [filters] LIMIT 1")
        .filter("id <> ?", person)
        .exists(store)
        .await
}

pub(super) async fn is_last_admin(store: &mut Store, person: &Person) -> Result<bool> {
    Ok(person.admin && !has_admin_besides(store, Some(person.id)).await?)
}

pub(super) async fn set_admin(tx: &mut Tx, person: &Person, admin: bool) -> Result<()> {
    if person.admin == admin {
        return Ok(());
    }
    let email = &person.email;
    if is_last_admin(tx, person).await? {
        return Err(Error::Conflict(format!(
            "{email} is the last admin. Make somebody else an admin first."
        )));
    }
    sql!(
        "UPDATE people SET admin = $2 WHERE id = $1",
        person.id,
        admin
    )
    .run(tx)
    .await?;
    let entry = match admin {
        true => Entry::new(EventKind::PersonPromoted, format!("made {email} an admin")),
        false => Entry::new(
            EventKind::PersonDemoted,
            format!("took the admin role from {email}"),
        ),
    };
    entry.about(Subject::Person(person.id)).record(tx).await
}

pub(super) async fn set_details(
    tx: &mut Tx,
    person: &Person,
    name: &str,
    email: &str,
) -> Result<()> {
    if (name, email) == (&person.name, &person.email) {
        return Ok(());
    }
    if email != person.email && people::by_email(tx, email).await?.is_some() {
        let message = format!("{email} has an account already.");
        return Err(Error::invalid("email", message));
    }
    sql!(
        "UPDATE people SET name = $2, email = $3 WHERE id = $1",
        person.id,
        name,
        email
    )
    .run(tx)
    .await?;
    let summary = format!(
        "changed the account of {} ({}) to {name} ({email})",
        person.name, person.email
    );
    Entry::new(EventKind::PersonChanged, summary)
        .about(Subject::Person(person.id))
        .record(tx)
        .await
}

pub(super) async fn reactivate(tx: &mut Tx, person: &Person) -> Result<()> {
    if person.active {
        return Ok(());
    }
    sql!("UPDATE people SET active = 1 WHERE id = $1", person.id)
        .run(tx)
        .await?;
    Entry::new(
        EventKind::PersonReactivated,
        format!("reactivated {}", person.email),
    )
    .about(Subject::Person(person.id))
    .record(tx)
    .await
}

/// Without teams and role, the person gets no more mail either.
async fn deactivate(tx: &mut Tx, person: &Person) -> Result<()> {
    if !person.active {
        return Ok(());
    }
    set_admin(tx, person, false).await?;
    for team in &person.teams {
        teams::leave(tx, team, person).await?;
    }
    invitations::revoke(tx, person).await?;
    sql!(
        "UPDATE people SET active = 0, session_generation = session_generation + 1 WHERE id = $1",
        person.id
    )
    .run(tx)
    .await?;
    Entry::new(
        EventKind::PersonDeactivated,
        format!("deactivated {}", person.email),
    )
    .about(Subject::Person(person.id))
    .record(tx)
    .await
}

impl AccountsArea<'_> {
    pub async fn change_person(
        self,
        actor: &Actor,
        id: i64,
        change: &PersonChange,
    ) -> Result<Person> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        let person = people::by_id(&mut tx, id).await?;
        let name = input::line("name", change.name.as_ref().unwrap_or(&person.name), 120)?;
        let email = input::email("email", change.email.as_ref().unwrap_or(&person.email))?;
        set_details(&mut tx, &person, &name, &email).await?;
        if email != person.email {
            // At the provider, the address decides who gets an account that is not linked yet.
            let action = format!("changed the address of {} to {email}", person.email);
            person.tell_teams(&mut tx, &action).await?;
        }

        let person = people::by_id(&mut tx, id).await?;
        if change.active.unwrap_or(person.active) {
            reactivate(&mut tx, &person).await?;
            set_admin(&mut tx, &person, change.admin.unwrap_or(person.admin)).await?;
        } else if change.admin == Some(true) {
            let message = "A deactivated person cannot be an admin.";
            return Err(Error::invalid("admin", message));
        } else {
            deactivate(&mut tx, &person).await?;
        }
        let person = people::by_id(&mut tx, id).await?;
        tx.commit().await?;
        Ok(person)
    }
}
