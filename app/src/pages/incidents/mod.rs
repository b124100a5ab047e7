//! The times when a contract let its consumers down, and what they add up to.

mod one;
mod totals;

use catalog::access::Action;
use catalog::health::{
    Incident, IncidentCause, IncidentFilter, IncidentState, IncidentTotals, UnmatchedResult,
};
use catalog::{Page, links, words};
use leptos::prelude::*;

pub use one::one;

use crate::parts::form::{Form, submit};
use crate::parts::layout::{Tone, card, chip, link, more, row, rows, tabs};
use crate::parts::live::live;
use crate::parts::text::{code, ticks};
use crate::parts::time::ago;
use crate::{Frame, Section};

pub struct IncidentsPage {
    pub filter: IncidentFilter,
    pub incidents: Page<Incident>,
    pub totals: IncidentTotals,
    /// Only for those who are signed in.
    pub unmatched: Option<Page<UnmatchedResult>>,
    /// Whether the form for a new incident is shown.
    pub is_reporting: bool,
}

fn address(path: &str, filter: &IncidentFilter) -> String {
    let pairs = [
        ("state", filter.state.map(IncidentState::as_str)),
        ("contract", filter.contract.as_deref()),
        ("owner", filter.owner.as_deref()),
        ("cause", filter.cause.map(IncidentCause::as_str)),
    ];
    let pairs = pairs
        .into_iter()
        .filter_map(|(key, value)| Some(format!("{key}={}", links::encode(value?))));
    let query = pairs.collect::<Vec<_>>().join("&");
    if query.is_empty() {
        path.to_owned()
    } else {
        format!("{path}?{query}")
    }
}

pub fn page(frame: &Frame, data: &IncidentsPage) -> String {
    frame.page(Section::Incidents, "Incidents", || {
        let filter = &data.filter;
        let states = [(None, "All"), (Some(IncidentState::Open), "Open"), (Some(IncidentState::Resolved), "Resolved")];
        let states = states.map(|(state, label)| {
            (address("/incidents", &IncidentFilter { state, ..filter.clone() }), label.to_owned(), state == filter.state)
        });
        let narrowed = [filter.contract.as_deref(), filter.owner.as_deref(), filter.cause.map(IncidentCause::label)];
        let narrowed = words::list(narrowed.into_iter().flatten());
        let narrowed = (!narrowed.is_empty()).then(|| view! { <p class="muted">"Only "<b>{narrowed}</b>". "{link("/incidents", "Show all")}</p> });
        let form = report_form(frame, data);
        let report = (form.is_none() && frame.actor.may(Action::Comment)).then(|| {
            let joint = if address("", filter).is_empty() { '?' } else { '&' };
            view! { <a class="button primary" href=format!("{}{joint}report=", address("/incidents", filter))>"Report an incident"</a> }
        });
        let list = data.incidents.items.iter().map(|incident| incident_row(frame, incident));
        view! {
            <div class="heading">
                <div>
                    <h1>"Incidents"</h1>
                    <p class="muted">"One opens when a check fails or data is late, and resolves when the contract recovers."</p>
                </div>
                <div class="actions"><a class="button" href=address("/incidents.csv", filter)>"Export CSV"</a>{report}</div>
            </div>
            {form}
            <div class="stack" id="incidents" data-live="">
                {totals::headline(&data.totals)}
                <div class="columns even">
                    <div class="stack">
                        {tabs(states)}
                        <div class="card">
                            {narrowed}
                            {rows(list, "No incidents here. They come from the results that checks send in, or from a team's report.")}
                            {more(&address("/incidents", filter), data.incidents.next.as_ref())}
                        </div>
                        {data.unmatched.as_ref().and_then(|unmatched| unmatched_card(frame, unmatched))}
                    </div>
                    <aside class="stack">{totals::cards(&data.totals)}</aside>
                </div>
            </div>
            {live(frame, None)}
        }
        .into_any()
    })
}

fn state_chip(incident: &Incident) -> AnyView {
    match incident.state {
        IncidentState::Resolved => chip(Tone::Ok, "✓ Resolved"),
        IncidentState::Open => chip(Tone::Bad, "✕ Open"),
    }
}

/// `2.5`, `1,204`.
fn hours(hours: f64) -> String {
    if hours >= 100.0 {
        words::grouped(hours.round() as i64)
    } else {
        ((hours * 10.0).round() / 10.0).to_string()
    }
}

fn causes() -> Vec<(String, String)> {
    IncidentCause::ALL
        .map(|cause| (cause.as_str().to_owned(), cause.label().to_owned()))
        .to_vec()
}

fn incident_row(frame: &Frame, incident: &Incident) -> AnyView {
    let title = format!(
        "{}: {}",
        incident.contract_title,
        incident.cause.label().to_lowercase()
    );
    let main = view! {
        <b>{link(links::incident(incident.id), title)}</b>
        <p class="check">{incident.summary.clone()}</p>
        <p class="small muted">
            {format!("{} · opened ", incident.owner)}
            {ago(frame, incident.opened_at)}
            {format!(" · {} h lost", hours(incident.hours_lost))}
            {(!incident.teams.is_empty()).then(|| format!(" · {} affected", words::count(incident.teams.len(), "team")))}
        </p>
    };
    row(main.into_any(), state_chip(incident))
}

fn report_form(frame: &Frame, data: &IncidentsPage) -> Option<AnyView> {
    let form = Form::new(frame, "/incidents");
    if !(form.came_back() || (data.is_reporting && frame.actor.may(Action::Comment))) {
        return None;
    }
    let inputs = view! {
        {form.input("summary", "What is wrong").required().hint("The owner and every subscriber are told.").line("text")}
        <div class="abreast">
            {form.input("contract", "Contract id").value(data.filter.contract.clone().unwrap_or_default()).required().line("text")}
            {form.input("cause", "Cause").choice(causes())}
            {form.input("opened_at", "Since (UTC), if not just now").line("datetime-local")}
        </div>
        {submit("primary", "Open the incident")}
    };
    Some(card("Report an incident", form.post(inputs.into_any())))
}

fn unmatched_card(frame: &Frame, unmatched: &Page<UnmatchedResult>) -> Option<AnyView> {
    let stray = |result: &UnmatchedResult| {
        let main = view! {
            <p class="check">{code(&result.name)}" "{ticks(&result.reason)}</p>
            <p class="small muted">{format!("{} from {}, ", result.source, result.team)}{ago(frame, result.seen_at)}</p>
        };
        row(main.into_any(), ().into_any())
    };
    let rest = unmatched.next.as_ref().map(|_| {
        view! { <p class="small muted">{ticks("There are more. `GET /api/v1/results/unmatched` lists them all.")}</p> }
    });
    let content = (rows(unmatched.items.iter().map(stray), ""), rest).into_any();
    (!unmatched.items.is_empty()).then(|| card("Results that matched no contract", content))
}
