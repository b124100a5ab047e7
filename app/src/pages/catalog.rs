//! The catalog: search, facets and the contracts that fit.

use catalog::access::Action;
use catalog::proposals::OpenQuestion;
use catalog::search::SearchResults;
use catalog::words;
use leptos::prelude::*;
use search::{Search, SortOrder};

use super::inbox::question_banner;
use super::{facets, hits};
use crate::html::{Html, IntoHtml};
use crate::islands::SearchBox;
use crate::parts::form::hidden;
use crate::parts::layout::{empty, link, more};
use crate::parts::live::live;
use crate::{Frame, Section};

pub fn page(
    frame: &Frame,
    search: &Search,
    results: &SearchResults,
    questions: &[OpenQuestion],
) -> String {
    frame.page(Section::Catalog, "Catalog", || {
        let filters = search.filters.iter().map(|(kind, value)| hidden(kind.as_str(), value));
        // A screen reader announces a change inside an element, not a new one, so `found` stands apart.
        view! {
            <h1 class="unseen">"Catalog"</h1>
            {questions.iter().take(2).map(|question| question_banner(frame, question)).collect_view()}
            <form id="search" class="search" method="get" action="/" role="search">
                <SearchBox text=search.text.clone() />
                {filters.collect_view()}
                {(search.order != SortOrder::default()).then(|| hidden("sort", search.order.as_str()))}
                <span class="wide muted small">"try owner:payments or pii:true " <kbd>"/"</kbd></span>
            </form>
            <div id="results" class="catalog" data-results="" data-live="">{found(frame, &search.sorted_out(), results)}</div>
            <p id="found" class="unseen" role="status" data-live="">{counted(results)}</p>
            {live(frame, None)}
        }
        .into_html()
    })
}

fn counted(results: &SearchResults) -> String {
    let plural = if results.total == 1 { "" } else { "s" };
    let mut sentence = format!("{} contract{plural}", words::grouped(results.total as i64));
    if results.partial {
        sentence += " with most of the words";
    } else if results.total > 0 && !results.corrections.is_empty() {
        let taken = results
            .corrections
            .iter()
            .map(|(typed, word)| format!("“{typed}” as “{word}”"));
        sentence += &format!(", reading {}", words::list(taken));
    }
    sentence
}

fn found(frame: &Frame, search: &Search, results: &SearchResults) -> Html {
    let is_narrowed = !search.text.is_empty() || !search.filters.is_empty();
    if results.facets.is_empty() && !is_narrowed && !results.catching_up {
        return first_steps(frame);
    }
    let nothing = (results.total == 0 && !results.catching_up).then(|| {
        let advice = match search.filters.is_empty() {
            true => "No contract fits. Try fewer words, or the name of a field.",
            false => "No contract fits. Try fewer words, or take off a filter.",
        };
        view! { <div class="card"><p>{advice}</p>{single_words(search)}<p>{link("/", "Show all contracts")}</p></div> }
    });
    let to_filters = (!results.facets.is_empty())
        .then(|| view! { <a class="to-filters" href="#filters">"Filters"</a> });
    view! {
        <section class="hits" aria-label="Results">
            {results.catching_up.then(hits::catching_up)}
            <p class="found line small">
                <span class="muted">{counted(results)}</span>
                {facets::applied(search, &results.facets)}
                {(results.total > 1).then(|| facets::orders(search))}
                {to_filters}
            </p>
            {hits::best_first(search, results)}
            {nothing}
            {more(&facets::address(search), results.next.as_ref())}
        </section>
        <nav id="filters" class="facets" aria-label="Filters">{facets::groups(search, &results.facets)}</nav>
    }
    .into_html()
}

/// Links to a search for each word alone.
fn single_words(search: &Search) -> Option<Html> {
    let all = search
        .text
        .split(' ')
        .filter(|word| (3..40).contains(&word.len()));
    let alone = all.take(6).filter(|word| *word != search.text).map(|word| {
        let alone = Search {
            text: word.to_owned(),
            ..search.clone()
        };
        link(facets::address(&alone), word)
    });
    let alone: Vec<Html> = alone.collect();
    (!alone.is_empty()).then(|| {
        view! { <p class="line"><span class="muted">"Search only for"</span>{alone}</p> }
            .into_html()
    })
}

fn first_steps(frame: &Frame) -> Html {
    let next = if frame.actor.may(Action::Administer) {
        view! { <a class="button primary" href="/home">"Set up, step by step"</a> }.into_html()
    } else if frame.actor.team().is_some() {
        view! { <a class="button primary" href="/publish">"Publish the first contract"</a> }
            .into_html()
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
    .into_html()
}
