//! Where a signed-in person starts: what waits for their teams, and how their data is doing.

use api::{ContractSummary, Page};
use catalog::accounts::FirstSteps;
use catalog::home::{MAX_TASKS, Task, TaskKind};
use catalog::proposals::{OpenQuestion, ProposalSummary};
use catalog::readers::WaitingReaders;
use catalog::{links, words};
use leptos::prelude::*;

use super::contract::status_chip;
use super::first_steps;
use super::inbox::{question_address, question_name, question_summary};
use super::proposals::{open_address, summary_row};
use crate::html::{Html, IntoHtml};
use crate::parts::health::{health_chip, strip};
use crate::parts::layout::{Tone, card, chip, heading, link, more, row, rows};
use crate::parts::live::live;
use crate::parts::text::{isolated, ticks};
use crate::parts::time::deadline;
use crate::{Frame, Section};

pub struct HomePage {
    /// For an admin, until the installation has its first subscriber.
    pub first_steps: Option<FirstSteps>,
    pub questions: Vec<OpenQuestion>,
    pub tasks: Vec<Task>,
    pub reviews: usize,
    /// For each of the visitor's teams.
    pub readers: Vec<(String, WaitingReaders)>,
    /// The open ones that the acting team made or is asked about.
    pub proposals: Page<ProposalSummary>,
    pub owned: Page<ContractSummary>,
    pub read: Page<ContractSummary>,
}

pub fn page(frame: &Frame, data: &HomePage) -> String {
    frame.page(Section::Home, "Home", || {
        let teams = words::list(frame.actor.teams.iter().map(|team| &team.slug));
        let lead = match frame.actor.team() {
            Some(_) => format!("For {teams}."),
            None if frame.actor.admin => "You are in no team yet.".to_owned(),
            None => "You are in no team yet. You can browse the catalog; an admin can add you to one.".to_owned(),
        };
        let is_empty = data.first_steps.as_ref().is_some_and(|steps| steps.contract.is_none());
        let overview = (frame.actor.team().is_some() && !is_empty).then(|| overview(frame, data));
        view! {
            <div class="heading"><div><h1>"Home"</h1><p class="muted">{lead}</p></div></div>
            {data.first_steps.as_ref().map(|steps| first_steps::guide(frame, steps))}
            {(!is_empty).then(|| view! {
                <form class="search" method="get" action="/" role="search" aria-label="Catalog">
                    <input type="search" name="q" placeholder="Search names, fields, meanings" aria-label="Search the catalog" autocomplete="off" />
                </form>
            })}
            <div class="stack" id="ours" data-live="">{overview}</div>
            {live(frame, None)}
        }
        .into_html()
    })
}

fn overview(frame: &Frame, data: &HomePage) -> Html {
    let proposals = (!data.proposals.items.is_empty()).then(|| {
        let list = rows(
            data.proposals
                .items
                .iter()
                .map(|summary| summary_row(frame, summary)),
            "",
        );
        let all = data.proposals.next.as_ref().map(|_| {
            let teams = frame.actor.teams.iter().map(|team| {
                let words = format!("See all proposals of {}", team.slug);
                view! { <p class="more">{link(open_address("team", &team.slug), words)}</p> }
            });
            teams.collect_view()
        });
        card("Open proposals", (list, all).into_html())
    });
    let read = contracts(
        &data.read,
        "read",
        "Nothing yet. Find a contract in the catalog and subscribe, and its health shows here.",
    );
    let owned = contracts(
        &data.owned,
        "owned",
        "None yet. The first starts with “Publish a contract”.",
    );
    view! {
        <section class="card" id="waiting"><h2>"Waiting for us"</h2>{waiting(frame, data)}</section>
        {proposals}
        <div class="columns halves">
            <section class="card" id="read"><h2>"What we read"</h2>{read}</section>
            <section class="card" id="owned"><h2>"Our contracts"</h2>{owned}</section>
        </div>
    }
    .into_html()
}

fn to_do(what: &str, detail: Html, class: &'static str, href: String, verb: &'static str) -> Html {
    let main = view! { <b>{ticks(what)}</b><p class="muted">{detail}</p> };
    row(
        main.into_html(),
        view! { <a class=class href=href>{verb}</a> }.into_html(),
    )
}

