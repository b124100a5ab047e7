//! The signed-in person's home, and the first steps of a new installation.

use api::{Page, ProposalState};
use app::pages::home::{HomePage, page, tasks_page};
use axum::Router;
use axum::routing::{get, post};
use catalog::Paging;
use catalog::access::Action;
use catalog::home::{MAX_TASKS, Task, TaskKind};
use catalog::proposals::{OpenQuestion, ProposalFilter};

use super::{Form, PageResult, Visit, paging};
use crate::AppState;

const CONTRACTS_PER_PAGE: usize = 15;
const MAX_PROPOSALS: usize = 5;

pub(super) fn routes() -> Router<AppState> {
    Router::new()
        .route("/home", get(show))
        .route("/home/teams", post(start_team))
}

async fn show(visit: Visit) -> PageResult {
    let Visit { catalog, actor, .. } = &visit;
    if let Some(kind) = TaskKind::parse(visit.query.get("tasks")) {
        let tasks = catalog
            .home()
            .tasks_of_kind(actor, kind, &visit.paging())
            .await?;
        return visit.render(|frame| tasks_page(frame, kind, &tasks)).await;
    }
    let rows = |cursor: &str| paging::by_name(&visit, cursor, CONTRACTS_PER_PAGE);
    let mut data = HomePage {
        first_steps: None,
        questions: catalog
            .proposals()
            .most_urgent_questions(actor, MAX_TASKS)
            .await?,
        tasks: catalog.home().tasks(actor).await?,
        reviews: catalog.home().waiting_reviews(actor).await?,
        readers: Vec::new(),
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
    // Those stand at the top already.
    let asking = data.questions.iter().map(|question| question.proposal);
    let waiting = Vec::from_iter(asking.chain(data.tasks.iter().filter_map(Task::proposal)));
    let sets = Vec::from_iter(data.questions.iter().filter_map(OpenQuestion::whole_set));
    let in_sets: usize = data.questions.iter().map(|own| own.proposals - 1).sum();
    let some = Paging::first(waiting.len() + in_sets + MAX_PROPOSALS + 1);
    let mut proposals = Vec::new();
    for team in &actor.teams {
        let ours = ProposalFilter {
            team: Some(team.slug.clone()),
            state: Some(ProposalState::Open),
            ..ProposalFilter::default()
        };
        let readers = catalog.readers().waiting(actor, &team.slug).await?;
        data.readers.push((team.slug.clone(), readers));
        proposals.extend(catalog.proposals().list(actor, &ours, &some).await?.items);
    }
    proposals.retain(|summary| !waiting.contains(&summary.proposal.number));
    proposals.retain(|summary| {
        summary
            .proposal
            .change_set
            .is_none_or(|own| !sets.contains(&own))
    });
    proposals.sort_by_key(|summary| -summary.proposal.number);
    proposals.dedup_by_key(|summary| summary.proposal.number);
    data.proposals = Paging::first(MAX_PROPOSALS).slice(proposals)?;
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
