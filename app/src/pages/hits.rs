//! A contract, a data product or a term as search shows it.

use catalog::search::{Hit, SearchResults, TermHit};
use catalog::{links, words};
use leptos::prelude::*;
use search::{ProductHit, Search};

use super::contract::status_chip;
use crate::html::{Html, IntoHtml};
use crate::parts::health::{health_chip, strip};
use crate::parts::layout::{Tone, chip};
use crate::parts::text::{display_name, marked, plain_start};

pub(super) fn catching_up() -> Html {
    view! {
        <p class="banner warn">
            <b>"Search is catching up."</b>
            " For a minute or so it may find only names, or miss the newest changes."
        </p>
    }
    .into_html()
}

/// Products go above the contracts if the words are in their name and in no first contract's.
/// The other products and the terms follow the best three contracts.
pub(super) fn best_first(search: &Search, results: &SearchResults) -> Html {
    let is_marked = |pieces: &[(String, bool)]| pieces.iter().any(|(_, is_marked)| *is_marked);
    let leader = results.items.first();
    let is_exact = |name: &str| name.to_lowercase() == search.text.to_lowercase();
    let leads = |product: &&ProductHit| match leader {
        Some(hit) if is_exact(&hit.contract.title) || is_exact(&hit.contract.id) => false,
        Some(hit) if is_marked(&hit.marked_title) => is_exact(&product.name),
        _ => is_marked(&product.marked_name) || is_exact(&product.id),
    };
    let (above, below): (Vec<_>, Vec<_>) = results.products.iter().partition(leads);
    let (best, rest) = results.items.split_at(results.items.len().min(3));
    let top = above
        .into_iter()
        .map(product)
        .chain(best.iter().map(contract));
    let all = top
        .chain(below.into_iter().map(product))
        .chain(results.terms.iter().map(term))
        .chain(rest.iter().map(contract));
    all.collect_view().into_html()
}

fn product(hit: &ProductHit) -> Html {
    let notes = [
        Some(hit.owner.clone()),
        hit.domain.as_deref().map(display_name),
    ];
    let purpose = (!hit.marked_purpose.is_empty())
        .then(|| view! { <p class="purpose" dir="auto">{marked(&hit.marked_purpose)}</p> });
    view! {
        <article class="card hit product">
            <div class="line">
                <h2><a href=links::product(&hit.id) dir="auto">{marked(&hit.marked_name)}</a></h2>
                <span class="chip plain kind">"Data product"</span>
                <span class="small muted">{Vec::from_iter(notes.into_iter().flatten()).join(" · ")}</span>
            </div>
            {purpose}
        </article>
    }
    .into_html()
}

fn term(hit: &TermHit) -> Html {
    let synonyms = (!hit.synonyms.is_empty()).then(|| {
        view! { <span class="small muted" dir="auto">{format!("also {}", words::list(&hit.synonyms))}</span> }
    });
    view! {
        <article class="card hit glossary-term">
            <div class="line">
                <h2><a href=links::term(&hit.slug) dir="auto">{hit.name.clone()}</a></h2>
                <span class="chip plain kind">"Glossary"</span>
                {synonyms}
            </div>
            <p class="purpose" dir="auto">{plain_start(&hit.definition, 180)}</p>
        </article>
    }
    .into_html()
}

pub(super) fn consumers(count: usize) -> String {
    match count {
        0 => "no consumers".to_owned(),
        count => words::count(count, "consumer"),
    }
}

pub(super) fn contract(hit: &Hit) -> Html {
    let summary = &hit.contract;
    let mut notes = vec![summary.owner.clone(), consumers(summary.consumers)];
    notes.extend(hit.platform.as_deref().map(display_name));
    notes.extend(hit.freshness.map(|limit| {
        format!(
            "fresh within {}",
            ::contract::quantity::format_duration(limit)
        )
    }));
    let purpose = (!hit.marked_purpose.is_empty())
        .then(|| view! { <p class="purpose" dir="auto">{marked(&hit.marked_purpose)}</p> });
    let field = hit.field.as_ref().map(|field| {
        let notes = [("", &field.business_name), ("glossary: ", &field.term), ("", &field.meaning)];
        let notes = notes.into_iter().filter(|(_, text)| !text.is_empty()).enumerate();
        let notes = notes.map(|(place, (lead, text))| {
            view! { {if place == 0 { " " } else { " · " }}<bdi>{lead}{marked(text)}</bdi> }
        });
        view! { <p class="field small muted"><code title=field.path.clone()>{marked(&field.name)}</code>{notes.collect_view()}</p> }
    });
    let tags = hit
        .marked_tags
        .iter()
        .map(|tag| (" · tagged ", marked(tag)))
        .chain(
            hit.marked_objects
                .iter()
                .map(|name| (" · holds ", marked(name))),
        );
    view! {
        <article class="card hit">
            <div class="line">
                <h2><a href=links::contract(&summary.id) dir="auto">{marked(&hit.marked_title)}</a></h2>
                <span class="muted">{summary.version.clone()}</span>
                {status_chip(&summary.status)}
                {(summary.pii_fields > 0).then(|| chip(Tone::Pii, format!("{} PII", summary.pii_fields)))}
                {summary.proposed_version.as_ref().map(|version| chip(Tone::Warn, format!("{version} proposed")))}
                <span class="end">{strip(&summary.health.recent_runs, 20)}{health_chip(&summary.health)}</span>
            </div>
            {purpose}
            {field}
            <p class="small muted">{notes.join(" · ")}{tags.collect_view()}</p>
        </article>
    }
    .into_html()
}
