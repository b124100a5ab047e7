//! The catalog: search, facets and the contracts that fit.

use catalog::access::Action;
use catalog::health::HealthState;
use catalog::proposals::OpenQuestion;
use catalog::search::{FacetCount, FacetKind, Hit, Search, SearchResults};
use catalog::{links, words};
use leptos::prelude::*;

use super::contract::{platform_name, status_chip};
use super::inbox::question_banner;
use crate::islands::SearchBox;
use crate::parts::form::hidden;
use crate::parts::health::{self, badge, strip};
use crate::parts::layout::{Tone, chip, empty, link, more};
use crate::parts::live::live;
use crate::parts::text::marked;
use crate::{Frame, Section};

pub fn page(
    frame: &Frame,
    search: &Search,
    results: &SearchResults,
    questions: &[OpenQuestion],
) -> String {
    frame.page(Section::Catalog, "Catalog", || {
        let filters = search.filters.iter().map(|(kind, value)| hidden(kind.as_str(), value));
        view! {
            <h1 class="unseen">"Catalog"</h1>
            {questions.iter().take(2).map(|question| question_banner(frame, question)).collect_view()}
            <form class="search" method="get" action="/" role="search">
                <SearchBox text=search.text.clone() />
                {filters.collect_view()}
                <span class="wide muted small">"try owner:payments or pii:true " <kbd>"/"</kbd></span>
            </form>
            <div id="results" class="catalog" data-live="">{found(frame, search, results)}</div>
            {live(frame, None)}
        }
        .into_any()
    })
}

fn found(frame: &Frame, search: &Search, results: &SearchResults) -> AnyView {
    let is_narrowed = !search.text.trim().is_empty() || !search.filters.is_empty();
    if results.facets.is_empty() && !is_narrowed {
        return first_steps(frame);
    }
    let groups = FacetKind::ALL.map(|kind| facet_group(search, kind, &results.facets));
    let nothing = (results.total == 0).then(|| {
        view! {
            <div class="card">
                {empty("No contract fits. Try fewer words, or the name of a field.")}
                <p class="more">{link("/", "Show all contracts")}</p>
            </div>
        }
    });
    view! {
        <section class="hits" aria-label="Results">
            <p class="small muted" role="status">{words::count(results.total, "contract")}</p>
            {results.items.iter().map(hit).collect_view()}
            {nothing}
            {more(&address(&search.text, &search.filters), results.next.as_ref())}
        </section>
        <nav class="facets" aria-label="Filters">{groups}</nav>
    }
    .into_any()
}

fn first_steps(frame: &Frame) -> AnyView {
    let next = if frame.actor.may(Action::Administer) {
        view! { <a class="button primary" href="/home">"Set up, step by step"</a> }.into_any()
    } else if frame.actor.team().is_some() {
        view! { <a class="button primary" href="/publish">"Publish the first contract"</a> }
            .into_any()
    } else {
        empty("Teams publish them. Ask an admin to add you to one.")
    };
    view! {
        <div class="card welcome">
            <h2>"No contracts yet"</h2>
            <p class="muted">
                "A contract says what a table or topic holds, what each field means and who owns it. "
                "Once other teams subscribe, a change that would break them has to wait for their answer."
            </p>
            {next}
        </div>
    }
    .into_any()
}

fn address(text: &str, filters: &[(FacetKind, String)]) -> String {
    let filters = filters
        .iter()
        .map(|(kind, value)| format!("&{}={}", kind.as_str(), links::encode(value)));
    format!("/?q={}{}", links::encode(text), filters.collect::<String>())
}

fn facet_group(search: &Search, kind: FacetKind, counts: &[FacetCount]) -> Option<AnyView> {
    let ticked = || {
        search
            .filters
            .iter()
            .filter(|(own, _)| *own == kind)
            .map(|(_, value)| value.as_str())
    };
    let counts = counts.iter().filter(|count| count.kind == kind);
    let mut values: Vec<(&str, u64)> = counts
        .map(|count| (count.value.as_str(), count.count))
        .collect();
    values.retain(|(value, _)| (kind, *value) != (FacetKind::Pii, "false"));
    for value in ticked() {
        if values.iter().all(|(own, _)| *own != value) {
            values.push((value, 0));
        }
    }
    if values.is_empty()
        || (kind == FacetKind::Status && values.iter().all(|(value, _)| *value == "active"))
    {
        return None;
    }
    let entries = values.into_iter().map(|(value, count)| {
        let is_ticked = ticked().any(|own| own == value);
        let mut toggled = search.filters.clone();
        toggled.retain(|(own_kind, own)| (*own_kind, own.as_str()) != (kind, value));
        toggled.extend((!is_ticked).then(|| (kind, value.to_owned())));
        view! {
            <li>
                <a href=address(&search.text, &toggled) aria-current=is_ticked.then_some("true")>
                    <span>{facet_label(kind, value)}</span>
                    <span class="muted">{count}</span>
                </a>
            </li>
        }
    });
    let title = match kind {
        FacetKind::Health => "Health",
        FacetKind::Pii => "Personal data",
        FacetKind::Owner => "Owner",
        FacetKind::Domain => "Domain",
        FacetKind::Product => "Data product",
        FacetKind::Platform => "Lives in",
        FacetKind::Status => "Status",
    };
    Some(view! { <div><h2>{title}</h2><ul>{entries.collect_view()}</ul></div> }.into_any())
}

fn facet_label(kind: FacetKind, value: &str) -> String {
    match (kind, value) {
        (FacetKind::Health, _) => HealthState::parse(value)
            .map_or(value, |state| health::look(state).2)
            .to_owned(),
        (FacetKind::Pii, "true") => "Has PII".to_owned(),
        (FacetKind::Pii, "false") => "No PII".to_owned(),
        (FacetKind::Pii, "unreviewed") => "Not yet reviewed".to_owned(),
        (FacetKind::Owner, _) => value.to_owned(),
        _ => platform_name(value),
    }
}

fn hit(hit: &Hit) -> AnyView {
    let Hit {
        contract, model, ..
    } = hit;
    let mut notes = vec![contract.owner.clone()];
    notes.push(match contract.consumers {
        0 => "no consumers".to_owned(),
        count => words::count(count, "consumer"),
    });
    let production = model
        .servers
        .iter()
        .find(|server| server.is_production() && !server.kind.is_empty());
    notes.extend(production.map(|server| platform_name(&server.kind)));
    notes.push(match model.freshness() {
        Some(limit) => format!(
            "fresh within {}",
            contract::quantity::format_duration(limit)
        ),
        None => "no freshness promised".to_owned(),
    });
    let field = hit.field.as_ref().map(|field| {
        view! { <p class="small muted"><code>{marked(&field.name)}</code>" "{marked(&field.meaning)}</p> }
    });
    view! {
        <article class="card hit">
            <div class="line">
                <h2><a href=links::contract(&contract.id)>{marked(&hit.marked_title)}</a></h2>
                <span class="muted">{contract.version.clone()}</span>
                {status_chip(&contract.status)}
                {(contract.pii_fields > 0).then(|| chip(Tone::Pii, format!("{} PII", contract.pii_fields)))}
                {contract.proposed_version.as_ref().map(|version| chip(Tone::Warn, format!("{version} proposed")))}
                <span class="end">{strip(&contract.health.recent_runs, 20)}{badge(contract.health.state)}</span>
            </div>
            <p dir="auto">{marked(&hit.marked_purpose)}</p>
            {field}
            <p class="small muted">{notes.join(" · ")}</p>
        </article>
    }
    .into_any()
}
