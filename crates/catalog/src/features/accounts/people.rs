//! People's accounts.

use api::{Membership, Page};
use contract::matching::Matcher;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use store::{Answers, Asked, Query, Reads};

use super::{AccountsArea, access_notices, teams};
use crate::base::access::{Action, Identity};
use crate::base::audit::{Entry, EventKind};
use crate::base::db::{Store, Tx};
use crate::base::{Actor, Error, Paging, Result, input};

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Person {
        pub id: i64,
        pub email: String,
        pub name: String,
        pub admin: bool,
        /// False once the person is deactivated.
        pub active: bool,
        /// False until the invitation is accepted, and for whoever uses single sign-on.
        pub has_password: bool,
        /// The identity provider that the account is linked to.
        pub issuer: Option<String>,
        /// Slugs.
        pub teams: Vec<String> = Vec::new(),
        /// Those of `teams` that came with a group at the provider, and go with it.
        pub teams_from_groups: Vec<String> = Vec::new(),
        /// The last sign-in.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub signed_in_at: Option<Timestamp>,
        /// When the person's unused one-time link stops, or stopped, working.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub invited_until: Option<Timestamp>,
        /// As the provider named them at the last sign-in.
        #[serde(skip)]
        pub provider_groups: Vec<String>,
        #[serde(skip)]
        pub(super) session_generation: i64,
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

/// What a session remembers. It stops working with a new password, and on deactivation.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SignedIn {
    person: i64,
    generation: i64,
    /// `None` for a sign-in by password.
    vouched_for_until: Option<Timestamp>,
}

impl SignedIn {
    pub(super) fn vouched_for_until(mut self, end: Timestamp) -> Self {
        self.vouched_for_until = Some(end);
        self
    }

    pub(crate) fn person(self) -> i64 {
        self.person
    }

    pub(crate) fn ask(self, reads: &mut Reads) -> AskedActor {
        AskedActor {
            session: self,
            person: reads.add(sql!(
                "SELECT name, admin, (SELECT value FROM settings WHERE name = 'sign_on') AS sign_on
                 FROM people WHERE id = $1 AND session_generation = $2 AND active = 1",
                self.person,
                self.generation
            )),
            teams: reads.add(sql!(TEAMS, self.person)),
        }
    }
}

pub(crate) struct AskedActor {
    session: SignedIn,
    /// The name, whether it is an admin's, and the setting that single sign-on has while it is on.
    person: Asked<(String, bool, Option<String>)>,
    teams: Asked<Membership>,
}

impl AskedActor {
    /// `None` if the session no longer holds.
    pub(crate) fn read(self, answers: &Answers, now: Timestamp) -> Result<Option<Actor>> {
        let Some((name, admin, sign_on)) = answers.optional(self.person)? else {
            return Ok(None);
        };
        let holds = match self.session.vouched_for_until {
            Some(end) => now < end,
            // With single sign-on, passwords are for admins alone.
            None => admin || sign_on.is_none(),
        };
        let actor = Actor {
            identity: Identity::Person(self.session.person),
            name,
            teams: answers.all(self.teams)?,
            admin,
            read_only: false,
        };
        Ok(holds.then_some(actor))
    }
}

impl Person {
    pub fn signed_in(&self) -> SignedIn {
        SignedIn {
            person: self.id,
            generation: self.session_generation,
            vouched_for_until: None,
        }
    }

    pub(super) fn require_active(&self) -> Result<()> {
        if self.active {
            return Ok(());
        }
        let message = format!("The account of {} is deactivated.", self.email);
        Err(Error::Conflict(format!(
            "{message} An admin can reactivate it."
        )))
    }

    /// For an `action` that could let somebody else use the account.
    pub(super) async fn tell_teams(&self, tx: &mut Tx, action: &str) -> Result<()> {
        for team in &self.teams {
            access_notices::tell_team(tx, team, action).await?;
        }
        Ok(())
    }

    async fn actor(&self, store: &mut Store) -> Result<Actor> {
        Ok(Actor {
            identity: Identity::Person(self.id),
            name: self.name.clone(),
            teams: sql!(TEAMS, self.id).all(store).await?,
            admin: self.admin,
            read_only: false,
        })
    }
}

const TEAMS: &str = "SELECT t.slug, t.governance, t.platform
    FROM memberships m JOIN teams t ON t.slug = m.team WHERE m.person = $1 ORDER BY t.slug";

const PEOPLE: &str = "SELECT id, email, name, admin, active, issuer, signed_in_at, provider_groups,
        session_generation,
        CAST(CASE WHEN password_hash IS NULL THEN 0 ELSE 1 END AS BIGINT) AS has_password,
        (SELECT MAX(expires_at) FROM invitations WHERE person = people.id) AS invited_until
    FROM people";

/// The people that a query finds, with their teams.
async fn load(store: &mut Store, query: Query) -> Result<Vec<Person>> {
    let mut people: Vec<Person> = query.all(store).await?;
    let memberships: Vec<(i64, String, bool)> = sql!(
        "SELECT person, team, from_provider FROM memberships WHERE person IN [list] ORDER BY team"
    )
    .list(people.iter().map(|person| person.id).collect::<Vec<_>>())
    .all(store)
    .await?;
    for (id, team, is_from_group) in memberships {
        if let Some(person) = people.iter_mut().find(|person| person.id == id) {
            person
                .teams_from_groups
                .extend(is_from_group.then(|| team.clone()));
            person.teams.push(team);
        }
    }
    Ok(people)
}

