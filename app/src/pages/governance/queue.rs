//! The list of reviews, beside the one that is being decided.

use api::ReviewState;
use catalog::personal_data::PiiReview;
use leptos::prelude::*;

use super::wording::{HANDLINGS, LEGAL_BASES, state_chip, suspicion_chip};
use super::{Listing, Queue, review};
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::islands::QueueKeys;
use crate::parts::form::Form;
use crate::parts::layout::{Tone, chip, more, rows};
use crate::parts::time::span;

pub(super) fn tab(frame: &Frame, listing: &Listing, data: &Queue) -> Html {
    let (reviews, chosen, is_picked) = (&data.reviews, data.chosen.as_ref(), data.is_picked);
    let filters = listing.filter_form(vec![
        listing.text_filter("q", "Field or category", "search"),
        listing.text_filter("contract", "Contract", "text"),
        listing.text_filter("owner", "Owner", "text"),
        listing.choice_filter(
            "cause",
            "Why",
            &[
                ("", "Any reason"),
                ("hold", "Holds a release"),
                ("declared", "Declared"),
                ("suspected", "Suspected"),
                ("renewal", "Yearly renewal"),
            ],
        ),
        listing.choice_filter(
            "state",
            "State",
            &[
                ("", "Waiting"),
                ("approved", "Approved"),
                ("rejected", "Rejected"),
                ("dismissed", "Not personal data"),
                ("any", "Any state"),
            ],
        ),
    ]);
    let form = Form::new(
        frame,
        format!("/governance/reviews?{}", listing.page_query()),
    );
    let chosen_id = chosen.map(|entry| entry.subject.review.id);
    let list = reviews.items.iter().map(|review| {
        let is_ticked = data.ticked.contains(&review.id);
        row(
            frame,
            listing,
            review,
            chosen_id == Some(review.id),
            is_ticked,
        )
    });
    let none = match listing.filters.is_empty() {
        true => {
            "Nothing waits for review. A field comes here when a contract declares it with `pii: true`, or when it looks like personal data."
        }
        false => "No review fits these filters.",
    };
    let may_decide = reviews
        .items
        .iter()
        .any(|review| frame.actor.may(review.action()));
    let list = (
        rows(list, none),
        more(&listing.first_page(), reviews.next.as_ref()),
    )
        .into_html();
    let list = match may_decide {
        true => form.post((tick_all(listing, data), list, bulk(&form)).into_html()),
        false => list,
    };
    let following = reviews
        .items
        .iter()
        .skip_while(|review| Some(review.id) != chosen_id)
        .nth(1);
    let detail = chosen.map(|entry| {
        let content = review::detail(frame, listing, entry, following.map(|review| review.id), &data.ticked);
        view! { <section class=if is_picked { "card picked" } else { "card" } id="review" data-live="">{content}</section> }
    });
    let keys = (may_decide && chosen.is_some()).then(|| view! { <QueueKeys /> });
    view! {
        {filters}
        <div class=if chosen.is_some() { "columns even reviews" } else { "reviews" }>
            <div class="stack"><div class="card queue">{list}</div>{keys}</div>
            {detail}
        </div>
    }
    .into_html()
}

fn row(
    frame: &Frame,
    listing: &Listing,
    review: &PiiReview,
    is_chosen: bool,
    is_ticked: bool,
) -> Html {
    let is_waiting = review.is_waiting() && (!review.retired || review.proposal.is_some());
    let cause = review.cause_label();
    let mark = match () {
        () if review.changed => {
            (state_chip(review.state), " ", chip(Tone::Warn, cause)).into_html()
        }
        () if review.state != ReviewState::Pending => state_chip(review.state),
        () if review.proposal.is_some() => chip(Tone::Bad, cause),
        () if review.retired => chip(Tone::Plain, "Retired"),
        () if review.renewal => chip(Tone::Plain, cause),
        () if review.suspected => suspicion_chip(cause),
        () => chip(Tone::Pii, cause),
    };
    let what = match review.kind_label() {
        _ if review.state == ReviewState::Dismissed => None,
        Some(kind) if review.suspected && is_waiting && review.proposal.is_some() => {
            Some(format!("suspected {kind}"))
        }
        Some(kind) => Some(kind.to_owned()),
        None => review.category_label().map(str::to_lowercase),
    };
    let id = review.id;
    let tick = frame.actor.may(review.action()).then(|| {
        let label = format!("Tick {} in {}", review.path, review.contract_title);
        view! { <input type="checkbox" name="reviews" value=id.to_string() checked=is_ticked aria-label=label /> }
    });
    view! {
        <li class=is_chosen.then_some("chosen")>
            <span class="ticked"><span class="anchor" id=format!("row-{id}")></span>{tick}</span>
            <div>
                <a class="strong" href=format!("{}&review={id}#row-{id}", listing.address()) aria-current=is_chosen.then_some("true")>
                    <code>{review.path.clone()}</code>
                </a>
                <p class="small muted">{format!("{} · {}", review.contract_title, review.owner)}</p>
            </div>
            <p class="why">{mark}" "{what}</p>
            <span class="small muted age">{is_waiting.then(|| span(review.opened_at, frame.now))}</span>
        </li>
    }
    .into_html()
}

/// Links, so that they work without scripts too.
fn tick_all(listing: &Listing, data: &Queue) -> Html {
    let ids = Vec::from_iter(
        data.reviews
            .items
            .iter()
            .map(|review| review.id.to_string()),
    );
    let label = match data.reviews.next {
        Some(_) => format!("Tick all {} on this page", ids.len()),
        None => format!("Tick all {}", ids.len()),
    };
    view! {
        <p class="ticking small">
            <a data-tick="all" href=format!("{}&ticked={}", listing.address(), ids.join(","))>{label}</a>
            <a data-tick="none" href=listing.address()>"Untick all"</a>
        </p>
    }
    .into_html()
}

fn bulk(form: &Form<'_>) -> Html {
    let bases = review::options("As recorded", LEGAL_BASES.map(|basis| basis.as_str()));
    let handlings = review::options("As recorded", HANDLINGS.map(|handling| handling.as_str()));
    view! {
        <details class="fold bulk" open=form.came_back()>
            <summary>"Decide the ticked fields together"</summary>
            <div class="form">
                <div class="side-by-side">
                    {form.input("legal_basis", "Their legal basis").choice(bases)}
                    {form.input("retention", "Keep them for").placeholder("As recorded").line("text")}
                    {form.input("handling", "Their handling").choice(handlings)}
                </div>
                {form.input("comment", "One comment for all").area(1)}
                <div class="actions">
                    <button type="submit" disabled hidden></button>
                    <button class="button" name="decision" value="approve">"Approve all ticked"</button>
                    <button class="button" name="decision" value="dismiss">"Dismiss all ticked"</button>
                    <button class="button" name="decision" value="reject">"Reject all ticked"</button>
                </div>
            </div>
        </details>
    }
    .into_html()
}
