//! One incident: what happened, whom it hurt, and what it cost.

use catalog::audit::Event;
use catalog::health::{Incident, IncidentOrigin, IncidentState};
use catalog::{Page, links};
use leptos::prelude::*;

use super::{causes, hours, state_chip};
use crate::parts::form::Form;
use crate::parts::layout::{card, fact, facts, link, more, rows, team_link, team_links};
use crate::parts::live::live;
use crate::parts::time::moment;
use crate::parts::timeline;
use crate::{Frame, Section};

pub fn one(frame: &Frame, incident: &Incident, events: &Page<Event>) -> String {
    let title = format!(
        "{}: {}",
        incident.contract_title,
        incident.cause.label().to_lowercase()
    );
    frame.page(Section::Incidents, &title, || {
        let address = links::incident(incident.id);
        view! {
            <div class="heading" id="title" data-live="">
                <div>
                    <p class="small muted crumbs">{link("/incidents", "Incidents")}{format!(" / Incident {}", incident.id)}</p>
                    <div class="line"><h1 dir="auto">{title.clone()}</h1>{state_chip(incident)}</div>
                    <p class="muted check">{incident.summary.clone()}</p>
                </div>
            </div>
            <div class="columns">
                <section class="card">
                    <h2>"Timeline"</h2>
                    <div id="activity" data-live="">
                        {rows(events.items.iter().map(|event| timeline::event(frame, event, None)), "")}
                        {more(&address, events.next.as_ref())}
                    </div>
                    {timeline::comment_form(frame, format!("{address}/comments"))}
                </section>
                <aside class="stack">
                    <div id="standing" data-live="">{standing(frame, incident)}</div>
                    {incident.may_be_changed_by(&frame.actor).then(|| assessment(frame, incident))}
                </aside>
            </div>
            {live(frame, Some(&incident.contract))}
        }
        .into_any()
    })
}

fn standing(frame: &Frame, incident: &Incident) -> AnyView {
    let health = format!("{}?tab=health", links::contract(&incident.contract));
    let affected = team_links(&incident.teams, "no subscriber");
    let basis = if incident.stated_minutes.is_some() {
        "as stated"
    } else {
        "the time open"
    };
    let mut rows = vec![
        fact("Contract", link(health, &incident.contract_title)),
        fact("Owner", team_link(&incident.owner)),
        fact("Cause", incident.cause.label()),
        fact("Opened", moment(frame, incident.opened_at)),
    ];
    rows.extend(
        incident
            .resolved_at
            .map(|at| fact("Resolved", moment(frame, at))),
    );
    rows.push(fact(
        "Hours lost",
        view! { {hours(incident.hours_lost)}<span class="muted">{format!(" ({basis})")}</span> },
    ));
    rows.push(fact("Affected", affected));
    rows.extend(
        incident
            .reporting_team
            .as_deref()
            .map(|team| fact("Reported by", team_link(team))),
    );
    rows.extend(incident.proposal.map(|number| {
        fact(
            "Release",
            link(links::proposal(number), format!("Proposal {number}")),
        )
    }));
    card("Facts", facts(rows))
}

fn assessment(frame: &Frame, incident: &Incident) -> AnyView {
    let form = Form::new(
        frame,
        format!("{}/assessment", links::incident(incident.id)),
    );
    let stated = incident
        .stated_minutes
        .map(|_| incident.hours_lost.to_string());
    let is_open = incident.state == IncidentState::Open;
    let tone = if incident.origin == IncidentOrigin::Health {
        "button"
    } else {
        "button primary"
    };
    let inputs = view! {
        {form.input("cause", "Cause").value(incident.cause.as_str()).choice(causes())}
        {form.input("hours_lost", "Hours lost").value(stated.unwrap_or_default()).hint("Until you state a figure, the time that it was open counts.").line("text")}
        {form.input("finding", "What you found").area(2)}
        <div class="actions">
            <button class="button">"Save"</button>
            {is_open.then(|| view! { <button class=tone name="resolve" value="true">"Resolve"</button> })}
        </div>
    };
    card("Assess", form.post(inputs.into_any()))
}
