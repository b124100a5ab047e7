//! The monitors, and what each covers.

use api::{Page, TaskOutcome};
use catalog::monitors::{Monitor, MonitorState, MonitoredTask};
use catalog::{links, words};
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::health::badge;
use crate::parts::layout::{
    Tone, card, chip, fact, facts, heading, link, more, row, rows, team_link, team_links,
};
use crate::parts::text::{isolated, ticks};
use crate::parts::time::ago;
use crate::{Frame, Section};

fn state_chip(monitor: &Monitor) -> Html {
    match (monitor.state, monitor.is_missed()) {
        (MonitorState::Running, _) => chip(Tone::Ok, "✓ Running"),
        (MonitorState::Lost, true) => chip(Tone::Bad, "✕ Not responding"),
        (MonitorState::Lost, false) => chip(Tone::Warn, "! Did not finish"),
        (MonitorState::Stopped, true) => chip(Tone::Bad, "✕ Stopped"),
        (MonitorState::Stopped, false) => chip(Tone::Warn, "! Stopped"),
        (MonitorState::Finished, true) => chip(Tone::Bad, "✕ Overdue"),
        (MonitorState::Finished, false) if monitor.watches => chip(Tone::Ok, "✓ Between runs"),
        (MonitorState::Finished, false) => chip(Tone::Plain, "Ran once"),
    }
}

pub fn list(frame: &Frame, team: Option<&str>, monitors: &Page<Monitor>) -> String {
    let title = team.map_or("Monitors".to_owned(), |team| format!("Monitors of {team}"));
    frame.page(Section::Coverage, &title, || {
        let line = |monitor: &Monitor| {
            let gap = (monitor.without_connection > 0)
                .then(|| format!(", and a connection is missing for {}", monitor.without_connection));
            let main = view! {
                <b>{link(links::monitor(&monitor.id), &monitor.name)}</b>
                <p class="small muted">
                    {words::count(monitor.contracts, "contract")}" of "{words::list(&monitor.owners)}{gap}
                    " · last heard from "{ago(frame, monitor.seen_at)}
                </p>
            };
            row(main.into_html(), state_chip(monitor))
        };
        let none = "No monitor has run in the last 7 days. Start `countersign monitor` where it can reach the data, with the token of the contracts' owner.";
        let lead = "A monitor checks a team's contracts as often as their promises need, and reports here.";
        view! {
            {heading(&title, lead)}
            {team.map(|_| view! { <p class="small">{link(links::MONITORS, "All monitors")}</p> })}
            <div class="card">
                {rows(monitors.items.iter().map(line), none)}
                {more(&links::monitors(team), monitors.next.as_ref())}
            </div>
            <p class="small">{link(links::MONTE_CARLO, "Alerts from Monte Carlo")}</p>
        }
        .into_html()
    })
}

fn task_row(frame: &Frame, task: &MonitoredTask) -> Html {
    let outcome = match task.outcome.as_deref().and_then(TaskOutcome::parse) {
        Some(TaskOutcome::Passed) => "Passed ",
        Some(TaskOutcome::Failed) => "Failed ",
        Some(TaskOutcome::Error) => "Could not be checked ",
        None => "Not checked yet",
    };
    let next = match (&task.held_by, task.unwatched_at, task.due_at) {
        (Some(name), ..) => format!("{} is checking it", isolated(name)).into_html(),
        (_, Some(_), _) => "no monitor covers it".into_html(),
        (.., Some(due)) if due > frame.now => ("next ", ago(frame, due)).into_html(),
        _ => "due now".into_html(),
    };
    let server = (task.server.as_ref()).map(|name| format!(" on {}", isolated(name)));
    let main = view! {
        <b>{link(format!("{}?tab=health", links::contract(&task.contract)), &task.title)}</b>
        <span class="muted">{server}</span>
        <p class="small muted">{outcome}{task.finished_at.map(|at| ago(frame, at))}" · "{next}</p>
    };
    row(main.into_html(), badge(task.health))
}

pub fn page(frame: &Frame, monitor: &Monitor, tasks: &Page<MonitoredTask>) -> String {
    frame.page(Section::Coverage, &monitor.name, || {
        let missed = monitor.is_missed().then(|| view! {
            <p class="banner bad"><span>
                <b>"It was last heard from "{ago(frame, monitor.seen_at)}"."</b>
                " A contract that no other monitor covers does not count as healthy until it is checked again."
            </span></p>
        });
        let gap = (monitor.without_connection > 0).then(|| {
            let text = format!(
                "It lacks a connection to a production server of {}, so it does not check the data there. Its log names them, and `countersign.toml` takes more connections.",
                words::count(monitor.without_connection, "contract")
            );
            view! { <p class="banner warn"><span>{ticks(&text)}</span></p> }
        });
        let about = facts(vec![
            fact("State", state_chip(monitor)),
            fact("Run by", team_link(&monitor.team)),
            fact("Contracts of", team_links(&monitor.owners, "")),
            fact("Started", ago(frame, monitor.started_at)),
            fact("Last heard from", ago(frame, monitor.seen_at)),
            fact("Version", monitor.version.clone()),
        ]);
        let covered = (
            rows(tasks.items.iter().map(|task| task_row(frame, task)), "It covers no contract."),
            more(&links::monitor(&monitor.id), tasks.next.as_ref()),
        );
        view! {
            <div class="heading">
                <div>
                    <p class="crumbs small muted">{link(links::MONITORS, "Monitors")}</p>
                    <h1>{monitor.name.clone()}</h1>
                </div>
            </div>
            {missed}
            {gap}
            <div class="columns">
                <div class="stack">{card(words::count(monitor.contracts, "contract"), covered.into_html())}</div>
                <aside>{card("About", about)}</aside>
            </div>
        }
        .into_html()
    })
}
