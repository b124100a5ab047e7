//! The glossary's list of terms and metrics.

pub mod editing;
pub(crate) mod field;
pub mod term;

use api::Page;
use catalog::glossary::{Term, TermFilter, TermKind};
use catalog::{links, words};
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::hidden;
use crate::parts::layout::{Tone, chip, link, more, row, rows, tabs, team_link};
use crate::parts::text::plain_start;
use crate::{Frame, Section};

fn kind_chip(kind: TermKind) -> Html {
    match kind {
        TermKind::Term => chip(Tone::Plain, "Term"),
        TermKind::Metric => chip(Tone::Plain, "Metric"),
    }
}

/// The button that opens the form, for those who can define a term for some team.
fn define_button(frame: &Frame, name: &str, label: &'static str) -> Option<Html> {
    let href = format!("/glossary?new={}", links::encode(name));
    let may = frame.actor.admin || frame.actor.team().is_some();
    may.then(|| view! { <a class="button primary" href=href>{label}</a> }.into_html())
}

fn term_row(term: &Term) -> Html {
    let synonyms = (!term.synonyms.is_empty()).then(|| {
        view! { <span class="small muted" dir="auto">{format!("also {}", words::list(&term.synonyms))}</span> }
    });
    let main = view! {
        <div class="line">
            <span class="strong" dir="auto">{link(links::term(&term.slug), &term.name)}</span>
            {(term.kind == TermKind::Metric).then(|| kind_chip(term.kind))}
            {synonyms}
        </div>
        <p dir="auto">{plain_start(&term.definition, 200)}</p>
    };
    let uses = match term.uses {
        0 => " · not used yet".to_owned(),
        count => format!(" · used in {}", words::count(count, "place")),
    };
    let end = view! { <span class="small muted quiet">{team_link(&term.owner)}{uses}</span> };
    row(main.into_html(), end.into_html())
}

pub fn page(frame: &Frame, filter: &TermFilter, terms: &Page<Term>) -> String {
    frame.page(Section::Glossary, "Glossary", || {
        let typed = filter.q.clone().unwrap_or_default();
        let address = |kind: Option<TermKind>| {
            let kind = kind.map_or("", TermKind::as_str);
            format!("/glossary?kind={kind}&q={}", links::encode(&typed))
        };
        let kinds = [(None, "All"), (Some(TermKind::Term), "Terms"), (Some(TermKind::Metric), "Metrics")];
        let none = match typed.is_empty() && filter.kind.is_none() {
            true => "No term is defined yet. Start with a word that teams argue about, such as net revenue.",
            false => "Nothing in the glossary fits that.",
        };
        view! {
            <div class="heading">
                <div><h1>"Glossary"</h1><p class="muted">"What our words and numbers mean, and which fields carry them."</p></div>
                <div class="actions">{define_button(frame, "", "Define a term")}</div>
            </div>
            <form class="ask" method="get" action="/glossary" role="search" aria-label="Glossary">
                <div class="input">
                    <input type="search" name="q" value=typed.clone() aria-label="Find a term" placeholder="A name, a synonym or a word of the definition" />
                </div>
                {filter.kind.map(|kind| hidden("kind", kind.as_str()))}
                <button class="button">"Find"</button>
            </form>
            {tabs(kinds.map(|(kind, label)| (address(kind), label.to_owned(), kind == filter.kind)))}
            <div class="card glossary">
                {rows(terms.items.iter().map(term_row), none)}
                {more(&address(filter.kind), terms.next.as_ref())}
            </div>
        }
        .into_html()
    })
}
