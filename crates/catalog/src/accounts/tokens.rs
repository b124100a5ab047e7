//! API tokens. Each acts for one team.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{outsiders, teams};
use crate::access::{Action, Identity, Membership};
use crate::audit::Entry;
use crate::store::Tx;
use crate::{Actor, Catalog, Error, Page, Paging, Result, clock, input, secrets, words};

/// The last use is noted at most so often, since most calls write nothing else.
const USE_NOTED_EVERY: Duration = Duration::from_secs(5 * 60);

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Token {
        pub id: i64,
        pub name: String,
        pub read_only: bool,
        #[schema(value_type = String, format = DateTime)]
        pub created_at: Timestamp,
        pub created_by: String,
        /// Null if it never expires.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub expires_at: Option<Timestamp>,
        /// Up to five minutes behind. Null if it was never used.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub last_used_at: Option<Timestamp>,
    }
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
pub struct NewToken {
    pub name: String,
    #[serde(default)]
    pub read_only: bool,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct IssuedToken {
    pub id: i64,
    /// Shown once. Only its hash is stored.
    pub token: String,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
}

record! {
    struct Bearer {
        id: i64,
        name: String,
        read_only: bool,
        expires_at: Option<Timestamp>,
        last_used_at: Option<Timestamp>,
        slug: String,
        governance: bool,
        platform: bool,
    }
}

/// A token cannot make one that outlives it, or its expiry would mean nothing.
async fn capped_expiry(tx: &mut Tx, asked: Option<Timestamp>) -> Result<Option<Timestamp>> {
    if asked.is_some_and(|end| end <= tx.now) {
        return Err(Error::invalid("expires_at", "The expiry is in the past."));
    }
    let Identity::Token(maker) = tx.actor.identity else {
        return Ok(asked);
    };
    let limit: Option<Timestamp> = sql!("SELECT expires_at FROM tokens WHERE id = $1", maker)
        .one(tx)
        .await?;
    Ok(asked.into_iter().chain(limit).min())
}

impl Catalog {
    pub async fn create_token(
        &self,
        actor: &Actor,
        team: &str,
        new: &NewToken,
    ) -> Result<IssuedToken> {
        self.create_token_until(actor, team, new, None).await
    }

    pub async fn create_token_until(
        &self,
        actor: &Actor,
        team: &str,
        new: &NewToken,
        expires_at: Option<Timestamp>,
    ) -> Result<IssuedToken> {
        actor.require(Action::ManageTeam(team))?;
        let name = input::line("name", &new.name, 120)?;
        // The prefix lets secret scanners recognise a leaked token.
        let token = format!("cst_{}", secrets::random()?);
        let mut tx = self.write(actor).await?;
        teams::team(&mut tx, team).await?;
        let expires_at = capped_expiry(&mut tx, expires_at).await?;
        let id = tx.next_number("tokens").await?;
        sql!(
            "INSERT INTO tokens (id, team, name, hash, read_only, created_at, created_by, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
            id,
            team,
            name,
            secrets::hash(&token),
            new.read_only,
            tx.now,
            actor.name,
            expires_at
        )
        .run(&mut tx)
        .await?;
        let deed = format!("created the token `{name}` for {team}");
        if !new.read_only {
            outsiders::tell_team(&mut tx, team, &deed).await?;
        }
        Entry::new("token.created", deed)
            .team(team)
            .record(&mut tx)
            .await?;
        tx.commit().await?;
        Ok(IssuedToken {
            id,
            token,
            expires_at,
        })
    }

    pub async fn tokens(&self, actor: &Actor, team: &str, paging: &Paging) -> Result<Page<Token>> {
        actor.require(Action::ManageTeam(team))?;
        let mut store = self.read().await?;
        teams::team(&mut store, team).await?;
        let tokens = sql!(
            "SELECT id, name, read_only, created_at, created_by, expires_at, last_used_at FROM tokens
             WHERE team = $1 AND revoked_at IS NULL AND id > $2 ORDER BY id LIMIT $3",
            team,
            paging.key(0_i64)?,
            paging.rows()
        )
        .all(&mut store)
        .await?;
        Ok(paging.page(tokens, |token: &Token| token.id))
    }

    pub async fn revoke_token(&self, actor: &Actor, team: &str, id: i64) -> Result<()> {
        actor.require(Action::ManageTeam(team))?;
        let mut tx = self.write(actor).await?;
        let (name, revoked_at): (String, Option<Timestamp>) = sql!(
            "SELECT name, revoked_at FROM tokens WHERE team = $1 AND id = $2",
            team,
            id
        )
        .optional(&mut tx)
        .await?
        .ok_or_else(|| Error::NotFound(format!("{team} has no token with the id {id}.")))?;
        if revoked_at.is_some() {
            return Ok(());
        }
        sql!(
            "UPDATE tokens SET revoked_at = $2 WHERE id = $1",
            id,
            tx.now
        )
        .run(&mut tx)
        .await?;
        Entry::new(
            "token.revoked",
            format!("revoked the token `{name}` of {team}"),
        )
        .team(team)
        .record(&mut tx)
        .await?;
        tx.commit().await
    }

    /// `admin_token` is the operator's token, if the server has one.
    pub async fn actor_for_token(&self, token: &str, admin_token: Option<&str>) -> Result<Actor> {
        // Hashes are compared, so the time taken says nothing about the secret.
        let hash = secrets::hash(token);
        if admin_token.is_some_and(|admin| !admin.is_empty() && secrets::hash(admin) == hash) {
            return Ok(Actor::operator());
        }
        let bearer: Bearer = sql!(
            "SELECT k.id, k.name, k.read_only, k.expires_at, k.last_used_at,
                 t.slug, t.governance, t.platform
             FROM tokens k JOIN teams t ON t.slug = k.team
             WHERE k.hash = $1 AND k.revoked_at IS NULL",
            hash
        )
        .optional(&mut self.read().await?)
        .await?
        .ok_or_else(|| Error::Unauthenticated("The token is unknown or revoked.".to_owned()))?;
        if let Some(end) = bearer.expires_at.filter(|end| *end <= self.now()) {
            let message = format!("The token expired on {}.", words::exact_time(end));
            return Err(Error::Unauthenticated(message));
        }
        if bearer.last_used_at <= Some(clock::before(self.now(), USE_NOTED_EVERY)) {
            sql!(
                "UPDATE tokens SET last_used_at = $2 WHERE id = $1",
                bearer.id,
                self.now()
            )
            .run(&mut self.bookkeeping().await?)
            .await?;
        }
        Ok(Actor {
            identity: Identity::Token(bearer.id),
            name: format!("token {}", bearer.name),
            teams: vec![Membership {
                slug: bearer.slug,
                governance: bearer.governance,
                platform: bearer.platform,
            }],
            admin: false,
            read_only: bearer.read_only,
        })
    }
}
