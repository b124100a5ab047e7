//! One term: its definition, where it is used, and how it has changed.

use api::Page;
use catalog::access::Action;
use catalog::glossary::{Term, TermUse};
use catalog::{links, words};
use leptos::prelude::*;

use super::{define_button, kind_chip};
use crate::html::{Html, IntoHtml};
use crate::parts::changes::text_diff;
use crate::parts::form::{Form, submit};
use crate::parts::health::standing;
use crate::parts::layout::{Tone, card, chip, fact, facts, link, more, row, rows, team_link};
use crate::parts::text::{code, isolated, markdown};
use crate::parts::time::ago;
use crate::{Frame, Section};

pub struct TermPage {
    pub term: Term,
    pub uses: Page<TermUse>,
    /// Newest first.
    pub history: Page<Term>,
    /// The revision before the last of `history`.
    pub earlier: Option<Term>,
}

pub(super) fn crumbs(name: &str) -> Html {
    view! { <p class="small muted crumbs">{link("/glossary", "Glossary")}{format!(" / {name}")}</p> }.into_html()
}

fn use_row(place: &TermUse) -> Html {
    let name = match place.path.is_empty() {
        true => "The whole contract".into_html(),
        false => code(&place.path),
    };
    let href = match place.path.contains('.') {
        true => links::field(&place.contract, &place.path),
        false => links::contract(&place.contract),
    };
    let main = view! {
        <a class="strong" href=href>{name}</a>
        <p class="small muted quiet">{format!("{} · ", isolated(&place.contract_title))}{team_link(&place.owner)}</p>
    };
    let end = view! {
        {standing(place.health, place.open_incidents)}
        <a class="small" href=links::impact(&place.contract, &place.path)>"Who reads it"</a>
    };
    row(main.into_html(), end.into_html())
}

fn uses_card(slug: &str, uses: &Page<TermUse>) -> Html {
    let none = "No field links to it yet. Add the lines under “Link a field to it” to a field of a contract.";
    let list = rows(uses.items.iter().map(use_row), none);
    card(
        "Where it is used",
        (list, more(&links::term(slug), uses.next.as_ref())).into_html(),
    )
}

fn linking_card(slug: &str) -> Html {
    let lines = format!(
        "authoritativeDefinitions:\n  - type: businessDefinition\n    url: glossary:{}",
        links::encode(slug)
    );
    let content = view! {
        <pre tabindex="0">{lines}</pre>
        <p class="small muted">"The address of this page works as the URL too."</p>
    };
    card("Link a field to it", content.into_html())
}

fn as_text(term: &Term) -> String {
    let formula = term
        .formula
        .iter()
        .map(|formula| format!("Formula: {formula}\n"));
    format!("{}\n{}", term.definition, String::from_iter(formula))
}

fn revision_row(frame: &Frame, new: &Term, old: Option<&Term>) -> Html {
    let mut deeds = Vec::new();
    match old {
        None => deeds.push("defined it".to_owned()),
        Some(old) => {
            let changes = [
                (new.means_other_than(old), "changed its meaning".to_owned()),
                (
                    new.name != old.name,
                    format!("renamed it from “{}”", old.name),
                ),
                (
                    new.kind != old.kind,
                    format!("made it a {}", new.kind.as_str()),
                ),
                (
                    new.synonyms != old.synonyms,
                    "changed its synonyms".to_owned(),
                ),
                (new.owner != old.owner, format!("gave it to {}", new.owner)),
            ];
            deeds.extend(
                changes
                    .into_iter()
                    .filter(|change| change.0)
                    .map(|change| change.1),
            );
        }
    }
    let deeds = if deeds.is_empty() {
        "changed its spacing".to_owned()
    } else {
        words::list(deeds)
    };
    let changed = old.filter(|old| new.means_other_than(old));
    view! {
        <li class="revision">
            <div class="line">
                <p><b>{new.changed_by.clone()}</b>{format!(" {deeds}")}</p>
                <div class="end small muted"><span>{format!("Revision {}, ", new.revision)}{ago(frame, new.changed_at)}</span></div>
            </div>
            {new.reason.as_deref().map(|reason| view! { <blockquote>{markdown(reason)}</blockquote> })}
            {changed.map(|old| text_diff(as_text(old).as_bytes(), as_text(new).as_bytes()))}
        </li>
    }
    .into_html()
}

/// With the formula, if it has one.
pub(super) fn definition(term: &Term) -> Html {
    let formula = term
        .formula
        .clone()
        .map(|formula| view! { <h3>"Formula"</h3><pre tabindex="0">{formula}</pre> });
    (markdown(&term.definition), formula).into_html()
}

pub fn page(frame: &Frame, data: &TermPage) -> String {
    let TermPage {
        term,
        uses,
        history,
        earlier,
    } = data;
    frame.page(Section::Glossary, &term.name, || {
        let address = links::term(&term.slug);
        let may_edit = frame.actor.may(Action::DefineTerm(&term.owner));
        let before = history.items.iter().skip(1).map(Some).chain([earlier.as_ref()]);
        let revisions = history.items.iter().zip(before).map(|(new, old)| revision_row(frame, new, old));
        let revisions = (rows(revisions, ""), more(&format!("{address}?list=history"), history.next.as_ref()));
        let about = facts(vec![
            fact("Owner", team_link(&term.owner)),
            fact("Used in", words::count(term.uses, "place")),
            fact("Last changed", ago(frame, term.changed_at)),
        ]);
        let deletion = (may_edit && term.uses == 0).then(|| {
            let content = view! { <p>"Nothing links to it. Its history goes with it."</p>{submit("danger", "Delete the term")} };
            Form::new(frame, format!("{address}/delete")).folded("Delete", content.into_html())
        });
        let synonyms = (!term.synonyms.is_empty()).then(|| format!("Also called {}.", term.synonyms.join(", ")));
        view! {
            <div class="heading">
                <div>
                    {crumbs(&term.name)}
                    <div class="line"><h1 dir="auto">{term.name.clone()}</h1>{kind_chip(term.kind)}</div>
                    {synonyms.map(|text| view! { <p class="muted">{text}</p> })}
                </div>
                <div class="actions">{may_edit.then(|| view! { <a class="button" href=format!("{address}/edit")>"Edit"</a> })}</div>
            </div>
            <div class="columns">
                <div class="stack">
                    {card("Definition", definition(term))}
                    {uses_card(&term.slug, uses)}
                    {card("History", revisions.into_html())}
                </div>
                <div class="stack">{card("About", (about, deletion).into_html())}{linking_card(&term.slug)}</div>
            </div>
        }
        .into_html()
    })
}

/// A term that fields may link to, but that nobody has defined.
pub fn undefined_page(frame: &Frame, slug: &str, uses: &Page<TermUse>) -> String {
    frame.page(Section::Glossary, slug, || {
        let lead = match uses.items.is_empty() {
            true => "The glossary has no such term.",
            false => "Contracts link to this term, but nobody has defined it.",
        };
        view! {
            <div class="heading">
                <div>
                    {crumbs(slug)}
                    <div class="line"><h1 dir="auto">{slug.to_owned()}</h1>{chip(Tone::Warn, "! Not defined")}</div>
                    <p class="muted">{lead}</p>
                </div>
                <div class="actions">
                    <a class="button" href=format!("/glossary?q={}", links::encode(slug))>"Look for a similar one"</a>
                    {define_button(frame, &slug.replace('-', " "), "Define it")}
                </div>
            </div>
            {(!uses.items.is_empty()).then(|| uses_card(slug, uses))}
        }
        .into_html()
    })
}
