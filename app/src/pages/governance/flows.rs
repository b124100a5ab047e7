//! Where each personal field flows, and who reads it with no purpose on record.

use api::{Page, ReviewState};
use catalog::lineage::{FieldsReader, LinkedField, PersonalFlow};
use catalog::readers::ReaderState;
use catalog::{links, words};
use leptos::prelude::*;

use super::wording::{review_address, suspicion_chip};
use super::{Listing, lists};
use crate::html::{Html, IntoHtml};
use crate::pages::lineage::fields::{place, tie_label};
use crate::parts::layout::{empty, link, more, team_link};
use crate::parts::text::reader_name;

const SHOWN_IN_A_CELL: usize = 4;

pub(super) fn tab(listing: &Listing, flows: &Page<PersonalFlow>) -> Html {
    let filters = listing.filter_form(vec![
        listing.text_filter("q", "Field or kind", "search"),
        listing.text_filter("contract", "Contract", "text"),
        listing.text_filter("owner", "Owner", "text"),
    ]);
    let content = match (flows.items.is_empty(), listing.filters.is_empty()) {
        (true, true) => empty("No contract holds personal data. A field declares it with the custom property `pii: true`."),
        (true, false) => empty("No field fits these filters."),
        _ => view! {
            <table class="record flows">
                <thead><tr><th>"Field"</th><th>"Flows to"</th><th>"Read with no purpose on record"</th></tr></thead>
                <tbody>{flows.items.iter().map(row).collect_view()}</tbody>
            </table>
            <p class="small muted">"This is what dbt, OpenLineage and "<code>"countersign discover"</code>" have reported. A source that nobody reports is not in it."</p>
        }
        .into_html(),
    };
    view! { {filters}<div class="card">{content}{more(&listing.first_page(), flows.next.as_ref())}</div> }.into_html()
}

fn reached(field: &LinkedField) -> Html {
    let how = format!(" · {}", tie_label(field.flow).to_lowercase());
    view! { <p class="linked">{place(field)}<span class="small muted">{how}</span></p> }.into_html()
}

fn reader(reader: &FieldsReader) -> Html {
    let whose = match &reader.team {
        Some(team) => team_link(team),
        None => "no team".into_html(),
    };
    let state = match reader.state {
        ReaderState::Occasional => " · now and then",
        ReaderState::Muted => " · muted",
        ReaderState::SetAside => " · set aside",
        ReaderState::Subscribed | ReaderState::Unclaimed | ReaderState::Own => "",
    };
    let last = reader
        .last_read_at
        .map(|at| format!(" · {}", words::date(at)));
    view! {
        <p class="linked"><b dir="auto">{reader_name(&reader.name, reader.url.as_deref())}</b>" "<span class="small muted">{whose}{state}{last}</span></p>
    }
    .into_html()
}

fn cell<T>(items: &[T], line: fn(&T) -> Html, none: &'static str) -> Html {
    match items.is_empty() {
        true => view! { <p class="muted">{none}</p> }.into_html(),
        false => lists::folded(items, SHOWN_IN_A_CELL, |some| {
            some.iter().map(line).collect_view().into_html()
        }),
    }
}

fn row(flow: &PersonalFlow) -> Html {
    let review = &flow.review;
    let (id, path) = (&review.contract, &review.path);
    let is_suspected = review.state == ReviewState::Pending && !review.confirmed;
    let further = (!flow.reaches.is_empty()).then(|| {
        let (href, text) = match flow.more_reached {
            0 => (links::trace(id, path), "Trace it in the graph".to_owned()),
            count => (
                links::impact(id, path),
                format!("See all, with {count} more"),
            ),
        };
        view! { <p class="small">{link(href, text)}</p> }
    });
    let explained = (flow.with_purpose > 0).then(|| {
        view! { <p class="small muted">{format!("With a purpose: {}", words::count(flow.with_purpose, "subscription"))}</p> }
    });
    view! {
        <tr>
            <th scope="row">
                <a href=review_address(id, review.id)><code>{path.clone()}</code></a>
                <p class="small muted quiet">{link(links::contract(id), &review.contract_title)}{format!(" · {}", review.owner)}</p>
                {is_suspected.then(|| suspicion_chip("Suspected"))}
            </th>
            <td data-label="Flows to"><div>{cell(&flow.reaches, reached, "none known")}{further}</div></td>
            <td data-label="No purpose"><div>{cell(&flow.without_purpose, reader, "none known")}{explained}</div></td>
        </tr>
    }
    .into_html()
}
