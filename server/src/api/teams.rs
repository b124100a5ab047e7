//! Teams and their tokens.

use axum::http::StatusCode;
use catalog::access::Membership;
use catalog::accounts::{IssuedToken, NewTeam, NewToken, Team, Token};
use catalog::{Page, Paging};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::caller::Caller;
use super::input::{Json, Path, Query};
use super::{Result, Routes};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(whoami))
        .routes(routes!(list_teams, create_team))
        .routes(routes!(get_team))
        .routes(routes!(list_tokens, create_token))
        .routes(routes!(revoke_token))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct TeamPath {
    /// The team's slug.
    pub(super) slug: String,
}

#[derive(Serialize, ToSchema)]
struct Bearer {
    /// How the audit log names the token.
    name: String,
    /// Null for the admin token.
    team: Option<Membership>,
    admin: bool,
    read_only: bool,
}

/// See who the token acts for
#[utoipa::path(get, path = "/whoami", tag = "About", responses(
    (status = 200, description = "The token is valid.", body = Bearer),
))]
async fn whoami(Caller { actor, .. }: Caller) -> Json<Bearer> {
    Json(Bearer {
        name: actor.name,
        team: actor.teams.into_iter().next(),
        admin: actor.admin,
        read_only: actor.read_only,
    })
}

/// List the teams
#[utoipa::path(get, path = "/teams", tag = "Teams", params(Paging), responses(
    (status = 200, description = "In the order of their slugs.", body = Page<Team>),
))]
async fn list_teams(
    Caller { catalog, actor, .. }: Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Team>>> {
    Ok(Json(catalog.teams(&actor, &paging).await?))
}

/// Create a team
///
/// For an admin.
#[utoipa::path(post, path = "/teams", tag = "Teams", request_body = NewTeam, responses(
    (status = 201, description = "Created.", body = Team),
    (status = 409, description = "The slug is taken."),
))]
async fn create_team(
    Caller { catalog, actor, .. }: Caller,
    Json(new): Json<NewTeam>,
) -> Result<(StatusCode, Json<Team>)> {
    let team = catalog.create_team(&actor, &new).await?;
    Ok((StatusCode::CREATED, Json(team)))
}

/// Get a team
#[utoipa::path(get, path = "/teams/{slug}", tag = "Teams", params(TeamPath), responses(
    (status = 200, description = "The team.", body = Team),
))]
async fn get_team(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<TeamPath>,
) -> Result<Json<Team>> {
    Ok(Json(catalog.team(&actor, &path.slug).await?))
}

/// List a team's tokens
#[utoipa::path(get, path = "/teams/{slug}/tokens", tag = "Teams", params(TeamPath, Paging), responses(
    (status = 200, description = "Their names, never the secrets.", body = Page<Token>),
    (status = 403, description = "Only the team or an admin sees them."),
))]
async fn list_tokens(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<TeamPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Token>>> {
    Ok(Json(catalog.tokens(&actor, &path.slug, &paging).await?))
}

/// Create a token
///
/// For the team or an admin.
#[utoipa::path(post, path = "/teams/{slug}/tokens", tag = "Teams", params(TeamPath), request_body = NewToken, responses(
    (status = 201, description = "The token, shown this once.", body = IssuedToken),
))]
async fn create_token(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<TeamPath>,
    Json(new): Json<NewToken>,
) -> Result<(StatusCode, Json<IssuedToken>)> {
    let token = catalog.create_token(&actor, &path.slug, &new).await?;
    Ok((StatusCode::CREATED, Json(token)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct TokenPath {
    /// The team's slug.
    slug: String,
    /// The token's id.
    id: i64,
}

/// Revoke a token
#[utoipa::path(delete, path = "/teams/{slug}/tokens/{id}", tag = "Teams", params(TokenPath), responses(
    (status = 204, description = "It no longer works."),
))]
async fn revoke_token(
    Caller { catalog, actor, .. }: Caller,
    Path(path): Path<TokenPath>,
) -> Result<StatusCode> {
    catalog.revoke_token(&actor, &path.slug, path.id).await?;
    Ok(StatusCode::NO_CONTENT)
}
