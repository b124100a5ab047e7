//! A row for each object on each server, with its promises and the age of each measure.

use api::HealthState;
use catalog::access::Action;
use catalog::health::{Coverage, Finding, Keeping, PromiseStanding, Subject};
use catalog::words;
use leptos::prelude::*;

use super::{ContractPage, promises};
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, hidden, submit};
use crate::parts::health::badge;
use crate::parts::layout::{Tone, card, chip, row, rows};
use crate::parts::text::{code, display_name, ticks};
use crate::parts::time::ago;

const PER_PAGE: usize = 40;

/// The unwell come first. `skipped` come before those that are shown.
pub(super) fn list(frame: &Frame, data: &ContractPage, skipped: usize) -> Html {
    let mut all = Vec::from_iter(&data.health.subjects);
    // What is of no one object shows on each object, unless it has checks of its own.
    all.retain(|subject| {
        subject.object.is_some() || subject.checks_counted > 0 || data.model.objects.is_empty()
    });
    all.sort_by_key(|subject| {
        let worst = subject.findings.first().map(|finding| finding.state);
        let rank = worst.unwrap_or(HealthState::Healthy).rank();
        (rank, subject.checked_at.is_none())
    });
    let next = skipped.saturating_add(PER_PAGE);
    let further = (next < all.len()).then(|| {
        let href = format!("{}&objects={next}", data.tab_address("health"));
        view! { <p class="more"><a class="button" href=href>{format!("{} more", all.len() - next)}</a></p> }
    });
    let shown = all.iter().skip(skipped).take(PER_PAGE);
    let content = view! {
        <div class="objects">{rows(shown.map(|subject| subject_row(frame, data, subject)), "There are no more.")}</div>
        {further}
        {retire_server(frame, data)}
    };
    card("Objects and servers", content.into_html())
}

fn may_retire(frame: &Frame, data: &ContractPage) -> bool {
    frame.actor.may(Action::Publish(&data.summary.owner))
}

