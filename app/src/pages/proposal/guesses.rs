//! The renames that no document declares, which the producer can confirm or deny.

use api::Guess;
use catalog::access::Action;
use catalog::words;
use leptos::prelude::*;

use super::ProposalPage;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::form::{bare_form, hidden};
use crate::parts::layout::{Tone, card, chip, empty, row, rows};
use crate::parts::text::code;

const MAX_GUESSES: usize = 50;

pub(super) fn list(frame: &Frame, data: &ProposalPage) -> Option<Html> {
    let mut guesses: Vec<&Guess> = data.view.guesses.iter().collect();
    if guesses.is_empty() || !data.is_open() {
        return None;
    }
    guesses.sort_by_key(|guess| guess.confirmed.is_some());
    let may_rule = frame.actor.may(Action::Publish(&data.view.owner));
    let line = |guess: &&Guess| {
        let state = match guess.confirmed {
            None => chip(Tone::Warn, "A guess"),
            Some(true) => chip(Tone::Ok, "✓ Confirmed"),
            Some(false) => chip(Tone::Plain, "Not a rename"),
        };
        let button = |confirmed: bool, label: &'static str| {
            let value = confirmed.to_string();
            (guess.confirmed != Some(confirmed))
                .then(|| view! { <button class="button small" name="confirmed" value=value>{label}</button> })
        };
        let form = may_rule.then(|| {
            let content = (
                hidden("path", &guess.path),
                hidden("renamed_to", &guess.renamed_to),
                button(true, "It is a rename"),
                button(false, "It is another field"),
            );
            bare_form(
                format!("{}/renames", data.address()),
                "actions",
                content.into_html(),
            )
        });
        let main = view! { <p>{code(&guess.path)} " → " {code(&guess.renamed_to)} " " {state}</p> };
        row(main.into_html(), form.into_html())
    };
    let rest = guesses.len().saturating_sub(MAX_GUESSES);
    let rest = (rest > 0).then(|| empty(&format!("And {}.", words::count(rest, "more rename"))));
    let content = view! {
        <p class="muted">
            "The document does not declare these. Subscriptions follow a guess, and their teams are asked to check it, unless the owner confirms or denies it."
        </p>
        {rows(guesses.iter().take(MAX_GUESSES).map(line), "")}
        {rest}
    };
    Some(card("Is it a rename?", content.into_html()))
}
