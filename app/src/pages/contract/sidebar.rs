//! What a visitor needs beside every tab: health, owner, promises, policy and location.

use catalog::health::{Keeping, PromiseKind, RECENT_DAYS};
use catalog::{links, words};
use contract::quantity::format_duration;
use contract::{OnSilence, Promise};
use leptos::prelude::*;

use super::ContractPage;
use super::promises::{measured, scope};
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::health::days_strip;
use crate::parts::layout::{card, fact, facts, link, team_link};
use crate::parts::text::{code, display_name, outside_link};
use crate::parts::time::ago;

/// The Health tab has all of them.
const SHOWN_PROMISES: usize = 8;
const SHOWN_PRODUCTS: usize = 20;

pub(super) fn cards(frame: &Frame, data: &ContractPage) -> Html {
    (
        health(frame, data),
        owner(data),
        products(data),
        promises(data),
        policy(frame, data),
        location(data),
    )
        .into_html()
}

fn health(frame: &Frame, data: &ContractPage) -> Html {
    let health = &data.summary.health;
    let passed = data
        .checks
        .iter()
        .filter(|check| check.passed == Some(true))
        .count();
    let time = |at: Option<jiff::Timestamp>, otherwise: &'static str| {
        at.map_or(otherwise.into_html(), |at| ago(frame, at))
    };
    let mut rows = Vec::new();
    if data.model.freshness().is_none() {
        rows.push(fact(
            "Newest data",
            time(health.data_updated_at, "not known"),
        ));
    }
    for promise in data.health.promises.iter().take(SHOWN_PROMISES) {
        let name = match promise.kind {
            PromiseKind::Freshness => "Newest data".to_owned(),
            kind => display_name(kind.as_str()),
        };
        let mark = match promise.keeping {
            Keeping::Broken => "✕ ",
            Keeping::NearLimit => "! ",
            Keeping::Kept | Keeping::NotMeasured => "",
        };
        let value = measured(frame, promise).unwrap_or("not known".to_owned());
        let promised = promise
            .promised
            .replace("at least", "≥")
            .replace(" rows", "");
        let value = view! { {format!("{mark}{value} ")}<span class="muted promised">{format!("(promise: {promised})")}</span> };
        let scope = scope(data, promise)
            .map(|scope| view! { <span class="small muted scope">{scope}</span> });
        rows.push(fact(&name, (value, scope)));
    }
    if data
        .health
        .promises
        .iter()
        .all(|promise| promise.kind != PromiseKind::Volume || promise.measured.is_none())
    {
        rows.extend(
            data.health
                .rows
                .map(|count| fact("Rows", words::grouped(count))),
        );
    }
    if !data.checks.is_empty() {
        rows.push(fact(
            "Checks",
            format!("{passed} of {} pass", data.checks.len()),
        ));
    }
    rows.push(fact("Last checked", time(health.checked_at, "never")));
    let content = view! {
        {days_strip(&data.health.days)}
        <p class="small muted">{format!("Last {RECENT_DAYS} days")}</p>
        {facts(rows)}
    };
    card("Health", content.into_html())
}

fn owner(data: &ContractPage) -> Html {
    let model = &data.model;
    let mut rows = vec![fact("Team", team_link(&data.summary.owner))];
    for contact in &model.contacts {
        let address = contact.url.as_deref().unwrap_or_default();
        let label = if contact.channel.is_empty() {
            address
        } else {
            &contact.channel
        };
        rows.push(fact("Ask in", outside_link(address, label)));
    }
    for person in model.people.iter().take(8) {
        let role = display_name(person.role.as_deref().unwrap_or("contact"));
        rows.push(fact(
            &role,
            person.name.as_ref().unwrap_or(&person.username).clone(),
        ));
    }
    card("Owner", facts(rows))
}

fn products(data: &ContractPage) -> Option<Html> {
    let offering = data.products.iter().take(SHOWN_PRODUCTS).map(|product| {
        let name = link(links::product(&product.id), display_name(&product.name));
        view! { <p>{name}<span class="muted">{format!(" of {}", product.owner)}</span></p> }
    });
    let rest = data.products.len().saturating_sub(SHOWN_PRODUCTS);
    let named = data.model.data_product.as_deref();
    let unlisted = named
        .filter(|_| data.is_current() && data.summary.status != "retired")
        .filter(|name| !data.products.iter().any(|product| product.is_called(name)))
        .map(|name| view! { <p class="muted">"It names "{link(links::product(name), name)}", whose team has not listed it."</p> });
    let is_empty = data.products.is_empty() && unlisted.is_none();
    let rest = (rest > 0).then(|| view! { <p class="muted">{format!("And {rest} more.")}</p> });
    (!is_empty).then(|| {
        card(
            "Data products",
            (offering.collect_view(), rest, unlisted).into_html(),
        )
    })
}

fn promises(data: &ContractPage) -> Option<Html> {
    let promises = data
        .model
        .service_levels
        .iter()
        // The others stand in the health card, beside their measured values.
        .filter(|level| matches!(level.promise, Promise::Retention(_) | Promise::Other { .. }))
        .map(|level| level.promise.describe());
    let rows: Vec<_> = promises.map(|(name, value)| fact(&name, value)).collect();
    (!rows.is_empty()).then(|| card("Other promises", facts(rows)))
}

fn policy(frame: &Frame, data: &ContractPage) -> Html {
    let policy = data.model.policy;
    let silence = match policy.on_silence {
        OnSilence::Block => "consumers must ACK",
        OnSilence::Proceed => "silence does not block",
    };
    let rows = vec![
        fact("Notice", format_duration(policy.notice_period)),
        fact("Approval", silence),
        fact("Old version kept", format_duration(policy.migration_window)),
        fact("Published", ago(frame, data.version.published_at)),
    ];
    card("Changes", facts(rows))
}

fn location(data: &ContractPage) -> Html {
    let model = &data.model;
    let mut rows = vec![fact("Contract id", code(&model.id))];
    for server in &model.servers {
        let kind = display_name(if server.kind.is_empty() {
            "server"
        } else {
            &server.kind
        });
        rows.push(fact(
            &kind,
            server.environment.as_ref().unwrap_or(&server.name).clone(),
        ));
        if server.is_production() {
            rows.extend(
                server
                    .location
                    .iter()
                    .map(|(key, value)| fact(&display_name(key), code(&value.to_string()))),
            );
        }
    }
    rows.extend(
        model
            .registry_subject
            .as_deref()
            .map(|subject| fact("Subject", code(subject))),
    );
    let snippets =
        view! { <p class="small">{link(data.tab_address("connect"), "Snippets to connect")}</p> };
    card("Get the data", (facts(rows), snippets).into_html())
}
