//! The audit log, and its filters.

use api::Page;
use catalog::audit::Event;
use catalog::links;
use leptos::prelude::*;

use super::Listing;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::layout::{link, more, rows};
use crate::parts::text::ticks;
use crate::parts::timeline;

pub(super) fn tab(
    frame: &Frame,
    listing: &Listing,
    events: &Page<Event>,
    problem: Option<&str>,
) -> Html {
    let filters = listing.filter_form(vec![
        listing.text_filter("q", "Words", "search"),
        listing.text_filter("contract", "Contract", "text"),
        listing.text_filter("team", "Team", "text"),
        listing.text_filter("actor", "Person or token", "text"),
        listing.text_filter("from", "From", "date"),
        listing.text_filter("to", "To", "date"),
    ]);
    if let Some(problem) = problem {
        return view! { {filters}<p class="problem" role="alert">{ticks(problem)}</p> }.into_html();
    }
    let id = listing.get("contract");
    let evidence = (!id.is_empty() && !events.items.is_empty()).then(|| {
        view! { <p>{link(format!("{}/evidence", links::contract(id)), format!("All the evidence of {id} on one page"))}</p> }
    });
    let list = rows(
        events.items.iter().map(|event| row(frame, event)),
        "No event fits these filters.",
    );
    view! { {filters}{evidence}<div class="card">{list}{more(&listing.first_page(), events.next.as_ref())}</div> }.into_html()
}

fn row(frame: &Frame, event: &Event) -> Html {
    let subject = event.contract.as_deref().map(|id| match event.proposal {
        Some(number) => link(links::proposal(number), format!("{id}, proposal {number}")),
        None => link(links::contract(id), id),
    });
    timeline::event(
        frame,
        event,
        subject.map(|subject| (" · ", subject).into_html()),
    )
}
