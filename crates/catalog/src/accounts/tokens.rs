//! API tokens. Each acts for one team.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::teams;
use crate::access::{Action, Identity, Membership};
use crate::audit::Entry;
use crate::{Actor, Catalog, Error, Page, Paging, Result, input, secrets};

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Token {
        pub id: i64,
        pub name: String,
        pub read_only: bool,
        #[schema(value_type = String, format = DateTime)]
        pub created_at: Timestamp,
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
}

record! {
    struct Bearer {
        id: i64,
        name: String,
        read_only: bool,
        slug: String,
        governance: bool,
        platform: bool,
    }
}

impl Catalog {
    pub async fn create_token(
        &self,
        actor: &Actor,
        team: &str,
        new: &NewToken,
    ) -> Result<IssuedToken> {
        actor.require(Action::ManageTeam(team))?;
        let name = input::line("name", &new.name, 120)?;
        // The prefix lets secret scanners recognise a leaked token.
        let token = format!("cst_{}", secrets::random()?);
        let mut tx = self.write(actor).await?;
        teams::team(&mut tx, team).await?;
        let id = tx.next_number("tokens").await?;
        sql!(
            "INSERT INTO tokens (id, team, name, hash, read_only, created_at)
             VALUES ($1, $2, $3, $4, $5, $6)",
            id,
            team,
            name,
            secrets::hash(&token),
            new.read_only,
            tx.now
        )
        .run(&mut tx)
        .await?;
        Entry::new(
            "token.created",
            format!("created the token `{name}` for {team}"),
        )
        .team(team)
        .record(&mut tx)
        .await?;
        tx.commit().await?;
        Ok(IssuedToken { id, token })
    }

    pub async fn tokens(&self, actor: &Actor, team: &str, paging: &Paging) -> Result<Page<Token>> {
        actor.require(Action::ManageTeam(team))?;
        let mut store = self.read().await?;
        teams::team(&mut store, team).await?;
        let tokens = sql!(
            "SELECT id, name, read_only, created_at FROM tokens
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
            "SELECT k.id, k.name, k.read_only, t.slug, t.governance, t.platform
             FROM tokens k JOIN teams t ON t.slug = k.team
             WHERE k.hash = $1 AND k.revoked_at IS NULL",
            hash
        )
        .optional(&mut self.read().await?)
        .await?
        .ok_or_else(|| Error::Unauthenticated("The token is unknown or revoked.".to_owned()))?;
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
