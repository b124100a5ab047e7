//! The catalog's filters. Each is a link, so every state has an address and needs no script.

use catalog::health::HealthState;
use catalog::search::{FacetCount, FacetKind, Search};
use catalog::{links, words};
use leptos::prelude::*;

use crate::parts::health;
use crate::parts::text::display_name;

pub(super) fn address(search: &Search) -> String {
    let filters = search
        .filters
        .iter()
        .map(|(kind, value)| format!("&{}={}", kind.as_str(), links::encode(value)));
    format!(
        "/?q={}{}",
        links::encode(&search.text),
        filters.collect::<String>()
    )
}

/// The address with this filter put on or taken off.
fn toggled(search: &Search, kind: FacetKind, value: &str) -> String {
    let (mut other, filter) = (search.clone(), (kind, value.to_owned()));
    other.filters.retain(|own| *own != filter);
    other
        .filters
        .extend((!search.filters.contains(&filter)).then_some(filter));
    address(&other)
}

fn title(kind: FacetKind) -> &'static str {
    match kind {
        FacetKind::Health => "Health",
        FacetKind::Incident => "Incident",
        FacetKind::Pii => "Personal data",
        FacetKind::Owner => "Owner",
        FacetKind::Domain => "Domain",
        FacetKind::Product => "Data product",
        FacetKind::Platform => "Lives in",
        FacetKind::Status => "Status",
    }
}

fn label(kind: FacetKind, value: &str, counts: &[FacetCount]) -> String {
    let count = counts
        .iter()
        .find(|count| count.kind == kind && count.value == value);
    match (kind, value) {
        (FacetKind::Health, _) => HealthState::parse(value)
            .map_or(value, |state| health::look(state).2)
            .to_owned(),
        (FacetKind::Pii, "true") => "Has PII".to_owned(),
        (FacetKind::Pii, "false") => "No PII".to_owned(),
        (FacetKind::Pii, "unreviewed") => "Not yet reviewed".to_owned(),
        (FacetKind::Owner, _) => value.to_owned(),
        _ => display_name(count.map_or(value, |count| count.label.as_str())),
    }
}

/// The filters that are on, clicked or typed. Each takes itself off.
pub(super) fn applied(search: &Search, counts: &[FacetCount]) -> AnyView {
    let entries = search.filters.iter().map(|(kind, value)| {
        view! {
            <a class="applied" href=toggled(search, *kind, value)>
                <span class="unseen">"Take off the filter "</span>
                {format!("{}: {}", title(*kind), label(*kind, value, counts))}
                <span aria-hidden="true">" ✕"</span>
            </a>
        }
    });
    entries.collect_view().into_any()
}

pub(super) fn groups(search: &Search, counts: &[FacetCount]) -> AnyView {
    FacetKind::ALL
        .map(|kind| group(search, kind, counts))
        .into_any()
}

fn group(search: &Search, kind: FacetKind, counts: &[FacetCount]) -> Option<AnyView> {
    let own = counts.iter().filter(|count| count.kind == kind);
    let entries = own.map(|FacetCount { value, count, .. }| {
        let is_ticked = search
            .filters
            .iter()
            .any(|(own_kind, own)| *own_kind == kind && own == value);
        let name = label(kind, value, counts);
        view! {
            <li>
                <a href=toggled(search, kind, value) aria-current=is_ticked.then_some("true")>
                    <span title=name.clone()>{name.clone()}</span>
                    <span class="muted">{words::grouped(*count as i64)}</span>
                </a>
            </li>
        }
        .into_any()
    });
    let entries: Vec<AnyView> = entries.collect();
    (!entries.is_empty())
        .then(|| view! { <div><h2>{title(kind)}</h2><ul>{entries}</ul></div> }.into_any())
}