fn waiting(frame: &Frame, data: &HomePage) -> Html {
    let questions = data.questions.iter().map(|question| {
        let what = format!(
            "{} needs the answer of {}",
            question_name(question),
            question.team
        );
        let verb = if question.notice_ends_at > frame.now {
            "ends"
        } else {
            "ended"
        };
        let summary = format!("{}. The notice {verb} on ", question_summary(question));
        let detail = (
            ticks(&summary),
            deadline(frame, question.notice_ends_at),
            ".",
        );
        to_do(
            &what,
            detail.into_html(),
            "button primary",
            question_address(question),
            "Review",
        )
    });
    let reviews = (data.reviews > 0).then(|| {
        let count = match data.reviews {
            100.. => "100 or more reviews".to_owned(),
            count => words::count(count, "review"),
        };
        let detail = "Fields that hold personal data, and the subscriptions that read them.";
        to_do(
            &format!("{count} to do"),
            detail.into_html(),
            "button",
            "/governance".to_owned(),
            "Open the queue",
        )
    });
    let mut list = Vec::from_iter(questions);
    list.extend(see_all(
        data.questions.len(),
        "/inbox".to_owned(),
        "proposals to answer",
    ));
    list.extend(reviews);
    for tasks in data.tasks.chunk_by(|a, b| a.kind == b.kind) {
        let kind = tasks[0].kind;
        list.extend(tasks.iter().map(task_row));
        list.extend(see_all(tasks.len(), tasks_address(kind), plural(kind)));
    }
    for (team, waiting) in &data.readers {
        list.extend(reader_rows(team, *waiting));
    }
    rows(
        list,
        "Nothing. Proposals to answer, requests and reviews show here.",
    )
}

fn reader_rows(team: &str, waiting: WaitingReaders) -> impl Iterator<Item = Html> {
    let found = (waiting.to_review > 0).then(|| {
        let count = words::count(waiting.to_review, "discovered reader");
        let detail = "Adopt each, give it a purpose, or mute it.".into_html();
        let what = format!("{count} of {team} to review");
        to_do(
            &what,
            detail,
            "button",
            links::team_readers(team),
            "Open the list",
        )
    });
    let unclaimed = (waiting.unclaimed > 0).then(|| {
        let count = words::count(waiting.unclaimed, "unclaimed reader");
        let what = format!("The contracts of {team} have {count}");
        let detail = "A change that breaks one runs the whole notice.".into_html();
        let href = links::unclaimed_readers("owner", team);
        to_do(&what, detail, "button", href, "See who")
    });
    found.into_iter().chain(unclaimed)
}

/// The row after a list that may go on.
fn see_all(shown: usize, address: String, what: &str) -> Option<Html> {
    (shown == MAX_TASKS).then(|| row(link(address, format!("See all {what}")), ().into_html()))
}

fn tasks_address(kind: TaskKind) -> String {
    format!("/home?tasks={}", kind.as_str())
}

fn plural(kind: TaskKind) -> &'static str {
    match kind {
        TaskKind::Objection => "proposals with an objection",
        TaskKind::Outdated => "proposals to revise",
        TaskKind::Release => "proposals to release",
        TaskKind::Offer => "offers of ownership",
        TaskKind::RejectedField => "rejected fields",
        TaskKind::RejectedAccess => "rejected subscriptions",
        TaskKind::RejectedReader => "rejected readers",
        TaskKind::Request => "change requests",
        TaskKind::Choice => "subscriptions with a field to choose",
        TaskKind::Migration => "subscriptions to migrate",
        TaskKind::Undone => "subscriptions to an undone version",
        TaskKind::Confirmation => "subscriptions to confirm",
    }
}

/// All that waits of one kind.
pub fn tasks_page(frame: &Frame, kind: TaskKind, tasks: &Page<Task>) -> String {
    frame.page(Section::Home, "Waiting for us", || {
        let list = rows(tasks.items.iter().map(task_row), "Nothing is left.");
        view! {
            {heading("Waiting for us", &format!("All {}.", plural(kind)))}
            <div class="card" id="waiting" data-live="">{list}{more(&tasks_address(kind), tasks.next.as_ref())}</div>
            {live(frame, None)}
        }
        .into_html()
    })
}

