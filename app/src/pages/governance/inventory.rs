//! Every field that holds personal data, or may.

use catalog::personal_data::{InventoryEntry, ReviewState};
use catalog::{Page, links, words};
use leptos::prelude::*;

use super::Listing;
use super::wording::{self, review_address, state_chip, suspicion_chip};
use crate::parts::layout::{empty, link, more};
use crate::parts::text::ticks;

pub(super) fn tab(listing: &Listing, entries: &Page<InventoryEntry>) -> AnyView {
    let filters = listing.filter_form(vec![
        listing.text_filter("q", "Field or category", "search"),
        listing.text_filter("contract", "Contract id", "text"),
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
                <thead><tr><th>"Field"</th><th>"Category"</th><th>"Review"</th><th>"Read by"</th><th>"Downstream"</th></tr></thead>
                <tbody>{entries.items.iter().map(row).collect_view()}</tbody>
            </table>
        }
        .into_any(),
    };
    view! { {filters}<div class="card">{content}{more(&listing.first_page(), entries.next.as_ref())}</div> }.into_any()
}

fn row(entry: &InventoryEntry) -> AnyView {
    let review = &entry.review;
    let state = match review.state {
        ReviewState::Pending if !review.confirmed => suspicion_chip("Suspected"),
        state => state_chip(state),
    };
    let mut teams: Vec<String> = entry
        .readers
        .iter()
        .map(|reader| match reader.access {
            Some(ReviewState::Rejected) => format!("{} (rejected)", reader.team),
            _ => reader.team.clone(),
        })
        .collect();
    teams.dedup();
    let or_none = |text: String| match text.is_empty() {
        true => view! { <span class="muted">"none"</span> }.into_any(),
        false => text.into_any(),
    };
    view! {
        <tr>
            <th scope="row">
                <a href=review_address(&review.contract, review.id)><code>{review.path.clone()}</code></a>
                <p class="small muted quiet">{link(links::contract(&review.contract), &review.contract_title)}{format!(" · {}", review.owner)}</p>
            </th>
            <td data-label="Category"><div>{or_none(wording::category(review).unwrap_or_default())}</div></td>
            <td data-label="Review"><div>{state}<p class="small muted">{wording::conditions(review).join(" · ")}</p></div></td>
            <td data-label="Read by"><div>{or_none(words::list(teams))}</div></td>
            <td data-label="Downstream"><div>{or_none(words::list(&entry.downstream))}{unflagged(entry)}</div></td>
        </tr>
    }
    .into_any()
}

pub(super) fn unflagged(entry: &InventoryEntry) -> Option<AnyView> {
    let fields = entry.unflagged_downstream.iter();
    let fields = words::list(fields.map(|field| format!("`{}` in {}", field.path, field.contract)));
    let text = format!("! Not flagged downstream: {fields}");
    (!fields.is_empty()).then(|| view! { <p class="small failure">{ticks(&text)}</p> }.into_any())
}
