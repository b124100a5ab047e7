//! Accounts for the people whom an identity provider vouches for.

use std::time::Duration;

use super::people::{self, NewPerson, Person, SignedIn};
use super::{administration, invitations, teams};
use crate::access::Action;
use crate::audit::Entry;
use crate::store::{Json, Store, Tx};
use crate::{Actor, Catalog, Error, Result, clock, input};

/// What the provider says about the person who has just signed in there.
#[derive(Debug, Clone, Default)]
pub struct Profile {
    pub issuer: String,
    /// The issuer's id of the person, which it never reuses.
    pub subject: String,
    pub name: Option<String>,
    pub email: Option<String>,
    pub email_verified: bool,
    pub groups: Vec<String>,
}

/// What the operator has decided about the provider's people.
#[derive(Debug, Clone, Default)]
pub struct GroupRules {
    /// Who may sign in. Empty for everybody.
    pub allowed: Vec<String>,
    /// Who is an admin. Empty leaves the role to the admins.
    pub admins: Vec<String>,
    /// Lets an unverified address name a new account. It never finds an existing one.
    pub allow_unverified_email: bool,
    /// After so long the provider is asked again, so that a person who left loses access.
    pub session: Duration,
}

impl Profile {
    fn is_in(&self, groups: &[String]) -> bool {
        groups.iter().any(|group| self.groups.contains(group))
    }

    fn usable_email(&self) -> Option<String> {
        input::email("email", self.email.as_deref()?).ok()
    }

    /// The person cannot mend it here, so an odd name is tidied rather than refused.
    fn tidy_name(&self) -> Option<String> {
        let words = self
            .name
            .as_deref()?
            .split(|c: char| c.is_whitespace() || c.is_control());
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let name: String = words.join(" ").chars().take(120).collect();
        input::line("name", &name, 120).ok()
    }
}

pub(super) async fn is_on(store: &mut Store) -> Result<bool> {
    sql!("SELECT value FROM settings WHERE name = 'sign_on'")
        .exists(store)
        .await
}

/// A password would outlast the person's removal at the provider. Admins need a way in without it.
pub(super) async fn may_use_password(store: &mut Store, person: &Person) -> Result<bool> {
    Ok(person.admin || !is_on(store).await?)
}

pub(super) async fn require_password_allowed(store: &mut Store, person: &Person) -> Result<()> {
    if may_use_password(store, person).await? {
        return Ok(());
    }
    let message = "This server uses single sign-on. Only admins can have a password.";
    Err(Error::Conflict(message.to_owned()))
}

/// The account for somebody's first sign-in: the one that was prepared for them, or a new one.
async fn link(tx: &mut Tx, profile: &Profile, rules: &GroupRules) -> Result<Person> {
    let email = profile.usable_email().ok_or_else(|| {
        Error::Forbidden(
            "Your provider gave no email address, which an account needs. Add one there.".into(),
        )
    })?;
    let existing = people::by_email(tx, &email).await?;
    if !profile.email_verified && (existing.is_some() || !rules.allow_unverified_email) {
        return Err(Error::Forbidden(format!(
            "Your provider has not verified that {email} is yours. Verify it there, or ask an admin."
        )));
    }
    let person = match existing {
        Some(person) if person.issuer.is_some() => {
            return Err(Error::Forbidden(format!(
                "The account of {email} belongs to another identity. An admin can unlink it."
            )));
        }
        Some(person) => person,
        None => {
            let new = NewPerson {
                name: profile
                    .tidy_name()
                    .unwrap_or_else(|| email.chars().take(120).collect()),
                email,
                ..NewPerson::default()
            };
            people::create(tx, &new).await?
        }
    };
    // From now on the provider decides, so the ways in that go round it end.
    invitations::revoke(tx, &person).await?;
    sql!(
        "UPDATE people SET issuer = $2, subject = $3, password_hash = NULL,
             session_generation = session_generation + 1
         WHERE id = $1",
        person.id,
        profile.issuer,
        profile.subject
    )
    .run(tx)
    .await?;
    let summary = format!(
        "linked {} to an identity at {}",
        person.email, profile.issuer
    );
    Entry::new("person.linked", summary).record(tx).await?;
    Ok(person)
}

async fn follow_details(tx: &mut Tx, person: &Person, profile: &Profile) -> Result<()> {
    let name = profile.tidy_name().unwrap_or_else(|| person.name.clone());
    let email = match profile.usable_email().filter(|_| profile.email_verified) {
        Some(email) if people::by_email(tx, &email).await?.is_none() => email,
        _ => person.email.clone(),
    };
    administration::set_details(tx, person, &name, &email).await
}

