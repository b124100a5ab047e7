//! Reporting an incident, assessing it, and merging it with another.

use catalog::access::Action;
use catalog::health::{Incident, IncidentCause, IncidentOrigin, IncidentState};
use catalog::links;
use jiff::Timestamp;
use leptos::prelude::*;

use super::IncidentsPage;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, Pick, submit};
use crate::parts::layout::card;
use crate::parts::time::day;

const HOURS_HINT: &str = "The working time that it cost people, however long it lasted.";

fn causes() -> Vec<(String, String)> {
    IncidentCause::ALL
        .map(|cause| (cause.as_str().to_owned(), cause.label().to_owned()))
        .to_vec()
}

pub(super) fn report(frame: &Frame, data: &IncidentsPage) -> Option<Html> {
    let form = Form::new(frame, "/incidents");
    if !(form.came_back() || (data.is_reporting && frame.actor.may(Action::Comment))) {
        return None;
    }
    let inputs = view! {
        {form.input("summary", "What is wrong").required().hint("The owner and every subscriber are told, or only the owner if it is over.").line("text")}
        <div class="abreast">
            {form.input("contract", "Contract").value(data.filter.contract.clone().unwrap_or_default()).required().picker(Pick::Contract)}
            {form.input("cause", "Cause").choice(causes())}
        </div>
        <div class="abreast">
            {form.input("opened_at", "Since (UTC), if not just now").line("datetime-local")}
            {form.input("resolved_at", "Until (UTC), if it is over").hint("With an end, it is entered as resolved.").line("datetime-local")}
            {form.input("hours_lost", "Hours lost, if known").hint(HOURS_HINT).line("text")}
        </div>
        {submit("primary", "Open the incident")}
    };
    Some(card("Report an incident", form.post(inputs.into_html())))
}

/// As a `datetime-local` input holds it.
fn typed(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M").to_string()
}

pub(super) fn assessment(frame: &Frame, incident: &Incident) -> Option<Html> {
    let action = format!("{}/assessment", links::incident(incident.id));
    let form = Form::new(frame, action);
    // One that was merged while somebody typed still shows what they typed.
    let is_current = incident.merged_into.is_none() || form.came_back();
    if !(is_current && incident.may_be_changed_by(&frame.actor)) {
        return None;
    }
    let is_open = incident.state == IncidentState::Open;
    let tone = match incident.origin {
        IncidentOrigin::Health => "button",
        _ => "button primary",
    };
    let cause = incident.cause.as_str();
    let stated = incident
        .hours_lost_stated
        .then(|| incident.hours_lost.to_string());
    let stated = stated.unwrap_or_default();
    let start = incident.has_stated_times().then(|| {
        let input = form.input("opened_at", "Began (UTC)");
        input
            .value(typed(incident.opened_at))
            .line("datetime-local")
    });
    let end = (is_open || incident.has_stated_times()).then(|| {
        let end = incident.resolved_at.map(typed).unwrap_or_default();
        let hint = if is_open {
            "Taken when you resolve it. Empty means this moment."
        } else {
            ""
        };
        let input = form.input("resolved_at", "Ended (UTC)");
        input.value(end).hint(hint).line("datetime-local")
    });
    let inputs = view! {
        {form.input("cause", "Cause").value(cause).choice(causes())}
        {form.input("hours_lost", "Hours lost").value(&stated).hint(HOURS_HINT).line("text")}
        {start}
        {end}
        {form.input("finding", "What you found").area(2)}
        <div class="actions">
            <button class="button">"Save"</button>
            {is_open.then(|| view! { <button class=tone name="resolve" value="true">"Resolve"</button> })}
        </div>
    };
    Some(card("Assess", form.post(inputs.into_html())))
}

pub(super) fn merge(frame: &Frame, incident: &Incident, others: &[Incident]) -> Option<Html> {
    if others.is_empty() {
        return None;
    }
    let form = Form::new(frame, format!("{}/merge", links::incident(incident.id)));
    let option = |other: &Incident| {
        let start: String = other.summary.chars().take(60).collect();
        let (began, state) = (day(frame, other.opened_at), other.state.as_str());
        let label = format!("Incident {}, {began}, {state}: {start}", other.id);
        (other.id.to_string(), label)
    };
    // A merge cannot be undone, so none is chosen beforehand.
    let none = (String::new(), "Choose an incident".to_owned());
    let options = [none].into_iter().chain(others.iter().map(option));
    let hint = "They then count once, from the earlier start and with the larger of the stated hours. This cannot be undone.";
    let choice = form.input("with", "The same failure as").hint(hint);
    let inputs = (
        choice.choice(options.collect()),
        submit("", "Merge the two"),
    );
    Some(card("Merge", form.post(inputs.into_html())))
}
