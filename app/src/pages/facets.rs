//! The catalog's filters. Each is a link, so every state has an address and needs no script.

use api::HealthState;
use catalog::{links, words};
use leptos::prelude::*;
use search::{FacetCount, FacetKind, Search, SortOrder};

use crate::html::{Html, IntoHtml};
use crate::parts::health;
use crate::parts::text::display_name;

pub(super) fn address(search: &Search) -> String {
    let filters = search
        .filters
        .iter()
        .map(|(kind, value)| format!("&{}={}", kind.as_str(), links::encode(value)));
    let mut address = format!("/?q={}", links::encode(&search.text));
    address.extend(filters);
    if search.order != SortOrder::default() {
        address += &format!("&sort={}", search.order.as_str());
    }
    address
}

/// A link for each order in which the hits can come.
pub(super) fn orders(search: &Search) -> Html {
    let has_words = search.text.contains(char::is_alphanumeric);
    let all = [
        (SortOrder::Relevance, "Best match"),
        (SortOrder::Readers, "Most read"),
        (SortOrder::Name, "Name"),
        (SortOrder::Updated, "Newest"),
    ];
    let offered = all
        .into_iter()
        .filter(|(order, _)| order.in_effect(has_words) == *order);
    let entries = offered.map(|(order, label)| {
        let is_current = order == search.order.in_effect(has_words);
        // The default stays out of the address, so that words typed later are ranked.
        let is_default = order == SortOrder::default().in_effect(has_words);
        let order = if is_default {
            SortOrder::default()
        } else {
            order
        };
        let href = address(&Search {
            order,
            ..search.clone()
        });
        view! { <a href=href aria-current=is_current.then_some("true")>{label}</a> }
    });
    view! { <span class="orders" role="group" aria-label="Order">{entries.collect_view()}</span> }
        .into_html()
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
        (FacetKind::Pii, "suspected") => "Suspected PII".to_owned(),
        (FacetKind::Pii, "unreviewed") => "Not yet reviewed".to_owned(),
        (FacetKind::Owner, _) => value.to_owned(),
        _ => display_name(count.map_or(value, |count| count.label.as_str())),
    }
}

/// The filters that are on, clicked or typed. Each takes itself off.
pub(super) fn applied(search: &Search, counts: &[FacetCount]) -> Html {
    let entries = search.filters.iter().map(|(kind, value)| {
        view! {
            <a class="applied" href=toggled(search, *kind, value)>
                <span class="unseen">"Take off the filter "</span>
                {format!("{}: {}", title(*kind), label(*kind, value, counts))}
                <span aria-hidden="true">" ✕"</span>
            </a>
        }
    });
    entries.collect_view().into_html()
}

pub(super) fn groups(search: &Search, counts: &[FacetCount]) -> Html {
    FacetKind::ALL
        .map(|kind| group(search, kind, counts))
        .into_html()
}

fn group(search: &Search, kind: FacetKind, counts: &[FacetCount]) -> Option<Html> {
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
        .into_html()
    });
    let entries: Vec<Html> = entries.collect();
    (!entries.is_empty())
        .then(|| view! { <div><h2>{title(kind)}</h2><ul>{entries}</ul></div> }.into_html())
}
