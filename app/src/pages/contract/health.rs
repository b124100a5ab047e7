//! The evidence behind a contract's health.

use api::{HealthState, Page, Run};
use catalog::access::Action;
use catalog::health::{CheckResult, IncidentOrigin, Severity};
use catalog::{links, words};
use leptos::prelude::*;

use super::{ContractPage, Tab, objects, promises};
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, confirmed_button, submit};
use crate::parts::health::badge;
use crate::parts::layout::{Tone, card, chip, link, more, row, rows};
use crate::parts::text::{code, ticks};
use crate::parts::time::ago;

const CHECKS_PER_PAGE: usize = 25;

/// `skipped` checks come before those that are shown.
pub(super) fn tab(
    frame: &Frame,
    data: &ContractPage,
    runs: &Page<Run>,
    skipped: usize,
    skipped_objects: usize,
) -> Html {
    let none = format!(
        "No check has reported in the last {}, so nothing shows that the promises hold. The owner \
         sends results with `countersign check --report` or `countersign report`.",
        data.health.settings.result_lifetime
    );
    let shown = data.checks.iter().skip(skipped).take(CHECKS_PER_PAGE);
    let next = skipped.saturating_add(CHECKS_PER_PAGE);
    let further = (next < data.checks.len()).then(|| {
        let href = format!("{}&from={next}", data.tab_address("health"));
        view! { <p class="more"><a class="button" href=href>{words::count(data.checks.len() - next, "more check")}</a></p> }
    });
    let checks = (
        rows(shown.map(|check| check_row(frame, data, check)), &none),
        further,
    );
    let monitors = frame.actor.is_signed_in().then(|| {
        let owner = &data.summary.owner;
        view! { <p class="small">{link(links::monitors(Some(owner)), format!("Monitors of {owner}"))}</p> }
    });
    let history = (
        monitors,
        rows(runs.items.iter().map(|run| run_row(frame, run)), ""),
        more(&data.tab_address("health"), runs.next.as_ref()),
    );
    (
        objects::list(frame, data, skipped_objects),
        promises::table(frame, data),
        promises::history(frame, data),
        card("Checks", checks.into_html()),
        (!runs.items.is_empty()).then(|| card("Runs", history.into_html())),
    )
        .into_html()
}