fn task_row(task: &Task) -> Html {
    let Task {
        title,
        subject,
        team,
        ..
    } = task;
    let contract = links::contract(&task.contract);
    let (name, slug) = (links::encode(subject), links::encode(team));
    let subscription = format!("{contract}/subscribe?name={name}&team={slug}");
    let number = task.number.unwrap_or_default();
    let (what, detail, href, verb) = match task.kind {
        TaskKind::Objection => (
            format!("{} {subject} has an objection from {team}", isolated(title)),
            "It cannot ship until that is settled. Reply, revise it or withdraw it.".to_owned(),
            links::proposal(number),
            "Read it",
        ),
        TaskKind::Outdated => (
            format!("{} {subject} needs a revision", isolated(title)),
            "The contract has changed since it was proposed.".to_owned(),
            links::revision(&task.contract, number),
            "Revise",
        ),
        TaskKind::Release => (
            format!("{} {subject} can be released", isolated(title)),
            "Nothing holds it any more.".to_owned(),
            links::proposal(number),
            "Open it",
        ),
        TaskKind::Undone => (
            format!("“{subject}” is built against an undone version of {title}"),
            "The producer took that version back. Go to the current one, then say so.".to_owned(),
            subscription,
            "Update",
        ),
        TaskKind::Offer => (
            format!("{team} offers {subject} the ownership of {title}"),
            "Nothing moves until you accept.".to_owned(),
            contract,
            "Decide",
        ),
        TaskKind::RejectedField => (
            format!("Governance rejected `{subject}`"),
            format!("Change or remove it in {title}."),
            contract,
            "See why",
        ),
        TaskKind::RejectedAccess => (
            format!("Governance rejected the access of “{subject}” to {title}"),
            "Stop reading its personal data, and end or narrow the subscription.".to_owned(),
            subscription,
            "See why",
        ),
        TaskKind::RejectedReader => (
            format!("Governance rejected the access of {team} to {title}"),
            format!("Revoke what “{subject}” reads, where the data lives."),
            format!(
                "{}&team={slug}&state=rejected",
                links::access_reviews(&task.contract)
            ),
            "See why",
        ),
        TaskKind::Request => (
            format!("{team} asks for a change to {title}"),
            subject.clone(),
            links::request(number),
            "Answer",
        ),
        TaskKind::Choice => (
            format!("Choose what “{subject}” reads of {title}"),
            "One of its fields was removed, or may have been renamed.".to_owned(),
            subscription,
            "Choose",
        ),
        TaskKind::Migration => (
            format!("“{subject}” is built against an old version of {title}"),
            "A breaking change has been released since. Migrate, then say so.".to_owned(),
            subscription,
            "Update",
        ),
        TaskKind::Confirmation => (
            format!("Does “{subject}” still read {title}?"),
            "A subscription is confirmed once a year.".to_owned(),
            format!("{contract}?tab=consumers"),
            "Confirm",
        ),
    };
    to_do(&what, detail.into_html(), "button", href, verb)
}

/// `name` is that of the list's cursor in the address.
fn contracts(page: &Page<ContractSummary>, name: &str, when_empty: &str) -> Html {
    let list = page.items.iter().map(|contract| {
        let notes = format!("{} · {} · {}", contract.version, contract.owner, super::hits::consumers(contract.consumers));
        let main = view! {
            <div class="line">
                <b>{link(links::contract(&contract.id), &contract.title)}</b>
                {status_chip(&contract.status)}
                {contract.proposed_version.as_ref().map(|version| chip(Tone::Warn, format!("{version} proposed")))}
            </div>
            <p class="small muted">{notes}</p>
        };
        let health = &contract.health;
        row(main.into_html(), (strip(&health.recent_runs, 10), health_chip(health)).into_html())
    });
    let next = page.next.as_ref().map(|cursor| {
        view! { <p class="more"><a class="button" href=format!("/home?{name}={cursor}#{name}")>"Next page"</a></p> }
    });
    (rows(list, when_empty), next).into_html()
}
