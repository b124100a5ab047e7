//! The subscriptions that cover personal data.

use catalog::personal_data::{AccessReview, ReviewState};
use catalog::{Page, links, words};
use leptos::prelude::*;

use super::Listing;
use super::wording::state_chip;
use crate::Frame;
use crate::parts::form::Form;
use crate::parts::layout::{empty, link, more, team_link};
use crate::parts::text::{markdown, ticks};
use crate::parts::time::{ago, day};

pub(super) fn tab(frame: &Frame, listing: &Listing, reviews: &Page<AccessReview>) -> AnyView {
    let filters = listing.filter_form(vec![
        listing.text_filter("contract", "Contract id", "text"),
        listing.text_filter("team", "Reading team", "text"),
        listing.choice_filter(
            "state",
            "State",
            &[
                ("", "Waiting"),
                ("approved", "Approved"),
                ("rejected", "Rejected"),
                ("any", "Any state"),
            ],
        ),
    ]);
    let none = reviews.items.is_empty().then(|| {
        let text = match listing.filters.is_empty() {
            true => "No request waits. One comes here when a team subscribes to a field that holds personal data.",
            false => "No request fits these filters.",
        };
        view! { <div class="card">{empty(text)}</div> }
    });
    let cards: Vec<AnyView> = reviews
        .items
        .iter()
        .map(|review| card(frame, listing, review))
        .collect();
    (
        filters,
        none,
        cards,
        more(&listing.first_page(), reviews.next.as_ref()),
    )
        .into_any()
}

fn card(frame: &Frame, listing: &Listing, review: &AccessReview) -> AnyView {
    let fields = words::list(review.fields.iter().map(|path| format!("`{path}`")));
    let terms = match &review.terms {
        Some(terms) => markdown(terms),
        None => view! { <p class="muted">"The contract stated none."</p> }.into_any(),
    };
    let decided = review.decided_by.clone().zip(review.decided_at).map(|(by, at)| {
        view! { <p>{format!("Decided by {by}, ")}{ago(frame, at)}". "{review.comment.clone()}</p> }
    });
    let decide = if review
        .actions()
        .into_iter()
        .all(|action| frame.actor.may(action))
    {
        let form = Form::new(
            frame,
            format!("/governance/access/{}?{}", review.id, listing.page_query()),
        );
        let content = view! {
            {form.input("comment", &format!("Comment for {}", review.team)).placeholder("Optional, unless you reject").area(1)}
            <div class="actions">
                <button class="button" name="decision" value="approve">"Approve access"</button>
                <button class="button" name="decision" value="reject">"Reject"</button>
            </div>
        };
        match review.state {
            ReviewState::Pending => form.post(content.into_any()),
            _ => form.folded("Change the decision", content.into_any()),
        }
    } else {
        view! { <p class="small muted">"Governance decides, from outside both teams."</p> }
            .into_any()
    };
    view! {
        <section class="card request">
            <div class="line">
                <h2>{team_link(&review.team)}" reads "{link(links::contract(&review.contract), &review.contract_title)}</h2>
                <span class="muted">{review.name.clone()}</span>
                <span class="end">{state_chip(review.state)}</span>
            </div>
            <div class="columns even">
                <div class="evidence">
                    <h3>"Purpose"</h3><p class="lines">{ticks(&review.purpose)}</p>
                    <h3>"Personal data"</h3><p>{ticks(&fields)}</p>
                    <h3>{format!("Usage terms on {}", day(frame, review.opened_at))}</h3>{terms}
                </div>
                <div class="stack">{decided}{decide}</div>
            </div>
        </section>
    }
    .into_any()
}
