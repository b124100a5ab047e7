//! The times when a contract let its consumers down, and what they add up to.

mod chart;
mod forms;
mod one;
mod totals;

use api::{Page, UnmatchedResult};
use catalog::access::Action;
use catalog::health::{Incident, IncidentCause, IncidentFilter, IncidentState, IncidentTotals};
use catalog::{links, words};
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};

pub use one::one;

use crate::parts::layout::{Tone, card, chip, link, more, row, rows, tabs};
use crate::parts::live::live;
use crate::parts::text::{code, ticks};
use crate::parts::time::{ago, span};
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
    let months = filter
        .months
        .filter(|months| *months != IncidentFilter::REPORTED_MONTHS)
        .map(|months| months.to_string());
    let pairs = [
        ("state", filter.state.map(IncidentState::as_str)),
        ("contract", filter.contract.as_deref()),
        ("owner", filter.owner.as_deref()),
        ("cause", filter.cause.map(IncidentCause::as_str)),
        ("months", months.as_deref()),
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
        let form = forms::report(frame, data);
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
                {tabs(states)}
                {scope(filter)}
                {open_from_before(data)}
                {totals::headline(&data.totals, filter)}
                {chart::months(&data.totals)}
                <div class="columns even">
                    <div class="stack">
                        <div class="card">
                            {rows(list, "No incidents here. They come from the results that checks send in, or from a team's report.")}
                            {more(&address("/incidents", filter), data.incidents.next.as_ref())}
                        </div>
                        {data.unmatched.as_ref().and_then(|unmatched| unmatched_card(frame, unmatched))}
                    </div>
                    <aside class="stack">{totals::cards(&data.totals, filter)}</aside>
                </div>
            </div>
            {live(frame, None)}
        }
        .into_html()
    })
}

/// `12 months`, or `all time`.
fn period(months: Option<u32>) -> String {
    match months {
        None | Some(0) => "all time".to_owned(),
        Some(months) => words::count(months as usize, "month"),
    }
}

/// What everything below it is about: the list, the figures and the export.
fn scope(filter: &IncidentFilter) -> Html {
    let narrowed = [
        filter.contract.as_deref(),
        filter.owner.as_deref(),
        filter.cause.map(IncidentCause::label),
    ];
    let narrowed = words::list(narrowed.into_iter().flatten());
    let wider = IncidentFilter {
        state: filter.state,
        months: filter.months,
        ..IncidentFilter::default()
    };
    let narrowed = (!narrowed.is_empty()).then(|| {
        view! { <p class="muted">"Only "<b>{narrowed}</b>". "{link(address("/incidents", &wider), "Show all")}</p> }
    });
    let periods = [3, 12, 24, 0].map(Some).map(|months| {
        let href = address("/incidents", &IncidentFilter { months, ..filter.clone() });
        view! { <a href=href aria-current=(months == filter.months).then_some("true")>{period(months)}</a> }
    });
    view! { <div class="line"><nav class="periods" aria-label="Period">{periods}</nav>{narrowed}</div> }.into_html()
}

/// The period must not hide what is still going on.
fn open_from_before(data: &IncidentsPage) -> Option<Html> {
    let count = data.totals.open_from_before;
    let ever = IncidentFilter {
        state: Some(IncidentState::Open),
        months: Some(0),
        ..data.filter.clone()
    };
    (count > 0).then(|| {
        let words = format!("{} began before this period. ", words::count(count, "open incident"));
        view! { <p class="banner warn"><span>{words}{link(address("/incidents", &ever), "See all that are open")}</span></p> }.into_html()
    })
}

fn state_chip(incident: &Incident) -> Html {
    match incident.state {
        IncidentState::Resolved => chip(Tone::Ok, "✓ Resolved"),
        IncidentState::Open => chip(Tone::Bad, "✕ Open"),
        IncidentState::Merged => chip(Tone::Plain, "Merged"),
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

fn duration(frame: &Frame, incident: &Incident) -> String {
    span(
        incident.opened_at,
        incident.resolved_at.unwrap_or(frame.now),
    )
}

/// A month such as `2027-03`, in a format of `strftime`.
fn month_as(name: &str, format: &str) -> String {
    let first = format!("{name}-01").parse::<jiff::civil::Date>();
    first.map_or(name.to_owned(), |first| first.strftime(format).to_string())
}

fn incident_row(frame: &Frame, incident: &Incident) -> Html {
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
            {incident.resolved_at.map(|_| format!(" · lasted {}", duration(frame, incident)))}
            {if incident.hours_lost_stated { format!(" · {} h lost", hours(incident.hours_lost)) } else { " · hours lost not stated".to_owned() }}
            {(!incident.teams.is_empty()).then(|| format!(" · {} affected", words::count(incident.teams.len(), "team")))}
        </p>
    };
    row(main.into_html(), state_chip(incident))
}

fn unmatched_card(frame: &Frame, unmatched: &Page<UnmatchedResult>) -> Option<Html> {
    let stray = |result: &UnmatchedResult| {
        let main = view! {
            <p class="check">{code(&result.name)}" "{ticks(&result.reason)}</p>
            <p class="small muted">{format!("{} from {}, ", result.source, result.team)}{ago(frame, result.seen_at)}</p>
        };
        row(main.into_html(), ().into_html())
    };
    let rest = unmatched.next.as_ref().map(|_| {
        view! { <p class="small muted">{ticks("There are more. `GET /api/v1/results/unmatched` lists them all.")}</p> }
    });
    let content = (rows(unmatched.items.iter().map(stray), ""), rest).into_html();
    (!unmatched.items.is_empty()).then(|| card("Results that matched no contract", content))
}