pub(crate) async fn by_email(store: &mut Store, email: &str) -> Result<Option<Person>> {
    let query = sql!(
        format!("{PEOPLE} WHERE email = $1"),
        email.trim().to_lowercase()
    );
    Ok(load(store, query).await?.pop())
}

pub(super) async fn by_identity(
    store: &mut Store,
    issuer: &str,
    subject: &str,
) -> Result<Option<Person>> {
    let query = sql!(
        format!("{PEOPLE} WHERE issuer = $1 AND subject = $2"),
        issuer,
        subject
    );
    Ok(load(store, query).await?.pop())
}

pub(super) async fn by_id(store: &mut Store, id: i64) -> Result<Person> {
    let found = load(store, sql!(format!("{PEOPLE} WHERE id = $1"), id))
        .await?
        .pop();
    found.ok_or_else(|| Error::NotFound(format!("There is no person with the id {id}.")))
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
        EventKind::PersonCreated,
        format!("created {role} account for {email}"),
    )
    .record(tx)
    .await?;
    let person = by_id(tx, id).await?;
    for team in new.teams.iter().filter(|team| !team.is_empty()) {
        match teams::join(tx, team, &person, teams::AddedBy::Hand).await {
            Err(Error::NotFound(message)) => return Err(Error::invalid("teams", message)),
            joined => joined?,
        }
    }
    by_id(tx, id).await
}

pub(crate) async fn create_account(tx: &mut Tx, new: &NewPerson) -> Result<Person> {
    tx.actor.require(Action::Administer)?;
    create(tx, new).await
}

/// The last step of every way to sign in. The rest is on record as done by the person.
pub(super) async fn start_session(tx: &mut Tx, id: i64) -> Result<SignedIn> {
    let person = by_id(tx, id).await?;
    person.require_active()?;
    sql!(
        "UPDATE people SET signed_in_at = $2 WHERE id = $1",
        id,
        tx.now
    )
    .run(tx)
    .await?;
    super::passwords::forget_attempts(tx, &person.email).await?;
    if person.admin {
        // An admin who can sign in ends the set-up.
        sql!("DELETE FROM invitations WHERE person IS NULL")
            .run(tx)
            .await?;
    }
    tx.actor = person.actor(tx).await?;
    Ok(person.signed_in())
}

impl AccountsArea<'_> {
    /// Everybody, or the members of one team.
    pub async fn people(
        self,
        actor: &Actor,
        team: Option<&str>,
        paging: &Paging,
    ) -> Result<Page<Person>> {
        let is_member = "id IN (SELECT person FROM memberships WHERE team = ?)";
        actor.require(Action::ReadInternal)?;
        let query = sql!(
            format!("{PEOPLE} WHERE email > $1 [filters] ORDER BY email LIMIT $2"),
            paging.key(String::new())?,
            paging.rows()
        );
        let people = load(&mut self.db.read().await?, query.filter(is_member, team)).await?;
        Ok(paging.page(people, |person: &Person| person.email.clone()))
    }

    /// Those whose name, address or teams have the words.
    pub async fn find_people(
        self,
        actor: &Actor,
        text: &str,
        paging: &Paging,
    ) -> Result<Page<Person>> {
        actor.require(Action::ReadInternal)?;
        let (mut store, matcher) = (self.db.read().await?, Matcher::new(text));
        let texts = |after: String, limit: i64| {
            sql!(
                "SELECT email, name || COALESCE((SELECT string_agg(' ' || t.slug || ' ' || t.name, '')
                     FROM memberships m JOIN teams t ON t.slug = m.team WHERE m.person = people.id), '')
                 FROM people WHERE email > $1 ORDER BY email LIMIT $2",
                after,
                limit
            )
        };
        let emails = paging
            .select_matching_keys(&mut store, &matcher, texts)
            .await?;
        let query = sql!(format!("{PEOPLE} WHERE email IN [list] ORDER BY email")).list(emails);
        let people = load(&mut store, query).await?;
        Ok(paging.page(people, |person: &Person| person.email.clone()))
    }

    pub async fn person(self, actor: &Actor, email: &str) -> Result<Person> {
        actor.require(Action::ReadInternal)?;
        by_email(&mut self.db.read().await?, email)
            .await?
            .ok_or_else(|| Error::NotFound(format!("{email} has no account.")))
    }

    pub async fn person_by_id(self, actor: &Actor, id: i64) -> Result<Person> {
        actor.require(Action::ReadInternal)?;
        by_id(&mut self.db.read().await?, id).await
    }

    /// The account of whoever is signed in.
    pub async fn own_account(self, actor: &Actor) -> Result<Person> {
        match actor.identity {
            Identity::Person(id) => by_id(&mut self.db.read().await?, id).await,
            _ => Err(actor.refusal("Only a person has an account.".to_owned())),
        }
    }

    /// The person behind a session, with today's teams and role.
    pub async fn actor_for_session(self, session: SignedIn) -> Result<Option<Actor>> {
        let mut reads = Reads::default();
        let actor = session.ask(&mut reads);
        let mut store = self.db.read().await?;
        let answers = reads.send(&mut store).await?;
        actor.read(&answers, store.now)
    }
}