fn retire_button(
    frame: &Frame,
    data: &ContractPage,
    what: Vec<(&'static str, String)>,
    label: String,
) -> Html {
    let form = Form::new(frame, format!("{}/health/retire", data.address()));
    let inputs = what.into_iter().map(|(name, value)| hidden(name, value));
    let content = view! {
        <p class="small">"These results stop counting until they are reported again. An incident that they alone cause is resolved, and its teams are told."</p>
        {inputs.collect_view()}
        {submit("small", "Yes, retire them")}
    };
    form.folded(&label, content.into_html())
}

/// One button for a server's many objects.
fn retire_server(frame: &Frame, data: &ContractPage) -> Option<Html> {
    let counted = data
        .health
        .subjects
        .iter()
        .filter(|subject| matches!(subject.coverage, Coverage::Required | Coverage::Reported));
    let servers =
        std::collections::BTreeSet::from_iter(counted.map(|subject| subject.server.as_deref()));
    let button = |server: &Option<&str>| {
        let label = server.map_or("Retire what names no server".to_owned(), |name| {
            format!("Retire {name}")
        });
        retire_button(
            frame,
            data,
            vec![("server", server.unwrap_or_default().to_owned())],
            label,
        )
    };
    let is_offered = may_retire(frame, data) && servers.len() > 1 && data.model.objects.len() > 1;
    is_offered.then(|| view! { <div class="actions">{servers.iter().take(PER_PAGE).map(button).collect_view()}</div> }.into_html())
}

fn subject_row(frame: &Frame, data: &ContractPage, subject: &Subject) -> Html {
    let name = match &subject.object {
        Some(object) => code(object),
        None if data.model.objects.is_empty() => "The data".into_html(),
        None => "The contract as a whole".into_html(),
    };
    let has_named = || {
        subject.coverage == Coverage::Reported
            && subject.object.is_some()
            && data
                .health
                .subjects
                .iter()
                .any(|other| other.server.is_some())
    };
    let place = match subject.place_name() {
        Some(place) => Some(view! { " on " <b>{place}</b> }.into_html()),
        None => {
            has_named().then(|| view! { <span class="muted">", no server named, so its passes count for none"</span> }.into_html())
        }
    };
    let mut facts = Vec::from_iter(subject.rows.map(super::health::rows_of));
    facts.extend((subject.checks_counted > 0).then(|| {
        let (passed, all) = (subject.checks_passed, subject.checks_counted);
        format!("{passed} of {} passed", words::count(all, "check"))
    }));
    let checked = subject.checked_at.map(|at| {
        let facts = String::from_iter(facts.iter().map(|fact| format!(" · {fact}")));
        view! { <p class="small muted">"Checked "{ago(frame, at)}{facts}</p> }
    });
    let is_counted = matches!(subject.coverage, Coverage::Required | Coverage::Reported);
    let promises = subject.promises.iter().filter(|_| is_counted);
    // Checks and promises have lines of their own.
    let findings = subject.findings.iter().filter(|finding| {
        finding.check.is_none() && (finding.promise.is_none() || finding.source.is_some())
    });
    let state = match subject.coverage {
        Coverage::Retired if subject.findings.is_empty() => chip(Tone::Plain, "Retired"),
        Coverage::NotChecked => chip(Tone::Plain, "Not checked"),
        _ => badge(subject.state),
    };
    let has_rival = || {
        let mut all = data.health.subjects.iter();
        all.any(|other| {
            other.object == subject.object
                && other.checked_at.is_some()
                && !std::ptr::eq(other, subject)
        })
    };
    let retire = (is_counted && may_retire(frame, data) && has_rival()).then(|| {
        let mut what = vec![
            ("server", subject.server.clone().unwrap_or_default()),
            ("object", subject.object.clone().unwrap_or_default()),
        ];
        what.extend(subject.place.clone().map(|place| ("place", place)));
        retire_button(frame, data, what, "Retire this row".to_owned())
    });
    let main = view! {
        <p class="check">{name}{place}</p>
        {checked}
        {promises.map(|promise| promise_line(frame, promise)).collect_view()}
        {findings.map(|finding| finding_line(frame, data, finding)).collect_view()}
        {retire}
    };
    row(main.into_html(), state)
}

fn promise_line(frame: &Frame, promise: &PromiseStanding) -> Html {
    let (mark, tone) = match promise.keeping {
        Keeping::Kept => ("✓", "ok"),
        Keeping::NearLimit => ("!", "warn"),
        Keeping::Broken => ("✕", "bad"),
        Keeping::NotMeasured => ("?", "plain"),
    };
    let measured = promises::measured(frame, promise).unwrap_or("not measured".to_owned());
    let source = promise
        .source
        .as_ref()
        .map(|source| format!(" by {source}"));
    let when = promise
        .measured_at
        .map(|at| view! { " · measured "{ago(frame, at)}{source} });
    view! {
        <p class="small measure">
            <span class=format!("mark {tone}") role="img" aria-label=promises::word(promise.keeping)>{mark}</span>
            <span>
                {format!("{}: {measured}", display_name(promise.kind.as_str()))}
                <span class="muted">{format!(" · promised {}", promises::promised(promise))}{when}</span>
            </span>
        </p>
    }
    .into_html()
}

fn finding_line(frame: &Frame, data: &ContractPage, finding: &Finding) -> Html {
    // A driver's message may name hosts and users.
    let error = finding
        .error
        .as_ref()
        .filter(|_| frame.actor.is_signed_in());
    let source = finding.source.as_ref().filter(|_| may_retire(frame, data));
    let retire = source.map(|source| {
        retire_button(
            frame,
            data,
            vec![("source", source.clone())],
            format!("Retire {source}"),
        )
    });
    view! {
        <div class="small finding">
            <p>{ticks(&finding.message)}{error.map(|error| view! { <span class="muted">{format!(" {error}")}</span> })}</p>
            {retire}
        </div>
    }
    .into_html()
}
