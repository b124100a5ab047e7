//! Accounts for the people whom an identity provider vouches for.

use std::time::Duration;

use super::people::{self, NewPerson, Person, SignedIn};
use super::{AccountsArea, administration, groups, invitations};
use crate::base::access::Action;
use crate::base::audit::{self, Entry, EventKind, Subject};
use crate::base::db::{Store, Tx};
use crate::base::{Actor, Error, Result, clock, input};

/// What the provider says about the person who has just signed in there.
#[derive(Debug, Clone, Default)]
pub struct Profile {
    pub issuer: String,
    /// The issuer's id of the person, which it never reuses.
    pub subject: String,
    pub name: Option<String>,
    pub email: Option<String>,
    pub email_verified: bool,
    /// `None` if the provider withheld them for their number, which is not to be in none.
    pub groups: Option<Vec<String>>,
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
    pub(super) fn is_in(&self, groups: &[String]) -> bool {
        self.groups.iter().flatten().any(|own| groups.contains(own))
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

/// The account that has the verified address, or a new one.
async fn by_address(tx: &mut Tx, profile: &Profile, rules: &GroupRules) -> Result<Person> {
    const OR_LINK: &str = "or ask an admin for an invitation and sign in through its link.";
    let email = profile.usable_email().ok_or_else(|| {
        Error::Forbidden(format!(
            "Your provider gave no email address, which an account needs. Add one there, {OR_LINK}"
        ))
    })?;
    let existing = people::by_email(tx, &email).await?;
    if !profile.email_verified && (existing.is_some() || !rules.allow_unverified_email) {
        return Err(Error::Forbidden(format!(
            "Your provider has not verified that {email} is yours. Verify it there, {OR_LINK}"
        )));
    }
    if let Some(person) = existing {
        return Ok(person);
    }
    let name = profile.tidy_name();
    let new = NewPerson {
        name: name.unwrap_or_else(|| email.chars().take(120).collect()),
        email,
        ..NewPerson::default()
    };
    people::create(tx, &new).await
}

/// An invitation's link was sent to its address, so to hold it proves that address.
async fn account(
    tx: &mut Tx,
    profile: &Profile,
    rules: &GroupRules,
    invitation: Option<&str>,
) -> Result<Person> {
    let known = people::by_identity(tx, &profile.issuer, &profile.subject).await?;
    let invited = match invitation {
        Some(secret) => invitations::invited(tx, secret).await?,
        None => None,
    };
    let person = match (known, invited) {
        (Some(known), Some(invited)) if known.id != invited.id => {
            return Err(Error::Forbidden(format!(
                "That invitation is for {}, and you have an account already, as {}.",
                invited.email, known.email
            )));
        }
        (Some(known), _) => return Ok(known),
        (None, Some(invited)) => invited,
        (None, None) if invitation.is_some() => {
            return Err(Error::Forbidden(invitations::USED_UP.to_owned()));
        }
        (None, None) => by_address(tx, profile, rules).await?,
    };
    link(tx, person, profile).await
}

async fn link(tx: &mut Tx, person: Person, profile: &Profile) -> Result<Person> {
    if person.issuer.is_some() {
        return Err(Error::Forbidden(format!(
            "The account of {} belongs to another identity. An admin can unlink it.",
            person.email
        )));
    }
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
    Entry::new(EventKind::PersonLinked, summary)
        .about(Subject::Person(person.id))
        .record(tx)
        .await?;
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

fn provider() -> Actor {
    Actor {
        name: "single sign-on".to_owned(),
        ..Actor::system()
    }
}

impl AccountsArea<'_> {
    /// Notes whether people sign in through a provider. If so, passwords are for admins alone.
    pub async fn set_sign_on(self, is_on: bool) -> Result<()> {
        let statement = match is_on {
            true => {
                "INSERT INTO settings (name, value) VALUES ('sign_on', 'on') ON CONFLICT DO NOTHING"
            }
            false => "DELETE FROM settings WHERE name = 'sign_on'",
        };
        let mut store = self.db.bookkeeping().await?;
        sql!(statement).run(&mut store).await.map(drop)
    }

    /// Signs in the person whom the provider has vouched for, with the teams and role of their groups.
    pub async fn sign_on(self, profile: &Profile, rules: &GroupRules) -> Result<SignedIn> {
        self.sign_on_invited(profile, rules, None).await
    }

    /// The same for somebody who may have come by the link with the secret `invitation`.
    pub async fn sign_on_invited(
        self,
        profile: &Profile,
        rules: &GroupRules,
        invitation: Option<&str>,
    ) -> Result<SignedIn> {
        if profile.subject.is_empty() || profile.subject.len() > 255 {
            let message = "Your provider gave no usable id for you. Ask an admin.";
            return Err(Error::Forbidden(message.to_owned()));
        }
        groups::require_known(&mut self.db.read().await?, profile, rules).await?;
        if !rules.allowed.is_empty()
            && !profile.is_in(&rules.allowed)
            && !profile.is_in(&rules.admins)
        {
            self.deny_access(profile).await?;
            let message = "You are in none of the groups that may use this catalog. Ask an admin.";
            return Err(Error::Forbidden(message.to_owned()));
        }
        let mut tx = self.db.write(&provider()).await?;
        let person = account(&mut tx, profile, rules, invitation).await?;
        person.require_active()?;
        follow_details(&mut tx, &person, profile).await?;
        let person = people::by_id(&mut tx, person.id).await?;
        groups::follow(&mut tx, &person, profile, rules).await?;
        let session = people::start_session(&mut tx, person.id).await?;
        Entry::new(
            EventKind::PersonSignedIn,
            format!("signed in at {}", profile.issuer),
        )
        .record(&mut tx)
        .await?;
        let session = session.vouched_for_until(clock::after(tx.now, rules.session));
        tx.commit().await?;
        Ok(session)
    }

    /// Takes all access from somebody whom the provider no longer admits, if they have an account.
    pub async fn deny_access(self, profile: &Profile) -> Result<()> {
        let mut tx = self.db.write(&provider()).await?;
        let known = people::by_identity(&mut tx, &profile.issuer, &profile.subject).await?;
        if let Some(person) = known.filter(|person| person.active) {
            groups::deny_access(&mut tx, &person, profile).await?;
        }
        tx.commit().await
    }

    /// Frees an account for another identity with its address, as after a change of provider.
    pub async fn unlink_person(self, actor: &Actor, id: i64) -> Result<()> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        let person = people::by_id(&mut tx, id).await?;
        let Some(issuer) = &person.issuer else {
            audit::watch_subject(&mut tx, EventKind::PersonUnlinked, Subject::Person(id));
            return tx.commit().await;
        };
        sql!(
            "UPDATE people SET issuer = NULL, subject = NULL, provider_groups = '[]',
                 session_generation = session_generation + 1
             WHERE id = $1",
            id
        )
        .run(&mut tx)
        .await?;
        let action = format!("unlinked {} from their identity at {issuer}", person.email);
        person.tell_teams(&mut tx, &action).await?;
        Entry::new(EventKind::PersonUnlinked, action)
            .about(Subject::Person(person.id))
            .record(&mut tx)
            .await?;
        tx.commit().await
    }
}
