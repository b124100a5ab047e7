//! The values that look like secrets, for the one who decides on them.

use api::Page;
use catalog::links;
use catalog::purging::SuspectedSecret;
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, confirmed_button, submit};
use crate::parts::layout::{card, link, more, row, rows};
use crate::{Frame, Section};

/// `contract` is empty for the texts that belong to none.
pub fn page(frame: &Frame, contract: &str, suspects: &Page<SuspectedSecret>) -> String {
    frame.page(Section::Other, "Suspected secrets", || {
        let address = links::suspects(contract);
        let hidden = suspects.items.iter().map(|suspect| suspect_row(&address, suspect));
        let hidden = (
            rows(hidden, "Nothing waits for a decision."),
            more(&address, suspects.next.as_ref()),
        );
        let form = Form::new(frame, &address);
        let value = form.input("value", "The value that was redacted").required();
        let value = value.hint("Then publish your file again. Everybody will be able to read the value.");
        let allow = form.post((value.line("text"), submit("", "Allow it")).into_html());
        let crumb = (!contract.is_empty())
            .then(|| view! { <p class="small muted crumbs">{link(links::contract(contract), contract)}</p> });
        let lead = match contract {
            "" => "In data products, the glossary and other texts outside contracts. Only admins see this page.",
            _ => "Only the contract's owner sees this page.",
        };
        view! {
            <div class="heading"><div>{crumb}<h1>"Suspected secrets"</h1><p class="muted">{lead}</p></div></div>
            <div class="stack">
                {card("Hidden by an upgrade", hidden.into_html())}
                {card("Allow a value that publishing redacts", allow)}
            </div>
        }
        .into_html()
    })
}

fn suspect_row(address: &str, suspect: &SuspectedSecret) -> Html {
    let action = format!("{address}&id={}", suspect.id);
    // A line may have several stand-ins.
    let (before, after) = suspect.context.split_once(&suspect.id).unwrap_or_default();
    let main = view! {
        <p><code>{before.to_owned()}<mark>{suspect.id.clone()}</mark>{after.to_owned()}</code></p>
        <details><summary>"Show the value"</summary><code>{suspect.value.clone()}</code></details>
    };
    let buttons = (
        confirmed_button(
            &action,
            "It is no secret",
            "It is put back, and everybody can read it.",
        ),
        confirmed_button(
            format!("{action}&erase=true"),
            "Erase it",
            "Its other copies are purged too. This cannot be undone. Change the secret, since it could be read.",
        ),
    );
    row(main.into_html(), buttons.into_html())
}