pub(super) fn rows_of(count: i64) -> String {
    format!(
        "{} row{}",
        words::grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

/// For a result that speaks for less than all the data.
fn part_in_words(part: &str) -> String {
    match part {
        "window" => "partial: recent rows only".to_owned(),
        "schema" => "partial: schema only".to_owned(),
        "alert" => "an alert".to_owned(),
        "drift" => "an unannounced change".to_owned(),
        filter => format!("partial: some rows only ({filter})"),
    }
}

fn check_row(frame: &Frame, data: &ContractPage, check: &CheckResult) -> Html {
    let outcome = match (check.passed, check.severity) {
        _ if check.expired => chip(Tone::Plain, "? Stopped reporting"),
        (Some(true), _) => chip(Tone::Ok, "✓ Passed"),
        (Some(false), Severity::Error) => chip(Tone::Bad, "✕ Failed"),
        (Some(false), Severity::Warning) => chip(Tone::Warn, "! Warning"),
        (None, _) => chip(Tone::Plain, "? Not run"),
    };
    let at_fault = check
        .failed_rows
        .filter(|rows| *rows > 0)
        .map(|rows| format!("{} at fault · ", rows_of(rows)));
    let server = check.server.as_ref().map(|server| format!(" on {server}"));
    let main = view! {
        <p class="check">{if check.is_drift() { ticks(&check.name) } else { check.name.clone().into_html() }}" "{check.path.as_deref().map(code)}</p>
        <p class="small muted">
            {format!("{}{}{}, ", at_fault.unwrap_or_default(), check.source, server.unwrap_or_default())}
            {ago(frame, check.checked_at)}
            {check.part.as_deref().map(|part| format!(" · {}", part_in_words(part)))}
        </p>
    };
    let may_retire =
        check.passed != Some(true) && frame.actor.may(Action::Publish(&data.summary.owner));
    let retire = may_retire.then(|| {
        confirmed_button(
            format!("{}/checks/{}/retire", data.address(), check.id),
            "Retire",
            "It stops counting towards health, until it reports again.",
        )
    });
    row(main.into_html(), (retire, outcome).into_html())
}

fn run_row(frame: &Frame, run: &Run) -> Html {
    let server = run.server.as_ref().map(|server| format!(" on {server}"));
    let mut facts = vec![format!("{}{}", run.source, server.unwrap_or_default())];
    facts.extend(run.object.clone());
    facts.extend(run.part.as_deref().map(part_in_words));
    facts.extend(
        (run.passed + run.failed > 0)
            .then(|| format!("{} passed, {} failed", run.passed, run.failed)),
    );
    facts.extend(run.rows.map(rows_of));
    facts.extend(
        run.error
            .as_ref()
            .map(|_| "could not reach the data".to_owned()),
    );
    let main = view! { {ago(frame, run.checked_at)}<span class="muted">{format!(" · {}", facts.join(" · "))}</span> };
    let end = (
        (!run.production).then(|| chip(Tone::Plain, "Not production")),
        badge(run.outcome),
    );
    row(main.into_html(), end.into_html())
}

/// What a visitor must know before trusting the data.
pub(super) fn banners(frame: &Frame, data: &ContractPage) -> Vec<Html> {
    let banner = |class: &str, content: Html| {
        view! { <p class=format!("banner {class}")><span>{content}</span></p> }.into_html()
    };
    let mut banners = Vec::new();
    for incident in &data.open_incidents {
        let content = view! {
            <b>"An incident opened "{ago(frame, incident.opened_at)}"."</b>
            {format!(" {} ", incident.summary)}
            {link(links::incident(incident.id), "See the incident")}
        };
        banners.push(banner("bad", content.into_html()));
    }
    if data.has_more_incidents {
        let id = links::encode(&data.summary.id);
        let all = format!("/incidents?contract={id}&state=open&months=0");
        let content =
            view! { <b>"More incidents are open."</b>" "{link(all, "See all incidents")} };
        banners.push(banner("bad", content.into_html()));
    }
    // An incident of its health has said it already, and a contract that nobody checks has no one cause.
    let is_said = |state: HealthState| {
        let mut incidents = data.open_incidents.iter();
        state.is_bad() && incidents.any(|incident| incident.origin == IncidentOrigin::Health)
    };
    let reason = data
        .health
        .reason
        .as_ref()
        .filter(|_| data.summary.health.checked_at.is_some());
    if let Some(reason) = reason.filter(|reason| !is_said(reason.state)) {
        let lead = match reason.state {
            HealthState::Unknown => "Its health is not known.".to_owned(),
            state => format!("It is {}.", state.as_str()),
        };
        let text = match data.health.subjects.len() {
            1 => reason.message.clone(),
            _ => reason.describe(),
        };
        // A driver's message may name hosts and users.
        let error = reason.error.as_ref().filter(|_| frame.actor.is_signed_in());
        let details = (!matches!(data.tab, Tab::Health { .. }))
            .then(|| link(data.tab_address("health"), "See the evidence"));
        let content = view! { <b>{lead}</b>" "{ticks(&text)}{error.map(|error| format!(" {error}"))}" "{details} };
        banners.push(banner("warn", content.into_html()));
    }
    if !data.health.unwell_upstream.is_empty() {
        let unwell = data.health.unwell_upstream.iter().map(|upstream| {
            let href = format!("{}?tab=health", links::contract(&upstream.id));
            view! { " "{link(href, &upstream.title)}{format!(" is {}.", upstream.health.as_str())} }
        });
        banners.push(banner(
            "warn",
            view! { <b>"Something upstream is unwell."</b>{unwell.collect_view()} }.into_html(),
        ));
    }
    banners
}

pub(super) fn settings(frame: &Frame, data: &ContractPage) -> Html {
    let settings = &data.health.settings;
    let form = Form::new(frame, format!("{}/health/settings", data.address()));
    let lifetime = form
        .input("result_lifetime", "A result counts for")
        .value(&settings.result_lifetime)
        .required()
        .hint("After that it is no evidence any more. Choose somewhat more than the time between two runs.");
    let inputs = (
        lifetime.line("text"),
        form.checkbox(
            "public_badge",
            "Show the badge and the gauges to anyone, without signing in",
            settings.public_badge,
        ),
        submit("", "Save"),
    );
    let page = format!("{}{}", data.public_url, data.address());
    let content = view! {
        {form.post(inputs.into_html())}
        <h3>"Badge for a README"</h3>
        <p><img src=format!("{}/badge.svg", data.address()) alt="The contract's health" height="20" /></p>
        <pre class="secret" tabindex="0">{format!("[![data contract]({page}/badge.svg)]({page})")}</pre>
    };
    card("Health", content.into_html())
}
