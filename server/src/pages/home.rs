//! The signed-in person's home, and the first steps of a new installation.

use api::{Page, ProposalState};
use app::pages::home::{HomePage, page};
use axum::Router;
use axum::routing::{get, post};
use catalog::Paging;
use catalog::access::Action;
use catalog::proposals::ProposalFilter;

use super::{Form, PageResult, Visit, paging};
use crate::AppState;

const CONTRACTS_PER_PAGE: usize = 15;
const MOST_PROPOSALS: usize = 5;

pub(super) fn routes() -> Router<AppState> {
    Router::new()
        .route("/home", get(show))
        .route("/home/teams", post(start_team))
}

async fn show(visit: Visit) -> PageResult {
    let Visit { catalog, actor, .. } = &visit;
    let rows = |cursor: &str| paging::by_name(&visit, cursor, CONTRACTS_PER_PAGE);
    let mut data = HomePage {
        first_steps: None,
        questions: catalog.proposals().open_questions(actor).await?,
        tasks: catalog.home().tasks(actor).await?,
        reviews: catalog.home().waiting_reviews(actor).await?,
        proposals: Page {
            items: Vec::new(),
            next: None,
        },
        owned: catalog
            .home()
            .owned_contracts(actor, &rows("owned"))
            .await?,
        read: catalog
            .home()
            .subscribed_contracts(actor, &rows("read"))
            .await?,
    };
    for team in &actor.teams {
        let ours = ProposalFilter {
            team: Some(team.slug.clone()),
            state: Some(ProposalState::Open),
            ..ProposalFilter::default()
        };
        let some = Paging::first(MOST_PROPOSALS);
        let found = catalog.proposals().list(actor, &ours, &some).await?;
        data.proposals.next = data.proposals.next.or(found.next);
        data.proposals.items.extend(found.items);
        // Those stand at the top already.
        let is_waiting = |number: i64| {
            let mut questions = data.questions.iter();
            questions.any(|question| question.proposal == number)
                || data
                    .tasks
                    .iter()
                    .any(|task| task.proposal() == Some(number))
        };
        data.proposals
            .items
            .retain(|summary| !is_waiting(summary.proposal.number));
    }
    let proposals = &mut data.proposals.items;
    proposals.sort_by_key(|summary| -summary.proposal.number);
    proposals.dedup_by_key(|summary| summary.proposal.number);
    if actor.may(Action::Administer) {
        let steps = catalog.accounts().first_steps(actor).await?;
        data.first_steps = steps.subscriber.is_none().then_some(steps);
    }
    visit.render(|frame| page(frame, &data)).await
}

async fn start_team(visit: Visit, form: Form) -> PageResult {
    let slug = form.get("slug").trim().to_owned();
    match visit
        .catalog
        .accounts()
        .start_team(&visit.actor, &slug, form.has("join"))
        .await
    {
        Ok(()) => {
            // Joining a second team must not change the one that the admin acts for.
            if let Some(team) = visit.actor.team() {
                visit.act_for(team).await?;
            }
            visit
                .done("/home", format!("The team `{slug}` is ready."))
                .await
        }
        Err(error) => show(visit.refused(error, form)?).await,
    }
}