/// Memberships that somebody added by hand are left alone.
async fn follow_groups(tx: &mut Tx, person: &Person, profile: &Profile) -> Result<()> {
    let mapped: Vec<(String, Vec<String>)> =
        sql!("SELECT slug, provider_groups FROM teams WHERE provider_groups <> '[]' ORDER BY slug")
            .all(tx)
            .await?;
    let due: Vec<String> = mapped
        .into_iter()
        .filter_map(|(slug, groups)| profile.is_in(&groups).then_some(slug))
        .collect();
    let held: Vec<String> = sql!(
        "SELECT team FROM memberships WHERE person = $1 AND from_provider = 1 ORDER BY team",
        person.id
    )
    .all(tx)
    .await?;
    for team in held.iter().filter(|team| !due.contains(team)) {
        teams::leave(tx, team, person).await?;
    }
    for team in due.iter().filter(|team| !person.teams.contains(team)) {
        teams::join(tx, team, person, teams::AddedBy::Provider).await?;
    }
    sql!(
        "UPDATE people SET provider_groups = $2 WHERE id = $1",
        person.id,
        Json(&profile.groups)
    )
    .run(tx)
    .await
    .map(drop)
}

async fn follow_role(tx: &mut Tx, person: &Person, is_admin: bool) -> Result<()> {
    if !is_admin && administration::is_last_admin(tx, person).await? {
        tracing::warn!(
            "{} is in no admin group, but stays the last admin",
            person.email
        );
        return Ok(());
    }
    administration::set_admin(tx, person, is_admin).await
}

impl Catalog {
    /// Notes whether people sign in through a provider. If so, passwords are for admins alone.
    pub async fn set_sign_on(&self, is_on: bool) -> Result<()> {
        let statement = match is_on {
            true => {
                "INSERT INTO settings (name, value) VALUES ('sign_on', 'on') ON CONFLICT DO NOTHING"
            }
            false => "DELETE FROM settings WHERE name = 'sign_on'",
        };
        let mut store = self.bookkeeping().await?;
        sql!(statement).run(&mut store).await.map(drop)
    }

    /// Signs in the person whom the provider has vouched for, with the teams and role of their groups.
    pub async fn sign_on(&self, profile: &Profile, rules: &GroupRules) -> Result<SignedIn> {
        if !rules.allowed.is_empty()
            && !profile.is_in(&rules.allowed)
            && !profile.is_in(&rules.admins)
        {
            let message = "You are in none of the groups that may use this catalog. Ask an admin.";
            return Err(Error::Forbidden(message.to_owned()));
        }
        if profile.subject.is_empty() || profile.subject.len() > 255 {
            let message = "Your provider gave no usable id for you. Ask an admin.";
            return Err(Error::Forbidden(message.to_owned()));
        }
        let provider = Actor {
            name: "single sign-on".to_owned(),
            ..Actor::system()
        };
        let mut tx = self.write(&provider).await?;
        let person = match people::by_identity(&mut tx, &profile.issuer, &profile.subject).await? {
            Some(person) => person,
            None => link(&mut tx, profile, rules).await?,
        };
        person.require_active()?;
        follow_details(&mut tx, &person, profile).await?;
        let person = people::by_id(&mut tx, person.id).await?;
        follow_groups(&mut tx, &person, profile).await?;
        if !rules.admins.is_empty() {
            follow_role(&mut tx, &person, profile.is_in(&rules.admins)).await?;
        }
        let session = people::start_session(&mut tx, person.id).await?;
        Entry::new(
            "person.signed_in",
            format!("signed in at {}", profile.issuer),
        )
        .record(&mut tx)
        .await?;
        let session = session.vouched_for_until(clock::after(tx.now, rules.session));
        tx.commit().await?;
        Ok(session)
    }

    /// Frees an account for another identity with its address, as after a change of provider.
    pub async fn unlink_person(&self, actor: &Actor, id: i64) -> Result<()> {
        actor.require(Action::Administer)?;
        let mut tx = self.write(actor).await?;
        let person = people::by_id(&mut tx, id).await?;
        let Some(issuer) = &person.issuer else {
            return Ok(());
        };
        sql!(
            "UPDATE people SET issuer = NULL, subject = NULL, provider_groups = '[]',
                 session_generation = session_generation + 1
             WHERE id = $1",
            id
        )
        .run(&mut tx)
        .await?;
        let deed = format!("unlinked {} from their identity at {issuer}", person.email);
        person.tell_teams(&mut tx, &deed).await?;
        Entry::new("person.unlinked", deed).record(&mut tx).await?;
        tx.commit().await
    }
}
