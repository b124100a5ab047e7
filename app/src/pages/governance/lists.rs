//! Long lists that fold and leave nothing out, and the history beside a decision.

use api::Page;
use catalog::audit::Event;
use catalog::links;
use leptos::prelude::*;

use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::layout::{link, rows};
use crate::parts::timeline;

/// The first `shown` items, and the others behind a fold. `lay_out` makes a block of some.
pub(super) fn folded<T>(items: &[T], shown: usize, lay_out: impl Fn(&[T]) -> Html) -> Html {
    if items.len() <= shown + 1 {
        return lay_out(items);
    }
    let (first, rest) = items.split_at(shown);
    view! {
        {lay_out(first)}
        <details class="fold rest"><summary>{format!("Show {} more", rest.len())}</summary>{lay_out(rest)}</details>
    }
    .into_html()
}

pub(super) fn history(frame: &Frame, contract: &str, events: &Page<Event>) -> Option<Html> {
    let list = events
        .items
        .iter()
        .map(|event| timeline::event(frame, event, None));
    let earlier = events.next.as_ref().map(|_| {
        let address = format!("{}/evidence", links::contract(contract));
        view! { <p class="small">{link(address, "Earlier decisions are in the evidence")}</p> }
    });
    let content = view! { <h3>"History"</h3><div class="history">{rows(list, "")}{earlier}</div> };
    (!events.items.is_empty()).then(|| content.into_html())
}
