//! One incident: what happened, whom it hurt, and what it cost.

use api::Page;
use catalog::audit::Event;
use catalog::health::{Cause, Ending, Incident};
use catalog::links;
use leptos::prelude::*;

use super::{duration, forms, hours, state_chip};
use crate::html::{Html, IntoHtml};
use crate::parts::form::Form;
use crate::parts::layout::{
    Tone, card, chip, fact, facts, link, more, more_of, row, rows, team_link, team_links,
};
use crate::parts::live::live;
use crate::parts::time::{ago, moment};
use crate::parts::timeline;
use crate::{Frame, Section};

/// `others` are those that it could be merged with.
pub fn one(
    frame: &Frame,
    incident: &Incident,
    causes: &Page<Cause>,
    events: &Page<Event>,
    others: &[Incident],
) -> String {
    let title = format!(
        "{}: {}",
        incident.contract_title,
        incident.cause.label().to_lowercase()
    );
    frame.page(Section::Incidents, &title, || {
        let address = links::incident(incident.id);
        let comments = format!("{address}/comments");
        let takes_comments = incident.merged_into.is_none() || Form::new(frame, &comments).came_back();
        view! {
            <div class="heading" id="title" data-live="">
                <div>
                    <p class="small muted crumbs">{link("/incidents", "Incidents")}{format!(" / Incident {}", incident.id)}</p>
                    <div class="line"><h1 dir="auto">{title.clone()}</h1>{state_chip(incident)}</div>
                    <p class="muted check">{incident.summary.clone()}</p>
                </div>
            </div>
            <div id="merged" data-live="">{incident.merged_into.map(where_it_went)}</div>
            <div class="columns">
                <div class="stack">
                    <div id="causes" data-live="">{cause_list(frame, incident, causes)}</div>
                    <section class="card">
                        <h2>"Timeline"</h2>
                        <div id="activity" data-live="">
                            {rows(events.items.iter().map(|event| timeline::event(frame, event, None)), "")}
                            {more(&address, events.next.as_ref())}
                        </div>
                        {takes_comments.then(|| timeline::comment_form(frame, comments))}
                    </section>
                </div>
                <aside class="stack">
                    <div id="standing" data-live="">{standing(frame, incident)}</div>
                    {forms::assessment(frame, incident)}
                    {forms::merge(frame, incident, others)}
                </aside>
            </div>
            {live(frame, Some(&incident.contract))}
        }
        .into_html()
    })
}

fn cause_list(frame: &Frame, incident: &Incident, causes: &Page<Cause>) -> Option<Html> {
    let cause_row = |cause: &Cause| {
        let state = match (cause.ending, incident.resolved_at) {
            (Some(Ending::Passed), _) => chip(Tone::Ok, "✓ Passed"),
            (Some(Ending::Retired), _) => chip(Tone::Plain, "Retired"),
            (None, None) => chip(Tone::Bad, "✕ Open"),
            (None, Some(_)) => chip(Tone::Plain, "? Not seen to pass"),
        };
        let end = cause
            .ended_at
            .map(|at| view! { ", ended "{ago(frame, at)} });
        let main = view! {
            <p class="check">{cause.describe()}</p>
            <p class="small muted">"Began "{ago(frame, cause.opened_at)}{end}</p>
        };
        row(main.into_html(), state)
    };
    let further = more_of(
        &links::incident(incident.id),
        "causes",
        causes.next.as_ref(),
    );
    let content = (rows(causes.items.iter().map(cause_row), ""), further);
    (!causes.items.is_empty()).then(|| card("Causes", content.into_html()))
}

fn standing(frame: &Frame, incident: &Incident) -> Html {
    let health = format!("{}?tab=health", links::contract(&incident.contract));
    let affected = team_links(&incident.teams, "no subscriber");
    let mut rows = vec![
        fact("Contract", link(health, &incident.contract_title)),
        fact("Owner", team_link(&incident.owner)),
        fact("Cause", incident.cause.label()),
        fact("Opened", moment(frame, incident.opened_at)),
    ];
    // The end and the cost of a merged one are those of the incident that it went into.
    if incident.merged_into.is_none() {
        let end = incident.resolved_at.map(|at| moment(frame, at));
        rows.extend(end.map(|end| fact("Resolved", end)));
        rows.push(fact("Duration", duration(frame, incident)));
        rows.push(match incident.hours_lost_stated {
            true => fact("Hours lost", hours(incident.hours_lost)),
            false => fact(
                "Hours lost",
                view! { <span class="muted">"not stated"</span> },
            ),
        });
    }
    rows.push(fact("Affected", affected));
    let reporters = incident.reporters();
    rows.extend((!reporters.is_empty()).then(|| fact("Reported by", team_links(&reporters, ""))));
    if !incident.merged_from.is_empty() {
        let numbers = incident.merged_from.iter().enumerate();
        let all =
            numbers.map(|(place, number)| ((place > 0).then_some(", "), incident_link(*number)));
        rows.push(fact("Includes", all.collect_view()));
    }
    rows.extend(incident.proposal.map(|number| {
        fact(
            "Release",
            link(links::proposal(number), format!("Proposal {number}")),
        )
    }));
    card("Facts", facts(rows))
}

fn incident_link(number: i64) -> Html {
    link(links::incident(number), format!("incident {number}"))
}

fn where_it_went(number: i64) -> Html {
    view! {
        <p class="banner plain">
            <span><b>"This was merged into "{incident_link(number)}"."</b>" It counts there, and the timeline goes on there."</span>
        </p>
    }
    .into_html()
}
