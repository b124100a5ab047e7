//! Teams, their members and their tokens.

use api::ProposalState;
use app::pages::team::TeamPage;
use app::pages::{team, teams};
use axum::Router;
use axum::extract::Path;
use axum::routing::{get, post};
use catalog::access::Action;
use catalog::accounts::{IssuedToken, NewTeam, NewToken};
use catalog::contracts::ContractFilter;
use catalog::proposals::ProposalFilter;
use catalog::subscriptions::SubscriptionFilter;
use catalog::{Paging, Result, links};

use super::{Form, PageResult, Visit};
use crate::AppState;

pub(super) fn routes() -> Router<AppState> {
    Router::new()
        .route("/teams", get(list).post(create))
        .route(
            "/teams/{slug}",
            get(async |visit, Path(slug): Path<String>| show(visit, &slug, None).await),
        )
        .route("/teams/{slug}/members", post(add_member))
        .route("/teams/{slug}/members/{person}/remove", post(remove_member))
        .route("/teams/{slug}/tokens", post(create_token))
        .route("/teams/{slug}/tokens/{id}/revoke", post(revoke_token))
}

async fn list(visit: Visit) -> PageResult {
    let search = visit.query.get("q").to_owned();
    let all = visit
        .catalog
        .accounts()
        .find_teams(&visit.actor, &search, &visit.paging())
        .await?;
    visit
        .render(|frame| teams::page(frame, &search, &all))
        .await
}

async fn create(visit: Visit, form: Form) -> PageResult {
    let new = NewTeam {
        slug: form.get("slug").to_owned(),
        name: form.get("name").to_owned(),
        governance: form.has("governance"),
        platform: form.has("platform"),
    };
    match visit
        .catalog
        .accounts()
        .create_team(&visit.actor, &new)
        .await
    {
        Ok(team) => {
            visit
                .done(
                    &links::team(&team.slug),
                    "The team is created. Add its members next.",
                )
                .await
        }
        Err(error) => list(visit.refused(error, form)?).await,
    }
}

async fn show(visit: Visit, slug: &str, new_token: Option<String>) -> PageResult {
    let Visit { catalog, actor, .. } = &visit;
    let own = Some(slug.to_owned());
    let (some, all) = (Paging::first(50), Paging::first(1000));
    let offers = Paging {
        cursor: visit.query.optional("offers"),
        ..Paging::first(50)
    };
    let owned = ContractFilter {
        owner: own.clone(),
        ..ContractFilter::default()
    };
    let offered = ContractFilter {
        offered_to: own.clone(),
        ..ContractFilter::default()
    };
    let open = ProposalFilter {
        team: own,
        state: Some(ProposalState::Open),
        ..ProposalFilter::default()
    };
    let reads = SubscriptionFilter {
        contract: None,
        team: Some(slug),
    };
    let mut data = TeamPage {
        team: catalog.accounts().team(actor, slug).await?,
        contracts: catalog.contracts().list(actor, &owned, &some).await?,
        offered: catalog.contracts().list(actor, &offered, &offers).await?,
        subscriptions: catalog
            .subscriptions()
            .list(actor, reads, &visit.paging())
            .await?,
        proposals: catalog.proposals().list(actor, &open, &some).await?,
        members: None,
        tokens: None,
        readers_to_review: None,
        new_token,
    };
    if actor.may(Action::ReadInternal) {
        data.readers_to_review = Some(catalog.readers().waiting(actor, slug).await?.to_review);
        data.members = Some(
            catalog
                .accounts()
                .people(actor, Some(slug), &all)
                .await?
                .items,
        );
    }
    if actor.may(Action::ManageTeam(slug)) {
        data.tokens = Some(catalog.accounts().tokens(actor, slug, &all).await?.items);
    }
    visit.render(|frame| team::page(frame, &data)).await
}

async fn finish(visit: Visit, slug: &str, form: Form, outcome: Result<&str>) -> PageResult {
    match outcome {
        Ok(message) => visit.done(&links::team(slug), message).await,
        Err(error) => show(visit.refused(error, form)?, slug, None).await,
    }
}

async fn add_member(visit: Visit, Path(slug): Path<String>, form: Form) -> PageResult {
    let outcome = visit
        .catalog
        .accounts()
        .add_member(&visit.actor, &slug, form.get("email"))
        .await;
    finish(visit, &slug, form, outcome.map(|()| "The member is added.")).await
}

async fn remove_member(
    visit: Visit,
    Path((slug, person)): Path<(String, i64)>,
    form: Form,
) -> PageResult {
    let outcome = visit
        .catalog
        .accounts()
        .remove_member(&visit.actor, &slug, person)
        .await;
    finish(
        visit,
        &slug,
        form,
        outcome.map(|()| "The member is removed."),
    )
    .await
}

async fn issue_token(visit: &Visit, slug: &str, form: &Form) -> Result<IssuedToken> {
    let new = NewToken {
        name: form.get("name").to_owned(),
        read_only: form.has("read_only"),
    };
    // Reloading the page that shows a new token sends its form again.
    let existing = visit
        .catalog
        .accounts()
        .tokens(&visit.actor, slug, &Paging::first(1000))
        .await?;
    if existing
        .items
        .iter()
        .any(|token| token.name == new.name.trim())
    {
        let message = "The team has a token of this name. Choose another, or revoke that one.";
        return Err(catalog::Error::invalid("name", message));
    }
    let days: Option<u16> = form.parsed("days", "a number of days")?;
    let end = days
        .map(|days| visit.catalog.now() + jiff::SignedDuration::from_hours(24 * i64::from(days)));
    visit
        .catalog
        .accounts()
        .create_token(&visit.actor, slug, &new, end)
        .await
}

/// Answers with the page itself, since a redirect would have to store the token on the way.
async fn create_token(visit: Visit, Path(slug): Path<String>, form: Form) -> PageResult {
    match issue_token(&visit, &slug, &form).await {
        Ok(issued) => show(visit, &slug, Some(issued.token)).await,
        Err(error) => finish(visit, &slug, form, Err(error)).await,
    }
}

async fn revoke_token(
    visit: Visit,
    Path((slug, id)): Path<(String, i64)>,
    form: Form,
) -> PageResult {
    let outcome = visit
        .catalog
        .accounts()
        .revoke_token(&visit.actor, &slug, id)
        .await;
    finish(
        visit,
        &slug,
        form,
        outcome.map(|()| "The token no longer works."),
    )
    .await
}
