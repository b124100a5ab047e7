//! Every field that holds personal data, or may.

use api::{Page, ReviewState};
use catalog::personal_data::{InventoryEntry, PiiReader};
use catalog::{links, words};
use leptos::prelude::*;

use super::wording::{review_address, state_chip, suspicion_chip};
use super::{Listing, lists};
use crate::html::{Html, IntoHtml};
use crate::parts::layout::{Tone, chip, empty, link, more};
use crate::parts::readers::purpose;
use crate::parts::text::ticks;

const SHOWN_IN_A_CELL: usize = 3;

pub(super) fn tab(listing: &Listing, entries: &Page<InventoryEntry>) -> Html {
    let filters = listing.filter_form(vec![
        listing.text_filter("q", "Field, kind, reader or purpose", "search"),
        listing.text_filter("contract", "Contract", "text"),
        listing.text_filter("owner", "Owner", "text"),
        listing.choice_filter(
            "state",
            "State",
            &[
                ("", "All but dismissed"),
                ("pending", "Not reviewed"),
                ("approved", "Approved"),
                ("rejected", "Rejected"),
                ("dismissed", "Not personal data"),
            ],
        ),
    ]);
    let content = match (entries.items.is_empty(), listing.filters.is_empty()) {
        (true, true) => empty("No contract holds personal data. A field declares it with the custom property `pii: true`."),
        (true, false) => empty("No field fits these filters."),
        _ => view! {
            <table class="record inventory">
                <thead><tr><th>"Field"</th><th>"Category"</th><th>"Review"</th><th>"Read by, and why"</th><th>"Downstream"</th></tr></thead>
                <tbody>{entries.items.iter().map(row).collect_view()}</tbody>
            </table>
        }
        .into_html(),
    };
    view! { {filters}<div class="card">{content}{more(&listing.first_page(), entries.next.as_ref())}</div> }.into_html()
}

fn row(entry: &InventoryEntry) -> Html {
    let review = &entry.review;
    let state = match review.state {
        ReviewState::Pending if !review.confirmed => suspicion_chip("Suspected"),
        state => state_chip(state),
    };
    let category = review.category_label().unwrap_or_default();
    let kind = review
        .kind_label()
        .filter(|kind| !kind.eq_ignore_ascii_case(category));
    let kind = kind.map(|kind| view! { <p class="small muted">{kind.to_owned()}</p> });
    let or_none = |text: String| match text.is_empty() {
        true => view! { <span class="muted">"none"</span> }.into_html(),
        false => text.into_html(),
    };
    let readers = match entry.readers.is_empty() {
        true => or_none(String::new()),
        false => readers(entry, SHOWN_IN_A_CELL),
    };
    let downstream = lists::folded(&entry.downstream, SHOWN_IN_A_CELL, |some| {
        view! { <p>{or_none(words::full_list(some))}</p> }.into_html()
    });
    view! {
        <tr>
            <th scope="row">
                <a href=review_address(&review.contract, review.id)><code>{review.path.clone()}</code></a>
                <p class="small muted quiet">{link(links::contract(&review.contract), &review.contract_title)}{format!(" · {}", review.owner)}</p>
                {review.retired.then(|| chip(Tone::Plain, "Retired"))}
            </th>
            <td data-label="Category"><div>{or_none(category.to_owned())}{kind}</div></td>
            <td data-label="Review"><div>{state}<p class="small muted">{review.conditions().join(" · ")}</p></div></td>
            <td data-label="Read by"><div>{readers}</div></td>
            <td data-label="Downstream"><div>{downstream}{unflagged(entry)}</div></td>
        </tr>
    }
    .into_html()
}

/// Each subscription that covers the field, with its purpose.
pub(super) fn readers(entry: &InventoryEntry, shown: usize) -> Html {
    let line = |reader: &PiiReader| {
        let unapproved = reader
            .access
            .filter(|state| *state != ReviewState::Approved);
        view! { <p dir="auto"><b>{reader.team.clone()}</b>": "{purpose(&reader.purpose)}" "{unapproved.map(state_chip)}</p> }
    };
    lists::folded(&entry.readers, shown, |some| {
        view! { <div class="readers">{some.iter().map(line).collect_view()}</div> }.into_html()
    })
}

pub(super) fn unflagged(entry: &InventoryEntry) -> Option<Html> {
    let fields = entry.unflagged_downstream.iter();
    let fields =
        words::full_list(fields.map(|field| format!("`{}` in {}", field.path, field.contract)));
    let text = format!("! Not flagged downstream: {fields}");
    (!fields.is_empty()).then(|| view! { <p class="small failure">{ticks(&text)}</p> }.into_html())
}
