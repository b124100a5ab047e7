//! The subscriptions that cover personal data.

use api::Page;
use catalog::access::Action;
use catalog::links;
use catalog::personal_data::{AccessReview, all_quoted};
use catalog::subscriptions::Subscription;
use leptos::prelude::*;

use super::wording::{state_chip, who_decides};
use super::{Listing, WithHistory, lists};
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::form::Form;
use crate::parts::layout::{empty, link, more, team_link};
use crate::parts::readers::purpose;
use crate::parts::text::{markdown, reader_name, ticks};
use crate::parts::time::{ago, day};

const SHOWN_FIELDS: usize = 12;

/// What both teams are shown on a subscription while governance's rejection of it stands.
pub(crate) fn rejected_access(frame: &Frame, subscription: &Subscription) -> Option<Html> {
    let comment = subscription.rejection.as_deref();
    let comment = comment.filter(|_| frame.actor.may(Action::ReadInternal))?;
    let all = links::access_reviews(&subscription.contract);
    let review = format!(
        "{all}&team={}&state=rejected",
        links::encode(&subscription.team)
    );
    let banner = view! {
        <div class="banner bad stack rejection">
            <p><b>"Governance rejected this access to personal data."</b>" "{link(review, "See the review")}</p>
            {markdown(comment)}
        </div>
    };
    Some(banner.into_html())
}

pub(super) fn tab(
    frame: &Frame,
    listing: &Listing,
    reviews: &Page<WithHistory<AccessReview>>,
) -> Html {
    let filters = listing.filter_form(vec![
        listing.text_filter("q", "Purpose, field or team", "search"),
        listing.text_filter("contract", "Contract", "text"),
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
    let cards: Vec<Html> = reviews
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
        .into_html()
}

fn card(frame: &Frame, listing: &Listing, shown: &WithHistory<AccessReview>) -> Html {
    let review = &shown.subject;
    let fields = lists::folded(&review.fields, SHOWN_FIELDS, |some| {
        view! { <p>{ticks(&all_quoted(some))}</p> }.into_html()
    });
    let changed = review.changed.then(|| {
        view! { <p class="banner warn">"The access has changed since it was rejected. The rejection stands until it is decided again."</p> }
    });
    let terms = match &review.terms {
        Some(terms) => markdown(terms),
        None => view! { <p class="muted">"The contract stated none."</p> }.into_html(),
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
        match review.is_waiting() {
            true => form.post(content.into_html()),
            false => form.folded("Change the decision", content.into_html()),
        }
    } else {
        who_decides(review.falls_to_admins, "both teams")
    };
    view! {
        <section class="card request">
            <div class="line">
                <h2>{team_link(&review.team)}" reads "{link(links::contract(&review.contract), &review.contract_title)}</h2>
                <span class="muted">{reader_name(&review.name, review.url.as_deref())}</span>
                <span class="end">{state_chip(review.state)}</span>
            </div>
            <div class="columns even">
                <div class="evidence">
                    <h3>"Purpose"</h3><p class="lines">{purpose(&review.purpose)}</p>
                    <h3>"Personal data"</h3><div>{fields}</div>
                    <h3>{format!("Usage terms on {}", day(frame, review.opened_at))}</h3>{terms}
                </div>
                <div class="stack">{changed}{decided}{decide}{lists::history(frame, &review.contract, &shown.history)}</div>
            </div>
        </section>
    }
    .into_html()
}
